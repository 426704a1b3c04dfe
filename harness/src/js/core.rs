//! Our own JavaScript tiers as an engine.

use super::{Case, Js, Program};
use crate::core::{self, Tiers};
use crate::{Ending, Setup, TierId};
use anyhow::Result;
use tierdiff_jit_common::Rewrite;
use tierdiff_jit_js::{End, Engine, Settings, Tier};
use tierdiff_languages::js::scope::{Resolved, resolve};
use tierdiff_languages::js::{ReadError, read};
use tierdiff_reports::FunctionCounts;

pub struct JsTiers {
    engine: Engine,
    /// The latest text and its tree, since each is run on one tier after another.
    latest: Option<(String, Result<Resolved, ReadError>)>,
    functions: FunctionCounts,
}

impl Tiers for JsTiers {
    const NAME: &str = "core-js";
    type Language = Js;

    fn names() -> impl Iterator<Item = &'static str> {
        Tier::ALL.iter().map(|tier| tier.name())
    }

    /// Nothing is optimised unless it runs, so there is no program without calls.
    fn without_calls(program: &Program) -> Program {
        program.clone()
    }

    fn add_warm_up(case: &Case) -> Option<Case> {
        case.with_warm_up()
    }

    fn start() -> Result<JsTiers> {
        Ok(JsTiers {
            engine: Engine::new()?,
            latest: None,
            functions: FunctionCounts::default(),
        })
    }

    fn rewrites(&self) -> &[Rewrite] {
        self.engine.rewrites()
    }

    fn function_counts(&self) -> FunctionCounts {
        self.functions
    }

    fn run(
        &mut self,
        program: &Program,
        TierId(tier): TierId,
        settings: &Settings,
    ) -> Result<Ending> {
        let text = program.text();
        self.functions = FunctionCounts::default();
        self.latest.take_if(|latest| latest.0 != text);
        let script = match &self
            .latest
            .get_or_insert_with(|| (text.into(), read(text).map(resolve)))
            .1
        {
            Ok(script) => script,
            Err(error) => return Ok(Ending::Unsupported(error.to_string())),
        };
        let run = self.engine.run(script, Tier::ALL[tier], settings)?;
        if let End::Outside(what) = run.end {
            return Ok(Ending::Unsupported(format!("{what} is outside the subset")));
        }
        let counts = &run.statistics;
        self.functions = FunctionCounts {
            ran: counts.ran,
            proven: counts.proven,
            exited: counts.exited,
        };
        Ok(Ending::Finished {
            proven: Some(counts.has_reached_tier),
            observation: run.into_observation(),
        })
    }
}

pub fn disassemble(case: &Case, tier: &str, setup: &Setup) -> Result<String> {
    let tier = core::tier_named(tier, Tier::ALL, Tier::name)?;
    let script = resolve(read(case.text())?);
    Ok(Engine::new()?.disassemble(&script, tier, &core::settings_of(setup)?)?)
}
