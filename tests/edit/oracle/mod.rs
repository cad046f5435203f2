//! Edits held against linkers, loaders, strippers and other readers.

mod dynamic;
mod foreign;
mod libraries;
mod objects;
mod programs;
mod unusual;

use super::{Edits, PROGRAM, with_program};
use crate::support::{Scratch, assert_valid};

const LLD: &str = "-fuse-ld=lld -B/usr/lib/llvm-19/bin";
const STRIPS: [&str; 3] = ["strip", "llvm-strip-19", "eu-strip"];

/// Flags that make every table of the loader outgrow its place.
fn growth(interpreter: &str, size: usize) -> String {
    let (slashes, long) = ("/".repeat(size.min(2000)), "x".repeat(size));
    let libraries =
        "--add-needed libm.so.6 --add-needed libdl.so.2 --add-needed librt.so.1 --add-needed libutil.so.1";
    format!(
        "--set-interpreter {slashes}{interpreter} --set-rpath /{long} --set-soname {long} {libraries} --set-dynamic-flag DF_ORIGIN"
    )
}

fn interpreter_of(scratch: &Scratch, file: &str) -> String {
    elfwright::read::Elf::parse(&scratch.read(file)).unwrap().interpreter().unwrap().unwrap().to_string()
}

/// Asserts that `file` is valid, and prints `expected` under `runner` as it is and after each of `strips`.
#[track_caller]
fn assert_runs_stripped(scratch: &Scratch, file: &str, runner: &str, strips: &[&str], expected: &str) {
    assert_valid(&scratch.read(file));
    for strip in [":"].iter().chain(strips) {
        let printed =
            scratch.run(&format!("cp {file} stripped && {strip} stripped 2>&1 && {runner} ./stripped"));
        assert!(printed.starts_with(expected), "after {strip}: {printed}");
    }
}
