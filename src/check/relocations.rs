//! Relocations: those that a linker applies to sections, and those that a loader applies to memory.

use super::Rule;
use super::checker::{Checker, fits, require};
use super::place::At;
use crate::error::{Error, ErrorKind};
use crate::field::Table;
use crate::read::{Dynamic, Relocation, RelocationTable, Section};
use crate::reloc::{Base, Howto, Operand};
use crate::spec::*;

/// What a table's relocations are applied to.
enum Destination {
    /// A section of an object, which has this size.
    Section(u64),
    Memory {
        may_write_text: bool,
        frames: Option<Shdr>,
    },
    /// Nothing any more, or nothing that the file has.
    Unknown,
}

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
            let destination =
                target.map_or(Destination::Unknown, |target| Destination::Section(expanded_size(&target)));
            self.relocation_table(table, &destination);
        }
    }

    /// The tables that the loader applies.
    pub(super) fn dynamic_relocations(&mut self, dynamic: &Dynamic<'a>) {
        let flags = DynamicFlags::from_bits_retain(dynamic.value(DT_FLAGS).unwrap_or(0));
        let may_write_text = dynamic.find(DT_TEXTREL).is_some() || flags.contains(DF_TEXTREL);
        let frames = self.section_named(unwind::EH_FRAME).filter(|frames| !frames.flags.contains(SHF_WRITE));
        let memory = Destination::Memory { may_write_text, frames: frames.map(|frames| *frames) };
        for table in self.elf.dynamic_relocation_tables() {
            if let Some(table) = self.read(Rule::Dynamic, table, self.elf.at(Ehdr::E_PHOFF)) {
                self.relocation_table(table, &memory);
            }
        }
    }

    fn relocation_table(&mut self, table: RelocationTable<'a>, destination: &Destination) {
        let symbols = table.symbols().ok().map(|symbols| symbols.table());
        table.iter().for_each(|relocation| match &relocation {
            Ok(relocation) => self.relocation(relocation, symbols.as_ref(), destination),
            Err(error) => {
                let near =
                    table.section().map_or(self.elf.at(Ehdr::E_PHOFF), |section| section.at(Shdr::SH_SIZE));
                self.add_error(Rule::Bounds, error, near);
            }
        });
    }

    fn relocation(
        &mut self,
        relocation: &Relocation<'a>,
        symbols: Option<&Table<'a, Sym>>,
        destination: &Destination,
    ) {
        let (&Relocation { kind, sym, .. }, machine) = (relocation, self.elf.machine());
        let mut symbol_kind = None;
        if let Some(symbols) = symbols.filter(|_| sym != 0) {
            match symbols.get(sym as usize) {
                Ok(symbol) => symbol_kind = Some(symbol.kind),
                Err(Error { kind, .. }) => {
                    require!(self, RelocationSymbol, false, relocation.at(Rela::R_SYM), "{kind}");
                }
            }
        }
        let (howto, code) = (kind.howto(), kind.code().0);
        let knows_no_types = || (RelocationCode::NAMES.for_machine)(machine.0).entries().next().is_none();
        let is_known = howto.is_some() || kind.name().is_some() || knows_no_types();
        if !require!(
            self,
            RelocationType,
            is_known,
            relocation.at(Rela::R_TYPE),
            "{code} is not a type of {machine}"
        ) {
            return;
        }
        match *destination {
            Destination::Section(size) => {
                self.in_section(relocation, howto, size);
                if let (Some(howto), Some(symbol_kind)) = (howto, symbol_kind)
                    && (howto.is_tls() || symbol_kind == STT_SECTION)
                {
                    self.against(relocation, howto);
                }
            }
            // Linkers fill the room that they reserved and did not need with the type that does nothing.
            Destination::Memory { may_write_text, ref frames } if code != 0 => {
                self.at_address(relocation, howto, may_write_text, frames.as_ref());
            }
            _ => {}
        }
    }

    fn at_address(
        &mut self,
        relocation: &Relocation<'a>,
        howto: Option<&Howto>,
        may_write_text: bool,
        frames: Option<&Shdr>,
    ) {
        let Relocation { offset, kind, .. } = *relocation;
        let size = howto.map_or(1, |howto| howto.size(self.elf.class()) as u64);
        let Some(load) = self.load_of(offset, size) else {
            // The offset of SPARC's register relocations is a register's number.
            let is_register = kind == R_SPARC_REGISTER;
            require!(
                self,
                RelocationPlace,
                is_register,
                relocation.at(Rela::R_OFFSET),
                "no segment loads {offset:#x}"
            );
            return;
        };
        let can_write = load.flags.contains(PF_W) || may_write_text;
        require!(
            self,
            TextRelocation,
            can_write,
            relocation.at(Rela::R_OFFSET),
            "{offset:#x} is read-only, and there is no DT_TEXTREL"
        );
        let in_frames = frames.is_some_and(|frames| offset.wrapping_sub(frames.addr) < frames.size);
        require!(
            self,
            Unwind,
            !in_frames,
            relocation.at(Rela::R_OFFSET),
            "an absolute pointer in .eh_frame needs a text relocation"
        );
    }

    fn in_section(&mut self, relocation: &Relocation<'a>, howto: Option<&Howto>, section_size: u64) {
        let Relocation { offset, kind, .. } = *relocation;
        let is_static = !howto.is_some_and(Howto::is_dynamic_only);
        require!(
            self,
            RelocationType,
            is_static,
            relocation.at(Rela::R_TYPE),
            "{kind} is only for the loader"
        );
        let is_inside =
            fits(offset, howto.map_or(0, |howto| howto.size(self.elf.class()) as u64), section_size);
        require!(
            self,
            RelocationPlace,
            is_inside,
            relocation.at(Rela::R_OFFSET),
            "{kind} at {offset:#x} reaches past the end of its section ({section_size:#x})"
        );
    }

    /// A relocation that is thread-local, or against a section's symbol.
    fn against(&mut self, relocation: &Relocation<'a>, howto: &Howto) {
        let Relocation { kind, sym, addend, .. } = *relocation;
        let Ok(symbol) = relocation.table().symbols().and_then(|symbols| symbols.get(sym)) else { return };
        let Ok(Some(section)) = symbol.section_index() else { return };
        let Some(home) = self.header_of(section) else { return };
        let suits = !howto.is_tls() || home.flags.contains(SHF_TLS);
        require!(
            self,
            ThreadLocal,
            suits,
            relocation.at(Rela::R_SYM),
            "{kind} needs a thread-local symbol, which {sym} is not"
        );

        // A linker finds the piece to keep by the addend, and refuses one that names none.
        let is_whole_address = (howto.operand, howto.base) == (Operand::Symbol, Base::Zero)
            && (addend.is_some() || self.elf.machine() != EM_MIPS);
        if symbol.kind == STT_SECTION
            && home.flags & (SHF_MERGE | SHF_ALLOC) == SHF_MERGE | SHF_ALLOC
            && is_whole_address
            && let Ok(addend) = relocation.read_addend()
        {
            let is_inside = addend.cast_unsigned() <= home.size;
            require!(
                self,
                RelocationAddend,
                is_inside,
                relocation.at(Rela::R_ADDEND),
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
