//! The file that tables are made of.

use std::ops::Deref;

use elfwright::read::Symbol;
use elfwright::spec::STT_SECTION;
use elfwright::{Elf, Name, Result};

use super::Value;
use crate::budget::{Budget, HELD};
use crate::section_names::SectionNames;

/// An ELF file, with what its tables share. It dereferences to its [`Elf`].
pub struct File<'a> {
    elf: Elf<'a>,
    pub budget: &'a Budget,
    pub section_names: SectionNames<'a>,
    /// The one file offset that matters. Long tables that do not hold it are left out.
    pub focus: Option<u64>,
}

impl<'a> File<'a> {
    pub fn new(elf: Elf<'a>, budget: &'a Budget) -> Self {
        budget.enter(elf.size());
        Self { elf, budget, section_names: SectionNames::of(elf), focus: None }
    }

    /// Whether a table of these bytes, which start at this file offset, matters.
    pub fn wants(&self, offset: u64, bytes: &[u8]) -> bool {
        self.focus.is_none_or(|focus| focus.wrapping_sub(offset) < bytes.len() as u64)
    }

    /// A reference to the section with this index.
    #[inline]
    pub fn section_value(&self, index: u32) -> Value<'a> {
        Value::Section(index, self.section_names.get(index))
    }

    /// As [`Symbol::label`], but a broken section is left to its own table to report.
    #[inline]
    pub fn label(&self, symbol: &Symbol<'a>) -> Result<Name<'a>> {
        let name = symbol.name()?;
        if !name.is_empty() || symbol.kind != STT_SECTION {
            return Ok(name);
        }
        let section = symbol.section_index().ok().flatten();
        Ok(section.and_then(|index| self.section_names.get(index)).unwrap_or(name))
    }

    /// Collects a cell's values. They are held whole, and then their text, in which a byte may be escaped as four.
    pub fn list(&self, items: impl Iterator<Item = Result<Value<'a>>>) -> Result<Value<'a>> {
        let afford = |item: Value<'a>| {
            let length = match item {
                Value::Name(name) | Value::Section(_, Some(name)) => name.len(),
                _ => 0,
            };
            self.budget.afford((size_of::<Value>() + 4 * length).saturating_mul(HELD)).map(|()| item)
        };
        items.map(|item| item.and_then(afford)).collect::<Result<_>>().map(Value::List)
    }
}

impl<'a> Deref for File<'a> {
    type Target = Elf<'a>;

    #[inline]
    fn deref(&self) -> &Elf<'a> {
        &self.elf
    }
}
