//! Values and property keys.

use tierdiff_languages::js::Text;

/// An object of one [`Machine`](super::Machine).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(pub(super) usize);

/// A value. `==` on values is IsStrictlyEqual.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// `undefined`
    #[default]
    Undefined,
    /// `null`
    Null,
    /// A boolean.
    Boolean(bool),
    /// A number. The bits of a NaN mean nothing.
    Number(f64),
    /// A string.
    String(Text),
    /// An object.
    Object(ObjectId),
}

impl Value {
    /// Whether it is `undefined` or `null`.
    pub fn is_nullish(&self) -> bool {
        matches!(self, Value::Undefined | Value::Null)
    }

    /// ToBoolean
    pub fn to_boolean(&self) -> bool {
        match self {
            Value::Undefined | Value::Null => false,
            Value::Boolean(value) => *value,
            Value::Number(number) => *number != 0.0 && !number.is_nan(),
            Value::String(text) => !text.is_empty(),
            Value::Object(_) => true,
        }
    }

    /// SameValue
    pub fn same_value(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Number(x), Value::Number(y)) => {
                x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan()
            }
            _ => self == other,
        }
    }

    /// SameValueZero
    pub(super) fn same_value_zero(&self, other: &Value) -> bool {
        self == other || self.same_value(other)
    }

    pub(super) fn as_object(&self) -> Option<ObjectId> {
        match self {
            Value::Object(object) => Some(*object),
            _ => None,
        }
    }
}

macro_rules! values_from {
    ($($source:ty: |$it:ident| $value:expr,)*) => {
        $(impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        })*
    };
}

values_from! {
    bool: |it| Value::Boolean(it),
    f64: |it| Value::Number(it),
    i32: |it| Value::Number(it.into()),
    u32: |it| Value::Number(it.into()),
    u64: |it| Value::Number(it as f64),
    usize: |it| Value::Number(it as f64),
    Text: |it| Value::String(it),
    &str: |it| Value::String(it.into()),
    &[u16]: |it| Value::String(it.into()),
    ObjectId: |it| Value::Object(it),
}

/// A property key. Each has one form: the numeral of an array index is never a `Name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Index(u32),
    Name(Text),
}

impl Key {
    pub fn is(&self, word: &str) -> bool {
        matches!(self, Key::Name(name) if name.is(word))
    }

    pub fn text(&self) -> Text {
        match self {
            Key::Index(index) => index.to_string().as_str().into(),
            Key::Name(name) => name.clone(),
        }
    }
}

impl From<Text> for Key {
    fn from(name: Text) -> Self {
        let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
        let index = match &name[..] {
            [] | [0x30, _, ..] => None,
            units => (units.iter()).try_fold(0u32, |sum, &unit| {
                sum.checked_mul(10)?.checked_add(digit(unit)?)
            }),
        };
        index
            .filter(|&index| index != u32::MAX)
            .map_or(Key::Name(name), Key::Index)
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Text::from(name).into()
    }
}

impl From<u64> for Key {
    fn from(index: u64) -> Self {
        match u32::try_from(index) {
            Ok(index) if index != u32::MAX => Key::Index(index),
            _ => Key::Name(index.to_string().as_str().into()),
        }
    }
}
