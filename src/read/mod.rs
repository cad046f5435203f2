//! Bytes to views: lazy, zero-copy, and with no need for an allocator.
//!
//! [`Elf`] checks a file's header. Each table is found and checked when it is asked for, so a broken one
//! never hides the others. An entry of a table is a view that dereferences to its [`spec`](crate::spec)
//! record, and borrows only the file's bytes.
//!
//! ```
//! use elfwright::read::Elf;
//! use elfwright::spec::STT_FUNC;
//!
//! let bytes = std::fs::read(std::env::current_exe()?)?;
//! let elf = Elf::parse(&bytes)?;
//! for symbol in elf.symbols()? {
//!     if symbol.kind == STT_FUNC {
//!         println!("{:#x} {}", symbol.value, symbol.name()?);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "alloc")]
mod address_index;
mod archive;
mod attributes;
#[cfg(feature = "alloc")]
mod buckets;
mod budget;
mod compressed;
mod core_file;
mod cursor;
mod dynamic;
mod elf;
#[cfg(feature = "compression")]
mod expand;
mod group;
mod hash;
mod lookup;
mod note;
mod packed;
mod property;
mod query;
#[cfg(feature = "compression")]
mod relocated;
mod relocation;
mod relocation_iter;
mod relocation_table;
mod section;
mod segment;
mod source;
#[cfg(feature = "std")]
mod stream;
mod strings;
mod symbol;
mod version;
mod view;

#[cfg(feature = "alloc")]
pub use address_index::{AddressIndex, SymbolAt};
pub use archive::{Archive, ArchiveSymbol, Member};
pub use attributes::{Attribute, AttributeValue, Scope};
pub use compressed::Compressed;
pub use core_file::{Core, MappedFile, Process, Signal, Thread};
pub use dynamic::{Dynamic, DynamicEntry, DynamicIter};
pub use elf::Elf;
pub use group::Group;
pub use hash::{GnuHash, SysvHash};
pub use lookup::{Lookup, VersionedSymbol};
pub use note::Note;
pub use property::Property;
pub use query::{DebugAltLink, DebugLink};
pub use relocation::Relocation;
pub use relocation_iter::Relocations;
pub use relocation_table::{RelocationFormat, RelocationTable};
pub use section::{Section, SectionIter, Sections};
pub use segment::{Segment, SegmentIter, Segments};
pub use source::Source;
#[cfg(feature = "std")]
pub use stream::Stream;
pub use strings::Strings;
pub use symbol::{Symbol, SymbolIter, Symbols};
pub use version::{Version, VersionRecord, Versions};

#[cfg(feature = "alloc")]
pub(crate) use buckets::Buckets;

pub(crate) use {
    budget::{Budget, NameBudget},
    cursor::{Cursor, flatten, until_error},
    note::notes_in,
};

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../../docs/reading.md")]
struct Manual;
