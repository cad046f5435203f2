//! The bytes at a place, as one integer.

use super::{Error, Format, Result};
use crate::field::{Class, Encoding, Endian};
use crate::spec::format::Unit;

/// The most bytes that a ULEB128 of 64 bits takes.
const ULEB128_BYTES: usize = 10;

impl Unit {
    /// Reads the unit at the start of `place`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn load(self, place: &[u8], encoding: Encoding) -> Result<u64> {
        let order = encoding.endian();
        Ok(match (self, encoding.class()) {
            (Self::Nothing, _) => 0,
            (Self::Byte, _) => get::<1>(place, 0, order)?,
            (Self::Half, _) => get::<2>(place, 0, order)?,
            (Self::Triple, _) => get::<3>(place, 0, order)?,
            (Self::Word, _) | (Self::Address, Class::Elf32) => get::<4>(place, 0, order)?,
            (Self::Double, _) | (Self::Address, Class::Elf64) => get::<8>(place, 0, order)?,
            (Self::Descriptor, Class::Elf32) | (Self::BpfWord, _) => get::<4>(place, 4, order)?,
            (Self::Descriptor, Class::Elf64) => get::<8>(place, 8, order)?,
            (Self::LittleHalf, _) => get::<2>(place, 0, Endian::Little)?,
            (Self::LittleWord, _) => get::<4>(place, 0, Endian::Little)?,
            (Self::LittleDouble, _) => get::<8>(place, 0, Endian::Little)?,
            (Self::HalfPair, _) => get::<2>(place, 0, order)? << 16 | get::<2>(place, 2, order)?,
            (Self::WordPair, _) => get::<4>(place, 0, order)? << 32 | get::<4>(place, 4, order)?,
            (Self::BpfDouble, _) => get::<4>(place, 12, order)? << 32 | get::<4>(place, 4, order)?,
            (Self::Uleb128, _) => place[..uleb128_length(place)?]
                .iter()
                .rfold(0, |high, byte| high << 7 | u64::from(byte & 0x7f)),
        })
    }

    /// Replaces a unit that [`load`](Self::load) has read, with the low bits of `value`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn store(self, place: &mut [u8], encoding: Encoding, value: u64) -> Result<()> {
        let order = encoding.endian();
        match (self, encoding.class()) {
            (Self::Nothing, _) => Ok(()),
            (Self::Byte, _) => set::<1>(place, 0, order, value),
            (Self::Half, _) => set::<2>(place, 0, order, value),
            (Self::Triple, _) => set::<3>(place, 0, order, value),
            (Self::Word, _) | (Self::Address, Class::Elf32) => set::<4>(place, 0, order, value),
            (Self::Double, _) | (Self::Address, Class::Elf64) => set::<8>(place, 0, order, value),
            (Self::Descriptor, Class::Elf32) | (Self::BpfWord, _) => set::<4>(place, 4, order, value),
            (Self::Descriptor, Class::Elf64) => set::<8>(place, 8, order, value),
            (Self::LittleHalf, _) => set::<2>(place, 0, Endian::Little, value),
            (Self::LittleWord, _) => set::<4>(place, 0, Endian::Little, value),
            (Self::LittleDouble, _) => set::<8>(place, 0, Endian::Little, value),
            (Self::HalfPair, _) => {
                set::<2>(place, 0, order, value >> 16).and(set::<2>(place, 2, order, value))
            }
            (Self::WordPair, _) => {
                set::<4>(place, 0, order, value >> 32).and(set::<4>(place, 4, order, value))
            }
            (Self::BpfDouble, _) => {
                set::<4>(place, 12, order, value >> 32).and(set::<4>(place, 4, order, value))
            }
            (Self::Uleb128, _) => {
                let length = uleb128_length(place)?;
                for (index, byte) in place[..length].iter_mut().enumerate() {
                    *byte = *byte & 0x80 | (value >> (7 * index)) as u8 & 0x7f;
                }
                Ok(())
            }
        }
    }
}

impl Format {
    /// Reads the word or double of a plain format, as a signed number.
    #[inline]
    pub(super) fn load_plain(&self, place: &[u8], encoding: Encoding) -> Result<i64> {
        match self.unit {
            Unit::Word => Ok((get::<4>(place, 0, encoding.endian())? as i32).into()),
            _ => Ok(get::<8>(place, 0, encoding.endian())?.cast_signed()),
        }
    }

    /// Replaces the word or double of a plain format.
    #[inline]
    pub(super) fn store_plain(&self, place: &mut [u8], encoding: Encoding, value: i64) -> Result<()> {
        match self.unit {
            Unit::Word => set::<4>(place, 0, encoding.endian(), value.cast_unsigned()),
            _ => set::<8>(place, 0, encoding.endian(), value.cast_unsigned()),
        }
    }
}

fn uleb128_length(place: &[u8]) -> Result<usize> {
    let last = place.iter().take(ULEB128_BYTES).position(|byte| byte & 0x80 == 0);
    last.map(|last| last + 1).ok_or(Error::OutOfBounds)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn get<const N: usize>(place: &[u8], offset: usize, order: Endian) -> Result<u64> {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(place.get(offset..offset + N).ok_or(Error::OutOfBounds)?);
    Ok(match order {
        Endian::Little => u64::from_le_bytes(bytes),
        Endian::Big => u64::from_be_bytes(bytes) >> (64 - 8 * N),
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn set<const N: usize>(place: &mut [u8], offset: usize, order: Endian, value: u64) -> Result<()> {
    let bytes = match order {
        Endian::Little => value.to_le_bytes(),
        Endian::Big => (value << (64 - 8 * N)).to_be_bytes(),
    };
    place.get_mut(offset..offset + N).ok_or(Error::OutOfBounds)?.copy_from_slice(&bytes[..N]);
    Ok(())
}
