//! Compressed sections.

use super::Section;
use super::cursor::Cursor;
use crate::error::Result;
use crate::field::Encoding;
use crate::spec::*;

/// The contents of a compressed section, before they are expanded.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Compressed<'a> {
    /// The algorithm, and the size and alignment of the expanded data. For `.zdebug` it is made up.
    pub header: Chdr,
    /// The compressed data.
    pub data: &'a [u8],
}

impl<'a> Section<'a> {
    /// Its compressed contents, if it has `SHF_COMPRESSED` or is one of GNU's `.zdebug` sections.
    pub fn compressed(&self) -> Result<Option<Compressed<'a>>> {
        if self.file_size() == 0 {
            return Ok(None);
        }
        if self.flags.contains(SHF_COMPRESSED) {
            let mut contents = self.elf().cursor(self.data()?, self.offset);
            return Ok(Some(Compressed { header: contents.record()?, data: contents.rest }));
        }
        if !self.name_starts_with(ZDEBUG_PREFIX) || !self.data()?.starts_with(&ZDEBUG_MAGIC) {
            return Ok(None);
        }
        let mut contents = Cursor::new(self.data()?, self.offset, Encoding::Be64);
        let ZdebugHeader { size, .. } = contents.record()?;
        let header = Chdr { kind: ELFCOMPRESS_ZLIB, size, addralign: self.addralign, reserved: 0 };
        Ok(Some(Compressed { header, data: contents.rest }))
    }
}
