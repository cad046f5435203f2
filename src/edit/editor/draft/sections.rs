//! The sections in a draft.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::{Outcome, is_indexed};
use crate::edit::editor::attributes::obstacle;
use crate::edit::editor::error::{Error, Result};
use crate::edit::editor::image::Image;
use crate::edit::editor::model::{Model, Section};
use crate::edit::editor::names::Names;
use crate::edit::editor::notes::{append_to_section, new_note_section};
use crate::edit::editor::removal::{links, renumbering, unknown_links};
use crate::edit::editor::sections::{is_replaceable, relocation_prefix};
use crate::edit::editor::ties::Ties;
use crate::read::{RelocationFormat, Source};
use crate::spec::*;
use crate::target::Target;
use crate::write::Note;
use crate::write::emit::check_name;

pub(in crate::edit::editor) struct SectionDraft {
    /// The file's sections, and then the new ones.
    sections: Vec<Section>,
    names: Names,
    renamed: BTreeSet<usize>,
    ties: Ties,
    /// How many of the sections that stay link to each, and how many dynamic symbols are in it.
    link_counts: BTreeMap<usize, usize>,
    file_kind: FileKind,
    target: Target,
    /// Whether the file has its sections' headers and names, so that a new one needs nothing else.
    is_complete: bool,
    /// Whether every section that refers to others is of a known type.
    can_renumber: bool,
    pub(super) has_symbols: bool,
    /// Whether there is more to do than removing.
    pub(super) is_changed: bool,
}

impl SectionDraft {
    pub(super) fn new(model: &Model<'_>) -> Result<Self> {
        let headers = || model.sections.iter().map(|section| section.header);
        let mut link_counts = BTreeMap::new();
        headers().skip(1).flat_map(links).for_each(|link| *link_counts.entry(link).or_default() += 1);
        let mut draft = Self {
            sections: headers().map(|header| Section::existing(header, false)).collect(),
            names: Names::new(model.elf.sections()?.names()?, headers().map(|header| header.name))?,
            renamed: BTreeSet::new(),
            ties: Ties::of(model)?,
            link_counts,
            file_kind: model.header.kind,
            target: model.target(),
            is_complete: model.names_index != 0 && (model.is_described || !model.is_image()),
            can_renumber: !headers()
                .skip(1)
                .any(|it| unknown_links(it, model.header.machine).next().is_some()),
            has_symbols: model.of_kind(SHT_SYMTAB).next().is_some(),
            is_changed: false,
        };
        if model.of_kind(SHT_DYNSYM).next().is_some() {
            for symbol in model.elf.dynamic_symbols()? {
                draft.hold(symbol.section_index()?);
            }
        }
        Ok(draft)
    }

    /// Notes that a dynamic symbol is in a section, as rustc's is in `.rustc`. Only the long way can then remove that.
    pub(super) fn hold(&mut self, section: Option<u32>) {
        section.into_iter().for_each(|index| *self.link_counts.entry(index as usize).or_default() += 1);
    }

    pub(super) fn first(&self, name: &[u8]) -> Option<usize> {
        self.names.find(name).next()
    }

    fn all(&self, name: &[u8]) -> Result<Vec<usize>> {
        let matches: Vec<_> = self.names.find(name).collect();
        Error::unless_found(matches.len(), "section", name).map(|()| matches)
    }

    pub(super) fn header(&self, index: usize) -> Shdr {
        self.sections[index].header
    }

    /// Whether a section with this header has an address, so that a change of size may need another.
    fn is_placed(&self, header: &Shdr) -> bool {
        self.file_kind != ET_REL && header.flags.contains(SHF_ALLOC) || header.addr != 0
    }

    fn take(&mut self) -> Outcome {
        self.is_changed = true;
        Outcome::Taken
    }

    pub fn add(&mut self, name: &[u8], header: Shdr, contents: &[u8]) -> Result<Outcome> {
        check_name(name)?;
        let is_second = self.file_kind != ET_REL && (name.is_empty() || self.first(name).is_some());
        if !self.is_complete || is_second || self.is_placed(&header) {
            return Ok(Outcome::Declined);
        }
        self.names.set(self.sections.len(), name);
        self.sections.push(Section::new(header, contents.to_vec(), false));
        self.ties.push();
        Ok(self.take())
    }

    pub fn rename(&mut self, name: &[u8], new_name: &[u8]) -> Result<Outcome> {
        let matches = self.all(name)?;
        check_name(new_name)?;
        if !self.is_complete {
            return Ok(Outcome::Declined);
        }
        let mut renamed: Vec<_> = matches.iter().map(|&index| (index, new_name.to_vec())).collect();
        for table in matches.iter().flat_map(|&index| self.ties.dependents(index)) {
            if RelocationFormat::of(self.header(table).kind).is_some()
                && let Some(prefix) = relocation_prefix(self.names.get(table), name)
            {
                renamed.push((table, [prefix, new_name].concat()));
            }
        }
        for (index, name) in renamed {
            self.names.set(index, &name);
            self.renamed.insert(index);
        }
        Ok(self.take())
    }

    pub fn change_headers(&mut self, name: &[u8], change: impl Fn(Shdr) -> Shdr) -> Result<Outcome> {
        let matches = self.all(name)?;
        let mut headers = matches.iter().map(|&index| self.header(index));
        if headers.any(|old| obstacle(self.file_kind, old, change(old)).is_some()) {
            return Ok(Outcome::Declined);
        }
        matches.into_iter().for_each(|index| self.sections[index].header = change(self.header(index)));
        Ok(self.take())
    }

    /// Whether a section's bytes are its contents, and can simply change.
    fn is_plain(&self, index: usize) -> bool {
        let header = self.header(index);
        let is_compressed = header.flags.contains(SHF_COMPRESSED)
            || self.names.get(index).starts_with(ZDEBUG_PREFIX.as_bytes());
        is_replaceable(header.kind) && !is_compressed && !self.is_placed(&header)
    }

    pub(super) fn replace(&mut self, index: usize, contents: &[u8]) -> Outcome {
        if !self.is_plain(index) {
            return Outcome::Declined;
        }
        self.sections[index].set_bytes(contents.to_vec());
        self.take()
    }

    pub fn add_note(&mut self, image: &Image<'_>, name: &[u8], note: Note<'_>) -> Result<Outcome> {
        match self.first(name) {
            None if self.file_kind == ET_REL && !name.is_empty() => {
                let (header, bytes) = new_note_section(note, &self.target)?;
                self.add(name, Shdr { flags: SHF_ALLOC, ..header }, &bytes)
            }
            Some(index) if self.file_kind != ET_CORE && self.is_plain(index) => {
                let section = &mut self.sections[index];
                if section.header.kind != SHT_NOTE || section.header.size == 0 {
                    return Ok(Outcome::Declined);
                }
                let bytes = match &mut section.bytes {
                    Some(bytes) => bytes,
                    none => none.insert(image.lend(section.old.offset, section.old.size)?.to_vec()),
                };
                append_to_section(bytes, &section.header, note, self.target.encoding)?;
                section.header.size = bytes.len() as u64;
                Ok(self.take())
            }
            _ => Ok(Outcome::Declined),
        }
    }

    /// Removes the sections of a name, with what depends on them, if the symbols can `follow`.
    pub(super) fn remove(
        &mut self,
        name: &[u8],
        follow: impl FnOnce(&[usize]) -> Result<()>,
    ) -> Result<Outcome> {
        let removed = self.ties.remove(self.all(name)?);
        let mut lost = BTreeMap::new();
        let lost_links = removed.iter().flat_map(|&index| links(self.header(index)));
        lost_links.for_each(|link| *lost.entry(link).or_default() += 1);
        let can_go = |index: &usize| {
            let header = self.header(*index);
            let is_needed = self.link_counts.get(index).unwrap_or(&0) != lost.get(index).unwrap_or(&0);
            !is_needed && !is_indexed(header.kind) && !self.is_placed(&header)
        };
        let outcome = match self.can_renumber && removed.iter().all(can_go) {
            true => follow(&removed).map(|()| Outcome::Taken),
            false => Ok(Outcome::Declined),
        };
        if !matches!(outcome, Ok(Outcome::Taken)) {
            self.ties.restore(&removed);
            return outcome;
        }
        for (link, count) in lost {
            self.link_counts.entry(link).and_modify(|left| *left -= count);
        }
        removed.into_iter().for_each(|index| self.names.forget(index));
        Ok(Outcome::Taken)
    }

    pub(super) fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.sections.len()).filter(|&index| self.ties.is_removed[index])
    }

    pub(super) fn new_indices(&self) -> Vec<Option<u32>> {
        renumbering(&self.ties.is_removed)
    }

    /// Makes all the changes but the removals, which leaves every section its index.
    pub(super) fn store(&self, model: &mut Model<'_>) -> Result<()> {
        let (old, new) = self.sections.split_at(model.sections.len());
        for (index, section) in old.iter().enumerate() {
            section.bytes.iter().for_each(|bytes| model.sections[index].set_bytes(bytes.clone()));
            model.change_header(index, section.header)?;
        }
        let renamed = self.renamed.range(..old.len()).map(|&index| (index, self.names.get(index)));
        model.set_section_names(&renamed.collect::<Vec<_>>())?;
        let describe = |(section, index): (&Section, usize)| {
            (self.names.get(index), section.header, section.bytes.clone().unwrap_or_default())
        };
        if !new.is_empty() {
            model.add_sections(new.iter().zip(old.len()..).map(describe).collect())?;
        }
        Ok(())
    }
}
