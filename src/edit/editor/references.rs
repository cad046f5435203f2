//! What refers to symbols by index: relocations, groups and address-significance tables.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::error::{Result, refuse};
use super::model::Model;
use super::pack;
use crate::error::ErrorKind;
use crate::read::{RelocationFormat, RelocationTable, Symbols};
use crate::spec::*;

/// A change to the indices of a table's symbols.
pub(super) struct Renumbering<'r> {
    pub table: usize,
    pub old: Symbols<'r>,
    /// The new index of each old symbol that stays.
    pub new_indices: &'r [Option<u32>],
}

/// Whether a section of this kind, which links to a symbol table, can follow a change to its indices.
pub(super) fn is_understood(kind: SectionKind) -> bool {
    RelocationFormat::of(kind).is_some()
        || matches!(kind, SHT_GROUP | SHT_LLVM_ADDRSIG)
        // These have an entry for each symbol, and are stored with them.
        || matches!(kind, SHT_SYMTAB_SHNDX | SHT_GNU_VERSYM | SHT_HASH | SHT_GNU_HASH)
        // Since LLVM 13 this one holds only weights, and relocations name its symbols.
        || matches!(kind, SHT_LLVM_CALL_GRAPH_PROFILE | SHT_NULL)
}

impl<'e> Model<'e> {
    /// The relocations that a section held before the edit.
    pub fn relocations(&self, index: usize) -> Result<RelocationTable<'e>> {
        let section = &self.sections[index];
        if !section.is_implied {
            return Ok(self.elf.sections()?.get(index as u32)?.relocations()?);
        }
        let table =
            self.elf.dynamic_relocation_tables().flatten().find(|table| table.offset() == section.old.offset);
        Ok(table.ok_or(crate::Error::new(ErrorKind::Missing("a relocation table")))?)
    }

    /// The sections that link to a symbol table. Tables over the same bytes would multiply the work.
    pub fn users_of(&self, table: usize) -> Result<Vec<usize>> {
        let users = self.linked_to(table);
        let size =
            users.iter().fold(0, |size: u64, &index| size.saturating_add(self.sections[index].file_size()));
        if size > self.elf.size() {
            refuse!("the sections that refer to {} overlap", self.describe(table));
        }
        Ok(users)
    }

    /// For each of a table's `count` symbols, whether a relocation that passes `counts`, or a group, needs it.
    pub fn needed_symbols(
        &self,
        table: usize,
        count: usize,
        counts: impl Fn(RelocationKind) -> bool,
    ) -> Result<Vec<bool>> {
        let mut is_needed = vec![false; count];
        let mut need =
            |index: u32| is_needed.get_mut(index as usize).into_iter().for_each(|slot| *slot = true);
        for user in self.users_of(table)? {
            let Shdr { kind, info, .. } = self.sections[user].header;
            if kind == SHT_GROUP && counts(RelocationKind::new(self.header.machine, 0)) {
                need(info);
            } else if RelocationFormat::of(kind).is_some() {
                for relocation in self.relocations(user)? {
                    let relocation = relocation?;
                    counts(relocation.kind).then(|| need(relocation.sym));
                }
            }
        }
        Ok(is_needed)
    }
}

impl Renumbering<'_> {
    pub fn apply(&self, model: &mut Model<'_>) -> Result<()> {
        let keeps_indices = self.new_indices.iter().zip(0..).all(|(&new, old)| new == Some(old));
        let mut heirs = None;
        for user in model.users_of(self.table)?.into_iter().filter(|_| !keeps_indices) {
            match model.sections[user].header.kind {
                SHT_GROUP => {
                    model.sections[user].header.info =
                        self.index(model, user, model.sections[user].header.info)?
                }
                SHT_LLVM_ADDRSIG => {
                    let heirs = match &mut heirs {
                        Some(heirs) => heirs,
                        none => none.insert(self.heirs()?),
                    };
                    self.significant_addresses(model, user, heirs)?;
                }
                kind if RelocationFormat::of(kind).is_some() => self.relocations(model, user)?,
                kind if is_understood(kind) => {}
                kind => refuse!(
                    "{} is of type {}, and may refer to symbols that would be renumbered",
                    model.describe(user),
                    kind.on(model.header.machine)
                ),
            }
        }
        Ok(())
    }

    /// The new index of the first symbol that stays in each section.
    fn heirs(&self) -> Result<HashMap<u32, u32>> {
        let mut heirs = HashMap::new();
        for (symbol, &new) in self.old.iter().zip(self.new_indices) {
            if let Some((section, new)) = symbol.section_index()?.zip(new) {
                heirs.entry(section).or_insert(new);
            }
        }
        Ok(heirs)
    }

    /// A symbol that goes hands its mark to another of its section. Code may reach that through the section's own
    /// symbol, and a linker would otherwise fold it with an identical one.
    fn significant_addresses(
        &self,
        model: &mut Model<'_>,
        user: usize,
        heirs: &HashMap<u32, u32>,
    ) -> Result<()> {
        let follow = |index: u64| {
            let index = u32::try_from(index).ok()?;
            let heir = || heirs.get(&self.old.get(index).ok()?.section_index().ok()??).copied();
            self.new_indices.get(index as usize)?.or_else(heir)
        };
        let kept = pack::read_unsigned(model.contents(user)?)?.into_iter().filter_map(follow);
        model.update(user, pack::unsigned(kept.map(u64::from)))
    }

    /// The new index of a symbol that the section `user` needs.
    fn index(&self, model: &Model<'_>, user: usize, old: u32) -> Result<u32> {
        match self.new_indices.get(old as usize) {
            Some(&Some(new)) => Ok(new),
            _ if old == 0 => Ok(0),
            _ => refuse!("{} needs symbol `{}`", model.describe(user), self.old.get(old)?.label()?),
        }
    }

    fn relocations(&self, model: &mut Model<'_>, user: usize) -> Result<()> {
        let table = model.relocations(user)?;
        if table.format() == RelocationFormat::Relr {
            return Ok(());
        }
        let (mut symbols, mut is_changed) = (Vec::new(), false);
        for relocation in table {
            let old = relocation?.sym;
            let new = self.index(model, user, old)?;
            is_changed |= new != old;
            symbols.push(new);
        }
        if !is_changed {
            return Ok(());
        }
        let is_mips64 = model.target().is_mips64();
        let mut symbols = symbols.into_iter();
        let mut next = || symbols.next().unwrap_or(0);
        match (table.format(), is_mips64) {
            (RelocationFormat::Rel, false) => model.update_records(user, |old| Rel { sym: next(), ..old }),
            (RelocationFormat::Rela, false) => model.update_records(user, |old| Rela { sym: next(), ..old }),
            (RelocationFormat::Rel, true) => {
                model.update_records(user, |old| Mips64Rel { sym: next(), ..old })
            }
            (RelocationFormat::Rela, true) => {
                model.update_records(user, |old| Mips64Rela { sym: next(), ..old })
            }
            (RelocationFormat::Crel, _) => {
                model.update(user, pack::crel(table, next, model.encoding.class())?)
            }
            (_, false) => model.update(user, pack::android(table, next, model.encoding)?),
            (_, true) => refuse!("Android's packed relocations cannot be rewritten for MIPS64"),
        }
    }
}
