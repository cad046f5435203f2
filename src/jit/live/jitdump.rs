//! Writing a jitdump.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Error, Result, host_target, perf_file};
use crate::field::{Encoding, Record};
use crate::host::hooks::{Mapping, PerProcess, monotonic_time, thread_id};
use crate::jit::Code;
use crate::lines::{Line, in_order};
use crate::spec::jitdump::*;
use crate::target::Target;
use crate::unwind::index_size;
use crate::write;

static WRITER: PerProcess<Writer> = PerProcess::new();

/// A handle to this process's `jit-<pid>.dump`, from which `perf inject --jit` learns the names, code, lines and
/// frames of generated functions. Record with `perf record -k mono`.
///
/// All handles write to one file, from any thread, and the last to be dropped closes it. After a fork, the
/// child's handles write to a new one.
///
/// ```no_run
/// use elfwright::jit::{Code, JitDump};
///
/// let dump = JitDump::open()?;
/// dump.load(&Code::new("zero", 0x7f00_0000_1000, &[0x31, 0xc0, 0xc3]))?;
/// # Ok::<(), elfwright::jit::Error>(())
/// ```
#[derive(Debug)]
pub struct JitDump {
    directory: PathBuf,
    /// The process that opened it.
    pid: u32,
}

struct Writer {
    target: Target,
    pid: u32,
    path: PathBuf,
    file: File,
    /// perf finds the dump by this mapping.
    _marker: Mapping,
    handles: usize,
    /// The size of the header and the whole records, without a close record.
    size: u64,
    /// Whether a close record, or what a failed write left, follows those.
    has_tail: bool,
    next_index: u64,
    /// The functions that perf knows, by address.
    loaded: BTreeMap<u64, Loaded>,
    buffer: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Loaded {
    size: u64,
    room: u64,
    index: u64,
}

impl JitDump {
    /// Opens the dump, in `/tmp`: some builds of perf unwind only through a dump that is there.
    pub fn open() -> Result<Self> {
        Self::open_in(perf_file::DIRECTORY)
    }

    /// Opens the dump, which is made in `directory` unless the process has one already. The directory's file
    /// system must allow execution.
    pub fn open_in(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        let directory = std::path::absolute(directory).map_err(Error::in_file(directory))?;
        let pid = with_writer(&directory, |writer| {
            writer.handles += 1;
            Ok(writer.pid)
        })?;
        Ok(Self { directory, pid })
    }

    /// Where the dump is.
    pub fn path(&self) -> Result<PathBuf> {
        with_writer(&self.directory, |writer| Ok(writer.path.clone()))
    }

    /// Records a function with its lines and frame, in one write. Call it before the function runs.
    ///
    /// It takes the place of any function whose code it overlaps. One that is merely too close to another for
    /// perf is [refused](Error::Crowded): leave each its [`room_for_perf`](Code::room_for_perf).
    pub fn load(&self, code: &Code<'_>) -> Result<()> {
        with_writer(&self.directory, |writer| writer.load(code))
    }

    /// Records that the function which was loaded at `from` is now `code`. perf cannot unwind from code that
    /// has moved, so a function with a frame is loaded afresh. So is one that was loaded before a fork.
    pub fn moved(&self, from: u64, code: &Code<'_>) -> Result<()> {
        with_writer(&self.directory, |writer| match writer.moved(from, code) {
            Err(Error::NotLoaded(_)) if writer.pid != self.pid => writer.load(code),
            recorded => recorded,
        })
    }

    /// Frees the room of the function at `address`, whose code is gone. The format has no record for this.
    pub fn unload(&self, address: u64) {
        WRITER.with(|_, writer| {
            if let Some(writer) = writer {
                writer.loaded.remove(&Code::new("", address, &[]).start(&writer.target));
            }
        });
    }
}

impl Drop for JitDump {
    fn drop(&mut self) {
        WRITER.with(|pid, writer| {
            let Some(writer) = writer else { return };
            // A handle from before a fork is not among those that the child's dump counts.
            writer.handles = writer.handles.saturating_sub((pid == self.pid).into());
            if writer.handles == 0 {
                // The dump reads as well without it.
                let _ = writer.close();
            }
        });
    }
}

fn with_writer<T>(directory: &Path, act: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
    WRITER.with(|pid, writer| match writer {
        Some(writer) => act(writer),
        None => act(writer.insert(Writer::create(directory, pid)?)),
    })
}

impl Writer {
    fn create(directory: &Path, pid: u32) -> Result<Self> {
        let (target, path) = (host_target(), directory.join(format!("jit-{pid}.dump")));
        let header = DumpHeader {
            magic: JITDUMP_MAGIC,
            version: JITDUMP_VERSION,
            size: DumpHeader::SIZES[0] as u32,
            machine: target.machine,
            pid,
            timestamp: monotonic_time(),
            ..DumpHeader::default()
        };
        let mut buffer = Vec::new();
        header.append_to(&mut buffer, Encoding::NATIVE)?;
        let mut file = perf_file::create(&path).map_err(Error::in_file(&path))?;
        let marker = file.write_all(&buffer).and_then(|()| Mapping::marker(&file));
        let _marker = marker.map_err(Error::in_file(&path))?;
        let (size, loaded) = (header.size.into(), BTreeMap::new());
        Ok(Self {
            target,
            pid,
            path,
            file,
            _marker,
            handles: 0,
            size,
            has_tail: false,
            next_index: 0,
            loaded,
            buffer,
        })
    }

    fn load(&mut self, code: &Code<'_>) -> Result<()> {
        code.check(&self.target)?;
        let (address, size, index) = (code.start(&self.target), code.size(), self.next_index);
        let mut records = Records::new(&mut self.buffer);
        // perf gives lines and unwind data to the load that follows them.
        records.lines(address, size, &in_order(code.lines, size).map_err(|kind| code.error(kind))?)?;
        let room = code.room_with(records.unwinding(code, &self.target)?);
        let load = CodeLoad { pid: self.pid, tid: thread_id(self.pid), vma: address, address, size, index };
        records.add(JIT_CODE_LOAD, &load, |bytes| {
            [&code.name[..], b"\0", code.bytes].iter().for_each(|part| bytes.extend_from_slice(part));
            Ok(())
        })?;
        self.commit(code, Loaded { size, room, index })?;
        self.next_index += 1;
        Ok(())
    }

    fn moved(&mut self, from: u64, code: &Code<'_>) -> Result<()> {
        code.check(&self.target)?;
        let old_address = Code { address: from, ..*code }.start(&self.target);
        let old = self.loaded.get(&old_address).copied().filter(|old| old.size == code.size());
        let old @ Loaded { size, index, .. } = old.ok_or(Error::NotLoaded(from))?;
        self.loaded.remove(&old_address);
        let mut record = || {
            if code.frame.is_some() {
                return self.load(code);
            }
            let (pid, new_address) = (self.pid, code.start(&self.target));
            let record = CodeMove {
                pid,
                tid: thread_id(pid),
                vma: new_address,
                old_address,
                new_address,
                size,
                index,
            };
            Records::new(&mut self.buffer).add(JIT_CODE_MOVE, &record, |_| Ok(()))?;
            self.commit(code, Loaded { room: size, ..old })
        };
        record().inspect_err(|_| _ = self.loaded.insert(old_address, old))
    }

    /// Writes the buffer, if the function that it announces has its room.
    fn commit(&mut self, code: &Code<'_>, new: Loaded) -> Result<()> {
        let address = code.start(&self.target);
        let crowded =
            |lower, room, higher| Error::Crowded { name: code.name.to_string(), lower, room, higher };
        let mut replaced = Vec::new();
        for (&start, old) in self.loaded.range(..address.saturating_add(new.room)).rev() {
            if start.saturating_add(old.room) <= address {
                break;
            } else if start >= address + new.size {
                return Err(crowded(address, new.room, start));
            } else if start + old.size <= address && start != address {
                return Err(crowded(start, old.room, address));
            }
            replaced.push(start);
        }
        self.flush()?;
        self.size += self.buffer.len() as u64;
        self.has_tail = false;
        for start in replaced {
            self.loaded.remove(&start);
        }
        self.loaded.insert(address, new);
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let records = Records::new(&mut self.buffer);
        let close = RecordPrefix {
            kind: JIT_CODE_CLOSE,
            size: RecordPrefix::SIZES[0] as u64,
            timestamp: records.timestamp,
        };
        close.append_to(records.bytes, Encoding::NATIVE)?;
        self.flush()
    }

    /// Writes the buffer as the file's tail. perf would stop at an earlier tail, so that is cut off first.
    fn flush(&mut self) -> Result<()> {
        if core::mem::replace(&mut self.has_tail, true) {
            self.file.set_len(self.size).map_err(Error::in_file(&self.path))?;
        }
        self.file.write_all(&self.buffer).map_err(Error::in_file(&self.path))
    }
}

/// The records of one write.
struct Records<'b> {
    bytes: &'b mut Vec<u8>,
    timestamp: u64,
}

impl<'b> Records<'b> {
    fn new(bytes: &'b mut Vec<u8>) -> Self {
        bytes.clear();
        Self { bytes, timestamp: monotonic_time() }
    }

    fn lines(&mut self, address: u64, size: u64, lines: &[Line<'_>]) -> write::Result<()> {
        let Some(&last) = lines.last() else { return Ok(()) };
        // perf ends the table at the last entry, which so covers no code.
        let closing = Line { offset: size, ..last };
        self.add(JIT_CODE_DEBUG_INFO, &DebugInfo { address, count: lines.len() as u64 + 1 }, |bytes| {
            for &Line { offset, file, line, column } in lines.iter().chain([&closing]) {
                DebugEntry { address: address + offset, line, column }.append_to(bytes, Encoding::NATIVE)?;
                bytes.extend_from_slice(&file);
                bytes.push(0);
            }
            Ok(())
        })
    }

    /// Returns the size of the unwind data.
    fn unwinding(&mut self, code: &Code<'_>, target: &Target) -> write::Result<u64> {
        let mut size = 0;
        if code.frame.is_some() {
            self.add(JIT_CODE_UNWINDING_INFO, &UnwindingInfo::default(), |bytes| {
                let data = bytes.len();
                code.append_unwind_data(bytes, target)?;
                size = (bytes.len() - data) as u64;
                let info = UnwindingInfo { size, index_size: index_size(1), mapped_size: size };
                Ok(info.encode(&mut bytes[data - UnwindingInfo::SIZES[0]..], Encoding::NATIVE)?)
            })?;
        }
        Ok(size)
    }

    fn add(
        &mut self,
        kind: RecordKind,
        fixed: &impl Record,
        rest: impl FnOnce(&mut Vec<u8>) -> write::Result<()>,
    ) -> write::Result<()> {
        let start = self.bytes.len();
        RecordPrefix::default().append_to(self.bytes, Encoding::NATIVE)?;
        fixed.append_to(self.bytes, Encoding::NATIVE)?;
        rest(self.bytes)?;
        let prefix =
            RecordPrefix { kind, size: (self.bytes.len() - start) as u64, timestamp: self.timestamp };
        Ok(prefix.encode(&mut self.bytes[start..], Encoding::NATIVE)?)
    }
}
