//! What relocations compute: one engine, driven by the machines' tables.
//!
//! [`RelocationKind::howto`](crate::spec::RelocationKind::howto) gives a type's row. A [`Fixup`] applies it, and
//! [`read_addend`] and [`write_addend`] reach the addend that a REL relocation keeps in its place.

mod addend;
mod bits;
mod error;
mod fixup;
mod quirk;
mod tls;
mod unit;

pub use addend::{low_half, read_addend, write_addend};
pub use error::{Error, Result};
pub use fixup::Fixup;
pub use tls::TlsLayout;

pub use crate::spec::format::Format;
pub use crate::spec::howto::{Base, Howto, Operand, Role, Slot};

#[cfg(doctest)]
#[doc = include_str!("../../docs/relocations.md")]
struct Manual;
