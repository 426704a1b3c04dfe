//! Evaluates predicates into the flags, and turns flags into branches, booleans and selects.

use iced_x86::Code::{self, *};

use super::Emitter;
use super::arguments::Argument::Memory;
use super::arguments::{as_imm32, full_imm, gpr, xmm};
use super::float::{Encodings, encodings};
use super::integer::{Forms, forms};
use crate::fault::Fault;
use crate::layout::Label;
use crate::operands::Size::S8;
use crate::operands::{FloatOperand, Operand, Precision, Sign, Size, Width};
use crate::predicate::{Condition, FloatCondition, Predicate, TestCondition};
use crate::registers::{FLOAT_HELD, FLOAT_SCRATCH, Fpr, Gpr, HELD, SCRATCH};

/// An x86 condition code, as an index into [`CONSUMERS`]. Its negation is its neighbour.
#[derive(Clone, Copy)]
pub(super) struct Flag(usize);

/// The jump, the setcc and the two cmovs of each [`Condition`], and then of parity and overflow.
#[rustfmt::skip]
const CONSUMERS: [(Code, Code, [Code; 2]); 14] = [
    (Je_rel32_64, Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
    (Jne_rel32_64, Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
    (Jl_rel32_64, Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
    (Jge_rel32_64, Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
    (Jg_rel32_64, Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
    (Jle_rel32_64, Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
    (Jb_rel32_64, Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
    (Jae_rel32_64, Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
    (Ja_rel32_64, Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
    (Jbe_rel32_64, Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
    (Jp_rel32_64, Setp_rm8, [Cmovp_r32_rm32, Cmovp_r64_rm64]),
    (Jnp_rel32_64, Setnp_rm8, [Cmovnp_r32_rm32, Cmovnp_r64_rm64]),
    (Jo_rel32_64, Seto_rm8, [Cmovo_r32_rm32, Cmovo_r64_rm64]),
    (Jno_rel32_64, Setno_rm8, [Cmovno_r32_rm32, Cmovno_r64_rm64]),
];

impl Flag {
    pub const EQUAL: Self = Self::of(Condition::Equal);
    pub const NOT_EQUAL: Self = Self::of(Condition::NotEqual);
    /// After a float comparison: an operand was a NaN. Zero and carry are then set too.
    pub const PARITY: Self = Self(10);
    pub const NO_PARITY: Self = Self(11);
    const OVERFLOW: Self = Self(12);
    pub const NO_OVERFLOW: Self = Self(13);

    const fn of(condition: Condition) -> Self {
        Self(condition as usize)
    }

    const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// How to read a predicate's answer from the flags. Float equality needs two of them.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    One(Flag),
    Both(Flag, Flag),
    Either(Flag, Flag),
}

impl Answer {
    fn negated(self) -> Self {
        match self {
            Self::One(flag) => Self::One(flag.negated()),
            Self::Both(first, second) => Self::Either(first.negated(), second.negated()),
            Self::Either(first, second) => Self::Both(first.negated(), second.negated()),
        }
    }
}

#[rustfmt::skip]
const COMPARE: [Forms; 4] = [
    forms([Cmp_r8_rm8, Cmp_rm8_r8, Cmp_rm8_imm8, Cmp_rm8_imm8, Cmp_AL_imm8]),
    forms([Cmp_r16_rm16, Cmp_rm16_r16, Cmp_rm16_imm8, Cmp_rm16_imm16, Cmp_AX_imm16]),
    forms([Cmp_r32_rm32, Cmp_rm32_r32, Cmp_rm32_imm8, Cmp_rm32_imm32, Cmp_EAX_imm32]),
    forms([Cmp_r64_rm64, Cmp_rm64_r64, Cmp_rm64_imm8, Cmp_rm64_imm32, Cmp_RAX_imm32]),
];

/// By size: with a register, with an immediate, and the accumulator with an immediate.
const TEST: [[Code; 3]; 4] = [
    [Test_rm8_r8, Test_rm8_imm8, Test_AL_imm8],
    [Test_rm16_r16, Test_rm16_imm16, Test_AX_imm16],
    [Test_rm32_r32, Test_rm32_imm32, Test_EAX_imm32],
    [Test_rm64_r64, Test_rm64_imm32, Test_RAX_imm32],
];

const COMPARE_FLOATS: Encodings = encodings(
    [Ucomiss_xmm_xmmm32, Ucomisd_xmm_xmmm64],
    [VEX_Vucomiss_xmm_xmmm32, VEX_Vucomisd_xmm_xmmm64],
);

impl Emitter {
    pub(super) fn evaluate(&mut self, predicate: &Predicate) -> Answer {
        use FloatCondition::{Equal, NotEqual, Ordered, Unordered};
        self.is_symmetric = matches!(
            predicate,
            Predicate::Compare(_, Condition::Equal | Condition::NotEqual, ..)
                | Predicate::Float(_, Equal | NotEqual | Ordered | Unordered, ..)
        );
        let answer = self.set_flags(predicate);
        self.is_symmetric = false;
        answer
    }

    fn set_flags(&mut self, predicate: &Predicate) -> Answer {
        match *predicate {
            Predicate::Compare(size, condition, lhs @ Operand::Imm(_), rhs) => {
                self.compare(size, rhs, lhs);
                Answer::One(Flag::of(condition.mirrored()))
            }
            Predicate::Compare(size, condition, lhs, rhs) => {
                self.compare(size, lhs, rhs);
                Answer::One(Flag::of(condition))
            }
            Predicate::Test(size, condition, lhs, rhs) => {
                match lhs {
                    Operand::Mem(_) => self.test(size, lhs, rhs),
                    Operand::Reg(_) if !matches!(rhs, Operand::Mem(_)) => self.test(size, lhs, rhs),
                    _ => self.test(size, rhs, lhs),
                }
                Answer::One(match condition {
                    TestCondition::Zero => Flag::EQUAL,
                    TestCondition::NonZero => Flag::NOT_EQUAL,
                })
            }
            Predicate::Float(precision, condition, lhs, rhs) => {
                self.evaluate_float(precision, condition, lhs, rhs)
            }
            Predicate::Fit(width, fit, lhs, rhs) => {
                // With its left operand in place, an operation is never turned into a `lea`.
                self.mov(width, HELD, lhs);
                self.alu(fit.op(), width, HELD, HELD.into(), rhs);
                Answer::One(match fit.is_overflow() {
                    true => Flag::OVERFLOW,
                    false => Flag::NO_OVERFLOW,
                })
            }
        }
    }

    pub(super) fn compare(&mut self, size: Size, lhs: Operand, rhs: Operand) {
        let forms = &COMPARE[size as usize];
        match (lhs, rhs) {
            // `test` leaves every flag that a condition reads as a comparison with zero would.
            (Operand::Reg(_), Operand::Imm(0)) => self.test(size, lhs, lhs),
            (_, Operand::Imm(value)) if let Some(value) = as_imm32(size, value) => {
                let lhs = self.rm(size, lhs, HELD);
                self.with_immediate(forms, size, lhs, value);
            }
            (Operand::Reg(lhs), Operand::Mem(rhs)) => {
                self.put(forms.from_rm, [gpr(size, lhs), Memory(rhs)]);
            }
            _ => {
                let lhs = self.rm(size, lhs, HELD);
                let rhs = self.in_register(size, rhs, SCRATCH);
                self.put(forms.into_rm, [lhs, gpr(size, rhs)]);
            }
        }
    }

    fn test(&mut self, size: Size, value: Operand, mask: Operand) {
        let greatest_byte = 0xff + i64::from(self.has_fault(Fault::TestByte));
        let size = if matches!(mask, Operand::Imm(mask @ 0..) if mask <= greatest_byte) {
            S8
        } else {
            size
        };
        let [with_register, with_immediate, with_accumulator] = TEST[size as usize];
        let value = self.rm(size, value, HELD);
        if let Operand::Imm(mask) = mask
            && let Some(mask) = as_imm32(size, mask)
        {
            let is_accumulator = value == gpr(size, Gpr::Rax);
            let code = if is_accumulator {
                with_accumulator
            } else {
                with_immediate
            };
            return self.put(code, [value, full_imm(size, mask)]);
        }
        let mask = self.in_register(size, mask, SCRATCH);
        self.put(with_register, [value, gpr(size, mask)]);
    }

    fn evaluate_float(
        &mut self,
        precision: Precision,
        condition: FloatCondition,
        lhs: FloatOperand,
        rhs: FloatOperand,
    ) -> Answer {
        use FloatCondition::*;
        // A NaN reads as "below", so less-than is asked as greater-than the other way round.
        let exchange = matches!(condition, Less | NotLess | LessOrEqual | NotLessOrEqual);
        let (lhs, rhs) = if exchange { (rhs, lhs) } else { (lhs, rhs) };
        self.compare_floats(precision, lhs, rhs);
        match condition {
            Equal => Answer::Both(Flag::NO_PARITY, Flag::EQUAL),
            NotEqual if self.has_fault(Fault::FloatNeParity) => Answer::One(Flag::NOT_EQUAL),
            NotEqual => Answer::Either(Flag::PARITY, Flag::NOT_EQUAL),
            Less | Greater => Answer::One(Flag::of(Condition::Above)),
            NotLess | NotGreater => Answer::One(Flag::of(Condition::BelowOrEqual)),
            LessOrEqual | GreaterOrEqual => Answer::One(Flag::of(Condition::AboveOrEqual)),
            NotLessOrEqual | NotGreaterOrEqual => Answer::One(Flag::of(Condition::Below)),
            Unordered => Answer::One(Flag::PARITY),
            Ordered => Answer::One(Flag::NO_PARITY),
        }
    }

    fn compare_floats(&mut self, precision: Precision, lhs: FloatOperand, rhs: FloatOperand) {
        let spare = if matches!(rhs, FloatOperand::Imm(_)) {
            FLOAT_HELD
        } else {
            FLOAT_SCRATCH
        };
        let lhs = self.in_float_register(precision, lhs, spare);
        let rhs = self.float_rm(precision, rhs, FLOAT_SCRATCH);
        self.put(self.encoding(&COMPARE_FLOATS, precision), [xmm(lhs), rhs]);
    }

    pub fn branch(&mut self, predicate: &Predicate, target: Label) {
        let answer = self.evaluate(predicate);
        self.jump_on(answer, target);
    }

    fn jump_on(&mut self, answer: Answer, target: Label) {
        match answer {
            Answer::One(flag) => self.jump_if(flag, target),
            Answer::Either(first, second) => {
                self.jump_if(first, target);
                self.jump_if(second, target);
            }
            Answer::Both(first, second) => {
                let fails = self.label();
                self.jump_if(first.negated(), fails);
                self.jump_if(second, target);
                self.bind(fails);
            }
        }
    }

    #[track_caller]
    pub(super) fn jump_if(&mut self, flag: Flag, target: Label) {
        self.transfer(CONSUMERS[flag.0].0, target);
    }

    pub fn set(&mut self, dst: Gpr, predicate: &Predicate) {
        let answer = self.evaluate(predicate);
        let (Answer::One(first) | Answer::Both(first, _) | Answer::Either(first, _)) = answer;
        self.put(CONSUMERS[first.0].1, [gpr(S8, dst)]);
        if let Answer::Both(_, second) | Answer::Either(_, second) = answer {
            self.put(CONSUMERS[second.0].1, [gpr(S8, SCRATCH)]);
            let combine = if matches!(answer, Answer::Both(..)) {
                And_r8_rm8
            } else {
                Or_r8_rm8
            };
            self.put(combine, [gpr(S8, dst), gpr(S8, SCRATCH)]);
        }
        self.extend(S8, Sign::Unsigned, Width::W32, dst, dst.into());
    }

    pub fn select(&mut self, width: Width, dst: Gpr, predicate: &Predicate, arms: [Operand; 2]) {
        let [mut chosen, mut otherwise] = arms;
        let mut answer = self.evaluate(predicate);
        // A cmov can follow another only for "either", and it is best if `dst` starts as it is.
        if matches!(answer, Answer::Both(..))
            || matches!(answer, Answer::One(_)) && chosen == dst.into()
        {
            (answer, chosen, otherwise) = (answer.negated(), otherwise, chosen);
        }
        if chosen.uses(dst) {
            self.mov_keeping_flags(width, SCRATCH, chosen);
            chosen = SCRATCH.into();
        }
        let chosen = self.rm(width, chosen, SCRATCH);
        if otherwise != dst.into() {
            self.mov_keeping_flags(width, dst, otherwise);
        }
        let (Answer::One(first) | Answer::Both(first, _) | Answer::Either(first, _)) = answer;
        self.put(
            CONSUMERS[first.0].2[width as usize],
            [gpr(width, dst), chosen],
        );
        if let Answer::Either(_, second) = answer {
            self.put(
                CONSUMERS[second.0].2[width as usize],
                [gpr(width, dst), chosen],
            );
        }
    }

    pub fn select_float(
        &mut self,
        precision: Precision,
        dst: Fpr,
        predicate: &Predicate,
        arms: [FloatOperand; 2],
    ) {
        let [mut chosen, mut otherwise] = arms;
        let mut answer = self.evaluate(predicate);
        if otherwise == dst.into() {
            (answer, chosen, otherwise) = (answer.negated(), otherwise, chosen);
        }
        let done = self.label();
        self.move_float(precision, dst, chosen);
        self.jump_on(answer, done);
        self.move_float(precision, dst, otherwise);
        self.bind(done);
    }
}
