//! Many lists in one array, so that 100,000 sections do not make 100,000 allocations.

use alloc::vec::Vec;

use super::{ErrorKind, growth};

/// Holds the items of every [`List`]. Items that are pushed to one list in a row stay one slice.
#[derive(Clone, Debug)]
pub(super) struct Lists<T> {
    items: Vec<T>,
    runs: Vec<Run>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct List {
    first_run: u32,
    last_run: u32,
}

/// Items of one list, which reach to where the following run starts.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: usize,
    /// The same list's next run.
    next: u32,
}

const NO_RUN: u32 = u32::MAX;

impl List {
    pub(super) const EMPTY: Self = Self { first_run: NO_RUN, last_run: NO_RUN };

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.first_run == NO_RUN
    }
}

impl<T> Lists<T> {
    pub(super) fn with_capacity(items: usize) -> Self {
        Self { items: Vec::with_capacity(items), runs: Vec::new() }
    }

    #[cfg(feature = "import")]
    pub(super) fn reserve(&mut self, items: usize) {
        self.items.reserve_exact(items);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push(&mut self, list: &mut List, item: T) -> Result<(), ErrorKind> {
        if u64::from(list.last_run) + 1 != self.runs.len() as u64 {
            self.start_run(list)?;
        }
        growth::push(&mut self.items, item);
        Ok(())
    }

    #[inline(never)]
    fn start_run(&mut self, list: &mut List) -> Result<(), ErrorKind> {
        let run = self.runs.len() as u32;
        match self.runs.get_mut(list.last_run as usize) {
            _ if run == NO_RUN => return Err(ErrorKind::TooLarge("over 2^32 relocations or pieces of data")),
            Some(last) => last.next = run,
            None => list.first_run = run,
        }
        list.last_run = run;
        growth::push(&mut self.runs, Run { start: self.items.len(), next: NO_RUN });
        Ok(())
    }

    #[inline]
    pub(super) fn slices(&self, list: List) -> impl Iterator<Item = &[T]> + Clone {
        let mut index = list.first_run as usize;
        core::iter::from_fn(move || {
            let run = self.runs.get(index)?;
            let end = self.runs.get(index + 1).map_or(self.items.len(), |following| following.start);
            index = run.next as usize;
            Some(&self.items[run.start..end])
        })
    }

    #[inline]
    pub(super) fn iter(&self, list: List) -> impl Iterator<Item = &T> + Clone {
        self.slices(list).flatten()
    }

    #[inline]
    pub(super) fn len(&self, list: List) -> usize {
        self.slices(list).map(<[T]>::len).sum()
    }
}
