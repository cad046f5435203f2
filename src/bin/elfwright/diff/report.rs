//! Printing differences.

use std::fmt::Display;

use crate::output::{BAD, CONSTANT, GOOD, HEADING, NAME, Output};

pub struct Report<'o> {
    pub out: &'o mut Output,
    /// What comes before each heading: the name of the archive's member.
    pub prefix: String,
    /// What to print before the next difference.
    heading: Option<String>,
}

impl<'o> Report<'o> {
    pub fn new(out: &'o mut Output) -> Self {
        Self { out, prefix: String::new(), heading: None }
    }

    pub fn begin(&mut self, title: &str) {
        self.heading = Some(title.into());
    }

    pub fn removed(&mut self, label: impl Display, rest: impl Display) {
        self.line(self.out.paint(BAD, '-'), label, rest);
    }

    pub fn added(&mut self, label: impl Display, rest: impl Display) {
        self.line(self.out.paint(GOOD, '+'), label, rest);
    }

    pub fn changed(&mut self, label: &str, field: &str, texts: [&str; 2]) {
        let [old, new] = texts.map(|text| if text.is_empty() { "none" } else { text });
        let (old, new) = (self.out.paint(BAD, old), self.out.paint(GOOD, new));
        self.line(self.out.paint(CONSTANT, '~'), label, format_args!(": {field} {old} -> {new}"));
    }

    /// Says how two runs of bytes differ, if they do.
    pub fn bytes(&mut self, label: impl Display, [old, new]: [&[u8]; 2]) {
        if old == new {
            return;
        }
        let pairs = old.iter().zip(new);
        let first = pairs.clone().take_while(|(old, new)| old == new).count();
        let count = pairs.filter(|(old, new)| old != new).count() + old.len().abs_diff(new.len());
        let verb = if count == 1 { "byte differs" } else { "bytes differ" };
        self.line(
            self.out.paint(CONSTANT, '~'),
            label,
            format_args!(": {count} {verb}, from offset {first:#x}"),
        );
    }

    fn line(&mut self, sign: impl Display, label: impl Display, rest: impl Display) {
        self.out.fail();
        if let Some(heading) = self.heading.take() {
            let heading = self.out.paint(HEADING, format!("{}{heading}", self.prefix));
            writeln!(self.out, "{heading}");
        }
        let label = self.out.paint(NAME, label);
        writeln!(self.out, "{sign} {label}{rest}");
    }
}
