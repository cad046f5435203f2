//! Linking an object for an address in the running process.

use alloc::vec::Vec;
use std::io;

use super::linker::{Form, Linker};
use super::options::Options;
use super::symbols::Origin;
use super::{Result, Strip, runtime};
use crate::Object;
use crate::field::Name;

/// The memory that an object needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// A multiple of the page size.
    pub size: u64,
    /// At least the page size.
    pub align: u64,
    /// Whether its code keeps its own addresses in 32 bits.
    pub needs_low_address: bool,
}

/// An object that is linked for one address, and needs no loader.
#[derive(Debug)]
pub(crate) struct Placed {
    /// An executable with no entry point.
    pub file: Vec<u8>,
    /// The address of each symbol that has one, by its id.
    pub addresses: Vec<Option<u64>>,
    /// The slot of each indirect function, and the resolver whose result goes there.
    pub resolvers: Vec<(u64, u64)>,
}

/// Links an object for the memory that `reserve` provides. `resolve` is asked once for each import's address.
pub(crate) fn place(
    object: &Object<'_>,
    page_size: u64,
    with_debug: bool,
    resolve: &mut dyn FnMut(Name<'_>) -> Option<u64>,
    reserve: &mut dyn FnMut(Extent) -> io::Result<u64>,
) -> Result<Placed> {
    let strip = if with_debug { Strip::Nothing } else { Strip::Debug };
    let options = Options { page_size, strip, ..Options::new(object) };
    let mut answers = hashbrown::HashMap::new();
    let mut ask = |name: &[u8]| *answers.entry(name.to_vec()).or_insert_with(|| resolve(Name::new(name)));
    let runtime = runtime::build(&options, Form::Placed, |name| ask(name).is_some())?;

    let mut linker = Linker::new(&options, Form::Placed, &runtime, &[])?;
    for symbol in linker.symbols.iter_mut().filter(|symbol| symbol.is_importable()) {
        if let Some(address) = ask(symbol.name) {
            (symbol.origin, symbol.value) = (Origin::Host, address);
        }
    }
    linker.plan()?;
    linker.lay_out(0)?;
    let size = linker.image_end().next_multiple_of(page_size);
    let align = linker.loaded_outputs().fold(page_size, |align, output| align.max(output.header.addralign));
    linker.lay_out(reserve(Extent { size, align, needs_low_address: linker.needs.low_address })?)?;

    let symbols = object.symbols().map(|symbol| linker.symbol_of(symbol.id()));
    let addresses = symbols.map(|symbol| linker.has_address(symbol).then_some(symbol.address)).collect();
    Ok(Placed { addresses, resolvers: linker.resolvers().collect(), file: linker.to_vec()? })
}
