//! What acts on the running process.

#[cfg(all(test, feature = "oracle-tests"))]
mod aarch64_tests;
mod error;
mod jitdump;
#[allow(unsafe_code)]
mod load;
mod perf_file;
mod perf_map;
#[allow(unsafe_code)]
mod register;
#[allow(unsafe_code)]
mod tables;

pub use error::{Error, Result};
pub use jitdump::JitDump;
pub use load::{Loaded, Loader, load, process_symbol};
pub use perf_map::PerfMap;
pub use register::{FrameRegistration, register_frames, register_with_debugger};

pub use crate::host::hooks::DebuggerRegistration;

fn host_target() -> crate::Target {
    crate::Target::host().expect("every host with hooks has a preset")
}
