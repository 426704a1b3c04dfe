//! The state of a run, and all that machine code leaves to Rust.

mod arrays;
mod calls;
mod convert;
mod exits;
mod gateway;
mod objects;
mod operators;
mod perform;
mod realm;
mod stack;
mod strings;
mod tiering;
mod typed;

use std::cell::Cell;
use std::io;

use rustc_hash::FxHashMap;
use tierdiff_jit_common::{Pages, Settings};
use tierdiff_languages::js::builtins::{Class, ErrorKind};
use tierdiff_languages::observation::Doubt;
use tierdiff_masm::{CodeMemory, Fault, MacroAssembler, Reg};
use tierdiff_optimizer::Optimizer;

pub use self::calls::Native;
pub use self::convert::{is_space, number_text, to_int32};
pub use self::exits::Exit;
pub use self::gateway::{Service, Transfer};
pub use self::objects::Own;
pub use self::operators::{arithmetic, same_value, strictly_equal};
pub use self::realm::Realm;
pub use self::stack::Safepoint;
pub use self::strings::utf16;
pub use self::tiering::{CALL_HEAT, Warmth};
use crate::builtins::Patterns;
use crate::bytecode::{Instruction, Op, Unit};
use crate::cache::{Stub, Writer};
use crate::lower::{Machine, abi};
use crate::memory::{Arena, Atoms, Flags, Handle, Heap, Kind, Shapes, Value, key};
use crate::{End, Statistics, Tier};

/// An exception or the end of the run. Which it is, the [`Vm`] knows.
#[derive(Debug)]
pub struct Abrupt;

pub type Completion<T = Value> = Result<T, Abrupt>;

/// The stack that a script's frames may take.
const STACK_BYTES: usize = 1 << 20;
/// Beneath that: for the runtime, the compilers, and frames that are rebuilt.
const RESERVE_BYTES: usize = 2 << 20;

pub struct Vm {
    pub heap: Heap,
    pub shapes: Shapes,
    pub atoms: Atoms,
    pub realm: Realm,
    pub patterns: Patterns,

    /// No frame may start below this.
    pub stack_limit: u64,
    pub exception: Value,
    /// Why the run cannot go on, whatever handlers there are.
    pub stop: Option<End>,
    pub transfer: Transfer,
    /// The exit that optimised code has taken, and its registers at the time.
    pub exit: u32,
    pub saved_registers: [u64; Reg::COUNT],
    /// The guards to go until one is made to fail.
    pub guards_left: i32,
    /// The frame of the latest call into the runtime, and those of the calls that wait for a script.
    top_frame: u64,
    waiting_frames: Vec<u64>,
    /// The registers of a frame that optimised code takes over.
    loop_values: Vec<Value>,
    stack: Pages,

    pub units: Arena<Unit>,
    pub stubs: Arena<Stub>,
    /// Those that have a field which can move.
    pub traced_stubs: Vec<Handle<Stub>>,
    globals: Arena<Cell<Value>>,
    /// The instructions whose operand is a string.
    constants: Vec<Handle<Instruction>>,
    /// The addresses of the pointers in machine code.
    pub relocations: Vec<usize>,
    /// By return address.
    pub safepoints: FxHashMap<u64, Safepoint>,
    pub exits: Vec<Exit>,

    pub tier: Tier,
    pub settings: Settings,
    pub machine: Machine,
    /// Those for other settings.
    machines: Vec<Machine>,
    pub masm: MacroAssembler,
    /// It is taken out while it works.
    pub optimizer: Option<Box<Optimizer>>,
    pub writer: Writer,
    /// The code of this run, and the code that all runs share.
    pub code: CodeMemory,
    pub lasting_code: CodeMemory,

    pub lines: Vec<String>,
    pub printed_bytes: usize,
    /// How many lines had been printed when the stack first overflowed.
    pub overflowed_at: Option<usize>,
    pub statistics: Statistics,
    /// If it is there, each compiler adds its listing.
    pub listing: Option<String>,
}

impl Vm {
    pub fn new() -> io::Result<Box<Self>> {
        let (settings, mut lasting_code) = (Settings::default(), CodeMemory::default());
        let mut masm = MacroAssembler::new(&settings.for_masm());
        let stack = Pages::with_guard(RESERVE_BYTES + STACK_BYTES)?;
        let (mut heap, mut shapes) = (Heap::new()?, Shapes::new());
        let mut vm = Box::new(Self {
            realm: Realm::bare(&mut heap, &mut shapes),
            heap,
            shapes,
            atoms: Atoms::new(),
            patterns: Patterns::default(),
            stack_limit: stack.as_ptr_range().end as u64 - STACK_BYTES as u64,
            exception: Value::UNDEFINED,
            stop: None,
            transfer: Transfer::default(),
            exit: 0,
            saved_registers: [0; Reg::COUNT],
            guards_left: 0,
            top_frame: 0,
            waiting_frames: Vec::new(),
            loop_values: Vec::new(),
            stack,
            units: Arena::default(),
            stubs: Arena::default(),
            traced_stubs: Vec::new(),
            globals: Arena::default(),
            constants: Vec::new(),
            relocations: Vec::new(),
            safepoints: FxHashMap::default(),
            exits: Vec::new(),
            tier: Tier::Interp,
            machine: Machine::assemble(&mut masm, settings.for_masm(), &mut lasting_code)?,
            machines: Vec::new(),
            settings,
            masm,
            optimizer: Some(Box::new(Optimizer::new(abi::OPTIMIZED))),
            writer: Writer::default(),
            code: CodeMemory::default(),
            lasting_code,
            lines: Vec::new(),
            printed_bytes: 0,
            overflowed_at: None,
            statistics: Statistics::default(),
            listing: None,
        });
        vm.furnish_realm();
        Ok(vm)
    }

    /// Forgets the last run, and gets ready for the next.
    pub fn reset(&mut self, tier: Tier, settings: &Settings) -> io::Result<()> {
        let wanted = settings.for_masm();
        self.masm.configure(&wanted);
        if self.machine.settings != wanted {
            let machine = match self.machines.iter().position(|it| it.settings == wanted) {
                Some(known) => self.machines.swap_remove(known),
                None => Machine::assemble(&mut self.masm, wanted, &mut self.lasting_code)?,
            };
            self.machines
                .push(std::mem::replace(&mut self.machine, machine));
        }
        (self.tier, self.settings) = (tier, settings.clone());
        if let Some(optimizer) = &mut self.optimizer {
            optimizer.restart(settings.optimizer, settings.fault);
        }
        self.realm
            .native_unit
            .entry
            .set(self.machine.service(Service::Native));
        self.heap.reset(settings.collect);
        self.shapes.reset(&self.realm.shapes);
        self.atoms.reset();
        self.patterns.reset();
        (self.exception, self.stop, self.overflowed_at) = (Value::UNDEFINED, None, None);
        (self.statistics, self.printed_bytes) = (Statistics::default(), 0);
        self.rearm_forced_exit();
        self.constants.clear();
        self.units.clear();
        self.traced_stubs.clear();
        self.stubs.clear();
        self.globals.clear();
        self.relocations.clear();
        self.safepoints.clear();
        self.exits.clear();
        self.code.reset();
        self.lines.clear();
        Ok(())
    }

    pub fn has_fault(&self, fault: Fault) -> bool {
        self.settings.fault == Some(fault)
    }

    /// Makes a unit ready for the interpreter.
    pub fn add_unit(&mut self, mut unit: Unit) -> Handle<Unit> {
        for instruction in &mut unit.code {
            instruction.handler = self.machine.handler(instruction);
        }
        unit.first_instruction = unit.code.as_ptr() as u64;
        unit.number = self.units.len() as u32;
        unit.entry.set(self.machine.interpreter_entry);
        unit.countdown.set(self.first_countdown(&unit));
        let unit = self.units.add(unit);
        let is_string = |it: &&Instruction| {
            it.op == Op::Constant && self.heap.can_move(Value(it.operand.get()))
        };
        self.constants
            .extend(unit.code.iter().filter(is_string).map(Handle::of));
        unit
    }

    /// The script's own unit is finished last.
    pub fn is_script(&self, unit: &Unit) -> bool {
        unit.number as usize + 1 == self.units.len()
    }

    /// Gives the new variable's address.
    pub fn add_global(&mut self, value: Value) -> u64 {
        self.globals.add(Cell::new(value)).address()
    }

    /// The value of the variable at an address that [`Self::add_global`] gave.
    pub fn global_at(&self, address: u64) -> Value {
        // SAFETY: the variable lasts as long as the bytecode that has its address.
        unsafe { Handle::<Cell<Value>>::at(address) }.get()
    }

    pub fn throw<T>(&mut self, kind: ErrorKind, message: &str) -> Completion<T> {
        let error = self.instance(Class::Error(kind), Kind::ERROR);
        let message = self.ascii(message);
        self.add_property(error, key::MESSAGE, message, Flags::HIDDEN)?;
        self.exception = error.into();
        Err(Abrupt)
    }

    pub fn type_error<T>(&mut self, message: &str) -> Completion<T> {
        self.throw(ErrorKind::Type, message)
    }

    pub fn range_error<T>(&mut self, message: &str) -> Completion<T> {
        self.throw(ErrorKind::Range, message)
    }

    pub fn overflow_stack<T>(&mut self) -> Completion<T> {
        self.overflowed_at.get_or_insert(self.lines.len());
        self.range_error("the stack is full")
    }

    pub fn halt<T>(&mut self, end: End) -> Completion<T> {
        self.stop = Some(end);
        Err(Abrupt)
    }

    pub fn out_of_memory<T>(&mut self) -> Completion<T> {
        self.halt(End::Inconclusive(Doubt::OutOfMemory))
    }

    /// Stops at something that the subset does not have.
    pub fn outside<T>(&mut self, what: impl Into<String>) -> Completion<T> {
        self.halt(End::Outside(what.into()))
    }

    pub fn afford(&mut self, bytes: usize) -> Completion<()> {
        match self.heap.can_afford(bytes) && self.shapes.has_room() {
            true => Ok(()),
            false => self.out_of_memory(),
        }
    }
}
