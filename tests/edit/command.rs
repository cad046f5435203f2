//! The command: what it does to the file system, and its flags for single fields.

use std::os::unix::fs::PermissionsExt;

use elfwright::read::Elf;
use elfwright::spec::*;

use super::{Edits, with_program};
use crate::support::{ELFWRIGHT, Scratch};

#[test]
fn a_file_is_replaced_through_its_link_and_keeps_its_mode() {
    let scratch = with_program("");
    scratch.run("chmod 2551 program && ln -s program link && ln program old");
    let before = scratch.read("program");
    scratch.edit("link --set-rpath /opt/lib");

    assert!(scratch.path("link").is_symlink());
    assert_eq!(scratch.path("program").metadata().unwrap().permissions().mode() & 0o7777, 0o2551);
    assert!(scratch.read("old") == before && scratch.read("program") != before);
    assert_eq!(scratch.run("./link && ls -A"), "42\nlink\nold\nprogram\nprogram.c\n");
}

#[cfg(feature = "oracle-tests")]
#[test]
fn extended_attributes_are_kept() {
    let scratch = with_program("");
    scratch.run(r#"python3 -c 'import os; os.setxattr("program", "user.origin", b"here")'"#);
    scratch.edit("program --strip-all");
    assert_eq!(
        scratch.run(r#"python3 -c 'import os; print(os.getxattr("program", "user.origin"))'"#),
        "b'here'\n"
    );
}

#[test]
fn a_copy_is_identical_and_runs() {
    let scratch = with_program("");
    scratch.run(": > copy && chmod 600 copy");
    scratch.edit("program --output copy");
    scratch.edit("- --output - < program > piped");
    assert_eq!(scratch.run("cmp program copy && cmp program piped && ./copy"), "42\n");
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_original_and_no_litter() {
    let scratch = with_program("");
    let before = scratch.read("program");
    // Past the limit a write fails or, if the signal is not ignored, kills the writer.
    for (prelude, status) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let output =
            scratch.attempt(&format!("{prelude}; ulimit -f 4; exec {ELFWRIGHT} edit program --set-soname x"));
        assert_eq!(output.status.code(), status);
        assert!(scratch.read("program") == before);
        assert_eq!(scratch.run("ls -A"), "program\nprogram.c\n");
    }
}

#[test]
fn fields_are_set_by_name() {
    let scratch = with_program("");
    let before = scratch.read("program");
    scratch.edit("program --set 'symbol[main].st_bind=STB_WEAK'");
    assert_eq!(before.iter().zip(scratch.read("program")).filter(|(old, new)| *old != new).count(), 1);

    scratch.edit(
        "program --set 'segment[PT_GNU_STACK].p_flags=PF_R|PF_W|PF_X' --set 'section[.comment].sh_addr=0x10' \
         --set ident.ei_osabi=ELFOSABI_GNU --set 'dynamic[DT_DEBUG].d_val=7' --set 'relocation[.rela.dyn:0].r_addend=-2'",
    );
    let bytes = scratch.read("program");
    let elf = Elf::parse(&bytes).unwrap();
    assert_eq!(elf.symbols().unwrap().find("main").unwrap().unwrap().binding, STB_WEAK);
    assert_eq!(elf.segments().unwrap().of_kind(PT_GNU_STACK).next().unwrap().flags, PF_R | PF_W | PF_X);
    assert_eq!(elf.section(".comment").unwrap().unwrap().addr, 0x10);
    assert_eq!((elf.ident().os_abi, elf.dynamic().unwrap().value(DT_DEBUG)), (ELFOSABI_GNU, Some(7)));
    assert_eq!(elf.dynamic_relocations().next().unwrap().unwrap().addend, Some(-2));
}

#[test]
fn a_list_of_names_reads_as_editors_save_it() {
    let scratch = with_program("");
    scratch.write("names", "\u{feff}ready\tset\r\n\r\nready set # a comment\rmain start");
    scratch.edit("program --redefine-syms names");
    let bytes = scratch.read("program");
    let symbols = Elf::parse(&bytes).unwrap().symbols().unwrap();
    assert!(["set", "start"].iter().all(|name| symbols.find(name).unwrap().is_some()));
    for (text, reason) in [
        ("s\0e\0t\0 \0a\0", "line 1 has a NUL"),
        ("set a\nset\n", "line 2: give the old name and the new"),
        ("set a\nset b\n", "both `a` and `b`"),
    ] {
        scratch.write("names", text);
        scratch.assert_refused("program", "--redefine-syms names", reason);
    }
}

#[test]
fn sections_are_renamed_all_at_once() {
    let scratch = Scratch::new();
    scratch.write("a.s", ".section .a\n.byte 1\n.section .b\n.dc.a far\n.section .c\n.byte 1, 2\n");
    scratch.run("cc -c a.s");
    scratch.assert_refused("a.o", "--rename-section .a=.x --rename-section .a=.y", "both `.x` and `.y`");
    scratch.assert_refused("a.o", "--rename-section .a=.x --rename-section .x=.y", "no section `.x`");
    scratch.edit("a.o --rename-section .a=.b --rename-section .b=.c --rename-section .c=.a");

    let bytes = scratch.read("a.o");
    let section = |name| Elf::parse(&bytes).unwrap().section(name).unwrap().unwrap();
    assert_eq!([".b", ".a"].map(|name| section(name).size), [1, 2]);
    assert_eq!(section(".rela.c").info, section(".c").index());
}

#[test]
fn sections_made_for_a_mixed_segment_keep_the_frame_index_as_data() {
    let scratch = with_program("-Wl,-z,noseparate-code");
    scratch.edit("program --set header.e_shoff=0 --set header.e_shnum=0 --set header.e_shstrndx=0");
    scratch.edit("program --add-section .source=program.c");
    let bytes = scratch.read("program");
    assert_eq!(Elf::parse(&bytes).unwrap().section(".eh_frame_hdr").unwrap().unwrap().flags, SHF_ALLOC);
    assert_eq!(scratch.run("./program"), "42\n");
}

#[test]
fn a_debug_link_fills_a_section_that_had_no_bytes() {
    let scratch = with_program("");
    scratch.edit("program --add-gnu-debuglink program.c --set 'section[.gnu_debuglink].sh_type=SHT_NOBITS'");
    scratch.edit("program --add-gnu-debuglink program.c");
    assert!(scratch.edit("program --dump-section .gnu_debuglink=-").starts_with("program.c\0"));
}

#[test]
fn what_cannot_be_done_is_refused_with_the_reason() {
    let scratch = with_program("-Wl,-z,now,-z,relro");
    for (flags, reason) in [
        ("--set 'symbol[absent].st_size=1'", "there is no symbol `absent`"),
        ("--set 'symbol[main].sh_size=1'", "it has st_name"),
        ("--set 'symbol[main].st_bind=STT_FUNC'", "no value of st_bind"),
        ("--set 'symbol[main].st_bind=16'", "does not fit 4 bits"),
        ("--set 'segment[PT_LOAD].p_align=1'", "give an index"),
        ("--set ident.ei_class=9", "not 1 or 2"),
        ("--set-soname fine --remove-section .text", "section `.text` is loaded"),
        ("--remove-section .strtab", "section `.symtab` needs section `.strtab`"),
        ("--remove-section .shstrtab", "holds the names"),
        ("--remove-segment PT_DYNAMIC", "needs its PT_DYNAMIC"),
        ("--remove-segment PT_LOAD", "the program may need it"),
        ("--update-section .rodata=program.c", "would have to move"),
        ("--update-section .text=/dev/null", "would reach past the end"),
        ("--add-section .text=program.c", "already a section"),
        ("--compress-sections .text=zlib", "cannot be compressed"),
        ("--replace-needed libnone.so libc.so.6", "no needed library `libnone.so`"),
        ("--set-interpreter $(printf %4096d 1 | tr ' ' /)", "1 to 4095 bytes"),
        ("--weaken-symbol absent", "there is no symbol `absent`"),
        ("--clear-dynamic-flag DF_BIND_NOW,DF_1_NOW", "cannot be bound lazily"),
    ] {
        scratch.assert_refused("program", flags, reason);
    }
    scratch.assert_refused("program.c", "", "not an ELF file");
    for wrong in
        ["program --set st_bind", "program --set-build-id abc", "program --add-symbol a=b", "- < program"]
    {
        assert_eq!(scratch.attempt(&format!("{ELFWRIGHT} edit {wrong}")).status.code(), Some(2), "{wrong}");
    }
}
