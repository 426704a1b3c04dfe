//! Reading a CSV file back, also after a spreadsheet has saved it.

use crate::files::{Result, at};
use csv::StringRecord;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;
/// What spreadsheets put between cells, by their language and the format chosen.
const SEPARATORS: [u8; 3] = *b",;\t";

/// A table whose columns are known by their names.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    header: StringRecord,
    records: Vec<StringRecord>,
}

/// A row of a [`Sheet`].
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a StringRecord, &'a StringRecord);

impl Sheet {
    /// Reads the rows that follow the first one with the column `key` in it.
    pub fn read(path: &Path, key: &str) -> Result<Sheet> {
        at(path, |path| {
            let (mut bytes, mut file) = (Vec::new(), File::open(path)?.take(MAX_BYTES));
            file.read_to_end(&mut bytes)?;
            if file.limit() == 0 {
                return Err("a table must be under 64 MiB".into());
            }
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            let sheet = SEPARATORS
                .into_iter()
                .find_map(|it| Self::parse(&text, it, key));
            Ok(sheet.ok_or_else(|| format!("it has no column `{key}`"))?)
        })
    }

    fn parse(text: &str, separator: u8, key: &str) -> Option<Sheet> {
        let mut reader = csv::ReaderBuilder::new();
        reader
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All);
        let mut records = reader.from_reader(text.as_bytes()).into_records().flatten();
        let header = records.find(|it| it.iter().any(|cell| cell.eq_ignore_ascii_case(key)))?;
        // Tables that were joined end to end repeat their header.
        let is_data = |it: &StringRecord| {
            let cell = Row(&header, it).cell(key);
            !cell.is_empty() && !cell.eq_ignore_ascii_case(key)
        };
        let records = records.filter(is_data).collect();
        Some(Sheet { header, records })
    }

    /// The rows that have something under its key.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row(&self.header, record))
    }

    /// The names of its columns.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }
}

impl<'a> Row<'a> {
    /// The text in a column; empty if there is no such column.
    pub fn cell(self, column: &str) -> &'a str {
        let position = self.0.iter().position(|it| it.eq_ignore_ascii_case(column));
        let text = position.and_then(|it| self.1.get(it)).unwrap_or_default();
        text.strip_prefix('\'').unwrap_or(text)
    }

    /// Where it is in its file.
    pub fn line(self) -> u64 {
        self.1.position().map_or(0, csv::Position::line)
    }
}
