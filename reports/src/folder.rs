//! A campaign's folder on disk.

use crate::{Entry, FORMAT_VERSION, Finding, Manifest, Totals, tables};
use std::error::Error;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

const MANIFEST: &str = "campaign.toml";
const JOURNAL: &str = "journal";
const FINDINGS: &str = "findings";

/// A file of a campaign that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FolderError {
    /// The file or folder.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: String,
}

type Result<T> = std::result::Result<T, FolderError>;

/// The part of a manifest that no format will change.
#[derive(serde::Deserialize)]
struct Header {
    format: u32,
}

/// Does something with a path, which any error then names.
fn at<T>(
    path: &Path,
    act: impl FnOnce(&Path) -> std::result::Result<T, Box<dyn Error>>,
) -> Result<T> {
    act(path).map_err(|cause| FolderError {
        path: path.into(),
        cause: cause.to_string(),
    })
}

/// The folder of a running campaign. It is whole after every call, and between them.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    journal: File,
    totals: Totals,
}

impl Folder {
    /// Starts a campaign in a folder that is empty or does not exist.
    pub fn create(path: &Path, manifest: &Manifest) -> Result<Folder> {
        at(path, |path| {
            fs::create_dir_all(path)?;
            if path.join(MANIFEST).exists() {
                return Err("it holds an earlier campaign; choose another folder".into());
            }
            match fs::read_dir(path)?.next() {
                Some(_) => Err("it is not empty; choose a new or empty folder".into()),
                None => Ok(()),
            }
        })?;
        // Of two campaigns that both saw the folder empty, only one gets past this.
        at(&path.join(MANIFEST), |path| {
            let text = toml::to_string(manifest)?;
            let mut file = File::create_new(path)?;
            file.write_all(text.as_bytes())?;
            Ok(file.sync_all()?)
        })?;
        let folder = Folder {
            path: path.into(),
            journal: at(&path.join(JOURNAL), |path| Ok(File::create_new(path)?))?,
            totals: Totals::default(),
        };
        folder.write_tables()?;
        Ok(folder)
    }

    /// Starts a campaign in the first of `parent/1`, `parent/2`, ... that does not exist.
    pub fn create_numbered(parent: &Path, manifest: &Manifest) -> Result<Folder> {
        let path = at(parent, |parent| {
            fs::create_dir_all(parent)?;
            let mut number = 0_u64;
            loop {
                number += 1;
                let path = parent.join(number.to_string());
                match fs::create_dir(&path) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    made => return Ok(made.map(|()| path)?),
                }
            }
        })?;
        Self::create(&path, manifest)
    }

    /// Reads a campaign, which may be running or may have been killed in mid-line.
    pub fn read(path: &Path) -> Result<(Manifest, Totals)> {
        let manifest = at(&path.join(MANIFEST), |path| {
            let text = fs::read_to_string(path)?;
            if toml::from_str::<Header>(&text)?.format > FORMAT_VERSION {
                return Err("a later release of tierdiff wrote it".into());
            }
            Ok(toml::from_str(&text)?)
        })?;
        let totals = at(&path.join(JOURNAL), |path| {
            let mut journal = BufReader::new(File::open(path)?);
            let (mut totals, mut line) = (Totals::default(), Vec::new());
            for number in 1_u64.. {
                line.clear();
                journal.read_until(b'\n', &mut line)?;
                if !line.ends_with(b"\n") {
                    break;
                }
                let entry = serde_json::from_slice(&line);
                totals.apply(&entry.map_err(|error| format!("entry {number}: {error}"))?);
            }
            Ok(totals)
        })?;
        Ok((manifest, totals))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The sum of its journal.
    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// The path of a finding's file, relative to the folder.
    pub fn finding_file(id: &str, name: &str) -> String {
        format!("{FINDINGS}/{id}/{name}")
    }

    /// Writes a finding's files, given by name, and only then the entry that points at them.
    pub fn add_finding(&mut self, finding: Finding, files: &[(String, Vec<u8>)]) -> Result<()> {
        let folder = self.path.join(FINDINGS).join(&finding.id);
        at(&folder, |path| Ok(fs::create_dir_all(path)?))?;
        for (name, contents) in files {
            replace(&folder.join(name), || Ok(contents.clone()), true)?;
        }
        self.append(&Entry::Finding(finding))?;
        self.sync()
    }

    /// Adds a line to the journal, and brings the tables up to date.
    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        at(&self.path.join(JOURNAL), |_| {
            let mut line = serde_json::to_vec(entry)?;
            line.push(b'\n');
            Ok(self.journal.write_all(&line)?)
        })?;
        self.totals.apply(entry);
        self.write_tables()
    }

    /// Waits until the journal would survive a power cut.
    pub fn sync(&self) -> Result<()> {
        at(&self.path.join(JOURNAL), |_| {
            Ok(self.journal.sync_data()?)
        })
    }

    fn write_tables(&self) -> Result<()> {
        let (path, totals) = (&self.path, &self.totals);
        let (summary, findings) = (|| tables::summary(totals), || tables::findings(totals));
        replace(&path.join("summary.csv"), summary, false)?;
        replace(&path.join("findings.csv"), findings, false)
    }
}

/// Writes a file so that a reader sees all of the old contents or all of the new.
fn replace(
    path: &Path,
    contents: impl FnOnce() -> csv::Result<Vec<u8>>,
    durable: bool,
) -> Result<()> {
    let draft = path.with_added_extension("part");
    let written = at(path, |path| {
        let mut file = File::create(&draft)?;
        file.write_all(&contents()?)?;
        if durable {
            file.sync_data()?;
        }
        Ok(fs::rename(&draft, path)?)
    });
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}
