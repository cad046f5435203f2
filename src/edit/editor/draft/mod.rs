//! Runs of edits by name, which are checked one at a time and made all at once.
//!
//! An edit takes time for each symbol or section of the file, however few it changes. So from the second edit of a
//! run on, a [`Draft`] indexes the file, and an edit only changes that index. It takes the edits that it can vouch
//! for, and leaves the rest, and the wording of most refusals, to the long way.

mod sections;
mod symbols;

use alloc::vec::Vec;

use self::sections::SectionDraft;
use self::symbols::SymbolDraft;
use super::error::{Error, Result};
use super::image::Image;
use super::model::{FileOrder, Model};
use super::new_symbol::{Addressing, NewSymbol};
use super::symbols::{Change, SymbolTable};
use crate::spec::*;

/// What a draft makes of an edit that it does not refuse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Taken,
    /// The draft has not changed.
    Declined,
}

/// The edits that are yet to be made to an image, which stays as it is meanwhile.
pub(super) struct Draft {
    pub sections: SectionDraft,
    /// The full and the dynamic symbols, once they are needed.
    symbols: [Option<SymbolDraft>; 2],
    addressing: Addressing,
}

impl Draft {
    /// A file that is damaged, or has sections that overlap, has none: any edit of it may be refused.
    pub fn new(image: &Image<'_>) -> Option<Self> {
        let model = Model::load(image).ok()?;
        model.check_headers().and_then(|()| model.check_proportions()).ok()?;
        let mut homes =
            FileOrder::of(&model.sections).0.into_iter().map(|index| model.sections[index].home());
        let end = homes.try_fold(0, |end, home| (end <= home.start).then_some(home.end))?;
        let sections = SectionDraft::new(&model).ok().filter(|_| end <= model.elf.size())?;
        Some(Self { sections, symbols: [None, None], addressing: model.addressing() })
    }

    /// A table's symbols, with the sections. It has none if it is missing or unreadable, or is loaded and cannot grow.
    fn symbols(
        &mut self,
        image: &Image<'_>,
        table: SymbolTable,
    ) -> Option<(&mut SymbolDraft, &mut SectionDraft)> {
        let slot = &mut self.symbols[table as usize];
        if slot.is_none() && (table == SymbolTable::Full || has_room_for_dynamic_names(image)) {
            *slot = SymbolDraft::new(&mut Model::load(image).ok()?, table).ok()?;
        }
        Some((slot.as_mut()?, &mut self.sections))
    }

    pub fn change_symbol(
        &mut self,
        image: &Image<'_>,
        table: SymbolTable,
        name: &[u8],
        change: Change<'_>,
    ) -> Result<Outcome> {
        self.symbols(image, table).map_or(Ok(Outcome::Declined), |(symbols, _)| symbols.change(name, change))
    }

    pub fn add_symbols(
        &mut self,
        image: &Image<'_>,
        table: SymbolTable,
        new: &[NewSymbol<'_>],
    ) -> Result<Outcome> {
        let addressing = self.addressing;
        let Some((symbols, sections)) = self.symbols(image, table) else { return Ok(Outcome::Declined) };
        let find = |name: &[u8]| sections.first(name).map(|index| (index as u32, sections.header(index)));
        let entries: Vec<_> =
            new.iter().map(|symbol| symbol.entry(addressing, find)).collect::<Result<_>>()?;
        if table == SymbolTable::Dynamic {
            entries.iter().for_each(|entry| sections.hold(entry.section));
        }
        symbols.add(entries)
    }

    pub fn remove_section(&mut self, image: &Image<'_>, name: &[u8]) -> Result<Outcome> {
        if !self.sections.has_symbols {
            return self.sections.remove(name, |_| Ok(()));
        }
        let Some((symbols, sections)) = self.symbols(image, SymbolTable::Full) else {
            return Ok(Outcome::Declined);
        };
        sections.remove(name, |removed| symbols.lose_sections(removed))
    }

    pub fn replace_section(&mut self, image: &Image<'_>, name: &[u8], contents: &[u8]) -> Result<Outcome> {
        let index = self.sections.first(name).ok_or_else(|| Error::not_found("section", name))?;
        let (old, size) = (self.sections.header(index), contents.len() as u64);
        let is_long_enough = size >= old.size
            || !self.sections.has_symbols
            || self
                .symbols(image, SymbolTable::Full)
                .is_some_and(|(symbols, _)| symbols.reach(index) <= size);
        Ok(if is_long_enough { self.sections.replace(index, contents) } else { Outcome::Declined })
    }

    /// The image with the edits made.
    pub fn carry_out<'a>(&self, image: &Image<'a>) -> Result<Image<'a>> {
        let mut edited = None;
        let mut step = |edit: &dyn Fn(&mut Model<'_>) -> Result<()>| {
            super::edited(edited.as_ref().unwrap_or(image), edit).map(|(image, ())| edited = Some(image))
        };
        if self.sections.is_changed {
            step(&|model| self.sections.store(model))?;
        }
        let removed: Vec<_> = self.sections.removed().collect();
        if !removed.is_empty() {
            step(&|model| model.remove_sections(&removed))?;
        }
        let new_indices = self.sections.new_indices();
        for symbols in self.symbols.iter().flatten().filter(|symbols| symbols.is_changed) {
            step(&|model| symbols.store(model, &new_indices))?;
        }
        edited.map_or_else(|| Ok(Image::new(image.pieces().clone())?), Ok)
    }
}

/// Tries whether the names of the dynamic symbols can outgrow their place, and any padding after it.
fn has_room_for_dynamic_names(image: &Image<'_>) -> bool {
    const LARGEST_PAGE: usize = 64 << 10;
    let grow = |model: &mut Model<'_>| {
        let Some(symbols) = model.symbol_table(SymbolTable::Dynamic)? else { return Ok(()) };
        let names = model.strings_of(symbols)?;
        model.update(names, [model.contents(names)?, &alloc::vec![0; LARGEST_PAGE]].concat())
    };
    super::edited(image, grow).is_ok()
}

/// Whether removing a section of this kind takes more than renumbering.
fn is_indexed(kind: SectionKind) -> bool {
    matches!(kind, SHT_SYMTAB | SHT_DYNSYM | SHT_STRTAB | SHT_SYMTAB_SHNDX)
}
