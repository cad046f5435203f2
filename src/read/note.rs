//! Notes.

use core::ops::Deref;

use super::cursor::{Cursor, find, flatten};
use super::{Budget, Elf, Section, Segment};
use crate::error::{Error, Result};
use crate::field::{Name, Record};
use crate::spec::*;

/// A note. It dereferences to its header, [`Nhdr`].
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// for note in elfwright::Elf::parse(&bytes)?.notes() {
///     let note = note?;
///     println!("{} {:?}: {:02x?}", note.owner, note.kind.name_for(&note.owner), note.desc);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Note<'a> {
    /// Who defines its type, such as `GNU`, without the closing NULs.
    pub owner: Name<'a>,
    /// Its contents.
    pub desc: &'a [u8],
    header: Nhdr,
    offset: u64,
    pub(super) contents: Cursor<'a>,
    following: Cursor<'a>,
    is_padded_with_zeros: bool,
}

impl Deref for Note<'_> {
    type Target = Nhdr;

    #[inline]
    fn deref(&self) -> &Nhdr {
        &self.header
    }
}

impl<'a> Elf<'a> {
    /// Every note once: from the note sections if there are any, and from the segments if not. An error ends
    /// only the section or segment that it is in.
    pub fn notes(&self) -> impl Iterator<Item = Result<Note<'a>>> + use<'a> {
        let sections = self.sections();
        let in_sections = sections.into_iter().flat_map(|sections| sections.of_kind(SHT_NOTE));
        let segments = in_sections.clone().next().is_none().then(|| self.segments());
        let in_segments = segments.into_iter().flatten().flat_map(|segments| segments.of_kind(PT_NOTE));
        let faults = [segments.and_then(Result::err), sections.err()].into_iter().flatten();

        let areas = in_sections.map(|section| (section.cursor(), section.addralign));
        let areas = areas.chain(in_segments.map(|segment| (segment.cursor(), segment.align)));
        let mut budget = Budget::tables(self.size());
        let notes = areas.flat_map(move |(contents, align)| {
            flatten(
                contents
                    .and_then(|contents| budget.spend(contents.len()).map(|()| notes_in(contents, align))),
            )
        });
        notes.chain(faults.map(Err))
    }

    /// The first note with this owner and type. A broken note is an error only if none is found.
    pub fn note(&self, owner: impl AsRef<[u8]>, kind: NoteKind) -> Result<Option<Note<'a>>> {
        find(self.notes(), |note| note.is(&owner, kind))
    }
}

impl<'a> Section<'a> {
    /// Its contents as notes.
    pub fn notes(&self) -> impl Iterator<Item = Result<Note<'a>>> + use<'a> {
        let contents = self.expect(self.kind == SHT_NOTE, "a note section").and_then(|()| self.cursor());
        flatten(contents.map(|contents| notes_in(contents, self.addralign)))
    }
}

impl<'a> Segment<'a> {
    /// Its contents as notes.
    pub fn notes(&self) -> impl Iterator<Item = Result<Note<'a>>> + use<'a> {
        flatten(self.cursor().map(|contents| notes_in(contents, self.align)))
    }
}

/// The notes that fill `contents`, whose header states the alignment `align`.
pub(crate) fn notes_in<'a>(
    contents: Cursor<'a>,
    align: u64,
) -> impl Iterator<Item = Result<Note<'a>>> + use<'a> {
    let aligned_to = |align| contents.items(move |rest| Note::parse(rest, align));
    // mold 1.10 puts 4-aligned notes in an 8-aligned segment, where they seem to have stray padding.
    let is_sound = |align| aligned_to(align).all(|note| note.is_ok_and(|note| note.is_padded_with_zeros));
    let notes = aligned_to(if align == 8 && (is_sound(8) || !is_sound(4)) { 8 } else { 4 });
    notes.zip(0..).map(|(note, index)| note.map_err(|error| error.in_record(Nhdr::NOUN).with_index(index)))
}

impl<'a> Note<'a> {
    fn parse(rest: &mut Cursor<'a>, align: u64) -> Result<Self> {
        let (start, offset) = (*rest, rest.offset);
        let header: Nhdr = rest.record()?;
        let owner = rest.take_sized(start, Nhdr::N_NAMESZ)?.rest;
        let before = rest.padding(rest.offset.wrapping_sub(offset), align)?;
        let contents = rest.take_sized(start, Nhdr::N_DESCSZ)?;
        let after = rest.padding(contents.len(), align)?;
        // Go pads its name with NULs, and build attributes have some in the middle.
        let end = owner.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let is_padded_with_zeros = before.iter().chain(after).all(|&byte| byte == 0);
        let owner = Name::new(&owner[..end]);
        Ok(Self {
            owner,
            desc: contents.rest,
            header,
            offset,
            contents,
            following: *rest,
            is_padded_with_zeros,
        })
    }

    /// The notes after it in its section or segment, which must be 4-aligned.
    pub(super) fn following(&self) -> impl Iterator<Item = Result<Self>> + use<'a> {
        notes_in(self.following, 4)
    }

    /// Whether it has this owner and type.
    pub fn is(&self, owner: impl AsRef<[u8]>, kind: NoteKind) -> bool {
        self.kind == kind && self.owner == owner
    }

    /// The file offset of its header.
    pub fn record_offset(&self) -> u64 {
        self.offset
    }

    /// The file offset of its contents.
    pub fn desc_offset(&self) -> u64 {
        self.contents.offset
    }

    /// The record at the start of its contents.
    pub fn decode<R: Record>(&self) -> Result<R> {
        { self.contents }.record()
    }

    /// Places `cause` in this note.
    pub fn blame(&self, cause: impl Into<Error>) -> Error {
        cause.into().in_record(Nhdr::NOUN).at(self.offset)
    }
}
