//! Importing symbols.

use super::{Allowance, Imported, Result};
use crate::field::Record;
use crate::read::{self, Elf};
use crate::spec::*;
use crate::write::{Location, Symbol, SymbolId};

impl<'a> Imported<'a> {
    pub(super) fn add_symbols(&mut self, elf: Elf<'a>, allowance: &mut Allowance) -> Result<()> {
        let symbols = elf.symbols()?;
        self.reserve(elf, symbols)?;
        for symbol in symbols {
            let id = self.add_symbol(symbol, allowance)?;
            self.symbols.push(id);
        }
        Ok(())
    }

    /// The sections are known by now to add up to no more than the file.
    fn reserve(&mut self, elf: Elf<'a>, symbols: read::Symbols<'a>) -> Result<()> {
        let (mut relocations, mut names) = (0, 0);
        for section in elf.sections()? {
            match section.kind {
                SHT_REL => relocations += section.size / Rel::size_in(elf.class()) as u64,
                SHT_RELA => relocations += section.size / Rela::size_in(elf.class()) as u64,
                SHT_STRTAB => names += section.size,
                _ => {}
            }
        }
        let globals = symbols.len().saturating_sub(symbols.section().map_or(0, |table| table.info as usize));
        let [relocations, names] = [relocations, names].map(|count| usize::try_from(count).unwrap_or(0));
        self.object.reserve((symbols.len(), globals), relocations, names);
        self.symbols.reserve(symbols.len());
        Ok(())
    }

    /// Gives no id to a symbol that nothing could use. A relocation that does is an error.
    fn add_symbol(
        &mut self,
        symbol: read::Symbol<'a>,
        allowance: &mut Allowance,
    ) -> Result<Option<SymbolId>> {
        let name = allowance.name_of(symbol)?;
        let location = match (symbol.section_index()?, symbol.shndx) {
            (Some(index), _) => match self.section(index) {
                Some(section) if symbol.kind == STT_SECTION => {
                    return Ok(Some(self.object.section_symbol(section)?));
                }
                Some(section) => Location::Section(section),
                None if symbol.binding == STB_LOCAL => return Ok(None),
                None => return Ok(Some(self.object.import(name)?)),
            },
            (None, SHN_UNDEF) if symbol.binding == STB_LOCAL || name.is_empty() => return Ok(None),
            (None, _) if symbol.kind == STT_SECTION => return Ok(None),
            (None, SHN_UNDEF) => Location::Undefined,
            (None, SHN_ABS) => Location::Absolute,
            (None, SHN_COMMON) => Location::Common,
            (None, index) => Location::Reserved(index),
        };
        let copy =
            Symbol::new(&name).binding(symbol.binding).visibility(symbol.visibility).other(symbol.other);
        Ok(Some(
            self.object.declare(copy.kind(symbol.kind).size(symbol.size).located(location, symbol.value))?,
        ))
    }
}
