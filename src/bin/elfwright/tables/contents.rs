//! The contents of one section: as bytes, as strings, or as plain records.

use elfwright::field::{Record, RecordInfo};
use elfwright::spec::unwind::{EH_FRAME_HDR, EhFrameHdr, EhFrameHdrEntry};
use elfwright::spec::*;
use elfwright::{Elf, Name};

use super::{Table, Uses, Value};
use crate::json::hex_pair;

const LINE: usize = 16;

pub fn hex_dump<'a>(name: Name<'a>, address: u64, bytes: &'a [u8]) -> Table<'a> {
    let grouped = |line: &[u8]| {
        let mut text = String::with_capacity(3 * LINE);
        for word in line.chunks(4) {
            word.iter().for_each(|&byte| text.extend(hex_pair(byte).map(char::from)));
            text.push(' ');
        }
        text.pop();
        text
    };
    let printable = |&byte: &u8| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' };
    Table::of("contents", "line", move || bytes.chunks(LINE).zip((0..).step_by(LINE)).map(Ok))
        .title(format!("Contents of {name}"))
        .column("section", Uses::JSON, move |_| Ok(Value::Name(name)))
        .plain("address", move |&(_, offset)| Value::Hex(address.wrapping_add(offset)))
        .column("bytes", Uses::JSON, |&(line, _)| Ok(Value::Bytes(line)))
        .column("bytes", Uses::TEXT, move |&(line, _)| Ok(Value::Text(grouped(line))))
        .column("text", Uses::TEXT, move |&(line, _)| Ok(Value::Text(line.iter().map(printable).collect())))
        .build()
}

pub fn string_dump<'a>(name: Name<'a>, bytes: &'a [u8]) -> Table<'a> {
    let strings = move || {
        let mut end = 0;
        let placed = bytes.split(|&byte| byte == 0).map(move |string| {
            end += string.len() + 1;
            (end - string.len() - 1, string)
        });
        placed.filter(|(_, string)| !string.is_empty()).map(Ok)
    };
    Table::of("strings", "string", strings)
        .title(format!("Strings in {name}"))
        .column("section", Uses::JSON, move |_| Ok(Value::Name(name)))
        .plain("offset", |&(offset, _)| Value::Hex(offset as u64))
        .plain("string", |&(_, string)| Value::Name(Name::new(string)))
        .build()
}

/// The records that no topic shows, because they are only the plumbing of one that does. Arrays that do not
/// hold the byte at `offset` are left out.
pub fn plain_records<'a>(elf: &'a Elf<'a>, offset: u64) -> impl Iterator<Item = Table<'a>> {
    let array = move |record: &'static RecordInfo, start: u64, end: u64| {
        let size = record.size_in(elf.class());
        let offsets =
            move || (start..end.min(elf.size()).saturating_sub(size as u64 - 1)).step_by(size).map(Ok);
        let table = || {
            Table::of("records", record.noun, offsets).located(elf, Some(record), |&offset| offset).build()
        };
        (start..end).contains(&offset).then(table)
    };
    let one = move |record: &'static RecordInfo, start: u64| {
        array(record, start, start.saturating_add(record.size_in(elf.class()) as u64))
    };
    let sections = elf.sections().into_iter().flatten().filter(|section| section.file_size() != 0);
    let in_sections = sections.filter_map(move |section| {
        let (start, end) = (section.offset, section.offset.saturating_add(section.size));
        match section.kind {
            _ if section.flags.contains(SHF_COMPRESSED) => one(Chdr::INFO, start),
            SHT_GNU_VERSYM => array(Versym::INFO, start, end),
            SHT_HASH if sysv_hash_class(elf.machine(), elf.class()).word_size() == 8 => {
                array(Addr::INFO, start, end)
            }
            SHT_GROUP | SHT_HASH | SHT_SYMTAB_SHNDX => array(Word::INFO, start, end),
            SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY => array(Addr::INFO, start, end),
            _ => None,
        }
    });
    let mut others = Vec::new();
    if let Ok(Some(index)) = elf.section(EH_FRAME_HDR) {
        let entries = index.offset.saturating_add(EhFrameHdr::size_in(elf.class()) as u64);
        others.extend(one(EhFrameHdr::INFO, index.offset));
        others.extend(array(EhFrameHdrEntry::INFO, entries, index.offset.saturating_add(index.file_size())));
    }
    let names = || elf.version_definitions().flatten().flat_map(|definition| definition.names());
    let names = Table::of_records::<Verdaux, _, _>(elf, "records", names, |name| name.record_offset());
    others.push(names.column("name", Uses::TEXT, |name| name.name().map(Value::Name)).build());
    let needs = || elf.version_needs();
    let needs = Table::of_records::<Verneed, _, _>(elf, "records", needs, |need| need.record_offset());
    others.push(needs.column("file", Uses::TEXT, |need| need.file().map(Value::Name)).build());
    one(Ident::INFO, 0).into_iter().chain(in_sections).chain(others)
}
