//! Stepping over call frame instructions.

use gimli::constants::*;

use crate::error::{ErrorKind, Result};
use crate::field::Encoding;
use crate::read::Cursor;

/// Refuses `DW_CFA_set_loc`, the one instruction that holds an address.
#[inline]
pub(super) fn check_movable(instructions: &[u8], encoding: Encoding) -> Result<()> {
    match instructions.contains(&DW_CFA_set_loc.0) {
        true => without_padding(instructions, encoding).map(drop),
        false => Ok(()),
    }
}

/// The instructions up to the last that does something. An operand can be zero too, so it takes a walk.
pub(super) fn without_padding(instructions: &[u8], encoding: Encoding) -> Result<&[u8]> {
    let (mut rest, mut end) = (Cursor::new(instructions, 0, encoding), 0);
    while !rest.is_empty() {
        if skip(&mut rest).map_err(|error| error.in_record("call frame instruction"))? != DW_CFA_nop {
            end = rest.offset as usize;
        }
    }
    Ok(&instructions[..end])
}

#[allow(non_upper_case_globals)]
fn skip(rest: &mut Cursor<'_>) -> Result<DwCfa> {
    const PRIMARY: u8 = 0xc0;
    let byte = rest.u8()?;
    let opcode = DwCfa(if byte & PRIMARY == 0 { byte } else { byte & PRIMARY });
    match opcode {
        DW_CFA_set_loc => {
            return Err(ErrorKind::Malformed("DW_CFA_set_loc ties a frame to one address").into());
        }
        DW_CFA_advance_loc1 => _ = rest.take(1)?,
        DW_CFA_advance_loc2 => _ = rest.take(2)?,
        DW_CFA_advance_loc4 => _ = rest.take(4)?,
        DW_CFA_MIPS_advance_loc8 => _ = rest.take(8)?,
        DW_CFA_offset
        | DW_CFA_restore_extended
        | DW_CFA_undefined
        | DW_CFA_same_value
        | DW_CFA_def_cfa_register
        | DW_CFA_def_cfa_offset
        | DW_CFA_GNU_args_size => _ = rest.uleb()?,
        DW_CFA_def_cfa_offset_sf => _ = rest.sleb()?,
        DW_CFA_offset_extended
        | DW_CFA_register
        | DW_CFA_def_cfa
        | DW_CFA_val_offset
        | DW_CFA_GNU_negative_offset_extended => _ = (rest.uleb()?, rest.uleb()?),
        DW_CFA_offset_extended_sf | DW_CFA_def_cfa_sf | DW_CFA_val_offset_sf => {
            _ = (rest.uleb()?, rest.sleb()?)
        }
        DW_CFA_def_cfa_expression => skip_expression(rest)?,
        DW_CFA_expression | DW_CFA_val_expression => _ = (rest.uleb()?, skip_expression(rest)?),
        _ => {}
    }
    Ok(opcode)
}

fn skip_expression(rest: &mut Cursor<'_>) -> Result<()> {
    let size = rest.uleb()?;
    rest.take(size).map(drop)
}
