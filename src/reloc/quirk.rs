//! The few instructions that need more than a placement of bits.

use super::bits::sign_extend;
use super::{Error, Fixup, Format, Result};
use crate::spec::format::Quirk;
use crate::spec::{STO_PPC64_LOCAL_MASK, STT_FUNC, STT_GNU_IFUNC};

/// An ARM branch's condition and opcode, and their values in the two kinds of call.
const ARM_OPCODE: u64 = 0xff00_0000;
const ARM_BL: u64 = 0xeb00_0000;
const ARM_BLX: u64 = 0xfa00_0000;
/// The bit in which ARM's `BLX` keeps bit 1 of its distance.
const ARM_BLX_HALF: u64 = 1 << 24;
/// The bit that is set in Thumb's `BL` and clear in its `BLX`.
const THUMB_BL: u64 = 1 << 12;

/// A LoongArch opcode, `jirl`'s, and the distance in that instruction.
const LOONGARCH_OPCODE: u64 = 0xfc00_0000;
const JIRL: u64 = 0x4c00_0000;
const JIRL_DISTANCE: u64 = 0xffff << 10;

fn is_arm_blx(unit: u64) -> bool {
    unit & ARM_OPCODE & !ARM_BLX_HALF == ARM_BLX
}

/// A long Thumb branch inverts bits 22 and 23 of a distance that is not negative. This also undoes that.
fn fold_sign(distance: u64) -> u64 {
    if distance & 1 << 24 == 0 { distance ^ 3 << 22 } else { distance }
}

impl Format {
    /// [`Format::scatter`], for a format with a quirk.
    pub(super) fn encode_quirk(&self, unit: u64, number: u64) -> Option<u64> {
        Some(match self.quirk {
            Quirk::ArmCall if is_arm_blx(unit) => {
                self.scatter(unit & !ARM_BLX_HALF | (number & 2) << 23, number)
            }
            Quirk::ThumbCall | Quirk::ThumbLongJump => self.scatter(unit, fold_sign(number)),
            Quirk::ArmImmediate => {
                let number = u32::try_from(number).ok()?;
                let rotation = (0..16).find(|rotation| number.rotate_left(2 * rotation) <= 0xff)?;
                self.scatter(unit, (rotation << 8 | number.rotate_left(2 * rotation)).into())
            }
            Quirk::LowOrJump if unit & LOONGARCH_OPCODE == JIRL => {
                let distance = sign_extend(number, 12).cast_unsigned() << 8 & JIRL_DISTANCE;
                number.is_multiple_of(4).then_some(unit & !JIRL_DISTANCE | distance)?
            }
            Quirk::BpfCall => self.scatter(unit, number.wrapping_sub(8)),
            _ => self.scatter(unit, number),
        })
    }

    /// The number that the [gathered](Format::gather) bits of a unit stand for.
    #[inline]
    pub(super) fn decode_quirk(&self, unit: u64, bits: u64) -> u64 {
        match self.quirk {
            Quirk::ArmCall if is_arm_blx(unit) => bits | (unit & ARM_BLX_HALF) >> 23,
            Quirk::ThumbCall | Quirk::ThumbLongJump => fold_sign(bits),
            Quirk::ArmImmediate => (bits as u32 & 0xff).rotate_right(2 * (bits as u32 >> 8)).into(),
            _ => bits,
        }
    }
}

impl Fixup {
    /// Fits an instruction to its target: returns the unit, the value to put in it, and the alignment that needs.
    pub(super) fn adapt(&self, format: &Format, unit: u64, value: i64) -> Result<(u64, i64, u64)> {
        // Only a function's address tells its instruction set. A plain label's is whichever the branch assumes.
        let is_thumb = matches!(self.symbol_kind, STT_FUNC | STT_GNU_IFUNC).then_some(self.target & 1 != 0);
        let local_entry = (self.symbol_flags & STO_PPC64_LOCAL_MASK).bits() >> 5;
        let mut alignment = format.alignment();
        let (unit, value) = match format.quirk {
            Quirk::ArmCall if is_thumb.unwrap_or(is_arm_blx(unit)) => {
                alignment = 2;
                (unit & !ARM_OPCODE | ARM_BLX, value & !1)
            }
            Quirk::ArmCall if is_arm_blx(unit) => (unit & !ARM_OPCODE | ARM_BL, value),
            Quirk::ThumbCall if is_thumb.unwrap_or(unit & THUMB_BL != 0) => (unit | THUMB_BL, value & !1),
            Quirk::ThumbCall => {
                // `BLX` counts from the word that it starts in.
                alignment = 4;
                (unit & !THUMB_BL, value.wrapping_add((self.address & 2).cast_signed()))
            }
            Quirk::ArmJump if is_thumb == Some(true) => return Err(Error::NeedsVeneer),
            Quirk::ThumbJump | Quirk::ThumbLongJump if is_thumb == Some(false) => {
                return Err(Error::NeedsVeneer);
            }
            Quirk::ThumbJump | Quirk::ThumbLongJump => (unit, value & !1),
            // 0: the callee has one entry and keeps r2. 1: it may change r2. Above: it sets r2 up in 2^n bytes.
            Quirk::LocalEntry if local_entry == 1 => return Err(Error::NeedsVeneer),
            Quirk::LocalEntry if local_entry > 1 => (unit, value.wrapping_add(1 << local_entry)),
            Quirk::NoToc if local_entry > 1 => return Err(Error::NeedsVeneer),
            Quirk::Region(bits) => {
                let min = self.narrow(self.address.wrapping_add(4).cast_signed()) >> bits << bits;
                let max = min | ((1 << bits) - 1);
                if !(min..=max).contains(&value) {
                    return Err(Error::Overflow { value, min, max });
                }
                (unit, value)
            }
            Quirk::SecondAddend => (unit, (value & 0x3ff) + i64::from(self.kind.second_addend())),
            _ => (unit, value),
        };
        Ok((unit, value, alignment))
    }
}
