//! Segments, and the addresses that they give to a file's bytes.

use super::Elf;
use super::elf::Layout;
use super::view::views;
use crate::error::{ErrorKind, Result};
use crate::field::Table;
use crate::spec::*;

/// The program headers of a file.
///
/// ```
/// use elfwright::spec::{PF_X, PT_LOAD};
///
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// let segments = elfwright::Elf::parse(&bytes)?.segments()?;
/// assert!(segments.of_kind(PT_LOAD).any(|load| load.flags.contains(PF_X)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Segments<'a> {
    elf: Elf<'a>,
    table: Table<'a, Phdr>,
}

views! {
    /// A segment. It dereferences to its program header, [`Phdr`].
    Segment(Phdr) in Segments, by SegmentIter
}

impl<'a> Elf<'a> {
    /// The segments, with extended numbering resolved.
    #[inline]
    pub fn segments(&self) -> Result<Segments<'a>> {
        let count = match self.header().phnum {
            PN_XNUM => self.first_section()?.map_or(PN_XNUM.into(), |first| first.info),
            count => count.into(),
        };
        Ok(Segments { elf: *self, table: self.headers(count.into(), Ehdr::E_PHOFF, Ehdr::E_PHENTSIZE)? })
    }

    /// The file offset of the byte that is loaded at `address`, if one is.
    pub fn address_to_offset(&self, address: u64) -> Result<Option<u64>> {
        Ok(self.segments()?.of_kind(PT_LOAD).find_map(|segment| segment.offset_of(address)))
    }

    /// The address at which the byte at a file offset is loaded, if it is.
    pub fn offset_to_address(&self, offset: u64) -> Result<Option<u64>> {
        Ok(self.segments()?.of_kind(PT_LOAD).find_map(|segment| segment.address_of(offset)))
    }

    /// The `size` bytes that one segment loads from the file at `address`.
    pub fn bytes_at(&self, address: u64, size: u64) -> Result<&'a [u8]> {
        if size == 0 {
            return Ok(&[]);
        }
        let (offset, available) = self.locate(address)?;
        if size > available {
            let limit = address.saturating_add(available);
            return Err(ErrorKind::BadRange { start: address, size, limit, of: "its segment" }.into());
        }
        match self.layout {
            Layout::Mapped => self.input.get(address.wrapping_sub(self.header_address()?), size),
            _ => self.input.get(offset, size),
        }
    }

    /// What the loader added to every address of a mapped image, modulo 2^64. It is 0 for a file.
    pub fn load_bias(&self) -> Result<u64> {
        match self.layout {
            Layout::Mapped => Ok(self.address.wrapping_sub(self.header_address()?)),
            _ => Ok(0),
        }
    }

    /// The file offset of `address`, and how many bytes its segment has from there.
    pub(super) fn locate(&self, address: u64) -> Result<(u64, u64)> {
        let place = |load: Segment| Some((load.offset_of(address)?, load.filesz - (address - load.vaddr)));
        let segments = self.segments()?;
        let found = segments
            .likely_load(address)
            .and_then(place)
            .or_else(|| segments.of_kind(PT_LOAD).find_map(place));
        found.ok_or_else(|| ErrorKind::Unmapped { address }.into())
    }

    /// The address that the file gives its own first byte.
    fn header_address(&self) -> Result<u64> {
        let first =
            self.segments()?.of_kind(PT_LOAD).next().ok_or(ErrorKind::Missing("a PT_LOAD segment"))?;
        Ok(first.vaddr.wrapping_sub(first.offset))
    }

    #[cold]
    pub(super) fn mapped_bytes(self, offset: u64, size: u64) -> Result<&'a [u8]> {
        match self.offset_to_address(offset)? {
            Some(address) => self.bytes_at(address, size),
            None if size == 0 => Ok(&[]),
            None => {
                Err(ErrorKind::BadValue { value: offset, expected: "a file offset that is loaded" }.into())
            }
        }
    }
}

impl<'a> Segments<'a> {
    /// The segments of one kind.
    #[inline]
    pub fn of_kind(&self, kind: SegmentKind) -> impl Iterator<Item = Segment<'a>> + Clone + use<'a> {
        self.iter().filter(move |segment| segment.kind == kind)
    }

    /// The last segment that starts at or below `address`, if all are in order, as a core file's thousands are.
    fn likely_load(&self, address: u64) -> Option<Segment<'a>> {
        let (mut low, mut high) = (0, u32::try_from(self.len()).ok()?);
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if self.get(middle).ok()?.vaddr <= address { &mut low } else { &mut high }) = middle;
        }
        self.get(low).ok().filter(|segment| segment.kind == PT_LOAD)
    }

    /// The first segment of a kind, unless its contents went elsewhere: a separate debug file keeps the
    /// program headers, but has `SHT_NOBITS` sections in place of what they describe.
    pub(super) fn with_contents(&self, kind: SegmentKind) -> Option<Segment<'a>> {
        let segment = self.of_kind(kind).find(|segment| segment.filesz != 0)?;
        let stands_in = |section: super::Section| {
            section.kind == SHT_NOBITS
                && section.flags & (SHF_ALLOC | SHF_TLS) == SHF_ALLOC
                && segment.vaddr.checked_sub(section.addr).is_some_and(|within| within < section.size)
        };
        (!self.elf.sections().into_iter().flatten().any(stands_in)).then_some(segment)
    }
}

impl<'a> Segment<'a> {
    /// Its `p_filesz` bytes.
    pub fn data(&self) -> Result<&'a [u8]> {
        let elf = self.owner.elf;
        match elf.layout {
            Layout::Mapped => {
                elf.bytes_at(self.vaddr, self.filesz).map_err(|cause| self.blame(Phdr::P_VADDR, cause))
            }
            _ => elf.input.get(self.offset, self.filesz).map_err(|cause| {
                self.blame(if self.offset > elf.size() { Phdr::P_OFFSET } else { Phdr::P_FILESZ }, cause)
            }),
        }
    }

    /// Fails as [`data`](Self::data) would for bytes that are out of bounds, but fetches none from a stream.
    #[cfg(feature = "check")]
    pub(crate) fn check_extent(&self) -> Result<()> {
        let elf = self.owner.elf;
        let is_inside = elf.layout != Layout::Mapped && elf.input.holds(self.offset, self.filesz);
        if is_inside { Ok(()) } else { self.data().map(drop) }
    }

    /// Whether `address` is among its `p_memsz` bytes.
    #[inline]
    pub fn contains(&self, address: u64) -> bool {
        address.checked_sub(self.vaddr).is_some_and(|within| within < self.memsz)
    }

    /// The file offset of `address`, if the segment takes that byte from the file.
    #[inline]
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        address.checked_sub(self.vaddr).filter(|&within| within < self.filesz)?.checked_add(self.offset)
    }

    /// The address of the byte at a file offset, if the segment holds it.
    #[inline]
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        offset.checked_sub(self.offset).filter(|&within| within < self.filesz)?.checked_add(self.vaddr)
    }

    pub(super) fn cursor(&self) -> Result<super::cursor::Cursor<'a>> {
        Ok(self.owner.elf.cursor(self.data()?, self.offset))
    }
}
