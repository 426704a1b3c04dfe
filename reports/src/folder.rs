//! A campaign's folder on disk.

use crate::files::{Attempt, DRAFT, Keep, Result, at, replace, sync_folder};
use crate::{Entry, FORMAT_VERSION, Finding, Manifest, Totals, markdown, page, tables};
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub(crate) const MANIFEST: &str = "campaign.toml";
pub(crate) const JOURNAL: &str = "journal";
pub(crate) const FINDINGS: &str = "findings";

/// The part of a manifest that no format will change.
#[derive(serde::Deserialize)]
struct Header {
    format: u32,
}

/// The folder of a running campaign. It is whole after every call, and between them.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Locked, so that no second campaign writes here.
    journal: File,
    manifest: Manifest,
    totals: Totals,
}

impl Folder {
    /// Starts a campaign in a folder that is empty or does not exist.
    pub fn create(path: &Path, manifest: &Manifest) -> Result<Folder> {
        let check = |path: &Path| {
            if Self::holds_campaign(path) {
                return Err("it holds an earlier campaign; choose another folder".into());
            }
            // A start that was killed leaves at most these.
            let draft = Path::new(MANIFEST).with_added_extension(DRAFT);
            for entry in fs::read_dir(path)? {
                let (name, length) =
                    entry.and_then(|it| Ok((it.file_name(), it.metadata()?.len())))?;
                if name != draft && (name != JOURNAL || length > 0) {
                    return Err("it is not empty; choose a new or empty folder".into());
                }
            }
            Ok(())
        };
        at(path, |path| {
            fs::create_dir_all(path)
                .map_err(Into::into)
                .and_then(|()| check(path))
        })?;
        let journal = lock_journal(path)?;
        // Another campaign may have come and gone since.
        at(path, check)?;
        Self::start(path, journal, manifest, Totals::default())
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

    /// Goes on with a campaign, which has to be the one that `manifest` describes but for its limits.
    pub fn resume(path: &Path, manifest: &Manifest) -> Result<Folder> {
        let earlier = Self::manifest_of(path)?;
        at(path, |_| match earlier.mismatch(manifest) {
            _ if earlier.merged.is_some() => Err("it is a report, which cannot be resumed".into()),
            Some(mismatch) => Err(format!("it holds another campaign\n{mismatch}").into()),
            None => Ok(()),
        })?;
        let journal = lock_journal(path)?;
        let totals = at(&path.join(JOURNAL), |path| {
            let (totals, whole_length) = read_journal(path)?;
            journal.set_len(whole_length)?;
            Ok(totals)
        })?;
        Self::start(path, journal, manifest, totals)
    }

    fn start(path: &Path, journal: File, manifest: &Manifest, totals: Totals) -> Result<Folder> {
        replace(&path.join(MANIFEST), Keep::Durably, || {
            Ok(toml::to_string(manifest)?.into())
        })?;
        sync_folder(path)?;
        let folder = Folder {
            path: path.into(),
            journal,
            manifest: manifest.clone(),
            totals,
        };
        folder.publish().map(|()| folder)
    }

    /// Whether a campaign has been started there.
    pub fn holds_campaign(path: &Path) -> bool {
        path.join(MANIFEST).exists()
    }

    /// Reads what a campaign was asked to do.
    pub fn manifest_of(path: &Path) -> Result<Manifest> {
        at(&path.join(MANIFEST), |path| {
            let text = fs::read_to_string(path)?;
            if toml::from_str::<Header>(&text)?.format > FORMAT_VERSION {
                return Err("a later release of tierdiff wrote it".into());
            }
            Ok(toml::from_str(&text)?)
        })
    }

    /// Reads a campaign, which may be running or may have been killed in mid-line.
    pub fn read(path: &Path) -> Result<(Manifest, Totals)> {
        Ok((
            Self::manifest_of(path)?,
            at(&path.join(JOURNAL), read_journal)?.0,
        ))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it was asked to do.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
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
        let findings = self.path.join(FINDINGS);
        let folder = findings.join(&finding.id);
        at(&folder, |path| Ok(fs::create_dir_all(path)?))?;
        for (name, contents) in files {
            replace(&folder.join(name), Keep::Durably, || Ok(contents.clone()))?;
        }
        [&folder, &findings, &self.path]
            .into_iter()
            .try_for_each(|path| sync_folder(path))?;
        self.append(&[Entry::Finding(finding)])
    }

    /// Takes back a provisional finding, and then its files.
    pub fn withdraw(&mut self, id: &str) -> Result<()> {
        self.append(&[Entry::Withdrawn(id.into())])?;
        // Files that no entry points at do no harm, and the user may have moved them.
        let _ = fs::remove_dir_all(self.path.join(FINDINGS).join(id));
        Ok(())
    }

    /// Adds lines to the journal, durably, and brings all that derives from it up to date.
    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        at(&self.path.join(JOURNAL), |_| {
            let mut lines = Vec::new();
            for entry in entries {
                serde_json::to_writer(&mut lines, entry)?;
                lines.push(b'\n');
            }
            self.journal.write_all(&lines)?;
            Ok(self.journal.sync_data()?)
        })?;
        entries.iter().for_each(|entry| self.totals.apply(entry));
        self.publish()
    }

    fn publish(&self) -> Result<()> {
        let Folder {
            path,
            manifest,
            totals,
            ..
        } = self;
        let write = |name, contents: &dyn Fn() -> Attempt<_>| {
            replace(&path.join(name), Keep::Derived, contents)
        };
        write("summary.csv", &|| Ok(tables::summary(totals)?))?;
        write("findings.csv", &|| Ok(tables::findings(totals)?))?;
        write("summary.md", &|| {
            Ok(markdown::Summary { manifest, totals }.to_string().into())
        })?;
        write("index.html", &|| {
            Ok(page::render(path, manifest, totals).into())
        })
    }
}

fn lock_journal(folder: &Path) -> Result<File> {
    at(&folder.join(JOURNAL), |path| {
        let journal = File::options().create(true).append(true).open(path)?;
        match journal.try_lock() {
            Err(TryLockError::WouldBlock) => Err("a campaign is still writing to it".into()),
            // Some file systems of clusters have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(journal),
        }
    })
}

/// The sum of a journal, and its length without a last line that a kill or a power cut tore.
fn read_journal(path: &Path) -> Attempt<(Totals, u64)> {
    let mut journal = BufReader::new(File::open(path)?);
    let (mut totals, mut line, mut whole_length) = (Totals::default(), Vec::new(), 0);
    for number in 1_u64.. {
        line.clear();
        journal.read_until(b'\n', &mut line)?;
        // A block that never reached the disk reads as zeros.
        if !line.ends_with(b"\n") || (line.contains(&0) && journal.fill_buf()?.is_empty()) {
            break;
        }
        let entry = serde_json::from_slice(&line)
            .map_err(Into::into)
            .and_then(checked);
        totals.apply(&entry.map_err(|error| format!("entry {number}: {error}"))?);
        whole_length += line.len() as u64;
    }
    Ok((totals, whole_length))
}

/// A folder from elsewhere must not make us read, write or link to files outside it.
fn checked(entry: Entry) -> Attempt<Entry> {
    let is_plain = |name: &str| {
        let fits = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        !name.is_empty() && !name.starts_with('.') && name.chars().all(fits)
    };
    if let Entry::Finding(Finding { id, reproducer, .. }) = &entry {
        let name = reproducer.strip_prefix(&Folder::finding_file(id, ""));
        if !is_plain(id) || !name.is_some_and(is_plain) {
            return Err("a finding's files are not in its folder".into());
        }
    }
    Ok(entry)
}
