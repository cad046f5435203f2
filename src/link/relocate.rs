//! Applying the relocations of an input.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::error::text;
use super::linker::Linker;
use super::sections::Contents;
use super::shortcuts::Destinations;
use super::symbols::{Origin, Symbol};
use super::{Error, RelocationError, RelocationFault, Result};
use crate::reloc::{self, Base, Fixup, Operand};
use crate::spec::*;
use crate::write::{Location, Relocation, SectionView};

/// The input whose relocations are being applied.
#[derive(Clone, Copy)]
struct Site {
    input: usize,
    unit: usize,
    flags: SectionFlags,
}

/// The relocations of a RISC-V section that come in halves.
#[derive(Default)]
struct Halves {
    /// The address and value of each that may be the first of a pair.
    high: Vec<(u64, u64)>,
    /// Each second one, which names the first by its label.
    low: Vec<Relocation>,
}

impl Linker<'_> {
    #[inline(never)]
    pub(super) fn relocate(
        &self,
        input: usize,
        unit: usize,
        section: SectionView<'_>,
        destinations: &Destinations,
        bytes: &mut [u8],
    ) -> Result<()> {
        let flags = self.sections.output_of(input).map_or(section.flags(), |output| output.header.flags);
        let (site, mut halves) = (Site { input, unit, flags }, Halves::default());
        let source = (&self.units[unit], destinations);
        let place = (self.sections.inputs[input].address, flags.contains(SHF_ALLOC));
        for run in section.relocation_runs() {
            for relocation in run {
                let shortcut = self.shortcut(source, place, &relocation);
                if shortcut.is_none_or(|fixup| fixup.apply(bytes, relocation.offset).is_err()) {
                    self.apply_in_full(site, relocation, bytes, &mut halves)?;
                }
            }
        }
        halves.high.sort_unstable();
        halves.low.iter().try_for_each(|relocation| {
            let applied = self.apply_low_half(site, relocation, bytes, &halves.high);
            applied.map_err(|fault| self.relocation_error(input, relocation, fault))
        })
    }

    /// A fixup that lacks only its target.
    #[inline]
    pub(super) fn fixup_at(&self, address: u64, relocation: &Relocation) -> Fixup {
        let blank = Fixup::new(relocation.kind, self.target.encoding);
        Fixup { address, addend: relocation.addend, got: self.got.pointer, ..blank }
    }

    /// A relocation's offset in what is left of its input, and a fixup that leads to its symbol.
    #[inline]
    fn fixup(&self, site: Site, relocation: &Relocation, symbol: &Symbol<'_>) -> (u64, Fixup) {
        let input = &self.sections.inputs[site.input];
        let offset = input.cuts.map(relocation.offset);
        let addend = match symbol.origin {
            Origin::Input(section) if symbol.kind == STT_SECTION && relocation.addend > 0 => {
                self.sections.inputs[section].cuts.map(relocation.addend.cast_unsigned()).cast_signed()
            }
            _ => relocation.addend,
        };
        let placed = self.fixup_at(input.address.wrapping_add(offset), relocation);
        let &Symbol { address: target, kind: symbol_kind, other: symbol_flags, .. } = symbol;
        (offset, Fixup { target, addend, symbol_kind, symbol_flags, ..placed })
    }

    #[inline(never)]
    fn apply_in_full(
        &self,
        site: Site,
        relocation: Relocation,
        bytes: &mut [u8],
        halves: &mut Halves,
    ) -> Result<()> {
        let applied = self.apply(site, &relocation, bytes, halves);
        applied.map_err(|fault| self.relocation_error(site.input, &relocation, fault))
    }

    fn apply(
        &self,
        site: Site,
        relocation: &Relocation,
        bytes: &mut [u8],
        halves: &mut Halves,
    ) -> Result<(), RelocationFault> {
        let howto = relocation.kind.howto().ok_or(reloc::Error::Unsupported)?;
        let index = self.subject(howto, self.units[site.unit].symbol(relocation.symbol))?;
        let symbol = &self.symbols[index];
        let (offset, mut fixup) = self.fixup(site, relocation, symbol);
        let is_loaded = site.flags.contains(SHF_ALLOC);
        fixup.target = match howto.operand {
            Operand::Hint | Operand::Padding => return Ok(()),
            Operand::Paired => {
                halves.low.push(*relocation);
                return Ok(());
            }
            Operand::Symbol | Operand::Plt if !is_loaded => self.own_address(symbol),
            Operand::Symbol if self.is_left_to_loader(symbol, howto, site.flags.contains(SHF_WRITE)) => 0,
            Operand::Symbol => symbol.address,
            Operand::Plt | Operand::TlsGetAddr => return self.apply_call(site, index, fixup, bytes, offset),
            Operand::Slot(slot) => self.slot_address(index, slot).ok_or(reloc::Error::Unsupported)?,
            Operand::Got => self.got.pointer,
            Operand::Size => symbol.size,
            Operand::TpOffset => self.tp_offset(symbol),
            Operand::NegatedTpOffset => self.tp_offset(symbol).wrapping_neg(),
            Operand::DtpOffset => self.dtp_offset(symbol),
            Operand::Module => 1,
            Operand::Loader => return Err(reloc::Error::Unsupported.into()),
        };
        if self.target.machine == EM_RISCV && howto.base == Base::Place {
            halves.high.push((fixup.address, fixup.value()?));
        }
        Ok(fixup.apply(bytes, offset)?)
    }

    #[inline]
    fn apply_call(
        &self,
        site: Site,
        index: usize,
        mut call: Fixup,
        bytes: &mut [u8],
        offset: u64,
    ) -> Result<(), RelocationFault> {
        let symbol = &self.symbols[index];
        let stub = || {
            let target = self.stub_address(index)?;
            Some(Fixup { target, symbol_kind: STT_FUNC, symbol_flags: SymbolFlags::empty(), ..call })
        };
        match symbol.origin {
            _ if symbol.is_dynamic => {
                return Ok(stub().ok_or(reloc::Error::Unsupported)?.apply(bytes, offset)?);
            }
            Origin::Undefined => return Ok(self.call_nothing(call, bytes, offset)?),
            Origin::Host if call.apply(bytes, offset).is_ok() => return Ok(()),
            Origin::Host => return Ok(stub().ok_or(reloc::Error::Unsupported)?.apply(bytes, offset)?),
            Origin::Input(input) if !self.descriptors.is_empty() => {
                if let Some(&(code, addend)) =
                    self.descriptors.get(&(input, symbol.value.wrapping_add_signed(call.addend)))
                {
                    (call.target, call.addend) = (self.symbols[code].address, addend);
                }
            }
            _ => {}
        }
        Ok(call.apply(bytes, offset).or_else(|error| {
            self.through_veneer(site.input, index, call).ok_or(error)?.apply(bytes, offset)
        })?)
    }

    /// A call to a weak function that is not there. ARM's ABIs skip it, and elsewhere code tests for it first.
    #[cold]
    fn call_nothing(&self, call: Fixup, bytes: &mut [u8], offset: u64) -> Result<(), reloc::Error> {
        let next = Fixup { target: call.address.wrapping_add(4), symbol_kind: STT_NOTYPE, ..call };
        match self.target.machine {
            EM_ARM | EM_AARCH64 => next.apply(bytes, offset),
            _ => call.apply(bytes, offset).or_else(|_| next.apply(bytes, offset)),
        }
    }

    fn apply_low_half(
        &self,
        site: Site,
        relocation: &Relocation,
        bytes: &mut [u8],
        high: &[(u64, u64)],
    ) -> Result<(), RelocationFault> {
        let label = &self.symbols[self.units[site.unit].symbol(relocation.symbol)];
        let (offset, fixup) = self.fixup(site, relocation, label);
        // With a section's symbol, the addend is part of the label.
        let (skip, addend) = if label.kind == STT_SECTION { (fixup.addend, 0) } else { (0, fixup.addend) };
        let found =
            high.binary_search_by_key(&label.address.wrapping_add_signed(skip), |&(address, _)| address);
        let found =
            found.map_err(|_| RelocationFault::Invalid("its label has no high half in the same section"))?;
        Ok(Fixup { target: high[found].1, addend, ..fixup }.apply(bytes, offset)?)
    }

    #[cold]
    pub(super) fn relocation_error(
        &self,
        input: usize,
        relocation: &Relocation,
        fault: RelocationFault,
    ) -> Error {
        let Contents::Section { unit, view: section } = self.sections.inputs[input].contents else {
            unreachable!("only an object's sections have relocations")
        };
        let (object, offset) = (self.units[unit].object, relocation.offset);
        let symbol = relocation.symbol.map(|id| object.symbol(id)).map(|symbol| match symbol.location() {
            Location::Section(section) if symbol.kind() == STT_SECTION => object.section(section).name(),
            _ => symbol.name(),
        });
        let within = object.symbols().find(|symbol| {
            symbol.location() == Location::Section(section.id())
                && offset.wrapping_sub(symbol.value()) < symbol.size()
        });
        Error::Relocation(Box::new(RelocationError {
            kind: relocation.kind,
            symbol: text(symbol.as_deref().unwrap_or_default()),
            section: text(&section.name()),
            offset,
            within: within.map(|symbol| text(&symbol.name())),
            fault,
        }))
    }
}
