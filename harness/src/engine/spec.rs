//! How a user names an engine.

use super::profile::Profile;
use crate::{Host, Model};
use anyhow::{Error, Result, ensure};
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// `NAME[:TIER,...][=PATH]`, where the name may be the path of a profile that ends in `.toml`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EngineSpec {
    /// A built-in engine, or a profile.
    pub name: String,
    /// The tiers that must run. If there are none, all that work do.
    pub tiers: Vec<String>,
    /// The engine's program or library, if it is not to be searched for.
    pub path: Option<PathBuf>,
}

impl EngineSpec {
    /// The name of our own JIT.
    pub const CORE: &str = "core";

    /// All tiers of the engine with this name, wherever it is installed.
    pub fn named(name: &str) -> EngineSpec {
        EngineSpec {
            name: name.into(),
            tiers: Vec::new(),
            path: None,
        }
    }

    /// Every engine that needs no profile from the user.
    pub fn built_in() -> impl Iterator<Item = EngineSpec> {
        let core = cfg!(feature = "core").then_some(Self::CORE);
        core.into_iter().chain(Profile::names()).map(Self::named)
    }

    pub(crate) fn profile_file(&self) -> Option<&Path> {
        is_profile(&self.name).then(|| Path::new(&self.name))
    }
}

fn is_profile(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".toml")
}

impl FromStr for EngineSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<EngineSpec> {
        // A profile's own path may have either separator in it.
        let mut ends = text.match_indices([':', '=']).map(|(at, _)| at);
        let end = match ends.clone().find(|&end| is_profile(&text[..end])) {
            Some(end) => end,
            None if is_profile(text) && Path::new(text).is_file() => text.len(),
            None => ends.next().unwrap_or(text.len()),
        };
        let (name, rest) = text.split_at(end);
        let (tiers, path) = rest
            .split_once('=')
            .map_or((rest, None), |(t, p)| (t, Some(p)));
        let tiers = tiers.strip_prefix(':').into_iter();
        let tiers: Vec<_> = tiers.flat_map(|t| t.split(',')).map(String::from).collect();
        ensure!(
            !name.is_empty() && path != Some("") && !tiers.iter().any(String::is_empty),
            "an engine is given as NAME[:TIER,...][=PATH]"
        );
        Ok(EngineSpec {
            name: name.into(),
            tiers,
            path: path.map(PathBuf::from),
        })
    }
}

impl fmt::Display for EngineSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.tiers.is_empty() {
            write!(f, ":{}", self.tiers.join(","))?;
        }
        self.path
            .iter()
            .try_for_each(|path| write!(f, "={}", path.display()))
    }
}

/// What all the engines of one command share.
#[derive(Clone, Debug)]
pub struct Setup {
    /// What starts their workers.
    pub host: Host,
    /// The name of a deliberate bug to switch on in the core.
    pub fault: Option<String>,
    /// The model that the oracle follows.
    pub model: Model,
    /// The core's settings. Without them it has its default ones, which a campaign varies.
    pub settings: Option<String>,
}

impl Setup {
    /// With no fault.
    pub fn new(host: Host) -> Setup {
        Setup {
            host,
            fault: None,
            model: Model::Usual,
            settings: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_split_into_its_parts() {
        for (text, name, tiers, path) in [
            ("jsc", "jsc", "", None),
            ("jsc:bbq,omg", "jsc", "bbq omg", None),
            ("bun=./a:b=c", "bun", "", Some("./a:b=c")),
            ("bun:omg=./bun", "bun", "omg", Some("./bun")),
            ("k=v/vm.TOML:jit=vm", "k=v/vm.TOML", "jit", Some("vm")),
        ] {
            let spec: EngineSpec = text.parse().unwrap();
            assert_eq!((&*spec.name, &*spec.tiers.join(" ")), (name, tiers));
            assert_eq!(spec.path.as_deref(), path.map(Path::new));
            assert_eq!(spec.to_string(), text);
        }
        for text in ["", "=x", "jsc=", "jsc:", "jsc:a,,b"] {
            assert!(text.parse::<EngineSpec>().is_err(), "{text}");
        }
    }
}
