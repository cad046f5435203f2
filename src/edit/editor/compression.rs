//! Compressing and expanding sections.

use alloc::vec::Vec;

use super::Editor;
use super::error::{Result, refuse};
use super::model::Model;
use super::sections::is_structural;
use crate::compress;
use crate::field::Name;
use crate::read::{self, Budget};
use crate::spec::*;

/// Compression.
impl Editor<'_> {
    /// Compresses the sections that `choose` picks, unless that makes one no smaller. Returns how many it picked.
    pub fn compress_sections(
        &mut self,
        kind: CompressionKind,
        choose: impl FnMut(&read::Section<'_>) -> bool,
    ) -> Result<usize> {
        self.recode_sections(Some(kind), choose)
    }

    /// Expands those of the sections that `choose` picks that are compressed. Returns how many it picked.
    pub fn decompress_sections(&mut self, choose: impl FnMut(&read::Section<'_>) -> bool) -> Result<usize> {
        self.recode_sections(None, choose)
    }

    /// Compresses the sections of DWARF data, with `ELFCOMPRESS_ZLIB` or `ELFCOMPRESS_ZSTD`.
    pub fn compress_debug_sections(&mut self, kind: CompressionKind) -> Result<()> {
        let is_dwarf =
            |name: Name<'_>| name.starts_with(b".debug") || name.starts_with(ZDEBUG_PREFIX.as_bytes());
        self.compress_sections(kind, |section| {
            !section.flags.contains(SHF_ALLOC) && section.name().is_ok_and(is_dwarf)
        })
        .map(drop)
    }

    fn recode_sections(
        &mut self,
        wanted: Option<CompressionKind>,
        mut choose: impl FnMut(&read::Section<'_>) -> bool,
    ) -> Result<usize> {
        self.apply(|model| {
            let chosen: Vec<_> =
                model.elf.sections()?.iter().skip(1).filter(|section| choose(section)).collect();
            let (mut stored, mut expanded) =
                (Budget::tables(model.elf.size()), Budget::expansion(model.elf.size()));
            for section in &chosen {
                stored.spend(section.file_size())?;
                expanded.spend(section.compressed().ok().flatten().map_or(0, |it| it.header.size))?;
            }
            let mut renamed = Vec::new();
            for &section in chosen.iter().filter(|section| section.file_size() != 0) {
                renamed.extend(model.recode(section, wanted)?);
            }
            model.rename_sections(renamed).map(|()| chosen.len())
        })
    }
}

impl Model<'_> {
    /// Stores contents that are not compressed. Returns the section's new name if it was a `.zdebug` one.
    pub(super) fn store_expanded(
        &mut self,
        section: read::Section<'_>,
        bytes: Vec<u8>,
    ) -> Result<Option<(usize, Vec<u8>)>> {
        let index = section.index() as usize;
        self.sections[index].set_bytes(bytes);
        let Some(compressed) = section.compressed()? else { return Ok(None) };
        let header = &mut self.sections[index].header;
        header.flags.remove(SHF_COMPRESSED);
        header.addralign = compressed.header.addralign;
        let rest = section.name()?.as_bytes().strip_prefix(ZDEBUG_PREFIX.as_bytes());
        Ok(rest.map(|rest| (index, [b".debug", rest].concat())))
    }

    /// Stores a section in the `wanted` compression, or in none. Returns its new name if it needs one.
    fn recode(
        &mut self,
        section: read::Section<'_>,
        wanted: Option<CompressionKind>,
    ) -> Result<Option<(usize, Vec<u8>)>> {
        let (index, current) = (section.index() as usize, section.compressed()?);
        let is_zdebug = current.is_some() && !section.flags.contains(SHF_COMPRESSED);
        if current.map(|compressed| compressed.header.kind) == wanted && !is_zdebug {
            return Ok(None);
        } else if section.flags.contains(SHF_ALLOC) || wanted.is_some() && is_structural(section.kind) {
            refuse!("{} is read where it stands, so it cannot be compressed", self.describe(index));
        }
        let bytes = section.uncompressed()?;
        let addralign = current.map_or(section.addralign, |compressed| compressed.header.addralign);
        // Setting up a compressor costs more than many small sections do.
        let wanted = wanted.filter(|_| bytes.len() as u64 > self.size_of::<Chdr>());
        let compressed =
            wanted.map(|kind| compress::section(&bytes, addralign, kind, self.encoding)).transpose()?;
        let Some(compressed) = compressed.filter(|compressed| compressed.len() < bytes.len()) else {
            return if current.is_some() {
                self.store_expanded(section, bytes.into_owned())
            } else {
                Ok(None)
            };
        };
        let renamed = self.store_expanded(section, compressed)?;
        let header = &mut self.sections[index].header;
        header.flags.insert(SHF_COMPRESSED);
        header.addralign = self.encoding.class().word_size() as u64;
        Ok(renamed)
    }
}
