//! Setting any field by its name.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::str::FromStr;

use hashbrown::HashMap;

use super::Editor;
use super::error::{Error, Result, refuse};
use super::image::Image;
use super::limits::{check_names, check_section_names};
use super::names::find_each;
use crate::field::{FieldInfo, Name, Record, RecordInfo, Table};
use crate::read::{Elf, RelocationFormat};
use crate::spec::*;

/// A new value for one field, such as `symbol[main].st_bind=STB_WEAK`.
///
/// | record | is picked by |
/// |---|---|
/// | `header`, `ident` | nothing |
/// | `section[..]`, `symbol[..]`, `dynamic_symbol[..]` | name or index |
/// | `symbol_version[..]` | the dynamic symbol's name or index |
/// | `segment[..]`, `dynamic[..]` | index, or type such as `PT_GNU_STACK` or `DT_FLAGS` |
/// | `relocation[..]` | its section and its index there, as in `.rela.text:3` |
/// | `note[..]`, `version_definition[..]`, `version_need[..]` | index |
///
/// A value is a number, a constant's name, or flags joined by `|`. In a stripped file, `symbol` means
/// `dynamic_symbol`.
///
/// ```
/// let mut editor = elfwright::edit::Editor::open(std::env::current_exe()?)?;
/// editor.set(&["header.e_entry=0x1040".parse()?])?;
/// assert_eq!(editor.elf()?.header().entry, 0x1040);
/// # Ok::<(), elfwright::edit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    record: String,
    key: String,
    field: String,
    value: String,
}

/// The file offset and the layout of a record.
type Place = (u64, &'static RecordInfo);

/// Finds the record that a key picks.
type Locate = for<'f> fn(&mut Finder<'f>, Elf<'f>, &str) -> Result<Place>;

const RECORDS: [(&str, Locate); 12] = [
    ("header", |_, _, _| Ok((0, Ehdr::INFO))),
    ("ident", |_, _, _| Ok((0, Ident::INFO))),
    ("section", |finder, elf, key| entry(elf.sections()?.table(), finder.section(elf, key)?)),
    ("segment", |_, elf, key| by_kind(elf, elf.segments()?.table(), key)),
    ("dynamic", |_, elf, key| by_kind(elf, elf.dynamic()?.table(), key)),
    ("symbol", |finder, elf, key| finder.symbol(elf, false, key).and_then(|(table, at)| entry(table, at))),
    ("dynamic_symbol", |finder, elf, key| {
        finder.symbol(elf, true, key).and_then(|(table, at)| entry(table, at))
    }),
    ("symbol_version", |finder, elf, key| entry(elf.versions()?.table(), finder.symbol(elf, true, key)?.1)),
    ("relocation", relocation),
    ("note", |_, elf, key| Ok((nth(elf.notes(), "note", key)?.record_offset(), Nhdr::INFO))),
    ("version_definition", |_, elf, key| {
        Ok((nth(elf.version_definitions(), Verdef::NOUN, key)?.record_offset(), Verdef::INFO))
    }),
    ("version_need", |_, elf, key| {
        Ok((nth(elf.version_needs(), Verneed::NOUN, key)?.record_offset(), Verneed::INFO))
    }),
];

/// The entries of a table that have each of the names that are sought.
type Matches<'f> = HashMap<&'f [u8], Vec<u32>>;

/// Searches each table once, for the keys of all the assignments.
#[derive(Default)]
struct Finder<'f> {
    keys: Vec<&'f [u8]>,
    sections: Option<Matches<'f>>,
    symbols: [Option<(Table<'f, Sym>, Matches<'f>)>; 2],
}

impl<'f> Finder<'f> {
    fn section(&mut self, elf: Elf<'f>, key: &str) -> Result<usize> {
        let matches = match &mut self.sections {
            Some(matches) => matches,
            none => {
                check_section_names(elf)?;
                none.insert(find_each(self.keys.clone(), elf.sections()?.iter().map(|it| it.name())))
            }
        };
        only_named(key, Shdr::NOUN, matches)
    }

    fn symbol(&mut self, elf: Elf<'f>, is_dynamic: bool, key: &str) -> Result<(Table<'f, Sym>, usize)> {
        let (table, matches) = match &mut self.symbols[usize::from(is_dynamic)] {
            Some(found) => found,
            none => {
                let full = if is_dynamic { None } else { Some(elf.symbols()?).filter(|all| !all.is_empty()) };
                let symbols = full.map_or_else(|| elf.dynamic_symbols(), Ok)?;
                let offsets = symbols.table().iter().map(|symbol| symbol.name.into());
                check_names(elf, symbols.names().unwrap_or_default(), offsets)?;
                none.insert((
                    symbols.table(),
                    find_each(self.keys.clone(), symbols.iter().map(|it| it.name())),
                ))
            }
        };
        Ok((*table, only_named(key, Sym::NOUN, matches)?))
    }
}

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.rsplit_once('=').and_then(|(place, value)| {
            let (record, field) = place.rsplit_once('.')?;
            let (record, key) =
                record.strip_suffix(']').map_or(Some((record, "")), |open| open.split_once('['))?;
            Some([record.trim(), key, field.trim(), value.trim()].map(String::from))
        });
        let Some([record, key, field, value]) = parts else {
            return Err(Error::Syntax(
                "write RECORD[KEY].FIELD=VALUE, as in symbol[main].st_bind=STB_WEAK".into(),
            ));
        };
        if !RECORDS.iter().any(|&(name, _)| name == record) {
            let names = RECORDS.map(|(name, _)| name).join(", ");
            return Err(Error::Syntax(format!("`{}` is no record; there are {names}", shown(&record))));
        } else if key.is_empty() != matches!(&*record, "header" | "ident") {
            return Err(Error::Syntax(format!(
                "`{record}` takes {} key in brackets",
                if key.is_empty() { "a" } else { "no" }
            )));
        }
        Ok(Self { record, key, field, value })
    }
}

impl Editor<'_> {
    /// Sets fields where they stand, in the records that the keys pick before any is set. As with a
    /// [`Patch`](crate::edit::Patch), nothing follows the changes.
    pub fn set(&mut self, assignments: &[Assignment]) -> Result<()> {
        let (elf, mut pieces) = (self.elf()?, self.image()?.pieces().clone());
        let keys = assignments.iter().flat_map(|it| [Some(&*it.key), it.key.rsplit_once(':').map(|it| it.0)]);
        let mut finder = Finder { keys: keys.flatten().map(str::as_bytes).collect(), ..Finder::default() };
        for assignment in assignments {
            let locate = RECORDS.iter().find(|(name, _)| *name == assignment.record);
            let locate = locate.ok_or_else(|| Error::not_found("record", assignment.record.as_bytes()))?.1;
            let (offset, info) = locate(&mut finder, elf, &assignment.key)?;
            let (field, value) = assignment.resolve(info, elf.machine())?;
            let mut bytes = alloc::vec![0; info.size_in(elf.class())];
            pieces.read_at(offset, &mut bytes)?;
            field
                .set(&mut bytes, elf.encoding(), value)
                .map_err(|error| error.in_record(info.noun).at(offset))?;
            pieces.write(offset, bytes);
        }
        drop(finder);
        self.replace_image(Image::new(pieces)?);
        Ok(())
    }
}

impl Assignment {
    /// Its field in a record, and its value as a number.
    fn resolve(&self, record: &'static RecordInfo, machine: Machine) -> Result<(&'static FieldInfo, u64)> {
        let field = record.field(&self.field).ok_or_else(|| {
            let names = record.fields.iter().map(|field| field.name).collect::<Vec<_>>().join(", ");
            Error::Syntax(format!("a {} has no field `{}`; it has {names}", record.noun, shown(&self.field)))
        })?;
        match number(&self.value).or_else(|| field.value_named(&self.value, machine)) {
            Some(value) => Ok((field, value)),
            None => Err(Error::Syntax(format!("`{}` is no value of {}", shown(&self.value), field.name))),
        }
    }
}

fn shown(text: &str) -> String {
    Name::new(text.as_bytes()).to_string()
}

fn number(text: &str) -> Option<u64> {
    let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let (digits, radix) =
        digits.strip_prefix("0x").or(digits.strip_prefix("0X")).map_or((digits, 10), |hex| (hex, 16));
    let value = u64::from_str_radix(digits, radix).ok()?;
    if is_negative { 0i64.checked_sub_unsigned(value).map(i64::cast_unsigned) } else { Some(value) }
}

fn index(key: &str) -> Option<usize> {
    number(key).map(|index| index.try_into().unwrap_or(usize::MAX))
}

fn entry<R: Record>(table: Table<'_, R>, index: usize) -> Result<Place> {
    table.get(index)?;
    Ok((table.offset_of(index), R::INFO))
}

/// The index that a key is, or else the only one among `matches`.
fn only(key: &str, what: &str, mut matches: impl Iterator<Item = usize>) -> Result<usize> {
    index(key).map_or_else(
        || match (matches.next(), matches.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => {
                refuse!("`{}` is both {what} {first} and {what} {second}: give an index", shown(key))
            }
            (None, _) => Err(Error::not_found(what, key.as_bytes())),
        },
        Ok,
    )
}

fn only_named(key: &str, what: &str, matches: &Matches<'_>) -> Result<usize> {
    only(key, what, matches.get(key.as_bytes()).into_iter().flatten().map(|&index| index as usize))
}

/// Picks from records whose first field is their type.
fn by_kind<R: Record>(elf: Elf<'_>, table: Table<'_, R>, key: &str) -> Result<Place> {
    let field = &R::INFO.fields[0];
    let wanted = field.value_named(key, elf.machine());
    let records = table.bytes().chunks(R::size_in(elf.class())).enumerate();
    let matches = records.filter(|(_, record)| field.get(record, elf.encoding()).ok() == wanted);
    entry(table, only(key, R::NOUN, matches.map(|(index, _)| index))?)
}

fn nth<T>(mut items: impl Iterator<Item = crate::Result<T>>, what: &str, key: &str) -> Result<T> {
    Ok(index(key)
        .and_then(|index| items.nth(index))
        .ok_or_else(|| Error::not_found(what, key.as_bytes()))??)
}

fn relocation<'f>(finder: &mut Finder<'f>, elf: Elf<'f>, key: &str) -> Result<Place> {
    let parts = key.rsplit_once(':');
    let (section, key) = parts.ok_or(Error::Syntax("a relocation's key is SECTION:INDEX".into()))?;
    let section = u32::try_from(finder.section(elf, section)?).unwrap_or(u32::MAX);
    let table = elf.sections()?.get(section)?.relocations()?;
    let Some(info) = table.record_info() else { refuse!("packed relocations have no fields of their own") };
    if table.format() == RelocationFormat::Relr {
        return Ok((nth(table.iter(), Rel::NOUN, key)?.record_offset(), info));
    }
    let start = index(key).and_then(|index| index.checked_mul(info.size_in(elf.class())));
    let start = start.filter(|&start| start < table.bytes().len());
    Ok((table.offset() + start.ok_or_else(|| Error::not_found(Rel::NOUN, key.as_bytes()))? as u64, info))
}
