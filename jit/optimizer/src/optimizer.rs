//! The pipeline, and the buffers that it keeps between functions.

use std::fmt;
use std::time::Duration;

use tierdiff_masm::{Fault, MacroAssembler};

use crate::analysis::Cfg;
use crate::builder::{Builder, Construction};
use crate::codegen;
use crate::lir::{self, Allocator, Lir, Selector};
use crate::mir::{self, Graph, Type};
use crate::options::{Options, Passes};
use crate::passes::Pipeline;
use crate::rewrite::{Fuel, Rewrite};
use crate::target::{Abi, Compiled, Target};

/// A function that would take too much time or memory to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the function is too large to optimise")
    }
}

impl std::error::Error for TooLarge {}

/// Compiles one function after another.
pub struct Optimizer {
    abi: Abi,
    fuel: Fuel,
    graph: Graph,
    construction: Construction,
    cfg: Cfg,
    pipeline: Pipeline,
    selector: Selector,
    lir: Lir,
    allocator: Allocator,
}

impl Optimizer {
    /// An optimiser with the default options.
    pub fn new(abi: Abi) -> Self {
        Self {
            abi,
            fuel: Fuel::default(),
            graph: Graph::default(),
            construction: Construction::default(),
            cfg: Cfg::default(),
            pipeline: Pipeline::default(),
            selector: Selector::default(),
            lir: Lir::default(),
            allocator: Allocator::default(),
        }
    }

    /// Takes new options and a deliberate bug, and counts rewrites and time from zero again.
    pub fn restart(&mut self, options: Options, fault: Option<Fault>) {
        (self.fuel.options, self.fuel.fault) = (options, fault);
        self.fuel.performed.clear();
        self.allocator.time = Duration::ZERO;
    }

    /// Switches other passes off from here on.
    pub fn switch_off(&mut self, passes: Passes) {
        self.fuel.options.off = passes;
    }

    /// Takes back all rewrites but the first so many, when what was built is thrown away.
    pub fn refund(&mut self, kept: usize) {
        self.fuel.performed.truncate(kept);
    }

    /// The rewrites since the last restart, in the order in which they happened.
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.fuel.performed
    }

    /// The time that has passed in regalloc2 since the last restart.
    pub fn allocation_time(&self) -> Duration {
        self.allocator.time
    }

    /// Starts a function, and forgets the one before.
    pub fn begin(&mut self, unit: u32, parameters: impl IntoIterator<Item = Type>) -> Builder<'_> {
        let mut builder = Builder::new(&mut self.graph, &mut self.construction, &mut self.fuel);
        builder.enter(unit, self.abi.convention, parameters);
        builder
    }

    /// Adds the code of the function that has been built.
    pub fn compile(
        &mut self,
        target: &mut impl Target,
        masm: &mut MacroAssembler,
    ) -> Result<Compiled, TooLarge> {
        let Self {
            abi,
            fuel,
            graph,
            cfg,
            lir,
            ..
        } = self;
        self.construction.finish(graph, cfg)?;
        self.pipeline.run(graph, cfg, fuel);
        self.selector.select(graph, cfg, fuel, lir);
        lir::add_roots(graph, lir)?;
        self.allocator.allocate(lir, abi.registers, &fuel.options)?;
        Ok(codegen::emit(
            graph,
            lir,
            self.allocator.output(),
            abi,
            target,
            masm,
        ))
    }

    /// The MIR of the function that was just compiled, after the passes.
    pub fn mir(&self) -> impl fmt::Display {
        fmt::from_fn(|f| mir::print(f, &self.graph, &self.cfg))
    }

    /// Its LIR, with the place that each value was given.
    pub fn lir(&self) -> impl fmt::Display {
        fmt::from_fn(|f| lir::print(f, &self.graph, &self.lir, self.allocator.output()))
    }
}
