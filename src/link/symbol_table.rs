//! The output's symbol table.

use super::linker::Linker;
use super::sections::Table;
use super::symbols::{Origin, Symbol};
use super::{Error, Result, Strip};
use crate::field::Record;
use crate::spec::*;

/// One entry, whose name is in two parts.
struct Entry<'a> {
    name: [&'a [u8]; 2],
    record: Sym,
}

/// The sizes of a symbol table and of its strings.
pub(super) struct Census {
    pub locals: u32,
    pub table_size: u64,
    pub names_size: u64,
}

impl<'a> Linker<'a> {
    /// A symbol as both tables hold it, without its name.
    #[inline]
    pub(super) fn symbol_record(&self, index: usize) -> Sym {
        let symbol @ &Symbol { size, kind, binding, visibility, other, .. } = &self.symbols[index];
        let (shndx, address) = match symbol.origin {
            Origin::Input(input) => {
                let output = self.sections.inputs[input].output;
                (output.map_or(SHN_ABS, |output| self.section_index(output)), self.own_address(symbol))
            }
            Origin::Mark(Some(output)) => (self.section_index(output), symbol.address),
            Origin::Mark(None) | Origin::Absolute | Origin::Host => (SHN_ABS, symbol.address),
            Origin::Undefined | Origin::Library => (SHN_UNDEF, symbol.address),
        };
        let value = if kind == STT_TLS { self.tls_offset(symbol) } else { address };
        let size = if shndx == SHN_UNDEF { 0 } else { size };
        Sym {
            name: 0,
            value: value & self.target.class().max_address(),
            size,
            kind,
            binding,
            visibility,
            other,
            shndx,
        }
    }

    /// Whether the table lists it.
    #[inline]
    fn is_listed(&self, index: usize) -> bool {
        let symbol = &self.symbols[index];
        let is_temporary = symbol.binding == STB_LOCAL && symbol.name.starts_with(b".L");
        let is_present = match symbol.origin {
            Origin::Input(input) => self.sections.inputs[input].output.is_some(),
            Origin::Absolute | Origin::Mark(_) => true,
            Origin::Undefined | Origin::Library => symbol.is_public() && self.needs.foreign.contains(&index),
            // A debugger would take it for a second definition.
            Origin::Host => false,
        };
        let is_register = symbol.kind == STT_SPARC_REGISTER && self.target.machine.family() == EM_SPARC;
        is_present && !is_temporary && !is_register && !symbol.name.is_empty()
    }

    /// The listed symbols that other modules may see, or the others.
    #[inline]
    fn listed(&self, is_public: bool) -> impl Iterator<Item = usize> {
        (0..self.symbols.len())
            .filter(move |&index| self.symbols[index].is_public() == is_public && self.is_listed(index))
    }

    /// The local entries for code that the link made.
    fn made_entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.stub_entries().chain(self.veneer_entries())
    }

    /// Only stubs that lead out of the output get names: those of a library's own functions would double the table.
    fn stub_entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let output = self.sections.table(Table::Stubs).and_then(|input| input.output);
        let shndx = output.map_or(SHN_ABS, |output| self.section_index(output));
        let stubs = (0..).zip(&self.needs.stubs).filter(|&(_, &index)| !self.symbols[index].is_own());
        stubs.map(move |(number, &index)| {
            let value = self.nth_stub(number);
            let record = Sym {
                value,
                size: self.nth_stub(number + 1) - value,
                kind: STT_FUNC,
                shndx,
                ..Sym::default()
            };
            Entry { name: [self.symbols[index].versioned_name().name, b"$plt"], record }
        })
    }

    fn veneer_entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.veneers.list.iter().flat_map(|veneer| {
            let input = &self.sections.inputs[veneer.input];
            let shndx = input.output.map_or(SHN_ABS, |output| self.section_index(output));
            let label = |name, value| Entry { name, record: Sym { value, shndx, ..Sym::default() } };
            [
                label([self.symbols[veneer.symbol].name, b"$veneer"], input.address),
                label([veneer.kind.mapping, b""], input.address),
                label([b"$d", b""], input.address + input.size - self.word_size()),
            ]
        })
    }

    /// Nothing if the table is left out.
    pub(super) fn count_symbols(&self) -> Result<Option<Census>> {
        if self.options.strip == Strip::All {
            return Ok(None);
        }
        let entry_size = Sym::size_in(self.target.class()) as u64;
        let mut census = Census { locals: 1, table_size: entry_size, names_size: 1 };
        let mut count = |length: usize, is_local: bool| {
            census.locals += u32::from(is_local);
            census.table_size += entry_size;
            census.names_size += length as u64 + 1;
        };
        for (_, symbol) in self.symbols.iter().enumerate().filter(|&(index, _)| self.is_listed(index)) {
            count(symbol.name.len(), !symbol.is_public());
        }
        self.made_entries()
            .for_each(|Entry { name: [stem, suffix], .. }| count(stem.len() + suffix.len(), true));
        if census.names_size > u32::MAX.into() {
            return Err(Error::too_large("over 4 GiB of names"));
        }
        Ok(Some(census))
    }

    pub(super) fn write_symbols(&self, (table, names): (&mut [u8], &mut [u8])) -> Result<()> {
        let (encoding, entry_size) = (self.target.encoding, Sym::size_in(self.target.class()));
        let (mut slot, mut end) = (0, 0);
        let mut push = |name: &[&[u8]], record: Sym| {
            (slot, end) = (slot + entry_size, end + 1);
            let encoded = Sym { name: end as u32, ..record }.encode(&mut table[slot..], encoding);
            for part in name {
                names[end..][..part.len()].copy_from_slice(part);
                end += part.len();
            }
            encoded
        };
        for index in self.listed(false) {
            push(&[self.symbols[index].name], Sym { binding: STB_LOCAL, ..self.symbol_record(index) })?;
        }
        self.made_entries().try_for_each(|entry| push(&entry.name, entry.record))?;
        Ok(self
            .listed(true)
            .try_for_each(|index| push(&[self.symbols[index].name], self.symbol_record(index)))?)
    }
}
