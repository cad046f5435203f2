//! Edits of symbols.

use alloc::vec::Vec;

use super::Editor;
use super::error::{Error, Result, refuse};
use super::model::Model;
use super::names::find_each;
use super::new_symbol::{Addressing, NewSymbol};
use super::symbol_list::{Entry, SymbolList, unversioned};
use crate::field::Name;
use crate::read::{Elf, Section, Symbol};
use crate::spec::*;
use crate::write::emit::{check_name, table_header};

/// One of a file's two symbol tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolTable {
    /// `.symtab`, for linkers and debuggers.
    Full,
    /// `.dynsym`, for the loader.
    Dynamic,
}

impl SymbolTable {
    pub(super) fn noun(self) -> &'static str {
        if self == Self::Full { "symbol" } else { "dynamic symbol" }
    }
}

/// What [`Editor::change_symbols`] does with a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change<'n> {
    /// Removes it, unless a relocation or a group needs it.
    Remove,
    /// Gives it another name. A dynamic symbol keeps its version.
    Rename(&'n [u8]),
    /// Gives it another binding.
    Bind(Binding),
    /// Lets a dynamic symbol have any version.
    ClearVersion,
}

impl Entry {
    /// Makes a change to the symbol, which has this name. To remove it is up to its table.
    pub(super) fn change(&mut self, name: Name<'_>, change: Change<'_>) -> Result<()> {
        match change {
            Change::Rename(new_name) if name != new_name => {
                check_symbol_name(new_name, &self.symbol)?;
                self.new_name = Some(new_name.into());
            }
            Change::Bind(binding) if binding != self.symbol.binding => {
                self.check_binding(name, binding)?;
                let was_local = self.is_local();
                self.symbol.binding = binding;
                if was_local != self.is_local() {
                    self.version = unversioned(&self.symbol);
                }
            }
            Change::ClearVersion => self.version = unversioned(&self.symbol),
            _ => {}
        }
        Ok(())
    }

    fn check_binding(&self, name: Name<'_>, binding: Binding) -> Result<()> {
        match binding {
            STB_LOCAL if !self.is_defined() => {
                refuse!("symbol `{name}` is not defined here, so it cannot be local")
            }
            STB_LOCAL | STB_WEAK if self.symbol.shndx == SHN_COMMON => {
                refuse!("symbol `{name}` is common, so it must be global")
            }
            _ if matches!(self.symbol.kind, STT_SECTION | STT_FILE) => {
                refuse!("symbol `{name}` is of type {}, so it must be local", self.symbol.kind)
            }
            _ => check_symbol_name(&name, &Sym { binding, ..self.symbol }),
        }
    }
}

/// Symbols. Relocations, groups, versions, hash tables and address-significance tables follow every change.
impl Editor<'_> {
    /// Asks `choose` about each symbol but the null one, and makes all the changes at once. Returns their number.
    pub fn change_symbols<'n>(
        &mut self,
        table: SymbolTable,
        mut choose: impl FnMut(&Symbol<'_>) -> Option<Change<'n>>,
    ) -> Result<usize> {
        self.apply(|model| {
            let Some(section) = model.symbol_table(table)? else { return Ok(0) };
            model.change_symbols(section, |symbol| choose(symbol))
        })
    }

    pub(super) fn change_symbol(
        &mut self,
        table: SymbolTable,
        name: &[u8],
        change: Change<'_>,
    ) -> Result<()> {
        let at_once = |editor: &mut Self| {
            let matches = editor.change_symbols(table, |symbol| symbol.is_named(name).then_some(change))?;
            Error::unless_found(matches, table.noun(), name)
        };
        self.apply_by_name(|draft, image| draft.change_symbol(image, table, name, change), at_once)
    }

    /// Renames the symbols of this name in the full table.
    pub fn rename_symbol(&mut self, name: impl AsRef<[u8]>, new_name: impl AsRef<[u8]>) -> Result<()> {
        self.change_symbol(SymbolTable::Full, name.as_ref(), Change::Rename(new_name.as_ref()))
    }

    /// Renames the dynamic symbols of this name, whether defined or needed.
    pub fn rename_dynamic_symbol(
        &mut self,
        name: impl AsRef<[u8]>,
        new_name: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.change_symbol(SymbolTable::Dynamic, name.as_ref(), Change::Rename(new_name.as_ref()))
    }

    /// Removes the symbols of this name from the full table.
    pub fn remove_symbol(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.change_symbol(SymbolTable::Full, name.as_ref(), Change::Remove)
    }

    /// Hides a symbol of the full table from other objects.
    pub fn localize_symbol(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.change_symbol(SymbolTable::Full, name.as_ref(), Change::Bind(STB_LOCAL))
    }

    /// Makes a symbol of the full table weak.
    pub fn weaken_symbol(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.change_symbol(SymbolTable::Full, name.as_ref(), Change::Bind(STB_WEAK))
    }

    /// Adds symbols. A file with no full table gets one.
    pub fn add_symbols<'n>(
        &mut self,
        table: SymbolTable,
        symbols: impl IntoIterator<Item = NewSymbol<'n>>,
    ) -> Result<()> {
        let symbols: Vec<_> = symbols.into_iter().collect();
        let at_once = |editor: &mut Self| {
            if table == SymbolTable::Full && editor.elf()?.sections()?.of_kind(SHT_SYMTAB).next().is_none() {
                editor.apply(Model::add_symbol_table)?;
            }
            editor.apply(|model| model.add_symbols(table, &symbols))
        };
        self.apply_by_name(
            |draft, image| draft.add_symbols(image, table, &symbols),
            |editor| editor.transaction(at_once),
        )
    }
}

impl Model<'_> {
    pub(super) fn symbol_table(&mut self, table: SymbolTable) -> Result<Option<usize>> {
        if table == SymbolTable::Dynamic {
            self.imply_tables()?;
        }
        Ok(self.of_kind(if table == SymbolTable::Full { SHT_SYMTAB } else { SHT_DYNSYM }).next())
    }

    fn add_symbol_table(model: &mut Model<'_>) -> Result<()> {
        let header = |kind| table_header(kind, &model.target());
        let null = super::model::encode([Sym::default()], model.encoding)?;
        let tables = [
            (&b".symtab"[..], Shdr { info: 1, ..header(SHT_SYMTAB) }, null),
            (b".strtab", header(SHT_STRTAB), [0].into()),
        ];
        let index = model.add_sections(tables.into())?;
        model.sections[index].header.link = index as u32 + 1;
        Ok(())
    }

    pub(super) fn addressing(&self) -> Addressing {
        match self.header.kind {
            ET_REL => Addressing::Offsets,
            _ => Addressing::Addresses { thread_block: self.segment(PT_TLS).map_or(0, |it| it.header.vaddr) },
        }
    }

    fn add_symbols(&mut self, table: SymbolTable, symbols: &[NewSymbol<'_>]) -> Result<()> {
        let section = self.symbol_table(table)?.ok_or(Error::NotFound("dynamic symbol table".into()))?;
        let (mut list, addressing) = (SymbolList::load(self, section)?, self.addressing());
        let names = self.elf.sections()?.iter().map(|section| section.name());
        let found = find_each(symbols.iter().filter_map(|symbol| symbol.section), names);
        let find = |name: &[u8]| {
            let index = *found.get(name)?.iter().find(|&&index| index != 0)?;
            Some((index, self.sections[index as usize].header))
        };
        for symbol in symbols {
            list.entries.push(symbol.entry(addressing, find)?);
        }
        list.store(self)
    }

    /// Linkers and loaders know IFUNC, unique symbols and `SHF_GNU_RETAIN` only in a file of this ABI.
    pub(super) fn use_gnu_abi(&mut self) -> Result<()> {
        if self.elf.ident().os_abi == ELFOSABI_NONE {
            Ident::EI_OSABI.set(&mut self.header.ident, self.encoding, ELFOSABI_GNU)?;
        }
        Ok(())
    }

    pub(super) fn change_symbols<'n>(
        &mut self,
        section: usize,
        mut choose: impl FnMut(&Symbol<'_>) -> Option<Change<'n>>,
    ) -> Result<usize> {
        let mut list = SymbolList::load(self, section)?;
        let (mut changes, mut rescoped) = (0, Vec::new());
        let (mut is_removed, has_bytecode) = (alloc::vec![false; list.old.len()], has_gcc_bytecode(self.elf));
        for (entry, old) in list.entries.iter_mut().zip(list.old).skip(1) {
            let Some(change) = choose(&old) else { continue };
            changes += 1;
            if has_bytecode && (old.binding != STB_LOCAL || matches!(change, Change::Bind(_))) {
                refuse!(
                    "linkers take `{}` from the object's LTO bytecode; remove `.gnu.lto_*` if it also has code",
                    old.label()?
                );
            } else if change == Change::Remove {
                is_removed[old.index() as usize] = true;
            } else {
                entry.change(old.name()?, change)?;
                rescoped.extend((entry.is_local() != (old.binding == STB_LOCAL)).then_some(old.index()));
            }
        }
        if changes == 0 {
            return Ok(0);
        } else if !rescoped.is_empty() {
            let is_bound = self.scope_bound_symbols(section, list.old.len())?;
            if let Some(&index) = rescoped.iter().find(|&&index| is_bound.get(index as usize) == Some(&true))
            {
                let name = list.old.get(index)?.label()?;
                refuse!("the code that reaches `{name}` through the GOT depends on its binding");
            }
        }
        list.entries.retain(|entry| entry.old_index.is_none_or(|index| !is_removed[index as usize]));
        list.store(self)?;
        self.sweep_strings().map(|()| changes)
    }

    /// For each symbol, whether a relocation computes one thing for it as a local and another as a global. Only MIPS
    /// objects have such, and for other files the list is empty.
    pub(super) fn scope_bound_symbols(&self, section: usize, count: usize) -> Result<Vec<bool>> {
        if self.header.machine != EM_MIPS || self.header.kind != ET_REL {
            return Ok(Vec::new());
        }
        let kinds = [R_MIPS_GOT16, R_MIPS_CALL16, R_MIPS_CALL_HI16, R_MIPS_CALL_LO16];
        self.needed_symbols(section, count, |kind| kinds.contains(&kind.parts()[0]))
    }
}

/// Whether a file is an object of `gcc -flto`, of which a linker reads the bytecode in place of the code and symbols.
pub(super) fn has_gcc_bytecode(elf: Elf<'_>) -> bool {
    let is_bytecode = |section: Section<'_>| section.name().is_ok_and(|name| name.starts_with(b".gnu.lto_"));
    elf.kind() == ET_REL && elf.sections().into_iter().flatten().any(is_bytecode)
}

pub(super) fn check_symbol_name(name: &[u8], symbol: &Sym) -> Result<()> {
    if name.is_empty() && symbol.binding != STB_LOCAL {
        refuse!("only a local symbol can be nameless");
    }
    Ok(check_name(name)?)
}
