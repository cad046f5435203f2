//! The file header, sections, segments and groups.

use elfwright::Name;
use elfwright::field::{Endian, Record};
use elfwright::read::{Group, Section, Segment};
use elfwright::spec::*;

use super::table::entries;
use super::{File, Layout, Table, Uses, Value};

pub fn header<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let table = Table::of("header", "file header", || [Ok(())])
        .layout(Layout::Single)
        .plain("class", |()| Value::count(elf.class().word_size() * 8))
        .plain("endian", |()| Value::text(if elf.endian() == Endian::Little { "little" } else { "big" }))
        .plain("ei_osabi", |()| Value::Named(elf.ident().os_abi.0.into(), &OsAbi::NAMES, elf.machine()))
        .plain("ei_abiversion", |()| Value::Decimal(elf.ident().abi_version.into()))
        .located(elf, Some(Ehdr::INFO), |()| 0)
        .plain("e_shstrndx", |()| match elf.header().shstrndx {
            index if index < SHN_LORESERVE => Value::Decimal(index.0.into()),
            index => Value::reserved_index(index, elf.machine()),
        });
    [table.build()]
}

pub fn summary<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let shown = Uses::EVERYWHERE;
    let table = Table::of("summary", "summary", || [Ok(())])
        .layout(Layout::Single)
        .column("interpreter", shown, |()| elf.interpreter().map(Value::from))
        .column("soname", shown, |()| elf.soname().map(Value::from))
        .column("needed", shown, |()| elf.list(elf.needed().map(|name| name.map(Value::Name))))
        .column("run_paths", shown, |()| elf.list(elf.run_paths()?.map(Value::Name).map(Ok)))
        .column("build_id", shown, |()| Ok(elf.build_id()?.map(Value::Bytes).into()))
        .column("debug_link", shown, |()| Ok(elf.debug_link()?.map(|link| link.file).into()))
        .column("debug_crc", shown, |()| Ok(elf.debug_link()?.map(|link| Value::Hex(link.crc.into())).into()))
        .column("debug_alt_link", shown, |()| Ok(elf.debug_alt_link()?.map(|link| link.file).into()));
    [table.build()]
}

pub fn sections<'a>(elf: &'a File<'a>) -> [Table<'a>; 2] {
    let name = |section: &Section<'a>| section.name().map(Value::Name);
    let has_target = |section: &Section| section.holds_relocations() || section.flags.contains(SHF_INFO_LINK);
    let sections =
        Table::of_records::<Shdr, _, _>(elf, "sections", || entries(elf.sections()), Section::record_offset)
            .set(&["sh_name"], Uses::JSON)
            .set(&["sh_link", "sh_info"], Uses::TEXT | Uses::JSON)
            .set(&["sh_addr"], Uses::EVERYWHERE | Uses::QUIET)
            .column("name", Uses::TEXT | Uses::JSON | Uses::IDENTITY, name)
            .first()
            .column("contents", Uses::CHECKED, |section| section.data().map(Value::Bytes))
            .column("sh_link", Uses::DIFF, move |section| Ok(elf.section_value(section.link)))
            .column("sh_info", Uses::DIFF, move |section| match section.info {
                info if has_target(section) => Ok(elf.section_value(info)),
                // The index of a group's signature, which is compared by name.
                _ if section.kind == SHT_GROUP => Ok(Value::Nothing),
                info => Ok(Value::Decimal(info.into())),
            });

    let compressed = || {
        let find = |section: Section<'a>| {
            section.compressed().map(|found| found.map(|found| (section, found.header)))
        };
        // The table of sections reports what is wrong with itself.
        let sections = elf.sections().into_iter().flatten().filter(|section| section.data().is_ok());
        sections.filter_map(move |section| find(section).transpose())
    };
    let compressed = Table::of("compressed_sections", "compressed section", compressed)
        .column("name", Uses::TEXT | Uses::JSON | Uses::IDENTITY, move |(section, _)| name(section))
        .flatten(elf, |&(_, header)| header)
        .set(&["ch_reserved"], Uses::JSON);
    [sections.build(), compressed.build()]
}

pub fn segments<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let is_loaded = |section: &Section| section.flags.contains(SHF_ALLOC) && section.size != 0;
    let mut loaded: Vec<_> = elf.sections().into_iter().flatten().filter(is_loaded).collect();
    loaded.sort_by_key(|section| section.addr);
    let chosen = |test: fn(&&Section) -> bool| -> Vec<_> {
        loaded.iter().filter(test).map(|section| (section.addr, section.index())).collect()
    };
    let thread_local = chosen(|section| section.flags.contains(SHF_TLS));
    // `.tbss` has addresses, but they are those of whatever follows it.
    let in_memory = chosen(|section| !(section.flags.contains(SHF_TLS) && section.kind == SHT_NOBITS));
    // The segments of a separate debug file describe bytes that it does not have.
    let has_own_contents = loaded.is_empty() || elf.kind() == ET_CORE;
    let contents = move |segment: &Segment<'a>| {
        Ok(has_own_contents.then(|| segment.data()).transpose()?.map(Value::Bytes).into())
    };
    let sections_of = move |segment: &Segment<'a>| {
        let all = if segment.kind == PT_TLS { &thread_local } else { &in_memory };
        let from = &all[all.partition_point(|&(address, _)| address < segment.vaddr)..];
        let within = from.iter().take_while(|&&(address, _)| segment.contains(address));
        elf.list(
            within
                .map(|&(_, index)| Ok(Value::Name(elf.section_names.get(index).unwrap_or(Name::new(b"?"))))),
        )
    };
    let table =
        Table::of_records::<Phdr, _, _>(elf, "segments", || entries(elf.segments()), Segment::record_offset)
            .set(&["p_type"], Uses::EVERYWHERE | Uses::IDENTITY)
            .column("contents", Uses::CHECKED, contents)
            .column("sections", Uses::TEXT | Uses::JSON, sections_of);
    [table.build()]
}

pub fn groups<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let table = Table::of("groups", "group", || elf.groups())
        .column("section", Uses::TEXT | Uses::JSON, |group: &Group| {
            Ok(elf.section_value(group.section.index()))
        })
        .plain("flags", |group| Value::Named(group.flags.bits().into(), &GroupFlags::NAMES, elf.machine()))
        .column("signature", Uses::TEXT | Uses::JSON | Uses::IDENTITY, |group| {
            Ok(Value::Symbol(group.signature()?, None))
        })
        .column("members", Uses::EVERYWHERE, |group| {
            elf.list(group.members().map(|index| Ok(elf.section_value(index))))
        });
    [table.build()]
}
