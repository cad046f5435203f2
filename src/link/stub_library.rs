//! Libraries that only say what another defines.

use alloc::vec::Vec;

use super::linker::{Form, Linker, link};
use super::options::Options;
use super::output::output_methods;
use super::{Result, Strip};
use crate::write::{Data, Function};
use crate::{Object, Target};

/// A stand-in for a shared library, to link against where the real one is absent or too new. It has the soname,
/// symbols and versions, and no code. It can be made for any target.
///
/// A name is plain, or `name@@VERSION` for a default version, or `name@VERSION` for an older one.
///
/// ```
/// use elfwright::{Target, link};
///
/// let libc = link::StubLibrary::new(Target::AARCH64, "libc.so.6")
///     .function("__libc_start_main@@GLIBC_2.34")
///     .function("puts@@GLIBC_2.17")
///     .variable("stdout@@GLIBC_2.17", 8)
///     .to_vec()?;
/// # Ok::<(), link::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct StubLibrary {
    target: Target,
    soname: Vec<u8>,
    symbols: Vec<(Vec<u8>, Kind)>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Function,
    Variable { size: u64 },
    ThreadLocal { size: u64 },
}

impl StubLibrary {
    /// A library of this name, with no symbols yet.
    pub fn new(target: Target, soname: impl AsRef<[u8]>) -> Self {
        Self { target, soname: soname.as_ref().to_vec(), symbols: Vec::new() }
    }

    /// Adds a function.
    pub fn function(self, name: impl AsRef<[u8]>) -> Self {
        self.with(name.as_ref(), Kind::Function)
    }

    /// Adds a variable. Its size must be the real one's, since programs make room for a copy.
    pub fn variable(self, name: impl AsRef<[u8]>, size: u64) -> Self {
        self.with(name.as_ref(), Kind::Variable { size })
    }

    /// Adds a thread-local variable.
    pub fn thread_local(self, name: impl AsRef<[u8]>, size: u64) -> Self {
        self.with(name.as_ref(), Kind::ThreadLocal { size })
    }

    output_methods!();

    fn link<T>(&self, finish: impl FnOnce(&Linker<'_>) -> Result<T>) -> Result<T> {
        let mut object = Object::new(self.target);
        for (name, kind) in &self.symbols {
            match *kind {
                Kind::Function => object.define(Function::new(name, &[0; 4]).global()),
                Kind::Variable { size } => object.define(Data::zeroed(name, size).global()),
                Kind::ThreadLocal { size } => object.define(Data::zeroed(name, size).thread_local().global()),
            }?;
        }
        let soname = Some(self.soname.clone());
        link(
            &Options { soname, exports_all: true, strip: Strip::All, ..Options::new(&object) },
            Form::Stub,
            finish,
        )
    }

    fn with(mut self, name: &[u8], kind: Kind) -> Self {
        self.symbols.push((name.to_vec(), kind));
        self
    }
}
