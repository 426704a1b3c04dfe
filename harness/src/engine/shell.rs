//! A JavaScript shell that runs the driver script: a line of JSON in, a marked line of JSON out.

use super::profile;
use crate::{Ending, Host, Process};
use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Write;
use std::time::Duration;
use tempfile::NamedTempFile;
use tierdiff_reports::TierRecord;

const COMMON: &str = include_str!("../../js/shell.js");
/// What sets an answer apart from whatever else the engine prints. The driver has it too.
const MARKER: &[u8] = b"\x7ftierdiff ";

/// The driver script on disk, for as long as this lives.
pub struct DriverFile(NamedTempFile);

impl DriverFile {
    /// Joins a driver to what all drivers share, in one file that needs no loader of modules.
    pub fn new(driver: &str) -> Result<DriverFile> {
        let script = format!(
            "(function (shell) {{\n{driver}}})((function (module) {{\n{COMMON}return module.exports;\n}})({{}}));\n"
        );
        let write = || {
            let mut file = NamedTempFile::with_suffix("-tierdiff.cjs")?;
            file.write_all(script.as_bytes()).map(|()| file)
        };
        Ok(DriverFile(write().context("cannot write the driver")?))
    }

    pub fn start(&self, host: &Host, tier: &TierRecord) -> Result<Shell> {
        Process::start(host, &mut profile::command(tier, self.0.path())).map(Shell)
    }
}

pub struct Shell(pub Process);

impl Shell {
    /// Returns the driver's answer, or how the shell ended instead.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        limit: Duration,
    ) -> Result<Result<T, Ending>> {
        let json = serde_json::to_string(request)?;
        let line = self.0.request();
        // Shells disagree on the encoding of their input, but not on ASCII.
        if json.is_ascii() {
            line.extend_from_slice(json.as_bytes());
        } else {
            for unit in json.encode_utf16() {
                match u8::try_from(unit) {
                    Ok(ascii @ ..0x80) => line.push(ascii),
                    _ => write!(line, "\\u{unit:04x}")?,
                }
            }
        }
        line.push(b'\n');
        let answer = self
            .0
            .line(MARKER, limit, |json| serde_json::from_slice(json));
        let garbled = |error| Ending::Crashed(format!("its answer is garbled: {error}"));
        Ok(answer.and_then(|answer| answer.map_err(garbled)))
    }
}
