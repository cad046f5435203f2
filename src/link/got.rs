//! The global offset table, and the stubs that jump through it.
//!
//! Its first word is the address of the dynamic section. The slots that code asks for follow, and then a slot for
//! each stub.

use alloc::vec::Vec;

use super::linker::{Form, Linker};
use super::marks::{Edge, Mark};
use super::sections::{Contents, EXECUTABLE, Table, WRITABLE};
use super::stubs::{self, Template};
use super::symbols::{Origin, Symbol};
use super::{Error, Result};
use crate::reloc::{Role, Slot, TlsLayout};
use crate::spec::*;
use crate::write::emit::encode_all;

const RESERVED_WORDS: u64 = 1;
const STUB_ALIGNMENT: u64 = 16;
/// How far into the table PowerPC64 and MIPS point, so that signed offsets reach more of it.
const PPC64_BIAS: u64 = 0x8000;
const MIPS_BIAS: u64 = 0x7ff0;

#[derive(Default)]
pub(super) struct Got {
    /// What each word after the reserved ones holds before the loader runs.
    words: Vec<Word>,
    pub stub: Option<&'static Template>,
    /// Whether the function for TLS descriptors follows the stubs.
    has_descriptor_function: bool,
    pub address: u64,
    pub pointer: u64,
    pub stubs_address: u64,
}

#[derive(Clone, Copy)]
enum Word {
    Number(u64),
    Address(usize),
    /// The address of an indirect function's resolver.
    Resolver(usize),
    TpOffset(usize),
    NegatedTpOffset(usize),
    DtpOffset(usize),
    /// The offset in the thread-local segment.
    TlsOffset(usize),
    DescriptorFunction,
}

const ZERO: Word = Word::Number(0);
/// The TLS id of the executable.
const FIRST_MODULE: Word = Word::Number(1);

impl Linker<'_> {
    pub(super) fn add_got(&mut self) -> Result<()> {
        let needs = &self.needs;
        if needs.slots.is_empty()
            && needs.stubs.is_empty()
            && !needs.got_pointer
            && !self.has_mark(Mark::GotPointer)
        {
            return Ok(());
        }
        let word = self.word_size();
        let count = needs.slot_words as usize + needs.stubs.len();
        self.got.words.reserve_exact(count);
        self.needs.loader.reserve(count);
        let size = (RESERVED_WORDS + count as u64) * word;
        let header =
            Shdr { kind: SHT_PROGBITS, flags: WRITABLE, addralign: word, entsize: word, ..Shdr::default() };
        let table = self.add_section(".got", header, Contents::Zeros(size));
        self.sections.tables.insert(Table::Got, table);

        for number in 0..self.needs.slots.len() {
            let (symbol, slot) = self.needs.slots[number];
            self.add_slot(table, symbol, slot);
        }
        for number in 0..self.needs.stubs.len() {
            let index = self.needs.stubs[number];
            match &self.symbols[index] {
                symbol if symbol.is_indirect() => {
                    self.push(table, Word::Resolver(index), Some((Role::Irelative, 0)))
                }
                symbol if symbol.is_dynamic => self.push(table, ZERO, Some((Role::JumpSlot, index))),
                _ => self.push(table, Word::Address(index), None),
            }
        }
        self.add_stubs()
    }

    fn add_slot(&mut self, table: usize, index: usize, slot: Slot) {
        let symbol = self.symbols[index];
        let (is_dynamic, is_library) = (symbol.is_dynamic, self.form.is_library());
        let moves = self.form.is_movable() && matches!(symbol.origin, Origin::Input(_) | Origin::Mark(_));
        let by_name = |role| (ZERO, Some((role, index)));
        let module = if is_library { (ZERO, Some((Role::DtpMod, 0))) } else { (FIRST_MODULE, None) };
        let words: &[_] = match slot {
            Slot::Address if is_dynamic => &[by_name(Role::GlobDat)],
            Slot::TpOffset if is_dynamic => &[by_name(Role::TpOff)],
            Slot::DtpOffset if is_dynamic => &[by_name(Role::DtpOff)],
            Slot::TlsIndex if is_dynamic => &[by_name(Role::DtpMod), by_name(Role::DtpOff)],
            Slot::TlsDescriptor if is_dynamic => &[by_name(Role::TlsDesc), (ZERO, None)],

            Slot::TpOffset if is_library => &[(Word::TlsOffset(index), Some((Role::TpOff, 0)))],
            Slot::TlsDescriptor if is_library => {
                &[(ZERO, Some((Role::TlsDesc, 0))), (Word::TlsOffset(index), None)]
            }

            Slot::Address | Slot::Page | Slot::PageIfLocal => {
                &[(Word::Address(index), moves.then_some((Role::Relative, 0)))]
            }
            Slot::TpOffset => &[(Word::TpOffset(index), None)],
            Slot::NegatedTpOffset => &[(Word::NegatedTpOffset(index), None)],
            Slot::DtpOffset => &[(Word::DtpOffset(index), None)],
            Slot::TlsIndex => &[module, (Word::DtpOffset(index), None)],
            Slot::TlsModule => &[module, (ZERO, None)],
            Slot::TlsDescriptor => {
                self.got.has_descriptor_function = true;
                let relative = self.form.is_movable().then_some((Role::Relative, 0));
                &[(Word::DescriptorFunction, relative), (Word::TpOffset(index), None)]
            }
        };
        words.iter().for_each(|&(word, job)| self.push(table, word, job));
    }

    /// Adds a word, and the loader's job there if it has one.
    fn push(&mut self, table: usize, word: Word, job: Option<(Role, usize)>) {
        if let Some((role, symbol)) = job {
            let offset = (RESERVED_WORDS + self.got.words.len() as u64) * self.word_size();
            self.needs.ask_loader(table, offset, role, symbol);
        }
        self.got.words.push(word);
    }

    fn add_stubs(&mut self) -> Result<()> {
        let Some(platform) = stubs::platform(&self.target) else { return Ok(()) };
        let indirect =
            self.needs.stubs.iter().map(|&index| &self.symbols[index]).find(|symbol| symbol.is_indirect());
        if let Some(symbol) = indirect
            && self.form == Form::Static
            && !self.has_mark(Mark::Table(Table::Relocations, Edge::Start))
        {
            let problem =
                "nothing would call its resolver: static start-up code must, from __rela_iplt_start";
            return Err(Error::symbol(symbol.name, problem));
        }
        let stub = match self.target.machine {
            EM_386 if !self.form.is_movable() => &platform.stub,
            // A stub that stands for a function may be called from another module, with that one's GOT pointer.
            EM_386 if self.needs.keeps_got_pointer && self.needs.canonical.is_empty() => &stubs::I386_BASED,
            EM_386 => &stubs::I386_SELF_LOCATING,
            _ => &platform.stub,
        };
        self.got.stub = Some(stub);
        let size = (self.needs.stubs.len() * stub.code.len() + self.descriptor_function().len()) as u64;
        if size > 0 {
            let header =
                Shdr { kind: SHT_PROGBITS, flags: EXECUTABLE, addralign: STUB_ALIGNMENT, ..Shdr::default() };
            let input = self.add_section(".plt", header, Contents::Zeros(size));
            self.sections.tables.insert(Table::Stubs, input);
        }
        Ok(())
    }

    fn descriptor_function(&self) -> &'static [u8] {
        stubs::descriptor_function(&self.target)
            .filter(|_| self.got.has_descriptor_function)
            .unwrap_or_default()
    }

    pub(super) fn locate_got(&mut self) {
        let address = |table| self.sections.table(table).map_or(0, |input| input.address);
        (self.got.address, self.got.stubs_address) = (address(Table::Got), address(Table::Stubs));
        self.got.pointer = self.got.address.wrapping_add(match self.target.machine {
            EM_PPC64 => PPC64_BIAS,
            EM_MIPS => MIPS_BIAS,
            _ => 0,
        });
    }

    #[inline]
    pub(super) fn slot_address(&self, symbol: usize, slot: Slot) -> Option<u64> {
        self.needs.slot_offset(self.slot_key(symbol, slot)).map(|words| self.word_address(words))
    }

    fn word_address(&self, words: u64) -> u64 {
        self.got.address + (RESERVED_WORDS + words) * self.word_size()
    }

    #[inline]
    pub(super) fn stub_address(&self, symbol: usize) -> Option<u64> {
        self.needs.stub_number(symbol).map(|number| self.nth_stub(number))
    }

    pub(super) fn nth_stub(&self, number: u64) -> u64 {
        self.got.stubs_address + number * self.got.stub.map_or(0, |stub| stub.code.len() as u64)
    }

    /// The address of a symbol's own bytes, even if a stub stands for it.
    pub(super) fn own_address(&self, symbol: &Symbol<'_>) -> u64 {
        match symbol.origin {
            Origin::Input(input) => self.sections.inputs[input].address.wrapping_add(symbol.value),
            Origin::Absolute | Origin::Mark(_) | Origin::Host => symbol.value,
            Origin::Undefined | Origin::Library => 0,
        }
    }

    /// The slot of each indirect function, and its resolver.
    #[cfg(feature = "jit")]
    pub(super) fn resolvers(&self) -> impl Iterator<Item = (u64, u64)> {
        (0..).zip(&self.got.words).filter_map(|(number, word)| match *word {
            Word::Resolver(index) => {
                Some((self.word_address(number), self.own_address(&self.symbols[index])))
            }
            _ => None,
        })
    }

    /// A variable's offset in the thread-local segment.
    pub(super) fn tls_offset(&self, symbol: &Symbol<'_>) -> u64 {
        if symbol.is_own() { symbol.address.wrapping_sub(self.tls.vaddr) } else { 0 }
    }

    pub(super) fn tp_offset(&self, symbol: &Symbol<'_>) -> u64 {
        self.tls_layout().map_or(0, |layout| layout.tp_offset(&self.tls, self.tls_offset(symbol)))
    }

    pub(super) fn dtp_offset(&self, symbol: &Symbol<'_>) -> u64 {
        self.tls_layout().map_or(0, |layout| layout.dtp_offset(self.tls_offset(symbol)))
    }

    fn tls_layout(&self) -> Option<TlsLayout> {
        TlsLayout::of(self.target.machine, self.target.class())
    }

    pub(super) fn write_got(&self, bytes: &mut [u8]) -> Result<()> {
        let first = self.sections.table(Table::Dynamic).map_or(0, |input| input.address);
        let values = self.got.words.iter().map(|&word| match word {
            Word::Number(number) => number,
            Word::Address(index) => self.symbols[index].address,
            Word::Resolver(index) => self.own_address(&self.symbols[index]),
            Word::TpOffset(index) => self.tp_offset(&self.symbols[index]),
            Word::NegatedTpOffset(index) => self.tp_offset(&self.symbols[index]).wrapping_neg(),
            Word::DtpOffset(index) => self.dtp_offset(&self.symbols[index]),
            Word::TlsOffset(index) => self.tls_offset(&self.symbols[index]),
            Word::DescriptorFunction => self.nth_stub(self.needs.stubs.len() as u64),
        });
        let mask = self.target.class().max_address();
        let words = [first].into_iter().chain(values).map(|value| Addr { value: value & mask });
        Ok(encode_all(bytes, words, self.target.encoding)?)
    }

    pub(super) fn write_stubs(&self, bytes: &mut [u8]) -> Result<()> {
        let Some(stub) = self.got.stub else { return Ok(()) };
        let (code, function) = bytes.split_at_mut(self.needs.stubs.len() * stub.code.len());
        function.copy_from_slice(self.descriptor_function());
        for (number, bytes) in (0..).zip(code.chunks_exact_mut(stub.code.len())) {
            let slot = self.word_address(self.needs.slot_words + number);
            stub.write(bytes, self.nth_stub(number), slot, self.got.pointer, self.target.encoding)
                .map_err(|_| Error::section(b".plt", "it is too far from the GOT"))?;
        }
        Ok(())
    }
}
