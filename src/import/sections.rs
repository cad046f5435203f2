//! Importing sections, their links and their groups.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Allowance, Imported, Result};
use crate::error::ErrorKind;
use crate::field::Field;
use crate::read::{self, Elf};
use crate::spec::*;
use crate::write::{Link, Section, Symbol};

/// Whether a section is carried over, and not made anew or left out.
pub(super) fn is_kept(section: read::Section<'_>) -> bool {
    match section.kind {
        SHT_NULL | SHT_SYMTAB | SHT_SYMTAB_SHNDX | SHT_GROUP => false,
        SHT_LLVM_ADDRSIG | SHT_LLVM_CALL_GRAPH_PROFILE => false,
        _ => section.index() != 0 && !section.holds_relocations(),
    }
}

/// A section's name, alignment and bytes once it is expanded.
struct Contents<'a> {
    name: Cow<'a, [u8]>,
    align: u64,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Imported<'a> {
    pub(super) fn add_sections(
        &mut self,
        elf: Elf<'a>,
        is_dropped: &dyn Fn(&read::Section<'a>) -> bool,
        allowance: &mut Allowance,
    ) -> Result<()> {
        let sections = elf.sections()?;
        let name_tables = [sections.names_index(), elf.symbols()?.section().map_or(0, |table| table.link)];
        self.sections.resize(sections.len(), None);
        for section in sections {
            allowance
                .stored
                .spend(section.file_size())
                .map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
            if !is_kept(section) || name_tables.contains(&section.index()) || is_dropped(&section) {
                continue;
            }
            let Contents { name, align, bytes } = contents(section, allowance)?;
            allowance.names.spend(name.len() as u64).map_err(|cause| section.blame(Shdr::SH_NAME, cause))?;
            // Assemblers let what is writable or has no entry size be marked as mergeable, which it is not.
            let is_mergeable = section.entsize != 0 && !section.flags.contains(SHF_WRITE);
            let unmerged = if is_mergeable { SectionFlags::empty() } else { SHF_MERGE };
            let flags = section.flags - (SHF_COMPRESSED | SHF_LINK_ORDER | unmerged);
            let header =
                Section::new(&name).kind(section.kind).flags(flags).align(align).entry_size(section.entsize);
            let id = self.object.add_section(header)?;
            match section.kind {
                SHT_NOBITS => self.object.append_zeros(id, section.size, 1)?,
                _ => self.object.append(id, bytes, 1)?,
            };
            self.sections[section.index() as usize] = Some(id);
        }
        Ok(())
    }

    /// Sets the links, which may lead forward.
    pub(super) fn connect_sections(&mut self, elf: Elf<'a>) -> Result<()> {
        for section in elf.sections()? {
            let Some(id) = self.section(section.index()) else { continue };
            let link = self.link(section, Shdr::SH_LINK, section.link)?;
            let info = match section.flags.contains(SHF_INFO_LINK) {
                true => self.link(section, Shdr::SH_INFO, section.info)?,
                false => Link::Value(section.info),
            };
            self.object.set_links(id, link, info, section.flags.contains(SHF_LINK_ORDER));
        }
        Ok(())
    }

    pub(super) fn add_groups(&mut self, elf: Elf<'a>, allowance: &mut Allowance) -> Result<()> {
        for group in elf.groups() {
            let group = group?;
            // An empty COMDAT group would still make a linker drop the other files' groups of its name.
            if group.members().all(|member| self.section(member).is_none()) {
                continue;
            }
            let signature = match self.symbol(group.section.info) {
                Some(signature) => signature,
                // A signature needs only a name, and assemblers define one in its group's own section.
                None => {
                    let (name, names) = (group.signature()?, &mut allowance.names);
                    names
                        .spend(name.len() as u64)
                        .map_err(|cause| group.section.blame(Shdr::SH_INFO, cause))?;
                    self.object.declare(Symbol::new(&name).absolute(0))?
                }
            };
            let id = self.object.add_group(signature, group.flags)?;
            for member in group.members() {
                if let Some(member) = self.section(member) {
                    self.object.add_to_group(id, member)?;
                }
            }
        }
        Ok(())
    }

    /// Lets `set_property` change the file's own note. Linkers would add the bits of a second one to the first's.
    pub(super) fn adopt_properties(&mut self, elf: Elf<'a>) -> Result<()> {
        let mut notes = elf.sections()?.iter().filter(|section| section.kind == SHT_NOTE);
        let found = notes.find(|section| section.is_named(".note.gnu.property"));
        if let Some(section) = found
            && let Some(id) = self.section(section.index())
            && let Ok(properties) = properties_in(section)
        {
            self.object.adopt_properties(id, properties);
        }
        Ok(())
    }

    fn link(&self, section: read::Section<'_>, field: Field<Shdr, u32>, index: u32) -> Result<Link> {
        if index == 0 {
            return Ok(Link::Value(0));
        }
        let linked = section.elf().sections()?.get(index).map_err(|cause| section.blame(field, cause))?;
        match self.section(index) {
            Some(id) => Ok(Link::Section(id)),
            None if linked.kind == SHT_SYMTAB => Ok(Link::Symbols),
            None => {
                let cause =
                    ErrorKind::BadValue { value: index.into(), expected: "a section that is carried over" };
                Err(section.blame(field, cause).into())
            }
        }
    }
}

#[cfg_attr(not(feature = "compression"), allow(unused_variables))]
fn contents<'a>(section: read::Section<'a>, allowance: &mut Allowance) -> Result<Contents<'a>> {
    let name = section.name()?.as_bytes();
    match section.compressed()? {
        None => Ok(Contents { name: name.into(), align: section.addralign, bytes: section.data()?.into() }),
        #[cfg(feature = "compression")]
        Some(read::Compressed { header, .. }) => {
            let name = match name.strip_prefix(ZDEBUG_PREFIX.as_bytes()) {
                Some(rest) => [b".debug", rest].concat().into(),
                None => name.into(),
            };
            Ok(Contents {
                name,
                align: header.addralign,
                bytes: section.uncompressed_from(&mut allowance.expanded)?,
            })
        }
        #[cfg(not(feature = "compression"))]
        Some(_) => Err(section.blame(Shdr::SH_FLAGS, ErrorKind::Missing("the `compression` feature")).into()),
    }
}

/// An error if the section holds anything else.
fn properties_in(section: read::Section<'_>) -> crate::Result<BTreeMap<PropertyKind, Vec<u8>>> {
    let mut properties = BTreeMap::new();
    for note in section.notes() {
        for property in note?.properties() {
            let property = property?;
            properties.insert(property.kind, property.data.to_vec());
        }
    }
    Ok(properties)
}
