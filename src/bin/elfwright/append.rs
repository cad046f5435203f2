//! Appending to a line, for loops that cannot afford `write!`.

use clap::builder::styling::Style;
use elfwright::Name;

/// The escape codes of a style, made once.
pub struct Ink(String, String);

impl Ink {
    pub fn new(style: Style) -> Self {
        Self(style.to_string(), format!("{style:#}"))
    }

    #[inline]
    pub fn around(&self, line: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        if self.0.is_empty() {
            return write(line);
        }
        line.extend_from_slice(self.0.as_bytes());
        write(line);
        line.extend_from_slice(self.1.as_bytes());
    }
}

/// Appends the first `count` of some bytes. A copy of constant length needs no call.
#[inline(always)]
fn first_of<const N: usize>(line: &mut Vec<u8>, bytes: [u8; N], count: usize) {
    let end = line.len() + count;
    line.extend_from_slice(&bytes);
    line.truncate(end);
}

#[inline(always)]
pub fn spaces(line: &mut Vec<u8>, count: usize) {
    match count {
        ..=32 => first_of(line, [b' '; 32], count),
        _ => line.resize(line.len() + count, b' '),
    }
}

/// Appends a number at the right of `width` columns.
#[inline(always)]
pub fn decimal(line: &mut Vec<u8>, number: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let text = buffer.format(number);
    spaces(line, width.saturating_sub(text.len()));
    line.extend_from_slice(text.as_bytes());
}

/// Appends `0x` and a number, in at least `digits` digits.
#[inline(always)]
pub fn hex(line: &mut Vec<u8>, number: u64, digits: usize) {
    line.extend_from_slice(b"0x");
    bare_hex(line, number, digits);
}

/// Appends a number in hex, filled with zeros to at least `digits` digits. These are at most 16.
#[inline(always)]
pub fn bare_hex(line: &mut Vec<u8>, number: u64, digits: usize) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let digits = digits.max(hex_digits(number));
    // Built in a register: bytes stored one by one would stall the copy that follows.
    let digit = |place: usize| u128::from(DIGITS[(number >> (4 * place)) as usize & 0xf]);
    let text = (0..digits).fold(0, |text, place| text << 8 | digit(place));
    first_of(line, text.to_le_bytes(), digits);
}

/// How many hex digits a number has.
#[inline(always)]
pub fn hex_digits(number: u64) -> usize {
    (number | 1).ilog2() as usize / 4 + 1
}

/// Appends a name, escaped for the terminal.
#[inline]
pub fn name(line: &mut Vec<u8>, name: Name<'_>) {
    if is_plain(&name) { line.extend_from_slice(&name) } else { line.extend(name.to_string().bytes()) }
}

/// Whether text needs no escaping. Whole blocks, of which the last overlaps, compile to vector instructions.
#[inline]
pub fn is_plain(text: &[u8]) -> bool {
    let highest = |block: &[u8]| block.iter().fold(0, |highest, byte| byte.wrapping_sub(b' ').max(highest));
    let highest = match text.last_chunk::<32>() {
        Some(last) => {
            text.as_chunks::<32>().0.iter().fold(highest(last), |all, block| all.max(highest(block)))
        }
        None => highest(text),
    };
    highest <= b'~' - b' '
}

/// The number of characters in UTF-8.
pub fn width_of(text: &[u8]) -> usize {
    String::from_utf8_lossy(text).chars().count()
}

pub fn digits(number: u64) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}
