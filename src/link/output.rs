//! The memory that a file is made in, and the ways to get the file.

use alloc::vec::Vec;
use core::ops::DerefMut;
use std::io::{self, Write};
use std::path::Path;

use zerocopy::FromZeros;

use super::linker::Linker;
use super::{Error, Result};
use crate::write::file::{Mode, replace};

impl Linker<'_> {
    pub(super) fn to_vec(&self) -> Result<Vec<u8>> {
        let (mut bytes, size) = self.write_in(zeros)?;
        bytes.truncate(size);
        Ok(bytes)
    }

    pub(super) fn write_file(&self, path: &Path) -> Result<()> {
        let (pages, size) = self.write_in(zeroed_pages)?;
        Ok(replace(path, Mode::Executable, |file| -> io::Result<()> {
            // Only a hint. With its blocks allocated, ext4 does not stop to write the file out when it replaces another.
            #[cfg(target_os = "linux")]
            rustix::fs::fallocate(&*file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, size as u64).ok();
            file.write_all(&pages[..size])
        })?)
    }

    /// The memory that `allocate` gave, and the size of the file at its start.
    fn write_in<M: DerefMut<Target = [u8]>>(&self, allocate: fn(usize) -> Option<M>) -> Result<(M, usize)> {
        let census = self.count_symbols()?;
        let most = self.most_size(census.as_ref());
        if most > self.target.class().max_address() {
            return Err(Error::too_large("an ELF32 file cannot be over 4 GiB"));
        }
        let memory = usize::try_from(most).ok().and_then(allocate);
        let mut memory = memory.ok_or_else(|| Error::too_large("the output does not fit in memory"))?;
        let size = self.write(census.as_ref(), &mut memory)?;
        Ok((memory, size))
    }
}

fn zeros(size: usize) -> Option<Vec<u8>> {
    u8::new_vec_zeroed(size).ok()
}

/// Faulting pages in one by one would be a fifth of a link. The advice is only a hint.
#[cfg(target_os = "linux")]
fn zeroed_pages(size: usize) -> Option<memmap2::MmapMut> {
    let pages = memmap2::MmapMut::map_anon(size).ok()?;
    for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateWrite] {
        pages.advise(advice).ok();
    }
    Some(pages)
}

#[cfg(not(target_os = "linux"))]
use zeros as zeroed_pages;

/// The ways to get the file of a builder whose `link` method passes the finished link to a function.
macro_rules! output_methods {
    () => {
        /// Links, and returns the file.
        pub fn to_vec(&self) -> $crate::link::Result<Vec<u8>> {
            self.link(|linker| linker.to_vec())
        }

        /// Links, and writes the file to a stream. If the link fails, nothing is written.
        pub fn write_to(&self, mut stream: impl std::io::Write) -> $crate::link::Result<()> {
            stream.write_all(&self.to_vec()?)?;
            Ok(stream.flush()?)
        }

        /// Links, and replaces the file at `path` atomically with one that has the run bit.
        pub fn write_file(&self, path: impl AsRef<std::path::Path>) -> $crate::link::Result<()> {
            self.link(|linker| linker.write_file(path.as_ref()))
        }
    };
}
pub(super) use output_methods;
