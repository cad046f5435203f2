//! Walking code to the next waypoint, once for each place.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::memory::Window;
use super::{Location, Memory, Security, Waypoint};

/// How many blocks are kept before all are forgotten, so that memory does not grow with the trace.
const CAPACITY: usize = 1 << 19;
/// A walk notes its result at each multiple of this address, and stops at one that has been noted. A trace
/// that enters a long stretch without waypoints at many places then does not walk all of it each time.
const MILESTONE: u32 = 512;

/// The code from some address up to and including the next waypoint, or up to the end of known memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    /// The address after it, wrapped to 0 at the top of memory.
    pub end: u32,
    pub instructions: u32,
    /// The last instruction, unless memory ends first.
    pub waypoint: Option<Waypoint>,
    pub last_size: u8,
    /// Where the waypoint leads if it is executed, unless it is indirect.
    pub target: Option<Location>,
}

#[derive(Clone, Debug)]
pub(super) struct Blocks<'m> {
    pub memory: &'m Memory<'m>,
    data_barriers: bool,
    window: Window<'m>,
    known: Cache,
}

/// Blocks by their [`key`]s.
#[derive(Clone, Debug)]
struct Cache {
    table: HashTable<(u64, Block)>,
    hasher: DefaultHashBuilder,
}

impl<'m> Blocks<'m> {
    pub(super) fn new(memory: &'m Memory<'m>, data_barriers: bool) -> Self {
        let known = Cache { table: HashTable::with_capacity(256), hasher: DefaultHashBuilder::default() };
        Self { memory, data_barriers, window: Window::default(), known }
    }

    #[inline(always)]
    pub(super) fn at(&mut self, start: Location, security: Security) -> Block {
        *match self.known.get(key(start, security)) {
            Some(block) => block,
            None => self.walk(start, security),
        }
    }

    #[inline(never)]
    fn walk(&mut self, start: Location, security: Security) -> &Block {
        if self.known.table.len() >= CAPACITY {
            self.known.table.clear();
        }
        let (mut code, mut count, mut milestones) =
            (self.memory.walk(start, security, &mut self.window), 0, Vec::new());
        let block = loop {
            let here = code.location();
            if here.address % MILESTONE < 4 && here.address > start.address {
                if let Some(rest) = self.known.get(key(here, security)) {
                    break Block { instructions: count + rest.instructions, ..*rest };
                }
                milestones.push((here, count));
            }
            let skipped = code.skip_plain(MILESTONE - here.address % MILESTONE);
            count += skipped;
            if skipped > 0 && code.location().address.is_multiple_of(MILESTONE) {
                continue;
            }
            let Some(last) = code.next() else {
                break Block { end: code.location().address, instructions: count, ..Block::default() };
            };
            count += 1;
            let (waypoint, target) = last.outcome();
            if waypoint.is_some_and(|kind| kind != Waypoint::DataBarrier || self.data_barriers) {
                let (end, last_size) = (last.next().address, last.size);
                break Block { end, instructions: count, waypoint, last_size, target };
            }
        };
        for (here, before) in milestones {
            self.known.add(key(here, security), Block { instructions: block.instructions - before, ..block });
        }
        self.known.add(key(start, security), block)
    }
}

impl Cache {
    #[inline(always)]
    fn get(&self, key: u64) -> Option<&Block> {
        self.table.find(self.hasher.hash_one(key), |&(own, _)| own == key).map(|(_, block)| block)
    }

    /// Adds a block that it lacks.
    #[inline(always)]
    fn add(&mut self, key: u64, block: Block) -> &Block {
        let hash = |&(key, _): &(u64, Block)| self.hasher.hash_one(key);
        &self.table.insert_unique(self.hasher.hash_one(key), (key, block), hash).into_mut().1
    }
}

#[inline]
fn key(location: Location, security: Security) -> u64 {
    u64::from(location.address) | (location.isa as u64) << 32 | (security as u64) << 40
}
