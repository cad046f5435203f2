//! What every table-defined record can do.

use super::{Class, Encoding, RecordInfo, specialize};
use crate::error::{Error, ErrorKind, Result};

/// A fixed-size structure described by a [`record!`](crate::record) table.
pub trait Record: Copy + Default {
    /// What messages call the record, such as `"symbol"`.
    const NOUN: &'static str;
    /// The size in bytes, for ELF32 and ELF64.
    const SIZES: [usize; 2];
    /// The table, for code that handles every record alike.
    const INFO: &'static RecordInfo;

    /// Checks that every field fits its place in this class.
    fn check(&self, class: Class) -> Result<()>;

    #[doc(hidden)]
    fn load(record: &[u8], encoding: Encoding) -> Self;
    #[doc(hidden)]
    fn store(&self, record: &mut [u8], encoding: Encoding);

    /// The size in bytes in this class.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn size_in(class: Class) -> usize {
        class.pick(Self::SIZES)
    }

    /// Reads the record at the start of `bytes`, at any alignment.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decode(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        specialize!(encoding => match bytes.get(..Self::size_in(encoding.class())) {
            Some(record) => Ok(Self::load(record, encoding)),
            None => Err(Self::truncated(bytes.len(), encoding.class())),
        })
    }

    /// Writes the record at the start of `bytes`. A field that does not fit is an error, and nothing is written.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn encode(&self, bytes: &mut [u8], encoding: Encoding) -> Result<()> {
        let available = bytes.len();
        specialize!(encoding => {
            let class = encoding.class();
            self.check(class)?;
            let record = bytes.get_mut(..Self::size_in(class)).ok_or_else(|| Self::truncated(available, class))?;
            // With the old contents gone, bit fields merge in registers and not in memory.
            record.fill(0);
            self.store(record, encoding);
            Ok(())
        })
    }

    /// Appends the record to `bytes`. A field that does not fit is an error, and nothing is appended.
    #[cfg(feature = "alloc")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn append_to(&self, bytes: &mut alloc::vec::Vec<u8>, encoding: Encoding) -> Result<()> {
        specialize!(encoding => {
            self.check(encoding.class())?;
            let start = bytes.len();
            // A slice of a constant size becomes a few stores, where `resize` may stay a call.
            match [0; 64].get(..Self::size_in(encoding.class())) {
                Some(zeros) => bytes.extend_from_slice(zeros),
                None => bytes.resize(start + Self::size_in(encoding.class()), 0),
            }
            self.store(&mut bytes[start..][..Self::size_in(encoding.class())], encoding);
            Ok(())
        })
    }

    #[doc(hidden)]
    #[cold]
    fn truncated(available: usize, class: Class) -> Error {
        let (needed, available) = (Self::size_in(class) as u64, available as u64);
        Error::new(ErrorKind::Truncated { needed, available }).in_record(Self::NOUN)
    }
}
