//! Where a file's bytes come from.

use crate::error::{Error, ErrorKind, Result};

/// Bytes that are not at hand as one slice: a stream, or a loaded module with gaps between its segments.
///
/// [`Elf::from_source`](super::Elf::from_source) gives the same views over it as over a slice.
pub trait Source: Sync {
    /// The number of bytes, gaps included.
    fn size(&self) -> u64;

    /// Lends exactly `size` bytes from `offset`. The range is never empty, and lies within
    /// [`size`](Self::size).
    fn lend(&self, offset: u64, size: u64) -> Result<&[u8]>;
}

/// A slice or a [`Source`].
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    /// All of a slice, or the first bytes of a source.
    pub at_hand: &'a [u8],
    source: Option<&'a dyn Source>,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn slice(bytes: &'a [u8]) -> Self {
        Self { at_hand: bytes, source: None }
    }

    /// Takes up to `head` bytes at once.
    pub fn source(source: &'a dyn Source, head: usize) -> Result<Self> {
        let input = Self { at_hand: &[], source: Some(source) };
        Ok(Self { at_hand: input.get(0, source.size().min(head as u64))?, ..input })
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.source.map_or(self.at_hand.len() as u64, Source::size)
    }

    #[inline]
    pub fn get(&self, offset: u64, size: u64) -> Result<&'a [u8]> {
        match subslice(self.at_hand, offset, size) {
            Some(bytes) => Ok(bytes),
            None => self.fetch(offset, size),
        }
    }

    /// Whether [`get`](Self::get) would find the range to be within the input.
    #[inline]
    pub fn holds(&self, offset: u64, size: u64) -> bool {
        offset.checked_add(size).is_some_and(|end| end <= self.size())
    }

    #[cold]
    fn fetch(self, start: u64, size: u64) -> Result<&'a [u8]> {
        let limit = self.size();
        match self.source {
            // Tools leave the offsets of empty sections and segments pointing anywhere.
            _ if size == 0 => Ok(&[]),
            Some(source) if start.checked_add(size).is_some_and(|end| end <= limit) => {
                let bytes = source.lend(start, size)?;
                let short = ErrorKind::Truncated { needed: size, available: bytes.len() as u64 };
                subslice(bytes, 0, size).ok_or_else(|| Error::new(short).at(start))
            }
            _ => Err(ErrorKind::BadRange { start, size, limit, of: "the file" }.into()),
        }
    }
}

/// The `size` bytes at `offset`, if `bytes` holds them.
#[inline]
pub(super) fn subslice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(size).ok()?)
}
