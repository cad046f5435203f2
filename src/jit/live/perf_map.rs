//! Writing a perf map.

use alloc::format;
use alloc::string::ToString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Error, Result, host_target, perf_file};
use crate::host::hooks::PerProcess;
use crate::jit::Code;

static FILE: PerProcess<File> = PerProcess::new();

/// This process's `/tmp/perf-<pid>.map`, which gives perf the names of functions and nothing more. It needs no
/// options to `perf record` and no `perf inject`.
///
/// Any thread may add to it. After a fork, the child has a map of its own.
///
/// ```no_run
/// use elfwright::jit::{Code, PerfMap};
///
/// PerfMap::add(&Code::new("zero", 0x7f00_0000_1000, &[0x31, 0xc0, 0xc3]))?;
/// # Ok::<(), elfwright::jit::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct PerfMap;

impl PerfMap {
    /// Where the map is.
    pub fn path() -> PathBuf {
        Path::new(perf_file::DIRECTORY).join(format!("perf-{}.map", std::process::id()))
    }

    /// Names a function, with one write. Control characters in the name are escaped, so it stays on its line.
    /// A name that is too short for perf is padded with spaces.
    pub fn add(code: &Code<'_>) -> Result<()> {
        let name = if code.name.is_empty() { crate::Name::new(b"?") } else { code.name };
        // perf drops a line whose name is under three bytes long.
        let line = format!("{:x} {:x} {:3}\n", code.start(&host_target()), code.size(), name.to_string());
        let written = FILE.with(|_, file| match file {
            Some(file) => file.write_all(line.as_bytes()),
            // Lines stand alone, so runtimes can share a map.
            None => file.insert(perf_file::share(&Self::path())?).write_all(line.as_bytes()),
        });
        written.map_err(|error| Error::File(Self::path(), error))
    }
}
