//! Finding the notes, and the functions in them.

use super::{FunctionView, SafepointView};
use crate::error::{ErrorKind, Result};
use crate::field::Record;
use crate::read::{Budget, Cursor, Elf, Note, flatten, notes_in};
use crate::spec::gc::*;
use crate::spec::*;
use crate::target::Target;

/// A run of notes, of which some may hold safepoints. It reads them in place, with no allocator.
///
/// ```
/// use elfwright::gc::Table;
///
/// /// The number of roots at a return address of a linked file.
/// fn count_roots(file: &[u8], return_address: u64) -> elfwright::Result<Option<usize>> {
///     for table in Table::all(&elfwright::Elf::parse(file)?) {
///         if let Some(safepoint) = table?.find(return_address)? {
///             return Ok(Some(safepoint.roots().len()));
///         }
///     }
///     Ok(None)
/// }
/// # assert_eq!(count_roots(&std::fs::read(std::env::current_exe().unwrap()).unwrap(), 0x1000), Ok(None));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    contents: Cursor<'a>,
    address: u64,
    align: u64,
    pub(in crate::gc) machine: Machine,
}

impl<'a> Table<'a> {
    /// Views relocated notes that are loaded at `address`, such as those that a linker script brackets.
    pub fn new(notes: &'a [u8], address: u64, target: &Target) -> Self {
        Self::at(Cursor::new(notes, 0, target.encoding), address, 4, target.machine)
    }

    pub(in crate::gc) fn at(contents: Cursor<'a>, address: u64, align: u64, machine: Machine) -> Self {
        Self { contents, address, align, machine }
    }

    /// The tables of a linked file, stripped or not. Those of a mapped image give addresses in its process.
    ///
    /// An object's notes mean nothing until they are relocated: read those with `gc::functions`.
    pub fn all(elf: &Elf<'a>) -> impl Iterator<Item = Result<Self>> + use<'a> {
        let elf = *elf;
        let sections = elf.sections().into_iter().flat_map(|sections| sections.of_kind(SHT_NOTE));
        let sections = sections.filter(|section| section.flags.contains(SHF_ALLOC));
        let has_sections = sections.clone().next().is_some();
        let sections = sections.map(|notes| (notes.data(), notes.offset, notes.addr, notes.addralign));
        let mut budget = Budget::tables(elf.size());

        flatten(elf.load_bias().and_then(|bias| {
            if elf.kind() == ET_REL {
                return Err(elf.blame(Ehdr::E_TYPE, ErrorKind::WrongFormat { expected: "a linked file" }));
            }
            let segments = elf.segments()?.of_kind(PT_NOTE).filter(move |_| !has_sections);
            let segments = segments.map(|notes| (notes.data(), notes.offset, notes.vaddr, notes.align));
            Ok(sections.chain(segments).map(move |(bytes, offset, address, align)| {
                let contents = Cursor::new(bytes?, offset, elf.encoding());
                budget.spend(contents.len())?;
                Ok(Self::at(contents, address.wrapping_add(bias), align, elf.machine()))
            }))
        }))
    }

    /// The functions, in the order of their notes. A note of a later version than this library's is an error.
    pub fn functions(&self) -> impl Iterator<Item = Result<FunctionView<'a>>> + use<'a> {
        let table = *self;
        let is_ours = |note: &Note| note.owner == NOTE_OWNER && NoteType::from(note.kind).magic == NOTE_MAGIC;
        let notes =
            notes_in(self.contents, self.align).filter(move |note| note.as_ref().map_or(true, is_ours));
        notes.flat_map(move |note| flatten(note.and_then(|note| table.functions_of(&note))))
    }

    /// The safepoint whose call returns to this address, by a search through all functions. An `Index` is faster.
    pub fn find(&self, return_address: u64) -> Result<Option<SafepointView<'a>>> {
        let address = return_address & code_address_mask(self.machine);
        for function in self.functions() {
            let function = function?;
            if function.is_returned_to(address) {
                let is_it = |safepoint: &SafepointView| safepoint.address() == address;
                return function.safepoints().find(|found| found.as_ref().map_or(true, is_it)).transpose();
            }
        }
        Ok(None)
    }

    fn functions_of(
        &self,
        note: &Note<'a>,
    ) -> Result<impl Iterator<Item = Result<FunctionView<'a>>> + use<'a>> {
        let NoteType { form, version, .. } = note.kind.into();
        let unsupported = |what, value: u8| note.blame(ErrorKind::Unsupported { what, value: value.into() });
        if version != NOTE_VERSION {
            return Err(unsupported("safepoint note version", version));
        }
        let form = NoteForm::try_from(form).map_err(|_| unsupported("safepoint note form", form))?;

        let mut rest = Cursor::new(note.desc, note.desc_offset(), self.contents.encoding);
        let (bias, first) = (self.address.wrapping_sub(self.contents.offset), rest.offset);
        let distance = match form {
            NoteForm::Near => rest.record::<NearAddress>()?.distance,
            NoteForm::Far => rest.record::<FarAddress>()?.distance,
            NoteForm::Relaxable => 0,
        };
        let mut reached =
            first.wrapping_add(bias).wrapping_add_signed(distance) & rest.encoding.class().max_address();
        Ok(rest.items(move |rest| {
            let function = FunctionView::parse(rest, form, bias, reached);
            function
                .inspect(|function| reached = function.code().end)
                .map_err(|e| e.in_record(NoteType::NOUN))
        }))
    }
}

/// The bits of a return address that are an address. ARM and MIPS keep the instruction set in the lowest.
pub(in crate::gc) fn code_address_mask(machine: Machine) -> u64 {
    !u64::from(matches!(machine, EM_ARM | EM_MIPS))
}
