//! Section headers: their extents, alignments, entry sizes, links and flags.

use alloc::vec::Vec;

use super::Rule;
use super::checker::{Checker, fits, is_alignment, require};
use super::place::{At, Place};
use crate::field::Record;
use crate::read::Section;
use crate::spec::*;

const STRINGS: &[SectionKind] = &[SHT_STRTAB];
const SYMBOLS: &[SectionKind] = &[SHT_SYMTAB, SHT_DYNSYM];
const DYNAMIC_SYMBOLS: &[SectionKind] = &[SHT_DYNSYM];

/// The kinds of which a linker or loader looks for just one.
const SINGLE: [SectionKind; 8] = [
    SHT_SYMTAB,
    SHT_DYNSYM,
    SHT_DYNAMIC,
    SHT_HASH,
    SHT_GNU_HASH,
    SHT_GNU_VERSYM,
    SHT_GNU_VERDEF,
    SHT_GNU_VERNEED,
];

impl<'a> Checker<'a> {
    pub(super) fn sections(&mut self) {
        let names = self.elf.sections().and_then(|sections| sections.names());
        let names_size = names.map_or(0, |names| names.bytes().len());
        let mut seen = [false; SINGLE.len()];
        for section in self.each_section() {
            let (name, place) = (section.name, section.at(Shdr::SH_NAME));
            let is_named = names_size == 0 || (name as usize) < names_size;
            require!(
                self,
                Strings,
                is_named,
                place,
                "{name} is past the end of the section names ({names_size})"
            );
            self.alignment(&section);
            self.entry_size(&section);
            self.links(&section);
            self.flags(&section);
            self.contents(&section);
            let kind = section.kind;
            if let Some(single) = SINGLE.iter().position(|&single| single == kind) {
                let is_first = !core::mem::replace(&mut seen[single], true);
                require!(self, Header, is_first, section.at(Shdr::SH_TYPE), "a second {kind} section");
            }
        }
        if self.sections_are_apart() {
            for section in self.sections_of_kind(SHT_NOTE) {
                if let Some(error) = section.notes().find_map(Result::err) {
                    self.add_error(Rule::Note, &error, section.at(Shdr::SH_SIZE));
                }
            }
        }
    }

    fn alignment(&mut self, section: &Section<'a>) {
        let Shdr { addralign: align, addr, flags, kind, .. } = **section;
        let place = section.at(Shdr::SH_ADDRALIGN);
        if !require!(self, Alignment, is_alignment(align), place, "{align} is not a power of two") {
            return;
        }
        if !self.is_linked || !flags.contains(SHF_ALLOC) || section.size == 0 {
            return;
        }
        let is_kept = addr.is_multiple_of(align.max(1));
        require!(
            self,
            Alignment,
            is_kept,
            section.at(Shdr::SH_ADDR),
            "{addr:#x} is not a multiple of {align}"
        );
        // The loader reads these in place, and tools that move them go by the stated alignment.
        let word = self.elf.class().word_size() as u64;
        let needed = match kind {
            SHT_GNU_VERSYM => 2,
            SHT_GNU_VERDEF | SHT_GNU_VERNEED | SHT_HASH => 4,
            SHT_GNU_HASH | SHT_DYNSYM | SHT_DYNAMIC | SHT_REL | SHT_RELA | SHT_RELR => word,
            _ => return,
        };
        require!(
            self,
            Alignment,
            align >= needed,
            place,
            "{align} is less than the {needed} that {kind} needs"
        );
    }

    fn entry_size(&mut self, section: &Section<'a>) {
        let (class, Shdr { kind, entsize, size, flags, .. }) = (self.elf.class(), **section);
        let (record, is_optional) = match kind {
            SHT_SYMTAB | SHT_DYNSYM => (Sym::size_in(class), false),
            SHT_REL => (Rel::size_in(class), false),
            SHT_RELA => (Rela::size_in(class), false),
            SHT_RELR => (Addr::size_in(class), false),
            SHT_DYNAMIC => (Dyn::size_in(class), false),
            SHT_GNU_VERSYM => (Versym::size_in(class), false),
            SHT_GROUP | SHT_SYMTAB_SHNDX => (Word::size_in(class), false),
            SHT_HASH if self.has_unused_hash => return,
            SHT_HASH => (sysv_hash_class(self.elf.machine(), class).word_size(), false),
            SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY => (Addr::size_in(class), true),
            _ if self.is_object && flags & (SHF_MERGE | SHF_COMPRESSED) == SHF_MERGE && entsize != 0 => {
                (usize::try_from(entsize).unwrap_or(usize::MAX), true)
            }
            _ => return,
        };
        let is_stated = entsize == record as u64 || is_optional;
        let place = section.at(Shdr::SH_ENTSIZE);
        require!(self, EntrySize, is_stated, place, "{entsize} is not the {record} of an {kind} entry");
        let is_whole = size.is_multiple_of(record as u64);
        require!(
            self,
            EntrySize,
            is_whole,
            section.at(Shdr::SH_SIZE),
            "{size} is not a multiple of {record}"
        );
    }

    fn links(&mut self, section: &Section<'a>) {
        let Shdr { kind, link, info, flags, .. } = **section;
        let (place, linked) = (section.at(Shdr::SH_LINK), self.section(link));
        if flags.contains(SHF_LINK_ORDER) && self.is_object {
            let follows = linked.is_some() && link != section.index();
            require!(
                self,
                LinkOrder,
                follows,
                place,
                "{link} is not another section, which SHF_LINK_ORDER needs"
            );
        } else if link != 0 {
            require!(self, SectionLink, linked.is_some(), place, "there is no section {link}");
        }
        let wanted = match kind {
            SHT_SYMTAB | SHT_DYNSYM | SHT_DYNAMIC | SHT_GNU_VERDEF | SHT_GNU_VERNEED => STRINGS,
            SHT_HASH | SHT_GNU_HASH | SHT_GNU_VERSYM => DYNAMIC_SYMBOLS,
            SHT_GROUP | SHT_SYMTAB_SHNDX => SYMBOLS,
            // The relocations of a static program need no symbols.
            SHT_REL | SHT_RELA | SHT_CREL if self.is_object || link != 0 => SYMBOLS,
            _ => &[],
        };
        if let [first, ..] = wanted
            && (link == 0 || linked.is_some())
        {
            let suits =
                |other: Section| wanted.contains(&other.kind) || self.is_hollow && other.kind == SHT_NOBITS;
            require!(self, SectionLink, linked.is_some_and(suits), place, "section {link} is not an {first}");
        }
        let needs_target = self.is_object && matches!(kind, SHT_REL | SHT_RELA | SHT_CREL);
        if needs_target || flags.contains(SHF_INFO_LINK) && info != 0 {
            let is_target = self.section(info).is_some_and(|target| !target.holds_relocations());
            let place = section.at(Shdr::SH_INFO);
            require!(
                self,
                SectionLink,
                is_target,
                place,
                "{info} is not a section that this one can apply to"
            );
        }
    }

    fn flags(&mut self, section: &Section<'a>) {
        let (flags, place) = (section.flags, section.at(Shdr::SH_FLAGS));
        let is_loaded = flags.contains(SHF_ALLOC);
        require!(self, ThreadLocal, is_loaded || !flags.contains(SHF_TLS), place, "SHF_TLS needs SHF_ALLOC");
        if flags.contains(SHF_COMPRESSED)
            && require!(self, SectionFlags, !is_loaded, place, "a loaded section cannot be compressed")
            && let Some(Some(compressed)) = self.read(Rule::Bounds, section.compressed(), place)
        {
            let Chdr { kind, addralign, .. } = compressed.header;
            let place = Place::new(Chdr::CH_TYPE, section.offset, None);
            require!(self, SectionFlags, kind.name().is_some(), place, "{kind} is not a compression format");
            let place = Place::new(Chdr::CH_ADDRALIGN, section.offset, None);
            require!(self, Alignment, is_alignment(addralign), place, "{addralign} is not a power of two");
        }
    }

    fn contents(&mut self, section: &Section<'a>) {
        let (Shdr { addr, size, flags, kind, .. }, place) = (**section, section.at(Shdr::SH_SIZE));
        let wraps =
            flags.contains(SHF_ALLOC) && size != 0 && !fits(addr, size - 1, self.elf.class().max_address());
        require!(self, Bounds, !wraps, place, "{size} bytes at {addr:#x} run past the last address");
        let is_strings = kind == SHT_STRTAB || self.is_object && flags.contains(SHF_MERGE | SHF_STRINGS);
        if self.read(Rule::Bounds, section.check_extent(), place).is_none()
            || !is_strings
            || flags.contains(SHF_COMPRESSED)
        {
            return;
        }
        let Some(data @ (&[first, .., last] | &[first @ last])) =
            self.read(Rule::Bounds, section.data(), place)
        else {
            return;
        };
        if data.starts_with(&ZDEBUG_MAGIC) {
            return;
        }
        if kind == SHT_STRTAB {
            require!(
                self,
                Strings,
                first == 0,
                section.at(Shdr::SH_OFFSET),
                "the table does not start with a NUL"
            );
        }
        require!(self, Strings, last == 0, place, "the last string lacks its closing NUL");
    }

    /// Whether no two things claim a byte of the file, so that reading them all is reading it once.
    fn sections_are_apart(&mut self) -> bool {
        let (elf, header, class) = (self.elf, self.elf.header(), self.elf.class());
        let table_size = |bytes: Option<&[u8]>| bytes.map_or(0, |bytes| bytes.len() as u64);
        let headers = [
            (0, Ehdr::size_in(class) as u64, "the file header", Ehdr::E_ENTRY),
            (
                header.phoff,
                table_size(elf.segments().ok().map(|s| s.table().bytes())),
                "the program headers",
                Ehdr::E_PHOFF,
            ),
            (
                header.shoff,
                table_size(elf.sections().ok().map(|s| s.table().bytes())),
                "the section headers",
                Ehdr::E_SHOFF,
            ),
        ];
        let mut extents: Vec<_> =
            (0..).zip(headers).map(|(index, (start, size, ..))| (start, Err(index), size)).collect();
        extents.extend(
            self.each_section().map(|section| (section.offset, Ok(section.index()), section.file_size())),
        );
        extents.retain(|&(start, _, size)| size != 0 && fits(start, size, elf.size()));
        extents.sort_by_key(|&(start, ..)| start);

        let (mut end, mut holder, mut are_apart) = (0, Err(0), true);
        for (start, owner, size) in extents {
            if start < end {
                are_apart = false;
                let place = match owner {
                    Ok(index) => self.section(index).map(|section| section.at(Shdr::SH_OFFSET)),
                    Err(index) => headers.get(index).map(|header: &(_, _, _, _)| elf.at(header.3)),
                };
                let place = place.unwrap_or(elf.at(Ehdr::E_SHOFF));
                match holder {
                    Ok(index) => {
                        self.add(Rule::Overlap, place, format_args!("{start:#x} is within section {index}"))
                    }
                    Err(index) => self.add(
                        Rule::Overlap,
                        place,
                        format_args!("{start:#x} is within {}", headers[index].2),
                    ),
                }
            }
            if start + size > end {
                (end, holder) = (start + size, owner);
            }
        }
        are_apart
    }
}
