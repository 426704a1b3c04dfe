//! The `tierdiff` command.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    tierdiff::cli::main(tierdiff::host())
}
