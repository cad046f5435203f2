//! From stack maps to the model (LLVM, "Garbage Collection Safepoints in LLVM", "Stack Map Format").

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Function, StackMap};
use crate::error::{ErrorKind, Result};
use crate::field::{Class, Table};
use crate::gc::{Base, Frame, FramePointer, Location, Root, Safepoint};
use crate::regs::{CallFrame, Dwarf};
use crate::spec::gc::*;
use crate::spec::*;

/// A statepoint starts with its calling convention, its flags and the number of its deoptimization values.
pub(super) const LEADING_CONSTANTS: usize = 3;

/// A function's frame, and whether all its stack maps are statepoints. Any other has its values for roots.
pub(in crate::gc) fn frame_of(
    function: &Function<'_>,
    machine: Machine,
    class: Class,
) -> Result<(Frame, bool)> {
    let registers = CallFrame::of(machine, class);
    let (stack_pointer, frame_pointer) =
        registers.map(|known| (known.stack_pointer, known.frame_pointer)).unzip();
    let counts_from = |register: Option<Dwarf>| {
        let mut locations = function.stack_maps().flat_map(|map| map.locations);
        locations.any(|location| is_in_memory(&location) && Some(Dwarf(location.register)) == register)
    };
    let uses_frame_pointer = counts_from(frame_pointer);
    let (base, register) = match uses_frame_pointer && !counts_from(stack_pointer) {
        true => (Base::FramePointer, frame_pointer),
        false => (Base::StackPointer, stack_pointer),
    };
    let mut frame = Frame::default().base(base).frame_pointer(match machine.family() {
        _ if !uses_frame_pointer && function.stack_size.is_some() => FramePointer::Omitted,
        EM_X86_64 | EM_386 if class == Class::Elf64 || machine != EM_X86_64 => FramePointer::Top,
        _ => FramePointer::Omitted,
    });
    let too_large =
        |value| StackMapFunction::STACK_SIZE.error(ErrorKind::TooWide { value, bits: 32, signed: false });
    frame.layout.size =
        function.stack_size.map(|size| size.try_into().map_err(|_| too_large(size))).transpose()?;

    let reader = Reader { base: register, word: class.word_size() as u16 };
    let mut has_only_statepoints = true;
    for map in function.stack_maps() {
        let pointers = first_pointer(&map.locations);
        has_only_statepoints &= pointers.is_some();
        frame
            .safepoints
            .push(Safepoint { roots: reader.roots(&map, pointers)?, ..Safepoint::new(map.offset) });
    }
    Ok((frame, has_only_statepoints))
}

/// The index at which a statepoint's pointers start. Nothing but its shape tells it from another stack map.
fn first_pointer(locations: &Table<'_, StackMapLocation>) -> Option<usize> {
    let constant =
        |index| locations.get(index).ok().filter(|location| location.kind == LocationKind::Constant as u8);
    let (_convention, _flags, deoptimization) = (constant(0)?, constant(1)?, constant(2)?);
    let first = usize::try_from(deoptimization.value).ok()?.checked_add(LEADING_CONSTANTS)?;
    let paired = locations.iter().skip(first).filter(|location| location.kind != LocationKind::Direct as u8);
    (first <= locations.len() && paired.count() % 2 == 0).then_some(first)
}

fn is_in_memory(location: &StackMapLocation) -> bool {
    matches!(location.kind.try_into(), Ok(LocationKind::Direct | LocationKind::Indirect))
}

struct Reader {
    /// The register that the frame's slots count from.
    base: Option<Dwarf>,
    word: u16,
}

impl Reader {
    /// A statepoint lists a base and a derived pointer for each value, and then the stack variables that hold one.
    fn roots(&self, map: &StackMap<'_>, first_pointer: Option<usize>) -> Result<Vec<Root>> {
        /// The most pointers in a vector that a statepoint may keep alive: as many as the widest SVE register has.
        const LANES: u16 = 32;
        let (mut roots, mut seen) = (Vec::new(), BTreeSet::new());
        let mut add = |root: Root| roots.extend(seen.insert((root.location, root.base)).then_some(root));
        let mut locations = map.locations.iter().enumerate().skip(first_pointer.unwrap_or(0));
        while let Some((index, first)) = locations.next() {
            let blame = |field, cause| map.locations.blame(index, field, cause);
            if first_pointer.is_none() || first.kind == LocationKind::Direct as u8 {
                self.location(map, index, 0)?.into_iter().for_each(|location| add(location.into()));
                continue;
            }
            let lanes = first.size.div_ceil(self.word).max(1);
            if lanes > 1 && first.kind == LocationKind::Register as u8 || lanes > LANES {
                let cause =
                    ErrorKind::Unsupported { what: "a pointer vector of size", value: first.size.into() };
                return Err(blame(StackMapLocation::SIZE, cause));
            }
            let derived = locations.next().map_or(index, |(derived, _)| derived);
            for lane in (0..lanes).map(|lane| lane * self.word) {
                // What derives from a constant, such as null, never moves.
                let Some(base) = self.location(map, index, lane)? else { continue };
                add(base.into());
                let derived = self.location(map, derived, lane)?.filter(|&derived| derived != base);
                derived.into_iter().for_each(|derived| add(Root::derived(derived, base)));
            }
        }
        Ok(roots)
    }

    /// Where the word is that starts `lane` bytes into a value, unless the value is a constant.
    fn location(&self, map: &StackMap<'_>, index: usize, lane: u16) -> Result<Option<Location>> {
        let StackMapLocation { kind, register, value, .. } = map.locations.get(index)?;
        let (register, offset) = (Dwarf(register), value.wrapping_add(lane.into()));
        let unknown = ErrorKind::BadValue { value: kind.into(), expected: "a kind of location" };
        Ok(
            match kind.try_into().map_err(|_| map.locations.blame(index, StackMapLocation::KIND, unknown))? {
                LocationKind::Register => Some(Location::Register(register)),
                LocationKind::Constant | LocationKind::ConstantIndex => None,
                _ if Some(register) == self.base => Some(Location::Slot(offset)),
                _ => Some(Location::Memory(register, offset)),
            },
        )
    }
}
