//! The program and the libraries that the loader has mapped.

use core::ffi::{c_int, c_void};
use core::ops::ControlFlow;
use core::slice;

use libc::{PF_R, PT_LOAD, PT_NOTE, dl_phdr_info};

/// How many modules the loader has ever added and removed. While it stays the same, so do the modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generation(u64, u64);

impl Generation {
    /// Asks the loader, without allocating.
    pub fn current() -> Self {
        let mut generation = Self(0, 0);
        each_module(&mut |module| {
            generation = Self::of(module);
            ControlFlow::Break(())
        });
        generation
    }

    fn of(module: &dl_phdr_info) -> Self {
        Self(module.dlpi_adds, module.dlpi_subs)
    }
}

/// Lends the bytes and the alignment of each loaded `PT_NOTE`, while the loader keeps its module mapped.
#[allow(clippy::useless_conversion, reason = "a program header's fields are as wide as the host")]
pub(crate) fn each_note_segment(mut visit: impl FnMut(&[u8], u64)) -> Generation {
    let mut generation = Generation(0, 0);
    each_module(&mut |module| {
        generation = Generation::of(module);
        if module.dlpi_phdr.is_null() {
            return ControlFlow::Continue(());
        }
        // SAFETY: the loader gives this many program headers, which last as long as their module.
        let headers = unsafe { slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
        for notes in headers.iter().filter(|header| header.p_type == PT_NOTE && header.p_filesz != 0) {
            let mut readable =
                headers.iter().filter(|load| load.p_type == PT_LOAD && load.p_flags & PF_R != 0);
            let is_loaded = readable.any(|load| {
                let end = notes
                    .p_vaddr
                    .checked_sub(load.p_vaddr)
                    .and_then(|start| start.checked_add(notes.p_filesz));
                end.is_some_and(|end| end <= load.p_filesz)
            });
            if is_loaded {
                let start =
                    core::ptr::with_exposed_provenance(module.dlpi_addr.wrapping_add(notes.p_vaddr) as usize);
                // SAFETY: the range lies in a readable segment, and nothing writes to notes.
                visit(unsafe { slice::from_raw_parts(start, notes.p_filesz as usize) }, notes.p_align.into());
            }
        }
        ControlFlow::Continue(())
    });
    generation
}

type Visitor<'v> = &'v mut dyn FnMut(&dl_phdr_info) -> ControlFlow<()>;

fn each_module(mut visit: Visitor<'_>) {
    unsafe extern "C" fn callback(module: *mut dl_phdr_info, _size: usize, visit: *mut c_void) -> c_int {
        // SAFETY: `visit` is the pointer given below, and the loader keeps `module` valid during this call.
        unsafe { (*visit.cast::<Visitor<'_>>())(&*module) }.is_break().into()
    }
    // glibc leaves the lock that it takes here locked in a forked child.
    let _forks = super::lock::delay_forks();
    // SAFETY: the callback has the type that the loader expects, and runs only before this returns.
    unsafe { libc::dl_iterate_phdr(Some(callback), (&raw mut visit).cast()) };
}
