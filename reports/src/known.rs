//! Reading a `findings.csv` back.

use crate::Sheet;
use crate::files::{Result, at};
use std::path::{Path, PathBuf};

/// A bug that an earlier campaign reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBug {
    /// What all its hits have in common.
    pub signature: String,
    /// Where its reproducer would be.
    pub reproducer: Option<PathBuf>,
    /// The engine's settings that the reproducer needs, if any.
    pub settings: String,
}

impl KnownBug {
    /// Reads the rows of a table that has at least the column `signature`.
    pub fn read_all(path: &Path) -> Result<Vec<KnownBug>> {
        let sheet = Sheet::read(path, "signature")?;
        let bugs = sheet.rows().map(|row| {
            let (signature, reproducer) = (row.cell("signature"), row.cell("reproducer"));
            if signature.split('/').count() < 4 {
                return Err(format!("line {}: {signature:?} is no signature", row.line()).into());
            }
            Ok(KnownBug {
                signature: signature.into(),
                reproducer: (!reproducer.is_empty())
                    .then(|| path.with_file_name("").join(reproducer)),
                settings: row.cell("settings").into(),
            })
        });
        at(path, |_| bugs.collect())
    }
}
