//! Walking a stack for its roots.
#![allow(unsafe_code)]

use core::fmt;

use super::{Base, FramePointer, Location, Registry, SafepointView};
use crate::field::Class;
use crate::host::stack::{Registers, Slot, Stack};
use crate::regs::{CallFrame, Dwarf};
use crate::spec::{EM_AARCH64, EM_X86_64};

const WORD: usize = size_of::<usize>();

/// Why a walk cannot find every root. A collection must not go on after one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WalkError {
    /// A loaded module's notes are broken.
    Notes(crate::Error),
    /// The code that called a runtime entry from this address has no safepoints at all.
    UnknownCaller(u64),
    /// A function has safepoints, but none for the call that returns to this address.
    NoSafepoint(u64),
    /// A root needs a register, and the frames below do not say where they saved it.
    LostRegister {
        /// The safepoint's address.
        address: u64,
        /// The register.
        register: Dwarf,
    },
    /// Neither the size nor the frame pointer of the frame at this safepoint leads to its caller.
    LostCaller(u64),
}

/// Replaces each root of a stack with what `update` makes of it, and moves derived pointers with their bases.
///
/// Each root is given once, whatever its value: null and tagged values are for `update` to tell apart.
///
/// ```
/// use elfwright::host::stack::Stack;
///
/// # fn evacuate(object: usize) -> usize { object }
/// elfwright::runtime_entry! {
///     fn collect(stack: &Stack) {
///         // SAFETY: our compiler describes its frames truly, and this thread alone runs its code.
///         unsafe { elfwright::gc::update_roots(stack, evacuate) }.expect("every call has a safepoint");
///     }
/// }
/// ```
///
/// # Safety
/// As for [`Registry::frames`].
pub unsafe fn update_roots(stack: &Stack, mut update: impl FnMut(usize) -> usize) -> Result<(), WalkError> {
    let registry = Registry::current().map_err(WalkError::Notes)?;
    // SAFETY: the caller's promise.
    unsafe { registry.frames(stack) }.try_for_each(|frame| frame.map(|frame| frame.update_roots(&mut update)))
}

impl Registry {
    /// The compiled frames of a stack, from the innermost. It allocates nothing, and ends after an error.
    ///
    /// A run of frames ends at a return address in no known function. The walk then skips the native code there,
    /// and goes on from the [`runtime_entry!`](crate::runtime_entry) that encloses it, if one does.
    ///
    /// # Safety
    /// The safepoints must describe their frames truly, and no one else may use those frames until the walk and all
    /// that it gave are dropped. The stack's thread must have left each earlier entry by returning or unwinding,
    /// not by `longjmp`, and must not have switched stacks within one. Compiled code must reach any native code that
    /// calls back into compiled code through an entry: the walk cannot see the frames beyond it otherwise.
    pub unsafe fn frames<'s>(
        &'s self,
        stack: &'s Stack,
    ) -> impl Iterator<Item = Result<StackFrame<'s>, WalkError>> {
        let machine = if cfg!(target_arch = "x86_64") { EM_X86_64 } else { EM_AARCH64 };
        let abi = CallFrame::of(machine, Class::Elf64).expect("the tables cover the hosts");
        let (mut entry, mut last) = (Some(stack), None::<StackFrame<'s>>);
        let mut next = move || {
            if let Some(callee) = last.take() {
                last = self.frame(callee.caller()?, abi)?;
            }
            if let Some(stack) = entry.filter(|_| last.is_none()) {
                // SAFETY: the caller's promise.
                entry = unsafe { stack.outer() };
                let unknown = WalkError::UnknownCaller(stack.return_address());
                last = Some(self.frame(stack.registers(), abi)?.ok_or(unknown)?);
            }
            Ok(last)
        };
        let mut has_failed = false;
        core::iter::from_fn(move || {
            let frame = if has_failed { None } else { next().transpose() };
            frame.inspect(|frame| has_failed = frame.is_err())
        })
    }

    /// The frame that has these registers, unless it is native.
    fn frame<'s>(
        &'s self,
        registers: Registers<'s>,
        abi: CallFrame,
    ) -> Result<Option<StackFrame<'s>>, WalkError> {
        let address = registers.return_address().unwrap_or(0);
        let Some(safepoint) = self.find(address) else {
            return self.function_at(address).map_or(Ok(None), |_| Err(WalkError::NoSafepoint(address)));
        };
        let frame = StackFrame { safepoint, registers, abi };
        let mut locations = safepoint.roots().flat_map(|root| root.base.into_iter().chain([root.location]));
        locations.try_for_each(|location| frame.slot(location).map(drop))?;
        Ok(Some(frame))
    }
}

/// A frame that waits at a safepoint.
#[derive(Clone, Copy, Debug)]
pub struct StackFrame<'s> {
    safepoint: SafepointView<'s>,
    registers: Registers<'s>,
    abi: CallFrame,
}

impl<'s> StackFrame<'s> {
    /// Its safepoint, which leads to its function and its handler.
    pub fn safepoint(&self) -> SafepointView<'s> {
        self.safepoint
    }

    /// Its pointers to objects, each once.
    pub fn roots(&self) -> impl Iterator<Item = Slot<'s>> {
        self.safepoint.roots().filter(|root| root.base.is_none()).flat_map(|root| self.slot(root.location))
    }

    /// Its derived pointers, each with its base, which is among the [`roots`](Self::roots).
    pub fn derived(&self) -> impl Iterator<Item = (Slot<'s>, Slot<'s>)> {
        let pairs = self.safepoint.roots().filter_map(|root| Some((root.location, root.base?)));
        pairs.filter_map(|(derived, base)| self.slot(derived).ok().zip(self.slot(base).ok()))
    }

    /// Replaces each root with what `update` makes of it, and moves derived pointers with their bases.
    pub fn update_roots(&self, mut update: impl FnMut(usize) -> usize) {
        // While its base moves, a derived pointer is kept as the distance between the two.
        self.derived().for_each(|(derived, base)| derived.set(derived.get().wrapping_sub(base.get())));
        self.roots().for_each(|root| root.set(update(root.get())));
        self.derived().for_each(|(derived, base)| derived.set(derived.get().wrapping_add(base.get())));
    }

    fn slot(&self, location: Location) -> Result<Slot<'s>, WalkError> {
        let lost = |register| WalkError::LostRegister { address: self.safepoint.address(), register };
        let (register, offset) = match (location, self.safepoint.function().layout().base) {
            (Location::Register(register), _) => return self.registers.home(register).ok_or(lost(register)),
            (Location::Memory(register, offset), _) => (register, offset),
            (Location::Slot(offset), Base::FramePointer) => (self.abi.frame_pointer, offset),
            (Location::Slot(offset), _) => (self.abi.stack_pointer, offset),
        };
        Ok(self.word(self.value(register).ok_or(lost(register))?.wrapping_add_signed(offset as isize)))
    }

    fn value(&self, register: Dwarf) -> Option<usize> {
        match register == self.abi.stack_pointer {
            true => Some(self.registers.stack_pointer),
            false => self.registers.home(register).map(Slot::get),
        }
    }

    fn word(&self, address: usize) -> Slot<'s> {
        // SAFETY: each address comes from this frame's safepoint, which the caller of `frames` vouched for.
        unsafe { Slot::at(address) }
    }

    fn caller(&self) -> Result<Registers<'s>, WalkError> {
        let (function, abi) = (self.safepoint.function(), self.abi);
        let layout = function.layout();
        let record = self.value(abi.frame_pointer).filter(|_| layout.frame_pointer != FramePointer::Omitted);
        let top = match (record, layout.frame_pointer) {
            (Some(record), FramePointer::Inside(distance)) => Some(record + distance as usize),
            (Some(record), _) => Some(record + 2 * WORD),
            (None, _) => layout.size.map(|size| {
                let at_entry =
                    self.registers.stack_pointer + size as usize + self.safepoint.pushed() as usize;
                at_entry.wrapping_add_signed(abi.cfa_offset as isize)
            }),
        };
        let lost = WalkError::LostCaller(self.safepoint.address());
        let top = top.ok_or(lost)?;
        let from_top = |offset: i32| self.word(top.wrapping_add_signed(offset as isize));

        // A function that does not list what it saves may have changed any register.
        let mut caller = if function.saves().is_some() { self.registers } else { Registers::default() };
        caller.stack_pointer = top;
        caller.set_home(abi.return_address, abi.return_address_offset.map(|offset| from_top(offset.into())));
        for save in function.saves().into_iter().flatten() {
            caller.set_home(save.register, Some(from_top(save.offset)));
        }
        if let Some(record) = record {
            caller.set_home(abi.frame_pointer, Some(self.word(record)));
            caller.set_home(abi.return_address, Some(self.word(record + WORD)));
        }
        if top > self.registers.stack_pointer && caller.return_address().is_some() {
            Ok(caller)
        } else {
            Err(lost)
        }
    }
}

impl fmt::Display for WalkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Notes(error) => write!(f, "the safepoints of a loaded module cannot be read: {error}"),
            Self::UnknownCaller(address) => {
                write!(f, "the runtime was called from {address:#x}, in no known function")
            }
            Self::NoSafepoint(address) => write!(f, "the call that returns to {address:#x} has no safepoint"),
            Self::LostRegister { address, register: Dwarf(number) } => {
                write!(
                    f,
                    "safepoint {address:#x} needs register {number}, and its callees do not say where it is"
                )
            }
            Self::LostCaller(address) => {
                write!(
                    f,
                    "safepoint {address:#x}: neither a size nor a frame pointer leads to the caller's frame"
                )
            }
        }
    }
}

impl core::error::Error for WalkError {}
