//! Unwind tables and exception tables.
//!
//! [`EhFrame`] reads an `.eh_frame` and builds its index. With the `unwind` feature, a [`Frame`] says how to
//! unwind from one function, and [`attach`] and [`attach_table`] give an object its `.eh_frame`.

#[cfg(feature = "unwind")]
mod attach;
mod eh_frame;
pub mod exception_table;
#[cfg(feature = "unwind")]
mod frame;
#[cfg(feature = "unwind")]
mod from_gimli;
#[cfg(feature = "alloc")]
mod index;
#[cfg(feature = "unwind")]
mod instructions;
mod pointer;
#[cfg(feature = "unwind")]
mod writer;

pub use eh_frame::{CommonRules, EhFrame, Fde};
#[cfg(feature = "alloc")]
pub use index::index_size;
pub use pointer::Encoded;
#[cfg(feature = "unwind")]
pub use {
    attach::{attach, attach_table},
    frame::{Frame, Pointer},
    from_gimli::{Described, EncodedTable, address_of, standard_cie},
    gimli,
};

#[cfg(feature = "jit")]
pub(crate) use index::write_index;
#[cfg(feature = "unwind")]
pub(crate) use {
    attach::{Anchors, code_size, only_section},
    writer::FrameWriter,
};

#[cfg(all(doctest, feature = "unwind", feature = "std"))]
#[doc = include_str!("../../docs/unwinding.md")]
struct Manual;
