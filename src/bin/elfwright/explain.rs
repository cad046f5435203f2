//! `elfwright explain`: what one byte of a file is.

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use elfwright::field::{Class, FieldInfo, Record};
use elfwright::read::{Archive, Note, RelocationTable, Section, Symbol};
use elfwright::spec::archive::ArHdr;
use elfwright::spec::*;
use elfwright::{Elf, Error, ErrorKind, Name};

use crate::budget::{Budget, ROW};
use crate::input::{InFile, Input};
use crate::output::{CONSTANT, FAINT, HEADING, NAME, Output};
use crate::tables::{self, File, Row, Table, Topics, Uses, Value};
use crate::{files, number};

#[derive(clap::Args)]
pub struct Args {
    /// An ELF file or an archive
    file: PathBuf,
    /// The byte's offset in the file
    #[arg(value_parser = number::parse::<u64>)]
    offset: u64,
    /// Take OFFSET for an address in memory
    #[arg(long)]
    address: bool,
    /// Show Rust and C++ symbols as their source spells them
    #[arg(long, short = 'C')]
    demangle: bool,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let input = Input::open_elf(&args.file)?;
    let mut page = Page { out, demangle: args.demangle };
    let explained = match Archive::is_archive(&input) && !args.address {
        true => page.archive(&input, args.offset),
        false => files::parse(&input).and_then(|elf| {
            let offset = if args.address { elf.address_to_offset(args.offset)? } else { Some(args.offset) };
            let offset = offset.ok_or(Error::new(ErrorKind::Unmapped { address: args.offset }))?;
            page.byte(&input, offset).map(|()| page.elf(elf, offset))
        }),
    };
    explained.in_file(&args.file)
}

struct Page<'o> {
    out: &'o mut Output,
    demangle: bool,
}

impl Page<'_> {
    fn line(&mut self, label: &str, text: impl Display) {
        let label = self.out.paint(FAINT, label);
        writeln!(self.out, "{label:9} {text}");
    }

    fn byte(&mut self, bytes: &[u8], offset: u64) -> Result<()> {
        ensure!(
            offset < bytes.len() as u64,
            "offset {offset:#x} is past the end of the file ({:#x})",
            bytes.len()
        );
        self.line("offset", format_args!("{offset:#x}, which holds {:#04x}", bytes[offset as usize]));
        Ok(())
    }

    fn archive(&mut self, bytes: &[u8], offset: u64) -> Result<()> {
        self.byte(bytes, offset)?;
        for member in Archive::parse(bytes)?.members() {
            let member = member?;
            let Some(within) = offset.checked_sub(member.record_offset()) else { break };
            let name = self.out.paint(NAME, member.name);
            if let Some(field) = ArHdr::INFO.fields_at(within as usize, Class::Elf32).next() {
                let text = field.bytes(&bytes[member.record_offset() as usize..], Class::Elf32)?;
                self.line("record", format_args!("{} {name}, at {:#x}", ArHdr::NOUN, member.record_offset()));
                self.field(
                    field,
                    member.record_offset(),
                    Class::Elf32,
                    format_args!("{:?}", Name::new(text)),
                );
                return Ok(());
            }
            let within = member.data_offset().and_then(|start| offset.checked_sub(start));
            if let Some(within) = within.filter(|&within| within < member.size) {
                self.line(
                    "member",
                    format_args!("{name} + {within:#x}; the offsets below count from its start"),
                );
                match member.elf() {
                    Ok(elf) => self.elf(elf, within),
                    Err(Error { kind: ErrorKind::WrongFormat { .. }, .. }) => {}
                    Err(error) => return Err(error.into()),
                }
                return Ok(());
            }
        }
        self.line("part of", "the archive's magic, symbol index, names or padding");
        Ok(())
    }

    fn elf(&mut self, elf: Elf<'_>, offset: u64) {
        let (mut is_known, budget) = (false, Budget::new(elf.size() as usize, self.demangle));
        let mut file = File::new(elf, &budget);
        file.focus = Some(offset);
        let elf = &file;
        for table in Topics::ALL.tables(elf).chain(tables::plain_records(elf, offset)) {
            table.each(&budget, |row| {
                let start = self.out.position();
                is_known |= row.is_ok_and(|row| self.record(&table, row, offset));
                budget.spend(self.out.position().wrapping_sub(start));
            });
        }
        let holds = |section: &Section| {
            offset.checked_sub(section.offset).is_some_and(|within| within < section.file_size())
        };
        let section = elf.sections().into_iter().flatten().find(holds);
        if let Some(section) = &section {
            self.section(section, offset);
        }
        for segment in elf.segments().into_iter().flatten() {
            let Some(address) = segment.address_of(offset) else { continue };
            let (index, kind) = (segment.index(), self.out.paint(CONSTANT, segment.kind.on(elf.machine())));
            self.line(
                "segment",
                format_args!("{index} {kind} + {:#x}, at address {address:#x}", offset - segment.offset),
            );
            is_known |= elf.sections().is_ok_and(|sections| sections.is_empty());
        }
        if !is_known {
            self.contents(elf, section, offset);
        }
        if !is_known && section.is_none() {
            self.line("part of", "no header or section: padding, or data that was appended");
        }
        for error in
            [elf.sections().err(), elf.segments().err(), budget.afford(0).err()].into_iter().flatten()
        {
            self.out.report(error);
        }
    }

    /// Explains the byte if it is in this row's record, and gives whether it is.
    fn record<'a>(&mut self, table: &Table<'a>, row: &Row<'_, 'a>, offset: u64) -> bool {
        let (Some(record), Some(start), class) = (table.record, row.offset, row.encoding.class()) else {
            return false;
        };
        let Some(within) = offset.checked_sub(start).filter(|&within| within < row.bytes.len() as u64) else {
            return false;
        };
        let shown = table
            .columns
            .iter()
            .filter(|column| column.uses.intersects(Uses::TEXT | Uses::IDENTITY) && column.field().is_none());
        let names = shown
            .filter_map(|column| row.get(column).ok())
            .filter(|value| matches!(value, Value::Name(name) | Value::Symbol(name, _) if !name.is_empty()));
        let mut names: Vec<_> = names.map(|value| format!(" {}", value.display(self.demangle))).collect();
        names.dedup();
        let (noun, names) = (self.out.paint(HEADING, table.noun), self.out.paint(NAME, names.concat()));
        let index = if start == 0 { String::new() } else { format!(" {}", row.index) };
        self.line("record", format_args!("{noun}{index}{names}, at {start:#x}"));
        for field in record.fields_at(within as usize, class) {
            let value = row.field(field);
            let (text, raw) = (value.display(false), value.raw());
            match raw.filter(|&raw| text != format!("{raw:#x}") && (raw > 9 || text != raw.to_string())) {
                Some(raw) => self.field(field, start, class, format_args!("{text} ({raw:#x})")),
                None => self.field(field, start, class, text),
            }
        }
        true
    }

    fn field(&mut self, field: &FieldInfo, record_offset: u64, class: Class, value: impl Display) {
        let (slot, name) = (field.slot(class), self.out.paint(HEADING, field.name));
        let (start, size) = (record_offset + slot.offset() as u64, slot.size());
        let bits = if size <= 8 && (slot.width() as usize) < size * 8 {
            format!("{} bits of ", slot.width())
        } else {
            String::new()
        };
        self.line(
            "field",
            format_args!("{name}, {bits}{size} byte{} at {start:#x}", if size == 1 { "" } else { "s" }),
        );
        self.line("", field.doc);
        let value = self.out.paint(CONSTANT, value);
        self.line("value", value);
    }

    fn section(&mut self, section: &Section<'_>, offset: u64) {
        let name = self.out.paint(NAME, section.name().unwrap_or_default());
        self.line("section", format_args!("{} {name} + {:#x}", section.index(), offset - section.offset));
    }

    /// What is known of a byte that is in no record: the string, note, symbol or relocation that it is in.
    fn contents<'a>(&mut self, elf: &File<'a>, section: Option<Section<'a>>, offset: u64) {
        let end = |note: &Note| note.desc_offset().saturating_add(note.desc.len() as u64);
        if let Some(note) =
            elf.notes().flatten().find(|note| (note.record_offset()..end(note)).contains(&offset))
        {
            let kind = Value::Labelled(note.kind.0.into(), note.kind.name_for(&note.owner));
            let part = if offset < note.desc_offset() { "owner" } else { "descriptor" };
            self.line(
                "note",
                format_args!(
                    "the {part} of {} {}, at {:#x}",
                    note.owner,
                    kind.display(false),
                    note.record_offset()
                ),
            );
        }
        let Some(section) = section.filter(|section| !section.flags.contains(SHF_COMPRESSED)) else { return };
        let within = offset - section.offset;
        if let (true, Ok(bytes)) =
            (section.kind == SHT_STRTAB || section.flags.contains(SHF_STRINGS), section.data())
        {
            let start = memchr::memrchr(0, &bytes[..within as usize]).map_or(0, |nul| nul + 1);
            self.line(
                "string",
                format_args!("{:?}, at {start:#x} in its section", Name::until_nul(&bytes[start..])),
            );
        }
        let place = if elf.kind() == ET_REL { within } else { section.addr.wrapping_add(within) };
        let covers = |symbol: &Symbol| {
            place.wrapping_sub(symbol.address()) < symbol.size
                && symbol.section_index() == Ok(Some(section.index()))
        };
        if let Some(symbol) = [elf.symbols(), elf.dynamic_symbols()]
            .into_iter()
            .flatten()
            .find_map(|symbols| symbols.iter().find(covers))
        {
            let name = Value::Symbol(symbol.name().unwrap_or_default(), None);
            let name = self.out.paint(NAME, name.display(self.demangle));
            self.line("symbol", format_args!("{name} + {:#x}", place.wrapping_sub(symbol.address())));
        }
        let applies = |table: &RelocationTable| match elf.kind() {
            ET_REL => table.section().is_some_and(|own| own.info == section.index()),
            _ => section.flags.contains(SHF_ALLOC),
        };
        for relocation in elf.relocation_tables().flatten().filter(applies).flatten().flatten() {
            let size = relocation.kind.howto().map_or(1, |howto| howto.size(elf.class()));
            if place.wrapping_sub(relocation.offset) < size as u64 {
                let symbol = relocation.symbol().ok().flatten().map(|symbol| elf.label(&symbol));
                let symbol =
                    symbol.and_then(|name| name.inspect_err(|error| elf.budget.pay_for_error(error)).ok());
                symbol.inspect(|name| elf.budget.pay_for_symbol(name));
                let target = Value::List(
                    [symbol.map(|name| Value::Symbol(name, None)), relocation.addend.map(Value::Addend)]
                        .into_iter()
                        .flatten()
                        .collect(),
                );
                let text = format!(
                    "{} {}",
                    self.out.paint(CONSTANT, relocation.kind),
                    target.display(self.demangle)
                );
                if elf.budget.afford(ROW + text.len()).is_err() {
                    break;
                }
                self.line("place of", text);
            }
        }
    }
}
