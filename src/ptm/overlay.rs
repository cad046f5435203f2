//! A map from ranges of addresses, in which a later range hides what it covers.

use alloc::collections::BTreeMap;
use core::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Overlay<T> {
    /// The end and the value of each visible range, by its start.
    visible: BTreeMap<u64, (u64, T)>,
}

impl<T> Default for Overlay<T> {
    fn default() -> Self {
        Self { visible: BTreeMap::new() }
    }
}

impl<T: Copy> Overlay<T> {
    pub(super) fn insert(&mut self, Range { start, end }: Range<u64>, value: T) {
        if start >= end {
            return;
        }
        while let Some((&old_start, &(old_end, old))) = self.visible.range(..end).next_back()
            && old_end > start
        {
            self.visible.remove(&old_start);
            if old_end > end {
                self.visible.insert(end, (old_end, old));
            }
            if old_start < start {
                self.visible.insert(old_start, (start, old));
            }
        }
        self.visible.insert(start, (end, value));
    }

    /// The value at `address`, and the addresses around that at which it is visible.
    #[inline]
    pub(super) fn get(&self, address: u64) -> Option<(Range<u64>, T)> {
        let (&start, &(end, value)) = self.visible.range(..=address).next_back()?;
        (address < end).then_some((start..end, value))
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.visible.iter().map(|(&start, &(end, _))| start..end)
    }
}
