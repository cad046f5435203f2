//! Adding relocations, and checking each against its place and its symbol.

use alloc::string::ToString;

use super::{
    Error, ErrorKind, Item, Location, Object, Place, Reference, Result, SectionId, Symbol, SymbolId,
};
use crate::field::{Class, Name};
use crate::reloc;
use crate::spec::*;
use crate::target::{Addends, Step};

/// A relocation of an [`Object`]. It holds its addend, whether or not the file will.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// The place's offset in its section.
    pub offset: u64,
    /// What to compute.
    pub kind: RelocationKind,
    /// The symbol, which markers such as `R_RISCV_RELAX` lack.
    pub symbol: Option<SymbolId>,
    /// What to add to the symbol's value.
    pub addend: i64,
}

/// A [`Relocation`] without its machine, which makes it a quarter smaller.
#[derive(Clone, Copy, Debug)]
pub(super) struct RelocationEntry {
    pub offset: u64,
    pub addend: i64,
    pub symbol: Option<SymbolId>,
    pub code: RelocationCode,
}

impl RelocationEntry {
    #[inline]
    pub(super) fn new(offset: u64, kind: RelocationKind, symbol: Option<SymbolId>, addend: i64) -> Self {
        Self { offset, addend, symbol, code: kind.code() }
    }

    #[inline]
    pub(super) fn on(&self, machine: Machine) -> Relocation {
        let Self { offset, addend, symbol, code } = *self;
        Relocation { offset, kind: RelocationKind::new(machine, code.0), symbol, addend }
    }
}

/// A type that has passed its checks with these addends, and that takes any symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct RecentKind {
    kind: RelocationKind,
    size: u8,
    least: i64,
    most: i64,
}

/// The types used last, by the low bits of their numbers. A compiler uses a few, very often.
pub(super) type RecentKinds = [RecentKind; RecentKind::SLOTS];

impl RecentKind {
    pub(super) const SLOTS: usize = 16;
    /// No addend lies between its bounds.
    pub(super) const NONE: Self = Self { kind: R_X86_64_NONE, size: 0, least: 1, most: 0 };

    #[inline]
    fn slot(kind: RelocationKind) -> usize {
        kind.code().0 as usize % Self::SLOTS
    }
}

/// A relocation that has passed its checks.
struct Checked {
    section: SectionId,
    entry: RelocationEntry,
    is_tls: bool,
}

impl Object<'_> {
    /// Asks the linker to fill in a place from a symbol and an addend.
    ///
    /// `reference` is an exact type such as `R_X86_64_PLT32`, or a portable [`Reference`]. `symbol` is `None`
    /// for the few types that take none. On REL targets the addend is stored in the place, over whatever the
    /// field held. Relocations are written in the order they were added.
    #[inline]
    pub fn relocate(
        &mut self,
        place: Place,
        reference: impl Into<Reference>,
        symbol: impl Into<Option<SymbolId>>,
        addend: i64,
    ) -> Result<()> {
        let (reference, symbol) = (reference.into(), symbol.into());
        match reference {
            Reference::Exact(kind) => self.relocate_exactly(place, kind, symbol, addend),
            _ => self.relocate_portably(place, reference, symbol, addend),
        }
    }

    #[inline]
    fn relocate_exactly(
        &mut self,
        place: Place,
        kind: RelocationKind,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<()> {
        self.add_relocation(place, kind, symbol, addend)
    }

    /// The importer's one loop has this inlined, which would be too much code at each call of a compiler.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn add_relocation(
        &mut self,
        place: Place,
        kind: RelocationKind,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<()> {
        match self.add_if_easy(place, kind, symbol, addend) {
            Some(()) => Ok(()),
            None => self.add_with_care(place, kind.into(), symbol, addend),
        }
    }

    fn relocate_portably(
        &mut self,
        place: Place,
        reference: Reference,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<()> {
        let mut add_if_easy = || {
            let &[Step { kind, offset, bias, .. }] = self.target.steps(reference) else { return None };
            let is_plain = !matches!(kind.machine(), EM_ARM | EM_SPARC | EM_MIPS)
                && (reference != Reference::Got || addend == 0)
                && self.symbols.entries.get(symbol?.index())?.kind != STT_TLS;
            let addend = addend.checked_add(bias.into()).filter(|_| is_plain)?;
            self.add_if_easy(place.at(offset.into()), kind, symbol, addend)
        };
        add_if_easy().map_or_else(|| self.add_with_care(place, reference, symbol, addend), Ok)
    }

    /// Adds a relocation of a recent type, if it is right and changes nothing else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_if_easy(
        &mut self,
        place: Place,
        kind: RelocationKind,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Option<()> {
        let recent = &self.recent_kinds[RecentKind::slot(kind)];
        if recent.kind != kind
            || !(recent.least..=recent.most).contains(&addend)
            || symbol.is_some_and(|symbol| symbol.index() >= self.symbols.entries.len())
        {
            return None;
        }
        let (section, offset) = self.locate_span(place, recent.size.into()).ok()?;
        let section = &mut self.sections[section.index()];
        if section.header.kind == SHT_NOBITS || section.header.flags.contains(SHF_MERGE) || section.is_movable
        {
            return None;
        }
        self.relocations
            .push(&mut section.relocations, RelocationEntry::new(offset, kind, symbol, addend))
            .ok()
    }

    /// Makes every check, and alone reports errors.
    #[inline(never)]
    fn add_with_care(
        &mut self,
        place: Place,
        reference: Reference,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<()> {
        let added = match reference {
            Reference::Exact(kind) => self
                .check_relocation(place, kind, symbol, addend)
                .and_then(|checked| self.add_checked(checked)),
            _ => self.add_steps(place, reference, symbol, addend),
        };
        added.map_err(|cause| self.relocation_error(place, reference, cause))
    }

    fn add_steps(
        &mut self,
        place: Place,
        reference: Reference,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<(), ErrorKind> {
        let Some(id) = symbol else { return Err(ErrorKind::Invalid("a portable reference needs a symbol")) };
        if reference == Reference::Got && addend != 0 {
            return Err(ErrorKind::Invalid("a GOT entry holds the symbol's address, with no addend"));
        }
        let (steps, referent) = (self.target.steps(reference), self.symbols.get(id)?);
        if referent.kind == STT_TLS && self.is_loaded(place)? {
            return Err(ErrorKind::ThreadLocalMismatch);
        } else if matches!(steps, [Step { kind: R_MIPS_GOT16, .. }]) && referent.binding == STB_LOCAL {
            return Err(ErrorKind::Invalid("in o32 the GOT holds only the page of a local symbol"));
        }
        let mut check = |step: &Step| {
            let step = self.adapt(*step, place)?;
            let Some(addend) = addend.checked_add(step.bias.into()) else {
                return Err(ErrorKind::TooLarge("the addend"));
            };
            self.check_relocation(place.at(step.offset.into()), step.kind, symbol, addend)
        };
        let mut last = match steps {
            [] => return Err(ErrorKind::UnsupportedReference),
            [.., last] => check(last)?,
        };
        if let [first, second] = steps {
            let first = check(first)?;
            if second.names_place {
                // The name that assemblers use. At any other, llvm-objdump ends the function.
                last.entry.symbol = Some(self.try_declare(&Symbol::new(".L0 ").at(place))?);
            }
            self.add_checked(first)?;
        } else if matches!(steps, [Step { kind: R_MIPS_26, .. }]) {
            self.has_mips_jumps = self.target.class() == Class::Elf32;
        }
        self.add_checked(last)
    }

    /// A thread-local symbol has no one address, but debug sections use its offset as if it were one.
    #[cold]
    fn is_loaded(&self, place: Place) -> Result<bool, ErrorKind> {
        Ok(self.sections[self.locate_span(place, 0)?.0.index()].header.flags.contains(SHF_ALLOC))
    }

    /// Picks the variant of a step that its place needs.
    fn adapt(&self, step: Step, place: Place) -> Result<Step, ErrorKind> {
        Ok(match self.target.machine.family() {
            EM_ARM if self.is_in_thumb(place) => step.in_thumb(),
            EM_SPARC => {
                let (section, offset) = self.locate_span(place, 0)?;
                let size = step.kind.howto().map_or(1, |howto| howto.size(self.target.class())) as u64;
                let is_aligned = (offset | self.sections[section.index()].header.align).is_multiple_of(size);
                if is_aligned { step } else { step.unaligned() }
            }
            _ => step,
        })
    }

    fn check_relocation(
        &mut self,
        place: Place,
        kind: RelocationKind,
        symbol: Option<SymbolId>,
        addend: i64,
    ) -> Result<Checked, ErrorKind> {
        let class = self.target.class();
        if kind.machine() != self.target.machine.family() {
            return Err(ErrorKind::WrongMachine(self.target.machine));
        }
        // Of a type that the tables lack, only this is known: its place starts inside the section.
        let (size, is_tls) = match kind.howto() {
            Some(howto) if howto.is_dynamic_only() => {
                return Err(ErrorKind::Invalid("only linkers make this type"));
            }
            Some(howto) => (howto.size(class) as u8, howto.is_tls()),
            None => (1, false),
        };
        let (section, offset) = self.locate_span(place, size.into())?;
        if self.sections[section.index()].header.kind == SHT_NOBITS {
            return Err(ErrorKind::Invalid("zeroed data has no bytes to relocate"));
        }
        if let Some(symbol) = symbol {
            self.symbols.get(symbol)?;
            if is_tls {
                self.check_thread_local(symbol)?;
            }
        }
        let (least, most) = self.check_addend(kind, addend)?;
        if !is_tls {
            self.recent_kinds[RecentKind::slot(kind)] = RecentKind { kind, size, least, most };
        }
        Ok(Checked { section, entry: RelocationEntry::new(offset, kind, symbol, addend), is_tls })
    }

    fn check_thread_local(&self, symbol: SymbolId) -> Result<(), ErrorKind> {
        let symbol = self.symbols.get(symbol)?;
        let is_thread_local = match symbol.location {
            Location::Section(section) => self.sections[section.index()].header.flags.contains(SHF_TLS),
            Location::Undefined => matches!(symbol.kind, STT_NOTYPE | STT_TLS),
            _ => symbol.kind == STT_TLS,
        };
        if is_thread_local { Ok(()) } else { Err(ErrorKind::ThreadLocalMismatch) }
    }

    /// Checks that the file can hold a type and an addend, and returns bounds within which it can hold any.
    fn check_addend(&self, kind: RelocationKind, addend: i64) -> Result<(i64, i64), ErrorKind> {
        super::emit::RelocationFormat::of(&self.target).check(kind.code(), addend)?;
        if self.target.addends == Addends::Rela {
            return Ok(self.target.class().pick([(i32::MIN.into(), i32::MAX.into()), (i64::MIN, i64::MAX)]));
        } else if addend != 0 {
            reloc::write_addend(kind, &mut [0; 16], self.target.encoding, addend)
                .map_err(ErrorKind::Addend)?;
        }
        Ok((addend, addend))
    }

    fn add_checked(&mut self, Checked { section, entry, is_tls }: Checked) -> Result<(), ErrorKind> {
        if self.sections[section.index()].header.flags.contains(SHF_MERGE) {
            self.stop_merging(section);
        }
        if self.sections[section.index()].is_movable && self.is_pointer(entry.code) {
            self.allow_pointers_in(section)?;
        }
        if is_tls {
            self.mark_thread_local(entry.symbol);
        }
        self.push_relocation(section, entry)
    }

    /// Linkers refuse to bind a reference that is not marked thread-local to a definition that is.
    fn mark_thread_local(&mut self, symbol: Option<SymbolId>) {
        let symbol = symbol.map(|symbol| &mut self.symbols.entries[symbol.index()]);
        if let Some(symbol) = symbol.filter(|symbol| symbol.kind == STT_NOTYPE) {
            symbol.kind = STT_TLS;
        }
    }

    fn is_pointer(&self, code: RelocationCode) -> bool {
        let mut pointers = self.target.steps(Reference::Pointer).iter();
        pointers.any(|step| step.kind.code() == code || step.unaligned().kind.code() == code)
    }

    pub(super) fn push_relocation(
        &mut self,
        section: SectionId,
        entry: RelocationEntry,
    ) -> Result<(), ErrorKind> {
        self.relocations.push(&mut self.sections[section.index()].relocations, entry)
    }

    #[cold]
    pub(super) fn relocation_error(&self, place: Place, reference: Reference, kind: ErrorKind) -> Error {
        let within = Name::new(self.base_name(place)).to_string();
        Error::new(Item::Relocation { reference, within, offset: place.offset }, kind)
    }
}
