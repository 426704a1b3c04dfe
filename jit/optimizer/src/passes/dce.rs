//! Dead code: values that no effect depends on, and jumps that lead nowhere new.

use std::mem;

use tierdiff_masm::Fault;

use crate::analysis::Cfg;
use crate::arena::Table;
use crate::mir::{Graph, Op, Value};
use crate::rewrite::{Fuel, Rewrite};

#[derive(Default)]
pub struct Liveness {
    is_live: Table<Value, bool>,
    /// For each phi, its index in its block.
    columns: Table<Value, u32>,
    pending: Vec<Value>,
}

impl Liveness {
    pub fn run(&mut self, graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
        self.mark(graph, cfg, fuel);
        // Dead values can use each other in a cycle, so they all go at once.
        let mut values = cfg
            .order
            .iter()
            .flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
        if values.any(|&value| !self.is_live[value]) && fuel.spend(Rewrite::DeadValues) {
            self.sweep(graph, cfg);
        }
        merge_blocks(graph, cfg, fuel);
    }

    fn mark(&mut self, graph: &Graph, cfg: &Cfg, fuel: &Fuel) {
        self.is_live.reset(graph.nodes.len(), false);
        self.columns.resize(graph.nodes.len(), 0);
        for &block in &cfg.order {
            (0..)
                .zip(&graph[block].phis)
                .for_each(|(column, &phi)| self.columns[phi] = column);
            self.pending.extend(graph[block].nodes.iter().filter(
                |&&value| match graph[value].op {
                    Op::Divide(..) | Op::Truncate(..) if fuel.has_fault(Fault::DeadTrap) => false,
                    op => op.has_effect(),
                },
            ));
        }
        while let Some(value) = self.pending.pop() {
            if mem::replace(&mut self.is_live[value], true) {
                continue;
            }
            match graph[value].op {
                Op::Jump => {}
                Op::Phi => {
                    let (column, predecessors) = (
                        self.columns[value] as usize,
                        cfg.predecessors(graph[value].block),
                    );
                    self.pending.extend(
                        predecessors
                            .iter()
                            .map(|&from| graph.operand(graph.terminator(from), column)),
                    );
                }
                _ => self.pending.extend(graph.operands(value)),
            }
        }
    }

    fn sweep(&self, graph: &mut Graph, cfg: &Cfg) {
        for &block in &cfg.order {
            graph[block].nodes.retain(|&value| self.is_live[value]);
            for index in 0..graph[block].phis.len() {
                let phi = graph[block].phis[index];
                if !self.is_live[phi] {
                    graph.remove(phi);
                }
            }
            if !graph[block].phis.is_empty() {
                graph.prune_phis(block, cfg.predecessors(block));
            }
        }
    }
}

fn merge_blocks(graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
    for &block in &cfg.order {
        while let [next] = graph[block].successors[..]
            && cfg.predecessors(next).len() == 1
            && graph[next].phis.is_empty()
            && fuel.spend(Rewrite::MergeBlocks)
        {
            let mut merged = mem::take(&mut graph[next]);
            merged
                .nodes
                .iter()
                .for_each(|&value| graph[value].block = block);
            graph[block].nodes.pop();
            graph[block].nodes.append(&mut merged.nodes);
            mem::swap(&mut graph[block].successors, &mut merged.successors);
            merged.successors.clear();
            graph[next] = merged;
            graph.edges_changed = true;
        }
    }
}
