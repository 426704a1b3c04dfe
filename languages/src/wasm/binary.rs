//! A module's bytes, with its tree decoded on first use.

use super::{Module, decode, encode};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

const MAX_FOLDED_BYTES: usize = 4 << 10;

/// Why some bytes have no [`Module`] tree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    /// They are a module in no version of WebAssembly.
    #[error("invalid module: {0}")]
    Invalid(String),
    /// They are valid, but need more than WebAssembly 2.0 with tail calls, or pass one of our limits.
    #[error("unsupported module: {0}")]
    Unsupported(String),
}

impl From<wasmparser::BinaryReaderError> for ModuleError {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// A module in the binary format. Cloning is cheap, and only the bytes are serialised.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary(Arc<Contents>);

#[derive(Debug, Serialize, Deserialize)]
struct Contents {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    tree: OnceLock<Result<Arc<Module>, ModuleError>>,
}

impl Binary {
    /// Takes bytes without looking at them yet.
    pub fn new(bytes: Vec<u8>) -> Binary {
        let tree = OnceLock::new();
        Binary(Arc::new(Contents { bytes, tree }))
    }

    /// Encodes a tree, which the caller vouches is valid.
    pub fn from_module(module: Module) -> Binary {
        let bytes = encode::module(&module);
        let tree = OnceLock::from(Ok(Arc::new(module)));
        Binary(Arc::new(Contents { bytes, tree }))
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The validated tree.
    pub fn module(&self) -> Result<&Arc<Module>, ModuleError> {
        let decode = || decode::module(self.bytes()).map(Arc::new);
        let tree = self.0.tree.get_or_init(decode);
        tree.as_ref().map_err(Clone::clone)
    }

    /// Succeeds if the module is valid, whichever features it needs.
    pub fn validate(&self) -> Result<(), ModuleError> {
        match self.module() {
            Ok(_) | Err(ModuleError::Unsupported(_)) => Ok(()),
            Err(invalid) => Err(invalid),
        }
    }

    /// The module in the text format, with folded expressions if it is small and has a tree.
    pub fn to_text(&self) -> Result<String, ModuleError> {
        // The printer cannot fold every later instruction, and folding recurses on nesting.
        let folds = self.bytes().len() <= MAX_FOLDED_BYTES && self.module().is_ok();
        let mut text = wasmprinter::PrintFmtWrite(String::new());
        wasmprinter::Config::new()
            .fold_instructions(folds)
            .print(self.bytes(), &mut text)
            .map_err(|error| ModuleError::Invalid(error.to_string()))?;
        Ok(text
            .0
            .split_inclusive('\n')
            .map(with_short_floats)
            .collect())
    }
}

/// The printer gives each float in decimal in a comment, with up to 326 digits and no exponent.
fn with_short_floats(line: &str) -> Cow<'_, str> {
    let shortened = || {
        let (before, comment) = line.split_once("(;=").filter(|_| !line.contains('"'))?;
        let (digits, after) = comment.split_once(";)")?;
        Some(format!(
            "{before}(;={:?};){after}",
            digits.parse::<f64>().ok()?
        ))
    };
    shortened().map_or(line.into(), Cow::from)
}

impl PartialEq for Binary {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Eq for Binary {}
