//! The operations that read files, beside `object`'s low-level API where that has them.

use elfwright::field::Class;
use elfwright::read::{Archive, Stream};
use elfwright::{Elf, check, gc};
use object::elf::{FileHeader32, FileHeader64, SHT_DYNSYM, SHT_SYMTAB};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, Sym, VersionTable};
use object::{Endianness, Object as _};

use crate::input::Input;
use crate::sheet::Sheet;

pub fn time(sheet: &mut Sheet, input: &Input) {
    let (file, library, described) = (input.read("plain.o"), input.read("plain.so"), input.read("gc.so"));
    match input.target.class() {
        Class::Elf32 => tables::<FileHeader32<Endianness>>(sheet, input, &file, &library),
        Class::Elf64 => tables::<FileHeader64<Endianness>>(sheet, input, &file, &library),
    }
    let [elf, linked, described] = [&file, &library, &described].map(|bytes| Elf::parse(bytes).unwrap());
    let parsed = object::File::parse(&*library).unwrap();
    let address = linked.find_symbol(&input.names[1]).unwrap().unwrap().value;
    sheet.race(
        "`address_index`",
        || linked.address_index().unwrap().find(address).unwrap().start,
        || parsed.symbol_map().before(address).unwrap().address(),
    );
    sheet.time("`exports`", || linked.exports().map(|export| export.unwrap().name.len()).sum::<usize>());
    sheet.time("`symbols` of a `Stream`", || {
        let stream = Stream::new(std::fs::File::open(input.folder.join("plain.o")).unwrap()).unwrap();
        name_bytes(stream.elf().unwrap())
    });
    sheet.time("`check` an object", || assert_eq!(check::check(&elf), []));
    sheet.time("`check` a library", || assert_eq!(check::check(&linked), []));
    sheet.time("`gc::functions`", || gc::functions(&described).unwrap());
    sheet.time("`gc::Index`", || gc::Index::of(&described).unwrap());

    let archive = crate::writing::archive(input).to_vec().unwrap();
    let (ours, theirs) = (Archive::parse(&archive).unwrap(), ArchiveFile::parse(&*archive).unwrap());
    sheet.race(
        "an archive's members and index",
        || {
            let members = ours.members().map(|member| member.unwrap().name.len());
            members.chain(ours.symbols().map(|symbol| symbol.unwrap().name.len())).sum::<usize>()
        },
        || {
            let members = theirs.members().map(|member| member.unwrap().name().len());
            let symbols = theirs.symbols().unwrap().unwrap();
            members.chain(symbols.map(|symbol| symbol.unwrap().name().len())).sum::<usize>()
        },
    );
}

fn name_bytes(elf: Elf<'_>) -> usize {
    elf.symbols().unwrap().iter().map(|symbol| symbol.name().unwrap().len()).sum()
}

fn tables<H: FileHeader<Endian = Endianness>>(sheet: &mut Sheet, input: &Input, file: &[u8], library: &[u8]) {
    let open = |bytes| {
        let header = H::parse(bytes).unwrap();
        (header.endian().unwrap(), header.sections(header.endian().unwrap(), bytes).unwrap())
    };
    let (elf, (endian, sections)) = (Elf::parse(file).unwrap(), open(file));
    let symbols = sections.symbols(endian, file, SHT_SYMTAB).unwrap();
    let name = |symbol: &H::Sym| symbol.name(endian, symbols.strings()).unwrap();

    sheet.race(
        "`sections`, with names",
        || elf.sections().unwrap().iter().map(|section| section.name().unwrap().len()).sum::<usize>(),
        || sections.iter().map(|section| sections.section_name(endian, section).unwrap().len()).sum(),
    );
    sheet.race("`symbols`, with names", || name_bytes(elf), || symbols.iter().map(|it| name(it).len()).sum());
    sheet.race(
        "`relocations`",
        || elf.relocations().map(|relocation| relocation.unwrap().offset).sum::<u64>(),
        || {
            let offsets = |section: &H::SectionHeader| {
                let rel = section.rel(endian, file).unwrap().map_or(&[][..], |(table, _)| table);
                let rela = section.rela(endian, file).unwrap().map_or(&[][..], |(table, _)| table);
                rel.iter().map(|it| it.r_offset(endian).into()).sum::<u64>()
                    + rela.iter().map(|it| it.r_offset(endian).into()).sum::<u64>()
            };
            sections.iter().map(offsets).sum()
        },
    );
    sheet.race(
        "`groups`",
        || elf.groups().map(|group| group.unwrap().members().count()).sum::<usize>(),
        || sections.iter().filter_map(|it| it.group(endian, file).unwrap()).map(|it| it.1.len()).sum(),
    );
    let last = input.names[input.names.len() - 1].as_bytes();
    sheet.race(
        "`find` the last symbol",
        || elf.symbols().unwrap().find(last).unwrap().unwrap().value,
        || symbols.iter().find(|symbol| name(symbol) == last).unwrap().st_value(endian).into(),
    );

    let (lookup, (_, sections)) = (Elf::parse(library).unwrap().lookup().unwrap(), open(library));
    let exports = sections.symbols(endian, library, SHT_DYNSYM).unwrap();
    let ((table, _), versions) =
        (sections.gnu_hash(endian, library).unwrap().unwrap(), VersionTable::default());
    let by_hash = |name: &[u8]| {
        let found = table.find(endian, name, object::elf::gnu_hash(name), None, &exports, &versions);
        found.unwrap().1.st_value(endian).into()
    };
    sheet.race(
        "`lookup` each export",
        || input.names.iter().map(|name| lookup.find(name).unwrap().unwrap().value).sum::<u64>(),
        || input.names.iter().map(|name| by_hash(name.as_bytes())).sum(),
    );
}
