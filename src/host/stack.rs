//! A thread's stack, as compiled code leaves it when it calls into its runtime. On x86-64 and AArch64.
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_pointer_width = "64"))]

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr;

use crate::regs::Dwarf;

/// The registers that an entry stores, in order: those that calls preserve, and last the return address.
#[cfg(target_arch = "x86_64")]
const STORED: &[u16] = &[3, 12, 13, 14, 15, 6, 16];
#[cfg(target_arch = "aarch64")]
const STORED: &[u16] = &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];

std::thread_local!(static INNERMOST: Cell<*const Stack> = const { Cell::new(ptr::null()) });

/// Defines a function for compiled code to call, which is given the caller's [`Stack`](crate::host::stack::Stack).
///
/// To the caller it is an `extern "C-unwind"` function that lacks the first parameter. It takes up to five more
/// scalars (integers, pointers, floats, or wrappers of one), and returns at most two. It stores the caller's preserved
/// registers, and loads them again on return, so a collector can change them. Rust code needs no frame pointers for this.
///
/// ```
/// use elfwright::host::stack::Stack;
///
/// elfwright::runtime_entry! {
///     /// Compiled code calls this as `usize allocate(usize)`.
///     pub fn allocate(stack: &Stack, size: usize) -> usize {
///         println!("{size} bytes for the code at {:#x}", stack.return_address());
///         0
///     }
/// }
/// let address = allocate as extern "C-unwind" fn(usize) -> usize;
/// # assert_eq!(address(8), 0);
/// ```
///
/// A type that is larger, or packed, would be passed in memory. It does not compile:
///
/// ```compile_fail,E0080
/// #[repr(C, packed)]
/// struct Tagged(u8, u32);
///
/// elfwright::runtime_entry! {
///     fn take(_stack: &elfwright::host::stack::Stack, _value: Tagged) {}
/// }
/// ```
///
/// ```compile_fail,E0080
/// #[repr(C, packed)]
/// struct Tagged(u8, u64);
///
/// elfwright::runtime_entry! {
///     fn make(_stack: &elfwright::host::stack::Stack) -> Tagged { Tagged(0, 0) }
/// }
/// ```
#[macro_export]
macro_rules! runtime_entry {
    ($(
        $(#[$meta:meta])*
        $visibility:vis fn $name:ident($stack:ident: $stack_type:ty $(, $argument:ident: $type:ty)* $(,)?)
            $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$meta])*
        #[allow(unsafe_code)]
        #[unsafe(naked)]
        $visibility extern "C-unwind" fn $name($($argument: $type),*) $(-> $result)? {
            const _: () = {
                let arguments: &[&str] = &[$(stringify!($argument)),*];
                assert!(arguments.len() <= 5, "an entry takes at most five arguments");
                $(assert!($crate::host::stack::fits_registers::<$type>(1), "an argument must be one scalar");)*
                $(assert!($crate::host::stack::fits_registers::<$result>(2), "a result must be at most two scalars");)?
            };
            fn __body($stack: $stack_type $(, $argument: $type)*) $(-> $result)? $body
            unsafe extern "C-unwind" fn __entered(registers: *mut usize $(, $argument: $type)*) $(-> $result)? {
                // SAFETY: only the code below calls this, once it has stored the registers.
                unsafe { $crate::host::stack::Stack::enter(registers, |stack| __body(stack $(, $argument)*)) }
            }
            $crate::__store_registers_and_call!(__entered)
        }
    )*};
}

/// Whether a type has the layout of at most `count` scalars. An entry moves each integer register up by one, and
/// leaves those of floats alone, so it passes on any value that is in registers and none that is in memory.
#[doc(hidden)]
pub const fn fits_registers<T>(count: usize) -> bool {
    size_of::<T>() <= count * size_of::<usize>() && size_of::<T>() <= count * align_of::<T>()
}

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __store_registers_and_call {
    ($function:ident) => {
        ::core::arch::naked_asm!(
            ".cfi_startproc",
            "endbr64",
            "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
            "mov rbp, rsp; .cfi_def_cfa_register rbp",
            "push r15; push r14; push r13; push r12; push rbx",
            ".cfi_offset r15, -24; .cfi_offset r14, -32; .cfi_offset r13, -40",
            ".cfi_offset r12, -48; .cfi_offset rbx, -56",
            "mov r9, r8; mov r8, rcx; mov rcx, rdx; mov rdx, rsi; mov rsi, rdi; mov rdi, rsp",
            "sub rsp, 8; call {function}; add rsp, 8",
            "pop rbx; pop r12; pop r13; pop r14; pop r15",
            "pop rbp; .cfi_def_cfa rsp, 8",
            "ret",
            ".cfi_endproc",
            function = sym $function,
        )
    };
}

#[cfg(target_arch = "aarch64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __store_registers_and_call {
    ($function:ident) => {
        ::core::arch::naked_asm!(
            ".cfi_startproc",
            "bti c",
            "stp x19, x20, [sp, -96]!; .cfi_def_cfa_offset 96",
            "stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]; stp x25, x26, [sp, 48]",
            "stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]; add x29, sp, 80",
            ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30",
            r".cfi_offset \n, (\n - 31) * 8",
            ".endr",
            "mov x5, x4; mov x4, x3; mov x3, x2; mov x2, x1; mov x1, x0; mov x0, sp",
            "bl {function}",
            "ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x25, x26, [sp, 48]",
            "ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]",
            "ldp x19, x20, [sp], 96; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30",
            "ret",
            ".cfi_endproc",
            function = sym $function,
        )
    };
}

/// The frames that wait for a [`runtime_entry!`](crate::runtime_entry) to return, and for each that encloses it
/// on its thread. A thread that stops for a collection can lend it to the thread that collects.
#[derive(Debug)]
pub struct Stack {
    registers: *mut usize,
    outer: *const Stack,
}

// SAFETY: it only says where things are. Whoever writes there promises, in an unsafe call, that no one else does.
unsafe impl Sync for Stack {}

impl Stack {
    /// # Safety
    /// `registers` must be where an entry that is running on this thread has stored them.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn enter<T>(registers: *mut usize, body: impl FnOnce(&Self) -> T) -> T {
        struct Leave(*const Stack);
        impl Drop for Leave {
            #[inline]
            fn drop(&mut self) {
                INNERMOST.set(self.0);
            }
        }
        let stack = Self { registers, outer: INNERMOST.get() };
        let _leave = Leave(INNERMOST.replace(&stack));
        body(&stack)
    }

    /// The address to which the entry returns.
    pub fn return_address(&self) -> u64 {
        self.registers().return_address().unwrap_or(0)
    }

    /// The caller's registers.
    pub(crate) fn registers(&self) -> Registers<'_> {
        let word = |index| self.registers.wrapping_add(index);
        let homes = core::array::from_fn(|index| Some(Slot(word(index), PhantomData)));
        Registers { stack_pointer: word(STORED.len()).expose_provenance(), homes }
    }

    /// The entry that, through any native code, called the code that called this one.
    ///
    /// # Safety
    /// The thread must have left each entry by returning or unwinding, and not switched stacks within one.
    pub(crate) unsafe fn outer(&self) -> Option<&Self> {
        // SAFETY: an entry that was not left is still running, so its `Stack` is alive.
        unsafe { self.outer.as_ref() }
    }
}

/// What is known of the registers of a frame that waits for a call to return.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Registers<'s> {
    /// The stack pointer just before the call.
    pub stack_pointer: usize,
    homes: [Option<Slot<'s>>; STORED.len()],
}

impl<'s> Registers<'s> {
    /// The word from which a register will be loaded before the frame goes on.
    pub fn home(&self, register: Dwarf) -> Option<Slot<'s>> {
        self.homes[STORED.iter().position(|&stored| stored == register.0)?]
    }

    /// Says where a register is, if it is one that calls preserve.
    pub fn set_home(&mut self, register: Dwarf, home: Option<Slot<'s>>) {
        if let Some(index) = STORED.iter().position(|&stored| stored == register.0) {
            self.homes[index] = home;
        }
    }

    pub fn return_address(&self) -> Option<u64> {
        self.homes[STORED.len() - 1].map(|home| without_signature(home.get()) as u64)
    }
}

#[cfg(target_arch = "x86_64")]
fn without_signature(address: usize) -> usize {
    address
}

/// Code built with `-mbranch-protection` signs the return addresses that it stores.
#[cfg(target_arch = "aarch64")]
fn without_signature(mut address: usize) -> usize {
    // SAFETY: this changes only the register, and does nothing on processors that cannot sign.
    unsafe {
        core::arch::asm!("xpaclri", inout("lr") address, options(pure, nomem, nostack, preserves_flags))
    };
    address
}

/// A word in a frame that waits, or a register as that frame will find it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot<'s>(*mut usize, PhantomData<&'s Stack>);

impl Slot<'_> {
    /// # Safety
    /// The word at `address` must be the slot's alone to read and write, for as long as the slot lives.
    pub(crate) unsafe fn at(address: usize) -> Self {
        Self(ptr::with_exposed_provenance_mut(address), PhantomData)
    }

    /// Its value.
    #[inline]
    pub fn get(self) -> usize {
        // SAFETY: whoever made the slot vouched for its word.
        unsafe { self.0.read_unaligned() }
    }

    /// Changes its value.
    #[inline]
    pub fn set(self, value: usize) {
        // SAFETY: as in `get`.
        unsafe { self.0.write_unaligned(value) }
    }

    /// Its address, for a runtime whose references are not a word wide.
    #[inline]
    pub fn as_ptr(self) -> *mut u8 {
        self.0.cast()
    }
}
