//! A column of text: it learns its width from the rows, and then writes their cells.

use std::ops::Range;

use clap::builder::styling::Style;
use elfwright::Error;
use elfwright::field::{Class, FieldInfo, Notation};

use crate::append::{self, Ink, digits, is_plain, width_of};
use crate::budget::Budget;
use crate::output::{CONSTANT, NAME, Output};
use crate::tables::{Column, Row, Uses, Value};

/// A longer cell pushes the rest of its own line aside, and does not widen the column.
const WIDEST_COLUMN: usize = 40;
pub const GAP: usize = 2;

/// What a column's title already says of its constants.
const IMPLIED_PREFIXES: [&str; 13] =
    ["SHT_", "SHF_", "SHN_", "PT_", "PF_", "STT_", "STB_", "STV_", "DT_", "DF_1_", "DF_", "GRP_", "VER_FLG_"];

/// How many constants or sections a lane keeps the text of.
const REMEMBERED: usize = 24;
const LONGEST_REMEMBERED: usize = 4096;

pub struct Lane<'t> {
    column: &'t Column,
    content: Content,
    demangle: bool,
    is_used: bool,
    is_numeric: bool,
    width: usize,
    hex_digits: usize,
    /// The cells seen last, the latest first, each with the number that it stands for.
    recent: Vec<(Option<u64>, Cell)>,
    constant: Ink,
    name: Ink,
}

/// What a lane shows, as far as that is known before the first row.
enum Content {
    Hex(&'static FieldInfo),
    Decimal(&'static FieldInfo),
    /// A constant, whose cell is found by these bytes of the record without decoding them.
    Constant(Range<usize>),
    Other,
}

#[derive(Default)]
struct Cell {
    /// With its escape codes.
    text: Vec<u8>,
    width: usize,
}

impl<'t> Lane<'t> {
    pub fn new(column: &'t Column, class: Class, demangle: bool, out: &Output) -> Self {
        let [constant, name] = [CONSTANT, NAME].map(|style| Ink::new(out.style(style)));
        let (is_used, is_numeric, recent) = (false, false, Vec::new());
        let content = column.field().map_or(Content::Other, |field| match field.notation {
            Notation::Hex => Content::Hex(field),
            Notation::Decimal => Content::Decimal(field),
            Notation::Named(_) => Content::Constant(field.slot(class).range()),
            _ => Content::Other,
        });
        Self {
            column,
            content,
            demangle,
            is_used,
            is_numeric,
            width: 0,
            hex_digits: 0,
            recent,
            constant,
            name,
        }
    }

    #[inline]
    pub fn field(&self) -> Option<&'static FieldInfo> {
        self.column.field()
    }

    /// Whether it shows a field that is longer the more bits it has.
    #[inline]
    pub fn is_plain_number(&self) -> bool {
        matches!(self.content, Content::Hex(_) | Content::Decimal(_))
    }

    #[inline]
    pub fn is_known_text(&self) -> bool {
        self.is_used && !self.is_numeric
    }

    #[inline]
    pub fn measure(&mut self, row: &Row<'_, '_>, budget: &Budget) {
        let key = self.stored_key(row);
        if !key.is_some_and(|key| self.recall(key)) {
            self.measure_value(row, key, budget);
        }
    }

    fn measure_value(&mut self, row: &Row<'_, '_>, key: Option<u64>, budget: &Budget) {
        let Ok(value) = &row.get(self.column) else { return self.is_used = true };
        if !self.is_used {
            self.is_used =
                !(is_blank(value) || self.column.uses.contains(Uses::QUIET) && value.raw() == Some(0));
            self.is_numeric = is_numeric(value);
        }
        match *value {
            Value::Hex(number) => self.fit_hex(number),
            Value::Decimal(number) => self.width = self.width.max(digits(number)),
            Value::Addend(number) => self.width = self.width.max(width_of_addend(number)),
            _ => {
                self.bring_forward(value, key);
                budget.spend(self.recent[0].1.width);
                self.width = self.width.max(self.recent[0].1.width.min(WIDEST_COLUMN));
            }
        }
    }

    /// Makes room for a value of its field.
    pub fn fit_number(&mut self, number: u64) {
        self.is_used |= number != 0;
        match self.content {
            Content::Hex(_) => self.fit_hex(number),
            _ => self.width = self.width.max(digits(number)),
        }
    }

    fn fit_hex(&mut self, number: u64) {
        self.hex_digits = self.hex_digits.max(append::hex_digits(number));
    }

    /// Fixes the width, and gives whether there is anything to show.
    pub fn settle(&mut self) -> bool {
        self.width = self.width.max(self.title().len()).max(self.hex_digits + "0x".len());
        self.is_used
    }

    /// The field's name, without the prefix that all fields of its record have.
    fn title(&self) -> &'static str {
        let key = self.column.key;
        key.split_once('_').filter(|(prefix, _)| prefix.len() <= 3).map_or(key, |(_, rest)| rest)
    }

    pub fn write_title(&self, line: &mut Vec<u8>, owed: &mut usize) {
        self.pad(line, self.title().len(), owed);
        line.extend_from_slice(self.title().as_bytes());
    }

    /// Writes a row's cell, or that it is unreadable. The spaces after a cell are `owed` to the next, so that no
    /// line ends in spaces.
    #[inline]
    pub fn write(
        &mut self,
        line: &mut Vec<u8>,
        row: &Row<'_, '_>,
        owed: &mut usize,
    ) -> Result<(), Box<Error>> {
        let key = self.stored_key(row);
        if key.is_some_and(|key| self.recall(key)) {
            self.write_recent(line, owed);
        } else if let Content::Hex(field) | Content::Decimal(field) = self.content
            && let Ok(number) = field.get(row.bytes, row.encoding)
        {
            match self.content {
                Content::Hex(_) => self.write_hex(line, number, owed),
                _ => self.write_decimal(line, number, owed),
            }
        } else {
            return self.write_column(line, row, key, owed);
        }
        Ok(())
    }

    fn write_column(
        &mut self,
        line: &mut Vec<u8>,
        row: &Row<'_, '_>,
        key: Option<u64>,
        owed: &mut usize,
    ) -> Result<(), Box<Error>> {
        match &row.get(self.column) {
            Ok(value) => self.write_value(line, value, key, owed),
            Err(error) => {
                self.write_value(line, &Value::text("<unreadable>"), None, owed);
                return Err(Box::new(*error));
            }
        }
        Ok(())
    }

    fn write_value(&mut self, line: &mut Vec<u8>, value: &Value<'_>, key: Option<u64>, owed: &mut usize) {
        match *value {
            Value::Hex(number) => self.write_hex(line, number, owed),
            Value::Decimal(number) => self.write_decimal(line, number, owed),
            Value::Addend(number) => {
                self.pad(line, width_of_addend(number), owed);
                value.append_to(line, false);
            }
            Value::Symbol(name, None) | Value::Name(name)
                if !self.demangle && !name.is_empty() && is_plain(&name) =>
            {
                self.pad(line, name.len(), owed);
                self.name.around(line, |line| line.extend_from_slice(&name));
            }
            _ => {
                self.bring_forward(value, key);
                self.write_recent(line, owed);
            }
        }
    }

    #[inline(always)]
    fn write_hex(&self, line: &mut Vec<u8>, number: u64, owed: &mut usize) {
        self.pad(line, self.hex_digits + "0x".len(), owed);
        append::hex(line, number, self.hex_digits);
    }

    #[inline(always)]
    fn write_decimal(&self, line: &mut Vec<u8>, number: u64, owed: &mut usize) {
        append::decimal(line, number, std::mem::take(owed) + GAP + self.width);
    }

    #[inline(always)]
    fn write_recent(&self, line: &mut Vec<u8>, owed: &mut usize) {
        match &self.recent[0].1 {
            Cell { width: 0, .. } => *owed += GAP + self.width,
            Cell { text, width } => {
                self.pad(line, *width, owed);
                line.extend_from_slice(text);
            }
        }
    }

    #[inline(always)]
    fn pad(&self, line: &mut Vec<u8>, length: usize, owed: &mut usize) {
        let slack = self.width.saturating_sub(length);
        let (before, after) = if self.is_numeric { (slack, 0) } else { (0, slack) };
        append::spaces(line, *owed + GAP + before);
        *owed = after;
    }

    #[inline(always)]
    fn stored_key(&self, row: &Row<'_, '_>) -> Option<u64> {
        let Content::Constant(range) = &self.content else { return None };
        match row.bytes.get(range.clone())? {
            &[byte] => Some(byte.into()),
            bytes => Some(bytes.iter().fold(0, |key, &byte| key << 8 | u64::from(byte))),
        }
    }

    /// Makes the value's cell the first of `recent`.
    #[inline]
    fn bring_forward(&mut self, value: &Value<'_>, stored_key: Option<u64>) {
        let key = match *value {
            Value::Section(index, _) => Some(index.into()),
            Value::Relocation(kind) => Some(kind.code().0.into()),
            _ => stored_key,
        };
        if !key.is_some_and(|key| self.recall(key)) {
            self.render(value, key);
        }
    }

    #[inline(always)]
    fn recall(&mut self, key: u64) -> bool {
        self.recent.first().is_some_and(|cell| cell.0 == Some(key)) || self.recall_older(key)
    }

    fn recall_older(&mut self, key: u64) -> bool {
        let place = self.recent.iter().position(|cell| cell.0 == Some(key));
        place.inspect(|&place| self.recent.swap(0, place)).is_some()
    }

    #[inline(never)]
    fn render(&mut self, value: &Value<'_>, key: Option<u64>) {
        // The cell that is least likely to come again lends its memory.
        if self.recent.first().is_none_or(|cell| cell.0.is_some()) {
            if self.recent.len() < REMEMBERED {
                self.recent.push((None, Cell::default()));
            }
            self.recent.rotate_right(1);
        }
        let (own_key, Cell { text, width }) = &mut self.recent[0];
        text.clear();
        let mut append = |text: &mut Vec<u8>| {
            let start = text.len();
            append_short(text, value, self.demangle);
            *width = if text[start..].is_ascii() { text.len() - start } else { width_of(&text[start..]) };
        };
        match style_of(value) {
            CONSTANT => self.constant.around(text, append),
            NAME => self.name.around(text, append),
            _ => append(text),
        }
        *own_key = key.filter(|_| text.len() <= LONGEST_REMEMBERED);
    }
}

/// A value as a cell shows it: constants lose their prefix, and a section gains its index.
fn append_short(text: &mut Vec<u8>, value: &Value<'_>, demangle: bool) {
    match *value {
        Value::Named(0, ..) if value.symbolic().is_some_and(|flags| flags.is_flags()) => {}
        Value::Named(..) => {
            for (index, name) in value.display(false).split('|').enumerate() {
                let short = IMPLIED_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
                text.extend((index != 0).then_some(b' ').into_iter().chain(short.unwrap_or(name).bytes()));
            }
        }
        Value::Section(index, Some(name)) => {
            append::decimal(text, index.into(), 0);
            text.push(b' ');
            append::name(text, name);
        }
        _ => value.append_to(text, demangle),
    }
}

fn width_of_addend(number: i64) -> usize {
    usize::from(number < 0) + "0x".len() + append::hex_digits(number.unsigned_abs())
}

#[inline]
pub fn style_of(value: &Value<'_>) -> Style {
    match value {
        Value::Named(..) | Value::Labelled(..) | Value::Relocation(_) => CONSTANT,
        Value::Name(_) | Value::Symbol(..) | Value::List(_) => NAME,
        _ => Style::new(),
    }
}

fn is_numeric(value: &Value<'_>) -> bool {
    matches!(value, Value::Hex(_) | Value::Decimal(_) | Value::Signed(_) | Value::Addend(_))
}

pub fn is_blank(value: &Value<'_>) -> bool {
    match value {
        Value::List(items) => items.is_empty(),
        other => matches!(other, Value::Nothing),
    }
}
