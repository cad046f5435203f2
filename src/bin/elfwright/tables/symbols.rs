//! Symbols and relocations.

use std::rc::Rc;

use elfwright::field::Record;
use elfwright::read::{Relocation, RelocationFormat, RelocationTable, Symbol, Symbols, Versions};
use elfwright::spec::*;
use elfwright::{Elf, Error, Result};

use super::table::entries;
use super::{File, Table, Uses, Value};
use crate::budget::HELD;

/// The versions of a file's dynamic symbols, shared by its tables.
#[derive(Clone)]
struct Versioning<'a>(Rc<Result<Versions<'a>>>);

impl<'a> Versioning<'a> {
    fn of(elf: &Elf<'a>) -> Self {
        Self(Rc::new(elf.versions()))
    }

    /// The name to show. A broken version is reported with the symbol, and does not hide its name.
    #[inline]
    fn label(&self, elf: &File<'a>, symbol: &Symbol<'a>) -> Result<Value<'a>> {
        let version = self.0.as_ref().as_ref().ok().and_then(|versions| versions.of(symbol).ok()?);
        Ok(Value::symbol(elf.label(symbol)?, version))
    }
}

pub fn symbols<'a>(elf: &'a File<'a>) -> [Table<'a>; 2] {
    let versioning = Versioning::of(elf);
    [
        symbol_table(elf, "dynamic_symbols", elf.dynamic_symbols(), Some(versioning)),
        symbol_table(elf, "symbols", elf.symbols(), None),
    ]
}

fn symbol_table<'a>(
    elf: &'a File<'a>,
    key: &'static str,
    symbols: Result<Symbols<'a>>,
    versioning: Option<Versioning<'a>>,
) -> Table<'a> {
    let section = |symbol: &Symbol<'a>| {
        Ok(match symbol.section_index()? {
            Some(index) => elf.section_value(index),
            None => Value::reserved_index(symbol.shndx, elf.machine()),
        })
    };
    let is_wanted =
        symbols.map_or(true, |symbols| elf.wants(symbols.table().offset_of(0), symbols.table().bytes()));
    let rows = move || entries(symbols).take(if is_wanted { usize::MAX } else { 0 });
    let table = Table::of_records::<Sym, _, _>(elf, key, rows, Symbol::record_offset)
        .set(&["st_name", "st_shndx"], Uses::JSON)
        .set(&["st_visibility"], Uses::EVERYWHERE | Uses::QUIET)
        .set(&["st_other"], Uses::READABLE | Uses::QUIET)
        .column("st_other", Uses::JSON, |symbol| {
            Ok(Value::Hex((symbol.other.bits() | u8::from(symbol.visibility)).into()))
        })
        .column("section", Uses::EVERYWHERE, section)
        .column("name", Uses::JSON, |symbol| Ok(Value::Symbol(symbol.name()?, None)));
    let (label, version) = (Uses::TEXT | Uses::IDENTITY, Uses::JSON | Uses::CHECKED);
    let table = match versioning {
        None => table
            .column("version", Uses::JSON, |_| Ok(Value::Nothing))
            .column("name", label, |symbol| Ok(Value::Symbol(elf.label(symbol)?, None))),
        Some(versioning) => {
            let versions = versioning.0.clone();
            let name_of = move |symbol: &Symbol<'a>| {
                Ok(versions.as_ref().as_ref().map_err(|e| *e)?.of(symbol)?.map(|v| v.name).into())
            };
            table
                .column("version", version, name_of)
                .column("name", label, move |symbol| versioning.label(elf, symbol))
        }
    };
    table.build()
}

pub fn relocations<'a>(elf: &'a File<'a>) -> impl Iterator<Item = Table<'a>> {
    /// About the memory that a table takes. `diff` may hold them all.
    const TABLE: usize = 1024;
    let versioning = Versioning::of(elf);
    let rowless =
        |error: Option<Error>| Table::of::<(), _>("relocations", Rel::NOUN, move || error.map(Err)).build();
    let is_wanted = |table: &Result<RelocationTable>| {
        table.map_or(true, |table| elf.wants(table.offset(), table.bytes()))
    };
    let mut found = elf.relocation_tables().filter(is_wanted).peekable();
    let none = found.peek().is_none().then(|| rowless(None));
    let mut is_spent = false;
    let tables = found.map_while(move |table| {
        if is_spent {
            return None;
        }
        let table = table.map_or_else(
            |error| rowless(Some(error)),
            |table| relocation_table(elf, table, versioning.clone()),
        );
        let afforded = elf.budget.afford((TABLE + table.title.len()).saturating_mul(HELD));
        is_spent = afforded.is_err();
        Some(afforded.map_or_else(|error| rowless(Some(error)), |()| table))
    });
    tables.chain(none)
}

fn relocation_table<'a>(
    elf: &'a File<'a>,
    table: RelocationTable<'a>,
    versioning: Versioning<'a>,
) -> Table<'a> {
    let source = match (table.section(), table.tag()) {
        (Some(section), _) => elf.section_value(section.index()),
        (None, tag) => tag.map(|tag| Value::Named(tag.0, &DynamicTag::NAMES, elf.machine())).into(),
    };
    let symbol = move |relocation: &Relocation<'a>| {
        relocation.symbol()?.map_or(Ok(Value::Nothing), |symbol| versioning.label(elf, &symbol))
    };
    let bare_symbol = |relocation: &Relocation<'a>| {
        relocation.symbol()?.map_or(Ok(Value::Nothing), |symbol| Ok(Value::Symbol(elf.label(&symbol)?, None)))
    };
    let identity = Uses::TEXT | Uses::JSON | Uses::IDENTITY;
    // Packed formats have no fields to reflect, so those that all formats share come from the reader.
    let builder = Table::of("relocations", Rel::NOUN, move || table)
        .title(["Relocations in ", &source.display(false)].concat())
        .located(elf, table.record_info(), Relocation::record_offset)
        .set(&["r_ssym", "r_type2", "r_type3"], Uses::JSON)
        .set(&["value", "r_type", "r_addend"], Uses::empty());
    let builder = match table.format() {
        RelocationFormat::Rel | RelocationFormat::Rela => builder.set(&["r_offset"], identity),
        _ => builder.column("r_offset", identity, |relocation| Ok(Value::Hex(relocation.offset))),
    };
    builder
        .plain("r_type", |relocation| Value::Relocation(relocation.kind))
        .column("r_sym", Uses::JSON, |relocation| Ok(Value::Decimal(relocation.sym.into())))
        .plain("r_addend", |relocation| relocation.addend.map(Value::Addend).into())
        .column("table", Uses::JSON, move |_| Ok(source.clone()))
        .column("symbol", Uses::JSON, bare_symbol)
        .column("symbol", Uses::READABLE, symbol)
        .build()
}
