//! `elfwright dump`: a file's tables, as text or JSON.

mod faults;
mod json;
mod lane;
mod text;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use elfwright::read::Section;
use elfwright::{Elf, Name};

pub use self::faults::Faults;
use crate::budget::Budget;
use crate::files::{self, Item, Origin};
use crate::output::{HEADING, Output};
use crate::tables::{self, File, Table, Topics};

/// One input's sections are shown up to this size, and so many times its own.
const CONTENTS_FLOOR: u64 = 16 << 20;
const CONTENTS_PER_FILE_BYTE: u64 = 16;
/// What it may cost to show a byte that was compressed.
const COST_OF_CONTENTS: u64 = 32;

#[derive(clap::Args)]
pub struct Args {
    /// ELF files or archives
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print a JSON object on one line for each file or member
    #[arg(long)]
    json: bool,
    /// Show Rust and C++ symbols as their source spells them
    #[arg(long, short = 'C')]
    demangle: bool,
    #[command(flatten)]
    topics: Topics,
    /// An archive's members and symbol index (in JSON, only if chosen)
    #[arg(long)]
    archive: bool,
    /// A section's bytes, expanded if they are compressed (only if chosen)
    #[arg(long, short = 'x', value_name = "SECTION")]
    hex: Vec<OsString>,
    /// A section's strings (only if chosen)
    #[arg(long, short = 'p', value_name = "SECTION")]
    strings: Vec<OsString>,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let wants_contents = !args.hex.is_empty() || !args.strings.is_empty();
    let wants_all = args.topics.is_empty() && !wants_contents && !args.archive;
    let topics = if wants_all { Topics::ALL } else { args.topics };
    let mut printer = Printer { args: &args, shows_empty: !wants_all, is_first: true, room: 0 };
    files::visit(&args.files, args.demangle, out, |out, origin, item, budget| {
        if origin.member.is_none() {
            printer.room = CONTENTS_FLOOR;
        }
        match item {
            Item::Archive(archive) if args.archive || wants_all && !args.json => {
                let tables = [tables::archive_members(archive), tables::archive_index(archive)];
                printer.print(out, origin, &mut tables.into_iter(), budget, Faults::default());
            }
            Item::Elf(elf) if !topics.is_empty() || wants_contents => {
                printer.elf(out, origin, &File::new(elf, budget), topics)
            }
            Item::Unreadable(error) if args.json => {
                let mut faults = Faults::default();
                faults.add_message(format!("{error:#}"));
                printer.print(out, origin, &mut std::iter::empty(), budget, faults);
            }
            Item::Unreadable(error) => origin.report(out, error),
            Item::Elf(_) if origin.member.is_none() => {
                origin.report(out, anyhow!("not an archive but an ELF file"))
            }
            Item::Archive(_) | Item::Elf(_) => {}
        }
    });
    Ok(())
}

struct Printer<'c> {
    args: &'c Args,
    /// Whether to say that a table is empty, since it was asked for.
    shows_empty: bool,
    is_first: bool,
    /// The bytes that `--hex` and `--strings` may still show.
    room: u64,
}

impl Printer<'_> {
    fn elf(&mut self, out: &mut Output, origin: Origin<'_>, elf: &File<'_>, topics: Topics) {
        let mut faults = Faults::default();
        self.room = self.room.saturating_add(elf.size().saturating_mul(CONTENTS_PER_FILE_BYTE));
        let mut load = |names: &[OsString]| -> Vec<_> {
            let mut loaded = Vec::new();
            for name in names {
                let outcome = contents(elf, Name::new(name.as_encoded_bytes()), &mut self.room, &mut loaded);
                outcome.unwrap_or_else(|error| faults.add_message(error.to_string()));
            }
            loaded
        };
        let (hex, strings) = (load(&self.args.hex), load(&self.args.strings));
        // A section's share comes when its turn does, so that no other table can spend it.
        let add_share = |(.., bytes): &&Contents<'_>| {
            if let Cow::Owned(bytes) = bytes {
                elf.budget.add((bytes.len() as u64).saturating_mul(COST_OF_CONTENTS));
            }
        };
        let hex = hex
            .iter()
            .inspect(add_share)
            .map(|(section, name, bytes)| tables::hex_dump(*name, section.addr, bytes));
        let strings =
            strings.iter().inspect(add_share).map(|(_, name, bytes)| tables::string_dump(*name, bytes));
        self.print(out, origin, &mut topics.tables(elf).chain(hex).chain(strings), elf.budget, faults);
    }

    fn print(
        &mut self,
        out: &mut Output,
        origin: Origin<'_>,
        tables: &mut dyn Iterator<Item = Table<'_>>,
        budget: &Budget,
        mut faults: Faults,
    ) {
        if self.args.json {
            json::print(out, origin, tables, budget, self.args.demangle, &mut faults);
        } else {
            if self.args.files.len() > 1 || origin.member.is_some() {
                let (gap, origin) =
                    (if self.is_first { "" } else { "\n" }, out.paint(HEADING.underline(), origin));
                writeln!(out, "{gap}{origin}:");
                self.is_first = false;
            }
            // The tables' titles, for as long as none has had rows.
            let mut blank = self.shows_empty.then(Vec::new);
            for table in tables {
                if text::print(out, &table, budget, self.args.demangle, !self.is_first, &mut faults) {
                    (self.is_first, blank) = (false, None);
                } else if let Some(titles) = &mut blank {
                    titles.push(table.title);
                }
            }
            for title in blank.into_iter().flatten().filter(|_| faults.is_empty()) {
                writeln!(out, "{title}: none");
            }
        }
        faults.report(out, origin);
    }
}

type Contents<'a> = (Section<'a>, Name<'a>, Cow<'a, [u8]>);

/// Loads every section with this name: an object with COMDAT groups has many called `.group`.
fn contents<'a>(elf: &Elf<'a>, name: Name<'_>, room: &mut u64, loaded: &mut Vec<Contents<'a>>) -> Result<()> {
    let sections = elf.sections()?;
    ensure!(sections.find(name)?.is_some(), "there is no section {name}");
    for section in sections.iter().filter(|section| section.is_named(name)) {
        // What fails to expand has taken time too.
        let size =
            section.compressed()?.map_or(section.data()?.len() as u64, |compressed| compressed.header.size);
        ensure!(size <= *room, "{name} has {size} bytes, over the limit of the {room} that are left to show");
        *room -= size;
        loaded.push((section, section.name()?, section.uncompressed_within(size)?));
    }
    Ok(())
}
