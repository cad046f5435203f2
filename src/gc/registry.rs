//! The safepoints of many modules.

use alloc::sync::Arc;
use core::ops::Range;

use super::index::Entry;
use super::spans::Spans;
use super::{FunctionView, Index, SafepointView};

/// The safepoints of several modules. Lookups take no lock and allocate nothing, and a clone costs the same
/// however many there are.
///
/// With the `host` feature, `Registry::current` gives the running program's. One of your own can describe
/// another process.
///
/// ```
/// use elfwright::gc::{Index, Registry};
///
/// let bytes = std::fs::read(std::env::current_exe()?)?;
/// let mut registry = Registry::new();
/// let module = registry.add(Index::of(&elfwright::Elf::parse(&bytes)?)?);
/// assert!(registry.find(0x1234).is_none());
/// registry.remove(module);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// Each stretch of each module's code, by its start and the module's serial number.
    stretches: Spans<Arc<Index>>,
    /// A large module, which is tried before any search: most programs have nearly all their code in one.
    main: Option<Arc<Index>>,
    added: u64,
}

/// A module of a [`Registry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId {
    start: u64,
    serial: u64,
}

impl Registry {
    /// No modules.
    pub const fn new() -> Self {
        Self { stretches: Spans::EMPTY, main: None, added: 0 }
    }

    /// Adds a module.
    pub fn add(&mut self, index: impl Into<Arc<Index>>) -> ModuleId {
        let index = index.into();
        self.added += 1;
        for stretch in stretches(&index) {
            self.stretches.insert((stretch.start, self.added), stretch.end, Arc::clone(&index));
        }
        let module = ModuleId { start: start_of(&index), serial: self.added };
        if self.main.as_ref().map_or(0, |main| main.len()) < index.len() {
            self.main = Some(index);
        }
        module
    }

    /// Removes a module.
    pub fn remove(&mut self, ModuleId { start, serial }: ModuleId) {
        let Some(index) = self.stretches.remove((start, serial)) else { return };
        for stretch in stretches(&index).skip(1) {
            self.stretches.remove((stretch.start, serial));
        }
        self.main.take_if(|main| Arc::ptr_eq(main, &index));
    }

    /// The safepoint whose call returns to this address.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn find(&self, return_address: u64) -> Option<SafepointView<'_>> {
        let (index, entry) = if let Some(main) = self.main.as_deref()
            && let Some(entry) = main.entry(return_address)
        {
            (main, entry)
        } else {
            self.search(return_address)?
        };
        // With the view made in one place, only the parts that the caller uses are read.
        Some(index.safepoint(entry))
    }

    /// The function that a call returns into, whether or not it has a safepoint there.
    pub fn function_at(&self, return_address: u64) -> Option<FunctionView<'_>> {
        self.ask(return_address, |index| index.function_at(return_address))
    }

    /// The modules that have functions, in no particular order.
    pub fn modules(&self) -> impl Iterator<Item = &Index> {
        self.stretches
            .iter()
            .filter(|&((start, _), index)| start == start_of(index))
            .map(|(_, index)| &**index)
    }

    fn search(&self, return_address: u64) -> Option<(&Index, &Entry)> {
        self.ask(return_address, |index| Some((index, index.entry(return_address)?)))
    }

    /// The first answer from a module that a call may return into.
    fn ask<'r, T>(&'r self, return_address: u64, ask: impl Fn(&'r Index) -> Option<T>) -> Option<T> {
        // Spans include their ends, since the lowest bit may name an instruction set.
        self.stretches.find_map(return_address.checked_sub(1)?, &|index| ask(index))
    }
}

fn start_of(index: &Index) -> u64 {
    index.functions().next().map_or(0, |first| first.code().start)
}

/// A module's code, cut at the gaps that could hold many other modules.
fn stretches(index: &Index) -> impl Iterator<Item = Range<u64>> {
    const MAX_GAP: u64 = 1024;
    let mut functions = index.functions().map(|function| function.code()).peekable();
    core::iter::from_fn(move || {
        let mut stretch = functions.next()?;
        while let Some(next) = functions.next_if(|next| next.start - stretch.end <= MAX_GAP) {
            stretch.end = next.end;
        }
        Some(stretch)
    })
}
