//! Relocations, whatever the format of their table.

use core::fmt;

use super::relocation_iter::AllRelocations;
use super::{Elf, RelocationTable, Section, Symbol};
use crate::error::{Error, ErrorKind, Result};
use crate::field::Record;
use crate::reloc::{self, Fixup, Operand, TlsLayout};
use crate::spec::*;

/// A relocation.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// for relocation in elfwright::Elf::parse(&bytes)?.relocations() {
///     let relocation = relocation?;
///     if let Some(symbol) = relocation.symbol()? {
///         println!("{:#x} {} {}", relocation.offset, relocation.kind, symbol.label()?);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Relocation<'a> {
    /// The place: an address, or in an object file an offset in the target section.
    pub offset: u64,
    /// What to compute. On MIPS64 it holds all three types.
    pub kind: RelocationKind,
    /// The index of the symbol, or 0 for none.
    pub sym: u32,
    /// MIPS64's special symbol, and 0 elsewhere.
    pub ssym: u8,
    /// The addend, unless it is in the place: see [`read_addend`](Self::read_addend).
    pub addend: Option<i64>,
    pub(super) index: u64,
    pub(super) record_offset: u64,
    pub(super) table: RelocationTable<'a>,
}

impl<'a> Elf<'a> {
    /// The relocations of all [`relocation_tables`](Self::relocation_tables). An error ends only the table
    /// that it is in.
    #[inline]
    pub fn relocations(&self) -> impl Iterator<Item = Result<Relocation<'a>>> + use<'a> {
        AllRelocations::new(*self, self.relocation_tables())
    }

    /// The relocations that the loader applies.
    #[inline]
    pub fn dynamic_relocations(&self) -> impl Iterator<Item = Result<Relocation<'a>>> + use<'a> {
        AllRelocations::new(*self, self.dynamic_relocation_tables())
    }
}

impl<'a> Relocation<'a> {
    /// Its index in its table, with packed relocations counted one by one.
    #[inline]
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The file offset of the record, bitmap or numbers that encode it.
    #[inline]
    pub fn record_offset(&self) -> u64 {
        self.record_offset
    }

    /// The table that it is in.
    #[inline]
    pub fn table(&self) -> RelocationTable<'a> {
        self.table
    }

    /// The symbol that it refers to.
    #[inline]
    pub fn symbol(&self) -> Result<Option<Symbol<'a>>> {
        if self.sym == 0 {
            return Ok(None);
        }
        self.table.symbols.get(self.sym).map(Some).map_err(|cause| {
            let broken = self.table.section().and_then(|section| section.linked_symbols().err());
            broken.unwrap_or_else(|| self.blame(cause.in_field(Rel::R_SYM.name())))
        })
    }

    /// Its addend: the one that it holds, or else the one in its place.
    ///
    /// MIPS splits an addend between the places of a `HI16` and a `LO16` relocation, and each gives its part.
    pub fn read_addend(&self) -> Result<i64> {
        if let Some(addend) = self.addend {
            return Ok(addend);
        }
        let addend = reloc::read_addend(self.kind, self.place()?, self.table.contents.encoding);
        addend.map_err(|cause| self.blame(cause))
    }

    /// The bytes from its place on, as far as any relocation can reach.
    fn place(&self) -> Result<&'a [u8]> {
        const WIDEST_PLACE: u64 = 32;
        /// Each place costs a search of the segments. Linux loads no program with more.
        const MOST_SEGMENTS: u64 = 2048;
        let elf = self.table.symbols.elf;
        let blame = |cause: Error| self.blame(cause.in_field(Rel::R_OFFSET.name()));
        if elf.kind() == ET_REL {
            let target = self.table.target()?.ok_or_else(|| self.blame(ErrorKind::Missing("its section")))?;
            let (contents, start) = (target.cursor()?, self.offset);
            let outside = ErrorKind::BadRange { start, size: 1, limit: contents.len(), of: "its section" };
            return contents.after(start).map(|place| place.rest).map_err(|_| blame(outside.into()));
        }
        let segments = elf.segments()?;
        let value = segments.len() as u64;
        if value > MOST_SEGMENTS {
            let cause = ErrorKind::OverLimit { what: "the number of segments", value, limit: MOST_SEGMENTS };
            return Err(self.blame(cause));
        }
        match elf.locate(self.offset) {
            Ok((_, available)) => elf.bytes_at(self.offset, available.min(WIDEST_PLACE)).map_err(blame),
            Err(_) if segments.of_kind(PT_LOAD).any(|load| load.contains(self.offset)) => {
                Ok(&[0; WIDEST_PLACE as usize])
            }
            Err(cause) => Err(blame(cause)),
        }
    }

    /// Applies it to the `contents` of an object's section at `address`, with the others at `address_of`.
    #[cfg_attr(not(feature = "alloc"), allow(dead_code))]
    pub(crate) fn apply(
        &self,
        contents: &mut [u8],
        address: u64,
        address_of: impl Fn(&Section) -> u64,
    ) -> Result<()> {
        let &Self { offset, kind, addend, .. } = self;
        let (elf, symbol) = (self.table.symbols.elf, self.symbol()?);
        let value = symbol.filter(|symbol| symbol.shndx != SHN_COMMON).map_or(0, |symbol| symbol.value);
        let home = symbol.map(|symbol| symbol.section()).transpose()?.flatten();
        let unsupported = ErrorKind::Unsupported { what: "type", value: kind.code().0.into() };
        let target = match kind.howto().map(|howto| howto.operand) {
            Some(Operand::Hint | Operand::Padding) => return Ok(()),
            Some(Operand::Symbol | Operand::Plt) => {
                Some(value.wrapping_add(home.map_or(0, |home| address_of(&home))))
            }
            Some(Operand::DtpOffset) => {
                TlsLayout::of(elf.machine(), elf.class()).map(|tls| tls.dtp_offset(value))
            }
            Some(Operand::Size) => Some(symbol.map_or(0, |symbol| symbol.size)),
            _ => None,
        };
        let target = target.ok_or_else(|| self.blame(unsupported))?;
        let place =
            usize::try_from(offset).ok().and_then(|offset| contents.get(offset..)).unwrap_or_default();
        let addend = addend.map_or_else(|| reloc::read_addend(kind, place, elf.encoding()), Ok);
        let fixup =
            Fixup { address: address.wrapping_add(offset), target, ..Fixup::new(kind, elf.encoding()) };
        let applied = addend.and_then(|addend| Fixup { addend, ..fixup }.apply(contents, offset));
        applied.map_err(|cause| self.blame(cause))
    }

    /// Places `cause` in this relocation.
    #[cold]
    pub fn blame(&self, cause: impl Into<Error>) -> Error {
        cause.into().in_record(Rel::NOUN).with_index(self.index).at(self.record_offset)
    }
}

impl fmt::Debug for Relocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Relocation");
        fields.field("offset", &self.offset).field("kind", &self.kind);
        fields.field("sym", &self.sym).field("addend", &self.addend).finish_non_exhaustive()
    }
}
