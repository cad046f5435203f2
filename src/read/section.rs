//! Sections.

use super::cursor::Cursor;
use super::elf::{Layout, check_entry_size};
use super::source::subslice;
use super::view::views;
use super::{Budget, Elf, Strings};
use crate::error::{Error, ErrorKind, Result};
use crate::field::{Field, Name, Record, Table};
use crate::spec::*;

/// Up to this many sections, a search through all of them counts as constant time.
const FEW_SECTIONS: u16 = 128;

/// The section headers of a file.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// let sections = elfwright::Elf::parse(&bytes)?.sections()?;
/// let text = sections.find(".text")?.expect("a program has code");
/// assert!(text.flags.contains(elfwright::spec::SHF_EXECINSTR));
/// assert_eq!(sections.get(text.index())?.data()?.len() as u64, text.size);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Sections<'a> {
    elf: Elf<'a>,
    table: Table<'a, Shdr>,
    /// Empty if they are broken or must be fetched, which asking for a name then finds.
    names: Strings<'a>,
}

views! {
    /// A section. It dereferences to its header, [`Shdr`].
    Section(Shdr) in Sections, by SectionIter
}

impl<'a> Elf<'a> {
    /// The sections, with extended numbering resolved. A mapped image has none.
    #[inline]
    pub fn sections(&self) -> Result<Sections<'a>> {
        let count = match self.header().shnum {
            _ if self.layout != Layout::File => 0,
            0 => self.first_section()?.map_or(0, |first| first.size),
            count => count.into(),
        };
        let table = self.headers(count, Ehdr::E_SHOFF, Ehdr::E_SHENTSIZE)?;
        let nameless = Sections { elf: *self, table, names: Strings::default() };
        Ok(Sections { names: nameless.names_at_hand().unwrap_or_default(), ..nameless })
    }

    /// The first section with this name.
    #[inline]
    pub fn section(&self, name: impl AsRef<[u8]>) -> Result<Option<Section<'a>>> {
        self.sections()?.find(name)
    }

    /// The sections whose kinds pass `test`, for a caller that will read all their contents.
    #[inline]
    pub(super) fn walk_sections<F: Fn(SectionKind) -> bool>(&self, test: F) -> Walk<'a, F> {
        let sections = self.sections().map(|sections| sections.iter()).map_err(Some);
        Walk { sections, budget: Budget::tables(self.size()), test }
    }

    /// Section 0, which holds the counts that are too large for the file header.
    #[cold]
    pub(super) fn first_section(self) -> Result<Option<Shdr>> {
        Ok(self.headers(1, Ehdr::E_SHOFF, Ehdr::E_SHENTSIZE)?.iter().next())
    }

    /// The first section of a kind that the segments also lead to. If the section headers are broken there is
    /// none, so that the caller takes the other way.
    pub(super) fn shortcut(&self, kind: SectionKind) -> Option<Section<'a>> {
        self.sections().ok()?.of_kind(kind).next()
    }

    #[inline]
    pub(super) fn has_many_sections(&self) -> bool {
        !(1..=FEW_SECTIONS).contains(&self.header().shnum)
    }

    /// The extended index sections, of which each of the two symbol tables may have one, or 0.
    #[cold]
    pub(super) fn find_extended_indices(self) -> [u32; 2] {
        let mut found = self.sections().into_iter().flat_map(|sections| sections.of_kind(SHT_SYMTAB_SHNDX));
        [found.next(), found.next()].map(|section| section.map_or(0, |section| section.index))
    }
}

/// Refuses the sections that bring the sum of their sizes past that of the file.
pub(super) struct Walk<'a, F> {
    sections: Result<SectionIter<'a>, Option<Error>>,
    budget: Budget,
    test: F,
}

impl<'a, F: Fn(SectionKind) -> bool> Iterator for Walk<'a, F> {
    type Item = Result<Section<'a>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let section = match &mut self.sections {
            Ok(sections) => sections.next_where(Shdr::SH_TYPE, &self.test)?,
            Err(error) => return error.take().map(Err),
        };
        // A section that is not in the file reports that when it is read.
        let size = if section.owner.elf.input.holds(section.offset, section.size) { section.size } else { 0 };
        Some(match self.budget.spend(size) {
            Ok(()) => Ok(section),
            Err(cause) => Err(section.blame(Shdr::SH_SIZE, cause)),
        })
    }
}

impl<'a> Sections<'a> {
    #[inline]
    fn names_at_hand(&self) -> Option<Strings<'a>> {
        let index = self.names_index();
        let Shdr { kind, flags, offset, size, .. } = self.table.iter().nth(index as usize)?;
        let is_sound = index != 0 && kind == SHT_STRTAB && !flags.contains(SHF_COMPRESSED);
        subslice(self.elf.input.at_hand, offset, size).filter(|_| is_sound).map(Strings::new)
    }

    /// The index of the section that holds the sections' names, or 0 if they have none.
    #[inline]
    pub fn names_index(&self) -> u32 {
        match self.elf.header().shstrndx {
            _ if self.is_empty() => 0,
            SHN_XINDEX => self.table.iter().next().map_or(0, |first| first.link),
            index => index.0.into(),
        }
    }

    /// The table of the sections' names.
    #[inline]
    pub fn names(&self) -> Result<Strings<'a>> {
        if self.names.bytes().is_empty() { self.fetch_names() } else { Ok(self.names) }
    }

    #[cold]
    fn fetch_names(self) -> Result<Strings<'a>> {
        match self.names_index() {
            0 => Ok(Strings::default()),
            index => self.get(index).map_err(|cause| self.elf.blame(Ehdr::E_SHSTRNDX, cause))?.strings(),
        }
    }

    #[cold]
    fn unusual_name(self, index: u32, offset: u32) -> Result<Name<'a>> {
        self.names()?
            .get(offset.into())
            .map_err(|cause| self.table.blame(index as usize, Shdr::SH_NAME, cause))
    }

    #[cold]
    fn fetch(self, index: u32, offset: u64, size: u64) -> Result<&'a [u8]> {
        let field = if offset > self.elf.size() { Shdr::SH_OFFSET } else { Shdr::SH_SIZE };
        self.elf.input.get(offset, size).map_err(|cause| self.table.blame(index as usize, field, cause))
    }

    /// The first section with this name.
    #[inline]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Section<'a>>> {
        let names = self.names()?;
        let index = self.table.position(Shdr::SH_NAME, |offset| names.has_at(offset, name.as_ref()));
        index.map(|index| self.get(index as u32)).transpose()
    }

    /// The sections of one kind.
    #[inline]
    pub fn of_kind(&self, kind: SectionKind) -> impl Iterator<Item = Section<'a>> + Clone + use<'a> {
        let mut sections = self.iter();
        core::iter::from_fn(move || sections.next_where(Shdr::SH_TYPE, |own| own == kind))
    }
}

impl<'a> Section<'a> {
    /// The file that it is in.
    #[inline]
    pub fn elf(&self) -> Elf<'a> {
        self.owner.elf
    }

    /// Its name.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn name(&self) -> Result<Name<'a>> {
        match self.owner.names.at(self.name.into()) {
            Some(name) => Ok(name),
            None => self.owner.unusual_name(self.index, self.name),
        }
    }

    /// Whether its name is `name`. Unlike [`name`](Self::name), this takes no longer if its own is long.
    pub fn is_named(&self, name: impl AsRef<[u8]>) -> bool {
        self.owner.names().is_ok_and(|names| names.has_at(self.name, name.as_ref()))
    }

    pub(super) fn name_starts_with(&self, prefix: &str) -> bool {
        let rest = self.owner.names().ok().and_then(|names| names.bytes().get(self.name as usize..));
        rest.is_some_and(|rest| rest.starts_with(prefix.as_bytes()))
    }

    /// The number of bytes that it takes in the file: none for `SHT_NOBITS` and `SHT_NULL`.
    #[inline]
    pub fn file_size(&self) -> u64 {
        if matches!(self.kind, SHT_NOBITS | SHT_NULL) { 0 } else { self.size }
    }

    /// Its bytes as the file stores them, so still compressed if the section is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn data(&self) -> Result<&'a [u8]> {
        match subslice(self.owner.elf.input.at_hand, self.offset, self.file_size()) {
            Some(bytes) => Ok(bytes),
            None => self.owner.fetch(self.index, self.offset, self.file_size()),
        }
    }

    /// Fails as [`data`](Self::data) would for bytes that are out of bounds, but fetches none from a stream.
    #[cfg(feature = "check")]
    pub(crate) fn check_extent(&self) -> Result<()> {
        if self.owner.elf.input.holds(self.offset, self.file_size()) { Ok(()) } else { self.data().map(drop) }
    }

    /// Its contents as an array of records, such as the [`Addr`]s of `.init_array`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn records<R: Record>(&self) -> Result<Table<'a, R>> {
        // Assemblers leave `sh_entsize` at 0 in the tables that a program writes out by hand.
        if self.entsize != 0
            && let Err(cause) = check_entry_size::<R>(self.entsize, self.elf().class())
        {
            return Err(self.blame(Shdr::SH_ENTSIZE, cause));
        }
        self.cursor()?.table()
    }

    /// Its contents as a string table.
    #[inline]
    pub fn strings(&self) -> Result<Strings<'a>> {
        self.expect(self.kind == SHT_STRTAB, "a string table")?;
        Ok(Strings::new(self.cursor()?.rest))
    }

    /// The section that `sh_link` names.
    #[inline]
    pub fn linked(&self) -> Result<Section<'a>> {
        self.follow(Shdr::SH_LINK, self.link)
    }

    #[inline]
    pub(super) fn follow(&self, field: Field<Shdr, u32>, index: u32) -> Result<Section<'a>> {
        self.owner.get(index).map_err(|cause| self.blame(field, cause))
    }

    /// The string table that `sh_link` names.
    pub(super) fn linked_strings(&self) -> Result<Strings<'a>> {
        let linked = self.linked()?;
        let wrong = ErrorKind::BadValue { value: self.link.into(), expected: "a string table" };
        if linked.kind == SHT_STRTAB { linked.strings() } else { Err(self.blame(Shdr::SH_LINK, wrong)) }
    }

    /// Its contents, for parsing in place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn cursor(&self) -> Result<Cursor<'a>> {
        if self.flags.contains(SHF_COMPRESSED) {
            return Err(self.blame(
                Shdr::SH_FLAGS,
                ErrorKind::Malformed("a compressed section cannot be read in place"),
            ));
        }
        Ok(self.elf().cursor(self.data()?, self.offset))
    }

    /// Refuses to read the section as what it is not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn expect(&self, fits: bool, expected: &'static str) -> Result<()> {
        if fits { Ok(()) } else { Err(self.is_not(expected)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn is_not(&self, expected: &'static str) -> Error {
        self.blame(Shdr::SH_TYPE, ErrorKind::WrongFormat { expected })
    }
}
