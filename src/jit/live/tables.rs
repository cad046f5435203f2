//! The frame tables that are registered in this process.
//!
//! libgcc before version 13 keeps them in a list, which it walks to throw and to withdraw one. So once there are
//! many, loaded objects that lie side by side are given one table between them. It picks a table by its lowest
//! address alone, so the addresses of such a group stay reserved until the last of its objects is dropped.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::host_target;
use super::register::{Framed, table_of};
use crate::field::Name;
use crate::host::Lock;
use crate::host::hooks::{FrameTable, Mapping};
use crate::unwind::Frame;

/// Up to this many tables, a list is quick enough.
const FEW: usize = 512;
/// The least number of objects in a group.
const GROUP: usize = 128;

pub(super) static TABLES: Lock<Tables> = Lock::new(Tables(BTreeMap::new()));

/// By the start of their code.
pub(super) struct Tables(BTreeMap<u64, Table>);

struct Table {
    end: u64,
    frames: FrameTable,
    membership: Membership,
}

enum Membership {
    Alone,
    /// It describes all of this memory, and can join a group.
    Open(Arc<Mapping>),
    Grouped {
        _group: Arc<Group>,
    },
}

struct Group {
    // Fields are dropped in this order, so the addresses are not used again while the table has them.
    _frames: FrameTable,
    _memory: Vec<Arc<Mapping>>,
}

impl Tables {
    /// The start of the highest table that has code among these addresses.
    pub(super) fn last_among(&self, addresses: Range<u64>) -> Option<u64> {
        let (&start, table) = self.0.range(..addresses.end).next_back()?;
        (table.end > addresses.start).then_some(start)
    }

    pub(super) fn insert(&mut self, code: Range<u64>, frames: FrameTable) {
        self.0.insert(code.start, Table { end: code.end, frames, membership: Membership::Alone });
    }

    /// Withdraws a table.
    pub(super) fn remove(&mut self, start: u64) {
        self.0.remove(&start);
    }

    /// Lets the table at `start`, which is the only one for `memory`, be grouped with its neighbours.
    pub(super) fn open(&mut self, start: u64, memory: &Arc<Mapping>) {
        let Some(table) = self.0.get_mut(&start) else { return };
        if start < memory.range().start || table.end > memory.range().end {
            return;
        }
        table.membership = Membership::Open(Arc::clone(memory));
        if self.0.len() <= FEW {
            return;
        }
        let lower = adjoining(self.0.range(..=start).rev(), |one, next| next.end == one.start);
        let higher = adjoining(self.0.range(start..), |one, next| one.end == next.start);
        if let (Some((below, first)), Some((above, last))) = (lower, higher)
            && below + above >= GROUP
            && are_listed()
        {
            self.group(first..last + 1);
        }
    }

    fn group(&mut self, starts: Range<u64>) {
        let mut members: Vec<_> = self.0.range_mut(starts).map(|(_, table)| table).collect();
        let _memory = members.iter().filter_map(|table| table.memory().cloned()).collect();
        let mut parts: Vec<_> = members.iter_mut().map(|table| &mut table.frames).collect();
        // SAFETY: They ascend, and the group keeps their memory, which has no gaps, from any other use. Each
        // member keeps the group.
        let _frames = unsafe { FrameTable::merge(&mut parts) };
        let group = Arc::new(Group { _frames, _memory });
        for table in members {
            table.membership = Membership::Grouped { _group: Arc::clone(&group) };
        }
    }
}

impl Table {
    fn memory(&self) -> Option<&Arc<Mapping>> {
        if let Membership::Open(memory) = &self.membership { Some(memory) } else { None }
    }
}

/// Finds out with two tables for bytes that never run. The caller holds the lock, so they are registered once.
fn are_listed() -> bool {
    static NEVER_RUN: [u8; 2] = [0; 2];
    let trial = |byte: &u8| {
        let (start, frame) = (core::ptr::from_ref(byte) as u64, Frame::new(&host_target(), &[]).ok()?);
        table_of(&[Framed { name: Name::default(), code: start..start + 1, frame }]).ok()
    };
    let [Some(first), Some(second)] = NEVER_RUN.each_ref().map(trial) else { return false };
    // SAFETY: They are well formed, and nothing unwinds from there.
    unsafe { FrameTable::are_listed([&first, &second]) }
}

/// How many open tables follow the first with no gap between their memory, and the start of the last.
fn adjoining<'t>(
    tables: impl Iterator<Item = (&'t u64, &'t Table)>,
    touch: impl Fn(&Range<u64>, &Range<u64>) -> bool,
) -> Option<(usize, u64)> {
    let mut open = tables.map_while(|(&start, table)| Some((start, table.memory()?.range()))).take(GROUP + 1);
    let (mut count, mut last) = (0, open.next()?);
    while let Some(next) = open.next().filter(|next| touch(&last.1, &next.1)) {
        (count, last) = (count + 1, next);
    }
    Some((count, last.0))
}
