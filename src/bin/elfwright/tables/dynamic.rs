//! Dynamic entries, versions and hash tables.

use elfwright::Result;
use elfwright::field::Record;
use elfwright::read::{DynamicEntry, GnuHash, SysvHash, VersionRecord};
use elfwright::spec::*;

use super::table::entries as rows;
use super::{File, Layout, Table, Uses, Value};

pub fn entries<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let string = |entry: &DynamicEntry<'a>| Ok(entry.is_string().then(|| entry.string()).transpose()?.into());
    // A file needs many libraries, and has most other entries once.
    let library = move |entry: &DynamicEntry<'a>| {
        if entry.tag == DT_NEEDED { string(entry) } else { Ok(Value::Nothing) }
    };
    let table =
        Table::of_records::<Dyn, _, _>(elf, "dynamic", || rows(elf.dynamic()), DynamicEntry::record_offset)
            .title("Dynamic entries".into())
            .set(&["d_tag"], Uses::EVERYWHERE | Uses::IDENTITY)
            .set(&["d_val"], Uses::JSON)
            .column("string", Uses::JSON, string)
            .column("library", Uses::IDENTITY, library)
            .column("d_val", Uses::READABLE, |entry| meaning(entry, elf.machine()));
    [table.build()]
}

fn meaning<'a>(entry: &DynamicEntry<'a>, machine: Machine) -> Result<Value<'a>> {
    let is_count = |name: &str| ["SZ", "ENT", "NUM", "COUNT", "NO"].iter().any(|end| name.ends_with(end));
    Ok(match entry.tag {
        _ if entry.is_string() => Value::Name(entry.string()?),
        DT_FLAGS => Value::Named(entry.value, &DynamicFlags::NAMES, machine),
        DT_FLAGS_1 => Value::Named(entry.value, &DynamicFlags1::NAMES, machine),
        DT_PLTREL => Value::Named(entry.value, &DynamicTag::NAMES, machine),
        tag if tag.on(machine).name().is_some_and(is_count) => Value::text(entry.value),
        _ => Value::text(format_args!("{:#x}", entry.value)),
    })
}

pub fn versions<'a>(elf: &'a File<'a>) -> [Table<'a>; 2] {
    let named = Uses::TEXT | Uses::JSON | Uses::IDENTITY;
    let parents = |definition: &VersionRecord<'a, Verdef>| {
        elf.list(definition.names().skip(1).map(|parent| parent?.name().map(Value::Name)))
    };
    let definitions = || elf.version_definitions();
    let definitions = Table::of_records::<Verdef, _, _>(
        elf,
        "version_definitions",
        definitions,
        VersionRecord::record_offset,
    )
    .set(&["vd_version", "vd_cnt", "vd_aux", "vd_next"], Uses::JSON)
    .column("name", named, |definition| definition.name().map(Value::Name))
    .column("parents", Uses::EVERYWHERE, parents);

    let needs = || {
        elf.version_needs().flat_map(|need| {
            let versions = need.map(|need| need.versions().map(move |version| Ok((need, version?))));
            rows(versions).map(|version| version?)
        })
    };
    let needs = Table::of("version_needs", Vernaux::NOUN, needs)
        .column("file", named, |(need, _)| need.file().map(Value::Name))
        .column("name", named, |(_, version)| version.name().map(Value::Name))
        .located(elf, Some(Vernaux::INFO), |(_, version)| version.record_offset())
        .set(&["vna_name", "vna_next"], Uses::JSON);
    [definitions.build(), needs.build()]
}

pub fn hash_tables<'a>(elf: &'a File<'a>) -> [Table<'a>; 2] {
    let used =
        |buckets: elfwright::field::Words| Value::count(buckets.iter().filter(|&start| start != 0).count());
    let sysv = Table::of("hash", "hash table", || elf.sysv_hash().transpose())
        .title("Hash table".into())
        .layout(Layout::Single)
        .plain("nbucket", |table: &SysvHash| Value::count(table.buckets.len()))
        .plain("nchain", |table| Value::count(table.chains.len()))
        .plain("used_buckets", move |table| used(table.buckets));
    let gnu = Table::of_records::<GnuHashHeader, _, _>(
        elf,
        "gnu_hash",
        || elf.gnu_hash().transpose(),
        |table: &GnuHash| table.offset,
    )
    .title("GNU hash table".into())
    .layout(Layout::Single)
    .plain("used_buckets", move |table| used(table.buckets));
    [sysv.build(), gnu.build()]
}
