//! Applying one relocation.

use super::bits::sign_extend;
use super::{Base, Error, Format, Howto, Operand, Result};
use crate::field::{Class, Encoding};
use crate::spec::format::{Limit, Quirk, Update};
use crate::spec::{
    EM_AARCH64, EM_LOONGARCH, EM_MIPS, EM_X86_64, RelocationKind, STT_NOTYPE, SymbolFlags, SymbolKind,
};

/// One relocation, with the addresses that it is computed from.
///
/// ```
/// use elfwright::field::Encoding;
/// use elfwright::reloc::{Error, Fixup};
/// use elfwright::spec::R_AARCH64_CALL26;
///
/// let mut text = [0, 0, 0, 0x94];
/// let call = Fixup { address: 0x1000, target: 0x1040, ..Fixup::new(R_AARCH64_CALL26, Encoding::Le64) };
/// call.apply(&mut text, 0)?;
/// assert_eq!(text, [0x10, 0, 0, 0x94]);
///
/// let far = Fixup { target: 1 << 30, ..call };
/// assert!(matches!(far.apply(&mut text, 0), Err(Error::Overflow { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// The type.
    pub kind: RelocationKind,
    /// The file's class and byte order.
    pub encoding: Encoding,
    /// The address of the place.
    pub address: u64,
    /// The value of the type's [`Operand`]: for most types, the symbol's address.
    pub target: u64,
    /// The addend. That of a REL relocation comes from [`read_addend`](super::read_addend).
    pub addend: i64,
    /// The GOT pointer, for a type whose [`Base`] needs it.
    pub got: u64,
    /// The type of the symbol at `target`. An ARM call changes instruction set only to enter a function.
    pub symbol_kind: SymbolKind,
    /// The flags of the symbol at `target`, from which a PowerPC64 call finds the local entry. A stub has none.
    pub symbol_flags: SymbolFlags,
}

impl Fixup {
    /// A fixup in which every address is zero.
    #[inline]
    pub const fn new(kind: RelocationKind, encoding: Encoding) -> Self {
        let (symbol_kind, symbol_flags) = (STT_NOTYPE, SymbolFlags::empty());
        Self { kind, encoding, address: 0, target: 0, addend: 0, got: 0, symbol_kind, symbol_flags }
    }

    /// What the relocation comes to, before it is cut to fit: the `target` of an [`Operand::Paired`] one.
    pub fn value(&self) -> Result<u64> {
        let howto = self.kind.howto().ok_or(Error::Unsupported)?;
        Ok(self.measure(howto, howto.base))
    }

    /// Computes the value, checks it, and puts it in the place at `offset` in `section`.
    ///
    /// On an error the section is as it was. A hint changes nothing, and nor does padding, which fails while it
    /// has a [surplus](Self::surplus_padding).
    #[inline]
    pub fn apply(&self, section: &mut [u8], offset: u64) -> Result<()> {
        let howto = self.kind.howto().ok_or(Error::Unsupported)?;
        let (format, value) = (&howto.format, self.measure(howto, howto.base.at(section, offset)));
        let start = usize::try_from(offset).ok();
        let place = start.and_then(|start| section.get_mut(start..)).ok_or(Error::OutOfBounds)?;
        match howto.operand {
            Operand::Loader => Err(Error::Unsupported),
            Operand::Padding => self.check_padding(),
            _ if format.is_plain => {
                format.store_plain(place, self.encoding, self.checked(format, value.cast_signed())?)
            }
            _ => self.merge(format, place, value),
        }
    }

    /// How many bytes a linker must delete from the end of this [`Operand::Padding`], at its `address`.
    ///
    /// A relaxing assembler emits the most padding that could be needed, so the code after it is not aligned
    /// until the surplus is gone.
    pub fn surplus_padding(&self) -> Result<u64> {
        let (padding, alignment, most) = self.padding().ok_or(Error::Unencodable(self.addend))?;
        match self.address.wrapping_neg() % alignment {
            needed if needed > most => Ok(padding),
            needed => padding
                .checked_sub(needed)
                .ok_or(Error::Misaligned { value: self.address.cast_signed(), alignment }),
        }
    }

    /// The padding's length, the alignment that it is for, and the most that may be spent on that.
    fn padding(&self) -> Option<(u64, u64, u64)> {
        let addend = u64::try_from(self.addend).ok()?;
        // LoongArch has a second form, with a symbol: the alignment's logarithm, and above it a limit.
        if self.kind.machine() == EM_LOONGARCH && !(addend + 4).is_power_of_two() {
            let alignment = 1u64.checked_shl((addend & 0xff) as u32)?;
            return Some((
                alignment.checked_sub(4)?,
                alignment,
                if addend >> 8 == 0 { u64::MAX } else { addend >> 8 },
            ));
        }
        Some((addend, (addend + 1).next_power_of_two(), u64::MAX))
    }

    #[cold]
    fn check_padding(&self) -> Result<()> {
        match (self.surplus_padding()?, self.padding()) {
            (1.., Some((padding, alignment, _))) => {
                Err(Error::Misaligned { value: self.address.wrapping_add(padding).cast_signed(), alignment })
            }
            _ => Ok(()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn measure(&self, howto: &Howto, base: Base) -> u64 {
        let page = |address: u64| address & !0xfff;
        let end = if howto.adds_addend { self.target.wrapping_add_signed(self.addend) } else { self.target };
        match base {
            Base::Zero => end,
            Base::Place => end.wrapping_sub(self.address),
            Base::AlignedPlace(alignment) => {
                end.wrapping_sub(self.address & u64::from(alignment).wrapping_neg())
            }
            Base::Page => page(end).wrapping_sub(page(self.address)),
            Base::Got | Base::GotIfBased | Base::StaticBase => end.wrapping_sub(self.got),
            Base::GotPage => end.wrapping_sub(page(self.got)),
            Base::SignedPage(back) => {
                let pages =
                    page(end.wrapping_add(0x800)).wrapping_sub(page(self.address.wrapping_sub(back.into())));
                // The low 12 bits and the next 20 each reach the upper half sign-extended, by separate registers.
                pages.wrapping_sub((end & 0x800) << 21).wrapping_add((pages & 0x8000_0000) << 1)
            }
        }
    }

    /// Puts a value among the other bits of its place.
    fn merge(&self, format: &Format, place: &mut [u8], value: u64) -> Result<()> {
        let unit = format.unit.load(place, self.encoding)?;
        let value = match format.update {
            Update::Set | Update::Start => value,
            Update::SetNegated => value.wrapping_neg(),
            Update::Add => format.gather(unit).wrapping_add(value),
            Update::Subtract => format.gather(unit).wrapping_sub(value),
        };
        let (unit, value, alignment) = match format.quirk {
            Quirk::None => (unit, value.cast_signed(), format.alignment()),
            _ => self.adapt(format, unit, self.narrow(value.cast_signed()))?,
        };
        let value = self.checked(format, value)?;
        if value.cast_unsigned() & (alignment - 1) != 0 {
            return Err(Error::Misaligned { value, alignment });
        }
        format.unit.store(place, self.encoding, format.encode(unit, value)?)
    }

    /// The value as the machine sees it, if that is in range.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn checked(&self, format: &Format, value: i64) -> Result<i64> {
        // Where addresses wrap at 32 bits, a field that wide reaches all of them. Only MIPS sign-extends
        // them into a wider one.
        let value = match format.limit {
            _ if !self.wraps() => value,
            Limit::None if format.end_bit > 32 && self.kind.machine() != EM_MIPS => value,
            Limit::Signed(32..) | Limit::Unsigned(32..) | Limit::Either(32..) => {
                return Ok(self.narrow(value));
            }
            _ => self.narrow(value),
        };
        let &Format { min, max, .. } = format;
        if (min..=max).contains(&value) { Ok(value) } else { Err(Error::Overflow { value, min, max }) }
    }

    /// Whether addresses wrap at 32 bits. x32 and AArch64's ILP32 still compute theirs in 64.
    #[inline]
    fn wraps(&self) -> bool {
        self.encoding.class() == Class::Elf32 && !matches!(self.kind.machine(), EM_X86_64 | EM_AARCH64)
    }

    /// A value as the machine sees it.
    #[inline]
    pub(super) fn narrow(&self, value: i64) -> i64 {
        if self.wraps() { sign_extend(value.cast_unsigned(), 32) } else { value }
    }
}

impl Base {
    /// The base of the relocation at `offset` in `section`. Only [`GotIfBased`](Self::GotIfBased) depends on them.
    #[inline]
    pub fn at(self, section: &[u8], offset: u64) -> Self {
        let modrm = || section.get(usize::try_from(offset).ok()?.checked_sub(1)?);
        match self {
            Self::GotIfBased if modrm().is_some_and(|modrm| modrm & 0xc7 == 0x05) => Self::Zero,
            Self::GotIfBased => Self::Got,
            other => other,
        }
    }
}
