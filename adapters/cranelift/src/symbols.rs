//! The symbol of each thing that Cranelift can name.

use std::borrow::Cow;
use std::collections::HashMap;

use cranelift_codegen::binemit::CodeOffset;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{KnownSymbol, LibCall, Signature};
use cranelift_module::{
    DataId, FuncId, FuncOrDataId, Linkage, ModuleDeclarations, ModuleError, ModuleRelocTarget, ModuleResult,
};
use elfwright::Object;
use elfwright::spec::{STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_NOTYPE, STT_TLS, SymbolKind};
use elfwright::write::{Place, Symbol, SymbolId};

use crate::builder::LibCallNames;
use crate::error::{IntoModuleResult, refusal};

pub(crate) struct Symbols {
    pub declarations: ModuleDeclarations,
    pub entries: Entries,
    libcall_names: LibCallNames,
    libcalls: HashMap<LibCall, SymbolId>,
    /// Labels inside functions, which may not be defined yet.
    labels: Vec<(SymbolId, Place)>,
}

#[derive(Debug, Default)]
pub(crate) struct Entries {
    pub functions: SecondaryMap<FuncId, Option<Entry>>,
    pub data: SecondaryMap<DataId, Option<Entry>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub symbol: SymbolId,
    linkage: Linkage,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Declared,
    /// Its definition was begun. If it stays so, the object may hold code that lacks relocations.
    Incomplete,
    Defined,
}

impl Entries {
    #[inline]
    fn get(&self, id: FuncOrDataId) -> Option<Entry> {
        match id {
            FuncOrDataId::Func(id) => self.functions[id],
            FuncOrDataId::Data(id) => self.data[id],
        }
    }

    #[inline]
    fn get_mut(&mut self, id: FuncOrDataId) -> Option<&mut Entry> {
        // Indexing would grow the map to any id.
        self.get(id)?;
        match id {
            FuncOrDataId::Func(id) => self.functions[id].as_mut(),
            FuncOrDataId::Data(id) => self.data[id].as_mut(),
        }
    }

    fn set(&mut self, id: FuncOrDataId, entry: Entry) {
        match id {
            FuncOrDataId::Func(id) => self.functions[id] = Some(entry),
            FuncOrDataId::Data(id) => self.data[id] = Some(entry),
        }
    }

    fn iter(&self) -> impl Iterator<Item = (FuncOrDataId, Entry)> {
        let functions = self.functions.iter().map(|(id, entry)| (FuncOrDataId::Func(id), entry));
        let data = self.data.iter().map(|(id, entry)| (FuncOrDataId::Data(id), entry));
        functions.chain(data).filter_map(|(id, &entry)| Some((id, entry?)))
    }
}

impl Symbols {
    pub fn new(libcall_names: LibCallNames) -> Self {
        let (declarations, entries, libcalls, labels) = Default::default();
        Self { declarations, entries, libcall_names, libcalls, labels }
    }

    pub fn declare_function(
        &mut self,
        object: &mut Object<'_>,
        name: Option<(&str, Linkage)>,
        signature: &Signature,
    ) -> ModuleResult<FuncId> {
        let (id, linkage) = match name {
            Some((name, linkage)) => {
                self.declarations.declare_function(checked(name, linkage)?, linkage, signature)?
            }
            None => (self.declarations.declare_anonymous_function(signature)?, Linkage::Local),
        };
        self.bind(object, FuncOrDataId::Func(id), linkage, STT_NOTYPE).map(|()| id)
    }

    pub fn declare_data(
        &mut self,
        object: &mut Object<'_>,
        name: Option<(&str, Linkage)>,
        writable: bool,
        tls: bool,
    ) -> ModuleResult<DataId> {
        let (id, linkage) = match name {
            Some((name, linkage)) => {
                // Cranelift would panic.
                if let Some(FuncOrDataId::Data(id)) = self.declarations.get_name(name)
                    && self.declarations.get_data_decl(id).tls != tls
                {
                    return Err(ModuleError::IncompatibleDeclaration(name.into()));
                }
                self.declarations.declare_data(checked(name, linkage)?, linkage, writable, tls)?
            }
            None => (self.declarations.declare_anonymous_data(writable, tls)?, Linkage::Local),
        };
        self.bind(object, FuncOrDataId::Data(id), linkage, if tls { STT_TLS } else { STT_NOTYPE })
            .map(|()| id)
    }

    /// Gives a declaration its symbol, or gives that a new binding.
    fn bind(
        &mut self,
        object: &mut Object<'_>,
        id: FuncOrDataId,
        linkage: Linkage,
        kind: SymbolKind,
    ) -> ModuleResult<()> {
        let (name, known) = (self.name(id), self.entries.get(id));
        // A libcall may have imported the name, and must reach this definition even if it is local.
        let existing = known.map(|entry| entry.symbol).or_else(|| object.find_symbol(&*name));
        let binding = match linkage {
            Linkage::Local => STB_LOCAL,
            Linkage::Preemptible => STB_WEAK,
            Linkage::Import | Linkage::Hidden | Linkage::Export => STB_GLOBAL,
        };
        let symbol = existing.map_or_else(|| Symbol::new(&*name), Symbol::declared);
        let symbol = object.declare(symbol.binding(binding).kind(kind)).in_backend()?;
        self.entries
            .set(id, Entry { symbol, linkage, state: known.map_or(State::Declared, |entry| entry.state) });
        Ok(())
    }

    pub fn name(&self, id: FuncOrDataId) -> Cow<'_, str> {
        match id {
            FuncOrDataId::Func(id) => self.declarations.get_function_decl(id).linkage_name(id),
            FuncOrDataId::Data(id) => self.declarations.get_data_decl(id).linkage_name(id),
        }
    }

    #[inline]
    pub fn entry(&self, id: FuncOrDataId) -> ModuleResult<Entry> {
        self.entries.get(id).ok_or_else(|| undeclared(&id.into()))
    }

    /// Whether Cranelift's name `u<namespace>:<index>` is that of an export.
    pub fn is_exported(&self, namespace: u32, index: u32) -> bool {
        self.user(namespace, index).is_some_and(|entry| entry.linkage == Linkage::Export)
    }

    #[inline]
    fn user(&self, namespace: u32, index: u32) -> Option<Entry> {
        match namespace {
            0 => self.entries.functions[FuncId::from_bits(index)],
            1 => self.entries.data[DataId::from_bits(index)],
            _ => None,
        }
    }

    /// Checks that something can be defined, and returns its symbol.
    #[inline(always)]
    pub fn begin_definition(&mut self, id: FuncOrDataId) -> ModuleResult<SymbolId> {
        match self.entries.get_mut(id) {
            Some(entry) if entry.state == State::Declared && entry.linkage != Linkage::Import => {
                entry.state = State::Incomplete;
                Ok(entry.symbol)
            }
            _ => Err(self.undefinable(id)),
        }
    }

    #[cold]
    fn undefinable(&self, id: FuncOrDataId) -> ModuleError {
        match self.entry(id) {
            Ok(entry) if entry.linkage.is_definable() => {
                ModuleError::DuplicateDefinition(self.name(id).into())
            }
            Ok(_) => ModuleError::InvalidImportDefinition(self.name(id).into()),
            Err(error) => error,
        }
    }

    #[inline(always)]
    pub fn end_definition(&mut self, id: FuncOrDataId) {
        self.entries.get_mut(id).into_iter().for_each(|entry| entry.state = State::Defined);
    }

    /// The symbol that a relocation names, if that is a declared function or data object, as nearly all are.
    #[inline(always)]
    pub fn declared(&self, target: &ModuleRelocTarget) -> Option<SymbolId> {
        let ModuleRelocTarget::User { namespace, index } = *target else { return None };
        self.user(namespace, index).map(|entry| entry.symbol)
    }

    /// The symbol that any relocation names.
    pub fn resolve(&mut self, object: &mut Object<'_>, target: &ModuleRelocTarget) -> ModuleResult<SymbolId> {
        match *target {
            ModuleRelocTarget::User { .. } => self.declared(target).ok_or_else(|| undeclared(target)),
            ModuleRelocTarget::LibCall(libcall) => self.libcall(object, libcall),
            ModuleRelocTarget::FunctionOffset(function, offset) => self.label(object, function, offset),
            ModuleRelocTarget::KnownSymbol(KnownSymbol::ElfGlobalOffsetTable) => {
                self.declared_or_imported(object, "_GLOBAL_OFFSET_TABLE_")
            }
            ModuleRelocTarget::KnownSymbol(KnownSymbol::CoffTlsIndex) => {
                Err(refusal!("thread-local data in ELF needs Cranelift's `tls_model` to be `elf_gd`"))
            }
        }
    }

    fn libcall(&mut self, object: &mut Object<'_>, libcall: LibCall) -> ModuleResult<SymbolId> {
        if let Some(&symbol) = self.libcalls.get(&libcall) {
            return Ok(symbol);
        }
        let symbol = self.declared_or_imported(object, &(self.libcall_names)(libcall))?;
        self.libcalls.insert(libcall, symbol);
        Ok(symbol)
    }

    fn declared_or_imported(&self, object: &mut Object<'_>, name: &str) -> ModuleResult<SymbolId> {
        match self.declarations.get_name(name) {
            Some(id) => Ok(self.entry(id)?.symbol),
            None => object.import(name).in_backend(),
        }
    }

    /// An addend will not do: the low half of a RISC-V address names the place of its high half by a symbol.
    fn label(&mut self, object: &mut Object<'_>, id: FuncId, offset: CodeOffset) -> ModuleResult<SymbolId> {
        let place = self.entry(FuncOrDataId::Func(id))?.symbol.at(offset.into());
        // Assemblers use this name, so disassemblers do not take it for the start of a function.
        let label = object.declare(Symbol::new(".L0 ")).in_backend()?;
        self.labels.push((label, place));
        Ok(label)
    }

    /// Checks that nothing is missing, and settles what later calls could have changed.
    pub fn complete(&self, object: &mut Object<'_>) -> ModuleResult<()> {
        for (id, Entry { symbol, linkage, state }) in self.entries.iter() {
            if state == State::Incomplete {
                return Err(refusal!("the definition of {:?} failed", self.name(id)));
            } else if state == State::Declared && linkage.requires_definition() {
                return Err(refusal!("{:?} has {linkage:?} linkage, but no definition", self.name(id)));
            }
            // Only now, because declarations can widen a linkage, and ELF's visibility only narrows.
            if linkage == Linkage::Hidden {
                object.declare(Symbol::declared(symbol).hidden()).in_backend()?;
            }
        }
        let mut labels = self.labels.iter().map(|&(label, place)| Symbol::declared(label).at(place));
        labels.try_for_each(|label| object.declare(label).map(drop)).in_backend()
    }
}

/// Cranelift cannot forget a declaration, so it must not see one whose name the object will refuse.
fn checked(name: &str, linkage: Linkage) -> ModuleResult<&str> {
    if name.contains('\0') || name.is_empty() && linkage != Linkage::Local {
        return Err(refusal!("symbol {name:?}: {}", elfwright::write::ErrorKind::BadName));
    }
    Ok(name)
}

#[cold]
fn undeclared(target: &ModuleRelocTarget) -> ModuleError {
    ModuleError::Undeclared(target.to_string())
}
