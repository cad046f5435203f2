//! Defining functions.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{self, ExternalName};
use cranelift_codegen::{CompiledCode, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_module::{FuncId, FuncOrDataId, ModuleError, ModuleReloc, ModuleRelocTarget, ModuleResult};
use elfwright::gc;
use elfwright::spec::RelocationKind;
use elfwright::write::{Function, SymbolId};

use crate::error::{IntoModuleResult, refusal};
use crate::relocation::kind_in_code;
use crate::s390x::GotLoad;
use crate::{ElfModule, s390x};

impl ElfModule {
    /// Defines a function that was compiled elsewhere, such as on another thread, for this module's ISA.
    ///
    /// Unlike [`define_function_bytes`](cranelift_module::Module::define_function_bytes), it keeps the unwind
    /// information, source locations and stack maps.
    pub fn define_compiled(
        &mut self,
        id: FuncId,
        function: &ir::Function,
        compiled: &CompiledCode,
    ) -> ModuleResult<()> {
        let buffer = &compiled.buffer;
        let symbol = self.symbols.begin_definition(FuncOrDataId::Func(id))?;
        let relocations = buffer.relocs().iter().map(|relocation| in_module(relocation, function, id));
        let relocations = relocations.collect::<ModuleResult<Vec<_>>>()?;
        self.add_code(symbol, buffer.alignment.into(), buffer.data(), &relocations)?;

        let described = match self.options.safepoints {
            Some(true) => self.safepoints.add(id, symbol, self.object.target(), function, compiled),
            None if !buffer.user_stack_maps().is_empty() => {
                Err("it has stack maps: say with `ElfBuilder::safepoints` whether to write them")
            }
            _ => Ok(()),
        };
        described
            .map_err(|cause| refusal!("function {:?}: {cause}", self.symbols.name(FuncOrDataId::Func(id))))?;
        if self.options.unwind_info {
            self.unwind.add(symbol, &*self.isa, compiled)?;
        }
        self.lines.add(id, symbol, function, compiled);
        self.symbols.end_definition(FuncOrDataId::Func(id));
        Ok(())
    }

    /// Gives the collector the frame of a function that is defined by its bytes, before or after this call.
    ///
    /// Without one, a walk that meets the function fails rather than miss roots. It does nothing unless
    /// [`safepoints`](crate::ElfBuilder::safepoints) are on. If the function calls one of the `tail` convention,
    /// it must keep a frame pointer, and its slots must count from that.
    pub fn describe_frame(&mut self, id: FuncId, frame: gc::Frame) -> ModuleResult<()> {
        let symbol = self.symbols.entry(FuncOrDataId::Func(id))?.symbol;
        if self.options.safepoints == Some(true) {
            self.safepoints.set(id, symbol, frame);
        }
        Ok(())
    }

    pub(crate) fn define_opaque(
        &mut self,
        id: FuncId,
        alignment: u64,
        code: &[u8],
        relocations: &[ModuleReloc],
    ) -> ModuleResult<()> {
        let symbol = self.symbols.begin_definition(FuncOrDataId::Func(id))?;
        self.add_code(symbol, alignment, code, relocations)?;
        if self.options.safepoints == Some(true) {
            self.safepoints.add_opaque(id, symbol);
        }
        self.symbols.end_definition(FuncOrDataId::Func(id));
        Ok(())
    }

    fn add_code(
        &mut self,
        symbol: SymbolId,
        alignment: u64,
        original: &[u8],
        relocations: &[ModuleReloc],
    ) -> ModuleResult<()> {
        if s390x::needs_rewriting(self) {
            let (mut code, load) =
                (original.to_vec(), |relocation: &_| GotLoad::replacing(relocation, original));
            relocations.iter().filter_map(load).for_each(|load| load.write(&mut code));
            self.place_code(symbol, alignment, code)?;
            relocations.iter().try_for_each(|relocation| match load(relocation) {
                Some(load) => self.refer(symbol, &relocation.name, load.relocation()),
                None => self.add_relocation(symbol, relocation, original),
            })
        } else {
            self.place_code(symbol, alignment, original.to_vec())?;
            for relocation in relocations {
                self.add_relocation(symbol, relocation, original)?;
            }
            Ok(())
        }
    }

    #[inline(always)]
    fn place_code(&mut self, symbol: SymbolId, alignment: u64, code: Vec<u8>) -> ModuleResult<()> {
        let function = Function::declared(symbol, code).align(alignment.max(self.least_alignment));
        let function = if self.options.per_function_section { function.own_section() } else { function };
        self.object.define(function).map(drop).in_backend()
    }

    #[inline(always)]
    fn add_relocation(
        &mut self,
        function: SymbolId,
        relocation: &ModuleReloc,
        code: &[u8],
    ) -> ModuleResult<()> {
        match kind_in_code(self.object.target().machine, relocation, code) {
            Some(kind) => {
                self.refer(function, &relocation.name, (relocation.offset.into(), kind, relocation.addend))
            }
            None => Err(self.foreign(function, relocation.kind)),
        }
    }

    #[inline(always)]
    fn refer(
        &mut self,
        function: SymbolId,
        target: &ModuleRelocTarget,
        (offset, kind, addend): (u64, RelocationKind, i64),
    ) -> ModuleResult<()> {
        let target = match self.symbols.declared(target) {
            Some(symbol) => symbol,
            None => self.symbols.resolve(&mut self.object, target)?,
        };
        self.object.relocate(function.at(offset), kind, target, addend).in_backend()
    }

    #[cold]
    fn foreign(&self, function: SymbolId, kind: Reloc) -> ModuleError {
        let (name, machine) = (self.object.symbol(function).name(), self.object.target().machine);
        refusal!("function `{name}`: {kind:?} is no ELF relocation of {machine}")
    }
}

fn in_module(
    relocation: &FinalizedMachReloc,
    function: &ir::Function,
    id: FuncId,
) -> ModuleResult<ModuleReloc> {
    match &relocation.target {
        // Cranelift would panic.
        FinalizedRelocTarget::ExternalName(ExternalName::TestCase(name)) => {
            Err(ModuleError::Undeclared(name.to_string()))
        }
        _ => Ok(ModuleReloc::from_mach_reloc(relocation, function, id)),
    }
}
