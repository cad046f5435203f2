//! Objects that are made through the API, linked against stub libraries.

use std::os::unix::fs::PermissionsExt;

use elfwright::link::{BuildId, Executable, SharedLibrary, StubLibrary};
use elfwright::spec::*;
use elfwright::write::{Function, Note, Reference, Section};
use elfwright::{Elf, Object, Target};

use super::assert_safe;
use crate::support::Scratch;

/// A `main` that calls each of these functions.
pub fn calling(names: &[&str]) -> Object<'static> {
    let mut object = Object::new(Target::X86_64);
    let code = [b"\xe8\0\0\0\0".repeat(names.len()), vec![0xc3]].concat();
    let main = object.define(Function::new("main", code).global()).unwrap();
    for (index, name) in (0..).zip(names) {
        let callee = object.import(name).unwrap();
        object.relocate(main.at(5 * index + 1), Reference::Call, callee, 0).unwrap();
    }
    object
}

pub fn libc() -> StubLibrary {
    StubLibrary::new(Target::X86_64, "libc.so.6").function("__libc_start_main@@GLIBC_2.34")
}

fn imports(file: &[u8]) -> Vec<String> {
    Elf::parse(file).unwrap().imports().map(|import| import.unwrap().to_string()).collect()
}

fn needed(file: &[u8]) -> Vec<String> {
    Elf::parse(file).unwrap().needed().map(|name| name.unwrap().to_string()).collect()
}

#[test]
fn an_import_binds_to_the_default_version_of_the_first_library() {
    let libc = libc().function("copy@OLD").function("copy@@NEW").function("both@@NEW").to_vec().unwrap();
    let first = StubLibrary::new(Target::X86_64, "libfirst.so").function("both").to_vec().unwrap();
    let object = calling(&["copy", "copy@OLD", "both"]);
    let program = Executable::new(&object).needs_bytes(&first).needs_bytes(&libc).to_vec().unwrap();
    assert_safe(&program);
    assert_eq!(imports(&program), ["copy@NEW", "copy@OLD", "both", "__libc_start_main@GLIBC_2.34"]);
    assert_eq!(needed(&program), ["libfirst.so", "libc.so.6"]);
}

#[test]
fn libraries_are_found_for_the_target_in_a_sysroot() {
    let scratch = Scratch::new();
    scratch.run("mkdir -p wrong usr/lib/x86_64-linux-gnu opt");
    libc().write_file(scratch.path("usr/lib/x86_64-linux-gnu/libc.so.6")).unwrap();
    let library = |target| StubLibrary::new(target, "libf.so.1").function("f@@F_1");
    library(Target::AARCH64).write_file(scratch.path("wrong/libf.so")).unwrap();
    library(Target::X86_64).write_file(scratch.path("opt/libf.so")).unwrap();

    let object = calling(&["f"]);
    let program = Executable::new(&object).sysroot(scratch.dir()).search_path(scratch.path("wrong"));
    let program = program.run_path("/opt").run_path("$ORIGIN").needs("libf.so").to_vec().unwrap();
    assert_eq!(needed(&program), ["libf.so.1", "libc.so.6"]);
    let run_paths: Vec<_> = Elf::parse(&program).unwrap().run_paths().unwrap().collect();
    assert_eq!(run_paths, ["/opt", "$ORIGIN"]);
}

#[test]
fn output_is_deterministic_and_its_build_id_follows_its_contents() {
    let libc = libc().function("a").function("b").to_vec().unwrap();
    let link = |names, id| Executable::new(&calling(names)).needs_bytes(&libc).build_id(id).to_vec().unwrap();
    let id = |file: Vec<u8>| Elf::parse(&file).unwrap().build_id().unwrap().map(<[u8]>::to_vec);
    assert_eq!(link(&["a", "b"], BuildId::Hash), link(&["a", "b"], BuildId::Hash));
    assert_ne!(id(link(&["a", "b"], BuildId::Hash)), id(link(&["b", "a"], BuildId::Hash)));
    assert_eq!(id(link(&["a"], BuildId::Bytes(vec![1, 2, 3]))), Some(vec![1, 2, 3]));
    assert_eq!(id(link(&["a"], BuildId::None)), None);
}

#[test]
fn a_file_is_replaced_whole_with_the_run_bit_or_left_alone() {
    let scratch = Scratch::new();
    let path = scratch.write("program", "old");
    assert!(Executable::new(&calling(&["missing"])).statically().write_file(&path).is_err());
    assert_eq!(scratch.read("program"), b"old");

    scratch.run("ln program other");
    Executable::new(&calling(&[])).statically().write_file(&path).unwrap();
    assert_ne!(path.metadata().unwrap().permissions().mode() & 0o100, 0);
    assert_eq!((scratch.read("other"), scratch.run("ls -A")), (b"old".into(), "other\nprogram\n".into()));
}

#[test]
fn notes_follow_their_functions_and_share_a_header_by_alignment() {
    let mut object = Object::new(Target::X86_64).section_per_definition(true);
    let functions = ["a", "b"].map(|name| object.define(Function::new(name, &[0xc3]).global()).unwrap());
    for (number, function) in [(2, functions[1]), (1, functions[0])] {
        let code = object.locate(function.at(0)).unwrap().0;
        let notes = object.add_section(Section::notes(".note.acme").align(8).link_order(code)).unwrap();
        object.add_note(notes, Note::new("Acme", NoteKind(number), &[0; 8])).unwrap();
    }
    let library = SharedLibrary::new(&object).to_vec().unwrap();
    assert_safe(&library);
    let elf = Elf::parse(&library).unwrap().without_sections();
    assert_eq!(elf.segments().unwrap().of_kind(PT_NOTE).map(|notes| notes.align).collect::<Vec<_>>(), [4, 8]);
    assert_eq!(elf.notes().map(|note| note.unwrap().kind.0).collect::<Vec<_>>(), [NT_GNU_BUILD_ID.0, 1, 2]);
}

#[test]
fn more_functions_than_a_file_has_section_indices_link() {
    let mut object = Object::new(Target::AARCH64).section_per_definition(true);
    for number in 0..70_000 {
        object.define(Function::new(&format!("f{number}"), &[0; 4]).global()).unwrap();
    }
    let library = SharedLibrary::new(&object).to_vec().unwrap();
    let elf = Elf::parse(&library).unwrap();
    let text = elf.section(".text").unwrap().unwrap();
    assert_eq!(elf.lookup().unwrap().find("f69999").unwrap().unwrap().value, text.addr + 4 * 69_999);
}

#[test]
fn a_stub_library_is_made_for_any_target() {
    for &(name, target) in Target::PRESETS {
        let stub = StubLibrary::new(target, "libs.so").function("f@@V").variable("v@U", 12).to_vec().unwrap();
        let elf = Elf::parse(&stub).unwrap();
        let lookup = elf.lookup().unwrap();
        assert_eq!(lookup.find("f").unwrap().unwrap().kind, STT_FUNC, "{name}");
        assert!(lookup.find("v").unwrap().is_none());
        assert_eq!(lookup.find_version("v", "U").unwrap().unwrap().size, 12);
    }
}

/// Its code calls libc without setting up the GOT pointer, as a simple compiler's would.
#[test]
#[cfg(feature = "oracle-tests")]
fn i386_calls_need_no_got_pointer() {
    let mut object = Object::new(Target::I386);
    // push $42; call exit
    let main = object.define(Function::new("main", b"\x6a\x2a\xe8\0\0\0\0").global()).unwrap();
    let exit = object.import("exit").unwrap();
    object.relocate(main.at(3), Reference::Call, exit, 0).unwrap();
    let tools = super::toolchain::Toolchain::new("i686");
    Executable::new(&object).position_independent().write_file(tools.scratch.path("a")).unwrap();
    assert_eq!(tools.run("a"), "status 42\n");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn a_program_runs_against_the_hosts_libc() {
    // push %rax; lea message(%rip), %rdi; call puts; pop %rax; xor %eax, %eax; ret
    let code = b"\x50\x48\x8d\x3d\0\0\0\0\xe8\0\0\0\0\x58\x31\xc0\xc3";
    let mut object = Object::new(Target::X86_64);
    let main = object.define(Function::new("main", code).global()).unwrap();
    let message = object.define(elfwright::write::Data::string("message", b"Hello")).unwrap();
    let puts = object.import("puts").unwrap();
    object.relocate(main.at(4), Reference::PcRelative32, message, -4).unwrap();
    object.relocate(main.at(9), Reference::Call, puts, 0).unwrap();

    let scratch = Scratch::new();
    Executable::new(&object).needs("libc.so.6").write_file(scratch.path("hello")).unwrap();
    assert_eq!(scratch.run("./hello"), "Hello\n");
}
