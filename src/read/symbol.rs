//! Symbol tables.

use super::view::views;
use super::{Elf, Section, Strings};
use crate::error::{ErrorKind, Result};
use crate::field::{Name, Table};
use crate::spec::*;

/// A symbol table, with its names.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// let symbols = elfwright::read::Elf::parse(&bytes)?.symbols()?;
/// let main = symbols.find("main")?.expect("a program has a main function");
/// assert_eq!(main.section()?.expect("it is defined").name()?, ".text");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Symbols<'a> {
    pub(super) elf: Elf<'a>,
    table: Table<'a, Sym>,
    /// Empty if the string table is broken: the symbols still read, and asking for a name finds the cause.
    names: Strings<'a>,
    origin: Origin<'a>,
}

/// What led to a symbol table.
#[derive(Clone, Copy, Debug)]
enum Origin<'a> {
    Nothing,
    Section(u32),
    /// With the bytes of the extended index table, which are slow to find again.
    DynamicEntries(&'a [u8]),
}

views! {
    /// A symbol. It dereferences to its entry, [`Sym`].
    Symbol(Sym) in Symbols, by SymbolIter
}

impl<'a> Elf<'a> {
    /// The full symbol table, `.symtab`. It is empty in a stripped file.
    pub fn symbols(&self) -> Result<Symbols<'a>> {
        let section = self.sections()?.of_kind(SHT_SYMTAB).next();
        section.map_or(Ok(Symbols::none(*self)), |section| section.symbols())
    }

    /// The symbols that the loader sees, `.dynsym`. They need no section headers.
    pub fn dynamic_symbols(&self) -> Result<Symbols<'a>> {
        if let Some(section) = self.shortcut(SHT_DYNSYM) {
            return section.symbols();
        }
        let dynamic = self.dynamic()?;
        let Some(table) = dynamic.symbol_table()? else { return Ok(Symbols::none(*self)) };
        let extended = dynamic.parallel_table::<Word>(DT_SYMTAB_SHNDX, table.len()).ok().flatten();
        Ok(Symbols::new(*self, table, Origin::DynamicEntries(extended.map_or(&[], |table| table.bytes()))))
    }
}

impl<'a> Section<'a> {
    /// Its contents as a symbol table.
    pub fn symbols(&self) -> Result<Symbols<'a>> {
        self.expect(matches!(self.kind, SHT_SYMTAB | SHT_DYNSYM), "a symbol table")?;
        Ok(Symbols::new(self.elf(), self.records()?, Origin::Section(self.index())))
    }

    /// The symbol table that `sh_link` names, or an empty one if it is 0.
    pub(super) fn linked_symbols(&self) -> Result<Symbols<'a>> {
        let linked = self.linked()?;
        let wrong = ErrorKind::BadValue { value: self.link.into(), expected: "a symbol table" };
        match linked.kind {
            _ if self.link == 0 => Ok(Symbols::none(self.elf())),
            SHT_SYMTAB | SHT_DYNSYM => linked.symbols(),
            _ => Err(self.blame(Shdr::SH_LINK, wrong)),
        }
    }
}

impl<'a> Symbols<'a> {
    fn new(elf: Elf<'a>, table: Table<'a, Sym>, origin: Origin<'a>) -> Self {
        let nameless = Self { table, origin, ..Self::none(elf) };
        Self { names: nameless.names().unwrap_or_default(), ..nameless }
    }

    #[inline]
    pub(super) fn none(elf: Elf<'a>) -> Self {
        Self { elf, table: Table::empty(elf.encoding()), names: Strings::default(), origin: Origin::Nothing }
    }

    /// The section that holds the table, if it was found through one.
    pub fn section(&self) -> Option<Section<'a>> {
        let Origin::Section(index) = self.origin else { return None };
        self.elf.sections().and_then(|sections| sections.get(index)).ok()
    }

    /// The table of the symbols' names.
    #[inline]
    pub fn names(&self) -> Result<Strings<'a>> {
        if self.names.bytes().is_empty() { self.find_names() } else { Ok(self.names) }
    }

    fn find_names(self) -> Result<Strings<'a>> {
        match self.origin {
            Origin::Nothing => Ok(Strings::default()),
            Origin::Section(index) => self.elf.sections()?.get(index)?.linked_strings(),
            Origin::DynamicEntries(_) => self.elf.dynamic()?.strings(),
        }
    }

    /// The first symbol with this name, by a search of the whole table.
    #[inline]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Symbol<'a>>> {
        self.find_bytes(name.as_ref())
    }

    fn find_bytes(&self, name: &[u8]) -> Result<Option<Symbol<'a>>> {
        let names = self.names()?;
        let index = self.table.position(Sym::ST_NAME, |offset| names.has_at(offset, name));
        index.map(|index| self.get(index as u32)).transpose()
    }

    /// All the symbols with this name.
    pub(super) fn named(self, name: &[u8]) -> Result<impl Iterator<Item = Symbol<'a>>> {
        self.names().map(|_| self.iter().filter(move |symbol| symbol.is_named(name)))
    }

    #[cold]
    fn unusual_name(self, index: u32, offset: u32) -> Result<Name<'a>> {
        // Finding the dynamic entries again for each symbol would take quadratic time.
        let names = if let Origin::Section(_) = self.origin { self.names()? } else { self.names };
        names.get(offset.into()).map_err(|cause| self.table.blame(index as usize, Sym::ST_NAME, cause))
    }

    /// The entry of `SHT_SYMTAB_SHNDX` for the symbol at `index`.
    fn extended_index(self, index: u32) -> Result<u32> {
        let blame = |cause| self.table.blame(index as usize, Sym::ST_SHNDX, cause);
        let missing = || blame(ErrorKind::Missing("the extended index table").into());
        let table: Table<Word> = match self.origin {
            Origin::Section(own) => {
                let (elf, sections) = (self.elf, self.elf.sections()?);
                let known =
                    if elf.has_many_sections() { elf.extended_indices } else { elf.find_extended_indices() };
                let mut candidates =
                    known.into_iter().filter(|&index| index != 0).flat_map(|index| sections.get(index));
                candidates.find(|section| section.link == own).ok_or_else(missing)?.records()?
            }
            Origin::DynamicEntries(bytes @ [_, ..]) => Table::new(bytes, 0, self.elf.encoding())?,
            _ => return Err(missing()),
        };
        table.get(index as usize).map(|entry| entry.value).map_err(blame)
    }
}

impl<'a> Symbol<'a> {
    /// Its name as stored. A section's symbol usually has none: see [`label`](Self::label).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn name(&self) -> Result<Name<'a>> {
        match self.owner.names.at(self.name.into()) {
            Some(name) => Ok(name),
            None => self.owner.unusual_name(self.index, self.name),
        }
    }

    /// Its name, or its section's if it is a nameless `STT_SECTION` symbol.
    pub fn label(&self) -> Result<Name<'a>> {
        let name = self.name()?;
        let section = if name.is_empty() && self.kind == STT_SECTION { self.section()? } else { None };
        section.map_or(Ok(name), |section| section.name())
    }

    /// Whether its name is `name`. This is faster than comparing [`name`](Self::name).
    #[inline]
    pub fn is_named(&self, name: impl AsRef<[u8]>) -> bool {
        self.owner.names.has_at(self.name, name.as_ref())
    }

    /// Whether this file defines it: in a section, or as an absolute or common symbol.
    #[inline]
    pub fn is_defined(&self) -> bool {
        self.shndx != SHN_UNDEF
    }

    /// Whether it is a definition that other modules may use: neither local nor hidden.
    #[inline]
    pub fn is_export(&self) -> bool {
        self.is_defined()
            && self.binding != STB_LOCAL
            && matches!(self.visibility, STV_DEFAULT | STV_PROTECTED)
    }

    /// Its value, without the low bit by which ARM and MIPS mark a function of 16-bit instructions.
    #[inline]
    pub fn address(&self) -> u64 {
        let is_code = matches!(self.kind, STT_FUNC | STT_GNU_IFUNC);
        let is_marked = is_code && matches!(self.owner.elf.machine(), EM_ARM | EM_MIPS);
        self.value & !u64::from(is_marked)
    }

    /// The index of its section, with extended numbering resolved. An undefined, absolute or common symbol
    /// has none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn section_index(&self) -> Result<Option<u32>> {
        match self.shndx {
            SHN_XINDEX => self.owner.extended_index(self.index).map(Some),
            index if index == SHN_UNDEF || index >= SHN_LORESERVE => Ok(None),
            index => Ok(Some(index.0.into())),
        }
    }

    /// The section that defines it.
    pub fn section(&self) -> Result<Option<Section<'a>>> {
        let Some(index) = self.section_index()? else { return Ok(None) };
        self.owner.elf.sections()?.get(index).map(Some).map_err(|cause| self.blame(Sym::ST_SHNDX, cause))
    }
}
