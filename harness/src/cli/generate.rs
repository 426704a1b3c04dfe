//! `tierdiff gen`.

use super::NOTHING_FOUND;
use super::frontend::{self, Frontend};
use super::selection::Selection;
use crate::{EngineSpec, Host, Language, Setup};
use anyhow::{Context, Result};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use std::fs;
use std::path::PathBuf;
use tierdiff_reports::write_new;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The language
    #[arg(long, value_name = "L", default_value = "wasm", value_parser = frontend::named)]
    lang: &'static dyn Frontend,
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// File i is case i of a campaign with this seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Make each case from at most this many bytes of choices, and so smaller than a campaign's
    #[arg(long, value_name = "BYTES")]
    choices: Option<usize>,
    /// The folder for 0.EXT, 1.EXT, ...; no file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Use only what this engine accepts, as a campaign on it does; may be repeated [default: core]
    #[arg(long = "engine", value_name = "E")]
    engines: Vec<EngineSpec>,
}

pub(super) fn main(arguments: Arguments, host: Host) -> Result<u8> {
    let selection = Selection {
        specs: arguments.engines.clone(),
        setup: Setup::new(host),
    };
    arguments.lang.generate(&arguments, &selection)?;
    Ok(NOTHING_FOUND)
}

pub(super) fn files<L: Language>(arguments: &Arguments, selection: &Selection) -> Result<()> {
    let Arguments {
        count, seed, out, ..
    } = arguments;
    let options = match selection.specs.is_empty() {
        true => L::core_options(),
        false => selection.open::<L>()?.options,
    };
    fs::create_dir_all(out).with_context(|| out.display().to_string())?;
    (0..*count).into_par_iter().try_for_each(|number| {
        let mut choices = tierdiff_generators::choices(*seed, number);
        choices.truncate(arguments.choices.unwrap_or(usize::MAX));
        let case = L::generate(&choices, &options)?;
        let (extension, contents) = L::write(&case)?;
        let path = out.join(format!("{number}.{extension}"));
        write_new(&path, &contents).with_context(|| path.display().to_string())
    })
}
