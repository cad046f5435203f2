//! Removing sections, and renumbering those that stay.

use alloc::vec::Vec;

use super::Editor;
use super::error::{Result, refuse};
use super::model::{Model, encode};
use super::symbol_list::SymbolList;
use super::ties::Ties;
use crate::read::{self, RelocationFormat};
use crate::spec::*;

impl Editor<'_> {
    /// Removes the sections of this name. See [`remove_sections`](Self::remove_sections).
    pub fn remove_section(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        let name = name.as_ref();
        self.apply_by_name(
            |draft, image| draft.remove_section(image, name),
            |editor| editor.apply(|model| model.remove_sections(&model.sections_named(name)?)),
        )
    }

    /// Removes the sections that `choose` picks, and returns their number.
    ///
    /// Their symbols and relocations go with them, and so do the groups that they leave empty. A section that
    /// something else needs stays, as do loaded code and data: the edit is then refused.
    pub fn remove_sections(&mut self, mut choose: impl FnMut(&read::Section<'_>) -> bool) -> Result<usize> {
        self.apply(|model| {
            let chosen = model.elf.sections()?.iter().skip(1).filter(|section| choose(section));
            let chosen: Vec<_> = chosen.map(|section| section.index() as usize).collect();
            model.remove_sections(&chosen).map(|()| chosen.len())
        })
    }
}

/// Whether `sh_info` holds a section's index.
fn info_is_section(header: &Shdr) -> bool {
    header.flags.contains(SHF_INFO_LINK) || RelocationFormat::of(header.kind).is_some()
}

/// The sections that a header refers to.
pub(super) fn links(header: Shdr) -> impl Iterator<Item = usize> {
    let info = if info_is_section(&header) { header.info } else { 0 };
    [header.link, info].into_iter().filter(|&index| index != 0).map(|index| index as usize)
}

/// The values in a header that may be sections' indices, since nothing says what they mean for its type.
pub(super) fn unknown_links(header: Shdr, machine: Machine) -> impl Iterator<Item = u32> {
    [(header.link, SHF_LINK_ORDER), (header.info, SHF_INFO_LINK)]
        .into_iter()
        .filter(move |&(index, flag)| index != 0 && !header.flags.contains(flag))
        .filter(move |_| header.kind.on(machine).name().is_none())
        .map(|(index, _)| index)
}

/// The new index of each section that stays.
pub(super) fn renumbering(is_removed: &[bool]) -> Vec<Option<u32>> {
    let mut next = 0..;
    is_removed.iter().map(|&is_removed| if is_removed { None } else { next.next() }).collect()
}

impl Model<'_> {
    /// Removes sections. Indices into the model mean other sections afterwards, so this ends an edit.
    pub(super) fn remove_sections(&mut self, chosen: &[usize]) -> Result<()> {
        if chosen.is_empty() {
            return Ok(());
        }
        let mut ties = Ties::of(self)?;
        let mut removed = ties.remove(chosen.to_vec());
        removed.sort_unstable();
        let (new_indices, is_removed) = (renumbering(&ties.is_removed), ties.is_removed);
        for &index in &removed {
            self.check_removable(index)?;
        }
        if let Some(table) = self.of_kind(SHT_SYMTAB).find(|&table| is_removed[table]) {
            self.users_of(table)?;
        }
        self.check_unknown_sections(&new_indices)?;
        self.leave_groups(&new_indices)?;

        let names = if self.names_index == 0 { None } else { Some(self.section_names()?) };
        for &index in &removed {
            let section = &mut self.sections[index];
            // From here on it needs no symbols, and is no table of them.
            section.header = Shdr::default();
            let (home, name, is_implied) = (section.home(), section.old.name, section.is_implied);
            self.vacated.extend((!home.is_empty() && home.end <= self.elf.size()).then_some(home));
            names.into_iter().filter(|_| !is_implied).for_each(|names| self.release(names, name));
        }
        if removed.iter().any(|&index| !self.sections[index].is_implied) {
            self.release_symbol_names(&removed, &is_removed)?;
            self.renumber_symbols(&new_indices)?;
            self.sweep_strings()?;
            self.renumber_links(&new_indices)?;
        }
        let mut stays = new_indices.iter();
        self.sections.retain(|_| stays.next().is_none_or(Option::is_some));
        Ok(())
    }

    fn check_removable(&mut self, index: usize) -> Result<()> {
        let section = &self.sections[index];
        if index == self.names_index {
            refuse!("{} holds the names of the sections", self.describe(index));
        } else if section.is_allocated()
            && section.header.size != 0
            && section.header.kind != SHT_NOTE
            && self.is_image()
        {
            let own = self.loads().find(|load| load.file_range() == section.home()).map(|load| load.header);
            match own.filter(|_| section.header.kind != SHT_NOBITS) {
                Some(load) => self.unload(load)?,
                None => refuse!("{} is loaded, and the program may need it", self.describe(index)),
            }
        }
        Ok(())
    }

    /// Nothing says what `sh_link`, `sh_info` or the contents of an unknown type mean.
    fn check_unknown_sections(&self, new_indices: &[Option<u32>]) -> Result<()> {
        let is_renumbered =
            |index: u32| new_indices.get(index as usize).is_some_and(|&new| new != Some(index));
        for (index, section) in
            self.sections.iter().enumerate().filter(|&(index, _)| new_indices[index].is_some())
        {
            let kind = section.header.kind.on(self.header.machine);
            if unknown_links(section.header, self.header.machine).any(is_renumbered) {
                refuse!(
                    "{} is of unknown type {kind}, and may refer to sections that would be renumbered",
                    self.describe(index)
                );
            }
        }
        Ok(())
    }

    fn leave_groups(&mut self, new_indices: &[Option<u32>]) -> Result<()> {
        for group in self.elf.groups() {
            let group = group?;
            let index = group.section.index() as usize;
            if new_indices[index].is_some() {
                let members = group.members().filter_map(|member| *new_indices.get(member as usize)?);
                let words = [group.flags.bits()].into_iter().chain(members).map(|value| Word { value });
                self.update(index, encode(words, self.encoding)?)?;
            } else {
                for member in group.members() {
                    self.sections
                        .get_mut(member as usize)
                        .into_iter()
                        .for_each(|section| section.header.flags.remove(SHF_GROUP));
                }
            }
        }
        Ok(())
    }

    /// Takes the names of a removed symbol table out of a string table that stays.
    fn release_symbol_names(&mut self, removed: &[usize], is_removed: &[bool]) -> Result<()> {
        let symbols = removed.iter().find(|&&index| self.sections[index].old.kind == SHT_SYMTAB);
        if let Some(table) = symbols.map(|&index| self.sections[index].old.link as usize)
            && is_removed.get(table) == Some(&false)
            && self.sections[table].header.kind == SHT_STRTAB
        {
            self.elf.symbols()?.table().iter().for_each(|symbol| self.release(table, symbol.name));
        }
        Ok(())
    }

    fn renumber_symbols(&mut self, new_indices: &[Option<u32>]) -> Result<()> {
        let is_table = |&index: &usize| !self.sections[index].is_implied;
        let tables: Vec<_> =
            self.of_kind(SHT_SYMTAB).chain(self.of_kind(SHT_DYNSYM)).filter(is_table).collect();
        if tables.len() > 2 {
            refuse!("the file has {} symbol tables, and ELF allows two", tables.len());
        }
        for table in tables {
            // A section index that was past the last stays so.
            let new_index =
                |section: u32| new_indices.get(section as usize).copied().unwrap_or(Some(section));
            let is_unaffected = |Sym { shndx, .. }: Sym| match shndx {
                SHN_XINDEX => false,
                _ => shndx >= SHN_LORESERVE || new_index(shndx.0.into()) == Some(shndx.0.into()),
            };
            if self.records(table)?.iter().all(is_unaffected) {
                continue;
            }
            let mut list = SymbolList::load(self, table)?;
            let is_lost = |section: Option<u32>| section.is_some_and(|section| new_index(section).is_none());
            let lost = list
                .entries
                .iter()
                .position(|entry| is_lost(entry.section) && entry.symbol.binding != STB_LOCAL);
            if let Some(index) = lost.filter(|_| self.sections[table].header.kind == SHT_DYNSYM) {
                refuse!(
                    "dynamic symbol `{}` is in a section that would be removed",
                    list.old.get(index as u32)?.label()?
                );
            }
            list.entries.retain(|entry| !is_lost(entry.section) || entry.old_index == Some(0));
            list.entries.iter_mut().for_each(|entry| entry.section = entry.section.and_then(new_index));
            list.store(self)?;
        }
        Ok(())
    }

    fn renumber_links(&mut self, new_indices: &[Option<u32>]) -> Result<()> {
        for index in (1..new_indices.len()).filter(|&index| new_indices[index].is_some()) {
            let header = self.sections[index].header;
            let follow = |old: u32| match new_indices.get(old as usize) {
                Some(&Some(new)) => Ok(new),
                None => Ok(old),
                // A static program's IRELATIVE relocations link to a table that they do not use.
                Some(None)
                    if old == header.link
                        && self.sections[old as usize].old.kind == SHT_SYMTAB
                        && self.uses_no_symbols(index) =>
                {
                    Ok(0)
                }
                Some(None) => refuse!("{} needs {}", self.describe(index), self.describe(old as usize)),
            };
            let link = follow(header.link)?;
            let info = if info_is_section(&header) { follow(header.info)? } else { header.info };
            self.sections[index].header = Shdr { link, info, ..header };
        }
        self.names_index = new_indices.get(self.names_index).copied().flatten().unwrap_or(0) as usize;
        Ok(())
    }

    fn uses_no_symbols(&self, index: usize) -> bool {
        self.relocations(index)
            .is_ok_and(|table| table.iter().all(|relocation| relocation.is_ok_and(|it| it.sym == 0)))
    }
}
