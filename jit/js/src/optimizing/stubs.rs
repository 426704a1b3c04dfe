//! From the stubs of a cache to MIR.
//!
//! A stub whose guard fails leads to the next. After the last comes an exit, or a call of the cache
//! itself if that has met what it has no stub for.

use smallvec::SmallVec;
use tierdiff_languages::js::BinaryOp;
use tierdiff_masm::{Condition, Fault, Fit};
use tierdiff_optimizer::{self as mir, Block, Op, TooLarge, TrapCode, Type};

use super::Compiler;
use super::flow::Body;
use super::values::Held;
use crate::bytecode::{self, Instruction, Operation};
use crate::cache::{Backend, Guard, Id, Program, Rep, Step, Stub};
use crate::memory::{Kind, ShapeId};

/// The most stubs of one cache that are built in place.
const MOST_STUBS: usize = 4;
/// After this many exits at one instruction, it gets no more.
const MOST_EXITS: u8 = 2;
const UNSIGNED_SHIFT: bytecode::Op =
    bytecode::Op::Cached(Operation::Binary(BinaryOp::ShiftRightUnsigned));

/// Where a guard that fails leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Exit,
    /// To this block, once some guard needs it.
    Branch(Option<Block>),
}

impl Compiler<'_, '_> {
    /// Gives the result, unless every path has ended without one.
    pub(super) fn cached(&mut self, site: &Instruction) -> Result<Option<Held>, TooLarge> {
        let (mut stubs, history) = (site.stubs().collect::<SmallVec<[_; 8]>>(), &site.history);
        let is_general =
            self.is_blind || history.has_missed.get() || history.exits.get() >= MOST_EXITS;
        match &stubs[..] {
            _ if stubs.len() > MOST_STUBS || stubs.is_empty() && is_general => {
                return Ok(self.call_cache(site));
            }
            [] => {
                self.fail(Guard::Unreached);
                return Ok(self.end_dead_code());
            }
            [(stub, program)] if !is_general => return self.stub(site, stub, program, true),
            _ => {}
        }
        let mut results = Vec::new();
        let is_left = loop {
            let Some((stub, program)) = stubs.pop() else {
                break true;
            };
            self.failure = if stubs.is_empty() && !is_general {
                Failure::Exit
            } else {
                Failure::Branch(None)
            };
            if let Some(result) = self.stub(site, &stub, &program, false)? {
                results.push(self.leave_with(result));
            }
            let Failure::Branch(Some(next)) = std::mem::replace(&mut self.failure, Failure::Exit)
            else {
                break false;
            };
            self.mir.start(next);
        };
        if is_left && let Some(result) = self.call_cache(site) {
            results.push(self.leave_with(result));
        }
        Ok((!results.is_empty()).then(|| self.join(results)[0]))
    }

    pub(super) fn leave_unless(&mut self, guard: Guard, condition: mir::Value) {
        let known = self.mir.bits(condition);
        let is_forgotten = guard == Guard::MinusZero && self.mir.has_fault(Fault::JsMinusZero);
        if self.is_dead || is_forgotten || known.is_some_and(|bits| bits != 0) {
            return;
        }
        self.is_dead = known.is_some();
        if let Failure::Branch(next) = &mut self.failure {
            let (next, holds) = (
                *next.get_or_insert_with(|| self.mir.block()),
                self.mir.block(),
            );
            if self.is_dead {
                self.mir.jump(next)
            } else {
                self.mir.branch(condition, holds, next)
            }
            return self.mir.start(holds);
        }
        let state = match self.states.iter().find(|state| state.0 == guard) {
            Some(&(_, state)) => state,
            None => {
                let state = self.state(Some(guard));
                self.states.push_mut((guard, state)).1
            }
        };
        self.mir.add(Op::Guard, Type::Void, &[condition, state]);
    }

    /// A guard that can never hold.
    pub(super) fn fail(&mut self, guard: Guard) {
        let never = self.int(0);
        self.leave_unless(guard, never);
    }

    /// Ends a block whose end is not reached.
    pub(super) fn end_dead_code(&mut self) -> Option<Held> {
        self.is_dead = false;
        self.mir.trap(TrapCode(0));
        None
    }

    /// If it is the only stub, all that follows may rely on what its guards have found.
    fn stub(
        &mut self,
        site: &Instruction,
        stub: &Stub,
        program: &Program,
        is_only: bool,
    ) -> Result<Option<Held>, TooLarge> {
        let (mut values, mut refined) = (SmallVec::<[Held; 32]>::new(), SmallVec::<[_; 4]>::new());
        for &step in &program.steps {
            let at = |id: Id| values[usize::from(id.0)];
            let value = match step {
                Step::Input(index @ 0..3) => self.input(site, index.into()),
                Step::Input(index) => {
                    self.body.registers[site.inputs[2].number() + usize::from(index) - 3]
                }
                Step::Field(ty, index) => self.literal(ty, stub.fields()[usize::from(index)].get()),
                Step::Constant(ty, bits) => self.literal(ty, bits),
                Step::Unbox(rep, id) => {
                    let value = self.in_rep(at(id), rep);
                    if let (Held::Plain(origin), true) = (at(id), is_only && rep != Rep::Double) {
                        refined.push((
                            at(id),
                            Held::Unboxed {
                                rep,
                                value,
                                origin: Some(origin),
                            },
                        ));
                    }
                    Held::Plain(value)
                }
                Step::Box(rep, id) => Held::new(rep, self.tagged(at(id))),
                Step::Guard(_, id)
                    if site.op == UNSIGNED_SHIFT && self.mir.has_fault(Fault::JsUnsigned) =>
                {
                    at(id)
                }
                Step::Guard(guard, id) => {
                    let condition = self.tagged(at(id));
                    self.guard(guard, condition);
                    at(id)
                }
                Step::GuardCell(id) => self.known_cell(at(id)),
                Step::GuardShape(id, shape) => self.known_shape(at(id), at(shape)),
                Step::Checked(fit, lhs, rhs) => {
                    let (lhs, rhs) = (self.tagged(at(lhs)), self.tagged(at(rhs)));
                    Held::Plain(
                        match fit != Fit::Product && self.mir.has_fault(Fault::JsOverflow) {
                            true => self.compute(Op::Alu(fit.op()), Type::I32, &[lhs, rhs]),
                            false => self.checked(fit, lhs, rhs),
                        },
                    )
                }
                Step::Compute(op, ty, operands, count) => {
                    self.computed(op, ty, &operands.map(at)[..count.into()])
                }
                Step::Allocate(words) => Held::Plain(self.allocate(words)),
                Step::Return(id) => return Ok(Some(self.refine(&refined, at(id)))),
                Step::Perform => return Ok(Some(self.perform(site))),
                Step::Enter { parties, unit, .. } => {
                    let unit = unit
                        .map(|id| self.tagged(at(id)))
                        .and_then(|unit| self.mir.bits(unit));
                    return self.enter(site, parties.map(at), unit);
                }
            };
            if self.is_dead {
                return Ok(self.end_dead_code());
            }
            values.push(value);
        }
        unreachable!("a stub ends with an action")
    }

    /// Puts what is now known of some values in their place, in the registers and in a result.
    fn refine(&mut self, refined: &[(Held, Held)], mut result: Held) -> Held {
        let unit = self.body.unit;
        for &(old, new) in refined {
            for number in Body::liveness(&unit).before(self.body.position) {
                let held = &mut self.body.registers[number];
                *held = if *held == old { new } else { *held };
            }
            result = if result == old { new } else { result };
        }
        result
    }

    fn computed(&mut self, op: Op, ty: Type, operands: &[Held]) -> Held {
        match (op, operands) {
            (Op::Load(access), &[base]) => self.load(ty, access, base),
            // Tagged values are only ever tested for equality.
            (
                Op::Compare(relation),
                &[
                    lhs @ (Held::Known(_) | Held::Unboxed { .. }),
                    rhs @ Held::Known(_),
                ],
            ) if rhs.rep() == Rep::Tagged => {
                Held::Plain(self.int(((lhs == rhs) == (relation == Condition::Equal)).into()))
            }
            _ => {
                let operands: SmallVec<[_; 3]> =
                    operands.iter().map(|&held| self.tagged(held)).collect();
                Held::Plain(self.compute(op, ty, &operands))
            }
        }
    }

    fn known_cell(&mut self, held: Held) -> Held {
        match held {
            Held::Plain(value) => self.guard_cell(value),
            Held::Known(value) if value.as_cell().is_some() => {}
            _ => self.fail(Guard::Type),
        }
        held
    }

    /// A cell never changes its kind, and the words of another kind must not be read as constants.
    fn known_shape(&mut self, held: Held, shape: Held) -> Held {
        self.known_cell(held);
        let shape = self.tagged(shape);
        let expected = self
            .mir
            .bits(shape)
            .map(|bits| self.vm.shapes[ShapeId(bits as u32)].kind);
        match held {
            _ if self.is_dead => {}
            Held::Known(value) if value.as_cell().map(|cell| cell.kind()) != expected => {
                self.fail(Guard::Shape)
            }
            Held::Known(_) if expected == Some(Kind::STRING) => {}
            _ => {
                let cell = self.tagged(held);
                self.guard_shape(cell, shape);
            }
        }
        held
    }
}
