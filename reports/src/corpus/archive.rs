//! A corpus as one `.tar.gz` file, whose bytes depend on nothing but what is in it.

use super::{Corpus, MANIFEST, is_within, sha256, write_with_folder};
use crate::files::{Attempt, Result, at};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// The one folder in an archive.
const ROOT: &str = "corpus";
const LICENCE: &str = "LICENSE";
const README: &str = "README.md";
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

impl Corpus {
    /// Writes it with a licence, by default its own `LICENSE`, and with checksums for `sha256sum -c`.
    pub fn export(&self, archive: &Path, licence: Option<&Path>) -> Result<()> {
        let read = |path: &Path| at(path, |path| Ok(fs::read(path)?));
        let own_licence = self.folder.join(LICENCE);
        if licence.is_none() && !own_licence.exists() {
            return at(&self.folder, |_| {
                Err(format!("it has no {LICENCE}, and no other licence was given").into())
            });
        }
        let mut files = BTreeMap::from([
            (LICENCE.to_owned(), read(licence.unwrap_or(&own_licence))?),
            (MANIFEST.to_owned(), at(&self.folder, |_| self.manifest())?),
        ]);
        if self.folder.join(README).exists() {
            files.insert(README.into(), read(&self.folder.join(README))?);
        }
        for exhibit in &self.exhibits {
            files.extend(self.files_of(exhibit)?);
        }
        let sums = files
            .iter()
            .map(|(name, contents)| format!("{}  {name}\n", sha256(contents)));
        files.insert("SHA256SUMS".into(), sums.collect::<String>().into());
        at(archive, |archive| {
            write_with_folder(archive, &pack(&files)?)
        })
    }

    /// Unpacks what [`Self::export`] wrote into an empty folder, and opens it there.
    pub fn unpack(archive: &Path, folder: &Path) -> Result<Corpus> {
        at(archive, |archive| {
            let mut unpacked = 0u64;
            let mut reader = tar::Archive::new(GzDecoder::new(File::open(archive)?));
            let refusal = |error| format!("it is no exported corpus: {error}");
            for entry in reader.entries()? {
                let mut entry = entry.map_err(refusal)?;
                unpacked = unpacked.saturating_add(entry.size().max(4096));
                if unpacked > MAX_UNPACKED_BYTES {
                    return Err("it unpacks to more than 1 GiB".into());
                }
                let name = entry.path()?.into_owned();
                if entry.header().entry_type().is_file() && is_within(&name) {
                    let mut contents = Vec::new();
                    entry.read_to_end(&mut contents).map_err(refusal)?;
                    write_with_folder(&folder.join(name), &contents)?;
                }
            }
            match folder.join(ROOT).join(MANIFEST).exists() {
                true => Ok(()),
                false => Err(format!("it has no {ROOT}/{MANIFEST}").into()),
            }
        })?;
        Corpus::open(&folder.join(ROOT))
    }
}

fn pack(files: &BTreeMap<String, Vec<u8>>) -> Attempt<Vec<u8>> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        builder.append_data(&mut header, Path::new(ROOT).join(name), &contents[..])?;
    }
    Ok(builder.into_inner()?.finish()?)
}
