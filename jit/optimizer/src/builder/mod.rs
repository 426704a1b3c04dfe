//! How a front end describes a function.
//!
//! It fills one block after another, in the order that it would like the code to have, and keeps
//! what crosses an edge in variables. Any graph will do, so a *loop entry* needs nothing special:
//! the entry block sets the variables from the lower tier's frame, and jumps to the loop.

mod ssa;

use tierdiff_masm::{CallingConvention, Fault, Gpr, Source};

use crate::analysis::Cfg;
use crate::arena::{Key, Table, keys};
use crate::mir::{Access, Block, Call, Graph, Op, Region, RegionId, TrapCode, Type, Value};
use crate::optimizer::TooLarge;
use crate::passes::Inlining;
use crate::rewrite::{Fuel, Rewrite};
use crate::target::result_locations;

/// The most nodes, operands and assignments in one function.
const MOST_SIZE: usize = 1 << 23;

keys! {
    /// A value that can be assigned. It starts as zero.
    Variable "x",
}

/// What a call has besides its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallSite {
    /// How a lower tier would go on once the call returns.
    pub state: Option<Value>,
    /// Where an exception goes. In an inlined function, the default is where its call's would.
    pub handler: Option<Block>,
}

#[derive(Clone, Copy)]
struct VariableData {
    ty: Type,
    /// The last block that read or wrote it, and its value there.
    latest: Option<(Block, Value)>,
}

/// What is kept of a function while it is built.
#[derive(Default)]
pub struct Construction {
    variables: Table<Variable, VariableData>,
    accesses: ssa::Accesses,
    pinned: [Option<Value>; Gpr::ALL.len()],
    /// For each block, which successor of the current switch it is.
    switch_slots: Table<Block, u32>,
    started_blocks: u32,
    ssa: ssa::Search,
    pub inlining: Inlining,
}

impl Construction {
    /// Splits critical edges, and turns variables into phis.
    pub fn finish(&mut self, graph: &mut Graph, cfg: &mut Cfg) -> Result<(), TooLarge> {
        self.check_size(graph)?;
        let edges_in = &mut self.switch_slots;
        edges_in.reset(graph.blocks.len(), 0);
        graph
            .blocks
            .iter()
            .flat_map(|block| &block.successors)
            .for_each(|&to| edges_in[to] += 1);
        for from in (0..graph.blocks.len()).map(Block::new) {
            let count = graph[from].successors.len();
            for index in 0..count {
                let to = graph[from].successors[index];
                if count > 1 && edges_in[to] > 1 {
                    let edge = graph.add_block();
                    (graph.cursor, graph.source) = (edge, graph[graph.terminator(from)].source);
                    graph.add(Op::Jump, Type::Void, &[]);
                    graph[edge].successors.push(to);
                    graph[edge].rank = graph[to].rank;
                    graph[from].successors[index] = edge;
                }
            }
        }
        cfg.analyse(graph);
        self.ssa.build(graph, cfg, &mut self.accesses)
    }

    fn check_size(&self, graph: &Graph) -> Result<(), TooLarge> {
        let size = graph.size() + self.variables.len() + self.accesses.len();
        if size <= MOST_SIZE {
            Ok(())
        } else {
            Err(TooLarge)
        }
    }
}

/// Adds nodes to the current block. After one that ends it, another block has to be started.
pub struct Builder<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) construction: &'a mut Construction,
    pub(crate) fuel: &'a mut Fuel,
}

/// The function, its blocks and its variables.
impl<'a> Builder<'a> {
    pub(crate) fn new(
        graph: &'a mut Graph,
        construction: &'a mut Construction,
        fuel: &'a mut Fuel,
    ) -> Self {
        graph.clear();
        construction.variables.clear();
        construction.accesses.clear();
        construction.pinned = Default::default();
        construction.started_blocks = 0;
        Self {
            graph,
            construction,
            fuel,
        }
    }

    pub(crate) fn enter(
        &mut self,
        unit: u32,
        convention: &CallingConvention,
        parameters: impl IntoIterator<Item = Type>,
    ) {
        self.graph.unit = unit;
        self.construction.inlining.restart();
        self.set_source(Source { unit, operation: 0 });
        let (entry, mut locations) = (self.block(), convention.arguments());
        self.start(entry);
        for ty in parameters {
            self.add(Op::Parameter(locations.assign(ty.bank())), ty, &[]);
        }
    }

    /// A parameter of the function being compiled.
    pub fn parameter(&self, index: usize) -> Value {
        self.graph[Block::ENTRY].nodes[index]
    }

    /// Refuses a function that has grown too large. A front end asks now and then.
    #[inline]
    pub fn check_size(&self) -> Result<(), TooLarge> {
        self.construction.check_size(self.graph)
    }

    /// Whether this deliberate bug is switched on.
    #[inline]
    pub fn has_fault(&self, fault: Fault) -> bool {
        self.fuel.has_fault(fault)
    }

    /// Asks for leave to make a rewrite while building, which the front end then must make.
    #[must_use]
    pub fn spend(&mut self, rewrite: Rewrite) -> bool {
        self.fuel.spend(rewrite)
    }

    /// Names the operation that the nodes from here on belong to.
    #[inline]
    pub fn set_source(&mut self, source: Source) {
        self.graph.source = source;
    }

    /// A new block, to be started once.
    pub fn block(&mut self) -> Block {
        self.graph.add_block()
    }

    /// Makes a block the current one.
    pub fn start(&mut self, block: Block) {
        self.graph.cursor = block;
        self.graph[block].rank = self.construction.started_blocks;
        self.construction.started_blocks += 1;
    }

    /// A new variable.
    #[inline]
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.construction
            .variables
            .add(VariableData { ty, latest: None })
    }

    /// The type that a variable was made with.
    pub fn type_of_variable(&self, variable: Variable) -> Type {
        self.construction.variables[variable].ty
    }

    /// A variable's value.
    #[inline]
    pub fn get(&mut self, variable: Variable) -> Value {
        let data = &mut self.construction.variables[variable];
        match data.latest {
            Some((block, value)) if block == self.graph.cursor => value,
            _ => {
                let read = self.graph.add(Op::Read, data.ty, &[]);
                data.latest = Some((self.graph.cursor, read));
                self.construction
                    .accesses
                    .read(variable, self.graph.cursor, read);
                read
            }
        }
    }

    /// Assigns a variable.
    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.construction.variables[variable].latest = Some((self.graph.cursor, value));
        self.construction
            .accesses
            .write(variable, self.graph.cursor, value);
    }
}

/// Values and effects.
impl Builder<'_> {
    /// Any operation that has no method of its own.
    #[inline]
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.graph.add(op, ty, operands)
    }

    /// The low bits of `bits`. A pointer to an object that can move is an [`Op::Relocatable`].
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.graph.constant(ty, bits)
    }

    /// The bits of a value that is plainly a constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.graph.bits(value)
    }

    /// The type of a value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.graph[value].ty
    }

    /// See [`Op::Pinned`].
    #[inline]
    pub fn pinned(&mut self, register: Gpr) -> Value {
        *self.construction.pinned[register as usize].get_or_insert_with(|| {
            self.graph
                .create(Op::Pinned(register), Type::I64, Block::ENTRY, &[])
        })
    }

    /// Reads memory.
    #[inline]
    pub fn load(&mut self, ty: Type, access: Access, base: Value, index: Option<Value>) -> Value {
        match index {
            Some(index) => self.add(Op::Load(access), ty, &[base, index]),
            None => self.add(Op::Load(access), ty, &[base]),
        }
    }

    /// Writes memory.
    #[inline]
    pub fn store(&mut self, value: Value, access: Access, base: Value, index: Option<Value>) {
        match index {
            Some(index) => self.add(Op::Store(access), Type::Void, &[value, base, index]),
            None => self.add(Op::Store(access), Type::Void, &[value, base]),
        };
    }

    /// Declares a region for [`Op::CheckBounds`].
    pub fn region(&mut self, region: Region) -> RegionId {
        self.graph.regions.add(region)
    }

    /// A frame state of the current function, nested in those of the calls that it is inlined at.
    pub fn state(&mut self, resume: u32, values: &[Value]) -> Value {
        let (unit, outer) = self.innermost();
        let operands: Vec<_> = values.iter().copied().chain(outer.state).collect();
        self.add(Op::State { unit, resume }, Type::State, &operands)
    }

    /// Calls with the values of `stack` from `first` on, which are then replaced by the results.
    /// If the call has a handler, those are in a new block.
    pub fn call(
        &mut self,
        call: Call,
        site: CallSite,
        (stack, first): (&mut Vec<Value>, usize),
        results: impl IntoIterator<Item = Type>,
    ) {
        let mut places = call.convention.arguments();
        for &argument in &stack[first + usize::from(call.closure.is_some())..] {
            places.assign(self.type_of(argument).bank());
        }
        let id = self.graph.calls.add(call);
        stack.extend(site.state);
        if let Some(handler) = site.handler.or(self.innermost().1.handler) {
            let returned = self.block();
            self.end(Op::Invoke(id), &stack[first..], &[returned, handler]);
            self.start(returned);
        } else {
            self.add(Op::Call(id), Type::Void, &stack[first..]);
        }
        stack.truncate(first);
        let mut returned = result_locations(call.convention);
        stack.extend(
            results
                .into_iter()
                .map(|ty| self.add(Op::Result(returned.assign(ty.bank())), ty, &[])),
        );
        let bytes = places.stack_bytes().max(returned.stack_bytes());
        self.graph.outgoing_bytes = self.graph.outgoing_bytes.max(bytes);
    }
}

/// Ending a block.
impl Builder<'_> {
    fn end(&mut self, op: Op, operands: &[Value], successors: &[Block]) {
        self.add(op, Type::Void, operands);
        self.graph.blocks[self.graph.cursor]
            .successors
            .extend(successors);
    }

    /// Goes on at another block.
    pub fn jump(&mut self, target: Block) {
        self.end(Op::Jump, &[], &[target]);
    }

    /// Goes on at `then` unless the condition is zero.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.end(Op::Branch, &[condition], &[then, otherwise]);
    }

    /// Goes on at the target with this index, or at the last if there is none.
    pub fn switch(&mut self, index: Value, targets: &[Block]) {
        let slots = &mut self.construction.switch_slots;
        slots.resize(self.graph.blocks.len(), 0);
        let mut successors = Vec::new();
        let table = targets.iter().map(|&target| {
            if successors.get(slots[target] as usize) != Some(&target) {
                slots[target] = successors.len() as u32;
                successors.push(target);
            }
            slots[target]
        });
        let table = self.graph.tables.add(table.collect());
        match successors[..] {
            [only] => self.jump(only),
            _ => self.end(Op::Switch(table), &[index], &successors),
        }
    }

    /// Returns from the current function, which may be an inlined one.
    pub fn ret(&mut self, results: &[Value]) {
        if !self.return_from_inlined(results) {
            self.end(Op::Return, results, &[]);
        }
    }

    /// Stops for good.
    pub fn trap(&mut self, code: TrapCode) {
        self.end(Op::Trap(code), &[], &[]);
    }
}
