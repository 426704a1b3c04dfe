//! `campaign.toml`: what a campaign was asked to do, and on what.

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
    /// How many cases were asked for.
    pub cases: Option<u64>,
    /// How many seconds were asked for.
    pub seconds: Option<f64>,
    /// How many cases ran at a time.
    pub jobs: usize,
    /// The processor's architecture.
    pub architecture: String,
    /// The processor's features, as the kernel names them.
    pub cpu_features: String,
    /// The generator's options, by language.
    pub generators: toml::Table,
    /// One for each language of each engine.
    pub engines: Vec<EngineRecord>,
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
