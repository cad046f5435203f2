//! A file taken apart: its headers, and what is to become of the bytes of each section.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::error::{Error, Result, refuse};
use super::image::{Image, Pieces};
use crate::field::{Encoding, Record, Table};
use crate::read::Elf;
use crate::spec::*;
use crate::target::Target;

/// A file during one edit.
pub(super) struct Model<'e> {
    /// The file before the edit.
    pub elf: Elf<'e>,
    pub pieces: &'e Pieces<'e>,
    pub encoding: Encoding,
    pub header: Ehdr,
    /// The sections by index, and then any implied ones.
    pub sections: Vec<Section>,
    pub segments: Vec<Segment>,
    pub names_index: usize,
    /// Whether the segments describe bytes that are elsewhere, as those of a separate debug file do.
    pub is_hollow: bool,
    /// Whether what is loaded has section headers. If not, the tables are [implied](Self::imply_tables).
    pub is_described: bool,
    /// Why some of the file's parts could not be found. No others may then move.
    pub damage: Option<crate::Error>,
    /// Ranges of the old file whose bytes are no longer wanted.
    pub vacated: Vec<Range<u64>>,
    /// Strings that have lost a reference, by table and offset.
    pub released: Vec<(usize, u32)>,
    /// Whether the dynamic section may go anywhere, whatever that does to the program.
    pub may_move_dynamic: bool,
    /// Whether the dynamic section is to give up the entries that only save time, rather than grow.
    pub drops_hints: bool,
}

/// A section, or another range of the file that is laid out like one.
pub(super) struct Section {
    pub header: Shdr,
    /// The header before the edit. It is all zero for a new section.
    pub old: Shdr,
    /// The contents, if they have changed.
    pub bytes: Option<Vec<u8>>,
    /// Whether it needs a new place in the file.
    pub is_homeless: bool,
    /// Whether it has no entry in the table of section headers.
    pub is_implied: bool,
}

pub(super) struct Segment {
    pub header: Phdr,
    pub follows: Follows,
}

/// The sections that a segment only points at, so that it goes where they go.
#[derive(Clone)]
pub(super) enum Follows {
    Nothing,
    /// Those that were in this range of the file.
    Range(Range<u64>),
    /// A new section, or the table of program headers.
    Section(usize),
}

pub(super) fn extent(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

pub(super) fn encloses(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(super) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

fn file_size(header: &Shdr) -> u64 {
    if matches!(header.kind, SHT_NOBITS | SHT_NULL) { 0 } else { header.size }
}

impl Section {
    pub fn existing(header: Shdr, is_implied: bool) -> Self {
        Self { header, old: header, bytes: None, is_homeless: false, is_implied }
    }

    pub fn new(header: Shdr, bytes: Vec<u8>, is_implied: bool) -> Self {
        let header = Shdr { size: bytes.len() as u64, ..header };
        Self { header, old: Shdr::default(), bytes: Some(bytes), is_homeless: true, is_implied }
    }

    /// Where its bytes were before the edit.
    pub fn home(&self) -> Range<u64> {
        extent(self.old.offset, file_size(&self.old))
    }

    pub fn file_size(&self) -> u64 {
        file_size(&self.header)
    }

    pub fn is_resized(&self) -> bool {
        self.file_size() != file_size(&self.old)
    }

    pub fn is_allocated(&self) -> bool {
        self.header.flags.contains(SHF_ALLOC)
    }

    pub fn set_bytes(&mut self, bytes: Vec<u8>) {
        self.header.size = bytes.len() as u64;
        self.bytes = Some(bytes);
    }
}

impl Segment {
    pub fn new(header: Phdr) -> Self {
        Self { header, follows: Follows::Nothing }
    }

    pub fn file_range(&self) -> Range<u64> {
        extent(self.header.offset, self.header.filesz)
    }

    pub fn addresses(&self) -> Range<u64> {
        extent(self.header.vaddr, self.header.memsz)
    }

    /// The range of the old file whose sections it follows.
    pub fn followed(&self) -> Option<&Range<u64>> {
        if let Follows::Range(range) = &self.follows { Some(range) } else { None }
    }

    pub fn is_load(&self) -> bool {
        self.header.kind == PT_LOAD
    }
}

/// Ranges that may overlap, for asking what they cover.
pub(super) struct Ranges(Vec<Range<u64>>);

impl Ranges {
    pub fn new(ranges: impl Iterator<Item = Range<u64>>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|range| range.start);
        (1..ranges.len()).for_each(|index| ranges[index].end = ranges[index].end.max(ranges[index - 1].end));
        Self(ranges)
    }

    /// The furthest end of those that start before `offset`.
    fn reach(&self, offset: u64) -> u64 {
        self.0[..self.0.partition_point(|range| range.start < offset)].last().map_or(0, |range| range.end)
    }

    pub fn any_overlaps(&self, range: &Range<u64>) -> bool {
        !range.is_empty() && self.reach(range.end) > range.start
    }

    pub fn any_encloses(&self, range: &Range<u64>) -> bool {
        !range.is_empty() && self.reach(range.start + 1) >= range.end
    }
}

/// The sections that had bytes, in the order of the old file.
pub(super) struct FileOrder(pub Vec<usize>);

impl FileOrder {
    pub fn of(sections: &[Section]) -> Self {
        let mut order: Vec<_> =
            (0..sections.len()).filter(|&index| !sections[index].home().is_empty()).collect();
        order.sort_by_key(|&index| sections[index].old.offset);
        Self(order)
    }

    /// Those that started in a range.
    pub fn within(&self, sections: &[Section], range: &Range<u64>) -> &[usize] {
        let before = |offset| self.0.partition_point(|&index| sections[index].old.offset < offset);
        &self.0[before(range.start)..before(range.end)]
    }
}

impl<'e> Model<'e> {
    pub fn load(image: &'e Image<'_>) -> Result<Self> {
        let elf = Elf::from_source(image)?;
        let (headers, programs) = (elf.sections(), elf.segments());
        let damage = headers.err().or(programs.err());
        if let Some(error @ crate::Error { kind: crate::ErrorKind::Io(_), .. }) = damage {
            return Err(error.into());
        }
        let sections: Vec<_> =
            headers.into_iter().flatten().map(|view| Section::existing(*view, false)).collect();
        let mut allocated =
            sections.iter().filter(|section| section.is_allocated()).map(|section| section.old.kind);
        let is_described = allocated.clone().next().is_some();
        let is_hollow = elf.kind() != ET_CORE
            && allocated.clone().any(|kind| kind == SHT_NOBITS)
            && allocated.all(|kind| matches!(kind, SHT_NOBITS | SHT_NOTE));
        let mut model = Self {
            elf,
            pieces: image.pieces(),
            encoding: elf.encoding(),
            header: elf.header(),
            segments: programs.into_iter().flatten().map(|view| Segment::new(*view)).collect(),
            names_index: headers.map_or(0, |headers| headers.names_index() as usize),
            sections,
            is_hollow,
            is_described,
            damage,
            vacated: Vec::new(),
            released: Vec::new(),
            may_move_dynamic: false,
            drops_hints: false,
        };
        model.bind_segments();
        Ok(model)
    }

    /// Finds the segments that begin and end with sections.
    pub fn bind_segments(&mut self) {
        if self.segments.is_empty() {
            return;
        }
        let (sections, order) = (&self.sections, FileOrder::of(&self.sections));
        for segment in &mut self.segments {
            let range = segment.file_range();
            let members = order.within(sections, &range);
            if let (Follows::Nothing, Some(&first), Some(&last)) =
                (&segment.follows, members.first(), members.last())
                && !matches!(segment.header.kind, PT_NULL | PT_LOAD | PT_TLS | PT_GNU_RELRO)
                && range == (sections[first].old.offset..sections[last].home().end)
                && range.end <= self.elf.size()
            {
                segment.follows = Follows::Range(range);
            }
        }
    }

    pub fn target(&self) -> Target {
        Target::new(self.header.machine, self.encoding)
    }

    pub fn size_of<R: Record>(&self) -> u64 {
        R::size_in(self.encoding.class()) as u64
    }

    pub fn loads(&self) -> impl Iterator<Item = &Segment> + Clone {
        self.segments.iter().filter(|segment| segment.is_load())
    }

    pub fn segment(&self, kind: SegmentKind) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.header.kind == kind)
    }

    /// Whether the file is a program or a library, whose allocated sections have their addresses for good.
    pub fn is_image(&self) -> bool {
        !self.is_hollow && !matches!(self.header.kind, ET_REL | ET_CORE) && self.loads().next().is_some()
    }

    /// The segment that loads the program headers. Firmware has none.
    pub fn header_load(&self) -> Option<&Segment> {
        let table = extent(self.header.phoff, self.size_of::<Phdr>());
        self.loads().find(|load| encloses(&load.file_range(), &table)).filter(|_| self.is_image())
    }

    /// Whether the file has no loader but itself, and so finds its dynamic entries by their address.
    pub fn relocates_itself(&self) -> bool {
        let flags = self.elf.dynamic().ok().and_then(|dynamic| dynamic.value(DT_FLAGS_1)).unwrap_or(0);
        let is_loader = || {
            let hook = self.elf.dynamic_symbols().and_then(|symbols| symbols.find("_dl_debug_state"));
            self.header.entry != 0 && matches!(hook, Ok(Some(symbol)) if symbol.is_defined())
        };
        self.segment(PT_INTERP).is_none()
            && self.elf.needed().next().is_none()
            && (flags & DF_1_PIE.bits() != 0 || is_loader())
    }

    /// The indices of the sections of one kind.
    pub fn of_kind(&self, kind: SectionKind) -> impl Iterator<Item = usize> {
        (0..self.sections.len()).filter(move |&index| self.sections[index].header.kind == kind)
    }

    /// The indices of the sections whose `sh_link` is `table`.
    pub fn linked_to(&self, table: usize) -> Vec<usize> {
        (1..self.sections.len()).filter(|&index| self.sections[index].header.link as usize == table).collect()
    }

    /// The string table that a section links to.
    pub fn strings_of(&self, index: usize) -> Result<usize> {
        let link = self.sections[index].header.link as usize;
        match self.sections.get(link) {
            Some(table) if table.header.kind == SHT_STRTAB => Ok(link),
            _ => Err(Error::NotFound(format!("string table for {}", self.describe(index)))),
        }
    }

    /// A section as messages call it.
    pub fn describe(&self, index: usize) -> String {
        let Shdr { name, kind, .. } = self.sections[index].old;
        let name = self.elf.sections().and_then(|sections| sections.names()?.get(name.into()));
        match name {
            _ if self.sections[index].is_implied => format!("the {} table", kind.on(self.header.machine)),
            Ok(name) if !name.is_empty() => format!("section `{name}`"),
            _ => format!("section {index}"),
        }
    }

    pub fn old_bytes(&self, range: Range<u64>) -> Result<&'e [u8]> {
        Ok(self.elf.bytes(range.start, range.end.saturating_sub(range.start))?)
    }

    pub fn is_zero(&self, range: Range<u64>) -> Result<bool> {
        Ok(self.pieces.holds_only(range, &[])?)
    }

    /// Whether the loader writes to any of these addresses.
    pub fn is_relocated(&self, addresses: &Range<u64>) -> bool {
        self.elf.dynamic_relocations().flatten().any(|relocation| addresses.contains(&relocation.offset))
    }

    /// A section's bytes as they now are.
    pub fn contents(&self, index: usize) -> Result<&[u8]> {
        let section = &self.sections[index];
        section.bytes.as_deref().map_or_else(|| self.old_bytes(section.home()), Ok)
    }

    pub fn records<R: Record>(&self, index: usize) -> Result<Table<'_, R>> {
        Ok(Table::new(self.contents(index)?, self.sections[index].old.offset, self.encoding)?)
    }

    /// Gives a section these bytes, unless it has them.
    pub fn update(&mut self, index: usize, bytes: Vec<u8>) -> Result<()> {
        if self.sections[index].file_size() != bytes.len() as u64 || self.contents(index)? != bytes {
            self.sections[index].set_bytes(bytes);
        }
        Ok(())
    }

    /// Lets `change` change each record of a section. The section is copied only if one does change.
    pub fn update_records<R: Record + PartialEq>(
        &mut self,
        index: usize,
        mut change: impl FnMut(R) -> R,
    ) -> Result<()> {
        let (table, mut copy) = (self.records::<R>(index)?, None);
        for (record, start) in table.iter().zip((0..).step_by(self.size_of::<R>() as usize)) {
            let changed = change(record);
            if changed != record {
                changed.encode(
                    &mut copy.get_or_insert_with(|| table.bytes().to_vec())[start..],
                    self.encoding,
                )?;
            }
        }
        copy.into_iter().for_each(|bytes| self.sections[index].set_bytes(bytes));
        Ok(())
    }

    /// Fails if the tables of headers could not be read, since an edit of them would then lose entries.
    pub fn check_headers(&self) -> Result<()> {
        match self.damage {
            Some(damage) => refuse!("the file is damaged ({damage})"),
            None => Ok(()),
        }
    }
}

pub(super) fn encode<R: Record>(records: impl IntoIterator<Item = R>, encoding: Encoding) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    records.into_iter().try_for_each(|record| record.append_to(&mut bytes, encoding))?;
    Ok(bytes)
}
