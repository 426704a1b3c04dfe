//! Finding wasmtime's C library, and its version.

use crate::Host;
use crate::engine::profile::ask;
use anyhow::{Context, Result};
use std::env::consts::ARCH;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

/// Prints the package's folder without running its code, and never takes it from the current one.
const FIND_PACKAGE: &str = "import sys; sys.path = [p for p in sys.path if p]
from importlib.util import find_spec
print(find_spec('wasmtime').submodule_search_locations[0])";

/// The library at or within `given`, or else that of Python's package, or else the system's.
pub fn library(given: Option<&Path>, host: &Host) -> Result<PathBuf> {
    if let Some(given) = given {
        let found = given
            .is_file()
            .then(|| given.into())
            .or_else(|| within(given));
        let found = found.with_context(|| format!("{}: no library there", given.display()))?;
        return Ok(absolute(found)?);
    }
    let package = ask(host, Command::new("python3").args(["-c", FIND_PACKAGE]));
    let searched = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch = format!("/usr/lib/{ARCH}-linux-gnu");
    let system = ["/usr/local", "/usr", "/usr/lib64", &multiarch].map(PathBuf::from);
    let folders = package.map(PathBuf::from).into_iter();
    let folders = folders
        .chain(std::env::split_paths(&searched))
        .chain(system);
    let found = folders.filter(|f| f.is_absolute()).find_map(|f| within(&f));
    found.context("cannot find libwasmtime.so; `pip install wasmtime`, or give wasmtime=PATH")
}

/// Looks in a folder of libraries, a release of the C API, a Python package or the folder above one.
fn within(folder: &Path) -> Option<PathBuf> {
    let in_package = format!("linux-{ARCH}/_libwasmtime.so");
    let above_package = format!("wasmtime/{in_package}");
    let names = [
        "libwasmtime.so",
        "lib/libwasmtime.so",
        &in_package,
        &above_package,
    ];
    names
        .iter()
        .map(|name| folder.join(name))
        .find(|path| path.is_file())
}

/// The library cannot be asked, but its Python package or its header tells.
pub fn version(library: &Path) -> Option<String> {
    let library = library.canonicalize().ok()?;
    let of_package = || {
        let mut siblings = library.ancestors().nth(3)?.read_dir().ok()?;
        siblings.find_map(|entry| {
            let name = entry.ok()?.file_name().into_string().ok()?;
            Some(
                name.strip_prefix("wasmtime-")?
                    .strip_suffix(".dist-info")?
                    .into(),
            )
        })
    };
    let of_header = || {
        let header = library.ancestors().nth(2)?.join("include/wasmtime.h");
        let header = std::fs::read_to_string(header).ok()?;
        let (_, rest) = header.split_once("#define WASMTIME_VERSION \"")?;
        Some(rest.split('"').next()?.into())
    };
    match library.ends_with("_libwasmtime.so") {
        true => of_package(),
        false => of_header(),
    }
}
