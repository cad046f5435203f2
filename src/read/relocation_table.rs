//! Finding the tables of relocations, through sections or dynamic entries.

use super::cursor::{Cursor, flatten};
use super::packed::{android_budget, android_count};
use super::{Budget, Dynamic, Elf, Relocations, Section, Symbols};
use crate::error::{ErrorKind, Result};
use crate::field::{Class, Record, RecordInfo};
use crate::spec::*;

/// How a table stores its relocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RelocationFormat {
    /// Records whose addends are in the places that they change.
    Rel,
    /// Records that hold their addends.
    Rela,
    /// Addresses and bitmaps of relative relocations.
    Relr,
    /// LLVM's differences between records, as variable-length numbers.
    Crel,
    /// Android's packed form of `Rel`.
    AndroidRel,
    /// Android's packed form of `Rela`.
    AndroidRela,
}

impl RelocationFormat {
    /// The format of a kind of section, if it holds relocations.
    #[inline]
    pub fn of(kind: SectionKind) -> Option<Self> {
        Some(match kind {
            SHT_REL => Self::Rel,
            SHT_RELA => Self::Rela,
            SHT_RELR | SHT_ANDROID_RELR => Self::Relr,
            SHT_CREL => Self::Crel,
            SHT_ANDROID_REL => Self::AndroidRel,
            SHT_ANDROID_RELA => Self::AndroidRela,
            _ => return None,
        })
    }
}

/// The tags of each dynamic table's address and size, and its format, which `DT_PLTREL` gives for the last.
static DYNAMIC_TABLES: [(DynamicTag, Option<DynamicTag>, Option<RelocationFormat>); 8] = [
    (DT_REL, Some(DT_RELSZ), Some(RelocationFormat::Rel)),
    (DT_RELA, Some(DT_RELASZ), Some(RelocationFormat::Rela)),
    (DT_CREL, None, Some(RelocationFormat::Crel)),
    (DT_ANDROID_REL, Some(DT_ANDROID_RELSZ), Some(RelocationFormat::AndroidRel)),
    (DT_ANDROID_RELA, Some(DT_ANDROID_RELASZ), Some(RelocationFormat::AndroidRela)),
    (DT_RELR, Some(DT_RELRSZ), Some(RelocationFormat::Relr)),
    (DT_ANDROID_RELR, Some(DT_ANDROID_RELRSZ), Some(RelocationFormat::Relr)),
    (DT_JMPREL, Some(DT_PLTRELSZ), None),
];

/// A table of relocations in any format. Iterate over it for its [`Relocation`](super::Relocation)s.
#[derive(Clone, Copy, Debug)]
pub struct RelocationTable<'a> {
    pub(super) contents: Cursor<'a>,
    pub(super) format: RelocationFormat,
    /// Empty if the symbol table is broken: the relocations still read, and asking for a symbol finds the cause.
    pub(super) symbols: Symbols<'a>,
    origin: Origin,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    Section(u32),
    Tag(DynamicTag),
}

impl<'a> Elf<'a> {
    /// Every table of relocations: from the sections, or from the dynamic entries if there are no sections.
    #[inline]
    pub fn relocation_tables(&self) -> impl Iterator<Item = Result<RelocationTable<'a>>> + use<'a> {
        let has_sections = self.sections().is_ok_and(|sections| !sections.is_empty());
        let mut dynamic = (!has_sections).then(|| self.dynamic_relocation_tables());
        core::iter::from_fn(move || dynamic.as_mut()?.next()).chain(self.relocation_sections(None))
    }

    /// The tables in sections, or those for the section at `target`, for a caller that will read them all.
    #[inline]
    pub(super) fn relocation_sections(
        &self,
        target: Option<u32>,
    ) -> impl Iterator<Item = Result<RelocationTable<'a>>> + use<'a> {
        let sections = self.walk_sections(|kind| RelocationFormat::of(kind).is_some());
        SectionTables {
            sections,
            target,
            link: 0,
            symbols: Symbols::none(*self),
            packed: android_budget(self.size()),
        }
    }

    /// The tables of relocations that the loader applies.
    pub fn dynamic_relocation_tables(&self) -> impl Iterator<Item = Result<RelocationTable<'a>>> + use<'a> {
        flatten(self.dynamic().map(|dynamic| {
            let symbols = dynamic.elf.dynamic_symbols().unwrap_or(Symbols::none(dynamic.elf));
            DYNAMIC_TABLES.iter().filter_map(move |&(tag, size_tag, format)| {
                let found = dynamic.relocation_table(tag, size_tag, format).transpose()?;
                Some(found.and_then(|(contents, format)| {
                    RelocationTable { contents, format, symbols, origin: Origin::Tag(tag) }.checked()
                }))
            })
        }))
    }
}

struct SectionTables<'a, I> {
    sections: I,
    target: Option<u32>,
    /// The last table's `sh_link` and symbols. An object can have a table for each function, and all share them.
    link: u32,
    symbols: Symbols<'a>,
    packed: Budget,
}

impl<'a, I: Iterator<Item = Result<Section<'a>>>> Iterator for SectionTables<'a, I> {
    type Item = Result<RelocationTable<'a>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.sections.next()? {
                Ok(section) if self.target.is_some_and(|target| target != section.info) => {}
                Ok(section) => return Some(self.table(section)),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl<'a, I> SectionTables<'a, I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn table(&mut self, section: Section<'a>) -> Result<RelocationTable<'a>> {
        if section.link != self.link {
            (self.link, self.symbols) = (section.link, section.relocated_symbols());
        }
        let table = section.relocations_against(self.symbols)?;
        if matches!(table.format, RelocationFormat::AndroidRel | RelocationFormat::AndroidRela)
            // The relocations of a table that is broken by itself report that.
            && let Ok(count) = android_count(&mut { table.contents }, section.elf().size())
            && let Err(cause) = self.packed.spend(count)
        {
            return Err(section.blame(Shdr::SH_SIZE, cause));
        }
        Ok(table)
    }
}

impl<'a> Section<'a> {
    /// Whether it is a table of relocations, in any format.
    #[inline]
    pub fn holds_relocations(&self) -> bool {
        RelocationFormat::of(self.kind).is_some()
    }

    /// Its contents as relocations. For those that apply to this section, see
    /// [`relocation_tables`](Elf::relocation_tables) and [`RelocationTable::target`].
    pub fn relocations(&self) -> Result<RelocationTable<'a>> {
        self.relocations_against(self.relocated_symbols())
    }

    fn relocated_symbols(self) -> Symbols<'a> {
        self.linked_symbols().unwrap_or(Symbols::none(self.elf()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn relocations_against(&self, symbols: Symbols<'a>) -> Result<RelocationTable<'a>> {
        let Some(format) = RelocationFormat::of(self.kind) else {
            return Err(self.is_not("a relocation table"));
        };
        match format {
            RelocationFormat::Rel => drop(self.records::<Rel>()?),
            RelocationFormat::Rela => drop(self.records::<Rela>()?),
            RelocationFormat::Relr => drop(self.records::<Addr>()?),
            _ => {}
        }
        Ok(RelocationTable {
            contents: self.cursor()?,
            format,
            symbols,
            origin: Origin::Section(self.index()),
        })
    }
}

impl<'a> Dynamic<'a> {
    fn relocation_table(
        &self,
        tag: DynamicTag,
        size_tag: Option<DynamicTag>,
        format: Option<RelocationFormat>,
    ) -> Result<Option<(Cursor<'a>, RelocationFormat)>> {
        let contents = size_tag.map_or_else(|| self.open_ended(tag), |size_tag| self.sized(tag, size_tag))?;
        let Some(mut contents) = contents.filter(|contents| !contents.is_empty()) else { return Ok(None) };
        let format = format.map_or_else(|| self.plt_format(), Ok)?;
        match format {
            RelocationFormat::Rel => self.check_entry_size::<Rel>(DT_RELENT)?,
            RelocationFormat::Rela => self.check_entry_size::<Rela>(DT_RELAENT)?,
            _ => {}
        }
        // On PowerPC and SPARC the main table's size takes in the PLT's relocations, which follow it.
        if let (DT_REL | DT_RELA, Ok(Some(plt))) = (tag, self.sized(DT_JMPREL, DT_PLTRELSZ))
            && let Some(own) = plt.offset.checked_sub(contents.offset)
            && own.checked_add(plt.len()) == Some(contents.len())
        {
            contents = contents.take(own)?;
        }
        Ok(Some((contents, format)))
    }

    fn plt_format(&self) -> Result<RelocationFormat> {
        let entry = self.find(DT_PLTREL).ok_or(ErrorKind::Missing("DT_PLTREL"))?;
        match DynamicTag(entry.value) {
            DT_REL => Ok(RelocationFormat::Rel),
            DT_RELA => Ok(RelocationFormat::Rela),
            DT_CREL => Ok(RelocationFormat::Crel),
            DynamicTag(value) => {
                Err(entry.blame_value(ErrorKind::BadValue { value, expected: "DT_REL or DT_RELA" }))
            }
        }
    }
}

impl<'a> RelocationTable<'a> {
    #[inline]
    pub(super) fn none(elf: Elf<'a>) -> Self {
        let (contents, symbols) = (elf.cursor(&[], 0), Symbols::none(elf));
        Self { contents, format: RelocationFormat::Rel, symbols, origin: Origin::Section(0) }
    }

    /// Checks that the table ends with a whole record.
    fn checked(self) -> Result<Self> {
        match self.format {
            RelocationFormat::Rel => self.contents.table::<Rel>().map(|_| self),
            RelocationFormat::Rela => self.contents.table::<Rela>().map(|_| self),
            RelocationFormat::Relr => self.contents.table::<Addr>().map(|_| self),
            _ => Ok(self),
        }
    }

    /// How it stores its relocations.
    #[inline]
    pub fn format(&self) -> RelocationFormat {
        self.format
    }

    /// Its bytes.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.contents.rest
    }

    /// The file offset of its bytes.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.contents.offset
    }

    /// The record of which its bytes are an array, unless its entries vary in length.
    pub fn record_info(&self) -> Option<&'static RecordInfo> {
        match (self.format, self.is_mips64()) {
            (RelocationFormat::Rel, false) => Some(Rel::INFO),
            (RelocationFormat::Rel, true) => Some(Mips64Rel::INFO),
            (RelocationFormat::Rela, false) => Some(Rela::INFO),
            (RelocationFormat::Rela, true) => Some(Mips64Rela::INFO),
            (RelocationFormat::Relr, _) => Some(Addr::INFO),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn is_mips64(&self) -> bool {
        self.symbols.elf.machine() == EM_MIPS && self.symbols.elf.class() == Class::Elf64
    }

    /// The section that holds it, if it was found through one.
    pub fn section(&self) -> Option<Section<'a>> {
        let Origin::Section(index) = self.origin else { return None };
        self.symbols.elf.sections().and_then(|sections| sections.get(index)).ok()
    }

    /// The tag of the dynamic entry that holds its address, if it was found through one.
    pub fn tag(&self) -> Option<DynamicTag> {
        if let Origin::Tag(tag) = self.origin { Some(tag) } else { None }
    }

    /// The section that it applies to. A dynamic table usually has none.
    pub fn target(&self) -> Result<Option<Section<'a>>> {
        let section = self.section().filter(|section| section.info != 0);
        section.map(|section| section.follow(Shdr::SH_INFO, section.info)).transpose()
    }

    /// The symbols that its relocations refer to.
    #[inline]
    pub fn symbols(&self) -> Result<Symbols<'a>> {
        if self.symbols.is_empty() { self.find_symbols() } else { Ok(self.symbols) }
    }

    #[cold]
    fn find_symbols(self) -> Result<Symbols<'a>> {
        self.section().map_or_else(|| self.symbols.elf.dynamic_symbols(), |section| section.linked_symbols())
    }

    /// Its relocations in order, with packed ones expanded.
    #[inline]
    pub fn iter(&self) -> Relocations<'a> {
        Relocations::new(*self)
    }
}

impl<'a> IntoIterator for RelocationTable<'a> {
    type Item = Result<super::Relocation<'a>>;
    type IntoIter = Relocations<'a>;

    #[inline]
    fn into_iter(self) -> Relocations<'a> {
        self.iter()
    }
}
