//! Calling conventions, as data.

use crate::registers::Fpr::*;
use crate::registers::Gpr::*;
use crate::registers::{Bank, Fpr, Gpr, Reg, RegSet};

/// Where the scalar arguments and results of a call go, and what survives it.
///
/// In every convention rsp is a multiple of 16 at the call, and the caller frees the arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallingConvention {
    /// The registers for integer arguments, in order.
    pub integer_arguments: &'static [Gpr],
    /// The registers for float arguments, in order.
    pub float_arguments: &'static [Fpr],
    /// How arguments use those up.
    pub counting: RegisterCounting,
    /// The registers for integer results, in order.
    pub integer_results: &'static [Gpr],
    /// The registers for float results, in order.
    pub float_results: &'static [Fpr],
    /// How many eight-byte fields a struct may have and still be returned in those registers. For
    /// a larger one, the caller passes a pointer ahead of the arguments.
    pub result_fields_in_registers: usize,
    /// What a callee must restore, besides rsp. Float registers count with all their 128 bits.
    pub callee_saved: RegSet,
    /// The bytes that the caller leaves for the callee's use, below the stack arguments.
    pub shadow_space: u32,
}

/// Which register of its bank an argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterCounting {
    /// The first that is not taken.
    PerBank,
    /// The one at the argument's own position, so each argument uses up one of both banks.
    ByPosition,
}

impl CallingConvention {
    /// Rust's `extern "sysv64"`.
    pub const SYSTEM_V: Self = Self {
        integer_arguments: &[Rdi, Rsi, Rdx, Rcx, R8, R9],
        float_arguments: &[Xmm0, Xmm1, Xmm2, Xmm3, Xmm4, Xmm5, Xmm6, Xmm7],
        counting: RegisterCounting::PerBank,
        integer_results: &[Rax, Rdx],
        float_results: &[Xmm0, Xmm1],
        result_fields_in_registers: 2,
        callee_saved: RegSet::of(&[Rbx, Rbp, R12, R13, R14, R15], &[]),
        shadow_space: 0,
    };

    /// Rust's `extern "win64"`.
    pub const MICROSOFT_X64: Self = Self {
        integer_arguments: &[Rcx, Rdx, R8, R9],
        float_arguments: &[Xmm0, Xmm1, Xmm2, Xmm3],
        counting: RegisterCounting::ByPosition,
        integer_results: &[Rax],
        float_results: &[Xmm0],
        result_fields_in_registers: 1,
        callee_saved: RegSet::of(
            &[Rbx, Rbp, Rsi, Rdi, R12, R13, R14, R15],
            &[
                Xmm6, Xmm7, Xmm8, Xmm9, Xmm10, Xmm11, Xmm12, Xmm13, Xmm14, Xmm15,
            ],
        ),
        shadow_space: 32,
    };

    /// Places the arguments of one call.
    #[inline]
    pub fn arguments(&self) -> Assigner {
        Assigner {
            integers: self.integer_arguments.iter(),
            floats: self.float_arguments.iter(),
            counting: self.counting,
            stack_bytes: self.shadow_space,
        }
    }

    /// Places a whole signature. A result of several `fields` is a struct with eight bytes for each.
    pub fn place(&self, parameters: &[Bank], fields: &[Bank]) -> Placement {
        let mut assigner = self.arguments();
        let mut results = Vec::new();
        let mut result_pointer = None;
        if fields.len() > self.result_fields_in_registers {
            assigner.assign(Bank::Gpr);
            result_pointer = Some(self.integer_arguments[0]);
        } else {
            let is_before = |at: usize| fields[..at].iter().filter(move |&&b| b == fields[at]);
            results.extend((0..fields.len()).map(|at| match fields[at] {
                Bank::Gpr => Reg::Gpr(self.integer_results[is_before(at).count()]),
                Bank::Fpr => Reg::Fpr(self.float_results[is_before(at).count()]),
            }));
        }
        Placement {
            arguments: Vec::from_iter(parameters.iter().map(|&bank| assigner.assign(bank))),
            stack_bytes: assigner.stack_bytes(),
            results,
            result_pointer,
        }
    }
}

/// Where all the values of one call go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Each argument.
    pub arguments: Vec<Location>,
    /// As [`Assigner::stack_bytes`].
    pub stack_bytes: u32,
    /// Each field of the result, unless it is written through a pointer.
    pub results: Vec<Reg>,
    /// That pointer.
    pub result_pointer: Option<Gpr>,
}

/// Where a value is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In a register.
    Reg(Reg),
    /// In the eight bytes that are this far above rsp, just before the call.
    Stack(u32),
}

/// Hands out locations, from the first value to the last.
#[derive(Clone, Debug)]
pub struct Assigner {
    integers: std::slice::Iter<'static, Gpr>,
    floats: std::slice::Iter<'static, Fpr>,
    counting: RegisterCounting,
    stack_bytes: u32,
}

impl Assigner {
    /// The location of the next value.
    #[inline]
    pub fn assign(&mut self, bank: Bank) -> Location {
        let both = self.counting == RegisterCounting::ByPosition;
        let integer = (both || bank == Bank::Gpr)
            .then(|| self.integers.next())
            .flatten();
        let float = (both || bank == Bank::Fpr)
            .then(|| self.floats.next())
            .flatten();
        match (bank, integer, float) {
            (Bank::Gpr, Some(&gpr), _) => Location::Reg(gpr.into()),
            (Bank::Fpr, _, Some(&fpr)) => Location::Reg(fpr.into()),
            _ => {
                self.stack_bytes += 8;
                Location::Stack(self.stack_bytes - 8)
            }
        }
    }

    /// The stack that the values so far need, with the shadow space and without padding.
    #[inline]
    pub fn stack_bytes(&self) -> u32 {
        self.stack_bytes
    }
}
