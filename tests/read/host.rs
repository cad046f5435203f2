//! Images as they are mapped in this process, streams, and a build with no allocator.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use elfwright::read::{Elf, Stream};

use super::survey::Survey;
use crate::support::Scratch;

/// The path, address and a copy of the memory of the module whose path contains `name`. Gaps are zeros.
fn mapped(name: &str) -> (String, u64, Vec<u8>) {
    let (maps, memory) =
        (fs::read_to_string("/proc/self/maps").unwrap(), File::open("/proc/self/mem").unwrap());
    let lines: Vec<Vec<_>> =
        maps.lines().filter(|line| line.contains(name)).map(|l| l.split_whitespace().collect()).collect();
    let (mut image, mut base) = (Vec::new(), None);
    for line in lines.iter().filter(|line| line[1].starts_with('r')) {
        let bounds: Vec<_> = line[0].split('-').map(|hex| u64::from_str_radix(hex, 16).unwrap()).collect();
        let base = *base.get_or_insert(bounds[0]);
        image.resize((bounds[1] - base) as usize, 0);
        memory.read_exact_at(&mut image[(bounds[0] - base) as usize..], bounds[0]).unwrap();
    }
    (lines[0][5].to_owned(), base.unwrap(), image)
}

#[test]
fn the_vdso_reads_as_mapped() {
    let (_, address, image) = mapped("[vdso]");
    let vdso = Elf::parse_mapped(&image, address).unwrap();
    let soname = if cfg!(target_arch = "x86") { "linux-gate.so.1" } else { "linux-vdso.so.1" };
    assert_eq!(vdso.soname().unwrap().unwrap(), soname);
    let (name, version) = match cfg!(target_arch = "aarch64") {
        true => ("__kernel_clock_gettime", "LINUX_2.6.39"),
        false => ("__vdso_clock_gettime", "LINUX_2.6"),
    };
    let symbol = vdso.lookup().unwrap().find_version(name, version).unwrap().unwrap();
    assert!(symbol.value.wrapping_add(vdso.load_bias().unwrap()) - address < image.len() as u64);
    // The kernel maps the whole file, so the section headers can give a second opinion.
    assert_eq!(Survey::loaded(vdso), Survey::loaded(Elf::parse(&image).unwrap()));
}

#[test]
fn a_loaded_library_reads_as_its_file_does() {
    let (path, address, image) = mapped("/libc.so");
    let bytes = fs::read(path).unwrap();
    let stream = Stream::new(std::io::Cursor::new(&image)).unwrap();
    let (file, loaded) = (Elf::parse(&bytes).unwrap(), Elf::from_mapped_source(&stream, address).unwrap());
    let survey = Survey::loaded(loaded);
    assert_eq!(survey.errors(), [""; 0]);
    assert!(survey == Survey::loaded(file));
    assert_eq!(loaded.build_id(), file.build_id());
    let getpid = loaded.find_symbol("getpid").unwrap().unwrap();
    assert_eq!(getpid.value + loaded.load_bias().unwrap(), libc::getpid as *const () as u64);
    let offset = file.address_to_offset(getpid.value).unwrap().unwrap();
    assert_eq!(loaded.bytes(offset, 8), file.bytes(offset, 8));
    assert_eq!(loaded.address_index().unwrap().find(getpid.value + 1).unwrap().start, getpid.value);
}

#[test]
fn a_stream_reads_only_what_is_asked_for() {
    fn assert_shareable(_: impl Send + Sync + Copy) {}
    let stream = Stream::new(File::open(std::env::current_exe().unwrap()).unwrap()).unwrap();
    let elf = stream.elf().unwrap();
    assert_shareable(elf);
    assert!(elf.needed().any(|name| name.unwrap() == "libc.so.6"));
    assert!(elf.section(".text").unwrap().unwrap().size > 1_000_000);
    assert!(stream.bytes_read() < 30_000, "{} bytes were read", stream.bytes_read());
}

const BARE_LIBRARY: &str = r#"
#![no_std]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }

#[unsafe(no_mangle)]
unsafe extern "C" fn survey(bytes: *const u8, size: usize, answers: &mut [usize; 3]) {
    let elf = elfwright::read::Elf::parse(unsafe { core::slice::from_raw_parts(bytes, size) }).unwrap();
    let old = elf.lookup().unwrap().find_version("f", "V1").unwrap().unwrap();
    *answers = [elf.sections().unwrap().len(), elf.relocations().flatten().count(), old.value as usize];
}"#;

const BARE_PROGRAM: &str = r#"
#include <stdio.h>
void survey(const char *, size_t, size_t *);
void rust_eh_personality(void) {}
int main(void) {
    static char bytes[1 << 20];
    size_t answers[3];
    survey(bytes, fread(bytes, 1, sizeof bytes, stdin), answers);
    printf("%zu %zu %zu", answers[0], answers[1], answers[2]);
}"#;

/// rustc refuses a static library that links `alloc` and names no allocator.
#[test]
fn reads_with_no_std_and_no_allocator() {
    let (scratch, project): (Scratch, _) = (super::sources(), env!("CARGO_MANIFEST_DIR"));
    let manifest = format!(
        r#"package = {{ name = "bare", edition = "2024" }}
        lib = {{ path = "lib.rs", crate-type = ["staticlib"] }}
        dependencies.elfwright = {{ path = {project:?}, default-features = false }}
        profile.dev = {{ panic = "abort", debug = false, incremental = false }}
        [workspace]"#
    );
    scratch.write("Cargo.toml", manifest);
    scratch.write("Cargo.lock", fs::read(format!("{project}/Cargo.lock")).unwrap());
    scratch.write("lib.rs", BARE_LIBRARY);
    scratch.write("main.c", BARE_PROGRAM);
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/bare");
    scratch.run(&format!("'{}' build --offline --target-dir '{target}'", env!("CARGO")));
    scratch.run(&format!("cc main.c '{target}/debug/libbare.a' -Wl,--gc-sections -o bare"));
    scratch.run("cc -shared -fPIC v.c -Wl,--version-script=v.map -o v.so");

    let bytes = scratch.read("v.so");
    let elf = Elf::parse(&bytes).unwrap();
    let old = elf.find_symbol("f_old").unwrap().unwrap().value;
    let expected = format!("{} {} {old}", elf.sections().unwrap().len(), elf.relocations().count());
    assert_eq!(scratch.run("./bare < v.so"), expected);
}
