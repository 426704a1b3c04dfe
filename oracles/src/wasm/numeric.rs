//! What each numeric operator computes, on zero-extended bits.

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{Class, FloatFormat, LoadOp, NumOp};

/// Applies `op` to `a` and, if it takes two operands, `b`.
///
/// Where the result is a NaN of the engine's choosing, this gives the positive canonical one.
#[inline]
pub fn evaluate(op: NumOp, a: u64, b: u64) -> Result<u64, Trap> {
    use NumOp::*;
    let (a32, b32) = (a as u32, b as u32);
    let (s32, t32) = (a as i32, b as i32);
    let (s64, t64) = (a as i64, b as i64);
    let (x32, y32) = (f32::from_bits(a32), f32::from_bits(b32));
    let (x64, y64) = (f64::from_bits(a), f64::from_bits(b));
    Ok(match op {
        I32Add => a32.wrapping_add(b32).bits(),
        I32Sub => a32.wrapping_sub(b32).bits(),
        I32Mul => a32.wrapping_mul(b32).bits(),
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU if b == 0 => {
            return Err(Trap::DivideByZero);
        }
        I32DivS => s32.checked_div(t32).ok_or(Trap::IntegerOverflow)?.bits(),
        I32DivU => (a32 / b32).bits(),
        I32RemS => s32.wrapping_rem(t32).bits(),
        I32RemU => (a32 % b32).bits(),
        I32And | I64And => a & b,
        I32Or | I64Or => a | b,
        I32Xor | I64Xor => a ^ b,
        I32Shl => (a32 << (b % 32)).bits(),
        I32ShrS => (s32 >> (b % 32)).bits(),
        I32ShrU => (a32 >> (b % 32)).bits(),
        I32Rotl => a32.rotate_left(b32 % 32).bits(),
        I32Rotr => a32.rotate_right(b32 % 32).bits(),
        I32Clz => a32.leading_zeros().bits(),
        I32Ctz => a32.trailing_zeros().bits(),
        I32Popcnt | I64Popcnt => a.count_ones().bits(),
        I32Eqz | I64Eqz => (a == 0).bits(),
        I32Eq | I64Eq => (a == b).bits(),
        I32Ne | I64Ne => (a != b).bits(),
        I32LtU | I64LtU => (a < b).bits(),
        I32GtU | I64GtU => (a > b).bits(),
        I32LeU | I64LeU => (a <= b).bits(),
        I32GeU | I64GeU => (a >= b).bits(),
        I32LtS => (s32 < t32).bits(),
        I32GtS => (s32 > t32).bits(),
        I32LeS => (s32 <= t32).bits(),
        I32GeS => (s32 >= t32).bits(),
        I32Extend8S => i32::from(a as i8).bits(),
        I32Extend16S => i32::from(a as i16).bits(),

        I64Add => a.wrapping_add(b),
        I64Sub => a.wrapping_sub(b),
        I64Mul => a.wrapping_mul(b),
        I64DivS => s64.checked_div(t64).ok_or(Trap::IntegerOverflow)?.bits(),
        I64DivU => a / b,
        I64RemS => s64.wrapping_rem(t64).bits(),
        I64RemU => a % b,
        I64Shl => a << (b % 64),
        I64ShrS => (s64 >> (b % 64)).bits(),
        I64ShrU => a >> (b % 64),
        I64Rotl => a.rotate_left(b32 % 64),
        I64Rotr => a.rotate_right(b32 % 64),
        I64Clz => a.leading_zeros().bits(),
        I64Ctz => a.trailing_zeros().bits(),
        I64LtS => (s64 < t64).bits(),
        I64GtS => (s64 > t64).bits(),
        I64LeS => (s64 <= t64).bits(),
        I64GeS => (s64 >= t64).bits(),
        I64Extend8S => i64::from(a as i8).bits(),
        I64Extend16S => i64::from(a as i16).bits(),
        I64Extend32S | I64ExtendI32S => i64::from(s32).bits(),
        I32WrapI64 | I64ExtendI32U => a32.bits(),

        F32Add => (x32 + y32).bits(),
        F32Sub => (x32 - y32).bits(),
        F32Mul => (x32 * y32).bits(),
        F32Div => (x32 / y32).bits(),
        F32Min => (minimum(x32.into(), y32.into()) as f32).bits(),
        F32Max => (maximum(x32.into(), y32.into()) as f32).bits(),
        F32Sqrt => x32.sqrt().bits(),
        F32Ceil => x32.ceil().bits(),
        F32Floor => x32.floor().bits(),
        F32Trunc => x32.trunc().bits(),
        F32Nearest => x32.round_ties_even().bits(),
        F32Eq => (x32 == y32).bits(),
        F32Ne => (x32 != y32).bits(),
        F32Lt => (x32 < y32).bits(),
        F32Gt => (x32 > y32).bits(),
        F32Le => (x32 <= y32).bits(),
        F32Ge => (x32 >= y32).bits(),

        F64Add => (x64 + y64).bits(),
        F64Sub => (x64 - y64).bits(),
        F64Mul => (x64 * y64).bits(),
        F64Div => (x64 / y64).bits(),
        F64Min => minimum(x64, y64).bits(),
        F64Max => maximum(x64, y64).bits(),
        F64Sqrt => x64.sqrt().bits(),
        F64Ceil => x64.ceil().bits(),
        F64Floor => x64.floor().bits(),
        F64Trunc => x64.trunc().bits(),
        F64Nearest => x64.round_ties_even().bits(),
        F64Eq => (x64 == y64).bits(),
        F64Ne => (x64 != y64).bits(),
        F64Lt => (x64 < y64).bits(),
        F64Gt => (x64 > y64).bits(),
        F64Le => (x64 <= y64).bits(),
        F64Ge => (x64 >= y64).bits(),

        F32Abs | F64Abs => a & !sign_of(op),
        F32Neg | F64Neg => a ^ sign_of(op),
        F32Copysign | F64Copysign => (a & !sign_of(op)) | (b & sign_of(op)),

        I32TruncF32S => truncate::<i32>(x32.into())?.bits(),
        I32TruncF32U => truncate::<u32>(x32.into())?.bits(),
        I32TruncF64S => truncate::<i32>(x64)?.bits(),
        I32TruncF64U => truncate::<u32>(x64)?.bits(),
        I64TruncF32S => truncate::<i64>(x32.into())?.bits(),
        I64TruncF32U => truncate::<u64>(x32.into())?,
        I64TruncF64S => truncate::<i64>(x64)?.bits(),
        I64TruncF64U => truncate::<u64>(x64)?,
        // Rust's casts saturate, take NaN to zero and round to nearest even, just as these do.
        I32TruncSatF32S => (x32 as i32).bits(),
        I32TruncSatF32U => (x32 as u32).bits(),
        I32TruncSatF64S => (x64 as i32).bits(),
        I32TruncSatF64U => (x64 as u32).bits(),
        I64TruncSatF32S => (x32 as i64).bits(),
        I64TruncSatF32U => x32 as u64,
        I64TruncSatF64S => (x64 as i64).bits(),
        I64TruncSatF64U => x64 as u64,
        F32ConvertI32S => (s32 as f32).bits(),
        F32ConvertI32U => (a32 as f32).bits(),
        F32ConvertI64S => (s64 as f32).bits(),
        F32ConvertI64U => (a as f32).bits(),
        F64ConvertI32S => f64::from(s32).bits(),
        F64ConvertI32U => f64::from(a32).bits(),
        F64ConvertI64S => (s64 as f64).bits(),
        F64ConvertI64U => (a as f64).bits(),
        F32DemoteF64 => (x64 as f32).bits(),
        F64PromoteF32 => f64::from(x32).bits(),
        I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => a,
    })
}

/// Whether a NaN that `op` gives has a sign and payload of the engine's choosing.
#[inline]
pub fn chooses_nan(op: NumOp) -> bool {
    matches!(op.class(), Class::FloatArithmetic | Class::Rounding)
        || matches!(op, NumOp::F32DemoteF64 | NumOp::F64PromoteF32)
}

/// Whether `op` is one of the four that change a type and no bit.
#[inline]
pub fn reinterprets(op: NumOp) -> bool {
    use NumOp::*;
    matches!(
        op,
        I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64
    )
}

/// The value that `op` loads from an address where `bits` begin, least significant first.
#[inline]
pub fn extend(op: LoadOp, bits: u64) -> u64 {
    let unused = 64 - 8 * op.bytes();
    let at_top = bits << unused;
    if op.is_signed() {
        (at_top as i64 >> unused) as u64 & op.ty().mask()
    } else {
        at_top >> unused
    }
}

fn sign_of(op: NumOp) -> u64 {
    FloatFormat::of(op.result()).sign
}

/// Unlike `f64::min`, this keeps a NaN and puts -0 below +0.
fn minimum(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() {
        f64::NAN
    } else {
        std::cmp::min_by(x, y, f64::total_cmp)
    }
}

fn maximum(x: f64, y: f64) -> f64 {
    -minimum(-x, -y)
}

fn truncate<T: TryFrom<i128>>(x: f64) -> Result<T, Trap> {
    if x.is_nan() {
        return Err(Trap::InvalidConversion);
    }
    // The cast saturates only far outside the range of every `T`.
    T::try_from(x as i128).map_err(|_| Trap::IntegerOverflow)
}

/// A result as zero-extended bits.
trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: |$x:ident| $bits:expr;)*) => {$(
        impl Bits for $ty {
            #[inline]
            fn bits(self) -> u64 {
                let $x = self;
                $bits
            }
        }
    )*};
}

bits! {
    bool: |x| x.into();
    u32: |x| x.into();
    i32: |x| (x as u32).into();
    i64: |x| x as u64;
    f32: |x| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits().into() };
    f64: |x| if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() };
}
