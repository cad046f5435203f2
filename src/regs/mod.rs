//! Register maps: names, DWARF numbers, libunwind ids, perf ids and `pt_regs` offsets, each with its own type.
//!
//! ```
//! use elfwright::field::Class;
//! use elfwright::regs::{Dwarf, Libunwind, Perf, PtRegsOffset, RegisterMap};
//! use elfwright::spec::EM_S390;
//!
//! let map = RegisterMap::of(EM_S390, Class::Elf64)?;
//! assert_eq!(map.get(Dwarf(17))?.name(), "f2");
//! assert_eq!(map.named("%r15")?.number(), Ok(PtRegsOffset(144)));
//! assert_eq!(map.get(Libunwind(32))?.number(), Ok(Perf(33)));
//! assert!(map.named("%r1x").is_err());
//! # Ok::<(), elfwright::regs::Error>(())
//! ```

mod error;
mod map;
mod numbering;

pub use error::{Error, Result};
pub use map::{Register, RegisterMap};
pub use numbering::Numbering;

pub use crate::spec::registers::{CallFrame, Dwarf, Libunwind, Perf, PtRegsOffset, SysvDwarf};

#[cfg(doctest)]
#[doc = include_str!("../../docs/registers.md")]
struct Manual;
