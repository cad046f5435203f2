//! Adding up executed ranges by function.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ptr;

use hashbrown::HashMap;

use super::image::SymbolKey;
use super::{Event, EventKind, Isa, Location, Memory, Range, Security, Symbol};

/// How much of a trace each function accounts for. Its size depends on the program, not on the trace.
///
/// ```
/// use elfwright::ptm::{Config, FlowDecoder, Memory, Profile};
///
/// let mut memory = Memory::new();
/// memory.add(0x8000, &[0x01, 0x38, 0xfd, 0xd1])?; // again: subs r0, #1; bne again
/// let trace = [0, 0, 0, 0, 0, 0x80, 0x08, 0x01, 0x80, 0, 0, 0x21, 0x92];
///
/// let mut profile = Profile::new();
/// FlowDecoder::new(Config::default(), &memory).feed(&trace).for_each(|event| profile.add(&event, &memory));
/// assert_eq!((profile.costs()[0].symbol, profile.costs()[0].instructions), (None, 6));
/// # Ok::<(), elfwright::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profile<'a> {
    /// Only where ranges start and end is noted. That tells how often the code between ran, however long it is.
    edges: HashMap<Place, Edge<'a>>,
}

/// The address of a [`Memory`], and an address in it under its security state and instruction set.
type Place = (usize, u64);

/// A place at which ranges start or end.
#[derive(Clone, Copy, Debug)]
struct Edge<'a> {
    memory: &'a Memory<'a>,
    security: Security,
    isa: Isa,
    /// How many start here, less those that end here. It wraps.
    runs: u64,
    /// The cycles of those that end here.
    cycles: u64,
}

/// Leaves room for an address of 2³².
const ADDRESS_BITS: u32 = 40;

/// One function's line in a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost<'a> {
    /// The function, or `None` for all code that has no symbol.
    pub symbol: Option<Symbol<'a>>,
    /// The instructions that ran in it, not counting its callees.
    pub instructions: u64,
    /// The cycles of the ranges that ended in it, in a cycle-accurate trace.
    pub cycles: u64,
    /// How often its first instruction ran.
    pub entries: u64,
}

impl<'a> Profile<'a> {
    /// An empty profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts an event that was decoded with `memory`. Only ranges have a cost.
    #[inline]
    pub fn add(&mut self, event: &Event, memory: &'a Memory<'a>) {
        let EventKind::Range(Range { start, end, isa, security, .. }) = event.kind else { return };
        let state = ((security as u64) << 8 | isa as u64) << ADDRESS_BITS;
        let mut note = |address: u64, runs: u64, cycles: u32| {
            let place = (ptr::from_ref(memory).addr(), state | address);
            let edge = self.edges.entry(place).or_insert(Edge { memory, security, isa, runs: 0, cycles: 0 });
            edge.runs = edge.runs.wrapping_add(runs);
            edge.cycles += u64::from(cycles);
        };
        note(start.into(), 1, 0);
        note(end, 1_u64.wrapping_neg(), event.cycles.unwrap_or(0));
    }

    /// The functions that ran, those with most instructions first. It takes one pass over the code that ran.
    pub fn costs(&self) -> Vec<Cost<'a>> {
        let (mut edges, mut sums) = (BTreeMap::from_iter(self.edges.clone()), Sums::default());
        while let Some(((owner, place), edge)) = edges.pop_first() {
            let Edge { memory, security, isa, runs, cycles } = edge;
            if cycles != 0 {
                sums.at(memory, (place as u32).wrapping_sub(1)).cycles += cycles;
            }
            let next_edge = edges.first_key_value().map(|(&place, _)| place);
            let code = memory.instructions(Location { address: place as u32, isa }, security);
            let mut reached = (owner, place);
            for instruction in code.take_while(|_| runs != 0) {
                let (address, cost) =
                    (instruction.location.address, sums.at(memory, instruction.location.address));
                cost.instructions = cost.instructions.wrapping_add(runs);
                if cost.symbol.is_some_and(|symbol| symbol.start == address) {
                    cost.entries = cost.entries.wrapping_add(runs);
                }
                reached.1 += u64::from(instruction.size);
                // It may be past that edge, since a range can start inside another's instruction.
                if next_edge.is_none_or(|edge| reached >= edge) {
                    let joined = edges.entry(reached).or_insert(Edge { runs: 0, cycles: 0, ..edge });
                    joined.runs = joined.runs.wrapping_add(runs);
                    break;
                }
            }
        }
        let mut costs: Vec<_> = sums.0.into_values().collect();
        costs.sort_unstable_by_key(|cost| {
            (Reverse(cost.instructions), cost.symbol.map(|symbol| (symbol.start, symbol.name)))
        });
        costs
    }
}

#[derive(Default)]
struct Sums<'a>(HashMap<Option<SymbolKey>, Cost<'a>>);

impl<'a> Sums<'a> {
    fn at(&mut self, memory: &Memory<'a>, address: u32) -> &mut Cost<'a> {
        let new = || Cost { symbol: memory.symbol(address), instructions: 0, cycles: 0, entries: 0 };
        self.0.entry(memory.symbol_key(address)).or_insert_with(new)
    }
}
