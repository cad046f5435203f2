//! Adding, renaming, extracting and replacing sections.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::Editor;
use super::error::{Error, Result, refuse};
use super::limits::check_section_names;
use super::model::{Model, Section, extent};
use super::names::find_each;
use crate::field::Name;
use crate::read::{self, RelocationFormat};
use crate::spec::*;
use crate::write::emit::table_header;

/// The widest alignment of a new section.
const MAX_ALIGN: u64 = 16 << 20;

/// A section to add.
///
/// ```
/// use elfwright::edit::{Editor, NewSection};
/// use elfwright::spec::SHF_ALLOC;
///
/// let mut editor = Editor::open(std::env::current_exe()?)?;
/// editor.add_section(NewSection::new(".table", &[1, 2, 3]).flags(SHF_ALLOC).align(16))?;
/// assert_eq!(editor.elf()?.section(".table")?.expect("it was added").addr % 16, 0);
/// # Ok::<(), elfwright::edit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NewSection<'n> {
    name: &'n [u8],
    contents: &'n [u8],
    header: Shdr,
}

impl<'n> NewSection<'n> {
    /// A section of type `SHT_PROGBITS`, which is neither loaded nor aligned.
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized), contents: &'n [u8]) -> Self {
        Self {
            name: name.as_ref(),
            contents,
            header: Shdr { kind: SHT_PROGBITS, addralign: 1, ..Shdr::default() },
        }
    }

    /// Sets its type.
    #[must_use]
    pub fn kind(self, kind: SectionKind) -> Self {
        Self { header: Shdr { kind, ..self.header }, ..self }
    }

    /// Sets its flags. In a program or library, `SHF_ALLOC` gives it a segment above all others.
    #[must_use]
    pub fn flags(self, flags: SectionFlags) -> Self {
        Self { header: Shdr { flags, ..self.header }, ..self }
    }

    /// Sets its alignment, a power of two up to 16 MiB.
    #[must_use]
    pub fn align(self, addralign: u64) -> Self {
        Self { header: Shdr { addralign, ..self.header }, ..self }
    }
}

/// Sections. A name stands for all the sections that have it, unless the method says otherwise.
impl Editor<'_> {
    /// Adds a section after the others, so that none is renumbered. A program or library that has no section headers
    /// also gets those that describe its segments.
    pub fn add_section(&mut self, NewSection { name, contents, header }: NewSection<'_>) -> Result<()> {
        check_alignment(header.addralign)?;
        if !is_replaceable(header.kind) {
            refuse!("a section of type {} cannot be made from bytes alone", header.kind);
        } else if header
            .flags
            .intersects(SHF_GROUP | SHF_LINK_ORDER | SHF_INFO_LINK | SHF_COMPRESSED | SHF_TLS)
        {
            refuse!("a section with flags {} cannot be made from bytes alone", header.flags);
        }
        let at_once = |model: &mut Model<'_>| {
            if model.is_image() && !model.is_described {
                model.add_sections(Vec::new())?;
            }
            if model.header.kind != ET_REL && model.has_section(name)? {
                refuse!("there is already a section `{}`", Name::new(name));
            }
            let index = model.add_section(name, header, contents.to_vec())?;
            if header.kind == SHT_NOTE && model.is_image() && model.sections[index].is_allocated() {
                model.point_at(index, PT_NOTE, PF_R);
            }
            Ok(())
        };
        self.apply_by_name(
            |draft, _| draft.sections.add(name, header, contents),
            |editor| editor.apply(at_once),
        )
    }

    /// Renames a section, and the relocation sections that are named after it, other than the loader's.
    pub fn rename_section(&mut self, name: impl AsRef<[u8]>, new_name: impl AsRef<[u8]>) -> Result<()> {
        let (name, new_name) = (name.as_ref(), new_name.as_ref());
        let at_once = |model: &mut Model<'_>| {
            let renamed = model.sections_named(name)?.into_iter().map(|index| (index, new_name.to_vec()));
            model.rename_sections(renamed.collect())
        };
        self.apply_by_name(|draft, _| draft.sections.rename(name, new_name), |editor| editor.apply(at_once))
    }

    /// Gives each section the name that `choose` has for it, all at once, so that two can swap names. Returns their
    /// number. Relocation sections follow as with [`rename_section`](Self::rename_section).
    pub fn rename_sections<'n>(
        &mut self,
        mut choose: impl FnMut(&read::Section<'_>) -> Option<&'n [u8]>,
    ) -> Result<usize> {
        self.apply(|model| {
            let sections = model.elf.sections()?.iter().skip(1);
            let renamed: Vec<_> =
                sections.filter_map(|it| Some((it.index() as usize, choose(&it)?.to_vec()))).collect();
            let count = renamed.len();
            model.rename_sections(renamed).map(|()| count)
        })
    }

    /// The contents of the first section of this name, expanded if they are compressed.
    pub fn extract_section(&self, name: impl AsRef<[u8]>) -> Result<Cow<'_, [u8]>> {
        extract(find(self.elf()?, name.as_ref())?)
    }

    /// As [`extract_section`](Self::extract_section) for each of many names, with one search for them all.
    pub fn extract_sections(&self, names: &[&[u8]]) -> Result<impl Iterator<Item = Result<Cow<'_, [u8]>>>> {
        let elf = self.elf()?;
        check_section_names(elf)?;
        let sections = elf.sections()?;
        let found = find_each(names.iter().copied(), sections.iter().map(|section| section.name()));
        Ok(names.iter().map(move |&name| {
            extract(sections.get(*found[name].first().ok_or_else(|| Error::not_found("section", name))?)?)
        }))
    }

    /// Replaces the contents of the first section of this name. Loaded code and data cannot grow.
    pub fn replace_section(&mut self, name: impl AsRef<[u8]>, contents: &[u8]) -> Result<()> {
        let name = name.as_ref();
        let at_once = |model: &mut Model<'_>| {
            let section = find(model.elf, name)?;
            if !is_replaceable(section.kind) {
                let section_name = model.describe(section.index() as usize);
                refuse!("{section_name} is of type {}, whose bytes cannot simply be replaced", section.kind);
            }
            model.check_still_inside(section, contents.len() as u64)?;
            let renamed = model.store_expanded(section, contents.to_vec())?;
            model.rename_sections(renamed.into_iter().collect())
        };
        self.apply_by_name(
            |draft, image| draft.replace_section(image, name, contents),
            |editor| editor.apply(at_once),
        )
    }

    /// Names the separate file that holds the debug data, whose `contents` give the checksum.
    pub fn set_debug_link(
        &mut self,
        file_name: impl AsRef<[u8]>,
        mut contents: impl std::io::Read,
    ) -> Result<()> {
        let mut checksum = flate2::CrcWriter::new(std::io::sink());
        std::io::copy(&mut contents, &mut checksum)?;
        crate::write::emit::check_name(file_name.as_ref())?;
        self.apply(|model| {
            let mut bytes = file_name.as_ref().to_vec();
            crate::write::emit::append_padded(&mut bytes, 0, &[0], DEBUG_LINK_ALIGN as usize);
            bytes.extend(super::model::encode([Word { value: checksum.crc().sum() }], model.encoding)?);
            match model.elf.section(DEBUG_LINK_SECTION)? {
                // A separate debug file may have the section without its bytes.
                Some(section) => {
                    let index = section.index() as usize;
                    model.sections[index].header.kind = SHT_PROGBITS;
                    model.store_expanded(section, bytes).map(drop)
                }
                None => {
                    let header = Shdr { kind: SHT_PROGBITS, addralign: DEBUG_LINK_ALIGN, ..Shdr::default() };
                    model.add_section(DEBUG_LINK_SECTION.as_bytes(), header, bytes).map(drop)
                }
            }
        })
    }
}

fn find<'e>(elf: read::Elf<'e>, name: &[u8]) -> Result<read::Section<'e>> {
    elf.section(name)?.ok_or_else(|| Error::not_found("section", name))
}

fn extract(section: read::Section<'_>) -> Result<Cow<'_, [u8]>> {
    if section.kind == SHT_NOBITS {
        refuse!("section `{}` has no contents in the file", section.name()?);
    }
    Ok(section.uncompressed()?)
}

/// What comes before a section's name in that of a table of its relocations, if the table is named after it.
pub(super) fn relocation_prefix<'n>(table: &'n [u8], section: &[u8]) -> Option<&'n [u8]> {
    table.strip_suffix(section).filter(|prefix| matches!(*prefix, b".rel" | b".rela" | b".crel"))
}

/// Whether sections of a kind have bytes, and any will do.
pub(super) fn is_replaceable(kind: SectionKind) -> bool {
    !is_structural(kind) && !matches!(kind, SHT_NULL | SHT_NOBITS)
}

pub(super) fn check_alignment(align: u64) -> Result<()> {
    if !align.is_power_of_two() || align > MAX_ALIGN {
        refuse!("alignment {align} is not a power of two up to 16 MiB");
    }
    Ok(())
}

/// Whether sections of a kind hold indices into others, or are indexed by them.
pub(super) fn is_structural(kind: SectionKind) -> bool {
    RelocationFormat::of(kind).is_some()
        || matches!(kind, SHT_SYMTAB | SHT_DYNSYM | SHT_STRTAB | SHT_SYMTAB_SHNDX | SHT_GROUP | SHT_DYNAMIC)
        || matches!(kind, SHT_HASH | SHT_GNU_HASH | SHT_GNU_VERSYM | SHT_GNU_VERDEF | SHT_GNU_VERNEED)
}

impl Model<'_> {
    /// Adds a section and returns its index. One that only the segments will lead to is implied.
    pub(super) fn add_section(&mut self, name: &[u8], header: Shdr, bytes: Vec<u8>) -> Result<usize> {
        check_alignment(header.addralign)?;
        let is_loaded = header.flags.contains(SHF_ALLOC) && self.header.kind != ET_REL;
        if is_loaded && bytes.is_empty() {
            refuse!("an empty section cannot be loaded");
        } else if !is_loaded || self.is_hollow || self.is_described && self.is_image() {
            return self.add_sections([(name, header, bytes)].into());
        }
        self.imply_tables()?;
        self.sections.push(Section::new(header, bytes, true));
        Ok(self.sections.len() - 1)
    }

    /// Adds sections with headers, and returns the index of the first. A file with no headers gets a table.
    pub(super) fn add_sections(&mut self, mut new: Vec<(&[u8], Shdr, Vec<u8>)>) -> Result<usize> {
        self.check_headers()?;
        let outlined =
            if self.is_image() && !self.is_described { self.outline_segments()? } else { Vec::new() };
        let count = self.sections.iter().take_while(|section| !section.is_implied).count();
        self.sections.truncate(count);
        if count == 0 {
            self.sections.push(Section::existing(Shdr::default(), false));
        }
        let first = self.sections.len();
        if self.names_index == 0 {
            self.names_index = first + new.len();
            new.push((b".shstrtab", table_header(SHT_STRTAB, &self.target()), [0].into()));
        }
        if new.iter().any(|(_, header, _)| header.flags.contains(SHF_GNU_RETAIN)) {
            self.use_gnu_abi()?;
        }
        let names: Vec<_> =
            outlined.iter().map(|name| name.as_bytes()).chain(new.iter().map(|it| it.0)).collect();
        self.sections.extend(new.into_iter().map(|(_, header, bytes)| Section::new(header, bytes, false)));
        for (index, name) in (first - outlined.len()..).zip(self.intern(self.section_names()?, &names)?) {
            self.sections[index].header.name = name;
        }
        Ok(first)
    }

    /// The section that holds the sections' names.
    pub(super) fn section_names(&self) -> Result<usize> {
        self.elf.sections()?.names()?;
        Ok(self.names_index)
    }

    /// Whether a section has this name, counting those that this edit has added.
    fn has_section(&self, name: &[u8]) -> Result<bool> {
        if self.names_index == 0 {
            return Ok(false);
        }
        let names = read::Strings::new(self.contents(self.section_names()?)?);
        Ok(self
            .sections
            .iter()
            .any(|section| names.get(section.header.name.into()).is_ok_and(|own| own == name)))
    }

    /// The indices of the sections that had this name before the edit. There is at least one.
    pub(super) fn sections_named(&self, name: &[u8]) -> Result<Vec<usize>> {
        self.section_names()?;
        let matches = self.elf.sections()?.iter().skip(1).filter(|section| section.is_named(name));
        let matches: Vec<_> = matches.map(|section| section.index() as usize).collect();
        Error::unless_found(matches.len(), "section", name).map(|()| matches)
    }

    /// Gives sections, which are in order, new names, and likewise the relocation sections named after them.
    pub(super) fn rename_sections(&mut self, mut renamed: Vec<(usize, Vec<u8>)>) -> Result<()> {
        let (sections, own) = (self.elf.sections()?, renamed.len());
        let is_image = self.is_image();
        let is_for_loader = |table: &read::Section<'_>| is_image && table.flags.contains(SHF_ALLOC);
        for table in sections.iter().filter(|section| section.holds_relocations() && !is_for_loader(section))
        {
            let find =
                |index: u32| renamed[..own].binary_search_by_key(&(index as usize), |&(index, _)| index);
            if let (Ok(found), Err(_)) = (find(table.info), find(table.index()))
                && let Some(prefix) =
                    relocation_prefix(table.name()?.as_bytes(), &sections.get(table.info)?.name()?)
            {
                renamed.push((table.index() as usize, [prefix, &renamed[found].1].concat()));
            }
        }
        self.set_section_names(&renamed.iter().map(|(index, name)| (*index, &name[..])).collect::<Vec<_>>())
    }

    pub(super) fn set_section_names(&mut self, renamed: &[(usize, &[u8])]) -> Result<()> {
        if renamed.is_empty() {
            return Ok(());
        } else if self.names_index == 0 {
            refuse!("the sections have no names");
        }
        let table = self.section_names()?;
        renamed.iter().for_each(|&(index, _)| self.release(table, self.sections[index].header.name));
        let names: Vec<_> = renamed.iter().map(|&(_, name)| name).collect();
        for (&(index, _), name) in renamed.iter().zip(self.intern(table, &names)?) {
            self.sections[index].header.name = name;
        }
        Ok(())
    }

    /// Refuses to cut a section so short that a symbol or a relocation would be outside it.
    fn check_still_inside(&self, section: read::Section<'_>, size: u64) -> Result<()> {
        let old_size = section.compressed()?.map_or(section.size, |compressed| compressed.header.size);
        let base = if self.header.kind == ET_REL { 0 } else { section.addr };
        if size >= old_size || section.kind == SHT_NOTE {
            return Ok(());
        }
        let (end, name) = (base.saturating_add(size), section.name()?);
        for symbol in self.elf.symbols()?.iter().chain(self.elf.dynamic_symbols()?) {
            if symbol.section_index()? == Some(section.index()) && extent(symbol.value, symbol.size).end > end
            {
                refuse!("symbol `{}` would reach past the end of section `{name}`", symbol.label()?);
            }
        }
        for table in self.elf.relocation_tables() {
            let table = table?;
            let is_dynamic = table.section().is_some_and(|own| own.flags.contains(SHF_ALLOC));
            if is_dynamic && section.flags.contains(SHF_ALLOC)
                || table.section().is_some_and(|own| own.info == section.index())
            {
                for relocation in table {
                    let offset = relocation?.offset;
                    if (end..base.saturating_add(old_size)).contains(&offset) {
                        refuse!("the relocation at {offset:#x} would be past the end of section `{name}`");
                    }
                }
            }
        }
        Ok(())
    }
}
