//! The command line. Each command has a file, and is written once for all languages.

mod check;
mod cluster;
mod corpus;
mod disasm;
mod engines;
mod exec;
mod faults;
mod frontend;
mod fuzz;
mod generate;
mod minimize;
#[cfg(feature = "core")]
mod mutants;
mod progress;
mod report;
mod run;
mod selection;
mod summary;

use crate::Host;
use crate::process::os;
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

const NOTHING_FOUND: u8 = 0;
const FOUND: u8 = 1;
const FAILED: u8 = 2;

/// Finds programs on which a JIT gives a wrong answer
#[derive(Parser)]
#[command(name = "tierdiff", version, after_help = EXIT_STATUS)]
enum Command {
    /// Run generated cases on every tier, and write the results to a folder
    #[command(
        after_help = "Example: tierdiff fuzz --engine jsc --time 10m --known last-night/findings.csv"
    )]
    Fuzz(fuzz::Arguments),
    /// Run files on every tier, and compare each with the oracle
    #[command(after_help = "Example: tierdiff run module.wat script.js --engine node")]
    Run(run::Arguments),
    /// Run a file on one tier of the core, or on the oracle, as a plain runtime would
    #[command(after_help = "Example: tierdiff exec plugin.smx --tier optimizing")]
    Exec(exec::Arguments),
    /// Write generated cases to files
    #[command(after_help = "Example: tierdiff gen --lang js --count 100 --seed 7 --out cases")]
    Gen(generate::Arguments),
    /// Shrink a failing program to a few lines
    #[command(after_help = "Example: tierdiff minimize big.wasm -o small.wat --engine wasmtime")]
    Minimize(minimize::Arguments),
    /// Show the machine code that a tier of the core makes of a file
    #[command(after_help = "Example: tierdiff disasm module.wat --tier baseline")]
    Disasm(disasm::Arguments),
    /// Check single operations and calling conventions, one by one
    #[command(
        subcommand,
        after_help = "Example: tierdiff check widths --engine wasmtime"
    )]
    Check(check::Arguments),
    /// Try each tier of the engines that are installed
    #[command(after_help = "Example: tierdiff engines --engine bun=./bun")]
    Engines(engines::Arguments),
    /// List the deliberate bugs that --fault switches on
    #[command(after_help = "Example: tierdiff faults")]
    Faults,
    /// Measure what cases would notice, by changing the core's machine code one instruction at a time
    #[cfg(feature = "core")]
    #[command(after_help = "Example: tierdiff mutants --lang regex --time 5s --csv mutants.csv")]
    Mutants(mutants::Arguments),
    /// Keep cases that state their own results, and run them again
    #[command(
        subcommand,
        after_help = "Example: tierdiff corpus replay corpora --engine node"
    )]
    Corpus(corpus::Arguments),
    /// Add up the folders of shards or nights
    #[command(after_help = "Example: tierdiff report shards/* --out tonight")]
    Report(report::Arguments),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example: source <(tierdiff completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

const EXIT_STATUS: &str =
    "Exit status: 0 if nothing new was found, 1 if something was, 2 if the job could not be done.";

/// Runs the command that the process's arguments name.
pub fn main(host: Host) -> ExitCode {
    let command = Command::parse();
    let status = dispatch(command, host).unwrap_or_else(|error| {
        notify(format_args!("error: {error:#}"));
        FAILED
    });
    status.into()
}

fn dispatch(command: Command, host: Host) -> Result<u8> {
    os::survive_file_size_limit()?;
    let output = &mut Output(io::BufWriter::new(io::stdout().lock()));
    let status = match command {
        Command::Fuzz(arguments) => fuzz::main(arguments, host, output),
        Command::Run(arguments) => run::main(arguments, host, output),
        Command::Exec(arguments) => exec::main(arguments, host, output),
        Command::Gen(arguments) => generate::main(arguments, host),
        Command::Minimize(arguments) => minimize::main(arguments, host, output),
        Command::Disasm(arguments) => disasm::main(arguments, host, output),
        Command::Check(arguments) => check::main(arguments, host, output),
        Command::Engines(arguments) => engines::main(arguments, host, output),
        Command::Faults => faults::main(output),
        #[cfg(feature = "core")]
        Command::Mutants(arguments) => mutants::main(arguments, host, output),
        Command::Corpus(arguments) => corpus::main(arguments, host, output),
        Command::Report(arguments) => report::main(arguments, output),
        Command::Completions { shell } => {
            // It would panic on an error in writing.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "tierdiff", &mut script);
            output
                .write_all(&script)
                .map(|()| NOTHING_FOUND)
                .map_err(Into::into)
        }
    }?;
    output.flush()?;
    Ok(status)
}

/// Prints a diagnostic. If even that fails, there is nobody left to tell.
fn notify(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Standard output. A reader that has seen enough, as `head` does, changes no exit status.
struct Output(io::BufWriter<io::StdoutLock<'static>>);

fn unless_unread<T>(written: io::Result<T>, otherwise: T) -> io::Result<T> {
    written.or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Ok(otherwise),
        kind => Err(io::Error::new(kind, format!("standard output: {error}"))),
    })
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_unread(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_unread(self.0.flush(), ())
    }
}
