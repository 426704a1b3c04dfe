//! Reading a `findings.csv` back, also after a spreadsheet has saved it.

use crate::files::{Attempt, Result, at};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 64 << 20;
/// What spreadsheets put between cells, by their language and the format chosen.
const SEPARATORS: [u8; 3] = *b",;\t";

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
        at(path, |path| {
            let (mut bytes, mut file) = (Vec::new(), File::open(path)?.take(MAX_BYTES));
            file.read_to_end(&mut bytes)?;
            if file.limit() == 0 {
                return Err("a table of findings must be under 64 MiB".into());
            }
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            let mut readings = SEPARATORS
                .into_iter()
                .filter_map(|separator| rows(&text, separator, path));
            readings
                .next()
                .ok_or("it has no column `signature`, so it is no findings.csv")?
        })
    }
}

/// `None` if no row is the header, with this separator.
fn rows(text: &str, separator: u8, path: &Path) -> Option<Attempt<Vec<KnownBug>>> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    let mut records = reader.from_reader(text.as_bytes()).into_records().flatten();
    let column = |header: &csv::StringRecord, name| {
        header.iter().position(|it| it.eq_ignore_ascii_case(name))
    };
    let header = records.find(|record| column(record, "signature").is_some())?;
    let [signature, reproducer, settings] =
        ["signature", "reproducer", "settings"].map(|name| column(&header, name));
    let bugs = records.filter_map(|record| {
        let cell = |column: Option<usize>| {
            let text = record.get(column?)?;
            Some(text.strip_prefix('\'').unwrap_or(text)).filter(|text| !text.is_empty())
        };
        // Tables that were joined end to end repeat their header.
        let signature = cell(signature).filter(|text| !text.eq_ignore_ascii_case("signature"))?;
        if signature.split('/').count() < 4 {
            let line = record.position().map_or(0, csv::Position::line);
            return Some(Err(
                format!("line {line}: {signature:?} is no signature").into()
            ));
        }
        Some(Ok(KnownBug {
            signature: signature.into(),
            reproducer: cell(reproducer).map(|relative| path.with_file_name("").join(relative)),
            settings: cell(settings).unwrap_or_default().into(),
        }))
    });
    Some(bugs.collect())
}
