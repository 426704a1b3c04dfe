//! Reading and writing files so that an error names them, and a power cut leaves them whole.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    /// The file or folder.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, FileError>;
pub type Attempt<T> = std::result::Result<T, Box<dyn Error>>;

/// The extension of a file that is still being written.
pub const DRAFT: &str = "part";

/// Does something with a path, which any error then names.
pub fn at<T>(path: &Path, act: impl FnOnce(&Path) -> Attempt<T>) -> Result<T> {
    act(path).map_err(|cause| FileError {
        path: path.into(),
        cause: cause.to_string(),
    })
}

/// Whether a file has to survive a power cut, or can be made again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Durably,
    Derived,
}

/// Writes a file so that a reader sees all of the old contents or all of the new.
pub fn replace(path: &Path, keep: Keep, contents: impl FnOnce() -> Attempt<Vec<u8>>) -> Result<()> {
    let draft = path.with_added_extension(DRAFT);
    let written = at(path, |path| {
        let mut file = File::create(&draft)?;
        file.write_all(&contents()?)?;
        if keep == Keep::Durably {
            file.sync_data()?;
        }
        Ok(fs::rename(&draft, path)?)
    });
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Waits until the names in a folder would survive a power cut.
pub fn sync_folder(path: &Path) -> Result<()> {
    at(path, |path| Ok(File::open(path)?.sync_all()?))
}

/// Writes a file that does not exist. One that already has these contents will do, so that a
/// command can be repeated.
pub fn write_new(path: &Path, contents: &[u8]) -> io::Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            match fs::read(path)? == contents {
                true => Ok(()),
                false => Err(io::Error::other("it exists, and is not overwritten")),
            }
        }
        file => file?
            .write_all(contents)
            .inspect_err(|_| drop(fs::remove_file(path))),
    }
}
