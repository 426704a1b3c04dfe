//! Loop-invariant motion.
//!
//! A node that is harmless anywhere moves out from any part of a loop. A check, or a node that
//! relies on the checks before it, moves only from the start of the header, up to the first effect
//! that has to stay: there it was about to happen anyway.

use tierdiff_masm::Fault;

use crate::analysis::Cfg;
use crate::mir::{Block, Graph, Op, Value};
use crate::rewrite::{Fuel, Rewrite};

/// The most loops that one node moves out of.
const MOST_LEVELS: usize = 4;
/// A hoisted value is live in every block of its loop. In a larger one, that costs more than it saves.
const MOST_BLOCKS: u32 = 256;

pub fn run(graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
    if !cfg.has_loops {
        return;
    }
    for &block in &cfg.order {
        let Some(innermost) = cfg.innermost_loop(block) else {
            continue;
        };
        let mut is_at_start = block == innermost;
        graph.edit_block(block, |graph, value| {
            let mut header = Some(innermost);
            for level in 0..MOST_LEVELS {
                let Some(preheader) = header.and_then(|header| {
                    hoist(graph, cfg, fuel, value, header, is_at_start && level == 0)
                }) else {
                    break;
                };
                header = cfg.innermost_loop(preheader);
            }
            let destination = graph[value].block;
            if destination == block {
                is_at_start &= !graph[value].op.has_effect();
            } else {
                let nodes = &mut graph[destination].nodes;
                nodes.insert(nodes.len() - 1, value);
            }
        });
    }
}

/// Assigns a node to the block that leads into a loop, if it can move there.
fn hoist(
    graph: &mut Graph,
    cfg: &Cfg,
    fuel: &mut Fuel,
    value: Value,
    header: Block,
    is_at_start: bool,
) -> Option<Block> {
    let (op, preheader) = (graph[value].op, cfg[header].dominator);
    let written = if fuel.has_fault(Fault::HoistWritten) {
        cfg[header].writes
    } else {
        cfg[header].cycle_writes
    };
    let rewrite = match op {
        _ if op.is_pure() => Rewrite::HoistValue,
        Op::Load(access)
            if (access.is_always_valid || is_at_start) && !written.contains(access.heap) =>
        {
            Rewrite::HoistLoad
        }
        _ if is_at_start && op.is_check() => Rewrite::HoistCheck,
        Op::Divide(..) if is_at_start => Rewrite::HoistValue,
        _ => return None,
    };
    // An operand dominates its user, as the header does, so it is outside if it comes earlier.
    let is_outside = |&operand: &Value| cfg[graph[operand].block].position < cfg[header].position;
    if cfg[header].loop_size >= MOST_BLOCKS
        || graph[preheader].successors != [header]
        || !graph.split_state(value).0.iter().all(is_outside)
    {
        return None;
    }
    let state = if op == Op::Guard {
        Some(checkpoint(graph, preheader)?)
    } else {
        None
    };
    fuel.spend(rewrite).then(|| {
        if let Some(state) = state {
            graph.set_operand(value, 1, state);
        }
        graph[value].block = preheader;
        preheader
    })
}

/// The state in which a block can be left at its end.
fn checkpoint(graph: &Graph, block: Block) -> Option<Value> {
    let mut nodes = graph[block]
        .nodes
        .iter()
        .rev()
        .take_while(|&&node| !graph[node].op.writes());
    nodes.find_map(|&node| Some(graph.matching(node, Op::Checkpoint)?.0))
}
