//! Why a register cannot be found.

use core::fmt;

use crate::field::Class;
use crate::spec::Machine;

/// The result of looking a register up.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a register cannot be found, or has no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The tables have no registers for this machine in this class.
    NoMap(Machine, Class),
    /// No register has the name.
    UnknownName,
    /// No register has the number.
    UnknownNumber {
        /// The [numbering](super::Numbering::NOUN).
        numbering: &'static str,
        /// The number.
        number: u16,
    },
    /// A numbering leaves the register out.
    Unnumbered {
        /// The [numbering](super::Numbering::NOUN).
        numbering: &'static str,
        /// The register's name.
        register: &'static str,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoMap(machine, class) => {
                write!(f, "{}-bit {machine} has no register map", 8 * class.word_size())
            }
            Self::UnknownName => f.write_str("no register has that name"),
            Self::UnknownNumber { numbering, number } => write!(f, "no register has {numbering} {number}"),
            Self::Unnumbered { numbering, register } => write!(f, "{register} has no {numbering}"),
        }
    }
}

impl core::error::Error for Error {}
