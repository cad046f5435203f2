//! The symbols of a link.

use alloc::vec::Vec;

use super::linker::{CALLER, Linker, RUNTIME};
use super::runtime::START;
use super::sections::{Contents, WRITABLE};
use super::{Error, Result};
use crate::spec::*;
use crate::write::{Location, SymbolView};

#[derive(Clone, Copy, Debug)]
pub(super) struct Symbol<'a> {
    /// It may end in a version.
    pub name: &'a [u8],
    pub origin: Origin,
    pub value: u64,
    pub size: u64,
    /// Where references to it lead, once the output is laid out. That may be a stub.
    pub address: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub other: SymbolFlags,
    /// Whether the loader decides which definition it means.
    pub is_dynamic: bool,
    /// Whether other modules can use the output's definition.
    pub is_exported: bool,
    /// Whether its name ends in a version.
    pub is_versioned: bool,
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Undefined,
    /// In this input, at the symbol's value.
    Input(usize),
    /// The value is a plain number.
    Absolute,
    /// By the layout, in or beside this output.
    Mark(Option<usize>),
    /// In a shared library.
    Library,
    /// In the running process, at the symbol's value.
    #[cfg_attr(not(feature = "jit"), allow(dead_code))]
    Host,
}

/// A symbol's name, and the version that it may end in.
#[derive(Clone, Copy)]
pub(super) struct VersionedName<'a> {
    pub name: &'a [u8],
    pub version: Option<&'a [u8]>,
    pub is_default: bool,
}

impl<'a> Symbol<'a> {
    pub(super) const NULL: Self = Self {
        name: b"",
        origin: Origin::Absolute,
        value: 0,
        size: 0,
        address: 0,
        kind: STT_NOTYPE,
        binding: STB_LOCAL,
        visibility: STV_DEFAULT,
        other: SymbolFlags::empty(),
        is_dynamic: false,
        is_exported: false,
        is_versioned: false,
    };

    /// Whether its binding and visibility let it cross between modules.
    pub(super) fn is_public(&self) -> bool {
        self.binding != STB_LOCAL && matches!(self.visibility, STV_DEFAULT | STV_PROTECTED)
    }

    pub(super) fn is_importable(&self) -> bool {
        self.origin == Origin::Undefined && self.binding != STB_LOCAL && self.visibility == STV_DEFAULT
    }

    /// Whether the output holds it.
    pub(super) fn is_own(&self) -> bool {
        matches!(self.origin, Origin::Input(_) | Origin::Absolute | Origin::Mark(_))
    }

    /// Its input, if it is simply a place there, which needs no stub, slot or loader to be reached.
    #[inline]
    pub(super) fn plain_input(&self) -> Option<usize> {
        match (self.origin, self.kind) {
            (_, STT_TLS | STT_GNU_IFUNC) => None,
            (Origin::Input(input), _) if !self.is_dynamic => Some(input),
            _ => None,
        }
    }

    /// Whether it names a resolver that the output calls for itself.
    pub(super) fn is_indirect(&self) -> bool {
        self.kind == STT_GNU_IFUNC && !self.is_dynamic && matches!(self.origin, Origin::Input(_))
    }

    #[inline]
    pub(super) fn versioned_name(&self) -> VersionedName<'a> {
        let Some(at) = self.is_versioned.then(|| memchr::memchr(b'@', self.name)).flatten() else {
            return VersionedName { name: self.name, version: None, is_default: true };
        };
        let (name, suffix) = self.name.split_at(at);
        let version = &suffix[suffix.iter().take_while(|&&byte| byte == b'@').count()..];
        VersionedName { name, version: Some(version), is_default: suffix.starts_with(b"@@") }
    }
}

impl<'a> Linker<'a> {
    pub(super) fn gather_symbols(&mut self) -> Result<()> {
        let object = self.options.object;
        self.symbols.reserve(object.symbols().len() + 16);
        self.symbols.push(Symbol::NULL);
        for view in object.symbols() {
            let symbol = self.symbol_from(CALLER, view)?;
            self.symbols.push(symbol);
        }
        self.units[CALLER].symbols.extend(1..self.symbols.len() as u32);
        if object.has_in_names(b'@') {
            for symbol in self.symbols.iter_mut().filter(|symbol| symbol.binding != STB_LOCAL) {
                symbol.is_versioned = memchr::memchr(b'@', symbol.name).is_some();
            }
            self.join_default_versions()?;
        }

        for view in self.units[RUNTIME].object.symbols() {
            let symbol = self.symbol_from(RUNTIME, view)?;
            let index = self.find_symbol(symbol.name).filter(|_| symbol.binding != STB_LOCAL);
            match index.map(|index| &mut self.symbols[index]) {
                Some(known) if known.origin == Origin::Undefined => *known = symbol,
                Some(_) => {}
                None => self.symbols.push(symbol),
            }
            self.units[RUNTIME].symbols.push(index.unwrap_or(self.symbols.len() - 1) as u32);
        }
        self.define_constants()?;
        if self.form.is_executable() {
            self.entry = Some(self.find_entry());
        }
        Ok(())
    }

    /// The index of the symbol that has this name and is not local.
    pub(super) fn find_symbol(&self, name: impl AsRef<[u8]>) -> Option<usize> {
        let id = |unit: usize| self.units[unit].object.find_symbol(&name);
        let known = |unit: usize| Some(*self.units[unit].symbols.get(id(unit)?.index())? as usize);
        known(CALLER).or_else(|| known(RUNTIME))
    }

    #[cfg(feature = "jit")]
    pub(super) fn symbol_of(&self, id: crate::write::SymbolId) -> &Symbol<'a> {
        &self.symbols[self.units[CALLER].symbol(Some(id))]
    }

    /// Whether it stands for a number or for something in memory.
    pub(super) fn has_address(&self, symbol: &Symbol<'_>) -> bool {
        match symbol.origin {
            Origin::Input(input) => self.sections.is_loaded(input),
            Origin::Absolute | Origin::Mark(_) | Origin::Host => true,
            Origin::Undefined | Origin::Library => false,
        }
    }

    #[inline]
    fn symbol_from(&mut self, unit: usize, view: SymbolView<'a>) -> Result<Symbol<'a>> {
        let (name, mut kind, mut value, mut size) =
            (view.name().as_bytes(), view.kind(), view.value(), view.size());
        let origin = match view.location() {
            Location::Undefined => Origin::Undefined,
            Location::Absolute => Origin::Absolute,
            Location::Section(section) => {
                let index = self.units[unit].input(section);
                let input = &self.sections.inputs[index];
                if !input.cuts.is_empty() {
                    let end = input.cuts.map(value.saturating_add(size));
                    value = input.cuts.map(value);
                    size = end - value;
                }
                if let Some(output) = input.output.filter(|_| kind != STT_SECTION) {
                    self.sections.outputs[output].is_kept = true;
                }
                Origin::Input(index)
            }
            Location::Common | Location::Reserved(SHN_X86_64_LCOMMON)
                if view.location() == Location::Common || self.target.machine == EM_X86_64 =>
            {
                let align = core::mem::take(&mut value).max(1);
                if !align.is_power_of_two() {
                    return Err(Error::symbol(name, "its alignment is not a power of two"));
                }
                let (section, flags) = match (kind, view.location()) {
                    (STT_TLS, _) => (".tbss", SHF_TLS),
                    (_, Location::Common) => (".bss", WRITABLE),
                    _ => (".lbss", WRITABLE),
                };
                kind = if kind == STT_COMMON { STT_OBJECT } else { kind };
                Origin::Input(self.sections.add_zeroed(section, WRITABLE | flags, size, align))
            }
            _ => return Err(Error::symbol(name, "its section index is one that cannot be linked")),
        };
        let (binding, visibility, other) = (view.binding(), view.visibility(), view.other());
        Ok(Symbol { name, origin, value, size, kind, binding, visibility, other, ..Symbol::NULL })
    }

    /// Makes references to `name` mean the object's `name@@VERSION`.
    fn join_default_versions(&mut self) -> Result<()> {
        for (index, symbol) in (0..).zip(&self.symbols) {
            if symbol.origin != Origin::Undefined
                && let VersionedName { name, version: Some(_), is_default: true } = symbol.versioned_name()
                && let Some(plain) = self.options.object.find_symbol(name)
            {
                let known = &mut self.units[CALLER].symbols[plain.index()];
                let old = &self.symbols[*known as usize];
                if old.origin != Origin::Undefined && (old.origin, old.value) != (symbol.origin, symbol.value)
                {
                    return Err(Error::symbol(name, "it has two default definitions"));
                }
                *known = index;
            }
        }
        Ok(())
    }

    /// Whether references to it lead to another symbol, its default version.
    pub(super) fn is_superseded(&self, index: usize) -> bool {
        self.units[CALLER].symbols.get(index.wrapping_sub(1)).is_some_and(|&known| known as usize != index)
    }

    fn define_constants(&mut self) -> Result<()> {
        for (name, value) in &self.options.constants {
            let Some(symbol) = self.find_symbol(name).map(|index| &mut self.symbols[index]) else { continue };
            if symbol.origin != Origin::Undefined {
                return Err(Error::symbol(name, "it is defined twice"));
            }
            (symbol.origin, symbol.value, symbol.binding) = (Origin::Absolute, *value, STB_GLOBAL);
        }
        Ok(())
    }

    /// An entry point that nothing defines gets a symbol, to be reported with the other undefined ones.
    fn find_entry(&mut self) -> usize {
        let name = self.options.entry.as_deref().unwrap_or(START.as_bytes());
        let is_local_entry =
            |symbol: &Symbol<'_>| symbol.name == name && matches!(symbol.origin, Origin::Input(_));
        self.find_symbol(name).or_else(|| self.symbols.iter().position(is_local_entry)).unwrap_or_else(|| {
            self.symbols.push(Symbol { name, origin: Origin::Undefined, ..Symbol::NULL });
            self.symbols.len() - 1
        })
    }

    /// Notes where the code is of each function whose symbol names a descriptor.
    pub(super) fn find_descriptors(&mut self) {
        let Some(output) = self.sections.find(".opd").filter(|_| self.target.machine == EM_PPC64) else {
            return;
        };
        let inputs: Vec<_> = self.sections.outputs[output].inputs.clone();
        for input in inputs {
            let Contents::Section { unit, view } = self.sections.inputs[input].contents else { continue };
            for relocation in view.relocations().filter(|relocation| relocation.kind == R_PPC64_ADDR64) {
                let code = (self.units[unit].symbol(relocation.symbol), relocation.addend);
                self.descriptors.insert((input, relocation.offset), code);
            }
        }
    }
}
