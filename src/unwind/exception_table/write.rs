//! Writing tables.

use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashMap;

use super::distance::{add_distance, relaxing_pair};
use super::handlers::{Handlers, Outcome};
use crate::field::{Encoding, Record};
use crate::spec::unwind::{DW_EH_PE_OMIT, PointerBase, PointerEncoding, PointerFormat};
use crate::spec::{SHF_ALLOC, Word};
use crate::unwind::attach::{code_size, personality_slot};
use crate::write::emit::append_uleb;
use crate::write::{Error, ErrorKind, Object, Place, Reference, Result, Section, SectionId, SymbolId};

/// Each type is the distance to a word that points to it, so that the table needs no dynamic relocation.
const TYPE_ENCODING: PointerEncoding = PointerEncoding::PC_RELATIVE.indirect();
const TYPE_SIZE: usize = Word::SIZES[0];

/// Encodes tables, with buffers that serve them all.
struct Encoder {
    encoding: Encoding,
    is_relaxable: bool,
    header: Vec<u8>,
    sites: Vec<u8>,
    /// The fields that are left to relocations, each with the part of its function that it measures.
    distances: Vec<(usize, Range<u64>)>,
}

/// A table that waits for its relocations. Its positions are in the bytes that it was appended to.
struct Table<'h> {
    function: SymbolId,
    types: &'h [Option<SymbolId>],
    start: usize,
    types_end: usize,
    /// Its part of the encoder's distances.
    distances: Range<usize>,
}

impl Encoder {
    fn encode_sites(&mut self, handlers: &Handlers, size: u64) -> Result<(), ErrorKind> {
        self.sites.clear();
        handlers.cover(size, |code, outcome| {
            let (pad, action) = match outcome {
                Outcome::Land { pad, action } => (pad, action),
                Outcome::Pass if !code.is_empty() => (0, 0),
                _ => return Ok(()),
            };
            for distance in [0..code.start, code, 0..pad] {
                if self.is_relaxable {
                    self.distances.extend((!distance.is_empty()).then_some((self.sites.len(), distance)));
                    Word::default().append_to(&mut self.sites, self.encoding)?;
                } else {
                    append_uleb(&mut self.sites, distance.end - distance.start);
                }
            }
            append_uleb(&mut self.sites, action);
            Ok(())
        })
    }

    /// Appends the table of a function of this size to bytes that will be aligned for the types.
    fn append<'h>(
        &mut self,
        bytes: &mut Vec<u8>,
        function: SymbolId,
        size: u64,
        handlers: &'h Handlers,
    ) -> Result<Table<'h>, ErrorKind> {
        let first_distance = self.distances.len();
        self.encode_sites(handlers, size)?;
        let Handlers { types, actions, specifications, .. } = handlers;
        let format = if self.is_relaxable { PointerFormat::Udata4 } else { PointerFormat::Uleb128 };

        // The distance to the types' end comes first, and counts from what is written here first.
        self.header.clear();
        self.header.push(PointerEncoding::new(PointerBase::Absolute, format).to_byte());
        append_uleb(&mut self.header, self.sites.len() as u64);
        let (counted, rest) = (self.header.len(), self.sites.len() + actions.len() + types.len() * TYPE_SIZE);
        if types.is_empty() && specifications.is_empty() {
            self.header.extend([DW_EH_PE_OMIT; 2]);
        } else {
            self.header.extend([DW_EH_PE_OMIT, TYPE_ENCODING.to_byte()]);
            append_uleb(&mut self.header, (counted + rest) as u64);
        }
        self.header.rotate_left(counted);

        // Padding in front aligns the types without changing the number that says where they end.
        let length = self.header.len() + rest;
        let types_end = (bytes.len() + length).next_multiple_of(if types.is_empty() { 1 } else { TYPE_SIZE });
        bytes.resize(types_end - length, 0);
        bytes.extend_from_slice(&self.header);
        self.distances[first_distance..].iter_mut().for_each(|(position, _)| *position += bytes.len());
        bytes.extend_from_slice(&self.sites);
        bytes.extend_from_slice(actions);
        bytes.resize(types_end, 0);
        bytes.extend_from_slice(specifications);
        Ok(Table {
            function,
            types,
            start: types_end - length,
            types_end,
            distances: first_distance..self.distances.len(),
        })
    }
}

/// Writes a table for each of these functions, which must be defined, and returns the tables' places. Give each
/// to its function's [`Frame::exception_table`](crate::unwind::Frame::exception_table).
///
/// Each section of code gets a `.gcc_except_table` in its group, so a linker drops the tables with their code.
pub fn attach<'h>(
    object: &mut Object<'_>,
    functions: impl IntoIterator<Item = (SymbolId, &'h Handlers)>,
) -> Result<Vec<Place>> {
    let (encoding, pair) = (object.target().encoding, relaxing_pair(object.target()));
    let (header, sites, distances) = Default::default();
    let mut encoder = Encoder { encoding, is_relaxable: pair.is_some(), header, sites, distances };
    // The tables of each run of functions in one section, and how many they are.
    let (mut runs, mut tables) = (Vec::<(SectionId, Vec<u8>, usize)>::new(), Vec::new());
    for (function, handlers) in functions {
        let (code, size) = (object.locate(function.at(0))?.0, code_size(object, function)?);
        let (_, mut bytes, count) = runs.pop_if(|run| run.0 == code).unwrap_or((code, Vec::new(), 0));
        let table = encoder.append(&mut bytes, function, size, handlers);
        tables.push(table.map_err(|cause| Error::symbol(&object.symbol(function).name(), cause))?);
        runs.push((code, bytes, count + 1));
    }

    let (mut sections, mut slots, mut places) =
        (HashMap::new(), HashMap::new(), Vec::with_capacity(tables.len()));
    for (code, bytes, count) in runs {
        let section =
            Section::new(".gcc_except_table").flags(SHF_ALLOC).in_group(object.section(code).group());
        let section = sections.get(&code).copied().map_or_else(|| object.add_section(section), Ok)?;
        sections.insert(code, section);
        let run = object.append(section, bytes, TYPE_SIZE as u64)?;

        for Table { function, types, start, types_end, distances } in &tables[places.len()..][..count] {
            for ((position, code), pair) in
                encoder.distances[distances.clone()].iter().zip(pair.into_iter().cycle())
            {
                add_distance(
                    object,
                    pair,
                    run.at(*position as u64),
                    [code.start, code.end].map(|at| function.at(at)),
                )?;
            }
            for (&symbol, index) in types.iter().zip(1..) {
                let Some(symbol) = symbol else { continue };
                let slot = slots
                    .get(&symbol)
                    .copied()
                    .map_or_else(|| personality_slot(object, symbol.into()), Ok)?;
                slots.insert(symbol, slot);
                object.relocate(
                    run.at((types_end - index * TYPE_SIZE) as u64),
                    Reference::PcRelative32,
                    slot,
                    0,
                )?;
            }
            places.push(run.at(*start as u64));
        }
    }
    Ok(places)
}
