//! Finding the instructions that take an address, in the forms that compilers use for each machine.
//!
//! Nothing is disassembled, so data can pass for an instruction. It would have to give the very address sought.

use alloc::vec::Vec;

use crate::field::Endian;
use crate::spec::*;
use crate::target::Target;

/// PowerPC64's TOC pointer is this far into the GOT.
const TOC_BIAS: u64 = 0x8000;

pub(super) struct Search {
    pub targets: Vec<u64>,
    /// The start of the GOT, from which i386 and PowerPC64 count.
    pub got: u64,
    pub is_position_independent: bool,
    pub target: Target,
}

/// What an instruction does toward an address, on a machine that takes two for one.
enum Step {
    /// Puts the high part in a register.
    High(u32, u64),
    /// Adds the low part to a register.
    Low(u32, u64),
    Whole(u64),
}

/// Tells `found` the place and the target of each instruction in `code`, which is at `address`, that has one.
pub(super) fn search(search: &Search, code: &[u8], address: u64, mut found: impl FnMut(u64, u64)) {
    let limit = search.target.class().max_address();
    let report = |index: usize, target: u64| {
        if search.targets.contains(&(target & limit)) {
            found(address.wrapping_add(index as u64), target & limit);
        }
    };
    let (toc, endian) = (search.got.wrapping_add(TOC_BIAS), search.target.encoding.endian());
    match search.target.machine {
        EM_X86_64 | EM_386 => x86(search, code, address, report),
        EM_ARM => arm(code, address, report),
        EM_S390 => s390(code, address, report),
        EM_AARCH64 => pairs(code, address, Endian::Little, |_| 4, aarch64, report),
        EM_LOONGARCH => pairs(code, address, Endian::Little, |_| 4, loongarch, report),
        EM_RISCV => {
            pairs(code, address, Endian::Little, |word| if word & 3 == 3 { 4 } else { 2 }, riscv, report)
        }
        EM_PPC | EM_PPC64 => pairs(code, address, endian, |_| 4, |word, _| powerpc(word, toc), report),
        EM_MIPS => pairs(code, address, endian, |_| 4, |word, _| mips(word), report),
        _ => {}
    }
}

fn word_at(code: &[u8], index: usize, endian: Endian) -> Option<u32> {
    let bytes = *code.get(index..)?.first_chunk()?;
    Some(if endian == Endian::Little { u32::from_le_bytes(bytes) } else { u32::from_be_bytes(bytes) })
}

/// The low `bits` of a word, with their sign extended.
fn signed(word: u32, bits: u32) -> u64 {
    i64::from((word << (32 - bits)).cast_signed() >> (32 - bits)).cast_unsigned()
}

/// `lea` from the instruction pointer or the GOT, and `mov` of a constant.
fn x86(search: &Search, code: &[u8], address: u64, mut report: impl FnMut(usize, u64)) {
    const LEA: u8 = 0x8d;
    for index in memchr::memchr_iter(LEA, code) {
        let Some(distance) = word_at(code, index + 2, Endian::Little) else { break };
        let base = match (search.target.machine, code[index + 1] & 0xc7) {
            (EM_X86_64, 0x05) => address.wrapping_add(index as u64 + 6),
            // From any register but the two that point into the stack.
            (EM_386, 0x80..=0x83 | 0x86 | 0x87) => search.got,
            _ => continue,
        };
        report(index, base.wrapping_add(signed(distance, 32)));
    }
    if search.is_position_independent {
        return;
    }
    for &target in &search.targets {
        for index in memchr::memmem::find_iter(code, &(target as u32).to_le_bytes()) {
            if matches!(code[..index], [.., 0xb8..=0xbf] | [.., 0xc7, _] | [.., 0xc7, _, _] | [.., 0x68]) {
                report(index, (target as u32).into());
            }
        }
    }
}

/// `ldr` from the literal pool and then `add` of the program counter, in ARM or Thumb code.
fn arm(code: &[u8], address: u64, mut report: impl FnMut(usize, u64)) {
    // What each register was last loaded with. The two instruction sets are followed side by side.
    let (mut in_arm, mut in_thumb) = ([None; 16], [None; 16]);
    let literal = |index: usize, distance: u32| word_at(code, index + distance as usize, Endian::Little);
    for index in (0..code.len()).step_by(2) {
        let Some(word) = word_at(code, index, Endian::Little) else { break };
        let place = address.wrapping_add(index as u64);
        let register = |shift: u32, mask: u32| (word >> shift & mask) as usize;
        let thumb_base = index + 4 - (place % 4) as usize;
        let mut add = |loaded: Option<u32>, ahead: u64| {
            loaded.into_iter().for_each(|it| report(index, place.wrapping_add(ahead + u64::from(it))));
        };
        match word {
            _ if word & 0xf800 == 0x4800 => {
                in_thumb[register(8, 7)] = literal(thumb_base, (word & 0xff) << 2)
            }
            _ if word & 0xffff == 0xf8df => {
                in_thumb[register(28, 15)] = literal(thumb_base, word >> 16 & 0xfff)
            }
            _ if word & 0xff78 == 0x4478 => add(in_thumb[register(4, 8) | register(0, 7)].take(), 4),
            _ => {}
        }
        match word & 0x0fff_0000 {
            0x059f_0000 if place.is_multiple_of(4) => {
                in_arm[register(12, 15)] = literal(index + 8, word & 0xfff)
            }
            0x008f_0000 if place.is_multiple_of(4) => add(in_arm[register(0, 15)].take(), 8),
            _ => {}
        }
    }
}

/// `larl`.
fn s390(code: &[u8], address: u64, mut report: impl FnMut(usize, u64)) {
    for index in memchr::memchr_iter(0xc0, code).filter(|index| index % 2 == 0) {
        if let Some(halfwords) = word_at(code, index + 2, Endian::Big).filter(|_| code[index + 1] & 0xf == 0)
        {
            report(index, address.wrapping_add(index as u64).wrapping_add(signed(halfwords, 32) << 1));
        }
    }
}

fn pairs(
    code: &[u8],
    address: u64,
    endian: Endian,
    length: impl Fn(u32) -> usize,
    decode: impl Fn(u32, u64) -> Option<Step>,
    mut report: impl FnMut(usize, u64),
) {
    let (mut index, mut registers) = (0, [None; 32]);
    while let Some(word) = word_at(code, index, endian) {
        match decode(word, address.wrapping_add(index as u64)) {
            Some(Step::High(register, high)) => registers[register as usize % 32] = Some(high),
            Some(Step::Low(register, low)) => {
                registers[register as usize % 32]
                    .iter()
                    .for_each(|high| report(index, high.wrapping_add(low)));
            }
            Some(Step::Whole(target)) => report(index, target),
            None => {}
        }
        index += length(word);
    }
}

/// `adr`, or `adrp` and `add`.
fn aarch64(word: u32, place: u64) -> Option<Step> {
    let distance = signed(word >> 5 << 2 | word >> 29 & 3, 21);
    match word & 0x9f00_0000 {
        0x1000_0000 => Some(Step::Whole(place.wrapping_add(distance))),
        0x9000_0000 => Some(Step::High(word, (place & !0xfff).wrapping_add(distance << 12))),
        _ => (word >> 22 == 0x244).then(|| Step::Low(word >> 5, (word >> 10 & 0xfff).into())),
    }
}

/// `pcaddi`, or `pcalau12i` and `addi.d`.
fn loongarch(word: u32, place: u64) -> Option<Step> {
    let distance = signed(word >> 5, 20);
    match word >> 25 {
        0x0c => Some(Step::Whole(place.wrapping_add(distance << 2))),
        0x0d => Some(Step::High(word, (place & !0xfff).wrapping_add(distance << 12))),
        _ => (word >> 22 == 0x0b).then(|| Step::Low(word >> 5, signed(word >> 10, 12))),
    }
}

/// `auipc` or `lui`, and `addi`.
fn riscv(word: u32, place: u64) -> Option<Step> {
    let high = signed(word & !0xfff, 32);
    match word & 0x7f {
        0x17 => Some(Step::High(word >> 7, place.wrapping_add(high))),
        0x37 => Some(Step::High(word >> 7, high)),
        _ => (word & 0x707f == 0x13).then(|| Step::Low(word >> 15, signed(word >> 20, 12))),
    }
}

/// `addis` to nothing or to the TOC pointer, and `addi`. A linker drops an `addis` of zero.
fn powerpc(word: u32, toc: u64) -> Option<Step> {
    let (base, constant) = (word >> 16 & 31, signed(word, 16));
    match (word >> 26, base) {
        (15, 0) => Some(Step::High(word >> 21, constant << 16)),
        (15, 2) => Some(Step::High(word >> 21, toc.wrapping_add(constant << 16))),
        (14, 2) => Some(Step::Whole(toc.wrapping_add(constant))),
        (14, 1..) => Some(Step::Low(base, constant)),
        _ => None,
    }
}

/// `lui`, and `addiu` or `daddiu`.
fn mips(word: u32) -> Option<Step> {
    match word >> 26 {
        15 => Some(Step::High(word >> 16, signed(word, 16) << 16)),
        9 | 25 => Some(Step::Low(word >> 21, signed(word, 16))),
        _ => None,
    }
}
