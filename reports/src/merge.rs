//! Adding up shards and nights.
//!
//! A merged folder keeps a copy of each campaign that went into it. Merging it again goes back to
//! those, so the order and the grouping of merges make no difference, and nothing counts twice.

use crate::files::{Result, at};
use crate::folder::{FINDINGS, JOURNAL, MANIFEST};
use crate::{
    Batch, CaseSet, EngineRecord, Entry, FORMAT_VERSION, Fate, Finding, Folder, Manifest, Merged,
    Replay, Shard, Totals,
};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const PARTS: &str = "parts";
/// How many missing shards of one seed are named.
const MOST_NAMED: usize = 50;

/// One campaign.
struct Part {
    path: PathBuf,
    manifest: Manifest,
    totals: Totals,
}

/// Writes the sum of some folders to a new one. `same_bug` compares two signatures.
pub fn merge(
    inputs: &[PathBuf],
    out: &Path,
    same_bug: &dyn Fn(&str, &str) -> bool,
) -> Result<Folder> {
    let parts = distinct(read_parts(inputs)?)?;
    let mut manifest = Manifest {
        format: FORMAT_VERSION,
        tool_version: env!("CARGO_PKG_VERSION").into(),
        merged: Some(Merged {
            parts: parts.len(),
            seeds: Vec::from_iter(BTreeSet::from_iter(parts.iter().map(|it| it.manifest.seed))),
            missing: missing_shards(&parts)?,
        }),
        ..Manifest::default()
    };
    for engine in parts.iter().flat_map(|part| &part.manifest.engines) {
        if manifest
            .engines
            .iter()
            .all(|it| it.build() != engine.build())
        {
            manifest.engines.push(engine.clone());
        }
    }

    let mut folder = Folder::create(out, &manifest)?;
    for (position, part) in parts.iter().enumerate() {
        part.copy_to(&out.join(PARTS).join(position.to_string()))?;
    }
    let (mut entries, mut sum) = (Vec::new(), counts(&parts));
    for (part, finding, hits) in bugs(&parts, same_bug) {
        part.copy_finding(finding, out)?;
        sum.hits.insert(finding.id.clone(), hits);
        entries.push(Entry::Finding(finding.clone()));
    }
    entries.extend(replays(&parts).map(Entry::Replay));
    entries.push(Entry::Batch(sum));
    folder.append(&entries).map(|()| folder)
}

fn read_parts(inputs: &[PathBuf]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut add = |path: PathBuf| {
        let (manifest, totals) = Folder::read(&path)?;
        parts.push(Part {
            path,
            manifest,
            totals,
        });
        Ok(())
    };
    for input in inputs {
        match Folder::manifest_of(input)?.merged {
            Some(Merged { parts, .. }) => {
                (0..parts).try_for_each(|part| add(input.join(PARTS).join(part.to_string())))?
            }
            None => add(input.clone())?,
        }
    }
    Ok(parts)
}

/// Puts the campaigns in an order of their own, and keeps the furthest of each one's copies.
fn distinct(mut parts: Vec<Part>) -> Result<Vec<Part>> {
    parts.sort_by_cached_key(
        |Part {
             manifest, totals, ..
         }| {
            let progress = (totals.finished.case_count(), totals.findings.len());
            (
                manifest.seed,
                manifest.shard,
                Reverse(progress),
                format!("{manifest:?}{totals:?}"),
            )
        },
    );
    let mut kept: Vec<Part> = Vec::new();
    for part in parts {
        match kept.iter().find(|other| other.shares_cases_with(&part)) {
            None => kept.push(part),
            Some(other) if other.manifest.mismatch(&part.manifest).is_none() => {}
            Some(other) => {
                return part.refuse(format!("it and {} ran some of the same cases on the same tiers, which would count twice", other.path.display()));
            }
        }
    }
    Ok(kept)
}

/// Also refuses shards of one campaign that did not draw from the same cases.
fn missing_shards(parts: &[Part]) -> Result<Vec<String>> {
    let mut campaigns = BTreeMap::<_, Vec<&Part>>::new();
    for part in parts.iter().filter(|part| part.manifest.shard.count > 1) {
        let Manifest {
            seed,
            shard,
            engines,
            ..
        } = &part.manifest;
        let roles = Vec::from_iter(engines.iter().map(EngineRecord::role));
        campaigns
            .entry((*seed, shard.count, roles))
            .or_default()
            .push(part);
    }
    let mut sentences = Vec::new();
    for ((seed, count, _), shards) in campaigns {
        let first = shards[0];
        if let Some(odd) = shards
            .iter()
            .find(|it| it.manifest.generators != first.manifest.generators)
        {
            return odd.refuse(format!(
                "its generator options differ from those of {}, a shard of the same campaign",
                first.path.display()
            ));
        }
        let present = BTreeSet::from_iter(shards.iter().map(|it| it.manifest.shard.index));
        let missing = (0..count).filter(|index| !present.contains(index));
        let mut names = Vec::from_iter(
            missing
                .take(MOST_NAMED)
                .map(|index| Shard { count, index }.to_string()),
        );
        let unnamed = count as usize - present.len() - names.len();
        names.extend((unnamed > 0).then(|| format!("and {unnamed} more")));
        if !names.is_empty() {
            sentences.push(format!(
                "missing shards of seed {seed}: {}",
                names.join(", ")
            ));
        }
    }
    Ok(sentences)
}

/// The sum, without hits. Each part's cases take the positions after those of the one before.
fn counts(parts: &[Part]) -> Batch {
    let mut sum = Batch::default();
    for part in parts {
        let mut batch = part.totals.finished.clone();
        for (language, cases) in &mut batch.cases {
            let start = sum.cases.get(language).map_or(0, CaseSet::count);
            let count = std::mem::take(cases).count();
            cases.insert(start..start + count);
        }
        batch.hits.clear();
        sum.merge(&batch);
    }
    sum
}

/// Each bug once, by the most urgent finding that shows it on the most tiers, with all its hits.
fn bugs<'a>(
    parts: &'a [Part],
    same_bug: &dyn Fn(&str, &str) -> bool,
) -> Vec<(&'a Part, &'a Finding, u64)> {
    let findings = parts
        .iter()
        .flat_map(|part| part.totals.findings.iter().map(move |it| (part, it)));
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|&(_, it)| {
        (
            it.provisional,
            it.status,
            Reverse(it.tiers.len()),
            it.signature.len(),
            &it.signature,
        )
    });
    let mut bugs: Vec<(_, &Finding, _)> = Vec::new();
    for (part, finding) in findings {
        let is_same = |other: &Finding| {
            other.id == finding.id || same_bug(&other.signature, &finding.signature)
        };
        match bugs.iter_mut().find(|(_, other, _)| is_same(other)) {
            Some((.., hits)) => *hits += part.totals.hits(finding),
            None => bugs.push((part, finding, part.totals.hits(finding))),
        }
    }
    bugs.sort_by(|(_, a, _), (_, b, _)| a.first_cpu_seconds.total_cmp(&b.first_cpu_seconds));
    bugs
}

/// A known bug is gone only if it reproduces nowhere.
fn replays(parts: &[Part]) -> impl Iterator<Item = Replay> {
    let mut fates = BTreeMap::<&String, &Fate>::new();
    for (signature, fate) in parts.iter().flat_map(|part| &part.totals.replays) {
        let firmest = fates.entry(signature).or_insert(fate);
        *firmest = fate.min(firmest);
    }
    fates.into_iter().map(|(signature, fate)| Replay {
        signature: signature.clone(),
        fate: fate.clone(),
    })
}

impl Part {
    fn refuse<T>(&self, why: String) -> Result<T> {
        at(&self.path, |_| Err(why.into()))
    }

    fn shares_cases_with(&self, other: &Part) -> bool {
        let (own, theirs) = (&self.manifest, &other.manifest);
        let is_shared = |a: &EngineRecord, b: &EngineRecord| {
            a.build() == b.build()
                && own.generators.get(&a.language) == theirs.generators.get(&a.language)
                && a.tiers
                    .iter()
                    .any(|tier| b.tiers.iter().any(|it| it.name == tier.name))
        };
        own.seed == theirs.seed
            && own.shard.overlaps(theirs.shard)
            && own
                .engines
                .iter()
                .any(|a| theirs.engines.iter().any(|b| is_shared(a, b)))
    }

    fn copy_to(&self, out: &Path) -> Result<()> {
        at(out, |out| Ok(fs::create_dir_all(out)?))?;
        for name in [MANIFEST, JOURNAL] {
            copy(&self.path.join(name), &out.join(name))?;
        }
        self.totals
            .findings
            .iter()
            .try_for_each(|finding| self.copy_finding(finding, out))
    }

    fn copy_finding(&self, finding: &Finding, out: &Path) -> Result<()> {
        let [from, to] = [&self.path, out].map(|root| root.join(FINDINGS).join(&finding.id));
        at(&to, |to| Ok(fs::create_dir_all(to)?))?;
        let entries: Vec<_> = at(&from, |from| {
            Ok(fs::read_dir(from)?.collect::<std::io::Result<_>>()?)
        })?;
        // A link could lead to any file of this machine, and a report gets published.
        let files = entries
            .iter()
            .filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()));
        files
            .into_iter()
            .try_for_each(|file| copy(&file.path(), &to.join(file.file_name())))
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let contents = at(from, |from| Ok(fs::read(from)?))?;
    at(to, |to| Ok(fs::write(to, contents)?))
}
