//! A symbol table as a list that can be changed freely, and stored again with all that depends on it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use alloc::{format, vec};

use hashbrown::HashSet;

use super::error::{Error, Result, refuse};
use super::limits::check_names;
use super::model::{Model, encode};
use super::references::Renumbering;
use crate::field::{Name, Table};
use crate::hash;
use crate::read::{Strings, Symbols};
use crate::spec::*;
use crate::write::emit::{
    self, Output, gnu_hash_order, gnu_hash_table, needs_gnu_abi, sysv_hash_table, table_header,
};

pub(super) struct SymbolList<'e> {
    /// The table before the edit.
    pub old: Symbols<'e>,
    pub entries: Vec<Entry>,
    section: usize,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub symbol: Sym,
    /// The index of its section, which takes the place of `shndx`.
    pub section: Option<u32>,
    /// Its index before the edit, unless it is new.
    pub old_index: Option<u32>,
    pub new_name: Option<Box<[u8]>>,
    pub version: Versym,
}

/// The runs of a table, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Local,
    Global,
    Hashed,
}

/// The version of a symbol that has none.
pub(super) fn unversioned(symbol: &Sym) -> Versym {
    Versym { index: if symbol.binding == STB_LOCAL { VER_NDX_LOCAL } else { VER_NDX_GLOBAL }, hidden: false }
}

pub(super) fn defined_twice(name: &[u8]) -> Error {
    Error::Refused(format!("symbol `{}` would be defined twice", Name::new(name)))
}

impl Entry {
    pub fn is_local(&self) -> bool {
        self.symbol.binding == STB_LOCAL
    }

    /// If other files see it as a definition, what sets it apart from others of its name: only a version that is not
    /// the default does.
    pub fn definition(&self) -> Option<Option<Versym>> {
        (!self.is_local() && self.is_defined()).then(|| self.version.hidden.then_some(self.version))
    }

    pub fn is_defined(&self) -> bool {
        self.section.is_some() || self.symbol.shndx != SHN_UNDEF
    }

    /// Its index in the `old` table, unless it is new, or has become or ceased to be local.
    fn index_in_same_scope(&self, old: Table<'_, Sym>) -> Option<u32> {
        let is_local = |symbol: Sym| symbol.binding == STB_LOCAL;
        self.old_index.filter(|&index| old.get(index as usize).is_ok_and(is_local) == is_local(self.symbol))
    }

    fn name<'n>(&'n self, names: Strings<'n>) -> Result<&'n [u8]> {
        self.new_name.as_deref().map_or_else(|| Ok(names.get(self.symbol.name.into())?.as_bytes()), Ok)
    }
}

impl Model<'_> {
    /// Whether a second definition of a name in a table would be rejected by a linker, or resolved by chance.
    pub(super) fn forbids_duplicates(&self, table: usize) -> bool {
        self.sections[table].header.kind == SHT_DYNSYM || self.header.kind == ET_REL
    }
}

impl<'e> SymbolList<'e> {
    /// The table in a section, to be replaced by these entries.
    pub fn with_entries(model: &Model<'e>, section: usize, entries: Vec<Entry>) -> Result<Self> {
        let old = match model.sections[section].is_implied {
            true => model.elf.dynamic_symbols()?,
            false => model.elf.sections()?.get(section as u32)?.symbols()?,
        };
        let offsets = old.table().iter().map(|symbol| symbol.name.into());
        check_names(model.elf, old.names().unwrap_or_default(), offsets)?;
        Ok(Self { old, entries, section })
    }

    pub fn load(model: &Model<'e>, section: usize) -> Result<Self> {
        let mut list = Self::with_entries(model, section, Vec::new())?;
        let versions = list.companion(model, SHT_GNU_VERSYM).map(|index| model.records(index)).transpose()?;
        let mut versions = versions.into_iter().flatten();
        list.entries.reserve_exact(list.old.len());
        for symbol in list.old {
            list.entries.push(Entry {
                symbol: *symbol,
                section: symbol.section_index()?,
                old_index: Some(symbol.index()),
                new_name: None,
                version: versions.next().unwrap_or_else(|| unversioned(&symbol)),
            });
        }
        Ok(list)
    }

    /// Stores the table. The names that it no longer needs are released, and gone if any was added.
    pub fn store(mut self, model: &mut Model<'_>) -> Result<()> {
        let first_hashed = self.sort(model)?;
        self.check_duplicates(model)?;
        let mut new_indices = vec![None; self.old.len()];
        for (entry, index) in self.entries.iter().zip(0..) {
            entry.old_index.into_iter().for_each(|old| new_indices[old as usize] = Some(index));
        }
        let is_renumbered = self.entries.len() != self.old.len()
            || new_indices.iter().zip(0..).any(|(&new, old)| new != Some(old));
        if is_renumbered {
            Renumbering { table: self.section, old: self.old, new_indices: &new_indices }.apply(model)?;
        }
        if let Some(section) = self.companion(model, SHT_GNU_VERSYM) {
            model.update(section, encode(self.entries.iter().map(|entry| entry.version), model.encoding)?)?;
        }
        if self.entries.iter().any(|entry| self.turns_to_gnu_abi(entry)) {
            model.use_gnu_abi()?;
        }
        if is_renumbered || self.entries.iter().any(|entry| entry.new_name.is_some()) {
            self.store_hashes(model, first_hashed, is_renumbered)?;
            self.store_names(model, &new_indices)?;
        }
        self.store_symbols(model)
    }

    fn turns_to_gnu_abi(&self, entry: &Entry) -> bool {
        let old = || self.old.table().get(entry.old_index? as usize).ok();
        needs_gnu_abi(entry.symbol.kind, entry.symbol.binding)
            && old().is_none_or(|old| !needs_gnu_abi(old.kind, old.binding))
    }

    fn is_dynamic(&self, model: &Model<'_>) -> bool {
        model.sections[self.section].header.kind == SHT_DYNSYM
    }

    fn companion(&self, model: &Model<'_>, kind: SectionKind) -> Option<usize> {
        model.of_kind(kind).find(|&index| model.sections[index].header.link as usize == self.section)
    }

    /// Orders the symbols as the format requires and otherwise as they were. Returns the index of the first one
    /// for `.gnu.hash`, if that table must be rebuilt.
    fn sort(&mut self, model: &mut Model<'_>) -> Result<Option<usize>> {
        let hash = self.companion(model, SHT_GNU_HASH).map(|_| model.elf.gnu_hash()).transpose()?.flatten();
        let old_hashed = match hash {
            Some(hash) => u64::from(hash.header.first_symbol)..hash.symbol_count()?.unwrap_or(0),
            None => 0..0,
        };
        let (old, old_locals) = (self.old.table(), model.sections[self.section].header.info);
        let rank = |entry: &Entry| match entry.index_in_same_scope(old) {
            Some(index) if index < old_locals || index == 0 => Rank::Local,
            Some(index) if old_hashed.contains(&index.into()) => Rank::Hashed,
            None if entry.is_local() => Rank::Local,
            None if hash.is_some() && entry.is_defined() => Rank::Hashed,
            _ => Rank::Global,
        };
        if !self.entries.is_sorted_by_key(rank) {
            self.entries.sort_by_cached_key(rank);
        }
        model.sections[self.section].header.info =
            self.entries.partition_point(|entry| rank(entry) == Rank::Local) as u32;

        let first = self.entries.partition_point(|entry| rank(entry) < Rank::Hashed);
        let is_as_before =
            |(entry, index): (&Entry, u32)| entry.old_index == Some(index) && entry.new_name.is_none();
        let is_intact = self.entries[first..].iter().zip(first as u32..).all(is_as_before)
            && (first as u64..self.entries.len() as u64).eq(old_hashed)
            && self.entries.len() == self.old.len();
        if hash.is_none() || is_intact {
            return Ok(None);
        }
        let order = gnu_hash_order(&self.hashes(first, hash::gnu)?);
        let mut hashed: Vec<_> = self.entries.drain(first..).map(Some).collect();
        self.entries.extend(order.into_iter().filter_map(|index| hashed[index as usize].take()));
        Ok(Some(first))
    }

    fn hashes(&self, first: usize, hash: fn(&[u8]) -> u32) -> Result<Vec<u32>> {
        let names = self.old.names()?;
        self.entries.iter().skip(first).map(|entry| entry.name(names).map(hash)).collect()
    }

    /// Refuses a second definition of a name, unless the file already had both.
    fn check_duplicates(&self, model: &Model<'_>) -> Result<()> {
        if !model.forbids_duplicates(self.section) {
            return Ok(());
        }
        let (old, names) = (self.old.table(), self.old.names()?);
        let is_new = |entry: &Entry| entry.new_name.is_some() || entry.index_in_same_scope(old).is_none();
        let definitions = self.entries.iter().filter_map(|entry| Some((entry, entry.definition()?)));
        let mut new = HashSet::with_capacity(definitions.clone().filter(|(it, _)| is_new(it)).count());
        for (entry, definition) in definitions.clone().filter(|(entry, _)| is_new(entry)) {
            if !new.insert((entry.name(names)?, definition)) {
                return Err(defined_twice(entry.name(names)?));
            }
        }
        for (entry, definition) in definitions.take_while(|_| !new.is_empty()).filter(|(it, _)| !is_new(it)) {
            if new.contains(&(entry.name(names)?, definition)) {
                return Err(defined_twice(entry.name(names)?));
            }
        }
        Ok(())
    }

    fn store_hashes(
        &self,
        model: &mut Model<'_>,
        first_hashed: Option<usize>,
        is_renumbered: bool,
    ) -> Result<()> {
        if self.is_dynamic(model) && model.header.machine == EM_MIPS {
            if is_renumbered {
                refuse!("on MIPS the order of the dynamic symbols is that of the GOT, and cannot change");
            } else if model.elf.dynamic()?.find(DT_MIPS_XHASH).is_some() {
                refuse!("the table of DT_MIPS_XHASH cannot be rebuilt");
            }
        }
        if let Some((section, first)) = self.companion(model, SHT_GNU_HASH).zip(first_hashed) {
            model.update(
                section,
                gnu_hash_table(&self.hashes(first, hash::gnu)?, first as u32, model.encoding)?,
            )?;
        }
        if let Some(section) = self.companion(model, SHT_HASH) {
            model.update(
                section,
                sysv_hash_table(&self.hashes(1, hash::sysv)?, model.header.machine, model.encoding)?,
            )?;
        }
        Ok(())
    }

    fn store_names(&mut self, model: &mut Model<'_>, new_indices: &[Option<u32>]) -> Result<()> {
        let table = model.strings_of(self.section)?;
        for (symbol, new_index) in self.old.table().iter().zip(new_indices) {
            if new_index.is_none_or(|index| self.entries[index as usize].new_name.is_some()) {
                model.release(table, symbol.name);
            }
        }
        let names: Vec<_> = self.entries.iter().filter_map(|entry| entry.new_name.as_deref()).collect();
        if !names.is_empty() {
            let offsets = model.intern(table, &names)?;
            let renamed = self.entries.iter_mut().filter(|entry| entry.new_name.is_some());
            renamed.zip(offsets).for_each(|(entry, offset)| entry.symbol.name = offset);
        }
        Ok(())
    }

    fn store_symbols(&self, model: &mut Model<'_>) -> Result<()> {
        let (mut table, mut bytes) = (emit::SymbolTable::new(model.encoding), Vec::new());
        let mut out = Output::in_memory(&mut bytes, self.entries.len() as u64 * model.size_of::<Sym>())?;
        self.entries.iter().try_for_each(|entry| table.push(&mut out, entry.symbol, entry.section))?;
        model.update(self.section, bytes)?;

        let is_extended = |entry: &Entry| entry.section.is_some_and(|index| index >= SHN_LORESERVE.0.into());
        let existing = self.companion(model, SHT_SYMTAB_SHNDX);
        if existing.is_none() && !self.entries.iter().any(is_extended) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        table.write_extended_indices(&mut Output::in_memory(&mut bytes, 0)?)?;
        match existing {
            Some(section) => model.update(section, bytes),
            None if self.is_dynamic(model) => refuse!("a dynamic symbol cannot be in a section past 65,279"),
            None => {
                let header =
                    Shdr { link: self.section as u32, ..table_header(SHT_SYMTAB_SHNDX, &model.target()) };
                model.add_sections([(&b".symtab_shndx"[..], header, bytes)].into()).map(drop)
            }
        }
    }
}
