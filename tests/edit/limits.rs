//! Files of over 4 GiB, and small ones that ask for too much.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};

use elfwright::edit::Patch;
use elfwright::field::Record;
use elfwright::read::Elf;
use elfwright::spec::*;
use elfwright::write::{Data, Object};
use elfwright::{Target, compress};

use super::{Edits, with_program};
use crate::support::Scratch;

/// Writes an object as a sparse file, with a hole between its header and all the rest.
fn write_with_hole(scratch: &Scratch, mut bytes: Vec<u8>, hole: u64) {
    let elf = Elf::parse(&bytes).unwrap();
    let (header, sections) = (elf.header(), elf.sections().unwrap().table().iter().collect::<Vec<_>>());
    let mut patch = Patch::sections(&mut bytes).unwrap();
    for (section, index) in sections.iter().zip(0..).skip(1) {
        patch.set(index, Shdr::SH_OFFSET, section.offset + hole).unwrap();
    }
    Patch::header(&mut bytes).unwrap().set(0, Ehdr::E_SHOFF, header.shoff + hole).unwrap();
    let (head, rest) = bytes.split_at(header.ehsize.into());
    let file = File::create(scratch.path("large.o")).unwrap();
    file.write_all_at(head, 0).and_then(|()| file.write_all_at(rest, head.len() as u64 + hole)).unwrap();
}

#[test]
fn sections_past_4_gib_are_edited_and_holes_stay() {
    let scratch = with_program("-g -c");
    write_with_hole(&scratch, scratch.read("program"), 5 << 30);
    scratch.edit("large.o --strip-debug --redefine-sym ready=set --add-section .source=program.c");
    let metadata = scratch.path("large.o").metadata().unwrap();
    assert!(metadata.len() > 5 << 30 && metadata.blocks() < 1000, "{metadata:?}");
    assert_eq!(scratch.run("cc large.o && grep -q holds_zeros a.out && ./a.out"), "42\n");
}

#[test]
fn an_elf32_file_is_not_pushed_past_4_gib() {
    let (scratch, mut object) = (Scratch::new(), Object::new(Target::I386));
    object.define(Data::string("text", b"abc")).unwrap();
    write_with_hole(&scratch, object.to_vec().unwrap(), (4 << 30) - 4096);
    scratch.write("page", [1; 4096]);
    scratch.edit("large.o --add-section .fits=/dev/null");
    let output =
        scratch.attempt(&format!("{} edit large.o --add-section .more=page", crate::support::ELFWRIGHT));
    assert!(String::from_utf8_lossy(&output.stderr).contains("an ELF32 file can hold 4 GiB"), "{output:?}");
}

/// Writes an object whose section `.source` has these contents, and which has 2,000 more headers like that one's.
fn write_with_copies(scratch: &Scratch, contents: &[u8], change: impl Fn(Elf<'_>, Shdr) -> Shdr) {
    scratch.write("contents", contents);
    scratch.edit("program --add-section .source=contents --output copies.o");
    let mut bytes = scratch.read("copies.o");
    let elf = Elf::parse(&bytes).unwrap();
    let (copy, encoding) = (change(elf, *elf.section(".source").unwrap().unwrap()), elf.encoding());
    let count = elf.header().shnum + 2000;
    (0..2000).for_each(|_| copy.append_to(&mut bytes, encoding).unwrap());
    Patch::header(&mut bytes).unwrap().set(0, Ehdr::E_SHNUM, count).unwrap();
    scratch.write("copies.o", bytes);
}

#[test]
fn small_files_cannot_ask_for_much() {
    let scratch = with_program("-c");
    let encoding = Elf::parse(&scratch.read("program")).unwrap().encoding();

    // 100,000 relocations in one group, which has one type and one distance between places.
    let packed = b"APS2\xa0\x8d\x06\x00\xa0\x8d\x06\x03\x00\x00";
    write_with_copies(&scratch, packed, |elf, old| Shdr {
        kind: SHT_ANDROID_REL,
        link: elf.section(".symtab").unwrap().unwrap().index(),
        ..old
    });
    scratch.assert_refused("copies.o", "--strip-all", "more packed relocations than bytes");

    let bomb = compress::section(&[0; 1 << 18], 1, ELFCOMPRESS_ZLIB, encoding).unwrap();
    write_with_copies(&scratch, &[bomb, vec![0; 1 << 20]].concat(), |elf, old| Shdr {
        name: elf.section(".comment").unwrap().unwrap().name,
        flags: SHF_COMPRESSED,
        size: 400,
        ..old
    });
    scratch.assert_refused("copies.o", "--compress-sections .comment=none", "the uncompressed size");

    let long = "x".repeat(100_000);
    scratch.edit(&format!("program --rename-section .comment={long}"));
    write_with_copies(&scratch, b"", |elf, _| *elf.section(&long).unwrap().unwrap());
    scratch.assert_refused("copies.o", "--remove-section '*y'", "the length of all names");
}
