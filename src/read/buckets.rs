//! Narrowing a search among sorted addresses by their high bits.

use alloc::vec::Vec;
use core::ops::Range;

/// Says where among some sorted addresses, fewer than 2^32, another one belongs.
#[derive(Clone, Debug)]
pub(crate) struct Buckets {
    /// For each run of `1 << shift` addresses from `base`, and one more, how many of the sorted are below it.
    below: Vec<u32>,
    base: u64,
    shift: u32,
}

impl Buckets {
    pub fn new(sorted: impl ExactSizeIterator<Item = u64> + DoubleEndedIterator + Clone) -> Self {
        Self::within(sorted.clone().next().unwrap_or(0), sorted.clone().next_back().unwrap_or(0), sorted)
    }

    /// Counts addresses from `base` to `last`, in any order.
    fn within(base: u64, last: u64, addresses: impl ExactSizeIterator<Item = u64>) -> Self {
        let span = last.saturating_sub(base);
        let shift = (span / (2 * addresses.len() as u64).max(1)).checked_ilog2().map_or(0, |bits| bits + 1);
        let mut below = alloc::vec![0; (span >> shift) as usize + 2];
        addresses.for_each(|address| below[((address - base) >> shift) as usize + 1] += 1);
        let mut total = 0;
        for count in &mut below {
            total += *count;
            *count = total;
        }
        Self { below, base, shift }
    }

    /// A copy of `items` in order of `address` and then of `ties`. Dealt into buckets, few are left to compare.
    pub fn sort<T: Copy, K: Ord>(items: &[T], address: impl Fn(&T) -> u64, ties: impl Fn(&T) -> K) -> Vec<T> {
        let addresses = items.iter().map(&address);
        let (base, last) =
            addresses.clone().fold((u64::MAX, 0), |(low, high), at| (low.min(at), high.max(at)));
        let Self { below: mut next, shift, .. } = Self::within(base, last, addresses);
        let bucket = |item: &T| ((address(item) - base) >> shift) as usize;
        let mut sorted = items.to_vec();
        for item in items {
            let place = &mut next[bucket(item)];
            sorted[*place as usize] = *item;
            *place += 1;
        }
        // Each entry of `next` is now the end of its bucket. Only those that are out of order need sorting.
        let mut done = 0;
        while let Some(gap) =
            sorted[done..].windows(2).position(|pair| address(&pair[0]) >= address(&pair[1]))
        {
            let bucket = bucket(&sorted[done + gap]);
            let start = bucket.checked_sub(1).map_or(0, |before| next[before] as usize);
            done = next[bucket] as usize;
            sorted[start..done]
                .sort_unstable_by(|a, b| address(a).cmp(&address(b)).then_with(|| ties(a).cmp(&ties(b))));
        }
        sorted
    }

    /// The positions to search: all before them are below `address`, and all after them are above it.
    #[inline]
    pub fn range(&self, address: u64) -> Range<usize> {
        let Some(distance) = address.checked_sub(self.base) else { return 0..0 };
        let bucket = (distance >> self.shift).min(self.below.len() as u64 - 2) as usize;
        self.below[bucket] as usize..self.below[bucket + 1] as usize
    }
}
