//! The object writer.

mod archive;
mod conventions;
mod errors;
#[cfg(all(feature = "link", target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod example;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod host;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")))]
mod large;
mod laws;
mod placement;
#[cfg(feature = "oracle-tests")]
mod presets;
