//! Matching the items of two files.

use std::collections::HashMap;

/// The keys of the new file's items, from which the old file's take their matches. Those with one key go in order.
pub struct Pool<'k> {
    /// The keys that are not taken.
    keys: Vec<Option<&'k [u8]>>,
    /// How many were taken in the order in which they stand, as all are if the files are alike.
    in_order: usize,
    /// Once one was not: the first item that is left with each key, and after each item the next.
    first: Option<HashMap<&'k [u8], usize>>,
    next: Vec<usize>,
}

impl<'k> Pool<'k> {
    pub fn new(keys: impl Iterator<Item = &'k [u8]>) -> Self {
        Self { keys: keys.map(Some).collect(), in_order: 0, first: None, next: Vec::new() }
    }

    /// The index of the first item that is left with this key.
    pub fn take(&mut self, key: &[u8]) -> Option<usize> {
        let Self { keys, in_order, first, next } = self;
        let index = if first.is_none() && *keys.get(*in_order)? == Some(key) {
            std::mem::replace(in_order, *in_order + 1)
        } else {
            let first = first.get_or_insert_with(|| {
                let mut first = HashMap::with_capacity(keys.len() - *in_order);
                next.resize(keys.len(), usize::MAX);
                for (index, key) in
                    keys.iter().enumerate().rev().map_while(|(index, &key)| Some((index, key?)))
                {
                    next[index] = first.insert(key, index).unwrap_or(usize::MAX);
                }
                first
            });
            let first = first.get_mut(key)?;
            std::mem::replace(first, *next.get(*first)?)
        };
        keys[index] = None;
        Some(index)
    }

    /// The indices of the items that nothing took.
    pub fn rest(self) -> impl Iterator<Item = usize> {
        self.keys.into_iter().enumerate().filter_map(|(index, key)| key.and(Some(index)))
    }
}
