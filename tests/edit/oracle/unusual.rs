//! Files without section headers, firmware, cores, debug files and files that other tools have edited.

use elfwright::read::Elf;
use elfwright::spec::*;

use super::*;

#[test]
fn a_program_without_section_headers() {
    for flags in ["", LLD, "-fuse-ld=mold -no-pie"] {
        let scratch = with_program(flags);
        scratch.run("llvm-objcopy-19 --strip-sections program && printf payload >> program");
        let interpreter = interpreter_of(&scratch, "program");
        let sizes = [700, 20, 700].map(|size| {
            scratch.edit(&format!(
                "program {} --set-build-id {}",
                growth(&interpreter, size),
                "ab".repeat(40)
            ));
            assert_runs_stripped(&scratch, "program", "", &[], "42\n");
            scratch.read("program").len()
        });
        assert!(sizes[2] <= sizes[0], "{flags}: {sizes:?}");
        assert!(scratch.run("readelf -S program").contains("no sections"));

        scratch.edit("program --add-section .extra=program.c --remove-note GNU/1");
        scratch.edit(&format!("program {}", growth(&interpreter, 900)));
        assert_eq!(
            scratch.run("./program && tail -c 7 program && readelf -SW program | grep -cF .extra"),
            "42\npayload1\n"
        );
    }
}

#[test]
fn a_first_section_brings_those_that_strippers_need() {
    let edits = [
        "--add-section .extra=program.c",
        "--add-section .extra=program.c --set-section-flags .extra=alloc,readonly",
        "--add-symbol extra=1",
    ];
    let lld = format!("-rdynamic {LLD}");
    let flags =
        ["-rdynamic", "-no-pie -Wl,-z,noseparate-code", "-static", "-static-pie", &lld, "-fuse-ld=mold"];
    for (flags, edit) in flags.into_iter().zip(edits.into_iter().cycle()) {
        let scratch = with_program(flags);
        scratch.run("eu-strip --strip-sections program");
        scratch.edit(&format!("program {edit}"));
        assert_eq!(scratch.run("readelf -aW program 2>&1 >/dev/null"), "", "{flags}");
        assert_runs_stripped(&scratch, "program", &format!("FLAGS='{flags}'"), &STRIPS, "42\n");
        let protection =
            |file| scratch.run(&format!("readelf -lW {file} | awk '/RELRO|TLS/ {{ print $3, $6 }}'"));
        scratch.run("strip program -o stripped");
        assert_eq!(protection("stripped"), protection("program"), "{flags}");
    }
}

#[test]
fn firmware_keeps_its_addresses_and_its_image() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int data = 5, zero; void _start(void) { for (;;) zero += data; }");
    scratch.write("flash.ld", "SECTIONS { .text 0x8000000 : { *(.text*) } .data 0x20000000 : AT(0x8001000) { *(.data*) } .bss : { *(.bss*) } /DISCARD/ : { *(.ARM.exidx*) } }");
    scratch.run("clang-19 --target=thumbv7m-none-eabi -g -c a.c && cc -g -c a.c -o host.o");
    for link in ["ld.lld-19 -T flash.ld a.o", "ld.lld-19 -n -T flash.ld a.o", "ld -Ttext=0x8000000 host.o"] {
        scratch.run(&format!("{link} -o firmware"));
        let image = "llvm-objcopy-19 -O binary -j .text -j .data firmware - | cksum && llvm-objdump-19 -h firmware | awk '/TEXT|BSS/ { $1 = \"\"; print }'";
        let before = scratch.run(image);
        scratch.edit("firmware --strip-debug --set-build-id 0102 --add-section .version=a.c --add-segment PT_LOAD:r:.config@0x9000000=a.c");
        assert!(before.contains("8000000"));
        assert_eq!(scratch.run(image), before, "{link}");
        assert_valid(&scratch.read("firmware"));
    }
}

#[test]
fn a_core_file_takes_and_loses_notes() {
    let scratch = with_program("-g");
    scratch.run("gdb -nx -batch -ex 'break main' -ex run -ex 'gcore core' program && cp core sectionless");
    scratch.edit("sectionless --set header.e_shoff=0 --set header.e_shnum=0 --set header.e_shstrndx=0");
    for core in ["core", "sectionless"] {
        scratch.edit(&format!("{core} --output copy && cmp {core} copy"));
        scratch.edit(&format!("{core} --add-note .note:Acme:7=program.c --remove-note CORE/3 --add-segment PT_LOAD:r:.extra@0x1000=program.c"));
        let notes = scratch.run(&format!("readelf -n {core}"));
        assert!(notes.contains("Acme") && !notes.contains("PRPSINFO"));
        let printed =
            scratch.run(&format!("gdb -nx -batch -ex 'print ready' -ex 'x/s 0x1001' program {core}"));
        assert!(printed.contains("$1 = 1") && printed.contains("#define _GNU"), "{printed}");

        let index = Elf::parse(&scratch.read(core))
            .unwrap()
            .segments()
            .unwrap()
            .of_kind(PT_LOAD)
            .next()
            .unwrap()
            .index();
        scratch.edit(&format!("{core} --remove-segment {index}"));
        assert_eq!(scratch.run(&format!("readelf -lW {core} | grep -c ' 0x0000000000001000 '; true")), "0\n");
    }
}

#[test]
fn other_tools_debug_files() {
    let scratch = with_program("-g3");
    scratch.run("objcopy --only-keep-debug program gnu && eu-strip -f elfutils program");
    for file in ["gnu", "elfutils"] {
        let before = scratch.read(file).len();
        scratch.edit(&format!("{file} --output copy && cmp {file} copy"));
        scratch.edit(&format!("{file} --compress-debug-sections --set-build-id {}", "12".repeat(32)));
        assert!(scratch.read(file).len() < before);
        let printed =
            scratch.run(&format!("readelf -n {file} && gdb -nx -batch -ex 'info line prepare' {file}"));
        assert!(printed.contains("Line 8") && printed.contains(&"12".repeat(32)), "{printed}");
    }
}

#[test]
fn a_program_that_patchelf_has_edited() {
    for flags in ["", "-no-pie"] {
        let scratch = with_program(&format!("-g {flags}"));
        scratch.run("patchelf --set-rpath /a/rather/long/path program");
        scratch.edit(&format!("program --strip-debug {}", growth(&interpreter_of(&scratch, "program"), 900)));
        assert_eq!(scratch.run("./program"), "42\n");
    }
}

#[test]
fn a_note_that_points_at_data_does_not_move() {
    let scratch = Scratch::new();
    scratch.write("a.s", ".section .note.near,\"a\",@note\n.balign 4\n.long 4, 4, 1\n.asciz \"Own\"\n.long f - .\n.text\nf: .long 0\n.data\n.long 0\n");
    scratch.run("as a.s -o a.o && ld.lld-19 -shared a.o -o a.so");
    scratch.assert_refused(
        "a.so",
        "--set-soname a-name-that-needs-a-segment",
        "no room for another program header",
    );
}
