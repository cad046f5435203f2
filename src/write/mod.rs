//! Fill an [`Object`], and write it as a relocatable file.
//!
//! The writer derives all that can be derived: the order of symbols, `sh_link`, `sh_info`, entry sizes, REL or
//! RELA, group flags, extended numbering and a stack that is not executable. What a linker would reject is an
//! error at the call that caused it.

mod archive;
mod arrays;
mod conventions;
mod define;
mod definition;
pub(crate) mod emit;
mod error;
#[cfg(feature = "fs")]
pub(crate) mod file;
mod growth;
mod home;
mod id;
mod lists;
mod locate;
mod note;
mod object;
mod relocatable;
mod relocate;
mod section;
mod symbol;
mod symbols;
mod view;

pub use archive::Archive;
pub use definition::{Data, Definition, Function};
pub use error::{Error, ErrorKind, Item, Result};
#[cfg(feature = "fs")]
pub use file::replace_file;
pub use id::{GroupId, Place, SectionId, SymbolId};
pub use note::Note;
pub use object::Object;
pub use relocate::Relocation;
pub use section::{Link, Section};
pub use symbol::{Location, Symbol};
pub use view::{GroupView, SectionView, SymbolView};

pub use crate::target::Reference;

#[cfg(doctest)]
#[doc = include_str!("../../docs/writing.md")]
struct Manual;
