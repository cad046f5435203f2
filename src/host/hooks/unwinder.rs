//! Registering frames with libgcc and with LLVM's libunwind.
//!
//! Both export `__register_frame`, and give it different meanings. So each is called by a name that only it
//! implements, if it is there: a process may hold both, and either may be the one that throws.

use alloc::vec::Vec;
use core::ffi::c_void;
use core::ptr::NonNull;
use std::io;

use zerocopy::IntoBytes;

use crate::field::{Encoding, Record};
use crate::spec::unwind::{EH_FRAME_TERMINATOR, FrameEntry};

#[repr(C)]
struct Unwinders {
    libgcc_add: Option<unsafe extern "C" fn(table: *const u64, state: *mut u64)>,
    libgcc_remove: Option<unsafe extern "C" fn(table: *const u64) -> *mut c_void>,
    llvm_add: Option<unsafe extern "C" fn(table: *const u64)>,
    llvm_remove: Option<unsafe extern "C" fn(table: *const u64)>,
}

unsafe extern "C" {
    safe static ELFWRIGHT_UNWINDERS: Unwinders;
}

// Weak references, which stable Rust can make only in assembly. Unlike `dlsym`, they work in static programs.
core::arch::global_asm!(
    ".ifndef ELFWRIGHT_UNWINDERS",
    ".pushsection .data.rel.ro.ELFWRIGHT_UNWINDERS, \"aw\", %progbits",
    ".weak ELFWRIGHT_UNWINDERS",
    ".hidden ELFWRIGHT_UNWINDERS",
    ".balign 8",
    "ELFWRIGHT_UNWINDERS:",
    ".weak __register_frame_info, __deregister_frame_info",
    ".dc.a __register_frame_info, __deregister_frame_info",
    ".weak __unw_add_dynamic_eh_frame_section, __unw_remove_dynamic_eh_frame_section",
    ".dc.a __unw_add_dynamic_eh_frame_section, __unw_remove_dynamic_eh_frame_section",
    ".popsection",
    ".endif",
);

/// A table of frames that the process's unwinders know of until this is dropped.
#[derive(Debug)]
pub(crate) struct FrameTable {
    libgcc: Option<Libgcc>,
    llvm: Option<Words>,
}

/// A table, and libgcc's notes on it.
#[derive(Debug)]
struct Libgcc {
    table: Words,
    /// The size of its entries, without the terminator.
    size: usize,
    state: Words,
    is_registered: bool,
}

impl FrameTable {
    /// Registers a copy of `table`.
    ///
    /// # Safety
    /// The table must hold only absolute pointers, have an FDE, have each use the last CIE before it,
    /// end in a terminator, and be true for as long as the result lives.
    pub(crate) unsafe fn new(table: &[u8]) -> io::Result<Self> {
        let Unwinders { libgcc_add, llvm_add, .. } = ELFWRIGHT_UNWINDERS;
        let entries = entries_of(table);
        if libgcc_add.is_none() && llvm_add.is_none() {
            return Err(io::Error::new(
                io::ErrorKind::Unsupported,
                "the process's unwinder takes no new frames",
            ));
        }
        // SAFETY: The caller promises the same.
        let libgcc = unsafe { Libgcc::register(entries) };
        let llvm = llvm_add.map(|add| {
            // LLVM reads on past a terminator, until it meets something that is neither a CIE nor an FDE.
            let mut table: Vec<u8> = entries.into();
            let neither = FrameEntry { length: 4, cie_pointer: 1 };
            neither.append_to(&mut table, Encoding::NATIVE).expect("the fields fit");
            let table = Words::new(&table);
            // SAFETY: It stays where it is until it is removed.
            unsafe { add(table.as_ptr()) };
            table
        });
        Ok(Self { libgcc, llvm })
    }

    /// Whether libgcc keeps tables in a list, as it did before version 13. Its version cannot be asked, but one that
    /// does links its notes on a new table to those on the last. A throw on another thread can hide that.
    ///
    /// # Safety
    /// As for [`new`](Self::new), of both tables, which must not overlap.
    pub(crate) unsafe fn are_listed(trials: [&[u8]; 2]) -> bool {
        // SAFETY: The caller promises the same.
        let trials = trials.map(|table| unsafe { Libgcc::register(entries_of(table)) });
        let [Some(mut first), Some(mut second)] = trials else { return false };
        second.withdraw();
        first.withdraw();
        // SAFETY: libgcc has let go of its notes.
        unsafe { second.state.0.as_ref() }.contains(&(first.state.as_ptr() as u64))
    }

    /// Gives libgcc one table in place of these, while other threads may be throwing through them.
    ///
    /// # Safety
    /// Tables must [be listed](Self::are_listed), and `parts` must ascend. The result must outlive them, and no other
    /// table may be registered for addresses between theirs while it lives.
    pub(crate) unsafe fn merge(parts: &mut [&mut Self]) -> Self {
        let tables = parts.iter().flat_map(|part| &part.libgcc);
        // SAFETY: libgcc only reads a table.
        let entries: Vec<_> =
            tables.map(|own| &unsafe { own.table.0.as_ref() }.as_bytes()[..own.size]).collect();
        // SAFETY: Each entry is as true as before, and follows its CIE as closely.
        let libgcc = unsafe { Libgcc::register(&entries.concat()) };
        // libgcc asks the nearest table below an address. With the lowest gone first, that is never the wrong part.
        parts.iter_mut().flat_map(|part| &mut part.libgcc).for_each(Libgcc::withdraw);
        Self { libgcc, llvm: None }
    }
}

fn entries_of(table: &[u8]) -> &[u8] {
    &table[..table.len() - EH_FRAME_TERMINATOR.len()]
}

impl Libgcc {
    /// # Safety
    /// As for [`FrameTable::new`], but with no terminator.
    unsafe fn register(entries: &[u8]) -> Option<Self> {
        // libgcc's `struct object` has at most seven words.
        const STATE_SIZE: usize = 16 * size_of::<u64>();
        let add = ELFWRIGHT_UNWINDERS.libgcc_add?;
        let (table, state) =
            (Words::new(&[entries, &EH_FRAME_TERMINATOR].concat()), Words::new(&[0; STATE_SIZE]));
        // SAFETY: Both stay where they are until the table is removed.
        unsafe { add(table.as_ptr(), state.as_ptr()) };
        Some(Self { table, size: entries.len(), state, is_registered: true })
    }

    /// The memory stays, since a thread that has just found a frame here may still read it.
    fn withdraw(&mut self) {
        if let (true, Some(remove)) =
            (core::mem::take(&mut self.is_registered), ELFWRIGHT_UNWINDERS.libgcc_remove)
        {
            // SAFETY: `register` added it.
            unsafe { remove(self.table.as_ptr()) };
        }
    }
}

impl Drop for Libgcc {
    fn drop(&mut self) {
        self.withdraw();
    }
}

impl Drop for FrameTable {
    fn drop(&mut self) {
        if let (Some(table), Some(remove)) = (&self.llvm, ELFWRIGHT_UNWINDERS.llvm_remove) {
            // SAFETY: `new` added it.
            unsafe { remove(table.as_ptr()) };
        }
    }
}

/// Aligned memory that is lent to an unwinder, and so must not be behind a `Box` or a reference.
#[derive(Debug)]
struct Words(NonNull<[u64]>);

// SAFETY: Only the unwinder touches the memory, under its own lock.
unsafe impl Send for Words {}
// SAFETY: As above.
unsafe impl Sync for Words {}

impl Words {
    fn new(bytes: &[u8]) -> Self {
        let mut words = alloc::vec![0_u64; bytes.len().div_ceil(size_of::<u64>())].into_boxed_slice();
        words.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
        Self(alloc::boxed::Box::leak(words).into())
    }

    fn as_ptr(&self) -> *mut u64 {
        self.0.as_ptr().cast()
    }
}

impl Drop for Words {
    fn drop(&mut self) {
        // SAFETY: It came from a box, and the unwinder has let go of it.
        drop(unsafe { alloc::boxed::Box::from_raw(self.0.as_ptr()) });
    }
}
