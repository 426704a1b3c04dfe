//! A folder in which a test runs the command.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const TIERDIFF: &str = env!("CARGO_BIN_EXE_tierdiff");

pub type Row = HashMap<String, String>;

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::with_prefix("with space").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        let reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    /// A line of shell, in which `$TIERDIFF` is the command.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]).env("TIERDIFF", TIERDIFF);
        command.current_dir(self.0.path());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.shell(&format!(r#"exec "$TIERDIFF" {arguments}"#))
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Ran {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Ran {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    /// A clear error: status 2, and each of these texts in the message.
    #[track_caller]
    pub fn fails_with(self, texts: &[&str]) {
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        texts
            .iter()
            .fold(self.exits(2), |ran, text| ran.warns(text));
    }
}

/// Waits for something that is bound to happen, however busy the machine.
#[track_caller]
pub fn eventually(mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}
