//! Comparing two tables. The new one is held as text, and the old one's rows go past it.

use std::fmt::Write;

use super::pool::Pool;
use super::report::Report;
use super::{Args, Side};
use crate::budget::HELD;
use crate::tables::{Column, Layout, Row, Table, Uses};

/// No cell has these, as control characters are escaped.
const END_OF_CELL: char = '\t';
const END_OF_ROW: char = '\n';

/// A row as text.
struct Entry<'t> {
    /// What matches it with a row of the other file.
    key: &'t str,
    label: &'t str,
    cells: &'t str,
}

impl<'t> Entry<'t> {
    fn parse(line: &'t str) -> Self {
        let (key, rest) = line.split_once(END_OF_CELL).unwrap_or_default();
        let (label, cells) = rest.split_once(END_OF_CELL).unwrap_or_default();
        Self { key, label: if label.is_empty() { key } else { label }, cells }
    }

    fn cells(&self, columns: &[&Column]) -> impl Iterator<Item = (&'static str, &'t str)> {
        columns.iter().map(|column| column.key).zip(self.cells.split(END_OF_CELL))
    }

    /// The cells that say something.
    fn summary(&self, columns: &[&Column]) -> String {
        let is_telling =
            |text| !matches!(text, "" | "0" | "0x0" | "STV_DEFAULT") && !self.label.starts_with(text);
        let mut summary = String::new();
        for (key, text) in self.cells(columns).filter(|&(_, text)| is_telling(text)) {
            summary.extend([if summary.is_empty() { ": " } else { ", " }, key, " ", text]);
        }
        summary
    }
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
    let (old_budget, new_budget, mut held) = (old_side.file.budget, new_side.file.budget, String::new());
    let hold = |line: &str| {
        new_budget.spend(line.len().saturating_mul(HELD));
        held.push_str(line);
        held.push(END_OF_ROW);
    };
    // Rows that were not reached would show as removed or added.
    new.inspect(|table| each_line(table, &new_columns, args.demangle, new_side, hold));
    if new_budget.afford(0).is_err() {
        return;
    }
    let lines: Vec<_> = held.split_terminator(END_OF_ROW).collect();
    let mut pool = Pool::new(lines.iter().map(|line| Entry::parse(line).key.as_bytes()));
    let are_alike =
        old_columns.iter().map(|column| column.key).eq(new_columns.iter().map(|column| column.key));

    report.begin(old.or(new).map_or("", |table| &table.title));
    let match_up = |line: &str| {
        old_budget.spend(line.len());
        let old = Entry::parse(line);
        let Some(new) = pool.take(old.key.as_bytes()).map(|index| Entry::parse(lines[index])) else {
            return report.removed(old.label, old.summary(&old_columns));
        };
        if are_alike && old.cells == new.cells {
            return;
        }
        // The records of two classes can have different fields.
        let cells: Vec<_> = new.cells(&new_columns).collect();
        for (key, before) in old.cells(&old_columns) {
            if let Some(&(_, after)) = cells.iter().find(|cell| cell.0 == key && cell.1 != before) {
                old_budget.spend(old.label.len());
                report.changed(old.label, key, [before, after]);
            }
        }
    };
    old.inspect(|table| each_line(table, &old_columns, args.demangle, old_side, match_up));
    if old_budget.afford(0).is_ok() {
        for new in pool.rest().map(|index| Entry::parse(lines[index])) {
            report.added(new.label, new.summary(&new_columns));
        }
    }
}

/// Visits the rows as the lines that [`Entry::parse`] reads.
fn each_line<'a>(
    table: &Table<'a>,
    columns: &[&Column],
    demangle: bool,
    Side { file, faults }: &mut Side<'a>,
    mut visit: impl FnMut(&str),
) {
    let (mut line, identity): (_, Vec<_>) = (String::new(), table.columns_for(Uses::IDENTITY).collect());
    table.each(file.budget, |row| {
        let Ok(row) = row.map_err(|error| faults.add(table, error)) else { return };
        // Appends the cells that are not empty, with spaces between.
        let mut append = |line: &mut String, row: &Row<'_, 'a>, columns: &[&Column], demangle| {
            let start = line.len();
            for column in columns {
                let before = line.len();
                line.push_str(if before == start { "" } else { " " });
                let after_space = line.len();
                match row.get(column) {
                    Ok(value) => write!(line, "{}", value.display(demangle)).expect("writing to memory"),
                    Err(error) => {
                        faults.add(table, error);
                        line.push_str("<unreadable>");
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
            Layout::Single => line.push_str(table.noun),
            _ if is_nameless => write!(line, "{} {}", table.noun, row.index).expect("writing to memory"),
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
