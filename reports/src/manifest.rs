//! `campaign.toml`: what a campaign was asked to do, and on what.

use crate::Shard;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The version of a campaign's folder, journal included. Later releases read all earlier versions.
pub const FORMAT_VERSION: u32 = 1;

/// What a campaign was asked to do, and on what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The [`FORMAT_VERSION`] of the release that wrote it.
    pub format: u32,
    /// That release.
    pub tool_version: String,
    /// With a case's number and the generator's options, this fixes the case.
    pub seed: u64,
    /// Which of the cases are its own.
    #[serde(default)]
    pub shard: Shard,
    /// How many cases were asked for, in each language and over all shards.
    pub cases: Option<u64>,
    /// How many seconds were asked for.
    pub seconds: Option<f64>,
    /// How many cases ran at a time.
    pub jobs: usize,
    /// The arguments of `tierdiff fuzz` that chose its languages, engines and known bugs.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// The processor's architecture.
    pub architecture: String,
    /// The processor's features, as the kernel names them.
    pub cpu_features: String,
    /// The generator's options, by language.
    pub generators: toml::Table,
    /// One for each language of each engine.
    pub engines: Vec<EngineRecord>,
    /// What went into it, if it is a sum of campaigns. Its seed and options then mean nothing.
    pub merged: Option<Merged>,
}

/// The campaigns that a report adds up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    /// How many there are. They lie in `parts/0`, `parts/1`, ...
    pub parts: usize,
    /// Their seeds.
    pub seeds: Vec<u64>,
    /// A sentence for each seed that lacks some of its shards.
    pub missing: Vec<String>,
}

impl Manifest {
    /// Which cases these are, in a few words.
    pub fn origin(&self) -> String {
        match (&self.merged, self.shard.count) {
            (Some(Merged { parts, seeds, .. }), _) => match seeds[..] {
                [seed] => format!("seed {seed}, folders merged: {parts}"),
                _ => format!("{} seeds, folders merged: {parts}", seeds.len()),
            },
            (None, 1) => format!("seed {}", self.seed),
            (None, _) => format!("seed {}, shard {}", self.seed, self.shard),
        }
    }

    /// What a reader has to know before trusting the counts.
    pub fn warnings(&self) -> &[String] {
        self.merged.as_ref().map_or(&[], |merged| &merged.missing)
    }

    /// The first thing that keeps `other` from running the same cases on the same tiers.
    pub fn mismatch(&self, other: &Manifest) -> Option<String> {
        let engines = |it: &Manifest| Vec::from_iter(it.engines.iter().map(EngineRecord::summary));
        let options = |it: &Manifest| toml::Value::from(it.generators.clone()).to_string();
        [
            ("seed", self.seed.to_string(), other.seed.to_string()),
            ("shard", self.shard.to_string(), other.shard.to_string()),
            (
                "engines",
                engines(self).join("; "),
                engines(other).join("; "),
            ),
            ("generator options", options(self), options(other)),
        ]
        .into_iter()
        .find(|(_, own, theirs)| own != theirs)
        .map(|(what, own, theirs)| format!("its {what}: {own}\nnow: {theirs}"))
    }
}

impl EngineRecord {
    /// All that its results depend on, wherever it is installed.
    fn summary(&self) -> String {
        let tiers = Vec::from_iter(self.tiers.iter().map(|tier| tier.name.as_str()));
        format!("{} in {}", self.build(), tiers.join(","))
    }

    /// The same without its tiers.
    pub(crate) fn build(&self) -> String {
        format!("{} {}", self.role(), self.version)
    }

    /// The same without its version.
    pub(crate) fn role(&self) -> String {
        let options = self
            .arguments
            .chunks(2)
            .filter(|pair| pair[0] != "--engine");
        let mut words = vec![&*self.language, &self.name];
        words.extend(options.flatten().map(String::as_str));
        words.join(" ")
    }
}

/// An engine, as it runs one language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EngineRecord {
    /// What tables and reports call it.
    pub name: String,
    /// The name of the compiler inside it: engines of one family share their bugs.
    pub family: String,
    /// The language.
    pub language: String,
    /// Its own account of its version.
    pub version: String,
    /// Its program or library.
    pub path: Option<String>,
    /// The arguments that make `tierdiff run` choose it.
    pub arguments: Vec<String>,
    /// Its tiers, from the lowest.
    pub tiers: Vec<TierRecord>,
}

/// A tier, with all that it takes to reach it without tierdiff.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TierRecord {
    /// Its name.
    pub name: String,
    /// The program and its arguments, where `{file}` stands for the file to run. A library has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// How a run is shown to have been in this tier, if there is a way.
    pub proof: Option<String>,
    /// Environment variables for the command.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, String>,
    /// What a library is configured with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
}
