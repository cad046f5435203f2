//! Symbol tables.

use alloc::vec::Vec;

use super::Rule;
use super::checker::{Checker, fits, require};
use super::place::At;
use crate::field::Record;
use crate::hash;
use crate::read::{Section, Segment, Symbol, Symbols};
use crate::spec::*;

/// What a table's symbols are held against.
struct Surroundings<'a> {
    names_size: usize,
    tls: Option<Segment<'a>>,
    is_dynamic: bool,
    /// Whether BOLT rewrote the file, which leaves dynamic symbols in sections that it removed.
    is_bolted: bool,
    /// PowerPC64's descriptors, whose symbols have the size of their code.
    descriptors: Option<u32>,
}

impl<'a> Checker<'a> {
    pub(super) fn symbols(&mut self) {
        for kind in [SHT_SYMTAB, SHT_DYNSYM] {
            // The rules for sections have said why a table cannot be read.
            if let Some(Ok(symbols)) = self.section_of_kind(kind).map(|section| section.symbols()) {
                self.symbol_table(symbols);
            }
        }
    }

    pub(super) fn symbol_table(&mut self, symbols: Symbols<'a>) {
        let around = Surroundings {
            names_size: symbols.names().map_or(usize::MAX, |names| names.bytes().len().max(1)),
            tls: self.segment_of_kind(PT_TLS),
            is_dynamic: symbols.section().is_none_or(|section| section.kind == SHT_DYNSYM),
            is_bolted: self.section_named(".note.bolt_info").is_some(),
            descriptors: self.section_named(".opd").map(|section| section.index()),
        };
        if let Ok(first) = symbols.get(0) {
            require!(
                self,
                SymbolOrder,
                *first == Sym::default(),
                first.at(Sym::ST_NAME),
                "symbol 0 is not all zeros"
            );
        }
        if let Some(section) = symbols.section() {
            self.symbol_order(&section, symbols);
        }
        for symbol in symbols {
            if symbol.index() != 0 {
                self.symbol(&symbol, &around);
            }
        }
        if self.is_object && around.names_size != usize::MAX {
            self.duplicates(symbols);
        }
    }

    fn symbol_order(&mut self, section: &Section<'a>, symbols: Symbols<'a>) {
        let locals =
            symbols.table().position(Sym::ST_BIND, |binding| binding != STB_LOCAL).unwrap_or(symbols.len());
        let (info, place) = (section.info, section.at(Shdr::SH_INFO));
        require!(
            self,
            SymbolOrder,
            info as usize == locals,
            place,
            "{info}, but the table starts with {locals} local symbols"
        );
        for symbol in symbols {
            let is_in_order = symbol.binding != STB_LOCAL || (symbol.index() as usize) < locals;
            require!(
                self,
                SymbolOrder,
                is_in_order,
                symbol.at(Sym::ST_BIND),
                "a local symbol follows a global one"
            );
        }
        if let Some(table) =
            self.sections_of_kind(SHT_SYMTAB_SHNDX).find(|table| table.link == section.index())
        {
            let (entries, count) =
                (table.size / Word::size_in(self.elf.class()) as u64, symbols.len() as u64);
            let place = table.at(Shdr::SH_SIZE);
            require!(
                self,
                ExtendedNumbering,
                entries == count,
                place,
                "{entries} entries for {count} symbols"
            );
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn symbol(&mut self, symbol: &Symbol<'a>, around: &Surroundings<'a>) {
        let (Sym { name, kind, binding, shndx, value, .. }, size) = (**symbol, around.names_size);
        require!(
            self,
            Strings,
            (name as usize) < size,
            symbol.at(Sym::ST_NAME),
            "{name} is past the end of the names ({size})"
        );
        // The values from `STB_GNU_UNIQUE` on belong to operating systems and processors.
        let is_known = binding <= STB_WEAK || binding >= STB_GNU_UNIQUE;
        require!(self, SymbolBinding, is_known, symbol.at(Sym::ST_BIND), "{binding} is not a binding");
        let suits = binding == STB_LOCAL || !matches!(kind, STT_SECTION | STT_FILE);
        require!(self, SymbolBinding, suits, symbol.at(Sym::ST_BIND), "an {kind} symbol must be local");

        match shndx {
            SHN_UNDEF => {
                // Linkers blank the entries of symbols that they drop, and make hidden weak references local.
                let is_harmless = binding != STB_LOCAL || !self.is_object || name == 0;
                require!(
                    self,
                    UndefinedLocal,
                    is_harmless,
                    symbol.at(Sym::ST_SHNDX),
                    "nothing can define a local symbol that is undefined"
                );
            }
            SHN_COMMON => {
                require!(
                    self,
                    Alignment,
                    value.is_power_of_two(),
                    symbol.at(Sym::ST_VALUE),
                    "{value} is not a power of two"
                );
            }
            _ if shndx >= SHN_LORESERVE && shndx != SHN_XINDEX => {
                let is_known = shndx.on(self.elf.machine()).name().is_some()
                    || self.section_count() <= SHN_LORESERVE.0.into();
                let place = symbol.at(Sym::ST_SHNDX);
                require!(
                    self,
                    ExtendedNumbering,
                    is_known,
                    place,
                    "{} is reserved, so it needs SHN_XINDEX",
                    shndx.0
                );
            }
            _ if self.section_count() == 0 || around.is_dynamic && around.is_bolted => {
                self.in_memory(symbol, around)
            }
            _ => match symbol.section_index() {
                Ok(index) => self.definition(symbol, index.unwrap_or(0), around),
                Err(error) => self.add_error(Rule::ExtendedNumbering, &error, symbol.at(Sym::ST_SHNDX)),
            },
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn definition(&mut self, symbol: &Symbol<'a>, index: u32, around: &Surroundings<'a>) {
        let Sym { kind, size, value, .. } = **symbol;
        let Some(section) = self.header_of(index) else {
            return self.add(
                Rule::SymbolSection,
                symbol.at(Sym::ST_SHNDX),
                format_args!("there is no section {index}"),
            );
        };
        // The loader goes by addresses alone, so tools that move sections leave these indices stale.
        if around.is_dynamic {
            return self.in_memory(symbol, around);
        }
        let is_tls = section.flags.contains(SHF_TLS);
        let suits = match kind {
            STT_TLS => is_tls,
            STT_FUNC | STT_OBJECT => !is_tls || size == 0,
            _ => true,
        };
        let state = if is_tls { "is" } else { "is not" };
        if !require!(
            self,
            ThreadLocal,
            suits,
            symbol.at(Sym::ST_TYPE),
            "{kind}, but section {index} {state} thread-local"
        ) {
            return;
        }
        // Labels and linker scripts' markers point anywhere, but they have no size.
        if size == 0
            || !matches!(kind, STT_FUNC | STT_OBJECT | STT_TLS)
            || section.flags.contains(SHF_COMPRESSED)
        {
            return;
        }
        let start = match &around.tls {
            _ if self.is_object => Some(symbol.address()),
            Some(tls) if is_tls => value.wrapping_add(tls.vaddr).checked_sub(section.addr),
            None if is_tls => return,
            _ => symbol.address().checked_sub(section.addr),
        };
        let extent = if around.descriptors == Some(index) { 0 } else { size };
        let is_inside = start.is_some_and(|start| fits(start, extent, section.size));
        // patchelf moves notes and leaves their symbols behind.
        if section.kind == SHT_NOTE && self.is_linked {
            return;
        }
        require!(
            self,
            SymbolSection,
            is_inside,
            symbol.at(Sym::ST_VALUE),
            "its {size} bytes at {value:#x} are not all within section {index}"
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn in_memory(&mut self, symbol: &Symbol<'a>, around: &Surroundings<'a>) {
        let (Sym { kind, size, value, .. }, place) = (**symbol, || symbol.at(Sym::ST_VALUE));
        if kind == STT_TLS && size != 0 {
            let is_inside = around.tls.as_ref().is_some_and(|tls| fits(value, size, tls.memsz));
            require!(
                self,
                ThreadLocal,
                is_inside,
                place(),
                "PT_TLS does not hold its {size} bytes at {value:#x}"
            );
        } else if matches!(kind, STT_FUNC | STT_OBJECT) && size != 0 && !self.loads().is_empty() {
            let is_loaded = self.load_of(symbol.address(), 1).is_some();
            require!(self, SymbolSection, is_loaded, place(), "no segment loads {value:#x}");
        }
    }

    fn duplicates(&mut self, symbols: Symbols<'a>) {
        let is_strong =
            |symbol: &Symbol| symbol.binding == STB_GLOBAL && !matches!(symbol.shndx, SHN_UNDEF | SHN_COMMON);
        // Each definition's hash, above its index. Only those that share a hash have their names compared.
        let mut keys = Vec::new();
        for symbol in symbols {
            if is_strong(&symbol)
                && let Some(name) = self.name(|| symbol.name())
            {
                keys.push(u64::from(hash::gnu(&name)) << 32 | u64::from(symbol.index()));
            }
        }
        keys.sort_unstable();
        for alike in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
            let named = |&key: &u64| Some((symbols.get(key as u32).ok()?.name().ok()?, key as u32));
            let mut definitions: Vec<_> = alike.iter().filter_map(named).collect();
            definitions.sort_unstable();
            for pair in definitions.windows(2) {
                let (first, is_unique) = (pair[0].1, pair[0].0 != pair[1].0);
                let Ok(again) = symbols.get(pair[1].1) else { continue };
                require!(
                    self,
                    DuplicateSymbol,
                    is_unique,
                    again.at(Sym::ST_NAME),
                    "symbol {first} defines it too"
                );
            }
        }
    }
}
