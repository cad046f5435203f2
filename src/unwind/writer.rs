//! Writing CIEs and FDEs.

use alloc::vec::Vec;

use gimli::constants::{DW_CFA_def_cfa, DW_CFA_offset};
use hashbrown::HashMap;

use super::frame::{Common, EntryState, Handling};
use super::pointer::distance;
use super::{Frame, Pointer};
use crate::error::{ErrorKind, Result};
use crate::field::{Encoding, Record};
use crate::spec::unwind::{FrameEntry, PointerEncoding};
use crate::spec::{Addr, Word};
use crate::write::emit::{append_sleb, append_uleb, pad};

/// Appends an `.eh_frame` to a buffer. While its frames share one CIE and hold no symbols, it does not allocate.
pub(crate) struct FrameWriter<'w, 'f> {
    bytes: &'w mut Vec<u8>,
    encoding: Encoding,
    /// The address of the buffer's first byte, if addresses are to be stored as distances.
    origin: Option<u64>,
    last_cie: Option<(Cie<'f>, usize)>,
    /// Whether an FDE can use a CIE before the last.
    reuses_cies: bool,
    /// Made when first needed, since most tables have one CIE.
    earlier_cies: Option<HashMap<Cie<'f>, usize>>,
    /// The offsets in the buffer of the 32-bit distances that are left to relocations, with where each leads.
    pub(super) unresolved: Vec<(usize, Pointer)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cie<'f> {
    common: Common<'f>,
    function_encoding: PointerEncoding,
    table_encoding: Option<PointerEncoding>,
}

impl<'w, 'f> FrameWriter<'w, 'f> {
    /// A table that stores addresses as they are, and so can lie anywhere.
    #[inline]
    pub(crate) fn absolute(bytes: &'w mut Vec<u8>, encoding: Encoding) -> Self {
        let (last_cie, earlier_cies, unresolved) = (None, None, Vec::new());
        Self { bytes, encoding, origin: None, last_cie, reuses_cies: true, earlier_cies, unresolved }
    }

    /// Describes `size` bytes of code, and returns the FDE's offset in the buffer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push(&mut self, function: Pointer, size: u64, frame: &Frame<'f>) -> Result<usize> {
        let table = self.bound(frame.exception_table, "the exception table's place")?;
        let function_encoding = self.encoding_of(function);
        let cie = Cie { common: frame.common, function_encoding, table_encoding: table.map(|table| table.1) };
        let cie_offset = self.find_or_write(cie)?;

        let start = self.begin_entry();
        self.pointer(function)?;
        match function_encoding {
            PointerEncoding::ABSOLUTE => Addr { value: size }.append_to(self.bytes, self.encoding)?,
            _ => self.signed_word(size.try_into().unwrap_or(i64::MAX))?,
        }
        self.augmentation_data(|writer| table.map_or(Ok(()), |(table, _)| writer.pointer(table)))?;
        self.bytes.extend_from_slice(frame.instructions);
        self.end_entry(start, start + FrameEntry::CIE_POINTER.offset(self.encoding.class()) - cie_offset)?;
        Ok(start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find_or_write(&mut self, cie: Cie<'f>) -> Result<usize> {
        let known = match &self.last_cie {
            Some((last, offset)) if *last == cie => return Ok(*offset),
            Some((last, offset)) if self.reuses_cies => {
                let earlier = self.earlier_cies.get_or_insert_default();
                earlier.insert(*last, *offset);
                earlier.get(&cie).copied()
            }
            _ => None,
        };
        let offset = known.map_or_else(|| self.write_cie(&cie), Ok)?;
        self.last_cie = Some((cie, offset));
        Ok(offset)
    }

    fn write_cie(&mut self, cie: &Cie<'f>) -> Result<usize> {
        let Common { rules, entry, personality } = &cie.common;
        let personality = self.bound(*personality, "the personality routine's symbol")?;
        let start = self.begin_entry();
        // Only version 3 has room for a large register number, and some linkers read only version 1.
        let small_register = u8::try_from(rules.return_address).ok();
        self.bytes.extend_from_slice(&[if small_register.is_some() { 1 } else { 3 }, b'z']);
        let letters = [
            (b'P', personality.is_some()),
            (b'L', cie.table_encoding.is_some()),
            (b'R', true),
            (b'S', rules.is_signal),
            (b'B', rules.uses_b_key),
            (b'G', rules.is_tagged),
            (0, true),
        ];
        for (letter, is_present) in letters {
            if is_present {
                self.bytes.push(letter);
            }
        }
        append_uleb(self.bytes, rules.code_alignment);
        append_sleb(self.bytes, rules.data_alignment);
        match small_register {
            Some(register) => self.bytes.push(register),
            None => append_uleb(self.bytes, rules.return_address),
        }
        self.augmentation_data(|writer| {
            if let Some((routine, encoding)) = personality {
                writer.bytes.push(encoding.to_byte());
                writer.pointer(routine)?;
            }
            writer.bytes.extend(cie.table_encoding.map(PointerEncoding::to_byte));
            writer.bytes.push(cie.function_encoding.to_byte());
            Ok(())
        })?;
        if let Some(EntryState { stack_pointer, cfa_offset, return_address_offset }) = *entry {
            self.bytes.push(DW_CFA_def_cfa.0);
            append_uleb(self.bytes, stack_pointer.into());
            append_uleb(self.bytes, cfa_offset.unsigned_abs().into());
            if let Some(offset) = return_address_offset {
                let slots = i64::from(offset) / rules.data_alignment;
                self.bytes.extend_from_slice(&[DW_CFA_offset.0 | rules.return_address as u8, slots as u8]);
            }
        }
        self.bytes.extend_from_slice(rules.instructions);
        self.end_entry(start, 0)?;
        Ok(start)
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; FrameEntry::SIZES[0]]);
        start
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_entry(&mut self, start: usize, cie_pointer: usize) -> Result<()> {
        let class = self.encoding.class();
        // `DW_CFA_nop` is zero.
        let size = pad(self.bytes, start, class.word_size());
        let too_large = |_| ErrorKind::Malformed("a frame table cannot hold over 4 GiB");
        let length = (size - FrameEntry::LENGTH.slot(class).size()).try_into().map_err(too_large)?;
        let entry = FrameEntry { length, cie_pointer: cie_pointer.try_into().map_err(too_large)? };
        entry.encode(&mut self.bytes[start..], self.encoding)
    }

    /// Writes a few bytes after their count.
    #[inline]
    fn augmentation_data(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let count = self.bytes.len();
        self.bytes.push(0);
        write(self)?;
        self.bytes[count] = (self.bytes.len() - count - 1) as u8;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bound(&self, handling: Handling, what: &'static str) -> Result<Option<(Pointer, PointerEncoding)>> {
        match handling {
            Handling::None => Ok(None),
            Handling::Direct(pointer) => Ok(Some((pointer, self.encoding_of(pointer)))),
            Handling::Indirect(pointer) => Ok(Some((pointer, self.encoding_of(pointer).indirect()))),
            Handling::Unbound => Err(ErrorKind::Missing(what).into()),
        }
    }

    #[inline]
    fn encoding_of(&self, pointer: Pointer) -> PointerEncoding {
        match (pointer, self.origin) {
            (Pointer::Address(_), None) => PointerEncoding::ABSOLUTE,
            _ => PointerEncoding::PC_RELATIVE,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pointer(&mut self, pointer: Pointer) -> Result<()> {
        let offset = self.bytes.len();
        match (pointer, self.origin) {
            (Pointer::Address(value), None) => Addr { value }.append_to(self.bytes, self.encoding),
            (Pointer::Address(to), Some(origin)) => {
                self.signed_word(distance(origin.wrapping_add(offset as u64), to, self.encoding.class()))
            }
            _ => {
                self.unresolved.push((offset, pointer));
                self.signed_word(0)
            }
        }
    }

    #[inline]
    fn signed_word(&mut self, value: i64) -> Result<()> {
        let too_wide = |_| ErrorKind::TooWide { value: value.cast_unsigned(), bits: 32, signed: true };
        let value = i32::try_from(value).map_err(too_wide)?.cast_unsigned();
        Word { value }.append_to(self.bytes, self.encoding)
    }
}

/// Tables outside objects.
#[cfg(feature = "jit")]
impl<'w> FrameWriter<'w, '_> {
    /// A table that starts at `address` and stores distances.
    #[inline]
    pub(crate) fn relative(bytes: &'w mut Vec<u8>, address: u64, encoding: Encoding) -> Self {
        Self { origin: Some(address.wrapping_sub(bytes.len() as u64)), ..Self::absolute(bytes, encoding) }
    }

    /// A table for this process's unwinder. LLVM's stops at an FDE whose CIE is not the last that it saw.
    pub(crate) fn for_registration(bytes: &'w mut Vec<u8>) -> Self {
        Self { reuses_cies: false, ..Self::absolute(bytes, Encoding::NATIVE) }
    }

    /// Ends the table with a terminator.
    #[inline]
    pub(crate) fn terminate(&mut self) -> Result<()> {
        self.bytes.extend_from_slice(&crate::spec::unwind::EH_FRAME_TERMINATOR);
        match self.unresolved.is_empty() {
            true => Ok(()),
            false => {
                Err(ErrorKind::Malformed("outside an object, a frame can refer only to addresses").into())
            }
        }
    }
}
