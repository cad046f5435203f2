//! Symbol versions.

use core::fmt;
use core::ops::Deref;

use super::cursor::{Cursor, flatten, until_error};
use super::{Budget, Elf, NameBudget, Strings, Symbol, Symbols};
use crate::error::{Error, ErrorKind, Result};
use crate::field::{Field, Name, Record, Table};
use crate::spec::*;

/// The version of a dynamic symbol. It prints as the suffix of the symbol's name: `@@V` if it is the default
/// one, and `@V` if not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version<'a> {
    /// Its name, such as `GLIBC_2.34`.
    pub name: Name<'a>,
    /// The library that must define it, unless this file does.
    pub file: Option<Name<'a>>,
    /// The index by which symbols refer to it.
    pub index: u16,
    /// Whether it is weak, or names the file itself.
    pub flags: VersionFlags,
    /// Whether only a reference to this very version finds the symbol.
    pub hidden: bool,
}

impl Version<'_> {
    /// Whether this is the definition that a reference with no version finds.
    pub fn is_default(&self) -> bool {
        self.file.is_none() && !self.hidden
    }
}

impl fmt::Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_default() { "@@" } else { "@" }, self.name)
    }
}

/// The versions of the dynamic symbols.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// let versions = elfwright::Elf::parse(&bytes)?.versions()?;
/// for symbol in versions.symbols() {
///     if let Some(version) = versions.of(&symbol)? {
///         println!("{}{version}", symbol.name()?);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Versions<'a> {
    symbols: Symbols<'a>,
    table: Table<'a, Versym>,
    /// Spares a walk through the records for each symbol.
    #[cfg(feature = "alloc")]
    by_index: alloc::collections::BTreeMap<u16, Version<'a>>,
    /// The first broken record, which may have been the one that an unknown index stands for.
    #[cfg(feature = "alloc")]
    fault: Option<Error>,
}

/// One of the records that define or need versions. It dereferences to a [`Verdef`], [`Verdaux`],
/// [`Verneed`] or [`Vernaux`].
#[derive(Clone, Copy)]
pub struct VersionRecord<'a, R> {
    record: R,
    place: Place<'a>,
}

/// The bytes from a record to the end of its table, and the table's strings.
#[derive(Clone, Copy)]
struct Place<'a> {
    rest: Cursor<'a>,
    strings: Strings<'a>,
}

impl<'a> Elf<'a> {
    /// The versions of the dynamic symbols. They need no section headers.
    pub fn versions(&self) -> Result<Versions<'a>> {
        let symbols = self.dynamic_symbols()?;
        let table = match self.shortcut(SHT_GNU_VERSYM) {
            Some(section) => Some(section.records()?),
            None => self.dynamic()?.parallel_table(DT_VERSYM, symbols.len())?,
        };
        #[cfg(feature = "alloc")]
        let (mut by_index, mut fault) = (alloc::collections::BTreeMap::new(), None);
        #[cfg(feature = "alloc")]
        for version in self.all_versions() {
            fault = fault.or(version.map(|version| by_index.insert(version.index, version)).err());
        }
        Ok(Versions {
            symbols,
            table: table.unwrap_or(Table::empty(self.encoding())),
            #[cfg(feature = "alloc")]
            by_index,
            #[cfg(feature = "alloc")]
            fault,
        })
    }

    /// The versions that the file defines.
    pub fn version_definitions(&self) -> impl Iterator<Item = Result<VersionRecord<'a, Verdef>>> + use<'a> {
        self.version_table(SHT_GNU_VERDEF, DT_VERDEF, Verdef::VD_NEXT, |record| record.count)
    }

    /// The libraries from which the file needs versions.
    pub fn version_needs(&self) -> impl Iterator<Item = Result<VersionRecord<'a, Verneed>>> + use<'a> {
        self.version_table(SHT_GNU_VERNEED, DT_VERNEED, Verneed::VN_NEXT, |record| record.count)
    }

    fn version_table<R: Record>(
        &self,
        kind: SectionKind,
        tag: DynamicTag,
        next: Field<R, u32>,
        children: fn(&R) -> u16,
    ) -> impl Iterator<Item = Result<VersionRecord<'a, R>>> + use<'a, R> {
        let locate = || {
            if let Some(section) = self.shortcut(kind) {
                return Ok(Some(Place { rest: section.cursor()?, strings: section.linked_strings()? }));
            }
            let dynamic = self.dynamic()?;
            dynamic.open_ended(tag)?.map(|rest| Ok(Place { rest, strings: dynamic.strings()? })).transpose()
        };
        flatten(locate().map(|place| {
            let place = place.filter(|place| !place.rest.is_empty());
            let mut budget = Budget::tables(place.map_or(0, |place| place.rest.len()));
            let mut records = chain(place.map(Ok), next);
            until_error(move || {
                let Some(record) = records.next().transpose()? else { return Ok(None) };
                budget.spend(children(&record).into()).map_err(|cause| record.blame(next, cause))?;
                Ok(Some(record))
            })
        }))
    }

    fn all_versions(&self) -> impl Iterator<Item = Result<Version<'a>>> + use<'a> {
        let defined = self.version_definitions().map(|definition| {
            let definition = definition?;
            let Verdef { index, flags, .. } = *definition;
            Ok(Version { name: definition.name()?, file: None, index, flags, hidden: false })
        });
        let needed = self.version_needs().flat_map(|need| {
            flatten(need.map(|need| {
                need.versions().map(move |version| {
                    let version = version?;
                    let Vernaux { index, flags, .. } = *version;
                    Ok(Version {
                        name: version.name()?,
                        file: Some(need.file()?),
                        index,
                        flags,
                        hidden: false,
                    })
                })
            }))
        });
        let length = |version: &Version| version.name.len() + version.file.map_or(0, |file| file.len());
        NameBudget::new(self.size()).limit(defined.chain(needed), length)
    }
}

/// The records from `first` on, each of which gives in `next` the distance to the one after it, or 0.
fn chain<'a, R: Record>(
    mut first: Option<Result<Place<'a>>>,
    next: Field<R, u32>,
) -> impl Iterator<Item = Result<VersionRecord<'a, R>>> + Clone {
    until_error(move || {
        let Some(place) = first.take().transpose()? else { return Ok(None) };
        let view = VersionRecord { record: { place.rest }.record::<R>()?, place };
        first = (next.get(place.rest.rest, place.rest.encoding)? != 0).then(|| view.follow(next));
        Ok(Some(view))
    })
}

impl<'a> Versions<'a> {
    /// The version of a dynamic symbol, if it has one. A symbol of any other table has none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(&self, symbol: &Symbol<'_>) -> Result<Option<Version<'a>>> {
        let slot = symbol.index() as usize;
        if self.table.is_empty() || symbol.record_offset() != self.symbols.table().offset_of(slot) {
            return Ok(None);
        }
        self.in_slot(slot)
    }

    fn in_slot(&self, slot: usize) -> Result<Option<Version<'a>>> {
        let Versym { index, hidden } = self.table.get(slot)?;
        if index <= VER_NDX_GLOBAL {
            return Ok(None);
        }
        let unknown =
            ErrorKind::BadValue { value: index.into(), expected: "a version that is defined or needed" };
        let version = self.get(index)?.ok_or_else(|| self.table.blame(slot, Versym::VS_INDEX, unknown))?;
        Ok(Some(Version { hidden, ..version }))
    }

    /// The defined or needed version with this index.
    pub fn get(&self, index: u16) -> Result<Option<Version<'a>>> {
        #[cfg(feature = "alloc")]
        return self
            .by_index
            .get(&index)
            .map_or(self.fault.map_or(Ok(None), Err), |&version| Ok(Some(version)));
        #[cfg(not(feature = "alloc"))]
        super::cursor::find(self.symbols.elf.all_versions(), |version| version.index == index)
    }

    /// The version index of each dynamic symbol. It is empty if the file has no versions.
    pub fn table(&self) -> Table<'a, Versym> {
        self.table
    }

    /// The dynamic symbols.
    pub fn symbols(&self) -> Symbols<'a> {
        self.symbols
    }
}

impl<'a, R: Record> VersionRecord<'a, R> {
    /// The file offset of the record.
    pub fn record_offset(&self) -> u64 {
        self.place.rest.offset
    }

    /// Places `cause` in a field of the record.
    #[cold]
    pub fn blame<T: crate::field::Value>(&self, field: Field<R, T>, cause: impl Into<Error>) -> Error {
        let offset = self.record_offset().wrapping_add(field.offset(self.place.rest.encoding.class()) as u64);
        cause.into().in_record(R::NOUN).in_field(field.name()).at(offset)
    }

    fn get(&self, field: Field<R, u32>) -> Result<u64> {
        field.get(self.place.rest.rest, self.place.rest.encoding).map(u64::from)
    }

    /// The place that is as far from this record as `field` says.
    fn follow(&self, field: Field<R, u32>) -> Result<Place<'a>> {
        let rest = self.place.rest.after(self.get(field)?).map_err(|cause| self.blame(field, cause.kind))?;
        Ok(Place { rest, ..self.place })
    }

    fn string(&self, field: Field<R, u32>) -> Result<Name<'a>> {
        self.place.strings.get(self.get(field)?).map_err(|cause| self.blame(field, cause))
    }
}

impl<'a> VersionRecord<'a, Verdef> {
    /// The version's name.
    pub fn name(&self) -> Result<Name<'a>> {
        let missing = || self.blame(Verdef::VD_CNT, ErrorKind::Missing("the version's name"));
        self.names().next().ok_or_else(missing)??.name()
    }

    /// The records of its own name and then of its parents'.
    pub fn names(&self) -> impl Iterator<Item = Result<VersionRecord<'a, Verdaux>>> + use<'a> {
        chain(Some(self.follow(Verdef::VD_AUX)), Verdaux::VDA_NEXT).take(self.count.into())
    }
}

impl<'a> VersionRecord<'a, Verdaux> {
    /// The name.
    pub fn name(&self) -> Result<Name<'a>> {
        self.string(Verdaux::VDA_NAME)
    }
}

impl<'a> VersionRecord<'a, Verneed> {
    /// The library's name.
    pub fn file(&self) -> Result<Name<'a>> {
        self.string(Verneed::VN_FILE)
    }

    /// The versions needed from it.
    pub fn versions(&self) -> impl Iterator<Item = Result<VersionRecord<'a, Vernaux>>> + use<'a> {
        chain(Some(self.follow(Verneed::VN_AUX)), Vernaux::VNA_NEXT).take(self.count.into())
    }
}

impl<'a> VersionRecord<'a, Vernaux> {
    /// The version's name.
    pub fn name(&self) -> Result<Name<'a>> {
        self.string(Vernaux::VNA_NAME)
    }
}

impl<R> Deref for VersionRecord<'_, R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.record
    }
}

impl<R: fmt::Debug> fmt::Debug for VersionRecord<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record.fmt(f)
    }
}
