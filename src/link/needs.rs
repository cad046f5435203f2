//! What the relocations ask of the output: slots, stubs, copies and work for the loader.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use crate::reloc::{Role, Slot};

#[derive(Default)]
pub(super) struct Needs {
    /// Each slot of the GOT with its symbol, in order.
    pub slots: Vec<(usize, Slot)>,
    /// For each kind of slot, where the symbols' are.
    slot_offsets: Vec<BySymbol>,
    pub slot_words: u64,
    /// The symbol of each stub, in order.
    pub stubs: Vec<usize>,
    stub_numbers: BySymbol,
    /// The functions whose address is that of their stub.
    pub canonical: BTreeSet<usize>,
    pub copies: BTreeSet<usize>,
    /// The symbols that the code uses and the output does not define.
    pub foreign: BTreeSet<usize>,
    pub loader: Vec<LoaderRelocation>,
    pub got_pointer: bool,
    /// Whether the caller's code computes the GOT pointer, as position-independent i386 code does.
    pub keeps_got_pointer: bool,
    pub low_address: bool,
}

/// A word for the loader to fill in. Its addend is what the link stores there.
#[derive(Clone, Copy)]
pub(super) struct LoaderRelocation {
    pub input: usize,
    pub offset: u64,
    pub role: Role,
    pub symbol: usize,
}

impl Needs {
    pub(super) fn ask_loader(&mut self, input: usize, offset: u64, role: Role, symbol: usize) {
        self.loader.push(LoaderRelocation { input, offset, role, symbol });
    }

    #[inline]
    pub(super) fn add_slot(&mut self, key @ (symbol, slot): (usize, Slot)) {
        if self.slot_offset(key).is_none() {
            self.slot_offsets.resize_with(self.slot_offsets.len().max(slot as usize + 1), BySymbol::default);
            self.slot_offsets[slot as usize].set(symbol, self.slot_words);
            self.slots.push(key);
            self.slot_words += slot.words() as u64;
        }
    }

    /// The number of words before a slot.
    #[inline]
    pub(super) fn slot_offset(&self, (symbol, slot): (usize, Slot)) -> Option<u64> {
        self.slot_offsets.get(slot as usize)?.get(symbol)
    }

    #[inline]
    pub(super) fn add_stub(&mut self, symbol: usize) {
        if self.stub_number(symbol).is_none() {
            self.stub_numbers.set(symbol, self.stubs.len() as u64);
            self.stubs.push(symbol);
        }
    }

    #[inline]
    pub(super) fn stub_number(&self, symbol: usize) -> Option<u64> {
        self.stub_numbers.get(symbol)
    }
}

/// A number for some of the symbols, stored plus one. It ends at the last symbol that has one.
#[derive(Default)]
struct BySymbol(Vec<u64>);

impl BySymbol {
    #[inline]
    fn get(&self, symbol: usize) -> Option<u64> {
        self.0.get(symbol)?.checked_sub(1)
    }

    #[inline]
    fn set(&mut self, symbol: usize, number: u64) {
        self.0.resize(self.0.len().max(symbol + 1), 0);
        self.0[symbol] = number + 1;
    }
}
