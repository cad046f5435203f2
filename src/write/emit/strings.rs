//! String tables.

use alloc::vec::Vec;

use crate::field::Name;
use crate::write::{ErrorKind, growth};

/// A string table that only grows, so that an offset is final once it is handed out.
#[derive(Clone, Debug)]
pub(crate) struct Strings(Vec<u8>);

/// A NUL would silently cut a name short.
#[inline]
pub(crate) fn check_name(name: &[u8]) -> Result<(), ErrorKind> {
    if memchr::memchr(0, name).is_none() { Ok(()) } else { Err(ErrorKind::BadName) }
}

impl Strings {
    /// Offsets are of 32 bits, and a writer adds a few names of its own at the end.
    const MAX_SIZE: usize = u32::MAX as usize - 256;

    /// A table that holds only the empty string.
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.push(0);
        Self(bytes)
    }

    #[cfg(feature = "import")]
    pub(crate) fn reserve(&mut self, size: usize) {
        self.0.reserve_exact(size);
    }

    /// Adds one string made of `parts`, which hold no NUL, and returns its offset.
    #[inline]
    pub(crate) fn add_joined<const N: usize>(&mut self, parts: [&[u8]; N]) -> Result<u32, ErrorKind> {
        let (offset, length) = (self.0.len(), parts.iter().map(|part| part.len()).sum::<usize>());
        if length == 0 {
            return Ok(0);
        } else if length >= Self::MAX_SIZE - offset {
            return Err(ErrorKind::TooLarge("over 4 GiB of names"));
        }
        growth::make_room(&mut self.0, length + 1);
        for part in parts {
            self.0.extend_from_slice(part);
        }
        self.0.push(0);
        Ok(offset as u32)
    }

    /// The offset of the string that is the last `length` bytes of the one added last.
    #[inline]
    pub(crate) fn suffix_of_last(&self, length: usize) -> u32 {
        (self.0.len() - 1 - length) as u32
    }

    #[inline]
    pub(crate) fn get(&self, offset: u32) -> Name<'_> {
        Name::until_nul(&self.0[offset as usize..])
    }

    /// Whether the string at `offset` is `name`, which holds no NUL.
    #[inline]
    pub(crate) fn equals(&self, offset: u32, name: &[u8]) -> bool {
        matches!(self.0[offset as usize..].strip_prefix(name), Some([0, ..]))
    }

    /// Gives up the bytes. No string can be looked up afterwards.
    pub(crate) fn take(&mut self) -> Vec<u8> {
        core::mem::take(&mut self.0)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }
}
