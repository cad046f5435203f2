//! Matching sections against any number of patterns.

use std::collections::BTreeSet;

use elfwright::read::Section;
use glob::Pattern;
use hashbrown::HashMap;

/// Patterns by the plain text that they start with, so that a name meets only those that it could match.
#[derive(Default)]
pub struct Patterns<'p> {
    by_prefix: HashMap<&'p [u8], Vec<(usize, &'p Pattern)>>,
    prefix_lengths: BTreeSet<usize>,
}

impl<'p> Patterns<'p> {
    pub fn new(patterns: impl IntoIterator<Item = &'p Pattern>) -> Self {
        let mut all = Self::default();
        for (index, pattern) in patterns.into_iter().enumerate() {
            let prefix = pattern.as_str().split(['*', '?', '[']).next().unwrap_or_default().as_bytes();
            all.by_prefix.entry(prefix).or_default().push((index, pattern));
            all.prefix_lengths.insert(prefix.len());
        }
        all
    }

    /// The indices of the patterns that a section's name matches, or is.
    pub fn matching(&self, section: &Section<'_>) -> impl Iterator<Item = usize> {
        let name = section.name().ok().map(|name| name.as_bytes());
        let prefixes = self.prefix_lengths.iter().map_while(move |&length| name?.get(..length));
        let name = name.unwrap_or_default();
        let matches = move |pattern: &Pattern| {
            name == pattern.as_str().as_bytes() || pattern.matches(&String::from_utf8_lossy(name))
        };
        let candidates = prefixes.filter_map(|prefix| self.by_prefix.get(prefix)).flatten();
        candidates.filter(move |(_, pattern)| matches(pattern)).map(|&(index, _)| index)
    }
}
