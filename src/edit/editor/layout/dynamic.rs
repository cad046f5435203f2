//! What a move of the dynamic section would break.
//!
//! Loaders and debuggers find the section through its headers, and those follow it. A module's own code finds it as
//! `_DYNAMIC`, an address that the linker has built into instructions and pointers. A copy left there would not do:
//! the loader fills in `DT_DEBUG`, and glibc adds the load address to the pointers, only in the table that it uses.

use alloc::vec::Vec;

use super::Layout;
use super::instructions::{self, Search};
use crate::edit::editor::error::{Result, refuse};
use crate::edit::editor::model::{Model, Ranges, encode, extent};
use crate::edit::editor::sections::is_structural;
use crate::field::{Record, Words};
use crate::spec::*;

/// How much of a segment is searched at once, and how much of that again with the next part.
const STEP: u64 = 1 << 20;
const OVERLAP: u64 = 8 << 10;
/// musl starts every program by taking the address of `_DYNAMIC`, which only a static PIE goes on to use.
const START_UP_CODE: u64 = 32;
/// Code that takes the addresses of both ends of an array does so within this distance.
const NEARBY: u64 = 256;

const WAY_OUT: &str = "allow-dynamic-move overrides this";

impl Layout<'_> {
    /// Refuses the place that the dynamic section has been given, if the program would suffer from it.
    pub(super) fn check_dynamic_move(&self) -> Result<()> {
        let model = &self.model;
        let Some(index) = model.of_kind(SHT_DYNAMIC).next() else { return Ok(()) };
        let section = &model.sections[index];
        if !section.is_homeless || self.extension.is_some_and(|it| it.address == section.old.addr) {
            return Ok(());
        } else if self.extension.is_none() && model.protected_pages(&section.old).is_some() {
            refuse!(
                "the dynamic section has no room to grow in RELRO, and outside it would stay writable; {WAY_OUT}"
            );
        } else if let Some(place) = model.find_mention(&section.old)? {
            refuse!(
                "the dynamic section would have to move, and the program names `_DYNAMIC` at {place:#x}; {WAY_OUT}"
            );
        }
        Ok(())
    }

    /// The new bytes, by their old offset, for the word of the GOT that holds the dynamic section's address.
    pub(super) fn follow_with_got(&self) -> Result<Vec<(u64, Vec<u8>)>> {
        let model = &self.model;
        let dynamic = model.of_kind(SHT_DYNAMIC).next().map(|index| &model.sections[index]);
        let Some(moved) = dynamic.filter(|it| it.header.addr != it.old.addr) else { return Ok(Vec::new()) };
        let word = encode([Addr { value: moved.header.addr }], model.encoding)?;
        Ok(model.got_headers(moved.old.addr)?.into_iter().map(|offset| (offset, word.clone())).collect())
    }
}

impl Model<'_> {
    fn address_of(&self, section: &str) -> Option<u64> {
        Some(self.elf.section(section).ok()??.addr)
    }

    /// The file offsets of the first words of the GOT, of those that hold `value`. ABIs differ on where it starts.
    fn got_headers(&self, value: u64) -> Result<Vec<u64>> {
        let dynamic = self.elf.dynamic()?;
        let own = dynamic.value(DT_PPC_GOT).filter(|_| self.header.machine == EM_PPC);
        let starts = [dynamic.value(DT_PLTGOT), own, self.address_of(".got"), self.address_of(".got.plt")];
        let holds_value = |&offset: &u64| {
            let bytes = self.elf.bytes(offset, self.size_of::<Addr>());
            bytes.and_then(|bytes| Addr::decode(bytes, self.encoding)).is_ok_and(|word| word.value == value)
        };
        let offsets = starts.into_iter().filter_map(|start| self.elf.address_to_offset(start?).ok()?);
        Ok(offsets.filter(holds_value).collect())
    }

    /// The address of an instruction or a pointer that leads to the dynamic section.
    fn find_mention(&self, table: &Shdr) -> Result<Option<u64>> {
        let loaded = self.loads().fold(0, |size: u64, load| size.saturating_add(load.header.filesz));
        if loaded / 2 > self.elf.size() {
            refuse!("the segments overlap, or reach past the end of the file");
        }
        for relocation in self.elf.dynamic_relocations() {
            let relocation = relocation?;
            if relocation.sym == 0 && relocation.read_addend() == Ok(table.addr.cast_signed()) {
                return Ok(Some(relocation.offset));
            }
        }
        // MIPS relocates its GOT without saying so.
        let is_unrelocated = self.header.kind == ET_EXEC || self.header.machine == EM_MIPS;
        let pointer = if is_unrelocated { self.find_pointer(table.addr)? } else { None };
        pointer.map_or_else(|| self.find_instruction(table.addr), |place| Ok(Some(place)))
    }

    /// Shows `visit` the loaded bytes, with their offset and address, of the segments that have these flags.
    fn scan(&self, flags: SegmentFlags, mut visit: impl FnMut(&[u8], u64, u64)) -> Result<()> {
        let mut buffer = Vec::new();
        for load in self.loads().filter(|load| load.header.flags.contains(flags)) {
            let Phdr { offset, vaddr, .. } = load.header;
            let end = load.file_range().end.min(self.elf.size());
            for start in (offset..end).step_by(STEP as usize) {
                buffer.resize((end - start).min(STEP + OVERLAP) as usize, 0);
                self.pieces.read_at(start, &mut buffer)?;
                visit(&buffer, start, vaddr.wrapping_add(start - offset));
            }
        }
        Ok(())
    }

    fn find_pointer(&self, target: u64) -> Result<Option<u64>> {
        let size = self.size_of::<Addr>();
        // These follow a move.
        let tables = self.sections.iter().filter(|it| it.is_allocated() && is_structural(it.old.kind));
        let got = self.got_headers(target)?.into_iter().map(|offset| extent(offset, size));
        let headers = extent(self.header.phoff, self.elf.segments()?.table().bytes().len() as u64);
        let followers = Ranges::new(tables.map(|table| table.home()).chain(got).chain([headers]));
        let follows = |offset| followers.any_overlaps(&extent(offset, size));
        let mut found = None;
        self.scan(if self.header.kind == ET_EXEC { PF_R } else { PF_W }, |bytes, offset, address| {
            let first = address.wrapping_neg() % size;
            let bytes = bytes.get(first as usize..).unwrap_or_default();
            let words = Words::new(bytes, self.encoding.class(), self.encoding.endian());
            let mut places = words.iter().zip((first..).step_by(size as usize));
            let place = places.find(|&(word, at)| word == target && !follows(offset + at));
            found = found.or(place.map(|(_, at)| address.wrapping_add(at)));
        })?;
        Ok(found)
    }

    fn find_instruction(&self, table: u64) -> Result<Option<u64>> {
        let dynamic = self.elf.dynamic()?;
        // A compiler may start a loop at either field of the first or the second entry.
        let fields = [0, 1, 2, 3].map(|field| table.wrapping_add(field * self.size_of::<Addr>()));
        // lld puts `.init_array` right before the table, and glibc before 2.34 walks it up to its end.
        let array = dynamic.value(DT_INIT_ARRAY);
        let array = array.filter(|start| table.checked_sub(*start) == dynamic.value(DT_INIT_ARRAYSZ));
        let got = match self.header.machine {
            EM_PPC64 => self.address_of(".got"),
            _ => dynamic.value(DT_PLTGOT).or(self.address_of(".got.plt")),
        };
        let search = Search {
            targets: fields.into_iter().chain(array).collect(),
            got: got.unwrap_or(0),
            is_position_independent: self.header.kind != ET_EXEC,
            target: self.target(),
        };
        let (mut places, mut excuses) = (Vec::new(), Vec::new());
        self.scan(PF_X, |code, _, address| {
            instructions::search(&search, code, address, |place, target| {
                if fields.contains(&target) { &mut places } else { &mut excuses }.push(place);
            });
        })?;
        excuses.sort_unstable();
        let start_up = extent(self.header.entry, self.segment(PT_INTERP).map_or(0, |_| START_UP_CODE));
        Ok(places.into_iter().find(|&place| {
            let near = place.saturating_sub(NEARBY)..place.saturating_add(NEARBY);
            !start_up.contains(&place) && !super::any_within(&excuses, &near)
        }))
    }
}
