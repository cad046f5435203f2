//! Reading the safepoints of a file into the model.

#[cfg(all(feature = "import", feature = "unwind"))]
mod convert;
#[cfg(feature = "import")]
pub mod extract;
mod handlers;
mod image;

use alloc::vec::Vec;
use core::ops::Range;

#[cfg(all(feature = "import", feature = "unwind"))]
pub use convert::convert_stack_maps;
use image::{Functions, Image};

use super::{Base, Frame, Safepoint, Table, erlang, stack_maps};
use crate::error::{ErrorKind, Result};
use crate::field::Name;
use crate::read::{Budget, Cursor, Elf, Symbol};
use crate::spec::gc::*;
use crate::spec::*;

/// A way of storing safepoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// This library's note.
    Note,
    /// LLVM's `.note.gc`, for Erlang.
    NoteGc,
    /// LLVM's `.llvm_stackmaps`.
    StackMaps,
}

/// A function that has safepoints, as a file describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function<'a> {
    /// Where the description came from.
    pub format: Format,
    /// The name of its symbol, unless that was stripped.
    pub name: Option<Name<'a>>,
    /// The index of the section that holds its code, if the file has sections.
    pub section: Option<u32>,
    /// The address of its code or, in an object, its offset in that section. Its safepoints count from here.
    ///
    /// `.note.gc` gives only return addresses. Where no symbol covers them this is the start of their section,
    /// and for a function that has none it is 0.
    pub address: u64,
    /// The size of its code, or 0 if that is not known.
    pub size: u64,
    /// Its frame and safepoints.
    pub frame: Frame,
    /// Whether some safepoints are plain stack maps or patch points, not statepoints. Their roots are all the
    /// values that they record, pointers or not.
    pub has_plain_stack_maps: bool,
}

/// The functions of an object or a linked file, from every [`Format`] in turn.
///
/// ```
/// fn print_safepoints(file: &[u8]) -> elfwright::Result<()> {
///     for function in elfwright::gc::functions(&elfwright::Elf::parse(file)?)? {
///         for safepoint in &function.frame.safepoints {
///             println!("{:#x}: {:?}", function.address + u64::from(safepoint.offset), safepoint.roots);
///         }
///     }
///     Ok(())
/// }
/// # print_safepoints(&std::fs::read(std::env::current_exe().unwrap()).unwrap()).unwrap();
/// ```
pub fn functions<'a>(elf: &Elf<'a>) -> Result<Vec<Function<'a>>> {
    let mut functions = Vec::new();
    for format in Format::ALL {
        let found = format.functions(elf)?;
        if functions.is_empty() { functions = found } else { functions.extend(found) }
    }
    Ok(functions)
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Note, Self::NoteGc, Self::StackMaps];

    /// The name of the section that holds it.
    pub const fn section_name(self) -> &'static str {
        match self {
            Self::Note => NOTE_SECTION,
            Self::NoteGc => ERLANG_SECTION,
            Self::StackMaps => STACK_MAP_SECTION,
        }
    }

    /// The functions that a file describes in this format, in the order it does.
    ///
    /// Relocations are applied. In LLVM's formats, handlers come from the exception tables, and the records that a
    /// linker left behind of code that it dropped are set aside.
    pub fn functions<'a>(self, elf: &Elf<'a>) -> Result<Vec<Function<'a>>> {
        let image = Image::new(elf)?;
        let mut functions = self.read(&image)?;
        for function in &mut functions {
            (function.section, function.address) = image.place(function.address);
            // Whoever lists the functions names their sections too.
            if let Some(index) = function.section
                && let Err(error) = image.count(image.sections.get(index)?.name())
                && matches!(error.kind, ErrorKind::OverLimit { .. })
            {
                return Err(error);
            }
        }
        Ok(functions)
    }

    /// The functions, at their addresses in the image.
    fn read<'a>(self, image: &Image<'a>) -> Result<Vec<Function<'a>>> {
        let is_absent = match self {
            // A linked file's notes need no section of their own.
            Self::Note if !image.is_object => Table::all(&image.elf)
                .all(|table| table.is_ok_and(|table| table.functions().next().is_none())),
            _ => image.named(self.section_name())?.next().is_none(),
        };
        if is_absent {
            return Ok(Vec::new());
        }
        let symbols = Functions::new(image)?;
        let mut functions = match self {
            Self::Note => return read_notes(image, &symbols),
            Self::NoteGc => read_note_gc(image, &symbols)?,
            Self::StackMaps => read_stack_maps(image, &symbols)?,
        };
        handlers::join(image, &mut functions)?;
        Ok(functions)
    }

    fn function<'a>(
        self,
        image: &Image<'a>,
        address: u64,
        symbol: Option<Symbol<'a>>,
        frame: Frame,
    ) -> Result<Function<'a>> {
        let name = symbol.map(|symbol| image.count(symbol.name())).transpose()?;
        let size = symbol.map_or(0, |symbol| symbol.size);
        Ok(Function { format: self, name, section: None, address, size, frame, has_plain_stack_maps: false })
    }
}

fn read_notes<'a>(image: &Image<'a>, symbols: &Functions<'a>) -> Result<Vec<Function<'a>>> {
    let (elf, mut functions) = (image.elf, Vec::new());
    let mut read = |table: Table<'_>| {
        table.functions().try_for_each(|function| {
            let function = function?;
            let (Range { start, end }, frame) = (function.code(), function.to_frame()?);
            functions.push(Function {
                size: end - start,
                ..Format::Note.function(image, start, symbols.starting_at(start), frame)?
            });
            Ok(())
        })
    };
    if image.is_object {
        for section in image.named(NOTE_SECTION)? {
            let contents = image.contents(&section)?;
            let contents = Cursor::new(&contents, section.offset, elf.encoding());
            read(Table::at(contents, image.start_of(&section), section.addralign, elf.machine()))?;
        }
    } else {
        Table::all(&elf).try_for_each(|table| -> Result<()> { read(table?) })?;
    }
    Ok(functions)
}

fn read_note_gc<'a>(image: &Image<'a>, symbols: &Functions<'a>) -> Result<Vec<Function<'a>>> {
    let (word, mut functions) = (image.elf.class().word_size() as u32, Vec::new());
    // A record's roots are copied to each of its safepoints, which can make far more than the file has bytes.
    let mut copies =
        Budget::new("the sum of all safepoints' roots", image.elf.size().saturating_mul(4).max(1 << 24));
    for section in image.named(ERLANG_SECTION)? {
        for record in erlang::functions(&image.contents(&section)?, section.offset, image.elf.encoding()) {
            let record = record?;
            let count = record.safepoints.len() as u64 * record.roots.len() as u64;
            copies.spend(count).map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
            let mut frame = Frame::default().base(Base::Unknown).arity(record.arity);
            frame.layout.size = record.frame_words.map(|words| words * word);
            let slots = record.roots.iter().map(|root| root.slot * word.cast_signed());

            // A call may end its function, so the byte before the return address tells whose it is.
            let owner = |address: u64| {
                let (call, code) = (address.checked_sub(1)?, image.code_at(address - 1)?);
                let symbol = symbols.at(call).map(|(start, symbol)| (start, Some(symbol)));
                Some((address, symbol.unwrap_or((image.start_of(&code), None))))
            };
            let calls: Option<Vec<_>> = record.safepoints.iter().map(|call| owner(call.address)).collect();
            let Some(calls) = calls else { continue };
            if calls.is_empty() {
                functions.push(Format::NoteGc.function(image, 0, None, frame.clone())?);
            }
            for calls in calls.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
                let (start, symbol) = calls[0].1;
                let safepoint =
                    |&(address, _): &(u64, _)| Safepoint::new((address - start) as u32).slots(slots.clone());
                let frame = frame.clone().safepoints(calls.iter().map(safepoint));
                functions.push(Format::NoteGc.function(image, start, symbol, frame)?);
            }
        }
    }
    Ok(functions)
}

fn read_stack_maps<'a>(image: &Image<'a>, symbols: &Functions<'a>) -> Result<Vec<Function<'a>>> {
    let (elf, mut functions) = (image.elf, Vec::new());
    for section in image.named(STACK_MAP_SECTION)? {
        for table in stack_maps::tables(&image.loaded_contents(&section)?, section.offset, elf.encoding()) {
            for function in table?.functions() {
                let address = symbols.entry_point(function.address);
                if image.code_at(address).is_some() {
                    let (frame, has_only_statepoints) =
                        stack_maps::frame_of(&function, elf.machine(), elf.class())?;
                    let function =
                        Format::StackMaps.function(image, address, symbols.starting_at(address), frame)?;
                    functions.push(Function { has_plain_stack_maps: !has_only_statepoints, ..function });
                }
            }
        }
    }
    Ok(functions)
}
