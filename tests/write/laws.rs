//! What is built is what is read back, by our reader and by `object`'s.

use elfwright::field::Encoding;
use elfwright::spec::*;
use elfwright::target::Addends;
use elfwright::write::{Data, Function, Reference, Symbol, SymbolId};
use elfwright::{Elf, Object, Target};
use object::{Object as _, ObjectSection, ObjectSymbol};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::seeded;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Function,
    Comdat,
    Data,
    ReadOnly,
    ThreadLocal,
}

#[derive(Clone, Debug)]
struct Item {
    name: Vec<u8>,
    kind: Kind,
    binding: Binding,
    visibility: Visibility,
    align: u64,
    bytes: Vec<u8>,
    is_declared_first: bool,
    /// The target and addend of a pointer at each of the first words.
    pointers: Vec<(Index, i32)>,
}

const WORD: usize = 8;

fn item() -> impl Strategy<Value = Item> {
    let kinds = select(&[Kind::Function, Kind::Comdat, Kind::Data, Kind::ReadOnly, Kind::ThreadLocal][..]);
    let bindings = select(&[STB_LOCAL, STB_GLOBAL, STB_WEAK][..]);
    let visibilities = select(&[STV_DEFAULT, STV_INTERNAL, STV_HIDDEN, STV_PROTECTED][..]);
    let contents = (vec(any::<u8>(), 3 * WORD..64), vec(any::<(Index, i32)>(), 0..=3));
    (vec(1..=255u8, 0..12), kinds, bindings, visibilities, 0..8u32, contents, any::<bool>()).prop_map(
        |(name, kind, binding, visibility, align, (bytes, pointers), is_declared_first)| {
            let binding = if kind == Kind::Comdat { STB_WEAK } else { binding };
            Item { name, kind, binding, visibility, align: 1 << align, bytes, is_declared_first, pointers }
        },
    )
}

fn items() -> impl Strategy<Value = Vec<Item>> {
    vec(item(), 1..12).prop_map(|mut items| {
        items.iter_mut().zip(b'a'..).for_each(|(item, letter)| item.name.insert(0, letter));
        // A thread-local symbol has no address to point to.
        let kinds: Vec<_> = items.iter().map(|item| item.kind).collect();
        for item in &mut items {
            item.pointers.retain(|(to, _)| *to.get(&kinds) != Kind::ThreadLocal);
        }
        items
    })
}

/// Every preset, and REL and RELA in every encoding.
fn targets() -> impl Strategy<Value = Target> {
    let presets = Target::PRESETS.iter().map(|&(_, target)| target);
    let raw = Encoding::ALL.map(|encoding| Target::new(EM_RISCV, encoding));
    let all = presets.chain(raw).chain(raw.map(|target| target.with_addends(Addends::Rel)));
    select(all.filter(|target| !target.has_function_descriptors()).collect::<Vec<_>>())
}

fn build(target: Target, items: &[Item], sections: bool) -> Object<'_> {
    let mut object = Object::new(target).section_per_definition(sections);
    let declare = |item: &Item| {
        let symbol = Symbol::new(&item.name).binding(item.binding);
        item.is_declared_first.then(|| object.declare(symbol).unwrap())
    };
    let declared: Vec<_> = items.iter().map(declare).collect();
    let mut symbols: Vec<SymbolId> = Vec::new();
    for (item, declared) in items.iter().zip(declared) {
        let Item { name, binding, visibility, align, bytes, .. } = item;
        let function = declared.map_or(Function::new(name, bytes), |id| Function::declared(id, bytes));
        let function = function.binding(*binding).visibility(*visibility).align(*align);
        let data = declared.map_or(Data::new(name, bytes), |id| Data::declared(id, bytes));
        let data = data.binding(*binding).visibility(*visibility).align(*align);
        let defined = match item.kind {
            Kind::Function => object.define(function),
            Kind::Comdat => object.define(function.comdat()),
            Kind::Data => object.define(data),
            Kind::ReadOnly => object.define(data.read_only()),
            Kind::ThreadLocal => object.define(data.thread_local()),
        };
        symbols.push(defined.unwrap());
    }
    // Word by word, so that the relocations of different sections arrive interleaved.
    for word in 0..3 {
        for (item, symbol) in items.iter().zip(&symbols) {
            let Some(&(to, addend)) = item.pointers.get(word) else { continue };
            let place = symbol.at((word * WORD) as u64);
            object.relocate(place, Reference::Pointer, *to.get(&symbols), addend.into()).unwrap();
        }
    }
    object
}

proptest! {
    #![proptest_config(seeded(192))]

    #[test]
    fn build_then_parse(target in targets(), items in items(), sections: bool) {
        let bytes = build(target, &items, sections).to_vec().unwrap();
        let elf = Elf::parse(&bytes).unwrap();
        prop_assert_eq!((elf.machine(), elf.encoding()), (target.machine, target.encoding));
        let symbols = elf.symbols().unwrap();
        let first_global = symbols.section().unwrap().info;
        prop_assert!(symbols.iter().all(|symbol| (symbol.binding == STB_LOCAL) == (symbol.index() < first_global)));

        let relocations: Vec<_> = elf.relocations().map(Result::unwrap).collect();
        prop_assert_eq!(relocations.len(), items.iter().map(|item| item.pointers.len()).sum::<usize>());
        for item in &items {
            let symbol = symbols.find(&item.name).unwrap().unwrap();
            let section = symbol.section().unwrap().unwrap();
            prop_assert_eq!((symbol.binding, symbol.visibility), (item.binding, item.visibility));
            prop_assert_eq!(symbol.kind == STT_TLS, item.kind == Kind::ThreadLocal);
            prop_assert_eq!(section.flags.contains(SHF_GROUP), item.kind == Kind::Comdat);
            prop_assert_eq!((symbol.value | section.addralign) % item.align, 0);
            let unrelocated = item.pointers.len() * WORD;
            let contents = &section.data().unwrap()[symbol.value as usize..][..symbol.size as usize];
            prop_assert_eq!(&contents[unrelocated..], &item.bytes[unrelocated..]);
            for (word, (to, addend)) in item.pointers.iter().enumerate() {
                let relocation = relocations.iter().find(|relocation| {
                    let target = relocation.table().target().unwrap().unwrap();
                    target.index() == section.index() && relocation.offset == symbol.value + (word * WORD) as u64
                });
                let relocation = relocation.unwrap();
                prop_assert!(relocation.symbol().unwrap().unwrap().is_named(&to.get(&items).name));
                prop_assert_eq!(relocation.read_addend().unwrap(), i64::from(*addend));
            }
        }
    }

    #[test]
    fn another_reader_agrees(target in targets(), items in items(), sections: bool) {
        let bytes = build(target, &items, sections).to_vec().unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        prop_assert_eq!(file.comdats().count(), items.iter().filter(|item| item.kind == Kind::Comdat).count());
        for item in &items {
            let symbol = file.symbol_by_name_bytes(&item.name).unwrap();
            let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
            let contents = section.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
            prop_assert_eq!(&contents[3 * WORD..], &item.bytes[3 * WORD..]);
            let own = symbol.address()..symbol.address() + symbol.size();
            let pointers = section.relocations().filter(|(offset, _)| own.contains(offset));
            prop_assert_eq!(pointers.count(), item.pointers.len());
        }
    }

    #[test]
    fn every_output_gives_the_same_bytes(target in targets(), items in items(), sections: bool) {
        let object = build(target, &items, sections);
        let bytes = object.to_vec().unwrap();
        let (mut streamed, mut appended) = (Vec::new(), vec![1, 2, 3]);
        object.write_to(&mut streamed).unwrap();
        object.append_to(&mut appended).unwrap();
        prop_assert_eq!(&streamed, &bytes);
        prop_assert_eq!(&appended[3..], &bytes);
        prop_assert_eq!(build(target, &items, sections).into_vec().unwrap(), bytes);
    }
}

#[cfg(feature = "check")]
proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_validator_finds_nothing(target in select(Target::PRESETS), items in items(), sections: bool) {
        let bytes = build(target.1, &items, sections).to_vec().unwrap();
        crate::support::assert_valid(&bytes);
    }
}

#[cfg(feature = "import")]
proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn importing_changes_nothing_after_the_first_time(target in targets(), items in items(), sections: bool) {
        let rewrite = |bytes: &[u8]| Object::from_elf(Elf::parse(bytes).unwrap()).unwrap().to_vec().unwrap();
        let once = rewrite(&build(target, &items, sections).to_vec().unwrap());
        prop_assert_eq!(rewrite(&once), once);
    }
}

#[test]
fn a_stream_gets_pieces_of_every_size_whole() {
    let contents: Vec<Vec<u8>> =
        [1, 70_000, 65_535, 3, 65_536, 200_000].map(|size| vec![size as u8; size]).into();
    let mut object = Object::new(Target::X86_64);
    for bytes in &contents {
        let datum = object.define(Data::new("", bytes).followed_by_zeros(100_000).align(1 << 17)).unwrap();
        (0..3000).for_each(|word| object.relocate(datum.at(word * 8), R_X86_64_64, datum, 0).unwrap());
    }
    let mut streamed = Vec::new();
    object.write_to(&mut streamed).unwrap();
    assert!(streamed == object.to_vec().unwrap());
}

proptest! {
    #![proptest_config(seeded(512))]

    /// The writer remembers the types that it has checked, which must never change an outcome.
    #[test]
    fn a_relocation_fares_the_same_after_another_of_its_type(
        preset in 0..Target::PRESETS.len(),
        reference in select(&[Reference::Pointer, Reference::Call, Reference::Got][..]),
        (place, referent, offset) in (0..6usize, 0..6usize, 0..20u64),
        addend in select(&[0, 1, -4, 1 << 31, -(1 << 31) - 1, i64::MIN][..]),
    ) {
        let outcome = |is_warm: bool| {
            let mut object = Object::new(Target::PRESETS[preset].1);
            let first = object.define(Function::new("first", &[0; 16]).global().own_section()).unwrap();
            let symbols = [
                object.define(Function::new("code", &[0; 16]).global()),
                object.define(Data::new("read_only", &[1; 16]).read_only()),
                object.define(Data::constant("merged", &[1; 16])),
                object.define(Data::zeroed("zeroed", 16)),
                object.define(Data::new("thread", &[1; 16]).thread_local()),
                object.import("imported"),
            ]
            .map(Result::unwrap);
            if is_warm {
                object.relocate(first.at(0), reference, first, 0).ok();
            }
            let place = symbols[place].at(offset);
            object.relocate(place, reference, symbols[referent], addend).map_err(|error| error.to_string())?;
            let section = object.section(object.locate(place).unwrap().0);
            let relocations = section.relocations().map(|it| (it.offset, it.kind, it.addend));
            Ok::<_, String>((section.name().to_string(), section.flags(), Vec::from_iter(relocations)))
        };
        prop_assert_eq!(outcome(true), outcome(false));
    }
}
