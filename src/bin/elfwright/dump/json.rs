//! Tables as JSON: raw numbers under the specification's names, and symbolic names beside them.

use std::iter;

use elfwright::Name;
use serde_json::Value as Json;

use super::Faults;
use crate::budget::Budget;
use crate::files::Origin;
use crate::json::{self, List, Object};
use crate::output::Output;
use crate::tables::{Demangled, Layout, Row, Table, Uses, Value};

pub fn print(
    out: &mut Output,
    origin: Origin<'_>,
    tables: &mut dyn Iterator<Item = Table<'_>>,
    budget: &Budget,
    demangle: bool,
    faults: &mut Faults,
) {
    json::line(out, |line| {
        origin.put_in(line);
        let mut tables = tables.peekable();
        while let Some(first) = tables.next() {
            if first.layout == Layout::Single {
                let mut is_absent = true;
                first.each(budget, |row| match row {
                    Ok(row) => {
                        is_absent = false;
                        line.object(first.key, |object| {
                            put_row(object, &first, row, budget, demangle, faults)
                        });
                    }
                    Err(error) => faults.add(&first, error),
                });
                if is_absent {
                    line.put(first.key, Json::Null);
                }
                continue;
            }
            let key = first.key;
            line.list(key, |list| {
                for table in
                    iter::once(first).chain(iter::from_fn(|| tables.next_if(|table| table.key == key)))
                {
                    table.each(budget, |row| match row {
                        Ok(row) => {
                            list.object(|object| put_row(object, &table, row, budget, demangle, faults))
                        }
                        Err(error) => faults.add(&table, error),
                    });
                }
            });
        }
        line.put("errors", faults.messages());
    });
}

fn put_row<'a>(
    object: &mut Object<'_>,
    table: &Table<'a>,
    row: &Row<'_, 'a>,
    budget: &Budget,
    demangle: bool,
    faults: &mut Faults,
) {
    faults.check(table, row);
    let start = object.position();
    for column in table.columns_for(Uses::JSON) {
        let value = row.get(column).unwrap_or_else(|error| {
            faults.add(table, error);
            Value::Nothing
        });
        put(object, column.key, &value, demangle);
    }
    budget.spend(object.position().wrapping_sub(start));
}

fn put(object: &mut Object<'_>, key: &str, value: &Value<'_>, demangle: bool) {
    match value {
        Value::Name(name) => object.name(key, *name),
        Value::Symbol(name, _) => match demangle.then(|| Demangled::of(*name)).flatten() {
            Some(demangled) => object.name(key, *name).name("demangled", demangled.name()),
            None => object.name(key, *name),
        },
        Value::Bytes(bytes) => object.hex(key, bytes),
        Value::Section(index, name) => object.put(key, *index).name_of(key, *name),
        Value::Named(raw, vocabulary, machine) => match vocabulary.symbolic(*raw, machine.0) {
            flags if flags.is_flags() => {
                let names = |list: &mut List<'_>| flags.flags().for_each(|flag| list.name(name(flag.name)));
                object.put(key, *raw).list(&[key, "_name"].concat(), names);
                object
            }
            constant => object.put(key, *raw).name_of(key, constant.name().map(name)),
        },
        Value::Labelled(raw, label) => object.put(key, *raw).name_of(key, label.map(name)),
        Value::Relocation(kind) => object.put(key, value.raw()).name_of(key, kind.name().map(name)),
        Value::Signed(number) | Value::Addend(number) => object.put(key, *number),
        Value::Text(text) => object.text(key, text),
        Value::Registers(registers) => object.put(key, Json::from_iter(registers.iter().copied())),
        Value::List(items) => {
            object.list(key, |list| {
                for item in items {
                    if let Value::Name(name) = item { list.name(*name) } else { list.put(item.raw()) }
                }
            });
            object
        }
        Value::Nothing | Value::Decimal(_) | Value::Hex(_) => object.put(key, value.raw()),
    };
}

fn name(constant: &str) -> Name<'_> {
    Name::new(constant.as_bytes())
}
