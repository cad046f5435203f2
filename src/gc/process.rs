//! The registry of the running program.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::{Index, ModuleId, Registry, Table};
use crate::error::Result;
use crate::field::Encoding;
use crate::host::Lock;
use crate::host::modules::{Generation, each_note_segment};
use crate::read::Cursor;
use crate::spec::EM_NONE;
use crate::spec::gc::NOTE_OWNER;
use crate::target::Target;

static PROCESS: Lock<Process> =
    Lock::new(Process { registry: None, generation: None, loaded: BTreeMap::new() });

struct Process {
    /// Changed in place unless some caller still holds it.
    registry: Option<Arc<Registry>>,
    /// The loader's modules when `loaded` was made.
    generation: Option<Generation>,
    loaded: BTreeMap<Segment, ModuleId>,
}

/// Notes that the loader mapped. Their bytes tell them from those of a library that was loaded in their place.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Segment {
    address: u64,
    align: u64,
    notes: Vec<u8>,
}

impl Registry {
    /// The safepoints of the running program, of the libraries that are loaded now, and of all code that is
    /// [registered](register). Later changes do not reach the result, so ask again for each collection.
    ///
    /// It allocates only when a library was loaded or unloaded since the last call. It takes locks, the loader's
    /// among them, so a signal handler or a callback of `dl_iterate_phdr` must use a registry that was fetched before.
    pub fn current() -> Result<Arc<Self>> {
        let generation = Generation::current();
        let mut process = PROCESS.lock();
        if process.generation != Some(generation) {
            drop(process);
            let mut segments = Vec::new();
            let generation = each_note_segment(|notes, align| {
                let address = notes.as_ptr().addr() as u64;
                // A broken segment that is all another owner's is not ours to report.
                if memchr::memmem::find(notes, NOTE_OWNER.as_bytes()).is_some()
                    && table(notes, address, align).functions().next().is_some()
                {
                    segments.push(Segment { address, align, notes: notes.to_vec() });
                }
            });
            process = PROCESS.lock();
            process.load(segments, generation)?;
        }
        Ok(Arc::clone(process.registry.get_or_insert_default()))
    }
}

impl Process {
    fn load(&mut self, mut segments: Vec<Segment>, generation: Generation) -> Result<()> {
        let registry = Arc::make_mut(self.registry.get_or_insert_default());
        self.generation = None;
        segments.sort_unstable();
        self.loaded.retain(|segment, &mut module| {
            segments.binary_search(segment).inspect_err(|_| registry.remove(module)).is_ok()
        });
        for segment in segments {
            if let Entry::Vacant(new) = self.loaded.entry(segment) {
                let Segment { address, align, ref notes } = *new.key();
                let index = Index::new([table(notes, address, align)])?;
                new.insert(registry.add(index));
            }
        }
        self.generation = Some(generation);
        Ok(())
    }

    fn registry(&mut self) -> &mut Registry {
        Arc::make_mut(self.registry.get_or_insert_default())
    }
}

fn table(notes: &[u8], address: u64, align: u64) -> Table<'_> {
    let machine = Target::host().map_or(EM_NONE, |host| host.machine);
    Table::at(Cursor::new(notes, 0, Encoding::NATIVE), address, align, machine)
}

/// Adds code that the loader does not know of to [`Registry::current`], until the result is dropped.
///
/// `notes` are the relocated contents of its note sections, which are copied, and `address` is where they were
/// relocated for. `jit::load` does this by itself.
pub fn register(notes: &[u8], address: u64) -> Result<Registration> {
    let index = Index::new([table(notes, address, 4)])?;
    Ok(Registration(PROCESS.lock().registry().add(index)))
}

/// Keeps some code's safepoints in [`Registry::current`].
#[derive(Debug)]
#[must_use = "the safepoints are withdrawn when this is dropped"]
pub struct Registration(ModuleId);

impl Drop for Registration {
    fn drop(&mut self) {
        PROCESS.lock().registry().remove(self.0);
    }
}
