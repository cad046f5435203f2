//! Files of about a given size that ask for work in proportion to its square, or to nothing but their claims.
#![allow(dead_code)]

use elfwright::field::{Encoding, Record};
use elfwright::spec::*;
use gimli::leb128::write::signed;

const ENCODING: Encoding = Encoding::Le64;
/// Where the files have the first byte of the data that their tables share.
pub const DATA: u64 = 64;
/// The index of the section of names. A name at 1 takes up all of it.
const NAMES: u32 = 1;
/// The index of a section of code.
const CODE: u32 = 2;

/// Makes a file of about so many bytes.
pub type Maker = fn(usize) -> Vec<u8>;

macro_rules! makers {
    ($($maker:ident)*) => { &[$((stringify!($maker), $maker)),*] };
}

pub const ELF_FILES: &[(&str, Maker)] = makers! {
    huge_counts symbols_with_one_name symbols_with_an_escaped_name symbols_with_an_unended_name
    symbols_with_a_mangled_name symbols_in_one_section sections_with_one_name sections_with_an_unended_name
    sections_in_every_segment thread_locals_in_no_segment linked_in_a_ring relocation_tables_with_one_name
    relocation_tables_over_the_same_bytes relocations_against_one_symbol android_tables relr_table
    groups_over_the_same_bytes notes_over_the_same_bytes hash_tables_over_the_same_bytes attributes
    libraries_with_one_name run_paths versions_with_one_name hash_chain_in_a_loop
    zlib_section zlib_sections zstd_section zstd_sections zstd_sections_that_understate
};

pub const ARCHIVES: &[(&str, Maker)] = makers! {
    members_with_one_name index_with_one_name index_of_an_unended_name members_that_expand
};

struct File {
    kind: FileKind,
    /// What every section and segment holds, unless it has a size of its own.
    data: Vec<u8>,
    names: Vec<u8>,
    sections: Vec<Shdr>,
    segments: Vec<Phdr>,
}

impl File {
    /// An object with a name of `length` bytes, and with `count` of `section` after those that all have.
    fn object(length: usize, data: Vec<u8>, section: Shdr, count: usize) -> Self {
        let names = [&[0][..], &vec![b'a'; length], b"\0"].concat();
        Self { kind: ET_REL, data, names, sections: vec![section; count], segments: Vec::new() }
    }

    /// An object with `count` compressed sections of debug data.
    fn debug_data(data: Vec<u8>, count: usize) -> Self {
        let section =
            Shdr { kind: SHT_PROGBITS, name: 3, flags: SHF_COMPRESSED, addralign: 8, ..Shdr::default() };
        Self { names: b"\0a\0.debug_info\0".into(), ..Self::object(0, data, section, count) }
    }

    /// A library whose one table is `data`.
    fn library(length: usize, data: Vec<u8>, kind: SectionKind) -> Self {
        let load = Phdr { kind: PT_LOAD, flags: PF_R | PF_W, ..Phdr::default() };
        let dynamic = (kind == SHT_DYNAMIC).then_some(Phdr { kind: PT_DYNAMIC, ..load });
        let segments = [load].into_iter().chain(dynamic).collect();
        Self { kind: ET_DYN, segments, ..Self::object(length, data, table(kind, NAMES), 1) }
    }

    fn unended(mut self) -> Self {
        self.names.pop();
        self
    }

    fn bytes(self) -> Vec<u8> {
        let (size, mut bytes) = (self.data.len() as u64, [vec![0; DATA as usize], self.data].concat());
        let names =
            Shdr { offset: bytes.len() as u64, size: self.names.len() as u64, ..table(SHT_STRTAB, 0) };
        bytes.extend(self.names);
        bytes.resize(bytes.len().next_multiple_of(8), 0);

        let (phoff, phnum) = (bytes.len() as u64, self.segments.len() as u32);
        for segment in self.segments {
            let memsz = segment.memsz.max(size);
            bytes.extend(repeated(Phdr { offset: DATA, filesz: size, memsz, ..segment }, 1));
        }
        let (shoff, flags) = (bytes.len() as u64, SHF_ALLOC | SHF_EXECINSTR);
        let counts = Shdr { size: self.sections.len() as u64 + 3, info: phnum, ..Shdr::default() };
        let code = Shdr { name: 1, flags, size: 16, ..table(SHT_PROGBITS, 0) };
        let place = |own: Shdr| if own.size == 0 { Shdr { offset: DATA, size, ..own } } else { own };
        for section in [counts, names, code].into_iter().chain(self.sections.into_iter().map(place)) {
            section.append_to(&mut bytes, ENCODING).unwrap();
        }
        let header = Ehdr { kind: self.kind, machine: EM_X86_64, version: 1, ehsize: 64, ..Ehdr::default() };
        let header = Ehdr { phoff, phentsize: 56, phnum: phnum.min(PN_XNUM.into()) as u16, ..header };
        Ehdr { shoff, shentsize: 64, shstrndx: SectionIndex(NAMES as u16), ..header }
            .encode(&mut bytes, ENCODING)
            .unwrap();
        bytes[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        bytes
    }
}

fn table(kind: SectionKind, link: u32) -> Shdr {
    Shdr { kind, link, ..Shdr::default() }
}

fn repeated(record: impl Record, count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    record.append_to(&mut bytes, ENCODING).unwrap();
    bytes.repeat(count)
}

fn symbols(size: usize, symbol: Sym) -> File {
    let data = [repeated(Sym::default(), 1), repeated(symbol, size / 48)].concat();
    File::object(size / 2, data, Shdr { info: 1, entsize: 24, ..table(SHT_SYMTAB, NAMES) }, 1)
}

fn function() -> Sym {
    Sym { name: 1, binding: STB_WEAK, kind: STT_FUNC, shndx: SectionIndex(CODE as u16), ..Sym::default() }
}

pub fn huge_counts(_: usize) -> Vec<u8> {
    let kinds = [SHT_SYMTAB, SHT_RELA, SHT_NOBITS, SHT_GROUP, SHT_NOTE, SHT_HASH, SHT_GNU_HASH, SHT_CREL];
    let huge = |kind| Shdr { size: 3 << 60, info: CODE, addralign: 1 << 62, ..table(kind, NAMES) };
    let mut file = File::object(1, vec![0xff; 48], Shdr::default(), 0);
    file.sections.extend(kinds.map(|kind| table(kind, NAMES)).into_iter().chain(kinds.map(huge)));
    file.bytes()
}

pub fn symbols_with_one_name(size: usize) -> Vec<u8> {
    symbols(size, function()).bytes()
}

pub fn symbols_with_an_escaped_name(size: usize) -> Vec<u8> {
    let mut file = symbols(size, function());
    file.names[1..size / 2]
        .iter_mut()
        .zip(b"\x01\xc2\x80\xff".iter().cycle())
        .for_each(|(byte, new)| *byte = *new);
    file.bytes()
}

pub fn symbols_with_an_unended_name(size: usize) -> Vec<u8> {
    symbols(size, function()).unended().bytes()
}

pub fn symbols_with_a_mangled_name(size: usize) -> Vec<u8> {
    File { names: format!("\0_Z1f{}\0", "Pi".repeat(4000)).into(), ..symbols(size * 2, function()) }.bytes()
}

pub fn symbols_in_one_section(size: usize) -> Vec<u8> {
    symbols(size, Sym { name: 0, binding: STB_LOCAL, kind: STT_SECTION, ..function() }).bytes()
}

fn sections(size: usize, flags: SectionFlags) -> File {
    File::object(size / 2, vec![0], Shdr { name: 1, flags, ..table(SHT_PROGBITS, CODE) }, size / 128)
}

pub fn sections_with_one_name(size: usize) -> Vec<u8> {
    sections(size, SectionFlags::empty()).bytes()
}

pub fn sections_with_an_unended_name(size: usize) -> Vec<u8> {
    sections(size, SectionFlags::empty()).unended().bytes()
}

fn segments(size: usize, section: Shdr) -> Vec<u8> {
    let segments = vec![Phdr { kind: PT_LOAD, memsz: 1 << 40, ..Phdr::default() }; size / 112];
    File { kind: ET_DYN, segments, ..File::object(1, vec![0], section, size / 128) }.bytes()
}

pub fn sections_in_every_segment(size: usize) -> Vec<u8> {
    segments(size, Shdr { flags: SHF_ALLOC, ..table(SHT_PROGBITS, 0) })
}

pub fn thread_locals_in_no_segment(size: usize) -> Vec<u8> {
    segments(size, Shdr { flags: SHF_ALLOC | SHF_TLS, ..table(SHT_NOBITS, 0) })
}

pub fn linked_in_a_ring(size: usize) -> Vec<u8> {
    let (count, flags) = (size as u32 / 64, SHF_ALLOC | SHF_LINK_ORDER | SHF_INFO_LINK);
    let section = |next| Shdr { flags, info: next, ..table(SHT_PROGBITS, next) };
    let sections = (1..=count).map(|next| section(CODE + 1 + next % count)).collect();
    File { sections, ..File::object(1, vec![0], Shdr::default(), 0) }.bytes()
}

fn relocation_tables(length: usize, data: Vec<u8>, kind: SectionKind, count: usize) -> File {
    File::object(length, data, Shdr { name: 1, info: CODE, ..table(kind, 0) }, count)
}

pub fn relocation_tables_with_one_name(size: usize) -> Vec<u8> {
    relocation_tables(size / 2, Vec::new(), SHT_RELA, size / 128).bytes()
}

pub fn relocation_tables_over_the_same_bytes(size: usize) -> Vec<u8> {
    relocation_tables(1, repeated(Rela::default(), size / 48), SHT_RELA, size / 128).bytes()
}

pub fn relocations_against_one_symbol(size: usize) -> Vec<u8> {
    let mut file = symbols(48, function());
    let (offset, relocation) = (DATA + 48, Rela { sym: 1, code: R_X86_64_64.code(), ..Rela::default() });
    file.names.splice(1..1, vec![b'a'; size / 2]);
    file.data.extend(repeated(relocation, size / 48));
    file.sections[0] = Shdr { offset: DATA, size: 48, ..file.sections[0] };
    file.sections.push(Shdr { offset, size: size as u64 / 48 * 24, info: CODE, ..table(SHT_RELA, CODE + 1) });
    file.bytes()
}

/// Each is a few bytes, and stands for as many relocations as the file has bytes.
pub fn android_tables(size: usize) -> Vec<u8> {
    let (count, mut data) = (size as i64, ANDROID_PACKED_MAGIC.to_vec());
    for number in [count, 0, count, 3, 0, R_X86_64_64.code().0.into()] {
        signed(&mut data, number).unwrap();
    }
    relocation_tables(1, data, SHT_ANDROID_RELA, size / 64).bytes()
}

pub fn relr_table(size: usize) -> Vec<u8> {
    relocation_tables(1, vec![0xff; size], SHT_RELR, 1).bytes()
}

pub fn groups_over_the_same_bytes(size: usize) -> Vec<u8> {
    File::object(size / 4, repeated(Word { value: CODE }, size / 16), table(SHT_GROUP, 0), size / 128).bytes()
}

pub fn notes_over_the_same_bytes(size: usize) -> Vec<u8> {
    let mut file = File::object(1, repeated(Nhdr::default(), size / 24), table(SHT_NOTE, 0), size / 256);
    file.segments = vec![Phdr { kind: PT_NOTE, ..Phdr::default() }; size / 224];
    File { kind: ET_CORE, ..file }.bytes()
}

pub fn hash_tables_over_the_same_bytes(size: usize) -> Vec<u8> {
    File::object(1, vec![0; size / 2], table(SHT_HASH, 0), size / 128).bytes()
}

pub fn attributes(size: usize) -> Vec<u8> {
    let length = |value: usize| repeated(Word { value: value as u32 }, 1);
    let data = [&b"A"[..], &length(size + 13), b"gnu\0\x01", &length(size + 5), &vec![4; size]].concat();
    File::object(1, data, table(SHT_GNU_ATTRIBUTES, 0), 1).bytes()
}

pub fn libraries_with_one_name(size: usize) -> Vec<u8> {
    File::library(size / 2, repeated(Dyn { tag: DT_NEEDED, value: 1 }, size / 32), SHT_DYNAMIC).bytes()
}

pub fn run_paths(size: usize) -> Vec<u8> {
    let mut file = File::library(size, repeated(Dyn { tag: DT_RUNPATH, value: 1 }, 1), SHT_DYNAMIC);
    file.names[1..=size].fill(b':');
    file.bytes()
}

/// All the definitions have one list of parents, which ends in a broken name.
pub fn versions_with_one_name(size: usize) -> Vec<u8> {
    let (count, mut data) = (size as u32 / 40, Vec::new());
    for left in (1..=count).rev() {
        let next = if left == 1 { 0 } else { 20 };
        data.extend(repeated(
            Verdef { version: 1, index: 2, count: 12, aux: left * 20, next, ..Verdef::default() },
            1,
        ));
    }
    data.extend(repeated(Verdaux { name: 0, next: 8 }, 1));
    data.extend(repeated(Verdaux { name: 1, next: 8 }, 10));
    data.extend(repeated(Verdaux { name: u32::MAX, next: 0 }, 1));
    File::library(size / 2, data, SHT_GNU_VERDEF).bytes()
}

pub fn hash_chain_in_a_loop(size: usize) -> Vec<u8> {
    let count = size / 28;
    let words = [1, count as u32].into_iter().chain(vec![1; count + 1]);
    let data: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
    let (hash_size, mut file) = (data.len() as u64, File::library(1, data, SHT_HASH));
    file.data.extend(repeated(function(), count));
    file.sections[0] = Shdr { offset: DATA, size: hash_size, ..file.sections[0] };
    file.sections.push(Shdr {
        offset: DATA + hash_size,
        size: count as u64 * 24,
        ..table(SHT_DYNSYM, NAMES)
    });
    file.bytes()
}

fn compressed(kind: CompressionKind, size: usize, data: &[u8]) -> Vec<u8> {
    [&repeated(Chdr { kind, size: size as u64, addralign: 1, reserved: 0 }, 1), data].concat()
}

/// A zlib stream (RFC 1950, 1951) of one zero and then `size` bytes of fixed codes that each repeat it 258 times.
fn zlib(size: usize) -> Vec<u8> {
    // The bits in the order in which they are read.
    let (start, repeat, end) = ("11000110000", "1100010100000", "0000000");
    let count = size * 8 / repeat.len();
    let bits = [start, &repeat.repeat(count), end].concat();
    let bytes = bits.as_bytes().chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit & 1));
    let length = 1 + 258 * count;
    let checksum = ((length % 65521) as u32) << 16 | 1;
    let stream: Vec<_> = [0x78, 1].into_iter().chain(bytes).chain(checksum.to_be_bytes()).collect();
    compressed(ELFCOMPRESS_ZLIB, length, &stream)
}

const ZSTD_BLOCK: usize = 128 << 10;

/// A zstd frame (RFC 8878) with a window of 128 MiB, of blocks that each repeat a zero.
fn zstd(blocks: usize, stated: usize) -> Vec<u8> {
    let block = |is_last: bool| ((ZSTD_BLOCK as u32) << 3 | 2 | u32::from(is_last)).to_le_bytes();
    let frame =
        [&[0x28, 0xb5, 0x2f, 0xfd, 0, 17 << 3][..], &block(false).repeat(blocks - 1), &block(true)].concat();
    compressed(ELFCOMPRESS_ZSTD, stated, &frame)
}

pub fn zlib_section(size: usize) -> Vec<u8> {
    File::debug_data(zlib(size), 1).bytes()
}

pub fn zlib_sections(size: usize) -> Vec<u8> {
    File::debug_data(zlib(size / 8), size / 73).bytes()
}

/// It states the most that zlib could reach.
pub fn zstd_section(size: usize) -> Vec<u8> {
    let mut file = File::debug_data(zstd(size / 128, size / 128 * ZSTD_BLOCK), 1);
    file.data.resize(size, 0);
    file.bytes()
}

pub fn zstd_sections(size: usize) -> Vec<u8> {
    let blocks = size.div_ceil(32 << 10);
    File::debug_data(zstd(blocks, blocks * ZSTD_BLOCK), size / 64).bytes()
}

pub fn zstd_sections_that_understate(size: usize) -> Vec<u8> {
    File::debug_data(zstd(size / 8, 1), size / 128).bytes()
}

fn member(name: &str, data: &[u8]) -> Vec<u8> {
    [format!("{name:48}{:<10}`\n", data.len()).as_bytes(), data, &b"\n"[..data.len() % 2]].concat()
}

pub fn members_with_one_name(size: usize) -> Vec<u8> {
    let (names, object) = ([&[1; 4096][..], b"/\n"].concat(), &huge_counts(0)[..64]);
    [&b"!<arch>\n"[..], &member("//", &names), &member("/0", object).repeat(size / 124)].concat()
}

pub fn index_with_one_name(size: usize) -> Vec<u8> {
    let half = size as u32 / 16 * 8;
    let entries = [0, 8 + 60 + 2 * half + 8].map(u32::to_le_bytes).concat().repeat(half as usize / 8);
    let index =
        [&half.to_le_bytes()[..], &entries, &half.to_le_bytes(), &vec![b'a'; half as usize - 1], b"\0"];
    [&b"!<arch>\n"[..], &member("__.SYMDEF", &index.concat()), &member("a.o", &huge_counts(0))].concat()
}

/// Every entry leads to a member whose name is the rest of the table of names.
pub fn index_of_an_unended_name(size: usize) -> Vec<u8> {
    let (count, names) = (size / 20 * 2, member("//", &vec![b'a'; size / 2]));
    let offset = 8 + 60 + 4 + 5 * count + names.len();
    let index =
        [&(count as u32).to_be_bytes()[..], &(offset as u32).to_be_bytes().repeat(count), &vec![0; count]];
    [&b"!<arch>\n"[..], &member("/", &index.concat()), &names, &member("/0", b"")].concat()
}

pub fn members_that_expand(size: usize) -> Vec<u8> {
    let blocks = size.div_ceil(128 << 10);
    let object = member("a.o/", &File::debug_data(zstd(blocks, blocks * ZSTD_BLOCK), 1).bytes());
    [&b"!<arch>\n"[..], &object.repeat(size / object.len())].concat()
}
