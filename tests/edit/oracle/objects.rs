//! Objects, whose symbols and sections are renumbered.

use super::*;

const TEMPLATES: &str = r#"
extern "C" int printf(const char *, ...);
template <int N> int twice() { static int calls; return 2 * N + calls++; }
extern "C" int unused() { return twice<1>(); }
extern "C" int taken() { return 2; }
extern "C" { int (*pointer)() = taken; int first = 0; }
int main() { try { throw twice<20>(); } catch (int n) { printf("%d\n", n + pointer() + first); } }
"#;

/// Relocations, groups and significant addresses by name, without the indices.
fn references(scratch: &Scratch, file: &str) -> String {
    scratch.run(&format!("llvm-readobj-19 -r --section-groups --addrsig {file} | sed -E '/File:|Index:|Link:|Info:/d; s/ ?\\([0-9]+\\)//'"))
}

#[test]
fn references_follow_their_symbols_and_sections() {
    for compiler in [
        "g++",
        "clang++-19",
        "clang++-19 -Wa,--crel,--allow-experimental-crel",
        "clang++-19 --target=i386-linux-gnu -Wa,--crel,--allow-experimental-crel",
        "clang++-19 --target=mips64el-linux-gnuabi64",
        "clang++-19 --target=mips-linux-gnu",
        "clang++-19 --target=armv7-linux-gnueabihf",
        "clang++-19 --target=s390x-linux-gnu",
    ] {
        let scratch = Scratch::new();
        scratch.write("a.cpp", TEMPLATES);
        scratch.run(&format!(
            "{compiler} -c -ffunction-sections a.cpp && {compiler} -g -c -ffunction-sections a.cpp -o debug.o"
        ));
        let before = references(&scratch, "a.o");
        scratch.edit("a.o --redefine-sym taken=given --localize-symbol given --weaken-symbol first --add-symbol early=1,local --remove-section .comment");
        assert_eq!(references(&scratch, "a.o"), before.replace(" taken", " given"), "{compiler}");
        let symbols = scratch.run("llvm-nm-19 a.o");
        assert!([" t given", " V first", " a early"].iter().all(|line| symbols.contains(line)), "{symbols}");
        scratch.assert_refused("a.o", "--strip-symbol printf", "needs symbol `printf`");
        scratch.assert_refused("a.o", "--localize-symbol printf", "not defined here");
        scratch.assert_refused("a.o", "--remove-section .text.taken", "needs symbol");
        scratch.assert_refused("a.o", "--redefine-sym unused=main", "defined twice");

        scratch.edit("debug.o --strip-all --rename-section .text.unused=.text.spare");
        assert_eq!(
            scratch.run("llvm-readelf-19 -SW debug.o | grep -cE ' (.c?rela?)?.text.unused '; true"),
            "0\n"
        );
        scratch.run("! grep -e debug_info -e a.cpp debug.o");
        for object in ["a.o", "debug.o"] {
            assert_valid(&scratch.read(object));
            if !compiler.contains("--target") {
                let linker = if compiler == "g++" {
                    String::new()
                } else {
                    format!("{LLD} -Wl,--icf=safe,--fatal-warnings")
                };
                assert_eq!(scratch.run(&format!("g++ {linker} {object} && ./a.out")), "42\n");
            }
        }
    }
}

#[test]
fn groups_lose_members_and_members_their_group() {
    let scratch = Scratch::new();
    scratch.write(
        "a.s",
        ".section .a,\"aG\",@progbits,g,comdat\n.long x\n.section .b,\"aG\",@progbits,g,comdat\n.long 1\n",
    );
    scratch.run("as a.s -o a.o");
    scratch.edit("a.o --remove-section .a --output one.o");
    assert!(scratch.run("readelf -g one.o").contains("[g] contains 1 section"));
    scratch.edit("one.o --remove-section .b --output none.o");
    scratch.edit("a.o --remove-section .group --output free.o");
    for object in ["none.o", "free.o"] {
        assert!(scratch.run(&format!("readelf -g {object}")).contains("no section groups"));
        scratch.assert_lint_clean(object);
    }
}

#[test]
fn a_mips_symbol_keeps_the_binding_that_its_code_assumes() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int x = 1; int f(void) { return x; }");
    scratch.run("clang-19 --target=mips-linux-gnu -fPIC -c a.c");
    scratch.assert_refused("a.o", "--localize-symbol x", "depends on its binding");
}

#[test]
fn unknown_sections_are_copied_and_guard_what_they_may_refer_to() {
    let scratch = Scratch::new();
    scratch.write("a.s", ".section .first\n.long 1\n.section .odd,\"\",@0x6000abcd\n.long 1\n.text\n.globl f, g\nf: g: .long 0\n");
    scratch.run("as a.s -o a.o");
    scratch.edit("a.o --remove-section .first --strip-symbol f --output free.o");
    assert!(scratch.run("readelf -x .odd free.o").contains("01000000"));

    let symbols = elfwright::read::Elf::parse(&scratch.read("a.o"))
        .unwrap()
        .section(".symtab")
        .unwrap()
        .unwrap()
        .index();
    scratch.edit(&format!("a.o --set 'section[.odd].sh_link={symbols}'"));
    scratch.assert_refused("a.o", "--strip-symbol f", "may refer to symbols that would be renumbered");
    scratch.assert_refused(
        "a.o",
        "--remove-section .first",
        "may refer to sections that would be renumbered",
    );
    scratch.edit("a.o --redefine-sym f=h --weaken-symbol g --add-section .more=a.s --add-symbol last=1");
    assert!(scratch.run("readelf -x .odd a.o").contains("01000000"));
}

#[test]
fn extended_numbering_comes_and_goes() {
    let scratch = Scratch::new();
    let sections: String = (0..65_300).map(|n| format!(".section .s{n},\"a\"\n")).collect();
    scratch.write("a.s", sections + ".globl last\nlast: .long 1\n");
    scratch.run("as a.s -o a.o");
    let section_of_last = "llvm-objdump-19 -t a.o | grep last | awk '{ print $3 }'";
    for removed in [".s1", "'.s1??'"] {
        scratch.edit(&format!("a.o --remove-section {removed}"));
        assert_eq!(scratch.run(section_of_last), ".s65299\n");
    }
    assert!(scratch.run("readelf -h a.o | grep 'Number of section'").ends_with(" 65207\n"));
}

#[test]
fn functions_whose_addresses_matter_stay_apart_without_their_symbols() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "static int a(void) { return 1; } static int b(void) { return 1; }
         int (*volatile p)(void) = a, (*volatile q)(void) = b;
         int main(void) { return p == q; }",
    );
    scratch.run("clang-19 -O1 -ffunction-sections -c a.c");
    for flags in ["--strip-all", "-N a -N b"] {
        scratch.edit(&format!("a.o {flags} --output b.o"));
        let link = format!("cc {LLD} b.o -Wl,--fatal-warnings,--icf");
        assert_eq!(
            scratch.run(&format!(
                "for icf in safe all; do {link}=$icf; ./a.out && echo apart || echo folded; done"
            )),
            "apart\nfolded\n"
        );
    }
}

#[test]
fn bytecode_keeps_what_it_needs_and_is_not_contradicted() {
    let scratch = Scratch::new();
    scratch.write("program.c", PROGRAM);
    for flags in ["", "-ffat-lto-objects"] {
        scratch.run(&format!("gcc -g -flto {flags} -c program.c"));
        scratch.edit("program.o --strip-all");
        assert_eq!(scratch.run("gcc -g -flto program.o && ./a.out"), "42\n");
    }
    for flags in ["--redefine-sym ready=set", "-L ready", "-W ready"] {
        scratch.assert_refused("program.o", flags, "LTO bytecode");
    }
    scratch.edit("program.o -R '.gnu.lto_*' --redefine-sym ready=set");
    assert_eq!(scratch.run("gcc program.o && nm a.out | grep -q ' set$' && ./a.out"), "42\n");
}

#[test]
fn flags_and_alignments_change_as_with_objcopy() {
    let scratch = with_program("");
    scratch.run("ld -r -b binary program.c -o blob.o && cc -c program.c");
    let columns = |file| {
        scratch.run(&format!(
            "llvm-readobj-19 -S {file} | grep -A14 -E 'Name: .(text|rodata) ' | grep -e SHF_ -e Align"
        ))
    };
    for (file, flags) in [
        (
            "blob.o",
            "--set-section-alignment .data=4096 --rename-section .data=.rodata,alloc,load,readonly,data,contents",
        ),
        ("program.o", "--set-section-flags .text=contents,alloc,load,code --set-section-alignment .text=64"),
    ] {
        scratch.run(&format!("objcopy {flags} {file} theirs.o"));
        scratch.edit(&format!("{file} {flags}"));
        assert_eq!(columns(file), columns("theirs.o"));
        assert_valid(&scratch.read(file));
    }
    assert_eq!(
        scratch.run(
            "cc program.o blob.o 2>/dev/null && nm a.out | grep -q '000 R _binary_program_c_start' && ./a.out"
        ),
        "42\n"
    );
    scratch.assert_refused("program", "--set-section-flags .text=alloc,code", "segments decide");
    scratch.assert_refused("program.o", "--set-section-alignment .symtab=1", "format of its contents");
}

#[test]
fn a_retained_section_survives_garbage_collection() {
    let scratch = Scratch::new();
    scratch.write("a.c", "__attribute__((section(\".old\"))) int old = 1; int main(void) {}");
    for (name, flags) in [(".old", ""), (".new", "--add-section .new=a.c")] {
        scratch.run("cc -c a.c");
        scratch.edit(&format!("a.o {flags} --set-section-flags {name}=alloc,retain"));
        assert!(scratch.run("cc -Wl,--gc-sections a.o && readelf -SW a.out").contains(name));
    }
}
