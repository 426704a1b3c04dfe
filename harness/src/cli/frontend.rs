//! The list of languages, and the bridge from a name or a file to a command's generic code.

#[cfg(feature = "core")]
use super::mutants;
use super::selection::{Openings, Selection};
use super::{corpus, engines, exec, generate, minimize, run};
use crate::corpus::Files;
use crate::minimize::Signature;
#[cfg(feature = "core")]
use crate::mutants::Hunt;
use crate::{EngineSpec, Lane, Language, Lineup, Setup};
use crate::{js::Js, pawn::Pawn, regex::Regex, wasm::Wasm};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
#[cfg(feature = "core")]
use std::{collections::BTreeMap, path::PathBuf};
use tierdiff_reports::{Check, Corpus, Exhibit};

pub(super) const LANGUAGES: &[&dyn Frontend] = &[&Wasm, &Js, &Pawn, &Regex];

pub(super) trait Frontend: Sync {
    fn name(&self) -> &'static str;
    fn extensions(&self) -> &'static [&'static str];
    fn recognises(&self, file: &Path) -> bool;
    /// Whether both are signatures of this language, and of one bug.
    fn is_same_bug(&self, left: &str, right: &str) -> bool;
    fn tier_names(&self, spec: &EngineSpec, setup: &Setup) -> Result<Vec<String>>;
    /// `None` if none of the engines works with this language.
    fn lane(&self, selection: &Selection, openings: &mut Openings)
    -> Result<Option<Box<dyn Lane>>>;
    fn run(&self, files: &[&Path], selection: &Selection, output: &mut dyn Write) -> Result<u8>;
    fn exec(&self, file: &Path, tier: &str, setup: &Setup, output: &mut dyn Write) -> Result<u8>;
    fn generate(&self, arguments: &generate::Arguments, selection: &Selection) -> Result<()>;
    fn minimize(&self, job: &minimize::Job, output: &mut dyn Write) -> Result<()>;
    fn disassemble(&self, file: &Path, tier: &str, setup: &Setup) -> Result<String>;
    fn survey(&self, spec: &EngineSpec, setup: &Setup) -> Result<engines::Survey>;
    fn publish(&self, file: &Path, selection: &Selection) -> Result<Files>;
    fn replay(
        &self,
        corpus: &Corpus,
        exhibits: &[&Exhibit],
        selection: &Selection,
    ) -> Result<Vec<Check>>;
    #[cfg(feature = "core")]
    fn hunt(&self, hunt: &mut Hunt, source: &mutants::Source<'_>, setup: &Setup) -> Result<()>;
}

impl<L: Language> Frontend for L {
    fn name(&self) -> &'static str {
        L::NAME
    }

    fn extensions(&self) -> &'static [&'static str] {
        L::EXTENSIONS
    }

    fn recognises(&self, file: &Path) -> bool {
        L::recognises(file)
    }

    fn is_same_bug(&self, left: &str, right: &str) -> bool {
        let both = || Some((Signature::parse::<L>(left)?, Signature::parse::<L>(right)?));
        both().is_some_and(|(left, right)| left.is_same_bug(&right))
    }

    fn tier_names(&self, spec: &EngineSpec, setup: &Setup) -> Result<Vec<String>> {
        let tiers = L::engine(spec, setup)?.map(|engine| engine.record().tiers.clone());
        Ok(tiers.into_iter().flatten().map(|tier| tier.name).collect())
    }

    fn lane(
        &self,
        selection: &Selection,
        openings: &mut Openings,
    ) -> Result<Option<Box<dyn Lane>>> {
        let lineup: Lineup<L> = selection.open_those_that_work(openings)?;
        Ok((!lineup.testers.is_empty()).then(|| Box::new(lineup) as _))
    }

    fn run(&self, files: &[&Path], selection: &Selection, output: &mut dyn Write) -> Result<u8> {
        run::files::<L>(files, selection, output)
    }

    fn exec(&self, file: &Path, tier: &str, setup: &Setup, output: &mut dyn Write) -> Result<u8> {
        exec::file::<L>(file, tier, setup, output)
    }

    fn generate(&self, arguments: &generate::Arguments, selection: &Selection) -> Result<()> {
        generate::files::<L>(arguments, selection)
    }

    fn minimize(&self, job: &minimize::Job, output: &mut dyn Write) -> Result<()> {
        minimize::file::<L>(job, output)
    }

    fn disassemble(&self, file: &Path, tier: &str, setup: &Setup) -> Result<String> {
        L::disassemble(&L::read_for(file, &[], &setup.host)?, tier, setup)
            .with_context(|| file.display().to_string())
    }

    fn survey(&self, spec: &EngineSpec, setup: &Setup) -> Result<engines::Survey> {
        engines::survey::<L>(spec, setup)
    }

    fn publish(&self, file: &Path, selection: &Selection) -> Result<Files> {
        crate::corpus::publish::<L>(selection.read::<L>(file)?)
            .with_context(|| file.display().to_string())
    }

    fn replay(
        &self,
        corpus: &Corpus,
        exhibits: &[&Exhibit],
        selection: &Selection,
    ) -> Result<Vec<Check>> {
        corpus::replay::language::<L>(corpus, exhibits, selection)
    }

    #[cfg(feature = "core")]
    fn hunt(&self, hunt: &mut Hunt, source: &mutants::Source<'_>, setup: &Setup) -> Result<()> {
        mutants::hunt::<L>(hunt, source, setup)
    }
}

pub(super) fn named(name: &str) -> Result<&'static dyn Frontend> {
    let found = LANGUAGES.iter().find(|language| language.name() == name);
    found.copied().with_context(|| {
        let names: Vec<_> = LANGUAGES.iter().map(|language| language.name()).collect();
        format!("the languages are: {}", names.join(", "))
    })
}

pub(super) fn has_extension(language: &dyn Frontend, file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    let mut known = language.extensions().iter();
    known.any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn of_file(file: &Path) -> Result<&'static dyn Frontend> {
    // Of two languages with one extension, the narrower comes later.
    let found = LANGUAGES
        .iter()
        .rfind(|&&l| has_extension(l, file) && l.recognises(file));
    found.copied().with_context(|| {
        let known = LANGUAGES.iter().flat_map(|language| language.extensions());
        let known = Vec::from_iter(BTreeSet::from_iter(known.copied())).join(", .");
        format!("{}: the name does not end in .{known}", file.display())
    })
}

/// The files among some paths and in the folders among them, by language and in order.
#[cfg(feature = "core")]
pub(super) fn files_by_language(paths: &[PathBuf]) -> Result<BTreeMap<&'static str, Vec<PathBuf>>> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in paths {
        let mut count = 0;
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|error| anyhow::anyhow!("{error}"))?;
            let language = match of_file(entry.path()) {
                _ if entry.path().is_dir() => continue,
                Err(_) if entry.depth() > 0 => continue,
                language => language?,
            };
            files
                .entry(language.name())
                .or_default()
                .push(entry.into_path());
            count += 1;
        }
        anyhow::ensure!(count > 0, "{}: there is no case in it", path.display());
    }
    Ok(files)
}
