//! LEB128 numbers (DWARF 5, section 7.6).

use alloc::vec::Vec;

/// Appends `value` in as few bytes as hold it.
#[inline]
pub(crate) fn append_uleb(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Appends `value` in as few bytes as hold it and its sign.
#[inline]
pub(crate) fn append_sleb(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
}
