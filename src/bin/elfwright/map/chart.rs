//! What both drawings show: rows, each with its share of the file and of memory.

use std::ops::Range;

use elfwright::field::{Endian, Record};
use elfwright::read::{Section, Segment};
use elfwright::spec::*;
use elfwright::{Elf, Error, Name};

use crate::section_names::SectionNames;

/// Longer names are cut in the middle.
pub const LONGEST_NAME: usize = 24;

/// What a part is for, which gives it its colour.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Headers,
    Linking,
    Code,
    Constants,
    Variables,
    Zeros,
    Unloaded,
}

impl Role {
    pub const ALL: [Self; 7] = [
        Self::Headers,
        Self::Linking,
        Self::Code,
        Self::Constants,
        Self::Variables,
        Self::Zeros,
        Self::Unloaded,
    ];

    pub fn name(self) -> &'static str {
        ["headers", "for the loader", "code", "read-only", "writable", "zero-filled", "not loaded"]
            [self as usize]
    }
}

/// A part of an axis, from 0 to 1.
pub type Span = Range<f64>;

#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub role: Role,
    pub size: u64,
    /// Its place in the file and in memory.
    pub spans: [Option<Span>; 2],
    pub offset: u64,
    pub address: Option<u64>,
    pub is_load: bool,
}

/// The largest parts of one kind, in order.
pub struct Rows {
    pub title: &'static str,
    pub parts: Vec<Part>,
    pub left_out: usize,
}

pub struct Chart {
    pub title: String,
    pub subtitle: String,
    /// The titles of the file's axis and of memory's. An object has only the first.
    pub axes: Vec<String>,
    /// Every header and section; or every loaded segment, if there are no sections.
    pub whole: Vec<Part>,
    pub rows: [Rows; 2],
    pub faults: Vec<Error>,
}

impl Chart {
    pub fn of(elf: &Elf<'_>, title: String, most_rows: usize) -> Self {
        let (scale, names) = (Scale::of(elf), SectionNames::of(*elf));
        let (sections, segments) =
            (elf.sections().into_iter().flatten(), elf.segments().into_iter().flatten());
        let sections = sections.filter(|section| section.kind != SHT_NULL && section.size != 0);
        let segments = segments.filter(|segment| segment.filesz != 0 || segment.memsz != 0);
        let cut_short = sections.clone().find_map(|section| section.data().err());

        let mut in_order = scale.headers(elf);
        in_order.extend(sections.clone().map(|section| scale.section(&section, names.get(section.index()))));
        in_order.sort_by_key(|part| (part.offset, part.role != Role::Zeros));
        let segments: Vec<_> = segments.map(|segment| scale.segment(&segment, elf.machine())).collect();
        let loads = segments.iter().filter(|part| part.is_load && sections.clone().next().is_none());

        let order = if elf.endian() == Endian::Little { "LE" } else { "BE" };
        let (bits, kind, machine) = (elf.class().word_size() * 8, elf.kind(), elf.machine());
        let caveat = if scale.cuts_gaps { " (gaps cut)" } else { "" };
        let memory = (scale.loaded != 0).then(|| format!("memory, {}{caveat}", Size(scale.loaded)));
        Self {
            title,
            subtitle: format!("{kind}, {machine}, {bits}-bit {order}"),
            axes: [format!("file, {}", Size(elf.size()))].into_iter().chain(memory).collect(),
            whole: loads.chain(&in_order).cloned().collect(),
            rows: [
                Rows::largest("Sections", in_order, most_rows),
                Rows::largest("Segments", segments, most_rows),
            ],
            faults: [elf.sections().err(), elf.segments().err(), cut_short].into_iter().flatten().collect(),
        }
    }

    pub fn roles(&self) -> impl Iterator<Item = Role> {
        Role::ALL
            .into_iter()
            .filter(|&role| self.whole.iter().chain(&self.rows[1].parts).any(|part| part.role == role))
    }
}

impl Rows {
    fn largest(title: &'static str, parts: Vec<Part>, most: usize) -> Self {
        let left_out = parts.len().saturating_sub(most);
        let mut parts: Vec<_> = parts.into_iter().enumerate().collect();
        parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.size));
        parts.truncate(most);
        parts.sort_by_key(|&(place, _)| place);
        Self { title, parts: parts.into_iter().map(|(_, part)| part).collect(), left_out }
    }
}

/// Turns offsets and addresses into spans.
struct Scale {
    file_size: f64,
    /// The loaded addresses in order, each with its start on the axis.
    runs: Vec<(Range<u64>, f64)>,
    memory_size: f64,
    loaded: u64,
    cuts_gaps: bool,
}

impl Scale {
    fn of(elf: &Elf<'_>) -> Self {
        let loads = elf.segments().into_iter().flat_map(|segments| segments.of_kind(PT_LOAD));
        let mut loads: Vec<_> = loads.map(|load| load.vaddr..load.vaddr.saturating_add(load.memsz)).collect();
        loads.sort_by_key(|load| load.start);
        let loaded = loads.iter().fold(0u64, |sum, load| sum.saturating_add(load.end - load.start));
        // Flash and RAM are far apart, and would be two dots if the gap were to scale too.
        let widest_gap = loaded as f64 / loads.len().max(4) as f64;
        let cuts_gaps =
            loads.windows(2).any(|pair| pair[1].start.saturating_sub(pair[0].end) as f64 > widest_gap);
        let (mut runs, mut memory_size, mut end) = (Vec::new(), 0.0, None);
        for load in loads {
            memory_size += end.map_or(0.0, |end| (load.start.saturating_sub(end) as f64).min(widest_gap));
            runs.push((load.clone(), memory_size));
            (memory_size, end) = (memory_size + (load.end - load.start) as f64, Some(load.end));
        }
        Self { file_size: elf.size() as f64, runs, memory_size, loaded, cuts_gaps }
    }

    fn in_file(&self, offset: u64, size: u64) -> Option<Span> {
        let at = |offset: u64| (offset as f64 / self.file_size).min(1.0);
        (size != 0 && at(offset) < 1.0).then(|| at(offset)..at(offset.saturating_add(size)))
    }

    fn in_memory(&self, address: u64, size: u64) -> Option<Span> {
        let at = |address: u64| {
            let (run, start) = self.runs[..self.runs.partition_point(|run| run.0.start <= address)].last()?;
            Some((start + (address.min(run.end) - run.start) as f64) / self.memory_size)
        };
        let (start, end) = (at(address)?, at(address.saturating_add(size))?);
        (start < end).then_some(start..end)
    }

    fn part(
        &self,
        name: String,
        role: Role,
        (offset, file_size): (u64, u64),
        address: Option<u64>,
        size: u64,
    ) -> Part {
        let spans =
            [self.in_file(offset, file_size), address.and_then(|address| self.in_memory(address, size))];
        Part { name, role, size: size.max(file_size), spans, offset, address, is_load: false }
    }

    fn headers(&self, elf: &Elf<'_>) -> Vec<Part> {
        let header = elf.header();
        let tables = [
            ("file header", 0, Ehdr::size_in(elf.class())),
            ("program headers", header.phoff, elf.segments().map_or(0, |all| all.table().bytes().len())),
            ("section headers", header.shoff, elf.sections().map_or(0, |all| all.table().bytes().len())),
        ];
        let part = |(name, offset, size): (&str, u64, usize)| {
            let (address, size) = (elf.offset_to_address(offset).ok().flatten(), size as u64);
            self.part(name.into(), Role::Headers, (offset, size), address, size)
        };
        tables.into_iter().filter(|table| table.2 != 0).map(part).collect()
    }

    fn section(&self, section: &Section<'_>, name: Option<Name<'_>>) -> Part {
        let Shdr { kind, flags, offset, addr, size, .. } = **section;
        let is_table = matches!(
            kind,
            SHT_DYNAMIC
                | SHT_DYNSYM
                | SHT_STRTAB
                | SHT_HASH
                | SHT_GNU_HASH
                | SHT_NOTE
                | SHT_GNU_VERSYM
                | SHT_GNU_VERDEF
                | SHT_GNU_VERNEED
        );
        let role = match kind {
            _ if !flags.contains(SHF_ALLOC) => Role::Unloaded,
            SHT_NOBITS => Role::Zeros,
            _ if is_table || section.holds_relocations() || name.is_some_and(|name| name == ".interp") => {
                Role::Linking
            }
            _ => Role::of_permissions(flags.contains(SHF_EXECINSTR), flags.contains(SHF_WRITE)),
        };
        let name = name.map_or_else(|| format!("section {}", section.index()), |name| shortened(&name));
        // `.tbss` has addresses, but they are those of whatever follows it.
        let is_in_memory = flags.contains(SHF_ALLOC) && !(kind == SHT_NOBITS && flags.contains(SHF_TLS));
        self.part(
            name,
            role,
            (offset, section.file_size()),
            (is_in_memory && self.loaded != 0).then_some(addr),
            size,
        )
    }

    fn segment(&self, segment: &Segment<'_>, machine: Machine) -> Part {
        let Phdr { kind, flags, offset, vaddr, filesz, memsz, .. } = **segment;
        let letters = [(PF_R, 'r'), (PF_W, 'w'), (PF_X, 'x')]
            .map(|(flag, letter)| if flags.contains(flag) { letter } else { '-' });
        let name = format!("{} {}", kind.on(machine), String::from_iter(letters));
        let role = match kind {
            PT_PHDR => Role::Headers,
            PT_DYNAMIC | PT_INTERP | PT_NOTE | PT_GNU_PROPERTY => Role::Linking,
            _ => Role::of_permissions(flags.contains(PF_X), flags.contains(PF_W)),
        };
        let part = self.part(name, role, (offset, filesz), (memsz != 0).then_some(vaddr), memsz);
        Part { is_load: kind == PT_LOAD, ..part }
    }
}

impl Role {
    fn of_permissions(can_run: bool, can_write: bool) -> Self {
        match (can_run, can_write) {
            (true, _) => Self::Code,
            (_, true) => Self::Variables,
            _ => Self::Constants,
        }
    }
}

pub fn shortened(name: &[u8]) -> String {
    let text = |bytes| Name::new(bytes).to_string();
    // A character takes at most four bytes.
    let ends = 4 * (LONGEST_NAME + 1);
    let head = text(&name[..name.len().min(ends)]);
    if head.chars().count() <= LONGEST_NAME {
        return head;
    }
    let (tail, kept) = (text(&name[name.len().saturating_sub(ends)..]), LONGEST_NAME / 2);
    let tail = tail.chars().skip(tail.chars().count() - kept);
    head.chars().take(LONGEST_NAME - kept - 1).chain(['…']).chain(tail).collect()
}

/// A number of bytes, in the unit that suits it.
pub struct Size(pub u64);

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let power = self.0.checked_ilog(1024).unwrap_or(0);
        let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
        f.pad(&format!("{:.*} {unit}", usize::from(power > 0), self.0 as f64 / 1024f64.powi(power as i32)))
    }
}
