//! Each numeric operator in the MacroAssembler's terms.

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{NumOp, ValType};
use tierdiff_masm::Sign::{self, Signed, Unsigned};
use tierdiff_masm::{AluOp, Condition, Division, FloatBinary, FloatCondition, FloatUnary};
use tierdiff_masm::{Precision, Shift, Size, UnaryOp, Width};
use tierdiff_optimizer::{Hazards, Op, Type};

use crate::abi::trap_code;

/// A family of operators that is compiled alike. A conversion gives its source first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Alu(AluOp, Width),
    Divide(Division, Width),
    Shift(Shift, Width),
    Unary(UnaryOp, Width),
    IsZero(Width),
    Compare(Condition, Width),
    Extend(Size, Sign, Width),
    FloatBinary(FloatBinary, Precision),
    FloatUnary(FloatUnary, Precision),
    FloatCompare(FloatCondition, Precision),
    Truncate(Precision, (Sign, Width)),
    Saturate(Precision, (Sign, Width)),
    ToFloat((Sign, Width), Precision),
    ChangePrecision(Precision),
    ToBits(Precision),
    FromBits(Precision),
}

#[inline]
pub const fn width_of(ty: ValType) -> Width {
    if ty.bits() == 32 {
        Width::W32
    } else {
        Width::W64
    }
}

#[inline]
pub const fn precision_of(ty: ValType) -> Precision {
    if ty.bits() == 32 {
        Precision::Single
    } else {
        Precision::Double
    }
}

#[inline]
pub const fn mir_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => Type::I32,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        ValType::I64 | ValType::FuncRef | ValType::ExternRef => Type::I64,
        ValType::V128 => panic!("a module with vectors is refused"),
    }
}

/// Built at compile time, as a lookup is much faster than the unpredictable `match`.
static OPERATORS: [Operator; NumOp::ALL.len()] = {
    let mut table = [Operator::IsZero(Width::W32); NumOp::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index] = Operator::describe(NumOp::ALL[index]);
        index += 1;
    }
    table
};

impl Operator {
    #[inline]
    pub fn of(op: NumOp) -> Self {
        OPERATORS[op as usize]
    }

    /// The same in MIR, where a test for zero has that as its second operand.
    #[inline]
    pub fn in_mir(self) -> Op {
        match self {
            Self::Alu(op, _) => Op::Alu(op),
            Self::Divide(op, _) => {
                let overflow = op.is_signed().then(|| trap_code(Trap::IntegerOverflow));
                Op::Divide(
                    op,
                    Hazards {
                        zero: Some(trap_code(Trap::DivideByZero)),
                        overflow,
                    },
                )
            }
            Self::Shift(op, _) => Op::Shift(op),
            Self::Unary(op, _) => Op::Unary(op),
            Self::IsZero(_) => Op::Compare(Condition::Equal),
            Self::Compare(condition, _) => Op::Compare(condition),
            Self::Extend(from, sign, _) => Op::Extend(from, sign),
            Self::FloatBinary(op, _) => Op::FloatBinary(op),
            Self::FloatUnary(op, _) => Op::FloatUnary(op),
            Self::FloatCompare(condition, _) => Op::FloatCompare(condition),
            Self::Truncate(_, (sign, _)) => Op::Truncate(
                sign,
                Some([Trap::InvalidConversion, Trap::IntegerOverflow].map(trap_code)),
            ),
            Self::Saturate(_, (sign, _)) => Op::Truncate(sign, None),
            Self::ToFloat((sign, _), _) => Op::ToFloat(sign),
            Self::ChangePrecision(_) => Op::ChangePrecision,
            Self::ToBits(_) | Self::FromBits(_) => Op::Bitcast,
        }
    }

    const fn describe(op: NumOp) -> Self {
        use NumOp::*;
        let (width, from) = (width_of(op.params()[0]), precision_of(op.params()[0]));
        let (result, to) = (width_of(op.result()), precision_of(op.result()));
        match op {
            I32Add | I64Add => Self::Alu(AluOp::Add, width),
            I32Sub | I64Sub => Self::Alu(AluOp::Sub, width),
            I32Mul | I64Mul => Self::Alu(AluOp::Mul, width),
            I32And | I64And => Self::Alu(AluOp::And, width),
            I32Or | I64Or => Self::Alu(AluOp::Or, width),
            I32Xor | I64Xor => Self::Alu(AluOp::Xor, width),
            I32DivS | I64DivS => Self::Divide(Division::SignedQuotient, width),
            I32DivU | I64DivU => Self::Divide(Division::UnsignedQuotient, width),
            I32RemS | I64RemS => Self::Divide(Division::SignedRemainder, width),
            I32RemU | I64RemU => Self::Divide(Division::UnsignedRemainder, width),
            I32Shl | I64Shl => Self::Shift(Shift::Left, width),
            I32ShrS | I64ShrS => Self::Shift(Shift::RightSigned, width),
            I32ShrU | I64ShrU => Self::Shift(Shift::RightUnsigned, width),
            I32Rotl | I64Rotl => Self::Shift(Shift::RotateLeft, width),
            I32Rotr | I64Rotr => Self::Shift(Shift::RotateRight, width),
            I32Clz | I64Clz => Self::Unary(UnaryOp::LeadingZeros, width),
            I32Ctz | I64Ctz => Self::Unary(UnaryOp::TrailingZeros, width),
            I32Popcnt | I64Popcnt => Self::Unary(UnaryOp::Population, width),
            I32Eqz | I64Eqz => Self::IsZero(width),
            I32Eq | I64Eq => Self::Compare(Condition::Equal, width),
            I32Ne | I64Ne => Self::Compare(Condition::NotEqual, width),
            I32LtS | I64LtS => Self::Compare(Condition::Less, width),
            I32LtU | I64LtU => Self::Compare(Condition::Below, width),
            I32GtS | I64GtS => Self::Compare(Condition::Greater, width),
            I32GtU | I64GtU => Self::Compare(Condition::Above, width),
            I32LeS | I64LeS => Self::Compare(Condition::LessOrEqual, width),
            I32LeU | I64LeU => Self::Compare(Condition::BelowOrEqual, width),
            I32GeS | I64GeS => Self::Compare(Condition::GreaterOrEqual, width),
            I32GeU | I64GeU => Self::Compare(Condition::AboveOrEqual, width),
            I32Extend8S | I64Extend8S => Self::Extend(Size::S8, Signed, width),
            I32Extend16S | I64Extend16S => Self::Extend(Size::S16, Signed, width),
            I64Extend32S | I64ExtendI32S => Self::Extend(Size::S32, Signed, Width::W64),
            I32WrapI64 | I64ExtendI32U => Self::Extend(Size::S32, Unsigned, result),
            F32Add | F64Add => Self::FloatBinary(FloatBinary::Add, from),
            F32Sub | F64Sub => Self::FloatBinary(FloatBinary::Sub, from),
            F32Mul | F64Mul => Self::FloatBinary(FloatBinary::Mul, from),
            F32Div | F64Div => Self::FloatBinary(FloatBinary::Div, from),
            F32Min | F64Min => Self::FloatBinary(FloatBinary::Min, from),
            F32Max | F64Max => Self::FloatBinary(FloatBinary::Max, from),
            F32Copysign | F64Copysign => Self::FloatBinary(FloatBinary::CopySign, from),
            F32Sqrt | F64Sqrt => Self::FloatUnary(FloatUnary::Sqrt, from),
            F32Abs | F64Abs => Self::FloatUnary(FloatUnary::Abs, from),
            F32Neg | F64Neg => Self::FloatUnary(FloatUnary::Neg, from),
            F32Ceil | F64Ceil => Self::FloatUnary(FloatUnary::Ceil, from),
            F32Floor | F64Floor => Self::FloatUnary(FloatUnary::Floor, from),
            F32Trunc | F64Trunc => Self::FloatUnary(FloatUnary::Trunc, from),
            F32Nearest | F64Nearest => Self::FloatUnary(FloatUnary::Nearest, from),
            F32Eq | F64Eq => Self::FloatCompare(FloatCondition::Equal, from),
            F32Ne | F64Ne => Self::FloatCompare(FloatCondition::NotEqual, from),
            F32Lt | F64Lt => Self::FloatCompare(FloatCondition::Less, from),
            F32Gt | F64Gt => Self::FloatCompare(FloatCondition::Greater, from),
            F32Le | F64Le => Self::FloatCompare(FloatCondition::LessOrEqual, from),
            F32Ge | F64Ge => Self::FloatCompare(FloatCondition::GreaterOrEqual, from),
            I32TruncF32S | I32TruncF64S | I64TruncF32S | I64TruncF64S => {
                Self::Truncate(from, (Signed, result))
            }
            I32TruncSatF32S | I32TruncSatF64S | I64TruncSatF32S | I64TruncSatF64S => {
                Self::Saturate(from, (Signed, result))
            }
            F32ConvertI32S | F32ConvertI64S | F64ConvertI32S | F64ConvertI64S => {
                Self::ToFloat((Signed, width), to)
            }
            I32TruncF32U | I32TruncF64U | I64TruncF32U | I64TruncF64U => {
                Self::Truncate(from, (Unsigned, result))
            }
            I32TruncSatF32U | I32TruncSatF64U | I64TruncSatF32U | I64TruncSatF64U => {
                Self::Saturate(from, (Unsigned, result))
            }
            F32ConvertI32U | F32ConvertI64U | F64ConvertI32U | F64ConvertI64U => {
                Self::ToFloat((Unsigned, width), to)
            }
            F32DemoteF64 | F64PromoteF32 => Self::ChangePrecision(from),
            I32ReinterpretF32 | I64ReinterpretF64 => Self::ToBits(from),
            F32ReinterpretI32 | F64ReinterpretI64 => Self::FromBits(to),
        }
    }
}
