//! Scripts in a shell that stays alive. `js/script.js` is the other end.

use super::finished;
use crate::engine::profile::{Hooks, Installed, TierProfile};
use crate::engine::shell::{DriverFile, Shell};
use crate::{Ending, Host, Run};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_reports::{FunctionCounts, TierRecord};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    source: &'a str,
    labels: &'a [String],
    probe: Option<&'a str>,
    import_probe: Option<&'a str>,
    inline_probe: Option<&'a str>,
    hooks: &'a Hooks,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer {
    Finished {
        lines: Vec<String>,
        end: End,
        functions: Option<FunctionCounts>,
        /// Whether the script has left a mark on the process.
        spent: bool,
    },
    Unsupported(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum End {
    Returned,
    StackExhausted,
    OutOfMemory,
    Thrown(String),
}

impl From<End> for Outcome {
    fn from(end: End) -> Outcome {
        match end {
            End::Returned => Outcome::Values(Vec::new()),
            End::StackExhausted => Outcome::Inconclusive(Doubt::StackExhausted),
            End::OutOfMemory => Outcome::Inconclusive(Doubt::OutOfMemory),
            End::Thrown(kind) => Outcome::Thrown(kind),
        }
    }
}

/// One tier's shell, which is started whenever one is needed and there is none.
pub struct Driven {
    driver: Arc<DriverFile>,
    host: Host,
    record: TierRecord,
    tier: TierProfile,
    hooks: Hooks,
    shell: Option<Shell>,
}

impl Driven {
    pub fn new(driver: Arc<DriverFile>, host: &Host, engine: &Installed, tier: usize) -> Driven {
        Driven {
            driver,
            host: host.clone(),
            record: engine.record.tiers[tier].clone(),
            tier: engine.tiers[tier].clone(),
            hooks: engine.hooks.clone(),
            shell: None,
        }
    }

    pub fn run(&mut self, source: &str, labels: &[String], limit: Duration) -> Result<Run> {
        let mut shell = match self.shell.take() {
            Some(shell) => shell,
            None => self.driver.start(&self.host, &self.record)?,
        };
        let question = Question {
            source,
            labels,
            probe: self.tier.probe.as_deref(),
            import_probe: self.tier.import_probe.as_deref(),
            inline_probe: self.tier.inline_probe.as_deref(),
            hooks: &self.hooks,
        };
        let answer = shell.ask(&question, limit)?;
        let cpu = shell.0.take_cpu_time();
        Ok(match answer {
            Ok(Answer::Finished {
                lines,
                end,
                functions,
                spent,
            }) => {
                self.shell = (!spent).then_some(shell);
                let proven = functions.map(|it| it.ran > 0 && it.proven == it.ran);
                Run {
                    functions: functions.unwrap_or_default(),
                    ..Run::new(finished(lines.into_iter(), end.into(), proven), cpu)
                }
            }
            Ok(Answer::Unsupported(why)) => {
                self.shell = Some(shell);
                Run::new(Ending::Unsupported(why), cpu)
            }
            Err(ending) => Run::new(ending, cpu),
        })
    }

    pub fn resident_bytes(&self) -> u64 {
        self.shell.as_ref().map_or(0, |it| it.0.resident_bytes())
    }
}
