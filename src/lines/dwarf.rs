//! One DWARF 4 compilation unit, written a section at a time.

use alloc::vec::Vec;

use gimli::constants::*;
use hashbrown::HashMap;

use super::{Line, in_order, is_same_file};
use crate::field::{Encoding, Name, Record};
use crate::spec::dwarf::{InfoHeader, LineHeader, RangesHeader, UnitPrefix};
use crate::spec::{Addr, Word};
use crate::write::emit::{append_sleb, append_uleb};
use crate::write::{Error, ErrorKind, Result};

/// A function that has lines.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub name: Name<'a>,
    pub address: u64,
    pub size: u64,
    pub lines: &'a [Line<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DebugSection {
    Abbrev,
    Info,
    Line,
    Aranges,
    Ranges,
}

impl DebugSection {
    pub(crate) const ALL: [Self; 5] = [Self::Abbrev, Self::Info, Self::Line, Self::Aranges, Self::Ranges];

    pub(crate) const fn name(self) -> &'static str {
        [".debug_abbrev", ".debug_info", ".debug_line", ".debug_aranges", ".debug_ranges"][self as usize]
    }
}

/// What a field leads to, which in an object needs a relocation.
#[derive(Clone, Copy)]
pub(crate) enum Referent {
    /// The function with this index, and an offset in it.
    Code(usize, u64),
    /// The unit's part of a section.
    Section(DebugSection),
}

/// Appends sections to `bytes`, and tells `refer` the offset there of each field that leads elsewhere.
pub(crate) struct DwarfWriter<'w, R> {
    pub bytes: &'w mut Vec<u8>,
    pub encoding: Encoding,
    pub refer: R,
}

const VERSION: u16 = 4;
const ARANGES_VERSION: u16 = 2;
const UNIT: u8 = 1;
const FUNCTION: u8 = 2;

#[rustfmt::skip]
const ABBREVIATIONS: &[u8] = &[
    UNIT, DW_TAG_compile_unit.0 as u8, DW_CHILDREN_yes.0,
        DW_AT_name.0 as u8,      DW_FORM_string.0 as u8,
        DW_AT_stmt_list.0 as u8, DW_FORM_sec_offset.0 as u8,
        DW_AT_low_pc.0 as u8,    DW_FORM_addr.0 as u8,
        DW_AT_ranges.0 as u8,    DW_FORM_sec_offset.0 as u8,
        0, 0,
    FUNCTION, DW_TAG_subprogram.0 as u8, DW_CHILDREN_no.0,
        DW_AT_name.0 as u8,      DW_FORM_string.0 as u8,
        DW_AT_low_pc.0 as u8,    DW_FORM_addr.0 as u8,
        DW_AT_high_pc.0 as u8,   DW_FORM_udata.0 as u8,
        0, 0,
    0,
];

impl<R: FnMut(usize, Referent)> DwarfWriter<'_, R> {
    /// Appends one section of the unit that describes `functions`.
    pub(crate) fn write<'a>(
        &mut self,
        section: DebugSection,
        functions: impl Iterator<Item = Source<'a>> + Clone,
    ) -> Result<()> {
        match section {
            DebugSection::Abbrev => {
                self.bytes.extend_from_slice(ABBREVIATIONS);
                Ok(())
            }
            DebugSection::Info => self.unit(VERSION, |writer| writer.entries(functions)),
            DebugSection::Line => self.unit(VERSION, |writer| writer.line_table(functions)),
            // elfutils finds a unit only by this table, and other readers only by the next.
            DebugSection::Aranges => self.unit(ARANGES_VERSION, |writer| {
                let header = RangesHeader { address_size: writer.address_size(), ..RangesHeader::default() };
                writer.referring(&header, Referent::Section(DebugSection::Info))?;
                writer.ranges(functions, |writer, _, function| writer.put(&Addr { value: function.size }))
            }),
            DebugSection::Ranges => self
                .ranges(functions, |writer, index, function| writer.address(index, function, function.size)),
        }
    }

    #[inline]
    fn unit(&mut self, version: u16, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.bytes.len();
        self.put(&UnitPrefix::default())?;
        body(self)?;
        let length = self.bytes.len() - start - UnitPrefix::UNIT_LENGTH.slot(self.encoding.class()).size();
        Ok(UnitPrefix { length: length as u64, version }.encode(&mut self.bytes[start..], self.encoding)?)
    }

    fn entries<'a>(&mut self, functions: impl Iterator<Item = Source<'a>> + Clone) -> Result<()> {
        let header = InfoHeader { abbreviations: 0, address_size: self.address_size() };
        self.referring(&header, Referent::Section(DebugSection::Abbrev))?;
        self.bytes.push(UNIT);
        self.file_name(first_file(functions.clone()));
        self.referring(&Word::default(), Referent::Section(DebugSection::Line))?;
        self.put(&Addr::default())?;
        self.referring(&Word::default(), Referent::Section(DebugSection::Ranges))?;
        for (index, function) in functions.enumerate() {
            self.bytes.push(FUNCTION);
            self.bytes.extend_from_slice(&function.name);
            self.bytes.push(0);
            self.address(index, &function, 0)?;
            append_uleb(self.bytes, function.size);
        }
        self.bytes.push(0);
        Ok(())
    }

    fn ranges<'a>(
        &mut self,
        functions: impl Iterator<Item = Source<'a>>,
        end: impl Fn(&mut Self, usize, &Source<'a>) -> Result<()>,
    ) -> Result<()> {
        for (index, function) in functions.enumerate() {
            self.address(index, &function, 0)?;
            end(self, index, &function)?;
        }
        self.put(&Addr::default())?;
        self.put(&Addr::default())
    }

    fn line_table<'a>(&mut self, functions: impl Iterator<Item = Source<'a>> + Clone) -> Result<()> {
        let start = self.bytes.len();
        self.put(&LineHeader::STANDARD)?;
        // Every path is whole, so the list of directories is empty.
        self.bytes.push(0);
        let files = self.file_table(functions.clone());
        let length = self.bytes.len() - start - LineHeader::HEADER_LENGTH.slot(self.encoding.class()).size();
        LineHeader::HEADER_LENGTH.set(&mut self.bytes[start..], self.encoding, length as u64)?;

        for (index, function) in functions.enumerate() {
            let blame = |kind: ErrorKind| Error::symbol(&function.name, kind);
            let lines = in_order(function.lines, function.size).map_err(blame)?;
            self.bytes.extend_from_slice(&[0, 1 + self.address_size(), DW_LNE_set_address.0]);
            self.address(index, &function, 0)?;
            append_sequence(self.bytes, &lines, function.size, &files);
        }
        Ok(())
    }

    fn file_table<'a>(&mut self, functions: impl Iterator<Item = Source<'a>> + Clone) -> Files<'a> {
        let mut files = Files { first: first_file(functions.clone()), others: HashMap::new() };
        let mut last = files.first;
        self.file_entry(last);
        for line in functions.flat_map(|function| function.lines) {
            if !is_same_file(line.file, last) && files.number(line.file).is_none() {
                files.others.insert(line.file, files.others.len() as u64 + 2);
                self.file_entry(line.file);
            }
            last = line.file;
        }
        self.bytes.push(0);
        files
    }

    fn file_entry(&mut self, file: Name<'_>) {
        self.file_name(file);
        // No directory, time or size.
        self.bytes.extend_from_slice(&[0; 3]);
    }

    fn file_name(&mut self, file: Name<'_>) {
        // An empty name would end the list of files.
        self.bytes.extend_from_slice(if file.is_empty() { b"<unknown>" } else { &file });
        self.bytes.push(0);
    }

    fn address_size(&self) -> u8 {
        self.encoding.class().word_size() as u8
    }

    #[inline]
    fn address(&mut self, index: usize, function: &Source<'_>, offset: u64) -> Result<()> {
        self.referring(&Addr { value: function.address.wrapping_add(offset) }, Referent::Code(index, offset))
    }

    /// Appends a record whose first field leads to `referent`.
    #[inline]
    fn referring(&mut self, record: &impl Record, referent: Referent) -> Result<()> {
        (self.refer)(self.bytes.len(), referent);
        self.put(record)
    }

    #[inline]
    fn put(&mut self, record: &impl Record) -> Result<()> {
        Ok(record.append_to(self.bytes, self.encoding)?)
    }
}

fn first_file<'a>(functions: impl Iterator<Item = Source<'a>>) -> Name<'a> {
    functions.flat_map(|function| function.lines).next().map_or_else(Name::default, |line| line.file)
}

/// The numbers of a table's files. A table of one file needs no allocation.
struct Files<'a> {
    first: Name<'a>,
    others: HashMap<Name<'a>, u64>,
}

impl<'a> Files<'a> {
    fn number(&self, file: Name<'a>) -> Option<u64> {
        if is_same_file(file, self.first) { Some(1) } else { self.others.get(&file).copied() }
    }
}

/// Appends a row for each line, and ends the sequence at the end of the code.
fn append_sequence<'a>(bytes: &mut Vec<u8>, lines: &[Line<'a>], size: u64, files: &Files<'a>) {
    const LINE_BASE: i64 = LineHeader::STANDARD.line_base as i64;
    const LINE_RANGE: u64 = LineHeader::STANDARD.line_range as u64;
    const FIRST_SPECIAL: u64 = LineHeader::STANDARD.opcode_base as u64;
    const MAX_SPECIAL_ADVANCE: u64 = (256 - FIRST_SPECIAL) / LINE_RANGE - 1;
    let emit = |bytes: &mut Vec<u8>, opcode: DwLns, operand| {
        bytes.push(opcode.0);
        append_uleb(bytes, operand);
    };

    let mut state = Line { offset: 0, file: files.first, line: 1, column: 0 };
    for line in lines {
        if !is_same_file(line.file, state.file) {
            emit(bytes, DW_LNS_set_file, files.number(line.file).expect("the table has every file"));
        }
        if line.column != state.column {
            emit(bytes, DW_LNS_set_column, line.column.into());
        }
        let mut step = i64::from(line.line) - i64::from(state.line);
        if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&step) {
            bytes.push(DW_LNS_advance_line.0);
            append_sleb(bytes, core::mem::take(&mut step));
        }
        let mut advance = line.offset - state.offset;
        if advance > MAX_SPECIAL_ADVANCE {
            emit(bytes, DW_LNS_advance_pc, core::mem::take(&mut advance));
        }
        bytes.push((FIRST_SPECIAL + advance * LINE_RANGE + (step - LINE_BASE) as u64) as u8);
        state = *line;
    }
    emit(bytes, DW_LNS_advance_pc, size - state.offset);
    bytes.extend_from_slice(&[0, 1, DW_LNE_end_sequence.0]);
}
