//! The shape of the control flow: block order, predecessors, dominators and loops.
//!
//! Entering a function in mid-loop can give a cycle two entries, so nothing here assumes that the
//! graph is reducible.

mod dominators;
mod loops;

use std::ops::Index;

use crate::arena::{Key, Span, Table};
use crate::mir::{Block, Graph, Heaps};

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct BlockInfo {
    /// Its index in [`Cfg::order`].
    pub position: u32,
    /// Its immediate dominator. The entry is its own.
    pub dominator: Block,
    /// The part of [`Cfg::tree_order`] that it dominates, which starts with itself.
    pub subtree: Span,
    /// How many blocks the loop that it heads has, besides itself.
    pub loop_size: u32,
    pub is_loop_header: bool,
    /// The header of the innermost loop around it, apart from its own.
    pub enclosing_loop: Option<Block>,
    pub writes: Heaps,
    /// If an edge leads back to it: what may be written before control comes round again.
    pub cycle_writes: Heaps,
    predecessors: Span,
    /// Its index in the order in which the search found the blocks.
    discovery: u32,
}

#[derive(Default)]
pub struct Cfg {
    /// The blocks that can be reached, in reverse postorder.
    pub order: Vec<Block>,
    /// The same blocks in preorder of the dominator tree, with siblings as in [`Self::order`].
    pub tree_order: Vec<Block>,
    pub has_loops: bool,
    info: Table<Block, BlockInfo>,
    predecessors: Vec<Block>,
    search: Vec<Step>,
    dominators: dominators::Search,
    loops: loops::Search,
}

enum Step {
    Enter { block: Block, parent: u32 },
    Leave(Block),
}

impl Cfg {
    pub fn analyse(&mut self, graph: &mut Graph) {
        self.info.reset(
            graph.blocks.len(),
            BlockInfo {
                position: UNREACHED,
                discovery: UNREACHED,
                ..BlockInfo::default()
            },
        );
        self.order_blocks(graph);
        self.find_predecessors(graph);
        self.find_dominators();
        self.find_loops(graph);
        graph.edges_changed = false;
    }

    /// In the order of [`Self::order`], so that edges which lead back come last.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self[block].predecessors.range()]
    }

    #[inline]
    pub fn is_reached(&self, block: Block) -> bool {
        self[block].position != UNREACHED
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self[above].subtree, self[below].subtree);
        below.start.wrapping_sub(above.start) < above.len
    }

    /// The header of the innermost loop that a block is part of.
    #[inline]
    pub fn innermost_loop(&self, block: Block) -> Option<Block> {
        if self[block].is_loop_header {
            Some(block)
        } else {
            self[block].enclosing_loop
        }
    }

    /// The successor of highest rank is searched first, and so comes last.
    fn order_blocks(&mut self, graph: &Graph) {
        self.order.clear();
        self.dominators.clear();
        self.search.push(Step::Enter {
            block: Block::ENTRY,
            parent: 0,
        });
        while let Some(step) = self.search.pop() {
            match step {
                Step::Leave(block) => self.order.push(block),
                Step::Enter { block, parent } if self[block].discovery == UNREACHED => {
                    let parent = self.dominators.discover(block, parent);
                    self.info[block].discovery = parent;
                    self.search.push(Step::Leave(block));
                    let first = self.search.len();
                    self.search.extend(
                        graph[block]
                            .successors
                            .iter()
                            .map(|&block| Step::Enter { block, parent }),
                    );
                    self.search[first..].sort_unstable_by_key(
                        |&(Step::Enter { block, .. } | Step::Leave(block))| {
                            (graph[block].rank, block.index())
                        },
                    );
                }
                Step::Enter { .. } => {}
            }
        }
        self.order.reverse();
    }

    fn find_predecessors(&mut self, graph: &Graph) {
        let edges = || {
            self.order
                .iter()
                .flat_map(|&from| graph[from].successors.iter().map(move |&to| (from, to)))
        };
        edges().for_each(|(_, to)| self.info[to].predecessors.len += 1);
        let mut start = 0;
        for (position, &block) in (0..).zip(&self.order) {
            let info = &mut self.info[block];
            let count = info.predecessors.len;
            (info.position, info.predecessors) = (position, Span { start, len: 0 });
            start += count;
        }
        self.predecessors.resize(start as usize, Block::ENTRY);
        for (from, to) in edges() {
            let list = &mut self.info[to].predecessors;
            self.predecessors[list.range().end] = from;
            list.len += 1;
        }
    }
}

impl Index<Block> for Cfg {
    type Output = BlockInfo;

    #[inline]
    fn index(&self, block: Block) -> &BlockInfo {
        &self.info[block]
    }
}
