//! Moving a value's bits into a unit and out of it.

use super::{Error, Format, Result};
use crate::spec::format::{Piece, Quirk, Sign};

impl Piece {
    #[inline]
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

impl Format {
    /// The unit with a value in it, sign and quirk included.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn encode(&self, unit: u64, value: i64) -> Result<u64> {
        let [plus, minus] = self.sign_bits.map(u64::from);
        let (number, sign_bits) = match self.sign {
            _ if value >= 0 => (value, plus),
            Sign::Kept => (value, minus),
            Sign::Complement => (!value, minus),
            Sign::Magnitude => (value.wrapping_neg(), minus),
        };
        let unit = unit & !(plus | minus) | sign_bits;
        match self.quirk {
            Quirk::None => Ok(self.scatter(unit, number.cast_unsigned())),
            _ => self.encode_quirk(unit, number.cast_unsigned()).ok_or(Error::Unencodable(value)),
        }
    }

    /// The value in a unit. Its highest bit is its sign, if `signed` and the instruction has no other.
    #[inline]
    pub(super) fn decode(&self, unit: u64, signed: bool) -> i64 {
        let [plus, minus] = self.sign_bits.map(u64::from);
        let number = self.decode_quirk(unit, self.gather(unit));
        let value = match self.sign {
            Sign::Kept if signed => sign_extend(number, self.end_bit.into()),
            Sign::Complement if plus != minus && unit & (plus | minus) == minus => !number.cast_signed(),
            Sign::Magnitude if unit & (plus | minus) == minus => -number.cast_signed(),
            _ => number.cast_signed(),
        };
        if self.quirk == Quirk::BpfCall { value + 8 } else { value }
    }

    /// The unit with each piece of a number in its place. Pieces above the rounding come from the rounded number.
    #[inline]
    pub(super) fn scatter(&self, unit: u64, number: u64) -> u64 {
        self.pieces().iter().fold(unit, |unit, piece| {
            let source =
                if self.rounding >> piece.from == 0 { number.wrapping_add(self.rounding) } else { number };
            unit & !(piece.mask() << piece.to) | (source >> piece.from & piece.mask()) << piece.to
        })
    }

    /// The pieces in a unit, put back together.
    #[inline]
    pub(super) fn gather(&self, unit: u64) -> u64 {
        self.pieces().iter().fold(0, |number, piece| number | (unit >> piece.to & piece.mask()) << piece.from)
    }

    /// The lowest of the value's bits that the place holds. Tables list pieces from the lowest up.
    #[inline]
    pub(super) fn start_bit(&self) -> u32 {
        self.pieces().first().map_or(0, |piece| piece.from.into())
    }
}

/// The low `bits` of a number, as a signed one.
#[inline]
pub(super) fn sign_extend(number: u64, bits: u32) -> i64 {
    number.wrapping_shl(64 - bits).cast_signed().wrapping_shr(64 - bits)
}
