//! Places in the file.
//!
//! The old file is cut into *clusters* of overlapping parts. A cluster that is one section can change size.
//! Any other is rigid, and moves only as a whole and only by a multiple of its alignment. The bytes between
//! clusters, and after the last, go along.

use alloc::vec::Vec;
use core::ops::Range;

use super::parts::{Owner, Part, clusters};
use super::{Layout, MIN_PAGE, alignment, any_within, congruent};
use crate::edit::editor::error::{Result, refuse};
use crate::edit::editor::model::{Segment, encloses, extent};
use crate::spec::*;

/// How much padding an edit may add, beyond the size of the file.
const MAX_PADDING: u64 = 64 << 20;

/// Where the bytes of the old file go.
#[derive(Default)]
pub(super) struct Placement {
    /// Ranges, each with its new offset.
    pub copies: Vec<(Range<u64>, u64)>,
    /// The unchanged sections that are not where one of those ranges takes them.
    pub moved: Vec<usize>,
    pub size: u64,
    padding: u64,
}

impl Placement {
    fn skip_to(&mut self, offset: u64) {
        self.padding = self.padding.saturating_add(offset - self.size);
        self.size = offset;
    }

    fn copy(&mut self, range: Range<u64>) {
        let offset = self.size;
        self.size = offset.saturating_add(range.end - range.start);
        self.copies.push((range, offset));
    }
}

impl Layout<'_> {
    pub(super) fn assign_offsets(&mut self) -> Result<Placement> {
        self.size_tables();
        self.evict_broken_groups();
        let parts = self.parts();
        self.check_overlaps(&parts)?;
        let clusters = clusters(&parts);
        let mut placement = Placement::default();
        placement.skip_to(self.lead);
        for cluster in clusters.iter().filter(|cluster| cluster.len() > 1) {
            self.evict_outgrown(cluster);
        }
        self.vacate_changed();

        // New segments follow the old ones, and new sections come before their headers.
        let is_load =
            |part: &Part| matches!(part.owner, Owner::Segment(index) if self.model.segments[index].is_load());
        let last_load = clusters.iter().rposition(|cluster| cluster.iter().any(is_load)).unwrap_or(0);
        let headers = Owner::Section(self.section_headers);
        let is_headers = |cluster: &&[Part]| matches!(cluster, [only] if only.owner == headers);
        let tail =
            clusters.iter().position(is_headers).filter(|&at| at > last_load).unwrap_or(clusters.len());

        let (mut old_end, mut shifts, mut loads) = (0, Vec::new(), Vec::new());
        let mut is_displaced = false;
        for (number, cluster) in clusters.iter().enumerate() {
            let range = cluster[0].range.start..cluster.iter().map(|part| part.range.end).max().unwrap_or(0);
            let shift = self.place_cluster(cluster, old_end..range.start, range.clone(), &mut placement)?;
            is_displaced |= shift != 0;
            if number == 0 || cluster.iter().any(|part| matches!(part.owner, Owner::Segment(_))) {
                shifts.push((range.start, shift));
            }
            old_end = range.end;
            if let Some(extension) = self.extension.filter(|extension| extension.is_in(&range)) {
                self.place_extension(extension, shift, &mut placement);
            }
            if number == last_load {
                loads = self.place_new_loads(&mut placement)?;
            }
            if number + 1 == tail {
                self.place_homeless(&mut placement);
            }
        }
        if placement.size > old_end && placement.size - 1 > self.model.encoding.class().max_address() {
            refuse!("an ELF32 file can hold 4 GiB, and this one would have {} bytes", placement.size);
        }
        placement.copy(old_end..self.model.elf.size());
        if is_displaced || placement.size != self.model.elf.size() {
            self.model.check_headers()?;
        }
        if placement.padding > self.model.elf.size().saturating_add(MAX_PADDING) {
            refuse!("the file's alignments would take {} bytes of padding", placement.padding);
        }
        let headers = &self.model.sections[self.program_headers];
        if self.extension.is_some() && self.lead == 0 && headers.header.offset != headers.old.offset {
            refuse!("the dynamic section has no room to grow in RELRO without moving the program headers");
        }
        self.shift_empty_parts(&shifts);
        self.extension.into_iter().for_each(|extension| self.shorten_padding(extension));
        self.insert_loads(loads);
        Ok(placement)
    }

    /// Sends all the sections of an unloaded segment to the end of the file if they no longer fill it.
    fn evict_broken_groups(&mut self) {
        let sections = &self.model.sections;
        let mut changes: Vec<_> = self.model.vacated.iter().map(|range| range.start).collect();
        let resized = sections.iter().filter(|section| section.is_resized() && !section.home().is_empty());
        changes.extend(resized.map(|section| section.old.offset));
        changes.sort_unstable();
        let followed = self.model.segments.iter().filter_map(Segment::followed);
        let mut groups: Vec<_> = followed.filter(|range| any_within(&changes, range)).cloned().collect();
        groups.sort_by_key(|range| range.start);
        let mut done = 0;
        for range in groups {
            let unseen = done.clamp(range.start, range.end)..range.end;
            let members = self.section_order.within(&self.model.sections, &unseen);
            if members.len() > 1 && !self.is_loaded(members[0]) {
                members.iter().for_each(|&index| self.model.sections[index].is_homeless = true);
            }
            done = done.max(range.end);
        }
    }

    fn evict_outgrown(&mut self, cluster: &[Part]) {
        for part in cluster {
            if let Owner::Section(index) = part.owner
                && !self.is_loaded(index)
            {
                let section = &mut self.model.sections[index];
                let is_misaligned = section.header.addralign != section.old.addralign
                    && !section.old.offset.is_multiple_of(alignment(section.header.addralign));
                section.is_homeless |=
                    is_misaligned || section.file_size() > part.range.end - part.range.start;
            }
        }
    }

    /// Clears the old places of the sections that change size or move.
    fn vacate_changed(&mut self) {
        for (index, section) in self.model.sections.iter().enumerate() {
            // The program may name these by their old addresses in a way that was not found.
            let stays_behind = section.is_homeless && section.old.kind == SHT_DYNAMIC
                || index == self.program_headers && self.lead != 0;
            if !stays_behind
                && (section.is_homeless
                    || section.is_resized()
                    || section.header.offset != section.old.offset)
            {
                self.model.vacated.push(section.home());
            }
        }
    }

    /// Places a cluster and the gap before it, and returns how far it moved.
    fn place_cluster(
        &mut self,
        cluster: &[Part],
        gap: Range<u64>,
        range: Range<u64>,
        placement: &mut Placement,
    ) -> Result<u64> {
        if cluster.iter().all(|part| part.owner == Owner::Nobody) {
            if !self.model.is_zero(gap.clone())? {
                placement.copy(gap);
            }
            return Ok(0);
        }
        let alone =
            if let [Part { owner: Owner::Section(index), .. }] = cluster { Some(*index) } else { None };
        let (mut like, mut step) = (range.start, cluster.iter().map(|part| part.step).max().unwrap_or(1));
        if let Some(section) = alone.map(|index| &self.model.sections[index])
            && section.header.addralign != section.old.addralign
        {
            (like, step) = (0, alignment(section.header.addralign).min(MIN_PAGE));
        }

        let gap_size = gap.end - gap.start;
        let lead = self.extension.filter(|extension| extension.is_in(&range)).map_or(0, |it| it.lead());
        if lead != 0 {
            if !self.model.is_zero(gap.clone())? {
                placement.copy(gap);
            }
            placement.skip_to(congruent(placement.size.saturating_add(lead), like, step));
        } else if range.start == 0 || placement.size == gap.start && congruent(gap.end, like, step) == gap.end
        {
            placement.copy(gap);
        } else if self.model.is_zero(gap.clone())? {
            // The padding that alignment explains is worked out anew, so that it does not pile up.
            placement
                .skip_to(congruent(placement.size, like, step).saturating_add(gap_size - gap_size % step));
        } else {
            placement.skip_to(congruent(placement.size.saturating_add(gap_size), like, step) - gap_size);
            placement.copy(gap);
        }

        let shift = placement.size.wrapping_sub(range.start);
        if let Some(index) = alone {
            self.put(index, placement.size, placement);
            return Ok(shift);
        }
        placement.copy(range);
        for part in cluster {
            match part.owner {
                Owner::Section(index) if !self.model.sections[index].is_homeless => {
                    let section = &mut self.model.sections[index];
                    placement.moved.extend(
                        (section.header.offset != section.old.offset && section.bytes.is_none())
                            .then_some(index),
                    );
                    section.header.offset = section.header.offset.wrapping_add(shift);
                }
                Owner::Segment(index) => {
                    let header = &mut self.model.segments[index].header;
                    header.offset = header.offset.wrapping_add(shift);
                }
                _ => {}
            }
        }
        Ok(shift)
    }

    /// Puts a section at the end of the file so far.
    fn put(&mut self, index: usize, offset: u64, placement: &mut Placement) {
        let section = &mut self.model.sections[index];
        section.header.offset = offset;
        placement.skip_to(offset);
        placement.size = offset.saturating_add(section.file_size());
        placement.moved.extend((section.bytes.is_none() && !section.is_resized()).then_some(index));
    }

    fn place_homeless(&mut self, placement: &mut Placement) {
        let sections = &self.model.sections;
        let mut homeless: Vec<_> = (0..sections.len())
            .filter(|&index| sections[index].is_homeless && !self.is_loaded(index))
            .collect();
        homeless.sort_by_key(|&index| {
            (index == self.section_headers, sections[index].old.kind == SHT_NULL, sections[index].old.offset)
        });
        for index in homeless {
            let align = alignment(self.model.sections[index].header.addralign).min(MIN_PAGE);
            self.put(index, congruent(placement.size, 0, align), placement);
        }
    }

    fn place_new_loads(&mut self, placement: &mut Placement) -> Result<Vec<Phdr>> {
        let Some(top) = self.model.loads().max_by_key(|load| load.addresses().end) else {
            return Ok(Vec::new());
        };
        let (mut used, physical) = (top.addresses().end, top.header.paddr.wrapping_sub(top.header.vaddr));
        let (linked_for, limit) = (self.load_alignment(), self.model.encoding.class().max_address());
        let page = linked_for.max(self.model.target().page_size);
        let mut loads = Vec::new();
        for (load, members) in core::mem::take(&mut self.new_loads) {
            let headers = || members.iter().map(|&index| self.model.sections[index].header);
            let widest = headers().map(|header| alignment(header.addralign)).max().unwrap_or(1);
            let align = linked_for.max(widest);
            let wanted = &self.model.sections[members[0]];
            let wanted =
                (wanted.old.kind == SHT_NULL).then_some(wanted.header.addr).filter(|&addr| addr != 0);
            let offset = wanted
                .map_or(congruent(placement.size, 0, widest), |addr| congruent(placement.size, addr, align));
            let vaddr = wanted.unwrap_or(congruent(congruent(used, 0, page), offset, page.max(widest)));

            for (&index, at) in members.iter().zip(self.packed(&members, offset).0) {
                self.put(index, at, placement);
                self.model.sections[index].header.addr = vaddr.wrapping_add(at - offset);
            }
            let size = placement.size - offset;
            if !encloses(&(0..limit - 1), &extent(vaddr, size)) {
                refuse!("no addresses are left for a new segment");
            }
            used = used.max(vaddr + size);
            let paddr = wanted.unwrap_or(vaddr.wrapping_add(physical) & limit);
            loads.push(Phdr { offset, vaddr, paddr, filesz: size, memsz: size, align, ..load });
        }
        Ok(loads)
    }

    /// Moves what has no bytes along with the segment before it.
    fn shift_empty_parts(&mut self, shifts: &[(u64, u64)]) {
        let shifted = |offset: u64| {
            let before = shifts.partition_point(|&(start, _)| start <= offset);
            offset.wrapping_add(shifts[..before].last().map_or(0, |&(_, shift)| shift))
        };
        if self.model.is_hollow {
            return;
        }
        for index in 0..self.program_headers {
            if !self.has_place(index) && self.model.sections[index].old.kind != SHT_NULL {
                let header = &mut self.model.sections[index].header;
                header.offset = shifted(header.offset);
            }
        }
        for Segment { header, .. } in &mut self.model.segments {
            if header.filesz == 0 && header.offset != 0 {
                header.offset = shifted(header.offset);
            }
        }
    }

    /// Adds the new segments' headers, in the order of their addresses, and extends the first by the lead.
    fn insert_loads(&mut self, loads: Vec<Phdr>) {
        let (lead, header_size) = (self.lead, self.model.size_of::<Ehdr>());
        if let Some(Segment { header: first, .. }) =
            self.model.segments.iter_mut().find(|s| lead != 0 && s.is_load())
        {
            (first.offset, first.vaddr, first.paddr) = (0, first.vaddr - lead, first.paddr - lead);
            (first.filesz, first.memsz) =
                (first.filesz.saturating_add(lead), first.memsz.saturating_add(lead));
            let table = &mut self.model.sections[self.program_headers].header;
            (table.offset, table.addr) = (header_size, first.vaddr + header_size);
        }
        loads.into_iter().for_each(|load| self.model.insert_load(Segment::new(load)));
    }
}
