//! Looking up return addresses in tables, indexes and registries.

use elfwright::gc::{Format, Index, Registry, Table};
use elfwright::{Elf, Target};
use proptest::prelude::*;

use super::laws::frame;
use super::object_of;
use super::version_1::FAR;
use crate::support::{allocations, seeded};

/// The sample, whose code then spans `start..start + 0x70`.
fn table_at(start: u64) -> Table<'static> {
    Table::new(FAR, start - 0xe00, &Target::X86_64)
}

fn index_at(starts: &[u64]) -> Index {
    Index::new(starts.iter().map(|&start| table_at(start))).unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn each_address_has_its_own_safepoint_or_none(frames in prop::collection::vec(frame(), 1..4), start in 0..u64::MAX / 2) {
        let file = object_of(Target::X86_64, Format::Note, false, &frames).unwrap();
        let note = Elf::parse(&file).unwrap().section(".note.safepoints").unwrap().unwrap().data().unwrap();
        // Until it is relocated, the note says that the code starts at its descriptor.
        let table = Table::new(note, start, &Target::X86_64);
        let index = Index::new([table]).unwrap();
        for offset in 0..256 * frames.len() as u32 + 8 {
            let (function, address) = (offset.wrapping_sub(1) / 256, start + 16 + u64::from(offset));
            let frame = frames.get(function as usize);
            let expected = frame.and_then(|frame| frame.safepoints.iter().find(|call| function * 256 + call.offset == offset));
            prop_assert_eq!(index.function_at(address).map(|found| found.layout()), frame.map(|frame| frame.layout));
            for found in [index.find(address), table.find(address).unwrap()] {
                let found = found.map(|found| (found.roots().collect(), found.handler().is_some(), found.pushed()));
                prop_assert_eq!(found, expected.map(|call| (call.roots.clone(), call.handler.is_some(), call.pushed)));
            }
        }
    }
}

#[test]
fn functions_that_overlap_are_an_error() {
    let error = Index::new([table_at(0x1000), table_at(0x1010)]).unwrap_err();
    assert_eq!(error.to_string(), "safepoint note: two functions overlap");
}

#[test]
fn modules_may_touch_or_interleave() {
    let mut registry = Registry::new();
    let starts: [&[u64]; 4] = [&[0x1000, 0x9000], &[0x5000], &[0x9070], &[0x90e0]];
    let modules = starts.map(|starts| registry.add(index_at(starts)));
    for (removed, module) in modules.into_iter().enumerate() {
        for (position, starts) in starts.iter().enumerate() {
            for start in *starts {
                let found = [0x11, 0x70]
                    .map(|offset| registry.find(start + offset).map(|call| call.function().code().start));
                assert_eq!(found, [*start, start + 0x50].map(|start| (position >= removed).then_some(start)));
            }
        }
        registry.remove(module);
    }
    assert_eq!(registry.modules().count(), 0);
}

#[test]
fn a_lookup_allocates_nothing() {
    let (table, mut registry) = (table_at(0x1000), Registry::new());
    registry.add(index_at(&[0x1000]));
    let count = allocations(|| {
        for found in [table.find(0x102c).unwrap(), registry.find(0x102c)].map(Option::unwrap) {
            assert_eq!((found.roots().count(), found.handler()), (2, Some(0x1030)));
        }
    });
    assert_eq!(count, 0);
}

#[cfg(all(feature = "host", target_endian = "little", target_pointer_width = "64"))]
#[test]
fn threads_look_up_while_others_register_and_withdraw() {
    // No code is ever loaded at addresses this high.
    let start = |module: u64| (1 << 60) + module * 0x100;
    let register = |module| elfwright::gc::register(FAR, start(module) - 0xe00).unwrap();
    let is_known = |module| Registry::current().unwrap().find(start(module) + 0x11).is_some();
    let _lasting = register(0);
    std::thread::scope(|scope| {
        for thread in 1..=4 {
            scope.spawn(move || {
                for _ in 0..200 {
                    let registration = register(thread);
                    assert!(is_known(0) && is_known(thread));
                    drop(registration);
                    assert!(is_known(0) && !is_known(thread));
                }
            });
        }
    });
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_clone_of_a_registry_keeps_the_modules_that_it_had(toggles in prop::collection::vec(0..24_u64, 0..80)) {
        // Each module has a function among those of all others, and one far away.
        let starts = |module: u64| [0x1000 + module * 0x80, 0x10_0000 - module * 0x800];
        let (mut registry, mut modules, mut history) = (Registry::new(), [None; 24], Vec::new());
        for module in toggles {
            match modules[module as usize].take() {
                Some(id) => registry.remove(id),
                None => modules[module as usize] = Some(registry.add(index_at(&starts(module)))),
            }
            history.push((registry.clone(), modules));
        }
        for (registry, modules) in history {
            prop_assert_eq!(registry.modules().count(), modules.iter().flatten().count());
            for (module, id) in (0..).zip(modules) {
                for start in starts(module) {
                    prop_assert_eq!(registry.find(start + 0x70).is_some(), id.is_some());
                    prop_assert_eq!(registry.function_at(start + 1).is_some(), id.is_some());
                }
            }
        }
    }
}

#[test]
fn a_change_beside_a_snapshot_copies_little() {
    let mut registry = Registry::new();
    (1..=4096).for_each(|module| _ = registry.add(index_at(&[module * 0x1000])));
    let (_snapshot, index) = (registry.clone(), index_at(&[0x80_0800]));
    assert!(allocations(|| _ = registry.add(index)) < 50);
}
