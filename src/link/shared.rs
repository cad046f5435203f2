//! Asking for a shared library.

use alloc::vec::Vec;

use super::Result;
use super::linker::{Form, Linker, link};
use super::options::{Options, common_methods, owned_names};
use crate::Object;

/// A shared library made from one object.
///
/// ```
/// use elfwright::read::Elf;
/// use elfwright::write::Function;
/// use elfwright::{Object, Target, link};
///
/// let mut object = Object::new(Target::X86_64);
/// object.define(Function::new("idle", &[0xc3]).global())?;
/// let library = link::SharedLibrary::new(&object).soname("libidle.so.1").version("IDLE_1", ["idle"]).to_vec()?;
///
/// assert!(Elf::parse(&library)?.lookup()?.find_version("idle", "IDLE_1")?.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SharedLibrary<'o> {
    options: Options<'o>,
}

impl<'o> SharedLibrary<'o> {
    /// A library that exports each of the object's symbols that is neither local nor hidden.
    pub fn new(object: &'o Object<'o>) -> Self {
        Self { options: Options { exports_all: true, ..Options::new(object) } }
    }

    /// Sets the name by which programs will ask for it.
    pub fn soname(mut self, name: impl AsRef<[u8]>) -> Self {
        self.options.soname = Some(name.as_ref().to_vec());
        self
    }

    /// Defines a version, which follows on the one before, and exports these symbols with it as their default.
    ///
    /// A symbol can also carry its version in its name, as `.symver` writes it: `name@@VERSION` is the default,
    /// and `name@VERSION` is kept for older programs.
    pub fn version(mut self, name: impl AsRef<[u8]>, symbols: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        self.options.versions.push((name.as_ref().to_vec(), owned_names(symbols).collect()));
        self
    }

    /// Exports only these symbols, and those that have a version.
    pub fn export_only(mut self, symbols: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        self.options.exports_all = false;
        self.options.exports.extend(owned_names(symbols));
        self
    }

    /// Makes the library use its own definitions even where another module has the same, as `-Bsymbolic` does.
    pub fn symbolic(mut self, enabled: bool) -> Self {
        self.options.is_symbolic = enabled;
        self
    }

    common_methods!('o);

    fn link<T>(&self, finish: impl FnOnce(&Linker<'_>) -> Result<T>) -> Result<T> {
        link(&self.options, Form::Shared, finish)
    }
}
