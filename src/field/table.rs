//! Arrays of records, decoded on demand.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::{Encoding, Field, Record, Value, specialize};
use crate::error::{Error, ErrorKind, Result};

/// An array of records in a file. Its length is checked once, so reading an entry cannot fail.
///
/// ```
/// use elfwright::field::{Encoding, Table};
/// use elfwright::spec::{DT_NEEDED, Dyn};
///
/// let table = Table::<Dyn>::new(&[0, 0, 0, 1, 0, 0, 0, 9], 0x200, Encoding::Be32)?;
/// assert!(table.iter().eq([Dyn { tag: DT_NEEDED, value: 9 }]));
/// assert!(table.get(1).is_err());
/// # Ok::<(), elfwright::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Table<'a, R> {
    bytes: &'a [u8],
    offset: u64,
    encoding: Encoding,
    record: PhantomData<fn() -> R>,
}

impl<'a, R: Record> Table<'a, R> {
    /// Views `bytes`, which start at `offset` in their file. A part of a record at the end is an error.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: u64, encoding: Encoding) -> Result<Self> {
        let table = Self { bytes, offset, encoding, record: PhantomData };
        match bytes.len() - table.len() * R::size_in(encoding.class()) {
            0 => Ok(table),
            left => {
                let error = R::truncated(left, encoding.class()).with_index(table.len() as u64);
                Err(error.at(table.offset_of(table.len())))
            }
        }
    }

    /// A table with no entries.
    #[inline]
    pub const fn empty(encoding: Encoding) -> Self {
        Self { bytes: &[], offset: 0, encoding, record: PhantomData }
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.encoding.class().pick([self.bytes.len() / R::SIZES[0], self.bytes.len() / R::SIZES[1]])
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The bytes of all entries.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// How the entries are encoded.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The file offset of an entry.
    #[inline]
    pub fn offset_of(&self, index: usize) -> u64 {
        self.offset.saturating_add((index as u64).saturating_mul(R::size_in(self.encoding.class()) as u64))
    }

    /// The entry at `index`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, index: usize) -> Result<R> {
        let encoding = self.encoding;
        let entry = specialize!(encoding => {
            let size = R::size_in(encoding.class());
            let from_entry = index.checked_mul(size).and_then(|start| self.bytes.get(start..));
            from_entry.and_then(|bytes| bytes.get(..size)).map(|record| R::load(record, encoding))
        });
        entry.ok_or_else(|| {
            ErrorKind::BadIndex { index: index as u64, count: self.len() as u64, of: R::NOUN }.into()
        })
    }

    /// The entries in order.
    #[inline]
    pub fn iter(&self) -> Records<'a, R> {
        Records { rest: self.bytes, encoding: self.encoding, record: PhantomData }
    }

    /// The index of the first entry whose `field` passes `test`. No other field is decoded.
    #[inline]
    pub fn position<T: Value>(&self, field: Field<R, T>, mut test: impl FnMut(T) -> bool) -> Option<usize> {
        let encoding = self.encoding;
        specialize!(encoding => {
            let mut records = self.bytes.chunks_exact(R::size_in(encoding.class()));
            records.position(|record| test(field.load(record, encoding)))
        })
    }

    /// Places `cause` in a field of the entry at `index`.
    #[cold]
    pub fn blame<T: Value>(&self, index: usize, field: Field<R, T>, cause: impl Into<Error>) -> Error {
        let offset = self.offset_of(index).saturating_add(field.offset(self.encoding.class()) as u64);
        cause.into().in_record(R::NOUN).with_index(index as u64).in_field(field.name()).at(offset)
    }
}

impl<'a, R: Record> IntoIterator for Table<'a, R> {
    type Item = R;
    type IntoIter = Records<'a, R>;

    #[inline]
    fn into_iter(self) -> Records<'a, R> {
        self.iter()
    }
}

impl<R: Record + fmt::Debug> fmt::Debug for Table<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// An iterator over a [`Table`].
#[derive(Clone, Debug)]
pub struct Records<'a, R> {
    rest: &'a [u8],
    encoding: Encoding,
    record: PhantomData<fn() -> R>,
}

impl<R: Record> Records<'_, R> {
    /// Moves on to the first entry whose `field` passes `test`, and gives how many it passed over.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn seek<T: Value>(
        &mut self,
        field: Field<R, T>,
        mut test: impl FnMut(T) -> bool,
    ) -> Option<usize> {
        let (encoding, mut passed) = (self.encoding, 0);
        specialize!(encoding => loop {
            let (record, rest) = self.rest.split_at_checked(R::size_in(encoding.class()))?;
            if test(field.load(record, encoding)) {
                return Some(passed);
            }
            (self.rest, passed) = (rest, passed + 1);
        })
    }
}

impl<R: Record> Iterator for Records<'_, R> {
    type Item = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<R> {
        let encoding = self.encoding;
        specialize!(encoding => {
            let (record, rest) = self.rest.split_at_checked(R::size_in(encoding.class()))?;
            self.rest = rest;
            Some(R::load(record, encoding))
        })
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<R> {
        let start = skipped.saturating_mul(R::size_in(self.encoding.class()));
        self.rest = self.rest.get(start..).unwrap_or_default();
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.rest.len() / R::size_in(self.encoding.class());
        (left, Some(left))
    }
}

impl<R: Record> ExactSizeIterator for Records<'_, R> {}
impl<R: Record> FusedIterator for Records<'_, R> {}
