//! Calls into and out of compiled code, under either of the host's conventions.
//!
//! Whatever the convention, results are handed over in [`native_results`], so the code around a
//! call is the same for both.

use crate::convention::{CallingConvention, Location, Placement};
use crate::fault::Fault;
use crate::macro_assembler::MacroAssembler;
use crate::operands::{Address, FloatOperand, Operand};
use crate::registers::Gpr::{Rax, Rbp, Rsp};
use crate::registers::{Bank, HELD, Reg, RegSet};

/// The saved rbp and the return address lie between rbp and the caller's rsp.
const LINKAGE_BYTES: i32 = 16;
const RESULT_POINTER: Address = Address::new(Rbp, -8);

/// Where the fields of a result are after [`MacroAssembler::call_native`], and where
/// [`MacroAssembler::return_native`] expects them: rax and rdx, xmm0 and xmm1.
pub fn native_results(fields: &[Bank]) -> Vec<Reg> {
    CallingConvention::SYSTEM_V.place(&[], fields).results
}

/// Sixty-four bits that are passed in a call. An address may use rbp or a callee-saved register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeArgument {
    /// An integer or a pointer.
    Integer(Operand),
    /// A float of either precision.
    Float(FloatOperand),
}

impl NativeArgument {
    fn bank(self) -> Bank {
        match self {
            Self::Integer(_) => Bank::Gpr,
            Self::Float(_) => Bank::Fpr,
        }
    }

    fn register(self) -> Option<Reg> {
        match self {
            Self::Integer(Operand::Reg(gpr)) => Some(gpr.into()),
            Self::Float(FloatOperand::Reg(fpr)) => Some(fpr.into()),
            _ => None,
        }
    }

    fn at(bank: Bank, address: Address) -> Self {
        match bank {
            Bank::Gpr => Self::Integer(address.into()),
            Bank::Fpr => Self::Float(address.into()),
        }
    }
}

impl From<Reg> for NativeArgument {
    fn from(register: Reg) -> Self {
        match register {
            Reg::Gpr(gpr) => Self::Integer(gpr.into()),
            Reg::Fpr(fpr) => Self::Float(fpr.into()),
        }
    }
}

/// The frame of a function that the host can call.
#[derive(Clone, Debug)]
pub struct NativeFrame {
    /// Where each argument is, just after [`MacroAssembler::enter_native`].
    pub arguments: Vec<NativeArgument>,
    fields: Vec<Bank>,
    placement: Placement,
    saved: Vec<(Reg, Address)>,
}

impl MacroAssembler {
    /// Starts a function that the host calls. It may then change every register but rbp, and rsp is
    /// a multiple of 16. A result of several `fields` is a struct with eight bytes for each.
    #[track_caller]
    pub fn enter_native(
        &mut self,
        convention: &CallingConvention,
        parameters: &[Bank],
        fields: &[Bank],
    ) -> NativeFrame {
        let placement = self.placement(convention, parameters, fields);
        let mut kept = convention.callee_saved.minus(RegSet::of(&[Rbp], &[]));
        if self.has_fault(Fault::AbiCalleeSaved) {
            kept = kept.intersection(CallingConvention::SYSTEM_V.callee_saved);
        }
        let mut bytes = 8;
        let slot = |register: Reg| {
            bytes += if register.bank() == Bank::Fpr { 16 } else { 8 };
            (register, Address::new(Rbp, -(bytes as i32)))
        };
        let saved: Vec<_> = kept.iter().map(slot).collect();

        self.enter_frame();
        self.sub_ptr(Rsp, Rsp, u32::next_multiple_of(bytes, 16));
        for &(register, address) in &saved {
            self.save_register(address, register);
        }
        if let Some(pointer) = placement.result_pointer {
            self.store_ptr(RESULT_POINTER, pointer);
        }
        let incoming = |(&location, &bank)| match location {
            Location::Reg(register) => register.into(),
            Location::Stack(offset) => {
                NativeArgument::at(bank, Address::new(Rbp, LINKAGE_BYTES + offset as i32))
            }
        };
        let locations = placement.arguments.iter();
        NativeFrame {
            arguments: locations.zip(parameters).map(incoming).collect(),
            fields: fields.into(),
            placement,
            saved,
        }
    }

    /// Returns what is in [`native_results`] from such a function, wherever rsp is.
    #[track_caller]
    pub fn return_native(&mut self, frame: &NativeFrame) {
        if frame.placement.result_pointer.is_some() {
            self.load_ptr(HELD, RESULT_POINTER);
            for (field, register) in (0..).zip(native_results(&frame.fields)) {
                self.store_native(Address::new(HELD, 8 * field), register.into());
            }
            // Both conventions hand the pointer back.
            self.move_ptr(Rax, HELD);
        }
        for &(register, address) in &frame.saved {
            self.restore_register(register, address);
        }
        self.leave_frame();
        self.ret();
    }

    /// Calls a function of the host, from code whose rsp is a multiple of 16. Its result, a struct
    /// if it has several `fields`, is left in [`native_results`].
    #[track_caller]
    pub fn call_native(
        &mut self,
        convention: &CallingConvention,
        target: impl Into<Operand>,
        arguments: &[NativeArgument],
        fields: &[Bank],
    ) {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.bank()).collect();
        let placement = self.placement(convention, &parameters, fields);
        let result = Address::new(Rsp, placement.stack_bytes as i32);
        let result_bytes = placement.result_pointer.map_or(0, |_| 8 * fields.len());
        let mut bytes = placement.stack_bytes + result_bytes as u32;
        if self.has_fault(Fault::AbiShadowSpace) && bytes == convention.shadow_space {
            bytes = 0;
        }
        if !self.has_fault(Fault::AbiStackAlignment) {
            bytes = bytes.next_multiple_of(16);
        }

        self.move_ptr(HELD, target);
        self.move_stack_pointer(-(bytes as i32));
        let (mut moves, mut loads) = (Vec::new(), Vec::new());
        for (&location, &argument) in placement.arguments.iter().zip(arguments) {
            match (location, argument.register()) {
                (Location::Stack(at), _) => {
                    self.store_native(Address::new(Rsp, at as i32), argument)
                }
                (Location::Reg(to), Some(from)) => moves.push((to, from)),
                (Location::Reg(to), None) => loads.push((to, argument)),
            }
        }
        self.shuffle(&mut moves);
        for (register, argument) in loads {
            self.load_native(register, argument);
        }
        if let Some(pointer) = placement.result_pointer {
            self.lea_ptr(pointer, result);
        }
        let hides_frame = self.has_fault(Fault::AbiFrameLink);
        if hides_frame {
            self.not64(Rbp, Rbp);
        }
        self.call_to(HELD);
        if hides_frame {
            self.not64(Rbp, Rbp);
        }
        if placement.result_pointer.is_some() {
            for (field, register) in (0..).zip(native_results(fields)) {
                let value = NativeArgument::at(register.bank(), result.offset(8 * field));
                self.load_native(register, value);
            }
        }
        self.move_stack_pointer(bytes as i32);
    }

    /// Writes an argument's 64 bits to memory.
    #[track_caller]
    pub fn store_native(&mut self, dst: Address, src: NativeArgument) {
        match src {
            NativeArgument::Integer(src) => self.store64(dst, src),
            NativeArgument::Float(src) => self.store_double(dst, src),
        }
    }

    #[track_caller]
    fn load_native(&mut self, dst: Reg, src: NativeArgument) {
        match (dst, src) {
            (Reg::Gpr(dst), NativeArgument::Integer(src)) => self.move64(dst, src),
            (Reg::Fpr(dst), NativeArgument::Float(src)) => self.move_double(dst, src),
            _ => unreachable!("a value is placed in its own bank"),
        }
    }

    #[track_caller]
    fn move_stack_pointer(&mut self, bytes: i32) {
        if bytes != 0 {
            self.add_ptr(Rsp, Rsp, bytes);
        }
    }

    fn placement(
        &self,
        convention: &CallingConvention,
        parameters: &[Bank],
        fields: &[Bank],
    ) -> Placement {
        let other = CallingConvention::SYSTEM_V;
        let mut convention = convention.clone();
        if self.has_fault(Fault::AbiArgumentRegister) {
            convention.counting = other.counting;
        }
        if self.has_fault(Fault::AbiStructResult) {
            convention.result_fields_in_registers = other.result_fields_in_registers;
            convention.integer_results = other.integer_results;
            convention.float_results = other.float_results;
        }
        convention.place(parameters, fields)
    }
}
