//! What each range of the old file held.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Layout, MIN_PAGE, alignment};
use crate::edit::editor::error::{Result, refuse};
use crate::edit::editor::model::{Follows, Ranges, Segment};
use crate::spec::*;

/// A range of the old file, and what it held.
pub(super) struct Part {
    pub range: Range<u64>,
    pub owner: Owner,
    /// What its offset may change by.
    pub step: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Section(usize),
    Segment(usize),
    /// The file header and what is tied to it, or what is left of a part that is cut short.
    File,
    Nobody,
}

impl Layout<'_> {
    /// Whether a section has a place in the file of its own. An empty one that is loaded has its segment's.
    pub(super) fn has_place(&self, index: usize) -> bool {
        let section = &self.model.sections[index];
        let is_in_segment = section.is_allocated() && !self.model.segments.is_empty();
        section.old.kind != SHT_NULL && (!section.home().is_empty() || !is_in_segment && !section.is_implied)
    }

    /// The parts of the old file, in order.
    pub(super) fn parts(&mut self) -> Vec<Part> {
        let model = &self.model;
        let mut parts = alloc::vec![Part { range: 0..self.anchored_end(), owner: Owner::File, step: 1 }];
        for (index, section) in model.sections.iter().enumerate().filter(|&(index, _)| self.has_place(index))
        {
            let Shdr { offset, addralign, .. } = section.old;
            // An offset that was misaligned need not become aligned.
            let step = alignment(addralign).min(1 << offset.trailing_zeros().min(u64::BITS - 1));
            let owner = if section.is_homeless { Owner::Nobody } else { Owner::Section(index) };
            parts.push(Part { range: section.home(), owner, step });
        }
        for (index, segment) in
            model.segments.iter().enumerate().filter(|(_, segment)| self.is_rigid(segment))
        {
            let Phdr { offset, vaddr, align, .. } = segment.header;
            let is_mappable =
                self.is_image && segment.is_load() && offset.wrapping_sub(vaddr) % MIN_PAGE == 0;
            let step = alignment(align).max(if is_mappable { MIN_PAGE } else { 1 });
            parts.push(Part { range: segment.file_range(), owner: Owner::Segment(index), step });
        }
        parts.extend(model.vacated.iter().map(|range| Part {
            range: range.clone(),
            owner: Owner::Nobody,
            step: 1,
        }));

        let (size, mut damage) = (model.elf.size(), model.damage);
        for part in parts.iter_mut().filter(|part| part.range.end > size && !part.range.is_empty()) {
            damage = damage.or(model.elf.bytes(part.range.start, part.range.end - part.range.start).err());
            *part = Part { range: part.range.start..size, owner: Owner::File, step: 1 };
        }
        self.model.damage = damage;
        parts.retain(|part| part.range.start <= size && (part.range.start != 0 || !part.range.is_empty()));
        parts.sort_by_key(|part| (part.range.start, part.range.end));
        parts
    }

    /// Whether a segment holds its bytes together.
    fn is_rigid(&self, segment: &Segment) -> bool {
        match (&segment.follows, self.members(&segment.follows)) {
            (Follows::Nothing, _) => {
                segment.header.filesz != 0 && segment.header.kind != PT_NULL && !self.model.is_hollow
            }
            (_, [first, _, ..]) => !self.model.sections[*first].is_homeless,
            _ => false,
        }
    }

    /// The end of what must keep its distance from the file header.
    fn anchored_end(&self) -> u64 {
        let model = &self.model;
        let base = model.loads().next().map(|first| first.header.vaddr.wrapping_sub(first.header.offset));
        let first_notes = model.sections.iter().filter(|section| {
            let Shdr { kind, addr, offset, .. } = section.old;
            model.is_hollow
                && kind == SHT_NOTE
                && !section.is_homeless
                && Some(addr.wrapping_sub(offset)) == base
        });
        // BOLT puts the program headers after RELRO, which can then grow into the padding before them.
        let headers = model.header_load().filter(|load| load.header.offset == 0 || self.extension.is_none());
        let ends = first_notes.map(|note| note.home().end).chain(headers.map(|load| load.file_range().end));
        ends.fold(model.size_of::<Ehdr>(), u64::max)
    }

    /// Refuses to change bytes that belong to two sections.
    pub(super) fn check_overlaps(&self, parts: &[Part]) -> Result<()> {
        let sections = &self.model.sections;
        let is_changed = |index: usize| sections[index].bytes.is_some() || sections[index].is_resized();
        let mut furthest: Option<usize> = None;
        for part in parts.iter().filter(|part| !part.range.is_empty()) {
            let Owner::Section(index) = part.owner else { continue };
            match furthest {
                Some(other)
                    if part.range.start < sections[other].home().end
                        && (is_changed(index) || is_changed(other)) =>
                {
                    refuse!("{} overlaps {}", self.model.describe(index), self.model.describe(other));
                }
                Some(other) if part.range.end <= sections[other].home().end => {}
                _ => furthest = Some(index),
            }
        }
        let placed = self.order.0.iter().map(|&index| &sections[index]).filter(|it| !it.is_homeless);
        let placed = Ranges::new(placed.map(|section| section.home()));
        if let Some(range) = self.model.vacated.iter().find(|range| placed.any_overlaps(range)) {
            refuse!("the bytes at {:#x} are also part of a section that stays", range.start);
        }
        let is_stranded = |index: &usize| {
            let is_lost = sections[*index].home().end > self.model.elf.size();
            is_lost && (is_changed(*index) || sections[*index].is_homeless)
        };
        if self.order.0.iter().any(is_stranded) { self.model.check_headers() } else { Ok(()) }
    }
}

/// The runs of parts that overlap.
pub(super) fn clusters(parts: &[Part]) -> Vec<&[Part]> {
    let mut end = 0;
    let overlaps = |part: &Part, next: &Part| {
        end = part.range.end.max(end);
        next.range.start < end
    };
    parts.chunk_by(overlaps).collect()
}
