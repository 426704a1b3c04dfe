//! How operators are spelled and how tightly they bind.

use serde::{Deserialize, Serialize};

macro_rules! operators {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $symbol:literal $precedence:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $(#[doc = concat!("`", $symbol, "`")] $variant,)*
        }

        impl $name {
            /// Every such operator.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// How it is written.
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            /// The operator that is written so.
            pub fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol { $($symbol => Some(Self::$variant),)* _ => None }
            }

            /// Higher binds tighter.
            pub fn precedence(self) -> u8 {
                match self { $(Self::$variant => $precedence,)* }
            }
        }
    };
}

operators! {
    /// An operator that evaluates both of its operands.
    BinaryOp {
        BitOr "|" 6,
        BitXor "^" 7,
        BitAnd "&" 8,
        Equal "==" 9,
        NotEqual "!=" 9,
        StrictEqual "===" 9,
        StrictNotEqual "!==" 9,
        Less "<" 10,
        LessEqual "<=" 10,
        Greater ">" 10,
        GreaterEqual ">=" 10,
        In "in" 10,
        InstanceOf "instanceof" 10,
        ShiftLeft "<<" 11,
        ShiftRight ">>" 11,
        ShiftRightUnsigned ">>>" 11,
        Add "+" 12,
        Subtract "-" 12,
        Multiply "*" 13,
        Divide "/" 13,
        Remainder "%" 13,
    }
}

operators! {
    /// An operator that may skip its right operand.
    LogicalOp {
        Coalesce "??" 3,
        Or "||" 4,
        And "&&" 5,
    }
}

operators! {
    /// A prefix operator. `typeof` and `delete` look at the form of their operand.
    UnaryOp {
        Negate "-" 14,
        Plus "+" 14,
        BitNot "~" 14,
        Not "!" 14,
        TypeOf "typeof" 14,
        Void "void" 14,
        Delete "delete" 14,
    }
}

operators! {
    /// An operator that steps a variable or a property.
    UpdateOp {
        Increment "++" 15,
        Decrement "--" 15,
    }
}
