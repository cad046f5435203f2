//! Pointing at a field of any record.

use alloc::string::{String, ToString};

use super::{Finding, Rule};
use crate::error::Error;
use crate::field::{Class, Field, Name, Record, Value};
use crate::read::{DynamicEntry, Elf, Relocation, Section, Segment, Symbol, VersionRecord};
use crate::spec::*;

/// Names are cut to this many bytes in findings.
const LONGEST_NAME: usize = 200;

/// A field of a record in the file.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    record: &'static str,
    index: Option<u64>,
    subject: Subject<'a>,
    field: &'static str,
    /// The field's file offset in each class.
    offsets: [u64; 2],
}

/// What gives a place its name. It is looked up only for the findings that are kept.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Nameless,
    Section(Section<'a>),
    Symbol(Symbol<'a>),
}

impl<'a> Place<'a> {
    /// A field of the record at a file offset.
    pub fn new<R: Record, T: Value>(field: Field<R, T>, record_offset: u64, index: Option<u64>) -> Self {
        let offsets =
            [Class::Elf32, Class::Elf64].map(|c| record_offset.wrapping_add(field.offset(c) as u64));
        Self { record: R::NOUN, index, subject: Subject::Nameless, field: field.name(), offsets }
    }

    /// The place of an error if it names a field, and otherwise this one, as near as the error says.
    pub fn or_that_of(self, error: &Error) -> Self {
        match *error {
            Error { record: Some(record), field: Some(field), offset: Some(offset), index, .. } => {
                let is_same = (record, index) == (self.record, self.index);
                let subject = if is_same { self.subject } else { Subject::Nameless };
                Self { record, index, subject, field, offsets: [offset; 2] }
            }
            _ => self,
        }
    }

    pub fn finding(self, class: Class, rule: Rule, message: String) -> Finding {
        let Self { record, index, subject, field, offsets } = self;
        let name = match subject {
            Subject::Nameless => None,
            Subject::Section(section) => section.name().ok(),
            Subject::Symbol(symbol) => symbol.label().ok(),
        };
        let name = name.filter(|name| !name.is_empty()).map(|name| shortened(name).to_string());
        Finding { rule, record, index, name, field, offset: class.pick(offsets), message }
    }
}

/// As much of a name as a message shows.
pub(super) fn shortened(name: Name<'_>) -> Name<'_> {
    Name::new(&name.as_bytes()[..name.len().min(LONGEST_NAME)])
}

/// A view of a record `R`.
pub(super) trait At<'a, R> {
    fn at<T: Value>(&self, field: Field<R, T>) -> Place<'a>;
}

impl<'a> At<'a, Ehdr> for Elf<'a> {
    fn at<T: Value>(&self, field: Field<Ehdr, T>) -> Place<'a> {
        Place::new(field, 0, None)
    }
}

impl<'a> At<'a, Shdr> for Section<'a> {
    fn at<T: Value>(&self, field: Field<Shdr, T>) -> Place<'a> {
        let place = Place::new(field, self.record_offset(), Some(self.index().into()));
        Place { subject: Subject::Section(*self), ..place }
    }
}

impl<'a> At<'a, Sym> for Symbol<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at<T: Value>(&self, field: Field<Sym, T>) -> Place<'a> {
        let place = Place::new(field, self.record_offset(), Some(self.index().into()));
        Place { subject: Subject::Symbol(*self), ..place }
    }
}

impl<'a> At<'a, Phdr> for Segment<'a> {
    fn at<T: Value>(&self, field: Field<Phdr, T>) -> Place<'a> {
        Place::new(field, self.record_offset(), Some(self.index().into()))
    }
}

impl<'a> At<'a, Dyn> for DynamicEntry<'a> {
    fn at<T: Value>(&self, field: Field<Dyn, T>) -> Place<'a> {
        Place::new(field, self.record_offset(), Some(self.index().into()))
    }
}

impl<'a, R: Record> At<'a, R> for VersionRecord<'a, R> {
    fn at<T: Value>(&self, field: Field<R, T>) -> Place<'a> {
        Place::new(field, self.record_offset(), None)
    }
}

/// `Rela`'s fields stand for those of every format. A packed relocation has none, so its start serves.
impl<'a> At<'a, Rela> for Relocation<'a> {
    #[cold]
    fn at<T: Value>(&self, field: Field<Rela, T>) -> Place<'a> {
        let stored = self.table().record_info().and_then(|info| info.field(field.name()));
        let within = |class| stored.map_or(0, |stored| stored.slot(class).offset() as u64);
        Place {
            subject: self.table().section().map_or(Subject::Nameless, Subject::Section),
            offsets: [Class::Elf32, Class::Elf64]
                .map(|class| self.record_offset().wrapping_add(within(class))),
            ..Place::new(field, 0, Some(self.index()))
        }
    }
}
