//! `tierdiff corpus add`.

use crate::cli::NOTHING_FOUND;
use crate::cli::frontend;
use crate::cli::selection::Selection;
use crate::{EngineSpec, Host, Setup};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use tierdiff_reports::{Corpus, Exhibit, Folder};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The folders of findings, as in tierdiff-out/1/findings/ID, or the files of cases
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The corpus, which is made if it does not exist
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// The case's name, without an extension [default: that of the finding or the file]
    #[arg(long)]
    name: Option<String>,
    /// The group that it belongs to
    #[arg(long, value_name = "NAME", default_value = "bugs")]
    suite: String,
    /// What it is about [default: a finding's signature]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Where it came from [default: a finding's campaign and case]
    #[arg(long, value_name = "TEXT")]
    origin: Option<String>,
    /// The engines and versions that get it wrong [default: a finding's]
    #[arg(long, value_name = "TEXT")]
    wrong_in: Option<String>,
    /// The tiers in which they do [default: a finding's]
    #[arg(long, value_name = "TEXT")]
    tiers: Option<String>,
    /// The engines and versions that get it right
    #[arg(long, value_name = "TEXT")]
    right_in: Option<String>,
    /// An engine with the compiler that a file needs, as in sourcepawn=./bin
    #[arg(long = "engine", value_name = "E")]
    engines: Vec<EngineSpec>,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    ensure!(
        arguments.name.is_none() || arguments.paths.len() == 1,
        "--name takes one case at a time"
    );
    let selection = Selection {
        specs: arguments.engines.clone(),
        setup: Setup::new(host),
    };
    // One bad file leaves the corpus as it was.
    let mut additions = Vec::new();
    for path in &arguments.paths {
        let (file, mut exhibit) = match path.is_dir() {
            true => of_finding(path).with_context(|| path.display().to_string())?,
            false => (path.clone(), Exhibit::default()),
        };
        let language = frontend::of_file(&file)?;
        let files = language.publish(&file, &selection)?;
        let own_name = || path.file_stem().unwrap_or_default().to_string_lossy();
        let name = arguments.name.as_deref().map_or_else(own_name, Into::into);
        exhibit.file = format!("{}/{name}.{}", language.name(), files.extension);
        (exhibit.language, exhibit.suite) = (language.name().into(), arguments.suite.clone());
        for (cell, given) in [
            (&mut exhibit.title, &arguments.title),
            (&mut exhibit.origin, &arguments.origin),
            (&mut exhibit.wrong_in, &arguments.wrong_in),
            (&mut exhibit.tiers, &arguments.tiers),
            (&mut exhibit.right_in, &arguments.right_in),
        ] {
            given.iter().for_each(|text| cell.clone_from(text));
        }
        additions.push((exhibit, files));
    }
    let mut corpus = Corpus::open_for_adding(&arguments.to)?;
    for (exhibit, files) in additions {
        let (exhibit, is_new) = corpus.add(exhibit, &files.case, files.output.as_deref())?;
        let news = if is_new {
            "added"
        } else {
            "it is there already, as"
        };
        writeln!(
            output,
            "{news} {}",
            arguments.to.join(&exhibit.file).display()
        )?;
        corpus.save()?;
    }
    Ok(NOTHING_FOUND)
}

/// The reproducer of the finding in a folder, and what its campaign knows of it.
fn of_finding(folder: &Path) -> Result<(PathBuf, Exhibit)> {
    let folder = folder.canonicalize()?;
    let campaign = folder
        .ancestors()
        .nth(2)
        .filter(|it| Folder::holds_campaign(it));
    let campaign =
        campaign.context("it is no finding: those are the folders in a campaign's findings/")?;
    let (manifest, totals) = Folder::read(campaign)?;
    let finding = totals.findings.iter().find(|it| folder.ends_with(&it.id));
    let finding = finding.context("its campaign has no such finding")?;
    let builds = manifest
        .engines
        .iter()
        .filter(|it| (&it.language, &it.name) == (&finding.language, &finding.engine));
    let builds = Vec::from_iter(builds.map(|it| format!("{} {}", it.name, it.version)));
    let case = finding
        .first_case
        .map(|case| format!(", case {case}"))
        .unwrap_or_default();
    let exhibit = Exhibit {
        title: finding.signature.clone(),
        origin: format!(
            "tierdiff {}, {}{case}",
            manifest.tool_version,
            manifest.origin()
        ),
        wrong_in: builds.join(", "),
        tiers: finding.tiers.join(", "),
        settings: finding.settings.clone(),
        ..Exhibit::default()
    };
    Ok((campaign.join(&finding.reproducer), exhibit))
}
