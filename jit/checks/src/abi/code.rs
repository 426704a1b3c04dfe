//! The machine code of a trip: the function under test, and a shim on either side of it.

use std::mem::offset_of;

use tierdiff_masm::Gpr::*;
use tierdiff_masm::{Address, Bank, FloatOperand, Fpr, Gpr, MacroAssembler, NativeArgument};
use tierdiff_masm::{Operand, Reg, RegSet, TestCondition, native_results};

use super::Trip;
use super::host::Scalar;

const MOST_ARGUMENTS: usize = 32;
/// More than a shadow space, so that a call which leaves none harms only these.
const LOCALS: usize = 6;

/// The registers that locate a frame.
pub const FRAME: RegSet = RegSet::of(&[Rsp, Rbp], &[]);

/// Sixteen bytes for each register.
#[derive(Clone)]
#[repr(C)]
pub struct Snapshot([[u64; 2]; Reg::COUNT]);

impl Snapshot {
    pub fn of(&self, register: Reg) -> u128 {
        let [low, high] = self.0[register.index()].map(u128::from);
        match register {
            Reg::Gpr(_) => low,
            Reg::Fpr(_) => high << 64 | low,
        }
    }
}

/// What the code reads and writes. It starts out random, so what is not written does not match.
#[derive(Clone)]
#[repr(C)]
pub struct Record {
    pub host_passes: [u64; MOST_ARGUMENTS],
    pub jit_received: [u64; MOST_ARGUMENTS],
    pub jit_passes: [u64; MOST_ARGUMENTS],
    pub host_returns: [u64; 2],
    pub jit_got: [u64; 2],
    pub jit_returns: [u64; 2],
    pub locals: [u64; LOCALS],
    /// Before and after each call.
    pub around_jit: [Snapshot; 2],
    pub around_host: [Snapshot; 2],
    pub host_entry_rsp: u64,
    host_canaries: Snapshot,
    jit_canaries: Snapshot,
    /// The outer Rust function's own values.
    parked: Snapshot,
    return_address: u64,
}

impl Record {
    pub fn filled(mut random: impl FnMut() -> u64) -> Record {
        let words: [u64; size_of::<Record>() / 8] = std::array::from_fn(|_| random());
        // SAFETY: a record is nothing but words.
        unsafe { std::mem::transmute(words) }
    }
}

/// The address of a field of the record that `$base` points at.
macro_rules! field {
    ($base:expr, $field:ident) => {
        Address::new($base, offset_of!(Record, $field) as i32)
    };
}

const AFTER: i32 = size_of::<Snapshot>() as i32;

fn save(masm: &mut MacroAssembler, snapshot: Address, registers: RegSet) {
    for register in registers.iter() {
        masm.save_register(snapshot.offset(16 * register.index() as i32), register);
    }
}

fn restore(masm: &mut MacroAssembler, registers: RegSet, snapshot: Address) {
    for register in registers.iter() {
        masm.restore_register(register, snapshot.offset(16 * register.index() as i32));
    }
}

/// Puts canaries in the callee-saved registers around a call of `function`. It takes its own return
/// address off the stack, so that the stack arguments are where Rust put them.
pub fn entry_shim(masm: &mut MacroAssembler, trip: Trip, record: i64, function: i64) {
    let nonvolatile = trip.inward.nonvolatile();
    let snapshot = |masm: &mut MacroAssembler, offset| {
        for registers in [nonvolatile, FRAME, RegSet::of(&[Rax, Rcx], &[])] {
            save(masm, field!(R10, around_jit).offset(offset), registers);
        }
    };
    masm.move_ptr(R10, record);
    masm.pop(R11);
    masm.store_ptr(field!(R10, return_address), R11);
    save(masm, field!(R10, parked), nonvolatile);
    restore(masm, nonvolatile, field!(R10, host_canaries));
    snapshot(masm, 0);
    masm.call_to(function);

    masm.move_ptr(R10, record);
    snapshot(masm, AFTER);
    restore(masm, nonvolatile, field!(R10, parked));
    restore(masm, FRAME, field!(R10, around_jit));
    masm.jump_to(field!(R10, return_address));
}

/// Notes rsp and uses all of the shadow space, as any callee may, and goes on to the Rust callee.
pub fn exit_shim(masm: &mut MacroAssembler, trip: Trip, record: i64) {
    masm.move_ptr(R10, record);
    masm.store_ptr(field!(R10, host_entry_rsp), Rsp);
    for word in 1..=trip.outward.shadow_words() {
        masm.store64(Address::new(Rsp, 8 * word), -1);
    }
    // Rust code would die of a misaligned stack, and a crash would not tell why.
    let aligned = masm.label();
    masm.branch_test32(TestCondition::NonZero, Rsp, 8, aligned);
    masm.ret();
    masm.bind(aligned);
    masm.jump_to(trip.signature.ends[trip.outward as usize].callee as i64);
}

/// The function under test. It changes every register, and keeps the record in rbx.
pub fn function(masm: &mut MacroAssembler, trip: Trip, record: i64, values: &Record, host: i64) {
    let banks = |scalars: &[Scalar]| Vec::from_iter(scalars.iter().map(|scalar| scalar.bank));
    let parameters = banks(trip.signature.parameters);
    let fields = banks(trip.signature.fields);
    let local = |at: i32| Address::new(Rsp, 8 * at);
    let snapshot = |masm: &mut MacroAssembler, offset| {
        for registers in [RegSet::ALLOCATABLE, FRAME] {
            save(masm, field!(Rbx, around_host).offset(offset), registers);
        }
    };

    let frame = masm.enter_native(trip.inward.description(), &parameters, &fields);
    masm.move_ptr(Rbx, record);
    for (at, &argument) in (0..).zip(&frame.arguments) {
        masm.store_native(field!(Rbx, jit_received).offset(8 * at), argument);
    }
    masm.sub_ptr(Rsp, Rsp, 8 * LOCALS as i32);
    for (at, &value) in (0..).zip(&values.locals) {
        masm.store64(local(at), value as i64);
    }
    let others = RegSet::ALLOCATABLE.minus(RegSet::of(&[Rbx], &[]));
    for registers in [others, RegSet::SCRATCH] {
        restore(masm, registers, field!(Rbx, jit_canaries));
    }

    let arguments = outgoing(masm, &parameters, values);
    snapshot(masm, 0);
    masm.call_native(trip.outward.description(), host, &arguments, &fields);
    snapshot(masm, AFTER);
    for at in 0..LOCALS as i32 {
        masm.store64(field!(Rbx, locals).offset(8 * at), local(at));
    }
    for (at, register) in (0..).zip(native_results(&fields)) {
        masm.store_native(field!(Rbx, jit_got).offset(8 * at), register.into());
        load(masm, register, field!(Rbx, jit_returns).offset(8 * at));
    }
    masm.return_native(&frame);
}

/// Arguments come from constants, from memory, and from registers that other arguments must go to.
fn outgoing(
    masm: &mut MacroAssembler,
    parameters: &[Bank],
    values: &Record,
) -> Vec<NativeArgument> {
    let mut gprs = [R9, R8, Rcx, Rdx, Rax].into_iter().map(Gpr::into);
    let mut fprs = Fpr::ALL[..6].iter().rev().map(|&fpr| fpr.into());
    let argument = |(at, &bank): (usize, &Bank)| {
        let address = field!(Rbx, jit_passes).offset(8 * at as i32);
        let source = (at + parameters.len()) % 4;
        let spare: Option<Reg> = match bank {
            _ if source < 2 => None,
            Bank::Gpr => gprs.next(),
            Bank::Fpr => fprs.next(),
        };
        let bits = values.jit_passes[at];
        match (spare, bank, source) {
            (Some(register), ..) => {
                load(masm, register, address);
                register.into()
            }
            (None, Bank::Gpr, 0) => NativeArgument::Integer(Operand::Imm(bits as i64)),
            (None, Bank::Fpr, 0) => NativeArgument::Float(FloatOperand::Imm(bits)),
            (None, Bank::Gpr, _) => NativeArgument::Integer(address.into()),
            (None, Bank::Fpr, _) => NativeArgument::Float(address.into()),
        }
    };
    parameters.iter().enumerate().map(argument).collect()
}

fn load(masm: &mut MacroAssembler, register: Reg, address: Address) {
    match register {
        Reg::Gpr(gpr) => masm.load64(gpr, address),
        Reg::Fpr(fpr) => masm.move_double(fpr, address),
    }
}
