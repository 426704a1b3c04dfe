//! The operator tables. A row is all that the reader, the printer and the generator know of an
//! operator; its variant is named as in wasmparser and wasm-encoder.

use super::{Feature, ValType};
use wasm_encoder::Instruction;
use wasmparser::Operator;

/// A family of numeric operators that compilers treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// Integer add, subtract and multiply.
    Arithmetic,
    /// Integer quotient and remainder.
    Division,
    /// And, or, xor.
    Bitwise,
    /// Shifts and rotates.
    Shift,
    /// Leading zeros, trailing zeros, population count.
    BitCount,
    /// Integer tests.
    Comparison,
    /// From one integer width to another.
    Extension,
    /// Float add, subtract, multiply, divide, root, minimum and maximum.
    FloatArithmetic,
    /// Absolute value, negation and copysign, which touch the sign bit alone.
    FloatSign,
    /// From a float to a whole float.
    Rounding,
    /// Float tests.
    FloatComparison,
    /// To, from or between floats.
    Conversion,
}

macro_rules! operator_enum {
    ($(#[$doc:meta])* $enum:ident { $($op:ident $name:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        impl $enum {
            /// Every operator, in the order of their discriminants.
            pub const ALL: &[$enum] = &[$(Self::$op),*];

            /// Its name in the text format.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }
        }
    };
}

pub(super) use operator_enum;

macro_rules! numeric_operators {
    (@feature) => { None };
    (@feature $feature:ident) => { Some(Feature::$feature) };
    ($($op:ident $name:literal $class:ident [$($param:ident),*] -> $result:ident $(if $feature:ident)?;)*) => {
        operator_enum! {
            /// An operator from one or two numbers to a number.
            NumOp { $($op $name)* }
        }

        impl NumOp {
            /// Its family.
            #[inline]
            pub const fn class(self) -> Class {
                match self { $(Self::$op => Class::$class,)* }
            }

            /// The types of its operands.
            #[inline]
            pub const fn params(self) -> &'static [ValType] {
                match self { $(Self::$op => &[$(ValType::$param),*],)* }
            }

            /// The type of its result.
            #[inline]
            pub const fn result(self) -> ValType {
                match self { $(Self::$op => ValType::$result,)* }
            }

            /// The feature that brought it, unless it is in WebAssembly 1.0.
            pub const fn feature(self) -> Option<Feature> {
                match self { $(Self::$op => numeric_operators!(@feature $($feature)?),)* }
            }

            /// The operator that wasmparser read, if it is one of these.
            #[inline]
            pub fn from_wasmparser(operator: &Operator<'_>) -> Option<Self> {
                match operator { $(Operator::$op => Some(Self::$op),)* _ => None }
            }

            #[inline]
            pub(super) fn to_encoder(self) -> Instruction<'static> {
                match self { $(Self::$op => Instruction::$op,)* }
            }
        }
    };
}

macro_rules! memory_operators {
    ($(#[$doc:meta])* $enum:ident: $($op:ident $name:literal $ty:ident $bytes:literal;)*) => {
        operator_enum! { $(#[$doc])* $enum { $($op $name)* } }

        impl $enum {
            /// The type of the value on the stack.
            #[inline]
            pub const fn ty(self) -> ValType {
                match self { $(Self::$op => ValType::$ty,)* }
            }

            /// How many bytes of memory it touches.
            #[inline]
            pub const fn bytes(self) -> u32 {
                match self { $(Self::$op => $bytes,)* }
            }

            /// The one that moves a whole number of type `ty`.
            pub const fn whole(ty: ValType) -> Self {
                assert!(ty.is_int() || ty.is_float(), "only numbers have one");
                // The table starts with these, in the order of the types.
                Self::ALL[ty as usize]
            }

            /// The operator that wasmparser read and its immediate, if it is one of these.
            #[inline]
            pub fn from_wasmparser(operator: &Operator<'_>) -> Option<(Self, wasmparser::MemArg)> {
                match operator { $(Operator::$op { memarg } => Some((Self::$op, *memarg)),)* _ => None }
            }

            #[inline]
            pub(super) fn to_encoder(self, arg: wasm_encoder::MemArg) -> Instruction<'static> {
                match self { $(Self::$op => Instruction::$op(arg),)* }
            }
        }
    };
}

numeric_operators! {
    I32Add "i32.add" Arithmetic [I32, I32] -> I32;
    I32Sub "i32.sub" Arithmetic [I32, I32] -> I32;
    I32Mul "i32.mul" Arithmetic [I32, I32] -> I32;
    I32DivS "i32.div_s" Division [I32, I32] -> I32;
    I32DivU "i32.div_u" Division [I32, I32] -> I32;
    I32RemS "i32.rem_s" Division [I32, I32] -> I32;
    I32RemU "i32.rem_u" Division [I32, I32] -> I32;
    I32And "i32.and" Bitwise [I32, I32] -> I32;
    I32Or "i32.or" Bitwise [I32, I32] -> I32;
    I32Xor "i32.xor" Bitwise [I32, I32] -> I32;
    I32Shl "i32.shl" Shift [I32, I32] -> I32;
    I32ShrS "i32.shr_s" Shift [I32, I32] -> I32;
    I32ShrU "i32.shr_u" Shift [I32, I32] -> I32;
    I32Rotl "i32.rotl" Shift [I32, I32] -> I32;
    I32Rotr "i32.rotr" Shift [I32, I32] -> I32;
    I32Clz "i32.clz" BitCount [I32] -> I32;
    I32Ctz "i32.ctz" BitCount [I32] -> I32;
    I32Popcnt "i32.popcnt" BitCount [I32] -> I32;
    I32Eqz "i32.eqz" Comparison [I32] -> I32;
    I32Eq "i32.eq" Comparison [I32, I32] -> I32;
    I32Ne "i32.ne" Comparison [I32, I32] -> I32;
    I32LtS "i32.lt_s" Comparison [I32, I32] -> I32;
    I32LtU "i32.lt_u" Comparison [I32, I32] -> I32;
    I32GtS "i32.gt_s" Comparison [I32, I32] -> I32;
    I32GtU "i32.gt_u" Comparison [I32, I32] -> I32;
    I32LeS "i32.le_s" Comparison [I32, I32] -> I32;
    I32LeU "i32.le_u" Comparison [I32, I32] -> I32;
    I32GeS "i32.ge_s" Comparison [I32, I32] -> I32;
    I32GeU "i32.ge_u" Comparison [I32, I32] -> I32;
    I32Extend8S "i32.extend8_s" Extension [I32] -> I32 if SignExtension;
    I32Extend16S "i32.extend16_s" Extension [I32] -> I32 if SignExtension;

    I64Add "i64.add" Arithmetic [I64, I64] -> I64;
    I64Sub "i64.sub" Arithmetic [I64, I64] -> I64;
    I64Mul "i64.mul" Arithmetic [I64, I64] -> I64;
    I64DivS "i64.div_s" Division [I64, I64] -> I64;
    I64DivU "i64.div_u" Division [I64, I64] -> I64;
    I64RemS "i64.rem_s" Division [I64, I64] -> I64;
    I64RemU "i64.rem_u" Division [I64, I64] -> I64;
    I64And "i64.and" Bitwise [I64, I64] -> I64;
    I64Or "i64.or" Bitwise [I64, I64] -> I64;
    I64Xor "i64.xor" Bitwise [I64, I64] -> I64;
    I64Shl "i64.shl" Shift [I64, I64] -> I64;
    I64ShrS "i64.shr_s" Shift [I64, I64] -> I64;
    I64ShrU "i64.shr_u" Shift [I64, I64] -> I64;
    I64Rotl "i64.rotl" Shift [I64, I64] -> I64;
    I64Rotr "i64.rotr" Shift [I64, I64] -> I64;
    I64Clz "i64.clz" BitCount [I64] -> I64;
    I64Ctz "i64.ctz" BitCount [I64] -> I64;
    I64Popcnt "i64.popcnt" BitCount [I64] -> I64;
    I64Eqz "i64.eqz" Comparison [I64] -> I32;
    I64Eq "i64.eq" Comparison [I64, I64] -> I32;
    I64Ne "i64.ne" Comparison [I64, I64] -> I32;
    I64LtS "i64.lt_s" Comparison [I64, I64] -> I32;
    I64LtU "i64.lt_u" Comparison [I64, I64] -> I32;
    I64GtS "i64.gt_s" Comparison [I64, I64] -> I32;
    I64GtU "i64.gt_u" Comparison [I64, I64] -> I32;
    I64LeS "i64.le_s" Comparison [I64, I64] -> I32;
    I64LeU "i64.le_u" Comparison [I64, I64] -> I32;
    I64GeS "i64.ge_s" Comparison [I64, I64] -> I32;
    I64GeU "i64.ge_u" Comparison [I64, I64] -> I32;
    I64Extend8S "i64.extend8_s" Extension [I64] -> I64 if SignExtension;
    I64Extend16S "i64.extend16_s" Extension [I64] -> I64 if SignExtension;
    I64Extend32S "i64.extend32_s" Extension [I64] -> I64 if SignExtension;

    I32WrapI64 "i32.wrap_i64" Extension [I64] -> I32;
    I64ExtendI32S "i64.extend_i32_s" Extension [I32] -> I64;
    I64ExtendI32U "i64.extend_i32_u" Extension [I32] -> I64;

    F32Add "f32.add" FloatArithmetic [F32, F32] -> F32;
    F32Sub "f32.sub" FloatArithmetic [F32, F32] -> F32;
    F32Mul "f32.mul" FloatArithmetic [F32, F32] -> F32;
    F32Div "f32.div" FloatArithmetic [F32, F32] -> F32;
    F32Min "f32.min" FloatArithmetic [F32, F32] -> F32;
    F32Max "f32.max" FloatArithmetic [F32, F32] -> F32;
    F32Sqrt "f32.sqrt" FloatArithmetic [F32] -> F32;
    F32Abs "f32.abs" FloatSign [F32] -> F32;
    F32Neg "f32.neg" FloatSign [F32] -> F32;
    F32Copysign "f32.copysign" FloatSign [F32, F32] -> F32;
    F32Ceil "f32.ceil" Rounding [F32] -> F32;
    F32Floor "f32.floor" Rounding [F32] -> F32;
    F32Trunc "f32.trunc" Rounding [F32] -> F32;
    F32Nearest "f32.nearest" Rounding [F32] -> F32;
    F32Eq "f32.eq" FloatComparison [F32, F32] -> I32;
    F32Ne "f32.ne" FloatComparison [F32, F32] -> I32;
    F32Lt "f32.lt" FloatComparison [F32, F32] -> I32;
    F32Gt "f32.gt" FloatComparison [F32, F32] -> I32;
    F32Le "f32.le" FloatComparison [F32, F32] -> I32;
    F32Ge "f32.ge" FloatComparison [F32, F32] -> I32;

    F64Add "f64.add" FloatArithmetic [F64, F64] -> F64;
    F64Sub "f64.sub" FloatArithmetic [F64, F64] -> F64;
    F64Mul "f64.mul" FloatArithmetic [F64, F64] -> F64;
    F64Div "f64.div" FloatArithmetic [F64, F64] -> F64;
    F64Min "f64.min" FloatArithmetic [F64, F64] -> F64;
    F64Max "f64.max" FloatArithmetic [F64, F64] -> F64;
    F64Sqrt "f64.sqrt" FloatArithmetic [F64] -> F64;
    F64Abs "f64.abs" FloatSign [F64] -> F64;
    F64Neg "f64.neg" FloatSign [F64] -> F64;
    F64Copysign "f64.copysign" FloatSign [F64, F64] -> F64;
    F64Ceil "f64.ceil" Rounding [F64] -> F64;
    F64Floor "f64.floor" Rounding [F64] -> F64;
    F64Trunc "f64.trunc" Rounding [F64] -> F64;
    F64Nearest "f64.nearest" Rounding [F64] -> F64;
    F64Eq "f64.eq" FloatComparison [F64, F64] -> I32;
    F64Ne "f64.ne" FloatComparison [F64, F64] -> I32;
    F64Lt "f64.lt" FloatComparison [F64, F64] -> I32;
    F64Gt "f64.gt" FloatComparison [F64, F64] -> I32;
    F64Le "f64.le" FloatComparison [F64, F64] -> I32;
    F64Ge "f64.ge" FloatComparison [F64, F64] -> I32;

    I32TruncF32S "i32.trunc_f32_s" Conversion [F32] -> I32;
    I32TruncF32U "i32.trunc_f32_u" Conversion [F32] -> I32;
    I32TruncF64S "i32.trunc_f64_s" Conversion [F64] -> I32;
    I32TruncF64U "i32.trunc_f64_u" Conversion [F64] -> I32;
    I64TruncF32S "i64.trunc_f32_s" Conversion [F32] -> I64;
    I64TruncF32U "i64.trunc_f32_u" Conversion [F32] -> I64;
    I64TruncF64S "i64.trunc_f64_s" Conversion [F64] -> I64;
    I64TruncF64U "i64.trunc_f64_u" Conversion [F64] -> I64;
    I32TruncSatF32S "i32.trunc_sat_f32_s" Conversion [F32] -> I32 if SaturatingConversions;
    I32TruncSatF32U "i32.trunc_sat_f32_u" Conversion [F32] -> I32 if SaturatingConversions;
    I32TruncSatF64S "i32.trunc_sat_f64_s" Conversion [F64] -> I32 if SaturatingConversions;
    I32TruncSatF64U "i32.trunc_sat_f64_u" Conversion [F64] -> I32 if SaturatingConversions;
    I64TruncSatF32S "i64.trunc_sat_f32_s" Conversion [F32] -> I64 if SaturatingConversions;
    I64TruncSatF32U "i64.trunc_sat_f32_u" Conversion [F32] -> I64 if SaturatingConversions;
    I64TruncSatF64S "i64.trunc_sat_f64_s" Conversion [F64] -> I64 if SaturatingConversions;
    I64TruncSatF64U "i64.trunc_sat_f64_u" Conversion [F64] -> I64 if SaturatingConversions;
    F32ConvertI32S "f32.convert_i32_s" Conversion [I32] -> F32;
    F32ConvertI32U "f32.convert_i32_u" Conversion [I32] -> F32;
    F32ConvertI64S "f32.convert_i64_s" Conversion [I64] -> F32;
    F32ConvertI64U "f32.convert_i64_u" Conversion [I64] -> F32;
    F64ConvertI32S "f64.convert_i32_s" Conversion [I32] -> F64;
    F64ConvertI32U "f64.convert_i32_u" Conversion [I32] -> F64;
    F64ConvertI64S "f64.convert_i64_s" Conversion [I64] -> F64;
    F64ConvertI64U "f64.convert_i64_u" Conversion [I64] -> F64;
    F32DemoteF64 "f32.demote_f64" Conversion [F64] -> F32;
    F64PromoteF32 "f64.promote_f32" Conversion [F32] -> F64;
    I32ReinterpretF32 "i32.reinterpret_f32" Conversion [F32] -> I32;
    I64ReinterpretF64 "i64.reinterpret_f64" Conversion [F64] -> I64;
    F32ReinterpretI32 "f32.reinterpret_i32" Conversion [I32] -> F32;
    F64ReinterpretI64 "f64.reinterpret_i64" Conversion [I64] -> F64;
}

memory_operators! {
    /// A read of linear memory.
    LoadOp:
    I32Load "i32.load" I32 4;
    I64Load "i64.load" I64 8;
    F32Load "f32.load" F32 4;
    F64Load "f64.load" F64 8;
    I32Load8S "i32.load8_s" I32 1;
    I32Load8U "i32.load8_u" I32 1;
    I32Load16S "i32.load16_s" I32 2;
    I32Load16U "i32.load16_u" I32 2;
    I64Load8S "i64.load8_s" I64 1;
    I64Load8U "i64.load8_u" I64 1;
    I64Load16S "i64.load16_s" I64 2;
    I64Load16U "i64.load16_u" I64 2;
    I64Load32S "i64.load32_s" I64 4;
    I64Load32U "i64.load32_u" I64 4;
}

memory_operators! {
    /// A write to linear memory.
    StoreOp:
    I32Store "i32.store" I32 4;
    I64Store "i64.store" I64 8;
    F32Store "f32.store" F32 4;
    F64Store "f64.store" F64 8;
    I32Store8 "i32.store8" I32 1;
    I32Store16 "i32.store16" I32 2;
    I64Store8 "i64.store8" I64 1;
    I64Store16 "i64.store16" I64 2;
    I64Store32 "i64.store32" I64 4;
}

impl LoadOp {
    /// Whether it is one of the `_s` loads.
    #[inline]
    pub const fn is_signed(self) -> bool {
        use LoadOp::*;
        matches!(
            self,
            I32Load8S | I32Load16S | I64Load8S | I64Load16S | I64Load32S
        )
    }
}
