//! What ARM, ppc64 and MIPS expect of functions.

use elfwright::spec::*;
use elfwright::write::{Data, Function, Reference, Symbol};
use elfwright::{Elf, Object, Target};

const CODE: &[u8] = &[0; 16];

/// The kind of contents that the mapping symbols give to each offset.
fn mapped<const N: usize>(object: &Object<'_>, offsets: [u64; N]) -> [String; N] {
    let marks = object.symbols().filter(|symbol| symbol.name().starts_with(b"$"));
    offsets.map(|offset| {
        let last = marks.clone().filter(|mark| mark.value() <= offset).max_by_key(|mark| mark.value());
        last.unwrap().name().to_string()
    })
}

#[test]
fn data_among_code_is_marked_and_so_is_the_code_after_it() {
    for (target, code) in [(Target::ARM, "$a"), (Target::AARCH64, "$x")] {
        let mut object = Object::new(target);
        let early = object.define(Function::new("early", CODE)).unwrap();
        let late = object.define(Function::new("late", CODE)).unwrap();
        for function in [early, late] {
            object.declare(Symbol::new("$d").at(function.at(8))).unwrap();
        }
        object.define(Function::new("next", CODE)).unwrap();
        let (text, _) = object.locate(early.at(0)).unwrap();
        object.define(Data::new("table", CODE).in_section(text)).unwrap();
        object.define(Function::new("last", CODE)).unwrap();
        assert_eq!(mapped(&object, [0, 8, 16, 24, 32, 48, 64]), [code, "$d", code, "$d", code, "$d", code]);
    }
}

#[test]
fn a_call_is_thumb_however_its_place_is_given() {
    let mut object = Object::new(Target::ARM);
    let thumb = object.define(Function::new("thumb", CODE).thumb()).unwrap();
    let arm = object.define(Function::new("arm", CODE)).unwrap();
    let label = object.declare(Symbol::new("label").at(thumb.at(4))).unwrap();
    let (text, _) = object.locate(thumb.at(0)).unwrap();
    for place in [thumb.at(0), label.at(0), text.at(12), text.at(16)] {
        object.relocate(place, Reference::Call, arm, 0).unwrap();
    }
    let kinds: Vec<_> = object.section(text).relocations().map(|relocation| relocation.kind).collect();
    assert_eq!(kinds, [R_ARM_THM_CALL, R_ARM_THM_CALL, R_ARM_THM_CALL, R_ARM_CALL]);
}

#[test]
fn a_mips_object_with_a_jal_is_not_position_independent_but_its_functions_may_be() {
    let mut object = Object::new(Target::MIPS);
    let f = object.define(Function::new("f", CODE)).unwrap();
    let marks = |object: &Object<'_>| {
        let bytes = object.to_vec().unwrap();
        let elf = Elf::parse(&bytes).unwrap();
        let f = elf.symbols().unwrap().find("f").unwrap().unwrap();
        (elf.header().flags.contains(EF_MIPS_PIC), f.other.contains(STO_MIPS_PIC))
    };
    assert_eq!(marks(&object), (true, false));
    object.relocate(f.at(0), Reference::Call, f, 0).unwrap();
    assert_eq!(marks(&object), (false, false));
    let distance = object.import("_gp_disp").unwrap();
    object.relocate(f.at(4), R_MIPS_HI16, distance, 0).unwrap();
    assert_eq!(marks(&object), (false, true));
}

#[test]
fn ppc64_with_no_abi_version_goes_by_its_byte_order() {
    let [big, little] = [Target::PPC64, Target::PPC64LE].map(|target| target.with_flags(FileFlags::empty()));
    assert_eq!((big.has_function_descriptors(), big.name()), (true, Some("ppc64_elfv1")));
    assert_eq!((little.has_function_descriptors(), little.name()), (false, Some("ppc64le")));
}

#[test]
fn code_is_never_less_aligned_than_its_instructions() {
    for (target, is_thumb, start) in [
        (Target::X86_64, false, 1),
        (Target::ARM, false, 4),
        (Target::ARM, true, 2),
        (Target::AARCH64, false, 4),
        (Target::RISCV64, false, 2),
        (Target::S390X, false, 2),
        (Target::BPF, false, 8),
    ] {
        let mut object = Object::new(target);
        object.define(Function::new("odd", &[0])).unwrap();
        let function = Function::new("next", &[0; 8]).align(1);
        let next = object.define(if is_thumb { function.thumb() } else { function }).unwrap();
        assert_eq!(object.locate(next.at(0)).unwrap().1, start, "{target}");
        assert_eq!(object.symbol(next).value(), start | u64::from(is_thumb), "{target}");
    }
}
