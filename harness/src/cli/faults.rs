//! `tierdiff faults`.

use super::NOTHING_FOUND;
use anyhow::Result;
use std::io::Write;

/// Each fault's name and description.
#[cfg(feature = "core")]
fn catalogue() -> Result<Vec<(&'static str, &'static str)>> {
    let faults = tierdiff_jit_wasm::Fault::ALL.iter();
    Ok(faults.map(|f| (f.name(), f.description())).collect())
}

#[cfg(not(feature = "core"))]
fn catalogue() -> Result<Vec<(&'static str, &'static str)>> {
    Err(crate::engine::no_core())
}

pub(super) fn parse(name: &str) -> Result<String> {
    let names: Vec<_> = catalogue()?.into_iter().map(|(name, _)| name).collect();
    let known = names.contains(&name);
    anyhow::ensure!(known, "the faults are: {}", names.join(", "));
    Ok(name.into())
}

pub(super) fn main(output: &mut dyn Write) -> Result<u8> {
    let faults = catalogue()?;
    let width = faults.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, description) in faults {
        writeln!(output, "{name:width$}  {description}")?;
    }
    Ok(NOTHING_FOUND)
}
