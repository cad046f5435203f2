//! Safepoints: where a compiler's code keeps its pointers during each call, for a collector to find.
//!
//! | to | use | feature |
//! |---|---|---|
//! | describe functions, and write them into an object | `Frame`, `Safepoints` | `write` |
//! | read any format from a file | `functions` | `alloc` |
//! | convert llc's output, or take it apart | `convert_stack_maps`, `extract` | `import`, `unwind` |
//! | look up a return address | [`Table`], or faster `Index` | none, `alloc` |
//! | find the running program's tables, and walk a stack | `Registry`, `runtime_entry!` | `host` |

#[cfg(feature = "write")]
mod attach;
pub mod erlang;
#[cfg(feature = "alloc")]
mod file;
#[cfg(feature = "alloc")]
mod index;
mod layout;
#[cfg(feature = "alloc")]
mod model;
mod note;
#[cfg(feature = "host")]
mod process;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
mod registry;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
mod spans;
pub mod stack_maps;
#[cfg(all(
    feature = "host",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_pointer_width = "64"
))]
mod walk;

#[cfg(feature = "write")]
pub use attach::Safepoints;
#[cfg(all(feature = "import", feature = "unwind"))]
pub use file::convert_stack_maps;
#[cfg(feature = "import")]
pub use file::extract;
pub use layout::{Base, FramePointer, Layout, Location, Root, Save};
pub use note::{FunctionView, Roots, SafepointView, Table};
#[cfg(feature = "host")]
pub use process::{Registration, register};
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub use registry::{ModuleId, Registry};
#[cfg(all(
    feature = "host",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_pointer_width = "64"
))]
pub use walk::{StackFrame, WalkError, update_roots};
#[cfg(feature = "alloc")]
pub use {
    file::{Format, Function, functions},
    index::Index,
    model::{Frame, Safepoint},
};

/// Splits off the next `count` records.
fn take_records<'a, R: crate::field::Record>(
    rest: &mut crate::read::Cursor<'a>,
    count: u64,
) -> crate::Result<crate::field::Table<'a, R>> {
    rest.take(count.saturating_mul(R::size_in(rest.encoding.class()) as u64))?.table()
}

#[cfg(all(doctest, feature = "write", feature = "host"))]
#[doc = include_str!("../../docs/safepoints.md")]
struct Manual;
