//! A corpus: a folder of cases that state their own results, and `manifest.csv`, which lists them.

mod archive;
mod junit;

pub use junit::{Check, Outcome, junit};

use crate::files::{Attempt, Keep, Result, at, replace, write_new};
use crate::{Sheet, tables};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

const MANIFEST: &str = "manifest.csv";
const COLUMNS: [&str; 10] = [
    "file", "language", "suite", "title", "origin", "wrong_in", "tiers", "right_in", "settings",
    "sha256",
];
/// Added to the name of a case that is not text, for the file of its output.
pub const OUTPUT_EXTENSION: &str = "txt";

/// A case of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exhibit {
    /// Its path within the corpus.
    pub file: String,
    /// Its language.
    pub language: String,
    /// The group that it belongs to, such as `bugs`.
    pub suite: String,
    /// What it is about.
    pub title: String,
    /// Where it came from.
    pub origin: String,
    /// The engines and versions that are known to get it wrong.
    pub wrong_in: String,
    /// The tiers in which they do.
    pub tiers: String,
    /// Those that are known to get it right.
    pub right_in: String,
    /// The core's settings under which it failed, if it needs any.
    pub settings: String,
    /// The SHA-256 of its file, followed by the file of its output if it has one.
    pub sha256: String,
    /// The cells in columns that someone has added.
    pub others: BTreeMap<String, String>,
}

impl Exhibit {
    fn cells(&mut self) -> [&mut String; COLUMNS.len()] {
        let Exhibit {
            file,
            language,
            suite,
            title,
            origin,
            wrong_in,
            tiers,
            right_in,
            settings,
            sha256,
            ..
        } = self;
        [
            file, language, suite, title, origin, wrong_in, tiers, right_in, settings, sha256,
        ]
    }
}

/// A corpus on disk.
#[derive(Debug)]
pub struct Corpus {
    folder: PathBuf,
    exhibits: Vec<Exhibit>,
    /// The columns that someone has added, which are kept.
    other_columns: Vec<String>,
    /// Held by one that is open for adding.
    _lock: Option<File>,
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A text as it was before an editor or a checkout gave it a byte-order mark or CRLF.
fn as_written(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .into()
}

fn is_within(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_)))
}

impl Corpus {
    /// Reads the manifest of a corpus.
    pub fn open(folder: &Path) -> Result<Corpus> {
        let manifest = folder.join(MANIFEST);
        let sheet = Sheet::read(&manifest, "file")?;
        let is_other = |name: &&str| {
            !name.is_empty() && !COLUMNS.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        let other_columns = Vec::from_iter(sheet.columns().filter(is_other).map(String::from));
        let exhibits = sheet.rows().map(|row| {
            let others = other_columns
                .iter()
                .map(|name| (name.clone(), row.cell(name).into()));
            let mut exhibit = Exhibit {
                others: others.collect(),
                ..Exhibit::default()
            };
            for (cell, column) in exhibit.cells().into_iter().zip(COLUMNS) {
                *cell = row.cell(column).into();
            }
            match is_within(exhibit.file.as_ref()) {
                true => Ok(exhibit),
                false => Err(format!(
                    "line {}: {:?} is not inside the corpus",
                    row.line(),
                    exhibit.file
                )
                .into()),
            }
        });
        let exhibits = at(&manifest, |_| exhibits.collect())?;
        Ok(Corpus {
            folder: folder.into(),
            exhibits,
            other_columns,
            _lock: None,
        })
    }

    /// The same for a corpus that is to grow, and need not exist yet. Others who would add to it wait.
    pub fn open_for_adding(folder: &Path) -> Result<Corpus> {
        let lock = at(folder, |folder| {
            fs::create_dir_all(folder)?;
            let lock = File::open(folder)?;
            Ok(lock.lock().map(|()| lock)?)
        })?;
        let corpus = match folder.join(MANIFEST).exists() {
            true => Corpus::open(folder)?,
            false => Corpus {
                folder: folder.into(),
                exhibits: Vec::new(),
                other_columns: Vec::new(),
                _lock: None,
            },
        };
        Ok(Corpus {
            _lock: Some(lock),
            ..corpus
        })
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its cases.
    pub fn exhibits(&self) -> &[Exhibit] {
        &self.exhibits
    }

    /// The files of a case, by name and as they were added. It fails if they have changed since.
    pub fn files_of(&self, exhibit: &Exhibit) -> Result<Vec<(String, Vec<u8>)>> {
        let output = format!("{}.{OUTPUT_EXTENSION}", exhibit.file);
        let has_output = self.folder.join(&output).exists();
        let mut files = Vec::new();
        for name in [exhibit.file.clone()]
            .into_iter()
            .chain(has_output.then_some(output))
        {
            let contents = at(&self.folder.join(&name), |path| Ok(fs::read(path)?))?;
            files.push((name, contents));
        }
        let is_intact = |files: &[(String, Vec<u8>)]| {
            let all = Vec::from_iter(files.iter().flat_map(|file| file.1.iter().copied()));
            sha256(&all).eq_ignore_ascii_case(&exhibit.sha256)
        };
        if !is_intact(&files)
            && let Some((_, text)) = files.last_mut()
        {
            *text = as_written(text);
        }
        at(&self.folder.join(&exhibit.file), |_| {
            match is_intact(&files) {
                true => Ok(files),
                false => {
                    Err(format!("it does not have the checksum that {MANIFEST} gives it").into())
                }
            }
        })
    }

    /// Writes a case and any output of it, unless it has them already. Gives its entry, and whether
    /// that is new. The manifest waits for [`Self::save`].
    pub fn add(
        &mut self,
        mut exhibit: Exhibit,
        case: &[u8],
        output: Option<&[u8]>,
    ) -> Result<(&Exhibit, bool)> {
        exhibit.sha256 = sha256(&[case, output.unwrap_or_default()].concat());
        if let Some(twin) = self
            .exhibits
            .iter()
            .position(|it| it.sha256 == exhibit.sha256)
        {
            return Ok((&self.exhibits[twin], false));
        }
        let path = self.folder.join(&exhibit.file);
        at(&path, |_| match is_within(exhibit.file.as_ref()) {
            true if self.exhibits.iter().any(|it| it.file == exhibit.file) => {
                Err("the corpus has another case of that name".into())
            }
            true => Ok(()),
            false => Err("it would not be inside the corpus".into()),
        })?;
        at(&path, |path| write_with_folder(path, case))?;
        if let Some(output) = output {
            at(&path.with_added_extension(OUTPUT_EXTENSION), |path| {
                write_with_folder(path, output)
            })?;
        }
        Ok((self.exhibits.push_mut(exhibit), true))
    }

    /// Writes the manifest.
    pub fn save(&self) -> Result<()> {
        replace(&self.folder.join(MANIFEST), Keep::Durably, || {
            self.manifest()
        })
    }

    fn manifest(&self) -> Attempt<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(
            COLUMNS
                .into_iter()
                .chain(self.other_columns.iter().map(String::as_str)),
        )?;
        for mut exhibit in self.exhibits.iter().cloned() {
            let mut others = std::mem::take(&mut exhibit.others);
            let others = self
                .other_columns
                .iter()
                .map(|name| others.remove(name).unwrap_or_default());
            let own = exhibit.cells().map(std::mem::take);
            writer.write_record(
                own.into_iter()
                    .chain(others)
                    .map(|cell| tables::text(&cell)),
            )?;
        }
        Ok(writer.into_inner()?)
    }
}

/// [`write_new`], in a folder that need not exist yet.
fn write_with_folder(path: &Path, contents: &[u8]) -> Attempt<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(write_new(path, contents)?)
}
