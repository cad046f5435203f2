//! The traced program's code, by address.

use core::{fmt, iter};

use super::image::Symbols;
use super::instruction::plain_prefix;
use super::overlay::Overlay;
use super::{Instruction, Isa, Location, Security};
use crate::error::{Error, ErrorKind, Result};

/// The size of a 32-bit core's address space.
pub(super) const ADDRESS_SPACE: u64 = 1 << 32;

/// What the traced core had in memory, from ELF files and raw dumps, and the symbols of those files.
///
/// It borrows the bytes. Where two pieces overlap, the later one counts.
///
/// ```
/// use elfwright::ptm::{Isa, Location, Memory, Security};
///
/// let mut memory = Memory::new();
/// memory.add(0x8000, &[0x00, 0xbf, 0x70, 0x47])?; // nop; bx lr
///
/// let start = Location { address: 0x8000, isa: Isa::Thumb };
/// let code = memory.instructions(start, Security::NonSecure).map(|instruction| instruction.encoding);
/// assert!(code.eq([0xbf00, 0x4770]));
/// # Ok::<(), elfwright::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Memory<'a> {
    /// For each security state, each piece's first address and bytes.
    spaces: [Overlay<(u64, &'a [u8])>; Security::ALL.len()],
    pub(super) symbols: Symbols<'a>,
}

impl<'a> Memory<'a> {
    /// Memory of which nothing is known.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts `bytes` at `address` in every security state. They must end within 4 GiB.
    pub fn add(&mut self, address: u32, bytes: &'a [u8]) -> Result<()> {
        Security::ALL.into_iter().try_for_each(|security| self.add_in(security, address, bytes))
    }

    /// Puts `bytes` at `address` in one security state.
    pub fn add_in(&mut self, security: Security, address: u32, bytes: &'a [u8]) -> Result<()> {
        let (start, size) = (u64::from(address), bytes.len() as u64);
        if start + size > ADDRESS_SPACE {
            return Err(beyond_address_space(start, size));
        }
        self.spaces[security as usize].insert(start..start + size, (start, bytes));
        Ok(())
    }

    /// The instructions that lie one after another from `start`, for as long as memory is known.
    ///
    /// To list those of a [`Range`](super::Range), use [`Range::instructions_in`](super::Range::instructions_in).
    #[inline]
    pub fn instructions(&self, start: Location, security: Security) -> impl Iterator<Item = Instruction> {
        self.walk(start, security, &mut Window::default())
    }

    /// `window` spares a search if `start` is in the piece where the last walk with it started.
    #[inline]
    pub(super) fn walk(&self, start: Location, security: Security, window: &mut Window<'a>) -> Walk<'_> {
        let address = start.address.into();
        if window.security != security || window.at(address).is_empty() {
            *window = self.window_at(address, security);
        }
        Walk { memory: self, security, isa: start.isa, address, code: window.at(address) }
    }

    /// Reads an instruction byte by byte. Returns it and the bytes after it.
    #[cold]
    fn read_across_pieces(
        &self,
        at: u64,
        location: Location,
        security: Security,
    ) -> Option<(Instruction, &'a [u8])> {
        let mut bytes = [0; 4];
        let known = (at..).map_while(|address| self.piece_from(address, security).first());
        let len = bytes.iter_mut().zip(known).map(|(to, from)| *to = *from).count();
        let instruction = Instruction::read(location, &bytes[..len])?;
        Some((instruction, self.piece_from(at + u64::from(instruction.size), security)))
    }

    /// The bytes from `address` to the end of the piece that holds it.
    fn piece_from(&self, address: u64, security: Security) -> &'a [u8] {
        self.window_at(address, security).at(address)
    }

    fn window_at(&self, address: u64, security: Security) -> Window<'a> {
        let Some((visible, (start, bytes))) = self.spaces[security as usize].get(address) else {
            return Window::default();
        };
        let bytes = &bytes[(visible.start - start) as usize..(visible.end - start) as usize];
        Window { security, start: visible.start, bytes }
    }
}

/// A part of a piece that no other hides.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window<'a> {
    security: Security,
    start: u64,
    bytes: &'a [u8],
}

impl<'a> Window<'a> {
    /// Its bytes from `address` on, which are none if that is outside it.
    #[inline]
    fn at(&self, address: u64) -> &'a [u8] {
        let offset = usize::try_from(address.wrapping_sub(self.start)).ok();
        offset.and_then(|offset| self.bytes.get(offset..)).unwrap_or_default()
    }
}

/// The iterator of [`Memory::instructions`].
pub(super) struct Walk<'m> {
    memory: &'m Memory<'m>,
    security: Security,
    isa: Isa,
    address: u64,
    /// The rest of the piece that holds `address`.
    code: &'m [u8],
}

impl Walk<'_> {
    /// Where the next instruction is, wrapped to 0 at the top of memory.
    #[inline]
    pub(super) fn location(&self) -> Location {
        Location { address: self.address as u32, isa: self.isa }
    }

    /// Passes over some instructions that are no waypoints, within `most` bytes, and counts them.
    #[inline]
    pub(super) fn skip_plain(&mut self, most: u32) -> u32 {
        let (count, size) = plain_prefix(self.isa, self.code.get(..most as usize).unwrap_or(self.code));
        (self.address, self.code) = (self.address + size as u64, &self.code[size..]);
        count
    }
}

impl Iterator for Walk<'_> {
    type Item = Instruction;

    #[inline]
    fn next(&mut self) -> Option<Instruction> {
        let (instruction, rest) = match Instruction::read(self.location(), self.code) {
            Some(instruction) => (instruction, &self.code[instruction.size.into()..]),
            None => self.memory.read_across_pieces(self.address, self.location(), self.security)?,
        };
        (self.address, self.code) = (self.address + u64::from(instruction.size), rest);
        Some(instruction)
    }
}

pub(super) fn beyond_address_space(start: u64, size: u64) -> Error {
    ErrorKind::BadRange { start, size, limit: ADDRESS_SPACE, of: "the address space" }.into()
}

impl fmt::Debug for Memory<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces = iter::zip(Security::ALL, &self.spaces)
            .flat_map(|(security, pieces)| pieces.ranges().map(move |range| (security, range)));
        f.debug_list().entries(pieces).finish()
    }
}
