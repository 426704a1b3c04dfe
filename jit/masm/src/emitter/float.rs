//! Scalar float moves and arithmetic, in SSE or AVX encodings.

use iced_x86::Code::{self, *};

use super::Emitter;
use super::arguments::Argument::{self, Memory};
use super::arguments::{gpr, imm8, xmm};
use super::flags::Flag;
use crate::fault::Fault;
use crate::operands::{Address, FloatOperand, Operand, Precision, Size, Width};
use crate::operations::{AluOp, FloatBinary, FloatUnary, Shift};
use crate::predicate::{FloatCondition, Predicate};
use crate::registers::{FLOAT_HELD, FLOAT_SCRATCH, Fpr, Gpr, HELD, Reg, SCRATCH};

/// One instruction in both precisions, without and with AVX.
pub(super) struct Encodings([[Code; 2]; 2]);

pub(super) const fn encodings(sse: [Code; 2], avx: [Code; 2]) -> Encodings {
    Encodings([sse, avx])
}

macro_rules! instructions {
    ($($name:ident: $single:ident $double:ident, $avx_single:ident $avx_double:ident;)*) => {
        $(const $name: Encodings = encodings([$single, $double], [$avx_single, $avx_double]);)*
    };
}
pub(super) use instructions;

// The bitwise ones use the single-precision form for both, as it is a byte shorter.
instructions! {
    COPY: Movaps_xmm_xmmm128 Movaps_xmm_xmmm128, VEX_Vmovaps_xmm_xmmm128 VEX_Vmovaps_xmm_xmmm128;
    LOAD: Movss_xmm_xmmm32 Movsd_xmm_xmmm64, VEX_Vmovss_xmm_m32 VEX_Vmovsd_xmm_m64;
    STORE: Movss_xmmm32_xmm Movsd_xmmm64_xmm, VEX_Vmovss_m32_xmm VEX_Vmovsd_m64_xmm;
    LOAD_ALL: Movups_xmm_xmmm128 Movups_xmm_xmmm128, VEX_Vmovups_xmm_xmmm128 VEX_Vmovups_xmm_xmmm128;
    STORE_ALL: Movups_xmmm128_xmm Movups_xmmm128_xmm, VEX_Vmovups_xmmm128_xmm VEX_Vmovups_xmmm128_xmm;
    FROM_BITS: Movd_xmm_rm32 Movq_xmm_rm64, VEX_Vmovd_xmm_rm32 VEX_Vmovq_xmm_rm64;
    TO_BITS: Movd_rm32_xmm Movq_rm64_xmm, VEX_Vmovd_rm32_xmm VEX_Vmovq_rm64_xmm;
    AND: Andps_xmm_xmmm128 Andps_xmm_xmmm128, VEX_Vandps_xmm_xmm_xmmm128 VEX_Vandps_xmm_xmm_xmmm128;
    OR: Orps_xmm_xmmm128 Orps_xmm_xmmm128, VEX_Vorps_xmm_xmm_xmmm128 VEX_Vorps_xmm_xmm_xmmm128;
    XOR: Xorps_xmm_xmmm128 Xorps_xmm_xmmm128, VEX_Vxorps_xmm_xmm_xmmm128 VEX_Vxorps_xmm_xmm_xmmm128;
    ADD: Addss_xmm_xmmm32 Addsd_xmm_xmmm64, VEX_Vaddss_xmm_xmm_xmmm32 VEX_Vaddsd_xmm_xmm_xmmm64;
    SUB: Subss_xmm_xmmm32 Subsd_xmm_xmmm64, VEX_Vsubss_xmm_xmm_xmmm32 VEX_Vsubsd_xmm_xmm_xmmm64;
    MUL: Mulss_xmm_xmmm32 Mulsd_xmm_xmmm64, VEX_Vmulss_xmm_xmm_xmmm32 VEX_Vmulsd_xmm_xmm_xmmm64;
    DIV: Divss_xmm_xmmm32 Divsd_xmm_xmmm64, VEX_Vdivss_xmm_xmm_xmmm32 VEX_Vdivsd_xmm_xmm_xmmm64;
    MIN: Minss_xmm_xmmm32 Minsd_xmm_xmmm64, VEX_Vminss_xmm_xmm_xmmm32 VEX_Vminsd_xmm_xmm_xmmm64;
    MAX: Maxss_xmm_xmmm32 Maxsd_xmm_xmmm64, VEX_Vmaxss_xmm_xmm_xmmm32 VEX_Vmaxsd_xmm_xmm_xmmm64;
    SQRT: Sqrtss_xmm_xmmm32 Sqrtsd_xmm_xmmm64, VEX_Vsqrtss_xmm_xmm_xmmm32 VEX_Vsqrtsd_xmm_xmm_xmmm64;
    ROUND: Roundss_xmm_xmmm32_imm8 Roundsd_xmm_xmmm64_imm8,
        VEX_Vroundss_xmm_xmm_xmmm32_imm8 VEX_Vroundsd_xmm_xmm_xmmm64_imm8;
}

impl Emitter {
    #[inline]
    pub(super) fn encoding(&self, encodings: &Encodings, precision: Precision) -> Code {
        encodings.0[usize::from(self.features.avx)][precision as usize]
    }

    /// Keeps the flags.
    pub fn move_float(&mut self, precision: Precision, dst: Fpr, src: FloatOperand) {
        match src {
            FloatOperand::Reg(src) if src == dst => {}
            FloatOperand::Reg(src) => {
                self.put(self.encoding(&COPY, precision), [xmm(dst), xmm(src)])
            }
            FloatOperand::Mem(src) => {
                self.put(self.encoding(&LOAD, precision), [xmm(dst), Memory(src)])
            }
            FloatOperand::Imm(0) => self.combine(&XOR, precision, dst, dst, xmm(dst)),
            FloatOperand::Imm(bits) => {
                self.bits_to_float(precision, dst, Operand::Imm(bits as i64))
            }
        }
    }

    pub fn store_float(&mut self, precision: Precision, dst: Address, src: FloatOperand) {
        let size = precision.width().into();
        match src {
            FloatOperand::Reg(src) => {
                self.put(self.encoding(&STORE, precision), [Memory(dst), xmm(src)])
            }
            FloatOperand::Imm(bits) => self.store(size, dst, Operand::Imm(bits as i64)),
            FloatOperand::Mem(src) => self.store(size, dst, src.into()),
        }
    }

    pub fn save(&mut self, dst: Address, src: Reg) {
        match src {
            Reg::Gpr(src) => self.store(Size::S64, dst, src.into()),
            Reg::Fpr(src) => {
                let code = self.encoding(&STORE_ALL, Precision::Double);
                self.put(code, [Memory(dst), xmm(src)]);
            }
        }
    }

    pub fn restore(&mut self, dst: Reg, src: Address) {
        let halves = self.has_fault(Fault::AbiHalfVector);
        match dst {
            Reg::Gpr(dst) => self.mov(Width::W64, dst, src.into()),
            Reg::Fpr(dst) => {
                let code = self.encoding(if halves { &LOAD } else { &LOAD_ALL }, Precision::Double);
                self.put(code, [xmm(dst), Memory(src)]);
            }
        }
    }

    pub fn bits_to_float(&mut self, precision: Precision, dst: Fpr, src: Operand) {
        let src = self.rm(precision.width(), src, SCRATCH);
        self.put(self.encoding(&FROM_BITS, precision), [xmm(dst), src]);
    }

    pub fn float_to_bits(&mut self, precision: Precision, dst: Gpr, src: FloatOperand) {
        let width = precision.width();
        match src {
            FloatOperand::Reg(src) => {
                self.put(
                    self.encoding(&TO_BITS, precision),
                    [gpr(width, dst), xmm(src)],
                );
            }
            FloatOperand::Imm(bits) => self.mov(width, dst, Operand::Imm(bits as i64)),
            FloatOperand::Mem(src) => self.mov(width, dst, src.into()),
        }
    }

    /// The register that holds the operand, which is `spare` unless it was in one already.
    #[inline]
    pub(super) fn in_float_register(
        &mut self,
        precision: Precision,
        src: FloatOperand,
        spare: Fpr,
    ) -> Fpr {
        if let FloatOperand::Reg(register) = src {
            return register;
        }
        self.move_float(precision, spare, src);
        spare
    }

    /// The operand as a register or memory argument. A constant is put in `spare`.
    #[inline]
    pub(super) fn float_rm(
        &mut self,
        precision: Precision,
        src: FloatOperand,
        spare: Fpr,
    ) -> Argument {
        match src {
            FloatOperand::Mem(address) => Memory(address),
            _ => xmm(self.in_float_register(precision, src, spare)),
        }
    }

    /// `dst = lhs op rhs`. Without AVX, `dst` may be `rhs` only if it is `lhs` too.
    #[track_caller]
    pub(super) fn combine(
        &mut self,
        op: &Encodings,
        precision: Precision,
        dst: Fpr,
        lhs: Fpr,
        rhs: Argument,
    ) {
        let code = self.encoding(op, precision);
        if self.features.avx {
            self.put(code, [xmm(dst), xmm(lhs), rhs]);
        } else {
            self.move_float(precision, dst, lhs.into());
            self.put(code, [xmm(dst), rhs]);
        }
    }

    /// `dst = lhs op rhs`, for an `op` whose operands may be exchanged.
    #[track_caller]
    fn commute(&mut self, op: &Encodings, precision: Precision, dst: Fpr, lhs: Fpr, rhs: Fpr) {
        let (lhs, rhs) = if rhs == dst { (rhs, lhs) } else { (lhs, rhs) };
        self.combine(op, precision, dst, lhs, xmm(rhs));
    }

    pub fn float_binary(
        &mut self,
        op: FloatBinary,
        precision: Precision,
        dst: Fpr,
        lhs: FloatOperand,
        rhs: FloatOperand,
    ) {
        let instruction = match op {
            FloatBinary::Add => &ADD,
            FloatBinary::Sub => &SUB,
            FloatBinary::Mul => &MUL,
            FloatBinary::Div => &DIV,
            FloatBinary::Min => return self.extremum([&MIN, &OR], precision, dst, lhs, rhs),
            FloatBinary::Max => return self.extremum([&MAX, &AND], precision, dst, lhs, rhs),
            FloatBinary::CopySign => return self.copy_sign(precision, dst, lhs, rhs),
        };
        let overwrites_rhs = !(self.features.avx && matches!(lhs, FloatOperand::Reg(_)));
        let rhs = if overwrites_rhs && rhs == dst.into() && lhs != rhs {
            self.move_float(precision, FLOAT_SCRATCH, rhs);
            xmm(FLOAT_SCRATCH)
        } else {
            self.float_rm(precision, rhs, FLOAT_SCRATCH)
        };
        let lhs = self.in_float_register(precision, lhs, dst);
        self.combine(instruction, precision, dst, lhs, rhs);
    }

    /// The CPU's min and max return their second operand for a NaN and for zeros of either sign.
    /// So a NaN is passed on by an addition, and equal values have their signs merged.
    fn extremum(
        &mut self,
        [pick, merge_signs]: [&Encodings; 2],
        precision: Precision,
        dst: Fpr,
        lhs: FloatOperand,
        rhs: FloatOperand,
    ) {
        let lhs = self.in_float_register(precision, lhs, FLOAT_HELD);
        let rhs = self.in_float_register(precision, rhs, FLOAT_SCRATCH);
        let (unequal, nan, done) = (self.label(), self.label(), self.label());
        self.evaluate(&Predicate::Float(
            precision,
            FloatCondition::Equal,
            lhs.into(),
            rhs.into(),
        ));
        self.jump_if(Flag::NOT_EQUAL, unequal);
        self.jump_if(Flag::PARITY, nan);
        let merge_signs = if self.has_fault(Fault::ExtremumZeros) {
            pick
        } else {
            merge_signs
        };
        self.commute(merge_signs, precision, dst, lhs, rhs);
        self.jump(done);
        self.bind(nan);
        self.commute(&ADD, precision, dst, lhs, rhs);
        self.jump(done);
        self.bind(unequal);
        self.commute(pick, precision, dst, lhs, rhs);
        self.bind(done);
    }

    /// Works in integer registers, so that rounding can use it while it holds both float scratches.
    fn copy_sign(
        &mut self,
        precision: Precision,
        dst: Fpr,
        magnitude: FloatOperand,
        sign: FloatOperand,
    ) {
        let width = precision.width();
        let top = Operand::Imm(i64::from(width.bits()) - 1);
        self.float_to_bits(precision, HELD, magnitude);
        self.float_to_bits(precision, SCRATCH, sign);
        self.shift(Shift::Left, width, HELD, HELD.into(), Operand::Imm(1));
        self.shift(Shift::RightUnsigned, width, SCRATCH, SCRATCH.into(), top);
        self.alu(AluOp::Or, width, HELD, HELD.into(), SCRATCH.into());
        self.shift(
            Shift::RotateRight,
            width,
            HELD,
            HELD.into(),
            Operand::Imm(1),
        );
        self.bits_to_float(precision, dst, HELD.into());
    }

    pub fn float_unary(
        &mut self,
        op: FloatUnary,
        precision: Precision,
        dst: Fpr,
        src: FloatOperand,
    ) {
        let src = self.in_float_register(precision, src, dst);
        let sign_bit = precision.bits_of(-0.0);
        let rounding_mode = match op {
            FloatUnary::Abs => return self.mask(&AND, precision, dst, src, sign_bit - 1),
            FloatUnary::Neg => return self.mask(&XOR, precision, dst, src, sign_bit),
            FloatUnary::Sqrt => return self.apply(&SQRT, precision, dst, src),
            _ if !self.features.sse41 => return self.round_by_addition(op, precision, dst, src),
            FloatUnary::Nearest => imm8(0),
            FloatUnary::Floor => imm8(1),
            FloatUnary::Ceil => imm8(2),
            FloatUnary::Trunc => imm8(3),
        };
        let code = self.encoding(&ROUND, precision);
        if self.features.avx {
            self.put(code, [xmm(dst), xmm(src), xmm(src), rounding_mode]);
        } else {
            self.put(code, [xmm(dst), xmm(src), rounding_mode]);
        }
    }

    /// `dst = op src`. The AVX form takes its upper lanes from `src`, and so never waits for `dst`.
    #[track_caller]
    pub(super) fn apply(&mut self, op: &Encodings, precision: Precision, dst: Fpr, src: Fpr) {
        let upper_lanes = if self.features.avx { src } else { dst };
        self.combine(op, precision, dst, upper_lanes, xmm(src));
    }

    #[track_caller]
    fn mask(&mut self, op: &Encodings, precision: Precision, dst: Fpr, src: Fpr, bits: u64) {
        self.move_float(precision, FLOAT_SCRATCH, FloatOperand::Imm(bits));
        self.commute(op, precision, dst, src, FLOAT_SCRATCH);
    }

    /// Adding the least number whose last digit is worth 1 rounds a magnitude to the nearest whole
    /// number. The other modes then step by one if that went the wrong way.
    fn round_by_addition(&mut self, op: FloatUnary, precision: Precision, dst: Fpr, src: Fpr) {
        let digits = [f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS][precision as usize];
        let constant = |value: f64| FloatOperand::Imm(precision.bits_of(value));
        let (rounded, other) = (
            FloatOperand::Reg(FLOAT_HELD),
            FloatOperand::Reg(FLOAT_SCRATCH),
        );
        let compare = |condition, rhs| Predicate::Float(precision, condition, rounded, rhs);
        let done = self.label();

        self.float_unary(FloatUnary::Abs, precision, FLOAT_HELD, src.into());
        self.move_float(
            precision,
            FLOAT_SCRATCH,
            constant((1u64 << (digits - 1)) as f64),
        );
        self.branch(&compare(FloatCondition::GreaterOrEqual, other), done);
        self.float_binary(FloatBinary::Add, precision, FLOAT_HELD, rounded, other);
        self.float_binary(FloatBinary::Sub, precision, FLOAT_HELD, rounded, other);

        if op != FloatUnary::Nearest {
            let exact = if op == FloatUnary::Trunc {
                self.float_unary(FloatUnary::Abs, precision, FLOAT_SCRATCH, src.into());
                other
            } else {
                self.copy_sign(precision, FLOAT_HELD, rounded, src.into());
                src.into()
            };
            let (is_right, step) = match op {
                FloatUnary::Ceil => (FloatCondition::NotLess, 1.0),
                _ => (FloatCondition::NotGreater, -1.0),
            };
            self.branch(&compare(is_right, exact), done);
            self.float_binary(
                FloatBinary::Add,
                precision,
                FLOAT_HELD,
                rounded,
                constant(step),
            );
        }
        self.bind(done);
        self.copy_sign(precision, dst, rounded, src.into());
        if op == FloatUnary::Ceil && self.has_fault(Fault::CeilZeroSign) {
            self.float_binary(FloatBinary::Add, precision, dst, dst.into(), constant(0.0));
        }
    }
}
