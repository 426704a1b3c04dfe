//! Types.

/// The most dimensions that an array has.
pub const MAX_RANK: usize = 3;

/// A type that is not an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// No value.
    Void,
    /// A 32-bit integer.
    Int,
    /// A 32-bit float.
    Float,
    /// A truth value.
    Bool,
    /// A byte of an array, which reads as an integer from 0 to 255.
    Char,
    /// The enum struct at this position in the program.
    Struct(usize),
}

impl Base {
    /// Those that have a keyword, with it.
    pub(super) const KEYWORDS: [(Base, &str); 5] = [
        (Base::Void, "void"),
        (Base::Int, "int"),
        (Base::Float, "float"),
        (Base::Bool, "bool"),
        (Base::Char, "char"),
    ];
}

/// A base type, or an array of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type of the innermost elements.
    pub base: Base,
    rank: u8,
    sizes: [u16; MAX_RANK],
}

impl From<Base> for Type {
    fn from(base: Base) -> Type {
        Type::array(base, &[])
    }
}

impl Type {
    /// An array with at most [`MAX_RANK`] sizes, outermost first. A size of 0 is not known.
    pub fn array(base: Base, sizes: &[u16]) -> Type {
        Type {
            base,
            rank: sizes.len() as u8,
            sizes: std::array::from_fn(|at| sizes.get(at).copied().unwrap_or(0)),
        }
    }

    /// Its sizes, outermost first.
    pub fn sizes(&self) -> &[u16] {
        &self.sizes[..self.rank.into()]
    }

    /// Whether it has any dimension.
    pub fn is_array(self) -> bool {
        self.rank > 0
    }

    /// Whether all its sizes are known.
    pub fn is_fixed(self) -> bool {
        !self.sizes().contains(&0)
    }

    /// Whether it is an array or an enum struct, and so is handled by its address.
    pub fn is_aggregate(self) -> bool {
        self.is_array() || matches!(self.base, Base::Struct(_))
    }

    /// What indexing it gives.
    pub fn element(self) -> Type {
        Type::array(self.base, self.sizes().get(1..).unwrap_or_default())
    }

    /// The same with no size known.
    pub fn without_sizes(self) -> Type {
        let sizes = [0; MAX_RANK];
        Type { sizes, ..self }
    }

    /// The type of the value that reading it gives, unless it is an aggregate.
    pub fn scalar(self) -> Option<Base> {
        match self.base {
            _ if self.is_aggregate() => None,
            Base::Void => None,
            Base::Char => Some(Base::Int),
            base => Some(base),
        }
    }

    /// Whether a parameter or variable of this type can be given the other.
    pub fn accepts(self, other: Type) -> bool {
        let is_same_scalar = self.scalar().is_some() && self.scalar() == other.scalar();
        self.base != Base::Void
            && (is_same_scalar || self == other || self == other.without_sizes())
    }
}

/// An enum struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// Its name.
    pub name: String,
    /// Each field's name and type: a scalar, an array of one dimension, or an earlier struct.
    pub fields: Vec<(String, Type)>,
}
