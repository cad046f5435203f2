//! Safepoints: the three formats, their linking, and the running program's.

#[cfg(all(feature = "oracle-tests", feature = "jit"))]
mod collector;
#[cfg(all(feature = "oracle-tests", feature = "cli"))]
mod command;
#[cfg(all(feature = "host", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod entry;
#[cfg(feature = "oracle-tests")]
mod erlang;
#[cfg(all(feature = "oracle-tests", feature = "import"))]
mod extract;
mod laws;
mod limits;
#[cfg(feature = "oracle-tests")]
mod linking;
mod lookup;
#[cfg(feature = "oracle-tests")]
mod stack_maps;
mod version_1;
#[cfg(all(feature = "oracle-tests", feature = "host", feature = "import", feature = "unwind"))]
mod walking;

use elfwright::gc::{self, Format, Frame, Safepoints};
use elfwright::write::{Function, Result};
use elfwright::{Elf, Object, Target};

fn attach(format: Format, safepoints: &Safepoints, object: &mut Object) -> Result<()> {
    match format {
        Format::NoteGc => safepoints.attach_note_gc(object),
        Format::StackMaps => safepoints.attach_stack_maps(object),
        _ => safepoints.attach(object),
    }
}

/// An object whose functions `f0`, `f1`... have these frames, and 256 zeros for code.
fn object_of(target: Target, format: Format, own_sections: bool, frames: &[Frame]) -> Result<Vec<u8>> {
    let mut object = Object::new(target).section_per_definition(own_sections);
    let mut safepoints = Safepoints::new();
    for (index, frame) in frames.iter().enumerate() {
        safepoints
            .add(object.define(Function::new(&format!("f{index}"), &[0; 256]).global())?, frame.clone());
    }
    attach(format, &safepoints, &mut object)?;
    object.to_vec()
}

fn functions(file: &[u8]) -> Vec<gc::Function<'_>> {
    gc::functions(&Elf::parse(file).unwrap()).unwrap()
}

fn name(function: &gc::Function) -> String {
    function.name.unwrap_or_default().to_string()
}

/// The address of each defined symbol, according to `llvm-nm`.
#[cfg(feature = "oracle-tests")]
fn symbol_addresses(scratch: &crate::support::Scratch, file: &str) -> std::collections::HashMap<String, u64> {
    let symbol = |line: &str| {
        let (address, rest) = line.split_once(' ')?;
        Some((rest.split_once(' ')?.1.to_owned(), u64::from_str_radix(address, 16).ok()?))
    };
    scratch
        .run(&format!("llvm-nm-19 --special-syms --defined-only {file}"))
        .lines()
        .filter_map(symbol)
        .collect()
}

/// A folder in which `in.o` is statepoints.ll, compiled.
#[cfg(feature = "oracle-tests")]
fn compile_statepoints(architecture: &str, flags: &str) -> crate::support::Scratch {
    let scratch = crate::support::Scratch::new();
    scratch.write("in.ll", include_str!("inputs/statepoints.ll"));
    scratch.run(&format!(
        "opt-19 -passes=rewrite-statepoints-for-gc -spp-rematerialization-threshold=0 in.ll \
         | llc-19 -mtriple={architecture}-linux-gnu -relocation-model=pic {flags} -filetype=obj -o in.o"
    ));
    scratch
}
