//! Placing a function or a datum, and giving it its symbol.

use alloc::borrow::Cow;

use super::definition::Placement;
use super::home::Home;
use super::section::check_alignment;
use super::symbol::Subject;
use super::symbols::{Claim, SymbolEntry, kind_in};
use super::{Definition, ErrorKind, Location, Object, Result, SectionId, SymbolId};
use crate::spec::*;

impl<'a> Object<'a> {
    /// Adds a [`Function`](super::Function) or a [`Data`](super::Data), and returns its symbol.
    ///
    /// If it is not local and its name was imported or declared before, that symbol is defined and returned.
    #[inline]
    pub fn define<'n>(&mut self, definition: impl Into<Definition<'n, 'a>>) -> Result<SymbolId> {
        self.add_definition(&mut definition.into())
    }

    fn add_definition(&mut self, definition: &mut Definition<'_, 'a>) -> Result<SymbolId> {
        let (symbol, section) =
            self.place(definition).map_err(|kind| self.symbol_error(definition.identity.subject, kind))?;
        if definition.placement == Placement::Comdat {
            let group = self.add_comdat(symbol)?;
            self.join_group(section, group)?;
        }
        Ok(symbol)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place(&mut self, definition: &mut Definition<'_, 'a>) -> Result<(SymbolId, SectionId), ErrorKind> {
        let Definition { size, is_thumb, .. } = *definition;
        let align = definition.align.unwrap_or_else(|| self.natural_alignment(definition));
        check_alignment(align)?;
        let align = align.max(self.least_alignment(definition));
        Sym::ST_SIZE.check(size, self.target.class())?;
        if is_thumb && self.target.machine != EM_ARM {
            return Err(ErrorKind::Invalid("only ARM has Thumb code"));
        }
        let kind = match definition.placement {
            Placement::Section(section) => {
                kind_in(definition.kind, self.section_entry(section)?.header.flags)?
            }
            _ => definition.kind,
        };
        let mut claim = self.claim(&definition.identity, kind, true)?;
        if definition.placement == Placement::Comdat && claim.entry.binding == STB_LOCAL {
            return Err(ErrorKind::Invalid("a COMDAT definition cannot be local"));
        }

        let section = self.section_for(definition, align, &mut claim)?;
        let offset = self.grow(section, size, core::mem::take(&mut definition.bytes), align)?;
        if definition.is_retained {
            self.sections[section.index()].header.flags |= SHF_GNU_RETAIN;
        }
        self.name_claim(&mut claim, definition.identity.subject)?;
        let value = offset | u64::from(is_thumb);
        claim.entry = SymbolEntry { location: Location::Section(section), value, size, ..claim.entry };
        let symbol = self.commit(claim)?;

        match (definition.home, self.target.machine) {
            (Home::Text, EM_ARM) => self.mark_arm_code(section, offset..offset + size, is_thumb)?,
            (Home::Text, EM_AARCH64) => self.mark_change(section, offset, b'x')?,
            (_, EM_ARM | EM_AARCH64)
                if self.sections[section.index()].header.flags.contains(SHF_EXECINSTR) =>
            {
                self.mark_change(section, offset, b'd')?;
            }
            (Home::Text, EM_PPC64) if self.target.has_function_descriptors() => {
                self.add_descriptor(symbol, section, offset)?;
            }
            _ => {}
        }
        Ok((symbol, section))
    }

    /// Code with less could not be run or branched to, and on ARM an odd address would stand for Thumb code.
    #[inline]
    fn least_alignment(&self, definition: &Definition<'_, '_>) -> u64 {
        match (self.target.machine.family(), definition.home) {
            // It forms addresses in halfwords, so it cannot reach an odd one.
            (EM_S390, _) => 2,
            (EM_RISCV, Home::Text) => 2,
            (EM_ARM, Home::Text) if definition.is_thumb => 2,
            (EM_ARM | EM_AARCH64 | EM_PPC | EM_PPC64 | EM_MIPS | EM_SPARC | EM_LOONGARCH, Home::Text) => 4,
            (EM_BPF, Home::Text) => 8,
            _ => 1,
        }
    }

    #[inline]
    fn natural_alignment(&self, definition: &Definition<'_, '_>) -> u64 {
        match definition.home {
            Home::Text => self.target.function_align,
            Home::Strings { .. } => 1,
            Home::Constants { .. } => definition.size.clamp(1, 32).next_power_of_two(),
            _ => definition.size.clamp(1, 16).next_power_of_two(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn section_for(
        &mut self,
        definition: &Definition<'_, '_>,
        align: u64,
        claim: &mut Claim,
    ) -> Result<SectionId, ErrorKind> {
        let home = home_of(definition, align);
        let is_mergeable = matches!(home, Home::Strings { .. } | Home::Constants { .. });
        let group = match definition.placement {
            Placement::Section(section) => return Ok(section),
            Placement::Shared if !self.section_per_definition || is_mergeable => {
                return self.shared_section(home);
            }
            Placement::Group(group) => Some(self.check_group(group)?),
            Placement::Shared | Placement::Own | Placement::Comdat => None,
        };
        let name = match definition.identity.subject {
            Subject::Named(name) => Cow::Borrowed(name),
            Subject::Declared(_) => Cow::Owned(self.strings.get(claim.entry.name).to_vec()),
        };
        let section = self.own_section(home, &name, group)?;
        claim.entry.name = self.strings.suffix_of_last(name.len());
        Ok(section)
    }
}

/// Settles the kind of section, now that all is known of the definition.
#[inline]
fn home_of(definition: &Definition<'_, '_>, align: u64) -> Home {
    let Definition { kind, size, ref bytes, .. } = *definition;
    match definition.home {
        _ if kind == STT_TLS && bytes.is_empty() => Home::ThreadZeroed,
        _ if kind == STT_TLS => Home::ThreadData,
        Home::Data if bytes.is_empty() => Home::Zeroed,
        // A linker cuts strings at each NUL, and would scatter one that holds more than its last.
        Home::Strings { .. } if align <= 64 && size == bytes.len() as u64 + 1 && !bytes.contains(&0) => {
            Home::Strings { align: align as u8 }
        }
        Home::Constants { .. } if matches!(size, 4 | 8 | 16 | 32) && align <= size => {
            Home::Constants { size: size as u8 }
        }
        Home::Strings { .. } | Home::Constants { .. } => Home::ReadOnly,
        home => home,
    }
}
