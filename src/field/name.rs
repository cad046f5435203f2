//! Names from files: bytes that print and compare like text.

use core::fmt::{self, Write};
use core::ops::Deref;

/// The name of a symbol, section or file. ELF does not promise UTF-8, so it is bytes.
///
/// It compares with strings and byte strings. It prints as text, with control characters and invalid bytes
/// escaped, so that a name cannot drive a terminal.
///
/// ```
/// use elfwright::Name;
///
/// assert_eq!(Name::new(b"main"), "main");
/// assert_eq!(Name::new(b"caf\xe9\x1b[2J").to_string(), r"caf\xe9\x1b[2J");
/// ```
#[derive(Clone, Copy, Default, Eq, PartialOrd, Ord)]
pub struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    /// Wraps bytes, which do not include a terminating NUL.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes before the first NUL, or all of them if there is none.
    #[inline]
    pub fn until_nul(bytes: &'a [u8]) -> Self {
        Self(memchr::memchr(0, bytes).map_or(bytes, |end| &bytes[..end]))
    }

    /// The bytes, for as long as the file lives.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The name as a string, if it is UTF-8.
    #[inline]
    pub fn to_str(self) -> Option<&'a str> {
        str::from_utf8(self.0).ok()
    }

    fn write_escaped(self, out: &mut impl Write) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            let mut rest = chunk.valid();
            while let Some((at, character)) =
                rest.char_indices().find(|&(_, character)| needs_escape(character))
            {
                out.write_str(&rest[..at])?;
                match character.is_ascii() {
                    true => write_byte(out, character as u8)?,
                    false => write!(out, "{}", character.escape_unicode())?,
                }
                rest = &rest[at + character.len_utf8()..];
            }
            out.write_str(rest)?;
            chunk.invalid().iter().try_for_each(|&byte| write_byte(out, byte))?;
        }
        Ok(())
    }
}

/// Writes `\xNN` from a table, as a name can be millions of these.
fn write_byte(out: &mut impl Write, byte: u8) -> fmt::Result {
    const ESCAPES: &str = {
        const BYTES: [[u8; 4]; 256] = {
            let (digits, mut all, mut byte) = (b"0123456789abcdef", [[0; 4]; 256], 0);
            while byte < all.len() {
                all[byte] = [b'\\', b'x', digits[byte / 16], digits[byte % 16]];
                byte += 1;
            }
            all
        };
        super::text(BYTES.as_flattened())
    };
    out.write_str(&ESCAPES[usize::from(byte) * 4..][..4])
}

/// Control characters, and those that break a line or reorder the text around them.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // With no early exit, the test for the usual case compiles to vector instructions.
        let is_plain = self.0.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~'));
        match self.to_str() {
            Some(text) if is_plain || !text.contains(needs_escape) => f.pad(text),
            _ => self.write_escaped(f),
        }
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}

impl Deref for Name<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl AsRef<[u8]> for Name<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Name<'_> {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.0 == other.as_ref()
    }
}

impl core::hash::Hash for Name<'_> {
    #[inline]
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
