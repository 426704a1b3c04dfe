//! Scripts as files, each for a process of its own.

use super::{Script, finished};
use crate::engine::profile::{self, Installed};
use crate::process::is_crash;
use crate::{Ending, Host, Process, Run};
use anyhow::{Context, Result};
use regex_lite::Regex;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tempfile::NamedTempFile;
use tierdiff_languages::observation::{Doubt, Outcome};

/// Makes both ways to print mean the same as in the driver. Its first line shows that the engine
/// has accepted the file. It takes no line of its own, so messages keep their line numbers.
const PRELUDE: &str = concat!(
    r#";(function (g, say) { var log = function () { var s = "", i = 0;"#,
    r#" for (; i < arguments.length; i++) s += (i ? " " : "") + String(arguments[i]); say(s); };"#,
    r#" g.print = log; (g.console = g.console || {}).log = log; log("tierdiff started"); })"#,
    r#"(Function("return this")(), Function('return typeof print === "function" ? print : console.log')());"#,
);
const STARTED: &str = "tierdiff started";
/// Prints the messages that a watched script has caught.
const EPILOGUE: &str = r#"
;if (typeof $tierdiffCaught === "object") console.log("tierdiff caught", Object.keys($tierdiffCaught));
"#;
const CAUGHT: &str = "tierdiff caught ";
/// jsc tells of an uncaught error on its standard output.
const JSC_UNCAUGHT: &str = "Exception: ";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

static STACK_EXHAUSTED: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)call stack|stack overflow|too much recursion"));
static ERROR_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:\S*:\S* |error: Uncaught (?:\(in promise\) )?|Uncaught |uncaught exception: )?(\w*Error)(?::|$)",
    )
});

pub struct Commanded {
    pub host: Host,
    pub engine: Arc<Installed>,
    pub tier: usize,
}

impl Commanded {
    pub fn run(&self, text: &str, script: &Script, limit: Duration) -> Result<Run> {
        let extension = script.extension();
        let file = NamedTempFile::with_suffix(format!("-tierdiff.{extension}"))?;
        let (directives, body) = text.split_at(script.body_start);
        std::fs::write(&file, [directives, PRELUDE, body, EPILOGUE].concat())
            .with_context(|| file.path().display().to_string())?;
        let mut command =
            profile::command(&self.engine.tier_for(self.tier, extension), file.path());
        let mut process = Process::start(&self.host, &mut command)?;
        let ending = match process.finish(limit) {
            Ok((status, _)) if is_crash(status) => process.death(),
            Ok((status, output)) => {
                let last_words = (!status.success()).then(|| process.death().to_string());
                conclude(&String::from_utf8_lossy(&output), last_words)
            }
            Err(Ending::Crashed(flood)) => Ending::Abandoned(flood),
            Err(ending) => ending,
        };
        Ok(Run::new(ending, process.take_cpu_time()))
    }
}

/// `last_words` are those of a process that failed: its status, and the start of its diagnostics.
fn conclude(output: &str, last_words: Option<String>) -> Ending {
    let mut lines = output.split_terminator('\n');
    if !lines.any(|line| line == STARTED) {
        return Ending::Unsupported(last_words.unwrap_or_else(|| "it printed nothing".into()));
    }
    let mut lines: Vec<_> = lines.collect();
    let mut account = String::new();
    if last_words.is_some()
        && let Some(start) = lines.iter().rposition(|it| it.starts_with(JSC_UNCAUGHT))
    {
        account = lines.split_off(start).join("\n") + "\n";
    }
    account.extend(last_words.as_deref());
    let mut caught = lines.iter().filter(|line| line.starts_with(CAUGHT));
    let end = if STACK_EXHAUSTED.is_match(&account) || caught.any(|it| STACK_EXHAUSTED.is_match(it))
    {
        Outcome::Inconclusive(Doubt::StackExhausted)
    } else if last_words.is_some() {
        // Engines word this as they like, so a kind that cannot be made out matches any.
        let found = ERROR_TYPE.captures(&account);
        found.map_or(Outcome::Unseen, |found| Outcome::Thrown(found[1].into()))
    } else {
        Outcome::Values(Vec::new())
    };
    finished(lines.into_iter().map(String::from), end, None)
}
