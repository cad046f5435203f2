//! An object taken apart, for a runtime that loads compiled code by itself, as Erlang's HiPE does.
//!
//! A [`Unit`] is the object's functions and data as [`Piece`]s. Each has its bytes and its relocations, which name
//! other pieces, and each function has its safepoints and their handlers.
//!
//! ```
//! use elfwright::gc::extract::{Referent, Unit};
//!
//! fn print_calls(file: &[u8]) -> Result<(), elfwright::import::Error> {
//!     let unit = Unit::new(elfwright::Elf::parse(file)?)?;
//!     for function in unit.functions() {
//!         for relocation in &function.relocations {
//!             if let Referent::External(name) = relocation.referent {
//!                 println!("{:?}+{}: {} {name}", function.name, relocation.offset, relocation.kind);
//!             }
//!         }
//!     }
//!     Ok(())
//! }
//! ```

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Format;
use super::image::{Functions, Image};
use crate::error::ErrorKind;
use crate::field::Name;
use crate::gc::Frame;
use crate::import::{Imported, Result};
use crate::read::{Budget, Elf, Section, Symbol};
use crate::spec::*;

/// The sections that describe code, and that a loader of pieces has no use for once it has the safepoints.
const DESCRIPTIONS: [&str; 5] =
    [".eh_frame", ".gcc_except_table", ".ARM.exidx", ".ARM.extab", gc::STACK_MAP_SECTION];

/// The functions and data of an object.
#[derive(Clone, Debug)]
pub struct Unit<'a> {
    pieces: Vec<Piece<'a>>,
    /// The index of the first piece with each name.
    named: BTreeMap<&'a [u8], usize>,
}

/// A function, a variable, a constant, or the bytes between two of these.
///
/// An assembler leaves no relocation for a reference within one section. Compile with `-function-sections` to
/// place pieces of code freely, or else keep their distances.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// The name of the symbol that covers it, if one does.
    pub name: Option<Name<'a>>,
    /// The section that it is in, which tells whether it is code or writable, and its alignment.
    pub section: Section<'a>,
    /// Its offset there.
    pub offset: u64,
    /// Its size.
    pub size: u64,
    /// Its bytes, not relocated. Zeroed data has none.
    pub bytes: &'a [u8],
    /// The relocations whose places are in it, in the file's order.
    pub relocations: Vec<Relocation<'a>>,
    /// A function's frame, safepoints and handlers, from the first [`Format`] that describes it.
    pub frame: Option<Frame>,
}

/// A relocation in a [`Piece`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation<'a> {
    /// The place's offset in its piece.
    pub offset: u64,
    /// What to compute.
    pub kind: RelocationKind,
    /// What stands in for the symbol.
    pub referent: Referent<'a>,
    /// What to add to the referent's address, whether the file holds it in the relocation or in the place.
    pub addend: i64,
}

/// What a [`Relocation`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent<'a> {
    /// The start of the piece at this index of [`Unit::pieces`]. For Thumb code, the addend has the low bit.
    Piece(usize),
    /// A symbol that the object leaves to others: an undefined or a common one.
    External(Name<'a>),
    /// A plain number, which is 0 for a relocation that has no symbol.
    Absolute(u64),
}

impl<'a> Unit<'a> {
    /// Takes a relocatable file apart.
    pub fn new(elf: Elf<'a>) -> Result<Self> {
        let (imported, image) = (Imported::new(elf)?, Image::new(&elf)?);
        let pieces = cut(&image)?;
        let named = pieces
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(index, piece)| Some((piece.name?.as_bytes(), index)));
        let mut unit = Self { named: named.collect(), pieces };
        unit.add_relocations(&image, &imported)?;
        for format in Format::ALL {
            for function in format.functions(&elf)? {
                let index = function.section.and_then(|section| unit.index_at(section, function.address));
                if let Some(piece) = index
                    .map(|index| &mut unit.pieces[index])
                    .filter(|piece| piece.offset == function.address)
                {
                    piece.frame.get_or_insert(function.frame);
                }
            }
        }
        Ok(unit)
    }

    /// Every piece, in order of section and offset.
    pub fn pieces(&self) -> &[Piece<'a>] {
        &self.pieces
    }

    /// The pieces of code that have names.
    pub fn functions(&self) -> impl Iterator<Item = &Piece<'a>> {
        self.pieces.iter().filter(|piece| piece.name.is_some() && piece.section.flags.contains(SHF_EXECINSTR))
    }

    /// The pieces of read-only data. Each entry of a section that linkers merge is one.
    pub fn constants(&self) -> impl Iterator<Item = &Piece<'a>> {
        self.pieces.iter().filter(|piece| !piece.section.flags.intersects(SHF_EXECINSTR | SHF_WRITE))
    }

    /// The first piece with this name, such as a jump table.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<&Piece<'a>> {
        self.named.get(name.as_ref()).map(|&index| &self.pieces[index])
    }

    /// The last piece of a section to start at or before `offset`.
    fn index_at(&self, section: u32, offset: u64) -> Option<usize> {
        let key = |piece: &Piece| (piece.section.index(), piece.offset);
        let index = self.pieces.partition_point(|piece| key(piece) <= (section, offset)).checked_sub(1)?;
        (self.pieces[index].section.index() == section).then_some(index)
    }

    fn add_relocations(&mut self, image: &Image<'a>, imported: &Imported<'a>) -> Result<()> {
        let mut symbols = BTreeMap::new();
        for own in image.elf.symbols()? {
            if let Some(id) = imported.symbol(own.index()) {
                symbols.insert(id, (own, image.count(own.name())?));
            }
        }
        let is_x86 = matches!(image.elf.machine().family(), EM_X86_64 | EM_386);
        // Code goes first, since what it refers to tells where the unnamed jump tables start.
        let mut sections: Vec<_> = image.sections.iter().collect();
        sections.sort_by_key(|section| !section.flags.contains(SHF_EXECINSTR));
        let mut tables = BTreeSet::new();

        for section in sections {
            let Some(id) = imported.section(section.index()) else { continue };
            let is_code = section.flags.contains(SHF_EXECINSTR);
            for relocation in imported.object.section(id).relocations() {
                let Some(owner) = self.index_at(section.index(), relocation.offset) else { continue };
                let (kind, offset) = (relocation.kind, relocation.offset - self.pieces[owner].offset);
                // What an addend holds besides the way to its referent, which would mislead the search for it.
                let bias = match kind.howto().filter(|howto| howto.base.is_place()) {
                    Some(howto) if is_code && is_x86 => -(howto.size(image.elf.class()) as i64),
                    Some(_) if !is_code => {
                        let table = tables.range(..=(owner, offset.cast_signed())).next_back();
                        offset.cast_signed()
                            - table.filter(|(piece, _)| *piece == owner).map_or(0, |(_, start)| *start)
                    }
                    _ => 0,
                };
                let symbol = relocation.symbol.and_then(|id| symbols.get(&id));
                let Some((referent, addend)) = self.resolve(symbol, relocation.addend, bias)? else {
                    // A hint may name a description. Anything else that does cannot be loaded.
                    if kind.howto().is_some_and(|howto| howto.size(image.elf.class()) == 0) {
                        continue;
                    }
                    let cause = ErrorKind::Malformed("a relocation refers to what is neither code nor data");
                    return Err(section.blame(Shdr::SH_NAME, cause).into());
                };
                if let (Referent::Piece(piece), true) = (referent, is_code) {
                    tables.insert((piece, addend.wrapping_sub(bias).max(0)));
                }
                self.pieces[owner].relocations.push(Relocation { offset, kind, referent, addend });
            }
        }
        Ok(())
    }

    fn resolve(
        &self,
        symbol: Option<&(Symbol<'a>, Name<'a>)>,
        addend: i64,
        bias: i64,
    ) -> Result<Option<(Referent<'a>, i64)>> {
        let Some(&(symbol, name)) = symbol else { return Ok(Some((Referent::Absolute(0), addend))) };
        let Some(section) = symbol.section_index()? else {
            let is_number = symbol.shndx == SHN_ABS;
            return Ok(Some((
                if is_number { Referent::Absolute(symbol.value) } else { Referent::External(name) },
                addend,
            )));
        };
        let meant = if symbol.kind == STT_SECTION { addend.wrapping_sub(bias) } else { 0 };
        Ok(self.index_at(section, symbol.address().saturating_add_signed(meant)).map(|index| {
            let within = symbol.value.wrapping_sub(self.pieces[index].offset);
            (Referent::Piece(index), addend.wrapping_add_unsigned(within))
        }))
    }
}

/// Cuts each section of code or data at its symbols, and what they leave of a merged section at its entries.
fn cut<'a>(image: &Image<'a>) -> Result<Vec<Piece<'a>>> {
    let mut named = BTreeMap::<u32, Vec<(u64, Symbol)>>::new();
    for (address, symbol) in Functions::new(image)?.descending() {
        if let (Some(section), offset) = image.place(address) {
            named.entry(section).or_default().push((offset, symbol));
        }
    }
    for symbol in
        image.elf.symbols()?.into_iter().filter(|symbol| matches!(symbol.kind, STT_OBJECT | STT_TLS))
    {
        symbol
            .section_index()?
            .into_iter()
            .for_each(|index| named.entry(index).or_default().push((symbol.value, symbol)));
    }
    let mut descriptions = BTreeSet::new();
    for name in DESCRIPTIONS {
        descriptions.extend(image.named(name)?.map(|section| section.index()));
    }

    // Each byte of a merged section can be an entry, and a piece takes hundreds.
    let (mut pieces, mut budget) =
        (Vec::new(), Budget::new("the number of pieces", (image.elf.size() / 16).max(1 << 20)));
    for section in image.sections {
        if !section.flags.contains(SHF_ALLOC)
            || section.kind == SHT_NOTE
            || descriptions.contains(&section.index())
        {
            continue;
        }
        let (bytes, mut symbols) = (section.data()?, named.remove(&section.index()).unwrap_or_default());
        image.spend(bytes.len() as u64)?;
        symbols.retain(|(offset, symbol)| symbol.size != 0 && *offset < section.size);
        symbols.sort_by_key(|(offset, symbol)| (*offset, Reverse(symbol.size)));
        let (mut symbols, mut offset) = (symbols.into_iter().peekable(), 0);
        loop {
            // Aliases, and symbols inside another, are reached through the piece that covers them.
            while symbols.next_if(|&(start, _)| start < offset).is_some() {}
            let rest =
                usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default();
            let (name, size) = match symbols.peek() {
                Some((start, symbol)) if *start == offset => (Some(symbol.name()?), symbol.size),
                next => {
                    let gap = next.map_or(u64::MAX, |(start, _)| start - offset);
                    (None, entry_size(&section, first(rest, gap)).min(gap))
                }
            };
            let size = size.min(section.size - offset);
            let bytes = first(rest, size);
            budget.spend(1).map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
            pieces.push(Piece { name, section, offset, size, bytes, relocations: Vec::new(), frame: None });
            offset += size;
            if offset == section.size {
                break;
            }
        }
    }
    Ok(pieces)
}

fn first(bytes: &[u8], most: u64) -> &[u8] {
    &bytes[..most.min(bytes.len() as u64) as usize]
}

/// The size of the entry that starts `rest`, if its section has entries that stand alone.
fn entry_size(section: &Section<'_>, rest: &[u8]) -> u64 {
    match (section.flags & (SHF_MERGE | SHF_STRINGS), section.entsize) {
        _ if rest.is_empty() => u64::MAX,
        (SHF_MERGE, size @ 1..) => size,
        (flags, 1) if flags == SHF_MERGE | SHF_STRINGS => Name::until_nul(rest).len() as u64 + 1,
        _ => u64::MAX,
    }
}
