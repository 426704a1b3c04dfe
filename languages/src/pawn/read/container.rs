//! The header, the compression and the table of sections.

use crate::pawn::error::require;
use crate::pawn::{HEADER_BYTES, LoadError, SECTION_ROW_BYTES, is_smx};
use flate2::read::ZlibDecoder;
use std::borrow::Cow;
use std::io::Read;

/// The most bytes that a file may have, once inflated.
const MAX_IMAGE: u32 = 64 << 20;

/// A named part of a file, which is read only within its bounds.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    bytes: &'a [u8],
    name: &'a str,
}

impl<'a> Bytes<'a> {
    pub fn all(self) -> &'a [u8] {
        self.bytes
    }

    pub fn len(self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn slice(self, start: u32, length: u32, name: &'a str) -> Result<Bytes<'a>, LoadError> {
        require!(
            u64::from(start) + u64::from(length) <= self.bytes.len() as u64,
            "{name} ({length} bytes at offset {start}) runs past the end of {} ({} bytes)",
            self.name,
            self.bytes.len()
        );
        let bytes = &self.bytes[start as usize..][..length as usize];
        Ok(Bytes { bytes, name })
    }

    pub fn array<const N: usize>(self, start: u32) -> Result<[u8; N], LoadError> {
        let field = self.slice(start, N as u32, "a field of the header")?;
        Ok(std::array::from_fn(|i| field.bytes[i]))
    }

    pub fn u32(self, start: u32) -> Result<u32, LoadError> {
        self.array(start).map(u32::from_le_bytes)
    }

    pub fn string(self, start: u32, longest: usize) -> Result<&'a [u8], LoadError> {
        let rest = self.bytes.get(start as usize..).unwrap_or_default();
        let length = rest.iter().take(longest).position(|&byte| byte == 0);
        let cause = || {
            format!(
                "no name of under {longest} bytes is at offset {start} of {}",
                self.name
            )
        };
        length
            .map(|length| &rest[..length])
            .ok_or_else(|| LoadError::Invalid(cause()))
    }
}

/// A whole file, inflated.
pub struct Image<'a> {
    bytes: Cow<'a, [u8]>,
    /// The name, offset and length of each.
    sections: Vec<(String, u32, u32)>,
}

impl<'a> Image<'a> {
    pub fn open(file: &'a [u8]) -> Result<Image<'a>, LoadError> {
        require!(
            is_smx(file),
            "it is not a SourcePawn plugin: it does not start with `FFPS`"
        );
        require!(
            file.len() >= HEADER_BYTES,
            "it is truncated within its header"
        );
        let header = Bytes {
            bytes: file,
            name: "the file",
        };
        let version = u16::from_le_bytes(header.array(4)?);
        require!(
            matches!(version, 0x101 | 0x102 | 0x107),
            "its file version {version:#x} is unknown"
        );
        let image_bytes = header.u32(11)?;
        // Without compression spcomp leaves the length on disk at 0, and no machine looks at it.
        let disk_bytes = match file[6] {
            0 => image_bytes,
            _ => header.u32(7)?,
        };
        let (names_start, body_start) = (header.u32(16)?, header.u32(20)?);
        require!(
            disk_bytes as usize <= file.len(),
            "it is truncated: its header gives {disk_bytes} bytes, and it has {}",
            file.len()
        );
        require!(
            file.len().max(image_bytes as usize) <= MAX_IMAGE as usize,
            "its image is over the limit of {MAX_IMAGE} bytes"
        );
        require!(
            HEADER_BYTES as u32 <= names_start
                && names_start <= body_start
                && body_start <= disk_bytes,
            "its header puts the names of sections at {names_start} and their bodies at \
             {body_start}, in {disk_bytes} bytes"
        );
        let bytes = match file[6] {
            0 => Cow::Borrowed(&file[..disk_bytes as usize]),
            1 => Cow::Owned(inflate(
                &file[..disk_bytes as usize],
                body_start,
                image_bytes,
            )?),
            other => {
                return Err(LoadError::Invalid(format!(
                    "its compression {other} is unknown"
                )));
            }
        };
        require!(
            bytes.len() == image_bytes as usize,
            "its image is not of the {image_bytes} bytes that its header gives"
        );

        let image = Bytes {
            bytes: &bytes,
            name: "the image",
        };
        let names = image.slice(
            names_start,
            body_start - names_start,
            "the names of sections",
        )?;
        let mut sections = Vec::new();
        for row in 0..usize::from(file[15]) {
            let start = (HEADER_BYTES + SECTION_ROW_BYTES * row) as u32;
            let row = image.slice(start, SECTION_ROW_BYTES as u32, "the table of sections")?;
            let name = String::from_utf8_lossy(names.string(row.u32(0)?, 256)?);
            let name = name.escape_debug().to_string();
            image.slice(row.u32(4)?, row.u32(8)?, &format!("section {name}"))?;
            sections.push((name, row.u32(4)?, row.u32(8)?));
        }
        Ok(Image { bytes, sections })
    }

    fn section(&self, name: &'static str) -> Option<Bytes<'_>> {
        let &(_, start, length) = self.sections.iter().find(|section| section.0 == name)?;
        let bytes = &self.bytes[start as usize..][..length as usize];
        Some(Bytes { bytes, name })
    }

    pub fn required(&self, name: &'static str) -> Result<Bytes<'_>, LoadError> {
        let missing = || LoadError::Invalid(format!("it has no section {name}"));
        self.section(name).ok_or_else(missing)
    }

    /// The rows of a section that need not be there.
    pub fn rows<const N: usize>(
        &self,
        name: &'static str,
    ) -> Result<impl Iterator<Item = [u32; N]>, LoadError> {
        let bytes = self.section(name).map_or(&[][..], Bytes::all);
        require!(
            bytes.len().is_multiple_of(4 * N),
            "section {name} ends within a row"
        );
        let rows = bytes.as_chunks::<4>().0.as_chunks::<N>().0;
        Ok(rows.iter().map(|row| row.map(u32::from_le_bytes)))
    }
}

/// The image, or as much as shows that it is longer than `image_bytes`.
fn inflate(file: &[u8], body_start: u32, image_bytes: u32) -> Result<Vec<u8>, LoadError> {
    let (plain, stream) = file.split_at(body_start as usize);
    let mut image = plain.to_vec();
    let most = u64::from(image_bytes.saturating_sub(body_start)) + 1;
    match ZlibDecoder::new(stream).take(most).read_to_end(&mut image) {
        Ok(_) => Ok(image),
        Err(error) => Err(LoadError::Invalid(format!(
            "its compressed part is damaged: {error}"
        ))),
    }
}
