//! The running process: its mappings, modules and stacks, and the hooks of its debuggers and unwinders.

#[cfg(all(feature = "jit", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) mod hooks;
mod lock;
pub(crate) mod modules;
pub mod stack;

pub(crate) use lock::Lock;
