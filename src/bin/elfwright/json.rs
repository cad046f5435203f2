//! JSON written as it is made, so that a table of any length takes no memory.

use std::borrow::Cow;
use std::fmt::{self, Display};

use elfwright::Name;
use serde_json::Value;

use crate::output::Output;

/// Prints one object on one line.
pub fn line<T>(out: &mut Output, fill: impl FnOnce(&mut Object<'_>) -> T) -> T {
    let result = object(out, fill);
    out.buffer().push(b'\n');
    result
}

fn object<T>(out: &mut Output, fill: impl FnOnce(&mut Object<'_>) -> T) -> T {
    out.buffer().push(b'{');
    let result = fill(&mut Object(Items { out, is_first: true }));
    out.buffer().push(b'}');
    result
}

/// An object that is being written. Keys are the program's own, and need no escaping.
pub struct Object<'o>(Items<'o>);

impl Object<'_> {
    /// Adds a number, string, boolean, `Vec` or `Option` of these, or a `json!` value.
    pub fn put(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        write_value(self.key(key, "").buffer(), &value.into());
        self
    }

    /// Adds a string without copying it.
    pub fn text(&mut self, key: &str, text: &str) -> &mut Self {
        write_text(self.key(key, "").buffer(), text.as_bytes());
        self
    }

    /// Adds a name, or null. One that is not UTF-8 is given lossily, with its bytes under `<key>_hex`.
    pub fn name<'a>(&mut self, key: &str, name: impl Into<Option<Name<'a>>>) -> &mut Self {
        self.name_under([key, "", ""], name.into())
    }

    /// Adds the name of the number that `key` holds, under `<key>_name`.
    pub fn name_of(&mut self, key: &str, name: Option<Name<'_>>) -> &mut Self {
        self.name_under([key, "_name", ""], name)
    }

    fn name_under(&mut self, key @ [first, second, _]: [&str; 3], name: Option<Name<'_>>) -> &mut Self {
        let buffer = self.joined_key(key).buffer();
        match name {
            None => buffer.extend_from_slice(b"null"),
            Some(name) if write_text(buffer, &name) => {}
            Some(name) => write!(self.joined_key([first, second, "_hex"]), "\"{}\"", Hex(&name)),
        }
        self
    }

    /// Adds bytes as hex digits, under `<key>_hex`.
    pub fn hex(&mut self, key: &str, bytes: &[u8]) -> &mut Self {
        write!(self.key(key, "_hex"), "\"{}\"", Hex(bytes));
        self
    }

    pub fn object<T>(&mut self, key: &str, fill: impl FnOnce(&mut Object<'_>) -> T) -> T {
        object(self.key(key, ""), fill)
    }

    pub fn list<T>(&mut self, key: &str, fill: impl FnOnce(&mut List<'_>) -> T) -> T {
        let out = self.key(key, "");
        out.buffer().push(b'[');
        let result = fill(&mut List(Items { out, is_first: true }));
        out.buffer().push(b']');
        result
    }

    /// See [`Output::position`].
    pub fn position(&self) -> usize {
        self.0.out.position()
    }

    fn key(&mut self, key: &str, suffix: &str) -> &mut Output {
        self.joined_key([key, suffix, ""])
    }

    #[inline]
    fn joined_key(&mut self, parts: [&str; 3]) -> &mut Output {
        let out = self.0.next();
        let buffer = out.buffer();
        buffer.push(b'"');
        parts
            .iter()
            .filter(|part| !part.is_empty())
            .for_each(|part| buffer.extend_from_slice(part.as_bytes()));
        buffer.extend_from_slice(b"\":");
        out
    }
}

fn write_value(buffer: &mut Vec<u8>, value: &Value) {
    match value.as_u64() {
        Some(number) => buffer.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        None => write_inert(buffer, |buffer| serde_json::to_writer(buffer, value)),
    }
}

/// Appends bytes as a string, and gives whether they were UTF-8.
fn write_text(buffer: &mut Vec<u8>, bytes: &[u8]) -> bool {
    // With no early exit, this compiles to vector instructions.
    if bytes.iter().fold(true, |is_plain, &byte| {
        is_plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
    }) {
        buffer.push(b'"');
        buffer.extend_from_slice(bytes);
        buffer.push(b'"');
        return true;
    }
    let text = String::from_utf8_lossy(bytes);
    write_inert(buffer, |buffer| serde_json::to_writer(buffer, &text));
    matches!(text, Cow::Borrowed(_))
}

/// Appends JSON, and escapes the characters that JSON allows but that a terminal would act on.
fn write_inert(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>) {
    let start = buffer.len();
    write(buffer).expect("writing to memory");
    if buffer[start..].iter().all(|&byte| byte <= b'~') {
        return;
    }
    let written = buffer.split_off(start);
    for character in String::from_utf8_lossy(&written).chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            buffer.extend_from_slice(b"\\u");
            buffer.extend_from_slice((character as u16).to_be_bytes().map(hex_pair).as_flattened());
        } else {
            buffer.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
    }
}

/// A list that is being written.
pub struct List<'o>(Items<'o>);

impl List<'_> {
    pub fn object<T>(&mut self, fill: impl FnOnce(&mut Object<'_>) -> T) -> T {
        object(self.0.next(), fill)
    }

    pub fn put(&mut self, value: impl Into<Value>) {
        write_value(self.0.next().buffer(), &value.into());
    }

    /// Adds a name, lossily if it is not UTF-8.
    pub fn name(&mut self, name: Name<'_>) {
        write_text(self.0.next().buffer(), &name);
    }
}

/// Things with commas between them.
struct Items<'o> {
    out: &'o mut Output,
    is_first: bool,
}

impl Items<'_> {
    fn next(&mut self) -> &mut Output {
        if !std::mem::take(&mut self.is_first) {
            self.out.buffer().push(b',');
        }
        self.out
    }
}

/// Bytes that print as pairs of hex digits.
pub struct Hex<'a>(pub &'a [u8]);

impl Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chunks(32).try_for_each(|chunk| {
            let mut pairs = [[0; 2]; 32];
            pairs.iter_mut().zip(chunk).for_each(|(pair, &byte)| *pair = hex_pair(byte));
            f.write_str(str::from_utf8(pairs[..chunk.len()].as_flattened()).expect("digits are text"))
        })
    }
}

#[inline]
pub fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}
