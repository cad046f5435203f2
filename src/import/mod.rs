//! A parsed `.o` as an [`Object`], to extend, link or load.
//!
//! ```
//! use elfwright::write::{Function, Reference};
//! use elfwright::{Elf, Object, Target};
//!
//! # let mut compiled = Object::new(Target::X86_64);
//! # compiled.define(Function::new("answer", &[0xb8, 42, 0, 0, 0, 0xc3]).global())?;
//! # let bytes = compiled.to_vec()?;
//! let mut object = Object::from_elf(Elf::parse(&bytes)?)?;
//! let answer = object.find_symbol("answer").expect("the compiler defined it");
//! let main = object.define(Function::new("main", &[0xe9, 0, 0, 0, 0]).global())?;
//! object.relocate(main.at(1), Reference::Call, answer, 0)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Contents are borrowed from the file, and compressed ones expanded. What is left out only advises a linker,
//! and names symbols by indices that no longer hold: LLVM's address-significance table and call graph profile,
//! and SPARC's declarations of scratch registers.

mod archive;
mod error;
mod relocations;
mod sections;
mod symbols;

use alloc::vec::Vec;

pub use error::{Error, Result};

use crate::error::ErrorKind;
use crate::field::Name;
use crate::read::{Budget, Elf, Section, Symbol};
use crate::spec::{ET_REL, Ehdr, SHT_REL, SHT_RELA, Sym};
use crate::target::{Addends, Target};
use crate::write::{Object, SectionId, SymbolId};

impl<'a> Object<'a> {
    /// The object that a relocatable file holds. [`Imported`] also tells what became of each index.
    pub fn from_elf(elf: Elf<'a>) -> Result<Self> {
        Imported::new(elf).map(|imported| imported.object)
    }
}

/// An object made from a file, with the ids of the file's sections and symbols.
#[derive(Clone, Debug)]
pub struct Imported<'a> {
    /// The object.
    pub object: Object<'a>,
    sections: Vec<Option<SectionId>>,
    symbols: Vec<Option<SymbolId>>,
}

impl<'a> Imported<'a> {
    /// Imports a relocatable file.
    pub fn new(elf: Elf<'a>) -> Result<Self> {
        Self::without(elf, |_| false)
    }

    /// Imports all but some sections. Their relocations and local symbols go with them, and their other
    /// symbols become undefined. A group goes with its last section.
    pub fn without(elf: Elf<'a>, is_dropped: impl Fn(&Section<'a>) -> bool) -> Result<Self> {
        if elf.kind() != ET_REL {
            let expected = "a relocatable object file";
            return Err(elf.blame(Ehdr::E_TYPE, ErrorKind::WrongFormat { expected }).into());
        }
        let mut imported =
            Self { object: Object::new(target_of(elf)?), sections: Vec::new(), symbols: Vec::new() };
        let mut allowance = Allowance::new(elf);
        imported.add_sections(elf, &is_dropped, &mut allowance)?;
        imported.add_symbols(elf, &mut allowance)?;
        imported.connect_sections(elf)?;
        imported.add_groups(elf, &mut allowance)?;
        imported.add_relocations(elf, &mut allowance)?;
        imported.adopt_properties(elf)?;
        if imported.object.target().has_function_descriptors() {
            imported.object.find_entry_points();
        }
        Ok(imported)
    }

    /// What became of the section at an index of the file. The tables that a writer makes anew have no id.
    #[inline]
    pub fn section(&self, index: u32) -> Option<SectionId> {
        *self.sections.get(index as usize)?
    }

    /// What became of the symbol at an index of the file.
    #[inline]
    pub fn symbol(&self, index: u32) -> Option<SymbolId> {
        *self.symbols.get(index as usize)?
    }
}

/// The target that a file was made for.
pub fn target_of(elf: Elf<'_>) -> crate::Result<Target> {
    let (ident, sections) = (elf.ident(), elf.sections()?);
    let target = Target::new(elf.machine(), elf.encoding()).with_flags(elf.header().flags);
    let target = target.with_os_abi(ident.os_abi, ident.abi_version);
    let mut tables = sections.iter().filter(|section| {
        matches!(section.kind, SHT_REL | SHT_RELA) && sections.get(section.info).is_ok_and(sections::is_kept)
    });
    Ok(match tables.next() {
        None => target,
        Some(first) if first.kind == SHT_REL && tables.all(|table| table.kind == SHT_REL) => {
            target.with_addends(Addends::Rel)
        }
        Some(_) => target.with_addends(Addends::Rela),
    })
}

/// Keeps an object in proportion to its file, in which many entries could name the same bytes.
struct Allowance {
    names: Budget,
    stored: Budget,
    /// Packed tables hold more than one relocation in a byte.
    relocations: Budget,
    #[cfg(feature = "compression")]
    expanded: Budget,
}

impl Allowance {
    fn new(elf: Elf<'_>) -> Self {
        Self {
            // An object keeps a copy of each name, so it allows fewer than a reader does.
            names: Budget::new("the length of all names", elf.size().saturating_mul(16).max(1 << 20)),
            stored: Budget::new("the size of all sections", elf.size()),
            relocations: Budget::new("the number of relocations", elf.size()),
            #[cfg(feature = "compression")]
            expanded: Budget::expansion(elf.size()),
        }
    }

    #[inline]
    fn name_of<'a>(&mut self, symbol: Symbol<'a>) -> crate::Result<Name<'a>> {
        let name = symbol.name()?;
        self.names.spend(name.len() as u64).map_err(|cause| symbol.blame(Sym::ST_NAME, cause))?;
        Ok(name)
    }
}
