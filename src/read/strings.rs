//! String tables.

use crate::error::{ErrorKind, Result};
use crate::field::Name;

/// A string table: names that end in a NUL, known by their offsets.
///
/// ```
/// let strings = elfwright::read::Strings::new(b"\0.rela.text\0");
/// assert_eq!(strings.get(6)?, ".text");
/// # Ok::<(), elfwright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Strings<'a>(&'a [u8]);

impl<'a> Strings<'a> {
    /// Views the bytes of a table.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes of the table.
    #[inline]
    pub const fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// The name at `offset`. Offset 0 of an empty table is the empty name.
    #[inline]
    pub fn get(self, offset: u64) -> Result<Name<'a>> {
        let (value, size) = (offset, self.0.len() as u64);
        match self.at(offset) {
            Some(name) => Ok(name),
            None if offset == 0 && size == 0 => Ok(Name::default()),
            None if offset < size => Err(ErrorKind::Malformed("the name lacks its closing NUL").into()),
            None => Err(ErrorKind::BadValue { value, expected: "an offset in the string table" }.into()),
        }
    }

    #[inline]
    pub(super) fn at(self, offset: u64) -> Option<Name<'a>> {
        let rest = self.0.get(usize::try_from(offset).ok()?..)?;
        rest.get(..memchr::memchr(0, rest)?).map(Name::new)
    }

    /// Whether the name at `offset` is `name`. Most differ in length, which one byte shows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn has_at(self, offset: u32, name: &[u8]) -> bool {
        let start = offset as usize;
        let end = start.wrapping_add(name.len());
        self.0.get(end) == Some(&0)
            && self.0.get(start..end) == Some(name)
            && memchr::memchr(0, name).is_none()
    }
}
