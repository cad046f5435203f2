//! Programs of each linker, and real ones, edited and run.

use elfwright::read::Elf;
use elfwright::spec::*;

use super::*;

/// qemu-user finds the program headers as Linux did before 5.18.
const NATIVE_AND_EMULATED: [&str; 2] = ["", "qemu-$(uname -m)"];

fn grows_and_runs(flags: &str) {
    let scratch = with_program(flags);
    let interpreter = interpreter_of(&scratch, "program");
    scratch.edit(&format!("program {}", growth(&interpreter, 5000)));
    let printed = scratch.run("patchelf --print-needed program && patchelf --print-rpath program && readelf -aW program 2>&1 >/dev/null");
    assert_eq!(
        printed,
        format!("libm.so.6\nlibdl.so.2\nlibrt.so.1\nlibutil.so.1\nlibc.so.6\n/{}\n", "x".repeat(5000)),
        "{flags}"
    );
    for runner in NATIVE_AND_EMULATED {
        assert_runs_stripped(&scratch, "program", runner, &STRIPS, "42\n");
    }

    // The room that was added serves again, even after another tool has rewritten the file.
    for strip in [":", "strip"] {
        scratch.run(&format!("{strip} program"));
        scratch.edit(&format!("program {}", growth(&interpreter, 5001)));
        let before = scratch.read("program");
        for size in [10, 5001, 4000, 5001] {
            scratch.edit(&format!("program {}", growth(&interpreter, size)));
        }
        let after = scratch.read("program");
        let segments = |bytes| Elf::parse(bytes).unwrap().segments().unwrap().len();
        assert!(
            after.len() <= before.len() && segments(&after) == segments(&before),
            "{flags}: {} to {}",
            before.len(),
            after.len()
        );
        assert_eq!(scratch.run("./program"), "42\n");
    }
}

#[test]
fn programs_of_gnu_ld() {
    for flags in [
        "",
        "-no-pie",
        "-Wl,-z,max-page-size=0x200000,-z,noseparate-code",
        "-Wl,-z,pack-relative-relocs,--hash-style=sysv",
    ] {
        grows_and_runs(flags);
    }
}

#[test]
fn programs_of_lld() {
    for flags in ["", "-no-pie -Wl,-z,max-page-size=0x10000", "-Wl,--build-id=none,-z,now"] {
        grows_and_runs(&format!("{LLD} {flags}"));
    }
}

#[test]
fn programs_of_mold() {
    for flags in ["", "-no-pie", "-Wl,-z,max-page-size=0x4000"] {
        grows_and_runs(&format!("-fuse-ld=mold {flags}"));
    }
}

#[test]
fn static_programs_take_notes_and_segments() {
    for linker in ["", LLD, "-fuse-ld=mold"] {
        for kind in ["-static", "-static-pie"] {
            let scratch = with_program(&format!("{linker} {kind} -Wl,--build-id=none"));
            scratch.edit("program --set-build-id 0123456789abcdef --add-segment PT_LOAD:r:.source=program.c");
            assert!(scratch.run("readelf -n program").contains("Build ID: 0123456789abcdef"));
            // llvm-strip 19 rejects the static programs of GNU ld and mold, edited or not.
            let strips =
                if linker != LLD && kind == "-static" { &["strip", "eu-strip"][..] } else { &STRIPS };
            for runner in NATIVE_AND_EMULATED {
                assert_runs_stripped(&scratch, "program", runner, strips, "42\n");
            }
            scratch.assert_refused("program", "--set-rpath /opt", "static");
            scratch.assert_refused("program", "--set-interpreter /lib/ld.so", "static");
            scratch.edit("program --strip-all --remove-section .source");
            assert_runs_stripped(&scratch, "program", "", &[], "42\n");
        }
    }
}

#[test]
fn the_build_id_stays_in_the_first_page_and_tables_stay_read_only() {
    let scratch = with_program(LLD);
    scratch.edit("program --set-rpath /opt/lib");
    let bytes = scratch.read("program");
    let elf = Elf::parse(&bytes).unwrap();
    assert!(elf.note("GNU", NT_GNU_BUILD_ID).unwrap().unwrap().record_offset() < 4096);
    for table in [".dynsym", ".dynstr"] {
        let address = elf.section(table).unwrap().unwrap().addr;
        let load = elf.segments().unwrap().of_kind(PT_LOAD).find(|load| load.contains(address));
        assert_eq!(load.unwrap().flags, PF_R);
    }
}

#[test]
fn a_shorter_run_path_moves_nothing_and_leaves_no_trace() {
    let scratch = with_program("-Wl,--disable-new-dtags,-rpath,/home/builder/secret");
    let before = scratch.read("program");
    scratch.edit("program --set-rpath /opt");
    let after = scratch.read("program");
    assert!(
        after.len() == before.len()
            && before.iter().zip(&after).filter(|(old, new)| old != new).count() <= 20
    );
    assert!(scratch.run("readelf -d program && ! grep secret program").contains("Library rpath: [/opt]"));
    scratch.edit("program --add-rpath /usr/local/lib --force-runpath");
    assert!(scratch.run("readelf -d program").contains("Library runpath: [/opt:/usr/local/lib]"));
    scratch.edit("program --remove-rpath");
    assert_eq!(scratch.run("! readelf -d program | grep PATH && ./program"), "42\n");
}

#[test]
fn real_programs() {
    let scratch = Scratch::new();
    scratch.write(
        "answer.rs",
        r#"fn main() { assert!(std::panic::catch_unwind(|| panic!()).is_err()); println!("42") }"#,
    );
    scratch.run("rustc -g answer.rs");
    for (program, arguments) in [
        ("/bin/bash", "-c 'echo $((6 * 7))'"),
        ("/usr/bin/python3", "-c 'import ctypes, json; print(json.loads(\"42\"))'"),
        ("/usr/bin/git", "-c a.b=42 config a.b"),
        ("answer", ""),
    ] {
        scratch.run(&format!("cp {program} program"));
        scratch.edit(&format!(
            "program {} --set-build-id 0011223344",
            growth(&interpreter_of(&scratch, "program"), 300)
        ));
        scratch.edit("program --strip-all --output ours");
        for strip in [":", "cp ours"].iter().chain(&STRIPS) {
            assert_eq!(
                scratch.run(&format!("cp program copy && {strip} copy && ./copy {arguments}")),
                "42\n",
                "{program}, {strip}"
            );
        }
        assert_valid(&scratch.read("program"));
    }
}

#[test]
fn a_debugger_joins_a_stripped_program_to_its_debug_file() {
    for flags in ["", LLD, "-static"] {
        let scratch = with_program(&format!("-g {flags}"));
        scratch.edit("program --only-keep-debug --output program.debug");
        scratch.edit("program.debug --compress-debug-sections");
        scratch.edit("program --strip-all --add-gnu-debuglink program.debug");
        assert_eq!(scratch.run("! readelf -SW program | grep -e symtab -e debug_ && ./program"), "42\n");
        assert_eq!(
            scratch.run(
                "readelf -hlSnsW --debug-dump=info program.debug 2>&1 >/dev/null | grep -v interpreter; true"
            ),
            ""
        );
        assert!(scratch.run("readelf -SW program.debug | grep ' .text'").contains("NOBITS"));
        assert_eq!(
            scratch.run("readelf -n program | grep ID"),
            scratch.run("readelf -n program.debug | grep ID")
        );
        assert!(
            scratch.run("gdb -nx -batch -ex 'info line prepare' program").contains("Line 8 of \"program.c\"")
        );
        assert_valid(&scratch.read("program.debug"));
    }
}

#[test]
fn sections_notes_and_the_stack() {
    let scratch = with_program("-g");
    scratch.run("objcopy --dump-section .debug_info=info program");
    for format in ["zstd", "zlib", "none"] {
        scratch.edit(&format!("program --compress-debug-sections={format}"));
        assert_eq!(
            scratch.run("readelf -tW program | grep -c -e ZLIB -e ZSTD; true") == "0\n",
            format == "none"
        );
        scratch.run("llvm-objcopy-19 --decompress-debug-sections program plain && objcopy --dump-section .debug_info=again plain && cmp info again");
    }
    scratch.run("objcopy --compress-debug-sections=zlib-gnu program");
    scratch.edit("program --decompress-debug-sections");
    scratch.edit("program --dump-section .debug_info=again --output /dev/null && cmp info again");

    scratch.run("printf 'hello' > text");
    scratch.edit("program --add-section .one=text --add-section .two=text --set-section-flags .two=alloc,readonly --add-note .note.acme:Acme:7=text --remove-note GNU/1 --set-execstack");
    scratch.edit(
        "program --rename-section .one=.first --update-section .one=program.c --remove-section '.debug_*' -R '!*_line'");
    assert_eq!(scratch.run("readelf -SW program | grep -o '.debug_[a-z_]*'"), ".debug_line\n");
    scratch.run("objcopy --dump-section .first=first --dump-section .two=two program /dev/null && cmp first program.c && cmp two text");
    let printed = scratch.run("llvm-objcopy-19 --strip-sections program bare && readelf -nlW bare");
    assert!(
        printed.contains("68 65 6c 6c 6f") && printed.contains("RWE") && !printed.contains("ABI_TAG"),
        "{printed}"
    );
    assert_runs_stripped(&scratch, "program", "", &STRIPS, "42\n");

    scratch.edit("program --remove-segment PT_GNU_STACK --remove-section .two");
    scratch.edit("program --clear-execstack");
    assert!(scratch.run("readelf -lW program | grep GNU_STACK").contains(" RW "));
    assert_runs_stripped(&scratch, "program", "", &STRIPS, "42\n");
}

#[test]
fn an_added_segment_is_in_memory() {
    let scratch = Scratch::new();
    scratch.write("peek.c", "int puts(const char *); int main(void) { puts((char *)0x20000000); }");
    scratch.run("cc -no-pie peek.c -o peek && printf 'loaded\\0' > text");
    scratch.edit("peek --set-soname grown --add-segment PT_LOAD:r:.text.peek@0x20000000=text");
    assert_runs_stripped(&scratch, "peek", "", &STRIPS, "loaded\n");
    scratch.assert_refused("peek", "--add-segment PT_LOAD:r:.other@0x20000100=text", "another segment");
}
