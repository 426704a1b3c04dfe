//! The functions that machine code calls.
//!
//! All have one type, and are reached through a routine that makes a frame. Each either returns a
//! value, or names a place to go on at: a handler, a callee or the code of another tier. The collector
//! runs only here, when a service has done its work and holds no pointer but its result.

use super::{Completion, Vm};
use crate::bytecode::{Instruction, Op, Operation};
use crate::lower::abi;
use crate::memory::{Handle, Value};

/// What the registers are when machine code goes on elsewhere.
#[derive(Default)]
#[repr(C)]
pub struct Transfer {
    pub stack: u64,
    pub frame: u64,
    pub site: u64,
    pub inputs: [u64; 3],
}

#[repr(C)]
pub struct Reply {
    pub value: u64,
    /// Where to go on, or 0 to return.
    pub target: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// The end of every cache: it adds a stub if it can, and does the operation.
    Fallback,
    /// Only does the operation.
    Perform,
    /// The entry of built-in and bound functions.
    Native,
    /// Room for as many words as its input says.
    Allocate,
    /// Takes the place of a function that there is no room for.
    Overflow,
    /// Takes the place of a function whose countdown has run out.
    HotEntry,
    HotLoop,
    Exit,
}

type Function = unsafe extern "sysv64" fn(Value, Value, Value, *mut Vm, u64, u64) -> Reply;

impl Service {
    pub const ALL: [Self; 8] = [
        Self::Fallback,
        Self::Perform,
        Self::Native,
        Self::Allocate,
        Self::Overflow,
        Self::HotEntry,
        Self::HotLoop,
        Self::Exit,
    ];

    /// Its function takes the three inputs, the [`Vm`], the site and the routine's frame.
    pub fn address(self) -> u64 {
        let functions: [Function; Self::ALL.len()] = [
            serve::<0>, serve::<1>, serve::<2>, serve::<3>, serve::<4>, serve::<5>, serve::<6>,
            serve::<7>,
        ];
        functions[self as usize] as usize as u64
    }
}

unsafe extern "sysv64" fn serve<const N: usize>(
    a: Value,
    b: Value,
    c: Value,
    vm: *mut Vm,
    site: u64,
    frame: u64,
) -> Reply {
    // SAFETY: this is the pointer that the latest `Vm::enter` made from its own borrow.
    let vm = unsafe { &mut *vm };
    // SAFETY: code sets the site before it uses a cache or reports a loop, and only those look at it.
    let site = || unsafe { Handle::<Instruction>::at(site) };
    vm.top_frame = frame;
    let reply = match Service::ALL[N] {
        Service::Fallback => vm.fall_back(&site(), [a, b, c]),
        Service::Perform => vm
            .perform(&site(), [a, b, c])
            .and_then(|value| vm.give(value)),
        Service::Native => vm.serve_native([a, b, c]),
        Service::Allocate => vm.give(Value::UNDEFINED).map(|_| Reply {
            value: Value::from(vm.heap.allocate(a.0 as usize)).0,
            target: 0,
        }),
        Service::Overflow => vm.overflow_stack(),
        Service::HotEntry => vm.callable(a).and_then(|function| {
            vm.promote(Vm::unit_of(function))?;
            vm.pass_on([a, b, c])
        }),
        Service::HotLoop => vm.promote_loop(site()),
        Service::Exit => Ok(vm.rebuild_frames()),
    };
    reply.unwrap_or_else(|_| vm.unwind())
}

impl Vm {
    #[inline]
    fn give(&mut self, mut value: Value) -> Completion<Reply> {
        if self.heap.wants_collection() {
            self.collect(&mut value)?;
        }
        Ok(Reply {
            value: value.0,
            target: 0,
        })
    }

    /// The arguments of the call that has reached the runtime.
    fn arguments<'a>(&self, count: Value) -> &'a [Value] {
        let first = self.top_frame + abi::ARGUMENTS as u64;
        // SAFETY: the caller put that many there, and they stay until the call is over.
        unsafe { std::slice::from_raw_parts(first as *const Value, count.0 as usize) }
    }

    fn fall_back(&mut self, site: &Instruction, inputs: [Value; 3]) -> Completion<Reply> {
        if site.op == Op::Cached(Operation::Call) {
            self.attach(site, inputs, self.arguments(inputs[2]))?;
            return self.pass_on(inputs);
        }
        self.attach(site, inputs, &[])?;
        let value = self.perform(site, inputs)?;
        self.give(value)
    }

    fn serve_native(&mut self, [callee, this, count]: [Value; 3]) -> Completion<Reply> {
        let native = callee.as_cell().and_then(|function| self.native(function));
        let native = native.expect("only a native function has this entry");
        let value = self.call_native(native, this, self.arguments(count))?;
        self.give(value)
    }

    /// Goes on at the callee, as if it had been called in the first place.
    fn pass_on(&mut self, inputs: [Value; 3]) -> Completion<Reply> {
        let unit = Self::unit_of(self.callable(inputs[0])?);
        self.transfer.inputs = inputs.map(|input| input.0);
        (self.transfer.stack, self.transfer.frame) = (self.top_frame + 8, self.caller().base);
        Ok(Reply {
            value: unit.address(),
            target: unit.entry.get(),
        })
    }
}
