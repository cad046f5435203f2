//! From llc's stack maps to this library's note.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use gimli::{BaseAddresses, CfaRule, Register, RegisterRule, RunTimeEndian, UnwindContext, UnwindSection};

use super::image::Image;
use super::{Format, Function};
use crate::error::{Error, ErrorKind};
use crate::field::Endian;
use crate::gc::{Frame, FramePointer, Safepoints, Save};
use crate::import::{Imported, Result};
use crate::read::Elf;
use crate::regs::{CallFrame, Dwarf};
use crate::spec::gc::STACK_MAP_SECTION;
use crate::spec::unwind::EH_FRAME;
use crate::write::{self, Object, Symbol};

/// The object in a relocatable file, with its statepoints in this library's note and no `.llvm_stackmaps`.
///
/// Handlers come from its exception tables. What stack maps leave out and a walk needs comes from `.eh_frame`:
/// frame pointers, saved registers and pushed arguments. On x86, where LLVM pushes arguments without saying so, a
/// function that `.eh_frame` does not describe is an error. So is a stack map that is not a statepoint.
///
/// ```no_run
/// let bytes = std::fs::read("module.o")?;
/// let object = elfwright::gc::convert_stack_maps(elfwright::Elf::parse(&bytes)?)?;
/// object.write_to(std::fs::File::create("converted.o")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn convert_stack_maps(elf: Elf<'_>) -> Result<Object<'_>> {
    let image = Image::new(&elf)?;
    let mut imported = Imported::without(elf, |section| section.is_named(STACK_MAP_SECTION))?;
    let mut functions = Format::StackMaps.read(&image)?;
    if let Some(function) = functions.iter().find(|function| function.has_plain_stack_maps) {
        return Err(refusal(
            function,
            "a stack map that is not a statepoint does not say which values are pointers",
        ));
    }
    let noted: BTreeSet<_> = Format::Note.read(&image)?.iter().map(|function| function.address).collect();
    if let Some(function) = functions.iter().find(|function| noted.contains(&function.address)) {
        return Err(refusal(function, "it already has a safepoint note"));
    }
    if let Some(abi) = CallFrame::of(elf.machine(), elf.class()) {
        complete(&image, &mut functions, abi)?;
    }

    let mut safepoints = Safepoints::new();
    for Function { name, address, size, frame, .. } in functions {
        let (section, offset) = image.place(address);
        let section = section.and_then(|index| imported.section(index));
        let section = section.ok_or(Error::new(ErrorKind::Missing("a function's section")))?;
        let label = [b".L", name.unwrap_or_default().as_bytes()].concat();
        safepoints
            .add(imported.object.declare(Symbol::new(&label).at(section.at(offset)).size(size))?, frame);
    }
    safepoints.attach(&mut imported.object)?;
    Ok(imported.object)
}

fn refusal(function: &Function<'_>, rule: &'static str) -> crate::import::Error {
    write::Error::symbol(&function.name.unwrap_or_default(), write::ErrorKind::Invalid(rule)).into()
}

/// What the call frame information says at one call.
struct Row {
    /// The register from which the top of the frame is found, and the distance up to it.
    top: Option<(Dwarf, i64)>,
    /// Each saved register and its distance from the top, unless some are kept in another way.
    saves: Option<Vec<(Dwarf, i64)>>,
}

fn complete(image: &Image<'_>, functions: &mut [Function<'_>], abi: CallFrame) -> Result<()> {
    let call =
        |function: &Function, offset: u32| function.address.wrapping_add(offset.into()).wrapping_sub(1);
    let calls =
        functions.iter().flat_map(|f| f.frame.safepoints.iter().map(move |at| (call(f, at.offset), None)));
    let mut rows = calls.collect();
    for section in image.named(EH_FRAME)? {
        let found = find_rows(image, &image.contents(&section)?, image.start_of(&section), &mut rows);
        let broken = || Error::new(ErrorKind::Malformed("its call frame instructions cannot be followed"));
        found.ok_or_else(|| broken().in_record(EH_FRAME).at(section.offset))?;
    }
    for function in functions {
        let own = function.frame.safepoints.iter().map(|at| rows[&call(function, at.offset)].as_ref());
        match own.collect::<Option<Vec<_>>>() {
            Some(rows) => describe(&mut function.frame, &rows, abi, image.elf.class().word_size() as i64),
            None if abi.return_address_offset.is_none() => {}
            None => {
                return Err(refusal(function, "only .eh_frame tells what its calls push: give it `uwtable`"));
            }
        }
    }
    Ok(())
}

/// Fills in the row of each address that an FDE covers.
fn find_rows(
    image: &Image<'_>,
    bytes: &[u8],
    address: u64,
    rows: &mut BTreeMap<u64, Option<Row>>,
) -> Option<()> {
    let endian = if image.elf.endian() == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let mut frames = gimli::EhFrame::new(bytes, endian);
    frames.set_address_size(image.elf.class().word_size() as u8);
    if image.elf.machine() == crate::spec::EM_AARCH64 {
        frames.set_vendor(gimli::Vendor::AArch64);
    }
    let (bases, mut context) = (BaseAddresses::default().set_eh_frame(address), UnwindContext::new());
    let mut entries = frames.entries(&bases);
    while let Some(entry) = entries.next().ok()? {
        let gimli::CieOrFde::Fde(fde) = entry else { continue };
        let fde = fde.parse(gimli::EhFrame::cie_from_offset).ok()?;
        // Each FDE runs its CIE's instructions again, and no compiler's CIE is anywhere near this long.
        image.spend(fde.cie().entry_len() as u64 / 64).ok()?;
        let mut table = fde.rows(&frames, &bases, &mut context).ok()?;
        while let Some(row) = table.next_row().ok()? {
            let save = |&(Register(number), ref rule): &(Register, RegisterRule<usize>)| match *rule {
                RegisterRule::Offset(offset) => Some(Some((Dwarf(number), offset))),
                RegisterRule::SameValue | RegisterRule::Constant(_) => None,
                _ => Some(None),
            };
            for (_, found) in rows.range_mut(row.start_address()..row.end_address().max(row.start_address()))
            {
                image.spend(1).ok()?;
                let top = match *row.cfa() {
                    CfaRule::RegisterAndOffset { register, offset } => Some((Dwarf(register.0), offset)),
                    _ => None,
                };
                *found = Some(Row { top, saves: row.registers().filter_map(save).collect() });
            }
        }
    }
    Some(())
}

/// Adds to a frame what the rows of its safepoints agree on.
fn describe(frame: &mut Frame, rows: &[&Row], abi: CallFrame, word: i64) {
    let Some(&first) = rows.first() else { return };
    let fixed_top = frame.layout.size.map(|size| i64::from(size) + i64::from(abi.cfa_offset));
    for (safepoint, row) in frame.safepoints.iter_mut().zip(rows) {
        if let (Some((register, top)), Some(fixed_top)) = (row.top, fixed_top)
            && register == abi.stack_pointer
        {
            safepoint.pushed = top.saturating_sub(fixed_top).try_into().unwrap_or(0);
        }
    }
    let Some(saves) = first.saves.as_ref().filter(|_| rows.iter().all(|row| row.saves == first.saves)) else {
        return;
    };
    let from_frame_pointer =
        first.top.filter(|top| top.0 == abi.frame_pointer && rows.iter().all(|row| row.top == first.top));
    let from_frame_pointer = from_frame_pointer.map(|(_, top)| top);

    let record = from_frame_pointer.filter(|&top| {
        saves.contains(&(abi.frame_pointer, top.wrapping_neg()))
            && saves.contains(&(abi.return_address, word.wrapping_sub(top)))
    });
    match record.map(u32::try_from) {
        Some(Ok(top)) if i64::from(top) == 2 * word => frame.layout.frame_pointer = FramePointer::Top,
        Some(Ok(top)) => frame.layout.frame_pointer = FramePointer::Inside(top),
        _ => {}
    }
    let is_implied = |register| {
        register == abi.return_address && abi.return_address_offset.is_some()
            || record.is_some() && [abi.frame_pointer, abi.return_address].contains(&register)
    };
    let save = |&(register, offset): &(Dwarf, i64)| Some(Save { register, offset: offset.try_into().ok()? });
    frame.saves = saves.iter().filter(|(register, _)| !is_implied(*register)).map(save).collect();
}
