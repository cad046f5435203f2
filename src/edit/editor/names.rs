//! Finding symbols and sections by name, without a search for each.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::error::Result;
use crate::field::Name;
use crate::read::Strings;

/// The indices of the entries that have each of some names, from one pass over their table.
pub(super) fn find_each<'w, 'n>(
    wanted: impl IntoIterator<Item = &'w [u8]>,
    names: impl Iterator<Item = crate::Result<Name<'n>>>,
) -> HashMap<&'w [u8], Vec<u32>> {
    let mut found: HashMap<_, _> = wanted.into_iter().map(|name| (name, Vec::new())).collect();
    for (name, index) in names.zip(0..) {
        name.ok().and_then(|name| found.get_mut(name.as_bytes())).into_iter().for_each(|all| all.push(index));
    }
    found
}

/// The names of a table's entries, which can change. Entry 0 is never found.
pub(super) struct Names {
    /// The string table, and then the new names.
    text: Vec<u8>,
    offsets: Vec<usize>,
    by_hash: BTreeSet<(u64, u32)>,
    hasher: DefaultHashBuilder,
}

impl Names {
    pub fn new(strings: Strings<'_>, offsets: impl Iterator<Item = u32> + Clone) -> Result<Self> {
        let hasher = DefaultHashBuilder::default();
        let key = |(offset, index): (u32, u32)| Ok((hasher.hash_one(&*strings.get(offset.into())?), index));
        let by_hash = offsets.clone().zip(0..).skip(1).map(key).collect::<Result<_>>()?;
        let offsets = offsets.map(|offset| offset as usize).collect();
        Ok(Self { text: [strings.bytes(), &[0]].concat(), offsets, by_hash, hasher })
    }

    pub fn get(&self, index: usize) -> &[u8] {
        Name::until_nul(self.text.get(self.offsets[index]..).unwrap_or_default()).as_bytes()
    }

    /// The entries that have a name, in order.
    pub fn find(&self, name: &[u8]) -> impl Iterator<Item = usize> {
        let hash = self.hasher.hash_one(name);
        let candidates = self.by_hash.range((hash, 0)..=(hash, u32::MAX)).map(|&(_, index)| index as usize);
        candidates.filter(move |&index| self.get(index) == name)
    }

    /// Renames an entry, or adds the one after the last. The name holds no NUL.
    pub fn set(&mut self, index: usize, name: &[u8]) {
        if index == self.offsets.len() {
            self.offsets.push(0);
        } else {
            self.forget(index);
        }
        self.offsets[index] = self.text.len();
        self.text.extend(name.iter().chain(&[0]));
        self.by_hash.insert((self.hasher.hash_one(name), index as u32));
    }

    /// Keeps an entry from being found.
    pub fn forget(&mut self, index: usize) {
        self.by_hash.remove(&(self.hasher.hash_one(self.get(index)), index as u32));
    }
}
