//! Running a script, and what comes of it.

use std::cell::Cell;
use std::{io, mem};

use tierdiff_jit_common::{Rewrite, Settings};
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::js::scope::Resolved;
use tierdiff_languages::observation::{Doubt, Observation, Outcome};

use crate::runtime::Vm;
use crate::{Guard, Tier, bytecode};

/// How a script ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// At its end.
    Normal,
    /// By an error of this built-in type, or by a `value` that is none.
    Thrown(&'static str),
    /// At a limit of the engine.
    Inconclusive(Doubt),
    /// At something that the subset does not have.
    Outside(String),
}

/// What the engine did in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Whether the script or any function is proven, as below.
    pub has_reached_tier: bool,
    /// The functions that ran, not counting the script itself.
    pub ran: u64,
    /// Those that ran in the tier that was asked for, or for `tiered` in more than one.
    pub proven: u64,
    /// Those whose optimised code failed a guard.
    pub exited: u64,
    /// The functions and loops that were compiled, by tier.
    pub compilations: [u64; 4],
    /// How often a frame moved to optimised code in mid-loop.
    pub loop_entries: u64,
    /// The guards that failed, by kind.
    pub exits: [u64; Guard::ALL.len()],
    /// The guards that the setting `exit` made fail.
    pub forced_exits: u64,
    /// The exits of either sort that were in an inlined function.
    pub inlined_exits: u64,
    /// How often the collector ran.
    pub collections: u64,
}

/// What a script did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The lines that it printed.
    pub lines: Vec<String>,
    /// How it ended.
    pub end: End,
    /// How many lines it had printed when its stack first overflowed. It got a RangeError for that.
    pub overflowed_at: Option<usize>,
    /// What the engine did.
    pub statistics: Statistics,
}

impl Run {
    /// What every engine has to agree with. Nothing counts from the first overflow of the stack on,
    /// since engines differ in where that happens.
    pub fn into_observation(self) -> Observation {
        let end = match self.end {
            End::Normal => Outcome::Values(Vec::new()),
            End::Thrown(kind) => Outcome::Thrown(kind.into()),
            End::Inconclusive(doubt) => Outcome::Inconclusive(doubt),
            End::Outside(_) => Outcome::Inconclusive(Doubt::Undefined),
        };
        let mut events: Vec<_> = self
            .lines
            .into_iter()
            .map(Outcome::Line)
            .chain([end])
            .map(Into::into)
            .collect();
        if let Some(line) = self.overflowed_at {
            events.insert(line, Outcome::Inconclusive(Doubt::StackExhausted).into());
        }
        Observation { events }
    }
}

/// Runs one script after another, each in a fresh realm, and maps no memory for that.
pub struct Engine(Box<Vm>);

impl Engine {
    /// Fails if the system has no memory for it.
    pub fn new() -> io::Result<Self> {
        Vm::new().map(Self)
    }

    /// Runs a script to its end.
    pub fn run(&mut self, script: &Resolved, tier: Tier, settings: &Settings) -> io::Result<Run> {
        let vm = &mut *self.0;
        vm.reset(tier, settings)?;
        let completion = bytecode::compile(vm, script).and_then(|unit| vm.run(unit));
        let end = match completion {
            Ok(_) => End::Normal,
            Err(_) => vm
                .stop
                .take()
                .unwrap_or_else(|| End::Thrown(vm.kind_of_exception())),
        };
        Ok(Run {
            lines: mem::take(&mut vm.lines),
            end,
            overflowed_at: vm.overflowed_at,
            statistics: vm.take_statistics(),
        })
    }

    /// The optimiser's rewrites in the last run, in order.
    pub fn rewrites(&self) -> &[Rewrite] {
        self.0
            .optimizer
            .as_ref()
            .map_or(&[], |optimizer| optimizer.rewrites())
    }

    /// Runs a script, and lists its bytecode and caches, and all the code that the tier made for it.
    pub fn disassemble(
        &mut self,
        script: &Resolved,
        tier: Tier,
        settings: &Settings,
    ) -> io::Result<String> {
        self.0.listing = Some(String::new());
        let ran = self.run(script, tier, settings);
        let compiled = self.0.listing.take().unwrap_or_default();
        ran?;
        let handlers = if matches!(tier, Tier::Interp | Tier::Tiered) {
            self.0.list_handlers()?
        } else {
            String::new()
        };
        Ok(self.0.list_bytecode() + &compiled + &handlers)
    }
}

impl Vm {
    fn kind_of_exception(&self) -> &'static str {
        let errors = || {
            Class::ALL
                .iter()
                .filter(|row| matches!(row.0, Class::Error(_)))
        };
        let mut prototypes = self
            .exception
            .as_object()
            .into_iter()
            .flat_map(|error| self.chain(error).skip(1));
        let class =
            prototypes.find_map(|link| errors().find(|row| self.realm.prototype(row.0) == link));
        class.map_or("value", |row| row.1)
    }

    fn take_statistics(&mut self) -> Statistics {
        let mut statistics = mem::take(&mut self.statistics);
        statistics.collections = self.heap.collections;
        for unit in self.units.iter() {
            let tiers = unit.marks.iter().filter(|mark| mark.get()).count();
            let is_proven = unit
                .marks
                .get(self.tier as usize)
                .map_or(tiers > 1, Cell::get);
            statistics.has_reached_tier |= is_proven;
            if tiers > 0 && !self.is_script(unit) {
                statistics.ran += 1;
                statistics.proven += u64::from(is_proven);
                statistics.exited += u64::from(is_proven && unit.warmth.borrow().has_exited);
            }
        }
        statistics
    }
}
