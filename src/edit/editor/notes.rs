//! Edits of notes.

use alloc::vec::Vec;

use super::Editor;
use super::error::{Result, refuse};
use super::model::{Model, Section};
use crate::field::Encoding;
use crate::read;
use crate::spec::*;
use crate::target::Target;
use crate::write::Note;
use crate::write::emit::{append_note, check_name, table_header};

pub(super) const BUILD_ID_SECTION: &str = ".note.gnu.build-id";

/// Notes. They need no section headers.
impl Editor<'_> {
    /// Adds a note to the section of this name, which is made if need be. In a program or a library a new section
    /// is loaded and has a `PT_NOTE` segment. In a core file the note joins the others.
    pub fn add_note(&mut self, section: impl AsRef<[u8]>, note: Note<'_>) -> Result<()> {
        check_name(note.owner)?;
        self.apply_by_name(
            |draft, image| draft.sections.add_note(image, section.as_ref(), note),
            |editor| editor.apply(|model| model.add_note(section.as_ref(), note)),
        )
    }

    /// Removes the notes that `choose` picks, and returns their number. A section or segment that is left empty
    /// goes too.
    pub fn remove_notes(&mut self, mut choose: impl FnMut(&read::Note<'_>) -> bool) -> Result<usize> {
        self.apply(|model| model.replace_notes(|note| choose(note).then_some(None)))
    }

    /// Sets the bytes that tell this build from every other.
    pub fn set_build_id(&mut self, id: &[u8]) -> Result<()> {
        if id.is_empty() {
            refuse!("a build id cannot be empty");
        }
        let new = Note::new("GNU", NT_GNU_BUILD_ID, id);
        self.apply(|model| match model.elf.build_id()? {
            Some(_) => {
                model.replace_notes(|note| note.is(new.owner, new.kind).then_some(Some(new))).map(drop)
            }
            None => model.add_note(BUILD_ID_SECTION.as_bytes(), new),
        })
    }
}

fn is_property(note: Note<'_>) -> bool {
    note.owner == b"GNU" && note.kind == NT_GNU_PROPERTY_TYPE_0
}

/// Appends a note to the bytes of a section, padded as its others are.
pub(super) fn append_to_section(
    bytes: &mut Vec<u8>,
    section: &Shdr,
    note: Note<'_>,
    encoding: Encoding,
) -> Result<()> {
    let (align, mut new) = (if section.addralign == 8 { 8 } else { 4 }, Vec::new());
    append_note(&mut new, note, align, encoding)?;
    bytes.resize(bytes.len().next_multiple_of(align), 0);
    bytes.extend(new);
    Ok(())
}

/// The header and the bytes of a section that holds one note.
pub(super) fn new_note_section(note: Note<'_>, target: &Target) -> Result<(Shdr, Vec<u8>)> {
    let (mut header, mut bytes) = (table_header(SHT_NOTE, target), Vec::new());
    if is_property(note) {
        header.addralign = target.class().word_size() as u64;
    }
    append_to_section(&mut bytes, &header, note, target.encoding).map(|()| (header, bytes))
}

impl Model<'_> {
    fn add_note(&mut self, name: &[u8], note: Note<'_>) -> Result<()> {
        let existing = if self.header.kind == ET_CORE {
            self.imply_tables()?;
            self.of_kind(SHT_NOTE).last()
        } else {
            self.elf.section(name)?.map(|section| section.index() as usize)
        };
        if let Some(index) = existing {
            if self.sections[index].header.kind != SHT_NOTE {
                refuse!("{} does not hold notes", self.describe(index));
            }
            let mut bytes = self.contents(index)?.to_vec();
            append_to_section(&mut bytes, &self.sections[index].header, note, self.encoding)?;
            return self.update(index, bytes);
        }

        let (mut header, bytes) = new_note_section(note, &self.target())?;
        // Firmware, which does not load its headers, has no use for a note in memory.
        let is_loaded = self.header_load().is_some();
        header.flags.set(SHF_ALLOC, is_loaded || self.header.kind == ET_REL);
        let index = if is_loaded || self.is_described || self.segments.is_empty() {
            self.add_section(name, header, bytes)?
        } else {
            self.imply_tables()?;
            self.sections.push(Section::new(header, bytes, true));
            self.sections.len() - 1
        };
        if is_loaded || self.sections[index].is_implied {
            self.point_at(index, PT_NOTE, PF_R);
        }
        if is_loaded && is_property(note) && self.segment(PT_GNU_PROPERTY).is_none() {
            self.point_at(index, PT_GNU_PROPERTY, PF_R);
        }
        Ok(())
    }

    /// Replaces each note for which `choose` gives another, or none, and returns their number.
    fn replace_notes<'n>(
        &mut self,
        mut choose: impl FnMut(&read::Note<'_>) -> Option<Option<Note<'n>>>,
    ) -> Result<usize> {
        self.imply_tables()?;
        let mut notes = self.elf.notes().collect::<Result<Vec<_>, _>>()?;
        notes.sort_by_key(|note| note.record_offset());
        notes.dedup_by_key(|note| note.record_offset());
        let choices: Vec<_> = notes.iter().map(&mut choose).collect();

        let (mut emptied, mut replaced) = (Vec::new(), 0);
        for index in self.of_kind(SHT_NOTE).collect::<Vec<_>>() {
            let home = self.sections[index].home();
            let before = |offset| notes.partition_point(|note| note.record_offset() < offset);
            let inside = before(home.start)..before(home.end);
            if choices[inside.clone()].iter().all(Option::is_none) {
                continue;
            }
            let mut bytes = Vec::new();
            for number in inside {
                let end = notes.get(number + 1).map_or(home.end, |next| next.record_offset().min(home.end));
                replaced += usize::from(choices[number].is_some());
                match choices[number] {
                    None => bytes.extend_from_slice(self.old_bytes(notes[number].record_offset()..end)?),
                    Some(Some(new)) => {
                        append_to_section(&mut bytes, &self.sections[index].header, new, self.encoding)?
                    }
                    Some(None) => {}
                }
            }
            if bytes.is_empty() { emptied.push(index) } else { self.update(index, bytes)? }
        }
        if replaced < choices.iter().flatten().count() {
            refuse!("a note is in a segment that no section describes");
        }
        self.remove_sections(&emptied).map(|()| replaced)
    }
}
