//! Walking through variable-length data.

use scroll::{Pread, Sleb128, Uleb128};

use crate::error::{Error, ErrorKind, Result};
use crate::field::{Class, Encoding, Field, Name, Record, Table, Value, Words};

/// The unread part of some bytes of a file. It knows their file offset, and its errors give it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub offset: u64,
    pub encoding: Encoding,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(rest: &'a [u8], offset: u64, encoding: Encoding) -> Self {
        Self { rest, offset, encoding }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn len(&self) -> u64 {
        self.rest.len() as u64
    }

    /// An error at the current place.
    #[cold]
    pub fn error(self, cause: impl Into<Error>) -> Error {
        cause.into().at(self.offset)
    }

    /// Like `error` it takes a copy, which lets a caller keep its cursor in registers.
    #[cold]
    fn truncated(self, needed: u64) -> Error {
        self.error(ErrorKind::Truncated { needed, available: self.len() })
    }

    /// Splits off the next `size` bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(&mut self, size: u64) -> Result<Self> {
        let parts = usize::try_from(size).ok().and_then(|size| self.rest.split_at_checked(size));
        let (taken, rest) = parts.ok_or_else(|| self.truncated(size))?;
        let taken = Self { rest: taken, ..*self };
        (self.rest, self.offset) = (rest, self.offset.wrapping_add(size));
        Ok(taken)
    }

    /// Splits off as many bytes as `field` says, in the record that `header` starts with.
    pub fn take_sized<R: Record>(&mut self, header: Self, field: Field<R, u32>) -> Result<Self> {
        let offset = header.offset.wrapping_add(field.offset(self.encoding.class()) as u64);
        self.take(field.get(header.rest, self.encoding)?.into())
            .map_err(|cause| field.error(cause.kind).at(offset))
    }

    /// What follows the next `size` bytes.
    #[inline]
    pub fn after(mut self, size: u64) -> Result<Self> {
        self.take(size).map(|_| self)
    }

    /// Splits off what pads an item of `size` bytes to a multiple of `align`. The last item may lack it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn padding(&mut self, size: u64, align: u64) -> Result<&'a [u8]> {
        Ok(self.take((size.wrapping_neg() % align).min(self.len()))?.rest)
    }

    #[inline]
    pub fn record<R: Record>(&mut self) -> Result<R> {
        let record = R::decode(self.rest, self.encoding).map_err(|error| self.error(error))?;
        self.take(R::size_in(self.encoding.class()) as u64).map(|_| record)
    }

    /// All that is left, as records.
    #[inline]
    pub fn table<R: Record>(self) -> Result<Table<'a, R>> {
        Table::new(self.rest, self.offset, self.encoding)
    }

    /// The records up to and including the first whose `field` is `last`, or all if there is none.
    pub fn table_until<R: Record, T: Value + PartialEq>(
        mut self,
        field: Field<R, T>,
        last: T,
    ) -> Result<Table<'a, R>> {
        let size = R::size_in(self.encoding.class());
        let mut values = self.rest.chunks_exact(size).map(|record| field.load(record, self.encoding));
        let count = values.position(|value| value == last).map(|index| index + 1);
        self.take(count.map_or(self.len(), |count| (count * size) as u64))?.table()
    }

    /// The next `count` words, each as wide as an address of `class`.
    pub fn words(&mut self, count: u64, class: Class) -> Result<Words<'a>> {
        let bytes = self.take(count.saturating_mul(class.word_size() as u64))?.rest;
        Ok(Words::new(bytes, class, self.encoding.endian()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scan<T>(&mut self, read: impl FnOnce(&'a [u8], &mut usize) -> scroll::Result<T>) -> Result<T> {
        let mut size = 0;
        let value = read(self.rest, &mut size).map_err(|error| match error {
            scroll::Error::BadInput { .. } => self.error(ErrorKind::Malformed("a number has over 64 bits")),
            _ => self.truncated((size_of::<T>() as u64).max(self.len() + 1)),
        })?;
        self.take(size as u64).map(|_| value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn u8(&mut self) -> Result<u8> {
        self.scan(|bytes, size| bytes.gread(size))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn u32(&mut self) -> Result<u32> {
        let endian = self.encoding.endian().cursor();
        self.scan(|bytes, size| bytes.gread_with(size, endian))
    }

    /// The next word, as wide as an address of `class`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn word(&mut self, class: Class) -> Result<u64> {
        let endian = self.encoding.endian().cursor();
        match class {
            Class::Elf32 => self.u32().map(u64::from),
            Class::Elf64 => self.scan(|bytes, size| bytes.gread_with(size, endian)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn uleb(&mut self) -> Result<u64> {
        match self.rest {
            [0..0x80, ..] => self.u8().map(u64::from),
            _ => self.scan(Uleb128::read),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sleb(&mut self) -> Result<i64> {
        match self.rest {
            [0..0x80, ..] => self.u8().map(|byte| i64::from((byte << 1).cast_signed() >> 1)),
            _ => self.scan(Sleb128::read),
        }
    }

    /// The next string, which ends in a NUL.
    #[inline]
    pub fn name(&mut self) -> Result<Name<'a>> {
        let name = Name::until_nul(self.rest);
        self.take(name.len() as u64 + 1).map(|_| name)
    }

    /// The items that `read` takes from these bytes, until they end or it fails.
    pub fn items<T, F>(mut self, mut read: F) -> impl Iterator<Item = Result<T>> + Clone + use<'a, T, F>
    where
        F: FnMut(&mut Self) -> Result<T> + Clone,
    {
        until_error(move || (!self.is_empty()).then(|| read(&mut self)).transpose())
    }
}

/// The items that `next` gives, up to and including its first error.
pub(crate) fn until_error<T, F>(next: F) -> impl Iterator<Item = Result<T>> + Clone
where
    F: FnMut() -> Result<Option<T>> + Clone,
{
    let mut next = Some(next);
    core::iter::from_fn(move || {
        let item = next.as_mut()?().transpose();
        if !matches!(item, Some(Ok(_))) {
            next = None;
        }
        item
    })
}

/// The items of a table, or the error that kept it from being found.
#[inline]
pub(crate) fn flatten<T>(
    table: Result<impl IntoIterator<Item = Result<T>>>,
) -> impl Iterator<Item = Result<T>> {
    // The adapters of `core` would make this four times as large, and copy each item as often.
    let mut state = table.map(IntoIterator::into_iter).map_err(Some);
    core::iter::from_fn(move || match &mut state {
        Ok(items) => items.next(),
        Err(error) => error.take().map(Err),
    })
}

/// The first item that passes `test`. A broken one is an error only if none does.
pub(super) fn find<T>(
    items: impl Iterator<Item = Result<T>>,
    test: impl Fn(&T) -> bool,
) -> Result<Option<T>> {
    let mut fault = None;
    for item in items {
        match item {
            Ok(item) if test(&item) => return Ok(Some(item)),
            other => fault = fault.or(other.err()),
        }
    }
    fault.map_or(Ok(None), Err)
}
