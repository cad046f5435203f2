//! The packed formats of relocations: RELR (gABI, "Relocation"), LLVM's CREL and Android's APS2.

use super::cursor::Cursor;
use super::relocation_iter::{Entry, Shape};
use super::{Budget, RelocationFormat};
use crate::error::{ErrorKind, Result};
use crate::field::{Class, Record};
use crate::spec::*;

/// Expands a packed table, in which each relocation is a change to the one before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unpacker<'a> {
    rest: Cursor<'a>,
    shape: Shape,
    /// The relocations that the table's header promises and that are still to come.
    left: u64,
    offset: u64,
    addend: i64,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// `offset` is the place after those that the bitmap covers, and `base` that of its lowest bit.
    Relr {
        bitmap: u64,
        base: u64,
    },
    CrelStart,
    Crel {
        shift: u32,
        sym: u32,
        code: u32,
    },
    AndroidStart {
        file_size: u64,
    },
    Android(AndroidGroup),
}

/// A run of relocations that have some fields in common.
#[derive(Clone, Copy, Debug, Default)]
struct AndroidGroup {
    left: u64,
    flags: u64,
    stride: i64,
    info: i64,
}

impl<'a> Unpacker<'a> {
    /// There is none for a table of plain records.
    #[inline]
    pub fn new(format: RelocationFormat, rest: Cursor<'a>, shape: Shape, file_size: u64) -> Option<Self> {
        let state = match format {
            RelocationFormat::Rel | RelocationFormat::Rela => return None,
            RelocationFormat::Relr => State::Relr { bitmap: 0, base: 0 },
            RelocationFormat::Crel => State::CrelStart,
            RelocationFormat::AndroidRel | RelocationFormat::AndroidRela => State::AndroidStart { file_size },
        };
        Some(Self { rest, shape, left: 0, offset: 0, addend: 0, state })
    }

    /// The next relocation, and the file offset of what encodes it.
    pub fn next(&mut self) -> Result<Option<(Entry, u64)>> {
        let start = self.rest.offset;
        let entry = match self.state {
            State::Relr { bitmap, base } => return self.next_relr(bitmap, base),
            State::CrelStart => return self.start_crel().and_then(|()| self.next()),
            State::AndroidStart { file_size } => {
                return self.start_android(file_size).and_then(|()| self.next());
            }
            _ if self.left == 0 => return Ok(None),
            State::Crel { shift, sym, code } => self.next_crel(shift, sym, code)?,
            State::Android(group) => self.next_android(group)?,
        };
        self.left -= 1;
        Ok(Some((entry, start)))
    }

    fn class(&self) -> Class {
        self.shape.encoding.class()
    }

    /// The addend so far. Sums wrap at the class's width.
    fn addend(&self) -> Option<i64> {
        self.shape.has_addend.then(|| self.class().pick([(self.addend as i32).into(), self.addend]))
    }

    fn next_relr(&mut self, mut bitmap: u64, mut base: u64) -> Result<Option<(Entry, u64)>> {
        let (class, machine) = (self.class(), self.shape.machine);
        let word_size = class.word_size() as u64;
        while bitmap == 0 {
            if self.rest.is_empty() {
                return Ok(None);
            }
            let word = self.rest.word(class)?;
            let places;
            (bitmap, base, places) =
                if word & 1 == 0 { (1, word, 1) } else { (word >> 1, self.offset, word_size * 8 - 1) };
            self.offset = base.wrapping_add(places * word_size);
        }
        self.state = State::Relr { bitmap: bitmap & (bitmap - 1), base };
        let offset = base.wrapping_add(u64::from(bitmap.trailing_zeros()) * word_size) & class.max_address();
        let kind = RelocationKind::relative(machine, class)
            .ok_or(ErrorKind::Unsupported { what: "RELR on machine", value: machine.0.into() })?;
        Ok(Some((
            Entry { offset, kind, sym: 0, ssym: 0, addend: None },
            self.rest.offset.wrapping_sub(word_size),
        )))
    }

    fn start_crel(&mut self) -> Result<()> {
        let header = CrelHeader::decode(&self.rest.uleb()?.to_le_bytes(), crate::field::Encoding::Le64)?;
        (self.left, self.shape.has_addend) = (header.count, header.has_addends);
        self.state = State::Crel { shift: header.shift.into(), sym: 0, code: 0 };
        Ok(())
    }

    fn next_crel(&mut self, shift: u32, mut sym: u32, mut code: u32) -> Result<Entry> {
        // The first number can have over 64 bits: the offset's change, above a flag for each other field.
        let flag_bits = if self.shape.has_addend { 3 } else { 2 };
        let first = self.rest.u8()?;
        let high = if first & 0x80 == 0 { 0 } else { self.rest.uleb()? };
        self.offset =
            self.offset.wrapping_add(u64::from(first & 0x7f) >> flag_bits | high << (7 - flag_bits));
        let mut change =
            |bit: u32| if bit < flag_bits && first >> bit & 1 != 0 { self.rest.sleb() } else { Ok(0) };
        sym = sym.wrapping_add(change(0)? as u32);
        code = code.wrapping_add(change(1)? as u32);
        self.addend = self.addend.wrapping_add(change(2)?);
        self.state = State::Crel { shift, sym, code };

        let (code, ssym) =
            if self.shape.is_mips64 { (code & 0xff_ffff, (code >> 24) as u8) } else { (code, 0) };
        let kind = RelocationKind::new(self.shape.machine, code);
        let offset = self.offset << shift & self.class().max_address();
        Ok(Entry { offset, kind, sym, ssym, addend: self.addend() })
    }

    fn start_android(&mut self, file_size: u64) -> Result<()> {
        self.left = android_count(&mut self.rest, file_size)?;
        self.offset = self.rest.sleb()?.cast_unsigned();
        self.state = State::Android(AndroidGroup::default());
        Ok(())
    }

    fn next_android(&mut self, mut group: AndroidGroup) -> Result<Entry> {
        while group.left == 0 {
            (group.left, group.flags) =
                (self.rest.sleb()?.cast_unsigned(), self.rest.sleb()?.cast_unsigned());
            if group.left > self.left {
                return Err(self
                    .rest
                    .error(ErrorKind::Malformed("a group has more relocations than its table")));
            }
            self.read_android_fields(&mut group, true)?;
        }
        self.read_android_fields(&mut group, false)?;
        self.state = State::Android(AndroidGroup { left: group.left - 1, ..group });
        self.offset = self.offset.wrapping_add_signed(group.stride);

        // `r_info` is split as in the record that was packed.
        let (class, mut record) = (self.class(), [0; Rel::SIZES[1]]);
        for (word, value) in
            record.chunks_mut(class.word_size()).zip([self.offset, group.info.cast_unsigned()])
        {
            Addr { value: value & class.max_address() }.encode(word, self.shape.encoding)?;
        }
        let entry = Shape { has_addend: false, ..self.shape }.take(&mut record.as_slice());
        Ok(Entry { addend: self.addend(), ..entry.ok_or(ErrorKind::Missing("a relocation"))? })
    }

    /// Reads the fields that the group shares, or those that each relocation has for itself.
    fn read_android_fields(&mut self, group: &mut AndroidGroup, shared: bool) -> Result<()> {
        let flags = group.flags;
        let is_here = |flag| (flags & flag != 0) == shared;
        if is_here(RELOCATION_GROUPED_BY_OFFSET_DELTA_FLAG) {
            group.stride = self.rest.sleb()?;
        }
        if is_here(RELOCATION_GROUPED_BY_INFO_FLAG) {
            group.info = self.rest.sleb()?;
        }
        if flags & RELOCATION_GROUP_HAS_ADDEND_FLAG == 0 {
            self.addend = 0;
        } else if is_here(RELOCATION_GROUPED_BY_ADDEND_FLAG) {
            self.addend = self.addend.wrapping_add(self.rest.sleb()?);
        }
        Ok(())
    }
}

/// A group can stand for any number of relocations, but each needs a place of its own.
pub(super) fn android_budget(file_size: u64) -> Budget {
    Budget::new("the number of packed relocations", file_size)
}

/// Reads the start of an Android table, which says how many relocations it has.
pub(super) fn android_count(table: &mut Cursor<'_>, file_size: u64) -> Result<u64> {
    let start = *table;
    if table.take(ANDROID_PACKED_MAGIC.len() as u64)?.rest != ANDROID_PACKED_MAGIC {
        return Err(
            start.error(ErrorKind::WrongFormat { expected: "a table of Android's packed relocations" })
        );
    }
    let count = table.sleb()?.cast_unsigned();
    android_budget(file_size).spend(count).map(|()| count).map_err(|cause| start.error(cause))
}
