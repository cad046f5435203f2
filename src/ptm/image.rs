//! Taking code and symbols from ELF files.

use alloc::vec::Vec;

use super::Memory;
use super::memory::{ADDRESS_SPACE, beyond_address_space};
use super::overlay::Overlay;
use crate::error::{Error, ErrorKind, Result};
use crate::field::{Endian, Name};
use crate::read::{AddressIndex, Elf, Section, SymbolAt};
use crate::spec::*;

/// The longest name of a symbol. Each lookup searches for its end, and a trace can ask for any number.
const MAX_NAME: usize = 256 << 10;

/// The function or other symbol at an address of the traced program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'a> {
    /// Its name, which is empty if the file's string table is damaged.
    pub name: Name<'a>,
    /// Its first address, as loaded.
    pub start: u32,
    /// Its size, or how far it reaches if the file gives none.
    pub size: u32,
}

/// The symbols of every file in a [`Memory`].
#[derive(Clone, Debug, Default)]
pub(super) struct Symbols<'a> {
    files: Vec<File<'a>>,
    owners: Overlay<usize>,
}

#[derive(Clone, Debug)]
struct File<'a> {
    index: AddressIndex<'a>,
    /// What loading adds to its symbols' values.
    bias: u32,
    /// Where its bytes are in this process, which tells it from other files.
    identity: usize,
}

/// A symbol's file and its start. It tells symbols apart without their names being read.
pub(super) type SymbolKey = (usize, u32);

/// Some of a file's addresses, and the bytes at the start of them.
struct Part<'a> {
    address: u64,
    size: u64,
    bytes: &'a [u8],
}

impl<'a> Memory<'a> {
    /// Adds the code and symbols of an ARM program, shared library, kernel or JIT image, in every security state.
    ///
    /// `load_address` is where its first loadable segment was, or its first section if it has no segments.
    /// For a JIT image that is the address of the code. With `None`, the file's own addresses hold.
    ///
    /// A separate debug file adds only its symbols. An object must have one section of code and need no relocating.
    /// A symbol's name may have up to 256 KiB.
    pub fn add_elf(&mut self, elf: &Elf<'a>, load_address: Option<u32>) -> Result<()> {
        check_target(elf)?;
        check_names(elf)?;
        let (parts, index, symbol_base) = if elf.kind() == ET_REL {
            let code = only_code(elf)?;
            (alloc::vec![Part::of(code)?], code.address_index()?, code.addr as u32)
        } else {
            (parts(elf)?, elf.address_index()?, 0)
        };
        let first_segment = elf.segments()?.of_kind(PT_LOAD).map(|segment| segment.vaddr).min();
        let first_part = parts.iter().map(|part| part.address).min();
        let base = first_segment.into_iter().chain(first_part).min().ok_or(ErrorKind::Missing("code"))?;
        let moved = |address: u64| (address - base).saturating_add(load_address.map_or(base, u64::from));

        // Nothing is added unless everything fits.
        if let Some(part) =
            parts.iter().find(|part| moved(part.address).saturating_add(part.size) > ADDRESS_SPACE)
        {
            return Err(beyond_address_space(moved(part.address), part.size));
        }
        for part in &parts {
            let start = moved(part.address);
            self.add(start as u32, part.bytes)?;
            self.symbols.owners.insert(start..start + part.size, self.symbols.files.len());
        }
        let bias = moved(base).wrapping_sub(base) as u32;
        let identity = elf.bytes_at(0, 0)?.as_ptr().addr();
        self.symbols.files.push(File { index, bias: bias.wrapping_add(symbol_base), identity });
        Ok(())
    }

    /// The symbol that covers `address`, from the last ELF file that was added there.
    pub fn symbol(&self, address: u32) -> Option<Symbol<'a>> {
        let (_, start, found) = self.find_symbol(address)?;
        Some(Symbol {
            name: found.name().unwrap_or_default(),
            start,
            size: found.size.try_into().unwrap_or(u32::MAX),
        })
    }

    pub(super) fn symbol_key(&self, address: u32) -> Option<SymbolKey> {
        self.find_symbol(address).map(|(file, start, _)| (file.identity, start))
    }

    fn find_symbol(&self, address: u32) -> Option<(&File<'a>, u32, SymbolAt<'a>)> {
        let file = &self.symbols.files[self.symbols.owners.get(address.into())?.1];
        let found = file.index.find(address.wrapping_sub(file.bias).into())?;
        Some((file, file.bias.wrapping_add(found.start as u32), found))
    }
}

fn check_names(elf: &Elf<'_>) -> Result<()> {
    let mut rest = elf.fullest_symbols()?.names().unwrap_or_default().bytes();
    while let Some(window) = rest.get(..=MAX_NAME) {
        let Some(end) = memchr::memrchr(0, window) else {
            let (value, limit) = (Name::until_nul(rest).len() as u64, MAX_NAME as u64);
            return Err(ErrorKind::OverLimit { what: "the length of a symbol's name", value, limit }.into());
        };
        rest = &rest[end + 1..];
    }
    Ok(())
}

impl<'a> Part<'a> {
    fn of(section: Section<'a>) -> Result<Self> {
        Ok(Self { address: section.addr, size: section.size, bytes: section.data()? })
    }
}

fn check_target(elf: &Elf<'_>) -> Result<()> {
    let wrong = |expected| ErrorKind::WrongFormat { expected };
    if elf.machine() != EM_ARM {
        return Err(elf.blame(Ehdr::E_MACHINE, wrong("32-bit ARM, which is all that a PTM traces")));
    }
    if elf.endian() == Endian::Big && !elf.header().flags.contains(EF_ARM_BE8) {
        return Err(elf.blame(Ehdr::E_FLAGS, wrong("BE8: cores with a PTM run no big-endian instructions")));
    }
    Ok(())
}

/// Sections say best what a file holds: the segments of debug files and of some JIT images cover the wrong bytes.
fn parts<'a>(elf: &Elf<'a>) -> Result<Vec<Part<'a>>> {
    let sections = elf.sections()?;
    if sections.iter().any(holds_code) {
        let is_loaded = |section: &Section<'_>| section.flags & (SHF_ALLOC | SHF_TLS) == SHF_ALLOC;
        return sections.iter().filter(is_loaded).map(Part::of).collect();
    }
    let segments = elf.segments()?.of_kind(PT_LOAD);
    segments.map(|load| Ok(Part { address: load.vaddr, size: load.filesz, bytes: load.data()? })).collect()
}

fn only_code<'a>(elf: &Elf<'a>) -> Result<Section<'a>> {
    let sections = elf.sections()?;
    let mut code = sections.iter().filter(|&section| holds_code(section));
    let first = code.next().ok_or(Error::new(ErrorKind::Missing("code")))?;
    let relocates =
        |table: Section<'_>| matches!(table.kind, SHT_REL | SHT_RELA) && table.info == first.index();
    if code.next().is_some() || sections.iter().any(relocates) {
        let expected = "a linked file: where this object's branches lead is not yet decided";
        return Err(elf.blame(Ehdr::E_TYPE, ErrorKind::WrongFormat { expected }));
    }
    Ok(first)
}

fn holds_code(section: Section<'_>) -> bool {
    section.flags.contains(SHF_ALLOC | SHF_EXECINSTR) && section.size > 0
}
