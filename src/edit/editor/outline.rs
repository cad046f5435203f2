//! Section headers for a program or library that has none.
//!
//! Stripping tools rebuild a file from its sections, and drop what none describes. So a file that gets a table of
//! them gets one for every loaded byte: for each table that the segments lead to, and for each stretch between.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashMap;

use super::error::{Result, refuse};
use super::layout::RELRO_PADDING;
use super::model::{Model, Section, Segment, encloses, extent};
use super::notes::BUILD_ID_SECTION;
use crate::field::Record;
use crate::spec::*;

/// A section to be.
struct Outline {
    name: &'static str,
    header: Shdr,
    /// Its index as an implied table, by which the others link to it.
    implied: Option<u32>,
}

impl Outline {
    fn new(name: &'static str, header: Shdr) -> Self {
        Self { name, header: Shdr { addralign: header.addralign.max(1), ..header }, implied: None }
    }

    /// Whether it has addresses of its own, as `.tbss` has not.
    fn takes_memory(&self) -> bool {
        self.header.flags.contains(SHF_ALLOC) && self.name != ".tbss"
    }
}

impl Model<'_> {
    /// Appends sections that describe the segments, and returns their names.
    pub(super) fn outline_segments(&mut self) -> Result<Vec<String>> {
        self.check_segment_count(0)?;
        self.imply_tables()?;
        self.sections[0].is_implied = false;
        let first = self.sections.iter().take_while(|section| !section.is_implied).count();
        let mut outlines = self.outline_tables(first)?;
        self.sections.truncate(first);

        let tables: Vec<_> = outlines.iter().map(|it| extent(it.header.offset, it.header.size)).collect();
        for segment in &self.segments {
            match segment.header.kind {
                PT_LOAD => self.outline_load(segment, &tables, &mut outlines)?,
                _ => outlines.extend(self.outline_unloaded(segment.header)),
            }
            if first + outlines.len() >= SHN_LORESERVE.0.into() {
                refuse!("the file's segments would take over 65,279 sections to describe");
            }
        }
        outlines.sort_by_key(|it| (!it.header.flags.contains(SHF_ALLOC), it.header.addr, it.takes_memory()));

        let numbered = || outlines.iter().zip(first as u32..);
        let indices: HashMap<_, _> =
            numbered().filter_map(|(it, index)| Some((it.implied?, index))).collect();
        self.sections.extend(outlines.iter().map(|Outline { header, .. }| {
            Section::existing(
                Shdr { link: indices.get(&header.link).copied().unwrap_or(0), ..*header },
                false,
            )
        }));
        self.is_described = true;
        self.bind_segments();
        self.rehouse_dynamic_symbols(numbered())?;

        let mut counts = HashMap::new();
        let unique =
            |outline: &Outline| match *counts.entry(outline.name).and_modify(|n| *n += 1).or_insert(0) {
                0 => outline.name.into(),
                repeats => format!("{}.{repeats}", outline.name),
            };
        Ok(outlines.iter().map(unique).collect())
    }

    /// The implied tables from index `first` on, in the file's order.
    fn outline_tables(&self, first: usize) -> Result<Vec<Outline>> {
        let dynamic = self.elf.dynamic()?;
        let mut order: Vec<_> = (first..self.sections.len()).collect();
        order.sort_by_key(|&index| self.sections[index].old.offset);
        let (mut outlines, mut end) = (Vec::new(), 0);
        for index in order {
            let (mut header, home) = (self.sections[index].header, self.sections[index].home());
            if home.is_empty() || home.start < end {
                continue;
            }
            end = home.end;
            header.info = match header.kind {
                SHT_GNU_VERDEF => self.elf.version_definitions().count() as u32,
                SHT_GNU_VERNEED => self.elf.version_needs().count() as u32,
                _ => header.info,
            };
            let is_for_plt = dynamic.value(DT_JMPREL) == Some(header.addr);
            let name = match header.kind {
                SHT_STRTAB => ".dynstr",
                SHT_DYNAMIC => ".dynamic",
                SHT_DYNSYM => ".dynsym",
                SHT_HASH => ".hash",
                SHT_GNU_HASH => ".gnu.hash",
                SHT_GNU_VERSYM => ".gnu.version",
                SHT_GNU_VERDEF => ".gnu.version_d",
                SHT_GNU_VERNEED => ".gnu.version_r",
                SHT_REL if is_for_plt => ".rel.plt",
                SHT_RELA if is_for_plt => ".rela.plt",
                SHT_REL | SHT_ANDROID_REL => ".rel.dyn",
                SHT_RELA | SHT_ANDROID_RELA => ".rela.dyn",
                SHT_RELR => ".relr.dyn",
                SHT_CREL => ".crel.dyn",
                SHT_MIPS_ABIFLAGS => ".MIPS.abiflags",
                SHT_MIPS_REGINFO => ".reginfo",
                SHT_MIPS_OPTIONS => ".MIPS.options",
                SHT_NOTE => self.note_section_name(self.old_bytes(home)?),
                _ => ".interp",
            };
            header.link = if header.kind == SHT_RELR { 0 } else { header.link };
            outlines.push(Outline { name, header, implied: Some(index as u32) });
        }
        Ok(outlines)
    }

    fn note_section_name(&self, note: &[u8]) -> &'static str {
        let owner = note.get(self.size_of::<Nhdr>() as usize..).unwrap_or_default();
        match Nhdr::decode(note, self.encoding).ok().filter(|_| owner.starts_with(b"GNU\0")).map(|it| it.kind)
        {
            Some(NT_GNU_BUILD_ID) => BUILD_ID_SECTION,
            Some(NT_GNU_PROPERTY_TYPE_0) => ".note.gnu.property",
            Some(NT_GNU_ABI_TAG) => ".note.ABI-tag",
            _ => ".note",
        }
    }

    /// What a segment has that is in no `PT_LOAD` one.
    fn outline_unloaded(&self, segment: Phdr) -> Option<Outline> {
        let Phdr { offset, vaddr, filesz, memsz, align, .. } = segment;
        match segment.kind {
            PT_TLS if memsz > filesz => Some(Outline::new(
                ".tbss",
                Shdr {
                    kind: SHT_NOBITS,
                    flags: SHF_ALLOC | SHF_WRITE | SHF_TLS,
                    addr: vaddr.saturating_add(filesz),
                    offset: offset.saturating_add(filesz),
                    size: memsz - filesz,
                    addralign: if filesz == 0 { align } else { 1 },
                    ..Shdr::default()
                },
            )),
            PT_RISCV_ATTRIBUTES if self.header.machine == EM_RISCV => Some(Outline::new(
                ".riscv.attributes",
                Shdr { kind: SHT_RISCV_ATTRIBUTES, offset, size: filesz, ..Shdr::default() },
            )),
            _ => None,
        }
    }

    /// Cuts a segment wherever a table or another segment starts or ends, and outlines what no table takes.
    fn outline_load(&self, load: &Segment, tables: &[Range<u64>], outlines: &mut Vec<Outline>) -> Result<()> {
        let Phdr { offset, vaddr, filesz, memsz, flags, .. } = load.header;
        let file = load.file_range();
        let before = |offset| tables.partition_point(|table| table.start < offset);
        let tables = &tables[before(file.start)..before(file.end)];
        let program_headers = extent(self.header.phoff, self.segments.len() as u64 * self.size_of::<Phdr>());
        let headers = [0..self.size_of::<Ehdr>(), program_headers];

        // As distances from the segment's start.
        let in_file = tables.iter().chain(&headers).flat_map(|range| [range.start, range.end]);
        let in_memory = self.segments.iter().filter(|other| other.header.memsz != 0).flat_map(|other| {
            let Phdr { kind, vaddr, filesz, memsz, .. } = other.header;
            [vaddr, vaddr.saturating_add(if kind == PT_GNU_RELRO { memsz } else { filesz })]
        });
        let in_file = in_file.map(|at| at.saturating_sub(offset).min(filesz));
        let in_memory = in_memory.map(|at| at.saturating_sub(vaddr));
        let mut cuts: Vec<_> = in_file.chain(in_memory).chain([0, memsz]).filter(|&at| at <= memsz).collect();
        cuts.sort_unstable();
        cuts.dedup();

        for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
            let (home, has_bytes) = (extent(offset.saturating_add(start), end - start), start < filesz);
            let (done, ahead) = tables.split_at(tables.partition_point(|table| table.start <= home.start));
            let is_taken = done.last().into_iter().chain(&headers).any(|table| encloses(table, &home));
            let pads_table =
                !flags.contains(PF_W) && ahead.first().is_some_and(|next| next.start == home.end);
            if has_bytes && (is_taken || pads_table && self.is_zero(home.clone())?) {
                continue;
            }
            let addresses = extent(vaddr.saturating_add(start), end - start);
            let within = |kind| {
                let segment = self.segment(kind).map(|segment| segment.header);
                let size = |it: &Phdr| if kind == PT_GNU_RELRO { it.memsz } else { it.filesz };
                segment.filter(|it| encloses(&extent(it.vaddr, size(it)), &addresses))
            };
            let (tls, is_protected) = (within(PT_TLS), within(PT_GNU_RELRO).is_some());
            let name = match has_bytes {
                false if is_protected && !self.is_relocated(&addresses) => RELRO_PADDING,
                false if is_protected => ".bss.rel.ro",
                false => ".bss",
                true if tls.is_some() => ".tdata",
                true if within(PT_GNU_EH_FRAME).is_some() => ".eh_frame_hdr",
                true if is_protected => ".data.rel.ro",
                true if flags.contains(PF_W) => ".data",
                true if flags.contains(PF_X) => ".text",
                true => ".rodata",
            };
            let mut header = Shdr {
                kind: if has_bytes { SHT_PROGBITS } else { SHT_NOBITS },
                flags: SHF_ALLOC,
                addr: addresses.start,
                offset: offset.saturating_add(start.min(filesz)),
                size: end - start,
                addralign: tls.filter(|tls| tls.vaddr == addresses.start).map_or(1, |tls| tls.align),
                ..Shdr::default()
            };
            header.flags.set(SHF_WRITE, flags.contains(PF_W));
            header.flags.set(SHF_EXECINSTR, flags.contains(PF_X) && name != ".eh_frame_hdr");
            header.flags.set(SHF_TLS, tls.is_some());
            outlines.push(Outline::new(name, header));
        }
        Ok(())
    }

    /// The dynamic symbols still have the indices of the sections that the file lost.
    fn rehouse_dynamic_symbols<'o>(
        &mut self,
        outlines: impl Iterator<Item = (&'o Outline, u32)> + Clone,
    ) -> Result<()> {
        let Some(table) = self.of_kind(SHT_DYNSYM).next() else { return Ok(()) };
        let starts = |test: fn(&Outline) -> bool| -> Vec<_> {
            outlines.clone().filter(|(it, _)| test(it)).map(|(it, index)| (it.header.addr, index)).collect()
        };
        let (plain, local) = (starts(Outline::takes_memory), starts(|it| it.header.flags.contains(SHF_TLS)));
        let block = self.segment(PT_TLS).map_or(0, |tls| tls.header.vaddr);
        self.update_records(table, |symbol: Sym| {
            let (starts, base) = if symbol.kind == STT_TLS { (&local, block) } else { (&plain, 0) };
            let after = starts.partition_point(|&(start, _)| start <= symbol.value.wrapping_add(base));
            match starts.get(after.saturating_sub(1)) {
                Some(&(_, index)) if symbol.shndx != SHN_UNDEF && symbol.shndx < SHN_LORESERVE => {
                    Sym { shndx: SectionIndex(index as u16), ..symbol }
                }
                _ => symbol,
            }
        })
    }
}
