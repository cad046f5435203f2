//! Arrays of plain integers, borrowed from a file.

use zerocopy::FromBytes;
use zerocopy::byteorder::{BE, LE, U32, U64};

use super::{Class, Endian};

/// An array of 4-byte or 8-byte integers in either byte order, at any alignment: a part of a hash table, a
/// group or a RELR table.
///
/// ```
/// use elfwright::field::{Endian, Words};
///
/// let words = Words::narrow(&[0, 0, 0, 1, 0, 0, 1, 0], Endian::Big);
/// assert!(words.iter().eq([1, 256]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Words<'a>(Array<'a>);

#[derive(Clone, Copy, Debug)]
enum Array<'a> {
    Le32(&'a [U32<LE>]),
    Be32(&'a [U32<BE>]),
    Le64(&'a [U64<LE>]),
    Be64(&'a [U64<BE>]),
}

macro_rules! each {
    ($array:expr, $words:ident => $body:expr) => {
        match $array {
            Array::Le32($words) => $body,
            Array::Be32($words) => $body,
            Array::Le64($words) => $body,
            Array::Be64($words) => $body,
        }
    };
}

impl<'a> Words<'a> {
    /// The whole words in `bytes`, each as wide as an address of `class`.
    #[inline]
    pub fn new(bytes: &'a [u8], class: Class, endian: Endian) -> Self {
        fn cast<T: FromBytes + zerocopy::Immutable>(bytes: &[u8]) -> &[T] {
            <[T]>::ref_from_prefix(bytes).map_or(&[], |(words, _)| words)
        }
        Self(match (class, endian) {
            (Class::Elf32, Endian::Little) => Array::Le32(cast(bytes)),
            (Class::Elf32, Endian::Big) => Array::Be32(cast(bytes)),
            (Class::Elf64, Endian::Little) => Array::Le64(cast(bytes)),
            (Class::Elf64, Endian::Big) => Array::Be64(cast(bytes)),
        })
    }

    /// The whole 4-byte words in `bytes`.
    #[inline]
    pub fn narrow(bytes: &'a [u8], endian: Endian) -> Self {
        Self::new(bytes, Class::Elf32, endian)
    }

    /// The number of words.
    #[inline]
    pub fn len(&self) -> usize {
        each!(self.0, words => words.len())
    }

    /// Whether there are no words.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The word at `index`.
    #[inline]
    pub fn get(&self, index: u64) -> Option<u64> {
        fn widen(word: impl Into<u64>) -> u64 {
            word.into()
        }
        let index = usize::try_from(index).ok()?;
        each!(self.0, words => words.get(index).copied().map(widen))
    }

    /// The words in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u64> + Clone + use<'a> {
        let words = *self;
        (0..words.len() as u64).map(move |index| words.get(index).unwrap_or(0))
    }
}
