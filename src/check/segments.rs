//! Program headers, and whether they load what the sections describe.

use alloc::vec::Vec;

use super::Rule;
use super::checker::{Checker, fits, is_alignment, require};
use super::place::At;
use crate::read::{Section, Segment};
use crate::spec::*;

/// The kinds of which a loader heeds just one.
const SINGLE: [SegmentKind; 6] = [PT_INTERP, PT_PHDR, PT_DYNAMIC, PT_TLS, PT_GNU_STACK, PT_GNU_EH_FRAME];

impl<'a> Checker<'a> {
    pub(super) fn segments(&mut self) {
        for segment in self.each_segment().filter(|segment| segment.kind != PT_NULL) {
            self.segment_extent(&segment);
        }
        if self.is_hollow {
            return;
        }
        if self.section_of_kind(SHT_NOTE).is_none()
            && self.elf.sections().is_ok()
            && let Some(segment) = self.segment_of_kind(PT_NOTE)
            && let Some(error) = self.elf.notes().find_map(Result::err)
        {
            self.add_error(Rule::Note, &error, segment.at(Phdr::P_FILESZ));
        }
        if !self.is_linked || self.loads().is_empty() {
            return;
        }
        let loads_are_apart = self.segment_order();
        self.entry();
        // Firmware overlays give several sections one address.
        if loads_are_apart {
            self.each_segment().for_each(|segment| self.segment_is_loaded(&segment));
            let tls = self.segment_of_kind(PT_TLS);
            let loaded =
                self.each_section().filter(|section| section.flags.contains(SHF_ALLOC) && section.size != 0);
            loaded.for_each(|section| self.section_is_loaded(&section, tls));
        }
    }

    fn segment_extent(&mut self, segment: &Segment<'a>) {
        let Phdr { kind, offset, vaddr, filesz, memsz, align, .. } = **segment;
        let is_aligned = is_alignment(align);
        require!(self, Alignment, is_aligned, segment.at(Phdr::P_ALIGN), "{align} is not a power of two");
        let wraps = memsz != 0 && !fits(vaddr, memsz - 1, self.elf.class().max_address());
        require!(
            self,
            Bounds,
            !wraps,
            segment.at(Phdr::P_MEMSZ),
            "{memsz} bytes at {vaddr:#x} run past the last address"
        );
        if self.is_hollow {
            return;
        }
        self.read(Rule::Bounds, segment.check_extent(), segment.at(Phdr::P_FILESZ));
        if matches!(kind, PT_LOAD | PT_TLS) {
            require!(
                self,
                Mapping,
                filesz <= memsz,
                segment.at(Phdr::P_FILESZ),
                "{filesz} is more than p_memsz ({memsz})"
            );
        }
        if kind == PT_LOAD && is_aligned && self.is_linked {
            let agree = vaddr.wrapping_sub(offset).is_multiple_of(align.max(1));
            let place = segment.at(Phdr::P_OFFSET);
            require!(
                self,
                Alignment,
                agree,
                place,
                "{offset:#x} and the address {vaddr:#x} differ modulo {align:#x}"
            );
        }
    }

    /// Gives whether the loadable segments are apart.
    fn segment_order(&mut self) -> bool {
        for kind in SINGLE {
            for extra in self.each_segment().filter(|segment| segment.kind == kind).skip(1) {
                self.add(Rule::SegmentOrder, extra.at(Phdr::P_TYPE), format_args!("a second {kind} segment"));
            }
        }
        let is_dynamic = self.segment_of_kind(PT_DYNAMIC).is_some();
        let overlaps = self.loads().windows(2).filter(|pair| pair[0].contains(pair[1].vaddr));
        let overlaps: Vec<_> = overlaps.map(|pair| (pair[0], pair[1])).collect();
        for (before, load) in &overlaps {
            // An overlay is stored at one address and runs at another.
            let is_overlay = !is_dynamic && (load.paddr != load.vaddr || before.paddr != before.vaddr);
            let (vaddr, other) = (load.vaddr, before.index());
            require!(
                self,
                SegmentOrder,
                is_overlay,
                load.at(Phdr::P_VADDR),
                "{vaddr:#x} is within segment {other}"
            );
        }
        // The dynamic loader reserves from the first segment to the last. Firmware is ordered by load address.
        if is_dynamic {
            let loads = self.each_segment().filter(|segment| segment.kind == PT_LOAD);
            for (before, load) in loads.clone().zip(loads.skip(1)) {
                let (vaddr, place) = (load.vaddr, load.at(Phdr::P_VADDR));
                require!(
                    self,
                    SegmentOrder,
                    before.vaddr <= vaddr,
                    place,
                    "{vaddr:#x} is below the segment before it"
                );
            }
        }
        // glibc learns the load address from `PT_PHDR`, and uses it for the headers that follow.
        if let Some(phdr) = self.segment_of_kind(PT_PHDR) {
            let mut earlier = self.each_segment().take(phdr.index() as usize);
            let is_early = !earlier.any(|segment| matches!(segment.kind, PT_LOAD | PT_INTERP | PT_DYNAMIC));
            require!(
                self,
                SegmentOrder,
                is_early,
                phdr.at(Phdr::P_TYPE),
                "PT_PHDR must precede what is loaded"
            );
            let (offset, phoff) = (phdr.offset, self.elf.header().phoff);
            require!(
                self,
                Mapping,
                offset == phoff,
                phdr.at(Phdr::P_OFFSET),
                "{offset:#x} is not e_phoff ({phoff:#x})"
            );
        }
        overlaps.is_empty()
    }

    fn entry(&mut self) {
        let (elf, entry) = (self.elf, self.elf.header().entry);
        let interpreter = self.segment_of_kind(PT_INTERP);
        if let Some(segment) = interpreter
            && let Ok(path) = segment.data()
        {
            let is_path = matches!(path, [1..=255, .., 0]);
            require!(
                self,
                Entry,
                is_path,
                segment.at(Phdr::P_FILESZ),
                "the loader's path is empty or lacks its NUL"
            );
        }
        // Old linkers gave libraries a meaningless entry, and a file of data has none.
        if entry == 0 || elf.kind() == ET_DYN && interpreter.is_none() {
            return;
        }
        let is_descriptor = elf.machine() == EM_PPC64 && elf.header().flags & EF_PPC64_ABI != EF_PPC64_ABI_V2;
        let runs = |load: &Segment| load.flags.contains(PF_X) || is_descriptor;
        // A kernel starts at a physical address.
        let holds = |load: &Segment| load.contains(entry) || entry.wrapping_sub(load.paddr) < load.memsz;
        let starts = self.loads().iter().any(|load| holds(load) && runs(load));
        require!(self, Entry, starts, elf.at(Ehdr::E_ENTRY), "{entry:#x} is not in an executable segment");
    }

    /// The segments that are read from memory must be there.
    fn segment_is_loaded(&mut self, segment: &Segment<'a>) {
        let Phdr { kind, vaddr, offset, filesz, memsz, .. } = **segment;
        let place = segment.at(Phdr::P_VADDR);
        match kind {
            PT_PHDR | PT_DYNAMIC | PT_TLS | PT_GNU_EH_FRAME | PT_GNU_PROPERTY if filesz != 0 => {
                let is_loaded =
                    self.load_of(vaddr, filesz).is_some_and(|load| load.offset_of(vaddr) == Some(offset));
                require!(
                    self,
                    Mapping,
                    is_loaded,
                    place,
                    "no segment loads the {filesz} bytes of {kind} at {vaddr:#x}"
                );
            }
            // Linkers round its end up to a page, past that of its segment.
            PT_GNU_RELRO if memsz != 0 => {
                let is_loaded = self.load_of(vaddr, 1).is_some()
                    || self.load_of(vaddr.saturating_add(filesz / 2), 1).is_some();
                require!(self, Mapping, is_loaded, place, "no segment loads {vaddr:#x}");
            }
            _ => {}
        }
    }

    fn section_is_loaded(&mut self, section: &Section<'a>, tls: Option<Segment<'a>>) {
        let Shdr { addr, size, offset, flags, kind, .. } = **section;
        let place = section.at(Shdr::SH_ADDR);
        if flags.contains(SHF_TLS) {
            let holds =
                |tls: Segment| addr.checked_sub(tls.vaddr).is_some_and(|start| fits(start, size, tls.memsz));
            require!(
                self,
                ThreadLocal,
                tls.is_some_and(holds),
                place,
                "PT_TLS does not hold its {size} bytes at {addr:#x}"
            );
        }
        let load = self.load_of(addr, size).copied();
        // Linker scripts leave such sections out of the segments on purpose, and `.tbss` takes no room.
        if kind == SHT_NOBITS && (load.is_none() || flags.contains(SHF_TLS)) {
            return;
        }
        let Some(load) = load else {
            return self.add(
                Rule::Mapping,
                place,
                format_args!("no segment loads its {size} bytes at {addr:#x}"),
            );
        };
        let index = load.index();
        if kind != SHT_NOBITS {
            let is_loaded =
                load.offset_of(addr) == Some(offset) && fits(addr - load.vaddr, size, load.filesz);
            let place = section.at(Shdr::SH_OFFSET);
            require!(
                self,
                Mapping,
                is_loaded,
                place,
                "segment {index} does not load {addr:#x} from {offset:#x}"
            );
        }
        let place = section.at(Shdr::SH_FLAGS);
        let can_run = load.flags.contains(PF_X) || !flags.contains(SHF_EXECINSTR);
        require!(self, Mapping, can_run, place, "it holds code, but segment {index} is not executable");
        let can_write = load.flags.contains(PF_W) || flags & (SHF_WRITE | SHF_TLS) != SHF_WRITE;
        require!(self, Mapping, can_write, place, "it is writable, but segment {index} is not");
    }
}
