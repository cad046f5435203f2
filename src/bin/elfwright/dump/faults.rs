//! What could not be read of one file.

use elfwright::Error;

use crate::budget::SPENT;
use crate::files::Origin;
use crate::output::Output;
use crate::tables::{Row, Table, Uses};

/// A broken string table breaks every name, so only this many faults are listed for each kind of table,
/// and the end of the budget.
const PER_KIND: usize = 5;

#[derive(Default)]
pub struct Faults {
    tables: Vec<Broken>,
    others: Vec<String>,
}

struct Broken {
    key: &'static str,
    errors: Vec<Error>,
    has_more: bool,
}

impl Faults {
    #[cold]
    pub fn add(&mut self, table: &Table<'_>, error: Error) {
        self.add_under(table.key, error);
    }

    pub fn add_under(&mut self, key: &'static str, error: Error) {
        match self.tables.iter_mut().find(|broken| broken.key == key) {
            None => self.tables.push(Broken { key, errors: vec![error], has_more: false }),
            Some(broken) if broken.errors.contains(&error) => {}
            Some(broken) if broken.errors.len() < PER_KIND || error.kind == SPENT => {
                broken.errors.push(error)
            }
            Some(broken) => broken.has_more = true,
        }
    }

    /// Adds the faults of the columns that are read only for that.
    #[inline]
    pub fn check<'a>(&mut self, table: &Table<'a>, row: &Row<'_, 'a>) {
        for error in table.columns_for(Uses::CHECKED).filter_map(|column| row.get(column).err()) {
            self.add(table, error);
        }
    }

    /// Adds a fault that is not in any one table.
    pub fn add_message(&mut self, message: String) {
        self.others.push(message);
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.others.is_empty()
    }

    /// A message for each fault of each table.
    pub fn messages(&self) -> Vec<String> {
        let in_tables = self.causes().map(|(key, cause)| format!("{key}: {cause}"));
        self.others.iter().cloned().chain(in_tables).collect()
    }

    /// Prints each cause once, after all the tables that it spoils.
    pub fn report(self, out: &mut Output, origin: Origin<'_>) {
        let mut spoiled: Vec<(String, String)> = Vec::new();
        for (key, cause) in self.causes() {
            let table = key.replace('_', " ");
            match spoiled.iter_mut().find(|known| known.1 == cause) {
                Some((tables, _)) => *tables += &format!(", {table}"),
                None => spoiled.push((table, cause)),
            }
        }
        let in_tables = spoiled.into_iter().map(|(tables, cause)| format!("reading {tables}: {cause}"));
        self.others
            .into_iter()
            .chain(in_tables)
            .for_each(|text| origin.report(out, anyhow::Error::msg(text)));
    }

    fn causes(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.tables.iter().flat_map(|broken| {
            let more = broken.has_more.then(|| "more faults, which are not listed".into());
            broken.errors.iter().map(Error::to_string).chain(more).map(|cause| (broken.key, cause))
        })
    }
}
