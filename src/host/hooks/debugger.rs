//! GDB's JIT interface (GDB manual, "JIT Compilation Interface"), which lldb also speaks.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::{NonNull, null_mut};

use crate::host::Lock;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    image: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: Action,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(u32)]
enum Action {
    None,
    Register,
    Unregister,
}

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    /// A debugger keeps a breakpoint here.
    fn __jit_debug_register_code();
}

// A process must have one of each symbol, however many JITs it holds. So these are weak, which stable Rust can
// say only in assembly, and guarded, since link-time optimization joins the assembly of all crates.
#[cfg(not(elfwright_external_jit_descriptor))]
core::arch::global_asm!(
    ".ifndef __jit_debug_descriptor",
    ".pushsection .data.__jit_debug_descriptor, \"aw\", %progbits",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    ".balign 8",
    "__jit_debug_descriptor:",
    ".long 1, 0",
    ".dc.a 0, 0",
    ".size __jit_debug_descriptor, . - __jit_debug_descriptor",
    ".popsection",
    ".endif",
    ".ifndef __jit_debug_register_code",
    ".pushsection .text.__jit_debug_register_code, \"ax\", %progbits",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    ".balign 4",
    "__jit_debug_register_code:",
    "ret",
    // Keeps a linker from folding it into another empty function, at whose every call the debugger would stop.
    ".ascii \"JIT!\"",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".endif",
);

static LIST: Lock<()> = Lock::new(());

/// An image that debuggers know of until this is dropped.
#[derive(Debug)]
#[must_use = "dropping it withdraws the image"]
pub struct DebuggerRegistration {
    entry: NonNull<Entry>,
    image: Vec<u8>,
}

// SAFETY: The entry is touched only under the lock, and the image never changes.
unsafe impl Send for DebuggerRegistration {}
// SAFETY: As above.
unsafe impl Sync for DebuggerRegistration {}

impl DebuggerRegistration {
    /// Announces an ELF file whose addresses are those of code in this process.
    pub fn new(image: Vec<u8>) -> Self {
        let entry =
            Entry { next: null_mut(), previous: null_mut(), image: image.as_ptr(), size: image.len() as u64 };
        let registration = Self { entry: Box::leak(Box::new(entry)).into(), image };
        // SAFETY: Every entry in the list is live, and this one stays so until it is unlinked.
        registration.announce(Action::Register, |descriptor, entry| unsafe {
            let first = (*descriptor).first;
            (*entry).next = first;
            if !first.is_null() {
                (*first).previous = entry;
            }
            (*descriptor).first = entry;
        });
        registration
    }

    /// The file.
    pub fn image(&self) -> &[u8] {
        &self.image
    }

    fn announce(&self, action: Action, change_list: impl FnOnce(*mut Descriptor, *mut Entry)) {
        let _lock = LIST.lock();
        let descriptor = &raw mut __jit_debug_descriptor;
        change_list(descriptor, self.entry.as_ptr());
        // SAFETY: The lock is held, and the function only returns.
        unsafe {
            ((*descriptor).action, (*descriptor).relevant) = (action, self.entry.as_ptr());
            __jit_debug_register_code();
            ((*descriptor).action, (*descriptor).relevant) = (Action::None, null_mut());
        }
    }
}

impl Drop for DebuggerRegistration {
    fn drop(&mut self) {
        // SAFETY: The entry is in the list, so its neighbours are live.
        self.announce(Action::Unregister, |descriptor, entry| unsafe {
            let Entry { next, previous, .. } = *entry;
            *if previous.is_null() { &raw mut (*descriptor).first } else { &raw mut (*previous).next } = next;
            if !next.is_null() {
                (*next).previous = previous;
            }
        });
        // SAFETY: It came from a box, and nothing leads to it any more.
        drop(unsafe { Box::from_raw(self.entry.as_ptr()) });
    }
}
