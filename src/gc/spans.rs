//! Ranges of addresses that may overlap, in a tree whose copies share their nodes.
//!
//! A copy is free, and a change to either copies one path. So a program that holds a snapshot of its registry while
//! it loads code does not pay for all the code that it has.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::mem::take;

/// A span's first address, and a number that tells it from others that start there.
pub(super) type Key = (u64, u64);

/// A treap: a search tree by key, and a heap by a hash of the key, which keeps it shallow.
#[derive(Clone, Debug)]
pub(super) struct Spans<T>(Option<Arc<Node<T>>>);

#[derive(Clone, Debug)]
struct Node<T> {
    key: Key,
    last: u64,
    /// The highest `last` in this tree.
    reach: u64,
    value: T,
    lower: Spans<T>,
    higher: Spans<T>,
}

impl<T> Default for Spans<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Spans<T> {
    pub const EMPTY: Self = Self(None);

    /// The first answer that `visit` gives for a span that holds `address`.
    pub fn find_map<'s, U>(&'s self, address: u64, visit: &impl Fn(&'s T) -> Option<U>) -> Option<U> {
        let node = self.0.as_deref().filter(|node| address <= node.reach)?;
        let own = || if address <= node.last { visit(&node.value) } else { None };
        let found = node.lower.find_map(address, visit);
        if address < node.key.0 {
            found
        } else {
            found.or_else(own).or_else(|| node.higher.find_map(address, visit))
        }
    }

    /// Every span's key and value, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        let mut waiting = Vec::from_iter(self.0.as_deref());
        core::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.children());
            Some((node.key, &node.value))
        })
    }
}

impl<T: Clone> Spans<T> {
    /// Adds a span that includes `last`, under a new key.
    pub fn insert(&mut self, key: Key, last: u64, value: T) {
        let node = Node { key, last, reach: last, value, lower: Self::EMPTY, higher: Self::EMPTY };
        let (lower, higher) = take(self).split(key);
        *self = lower.join(Self(Some(Arc::new(node)))).join(higher);
    }

    pub fn remove(&mut self, key: Key) -> Option<T> {
        match key.cmp(&self.0.as_ref()?.key) {
            Ordering::Less => self.change(|node| node.lower.remove(key))?,
            Ordering::Greater => self.change(|node| node.higher.remove(key))?,
            Ordering::Equal => {
                let Node { value, lower, higher, .. } = Arc::unwrap_or_clone(self.0.take()?);
                *self = lower.join(higher);
                Some(value)
            }
        }
    }

    /// The spans before `key`, and the others.
    fn split(mut self, key: Key) -> (Self, Self) {
        let mut other = Self::EMPTY;
        if self.0.as_ref().is_some_and(|node| node.key < key) {
            self.change(|node| (node.higher, other) = take(&mut node.higher).split(key));
            (self, other)
        } else {
            self.change(|node| (other, node.lower) = take(&mut node.lower).split(key));
            (other, self)
        }
    }

    /// Adds spans whose keys are all higher.
    fn join(mut self, mut higher: Self) -> Self {
        match (&self.0, &higher.0) {
            (None, _) => higher,
            (_, None) => self,
            (Some(one), Some(other)) if one.priority() > other.priority() => {
                self.change(|node| node.higher = take(&mut node.higher).join(higher));
                self
            }
            _ => {
                higher.change(|node| node.lower = self.join(take(&mut node.lower)));
                higher
            }
        }
    }

    /// Changes the root, if there is one, for this copy alone.
    fn change<U>(&mut self, change: impl FnOnce(&mut Node<T>) -> U) -> Option<U> {
        let node = Arc::make_mut(self.0.as_mut()?);
        let result = change(node);
        node.reach = node.children().fold(node.last, |reach, child| reach.max(child.reach));
        Some(result)
    }
}

impl<T> Node<T> {
    fn children(&self) -> impl Iterator<Item = &Self> {
        [&self.lower, &self.higher].into_iter().filter_map(|child| child.0.as_deref())
    }

    fn priority(&self) -> u64 {
        /// 2⁶⁴ over the golden ratio.
        const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(SCATTER);
        mix(mix(mix(self.key.0) ^ self.key.1))
    }
}
