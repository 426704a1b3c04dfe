//! The passes over MIR, and the order in which they run.

mod algebra;
mod dce;
mod evaluate;
mod fold;
mod gvn;
mod inline;
mod licm;
mod loads;
mod ranges;
mod strength;

use std::fmt;

pub use self::evaluate::evaluate;
pub use self::inline::{Candidate, Inlining};
use crate::analysis::Cfg;
use crate::mir::{self, Graph};
use crate::rewrite::{Fuel, Pass};

/// The buffers of the passes that need any.
#[derive(Default)]
pub struct Pipeline {
    gvn: gvn::Numbering,
    loads: loads::Loads,
    ranges: ranges::Ranges,
    dce: dce::Liveness,
}

impl Pipeline {
    pub fn run(&mut self, graph: &mut Graph, cfg: &mut Cfg, fuel: &mut Fuel) {
        verify(graph, cfg, fuel, "construction");
        // A branch that is decided leaves phis of one value behind.
        let blocks = cfg.order.len();
        if self.run_pass(Pass::Fold, graph, cfg, fuel) && cfg.order.len() < blocks {
            self.run_pass(Pass::Fold, graph, cfg, fuel);
        }
        // Each pass tells whether it made a rewrite, which may give an earlier one more to do.
        let mut run = |pass| self.run_pass(pass, graph, cfg, fuel);
        run(Pass::Gvn);
        if run(Pass::Loads) {
            run(Pass::Fold);
            run(Pass::Gvn);
        }
        if run(Pass::Ranges) {
            run(Pass::Fold);
        }
        if run(Pass::Strength) {
            run(Pass::Gvn);
        }
        run(Pass::Licm);
        run(Pass::Dce);
    }

    fn run_pass(&mut self, pass: Pass, graph: &mut Graph, cfg: &mut Cfg, fuel: &mut Fuel) -> bool {
        if !fuel.allows(pass) {
            return false;
        }
        let before = fuel.performed.len();
        match pass {
            Pass::Fold => fold::run(graph, cfg, fuel),
            Pass::Gvn => self.gvn.run(graph, cfg, fuel),
            Pass::Loads => self.loads.run(graph, cfg, fuel),
            Pass::Ranges => self.ranges.run(graph, cfg, fuel),
            Pass::Strength => strength::run(graph, cfg, fuel),
            Pass::Licm => licm::run(graph, cfg, fuel),
            Pass::Dce => self.dce.run(graph, cfg, fuel),
            Pass::Inline | Pass::Select => {
                unreachable!("{pass:?} does not start from MIR and end in it")
            }
        }
        if graph.edges_changed {
            cfg.analyse(graph);
        }
        verify(graph, cfg, fuel, pass.name());
        fuel.performed.len() > before
    }
}

fn verify(graph: &Graph, cfg: &Cfg, fuel: &Fuel, stage: &str) {
    if fuel.options.verify
        && let Err(complaint) = mir::verify(graph, cfg)
    {
        panic!(
            "after {stage}, {complaint}\n{}",
            fmt::from_fn(|f| mir::print(f, graph, cfg))
        );
    }
}
