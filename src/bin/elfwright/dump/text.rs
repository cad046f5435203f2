//! Tables as text: columns as wide as their contents, and none that would be empty.

use super::Faults;
use super::lane::{GAP, Lane, is_blank, style_of};
use crate::append::{self, Ink, digits};
use crate::budget::Budget;
use crate::output::{FAINT, HEADING, Output};
use crate::tables::{Column, Layout, Table, Uses, Value};

/// Prints a table, and gives whether it had rows.
pub fn print(
    out: &mut Output,
    table: &Table<'_>,
    budget: &Budget,
    demangle: bool,
    after_gap: bool,
    faults: &mut Faults,
) -> bool {
    let gap = if after_gap { "\n" } else { "" };
    match table.layout {
        Layout::Rows => print_rows(out, table, budget, demangle, gap, faults),
        Layout::Cards | Layout::Single => print_cards(out, table, budget, demangle, gap, faults),
    }
}

fn print_cards(
    out: &mut Output,
    table: &Table<'_>,
    budget: &Budget,
    demangle: bool,
    mut gap: &str,
    faults: &mut Faults,
) -> bool {
    let mut has_rows = false;
    table.each(budget, |row| {
        let Ok(row) = row.map_err(|error| faults.add(table, error)) else { return };
        let cell = |column: &Column| {
            Some((column.key, row.get(column).map_err(|error| faults.add(table, error)).ok()?))
        };
        let cells: Vec<_> =
            table.columns_for(Uses::TEXT).filter_map(cell).filter(|(_, value)| !is_blank(value)).collect();
        let Some(width) = cells.iter().map(|(key, _)| key.len()).max() else { return };
        let (start, title) = (out.position(), out.paint(HEADING, &table.title));
        match table.layout {
            Layout::Single => writeln!(out, "{gap}{title}"),
            _ => writeln!(out, "{gap}{title} {}", row.index),
        }
        (has_rows, gap) = (true, "\n");
        for (key, value) in cells {
            let (key, text) = (out.paint(FAINT, key), out.paint(style_of(&value), value.display(demangle)));
            match &value {
                Value::Registers(registers) => print_registers(out, registers),
                _ => writeln!(out, "  {key:width$}  {text}"),
            }
        }
        budget.spend(out.position().wrapping_sub(start));
    });
    has_rows
}

fn print_registers(out: &mut Output, registers: &[(&str, u64)]) {
    let digits = if registers.iter().any(|&(_, value)| value > u32::MAX.into()) { 16 } else { 8 };
    for line in registers.chunks(3) {
        for (name, value) in line {
            let name = out.paint(FAINT, name);
            write!(out, "  {name:>8} 0x{value:0digits$x}");
        }
        writeln!(out);
    }
}

fn print_rows(
    out: &mut Output,
    table: &Table<'_>,
    budget: &Budget,
    demangle: bool,
    gap: &str,
    faults: &mut Faults,
) -> bool {
    let mut lanes: Vec<_> = table
        .columns_for(Uses::TEXT)
        .map(|column| Lane::new(column, table.encoding.class(), demangle, out))
        .collect();
    // The two passes do the same work, so only the dearer is charged.
    let before = budget.clone();
    let count = measure(table, budget, &mut lanes, faults);
    if count == 0 {
        return false;
    }
    let after_first = budget.rewind_to(before);
    lanes.retain_mut(Lane::settle);

    let (title, faint, index_width) =
        (out.paint(HEADING, &table.title), out.style(FAINT), GAP + digits(count - 1));
    write!(out, "{gap}{title} ({count})\n{faint}{:>index_width$}", "#");
    let mut owed = 0;
    for lane in &lanes {
        lane.write_title(out.buffer(), &mut owed);
    }
    writeln!(out, "{faint:#}");

    let index_ink = Ink::new(faint);
    table.each(budget, |row| {
        let Ok(row) = row.map_err(|error| faults.add(table, error)) else { return };
        // The lanes have no room for rows that were not measured.
        if row.index >= count {
            return;
        }
        let (line, mut owed) = (out.buffer(), 0);
        let start = line.len();
        index_ink.around(line, |line| append::decimal(line, row.index, index_width));
        for lane in &mut lanes {
            if let Err(error) = lane.write(line, row, &mut owed) {
                faults.add(table, *error);
            }
        }
        line.push(b'\n');
        budget.spend(line.len() - start);
    });
    budget.lower_to(&after_first);
    true
}

/// Shows the lanes what they must fit, and counts the rows.
///
/// Numbers are not decoded one by one: all the records ORed together make one whose numbers are as long as any.
fn measure(table: &Table<'_>, budget: &Budget, lanes: &mut [Lane<'_>], faults: &mut Faults) -> u64 {
    let (has_checks, mut count) = (table.columns_for(Uses::CHECKED).next().is_some(), 0);
    let (mut union, mut encoding) = (Vec::new(), None);
    let mut watched: Vec<_> = (0..lanes.len()).collect();
    table.each(budget, |row| {
        let Ok(row) = row.map_err(|error| faults.add(table, error)) else { return };
        watched.iter().for_each(|&lane| lanes[lane].measure(row, budget));
        if count == 0 {
            (union, encoding) = (row.bytes.to_vec(), Some(row.encoding));
            watched.retain(|&lane| !lanes[lane].is_plain_number());
        }
        union.iter_mut().zip(row.bytes).for_each(|(union, byte)| *union |= byte);
        // The last column needs no width unless it holds numbers, and names are slow to find.
        watched.pop_if(|&mut lane| lane + 1 == lanes.len() && lanes[lane].is_known_text());
        if has_checks {
            faults.check(table, row);
        }
        count += 1;
    });
    for lane in lanes.iter_mut().filter(|lane| lane.is_plain_number()) {
        let widest =
            lane.field().zip(encoding).and_then(|(field, encoding)| field.get(&union, encoding).ok());
        lane.fit_number(widest.unwrap_or(0));
    }
    count
}
