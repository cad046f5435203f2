//! Running an object in this process.

use alloc::boxed::Box;
use alloc::ffi::CString;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use tempfile::NamedTempFile;

use super::register::Framed;
use super::{DebuggerRegistration, Error, FrameRegistration, Result, host_target, perf_file};
use crate::field::{Encoding, Name};
use crate::host::hooks::{self, Mapping};
use crate::link::{self, Extent, Placed};
use crate::read::Elf;
use crate::spec::unwind::{EH_FRAME, EH_FRAME_HDR};
use crate::spec::*;
use crate::unwind::EhFrame;
use crate::write::{ErrorKind, Object, SymbolId};

/// Loads an object with the default [`Loader`].
///
/// ```
/// use elfwright::write::{Function, Reference};
/// use elfwright::{Object, Target, jit};
///
/// # #[cfg(target_arch = "x86_64")] {
/// let mut object = Object::new(Target::X86_64);
/// let magnitude = object.define(Function::new("magnitude", &[0xe9, 0, 0, 0, 0]).global())?; // jmp
/// let abs = object.import("abs")?;
/// object.relocate(magnitude.at(1), Reference::Call, abs, 0)?;
///
/// // SAFETY: The code only jumps to C's `abs`, which has this type.
/// unsafe {
///     let loaded = jit::load(&object, jit::process_symbol)?;
///     let magnitude: extern "C" fn(i32) -> i32 = loaded.function("magnitude").unwrap();
///     assert_eq!(magnitude(-42), 42);
/// }
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Safety
/// As for [`Loader::load`].
pub unsafe fn load(
    object: &Object<'_>,
    resolve: impl FnMut(Name<'_>) -> Option<*const ()>,
) -> Result<Loaded> {
    // SAFETY: The caller promises the same.
    unsafe { Loader::new().load(object, resolve) }
}

/// A resolver that finds what the program and its libraries export.
pub fn process_symbol(name: Name<'_>) -> Option<*const ()> {
    hooks::exported(&CString::new(name.as_bytes()).ok()?)
}

/// How to load objects. Exceptions and the collector always learn of the code, debuggers and perf on request.
///
/// ```
/// use elfwright::jit::Loader;
/// use elfwright::write::Data;
/// use elfwright::{Object, Target};
///
/// let mut object = Object::new(Target::host().unwrap());
/// let answer = object.define(Data::new("answer", &[42]))?;
/// // SAFETY: The object has no code, and its byte is read while it is loaded.
/// unsafe {
///     let loaded = Loader::new().debugger(true).load(&object, |_| None)?;
///     assert_eq!(*loaded.address(answer).unwrap().cast::<u8>(), 42);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    has_debugger: bool,
    profile_directory: Option<PathBuf>,
}

impl Loader {
    /// A loader that tells neither debuggers nor perf.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives gdb and lldb the object's symbols, frames and debug sections.
    pub fn debugger(self, enabled: bool) -> Self {
        Self { has_debugger: enabled, ..self }
    }

    /// Gives perf the same, with no `perf inject`, by running the code from a file in `/tmp` that only its owner
    /// can read. The file outlives the process, since `perf report` needs it.
    pub fn profiler(self, enabled: bool) -> Self {
        Self { profile_directory: enabled.then(|| perf_file::DIRECTORY.into()), ..self }
    }

    /// As [`profiler`](Self::profiler), in another directory. Its file system must allow execution.
    pub fn profiler_in(self, directory: impl Into<PathBuf>) -> Self {
        Self { profile_directory: Some(directory.into()), ..self }
    }

    /// Maps and relocates an object, and runs its initializers. `resolve` gives the address of each import,
    /// which calls and loads from the GOT reach at any distance.
    ///
    /// # Safety
    /// The object's initializers, IFUNC resolvers and finalizers must be safe to run, its unwind tables must be
    /// true, and each import must be what the object takes it for. Nothing may use its code or data once the
    /// result is dropped.
    pub unsafe fn load(
        &self,
        object: &Object<'_>,
        mut resolve: impl FnMut(Name<'_>) -> Option<*const ()>,
    ) -> Result<Loaded> {
        // SAFETY: The caller promises the same.
        unsafe { self.load_with(object, &mut |name| resolve(name).map(|address| address as u64)) }
    }

    unsafe fn load_with(
        &self,
        object: &Object<'_>,
        resolve: &mut dyn FnMut(Name<'_>) -> Option<u64>,
    ) -> Result<Loaded> {
        check_runs_here(object)?;
        let mut memory = None;
        let mut reserve = |Extent { size, align, needs_low_address, .. }| {
            let (mapping, start) = Mapping::reserve(size, align, needs_low_address)?;
            memory = Some(mapping);
            Ok(start)
        };
        let with_debug = self.has_debugger || self.profile_directory.is_some();
        let Placed { file, addresses, resolvers } =
            link::place(object, Mapping::page_size(), with_debug, resolve, &mut reserve)?;
        let mut memory = memory.expect("a placed object has its addresses");

        let elf = Elf::parse(&file)?;
        let profile =
            self.profile_directory.as_deref().map(|directory| save(&file, directory)).transpose()?;
        let is_all_code = profile.is_none() && resolvers.is_empty() && has_no_data(&elf)?;
        if is_all_code {
            let segments = elf.segments()?.of_kind(PT_LOAD).map(|load| Ok((load.vaddr, load.data()?)));
            memory.load_as_code(&segments.collect::<Result<Vec<_>>>()?)?;
        } else {
            // SAFETY: The linker gave the slots, and the caller vouches for the code.
            unsafe { load_segments(&mut memory, &elf, profile.as_ref(), &resolvers) }?;
        }

        let initializers = arrays(&elf, &[SHT_PREINIT_ARRAY, SHT_INIT_ARRAY])?;
        let loaded = Loaded {
            finalizers: arrays(&elf, &[SHT_FINI_ARRAY])?,
            _safepoints: register_safepoints(&elf)?,
            // SAFETY: The caller vouches for the tables.
            frames: unsafe { register_frames(&elf) }?,
            profile: profile.map(|file| file.keep().map_err(io::Error::from)).transpose()?.map(|kept| kept.1),
            _debugger: self.has_debugger.then(|| DebuggerRegistration::new(file)),
            names: names(object, &addresses),
            addresses,
            memory: Memory(Arc::new(memory)),
        };
        if is_all_code {
            loaded.frames.allow_grouping(&loaded.memory.0);
        }
        // SAFETY: The caller vouches for them.
        initializers.into_iter().for_each(|initializer| unsafe { hooks::run(initializer) });
        Ok(loaded)
    }
}

/// An object in this process's memory. Dropping it runs its finalizers, withdraws it from the collector, the
/// unwinder and debuggers, and frees its memory.
#[derive(Debug)]
#[must_use = "dropping it unloads the code"]
pub struct Loaded {
    finalizers: Vec<u64>,
    // Fields are dropped in this order, so the memory goes last.
    _safepoints: Vec<crate::gc::Registration>,
    frames: FrameRegistration,
    _debugger: Option<DebuggerRegistration>,
    profile: Option<PathBuf>,
    names: HashMap<Box<[u8]>, SymbolId>,
    addresses: Vec<Option<u64>>,
    memory: Memory,
}

/// Pages whose addresses a group of frame tables may keep reserved.
#[derive(Debug)]
struct Memory(Arc<Mapping>);

impl Drop for Memory {
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) > 1 {
            self.0.discard();
        }
    }
}

impl Loaded {
    /// The address of a symbol of the object.
    pub fn address(&self, symbol: SymbolId) -> Option<*const ()> {
        self.addresses.get(symbol.index()).copied().flatten().map(|address| address as *const ())
    }

    /// The address of a symbol that the object defines and that is not local. It can resolve another object's
    /// imports.
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Option<*const ()> {
        self.address(*self.names.get(name.as_ref())?)
    }

    /// A [`symbol`](Self::symbol) as a function pointer. Use `extern "C-unwind"` if a panic may cross it.
    ///
    /// # Safety
    /// `F` must be the function's type, and the pointer must not be called once `self` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: impl AsRef<[u8]>) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const ()>(), "`F` must be a function pointer") };
        // SAFETY: The sizes agree, and the caller vouches for the type.
        self.symbol(name).map(|address| unsafe { core::mem::transmute_copy(&address) })
    }

    /// The addresses that the object takes.
    pub fn range(&self) -> Range<u64> {
        self.memory.0.range()
    }

    /// The file that perf reads, if the profiler is on.
    pub fn profile_path(&self) -> Option<&Path> {
        self.profile.as_deref()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: Whoever loaded the object vouched for them.
        self.finalizers.iter().rev().for_each(|&finalizer| unsafe { hooks::run(finalizer) });
    }
}

fn check_runs_here(object: &Object<'_>) -> crate::write::Result<()> {
    let (target, host) = (object.target(), host_target());
    if (target.machine, target.encoding) != (host.machine, host.encoding) {
        Err(ErrorKind::Invalid("the object is for another target than this process").into())
    } else if object.requires_executable_stack() {
        Err(ErrorKind::Invalid("the object needs an executable stack").into())
    } else {
        Ok(())
    }
}

fn save(file: &[u8], directory: &Path) -> Result<NamedTempFile> {
    let prefix = format!("jit-{}-", std::process::id());
    let saved = tempfile::Builder::new().prefix(&prefix).suffix(".elf").tempfile_in(directory);
    saved.and_then(|mut saved| saved.write_all(file).map(|()| saved)).map_err(Error::in_file(directory))
}

/// Whether there is only code, and tables about it that never change. Those can share the code's mapping: by
/// default a process may have only 65,530.
fn has_no_data(elf: &Elf<'_>) -> Result<bool> {
    const TABLES: [&str; 4] = [".got", EH_FRAME, EH_FRAME_HDR, gc::NOTE_SECTION];
    let mut others = elf
        .sections()?
        .iter()
        .filter(|section| section.flags & (SHF_ALLOC | SHF_EXECINSTR) == SHF_ALLOC && section.size > 0);
    Ok(others.all(|section| {
        section.kind == SHT_NOTE && !section.flags.contains(SHF_WRITE)
            || TABLES.iter().any(|table| section.is_named(table))
    }))
}

/// Gives each segment its own permissions, and binds indirect functions.
///
/// # Safety
/// Each of `resolvers` must be a slot in a writable segment, and a function that is safe to run.
unsafe fn load_segments(
    memory: &mut Mapping,
    elf: &Elf<'_>,
    profile: Option<&NamedTempFile>,
    resolvers: &[(u64, u64)],
) -> Result<()> {
    for segment in elf.segments()?.of_kind(PT_LOAD) {
        let loaded = memory.load(&segment, segment.data()?, profile.map(NamedTempFile::as_file));
        loaded.map_err(|error| match profile {
            Some(profile) => Error::File(profile.path().into(), error),
            None => Error::System(error),
        })?;
    }
    for &(slot, resolver) in resolvers {
        // SAFETY: The caller promises the same.
        unsafe { hooks::bind_indirect(slot, resolver) };
    }
    for relro in elf.segments()?.of_kind(PT_GNU_RELRO) {
        memory.protect(relro.vaddr..relro.vaddr + relro.memsz, PF_R)?;
    }
    Ok(())
}

/// The functions in the sections of these kinds.
fn arrays(elf: &Elf<'_>, kinds: &[SectionKind]) -> Result<Vec<u64>> {
    let (sections, mut functions) = (elf.sections()?, Vec::new());
    for section in kinds.iter().flat_map(|&kind| sections.of_kind(kind)) {
        // A null entry is a weak function that nothing defines.
        functions
            .extend(section.records::<Addr>()?.iter().map(|entry| entry.value).filter(|&entry| entry != 0));
    }
    Ok(functions)
}

fn register_safepoints(elf: &Elf<'_>) -> Result<Vec<crate::gc::Registration>> {
    let notes = elf.sections()?.of_kind(SHT_NOTE);
    let notes = notes.filter(|section| section.is_named(gc::NOTE_SECTION));
    notes.map(|section| Ok(crate::gc::register(section.data()?, section.addr)?)).collect()
}

/// # Safety
/// The file's frames must describe loaded code.
unsafe fn register_frames(elf: &Elf<'_>) -> Result<FrameRegistration> {
    let mut functions = Vec::new();
    if let Some(section) = elf.section(EH_FRAME)? {
        for described in EhFrame::new(section.data()?, section.addr, Encoding::NATIVE).frames() {
            let (fde, frame) = described?;
            let start = fde.function.address()?;
            functions.push(Framed {
                name: Name::default(),
                code: start..start.saturating_add(fde.size),
                frame,
            });
        }
    }
    // SAFETY: The caller promises the same. The gaps are the object's own, so one table will do.
    unsafe { FrameRegistration::new(functions, u64::MAX) }
}

fn names(object: &Object<'_>, addresses: &[Option<u64>]) -> HashMap<Box<[u8]>, SymbolId> {
    let symbols = object.symbols().zip(addresses).filter_map(|(symbol, address)| address.map(|_| symbol));
    let defined = symbols.filter(|symbol| symbol.location() != crate::write::Location::Undefined);
    let visible = defined.filter(|symbol| symbol.binding() != STB_LOCAL);
    visible.map(|symbol| (symbol.name().as_bytes().into(), symbol.id())).collect()
}
