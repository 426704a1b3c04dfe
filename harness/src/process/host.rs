//! Starting processes so that none outlives this one.
//!
//! Each child leads a process group, so that killing it takes its own children along, and so that
//! Ctrl-C does not look like a crash. Were we killed outright, a child in an endless loop would
//! never notice. So a watchdog is told of every group, and kills them when its input closes.

use super::os;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// A shell and not a copy of this program, so that killing us by name spares it.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

/// What starts worker processes. Cloning is cheap.
///
/// From its first child on, this process and its children write no core dumps.
#[derive(Clone, Debug)]
pub struct Host(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    program: PathBuf,
    interrupted: Arc<AtomicBool>,
    watchdog: Mutex<Option<Watchdog>>,
}

impl Host {
    /// Workers are runs of `program`: the `tierdiff` binary, or another that calls [`crate::host`].
    pub fn with_program(program: impl Into<PathBuf>) -> Host {
        Host(Arc::new(Shared {
            program: program.into(),
            interrupted: Arc::default(),
            watchdog: Mutex::default(),
        }))
    }

    /// Abandons the runs under way, and ends any campaign with its folder whole.
    pub fn interrupt(&self) {
        self.0.interrupted.store(true, Ordering::Relaxed);
    }

    /// Makes Ctrl-C and SIGTERM call [`Self::interrupt`].
    pub fn interrupt_on_signals(&self) -> Result<()> {
        os::catch_stop_signals(&self.0.interrupted).context("cannot catch signals")
    }

    /// Whether [`Self::interrupt`] was called. Verdicts reached since then mean nothing.
    pub fn is_interrupted(&self) -> bool {
        self.0.interrupted.load(Ordering::Relaxed)
    }

    pub(crate) fn own_command(&self) -> Command {
        let mut command = Command::new(&self.0.program);
        // With backtraces on, wasmtime records one for every trap, and they bury a panic's message.
        command.arg0("tierdiff").env("RUST_BACKTRACE", "0");
        command
    }

    /// Starts a child with pipes for its three standard streams.
    pub(super) fn spawn(&self, command: &mut Command) -> Result<Child> {
        let mut watchdog = crate::lock(&self.0.watchdog);
        let watchdog = match &mut *watchdog {
            Some(watchdog) => watchdog,
            none => none.insert(Watchdog::start().context("cannot start the watchdog")?),
        };
        command.process_group(0).stdin(Stdio::piped());
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let child =
            child.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        watchdog.groups.insert(child.id());
        watchdog.tell();
        Ok(child)
    }

    /// Must come before the child is reaped, after which its id may go to a stranger.
    pub(super) fn forget(&self, child: &Child) {
        if let Some(watchdog) = &mut *crate::lock(&self.0.watchdog) {
            watchdog.groups.remove(&child.id());
            watchdog.tell();
        }
    }
}

#[derive(Debug)]
struct Watchdog {
    shell: Child,
    groups: BTreeSet<u32>,
}

impl Watchdog {
    fn start() -> std::io::Result<Watchdog> {
        os::disable_core_dumps()?;
        os::raise_open_file_limit()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG]).process_group(0);
        shell.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Watchdog {
            shell: shell.stdin(Stdio::piped()).spawn()?,
            groups: BTreeSet::new(),
        })
    }

    fn tell(&mut self) {
        let line: String = self.groups.iter().map(|id| format!("{id} ")).collect();
        if let Some(input) = &mut self.shell.stdin {
            // Without the watchdog, workers still end with every exit but a kill.
            let _ = input.write_all((line + "\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.shell.wait();
    }
}
