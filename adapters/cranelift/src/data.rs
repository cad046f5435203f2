//! Defining data objects.

use std::collections::HashMap;

use cranelift_codegen::binemit::Reloc;
use cranelift_module::{DataDescription, DataId, FuncOrDataId, Init, ModuleResult};
use elfwright::spec::*;
use elfwright::write::{Data, Reference, Section, SectionId};

use crate::ElfModule;
use crate::error::{IntoModuleResult, refusal};

/// The sections that the user named, which data objects of equal flags share.
pub(crate) type CustomSections = HashMap<(String, SectionFlags), SectionId>;

impl ElfModule {
    pub(crate) fn add_data(&mut self, id: DataId, description: &DataDescription) -> ModuleResult<()> {
        let symbol = self.symbols.begin_definition(FuncOrDataId::Data(id))?;
        let declaration = self.symbols.declarations.get_data_decl(id);
        let (is_writable, is_thread_local) = (declaration.writable, declaration.tls);
        let has_pointers = !description.function_relocs.is_empty() || !description.data_relocs.is_empty();

        let data = match description.init {
            Init::Bytes { ref contents } => Data::declared(symbol, contents.to_vec()),
            // One byte of contents keeps it out of `.bss`, where nothing can be relocated.
            Init::Zeros { size: size @ 1.. } if has_pointers => {
                Data::declared(symbol, &[0]).followed_by_zeros(size as u64 - 1)
            }
            Init::Zeros { size } => Data::declared(symbol, &[]).followed_by_zeros(size as u64),
            Init::Uninitialized => {
                return Err(refusal!("data {:?} has no contents", declaration.linkage_name(id)));
            }
        };
        let mut data = match description.init {
            _ if is_thread_local => data.thread_local(),
            _ if is_writable => data,
            _ if has_pointers => data.read_only_with_pointers(),
            Init::Bytes { .. } => data.read_only(),
            // Zeros take no room in the file only if they are writable.
            _ => data,
        };
        // Programs read a section that they named as an array, which padding would break.
        if let Some(align) = description.align.or(description.custom_section.as_ref().map(|_| 1)) {
            data = data.align(align.max(self.isa.symbol_alignment()));
        }
        if let Some(name) = &description.custom_section {
            let mut flags = SHF_ALLOC;
            flags.set(SHF_WRITE, is_writable || is_thread_local || has_pointers);
            flags.set(SHF_TLS, is_thread_local);
            flags.set(SHF_GNU_RETAIN, description.used);
            data = data.in_section(self.custom_section(name, flags)?);
        } else if description.used {
            data = data.retain();
        } else if self.options.per_data_object_section {
            data = data.own_section();
        }
        self.object.define(data).in_backend()?;

        for pointer in description.all_relocs(Reloc::Abs8) {
            let target = self.symbols.resolve(&mut self.object, &pointer.name)?;
            let place = symbol.at(pointer.offset.into());
            self.object.relocate(place, Reference::Pointer, target, pointer.addend).in_backend()?;
        }
        self.symbols.end_definition(FuncOrDataId::Data(id));
        Ok(())
    }

    fn custom_section(&mut self, name: &str, flags: SectionFlags) -> ModuleResult<SectionId> {
        let key = (name.to_owned(), flags);
        if let Some(&section) = self.custom_sections.get(&key) {
            return Ok(section);
        }
        let section = self.object.add_section(by_name(name).flags(flags)).in_backend()?;
        if !self.options.per_data_object_section {
            self.custom_sections.insert(key, section);
        }
        Ok(section)
    }
}

/// A section with the type that an assembler gives to its name. Loaders go by the type.
fn by_name(name: &str) -> Section<'_> {
    let is = |stem| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let array = |kind| Section::new(name).kind(kind).flags(SHF_WRITE).align(8);
    match name {
        _ if is(".init_array") => array(SHT_INIT_ARRAY),
        _ if is(".fini_array") => array(SHT_FINI_ARRAY),
        _ if is(".preinit_array") => array(SHT_PREINIT_ARRAY),
        _ if is(".note") => Section::notes(name),
        _ => Section::new(name),
    }
}
