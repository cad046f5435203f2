//! Integration tests, a module per area. Those that need more than Rust and a C compiler are behind the
//! `oracle-tests` feature, which `tests/run` turns on.

mod support;

#[cfg(feature = "check")]
mod check;
#[cfg(feature = "cli")]
mod cli;
mod design;
mod edit;
mod field;
mod gc;
#[cfg(feature = "import")]
mod import;
#[cfg(all(feature = "jit", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod jit;
#[cfg(feature = "link")]
mod link;
#[cfg(feature = "ptm")]
mod ptm;
mod read;
mod regs;
mod reloc;
mod spec;
mod unwind;
mod write;
