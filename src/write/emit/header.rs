//! The file header with its extended numbering, and the headers of tables.

use crate::field::{Class, Encoding, Record};
use crate::spec::*;
use crate::target::Target;
use crate::write::ErrorKind;

/// A file header, with counts that need not fit 16 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FileHeader {
    encoding: Encoding,
    ident: Ident,
    /// All but the identification and the counts.
    pub record: Ehdr,
    pub segment_count: u32,
    section_count: u32,
    names_index: u32,
}

impl FileHeader {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(target: &Target, kind: FileKind) -> Self {
        let Target { encoding, machine, flags, os_abi, abi_version, .. } = *target;
        let (class, data) = (encoding.class().into(), encoding.endian().into());
        let ident = Ident {
            magic: ELFMAG,
            class,
            data,
            version: EV_CURRENT,
            os_abi,
            abi_version,
            ..Ident::default()
        };
        let ehsize = Ehdr::size_in(encoding.class()) as u16;
        let record = Ehdr { kind, machine, version: EV_CURRENT.into(), flags, ehsize, ..Ehdr::default() };
        Self { encoding, ident, record, segment_count: 0, section_count: 0, names_index: 0 }
    }

    /// GNU ld and the loader heed IFUNC, unique symbols and `SHF_GNU_RETAIN` only in files that say so.
    pub(crate) fn use_gnu_extensions(&mut self) {
        if self.ident.os_abi == ELFOSABI_NONE {
            self.ident.os_abi = ELFOSABI_GNU;
        }
    }

    /// Places the section headers. `count` includes the null section.
    #[inline]
    pub(crate) fn set_sections(&mut self, offset: u64, count: u32, names_index: u32) {
        (self.record.shoff, self.section_count, self.names_index) = (offset, count, names_index);
    }

    #[inline]
    pub(crate) fn end_of_section_headers(&self) -> u64 {
        self.record.shoff + u64::from(self.section_count) * Shdr::size_in(self.encoding.class()) as u64
    }

    /// The file header, and the null section header that holds what does not fit it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn records(&self) -> Result<(Ehdr, Shdr), ErrorKind> {
        let class = self.encoding.class();
        let (mut header, mut null) = (self.record, Shdr::default());
        self.ident.encode(&mut header.ident, self.encoding)?;
        header.phentsize = if self.segment_count == 0 { 0 } else { Phdr::size_in(class) as u16 };
        header.shentsize = if self.section_count == 0 { 0 } else { Shdr::size_in(class) as u16 };
        number(&mut header, &mut null, self.segment_count, self.section_count, self.names_index)?;
        Ok((header, null))
    }
}

/// Stores the counts in the file header or, where they do not fit, in the null section header.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn number(
    header: &mut Ehdr,
    null: &mut Shdr,
    segment_count: u32,
    section_count: u32,
    names_index: u32,
) -> Result<(), ErrorKind> {
    let below = |value: u32, limit: u16| u16::try_from(value).ok().filter(|&value| value < limit);
    (header.phnum, null.info) = match below(segment_count, PN_XNUM) {
        Some(count) => (count, 0),
        None if section_count == 0 => {
            return Err(ErrorKind::Invalid("over 65,534 segments need section headers"));
        }
        None => (PN_XNUM, segment_count),
    };
    (header.shnum, null.size) =
        below(section_count, SHN_LORESERVE.0).map_or((0, section_count.into()), |n| (n, 0));
    (header.shstrndx, null.link) = super::symbols::split_index(names_index);
    Ok(())
}

/// A section header with the entry size and alignment that a table of this type has on this target.
#[inline]
pub(crate) fn table_header(kind: SectionKind, target: &Target) -> Shdr {
    let class = target.class();
    let (address, word) = (Addr::size_in(class), Word::size_in(class));
    let (entsize, align) = match kind {
        SHT_SYMTAB | SHT_DYNSYM => (Sym::size_in(class), address),
        SHT_REL => (Rel::size_in(class), address),
        SHT_RELA => (Rela::size_in(class), address),
        SHT_DYNAMIC => (Dyn::size_in(class), address),
        SHT_RELR | SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY => (address, address),
        SHT_HASH if sysv_hash_class(target.machine, class) == Class::Elf64 => (address, address),
        SHT_HASH | SHT_GROUP | SHT_SYMTAB_SHNDX => (word, word),
        // In ELF64 its words are of two sizes.
        SHT_GNU_HASH => (if class == Class::Elf32 { word } else { 0 }, address),
        SHT_GNU_VERSYM => (Versym::size_in(class), Versym::size_in(class)),
        SHT_GNU_VERDEF | SHT_GNU_VERNEED => (0, address),
        SHT_NOTE => (0, word),
        _ => (0, 1),
    };
    Shdr { kind, entsize: entsize as u64, addralign: align as u64, ..Shdr::default() }
}
