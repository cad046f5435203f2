//! Files of over 4 GiB. They are sparse, and so take little time or space.

use std::fs::File;
use std::io::{self, Seek, Write};

use elfwright::read::{self, Stream};
use elfwright::spec::SHF_EXCLUDE;
use elfwright::write::{Archive, Data, Reference, Section};
use elfwright::{Object, Target};

use crate::support::Scratch;

const BLOCK: usize = 64 << 20;
const BLOCKS: usize = 65;

/// Leaves a hole for each block.
struct Sparse(File);

impl Write for Sparse {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match bytes.len() {
            BLOCK => self.0.seek_relative(BLOCK as i64).map(|()| BLOCK),
            _ => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An `answer` and a `pointer` to it, behind a section of these blocks that linkers leave out.
fn object(target: Target, block: &[u8]) -> Object<'_> {
    let mut object = Object::new(target);
    let filler = object.add_section(Section::new(".filler").flags(SHF_EXCLUDE)).unwrap();
    (0..BLOCKS).for_each(|_| _ = object.append(filler, block, 1).unwrap());
    let answer = object.define(Data::new("answer", &[42])).unwrap();
    let pointer = object.define(Data::new("pointer", &[0; 8]).global()).unwrap();
    object.relocate(pointer.at(0), Reference::Pointer, answer, 0).unwrap();
    object
}

fn link_and_run(scratch: &Scratch, input: &str) {
    scratch.write("main.c", "extern char *pointer; int main(void) { return *pointer != 42; }");
    scratch.run(&format!("cc main.c {input} -o program && ./program"));
}

/// The machine's own, even if this is a 32-bit build.
const TARGET: Target = if cfg!(target_arch = "aarch64") { Target::AARCH64 } else { Target::X86_64 };

#[test]
fn an_elf64_object_is_written_linked_and_read() {
    let (scratch, block) = (Scratch::new(), vec![0; BLOCK]);
    object(TARGET, &block).write_to(Sparse(File::create(scratch.path("large.o")).unwrap())).unwrap();
    link_and_run(&scratch, "large.o");

    let stream = Stream::new(File::open(scratch.path("large.o")).unwrap()).unwrap();
    let elf = stream.elf().unwrap();
    let [filler, data] = [".filler", ".data"].map(|name| elf.section(name).unwrap().unwrap());
    assert_eq!(filler.size, BLOCKS as u64 * BLOCK as u64);
    assert!(data.offset > 1 << 32);
    assert_eq!(data.data().unwrap()[0], 42);
    let relocation = elf.relocations().next().unwrap().unwrap();
    assert_eq!(relocation.symbol().unwrap().unwrap().name().unwrap(), "answer");
    assert!(relocation.record_offset() > 1 << 32);
    #[cfg(feature = "check")]
    assert_eq!(elfwright::check::check(&elf), []);
    assert!(stream.bytes_read() < 1 << 20);
}

#[test]
fn an_archive_gets_a_64_bit_index() {
    let (scratch, block, mut archive) = (Scratch::new(), vec![0; BLOCK], Archive::new());
    let first = object(TARGET, &[]);
    archive.add_member("first.o", first.to_vec().unwrap(), [""; 0]).unwrap();
    (0..BLOCKS).for_each(|_| archive.add_member("filler", &block, [""; 0]).unwrap());
    archive.add_object("last.o", &first).unwrap();
    archive.write_to(Sparse(File::create(scratch.path("large.a")).unwrap())).unwrap();
    link_and_run(&scratch, "large.a");

    let stream = Stream::new(File::open(scratch.path("large.a")).unwrap()).unwrap();
    let member = read::Archive::from_source(&stream).unwrap().find_symbol("pointer").unwrap().unwrap();
    assert_eq!(member.name, "last.o");
    assert!(member.record_offset() > 1 << 32);
    assert!(member.elf().unwrap().find_symbol("pointer").unwrap().is_some());
}
