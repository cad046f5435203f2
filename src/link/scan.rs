//! Learning from the relocations what the output needs.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::RelocationFault::{self, Invalid, PositionDependent, Preemptible};
use super::error::text;
use super::linker::{CALLER, Form, Linker};
use super::needs::Needs;
use super::sections::Contents;
use super::shortcuts::Distances;
use super::symbols::{Origin, Symbol};
use super::{Error, Result, stubs};
use crate::reloc::{self, Base, Howto, Operand, Role, Slot};
use crate::spec::*;
use crate::write::Relocation;

const UNSUPPORTED: RelocationFault = RelocationFault::Value(reloc::Error::Unsupported);

/// Where a relocation is.
#[derive(Clone, Copy)]
struct Site<'s> {
    unit: usize,
    input: usize,
    is_writable: bool,
    /// The section's bytes, on the machines where a relocation's meaning depends on its instruction.
    code: &'s [u8],
}

/// Whether an s390x relocation is in a `larl`. With that, gcc takes a stub's address as its function's.
#[inline]
fn is_in_larl(code: &[u8], relocation: &Relocation) -> bool {
    let before = || code.get(..relocation.offset as usize).unwrap_or_default();
    relocation.kind == R_390_PLT32DBL && matches!(before(), [.., 0xc0, operation] if operation & 0xf == 0)
}

impl Linker<'_> {
    pub(super) fn scan(&mut self) -> Result<()> {
        self.needs = match self.scan_all() {
            Err(Error::Relocation(error)) if error.fault == PositionDependent && self.may_fix_address() => {
                self.form = Form::Fixed;
                self.scan_all()?
            }
            needs => needs?,
        };
        let is_missing = |&index: &usize| {
            let symbol = &self.symbols[index];
            symbol.origin == Origin::Undefined && symbol.binding != STB_WEAK && !symbol.is_dynamic
        };
        let mut missing: BTreeSet<_> = self.needs.foreign.iter().copied().filter(is_missing).collect();
        missing.extend(self.entry.filter(|&entry| !self.has_address(&self.symbols[entry])));
        let mut names: Vec<_> = missing.into_iter().map(|index| text(self.symbols[index].name)).collect();
        names.sort_unstable();
        if names.is_empty() { Ok(()) } else { Err(Error::Undefined(names)) }
    }

    fn may_fix_address(&self) -> bool {
        self.form == Form::PositionIndependent && !self.options.must_be_position_independent
    }

    fn scan_all(&self) -> Result<Needs> {
        let mut needs = Needs::default();
        let mut distances = self.units.each_ref().map(|unit| Distances::new(self, unit));
        let scanned = self.scan_sections(&mut needs, |unit, relocation| distances[unit].take(relocation));
        if scanned.is_err() || self.scan_distances(&mut needs, &distances).is_err() {
            // Only a scan of every relocation can say which is the first at fault.
            needs = Needs::default();
            self.scan_sections(&mut needs, |_, _| false)?;
        }
        let is_seen = |symbol: &Symbol<'_>| {
            symbol.is_exported || self.form == Form::Placed && symbol.binding != STB_LOCAL
        };
        let exports = self.symbols.iter().enumerate().filter(|(_, symbol)| is_seen(symbol));
        for (index, _) in
            exports.filter(|(_, symbol)| symbol.is_indirect() && stubs::is_dynamic(&self.target))
        {
            needs.add_stub(index);
            needs.canonical.insert(index);
        }
        Ok(needs)
    }

    /// Scans each relocation that `take` leaves.
    fn scan_sections(
        &self,
        needs: &mut Needs,
        mut take: impl FnMut(usize, &Relocation) -> bool,
    ) -> Result<()> {
        for (index, input) in self.sections.inputs.iter().enumerate() {
            let Contents::Section { unit, view } = input.contents else { continue };
            let Some(output) = self.sections.output_of(index).filter(|output| output.is_loaded()) else {
                continue;
            };
            let reads_code =
                matches!(self.target.machine, EM_386 | EM_S390) && view.flags().contains(SHF_EXECINSTR);
            let code = if reads_code { view.contents()? } else { Default::default() };
            let is_writable = output.header.flags.contains(SHF_WRITE);
            let site = Site { unit, input: index, is_writable, code: &code };
            for run in view.relocation_runs() {
                for relocation in run {
                    if is_in_larl(&code, &relocation) || !take(unit, &relocation) {
                        let scanned = self.scan_one(needs, site, &relocation);
                        scanned.map_err(|fault| self.relocation_error(index, &relocation, fault))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn scan_distances(&self, needs: &mut Needs, units: &[Distances]) -> Result<(), RelocationFault> {
        units.iter().enumerate().try_for_each(|(unit, distances)| {
            let nowhere = Site { unit, input: 0, is_writable: false, code: &[] };
            distances
                .waiting(self.target.machine)
                .try_for_each(|distance| self.scan_one(needs, nowhere, &distance))
        })
    }

    #[inline(never)]
    fn scan_one(
        &self,
        needs: &mut Needs,
        site: Site<'_>,
        relocation: &Relocation,
    ) -> Result<(), RelocationFault> {
        let howto = relocation.kind.howto().ok_or(UNSUPPORTED)?;
        if matches!(howto.operand, Operand::Hint | Operand::Padding | Operand::Paired) {
            return Ok(());
        }
        let index = self.subject(howto, self.units[site.unit].symbol(relocation.symbol))?;
        let symbol = &self.symbols[index];
        match symbol.origin {
            Origin::Input(input) if self.sections.is_loaded(input) => {}
            Origin::Input(_) => return Err(Invalid("the symbol is in a section that is not loaded")),
            Origin::Absolute | Origin::Mark(_) => {}
            Origin::Undefined | Origin::Library | Origin::Host => {
                needs.foreign.insert(index);
                if symbol.origin == Origin::Undefined && symbol.binding != STB_WEAK && !symbol.is_dynamic {
                    return Ok(());
                }
            }
        }
        if symbol.is_indirect() {
            self.need_stub(needs, index)?;
            needs.canonical.insert(index);
        }
        if howto.base.is_got() || howto.operand == Operand::Got {
            needs.got_pointer = true;
            needs.keeps_got_pointer |= site.unit == CALLER && howto.operand == Operand::Got;
        }

        let place = (site, relocation.offset);
        match howto.operand {
            _ if howto.base == Base::StaticBase => Err(UNSUPPORTED),
            Operand::Symbol | Operand::Plt if symbol.kind == STT_TLS => {
                Err(Invalid("the symbol is thread-local"))
            }
            // It calls an instruction in front of the GOT, which would have to be executable.
            Operand::Symbol
                if relocation.kind == R_PPC_LOCAL24PC && matches!(symbol.origin, Origin::Mark(_)) =>
            {
                Err(Invalid("it needs an executable GOT: compile with -msecure-plt"))
            }
            Operand::Symbol => self.scan_address(needs, place, howto, index),
            Operand::Plt
                if symbol.origin == Origin::Library
                    && self.form.is_executable()
                    && is_in_larl(site.code, relocation) =>
            {
                self.scan_address(needs, place, howto, index)
            }
            Operand::Plt | Operand::TlsGetAddr if symbol.is_dynamic || symbol.origin == Origin::Host => {
                self.need_stub(needs, index)?;
                self.scan_own_address(needs, place, howto)
            }
            Operand::Plt | Operand::TlsGetAddr if symbol.origin == Origin::Undefined => Ok(()),
            Operand::Plt | Operand::TlsGetAddr => self.scan_address(needs, place, howto, index),
            Operand::Got => self.scan_own_address(needs, place, howto),
            Operand::Slot(slot)
                if !howto.adds_addend && relocation.addend != 0 && slot != Slot::TlsModule =>
            {
                Err(Invalid("a slot holds its symbol's address, with no addend"))
            }
            Operand::Slot(_)
                if self.form.is_movable()
                    && howto.base == Base::GotIfBased
                    && howto.base.at(site.code, relocation.offset) == Base::Zero =>
            {
                Err(PositionDependent)
            }
            Operand::Slot(slot) => {
                let key = self.slot_key(index, slot);
                self.check_slot(key.1, symbol)?;
                needs.add_slot(key);
                self.scan_own_address(needs, place, howto)
            }
            Operand::Size if symbol.is_own() => Ok(()),
            Operand::Size => Err(Invalid("the size of another module's symbol is not known")),
            Operand::DtpOffset => self.check_own_variable(symbol),
            Operand::TpOffset | Operand::NegatedTpOffset | Operand::Module if self.form.is_library() => {
                Err(PositionDependent)
            }
            Operand::TpOffset | Operand::NegatedTpOffset | Operand::Module => self.check_own_variable(symbol),
            Operand::Loader | Operand::Hint | Operand::Padding | Operand::Paired => Err(UNSUPPORTED),
        }
    }

    /// The symbol that a relocation leads to, which for one kind is not the one that it names.
    #[inline]
    pub(super) fn subject(&self, howto: &Howto, named: usize) -> Result<usize, RelocationFault> {
        match howto.operand {
            Operand::TlsGetAddr => {
                self.find_symbol("__tls_get_addr").ok_or(Invalid("it needs __tls_get_addr"))
            }
            _ => Ok(named),
        }
    }

    #[inline]
    pub(super) fn slot_key(&self, symbol: usize, slot: Slot) -> (usize, Slot) {
        match slot {
            Slot::TlsModule => (0, slot),
            Slot::Address if self.target.machine == EM_LOONGARCH && self.symbols[symbol].kind == STT_TLS => {
                (symbol, Slot::TlsIndex)
            }
            _ => (symbol, slot),
        }
    }

    /// Whether the loader, and not the link, puts a symbol's address in a place.
    #[inline]
    pub(super) fn is_left_to_loader(&self, symbol: &Symbol<'_>, howto: &Howto, is_writable: bool) -> bool {
        symbol.is_dynamic && is_writable && self.is_pointer(howto)
    }

    #[inline]
    fn is_pointer(&self, howto: &Howto) -> bool {
        howto.base == Base::Zero && howto.format.is_address(self.target.class())
    }

    fn need_stub(&self, needs: &mut Needs, symbol: usize) -> Result<(), RelocationFault> {
        stubs::platform(&self.target).ok_or(Invalid("this target has no stubs for indirect functions"))?;
        needs.add_stub(symbol);
        Ok(())
    }

    /// A reference to the symbol itself.
    #[inline]
    fn scan_address(
        &self,
        needs: &mut Needs,
        place @ (site, offset): (Site<'_>, u64),
        howto: &Howto,
        index: usize,
    ) -> Result<(), RelocationFault> {
        let symbol = &self.symbols[index];
        if self.is_left_to_loader(symbol, howto, site.is_writable) {
            needs.ask_loader(
                site.input,
                self.sections.inputs[site.input].cuts.map(offset),
                Role::Absolute,
                index,
            );
            return Ok(());
        }
        match symbol.origin {
            // A function still works if its library alone knows it by this address. A variable would be two.
            Origin::Input(input) if symbol.is_dynamic && !howto.format.is_distance_part() => {
                if !self
                    .sections
                    .output_of(input)
                    .is_some_and(|output| output.header.flags.contains(SHF_EXECINSTR))
                {
                    return Err(if howto.base == Base::Zero { PositionDependent } else { Preemptible });
                } else if symbol.kind == STT_GNU_IFUNC {
                    return Err(PositionDependent);
                }
            }
            Origin::Input(_) | Origin::Mark(_) => {}
            Origin::Library | Origin::Undefined if symbol.is_dynamic && self.form.is_library() => {
                return Err(PositionDependent);
            }
            Origin::Library => self.bring_in(needs, howto, index)?,
            Origin::Undefined if symbol.binding != STB_WEAK => {
                return Err(Invalid(
                    "no library defines the symbol, so it can be reached only through the GOT",
                ));
            }
            Origin::Absolute | Origin::Undefined | Origin::Host => {
                let moves = self.form.is_movable() && howto.base != Base::Zero;
                return if moves { Err(PositionDependent) } else { Ok(()) };
            }
        }
        self.scan_own_address(needs, place, howto)
    }

    /// Gives a library's symbol an address in the executable.
    fn bring_in(&self, needs: &mut Needs, howto: &Howto, index: usize) -> Result<(), RelocationFault> {
        let definition = self.imports[&index].definition;
        if definition.visibility == STV_PROTECTED {
            return Err(Invalid("the symbol is protected in its library: compile with -fPIC"));
        } else if howto.format.is_distance_part() {
            return Err(Invalid("the distance to another module's symbol is not known"));
        } else if self.symbols[index].kind == STT_FUNC {
            needs.add_stub(index);
            needs.canonical.insert(index);
        } else if definition.size == 0 {
            return Err(Invalid("the symbol has no size in its library, so it cannot be copied"));
        } else {
            needs.copies.insert(index);
        }
        Ok(())
    }

    /// A reference to something in the output.
    #[inline]
    fn scan_own_address(
        &self,
        needs: &mut Needs,
        (site, offset): (Site<'_>, u64),
        howto: &Howto,
    ) -> Result<(), RelocationFault> {
        if howto.base != Base::Zero || howto.format.is_page_offset() || howto.format.is_distance_part() {
            return Ok(());
        } else if !self.form.is_movable() {
            needs.low_address |= howto.format.range().is_some_and(|range| *range.end() <= u32::MAX.into());
        } else if site.is_writable && self.is_pointer(howto) {
            needs.ask_loader(
                site.input,
                self.sections.inputs[site.input].cuts.map(offset),
                Role::Relative,
                0,
            );
        } else {
            return Err(PositionDependent);
        }
        Ok(())
    }

    fn check_slot(&self, slot: Slot, symbol: &Symbol<'_>) -> Result<(), RelocationFault> {
        match slot {
            // x32's slots are wider than its addresses.
            _ if self.target.machine == EM_X86_64 && self.word_size() == 4 => Err(UNSUPPORTED),
            Slot::Address if symbol.kind == STT_TLS => Err(Invalid("the symbol is thread-local")),
            Slot::Address => Ok(()),
            Slot::Page | Slot::PageIfLocal => Err(UNSUPPORTED),
            Slot::NegatedTpOffset if symbol.is_dynamic || self.form.is_library() => Err(UNSUPPORTED),
            Slot::TlsDescriptor if stubs::descriptor_function(&self.target).is_none() => Err(UNSUPPORTED),
            _ => self.check_has_threads(),
        }
    }

    fn check_own_variable(&self, symbol: &Symbol<'_>) -> Result<(), RelocationFault> {
        match symbol.origin {
            Origin::Library => {
                Err(Invalid("the variable is a library's: compile it as extern, or with -fPIC"))
            }
            _ => self.check_has_threads(),
        }
    }

    fn check_has_threads(&self) -> Result<(), RelocationFault> {
        match self.form {
            Form::Placed => Err(Invalid("code that is loaded from memory cannot use thread-local variables")),
            _ => reloc::TlsLayout::of(self.target.machine, self.target.class()).map(drop).ok_or(UNSUPPORTED),
        }
    }
}
