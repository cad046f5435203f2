//! Comparing two tables. The new one is held as text, and the old one's rows go past it.

use super::pool::Pool;
use super::report::Report;
use super::{Args, Side};
use crate::append;
use crate::budget::HELD;
use crate::tables::{Column, Layout, Row, Table, Uses};

/// No cell has these, as control characters are escaped.
const END_OF_CELL: u8 = b'\t';
const END_OF_ROW: u8 = b'\n';

/// A row as text.
struct Entry<'t> {
    /// What matches it with a row of the other file.
    key: &'t [u8],
    label: &'t [u8],
    cells: &'t [u8],
}

impl<'t> Entry<'t> {
    fn parse(line: &'t [u8]) -> Self {
        let split = |text: &'t [u8]| {
            memchr::memchr(END_OF_CELL, text).map_or((text, &[][..]), |end| (&text[..end], &text[end + 1..]))
        };
        let (key, rest) = split(line);
        let (label, cells) = split(rest);
        Self { key, label: if label.is_empty() { key } else { label }, cells }
    }

    fn label(&self) -> &'t str {
        as_text(self.label)
    }

    fn cells(&self, columns: &[&Column]) -> impl Iterator<Item = (&'static str, &'t str)> {
        columns.iter().map(|column| column.key).zip(as_text(self.cells).split(char::from(END_OF_CELL)))
    }

    /// The cells that say something.
    fn summary(&self, columns: &[&Column]) -> String {
        let is_telling = |text: &str| {
            !matches!(text, "" | "0" | "0x0" | "STV_DEFAULT") && !self.label.starts_with(text.as_bytes())
        };
        let mut summary = String::new();
        for (key, text) in self.cells(columns).filter(|&(_, text)| is_telling(text)) {
            summary.extend([if summary.is_empty() { ": " } else { ", " }, key, " ", text]);
        }
        summary
    }
}

fn as_text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("names are escaped")
}

/// Reports how two tables differ, of which one may be absent.
pub fn compare<'a>(
    report: &mut Report<'_>,
    args: &Args,
    [old, new]: [Option<&Table<'a>>; 2],
    [old_side, new_side]: &mut [Side<'a>; 2],
) {
    let [old_columns, new_columns] = [old, new].map(|table| {
        let columns = table.into_iter().flat_map(|table| table.columns_for(Uses::DIFF));
        columns.filter(|column| !args.ignores(column.key)).collect::<Vec<_>>()
    });
    let (old_budget, new_budget, mut held) = (old_side.file.budget, new_side.file.budget, Vec::new());
    let hold = |line: &[u8]| {
        new_budget.spend(line.len().saturating_mul(HELD));
        held.extend_from_slice(line);
        held.push(END_OF_ROW);
    };
    // Rows that were not reached would show as removed or added.
    new.inspect(|table| each_line(table, &new_columns, args.demangle, new_side, hold));
    if new_budget.afford(0).is_err() {
        return;
    }
    let mut start = 0;
    let lines: Vec<_> = memchr::memchr_iter(END_OF_ROW, &held)
        .map(|end| &held[std::mem::replace(&mut start, end + 1)..end])
        .collect();
    let mut pool = Pool::new(lines.iter().map(|line| Entry::parse(line).key));
    let are_alike =
        old_columns.iter().map(|column| column.key).eq(new_columns.iter().map(|column| column.key));

    report.begin(old.or(new).map_or("", |table| &table.title));
    let match_up = |line: &[u8]| {
        old_budget.spend(line.len());
        let old = Entry::parse(line);
        let Some(new) = pool.take(old.key).map(|index| Entry::parse(lines[index])) else {
            return report.removed(old.label(), old.summary(&old_columns));
        };
        if are_alike && old.cells == new.cells {
            return;
        }
        // The records of two classes can have different fields.
        let cells: Vec<_> = new.cells(&new_columns).collect();
        for (key, before) in old.cells(&old_columns) {
            if let Some(&(_, after)) = cells.iter().find(|cell| cell.0 == key && cell.1 != before) {
                old_budget.spend(old.label.len());
                report.changed(old.label(), key, [before, after]);
            }
        }
    };
    old.inspect(|table| each_line(table, &old_columns, args.demangle, old_side, match_up));
    if old_budget.afford(0).is_ok() {
        for new in pool.rest().map(|index| Entry::parse(lines[index])) {
            report.added(new.label(), new.summary(&new_columns));
        }
    }
}

/// Visits the rows as the lines that [`Entry::parse`] reads.
fn each_line<'a>(
    table: &Table<'a>,
    columns: &[&Column],
    demangle: bool,
    Side { file, faults }: &mut Side<'a>,
    mut visit: impl FnMut(&[u8]),
) {
    let (mut line, identity): (_, Vec<_>) = (Vec::new(), table.columns_for(Uses::IDENTITY).collect());
    table.each(file.budget, |row| {
        let Ok(row) = row.map_err(|error| faults.add(table, error)) else { return };
        // Appends the cells that are not empty, with spaces between.
        let mut append = |line: &mut Vec<u8>, row: &Row<'_, 'a>, columns: &[&Column], demangle| {
            let start = line.len();
            for column in columns {
                let before = line.len();
                line.extend((before != start).then_some(b' '));
                let after_space = line.len();
                match &row.get(column) {
                    Ok(value) => value.append_to(line, demangle),
                    Err(error) => {
                        faults.add(table, *error);
                        line.extend_from_slice(b"<unreadable>");
                    }
                }
                if line.len() == after_space {
                    line.truncate(before);
                }
            }
        };
        line.clear();
        append(&mut line, row, &identity, false);
        let is_nameless = line.is_empty();
        line.push(END_OF_CELL);
        match table.layout {
            Layout::Single => line.extend_from_slice(table.noun.as_bytes()),
            _ if is_nameless => {
                line.extend(table.noun.bytes().chain([b' ']));
                append::decimal(&mut line, row.index, 0);
            }
            _ if demangle => append(&mut line, row, &identity, true),
            _ => {}
        }
        for &column in columns {
            line.push(END_OF_CELL);
            append(&mut line, row, &[column], false);
        }
        // A list that the budget cut short is no difference.
        if file.budget.afford(0).is_ok() {
            visit(&line);
        }
    });
    file.budget.afford(0).unwrap_or_else(|error| faults.add(table, error));
}
