//! Telling debuggers and unwinders of code.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::tables::TABLES;
use super::{DebuggerRegistration, Result, host_target};
use crate::field::Name;
use crate::host::hooks::{FrameTable, Mapping};
use crate::jit::{Code, Image};
use crate::unwind::{Frame, FrameWriter};
use crate::write::{self, ErrorKind};

/// Tells gdb and lldb the names, lines and frames of these functions, until the result is dropped. A debugger
/// that attaches later finds them too.
///
/// Debuggers take longer for each registration than for the last, so register many functions at a time.
pub fn register_with_debugger(functions: &[Code<'_>]) -> Result<DebuggerRegistration> {
    Ok(DebuggerRegistration::new(Image::for_debugger(host_target(), functions).to_vec()?))
}

/// Lets Rust panics, C++ exceptions and backtraces cross those of these functions that have a frame, until the
/// result is dropped. They may lie anywhere, in any order.
///
/// Functions that are less than 256 bytes apart share a table. libgcc loses frames if tables overlap, so
/// registering a function in such a gap, or a second time, is an error while that table lives.
///
/// # Safety
/// Each frame must describe the code at its function's address, and its personality and exception table must
/// be valid, for as long as the result lives. Nothing may be unwinding through them when it is dropped.
pub unsafe fn register_frames(functions: &[Code<'_>]) -> Result<FrameRegistration> {
    // Wide enough for alignment and for the room that perf needs.
    const MAX_GAP: u64 = 255;
    let target = host_target();
    functions.iter().try_for_each(|code| code.check(&target))?;
    let framed = functions.iter().filter_map(|code| {
        let start = code.start(&target);
        Some(Framed { name: code.name, code: start..start + code.size(), frame: code.frame? })
    });
    // SAFETY: The caller promises the same.
    unsafe { FrameRegistration::new(framed.collect(), MAX_GAP) }
}

/// A function as an unwinder sees it.
pub(super) struct Framed<'a> {
    pub name: Name<'a>,
    pub code: Range<u64>,
    pub frame: Frame<'a>,
}

/// Frames that the process's unwinders know of until this is dropped.
#[derive(Debug)]
#[must_use = "dropping it withdraws the frames"]
pub struct FrameRegistration {
    /// Where the code of each table starts.
    starts: Vec<u64>,
}

impl FrameRegistration {
    /// Registers a table for each stretch of functions with no gap that is over `max_gap` or holds a live table.
    ///
    /// # Safety
    /// As for [`register_frames`].
    pub(super) unsafe fn new(mut functions: Vec<Framed<'_>>, max_gap: u64) -> Result<Self> {
        // An empty function would hide from libgcc's search the one that starts at its address.
        functions.retain(|function| !function.code.is_empty());
        if !functions.is_sorted_by_key(|function| function.code.start) {
            functions.sort_by_key(|function| function.code.start);
        }
        // After an error the lock goes first, since dropping the registration takes it again.
        let mut registration = Self { starts: Vec::new() };
        let mut tables = TABLES.lock();
        let share_table = |one: &Framed<'_>, next: &Framed<'_>| {
            let gap = one.code.end.min(next.code.start)..next.code.start;
            gap.end - gap.start <= max_gap && (gap.is_empty() || tables.last_among(gap).is_none())
        };
        let stretches: Vec<_> = functions.chunk_by(share_table).collect();
        for stretch in stretches {
            let start = stretch[0].code.start;
            let end = stretch.iter().fold(start, |end, function| end.max(function.code.end));
            if let Some(other) = tables.last_among(start..end) {
                let inside = stretch.iter().find(|function| function.code.end > other).unwrap_or(&stretch[0]);
                let cause = ErrorKind::Invalid("it lies among functions whose frames are still registered");
                return Err(write::Error::symbol(&inside.name, cause).into());
            }
            // SAFETY: The table is well formed, and the caller vouches for what it says.
            tables.insert(start..end, unsafe { FrameTable::new(&table_of(stretch)?) }?);
            registration.starts.push(start);
        }
        Ok(registration)
    }

    /// Lets the frames share a table with those of neighbours, if they are of `memory` alone. That may then stay
    /// mapped for longer.
    pub(super) fn allow_grouping(&self, memory: &Arc<Mapping>) {
        if let [start] = self.starts[..] {
            TABLES.lock().open(start, memory);
        }
    }
}

impl Drop for FrameRegistration {
    fn drop(&mut self) {
        let mut tables = TABLES.lock();
        // libgcc before version 13 walks a list from the newest table, or from the highest.
        self.starts.iter().rev().for_each(|&start| tables.remove(start));
    }
}

pub(super) fn table_of(functions: &[Framed<'_>]) -> write::Result<Vec<u8>> {
    let mut table = Vec::new();
    let mut writer = FrameWriter::for_registration(&mut table);
    for Framed { name, code, frame } in functions {
        let pushed = writer.push(code.start.into(), code.end - code.start, frame);
        pushed.map_err(|error| write::Error::symbol(name, error))?;
    }
    writer.terminate()?;
    Ok(table)
}
