//! A symbol to add.

use super::error::{Error, Result, refuse};
use super::model::extent;
use super::symbol_list::{Entry, unversioned};
use super::symbols::check_symbol_name;
use crate::field::Name;
use crate::spec::*;

/// A symbol to add.
///
/// ```
/// use elfwright::edit::{Editor, NewSymbol, SymbolTable};
/// use elfwright::spec::STT_FUNC;
///
/// let mut editor = Editor::open(std::env::current_exe()?)?;
/// editor.add_symbols(SymbolTable::Full, [NewSymbol::new("first", 0).in_section(".text").kind(STT_FUNC)])?;
/// assert!(editor.elf()?.symbols()?.find("first")?.is_some());
/// # Ok::<(), elfwright::edit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NewSymbol<'n> {
    name: &'n [u8],
    pub(super) section: Option<&'n [u8]>,
    record: Sym,
}

impl<'n> NewSymbol<'n> {
    /// A global symbol with no type, whose value is absolute.
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized), value: u64) -> Self {
        let record = Sym { value, binding: STB_GLOBAL, shndx: SHN_ABS, ..Sym::default() };
        Self { name: name.as_ref(), section: None, record }
    }

    /// A global symbol that another file defines.
    pub fn undefined(name: &'n (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { name: name.as_ref(), section: None, record: Sym { binding: STB_GLOBAL, ..Sym::default() } }
    }

    /// Makes its value an offset in the section of this name.
    #[must_use]
    pub fn in_section(self, name: &'n (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { section: Some(name.as_ref()), ..self }
    }

    /// Sets the size of what it names.
    #[must_use]
    pub fn size(self, size: u64) -> Self {
        Self { record: Sym { size, ..self.record }, ..self }
    }

    /// Sets its type.
    #[must_use]
    pub fn kind(self, kind: SymbolKind) -> Self {
        Self { record: Sym { kind, ..self.record }, ..self }
    }

    /// Sets its binding.
    #[must_use]
    pub fn binding(self, binding: Binding) -> Self {
        Self { record: Sym { binding, ..self.record }, ..self }
    }

    /// Sets its visibility.
    #[must_use]
    pub fn visibility(self, visibility: Visibility) -> Self {
        Self { record: Sym { visibility, ..self.record }, ..self }
    }

    /// Its entry in a file, whose sections `find` gives by name.
    pub(super) fn entry(
        &self,
        file: Addressing,
        find: impl Fn(&[u8]) -> Option<(u32, Shdr)>,
    ) -> Result<Entry> {
        let (name, mut symbol, mut section) = (Name::new(self.name), self.record, None);
        check_symbol_name(&name, &symbol)?;
        if let Some(section_name) = self.section {
            let (index, header) =
                find(section_name).ok_or_else(|| Error::not_found("section", section_name))?;
            if extent(symbol.value, symbol.size).end > header.size {
                refuse!("symbol `{name}` reaches past the end of section `{}`", Name::new(section_name));
            }
            let is_thread_local = header.flags.contains(SHF_TLS);
            let start = match file {
                Addressing::Offsets => 0,
                Addressing::Addresses { thread_block } if is_thread_local => {
                    header.addr.wrapping_sub(thread_block)
                }
                Addressing::Addresses { .. } => header.addr,
            };
            symbol.kind = if is_thread_local { STT_TLS } else { symbol.kind };
            (symbol.value, section) = (symbol.value.wrapping_add(start), Some(index));
        } else if symbol.binding == STB_LOCAL && symbol.shndx == SHN_UNDEF {
            refuse!("symbol `{name}` is not defined here, so it cannot be local");
        }
        Ok(Entry {
            symbol,
            section,
            old_index: None,
            new_name: Some(self.name.into()),
            version: unversioned(&symbol),
        })
    }
}

/// What the values of a file's symbols are.
#[derive(Clone, Copy)]
pub(super) enum Addressing {
    /// Offsets in their sections.
    Offsets,
    /// Addresses, but for the thread-local ones, which count from this one.
    Addresses { thread_block: u64 },
}
