//! Attaching frames to objects.

use elfwright::spec::*;
use elfwright::unwind::gimli::write::{
    Address, CallFrameInstruction, Expression, FrameDescriptionEntry, FrameTable,
};
use elfwright::unwind::{self, EhFrame, Frame};
use elfwright::write::{Function, SymbolId};
use elfwright::{Object, Target};
use proptest::prelude::*;

use super::eh_frame::TABLE;
use crate::support::seeded;

fn one_function(target: Target) -> (Object<'static>, SymbolId) {
    let mut object = Object::new(target);
    let function = object.define(Function::new("f", &[0; 16]).global()).unwrap();
    (object, function)
}

fn eh_frame(object: &Object<'_>) -> (Vec<u8>, Vec<(u64, i64)>) {
    let sections: Vec<_> = object.sections().filter(|section| section.name() == ".eh_frame").collect();
    let [section] = sections[..] else { panic!("{sections:?}") };
    let mut bytes = vec![0; section.size() as usize];
    section.copy_to(&mut bytes);
    (bytes, section.relocations().map(|relocation| (relocation.offset, relocation.addend)).collect())
}

#[test]
fn instructions_and_a_gimli_table_make_the_same_section() {
    for &(name, target) in Target::PRESETS.iter().filter(|&&(name, _)| name != "bpf") {
        let (mut by_hand, function) = one_function(target);
        let mut by_gimli = by_hand.clone();
        unwind::attach(&mut by_hand, [(function, Frame::new(&target, &[0x0e, 64]).unwrap())]).unwrap();

        let mut fde = FrameDescriptionEntry::new(unwind::address_of(function), 16);
        fde.add_instruction(0, CallFrameInstruction::CfaOffset(64));
        let mut table = FrameTable::default();
        let cie = table.add_cie(unwind::standard_cie(&target).unwrap());
        table.add_fde(cie, fde);
        unwind::attach_table(&mut by_gimli, &table).unwrap();
        assert_eq!(eh_frame(&by_hand), eh_frame(&by_gimli), "{name}");
    }
}

#[test]
fn what_cannot_be_right_is_refused() {
    let target = Target::X86_64;
    let (mut object, function) = one_function(target);
    let leaf = Frame::new(&target, &[]).unwrap();
    let import = object.import("g").unwrap();
    assert!(unwind::attach(&mut object, [(import, leaf)]).unwrap_err().to_string().contains("`g`"));

    assert!(Frame::new(&target, &[0x0e, 1, 0x90, 1]).is_ok());
    assert!(
        Frame::new(&target, &[0x0e, 1, 1, 0, 0, 0, 0]).unwrap_err().to_string().contains("DW_CFA_set_loc")
    );
    assert!(Frame::parse(&target, &TABLE[..20]).is_err() && Frame::parse(&target, &TABLE.repeat(2)).is_err());

    let mut attach = |address, length, instruction: Option<_>| {
        let (mut table, mut fde) = (FrameTable::default(), FrameDescriptionEntry::new(address, length));
        instruction.into_iter().for_each(|instruction| fde.add_instruction(0, instruction));
        let cie = table.add_cie(unwind::standard_cie(&target).unwrap());
        table.add_fde(cie, fde);
        unwind::attach_table(&mut object, &table).unwrap_err().to_string()
    };
    let (address, mut expression) = (unwind::address_of(function), Expression::new());
    expression.op_addr(address);
    assert_eq!(attach(address, 17, None), "symbol `f`: ends at 0x11, past the size of 0x10");
    assert!(attach(Address::Constant(0x1000), 16, None).contains("belongs to a symbol"));
    #[cfg(target_pointer_width = "64")]
    assert!(attach(Address::Symbol { symbol: 1 << 32, addend: 0 }, 16, None).contains("another object"));
    assert!(
        attach(address, 16, Some(CallFrameInstruction::CfaExpression(expression))).contains("expression")
    );

    let (mut object, function) = one_function(Target::RISCV64);
    object.relocate(function.at(0), R_RISCV_RELAX, None, 0).unwrap();
    let error = unwind::attach(&mut object, [(function, Frame::new(&Target::RISCV64, &[]).unwrap())]);
    assert!(error.unwrap_err().to_string().contains("relax"));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn frames_read_back_however_they_are_batched(
        (_, target) in prop::sample::select(&Target::PRESETS[..Target::PRESETS.len() - 1]),
        functions in prop::collection::vec((1..64_usize, 0..20_usize, any::<bool>()), 1..12),
        batch in 1..6_usize,
    ) {
        const REMEMBER_STATE: [u8; 20] = [0x0a; 20];
        let mut object = Object::new(target);
        let personality = object.import("personality").unwrap();
        let frames = functions.iter().map(|&(size, count, has_handler)| {
            let function = object.define(Function::new("f", vec![0; size])).unwrap();
            let frame = Frame::new(&target, &REMEMBER_STATE[..count]).unwrap();
            (function, if has_handler { frame.personality(personality).exception_table(function.at(0)) } else { frame })
        });
        let frames: Vec<_> = frames.collect();
        frames.chunks(batch).for_each(|frames| unwind::attach(&mut object, frames.to_vec()).unwrap());

        let (bytes, relocations) = eh_frame(&object);
        let table = EhFrame::new(&bytes, 0, target.encoding);
        prop_assert_eq!(table.fde_count(), Ok(functions.len()));
        for ((fde, &(size, count, has_handler)), (function, _)) in table.fdes().flatten().zip(&functions).zip(frames) {
            let start = object.locate(function.at(0)).unwrap().1 as i64;
            prop_assert!(relocations.contains(&(fde.function.offset, start)));
            prop_assert_eq!(fde.size, size as u64);
            prop_assert_eq!(fde.instructions.iter().filter(|&&byte| byte != 0).count(), count);
            prop_assert_eq!(fde.personality.map(|routine| routine.encoding.to_byte()), has_handler.then_some(0x9b));
            prop_assert_eq!(fde.exception_table.is_some_and(|table| relocations.contains(&(table.offset, start))), has_handler);
        }
    }
}
