//! Our own JIT as an engine.

use super::{Pawn, Program};
use crate::core::{self, Tiers};
use crate::{Ending, Setup, TierId};
use anyhow::Result;
use tierdiff_jit_common::Rewrite;
use tierdiff_jit_pawn::{Error, Runtime, Settings, Tier};
use tierdiff_languages::pawn::Verified;

pub struct PawnTiers {
    runtime: Runtime,
    /// The last file, which the next tier is likely to be given too.
    loaded: Option<(Vec<u8>, Verified)>,
}

impl Tiers for PawnTiers {
    const NAME: &str = "core-pawn";
    type Language = Pawn;

    fn names() -> impl Iterator<Item = &'static str> {
        Tier::ALL.iter().map(|tier| tier.name())
    }

    /// Without a `main`, a plugin is compiled and nothing runs.
    fn without_calls(program: &Program) -> Program {
        let Ok(plugin) = Verified::load(&program.smx) else {
            return program.clone();
        };
        let mut plugin = plugin.into_plugin();
        plugin.publics.clear();
        Program::of(plugin.encode())
    }

    fn start() -> Result<PawnTiers> {
        Ok(PawnTiers {
            runtime: Runtime::new()?,
            loaded: None,
        })
    }

    fn rewrites(&self) -> &[Rewrite] {
        self.runtime.rewrites()
    }

    fn run(
        &mut self,
        program: &Program,
        TierId(tier): TierId,
        settings: &Settings,
    ) -> Result<Ending> {
        let known = self.loaded.take().filter(|(smx, _)| *smx == program.smx);
        let load = || Verified::load(&program.smx).map(|plugin| (program.smx.clone(), plugin));
        let (_, plugin) = match known.map_or_else(load, Ok) {
            Ok(loaded) => self.loaded.insert(loaded),
            Err(error) => return Ok(Ending::Unsupported(error.to_string())),
        };
        let tier = Tier::ALL[tier];
        match self.runtime.run(plugin, tier, settings) {
            Ok(run) => Ok(Ending::Finished {
                observation: program.observe(&run),
                proven: Some(self.runtime.ran_in() == Some(tier)),
            }),
            Err(Error::TooLarge(why)) => Ok(Ending::Unsupported(why.to_string())),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn disassemble(plugin: &Verified, tier: &str, setup: &Setup) -> Result<String> {
    let tier = core::tier_named(tier, Tier::ALL, Tier::name)?;
    let settings = core::settings_of(setup)?;
    Ok(tierdiff_jit_pawn::disassemble(plugin, tier, &settings)?)
}
