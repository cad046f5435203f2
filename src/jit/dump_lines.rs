//! The line records of a jitdump.
//!
//! Node.js 20 often writes, in place of a script's name, as many bytes of unrelated memory. A NUL among them hides
//! where the next entry starts, so the entries of such a record are found by its size.

use crate::error::{ErrorKind, Result};
use crate::field::{Name, Record};
use crate::read::{Cursor, until_error};
use crate::spec::jitdump::{DebugEntry, DebugInfo, SAME_FILE};

/// V8 pads a record to a multiple of this.
const V8_ALIGN: u64 = 8;

/// The source lines of one function, as a dump stores them.
#[derive(Clone, Copy, Debug)]
pub struct DumpLines<'a> {
    /// The function's address and the number of entries.
    pub info: DebugInfo,
    entries: Cursor<'a>,
    /// The length of every file name, if their NULs cannot be trusted.
    name_length: Option<u64>,
}

impl<'a> DumpLines<'a> {
    pub(super) fn read(mut body: Cursor<'a>, is_v8: bool) -> Result<Self> {
        let lines = Self { info: body.record()?, entries: body, name_length: None };
        if !is_v8 {
            return lines.entries().try_for_each(|entry| entry.map(drop)).map(|()| lines);
        }
        let sizes = [body.len().saturating_sub(V8_ALIGN - 1), body.len()];
        let [least, most] = sizes.map(|size| size.checked_div(lines.info.count).unwrap_or(0));
        let lengths = (least..=most).filter_map(|size| size.checked_sub(entry_size(0)));
        let mut readings =
            [lines].into_iter().chain(lengths.map(|length| Self { name_length: Some(length), ..lines }));
        Ok(readings.find(Self::fills_record).unwrap_or(lines))
    }

    /// Each entry, with the name of its file.
    pub fn iter(&self) -> impl Iterator<Item = (DebugEntry, Name<'a>)> + use<'a> {
        self.entries().flatten()
    }

    /// Whether all entries read, lie near their function, and leave only padding.
    fn fills_record(&self) -> bool {
        let size = self.entries().try_fold(0, |size, entry| {
            let (entry, file) = entry.ok()?;
            let is_near = u32::try_from(entry.address.wrapping_sub(self.info.address)).is_ok();
            is_near.then_some(size + entry_size(file.len() as u64))
        });
        size.is_some_and(|size| size + V8_ALIGN > self.entries.len())
    }

    fn entries(&self) -> impl Iterator<Item = Result<(DebugEntry, Name<'a>)>> + use<'a> {
        // A name that costs the file one byte must not cost its readers without bound.
        const MAX_REPEATED: u64 = 1024;
        let Self { info: DebugInfo { count: mut left, .. }, entries: mut rest, name_length } = *self;
        let mut file = Name::default();
        until_error(move || {
            let Some(after) = left.checked_sub(1) else { return Ok(None) };
            let (entry, value) = (rest.record()?, file.len() as u64);
            let name = match name_length {
                Some(length) => {
                    let name = rest.take(length + 1)?.rest.strip_suffix(b"\0");
                    Name::new(name.ok_or(ErrorKind::Missing("the end of a file name"))?)
                }
                None => rest.name()?,
            };
            if name != SAME_FILE {
                file = name;
            } else if value > MAX_REPEATED {
                let what = "the length of a repeated file name";
                return Err(rest.error(ErrorKind::OverLimit { what, value, limit: MAX_REPEATED }));
            }
            left = after;
            Ok(Some((entry, file)))
        })
    }
}

fn entry_size(name_length: u64) -> u64 {
    DebugEntry::SIZES[0] as u64 + name_length + 1
}

/// A file's name or, if V8 has garbled it, the same from its function's name: `JS:*f /a/b.js:1:13`.
pub(super) fn v8_file<'a>(file: Name<'a>, function: Name<'a>) -> Name<'a> {
    const MAX_POSITION: usize = ":4294967295:4294967295".len();
    if file.to_str().is_some_and(|text| !text.contains(char::is_control)) {
        return file;
    }
    let function = function.as_bytes();
    let mut colons = (0..function.len()).rev().take(MAX_POSITION).filter(|&index| function[index] == b':');
    let script = colons.nth(1).and_then(|end| function.get(end.checked_sub(file.len() + 1)?..end));
    Name::new(script.and_then(|script| script.strip_prefix(b" ")).unwrap_or_default())
}
