//! Reading a `.smx` file. Nothing is allocated on the word of a size that has not been checked.

mod code;
mod container;

use super::error::require;
use super::{Format, LoadError, MAGIC, Plugin, Public};
use container::{Bytes, Image};

/// The longest name of a native or a public, in bytes.
const MAX_NAME: usize = 1024;

/// Whether these bytes start as a `.smx` file does.
pub fn is_smx(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

impl Plugin {
    /// The plugin in a `.smx` file, not verified yet.
    pub fn decode(file: &[u8]) -> Result<Plugin, LoadError> {
        let image = Image::open(file)?;
        let (format, code) = code_section(image.required(".code")?)?;

        let section = image.required(".data")?;
        let data = section.slice(section.u32(8)?, section.u32(0)?, "the data")?;
        let dynamic_bytes = section.u32(4)?.saturating_sub(data.len());

        let names = image.required(".names")?;
        // Many rows can point into one long name, so the total has a limit of its own.
        let mut budget = 16 * names.len() as usize + (1 << 20);
        let mut name = |offset| {
            let name = names.string(offset, MAX_NAME)?;
            require!(
                name.len() < budget,
                "its tables repeat their names too often"
            );
            budget -= name.len() + 1;
            Ok(String::from_utf8_lossy(name).into_owned())
        };
        let natives = image.rows(".natives")?.map(|[offset]| name(offset));
        let natives = natives.collect::<Result<_, _>>()?;

        let (functions, starts) = code::functions(code)?;
        let mut publics = Vec::new();
        for [start, offset] in image.rows(".publics")? {
            let name = name(offset)?;
            let Ok(function) = starts.binary_search(&start) else {
                let cause =
                    format!("public `{name}` is at code offset {start}, where no function starts");
                return Err(LoadError::Invalid(cause));
            };
            let function = function as u32;
            publics.push(Public { name, function });
        }
        let data = data.all().to_vec();
        Ok(Plugin {
            format,
            data,
            dynamic_bytes,
            functions,
            natives,
            publics,
        })
    }
}

fn code_section(section: Bytes<'_>) -> Result<(Format, Bytes<'_>), LoadError> {
    let [cell_bytes, version, flags @ ..] = section.array::<4>(4)?;
    let code = section.slice(section.u32(12)?, section.u32(0)?, "the code")?;
    require!(
        cell_bytes == 4,
        "its cells are of {cell_bytes} bytes, and not of 4"
    );
    if version > Format::LATEST.version {
        return Err(LoadError::TooNew(version));
    }
    let flags = u16::from_le_bytes(flags);
    require!(flags <= 1, "its code has the unknown flags {flags:#x}");
    let features = if version == Format::LATEST.version {
        section.u32(16)?
    } else {
        0
    };
    Ok((Format { version, features }, code))
}
