//! Rows of any record, with the columns that its reflection gives and those that are derived.

use std::ops::ControlFlow;

use elfwright::field::{Class, Encoding, FieldInfo, Record, RecordInfo};
use elfwright::spec::Machine;
use elfwright::{Elf, Result};

use super::Value;
use crate::budget::{Budget, ROW};

bitflags::bitflags! {
    /// Where a column appears.
    #[derive(Clone, Copy, PartialEq)]
    pub struct Uses: u8 {
        const TEXT = 1;
        const JSON = 2;
        /// `diff` compares it. Offsets of names and indices of symbols change with no change in meaning.
        const DIFF = 4;
        /// `diff` matches rows by it, and names them by it.
        const IDENTITY = 8;
        /// Text leaves it out if it is zero in every row.
        const QUIET = 16;
        /// `dump` reports its faults even if it does not show it.
        const CHECKED = 32;

        const EVERYWHERE = 7;
        /// A column for people, which JSON has in other keys.
        const READABLE = 5;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A line for each row, and a list in JSON. Tables with one key make one list.
    Rows,
    /// A line for each field, and a list in JSON.
    Cards,
    /// A line for each field of the one row, and an object in JSON.
    Single,
}

pub struct Table<'a> {
    /// Its key in JSON.
    pub key: &'static str,
    pub title: String,
    /// What a row is called.
    pub noun: &'static str,
    pub layout: Layout,
    /// The record that each row starts with, if it has a fixed layout.
    pub record: Option<&'static RecordInfo>,
    pub encoding: Encoding,
    pub columns: Vec<Column>,
    each: Each<'a>,
}

type Each<'a> = Box<dyn Fn(&Budget, Visitor<'_, 'a>) + 'a>;
type Visitor<'v, 'a> = &'v mut dyn FnMut(Result<&Row<'_, 'a>>);

pub struct Column {
    pub key: &'static str,
    pub uses: Uses,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Field(&'static FieldInfo),
    Derived(usize),
}

pub struct Row<'r, 'a> {
    pub index: u64,
    /// The file offset of its record.
    pub offset: Option<u64>,
    pub bytes: &'a [u8],
    pub encoding: Encoding,
    budget: &'r Budget,
    machine: Machine,
    derive: &'r dyn Fn(usize) -> Result<Value<'a>>,
}

impl<'a> Row<'_, 'a> {
    #[inline]
    pub fn get(&self, column: &Column) -> Result<Value<'a>> {
        match column.source {
            Source::Field(field) => Ok(self.field(field)),
            Source::Derived(index) => {
                let value = (self.derive)(index);
                match &value {
                    Ok(Value::Name(name)) => self.budget.pay_for_name(name),
                    Ok(Value::Symbol(name, _)) => self.budget.pay_for_symbol(name),
                    Ok(_) => {}
                    Err(error) => self.budget.pay_for_error(error),
                }
                value
            }
        }
    }

    #[inline]
    pub fn field(&self, field: &'static FieldInfo) -> Value<'a> {
        Value::of_field(field, self.bytes, self.encoding, self.machine)
    }
}

impl Column {
    /// The field of the record that it shows, unless it is derived.
    pub fn field(&self) -> Option<&'static FieldInfo> {
        if let Source::Field(field) = self.source { Some(field) } else { None }
    }
}

impl<'a> Table<'a> {
    /// Starts a table of the items that `rows` gives, each time it is called.
    pub fn of<T, I>(key: &'static str, noun: &'static str, rows: impl Fn() -> I + 'a) -> Builder<'a, T>
    where
        I: IntoIterator<Item = Result<T>>,
    {
        /// Enough for the tables of which there can be thousands.
        const COLUMNS: usize = 12;
        let mut title = key.replace('_', " ");
        title[..1].make_ascii_uppercase();
        let each = Box::new(|_: &Budget, _: Visitor<'_, 'a>| {});
        Builder {
            table: Self {
                key,
                title,
                noun,
                layout: Layout::Rows,
                record: None,
                encoding: Encoding::NATIVE,
                columns: Vec::with_capacity(COLUMNS),
                each,
            },
            items: Box::new(move |visit| rows().into_iter().try_for_each(|item| visit(&item))),
            locate: None,
            derived: Vec::with_capacity(COLUMNS),
        }
    }

    /// Starts a table whose items are the records `R` at these file offsets.
    pub fn of_records<R: Record, T: 'a, I>(
        elf: &'a Elf<'a>,
        key: &'static str,
        rows: impl Fn() -> I + 'a,
        offset: impl Fn(&T) -> u64 + 'a,
    ) -> Builder<'a, T>
    where
        I: IntoIterator<Item = Result<T>>,
    {
        Self::of(key, R::NOUN, rows).located(elf, Some(R::INFO), offset)
    }

    /// Visits the rows in order. An error stands for one row or for all that are left.
    pub fn each(&self, budget: &Budget, mut visit: impl FnMut(Result<&Row<'_, 'a>>)) {
        (self.each)(budget, &mut visit);
    }

    pub fn columns_for(&self, wanted: Uses) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(move |column| column.uses.contains(wanted))
    }
}

type Derive<'a, T> = Box<dyn Fn(&T) -> Result<Value<'a>> + 'a>;
type Items<'a, T> = Box<dyn Fn(&mut dyn FnMut(&Result<T>) -> ControlFlow<()>) -> ControlFlow<()> + 'a>;
type Locate<'a, T> = (&'a Elf<'a>, Box<dyn Fn(&T) -> u64 + 'a>);

/// A table whose items still have their type, `T`.
pub struct Builder<'a, T> {
    table: Table<'a>,
    items: Items<'a, T>,
    locate: Option<Locate<'a, T>>,
    derived: Vec<Derive<'a, T>>,
}

impl<'a, T: 'a> Builder<'a, T> {
    /// Says where each item is in the file, and adds a column for each field of the record that is there.
    pub fn located(
        mut self,
        elf: &'a Elf<'a>,
        record: Option<&'static RecordInfo>,
        offset: impl Fn(&T) -> u64 + 'a,
    ) -> Self {
        let fields =
            record.into_iter().flat_map(|record| record.fields).filter(|field| is_in(field, elf.class()));
        self.table.columns.extend(fields.map(|field| Column {
            key: field.name,
            uses: Uses::EVERYWHERE,
            source: Source::Field(field),
        }));
        self.table.record = record;
        self.locate = Some((elf, Box::new(offset)));
        self
    }

    /// Adds a column for each field of a record that the reader has decoded for the item.
    pub fn flatten<R: Record + 'a>(mut self, elf: &'a Elf<'a>, record: fn(&T) -> R) -> Self {
        for field in R::INFO.fields.iter().filter(|field| is_in(field, elf.class())) {
            self = self.column(field.name, Uses::EVERYWHERE, move |item| {
                let mut bytes = Vec::new();
                record(item).append_to(&mut bytes, elf.encoding())?;
                Ok(match Value::of_field(field, &bytes, elf.encoding(), elf.machine()) {
                    Value::Decimal(number) => Value::Decimal(number),
                    Value::Signed(number) => Value::Signed(number),
                    Value::Hex(number) => Value::Hex(number),
                    Value::Named(raw, vocabulary, machine) => Value::Named(raw, vocabulary, machine),
                    other => Value::Text(other.display(false)),
                })
            });
        }
        self
    }

    pub fn title(mut self, title: String) -> Self {
        self.table.title = title;
        self
    }

    pub fn layout(mut self, layout: Layout) -> Self {
        self.table.layout = layout;
        self
    }

    /// Adds a derived column at the end, or in the place of the one with its key and uses.
    pub fn column(
        mut self,
        key: &'static str,
        uses: Uses,
        value: impl Fn(&T) -> Result<Value<'a>> + 'a,
    ) -> Self {
        let column = Column { key, uses, source: Source::Derived(self.derived.len()) };
        self.derived.push(Box::new(value));
        match self.table.columns.iter_mut().find(|old| old.key == key && old.uses.intersects(uses)) {
            Some(old) => *old = column,
            None => self.table.columns.push(column),
        }
        self
    }

    /// Adds a derived column that appears everywhere, and cannot fail.
    pub fn plain(self, key: &'static str, value: impl Fn(&T) -> Value<'a> + 'a) -> Self {
        self.column(key, Uses::EVERYWHERE, move |item| Ok(value(item)))
    }

    /// Moves the column that was added last to the front.
    pub fn first(mut self) -> Self {
        self.table.columns.rotate_right(1);
        self
    }

    /// Changes where the columns with these keys appear.
    pub fn set(mut self, keys: &[&str], uses: Uses) -> Self {
        self.table
            .columns
            .iter_mut()
            .filter(|column| keys.contains(&column.key))
            .for_each(|column| column.uses = uses);
        self
    }

    pub fn build(self) -> Table<'a> {
        let Self { table, items, locate, derived } = self;
        let (encoding, machine) = locate
            .as_ref()
            .map_or((Encoding::NATIVE, Machine(0)), |(elf, _)| (elf.encoding(), elf.machine()));
        let size = table.record.map_or(0, |record| record.size_in(encoding.class())) as u64;
        let each = move |budget: &Budget, visit: Visitor<'_, 'a>| {
            let mut index = 0;
            let _ = items(&mut |item| {
                if let Err(error) = budget.afford(ROW) {
                    visit(Err(error));
                    return ControlFlow::Break(());
                }
                let Ok(item) = item.as_ref().map_err(|&error| visit(Err(error))) else {
                    return ControlFlow::Continue(());
                };
                let place = locate.as_ref().map(|(elf, offset)| (elf, offset(item)));
                let bytes = place.and_then(|(elf, offset)| elf.bytes(offset, size).ok()).unwrap_or_default();
                let (offset, derive) = (place.map(|place| place.1), &|column: usize| derived[column](item));
                visit(Ok(&Row { index, offset, bytes, encoding, budget, machine, derive }));
                index += 1;
                ControlFlow::Continue(())
            });
        };
        Table { each: Box::new(each), encoding, ..table }
    }
}

fn is_in(field: &FieldInfo, class: Class) -> bool {
    field.slot(class).size() != 0
}

/// The entries of a table as rows, or the error that stands for them all.
pub fn entries<I: IntoIterator>(table: Result<I>) -> impl Iterator<Item = Result<I::Item>> {
    let mut state = table.map(IntoIterator::into_iter).map_err(Some);
    std::iter::from_fn(move || match &mut state {
        Ok(entries) => entries.next().map(Ok),
        Err(error) => error.take().map(Err),
    })
}
