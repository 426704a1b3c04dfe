//! Calls of functions, of caches and of the runtime, and inlining.

use std::mem;

use tierdiff_masm::{AluOp, Condition, Size};
use tierdiff_optimizer::{self as mir, Access, Call, CallSite, Candidate, Heaps, TooLarge, Type};

use super::flow::Body;
use super::stubs::Failure;
use super::target::Callee;
use super::values::Held;
use super::{Compiler, word};
use crate::Tier;
use crate::bytecode::{Instruction, Op, Operation, Unit};
use crate::cache::{Backend, heaps};
use crate::lower::abi;
use crate::memory::Handle;

/// This many instructions are about one operation of a language without tags.
const INSTRUCTIONS_PER_OPERATION: usize = 2;

impl Compiler<'_, '_> {
    fn call(
        &mut self,
        callee: Callee,
        mut arguments: Vec<mir::Value>,
        handler: Option<mir::Block>,
    ) -> mir::Value {
        let (writes, result) = match callee {
            Callee::Function | Callee::Cache(_) => (heaps::MUTABLE, Type::Tagged),
            Callee::Perform(_) => (Heaps::NONE.with(heaps::RUNTIME), Type::Tagged),
            Callee::Allocate => (Heaps::NONE.with(heaps::RUNTIME), Type::I64),
        };
        let call = Call {
            callee: callee.bits(),
            convention: &abi::CONVENTION,
            closure: None,
            writes,
            collects: true,
        };
        self.mir.call(
            call,
            CallSite {
                state: None,
                handler,
            },
            (&mut arguments, 0),
            [result],
        );
        arguments[0]
    }

    fn handler(&mut self, site: &Instruction) -> Option<mir::Block> {
        site.catcher().map(|catcher| self.edge_to(catcher))
    }

    fn arguments(&self, site: &Instruction) -> Vec<Held> {
        site.arguments()
            .map(|register| self.body.registers[register.number()])
            .collect()
    }

    /// What a call passes: these inputs, and then the number of arguments and each of them.
    fn passed(&mut self, inputs: &[Held], arguments: Option<Vec<Held>>) -> Vec<mir::Value> {
        let count = arguments
            .as_ref()
            .map(|arguments| Held::Plain(self.int(arguments.len() as i32)));
        let all = inputs
            .iter()
            .copied()
            .chain(count)
            .chain(arguments.into_iter().flatten());
        all.map(|held| self.tagged(held)).collect()
    }

    fn inputs(&mut self, site: &Instruction) -> Vec<mir::Value> {
        let inputs: Vec<_> = (0..site.arity())
            .map(|index| self.input(site, index))
            .collect();
        self.passed(
            &inputs,
            (site.op == Op::Cached(Operation::Call)).then(|| self.arguments(site)),
        )
    }

    pub(super) fn call_cache(&mut self, site: &Instruction) -> Option<Held> {
        let (inputs, handler) = (self.inputs(site), self.handler(site));
        let result = self.call(Callee::Cache(Handle::of(site).address()), inputs, handler);
        match site.op {
            Op::Cached(Operation::Throw) => self.end_dead_code(),
            _ => Some(Held::Plain(result)),
        }
    }

    pub(super) fn perform(&mut self, site: &Instruction) -> Held {
        let inputs = self.inputs(site);
        Held::Plain(self.call(Callee::Perform(Handle::of(site).address()), inputs, None))
    }

    pub(super) fn allocate(&mut self, words: u8) -> mir::Value {
        let [top, limit] =
            [abi::HEAP_TOP, abi::HEAP_LIMIT].map(|offset| word(heaps::RUNTIME, offset as u64));
        let (vm, address) = (self.mir.pinned(abi::VM), self.mir.variable(Type::I64));
        let start = self.mir.load(Type::I64, top, vm, None);
        let (end, limit) = (
            self.with_bits(AluOp::Add, Type::I64, start, 8 * u64::from(words)),
            self.mir.load(Type::I64, limit, vm, None),
        );
        let (is_full, [slow, fast, done]) = (
            self.compare(end, Condition::Above, limit),
            [(); 3].map(|()| self.mir.block()),
        );
        self.mir.branch(is_full, slow, fast);

        self.mir.start(slow);
        let words = self.int(words.into());
        let room = self.call(Callee::Allocate, vec![words], None);
        self.mir.set(address, room);
        self.mir.jump(done);

        self.mir.start(fast);
        self.mir.store(end, top, vm, None);
        self.mir.set(address, start);
        self.mir.jump(done);
        self.mir.start(done);
        self.mir.get(address)
    }

    /// Calls a value that is known to be a function, perhaps of the unit at this address.
    pub(super) fn enter(
        &mut self,
        site: &Instruction,
        parties: [Held; 2],
        unit: Option<u64>,
    ) -> Result<Option<Held>, TooLarge> {
        let (arguments, handler) = (self.arguments(site), self.handler(site));
        // SAFETY: the stub took the address from a function of this run.
        let unit = unit.map(|address| unsafe { Handle::<Unit>::at(address) });
        if let Some(unit) =
            unit.filter(|&unit| !unit.code.is_empty() && self.begin_inlining(unit, handler))
        {
            let mut body = Body::new(unit)?;
            body.receive(parties, &arguments);
            return self.inline(body);
        }
        let passed = self.passed(&parties, Some(arguments));
        Ok(Some(Held::Plain(self.call(
            Callee::Function,
            passed,
            handler,
        ))))
    }

    fn begin_inlining(&mut self, unit: Handle<Unit>, handler: Option<mir::Block>) -> bool {
        let size = unit.code.len() / INSTRUCTIONS_PER_OPERATION;
        let site = CallSite {
            state: Some(self.state(None)),
            handler,
        };
        let is_hot = self.body.returns.is_some() || self.body.is_in_loop();
        self.mir.begin_inlining(
            Candidate {
                unit: unit.number,
                size,
                is_hot,
                site,
            },
            [],
        )
    }

    fn inline(&mut self, mut body: Body) -> Result<Option<Held>, TooLarge> {
        let mark = Access::new(
            heaps::RUNTIME,
            Size::S8,
            abi::MARKS + Tier::Optimizing as i32,
        );
        let (unit, set) = (self.constant(Type::I64, body.unit.address()), self.int(1));
        self.mir.store(set, mark, unit, None);
        body.returns = Some(Vec::new());
        let outer = (
            mem::replace(&mut self.body, body),
            mem::replace(&mut self.failure, Failure::Exit),
        );
        self.walk()?;
        let returns = self.body.returns.take().unwrap_or_default();
        (self.body, self.failure) = outer;
        self.states.clear();
        self.set_source();
        let result = (!returns.is_empty()).then(|| self.join(returns)[0]);
        result.inspect(|_| self.mir.ret(&[]));
        self.mir.end_inlining(&mut Vec::new());
        Ok(result.or_else(|| self.end_dead_code()))
    }
}
