//! Room in memory for the loader's tables.
//!
//! A table that outgrows its place goes to the *annex*: a read-only segment above all others, with a writable
//! one for a dynamic section that is not in RELRO. The annex carries no mark. It is recognised as the last
//! segments that hold nothing but tables, and is laid out afresh when one of them changes size.
//!
//! The program headers never leave their place. Linux before 5.18 and qemu-user take their address to be that
//! of the first segment plus `e_phoff`, which would not survive `strip`. When they grow, the tables that follow
//! them make way.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::mobility::Mobility;
use super::{Layout, MIN_PAGE, alignment, any_within, congruent};
use crate::edit::editor::error::{Result, refuse};
use crate::edit::editor::model::{Segment, encloses};
use crate::spec::*;

/// The usual `vm.mmap_min_addr`.
const LOWEST_ADDRESS: u64 = 64 << 10;

/// What tools leave where a table was, besides zeros. patchelf has used both letters.
const FILLERS: &[u8] = b"XZ";
/// This editor adds up to two segments for tables, and patchelf one each time.
const MAX_ANNEX_SEGMENTS: usize = 8;

/// Sections that move together: the notes of one segment, or any other section alone.
struct Block {
    members: Vec<usize>,
    /// The part of the old file that is its to use.
    room: Range<u64>,
    is_changed: bool,
    is_homeless: bool,
}

/// What makes way for the program headers: each block with its new offset, or none if it goes elsewhere.
type Moves = Vec<(usize, Option<u64>)>;

impl Layout<'_> {
    /// Settles each loaded section in its segment or in one of [`new_loads`](Self::new_loads).
    pub(super) fn arrange_memory(&mut self) -> Result<()> {
        self.model.check_headers()?;
        self.model.check_segment_count(0)?;
        let mobility = Mobility::of(&self.model)?;
        let mut blocks = self.blocks();
        let annex = self.find_annex(&blocks, &mobility);

        let mut outgrows_annex = self.model.segments.len() > self.model.elf.segments()?.len()
            || self.new_sections().next().is_some();
        for index in (0..blocks.len()).filter(|&index| blocks[index].is_changed).collect::<Vec<_>>() {
            let is_in_annex = annex.iter().any(|range| encloses(range, &blocks[index].room));
            outgrows_annex |= is_in_annex || !self.refit(&mut blocks, index, &mobility)?;
        }
        let is_emptied =
            |range: &Range<u64>| self.model.vacated.iter().any(|vacated| encloses(range, vacated));
        if outgrows_annex || annex.iter().any(is_emptied) {
            for range in annex {
                blocks.iter_mut().for_each(|block| block.is_homeless |= encloses(&range, &block.room));
                self.model.segments.retain(|segment| !segment.is_load() || segment.file_range() != range);
                self.model.vacated.push(range);
            }
        }
        self.grow_program_headers(&mut blocks, &mobility)?;
        for &index in blocks.iter().filter(|block| block.is_homeless).flat_map(|block| &block.members) {
            self.model.sections[index].is_homeless = true;
        }
        if let Some(extension) = self.extension {
            self.model.sections[extension.section].is_homeless = true;
        }
        self.model.check_segment_count(self.new_loads.len())?;
        if self.model.may_move_dynamic { Ok(()) } else { self.check_dynamic_move() }
    }

    fn new_sections(&self) -> impl Iterator<Item = usize> {
        (0..self.program_headers)
            .filter(|&index| self.is_loaded(index) && self.model.sections[index].is_homeless)
    }

    /// The blocks of the whole file, in order.
    fn blocks(&self) -> Vec<Block> {
        let sections = &self.model.sections;
        let notes = self.model.segments.iter().filter(|segment| segment.header.kind == PT_NOTE);
        let note_ranges = notes.filter_map(Segment::followed);
        let mut blocks: Vec<Block> = Vec::new();
        for &index in &self.order.0 {
            let home = sections[index].home();
            let group = (sections[index].old.kind == SHT_NOTE)
                .then(|| note_ranges.clone().find(|range| encloses(range, &home)));
            let room = group.flatten().cloned().unwrap_or(home);
            match blocks.last_mut() {
                Some(last) if last.room == room => last.members.push(index),
                _ => blocks.push(Block { members: vec![index], room, is_changed: false, is_homeless: false }),
            }
        }
        let mut vacated: Vec<_> = self.model.vacated.iter().map(|range| range.start).collect();
        vacated.sort_unstable();
        for block in blocks.iter_mut().filter(|block| self.is_loaded(block.members[0])) {
            block.is_changed = any_within(&vacated, &block.room)
                || block.members.iter().any(|&index| sections[index].is_resized());
        }
        blocks
    }

    /// The file ranges of the segments that an earlier edit added for tables.
    fn find_annex(&self, blocks: &[Block], mobility: &Mobility) -> Vec<Range<u64>> {
        let holds_only_tables = |range: &Range<u64>| {
            let inside = blocks.iter().filter(|block| encloses(range, &block.room));
            let is_table = |&index: &usize| self.is_loaded(index) && self.is_movable(mobility, index, true);
            let vacated = self.model.vacated.iter().filter(|vacated| encloses(range, vacated));
            let mut parts: Vec<_> = inside.clone().map(|block| &block.room).chain(vacated).collect();
            parts.sort_by_key(|part| part.start);
            let padding = self.model.size_of::<Addr>();
            let end = parts.iter().try_fold(range.start, |end, part| {
                (part.start <= end || end != range.start && part.start - end < padding)
                    .then_some(part.end.max(end))
            });
            end == Some(range.end) && inside.flat_map(|block| &block.members).all(is_table)
        };
        let loads: Vec<_> = self.model.loads().collect();
        let last = loads.iter().skip(1).rev().take(MAX_ANNEX_SEGMENTS).take_while(|load| {
            let Phdr { filesz, memsz, flags, .. } = load.header;
            filesz == memsz && filesz != 0 && !flags.contains(PF_X) && holds_only_tables(&load.file_range())
        });
        last.map(|load| load.file_range()).collect()
    }

    /// Where each of some sections would start if they were packed from `start` on, and where they would end.
    pub(super) fn packed(&self, members: &[usize], start: u64) -> (Vec<u64>, u64) {
        let mut end = start;
        let place = |&index: &usize| {
            let section = &self.model.sections[index];
            let offset = congruent(end, 0, alignment(section.header.addralign));
            end = offset.saturating_add(section.file_size());
            offset
        };
        (members.iter().map(place).collect(), end)
    }

    /// Packs a block from `start` on, within its segment.
    fn settle(&mut self, block: &Block, start: u64) {
        for (&index, offset) in block.members.iter().zip(self.packed(&block.members, start).0) {
            let section = &mut self.model.sections[index];
            section.header.addr = section.old.addr.wrapping_add(offset).wrapping_sub(section.old.offset);
            section.header.offset = offset;
        }
    }

    fn is_pinned(&self, block: &Block, mobility: &Mobility) -> bool {
        block.members.iter().any(|&index| self.is_loaded(index) && !self.is_movable(mobility, index, false))
    }

    /// Fits a changed block into its place or its segment and returns true, or marks it as homeless.
    fn refit(&mut self, blocks: &mut [Block], index: usize, mobility: &Mobility) -> Result<bool> {
        let (block, next) = (&blocks[index], blocks.get(index + 1));
        let (offsets, end) = self.packed(&block.members, block.room.start);
        let fits = end <= block.room.end || self.is_free(block.room.end..end, next)?;
        for (&member, offset) in block.members.iter().zip(offsets) {
            if (!fits || offset != self.model.sections[member].old.offset)
                && !self.is_movable(mobility, member, false)
            {
                refuse!(
                    "{} would have to move, and the program may rely on its address",
                    self.model.describe(member)
                );
            }
        }
        if fits {
            self.settle(block, block.room.start);
            blocks[index].room.end = end.max(blocks[index].room.end);
        } else if let Some(extension) = self.find_extension(block.members[0]) {
            self.choose_extension(extension);
            return Ok(true);
        }
        blocks[index].is_homeless = !fits;
        Ok(fits)
    }

    /// Whether a range that starts after one block, and before the `next`, is loaded and unused.
    fn is_free(&self, range: Range<u64>, next: Option<&Block>) -> Result<bool> {
        let with_last_used = range.start.saturating_sub(1)..range.end;
        let Some(load) = self.model.loads().find(|load| encloses(&load.file_range(), &with_last_used)) else {
            return Ok(false);
        };
        // With no section to say otherwise, zeros may be data unless they lie between read-only tables.
        let is_between_tables = !load.header.flags.contains(PF_W)
            && next.is_some_and(|next| next.room.start < load.file_range().end);
        Ok((self.model.is_described || is_between_tables)
            && next.is_none_or(|next| range.end <= next.room.start)
            && self.model.pieces.holds_only(range, FILLERS)?)
    }

    /// The segments that the new sections and these blocks need.
    fn loads_for<'b>(&self, homeless: impl Iterator<Item = &'b Block>) -> Vec<(Phdr, Vec<usize>)> {
        let sections = &self.model.sections;
        let load = |members: Vec<usize>| {
            let Shdr { flags: wanted, .. } = sections[members[0]].header;
            let mut flags = PF_R;
            flags.set(PF_W, wanted.contains(SHF_WRITE));
            flags.set(PF_X, wanted.contains(SHF_EXECINSTR));
            (Phdr { kind: PT_LOAD, flags, ..Phdr::default() }, members)
        };
        let is_note =
            |&index: &usize| sections[index].header.kind == SHT_NOTE && sections[index].header.addr == 0;
        let (notes, own): (Vec<_>, Vec<_>) = self.new_sections().partition(is_note);
        let tables =
            homeless.flat_map(|block| block.members.iter().copied()).filter(|&index| self.is_loaded(index));
        let is_writable = |&index: &usize| sections[index].header.flags.contains(SHF_WRITE);
        let (writable, read_only): (Vec<_>, Vec<_>) = notes.into_iter().chain(tables).partition(is_writable);
        let groups = own.into_iter().map(|index| vec![index]).chain([read_only, writable]);
        groups.filter(|members| !members.is_empty()).map(load).collect()
    }

    /// Plans the new segments, and makes room for their headers.
    fn grow_program_headers(&mut self, blocks: &mut [Block], mobility: &Mobility) -> Result<()> {
        self.new_loads = self.loads_for(blocks.iter().filter(|block| block.is_homeless));
        let table = blocks.iter().position(|block| block.members == [self.program_headers]);
        let Some(table) = table.filter(|_| self.is_loaded(self.program_headers)) else { return Ok(()) };

        // Core dumps keep only a program's first page, so the notes stay there if they can.
        for keeps_notes in [true, false] {
            let mut count = self.new_loads.len();
            while let Some(moves) = self.make_way(blocks, table, count, keeps_notes, mobility)? {
                let evicted =
                    moves.iter().filter(|(_, offset)| offset.is_none()).map(|&(index, _)| &blocks[index]);
                let loads = self.loads_for(evicted.chain(blocks.iter().filter(|block| block.is_homeless)));
                if loads.len() > count {
                    count = loads.len();
                    continue;
                }
                self.new_loads = loads;
                for (index, offset) in moves {
                    offset.into_iter().for_each(|offset| self.settle(&blocks[index], offset));
                    blocks[index].is_homeless = offset.is_none();
                }
                return Ok(());
            }
        }
        self.lead_with_headers()
    }

    /// What must move for the headers of `added` more segments, unless something that cannot is in the way.
    fn make_way(
        &self,
        blocks: &[Block],
        table: usize,
        added: usize,
        keeps_notes: bool,
        mobility: &Mobility,
    ) -> Result<Option<Moves>> {
        let size = (self.model.segments.len() + added) as u64 * self.model.size_of::<Phdr>();
        let (mut wanted, mut cleared) = (blocks[table].room.start + size, blocks[table].room.end);
        let limit = self.model.header_load().map_or(0, |load| load.file_range().end);
        let mut moves = Moves::new();
        for index in table + 1.. {
            let next = blocks.get(index);
            let gap = cleared..next.map_or(wanted, |next| next.room.start.min(wanted));
            if wanted > limit || !gap.is_empty() && !self.is_free(gap, next)? {
                return Ok(None);
            }
            let Some(block) = next.filter(|next| next.room.start < wanted) else { break };
            cleared = block.room.end;
            if block.is_homeless {
                continue;
            } else if self.is_pinned(block, mobility) {
                return Ok(None);
            }
            let first = &self.model.sections[block.members[0]];
            let is_small =
                matches!(first.old.kind, SHT_NOTE | SHT_PROGBITS | SHT_MIPS_ABIFLAGS | SHT_MIPS_REGINFO);
            if keeps_notes && is_small && first.is_allocated() {
                moves.push((index, Some(wanted)));
                wanted = self.packed(&block.members, wanted).1;
            } else {
                moves.push((index, None));
            }
        }
        Ok(Some(moves))
    }

    /// Grows the first segment downward for the headers, as only a program with fixed addresses allows.
    fn lead_with_headers(&mut self) -> Result<()> {
        let model = &self.model;
        let size = model.size_of::<Ehdr>()
            + (model.segments.len() + self.new_loads.len()) as u64 * model.size_of::<Phdr>();
        let lead = congruent(size, 0, self.load_alignment().max(MIN_PAGE));
        let has_room_below = |first: Phdr| {
            first.offset == 0
                && first.vaddr.min(first.paddr).checked_sub(lead).is_some_and(|low| low >= LOWEST_ADDRESS)
        };
        let first = model.loads().next().filter(|first| first.file_range().contains(&model.header.phoff));
        if model.header.kind != ET_EXEC || !first.is_some_and(|first| has_room_below(first.header)) {
            refuse!("there is no room for another program header: code or data comes right after them");
        }
        self.lead = lead;
        Ok(())
    }

    /// The page size that the file was linked for.
    pub(super) fn load_alignment(&self) -> u64 {
        self.model.loads().map(|load| alignment(load.header.align)).max().unwrap_or(1)
    }
}
