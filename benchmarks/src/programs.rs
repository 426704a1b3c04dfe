//! The C programs in `programs/`, as modules from a real compiler. Each has a function `run` that
//! takes nothing and returns a 64-bit digest of its work.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use tierdiff_languages::wasm::Case;

/// Fused multiply-add would make the native results differ.
const COMMON_FLAGS: [&str; 3] = ["-ffp-contract=off", "-fno-math-errno", "-Werror"];
const WASM_FLAGS: [&str; 7] = [
    "--target=wasm32",
    "-nostdlib",
    "-mbulk-memory",
    "-msign-ext",
    "-mnontrapping-fptoint",
    "-Wl,--no-entry",
    "-Wl,--export=run",
];

/// One C file.
pub struct Program(PathBuf);

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs")
}

pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

impl Program {
    /// Every program, by name.
    pub fn all() -> Result<Vec<Program>> {
        let entries = std::fs::read_dir(folder())?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
        paths.sort();
        Ok(paths.into_iter().map(Program).collect())
    }

    /// Its file name without `.c`.
    pub fn name(&self) -> String {
        self.0.file_stem().unwrap_or_default().display().to_string()
    }

    fn compile(&self, level: &str, flags: &[&str], output: &Path) -> Result<()> {
        let mut clang = Command::new("clang");
        clang.arg(level).args(COMMON_FLAGS).arg(&self.0).args(flags);
        output_of(clang.arg("-o").arg(output)).map(drop)
    }

    /// The module that clang makes of it at an optimisation level such as `-O2`.
    pub fn to_wasm(&self, level: &str) -> Result<Case> {
        let scratch = tempfile::tempdir()?;
        let module = scratch.path().join("program.wasm");
        self.compile(level, &WASM_FLAGS, &module)?;
        Ok(Case::read(&module)?)
    }

    /// What `run` returns when the program is compiled for this machine.
    pub fn native_result(&self) -> Result<u64> {
        let scratch = tempfile::tempdir()?;
        let executable = scratch.path().join("program");
        self.compile("-O1", &["-DNATIVE", "-lm"], &executable)?;
        Ok(output_of(&mut Command::new(executable))?.trim().parse()?)
    }
}
