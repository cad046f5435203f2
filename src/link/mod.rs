//! Executables and shared libraries straight from an [`Object`](crate::Object), with no linker.
//!
//! The input is one object and the shared libraries that it imports from. There is no archive search and there
//! are no linker scripts. No segment is both writable and executable, code is never relocated at load time,
//! what only the loader writes is made read-only after it, and the stack is not executable.
//!
//! ```
//! use elfwright::write::Function;
//! use elfwright::{Object, Target, link};
//!
//! // mov $42, %eax; ret
//! let mut object = Object::new(Target::X86_64);
//! object.define(Function::new("main", &[0xb8, 42, 0, 0, 0, 0xc3]).global())?;
//!
//! let program = link::Executable::new(&object).statically().to_vec()?;
//! let library = link::SharedLibrary::new(&object).soname("libanswer.so.1").to_vec()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// What the caller asks for.
mod error;
mod executable;
mod options;
#[cfg(feature = "jit")]
mod place;
mod segment;
mod shared;
mod stub_library;

// The steps of a link, which `linker` runs in the order of these paragraphs.
mod linker;

mod libraries;
mod runtime;

mod imports;
mod marks;
mod padding;
mod sections;
mod symbols;

mod needs;
mod scan;
mod shortcuts;

mod dynamic;
mod dynamic_relocations;
mod frames;
mod got;
mod stubs;
mod versions;

mod layout;
mod loads;
mod program_headers;
mod veneers;

mod image;
mod output;
mod relocate;
mod symbol_table;

pub use error::{Error, RelocationError, RelocationFault, Result};
pub use executable::Executable;
pub use options::{BuildId, Strip};
#[cfg(feature = "jit")]
pub(crate) use place::{Extent, Placed, place};
pub use segment::Segment;
pub use shared::SharedLibrary;
pub use stub_library::StubLibrary;

#[cfg(doctest)]
#[doc = include_str!("../../docs/linking.md")]
struct Manual;
