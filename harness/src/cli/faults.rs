//! `tierdiff faults`.

use super::NOTHING_FOUND;
use crate::Model;
use anyhow::Result;
use std::io::Write;

/// Each fault's name and description.
fn catalogue() -> Vec<(&'static str, &'static str)> {
    let of_oracle = Model::FAULTS.iter().map(|&(_, name, about)| (name, about));
    #[cfg(feature = "core")]
    let of_core = tierdiff_masm::Fault::ALL.iter();
    #[cfg(feature = "core")]
    let of_core = of_core.map(|fault| (fault.name(), fault.description()));
    #[cfg(not(feature = "core"))]
    let of_core = std::iter::empty();
    of_core.chain(of_oracle).collect()
}

pub(super) fn parse(name: &str) -> Result<String> {
    let names: Vec<_> = catalogue().into_iter().map(|(name, _)| name).collect();
    let known = names.contains(&name);
    anyhow::ensure!(known, "the faults are: {}", names.join(", "));
    Ok(name.into())
}

pub(super) fn main(output: &mut dyn Write) -> Result<u8> {
    let faults = catalogue();
    let width = faults.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, description) in faults {
        writeln!(output, "{name:width$}  {description}")?;
    }
    Ok(NOTHING_FOUND)
}
