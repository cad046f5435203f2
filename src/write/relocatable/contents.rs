//! The bytes of a `.o` whose layout is known.

use alloc::vec::Vec;

use super::layout::{Contents, Plan};
use crate::reloc;
use crate::spec::*;
use crate::target::Addends;
use crate::write::emit::{Output, RelocationFormat, SymbolTable};
use crate::write::symbols::SymbolEntry;
use crate::write::{ErrorKind, Location, Object, Result, SectionView, SymbolId};

impl Plan<'_> {
    pub(super) fn write(self, out: &mut Output<'_>) -> Result<()> {
        out.record(&self.layout.header.records()?.0, self.object.target.encoding)?;
        out.bytes(self.object.strings.bytes())?;
        self.write_after_names(out)
    }

    /// Writes all that follows the file header and the object's own names.
    pub(super) fn write_after_names(self, out: &mut Output<'_>) -> Result<()> {
        let encoding = self.object.target.encoding;
        let mut symbols = SymbolTable::new(encoding);
        let mut patched = Vec::new();
        self.each_section(|header, contents| {
            out.pad_to(header.offset, 0)?;
            Ok(match contents {
                Contents::Section(section) => return self.write_contents(section, out, &mut patched),
                Contents::Names => self.layout.table_names().try_for_each(|(_, name)| out.bytes(name)),
                Contents::Group(group) => {
                    self.group_words(group).try_for_each(|word| out.record(&word, encoding))
                }
                Contents::Compressed(bytes) => out.bytes(bytes),
                Contents::Relocations(section) => self.write_relocations(section, out),
                Contents::Symbols => self.write_symbols(&mut symbols, out),
                Contents::ExtendedIndices => symbols.write_extended_indices(out),
            }?)
        })?;
        let (header, null_section) = self.layout.header.records()?;
        out.pad_to(header.shoff, 0)?;
        out.record(&null_section, encoding)?;
        self.each_section(|header, _| Ok(out.record(header, encoding)?))?;
        debug_assert_eq!(out.position(), self.layout.size());
        Ok(out.finish()?)
    }

    fn write_contents(
        self,
        section: SectionView<'_>,
        out: &mut Output<'_>,
        patched: &mut Vec<u8>,
    ) -> Result<()> {
        if section.kind() == SHT_NOBITS {
            return Ok(());
        } else if self.object.target.addends == Addends::Rel && section.has_relocations() {
            self.object.contents_with_addends(section, patched)?;
            return Ok(out.bytes(patched)?);
        }
        let (start, padding) = (out.position(), section.padding());
        for (offset, bytes) in section.pieces() {
            out.pad_to(start + offset, padding)?;
            out.bytes(bytes)?;
        }
        Ok(out.pad_to(start + section.size(), padding)?)
    }

    fn write_relocations(self, section: SectionView<'_>, out: &mut Output<'_>) -> Result<(), ErrorKind> {
        let (format, indices) = (RelocationFormat::of(&self.object.target), &self.layout.symbol_indices[..]);
        self.object.relocations.slices(section.entry.relocations).try_for_each(|run| {
            format.write(out, run, |entry| {
                let sym = entry.symbol.map_or(0, |symbol| indices[symbol.index()]);
                Rela { offset: entry.offset, code: entry.code, sym, addend: entry.addend }
            })
        })
    }

    fn write_symbols(self, table: &mut SymbolTable, out: &mut Output<'_>) -> Result<(), ErrorKind> {
        table.push(out, Sym::default(), None)?;
        let entries = &*self.object.stored_symbols();
        let leader = self.layout.leader.map(SymbolId::index);
        leader.map_or(Ok(()), |leader| self.write_symbol(&entries[leader], table, out))?;
        for wants_local in [true, false] {
            for (index, entry) in entries.iter().enumerate() {
                if (entry.binding == STB_LOCAL) == wants_local && Some(index) != leader {
                    self.write_symbol(entry, table, out)?;
                }
            }
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_symbol(
        self,
        entry: &SymbolEntry,
        table: &mut SymbolTable,
        out: &mut Output<'_>,
    ) -> Result<(), ErrorKind> {
        let SymbolEntry { name, value, size, kind, binding, visibility, other, location } = *entry;
        let (shndx, section) = match location {
            Location::Section(section) => (SHN_UNDEF, Some(self.layout.index_of(section))),
            Location::Undefined => (SHN_UNDEF, None),
            Location::Absolute => (SHN_ABS, None),
            Location::Common => (SHN_COMMON, None),
            Location::Reserved(index) => (index, None),
        };
        table.push(out, Sym { name, value, size, kind, binding, visibility, other, shndx }, section)
    }
}

impl Object<'_> {
    /// The contents of each debug section that is to be compressed, and gains by it.
    #[cfg(feature = "compression")]
    pub(super) fn compressed_sections(
        &self,
    ) -> Result<alloc::collections::BTreeMap<crate::write::SectionId, Vec<u8>>> {
        let (mut sections, mut plain) = (alloc::collections::BTreeMap::new(), Vec::new());
        let Some(kind) = self.debug_compression else { return Ok(sections) };
        for section in self.sections().filter(SectionView::is_compressible) {
            self.contents_with_addends(section, &mut plain)?;
            let compressed = crate::compress::section(&plain, section.align(), kind, self.target.encoding)?;
            if compressed.len() < plain.len() {
                sections.insert(section.id(), compressed);
            }
        }
        Ok(sections)
    }

    /// A section's bytes with each REL addend stored in its place.
    fn contents_with_addends(&self, section: SectionView<'_>, bytes: &mut Vec<u8>) -> Result<()> {
        section.copy_into(bytes)?;
        for relocation in section.relocations().take_while(|_| self.target.addends == Addends::Rel) {
            let place = &mut bytes[relocation.offset as usize..];
            match reloc::write_addend(relocation.kind, place, self.target.encoding, relocation.addend) {
                // The place of a type that the tables lack stays as the caller filled it.
                Err(_) if relocation.addend == 0 => {}
                stored => stored.map_err(|error| {
                    let place = section.id().at(relocation.offset);
                    self.relocation_error(place, relocation.kind.into(), ErrorKind::Addend(error))
                })?,
            }
        }
        Ok(())
    }
}
