//! The parts of a file that every kind of output shares. The linker, the editor and the JIT use these too.

#[cfg(any(feature = "link", feature = "edit"))]
mod hash;
mod header;
mod leb;
mod note;
mod output;
mod relocations;
#[cfg(feature = "link")]
mod relr;
mod strings;
mod symbols;
#[cfg(any(feature = "link", feature = "edit"))]
mod versions;

#[cfg(feature = "edit")]
pub(crate) use header::number;
pub(crate) use header::{FileHeader, table_header};
pub(crate) use leb::{append_sleb, append_uleb};
#[cfg(feature = "unwind")]
pub(crate) use note::pad;
pub(crate) use note::{append_note, append_padded};
#[cfg(feature = "link")]
pub(crate) use output::encode_all;
pub(crate) use output::{Output, reserve};
pub(crate) use relocations::RelocationFormat;
#[cfg(feature = "link")]
pub(crate) use relr::pack_relative;
pub(crate) use strings::{Strings, check_name};
pub(crate) use symbols::{SymbolTable, needs_gnu_abi};
#[cfg(feature = "link")]
pub(crate) use versions::version_definitions;
#[cfg(any(feature = "link", feature = "edit"))]
pub(crate) use {
    hash::{gnu_hash_order, gnu_hash_table, sysv_hash_table},
    versions::{Version, version_needs},
};
