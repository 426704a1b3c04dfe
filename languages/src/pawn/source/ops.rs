//! The operators, and the natives that act as such.

use super::Base::{self, Bool, Float, Int};
use crate::pawn::Op as Code;

/// A family of operators that compilers treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// Integer addition, subtraction and multiplication.
    Arithmetic,
    /// Integer division and remainder.
    Division,
    /// Shifts.
    Shift,
    /// Operators on each bit.
    Bitwise,
    /// Comparisons of integers.
    Comparison,
    /// Operators on truth values, which take integers too.
    Logical,
    /// From floats to a float.
    FloatArithmetic,
    /// Comparisons of floats.
    FloatComparison,
    /// Between integers and floats.
    Conversion,
    /// The native that returns its argument, which no compiler sees through.
    Opaque,
}

/// How an operator is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Between its operands. A higher level binds more tightly.
    Infix(&'static str, u8),
    /// Before its operand.
    Prefix(&'static str),
    /// As a call of the native that has its name.
    Call,
}

/// The level of `<` and its kin, which form chains.
pub(super) const RELATIONAL: u8 = 4;

macro_rules! ops {
    ($($op:ident $name:literal $code:ident $class:ident ($($parameter:ident),*) $result:ident $spelling:expr;)*) => {
        /// An operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        impl Op {
            /// Every operator.
            pub const ALL: &[Op] = &[$(Self::$op),*];

            /// The name of the native behind it, if there is one, or else a word for it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            /// The instruction that does its work, with the left operand in PRI.
            pub const fn opcode(self) -> Code {
                match self { $(Self::$op => Code::$code,)* }
            }

            /// Its family.
            pub const fn class(self) -> Class {
                match self { $(Self::$op => Class::$class,)* }
            }

            /// The types of its operands.
            pub const fn parameters(self) -> &'static [Base] {
                match self { $(Self::$op => &[$($parameter),*],)* }
            }

            /// The type of its result.
            pub const fn result(self) -> Base {
                match self { $(Self::$op => $result,)* }
            }

            /// How it is written.
            pub const fn spelling(self) -> Spelling {
                use Spelling::{Call, Infix, Prefix};
                match self { $(Self::$op => $spelling,)* }
            }
        }
    };
}

ops! {
    Add "add" Add Arithmetic (Int, Int) Int Infix("+", 9);
    Sub "sub" Sub Arithmetic (Int, Int) Int Infix("-", 9);
    Mul "smul" Smul Arithmetic (Int, Int) Int Infix("*", 10);
    Div "sdiv" Sdiv Division (Int, Int) Int Infix("/", 10);
    Rem "srem" Sdiv Division (Int, Int) Int Infix("%", 10);
    Shl "shl" Shl Shift (Int, Int) Int Infix("<<", 8);
    Sshr "sshr" Sshr Shift (Int, Int) Int Infix(">>", 8);
    Shr "shr" Shr Shift (Int, Int) Int Infix(">>>", 8);
    And "and" And Bitwise (Int, Int) Int Infix("&", 7);
    Xor "xor" Xor Bitwise (Int, Int) Int Infix("^", 6);
    Or "or" Or Bitwise (Int, Int) Int Infix("|", 5);
    Less "sless" Sless Comparison (Int, Int) Bool Infix("<", RELATIONAL);
    LessEq "sleq" Sleq Comparison (Int, Int) Bool Infix("<=", RELATIONAL);
    Greater "sgrtr" Sgrtr Comparison (Int, Int) Bool Infix(">", RELATIONAL);
    GreaterEq "sgeq" Sgeq Comparison (Int, Int) Bool Infix(">=", RELATIONAL);
    Eq "eq" Eq Comparison (Int, Int) Bool Infix("==", 3);
    NotEq "neq" Neq Comparison (Int, Int) Bool Infix("!=", 3);
    AndThen "and-then" Jzer Logical (Bool, Bool) Bool Infix("&&", 2);
    OrElse "or-else" Jnz Logical (Bool, Bool) Bool Infix("||", 1);
    Not "not" Not Logical (Bool) Bool Prefix("!");
    Neg "neg" Neg Arithmetic (Int) Int Prefix("-");
    Invert "invert" Invert Bitwise (Int) Int Prefix("~");
    FloatAdd "FloatAdd" SysreqN FloatArithmetic (Float, Float) Float Infix("+", 9);
    FloatSub "FloatSub" SysreqN FloatArithmetic (Float, Float) Float Infix("-", 9);
    FloatMul "FloatMul" SysreqN FloatArithmetic (Float, Float) Float Infix("*", 10);
    FloatDiv "FloatDiv" SysreqN FloatArithmetic (Float, Float) Float Infix("/", 10);
    FloatMod "__float_mod" SysreqN FloatArithmetic (Float, Float) Float Infix("%", 10);
    FloatNeg "float-neg" Xor FloatArithmetic (Float) Float Prefix("-");
    FloatAbs "FloatAbs" SysreqN FloatArithmetic (Float) Float Call;
    FloatLess "__FLOAT_LT__" SysreqN FloatComparison (Float, Float) Bool Infix("<", RELATIONAL);
    FloatLessEq "__FLOAT_LE__" SysreqN FloatComparison (Float, Float) Bool Infix("<=", RELATIONAL);
    FloatGreater "__FLOAT_GT__" SysreqN FloatComparison (Float, Float) Bool Infix(">", RELATIONAL);
    FloatGreaterEq "__FLOAT_GE__" SysreqN FloatComparison (Float, Float) Bool Infix(">=", RELATIONAL);
    FloatEq "__FLOAT_EQ__" SysreqN FloatComparison (Float, Float) Bool Infix("==", 3);
    FloatNotEq "__FLOAT_NE__" SysreqN FloatComparison (Float, Float) Bool Infix("!=", 3);
    FloatNot "__FLOAT_NOT__" SysreqN FloatComparison (Float) Bool Call;
    FloatCompare "FloatCompare" SysreqN FloatComparison (Float, Float) Int Call;
    ToFloat "float" SysreqN Conversion (Int) Float Call;
    RoundToZero "RoundToZero" SysreqN Conversion (Float) Int Call;
    RoundToNearest "RoundToNearest" SysreqN Conversion (Float) Int Call;
    RoundToFloor "RoundToFloor" SysreqN Conversion (Float) Int Call;
    RoundToCeil "RoundToCeil" SysreqN Conversion (Float) Int Call;
    Identity "dynamic_native" SysreqN Opaque (Int) Int Call;
}

impl Op {
    /// The operator with this [name](Self::name).
    pub fn named(name: &str) -> Option<Op> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// Whether it takes or gives a float.
    pub fn has_floats(self) -> bool {
        self.parameters()[0] == Float || self.result() == Float
    }

    /// Whether a native does its work.
    pub fn is_native(self) -> bool {
        self.opcode() == Code::SysreqN
    }

    /// Whether it can be a link in a chain such as `a < b <= c`.
    pub fn chains(self) -> bool {
        matches!(self.spelling(), Spelling::Infix(_, RELATIONAL))
    }

    /// Whether it has a form such as `+=`.
    pub fn assigns(self) -> bool {
        matches!(self.spelling(), Spelling::Infix(..)) && self.result() != Bool
    }

    /// The operators of the same type, itself included.
    pub fn siblings(self) -> impl Iterator<Item = Op> + Clone {
        let key = |op: Op| (op.parameters(), op.result(), op == Op::Identity);
        let all = Self::ALL.iter().copied();
        all.filter(move |&other| key(other) == key(self))
    }

    pub(super) fn token(self) -> &'static str {
        match self.spelling() {
            Spelling::Infix(token, _) | Spelling::Prefix(token) => token,
            Spelling::Call => self.name(),
        }
    }
}
