//! Why a relocation cannot be applied.

use core::fmt;

use crate::ErrorKind;

/// The result of applying a relocation, or of reaching its addend.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a relocation cannot be applied, or its addend read or written. The caller knows which one, and adds that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The tables do not say what the type computes, or only the dynamic loader can compute it.
    Unsupported,
    /// The place runs past the end of its section.
    OutOfBounds,
    /// The value is too large for the place.
    Overflow {
        /// What the relocation came to.
        value: i64,
        /// The lowest value that fits.
        min: i64,
        /// The highest value that fits.
        max: i64,
    },
    /// The place leaves out low bits that are set in the value.
    Misaligned {
        /// What the relocation came to.
        value: i64,
        /// What it must be a multiple of.
        alignment: u64,
    },
    /// The place has no way to hold this value or addend.
    Unencodable(i64),
    /// The branch cannot enter its target directly: it would have to change instruction set or TOC.
    NeedsVeneer,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unsupported => f.write_str("the relocation type is not supported"),
            Self::OutOfBounds => f.write_str("the place runs past the end of the section"),
            Self::Overflow { value, min, max } => write!(f, "{value} is out of range ({min} to {max})"),
            Self::Misaligned { value, alignment } => write!(f, "{value} is not a multiple of {alignment}"),
            Self::Unencodable(value) => write!(f, "{value} does not fit the place"),
            Self::NeedsVeneer => f.write_str("the branch needs a veneer to change instruction set or TOC"),
        }
    }
}

impl core::error::Error for Error {}

impl From<Error> for crate::Error {
    #[cold]
    fn from(error: Error) -> Self {
        let bad = |value: i64, expected| ErrorKind::BadValue { value: value.cast_unsigned(), expected };
        let kind = match error {
            Error::Unsupported => ErrorKind::Malformed("its type is not supported"),
            Error::OutOfBounds => ErrorKind::Malformed("its place runs past the end of the section"),
            Error::NeedsVeneer => ErrorKind::Malformed("its branch needs a veneer"),
            Error::Overflow { value, .. } | Error::Unencodable(value) => {
                bad(value, "a value that its place holds")
            }
            Error::Misaligned { value, .. } => bad(value, "aligned as its place needs"),
        };
        Self::new(kind).in_record("relocation")
    }
}
