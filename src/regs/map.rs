//! Finding a register by name or number.

use super::{CallFrame, Dwarf, Error, Libunwind, Numbering, Perf, PtRegsOffset, Result, SysvDwarf};
use crate::field::Class;
use crate::spec::registers::RegisterTable;
use crate::spec::{Machine, machine};

/// The registers of one machine.
///
/// ```
/// use elfwright::regs::{Dwarf, RegisterMap};
///
/// let map = RegisterMap::of(elfwright::spec::EM_X86_64, elfwright::field::Class::Elf64)?;
/// assert_eq!(map.get(Dwarf(7))?.name(), "rsp");
/// # Ok::<(), elfwright::regs::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RegisterMap(RegisterTable);

impl RegisterMap {
    /// The map for files with this machine and class.
    pub fn of(machine: Machine, class: Class) -> Result<Self> {
        class.pick(machine::registers(machine.family())).map(Self).ok_or(Error::NoMap(machine, class))
    }

    /// Every register, the general ones first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Register> + use<> {
        let word_size = self.0.word_size;
        self.0.runs.iter().flat_map(move |run| {
            (0..).zip(run.names).map(move |(index, names)| Register {
                names,
                dwarf: run.dwarf.map(|first| Dwarf(first + index)),
                sysv_dwarf: run.sysv_dwarf.map(|first| SysvDwarf(first + index)),
                libunwind: run.libunwind.map(|first| Libunwind(first + index)),
                perf: run.perf.map(|first| Perf(first + index)),
                offset: run.word.map(|first| PtRegsOffset((first + index) * word_size)),
            })
        })
    }

    /// The register with this number. The number's type says which numbering it is of.
    pub fn get<N: Numbering>(&self, number: N) -> Result<Register> {
        let found = self.iter().find(|register| N::of(register) == Some(number));
        found.ok_or(Error::UnknownNumber { numbering: N::NOUN, number: number.into() })
    }

    /// The register with this name or alias, in either case, with or without one `%` or `$` before it.
    pub fn named(&self, name: &str) -> Result<Register> {
        let bare = name.strip_prefix(['%', '$']).unwrap_or(name);
        let found = self.iter().find(|register| register.names().any(|name| name.eq_ignore_ascii_case(bare)));
        found.ok_or(Error::UnknownName)
    }

    /// The size of `pt_regs` in bytes.
    pub fn pt_regs_size(&self) -> usize {
        usize::from(self.0.words * self.0.word_size)
    }
}

/// A register, with its number in each numbering that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    names: &'static str,
    /// Its number in call frame information.
    pub dwarf: Option<Dwarf>,
    /// The number by which perf and elfutils name it.
    pub sysv_dwarf: Option<SysvDwarf>,
    /// Its id in libunwind.
    pub libunwind: Option<Libunwind>,
    /// Its id in perf's samples.
    pub perf: Option<Perf>,
    /// Its offset in `pt_regs`.
    pub offset: Option<PtRegsOffset>,
}

impl Register {
    /// Its usual name, in lower case and without a sigil.
    pub fn name(&self) -> &'static str {
        self.names.split_once('|').map_or(self.names, |(name, _)| name)
    }

    /// Its usual name, and then those that assemblers or the kernel also use.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split('|')
    }

    /// Its number in the numbering `N`, or an error that names both.
    pub fn number<N: Numbering>(&self) -> Result<N> {
        N::of(self).ok_or_else(|| Error::Unnumbered { numbering: N::NOUN, register: self.name() })
    }
}

impl CallFrame {
    /// The facts for files with this machine and class.
    pub fn of(machine: Machine, class: Class) -> Option<Self> {
        class.pick(machine::call_frames(machine.family()))
    }
}
