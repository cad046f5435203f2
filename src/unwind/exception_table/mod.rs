//! `.gcc_except_table`: where an exception lands in a function, and which types are caught there.
//!
//! The section has no index, and its tables no sizes: a function's [`Fde`](super::Fde) leads to its table, the
//! LSDA. [`ExceptionTable`] reads one in place. With the `unwind` feature, `attach` writes them.

#[cfg(feature = "write")]
pub(crate) mod distance;
#[cfg(feature = "unwind")]
mod handlers;
mod read;
#[cfg(feature = "unwind")]
mod write;

pub use read::{Action, CallSite, ExceptionTable};
#[cfg(feature = "unwind")]
pub use {
    handlers::{Clause, Handlers},
    write::attach,
};
