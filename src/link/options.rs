//! What the caller can choose, and the methods that executables and libraries share.

use alloc::vec::Vec;
use std::path::PathBuf;

use super::Segment;
use crate::Object;

/// How the build id is made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildId {
    /// A 128-bit hash of the output.
    #[default]
    Hash,
    /// These bytes.
    Bytes(Vec<u8>),
    /// There is none, unless the object has one.
    None,
}

/// What is left out of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strip {
    /// Nothing.
    #[default]
    Nothing,
    /// Debug sections.
    Debug,
    /// Debug sections and the symbol table.
    All,
}

/// A library to import from.
#[derive(Clone, Debug)]
pub(super) enum Needed<'o> {
    Named(PathBuf),
    InMemory(&'o [u8]),
}

#[derive(Clone, Debug)]
pub(super) struct Options<'o> {
    pub object: &'o Object<'o>,

    pub needed: Vec<Needed<'o>>,
    pub search_paths: Vec<PathBuf>,
    pub sysroot: PathBuf,
    pub has_default_libraries: bool,
    pub allows_undefined: bool,
    pub run_paths: Vec<Vec<u8>>,
    pub interpreter: Option<Vec<u8>>,
    pub soname: Option<Vec<u8>>,

    pub entry: Option<Vec<u8>>,
    pub constants: Vec<(Vec<u8>, u64)>,
    pub exports_all: bool,
    pub exports: Vec<Vec<u8>>,
    /// Each version, with its symbols.
    pub versions: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
    pub is_symbolic: bool,

    pub must_be_position_independent: bool,
    pub base: Option<u64>,
    pub segments: Vec<Segment>,
    pub page_size: u64,
    pub has_executable_stack: bool,

    pub packs_relocations: bool,
    pub build_id: BuildId,
    pub strip: Strip,
    #[cfg(feature = "compression")]
    pub compression: Option<crate::spec::CompressionKind>,
}

impl<'o> Options<'o> {
    pub(super) fn new(object: &'o Object<'o>) -> Self {
        Self {
            object,
            needed: Vec::new(),
            search_paths: Vec::new(),
            sysroot: "/".into(),
            has_default_libraries: true,
            allows_undefined: false,
            run_paths: Vec::new(),
            interpreter: None,
            soname: None,
            entry: None,
            constants: Vec::new(),
            exports_all: false,
            exports: Vec::new(),
            versions: Vec::new(),
            is_symbolic: false,
            must_be_position_independent: false,
            base: None,
            segments: Vec::new(),
            page_size: object.target().page_size,
            has_executable_stack: false,
            packs_relocations: false,
            build_id: BuildId::Hash,
            strip: Strip::Nothing,
            #[cfg(feature = "compression")]
            compression: object.debug_compression(),
        }
    }
}

pub(super) fn owned_names(names: impl IntoIterator<Item: AsRef<[u8]>>) -> impl Iterator<Item = Vec<u8>> {
    names.into_iter().map(|name| name.as_ref().to_vec())
}

/// The methods of a builder that keeps [`Options`] in `options`.
macro_rules! common_methods {
    ($object:lifetime) => {
        /// Imports from a shared library, given by its soname, such as `libc.so.6`, or by a path with a slash.
        /// The first library that defines a name provides it, in its default version.
        pub fn needs(mut self, library: impl AsRef<std::path::Path>) -> Self {
            self.options.needed.push($crate::link::options::Needed::Named(library.as_ref().into()));
            self
        }

        /// As [`needs`](Self::needs), for a library in memory, which must have a soname.
        pub fn needs_bytes(mut self, library: &$object [u8]) -> Self {
            self.options.needed.push($crate::link::options::Needed::InMemory(library));
            self
        }

        /// Looks for libraries in this folder, before the run paths and the system's folders.
        pub fn search_path(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
            self.options.search_paths.push(folder.into());
            self
        }

        /// Looks for the system's folders under this one, and not under `/`.
        pub fn sysroot(mut self, root: impl Into<std::path::PathBuf>) -> Self {
            self.options.sysroot = root.into();
            self
        }

        /// Whether a name that no needed library defines may come from one that they need, from `libc.so.6` or
        /// from `libgcc_s.so.1`, which is then needed too. It may, unless this says otherwise.
        pub fn default_libraries(mut self, enabled: bool) -> Self {
            self.options.has_default_libraries = enabled;
            self
        }

        /// Leaves names that no library defines for the loader to find, as a plug-in's calls to its host are.
        pub fn allow_undefined(mut self, enabled: bool) -> Self {
            self.options.allows_undefined = enabled;
            self
        }

        /// Adds a folder in which the loader looks for libraries. `$ORIGIN` is the output's own.
        pub fn run_path(mut self, folder: impl AsRef<[u8]>) -> Self {
            self.options.run_paths.push(folder.as_ref().to_vec());
            self
        }

        /// Gives a symbol that the object leaves undefined a plain number as its value.
        pub fn define(mut self, name: impl AsRef<[u8]>, value: u64) -> Self {
            self.options.constants.push((name.as_ref().to_vec(), value));
            self
        }

        /// Packs relative relocations into a RELR table, which needs glibc 2.36 or musl 1.2.4.
        pub fn pack_relocations(mut self, enabled: bool) -> Self {
            self.options.packs_relocations = enabled;
            self
        }

        /// Makes the stack executable. Without this, an object that requires that is refused.
        pub fn executable_stack(mut self, enabled: bool) -> Self {
            self.options.has_executable_stack = enabled;
            self
        }

        /// Chooses the build id.
        pub fn build_id(mut self, id: $crate::link::BuildId) -> Self {
            self.options.build_id = id;
            self
        }

        /// Leaves out debug sections, or the symbol table too.
        pub fn strip(mut self, strip: $crate::link::Strip) -> Self {
            self.options.strip = strip;
            self
        }

        /// Compresses each debug section that gets smaller by it.
        #[cfg(feature = "compression")]
        pub fn compress_debug_sections(mut self, kind: impl Into<Option<$crate::spec::CompressionKind>>) -> Self {
            self.options.compression = kind.into();
            self
        }

        $crate::link::output::output_methods!();
    };
}
pub(super) use common_methods;
