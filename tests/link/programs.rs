//! Compiled programs, against each dynamic target's real libc.

use elfwright::link::{SharedLibrary, Strip};
use elfwright::spec::*;
use elfwright::{Elf, Object};

use super::toolchain::{DYNAMIC, Toolchain};

const PRINTED: &str = "first\nsecond\nthird\n2 x 1\nbefore fork\nenvironment 1\nthrough a pointer\nidentity 1 1\n\
    weak 0 0\ndata 3 1 2 4\nalignment 0 0\nmarks 1 1\na\none\n\nindirect 101 102 1\nthread 6 2 0\nmain 50 0 9\n\
    / 0 -0.416 366503875925\nat exit\nlast\nstatus 42\n";

fn link_with_libc(tools: &Toolchain, object: &str) {
    tools.link_program(object, "ours", |program| program.needs("libc.so.6").needs("libm.so.6"));
}

fn prints_what_llds_link_prints(architecture: &'static str) {
    let tools = Toolchain::new(architecture);
    // lld 19 does not move a resolver's address when it deletes bytes in front of it, so its link would crash.
    let for_lld = if architecture == "riscv64" { "-mno-relax" } else { "" };
    for (compiler, other_model) in [("clang", "-O1 -g -fPIC -fno-plt"), ("gcc", "-O2 -fno-pic")] {
        for flags in ["-O0 -g -fPIE", "-O2 -fPIE -fstack-protector-all -ffunction-sections -fdata-sections"] {
            tools.compile(compiler, &format!("{flags} {for_lld}"), "program.c", "a.o");
            link_with_libc(&tools, "a.o");
            tools.scratch.run(&format!("{} -fuse-ld=lld a.o -lm -o theirs", tools.tool("clang")));
            assert_eq!(tools.run("ours x"), tools.run("theirs x"), "{compiler} {flags}");
            assert_eq!(Elf::parse(&tools.scratch.read("ours")).unwrap().kind(), ET_DYN);
            tools.assert_lint_clean("ours");
        }
        tools.compile(compiler, other_model, "program.c", "a.o");
        link_with_libc(&tools, "a.o");
        assert_eq!(tools.run("ours x"), PRINTED, "{compiler} {other_model}");
        tools.assert_lint_clean("ours");
    }
    for strip in [&tools.tool("strip"), "llvm-strip-19", "eu-strip"] {
        tools.scratch.run(&format!("{strip} ours -o stripped"));
        assert_eq!(tools.run("stripped x"), PRINTED, "{strip}");
        super::assert_safe(&tools.scratch.read("stripped"));
    }
}

macro_rules! on_each_target {
    ($($architecture:ident)*) => {$(
        #[test]
        fn $architecture() {
            prints_what_llds_link_prints(stringify!($architecture));
        }
    )*};
}
on_each_target!(x86_64 i686 aarch64 riscv64 s390x);

#[test]
fn packed_relocations_and_a_fixed_address_run() {
    for tools in DYNAMIC.map(Toolchain::new) {
        tools.compile("clang", "-O1 -fPIE", "program.c", "a.o");
        tools.link_program("a.o", "packed", |program| program.needs("libm.so.6").pack_relocations(true));
        assert_eq!(tools.run("packed x"), PRINTED);
        let tables = tools.scratch.run("readelf -rVW packed");
        assert!(tables.contains(".relr.dyn") && tables.contains("GLIBC_ABI_DT_RELR"), "{tables}");
        assert!(!tables.contains("_RELATIVE"), "{tables}");

        tools.link_program("a.o", "fixed", |program| {
            program.needs("libm.so.6").at(0x1230_0000).strip(Strip::All)
        });
        assert_eq!(tools.run("fixed x"), PRINTED);
        let bytes = tools.scratch.read("fixed");
        let elf = Elf::parse(&bytes).unwrap();
        assert_eq!((elf.offset_to_address(0).unwrap(), elf.symbols().unwrap().len()), (Some(0x1230_0000), 0));
    }
}

#[test]
fn large_data_and_alignments_leave_the_rest_in_reach() {
    let tools = Toolchain::new("x86_64");
    for compiler in ["gcc", "clang"] {
        for flags in ["-fPIE -fcommon", "-fno-pic -fdata-sections"] {
            // clang does not mark a common symbol as large.
            let common = if compiler == "clang" { "-fno-common" } else { "" };
            tools.compile(compiler, &format!("-mcmodel=medium {flags} {common}"), "large.c", "a.o");
            link_with_libc(&tools, "a.o");
            assert_eq!(tools.run("ours"), "2 2 3\nstatus 0\n", "{compiler} {flags}");
            tools.assert_lint_clean("ours");
        }
    }
}

#[test]
fn an_object_of_intermediate_code_alone_is_refused() {
    let tools = Toolchain::new("x86_64");
    tools.compile("gcc", "-flto -fPIC", "program.c", "a.o");
    let bytes = tools.scratch.read("a.o");
    let object = Object::from_elf(Elf::parse(&bytes).unwrap()).unwrap();
    assert!(SharedLibrary::new(&object).to_vec().unwrap_err().to_string().contains("-flto"));

    tools.compile("gcc", "-flto -ffat-lto-objects -fPIE", "program.c", "a.o");
    link_with_libc(&tools, "a.o");
    assert_eq!(tools.run("ours x"), PRINTED);
}

#[test]
fn exceptions_cross_our_frames_and_libcs() {
    let printed = "~local\ncaught 2 1\nonce\n~local\ncaught 11 in thread\n~thread\n~global\nstatus 0\n";
    for tools in DYNAMIC.map(Toolchain::new) {
        let compilers: &[_] = if tools.architecture == "x86_64" { &["clang", "g++"] } else { &["clang"] };
        for compiler in compilers {
            for flags in ["-O0 -g -fPIE", "-O2 -fno-pic -ffunction-sections"] {
                tools.compile(compiler, flags, "exceptions.cc", "a.o");
                tools.link_program("a.o", "ours", |program| program.needs("libstdc++.so.6"));
                assert_eq!(tools.run("ours"), printed, "{} {compiler} {flags}", tools.architecture);
                tools.assert_lint_clean("ours");
            }
        }
    }
}

#[test]
fn tls_descriptors_and_control_flow_marks_hold() {
    for (architecture, compiler, flags, property) in [
        ("x86_64", "gcc", "-mtls-dialect=gnu2 -fcf-protection", "IBT"),
        ("i686", "gcc", "-mtls-dialect=gnu2 -fcf-protection", "IBT"),
        ("aarch64", "clang", "-mbranch-protection=standard", "BTI"),
        ("riscv64", "clang", "-mtls-dialect=desc", ""),
    ] {
        let tools = Toolchain::new(architecture);
        tools.compile(compiler, &format!("-O2 -fPIC {flags}"), "program.c", "a.o");
        link_with_libc(&tools, "a.o");
        assert_eq!(tools.run("ours x"), PRINTED, "{architecture}");
        let headers = tools.scratch.run("readelf -lnW ours");
        assert!(
            headers.contains(property) && headers.contains("GNU_PROPERTY") != property.is_empty(),
            "{headers}"
        );
    }
}

#[test]
fn gdb_walks_from_libc_through_our_frames() {
    let tools = Toolchain::new(std::env::consts::ARCH);
    tools.compile("gcc", "-O1 -g -fomit-frame-pointer", "program.c", "a.o");
    link_with_libc(&tools, "a.o");
    let commands = "-ex 'b pick' -ex 'run x' -ex 'b puts' -ex c -ex bt -ex 'p counter' -ex 'p names[1]'";
    let session = tools.scratch.run(&format!("gdb -nx -q -batch {commands} ./ours 2>&1"));
    let frame = |number: &str| session.lines().find(|line| line.starts_with(number)).expect(&session);
    assert!(frame("#1 ").contains("in pick (") && frame("#1 ").contains("program.c:"), "{session}");
    assert!(frame("#2 ").contains("in main ("), "{session}");
    assert!(session.contains("\"one\""), "{session}");
}

#[test]
fn debug_sections_give_the_same_lines_as_llds() {
    for tools in DYNAMIC.map(Toolchain::new) {
        tools.compile("clang", "-O2 -g -fPIE", "program.c", "a.o");
        tools.scratch.run(&format!("{} -fuse-ld=lld a.o -lm -o theirs", tools.tool("clang")));
        let lines =
            |file: &str| tools.scratch.run(&format!("llvm-symbolizer-19 -e {file} pick main compare 2>&1"));
        link_with_libc(&tools, "a.o");
        tools.scratch.run("llvm-dwarfdump-19 --verify ours");
        assert!(lines("ours").contains("program.c:"));
        assert_eq!(lines("ours"), lines("theirs"));

        #[cfg(feature = "compression")]
        for kind in [ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD] {
            tools.link_program("a.o", "small", |program| {
                program.needs("libm.so.6").compress_debug_sections(kind)
            });
            assert!(tools.scratch.read("small").len() < tools.scratch.read("ours").len());
            assert_eq!(lines("small"), lines("theirs"));
        }
        tools.link_program("a.o", "bare", |program| program.needs("libm.so.6").strip(Strip::Debug));
        assert!(!tools.scratch.run("readelf -SW bare").contains(".debug"));
    }
}
