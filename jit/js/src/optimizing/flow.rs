//! Branches, joins and loops.
//!
//! Each jump gets a block of its own, which is filled once all the ways into its target are known.
//! The walk always goes on at the lowest position that a jump is waiting for. So a jump back to a
//! loop that has not been opened just builds that loop again: that is how a first round is peeled,
//! and how code that starts in a loop stays reducible.

use std::collections::BTreeMap;

use tierdiff_masm::{AluOp, Condition, Size};
use tierdiff_optimizer::{self as mir, Access, Block, Rewrite, TooLarge, Type, Variable};

use super::Compiler;
use super::values::Held;
use crate::bytecode::{Instruction, Liveness, Op, Register, Unit};
use crate::cache::{Backend, Guard, Rep, heaps};
use crate::lower::abi;
use crate::memory::{Handle, Value};

/// The most instructions of a loop that is peeled.
const MOST_PEELED: usize = 150;

/// A block that has not been started, and what it carries.
pub struct Edge {
    block: Block,
    values: Vec<Held>,
}

/// An index among some values, how that value is carried, and its variable.
type Phi = (usize, Rep, Variable);

struct OpenLoop {
    start: usize,
    end: usize,
    header: Block,
    /// The registers that it changes.
    phis: Vec<Phi>,
}

/// One function's part of the walk.
pub struct Body {
    pub unit: Handle<Unit>,
    pub position: usize,
    pub registers: Vec<Held>,
    /// By position. These carry the registers that are live there.
    waiting: BTreeMap<usize, Vec<Edge>>,
    loops: Vec<OpenLoop>,
    /// The loop whose first round is being built.
    pub peeled: Option<usize>,
    /// If it is inlined, the edges with its result.
    pub returns: Option<Vec<Edge>>,
}

impl Body {
    pub fn new(unit: Handle<Unit>) -> Result<Self, TooLarge> {
        unit.liveness().ok_or(TooLarge)?;
        Ok(Self {
            unit,
            position: 0,
            registers: vec![Held::Known(Value::UNDEFINED); unit.registers as usize],
            waiting: BTreeMap::new(),
            loops: Vec::new(),
            peeled: None,
            returns: None,
        })
    }

    pub fn liveness(unit: &Unit) -> &Liveness {
        unit.liveness()
            .expect("a body is made only of a unit that has it")
    }

    /// The parties are the callee and its `this`.
    pub fn receive(&mut self, parties: [Held; 2], arguments: &[Held]) {
        let values = parties
            .iter()
            .chain(arguments.iter().take(self.unit.parameters as usize));
        self.registers
            .iter_mut()
            .zip(values)
            .for_each(|(register, value)| *register = *value);
    }

    pub fn is_in_loop(&self) -> bool {
        let encloses = |(start, it): (usize, &Instruction)| {
            it.op == Op::Loop && it.target(start) > self.position
        };
        !self.loops.is_empty()
            || self.unit.code[..self.position]
                .iter()
                .enumerate()
                .rev()
                .take(MOST_PEELED)
                .any(encloses)
    }
}

impl Compiler<'_, '_> {
    /// Builds all that can be reached from the current position, and ends every block.
    pub(super) fn walk(&mut self) -> Result<(), TooLarge> {
        let unit = self.body.unit;
        loop {
            while self.step(&unit.code[self.body.position])? {
                self.body.position += 1;
                if self.body.waiting.contains_key(&self.body.position) {
                    self.jump(self.body.position);
                    break;
                }
            }
            self.mir.check_size()?;
            let Some((position, edges)) = self.body.waiting.pop_first() else {
                return Ok(());
            };
            self.body.position = position;
            self.body.loops.retain(|open| position <= open.end);
            self.set_source();
            for (number, value) in Body::liveness(&unit).before(position).zip(self.join(edges)) {
                self.body.registers[number] = value;
            }
        }
    }

    /// Tells whether control goes on to the next instruction.
    fn step(&mut self, instruction: &Instruction) -> Result<bool, TooLarge> {
        let target = instruction.target(self.body.position);
        self.set_source();
        self.states.clear();
        match instruction.op {
            Op::Jump if let Some(open) = self.body.loops.pop_if(|open| open.start == target) => {
                self.close_loop(open)
            }
            Op::Jump => self.jump(target),
            Op::JumpIf(truth) => return Ok(self.branch(self.input(instruction, 0), truth, target)),
            Op::Loop => {
                self.start_loop(target);
                return Ok(true);
            }
            Op::Return if self.body.returns.is_some() => {
                let edge = self.leave_with(self.input(instruction, 0));
                self.body.returns.get_or_insert_default().push(edge);
            }
            Op::Return => {
                let result = self.tagged(self.input(instruction, 0));
                self.mir.ret(&[result]);
            }
            _ => return self.operation(instruction),
        }
        Ok(false)
    }

    /// A block that leads to a position with the registers as they are now.
    pub(super) fn edge_to(&mut self, position: usize) -> Block {
        let (block, body) = (self.mir.block(), &mut self.body);
        let live = Body::liveness(&body.unit).before(position);
        let values = live.map(|number| body.registers[number]).collect();
        body.waiting
            .entry(position)
            .or_default()
            .push(Edge { block, values });
        block
    }

    fn jump(&mut self, position: usize) {
        let edge = self.edge_to(position);
        self.mir.jump(edge);
    }

    /// Ends the block, with an edge that carries one value.
    pub(super) fn leave_with(&mut self, value: Held) -> Edge {
        let block = self.mir.block();
        self.mir.jump(block);
        Edge {
            block,
            values: vec![value],
        }
    }

    fn branch(&mut self, boolean: Held, truth: bool, target: usize) -> bool {
        let condition = match boolean {
            Held::Unboxed { value, .. } => value,
            _ => {
                let (value, yes) = (
                    self.tagged(boolean),
                    self.constant(Type::Tagged, Value::TRUE.0),
                );
                self.compare(value, Condition::Equal, yes)
            }
        };
        let is_taken = self.mir.bits(condition).map(|bits| (bits != 0) == truth);
        match is_taken {
            Some(true) => self.jump(target),
            Some(false) => {}
            None => {
                let (taken, next) = (self.edge_to(target), self.mir.block());
                let (then, otherwise) = if truth { (taken, next) } else { (next, taken) };
                self.mir.branch(condition, then, otherwise);
                self.mir.start(next);
            }
        }
        is_taken != Some(true)
    }

    /// Starts the block where edges meet, and gives what they carry.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) -> Vec<Held> {
        if let [only] = &mut edges[..] {
            self.mir.start(only.block);
            return std::mem::take(&mut only.values);
        }
        let (mut values, mut phis) = (edges[0].values.clone(), Vec::new());
        for (index, value) in values.iter_mut().enumerate() {
            let column = || edges.iter().map(|edge| edge.values[index]);
            if column().any(|other| other != *value) {
                *value = value.unrefined();
                if column().any(|other| other.unrefined() != *value) {
                    let rep = column()
                        .map(Held::rep)
                        .reduce(Rep::join)
                        .expect("there are edges");
                    phis.push((index, rep, self.mir.variable(rep.ty())));
                }
            }
        }
        let joined = self.mir.block();
        for edge in &edges {
            self.mir.start(edge.block);
            self.carry(&phis, &edge.values, joined);
        }
        self.mir.start(joined);
        phis.iter().for_each(|&(index, rep, variable)| {
            values[index] = Held::new(rep, self.mir.get(variable))
        });
        values
    }

    /// Jumps with some values, each of which its phi can hold.
    fn carry(&mut self, phis: &[Phi], values: &[Held], target: Block) {
        for &(index, rep, variable) in phis {
            let value = self.in_rep(values[index], rep);
            self.mir.set(variable, value);
        }
        self.mir.jump(target);
    }

    fn start_loop(&mut self, end: usize) {
        let (unit, start) = (self.body.unit, self.body.position);
        let inside = &unit.code[start + 1..end];
        let is_small = inside.len() <= MOST_PEELED && inside.iter().all(|it| it.op != Op::Loop);
        if self.body.peeled.take() != Some(start)
            && is_small
            && !self.is_blind
            && self.mir.spend(Rewrite::PeelLoop)
        {
            self.body.peeled = Some(start);
            return;
        }
        let (phis, header) = (self.loop_phis(inside), self.mir.block());
        if !self.root.warmth.borrow().has_failed_hoisted && !self.is_counted {
            let state = self.state(Some(Guard::Hoisted));
            self.mir.add(mir::Op::Checkpoint, Type::Void, &[state]);
        }
        self.carry(&phis, &self.body.registers.clone(), header);
        self.mir.start(header);
        for &(number, rep, variable) in &phis {
            self.body.registers[number] = Held::new(rep, self.mir.get(variable));
        }
        self.body.loops.push(OpenLoop {
            start,
            end,
            header,
            phis,
        });
        if self.is_counted {
            self.count_round();
        }
    }

    /// Guesses how to hold each register that a loop changes, from the stubs that write to it.
    fn loop_phis(&mut self, inside: &[Instruction]) -> Vec<Phi> {
        let (unit, start) = (self.body.unit, self.body.position);
        let mut written = vec![None; unit.registers as usize];
        for instruction in inside.iter().filter(|it| it.result != Register::NONE) {
            let number = instruction.result.number();
            let before = written[number].unwrap_or(self.body.registers[number].rep());
            written[number] = Some(
                instruction
                    .stubs()
                    .map(|it| it.1.result)
                    .fold(before, Rep::join),
            );
        }
        let phis = Body::liveness(&unit).before(start).filter_map(|number| {
            let (guess, needed) = (
                written[number]?,
                self.loop_reps.get(&(unit.number, start, number)),
            );
            let rep = if self.is_guessing {
                needed.map_or(guess, |needed| needed.join(guess))
            } else {
                Rep::Tagged
            };
            Some((number, rep, self.mir.variable(rep.ty())))
        });
        phis.collect()
    }

    fn count_round(&mut self) {
        let (unit, countdown) = (
            self.constant(Type::I64, self.root.address()),
            Access::new(heaps::RUNTIME, Size::S32, abi::COUNTDOWN),
        );
        let before = self.mir.load(Type::I32, countdown, unit, None);
        let after = self.with_bits(AluOp::Sub, Type::I32, before, 1);
        self.mir.store(after, countdown, unit, None);
        self.require_sign(Guard::Hot, after, Condition::GreaterOrEqual);
    }

    fn close_loop(
        &mut self,
        OpenLoop {
            start,
            header,
            mut phis,
            ..
        }: OpenLoop,
    ) {
        phis.retain(|&(number, rep, _)| {
            let needed = rep.join(self.body.registers[number].rep());
            if needed != rep {
                self.loop_reps
                    .insert((self.body.unit.number, start, number), needed);
                self.has_guessed_wrong = true;
            }
            needed == rep
        });
        self.carry(&phis, &self.body.registers.clone(), header);
    }
}
