//! The names of a file's sections, by index.

use std::cell::OnceCell;
use std::ops::Range;

use elfwright::{Elf, Name};

/// Finds them all in one search of their table, however long they are and however many share their bytes.
pub struct SectionNames<'a> {
    elf: Elf<'a>,
    table: &'a [u8],
    places: OnceCell<Vec<Range<usize>>>,
}

impl<'a> SectionNames<'a> {
    pub fn of(elf: Elf<'a>) -> Self {
        let table = elf.sections().and_then(|sections| sections.names()).unwrap_or_default().bytes();
        Self { elf, table, places: OnceCell::new() }
    }

    /// The name of a section, unless it is empty or broken.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Name<'a>> {
        let place = self.places.get_or_init(|| self.search()).get(index as usize)?;
        (!place.is_empty()).then(|| Name::new(&self.table[place.clone()]))
    }

    fn search(&self) -> Vec<Range<usize>> {
        let mut starts: Vec<_> = self
            .elf
            .sections()
            .into_iter()
            .flatten()
            .map(|section| (section.name, section.index()))
            .collect();
        starts.sort_unstable();
        let (mut places, mut unsearched, mut end) = (vec![0..0; starts.len()], self.table, 0);
        for (start, index) in starts.into_iter().rev() {
            let Some((before, fresh)) = unsearched.split_at_checked(start as usize) else { continue };
            end = memchr::memchr(0, fresh).map_or(end, |length| before.len() + length);
            (places[index as usize], unsearched) = (before.len()..end, before);
        }
        places
    }
}
