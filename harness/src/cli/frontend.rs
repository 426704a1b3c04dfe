//! The list of languages, and the bridge from a name or a file to a command's generic code.

use super::selection::{Openings, Selection};
use super::{engines, exec, generate, minimize, run};
use crate::minimize::Signature;
use crate::{EngineSpec, Lane, Language, Lineup, Setup};
use crate::{js::Js, pawn::Pawn, regex::Regex, wasm::Wasm};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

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
