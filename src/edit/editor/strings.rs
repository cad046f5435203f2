//! String tables whose strings stay where they are.
//!
//! A string that loses its last reference is zeroed, and new strings go into such gaps before the table grows.
//! Bytes that no known reference leads to are left alone, since an unknown one may.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashMap;
use memchr::{memchr, memmem};

use super::error::{Result, refuse};
use super::model::Model;
use crate::field::Table;
use crate::spec::*;
use crate::write::emit::check_name;

impl Model<'_> {
    /// Gives up one reference to a string. The next [`intern`](Self::intern) for its table takes it out.
    pub fn release(&mut self, table: usize, offset: u32) {
        self.released.push((table, offset));
    }

    /// Takes the released strings out of every table.
    pub fn sweep_strings(&mut self) -> Result<()> {
        while let Some(&(table, _)) = self.released.last() {
            self.intern(table, &[])?;
        }
        Ok(())
    }

    /// Adds strings to a table and returns their offsets. An edit does this once for a table.
    pub fn intern(&mut self, table: usize, names: &[&[u8]]) -> Result<Vec<u32>> {
        names.iter().try_for_each(|name| check_name(name))?;
        let released = self.released.extract_if(.., |&mut (from, _)| from == table);
        let mut released: Vec<_> = released.map(|(_, offset)| offset).collect();
        let mut bytes = self.contents(table)?.to_vec();
        let mut gaps = Vec::new();
        if let Some(mut kept) = self.string_references(table)? {
            released.sort_unstable();
            let mut gone = released.iter().peekable();
            kept.retain(|offset| {
                while gone.next_if(|&gone| gone < offset).is_some() {}
                gone.next_if_eq(&offset).is_none()
            });
            erase(&mut bytes, &released, &kept);
            gaps = find_gaps(&bytes, &kept);
        }
        // A loaded table keeps its size, so that it can grow back.
        let least = if self.sections[table].is_allocated() { bytes.len() } else { 0 };
        let offsets = insert(&mut bytes, gaps, &released, names)?;
        bytes.resize(bytes.len().max(least), 0);
        self.update(table, bytes).map(|()| offsets)
    }

    /// Closes the gaps in the table of the symbols' names.
    pub fn compact_symbol_names(&mut self) -> Result<()> {
        let Some(symbols) = self.of_kind(SHT_SYMTAB).next() else { return Ok(()) };
        let table = self.strings_of(symbols)?;
        let is_simple = !self.sections[table].is_allocated() && self.linked_to(table) == [symbols];
        let Some(kept) = self.string_references(table)?.filter(|_| is_simple) else { return Ok(()) };

        let (old, mut bytes, mut start) = (self.contents(table)?, Vec::new(), 0);
        let mut runs = Vec::new();
        for gap in find_gaps(old, &kept).into_iter().chain(core::iter::once(old.len()..old.len())) {
            runs.push((start as u32, bytes.len() as u32));
            bytes.extend_from_slice(&old[start..gap.start]);
            start = gap.end;
        }
        let moved = |offset: u32| {
            let (old, new) = runs[runs.partition_point(|&(start, _)| start <= offset) - 1];
            offset - old + new
        };
        if table == self.names_index {
            self.sections.iter_mut().for_each(|section| section.header.name = moved(section.header.name));
        }
        self.update_records(symbols, |symbol: Sym| Sym { name: moved(symbol.name), ..symbol })?;
        self.update(table, bytes)
    }

    /// The offsets that referred to a table before the edit, in order, unless a section that is not understood
    /// may hold more.
    fn string_references(&self, table: usize) -> Result<Option<Vec<u32>>> {
        let (elf, mut offsets) = (self.elf, Vec::new());
        if table == self.names_index {
            offsets.extend(elf.sections()?.table().iter().map(|header| header.name));
        }
        let mut kinds = Vec::new();
        for index in self.linked_to(table) {
            let section = &self.sections[index];
            if kinds.contains(&section.header.kind) {
                return Ok(None);
            }
            kinds.push(section.header.kind);
            match section.header.kind {
                SHT_SYMTAB | SHT_DYNSYM => {
                    let symbols = Table::<Sym>::new(
                        self.old_bytes(section.home())?,
                        section.old.offset,
                        self.encoding,
                    )?;
                    offsets.extend(symbols.iter().map(|symbol| symbol.name));
                }
                SHT_DYNAMIC => {
                    offsets.extend(
                        elf.dynamic()?
                            .iter()
                            .filter(|entry| entry.is_string())
                            .map(|entry| entry.value as u32),
                    );
                }
                SHT_GNU_VERDEF => {
                    for definition in elf.version_definitions() {
                        definition?.names().try_for_each(|name| name.map(|name| offsets.push(name.name)))?;
                    }
                }
                SHT_GNU_VERNEED => {
                    for need in elf.version_needs() {
                        offsets.push(need?.file);
                        need?
                            .versions()
                            .try_for_each(|version| version.map(|version| offsets.push(version.name)))?;
                    }
                }
                _ => return Ok(None),
            }
        }
        offsets.sort_unstable();
        Ok(Some(offsets))
    }
}

/// The first of some offsets, which are in order, that is `from` or more.
fn next_offset(offsets: &[u32], from: usize) -> usize {
    offsets
        .get(offsets.partition_point(|&offset| (offset as usize) < from))
        .map_or(usize::MAX, |&offset| offset as usize)
}

/// Zeroes the released strings, but for the tails that others share.
fn erase(bytes: &mut [u8], released: &[u32], kept: &[u32]) {
    let mut done = 0;
    for start in released.iter().map(|&offset| offset as usize) {
        if start > done && start < bytes.len() && bytes[start - 1] == 0 {
            let shared = next_offset(kept, start).min(bytes.len());
            done = memchr(0, &bytes[start..shared]).map_or(shared, |length| start + length);
            bytes[start..done].fill(0);
            done = done.saturating_sub(1).max(start);
        }
    }
}

/// The runs of zeros that neither end a string nor are one.
fn find_gaps(bytes: &[u8], kept: &[u32]) -> Vec<Range<usize>> {
    let (finder, mut gaps, mut from) = (memmem::Finder::new(&[0, 0]), Vec::new(), 0);
    while let Some(found) = bytes.get(from..).and_then(|rest| finder.find(rest)) {
        let start = from + found + 1;
        let limit = next_offset(kept, start).min(bytes.len());
        from = bytes[start..limit].iter().position(|&byte| byte != 0).map_or(limit, |length| start + length);
        gaps.extend((from > start).then_some(start..from));
    }
    gaps
}

/// Puts each name in the smallest gap that holds it, or else at the end. The places of the `released` strings come
/// first, so that a string that shrinks leaves the room of others alone.
fn insert(
    bytes: &mut Vec<u8>,
    mut gaps: Vec<Range<usize>>,
    released: &[u32],
    names: &[&[u8]],
) -> Result<Vec<u32>> {
    let is_fresh = |gap: &Range<usize>| next_offset(released, gap.start) < gap.end;
    if let Some(last) = gaps.pop_if(|gap| gap.end == bytes.len()) {
        bytes.truncate(last.start);
        gaps.retain(|gap| is_fresh(gap) || !is_fresh(&last));
    }
    if bytes.last() != Some(&0) {
        bytes.push(0);
    }
    let mut by_size = [true, false].map(|fresh| -> BTreeSet<_> {
        gaps.iter().filter(|gap| is_fresh(gap) == fresh).map(|gap| (gap.len(), gap.start)).collect()
    });
    let mut known = HashMap::with_capacity(names.len());
    if bytes[0] == 0 {
        known.insert(&[][..], 0);
    }
    let mut place = |name: &[u8]| {
        let needed = name.len() + 1;
        for gaps in &mut by_size {
            if let Some(&(size, start)) = gaps.range((needed, 0)..).next() {
                gaps.remove(&(size, start));
                gaps.insert((size - needed, start + needed));
                bytes[start..][..name.len()].copy_from_slice(name);
                return start;
            }
        }
        bytes.extend(name.iter().chain(&[0]));
        bytes.len() - needed
    };
    let offsets =
        names.iter().map(|&name| *known.entry(name).or_insert_with(|| place(name)) as u32).collect();
    if u32::try_from(bytes.len()).is_err() {
        refuse!("a string table can hold 4 GiB");
    }
    Ok(offsets)
}
