//! Keeping a dynamic section that grows inside RELRO.
//!
//! lld leaves it no spare entries, and loaders honour only one `PT_GNU_RELRO`. But they protect whole pages. The
//! first has room before RELRO starts, and with lld and mold the last has room after its segment's bytes.
//! A file that is linked for larger pages has whole ones to spare below.

use core::ops::Range;

use super::offsets::Placement;
use super::{Layout, MIN_PAGE, alignment, congruent};
use crate::edit::editor::model::{Model, Section, Segment, encloses, extent, overlap};
use crate::spec::*;

/// The section of zeros with which lld and mold fill the last page.
pub(in crate::edit::editor) const RELRO_PADDING: &str = ".relro_padding";

/// A place for the dynamic section at one end of its segment.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub section: usize,
    pub address: u64,
    /// The segment before the edit.
    load: Phdr,
    padding: Option<usize>,
}

impl Extension {
    /// Whether the segment is in this range of the old file.
    pub fn is_in(&self, range: &Range<u64>) -> bool {
        encloses(range, &extent(self.load.offset, self.load.filesz))
    }

    /// How far the segment grows downward.
    pub fn lead(&self) -> u64 {
        self.load.vaddr.saturating_sub(self.address)
    }
}

impl Model<'_> {
    /// The addresses that the loader makes read-only, if a section is among them.
    pub(super) fn protected_pages(&self, section: &Shdr) -> Option<Range<u64>> {
        let relro = self.segment(PT_GNU_RELRO)?.addresses();
        let protected = relro.start..relro.end / MIN_PAGE * MIN_PAGE;
        encloses(&protected, &extent(section.addr, section.size)).then_some(protected)
    }
}

impl Layout<'_> {
    /// Finds such a place for a section, if it is the dynamic one and there is room.
    pub(super) fn find_extension(&self, index: usize) -> Option<Extension> {
        let (model, section) = (&self.model, &self.model.sections[index]);
        let protected = model.protected_pages(&section.old).filter(|_| section.old.kind == SHT_DYNAMIC)?;
        let load = model.loads().find(|load| encloses(&load.file_range(), &section.home()))?;
        let is_protected = protected.start == load.header.vaddr
            && section.old.addr.wrapping_sub(load.header.vaddr) == section.old.offset - load.header.offset;
        let is_apart = load.header.offset >= model.size_of::<Ehdr>()
            && load.file_range().end <= model.elf.size()
            && model.header_load().is_none_or(|headers| !overlap(&headers.file_range(), &load.file_range()));
        if !is_protected || !is_apart {
            return None;
        }
        self.room_above(index, load, protected.end).or_else(|| self.room_below(index, load))
    }

    fn room_above(&self, index: usize, load: &Segment, limit: u64) -> Option<Extension> {
        let (section, old_end) = (&self.model.sections[index], load.file_range().end);
        let filled = extent(load.header.vaddr, load.header.filesz).end;
        let address = match section.home().end == old_end {
            true => section.old.addr,
            false => congruent(filled, 0, alignment(section.old.addralign)),
        };
        let end = extent(address, section.file_size()).end;
        let padding = self.model.elf.section(RELRO_PADDING).ok()?.filter(|padding| {
            padding.kind == SHT_NOBITS && extent(padding.addr, padding.size).contains(&end)
        });
        let padding = padding.map(|padding| padding.index() as usize);
        let has_room = end.max(load.addresses().end) <= limit
            && self.can_extend(load, old_end, &(filled..limit), padding)
            // With no section to tell, zeros that are copied to are data, and others are padding.
            && (self.model.is_described || !self.model.is_relocated(&(filled..limit)));
        has_room.then_some(Extension { section: index, address, load: load.header, padding })
    }

    fn room_below(&self, index: usize, load: &Segment) -> Option<Extension> {
        let (section, Phdr { offset, vaddr, paddr, .. }) = (&self.model.sections[index], load.header);
        let end = if section.old.offset == offset { vaddr + section.old.size } else { vaddr };
        let address = end.checked_sub(section.file_size())? & !(alignment(section.old.addralign) - 1);
        let page = vaddr & !(self.load_alignment().max(MIN_PAGE) - 1);
        let is_shared = |other: &Segment| overlap(&other.addresses(), &(page..vaddr));
        let page = if self.model.loads().any(is_shared) { vaddr & !(MIN_PAGE - 1) } else { page };
        let has_room = (page..vaddr).contains(&address)
            && vaddr - address <= paddr
            && self.can_extend(load, offset, &(page..vaddr), None);
        has_room.then_some(Extension { section: index, address, load: load.header, padding: None })
    }

    /// Whether the file can be parted at an `edge` of a segment, and only padding has the `spare` addresses.
    fn can_extend(&self, load: &Segment, edge: u64, spare: &Range<u64>, padding: Option<usize>) -> bool {
        let crosses = |range: Range<u64>| range.start < edge && edge < range.end;
        let is_in_the_way = |(index, section): (usize, &Section)| {
            let Shdr { addr, size, flags, .. } = section.old;
            let takes_memory =
                flags.contains(SHF_ALLOC) && !flags.contains(SHF_TLS) && Some(index) != padding;
            crosses(section.home()) || takes_memory && overlap(&extent(addr, size), spare)
        };
        let collides = |other: &Segment| {
            crosses(other.file_range())
                && (other.header.kind, other.header.vaddr) != (PT_GNU_RELRO, load.header.vaddr)
                || other.is_load() && other.header != load.header && overlap(&other.addresses(), spare)
        };
        !self.model.sections.iter().enumerate().any(is_in_the_way)
            && !self.model.segments.iter().any(collides)
            && !self.model.vacated.iter().cloned().any(crosses)
    }

    /// Settles on a place. BOLT lets RELRO claim the next segment's bytes, which would tie the two together.
    pub(super) fn choose_extension(&mut self, extension: Extension) {
        for Segment { header, .. } in &mut self.model.segments {
            if header.kind == PT_GNU_RELRO && header.vaddr == extension.load.vaddr {
                header.filesz = header.filesz.min(extension.load.filesz);
            }
        }
        self.extension = Some(extension);
    }

    /// Extends the segment, which has just been moved by `shift`, and RELRO to take in the section.
    pub(super) fn place_extension(&mut self, extension: Extension, shift: u64, placement: &mut Placement) {
        let (Extension { section, address, load, .. }, lead) = (extension, extension.lead());
        let (start, offset) = (load.vaddr - lead, load.offset.wrapping_add(shift).wrapping_sub(lead));
        let section = &mut self.model.sections[section];
        section.header.addr = address;
        section.header.offset = offset.saturating_add(address - start);
        let size = address - start + section.file_size();
        placement.size = placement.size.max(offset.saturating_add(size));

        for Segment { header, .. } in &mut self.model.segments {
            if matches!(header.kind, PT_LOAD | PT_GNU_RELRO) && header.vaddr == load.vaddr {
                (header.offset, header.vaddr, header.paddr) =
                    (offset, start, header.paddr.saturating_sub(lead));
                header.filesz = header.filesz.saturating_add(lead).max(size);
                header.memsz = header.memsz.saturating_add(lead).max(size);
            }
        }
    }

    /// Makes the padding start after the section.
    pub(super) fn shorten_padding(&mut self, extension: Extension) {
        let Shdr { addr, offset, size, .. } = self.model.sections[extension.section].header;
        if let Some(index) = extension.padding {
            let padding = &mut self.model.sections[index].header;
            padding.size = extent(padding.addr, padding.size).end.saturating_sub(addr + size);
            (padding.addr, padding.offset, padding.addralign) = (addr + size, offset.saturating_add(size), 1);
        }
    }
}
