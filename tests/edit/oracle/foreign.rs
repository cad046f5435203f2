//! Files of other machines, run under qemu.

use super::*;
use crate::support::CROSS_TRIPLES;

fn emulator(triple: &str) -> String {
    let machine = triple.split('-').next().unwrap().replace("powerpc", "ppc").replace("i686", "i386");
    format!("qemu-{machine} -L /usr/{triple} -E LD_LIBRARY_PATH=/usr/{triple}/lib")
}

/// The C library is a program too, and prints its version.
#[test]
fn every_cross_c_library_runs_edited() {
    for triple in CROSS_TRIPLES {
        let scratch = Scratch::new();
        scratch.run(&format!("cp /usr/{triple}/lib/libc.so.6 libc"));
        let (interpreter, long) = (interpreter_of(&scratch, "libc"), "x".repeat(3000));
        scratch.edit(&format!(
            "libc --set-interpreter /./././././././././././.{interpreter} --set-rpath /{long} --set-build-id 00112233 \
             --rename-dynamic-symbol qsort=sort_quickly"
        ));
        let strips: &[_] =
            if triple.starts_with("sparc") { &["sparc64-linux-gnu-strip", "eu-strip"] } else { &STRIPS[1..] };
        assert_runs_stripped(&scratch, "libc", &emulator(triple), strips, "GNU C Library");

        scratch.edit("libc --set header.e_shoff=0 --set header.e_shnum=0 --set header.e_shstrndx=0");
        scratch.edit("libc --add-section .empty=/dev/null");
        assert_runs_stripped(&scratch, "libc", &emulator(triple), strips, "GNU C Library");
    }
}

#[test]
fn foreign_programs_of_lld_run_edited() {
    // lld does not link for SPARC, nor for the first ABI of ppc64.
    for triple in CROSS_TRIPLES
        .into_iter()
        .filter(|triple| !matches!(*triple, "sparc64-linux-gnu" | "powerpc64-linux-gnu"))
    {
        let (scratch, lib) = (Scratch::new(), format!("/usr/{triple}/lib"));
        scratch.write("program.c", PROGRAM);
        let extra = match triple {
            "arm-linux-gnueabihf" => "-march=armv7-a -mtp=cp15",
            "powerpc-linux-gnu" => "-msecure-plt",
            _ => "",
        };
        scratch.run(&format!(
            "clang-19 --target={triple} {extra} -fuse-ld=lld -fPIE -pie -nostdlib -isystem /usr/{triple}/include program.c \
             {lib}/Scrt1.o {lib}/crti.o {lib}/libc.so.6 {lib}/crtn.o -Wl,--unresolved-symbols=ignore-all -o program"
        ));
        scratch.edit(&format!("program {}", growth(&interpreter_of(&scratch, "program"), 300)));
        assert_runs_stripped(&scratch, "program", &emulator(triple), &STRIPS[1..], "42\n");
    }
}
