//! Natural loops, and what they write. Inner loops are found first, and then count as one block.

use super::Cfg;
use crate::arena::Table;
use crate::mir::{Block, Graph, Heaps};

#[derive(Default)]
pub struct Search {
    /// The header of some loop around each block, among those found so far.
    absorbed_by: Table<Block, Option<Block>>,
    pending: Vec<Block>,
}

impl Search {
    fn outermost(&mut self, mut block: Block) -> Block {
        while let Some(header) = self.absorbed_by[block] {
            self.absorbed_by[block] = self.absorbed_by[header].or(Some(header));
            block = header;
        }
        block
    }
}

impl Cfg {
    pub(super) fn find_loops(&mut self, graph: &Graph) {
        self.has_loops = false;
        if self.order.len() == 1 {
            return;
        }
        self.loops.absorbed_by.reset(graph.blocks.len(), None);
        for position in (0..self.order.len()).rev() {
            let block = self.order[position];
            let writes = graph[block]
                .nodes
                .iter()
                .map(|&value| graph.heaps_written(value));
            self.info[block].writes = writes.fold(Heaps::NONE, Heaps::union);
            for &from in &self.predecessors[self[block].predecessors.range()] {
                if self.dominates(block, from) {
                    self.loops.pending.push(from);
                } else if self[from].position as usize > position {
                    // A cycle with a second entry is not looked into.
                    self.info[block].cycle_writes = Heaps::ALL;
                }
            }
            if !self.loops.pending.is_empty() {
                self.gather_loop(block);
            }
        }
    }

    fn gather_loop(&mut self, header: Block) {
        let mut writes = self[header].writes.union(self[header].cycle_writes);
        let mut size = 0;
        while let Some(block) = self.loops.pending.pop() {
            let block = self.loops.outermost(block);
            if block != header {
                self.loops.absorbed_by[block] = Some(header);
                let info = &mut self.info[block];
                info.enclosing_loop = Some(header);
                size += 1 + info.loop_size;
                writes = writes.union(info.writes).union(info.cycle_writes);
                self.loops
                    .pending
                    .extend(&self.predecessors[info.predecessors.range()]);
            }
        }
        (
            self.info[header].is_loop_header,
            self.info[header].cycle_writes,
        ) = (true, writes);
        (self.info[header].loop_size, self.has_loops) = (size, true);
    }
}
