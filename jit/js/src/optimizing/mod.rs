//! The two speculative tiers: MIR is built from the bytecode and the stubs of its caches.
//!
//! The bytecode is walked once, in order, with what each register holds: a constant, an unboxed
//! value or a tagged one. Where a guard fails, the lower tier starts that instruction again.

mod calls;
mod flow;
mod stubs;
mod target;
mod values;

use rustc_hash::FxHashMap;
use tierdiff_masm::{Condition, Size, Source};
use tierdiff_optimizer::{self as mir, Access, Builder, Heap, Optimizer, Pass, TooLarge, Type};

use self::flow::Body;
use self::target::Emitter;
use self::values::{Held, Whole};
use crate::Tier;
use crate::bytecode::{Instruction, Op, Register, Unit};
use crate::cache::{Backend, Guard, Rep, heaps};
use crate::lower::abi;
use crate::memory::{Handle, Value};
use crate::runtime::{Completion, Safepoint, Vm};

/// The passes that only `optimizing` has.
const COSTLY_PASSES: [Pass; 5] = [
    Pass::Inline,
    Pass::Loads,
    Pass::Ranges,
    Pass::Strength,
    Pass::Licm,
];
/// After building a function this many times, all that its loops change is kept tagged.
const MOST_GUESSES: usize = 4;

/// Where a frame state goes on.
#[derive(Clone, Copy)]
pub struct Resume {
    pub position: usize,
    /// The guard that has failed. A frame without one is waiting for a call that was inlined.
    pub guard: Option<Guard>,
}

impl Resume {
    fn bits(self) -> u32 {
        (self.position as u32) << 8 | self.guard.map_or(0xff, |guard| guard as u32)
    }

    pub fn from_bits(bits: u32) -> Self {
        Self {
            position: bits as usize >> 8,
            guard: Guard::ALL.get(bits as usize & 0xff).copied(),
        }
    }
}

/// How loops have to hold their variables, by unit, position and register.
type LoopReps = FxHashMap<(u32, usize, usize), Rep>;

struct Compiler<'a, 'b> {
    vm: &'a Vm,
    mir: Builder<'b>,
    root: Handle<Unit>,
    /// The function being built, which may be an inlined one.
    body: Body,
    /// Where the guards of the current stub lead.
    failure: stubs::Failure,
    /// Whether a guard has been met that can never hold, so that what follows it is not reached.
    is_dead: bool,
    /// The states of the current instruction's guards.
    states: Vec<(Guard, mir::Value)>,
    wholes: FxHashMap<mir::Value, Whole>,
    loop_reps: &'a mut LoopReps,
    /// Whether a loop has been given a value that it cannot hold, so that all has to be built again.
    has_guessed_wrong: bool,
    is_guessing: bool,
    /// Whether the function has never run, so that an empty cache says nothing.
    is_blind: bool,
    /// Whether loops count towards a higher tier.
    is_counted: bool,
}

impl Vm {
    /// Compiles a unit from its start or from a loop, and gives the entry.
    pub fn optimize(
        &mut self,
        unit: Handle<Unit>,
        tier: Tier,
        from_loop: Option<usize>,
    ) -> Completion<u64> {
        let mut optimizer = self.optimizer.take().expect("compilations do not nest");
        let costly = COSTLY_PASSES
            .into_iter()
            .filter(|_| tier == Tier::Speculative);
        optimizer.switch_off(self.settings.optimizer.off.iter().chain(costly).collect());
        let is_counted = (self.tier, tier) == (Tier::Tiered, Tier::Speculative);
        let built = self.build(&mut optimizer, unit, from_loop, is_counted);
        self.masm.clear();
        let mut emitter = Emitter::new(self, unit, tier, from_loop.is_some(), is_counted);
        let compiled = built.and_then(|()| optimizer.compile(&mut emitter, &mut self.masm));
        self.optimizer = Some(optimizer);
        let Ok(compiled) = compiled else {
            return self.out_of_memory();
        };
        emitter.finish(self);
        self.statistics.compilations[tier as usize] += 1;
        let (entry, safepoints) = self.install(|start, linked| {
            let address = |label| start + linked.offset_of(label) as u64;
            let safepoints = compiled.safepoints.into_iter().map(|call| {
                let (tagged_slots, handler) = (call.tagged_slots, call.handler.map(address));
                (
                    address(call.return_address),
                    Safepoint {
                        tagged_slots,
                        handler,
                    },
                )
            });
            (address(compiled.entry), safepoints.collect::<Vec<_>>())
        })?;
        self.safepoints.extend(safepoints);
        self.list(unit, tier, from_loop);
        Ok(entry)
    }

    fn build(
        &self,
        optimizer: &mut Optimizer,
        unit: Handle<Unit>,
        from_loop: Option<usize>,
        is_counted: bool,
    ) -> Result<(), TooLarge> {
        let (mut loop_reps, rewrites) = (LoopReps::default(), optimizer.rewrites().len());
        let parameters = match from_loop {
            Some(_) => vec![Type::I64],
            None => [
                vec![Type::Tagged, Type::Tagged, Type::I32],
                vec![Type::Tagged; unit.parameters as usize],
            ]
            .concat(),
        };
        for guesses in 0.. {
            let mut compiler = Compiler {
                vm: self,
                mir: optimizer.begin(unit.number, parameters.iter().copied()),
                root: unit,
                body: Body::new(unit)?,
                failure: stubs::Failure::Exit,
                is_dead: false,
                states: Vec::new(),
                wholes: FxHashMap::default(),
                loop_reps: &mut loop_reps,
                has_guessed_wrong: false,
                is_guessing: guesses < MOST_GUESSES,
                is_blind: !unit.marks.iter().any(|mark| mark.get()),
                is_counted,
            };
            match from_loop {
                Some(position) => compiler.take_over_frame(position + 1),
                None => compiler.receive_arguments(),
            }
            compiler.walk()?;
            if !compiler.has_guessed_wrong {
                break;
            }
            optimizer.refund(rewrites);
        }
        Ok(())
    }
}

impl Compiler<'_, '_> {
    fn receive_arguments(&mut self) {
        let [callee, this, count] = [0, 1, 2].map(|index| self.mir.parameter(index));
        let arguments = Vec::from_iter((0..self.root.parameters as usize).map(|index| {
            let (position, undefined) = (
                self.int(index as i32),
                self.constant(Type::Tagged, Value::UNDEFINED.0),
            );
            let (is_passed, argument) = (
                self.compare(count, Condition::Above, position),
                self.mir.parameter(3 + index),
            );
            Held::Plain(self.compute(
                mir::Op::Select,
                Type::Tagged,
                &[is_passed, argument, undefined],
            ))
        }));
        self.body
            .receive([callee, this].map(Held::Plain), &arguments);
    }

    /// The one parameter is the address of the lower tier's registers.
    fn take_over_frame(&mut self, position: usize) {
        let (registers, root) = (Held::Plain(self.mir.parameter(0)), self.root);
        (self.body.peeled, self.body.position) = (Some(position - 1), position);
        for number in Body::liveness(&root).before(position) {
            self.body.registers[number] = self.load(
                Type::Tagged,
                word(heaps::FRESH, 8 * number as u64),
                registers,
            );
        }
    }

    fn input(&self, instruction: &Instruction, index: usize) -> Held {
        self.body.registers[instruction.inputs[index].number()]
    }

    /// Builds an instruction that does not jump, and tells whether it can finish.
    fn operation(&mut self, instruction: &Instruction) -> Result<bool, TooLarge> {
        let operand = instruction.operand.get();
        let result = match instruction.op {
            Op::Move => self.input(instruction, 0),
            Op::Constant => Held::Known(Value(operand)),
            Op::Catch => {
                let vm = Held::Plain(self.mir.pinned(abi::VM));
                self.load(
                    Type::Tagged,
                    word(heaps::RUNTIME, abi::EXCEPTION as u64),
                    vm,
                )
            }
            Op::LoadGlobal { heap, is_fixed } => match self.vm.global_at(operand) {
                value
                    if is_fixed
                        && !self.is_blind
                        && !matches!(value, Value::HOLE | Value::UNDEFINED) =>
                {
                    Held::Known(value)
                }
                _ => {
                    let (address, access) = (self.constant(Type::I64, operand), word(heap, 0));
                    self.load(
                        Type::Tagged,
                        Access {
                            is_always_valid: true,
                            ..access
                        },
                        Held::Plain(address),
                    )
                }
            },
            Op::Load(heap) => self.load(
                Type::Tagged,
                word(heap, operand),
                self.input(instruction, 0),
            ),
            Op::StoreGlobal(heap) => {
                let (value, address) = (
                    self.tagged(self.input(instruction, 0)),
                    self.constant(Type::I64, operand),
                );
                self.mir.store(value, word(heap, 0), address, None);
                return Ok(true);
            }
            Op::Store(heap) => {
                let [cell, value] = [0, 1].map(|index| self.tagged(self.input(instruction, index)));
                self.mir.store(value, word(heap, operand), cell, None);
                return Ok(true);
            }
            Op::Cached(_) => match self.cached(instruction)? {
                Some(result) => result,
                None => return Ok(false),
            },
            Op::Jump | Op::JumpIf(_) | Op::Loop | Op::Return => {
                unreachable!("the walk handles these")
            }
        };
        if instruction.result != Register::NONE {
            self.body.registers[instruction.result.number()] = result;
        }
        Ok(true)
    }

    fn set_source(&mut self) {
        self.mir.set_source(Source {
            unit: self.body.unit.number,
            operation: self.body.position as u32 + 1,
        });
    }

    /// The state from which a lower tier starts the current instruction, or ends it if it is a call
    /// that is inlined.
    fn state(&mut self, guard: Option<Guard>) -> mir::Value {
        let (unit, position) = (self.body.unit, self.body.position);
        let mut values = smallvec::SmallVec::<[_; 32]>::new();
        let mut keep = |number| values.push(self.kept(self.body.registers[number]));
        match guard {
            Some(_) => Body::liveness(&unit).before(position).for_each(&mut keep),
            None => Body::liveness(&unit)
                .across(&unit, position)
                .for_each(&mut keep),
        }
        self.mir.state(Resume { position, guard }.bits(), &values)
    }
}

fn word(heap: Heap, offset: u64) -> Access {
    Access::new(heap, Size::S64, offset as i32)
}
