//! The flags for sections, notes and segments.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use elfwright::edit::{Editor, NewSection, NewSegment};
use elfwright::field::{Encoding, Record};
use elfwright::spec::*;
use elfwright::write::Note;
use hashbrown::{HashMap, HashSet};

use super::args::Pair;
use super::{Job, bad_value, bytes, not_found, renamed_twice};
use crate::input::{InFile, Input, is_stdin};
use crate::number;

fn read(path: &OsStr) -> Result<Input> {
    Input::open(Path::new(path))
}

/// The last value that a flag gives to each name.
fn by_name(pairs: &[Pair]) -> HashMap<&OsStr, &OsStr> {
    pairs.iter().map(|(name, value)| (&**name, &**value)).collect()
}

/// Flags as objcopy takes them: what is loaded is writable unless it is `readonly`.
fn section_flags(words: &OsStr) -> Result<SectionFlags> {
    let (mut flags, mut is_writable) = (SectionFlags::empty(), true);
    for word in bytes(words).split(|&byte| byte == b',') {
        match word {
            b"alloc" | b"load" => flags |= SHF_ALLOC,
            b"code" => flags |= SHF_EXECINSTR,
            b"readonly" => is_writable = false,
            b"exclude" => flags |= SHF_EXCLUDE,
            b"retain" => flags |= SHF_GNU_RETAIN,
            b"data" | b"contents" | b"noload" => {}
            _ => return Err(bad_value("set-section-flags", words, "see --help for the flags")),
        }
    }
    flags.set(SHF_WRITE, is_writable && flags.contains(SHF_ALLOC));
    Ok(flags)
}

fn section_alignment(text: &OsStr) -> Result<u64> {
    number::parse(&text.to_string_lossy()).map_err(|why| bad_value("set-section-alignment", text, why))
}

fn segment_kind(text: &str, machine: Machine) -> Option<SegmentKind> {
    let raw = number::parse(text).ok().or_else(|| SegmentKind::NAMES.value_named(text, machine.into()));
    raw?.try_into().ok().map(SegmentKind)
}

fn segment_flags(letters: &str) -> Option<SegmentFlags> {
    let flag = |letter| [('r', PF_R), ('w', PF_W), ('x', PF_X)].into_iter().find(|&(own, _)| own == letter);
    letters.chars().map(|letter| Some(flag(letter)?.1)).collect()
}

fn three_parts(text: &OsStr) -> Option<[&str; 3]> {
    text.to_str()?.splitn(3, ':').collect::<Vec<_>>().try_into().ok()
}

/// Renames all at once, as objcopy does, so that a new name is never taken for an old one.
fn rename_sections(editor: &mut Editor<'_>, renames: &[(&[u8], &[u8])]) -> Result<()> {
    let mut by_name = HashMap::new();
    for &(name, new) in renames {
        if let Some((other, _)) = by_name.insert(name, (new, false)).filter(|&(other, _)| other != new) {
            return Err(renamed_twice("section", [name, other, new]));
        }
    }
    if !renames.is_empty() {
        editor.rename_sections(|section| {
            let (new, is_found) = by_name.get_mut(section.name().ok()?.as_bytes())?;
            *is_found = true;
            Some(*new)
        })?;
    }
    let absent = renames.iter().find(|(name, _)| !by_name[name].1);
    absent.map_or(Ok(()), |(name, _)| Err(not_found("section", name)))
}

impl Job<'_, '_> {
    pub(super) fn dump_sections(&mut self) -> Result<()> {
        let names: Vec<_> = self.args.dump_section.iter().map(|(name, _)| bytes(name)).collect();
        if names.is_empty() {
            return Ok(());
        }
        let sections = self.editor.extract_sections(&names).in_file(&self.args.file)?;
        for (contents, (_, path)) in sections.zip(&self.args.dump_section) {
            let (contents, path) = (contents.in_file(&self.args.file)?, Path::new(path));
            if is_stdin(path) {
                self.out.write_all(&contents)?;
            } else {
                elfwright::write::replace_file(path, &contents).in_file(path)?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_segments(&mut self) -> Result<()> {
        if self.args.remove_segment.is_empty() {
            return Ok(());
        }
        let segments = self.editor.elf()?.segments().in_file(&self.args.file)?;
        let present: HashSet<_> = segments.iter().map(|segment| segment.kind).collect();
        let (mut indices, mut kinds, mut absent) = (HashSet::new(), HashSet::new(), Vec::new());
        for key in &self.args.remove_segment {
            if let Ok(index) = number::parse(key) {
                indices.insert(segments.get(index).in_file(&self.args.file)?.index());
                continue;
            }
            let kind = segment_kind(key, self.machine).ok_or_else(|| {
                bad_value("remove-segment", key.as_ref(), "give an index, or a type such as PT_NOTE")
            })?;
            absent.extend((!present.contains(&kind)).then_some(key));
            kinds.insert(kind);
        }
        absent.into_iter().for_each(|key| self.warn_of_absent(format_args!("{key} segment")));
        self.editor
            .remove_segments(|segment| indices.contains(&segment.index()) || kinds.contains(&segment.kind))?;
        Ok(())
    }

    /// objcopy would fill such a section with zeros, which is seldom what was meant.
    fn check_contents_flags(&self, flags: &[(&OsStr, &OsStr)]) -> Result<()> {
        let wants_contents =
            |words| bytes(words).split(|&byte| byte == b',').any(|it| matches!(it, b"contents" | b"load"));
        let names: HashMap<_, _> =
            flags.iter().filter(|it| wants_contents(it.1)).map(|it| (bytes(it.0), it.0)).collect();
        let Some(longest) = names.keys().map(|name| name.len()).max() else { return Ok(()) };
        let sections = self.editor.elf()?.sections()?;
        let strings = sections.names()?.bytes();
        // Each name is read only as far as it could match.
        let wanted = |offset: u32| {
            let rest = strings.get(offset as usize..)?;
            names.get(elfwright::Name::until_nul(&rest[..rest.len().min(longest + 1)]).as_bytes())
        };
        match sections.of_kind(SHT_NOBITS).find_map(|section| wanted(section.name)) {
            Some(name) => {
                Err(bad_value("set-section-flags", name, "a zero-filled section cannot be given contents"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn change_sections(&mut self) -> Result<()> {
        let (args, added) = (self.args, by_name(&self.args.add_section));
        let is_there = |(name, _): &&Pair| !added.contains_key(&**name);
        let own_flags = args.set_section_flags.iter().filter(is_there);
        let mut flags: Vec<_> = own_flags.map(|(name, words)| (&**name, &**words)).collect();
        let mut renames = Vec::new();
        for (name, new) in &args.rename_section {
            let with_flags = clap_lex::OsStrExt::split_once(&**new, ",");
            flags.extend(with_flags.map(|(_, words)| (&**name, words)));
            renames.push((bytes(name), bytes(with_flags.map_or(&**new, |(new, _)| new))));
        }
        self.check_contents_flags(&flags)?;

        let editor = &mut self.editor;
        for (name, path) in &args.update_section {
            editor.replace_section(bytes(name), &read(path)?)?;
        }
        for (name, words) in flags {
            editor.set_section_flags(bytes(name), section_flags(words)?)?;
        }
        for (name, text) in args.set_section_alignment.iter().filter(is_there) {
            editor.set_section_alignment(bytes(name), section_alignment(text)?)?;
        }
        rename_sections(editor, &renames)?;
        args.set_build_id.iter().try_for_each(|id| editor.set_build_id(id))?;
        if args.set_execstack || args.clear_execstack {
            editor.set_executable_stack(args.set_execstack)?;
        }
        Ok(())
    }

    pub(super) fn add_contents(&mut self) -> Result<()> {
        let args = self.args;
        let (flags, alignments) = (by_name(&args.set_section_flags), by_name(&args.set_section_alignment));
        for (name, path) in &args.add_section {
            self.add_section(
                name,
                &read(path)?,
                flags.get(&**name).copied(),
                alignments.get(&**name).copied(),
            )?;
        }
        args.add_segment.iter().try_for_each(|(place, path)| self.add_segment(place, &read(path)?))?;
        for (place, path) in &args.add_note {
            let parts = three_parts(place)
                .and_then(|[section, owner, kind]| Some((section, owner, number::parse(kind).ok()?)));
            let (section, owner, kind) =
                parts.ok_or_else(|| bad_value("add-note", place, "give SECTION:OWNER:TYPE"))?;
            self.editor.add_note(section, Note::new(owner, NoteKind(kind), &read(path)?))?;
        }
        args.add_gnu_debuglink.iter().try_for_each(|path| self.link_debug_file(path))
    }

    fn add_section(
        &mut self,
        name: &OsStr,
        contents: &[u8],
        flags: Option<&OsStr>,
        alignment: Option<&OsStr>,
    ) -> Result<()> {
        let mut section = NewSection::new(bytes(name), contents);
        if bytes(name).starts_with(b".note") && name != ".note.GNU-stack" && is_notes(contents, self.encoding)
        {
            section = section.kind(SHT_NOTE).align(4);
        }
        if let Some(words) = flags {
            let flags = section_flags(words)?;
            // New code is never writable.
            section = section.flags(if flags.contains(SHF_EXECINSTR) { flags - SHF_WRITE } else { flags });
        }
        if let Some(text) = alignment {
            section = section.align(section_alignment(text)?);
        }
        Ok(self.editor.add_section(section)?)
    }

    fn add_segment(&mut self, place: &OsStr, contents: &[u8]) -> Result<()> {
        /// Enough for any instruction, and for any type of data.
        const ALIGN: u64 = 16;
        let segment = three_parts(place).and_then(|[kind, flags, section]| {
            let kind = segment_kind(kind, self.machine)?;
            let segment = NewSegment::new(kind, segment_flags(flags)?);
            Some(match section.split_once('@') {
                Some((section, address)) => {
                    segment.contents(section, contents).at(number::parse(address).ok()?)
                }
                None => segment.contents(section, contents).align(if kind == PT_NOTE { 4 } else { ALIGN }),
            })
        });
        let segment =
            segment.ok_or_else(|| bad_value("add-segment", place, "give TYPE:rwx:SECTION[@ADDRESS]"))?;
        Ok(self.editor.add_segment(segment).map(drop)?)
    }
}

/// Whether bytes begin as a note does. People also give plain text a name that starts with `.note`.
fn is_notes(contents: &[u8], encoding: Encoding) -> bool {
    let header = Nhdr::decode(contents, encoding);
    header.is_ok_and(|header| u64::from(header.namesz) + u64::from(header.descsz) < contents.len() as u64)
}
