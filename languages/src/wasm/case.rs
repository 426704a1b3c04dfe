//! Reading a user's file.

use super::{Assertion, Binary, ModuleError, Script, wast};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file that cannot be a case.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct ReadError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

/// A wasm case.
#[derive(Clone, Debug)]
pub struct Case {
    /// What to run.
    pub script: Script,
    /// The module, if the case is a lone one and so the calls are of our choosing.
    pub lone_module: Option<Binary>,
    /// What a `.wast` file says of its own results.
    pub assertions: Vec<Assertion>,
}

impl Case {
    /// The case of a lone module. Its function bodies are taken on trust.
    pub fn of_module(binary: Binary) -> Result<Case, ModuleError> {
        Ok(Case {
            script: Script::of_module(&binary)?,
            lone_module: Some(binary),
            assertions: Vec::new(),
        })
    }

    /// Reads a `.wasm`, `.wat` or `.wast` file, and validates its modules.
    pub fn read(path: &Path) -> Result<Case, ReadError> {
        let read = || {
            let mut bytes = Vec::new();
            std::fs::File::open(path)
                .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
                .map_err(|error| error.to_string())?;
            if bytes.len() as u64 > MAX_FILE_BYTES {
                return Err(format!("larger than {} MiB", MAX_FILE_BYTES >> 20));
            }
            Self::from_bytes(bytes)
        };
        read().map_err(|cause| ReadError {
            path: path.into(),
            cause,
        })
    }

    /// Reads the contents of a file in any of the three formats, or says what is wrong with them.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Case, String> {
        // The binary format starts with a zero, even when the rest of its header is cut off.
        if bytes.first() == Some(&0) {
            return Self::of_valid_module(Binary::new(bytes)).map_err(|error| error.to_string());
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Self::from_text(&text),
            (_, _, true) => Err("neither a binary module nor valid text".into()),
        }
    }

    /// Reads `.wat` or `.wast` text, or says what is wrong with it and where.
    pub fn from_text(text: &str) -> Result<Case, String> {
        wast::read(text)
    }

    pub(super) fn of_valid_module(binary: Binary) -> Result<Case, ModuleError> {
        binary.validate()?;
        Self::of_module(binary)
    }
}
