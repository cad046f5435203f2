//! Memory for code. No page of it is ever both writable and executable.

use core::ffi::{c_int, c_void};
use core::ops::Range;
use core::ptr::null_mut;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use libc::{
    MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE,
};

use crate::spec::{PF_W, PF_X, Phdr, SegmentFlags};

/// Pages that are unmapped when this is dropped.
#[derive(Debug)]
pub(crate) struct Mapping(Range<u64>);

impl Mapping {
    pub(crate) fn page_size() -> u64 {
        // SAFETY: The call only reads a number.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
    }

    /// Maps the start of a file as executable, which is how perf is told of it.
    pub(crate) fn marker(file: &File) -> io::Result<Self> {
        Self::new(Self::page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file.as_raw_fd())
    }

    /// Reserves addresses, below 2 GiB if `is_low`. Returns them, and the first that is a multiple of `align`.
    pub(crate) fn reserve(size: u64, align: u64, is_low: bool) -> io::Result<(Self, u64)> {
        #[cfg(target_arch = "x86_64")]
        const LOW: Option<c_int> = Some(libc::MAP_32BIT);
        #[cfg(not(target_arch = "x86_64"))]
        const LOW: Option<c_int> = None;
        let not_pic = || io::Error::new(io::ErrorKind::Unsupported, "the code is not position-independent");
        let low = if is_low { LOW.ok_or_else(not_pic)? } else { 0 };
        let size = size.max(1).saturating_add(align.saturating_sub(Self::page_size()));
        let mapping = Self::new(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | low, -1)?;
        let start = mapping.0.start.next_multiple_of(align);
        Ok((mapping, start))
    }

    fn new(size: u64, protection: c_int, flags: c_int, descriptor: c_int) -> io::Result<Self> {
        let length = usize::try_from(size).map_err(|_| io::ErrorKind::OutOfMemory)?;
        // SAFETY: Without `MAP_FIXED`, the kernel picks addresses that nothing uses.
        let start = mapped(unsafe { libc::mmap(null_mut(), length, protection, flags, descriptor, 0) })?;
        Ok(Self(start..start + size.next_multiple_of(Self::page_size())))
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.0.clone()
    }

    /// Fills a segment's pages, which it shares with no other, and gives them its permissions. Its `contents`
    /// are mapped from `file` if there is one, and copied if not.
    pub(crate) fn load(&mut self, segment: &Phdr, contents: &[u8], file: Option<&File>) -> io::Result<()> {
        let (start, end) = (segment.vaddr, segment.vaddr + contents.len() as u64);
        let whole = start..start + segment.memsz;
        assert!(end <= whole.end, "a segment holds its contents");
        self.protect(whole.clone(), PF_W)?;
        match file.filter(|_| !contents.is_empty()) {
            Some(file) => {
                let (pages, size) = self.pages(start..end);
                let offset = (segment.offset - (start - pages as u64)) as libc::off_t;
                let (flags, descriptor) = (MAP_PRIVATE | MAP_FIXED, file.as_raw_fd());
                let zeros = whole.end.min(pages as u64 + size as u64) - end;
                let protection = protection(if zeros == 0 { segment.flags } else { PF_W });
                // SAFETY: The pages are ours and hold nothing yet. The zeros lie in the last, which is writable.
                unsafe {
                    mapped(libc::mmap(pages, size, protection, flags, descriptor, offset))?;
                    (end as *mut u8).write_bytes(0, zeros as usize);
                }
            }
            None => self.copy(start, contents),
        }
        if segment.flags.contains(PF_X) {
            flush_instructions(start..end);
        }
        self.protect(whole, segment.flags)
    }

    /// Fills the pages with contents at these addresses, and makes them all executable. The kernel counts
    /// neighbours that are so as one mapping.
    pub(crate) fn load_as_code(&mut self, segments: &[(u64, &[u8])]) -> io::Result<()> {
        self.protect(self.range(), PF_W)?;
        for &(start, contents) in segments {
            self.copy(start, contents);
            flush_instructions(start..start + contents.len() as u64);
        }
        self.protect(self.range(), PF_X)
    }

    /// Sets the permissions of the pages that hold these addresses. They stay readable.
    pub(crate) fn protect(&mut self, addresses: Range<u64>, flags: SegmentFlags) -> io::Result<()> {
        let (pages, size) = self.pages(addresses);
        // SAFETY: The pages are ours, and no reference leads into them.
        match unsafe { libc::mprotect(pages, size, protection(flags)) } {
            0 => Ok(()),
            _ => Err(refusal()),
        }
    }

    /// Frees the memory, and keeps the addresses.
    pub(crate) fn discard(&self) {
        let (pages, size) = self.pages(self.range());
        // SAFETY: The pages are ours, and no reference leads into them.
        unsafe { libc::madvise(pages, size, libc::MADV_DONTNEED) };
    }

    /// Writes to pages that have been made writable.
    fn copy(&mut self, start: u64, contents: &[u8]) {
        self.pages(start..start + contents.len() as u64);
        // SAFETY: `pages` has checked that they are ours, and no reference leads into them.
        unsafe { (start as *mut u8).copy_from_nonoverlapping(contents.as_ptr(), contents.len()) }
    }

    fn pages(&self, Range { start, end }: Range<u64>) -> (*mut c_void, usize) {
        assert!(
            self.0.start <= start && start <= end && end <= self.0.end,
            "the addresses are in the mapping"
        );
        let first = start - start % Self::page_size();
        (first as *mut c_void, (end.next_multiple_of(Self::page_size()) - first) as usize)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: The pages are ours.
        unsafe { libc::munmap(self.0.start as *mut c_void, (self.0.end - self.0.start) as usize) };
    }
}

fn mapped(address: *mut c_void) -> io::Result<u64> {
    if address == libc::MAP_FAILED { Err(refusal()) } else { Ok(address as u64) }
}

/// Why the last call failed. The kernel has one word for two causes.
fn refusal() -> io::Error {
    let cause = "the process has no memory left, or as many mappings as vm.max_map_count allows";
    match io::Error::last_os_error() {
        error if error.kind() == io::ErrorKind::OutOfMemory => io::Error::new(error.kind(), cause),
        error => error,
    }
}

fn protection(flags: SegmentFlags) -> c_int {
    assert!(!flags.contains(PF_W | PF_X), "no page is both writable and executable");
    let allowed = |flag, protection| if flags.contains(flag) { protection } else { 0 };
    PROT_READ | allowed(PF_W, PROT_WRITE) | allowed(PF_X, PROT_EXEC)
}

/// Makes every core fetch the instructions that were just written. x86 sees to that by itself.
fn flush_instructions(addresses: Range<u64>) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut c_void, end: *mut c_void);
    }
    if cfg!(not(target_arch = "x86_64")) {
        let commands = [
            libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
            libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
        ];
        // SAFETY: The addresses are mapped. The barriers only empty other threads' pipelines; a kernel that
        // lacks them leaves that to the next interrupt, as it does for `dlopen`.
        unsafe {
            __clear_cache(addresses.start as *mut c_void, addresses.end as *mut c_void);
            commands.into_iter().for_each(|command| _ = libc::syscall(libc::SYS_membarrier, command, 0, 0));
        }
    }
}
