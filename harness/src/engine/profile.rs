//! Profiles: what it takes to reach each tier of a real engine, as TOML data.

use super::EngineSpec;
use crate::{Host, Process};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tierdiff_reports::{EngineRecord, TierRecord};

macro_rules! built_in {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*]
    };
}

const BUILT_IN: &[(&str, &str)] = built_in!(
    "jsc",
    "bun",
    "spidermonkey",
    "node",
    "deno",
    "wasmtime",
    "sourcepawn"
);
const MAX_PROFILE_BYTES: u64 = 1 << 20;
const QUESTION_LIMIT: Duration = Duration::from_secs(5);
pub const FILE: &str = "{file}";
const FLAGS: &str = "{flags}";

/// How the harness talks to an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Driver {
    /// A JavaScript shell that stays alive and runs our driver script.
    Shell,
    /// A command that is started for each case, and prints its results.
    Command,
    /// wasmtime's C library.
    Wasmtime,
    /// SourcePawn's spshell, with the spcomp beside it.
    Sourcepawn,
}

/// A profile's file. `docs/extending.md` describes each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    extends: Option<String>,
    name: Option<String>,
    family: Option<String>,
    pub driver: Option<Driver>,
    programs: Option<Vec<String>>,
    arguments: Option<Vec<String>>,
    version_command: Option<Vec<String>>,
    pub result: Option<String>,
    #[serde(rename = "script")]
    hooks: Option<Hooks>,
    environment: BTreeMap<String, String>,
    offline_environment: BTreeMap<String, String>,
    #[serde(rename = "tier")]
    tiers: Vec<TierProfile>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TierProfile {
    name: String,
    language: Option<String>,
    since: Option<Version>,
    before: Option<Version>,
    pub flags: Vec<String>,
    environment: BTreeMap<String, String>,
    pub settings: BTreeMap<String, String>,
    pub probe: Option<String>,
    pub import_probe: Option<String>,
    pub import_probe_returns: Option<bool>,
    pub inline_probe: Option<String>,
    pub warm_up: u8,
}

/// What an engine needs for scripts, whatever the tier. A build may lack any of the JavaScript here.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    /// Keeps the function `f` out of the optimising tiers.
    never_optimize: Option<String>,
    /// Keeps the function `f` from being inlined.
    never_inline: Option<String>,
    /// Each is true until a script has turned off an optimisation for the whole process.
    protectors: Vec<String>,
    /// What has to come before a file for the engine to take it as a module.
    pub module_flag: Option<String>,
}

/// The first dotted number in a text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Version(Vec<u64>);

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = dotted_number(&text).ok_or("a version is a dotted number, such as 18.2")?;
        let mut parts: Vec<_> = number.split('.').map_while(|n| n.parse().ok()).collect();
        while parts.pop_if(|last| *last == 0).is_some() {}
        Ok(Version(parts))
    }
}

fn dotted_number(text: &str) -> Option<&str> {
    let words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut numbers = words
        .map(|word| word.trim_matches('.'))
        .filter(|w| !w.is_empty());
    let dotted = numbers.clone().find(|number| number.contains('.'));
    dotted.or_else(|| numbers.next())
}

/// A profile, fitted to one program or library and one language.
pub struct Installed {
    pub record: EngineRecord,
    /// In the order of the record's tiers.
    pub tiers: Vec<TierProfile>,
    /// The variables that keep the engine off the network, without which it is never started.
    pub offline: Vec<String>,
    pub hooks: Hooks,
}

impl Profile {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    pub fn load(spec: &EngineSpec) -> Result<Profile> {
        match spec.profile_file() {
            Some(file) => Self::read(file).with_context(|| file.display().to_string()),
            None => Self::built_in(&spec.name),
        }
    }

    fn built_in(name: &str) -> Result<Profile> {
        let Some((_, text)) = BUILT_IN.iter().find(|profile| profile.0 == name) else {
            let names: Vec<_> = EngineSpec::built_in().map(|spec| spec.name).collect();
            let names = names.join(", ");
            bail!("no engine is named `{name}`; there are {names}, and profiles that end in .toml");
        };
        Ok(toml::from_str(text)?)
    }

    fn read(file: &Path) -> Result<Profile> {
        let mut text = String::new();
        let mut start = std::fs::File::open(file)?.take(MAX_PROFILE_BYTES);
        start.read_to_string(&mut text)?;
        ensure!(start.limit() > 0, "a profile must be under 1 MiB");
        let mut profile: Profile = toml::from_str(&text)?;
        // A program given by its path is found from the profile, wherever tierdiff is started.
        let folder = file.parent().unwrap_or(Path::new(""));
        for program in profile.programs.iter_mut().flatten() {
            if program.contains('/') {
                *program = folder.join(&program).display().to_string();
            }
        }
        if let Some(base) = &profile.extends {
            profile = Self::built_in(base)?.extended_by(profile);
        }
        let stem = file.file_stem().unwrap_or_default();
        profile.name.get_or_insert(stem.display().to_string());
        profile.check()?;
        Ok(profile)
    }

    fn extended_by(mut self, other: Profile) -> Profile {
        let key = |tier: &TierProfile| (tier.name.clone(), tier.language().to_owned());
        self.tiers
            .retain(|old| !other.tiers.iter().any(|new| key(new) == key(old)));
        self.tiers.extend(other.tiers);
        self.environment.extend(other.environment);
        self.offline_environment.extend(other.offline_environment);
        Profile {
            name: other.name.or(self.name),
            family: other.family.or(self.family),
            driver: other.driver.or(self.driver),
            programs: other.programs.or(self.programs),
            arguments: other.arguments.or(self.arguments),
            version_command: other.version_command.or(self.version_command),
            result: other.result.or(self.result),
            hooks: other.hooks.or(self.hooks),
            ..self
        }
    }

    fn check(&self) -> Result<()> {
        let driver = self.driver.context("`driver` or `extends` is missing")?;
        ensure!(!self.tiers.is_empty(), "there is no [[tier]]");
        let arguments = self.arguments();
        ensure!(
            arguments.iter().any(|argument| argument.contains(FILE)),
            "`arguments` has no {FILE}"
        );
        for tier in &self.tiers {
            let name = &tier.name;
            let fits = |c: char| c.is_alphanumeric() || "-_.".contains(c);
            ensure!(
                !name.is_empty() && name.chars().all(fits),
                "a tier needs a `name` of letters, digits, `-`, `_` and `.`"
            );
            ensure!(
                tier.flags.is_empty() || arguments.iter().any(|argument| argument == FLAGS),
                "tier {name} has flags, but `arguments` has no {FLAGS}"
            );
            let probes = [&tier.probe, &tier.import_probe, &tier.inline_probe];
            let probes = probes.iter().any(|probe| probe.is_some()) || tier.warm_up > 0;
            ensure!(
                !probes || driver == Driver::Shell,
                "tier {name}: only the driver `shell` has probes and warm-up"
            );
            ensure!(
                tier.settings.is_empty() || driver == Driver::Wasmtime,
                "tier {name}: only the driver `wasmtime` has settings"
            );
        }
        Ok(())
    }

    fn arguments(&self) -> Vec<String> {
        let default = || vec![FLAGS.into(), FILE.into()];
        self.arguments.clone().unwrap_or_else(default)
    }

    fn environment(&self) -> BTreeMap<String, String> {
        let mut all = self.environment.clone();
        all.extend(self.offline_environment.clone());
        all
    }

    pub fn has(&self, language: &str) -> bool {
        self.tiers.iter().any(|tier| tier.language() == language)
    }

    /// The program that the user gave, or else the first of the profile's that is installed.
    pub fn find_program(&self, spec: &EngineSpec) -> Result<PathBuf> {
        let name = &spec.name;
        let Some(path) = &spec.path else {
            let programs = self.programs.as_deref().unwrap_or_default();
            let found = programs
                .iter()
                .find_map(|program| which::which(program).ok());
            return found.with_context(|| match programs {
                [] => format!("{name} has no `programs`; give one as {name}=PATH"),
                _ => format!(
                    "cannot find {}; install it, or give {name}=PATH",
                    programs.join(" or ")
                ),
            });
        };
        let found = which::which(std::path::absolute(path)?).or_else(|_| which::which(path));
        found.ok().with_context(|| match path.exists() {
            true => format!("{}: not an executable file", path.display()),
            false => format!("{}: no such file", path.display()),
        })
    }

    /// Asks a program for its version.
    pub fn version(&self, program: &Path, host: &Host) -> Option<String> {
        let words = self.version_command.as_ref()?.iter();
        let mut words = words.map(|word| match word.as_str() {
            "{program}" => program.as_os_str(),
            word => OsStr::new(word),
        });
        let mut command = Command::new(words.next()?);
        let answer = ask(host, command.args(words).envs(self.environment()))?;
        dotted_number(&answer).map(String::from)
    }

    /// Finds the program, and fits the profile to its version.
    pub fn locate(&self, spec: &EngineSpec, language: &str, host: &Host) -> Result<Installed> {
        let program = self.find_program(spec)?;
        self.install(spec, language, &program, self.version(&program, host))
    }

    /// Keeps the tiers that this version has. An unknown version counts as the newest.
    pub fn install(
        &self,
        spec: &EngineSpec,
        language: &str,
        path: &Path,
        version: Option<String>,
    ) -> Result<Installed> {
        let path = path
            .to_str()
            .with_context(|| format!("{}: not UTF-8", path.display()))?;
        let number = version.clone().and_then(|text| text.try_into().ok());
        let number = number.unwrap_or(Version(vec![u64::MAX]));
        let applies = |tier: &&TierProfile| {
            tier.language() == language
                && tier.since.as_ref().is_none_or(|since| number >= *since)
                && tier.before.as_ref().is_none_or(|before| number < *before)
        };
        let tiers: Vec<_> = self.tiers.iter().filter(applies).cloned().collect();
        for (position, TierProfile { name, .. }) in tiers.iter().enumerate() {
            let repeated = tiers[..position].iter().any(|other| other.name == *name);
            ensure!(!repeated, "{}: two tiers are named {name}", spec.name);
        }
        let profile = match spec.profile_file() {
            Some(file) => std::path::absolute(file)?.display().to_string(),
            None => spec.name.clone(),
        };
        let name = self.name.clone().unwrap_or_default();
        let record = EngineRecord {
            family: self.family.clone().unwrap_or_else(|| name.clone()),
            name,
            language: language.into(),
            version: version.unwrap_or_else(|| "unknown version".into()),
            path: Some(path.into()),
            arguments: vec!["--engine".into(), format!("{profile}={path}")],
            tiers: tiers.iter().map(|tier| self.record(tier, path)).collect(),
        };
        let offline = self.offline_environment.keys().cloned().collect();
        Ok(Installed {
            record,
            tiers,
            offline,
            hooks: self.hooks.clone().unwrap_or_default(),
        })
    }

    fn record(&self, tier: &TierProfile, program: &str) -> TierRecord {
        let mut command = vec![program.to_owned()];
        for argument in self.arguments() {
            match argument.as_str() {
                FLAGS => command.extend_from_slice(&tier.flags),
                _ => command.push(argument),
            }
        }
        let mut environment = self.environment();
        environment.extend(tier.environment.clone());
        TierRecord {
            name: tier.name.clone(),
            command,
            proof: tier.import_probe.clone().or(tier.probe.clone()),
            environment,
            settings: tier.settings.clone(),
        }
    }
}

impl TierProfile {
    fn language(&self) -> &str {
        self.language.as_deref().unwrap_or("wasm")
    }
}

impl Installed {
    /// A tier, as it runs a script whose file has this extension.
    pub fn tier_for(&self, tier: usize, extension: &str) -> TierRecord {
        let mut tier = self.record.tiers[tier].clone();
        if let Some(flag) = self
            .hooks
            .module_flag
            .as_ref()
            .filter(|_| extension == "mjs")
            && let Some(at) = tier.command.iter().position(|word| word.contains(FILE))
        {
            tier.command.insert(at, flag.clone());
        }
        tier
    }
}

/// The command that runs a file on a tier.
pub fn command(tier: &TierRecord, file: &Path) -> Command {
    let file = file.display().to_string();
    let mut command = Command::new(&tier.command[0]);
    let arguments = tier.command[1..].iter().map(|a| a.replace(FILE, &file));
    command.args(arguments).envs(&tier.environment);
    command
}

/// What a command prints, if it succeeds in good time.
pub fn ask(host: &Host, command: &mut Command) -> Option<String> {
    let (status, output) = Process::start(host, command)
        .ok()?
        .finish(QUESTION_LIMIT)
        .ok()?;
    status
        .success()
        .then(|| String::from_utf8_lossy(&output).trim().into())
}
