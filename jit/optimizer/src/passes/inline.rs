//! Inlining. It happens while MIR is built, so the callee's nodes are never copied.
//!
//! The front end builds the callee as it would any function. Meanwhile its returns go to the code
//! after the call, its frame states nest in the call's, and its exceptions go where the call's would.

use crate::builder::{Builder, CallSite, Variable};
use crate::mir::{Block, Type, Value};
use crate::rewrite::Rewrite;

/// This also bounds the recursion of a front end.
const MOST_DEPTH: usize = 3;
/// A callee of this size costs about as much as its call.
const SMALL: usize = 24;
const SMALL_IN_LOOP: usize = 100;
/// The most that the callees of one function may add up to.
const BUDGET: usize = 1000;

/// A call whose callee is known.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The callee.
    pub unit: u32,
    /// How many operations and variables it has.
    pub size: usize,
    /// Whether the call is likely to be repeated.
    pub is_hot: bool,
    /// The call's frame state and handler.
    pub site: CallSite,
}

struct Inlined {
    unit: u32,
    site: CallSite,
    results: Vec<Variable>,
    after: Block,
}

/// The functions that are being built.
#[derive(Default)]
pub struct Inlining {
    inlined: Vec<Inlined>,
    total_size: usize,
}

impl Inlining {
    pub fn restart(&mut self) {
        self.inlined.clear();
        self.total_size = 0;
    }

    fn wants(&self, callee: &Candidate) -> bool {
        callee.size <= if callee.is_hot { SMALL_IN_LOOP } else { SMALL }
            && self.total_size + callee.size <= BUDGET
            && self.inlined.len() < MOST_DEPTH
            && self.inlined.iter().all(|outer| outer.unit != callee.unit)
    }
}

impl Builder<'_> {
    /// The current function, and the call that it is inlined at.
    pub(crate) fn innermost(&self) -> (u32, CallSite) {
        let inlined = self.construction.inlining.inlined.last();
        inlined.map_or((self.graph.unit, CallSite::default()), |last| {
            (last.unit, last.site)
        })
    }

    /// Decides whether to inline a call. If so, the front end builds the callee from the current
    /// block on, ends all its blocks, and then calls [`Self::end_inlining`].
    pub fn begin_inlining(
        &mut self,
        callee: Candidate,
        results: impl IntoIterator<Item = Type>,
    ) -> bool {
        let is_wanted = callee.unit != self.graph.unit && self.construction.inlining.wants(&callee);
        if !(is_wanted && self.fuel.spend(Rewrite::InlineCall)) {
            return false;
        }
        let handler = callee.site.handler.or(self.innermost().1.handler);
        let inlined = Inlined {
            unit: callee.unit,
            site: CallSite {
                handler,
                ..callee.site
            },
            results: results.into_iter().map(|ty| self.variable(ty)).collect(),
            after: self.block(),
        };
        self.construction.inlining.inlined.push(inlined);
        self.construction.inlining.total_size += callee.size;
        true
    }

    /// Starts the block after the inlined call, and pushes its results.
    pub fn end_inlining(&mut self, stack: &mut Vec<Value>) {
        let inlined = self
            .construction
            .inlining
            .inlined
            .pop()
            .expect("a call is being inlined");
        self.start(inlined.after);
        stack.extend(inlined.results.into_iter().map(|result| self.get(result)));
    }

    /// Does nothing if the current function is the outermost.
    pub(crate) fn return_from_inlined(&mut self, results: &[Value]) -> bool {
        let Some(inlined) = self.construction.inlining.inlined.pop() else {
            return false;
        };
        inlined
            .results
            .iter()
            .zip(results)
            .for_each(|(&variable, &value)| self.set(variable, value));
        self.jump(inlined.after);
        self.construction.inlining.inlined.push(inlined);
        true
    }
}
