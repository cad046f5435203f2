//! The tables that the loader reads.

use alloc::vec;
use alloc::vec::Vec;

use super::linker::{Form, Linker};
use super::sections::{Contents, Table, WRITABLE};
use super::versions::{Versions, add_string};
use super::{Error, Result, stubs};
use crate::field::Record;
use crate::hash;
use crate::reloc::Slot;
use crate::spec::*;
use crate::write::emit::{self, Output, Strings};

pub(super) const INTERPRETER: &str = ".interp";

#[derive(Default)]
pub(super) struct Dynamic {
    /// The strings that come before the symbols' names.
    first_strings: Vec<u8>,
    /// Each symbol's index among the dynamic ones, or 0.
    pub indices: Vec<u32>,
    pub entries: Vec<(DynamicTag, Value)>,
    /// The input and offset of each relative relocation that goes in the RELR table.
    pub packed: Vec<(usize, u64)>,
    /// The words of that table, whose addresses are offsets in the output that is given with them.
    pub packed_words: Vec<(usize, u64)>,
    /// The input that names the loader.
    pub interpreter: Option<usize>,
}

/// The value of an entry: a number, or the address or size of an output.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Number(u64),
    Address(usize),
    Size(usize),
}

/// A dynamic symbol.
struct Entry<'a> {
    symbol: usize,
    /// Its index in the table.
    number: usize,
    name: &'a [u8],
    name_offset: usize,
}

impl Linker<'_> {
    pub(super) fn add_dynamic_tables(&mut self) -> Result<()> {
        if self.form == Form::Static {
            self.add_relocations(None);
        }
        if !self.form.is_dynamic() {
            return Ok(());
        }
        self.add_interpreter()?;
        self.choose_packed();
        let mut strings = Strings::with_capacity(256);
        let (symbols, gnu_hashes) = self.order_dynamic_symbols();
        let is_needed = self.needed_libraries(&symbols);
        let library_names = self.name_libraries(&is_needed, &mut strings)?;
        let (versions, versyms) = self.number_versions(&symbols, &is_needed, &mut strings)?;

        self.dynamic.indices = vec![0; self.symbols.len()];
        (1..).zip(&symbols).for_each(|(number, &index)| self.dynamic.indices[index] = number);
        self.dynamic.first_strings = strings.take();
        let (mut sysv_hashes, mut strings_size) =
            (vec![0; symbols.len()], self.dynamic.first_strings.len() as u64);
        for entry in self.dynamic_entries() {
            sysv_hashes[entry.number - 1] = hash::sysv(entry.name);
            strings_size += entry.name.len() as u64 + 1;
        }
        if strings_size > u32::MAX.into() {
            return Err(Error::too_large("over 4 GiB of names"));
        }

        let encoding = self.target.encoding;
        let entry_size = Sym::size_in(encoding.class()) as u64;
        let size = (1 + symbols.len() as u64) * entry_size;
        let table = self.add_loader_table(".dynsym", SHT_DYNSYM, DT_SYMTAB, Contents::Zeros(size), None);
        self.register(Table::DynamicSymbols, table);
        self.sections.outputs[table].header.info = 1;
        let first_hashed = (1 + symbols.len() - gnu_hashes.len()) as u32;
        let gnu = emit::gnu_hash_table(&gnu_hashes, first_hashed, encoding)?;
        let sysv = emit::sysv_hash_table(&sysv_hashes, self.target.machine, encoding)?;
        self.add_loader_table(".gnu.hash", SHT_GNU_HASH, DT_GNU_HASH, Contents::Bytes(gnu), Some(table));
        self.add_loader_table(".hash", SHT_HASH, DT_HASH, Contents::Bytes(sysv), Some(table));
        let names =
            self.add_loader_table(".dynstr", SHT_STRTAB, DT_STRTAB, Contents::Zeros(strings_size), None);
        self.register(Table::DynamicStrings, names);
        self.sections.outputs[table].link = Some(names);
        self.dynamic.entries.extend([(DT_STRSZ, Value::Size(names)), (DT_SYMENT, Value::Number(entry_size))]);
        self.add_versions(versions, &versyms, &library_names, (table, names))?;
        self.add_relocations(Some(table));
        self.add_dynamic_section(names);
        Ok(())
    }

    fn add_interpreter(&mut self) -> Result<()> {
        if let Some(platform) = stubs::platform(&self.target).filter(|_| self.form.is_executable()) {
            let path = self.options.interpreter.as_deref().unwrap_or(platform.interpreter.as_bytes());
            emit::check_name(path).map_err(|_| Error::Invalid("the interpreter's path holds a NUL"))?;
            let contents = Contents::Bytes([path, b"\0"].concat());
            self.dynamic.interpreter = Some(self.add_table(INTERPRETER, SHT_PROGBITS, SHF_ALLOC, contents));
        }
        Ok(())
    }

    /// The dynamic symbols, and the GNU hashes of those at the end that the loader may find here.
    fn order_dynamic_symbols(&self) -> (Vec<usize>, Vec<u32>) {
        let is_found_here = |&index: &usize| {
            let symbol = &self.symbols[index];
            symbol.is_exported || symbol.is_dynamic && self.needs.canonical.contains(&index)
        };
        let imports = self.needs.foreign.iter().copied().filter(|&index| self.symbols[index].is_dynamic);
        let mut symbols: Vec<_> = imports.filter(|index| !is_found_here(index)).collect();
        let hashed: Vec<_> = (0..self.symbols.len()).filter(is_found_here).collect();
        let hashes: Vec<_> =
            hashed.iter().map(|&index| hash::gnu(self.symbols[index].versioned_name().name)).collect();
        let order = emit::gnu_hash_order(&hashes);
        symbols.extend(order.iter().map(|&position| hashed[position as usize]));
        (symbols, order.iter().map(|&position| hashes[position as usize]).collect())
    }

    /// A library that the caller did not ask for is needed if the output cannot do without one of its symbols.
    fn needed_libraries(&self, symbols: &[usize]) -> Vec<bool> {
        let mut is_needed: Vec<_> = self.libraries.iter().map(|library| library.file.is_requested).collect();
        for index in symbols {
            let symbol = &self.symbols[*index];
            if let Some(import) = self.imports.get(index) {
                is_needed[import.library] |=
                    symbol.binding != STB_WEAK || symbol.is_own() || self.needs.canonical.contains(index);
            }
        }
        is_needed
    }

    /// Adds the entries that name files and folders, and returns the offset of each library's name.
    fn name_libraries(&mut self, is_needed: &[bool], strings: &mut Strings) -> Result<Vec<u32>> {
        let mut add = |tag, text: &[u8]| -> Result<u32> {
            let offset = add_string(strings, text)?;
            self.dynamic.entries.push((tag, Value::Number(offset.into())));
            Ok(offset)
        };
        let libraries = self.libraries.iter().zip(is_needed);
        let names = libraries
            .map(|(library, &is_needed)| if is_needed { add(DT_NEEDED, &library.file.name) } else { Ok(0) });
        let names = names.collect::<Result<_>>()?;
        if let Some(soname) = &self.options.soname {
            add(DT_SONAME, soname)?;
        }
        if !self.options.run_paths.is_empty() {
            add(DT_RUNPATH, &self.options.run_paths.join(&b':'))?;
        }
        Ok(names)
    }

    /// Adds a table with the entry that gives its address, and returns its output.
    pub(super) fn add_loader_table(
        &mut self,
        name: &'static str,
        kind: SectionKind,
        tag: DynamicTag,
        contents: Contents<'static>,
        link: Option<usize>,
    ) -> usize {
        self.add_table(name, kind, SHF_ALLOC, contents);
        let output = self.sections.outputs.len() - 1;
        self.sections.outputs[output].link = link;
        self.dynamic.entries.push((tag, Value::Address(output)));
        output
    }

    pub(super) fn register(&mut self, table: Table, output: usize) {
        self.sections.tables.insert(table, self.sections.outputs[output].inputs[0]);
    }

    fn add_versions(
        &mut self,
        Versions { defined, needed, .. }: Versions<'_>,
        table: &[Versym],
        library_names: &[u32],
        (symbols, strings): (usize, usize),
    ) -> Result<()> {
        let encoding = self.target.encoding;
        let needed: Vec<_> =
            library_names.iter().copied().zip(needed).filter(|(_, list)| !list.is_empty()).collect();
        if defined.is_empty() && needed.is_empty() {
            return Ok(());
        }
        let mut bytes = Vec::new();
        Output::in_memory(&mut bytes, 0)?.records(table, encoding, |&entry| entry)?;
        self.add_loader_table(
            ".gnu.version",
            SHT_GNU_VERSYM,
            DT_VERSYM,
            Contents::Bytes(bytes),
            Some(symbols),
        );
        let definitions = (emit::version_definitions(&defined, encoding)?, defined.len());
        let needs = (emit::version_needs(&needed, encoding)?, needed.len());
        for (name, kind, tag, count_tag, (bytes, count)) in [
            (".gnu.version_d", SHT_GNU_VERDEF, DT_VERDEF, DT_VERDEFNUM, definitions),
            (".gnu.version_r", SHT_GNU_VERNEED, DT_VERNEED, DT_VERNEEDNUM, needs),
        ] {
            if count > 0 {
                let output = self.add_loader_table(name, kind, tag, Contents::Bytes(bytes), Some(strings));
                self.sections.outputs[output].header.info = count as u32;
                self.dynamic.entries.push((count_tag, Value::Number(count as u64)));
            }
        }
        Ok(())
    }

    fn add_dynamic_section(&mut self, strings: usize) {
        for (name, address, size) in [
            (".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ),
            (".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
            (".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
        ] {
            if let Some(output) = self.sections.find_kept(name) {
                self.dynamic.entries.extend([(address, Value::Address(output)), (size, Value::Size(output))]);
            }
        }
        let (mut flags, mut more_flags) = (DF_BIND_NOW, DF_1_NOW);
        let has_static_tls = self.needs.slots.iter().any(|&(_, slot)| slot == Slot::TpOffset);
        flags.set(DF_STATIC_TLS, has_static_tls && self.form.is_library());
        flags.set(DF_SYMBOLIC, self.options.is_symbolic);
        more_flags.set(DF_1_PIE, self.form == Form::PositionIndependent);
        let debug = self.form.is_executable().then_some((DT_DEBUG, 0));
        let last = debug.into_iter().chain([
            (DT_FLAGS, flags.bits()),
            (DT_FLAGS_1, more_flags.bits()),
            (DT_NULL, 0),
        ]);
        self.dynamic.entries.extend(last.map(|(tag, number)| (tag, Value::Number(number))));

        let size = self.dynamic.entries.len() * Dyn::size_in(self.target.class());
        self.add_table(".dynamic", SHT_DYNAMIC, WRITABLE, Contents::Zeros(size as u64));
        let output = self.sections.outputs.len() - 1;
        self.sections.outputs[output].link = Some(strings);
        self.register(Table::Dynamic, output);
    }

    pub(super) fn write_dynamic_section(&self, bytes: &mut [u8]) -> Result<()> {
        let entries = self.dynamic.entries.iter().map(|&(tag, value)| {
            let value = match value {
                Value::Number(number) => number,
                Value::Address(output) => self.sections.outputs[output].header.addr,
                Value::Size(output) => self.sections.outputs[output].header.size,
            };
            Dyn { tag, value }
        });
        Ok(emit::encode_all(bytes, entries, self.target.encoding)?)
    }

    /// The dynamic symbols in the order of their names, which is the link's: the table's own is hard on caches.
    #[inline]
    fn dynamic_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let mut end = self.dynamic.first_strings.len();
        let numbers = self.dynamic.indices.iter().enumerate().filter(|&(_, &number)| number != 0);
        numbers.map(move |(symbol, &number)| {
            let (name, name_offset) = (self.symbols[symbol].versioned_name().name, end);
            end = end.saturating_add(name.len() + 1);
            Entry { symbol, number: number as usize, name, name_offset }
        })
    }

    pub(super) fn write_dynamic_strings(&self, bytes: &mut [u8]) -> Result<()> {
        bytes[..self.dynamic.first_strings.len()].copy_from_slice(&self.dynamic.first_strings);
        for Entry { name, name_offset, .. } in self.dynamic_entries() {
            bytes[name_offset..][..name.len()].copy_from_slice(name);
        }
        Ok(())
    }

    pub(super) fn write_dynamic_symbols(&self, bytes: &mut [u8]) -> Result<()> {
        let stubs = self.sections.table(Table::Stubs).and_then(|input| input.output);
        for entry in self.dynamic_entries() {
            let symbol = &self.symbols[entry.symbol];
            let mut record = Sym { name: entry.name_offset as u32, ..self.symbol_record(entry.symbol) };
            // Other modules must take the same address for it as the output does.
            if let Some(stubs) = stubs.filter(|_| symbol.is_indirect()) {
                let shndx = self.section_index(stubs);
                record = Sym { kind: STT_FUNC, value: symbol.address, size: 0, shndx, ..record };
            }
            let start = entry.number * Sym::size_in(self.target.class());
            record.encode(&mut bytes[start..], self.target.encoding)?;
        }
        Ok(())
    }
}
