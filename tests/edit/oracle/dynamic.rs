//! A dynamic section that outgrows its place: RELRO, and those who find it by its address.

use elfwright::read::Elf;
use elfwright::spec::*;

use super::*;

/// Says whether its dynamic section can be written, and checks the GOT's word for it.
const GUARDED: &str = r#"
#include <link.h>
#include <stdio.h>
#include <unistd.h>
#ifdef FILL
__attribute__((used, section(".data.rel.ro"), aligned(8))) static char fill[FILL] = {1};
#endif
int main(void) {
    int ends[2];
    struct link_map *own = _r_debug.r_map;
    for (ElfW(Dyn) *entry = own->l_ld; entry->d_tag; entry++) {
        size_t first = entry->d_tag == DT_PLTGOT ? *(size_t *)entry->d_un.d_ptr : 0;
        if (first && first + own->l_addr != (size_t)own->l_ld) return 2;
    }
    if (pipe(ends) || write(ends[1], own->l_ld, 1) != 1) return 1;
    puts(read(ends[0], own->l_ld, 1) < 0 ? "read-only" : "writable");
}"#;

/// Counts its libraries, if the loader has been at the table that it sees.
const WALKER: &str = r#"
#include <link.h>
#include <stdio.h>
int main(void) {
    int needed = 0, is_live = 0;
    for (ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag; entry++) {
        needed += entry->d_tag == DT_NEEDED;
        is_live |= entry->d_tag == DT_DEBUG && entry->d_un.d_ptr;
    }
    printf("%d\n", is_live ? needed : -1);
}"#;

fn dynamic_address(scratch: &Scratch, file: &str) -> u64 {
    Elf::parse(&scratch.read(file)).unwrap().segments().unwrap().of_kind(PT_DYNAMIC).next().unwrap().vaddr
}

#[test]
fn a_dynamic_section_that_grows_stays_read_only() {
    let scratch = Scratch::new();
    scratch.write("guarded.c", GUARDED);
    // With separate code, RELRO starts a page and the room is above it. GNU ld only ever leaves room below.
    for flags in [
        &format!("{LLD} -Wl,-z,separate-code"),
        &format!("{LLD} -no-pie -Wl,-z,now,-z,max-page-size=0x10000"),
        "-fuse-ld=mold -Wl,-z,separate-code",
        "-fuse-ld=mold",
        LLD,
        "-no-pie",
    ] {
        scratch.run(&format!(
            "cc -fPIC guarded.c -o guarded {flags} && llvm-objcopy-19 --strip-sections guarded bare"
        ));
        let more = growth(&interpreter_of(&scratch, "guarded"), 100);
        for edit in
            ["--set-rpath /opt", &more, "--add-needed libanl.so.1 --add-needed libresolv.so.2", "--strip-all"]
        {
            scratch.edit(&format!("guarded {edit}"));
            assert_runs_stripped(&scratch, "guarded", "", &STRIPS, "read-only\n");
            scratch.edit(&format!("bare {edit}"));
            assert_runs_stripped(&scratch, "bare", "", &[], "read-only\n");
        }
    }
}

#[test]
fn a_debugger_finds_the_libraries_through_a_moved_table() {
    let scratch = with_program(LLD);
    let before = dynamic_address(&scratch, "program");
    scratch.edit("program --add-needed libm.so.6");
    assert_ne!(dynamic_address(&scratch, "program"), before);
    let printed = scratch.run("gdb -nx -batch -ex 'break main' -ex run -ex 'info sharedlibrary' program");
    assert!(printed.contains("/libm.so.6"), "{printed}");
}

#[test]
fn a_full_relro_is_never_left_unasked() {
    let scratch = Scratch::new();
    scratch.write("guarded.c", GUARDED);
    let build = |fill: u64| {
        scratch.run(&format!("cc -fPIC -DFILL={fill} guarded.c -o guarded {LLD} -Wl,-z,separate-code"));
        Elf::parse(&scratch.read("guarded")).unwrap().section(".relro_padding").unwrap().unwrap().size
    };
    assert!(build(build(8) - 8) <= 32);

    scratch.edit("guarded --set-rpath /opt");
    assert!(scratch.run("readelf -d guarded").contains("[/opt]"));
    assert_runs_stripped(&scratch, "guarded", "", &STRIPS, "read-only\n");
    scratch.assert_refused("guarded", "--add-needed libm.so.6", "no room to grow in RELRO");
    scratch.edit("guarded --add-needed libm.so.6 --allow-dynamic-move");
    assert_runs_stripped(&scratch, "guarded", "", &STRIPS, "writable\n");
}

#[test]
fn a_program_that_walks_its_table_sees_every_edit_that_is_made() {
    let scratch = Scratch::new();
    scratch.write("walker.c", WALKER);
    for flags in [
        LLD,
        &format!("{LLD} -O2 -fPIC -Wl,--no-relax"),
        "-fuse-ld=mold -O2",
        "-O2",
        "-fno-pic -no-pie",
        "-fno-pic -no-pie -O2",
    ] {
        scratch.run(&format!("cc walker.c -o walker {flags}"));
        scratch.assert_refused("walker", &growth(&interpreter_of(&scratch, "walker"), 9), "names `_DYNAMIC`");
        scratch.edit("walker --add-needed libm.so.6");
        assert_runs_stripped(&scratch, "walker", "", &STRIPS, "2\n");
    }
}

#[test]
fn the_name_is_found_in_the_code_of_each_machine() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        r#"extern char _DYNAMIC[] __attribute__((visibility("hidden")));
           static char other[8];
           char in_the_way = 1;
           void *find(void) { return NAME; }"#,
    );
    let machines =
        "x86_64 i686 aarch64 armv7 thumbv7 riscv64 loongarch64 s390x powerpc powerpc64le mips mips64el";
    for machine in machines.split(' ') {
        for name in ["_DYNAMIC", "other"] {
            scratch.run(&format!(
                "clang-19 --target={machine}-linux-gnu -O1 -fPIC -DNAME={name} -c a.c && ld.lld-19 -shared -z norelro a.o -o {name}.so"
            ));
        }
        let flags = "--add-needed liba.so --add-needed libb.so";
        scratch.assert_refused("_DYNAMIC.so", &format!("{flags} # {machine}"), "names `_DYNAMIC`");
        scratch.edit(&format!("other.so {flags} # {machine}"));
    }
}
