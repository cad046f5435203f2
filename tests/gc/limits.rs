//! Small files that ask for much.

use elfwright::gc::{self, Frame, Safepoint, Safepoints};
use elfwright::spec::gc::ERLANG_SECTION;
use elfwright::spec::*;
use elfwright::write::{Function, Section};
use elfwright::{Elf, Object, Target};

fn refusal(file: &[u8]) -> String {
    gc::functions(&Elf::parse(file).unwrap()).map(drop).unwrap_err().to_string()
}

#[test]
fn many_functions_cannot_share_a_long_name() {
    let (mut object, name) = (Object::new(Target::X86_64), "x".repeat(100_000));
    let code = object.add_section(Section::new(&name).flags(SHF_ALLOC | SHF_EXECINSTR)).unwrap();
    let frame = Frame::new(8).safepoint(Safepoint::new(1));
    let define = |_| (object.define(Function::new("f", &[0]).in_section(code)).unwrap(), frame.clone());
    (0..200).map(define).collect::<Safepoints>().attach(&mut object).unwrap();
    assert!(refusal(&object.to_vec().unwrap()).contains("all names"));
}

#[test]
fn roots_are_not_copied_to_safepoints_without_end() {
    let count = 5000_u16.to_le_bytes();
    let record = [&count[..], &[0; 4 * 5000 + 4], &count, &[0; 2 * 5000]].concat();
    let mut object = Object::new(Target::X86_64);
    let section = object.add_section(Section::new(ERLANG_SECTION)).unwrap();
    object.append(section, record, 8).unwrap();
    assert!(refusal(&object.to_vec().unwrap()).contains("all safepoints' roots"));
}

#[cfg(feature = "import")]
#[test]
fn a_merged_section_is_not_cut_into_pieces_without_end() {
    let mut object = Object::new(Target::X86_64);
    let section =
        object.add_section(Section::new(".rodata.cst1").flags(SHF_ALLOC | SHF_MERGE).entry_size(1)).unwrap();
    object.append(section, vec![1; 2 << 20], 1).unwrap();
    let file = object.to_vec().unwrap();
    let error = gc::extract::Unit::new(Elf::parse(&file).unwrap()).map(drop).unwrap_err();
    assert!(error.to_string().contains("the number of pieces"), "{error}");
}
