//! A symbol table in a draft.

use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::Outcome;
use crate::edit::editor::error::{Error, Result, refuse};
use crate::edit::editor::model::{Model, extent};
use crate::edit::editor::names::Names;
use crate::edit::editor::references::is_understood;
use crate::edit::editor::symbol_list::{Entry, SymbolList, defined_twice};
use crate::edit::editor::symbols::{Change, SymbolTable, has_gcc_bytecode};
use crate::field::Name;
use crate::read::RelocationFormat;
use crate::spec::*;

pub(super) struct SymbolDraft {
    table: SymbolTable,
    /// The file's symbols, and then the new ones.
    entries: Vec<Entry>,
    is_removed: Vec<bool>,
    names: Names,
    /// The symbols in each section.
    members: HashMap<u32, Vec<u32>>,
    references: References,
    is_scope_bound: Vec<bool>,
    forbids_duplicates: bool,
    can_grow: bool,
    pub is_changed: bool,
}

/// What the relocations and groups refer to.
#[derive(Default)]
struct References {
    symbols: Vec<u32>,
    /// The part of those that each section holds.
    parts: HashMap<usize, Range<usize>>,
    /// How many of those that stay name each symbol.
    counts: Vec<usize>,
    /// The size that each section needs for the places of its relocations.
    reach: HashMap<u32, u64>,
}

impl References {
    fn of(model: &Model<'_>, table: usize, count: usize) -> Result<Self> {
        let mut found = Self { counts: vec![0; count], ..Self::default() };
        for user in model.users_of(table)? {
            let (Shdr { kind, info, .. }, start) = (model.sections[user].header, found.symbols.len());
            if kind == SHT_GROUP {
                found.symbols.push(info);
            } else if RelocationFormat::of(kind).is_some() {
                let reach = found.reach.entry(info).or_default();
                for relocation in model.relocations(user)? {
                    let relocation = relocation?;
                    found.symbols.push(relocation.sym);
                    *reach = relocation.offset.saturating_add(1).max(*reach);
                }
            }
            found.parts.insert(user, start..found.symbols.len());
        }
        for &symbol in &found.symbols {
            *found.counts.get_mut(symbol as usize).ok_or_else(|| Error::NotFound("such symbol".into()))? += 1;
        }
        Ok(found)
    }

    /// Adds `change` to a symbol's count for each reference to it from these sections.
    fn count(&mut self, sections: &[usize], change: isize) {
        for part in sections.iter().filter_map(|section| self.parts.get(section)) {
            for &symbol in &self.symbols[part.clone()] {
                self.counts[symbol as usize] = self.counts[symbol as usize].wrapping_add_signed(change);
            }
        }
    }

    fn needs(&self, symbol: usize) -> bool {
        self.counts.get(symbol).is_some_and(|&count| count != 0)
    }
}

impl SymbolDraft {
    /// A table has none if it is missing, or if something in the file may depend on it in a way that is not known.
    pub fn new(model: &mut Model<'_>, table: SymbolTable) -> Result<Option<Self>> {
        let Some(section) = model.symbol_table(table)? else { return Ok(None) };
        let is_known = |user: usize| is_understood(model.sections[user].header.kind);
        if !model.users_of(section)?.into_iter().all(is_known) || has_gcc_bytecode(model.elf) {
            return Ok(None);
        }
        let SymbolList { old, entries, .. } = SymbolList::load(model, section)?;
        let mut members: HashMap<_, Vec<_>> = HashMap::new();
        for (entry, index) in entries.iter().zip(0..).skip(1) {
            entry.section.into_iter().for_each(|section| members.entry(section).or_default().push(index));
        }
        let is_full = table == SymbolTable::Full;
        Ok(Some(Self {
            table,
            is_removed: vec![false; entries.len()],
            names: Names::new(old.names()?, entries.iter().map(|entry| entry.symbol.name))?,
            members,
            references: if is_full {
                References::of(model, section, old.len())?
            } else {
                References::default()
            },
            is_scope_bound: model.scope_bound_symbols(section, old.len())?,
            forbids_duplicates: model.forbids_duplicates(section),
            can_grow: !entries.is_empty() && (is_full || model.header.machine != EM_MIPS),
            is_changed: false,
            entries,
        }))
    }

    pub fn change(&mut self, name: &[u8], change: Change<'_>) -> Result<Outcome> {
        let matches: Vec<_> = self.names.find(name).collect();
        Error::unless_found(matches.len(), self.table.noun(), name)?;
        let mut changed = Vec::new();
        for &index in &matches {
            let (old, mut new) = (&self.entries[index], self.entries[index].clone());
            new.change(Name::new(name), change)?;
            if change == Change::Remove && self.references.needs(index) {
                return Err(self.still_needed(index));
            } else if old.is_local() != new.is_local() && self.is_scope_bound.get(index) == Some(&true) {
                return Ok(Outcome::Declined);
            }
            changed.push(new);
        }
        match change {
            Change::Rename(new_name) if new_name != name => self.check_definitions(new_name, &changed)?,
            Change::Bind(_) => {
                let promoted =
                    changed.iter().zip(&matches).filter(|&(_, &index)| self.entries[index].is_local());
                self.check_definitions(name, promoted.map(|(new, _)| new))?;
            }
            _ => {}
        }
        for (index, entry) in matches.into_iter().zip(changed) {
            self.entries[index] = entry;
            match change {
                Change::Remove => self.remove(index),
                Change::Rename(new_name) => self.names.set(index, new_name),
                _ => {}
            }
        }
        self.is_changed = true;
        Ok(Outcome::Taken)
    }

    pub fn add(&mut self, new: Vec<Entry>) -> Result<Outcome> {
        if !self.can_grow {
            return Ok(Outcome::Declined);
        }
        let first = self.entries.len();
        for (entry, index) in new.into_iter().zip(first..) {
            let name = entry.new_name.as_deref().unwrap_or_default();
            if let Err(refusal) = self.check_definitions(name, [&entry]) {
                (first..index).for_each(|index| self.remove(index));
                return Err(refusal);
            }
            self.names.set(index, name);
            entry
                .section
                .into_iter()
                .for_each(|section| self.members.entry(section).or_default().push(index as u32));
            self.entries.push(entry);
            self.is_removed.push(false);
        }
        self.is_changed = true;
        Ok(Outcome::Taken)
    }

    /// Refuses to let symbols have a name that would then be defined twice.
    fn check_definitions<'e>(&self, name: &[u8], new: impl IntoIterator<Item = &'e Entry>) -> Result<()> {
        let mut new = new.into_iter().filter_map(Entry::definition).peekable();
        if !self.forbids_duplicates || new.peek().is_none() {
            return Ok(());
        }
        let mut seen: HashSet<_> =
            self.names.find(name).filter_map(|old| self.entries[old].definition()).collect();
        if new.all(|definition| seen.insert(definition)) { Ok(()) } else { Err(defined_twice(name)) }
    }

    fn still_needed(&self, index: usize) -> Error {
        Error::Refused(match self.names.get(index) {
            [] => format!("a relocation or a group needs symbol {index}"),
            name => format!("a relocation or a group needs symbol `{}`", Name::new(name)),
        })
    }

    fn remove(&mut self, index: usize) {
        self.names.forget(index);
        self.is_removed[index] = true;
    }

    fn members(&self, section: usize) -> impl Iterator<Item = usize> {
        let members = self.members.get(&(section as u32)).into_iter().flatten().map(|&index| index as usize);
        members.filter(|&index| !self.is_removed[index])
    }

    /// Removes the symbols in these sections, unless another section needs one.
    pub fn lose_sections(&mut self, sections: &[usize]) -> Result<()> {
        self.references.count(sections, -1);
        let lost: Vec<_> = sections.iter().flat_map(|&section| self.members(section)).collect();
        if let Some(&index) = lost.iter().find(|&&index| self.references.needs(index)) {
            self.references.count(sections, 1);
            return Err(self.still_needed(index));
        }
        lost.into_iter().for_each(|index| self.remove(index));
        Ok(())
    }

    /// The size that a section needs for its symbols and relocations.
    pub fn reach(&self, section: usize) -> u64 {
        let end =
            |index: usize| extent(self.entries[index].symbol.value, self.entries[index].symbol.size).end;
        self.members(section)
            .map(end)
            .fold(*self.references.reach.get(&(section as u32)).unwrap_or(&0), u64::max)
    }

    /// Stores the table in a file whose sections have since got these indices, and lost their symbols if none.
    pub fn store(&self, model: &mut Model<'_>, new_indices: &[Option<u32>]) -> Result<()> {
        let Some(section) = model.symbol_table(self.table)? else { return Ok(()) };
        let (mut entries, mut survivors) = (Vec::with_capacity(self.entries.len()), 0..);
        for (entry, &is_removed) in self.entries.iter().zip(&self.is_removed) {
            let section =
                entry.section.map(|old| new_indices.get(old as usize).copied().unwrap_or(Some(old)));
            if section != Some(None) || entry.old_index == Some(0) {
                let old_index = entry.old_index.and_then(|_| survivors.next());
                entries.extend((!is_removed).then(|| Entry {
                    section: section.flatten(),
                    old_index,
                    ..entry.clone()
                }));
            }
        }
        let list = SymbolList::with_entries(model, section, entries)?;
        if survivors.start as usize != list.old.len() {
            refuse!("a dynamic symbol is in a section that would be removed");
        }
        list.store(model)?;
        model.sweep_strings()
    }
}
