//! Small tables that settle the commonest relocations.
//!
//! Relocations name symbols in no order, and a large object's symbols do not fit in cache. These tables hold a few
//! bytes for each, by its id. What they do not settle takes the general path, which alone reports errors.

use alloc::vec::Vec;

use super::linker::{Linker, Unit};
use crate::reloc::{Fixup, Howto, Operand};
use crate::spec::*;
use crate::write::{Relocation, SymbolId};

/// The distances to a unit's symbols. What one needs does not depend on its place, so each is scanned once for its
/// symbol and type, and in the order of the symbols.
pub(super) struct Distances(Vec<Referent>);

#[derive(Clone, Copy)]
struct Referent {
    /// Whether it is simply a place in loaded memory.
    is_plain: bool,
    /// The type of the first distance to it that may need something. No distance has type 0.
    code: u16,
}

impl Distances {
    pub(super) fn new(linker: &Linker<'_>, unit: &Unit<'_>) -> Self {
        let referent = |&index: &u32| {
            let input = linker.symbols[index as usize].plain_input();
            Referent { is_plain: input.is_some_and(|input| linker.sections.is_loaded(input)), code: 0 }
        };
        Self(unit.symbols.iter().map(referent).collect())
    }

    /// Takes a relocation if it needs nothing, or nothing more than one that is [waiting](Self::waiting).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn take(&mut self, relocation: &Relocation) -> bool {
        let distance = relocation.kind.howto().filter(|howto| howto.base.is_place() && howto.adds_addend);
        let (Some(howto), Some(symbol), Ok(code)) =
            (distance, relocation.symbol, u16::try_from(relocation.kind.code().0))
        else {
            return false;
        };
        let referent = &mut self.0[symbol.index()];
        if matches!(howto.operand, Operand::Symbol | Operand::Plt) && referent.is_plain {
            return true;
        }
        referent.code = if referent.code == 0 { code } else { referent.code };
        referent.code == code
    }

    /// A relocation with no place for each distance that is still to be scanned.
    pub(super) fn waiting(&self, machine: Machine) -> impl Iterator<Item = Relocation> {
        let waiting = self.0.iter().enumerate().filter(|(_, referent)| referent.code != 0);
        waiting.map(move |(index, referent)| {
            let kind = RelocationKind::new(machine, referent.code.into());
            Relocation { offset: 0, kind, symbol: Some(SymbolId::known(index)), addend: 0 }
        })
    }
}

/// What a symbol's entry in [`Destinations`] is the address of.
#[derive(Clone, Copy)]
enum Reach {
    Itself,
    Stub,
    Nothing,
}

/// Where references to a unit's symbols lead, once the output is laid out.
#[derive(Default)]
pub(super) struct Destinations {
    reaches: Vec<Reach>,
    addresses: Vec<u64>,
}

impl Destinations {
    pub(super) fn new(linker: &Linker<'_>, unit: &Unit<'_>) -> Self {
        // On these a relocation may depend on padding, on another relocation, or on its symbol's type and flags.
        if matches!(linker.target.machine, EM_RISCV | EM_LOONGARCH | EM_ARM | EM_PPC64) {
            return Self::default();
        }
        let destination = |&index: &u32| {
            let symbol = &linker.symbols[index as usize];
            match linker.stub_address(index as usize) {
                Some(stub) if symbol.is_dynamic => (Reach::Stub, stub),
                _ if symbol.plain_input().is_some() => (Reach::Itself, symbol.address),
                _ => (Reach::Nothing, 0),
            }
        };
        let (reaches, addresses) = unit.symbols.iter().map(destination).unzip();
        Self { reaches, addresses }
    }
}

impl Linker<'_> {
    /// The fixup for a relocation of an input at `start`, if it simply leads to a place, a stub or a slot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shortcut(
        &self,
        (unit, destinations): (&Unit<'_>, &Destinations),
        (start, is_loaded): (u64, bool),
        relocation: &Relocation,
    ) -> Option<Fixup> {
        let (id, &Howto { operand, .. }) = (relocation.symbol?.index(), relocation.kind.howto()?);
        let target = match (operand, destinations.reaches.get(id)?) {
            (Operand::Symbol | Operand::Plt, Reach::Itself) => destinations.addresses[id],
            (Operand::Plt, Reach::Stub) if is_loaded => destinations.addresses[id],
            (Operand::Slot(slot), _) => self.slot_address(unit.symbol(relocation.symbol), slot)?,
            _ => return None,
        };
        Some(Fixup { target, ..self.fixup_at(start.wrapping_add(relocation.offset), relocation) })
    }
}
