//! Putting a model back together.
//!
//! 1. [`loaded`] finds room in memory for the loader's tables that have grown, and for more program headers.
//! 2. [`offsets`] gives everything its place in the file.
//! 3. [`follow`] updates what points at the tables that moved.

mod dynamic;
mod follow;
mod instructions;
mod loaded;
mod mobility;
mod offsets;
mod parts;
mod relro;

use alloc::vec::Vec;
use core::ops::Range;

pub(super) use self::relro::RELRO_PADDING;
use super::error::Result;
use super::image::Pieces;
use super::model::{FileOrder, Follows, Model, Section, encloses, encode};
use crate::field::Record;
use crate::spec::*;
use crate::write::emit::number;

/// The smallest page of any system that maps files.
const MIN_PAGE: u64 = 4096;

/// A model whose two tables of headers have joined the sections, to be placed as they are.
struct Layout<'e> {
    model: Model<'e>,
    order: FileOrder,
    /// The same, without the tables of headers.
    section_order: FileOrder,
    program_headers: usize,
    section_headers: usize,
    /// The `PT_LOAD` segments to add, each with its sections. They have no offset or address yet.
    new_loads: Vec<(Phdr, Vec<usize>)>,
    /// How far the first segment grows downward, to hold program headers that fit nowhere else.
    lead: u64,
    /// Where the dynamic section goes, if it outgrows its place and RELRO has room.
    extension: Option<relro::Extension>,
    /// Whether the model is an image.
    is_image: bool,
}

/// The file that a model describes. `old` holds the bytes of the one that it was loaded from.
pub(super) fn lay_out<'a>(mut model: Model<'_>, old: &Pieces<'a>) -> Result<Pieces<'a>> {
    let disturbs_memory = model.is_image() && model.disturbs_memory();
    if disturbs_memory {
        model.imply_tables()?;
    }
    let mut layout = Layout::new(model);
    layout.drop_emptied_segments();
    if disturbs_memory {
        layout.arrange_memory()?;
    }
    let placement = layout.assign_offsets()?;
    layout.follow()?;
    let header = layout.encode_headers()?;

    let mut kept = old.clone();
    layout.follow_with_got()?.into_iter().for_each(|(offset, word)| kept.write(offset, word));
    layout.model.vacated.iter().for_each(|range| kept.clear(range.clone()));
    let mut new = old.blank(placement.size);
    placement.copies.into_iter().for_each(|(range, offset)| new.copy(&kept, range, offset));
    for index in placement.moved {
        let section = &layout.model.sections[index];
        new.copy(old, section.home(), section.header.offset);
    }
    for section in layout.model.sections {
        section.bytes.into_iter().for_each(|bytes| new.write(section.header.offset, bytes));
    }
    new.write(0, header);
    Ok(new)
}

impl Model<'_> {
    /// Whether the edit is more than a change of loaded bytes where they stand.
    fn disturbs_memory(&self) -> bool {
        self.segments.len() > self.elf.segments().map_or(0, |segments| segments.len())
            || !self.vacated.is_empty() && self.loses_loaded_bytes()
            || self
                .sections
                .iter()
                .any(|section| section.is_allocated() && (section.is_homeless || section.is_resized()))
    }

    fn loses_loaded_bytes(&self) -> bool {
        let loaded_end = self.loads().map(|load| load.file_range().end).max().unwrap_or(0);
        self.vacated.iter().any(|range| range.start < loaded_end)
    }

    fn written_sections(&self) -> impl Iterator<Item = Shdr> {
        self.sections.iter().filter(|section| !section.is_implied).map(|section| section.header)
    }
}

impl<'e> Layout<'e> {
    fn new(mut model: Model<'e>) -> Self {
        let elf = model.elf;
        let table = |offset, size: usize| {
            let (size, addralign) = (size as u64, elf.class().word_size() as u64);
            Section::existing(Shdr { kind: SHT_PROGBITS, offset, size, addralign, ..Shdr::default() }, true)
        };
        let mut programs =
            table(model.header.phoff, elf.segments().map_or(0, |all| all.table().bytes().len()));
        if let Some(load) = model.header_load() {
            programs.old.flags = SHF_ALLOC;
            programs.old.addr = load.header.vaddr.wrapping_add(model.header.phoff - load.header.offset);
            programs.header = programs.old;
        }
        let sections = table(model.header.shoff, elf.sections().map_or(0, |all| all.table().bytes().len()));
        let program_headers = model.sections.len();
        for segment in &mut model.segments {
            if segment.header.kind == PT_PHDR && segment.file_range() == programs.home() {
                segment.follows = Follows::Section(program_headers);
            }
        }
        let section_order = FileOrder::of(&model.sections);
        for mut table in [programs, sections] {
            table.is_homeless =
                table.old.size != 0 && model.vacated.iter().any(|range| encloses(range, &table.home()));
            model.sections.push(table);
        }
        Self {
            order: FileOrder::of(&model.sections),
            is_image: model.is_image(),
            model,
            section_order,
            program_headers,
            section_headers: program_headers + 1,
            new_loads: Vec::new(),
            lead: 0,
            extension: None,
        }
    }

    /// The sections that a segment follows.
    fn members<'s>(&'s self, follows: &'s Follows) -> &'s [usize] {
        match follows {
            Follows::Nothing => &[],
            Follows::Range(range) => self.section_order.within(&self.model.sections, range),
            Follows::Section(index) => core::slice::from_ref(index),
        }
    }

    fn drop_emptied_segments(&mut self) {
        let mut segments = core::mem::take(&mut self.model.segments);
        segments.retain(|segment| {
            matches!(segment.follows, Follows::Nothing) || !self.members(&segment.follows).is_empty()
        });
        self.model.segments = segments;
    }

    fn is_loaded(&self, index: usize) -> bool {
        self.is_image && self.model.sections[index].is_allocated()
    }

    /// Gives the tables of headers the sizes that they will have.
    fn size_tables(&mut self) {
        let model = &mut self.model;
        let sizes = [
            (
                self.program_headers,
                (model.segments.len() + self.new_loads.len()) as u64 * model.size_of::<Phdr>(),
            ),
            (self.section_headers, model.written_sections().count() as u64 * model.size_of::<Shdr>()),
        ];
        for (index, size) in sizes {
            let table = &mut model.sections[index];
            table.header.size = size;
            table.is_homeless |= table.old.size == 0 && size != 0;
        }
    }

    /// Fills the tables of headers, and returns the file header.
    fn encode_headers(&mut self) -> Result<Vec<u8>> {
        let model = &mut self.model;
        let mut headers: Vec<_> = model.written_sections().collect();
        let (programs, sections) =
            (&model.sections[self.program_headers], &model.sections[self.section_headers]);

        // A table that has kept its size keeps its spelling, even an extended one for a small count.
        let (mut header, mut numbered, mut null) = (model.header, model.header, Shdr::default());
        if programs.is_resized() || sections.is_resized() {
            model.check_headers()?;
            let [segments, count, names] =
                [model.segments.len(), headers.len(), model.names_index].map(|n| n as u32);
            number(&mut numbered, &mut null, segments, count, names)?;
            header = numbered;
            headers.iter_mut().take(1).for_each(|first| {
                *first = Shdr { size: null.size, link: null.link, info: null.info, ..*first }
            });
        }
        let class = model.encoding.class();
        for (table, offset, entry_size, size) in [
            (programs, &mut header.phoff, &mut header.phentsize, Phdr::size_in(class)),
            (sections, &mut header.shoff, &mut header.shentsize, Shdr::size_in(class)),
        ] {
            if table.header.size != 0 {
                (*offset, *entry_size) = (table.header.offset, size as u16);
            } else if table.is_resized() {
                *offset = 0;
            }
        }
        let programs = encode(model.segments.iter().map(|segment| segment.header), model.encoding)?;
        model.sections[self.program_headers].bytes = Some(programs);
        model.sections[self.section_headers].bytes = Some(encode(headers, model.encoding)?);
        encode([header], model.encoding)
    }
}

/// Whether any of some values, which are in order, is in a range.
fn any_within(sorted: &[u64], range: &Range<u64>) -> bool {
    sorted
        .get(sorted.partition_point(|&value| value < range.start))
        .is_some_and(|value| range.contains(value))
}

/// An alignment as a power of two. One that is none asks for nothing.
fn alignment(stated: u64) -> u64 {
    if stated.is_power_of_two() { stated } else { 1 }
}

/// The first offset from `start` on that agrees with `model` modulo a power of two.
fn congruent(start: u64, model: u64, modulus: u64) -> u64 {
    start.saturating_add(model.wrapping_sub(start) & (modulus - 1))
}
