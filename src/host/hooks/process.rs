//! The process's identity and clock.

use core::cell::Cell;

use crate::host::Lock;

/// Something that a process opens for itself, behind a lock. A forked child starts without it.
pub(crate) struct PerProcess<T>(Lock<(u32, Option<T>)>);

impl<T> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(Lock::new((0, None)))
    }

    /// Lends the process's id and its value.
    pub(crate) fn with<U>(&self, act: impl FnOnce(u32, &mut Option<T>) -> U) -> U {
        let (pid, (owner, value)) = (std::process::id(), &mut *self.0.lock());
        if core::mem::replace(owner, pid) != pid {
            // The child may have closed its parent's files, and have others by the same numbers.
            core::mem::forget(value.take());
        }
        act(pid, value)
    }
}

/// The kernel's id for the calling thread, which is in the process `pid`.
pub(crate) fn thread_id(pid: u32) -> u32 {
    std::thread_local!(static KNOWN: Cell<(u32, u32)> = const { Cell::new((0, 0)) });
    if KNOWN.get().0 != pid {
        // SAFETY: The call takes no arguments and cannot fail.
        KNOWN.set((pid, unsafe { libc::syscall(libc::SYS_gettid) } as u32));
    }
    KNOWN.get().1
}

/// `CLOCK_MONOTONIC` in nanoseconds, which `Instant` does not reveal.
pub(crate) fn monotonic_time() -> u64 {
    let mut time = libc::timespec::default();
    // SAFETY: The pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
