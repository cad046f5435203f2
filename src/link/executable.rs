//! Asking for a program.

use alloc::vec::Vec;

use super::linker::{Form, Linker, link};
use super::options::{Options, common_methods, owned_names};
use super::{Error, Result, Segment, runtime, stubs};
use crate::Object;

/// A program made from one object.
///
/// It is dynamic if it needs a library, or if it starts at `main` on a target that has dynamic output. A dynamic
/// program is position-independent if the object's code is, and otherwise has a fixed address.
///
/// ```no_run
/// use elfwright::read::Elf;
/// use elfwright::{Object, link};
///
/// let bytes = std::fs::read("hello.o")?;
/// let object = Object::from_elf(Elf::parse(&bytes)?)?;
/// link::Executable::new(&object).needs("libc.so.6").write_file("hello")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Executable<'o> {
    options: Options<'o>,
    is_static: bool,
}

impl<'o> Executable<'o> {
    /// A program that starts at the object's `_start`, or else at start-up code that calls its `main`.
    pub fn new(object: &'o Object<'o>) -> Self {
        Self { options: Options::new(object), is_static: false }
    }

    /// Starts at this symbol, with no start-up code.
    pub fn entry(mut self, symbol: impl AsRef<[u8]>) -> Self {
        self.options.entry = Some(symbol.as_ref().to_vec());
        self
    }

    /// Needs no loader and no library.
    pub fn statically(self) -> Self {
        Self { is_static: true, ..self }
    }

    /// Refuses code that is not position-independent, where the default is to give it a fixed address.
    pub fn position_independent(mut self) -> Self {
        self.options.must_be_position_independent = true;
        self
    }

    /// Loads the file's first byte at this address, which is a multiple of the page size.
    pub fn at(mut self, address: u64) -> Self {
        self.options.base = Some(address);
        self
    }

    /// Places sections at an address. The program is then static, and its file headers are not loaded.
    pub fn segment(mut self, segment: Segment) -> Self {
        self.options.segments.push(segment);
        self.statically()
    }

    /// Names the loader, in place of glibc's for the target.
    pub fn interpreter(mut self, path: impl AsRef<[u8]>) -> Self {
        self.options.interpreter = Some(path.as_ref().to_vec());
        self
    }

    /// Lets `dlsym` and plug-ins see these symbols. Those that a needed library names are exported anyway.
    pub fn export(mut self, symbols: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        self.options.exports.extend(owned_names(symbols));
        self
    }

    /// Exports every symbol that is neither local nor hidden, as `-rdynamic` does.
    pub fn export_all(mut self, enabled: bool) -> Self {
        self.options.exports_all = enabled;
        self
    }

    common_methods!('o);

    fn link<T>(&self, finish: impl FnOnce(&Linker<'_>) -> Result<T>) -> Result<T> {
        link(&self.options, self.form()?, finish)
    }

    fn form(&self) -> Result<Form> {
        let options = &self.options;
        let needs_loader = !options.needed.is_empty()
            || options.interpreter.is_some()
            || options.must_be_position_independent;
        let starts_in_libc = runtime::starts_at_main(options) && stubs::is_dynamic(options.object.target());
        match options.base {
            _ if self.is_static && needs_loader => Err(Error::Invalid(
                "a static executable has no libraries and no loader, and is not position-independent",
            )),
            Some(_) if options.must_be_position_independent || !options.segments.is_empty() => {
                Err(Error::Invalid(
                    "an executable at one address cannot be position-independent or have segments",
                ))
            }
            _ if self.is_static || !(needs_loader || starts_in_libc) => Ok(Form::Static),
            Some(_) => Ok(Form::Fixed),
            None => Ok(Form::PositionIndependent),
        }
    }
}
