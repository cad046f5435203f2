//! Relocations: those that a linker applies to sections, and those that a loader applies to memory.

use super::Rule;
use super::checker::{Checker, fits, require};
use super::place::At;
use crate::error::{Error, ErrorKind};
use crate::read::{Dynamic, Relocation, RelocationTable, Section, Symbol};
use crate::reloc::{Base, Howto, Operand};
use crate::spec::*;

impl<'a> Checker<'a> {
    /// The tables that only sections lead to.
    pub(super) fn relocations(&mut self) {
        if self.section_count() == 0 {
            return;
        }
        let is_dynamic = self.segment_of_kind(PT_DYNAMIC).is_some();
        for table in self.elf.relocation_tables() {
            let table = match table {
                Ok(table) => table,
                Err(error @ Error { kind: ErrorKind::OverLimit { .. }, .. }) => return self.give_up(&error),
                // The rules for sections have said why it cannot be read.
                Err(_) => continue,
            };
            if is_dynamic && table.section().is_some_and(|section| section.flags.contains(SHF_ALLOC)) {
                continue;
            }
            let target = table.target().ok().flatten().filter(|_| self.is_object && !self.is_hollow);
            let size = target.map(|target| expanded_size(&target));
            self.each_relocation(table, |checker, relocation, symbol| {
                if let Some(size) = size {
                    checker.in_section(relocation, size);
                    symbol.inspect(|symbol| checker.against(relocation, symbol));
                }
            });
        }
    }

    /// The tables that the loader applies.
    pub(super) fn dynamic_relocations(&mut self, dynamic: &Dynamic<'a>) {
        let flags = DynamicFlags::from_bits_retain(dynamic.value(DT_FLAGS).unwrap_or(0));
        let may_write_text = dynamic.find(DT_TEXTREL).is_some() || flags.contains(DF_TEXTREL);
        let frames = self.section_named(unwind::EH_FRAME).filter(|frames| !frames.flags.contains(SHF_WRITE));
        for table in self.elf.dynamic_relocation_tables() {
            let Some(table) = self.read(Rule::Dynamic, table, self.elf.at(Ehdr::E_PHOFF)) else { continue };
            self.each_relocation(table, |checker, relocation, _| {
                let Relocation { offset, kind, .. } = *relocation;
                // Linkers fill the room that they reserved and did not need with the type that does nothing.
                if kind.code().0 == 0 {
                    return;
                }
                let size = kind.howto().map_or(1, |howto| howto.size(checker.elf.class()) as u64);
                let place = || relocation.at(Rela::R_OFFSET);
                let Some(load) = checker.load_of(offset, size) else {
                    // The offset of SPARC's register relocations is a register's number.
                    let is_register = kind == R_SPARC_REGISTER;
                    require!(checker, RelocationPlace, is_register, place(), "no segment loads {offset:#x}");
                    return;
                };
                let can_write = load.flags.contains(PF_W) || may_write_text;
                require!(
                    checker,
                    TextRelocation,
                    can_write,
                    place(),
                    "{offset:#x} is read-only, and there is no DT_TEXTREL"
                );
                let in_frames = frames.is_some_and(|frames| offset.wrapping_sub(frames.addr) < frames.size);
                require!(
                    checker,
                    Unwind,
                    !in_frames,
                    place(),
                    "an absolute pointer in .eh_frame needs a text relocation"
                );
            });
        }
    }

    /// Checks the type and the symbol of each relocation, and hands on those whose type is known.
    fn each_relocation(
        &mut self,
        table: RelocationTable<'a>,
        mut then: impl FnMut(&mut Self, &Relocation<'a>, Option<Symbol<'a>>),
    ) {
        let (machine, symbols) = (self.elf.machine(), table.symbols().ok());
        let knows_types = (RelocationCode::NAMES.for_machine)(machine.0).entries().next().is_some();
        let near = table.section().map_or(self.elf.at(Ehdr::E_PHOFF), |section| section.at(Shdr::SH_SIZE));
        let mut last_known = None;
        for relocation in table {
            let relocation = match relocation {
                Ok(relocation) => relocation,
                Err(error) => return self.add_error(Rule::Bounds, &error, near),
            };
            let Relocation { kind, sym, .. } = relocation;
            let symbol = symbols.filter(|_| sym != 0).map(|symbols| symbols.get(sym));
            if let Some(Err(error)) = symbol {
                self.add(Rule::RelocationSymbol, relocation.at(Rela::R_SYM), format_args!("{}", error.kind));
            }
            let is_known = last_known == Some(kind) || !knows_types || kind.name().is_some();
            let (code, place) = (kind.code().0, || relocation.at(Rela::R_TYPE));
            if require!(self, RelocationType, is_known, place(), "{code} is not a type of {machine}") {
                last_known = Some(kind);
                then(self, &relocation, symbol.and_then(Result::ok));
            }
        }
    }

    fn in_section(&mut self, relocation: &Relocation<'a>, section_size: u64) {
        let Relocation { offset, kind, .. } = *relocation;
        let is_static = !kind.howto().is_some_and(Howto::is_dynamic_only);
        require!(
            self,
            RelocationType,
            is_static,
            relocation.at(Rela::R_TYPE),
            "{kind} is only for the loader"
        );
        let size = kind.howto().map_or(0, |howto| howto.size(self.elf.class()) as u64);
        let (is_inside, place) = (fits(offset, size, section_size), || relocation.at(Rela::R_OFFSET));
        require!(
            self,
            RelocationPlace,
            is_inside,
            place(),
            "{kind} at {offset:#x} reaches past the end of its section ({section_size:#x})"
        );
    }

    fn against(&mut self, relocation: &Relocation<'a>, symbol: &Symbol<'a>) {
        let (kind, index) = (relocation.kind, symbol.index());
        let Some(howto) = kind.howto() else { return };
        if !howto.is_tls() && symbol.kind != STT_SECTION {
            return;
        }
        let Some(home) = symbol.section_index().ok().flatten().and_then(|index| self.section(index)) else {
            return;
        };
        let suits = !howto.is_tls() || home.flags.contains(SHF_TLS);
        require!(
            self,
            ThreadLocal,
            suits,
            relocation.at(Rela::R_SYM),
            "{kind} needs a thread-local symbol, which {index} is not"
        );

        // A linker finds the piece to keep by the addend, and refuses one that names none.
        let is_whole_address = (howto.operand, howto.base) == (Operand::Symbol, Base::Zero)
            && (relocation.addend.is_some() || self.elf.machine() != EM_MIPS);
        if symbol.kind == STT_SECTION
            && home.flags & (SHF_MERGE | SHF_ALLOC) == SHF_MERGE | SHF_ALLOC
            && is_whole_address
            && let Ok(addend) = relocation.read_addend()
        {
            let (is_inside, section) = (addend.cast_unsigned() <= home.size, home.index());
            let place = || relocation.at(Rela::R_ADDEND);
            require!(
                self,
                RelocationAddend,
                is_inside,
                place(),
                "{addend} is outside section {section}, whose pieces are merged"
            );
        }
    }
}

/// The size that a section's relocations see.
fn expanded_size(section: &Section<'_>) -> u64 {
    match section.compressed() {
        Ok(Some(compressed)) => compressed.header.size,
        Ok(None) => section.file_size(),
        Err(_) => u64::MAX,
    }
}
