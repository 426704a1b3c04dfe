//! From variables to phis.
//!
//! One variable at a time, each read searches backwards for the writes that reach it, and notes a
//! *merge* at every join on the way. Merges of a single value are then dropped, and the rest become
//! phis. The work is the size of the variable's live range, which the allocator has to walk anyway.

use super::Variable;
use crate::analysis::Cfg;
use crate::arena::{Span, Table};
use crate::mir::{Block, Graph, Op, Value};
use crate::optimizer::TooLarge;

/// The most blocks and edges that the searches of one function may pass.
const MOST_STEPS: usize = 1 << 24;
/// Dropping one merge can show that another is needless. One that is missed only costs a phi.
const MOST_SWEEPS: usize = 8;

#[derive(Clone, Copy)]
struct Access {
    variable: Variable,
    block: Block,
    value: Value,
    is_write: bool,
}

/// Every write, and every read of what another block wrote.
#[derive(Default)]
pub struct Accesses(Vec<Access>);

impl Accesses {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn read(&mut self, variable: Variable, block: Block, value: Value) {
        self.0.push(Access {
            variable,
            block,
            value,
            is_write: false,
        });
    }

    #[inline]
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.0.push(Access {
            variable,
            block,
            value,
            is_write: true,
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Definition {
    Value(Value),
    Merge(u32),
}

struct Merge {
    block: Block,
    /// What reaches it from each predecessor.
    inputs: Span,
    /// What it has turned out to be: its only input, or its phi.
    outcome: Option<Definition>,
}

/// What a variable holds at one end of each block. An entry for another variable means nothing.
type Known = Table<Block, Option<(Variable, Definition)>>;

#[derive(Default)]
pub struct Search {
    at_start: Known,
    at_end: Known,
    merges: Vec<Merge>,
    inputs: Vec<Definition>,
    path: Vec<Block>,
    reads: Vec<(Value, Definition)>,
    /// The operands for each block's jump, in the order of its successor's phis.
    carried: Vec<(Block, Definition)>,
    operands: Vec<Value>,
    steps: usize,
}

impl Search {
    pub fn build(
        &mut self,
        graph: &mut Graph,
        cfg: &Cfg,
        accesses: &mut Accesses,
    ) -> Result<(), TooLarge> {
        if accesses.0.iter().all(|access| access.is_write) {
            return Ok(());
        }
        self.at_start.reset(graph.blocks.len(), None);
        self.at_end.reset(graph.blocks.len(), None);
        self.carried.clear();
        self.steps = 0;
        accesses.0.retain(|access| cfg.is_reached(access.block));
        accesses.0.sort_by_key(|access| access.variable);
        for accesses in accesses.0.chunk_by(|a, b| a.variable == b.variable) {
            self.resolve_variable(graph, cfg, accesses);
            if self.steps > MOST_STEPS {
                return Err(TooLarge);
            }
        }

        self.carried.sort_by_key(|&(block, _)| block);
        for carried in self.carried.chunk_by(|a, b| a.0 == b.0) {
            self.operands.clear();
            self.operands
                .extend(carried.iter().map(|&(_, definition)| definition.value()));
            graph.change(graph.terminator(carried[0].0), Op::Jump, &self.operands);
        }
        for &block in &cfg.order {
            // Chains of copies are shortened as they are met, so that none is followed twice.
            graph.edit_block(block, |graph, value| {
                if let Op::Replaced(by) = graph[value].op {
                    graph.replace(value, graph.resolved(by));
                }
            });
        }
        Ok(())
    }

    fn resolve_variable(&mut self, graph: &mut Graph, cfg: &Cfg, accesses: &[Access]) {
        let reads = || accesses.iter().filter(|access| !access.is_write);
        let Some(&Access {
            variable, value, ..
        }) = reads().next()
        else {
            return;
        };
        let ty = graph[value].ty;
        let (zero, mut is_assigned) = (Definition::Value(graph.constant(ty, 0)), false);
        self.at_start[Block::ENTRY] = Some((variable, zero));
        for write in accesses.iter().filter(|access| access.is_write) {
            self.at_end[write.block] = Some((variable, Definition::Value(write.value)));
            is_assigned |= write.block != Block::ENTRY;
        }

        self.merges.clear();
        self.inputs.clear();
        self.reads.clear();
        for read in reads() {
            let definition = if is_assigned || read.block == Block::ENTRY {
                self.reaching_start(cfg, variable, read.block)
            } else {
                self.reaching_end(cfg, variable, Block::ENTRY)
            };
            self.reads.push((read.value, definition));
        }
        let mut next = 0;
        while let Some(&Merge { block, .. }) = self.merges.get(next) {
            let start = self.inputs.len();
            for &predecessor in cfg.predecessors(block) {
                let input = self.reaching_end(cfg, variable, predecessor);
                self.inputs.push(input);
            }
            self.merges[next].inputs = Span::since(start, &self.inputs);
            next += 1;
        }
        self.steps += self.inputs.len();
        self.drop_needless_merges();

        // Phis are made first, since each may be an input of any other.
        let first_carried = self.carried.len();
        for merge in self
            .merges
            .iter_mut()
            .filter(|merge| merge.outcome.is_none())
        {
            let phi = graph.create(Op::Phi, ty, merge.block, &[]);
            graph[merge.block].phis.push(phi);
            merge.outcome = Some(Definition::Value(phi));
            let inputs = self.inputs[merge.inputs.range()].iter().copied();
            self.carried
                .extend(cfg.predecessors(merge.block).iter().copied().zip(inputs));
        }
        for (_, input) in &mut self.carried[first_carried..] {
            *input = outcome(&mut self.merges, *input);
        }
        for &(read, definition) in &self.reads {
            graph.replace(read, outcome(&mut self.merges, definition).value());
        }
    }

    fn reaching_end(&mut self, cfg: &Cfg, variable: Variable, block: Block) -> Definition {
        lookup(&self.at_end, variable, block)
            .unwrap_or_else(|| self.reaching_start(cfg, variable, block))
    }

    fn reaching_start(&mut self, cfg: &Cfg, variable: Variable, mut block: Block) -> Definition {
        let definition = loop {
            if let Some(known) = lookup(&self.at_start, variable, block) {
                break known;
            }
            self.path.push(block);
            let &[predecessor] = cfg.predecessors(block) else {
                self.merges.push(Merge {
                    block,
                    inputs: Span::default(),
                    outcome: None,
                });
                break Definition::Merge(self.merges.len() as u32 - 1);
            };
            match lookup(&self.at_end, variable, predecessor) {
                Some(written) => break written,
                None => block = predecessor,
            }
        };
        self.steps += self.path.len();
        for block in self.path.drain(..) {
            self.at_start[block] = Some((variable, definition));
        }
        definition
    }

    fn drop_needless_merges(&mut self) {
        let count = self.merges.len();
        for sweep in 0..MOST_SWEEPS {
            let mut has_dropped = false;
            for step in 0..count {
                // Nested branches come undone in one direction, and nested loops in the other.
                let index = if sweep % 2 == 0 {
                    count - 1 - step
                } else {
                    step
                };
                if self.merges[index].outcome.is_some() {
                    continue;
                }
                let inputs = self.inputs[self.merges[index].inputs.range()].iter();
                let mut others = inputs
                    .map(|&input| outcome(&mut self.merges, input))
                    .filter(|&input| input != Definition::Merge(index as u32));
                let first = others.next();
                if others.all(|input| Some(input) == first) {
                    (self.merges[index].outcome, has_dropped) = (first, true);
                }
            }
            if !has_dropped {
                break;
            }
        }
    }
}

impl Definition {
    fn value(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Merge(_) => unreachable!("every merge has an outcome by now"),
        }
    }
}

#[inline]
fn lookup(known: &Known, variable: Variable, block: Block) -> Option<Definition> {
    known[block].and_then(|(owner, definition)| (owner == variable).then_some(definition))
}

/// Follows merges to what they have turned out to be, and halves the way for the next time.
fn outcome(merges: &mut [Merge], mut definition: Definition) -> Definition {
    while let Definition::Merge(index) = definition
        && let Some(next) = merges[index as usize].outcome
    {
        if let Definition::Merge(after) = next
            && let Some(further) = merges[after as usize].outcome
        {
            merges[index as usize].outcome = Some(further);
        }
        definition = next;
    }
    definition
}
