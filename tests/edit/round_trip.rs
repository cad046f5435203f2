//! With no edit, every byte comes back.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use elfwright::edit::{Editor, Patch};
use elfwright::read::Elf;
use elfwright::spec::*;
use proptest::prelude::*;

use super::with_program;
use crate::support::seeded;

fn survives(bytes: &[u8]) -> bool {
    Editor::new(bytes).unwrap().to_vec().unwrap() == bytes
}

/// Round-trips each ELF file under a folder, from the disk, and returns their number.
fn round_trip_all(folder: &Path) -> usize {
    let visit = |entry: fs::DirEntry| {
        let (path, kind, mut magic) = (entry.path(), entry.file_type().unwrap(), [0; 4]);
        if kind.is_dir() {
            return round_trip_all(&path);
        }
        let is_elf = kind.is_file()
            && File::open(&path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && magic == ELFMAG;
        let Some(bytes) = is_elf.then(|| fs::read(&path).unwrap()).filter(|bytes| Elf::parse(bytes).is_ok())
        else {
            return 0;
        };
        let copy = Editor::open(&path).and_then(|editor| editor.to_vec());
        assert!(copy.as_ref().is_ok_and(|copy| *copy == bytes), "{}: {:?}", path.display(), copy.err());
        1
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(visit).sum()
}

#[cfg(feature = "oracle-tests")]
#[test]
fn the_cross_c_libraries() {
    for triple in crate::support::CROSS_TRIPLES {
        assert!(round_trip_all(&Path::new("/usr").join(triple)) > 20, "{triple} is not installed");
    }
}

#[test]
#[ignore = "reads every ELF file under the folders in ELFWRIGHT_ROOTS, or else under /usr"]
fn every_installed_file() {
    let roots = std::env::var_os("ELFWRIGHT_ROOTS").unwrap_or("/usr".into());
    let count: usize = std::env::split_paths(&roots).map(|root: PathBuf| round_trip_all(&root)).sum();
    println!("{count} files came back identical");
    assert_ne!(count, 0);
}

#[test]
fn padding_appended_data_and_missing_headers() {
    let mut bytes = with_program("-g").read("program");
    let elf = Elf::parse(&bytes).unwrap();
    let loads: Vec<_> = elf.segments().unwrap().of_kind(PT_LOAD).map(|load| *load).collect();
    bytes[(loads[0].offset + loads[0].filesz) as usize..loads[1].offset as usize].fill(0xaa);
    bytes.extend_from_slice(b"PK\x03\x04 an archive");
    assert!(survives(&bytes));

    let mut header = Patch::header(&mut bytes).unwrap();
    header.set(0, Ehdr::E_SHOFF, 0).unwrap();
    header.set(0, Ehdr::E_SHNUM, 0).unwrap();
    assert!(survives(&bytes));
}

#[test]
fn an_offset_of_no_section_headers_does_not_come_to_mean_some() {
    let mut bytes = with_program("").read("program");
    let end = Elf::parse(&bytes).unwrap().header().shoff;
    // Zeros say that there are none, until a new segment takes their place.
    let last =
        Elf::parse(&bytes).unwrap().segments().unwrap().of_kind(PT_LOAD).last().map(|load| *load).unwrap();
    bytes[(last.offset + last.filesz) as usize..end as usize].fill(0);
    let mut header = Patch::header(&mut bytes).unwrap();
    header.set(0, Ehdr::E_SHOFF, last.offset + last.filesz).unwrap();
    header.set(0, Ehdr::E_SHNUM, 0).unwrap();
    assert!(survives(&bytes));

    let mut editor = Editor::new(&bytes).unwrap();
    editor.set_run_path("x".repeat(5000)).unwrap();
    assert!(editor.elf().unwrap().sections().unwrap().is_empty());
}

#[test]
fn damaged_files() {
    let scratch = with_program("");
    scratch.run("cc -c program.c");
    for original in [scratch.read("program"), scratch.read("program.o")] {
        let elf = Elf::parse(&original).unwrap();
        let (sections, size) = (elf.header().shoff as usize, original.len());
        let place = prop_oneof![16..0x320usize, sections..size];
        let damage = (prop::collection::vec((place, any::<u8>()), 0..12), prop_oneof![Just(size), 64..size]);
        proptest!(seeded(400), |((changes, size) in damage)| {
            let mut bytes = original.clone();
            changes.into_iter().for_each(|(place, byte)| bytes[place] = byte);
            prop_assert!(survives(&bytes[..size]));
        });
    }
}
