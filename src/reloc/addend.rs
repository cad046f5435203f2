//! The addend that a REL relocation keeps in its place.

use super::bits::sign_extend;
use super::{Error, Format, Howto, Result};
use crate::field::Encoding;
use crate::spec::format::{Implicit, Limit, Unit};
use crate::spec::{
    R_MICROMIPS_GOT16, R_MICROMIPS_HI16, R_MICROMIPS_LO16, R_MIPS_GOT16, R_MIPS_HI16, R_MIPS_LO16,
    R_MIPS_PCHI16, R_MIPS_PCLO16, RelocationKind,
};

/// Reads the addend of a REL relocation. `place` starts at `r_offset` and may run to the section's end.
///
/// A type that has no addend reads as 0. MIPS splits an addend between two instructions, and each gives its
/// own share: the whole is the sum of the high one and its [`low_half`].
///
/// ```
/// use elfwright::field::Encoding;
/// use elfwright::reloc::{read_addend, write_addend};
/// use elfwright::spec::R_ARM_CALL;
///
/// let mut bl = [0, 0, 0, 0xeb];
/// write_addend(R_ARM_CALL, &mut bl, Encoding::Le32, -8)?;
/// assert_eq!(bl, [0xfe, 0xff, 0xff, 0xeb]);
/// assert_eq!(read_addend(R_ARM_CALL, &bl, Encoding::Le32)?, -8);
/// assert!(write_addend(R_ARM_CALL, &mut bl, Encoding::Le32, 1 << 25).is_err());
/// # Ok::<(), elfwright::reloc::Error>(())
/// ```
#[inline]
pub fn read_addend(kind: RelocationKind, place: &[u8], encoding: Encoding) -> Result<i64> {
    let howto = kind.howto().ok_or(Error::Unsupported)?;
    match howto.is_signed_word() {
        true => howto.format.load_plain(place, encoding),
        false => howto.extract_addend(place, encoding),
    }
}

/// Writes the addend of a REL relocation, and keeps the rest of the instruction.
///
/// An addend that the place cannot hold is an error, and leaves the place as it was. Give both instructions of
/// a MIPS pair the whole addend: each keeps its share.
#[inline]
pub fn write_addend(kind: RelocationKind, place: &mut [u8], encoding: Encoding, addend: i64) -> Result<()> {
    let howto = kind.howto().ok_or(Error::Unsupported)?;
    match howto.is_signed_word() && i32::try_from(addend).is_ok() {
        true => howto.format.store_plain(place, encoding, addend),
        false => howto.insert_addend(place, encoding, addend),
    }
}

/// The type that holds the rest of this one's REL addend: that of the next such relocation against the same
/// symbol. `GOT16` has one only if its symbol is local.
pub fn low_half(kind: RelocationKind) -> Option<RelocationKind> {
    match kind {
        R_MIPS_HI16 | R_MIPS_GOT16 => Some(R_MIPS_LO16),
        R_MIPS_PCHI16 => Some(R_MIPS_PCLO16),
        R_MICROMIPS_HI16 | R_MICROMIPS_GOT16 => Some(R_MICROMIPS_LO16),
        _ => None,
    }
}

impl Howto {
    #[inline]
    fn is_signed_word(&self) -> bool {
        self.format.is_plain && self.adds_addend && self.format.min < 0
    }

    fn extract_addend(&self, place: &[u8], encoding: Encoding) -> Result<i64> {
        Ok(self.addend_in(self.format.unit.load(place, encoding)?, encoding))
    }

    fn insert_addend(&self, place: &mut [u8], encoding: Encoding, addend: i64) -> Result<()> {
        let format = &self.format;
        let old = format.unit.load(place, encoding)?;
        let number = addend.cast_unsigned();
        let new = match format.implicit {
            _ if !self.has_implicit_addend() => old,
            Implicit::AsValue | Implicit::LowHalf | Implicit::Biased => format.encode(old, addend)?,
            Implicit::Unshifted | Implicit::UnshiftedUnsigned => {
                format.rounded(0).scatter(old, number << format.start_bit())
            }
            Implicit::HighHalf => {
                format.rounded(0).scatter(old, number.wrapping_add(0x8000) >> 16 << format.start_bit())
            }
        };
        // What reads back is held. So is a number that differs only in whether its top bit counts as a sign.
        let fits = |bits: u32| bits >= 64 || (-1 << (bits - 1)..1i128 << bits).contains(&addend.into());
        let is_held = match (format.implicit, format.limit, format.unit) {
            (Implicit::HighHalf | Implicit::LowHalf, ..) => fits(32),
            _ if !self.has_implicit_addend() => addend == 0,
            (_, Limit::Either(bits), _) => fits(bits.into()),
            (_, _, Unit::Address | Unit::Descriptor) => fits(encoding.class().pick([32, 64])),
            (_, _, Unit::Uleb128) => addend == self.addend_in(old, encoding),
            _ => addend == self.addend_in(new, encoding),
        };
        if is_held { format.unit.store(place, encoding, new) } else { Err(Error::Unencodable(addend)) }
    }

    fn has_implicit_addend(&self) -> bool {
        self.adds_addend || self.format.implicit == Implicit::HighHalf
    }

    fn addend_in(&self, unit: u64, encoding: Encoding) -> i64 {
        let format @ &Format { implicit, limit, .. } = &self.format;
        match (implicit, format.unit) {
            _ if !self.has_implicit_addend() => 0,
            (_, Unit::Address | Unit::Descriptor) => sign_extend(unit, encoding.class().pick([32, 64])),
            (Implicit::AsValue | Implicit::LowHalf, _) => {
                format.decode(unit, !matches!(limit, Limit::Unsigned(_)))
            }
            (Implicit::Unshifted, _) => format.decode(unit, true) >> format.start_bit(),
            (Implicit::UnshiftedUnsigned, _) => format.decode(unit, false) >> format.start_bit(),
            (Implicit::HighHalf, _) => format.decode(unit, true) >> format.start_bit() << 16,
            (Implicit::Biased, _) => ((format.decode(unit, false) + 4) & 0x3ff) - 4,
        }
    }
}
