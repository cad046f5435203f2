//! Section contents as a debugger wants them: expanded, and with an object's relocations applied.

use alloc::borrow::Cow;

use super::{Elf, Section};
use crate::error::Result;
use crate::spec::*;

impl<'a> Elf<'a> {
    /// A DWARF section such as `.debug_info`, ready for a parser: found under its `.zdebug` name too, and
    /// [`relocated`](Section::relocated). It is empty if the file has none.
    pub fn debug_section(&self, name: &str) -> Result<Cow<'a, [u8]>> {
        let old_name = name.strip_prefix(".debug").map(|rest| [ZDEBUG_PREFIX, rest].concat());
        let sections = self.sections()?;
        sections.names()?;
        let is_named = |section: &Section| {
            section.is_named(name) || old_name.as_ref().is_some_and(|name| section.is_named(name))
        };
        // In an object, each type unit has a section of the same name in a group of its own.
        let section =
            sections.iter().filter(is_named).min_by_key(|section| section.flags.contains(SHF_GROUP));
        section.map_or(Ok(Cow::Borrowed(&[])), |section| section.relocated())
    }
}

impl<'a> Section<'a> {
    /// Its [`uncompressed`](Self::uncompressed) contents. In an object its relocations are applied, with each
    /// section at its `sh_addr` and undefined symbols at 0. One that needs a GOT is an error.
    ///
    /// Each call searches all the section headers for the tables that apply.
    pub fn relocated(&self) -> Result<Cow<'a, [u8]>> {
        let (elf, mut contents) = (self.elf(), self.uncompressed()?);
        if elf.kind() == ET_REL {
            for table in elf.relocation_sections(Some(self.index())) {
                for relocation in table? {
                    relocation?.apply(contents.to_mut(), self.addr, |section| section.addr)?;
                }
            }
        }
        Ok(contents)
    }
}
