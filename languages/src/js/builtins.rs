//! The built-ins of the subset: what they are called and where they live, but not what they do.
//!
//! Real engines have many more. [`Owner::lacks`] names those, so that a program which looks one up
//! is said to leave the subset and is never told `undefined`.

use std::fmt;

/// The type of a typed array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// `Int8Array`
    Int8,
    /// `Uint8Array`
    Uint8,
    /// `Uint8ClampedArray`
    Uint8Clamped,
    /// `Int16Array`
    Int16,
    /// `Uint16Array`
    Uint16,
    /// `Int32Array`
    Int32,
    /// `Uint32Array`
    Uint32,
    /// `Float32Array`
    Float32,
    /// `Float64Array`
    Float64,
}

impl ElementType {
    /// The bytes in an element: `BYTES_PER_ELEMENT`, a constant of constructor and prototype.
    pub fn size(self) -> usize {
        match self {
            Self::Int8 | Self::Uint8 | Self::Uint8Clamped => 1,
            Self::Int16 | Self::Uint16 => 2,
            Self::Int32 | Self::Uint32 | Self::Float32 => 4,
            Self::Float64 => 8,
        }
    }
}

/// A type of error. Its prototype has its `name` and an empty `message`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// `Error`
    Plain,
    /// `EvalError`
    Eval,
    /// `RangeError`
    Range,
    /// `ReferenceError`
    Reference,
    /// `SyntaxError`
    Syntax,
    /// `TypeError`
    Type,
    /// `URIError`
    Uri,
}

/// A built-in constructor, with its prototype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// `Object`
    Object,
    /// `Function`. Calling it is outside the subset.
    Function,
    /// `Array`
    Array,
    /// `String`
    String,
    /// `Number`
    Number,
    /// `Boolean`
    Boolean,
    /// `RegExp`
    RegExp,
    /// `ArrayBuffer`
    ArrayBuffer,
    /// What the typed arrays inherit from. It is no global, and calling it throws a TypeError.
    TypedArray,
    /// A typed array.
    Typed(ElementType),
    /// An error.
    Error(ErrorKind),
}

impl Class {
    /// Every class with its name and its constructor's `length`. A parent comes before its heirs.
    pub const ALL: [(Class, &str, u8); 25] = [
        (Class::Object, "Object", 1),
        (Class::Function, "Function", 1),
        (Class::Array, "Array", 1),
        (Class::String, "String", 1),
        (Class::Number, "Number", 1),
        (Class::Boolean, "Boolean", 1),
        (Class::RegExp, "RegExp", 2),
        (Class::ArrayBuffer, "ArrayBuffer", 1),
        (Class::TypedArray, "TypedArray", 0),
        (Class::Typed(ElementType::Int8), "Int8Array", 3),
        (Class::Typed(ElementType::Uint8), "Uint8Array", 3),
        (
            Class::Typed(ElementType::Uint8Clamped),
            "Uint8ClampedArray",
            3,
        ),
        (Class::Typed(ElementType::Int16), "Int16Array", 3),
        (Class::Typed(ElementType::Uint16), "Uint16Array", 3),
        (Class::Typed(ElementType::Int32), "Int32Array", 3),
        (Class::Typed(ElementType::Uint32), "Uint32Array", 3),
        (Class::Typed(ElementType::Float32), "Float32Array", 3),
        (Class::Typed(ElementType::Float64), "Float64Array", 3),
        (Class::Error(ErrorKind::Plain), "Error", 1),
        (Class::Error(ErrorKind::Eval), "EvalError", 1),
        (Class::Error(ErrorKind::Range), "RangeError", 1),
        (Class::Error(ErrorKind::Reference), "ReferenceError", 1),
        (Class::Error(ErrorKind::Syntax), "SyntaxError", 1),
        (Class::Error(ErrorKind::Type), "TypeError", 1),
        (Class::Error(ErrorKind::Uri), "URIError", 1),
    ];

    /// Its row in [`Class::ALL`].
    pub fn index(self) -> usize {
        match self {
            Class::Object => 0,
            Class::Function => 1,
            Class::Array => 2,
            Class::String => 3,
            Class::Number => 4,
            Class::Boolean => 5,
            Class::RegExp => 6,
            Class::ArrayBuffer => 7,
            Class::TypedArray => 8,
            Class::Typed(element) => 9 + element as usize,
            Class::Error(kind) => 18 + kind as usize,
        }
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::ALL[self.index()].1
    }

    /// The class whose constructor and prototype its own inherit from. With none, they inherit
    /// from `Function.prototype` and `Object.prototype`.
    pub fn parent(self) -> Option<Class> {
        match self {
            Class::Typed(_) => Some(Class::TypedArray),
            Class::Error(kind) if kind != ErrorKind::Plain => Some(Class::Error(ErrorKind::Plain)),
            _ => None,
        }
    }
}

/// An object that holds built-ins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The global object, which a program cannot get hold of.
    Global,
    /// `Math`
    Math,
    /// `console`
    Console,
    /// A constructor.
    Constructor(Class),
    /// A constructor's `prototype`.
    Prototype(Class),
}

impl Owner {
    /// All of them.
    pub fn all() -> impl Iterator<Item = Owner> {
        let classes = Class::ALL.into_iter().map(|row| row.0);
        let pairs = classes.flat_map(|class| [Owner::Constructor(class), Owner::Prototype(class)]);
        [Owner::Global, Owner::Math, Owner::Console]
            .into_iter()
            .chain(pairs)
    }

    /// The properties that it has in some engine, but not in the subset. Those that an engine
    /// puts on each error, function or regular expression are listed with their prototype.
    pub fn lacks(self) -> impl Iterator<Item = &'static str> {
        let heading = self.to_string();
        let mut paragraphs = include_str!("lacking.txt").split("\n\n");
        let names = paragraphs.find_map(|text| text.strip_prefix(&heading)?.strip_prefix(':'));
        names.unwrap_or("").split_ascii_whitespace()
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Owner::Global => formatter.write_str("global"),
            Owner::Math => formatter.write_str("Math"),
            Owner::Console => formatter.write_str("console"),
            Owner::Constructor(class) => formatter.write_str(class.name()),
            Owner::Prototype(class) => write!(formatter, "{}.prototype", class.name()),
        }
    }
}

/// What a global variable holds at the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Global {
    /// `undefined`
    Undefined,
    /// `NaN` or `Infinity`.
    Number(f64),
    /// `Math`, `console` or a constructor.
    Object(Owner),
    /// A function.
    Function(Builtin),
}

impl Global {
    /// The subset's global of this name.
    pub fn named(name: &str) -> Option<Global> {
        let constructor = || {
            let (class, ..) = Class::ALL.iter().find(|row| row.1 == name)?;
            (*class != Class::TypedArray).then_some(Global::Object(Owner::Constructor(*class)))
        };
        let function = || {
            let mut functions = Builtin::ALL
                .iter()
                .take_while(|f| f.owner() == Owner::Global);
            functions
                .find(|f| f.name() == name)
                .copied()
                .map(Global::Function)
        };
        match name {
            "undefined" => Some(Global::Undefined),
            "NaN" => Some(Global::Number(f64::NAN)),
            "Infinity" => Some(Global::Number(f64::INFINITY)),
            "Math" => Some(Global::Object(Owner::Math)),
            "console" => Some(Global::Object(Owner::Console)),
            _ => constructor().or_else(function),
        }
    }
}

const NUMBER: Owner = Owner::Constructor(Class::Number);

/// The numbers that are properties. None is writable, enumerable or configurable.
pub const CONSTANTS: [(Owner, &str, f64); 16] = [
    (Owner::Math, "E", std::f64::consts::E),
    (Owner::Math, "LN10", std::f64::consts::LN_10),
    (Owner::Math, "LN2", std::f64::consts::LN_2),
    (Owner::Math, "LOG10E", std::f64::consts::LOG10_E),
    (Owner::Math, "LOG2E", std::f64::consts::LOG2_E),
    (Owner::Math, "PI", std::f64::consts::PI),
    (Owner::Math, "SQRT1_2", std::f64::consts::FRAC_1_SQRT_2),
    (Owner::Math, "SQRT2", std::f64::consts::SQRT_2),
    (NUMBER, "EPSILON", f64::EPSILON),
    (NUMBER, "MAX_SAFE_INTEGER", 9007199254740991.0),
    (NUMBER, "MIN_SAFE_INTEGER", -9007199254740991.0),
    (NUMBER, "MAX_VALUE", f64::MAX),
    (NUMBER, "MIN_VALUE", 5e-324),
    (NUMBER, "NaN", f64::NAN),
    (NUMBER, "NEGATIVE_INFINITY", f64::NEG_INFINITY),
    (NUMBER, "POSITIVE_INFINITY", f64::INFINITY),
];

macro_rules! builtins {
    (@length get) => { None };
    (@length $length:literal) => { Some($length) };
    ($($owner:expr => { $($variant:ident $name:literal $length:tt,)* })*) => {
        /// A built-in function that is no constructor. As a property it is not enumerable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($(#[doc = concat!("`", $name, "`")] $variant,)*)*
        }

        impl Builtin {
            /// All of them, in the order of their discriminants.
            pub const ALL: &[Builtin] = &[$($(Builtin::$variant,)*)*];

            /// The object that has it as a property.
            pub fn owner(self) -> Owner {
                match self { $($(Builtin::$variant)|* => $owner,)* }
            }

            /// That property's name.
            pub fn name(self) -> &'static str {
                match self { $($(Builtin::$variant => $name,)*)* }
            }

            /// Its `length`, or `None` if it is the property's getter and not its value.
            pub fn length(self) -> Option<u8> {
                match self { $($(Builtin::$variant => builtins!(@length $length),)*)* }
            }
        }
    };
}

builtins! {
    Owner::Global => {
        Print "print" 1, IsNaN "isNaN" 1, IsFinite "isFinite" 1,
        ParseInt "parseInt" 2, ParseFloat "parseFloat" 1,
    }
    Owner::Console => { ConsoleLog "log" 0, }
    Owner::Math => {
        MathAbs "abs" 1, MathCeil "ceil" 1, MathClz32 "clz32" 1, MathFloor "floor" 1,
        MathFround "fround" 1, MathImul "imul" 2, MathMax "max" 2, MathMin "min" 2,
        MathRound "round" 1, MathSign "sign" 1, MathSqrt "sqrt" 1, MathTrunc "trunc" 1,
    }
    Owner::Constructor(Class::Object) => {
        ObjectCreate "create" 2, ObjectFreeze "freeze" 1, ObjectGetPrototypeOf "getPrototypeOf" 1,
        ObjectIs "is" 2, ObjectKeys "keys" 1, ObjectSetPrototypeOf "setPrototypeOf" 2,
    }
    Owner::Prototype(Class::Object) => {
        ObjectHasOwnProperty "hasOwnProperty" 1, ObjectIsPrototypeOf "isPrototypeOf" 1,
        ObjectToString "toString" 0, ObjectValueOf "valueOf" 0,
    }
    Owner::Prototype(Class::Function) => {
        FunctionApply "apply" 2, FunctionBind "bind" 1, FunctionCall "call" 1,
    }
    Owner::Constructor(Class::Number) => {
        NumberIsFinite "isFinite" 1, NumberIsInteger "isInteger" 1, NumberIsNaN "isNaN" 1,
        NumberIsSafeInteger "isSafeInteger" 1,
    }
    Owner::Prototype(Class::Number) => { NumberToString "toString" 1, NumberValueOf "valueOf" 0, }
    Owner::Prototype(Class::Boolean) => { BooleanToString "toString" 0, BooleanValueOf "valueOf" 0, }
    Owner::Prototype(Class::Error(ErrorKind::Plain)) => { ErrorToString "toString" 0, }
    Owner::Constructor(Class::String) => { StringFromCharCode "fromCharCode" 1, }
    Owner::Prototype(Class::String) => {
        StringAt "at" 1, StringCharAt "charAt" 1, StringCharCodeAt "charCodeAt" 1,
        StringCodePointAt "codePointAt" 1, StringConcat "concat" 1, StringEndsWith "endsWith" 1,
        StringIncludes "includes" 1, StringIndexOf "indexOf" 1, StringLastIndexOf "lastIndexOf" 1,
        StringMatch "match" 1, StringReplace "replace" 2, StringSearch "search" 1,
        StringPadEnd "padEnd" 1, StringPadStart "padStart" 1, StringRepeat "repeat" 1,
        StringSlice "slice" 2, StringSplit "split" 2, StringStartsWith "startsWith" 1,
        StringSubstr "substr" 2, StringSubstring "substring" 2, StringToLowerCase "toLowerCase" 0,
        StringToString "toString" 0, StringToUpperCase "toUpperCase" 0, StringTrim "trim" 0,
        StringValueOf "valueOf" 0,
    }
    Owner::Constructor(Class::Array) => { ArrayIsArray "isArray" 1, }
    Owner::Prototype(Class::Array) => {
        ArrayAt "at" 1, ArrayConcat "concat" 1, ArrayEvery "every" 1, ArrayFill "fill" 1,
        ArrayFilter "filter" 1, ArrayFind "find" 1, ArrayFindIndex "findIndex" 1,
        ArrayForEach "forEach" 1, ArrayIncludes "includes" 1, ArrayIndexOf "indexOf" 1,
        ArrayJoin "join" 1, ArrayLastIndexOf "lastIndexOf" 1, ArrayMap "map" 1, ArrayPop "pop" 0,
        ArrayPush "push" 1, ArrayReduce "reduce" 1, ArrayReduceRight "reduceRight" 1,
        ArrayReverse "reverse" 0, ArrayShift "shift" 0, ArraySlice "slice" 2, ArraySome "some" 1,
        ArraySort "sort" 1, ArraySplice "splice" 2, ArrayToString "toString" 0, ArrayUnshift "unshift" 1,
    }
    Owner::Prototype(Class::ArrayBuffer) => { BufferByteLength "byteLength" get, }
    Owner::Prototype(Class::TypedArray) => {
        TypedBuffer "buffer" get, TypedByteLength "byteLength" get, TypedByteOffset "byteOffset" get,
        TypedLength "length" get, TypedFill "fill" 1, TypedIncludes "includes" 1,
        TypedIndexOf "indexOf" 1, TypedJoin "join" 1, TypedSet "set" 1, TypedSubarray "subarray" 2,
        TypedToString "toString" 0,
    }
    Owner::Prototype(Class::RegExp) => {
        RegExpExec "exec" 1, RegExpTest "test" 1, RegExpToString "toString" 0,
        RegExpDotAll "dotAll" get, RegExpFlags "flags" get, RegExpGlobal "global" get,
        RegExpHasIndices "hasIndices" get, RegExpIgnoreCase "ignoreCase" get,
        RegExpMultiline "multiline" get, RegExpSource "source" get, RegExpSticky "sticky" get,
        RegExpUnicode "unicode" get,
    }
}
