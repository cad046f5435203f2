//! From an address to the symbol that covers it.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::{Buckets, Elf, Section, Symbol, Symbols};
use crate::error::{ErrorKind, Result};
use crate::field::{Name, Record};
use crate::spec::*;

/// Finds the function or variable at an address, in constant time for evenly spread symbols.
///
/// Of nested symbols the innermost is found, and of aliases a global before a weak or local one. A symbol of
/// size 0, as hand-written assembly has, reaches to the next symbol or to the end of its section, unless it
/// lies within one that has a size. Mapping symbols such as `$t` are left out.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// let elf = elfwright::read::Elf::parse(&bytes)?;
/// let main = elf.find_symbol("main")?.expect("a program has a main function");
/// let found = elf.address_index()?.find(main.value + 1).expect("it is longer than a byte");
/// assert_eq!((found.name()?.to_str(), found.start), (Some("main"), main.value));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct AddressIndex<'a> {
    symbols: Symbols<'a>,
    /// Where each of `extents` takes over. An extent comes again after each one nested in it.
    starts: Vec<u64>,
    extents: Vec<Extent>,
    buckets: Buckets,
}

/// The symbol at an address, and the addresses that it covers.
#[derive(Clone, Copy, Debug)]
pub struct SymbolAt<'a> {
    /// Its first address. For a function it is that of the code, whatever the symbol's value stands for.
    pub start: u64,
    /// Its size, or how far it reaches if it has none.
    pub size: u64,
    index: u32,
    symbols: Symbols<'a>,
}

impl<'a> SymbolAt<'a> {
    /// The symbol.
    #[inline]
    pub fn symbol(&self) -> Symbol<'a> {
        self.symbols.get(self.index).expect("the index was made from this table")
    }

    /// The symbol's name.
    #[inline]
    pub fn name(&self) -> Result<Name<'a>> {
        self.symbol().name()
    }
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    start: u64,
    end: u64,
    index: u32,
    /// Whether `end` is only the furthest that the symbol may reach.
    is_open: bool,
    /// The lowest names an address best.
    rank: u8,
}

impl<'a> Elf<'a> {
    /// Indexes the symbols of `.symtab` by address, or the dynamic ones if the file is stripped. The sections
    /// of an object all start at 0, so each has its own [`Section::address_index`].
    pub fn address_index(&self) -> Result<AddressIndex<'a>> {
        if self.kind() == ET_REL {
            let cause = ErrorKind::WrongFormat { expected: "a linked file, whose symbols have addresses" };
            return Err(self.blame(Ehdr::E_TYPE, cause));
        }
        AddressIndex::new(self, None)
    }

    /// The symbols that an index is made of.
    pub(crate) fn fullest_symbols(&self) -> Result<Symbols<'a>> {
        let symbols = self.symbols()?;
        if symbols.is_empty() { self.dynamic_symbols() } else { Ok(symbols) }
    }
}

impl<'a> Section<'a> {
    /// Indexes this section's symbols by their values, which in an object are offsets in the section.
    ///
    /// Each call reads all the symbols and section headers.
    pub fn address_index(&self) -> Result<AddressIndex<'a>> {
        AddressIndex::new(&self.elf(), Some(self.index()))
    }
}

impl<'a> AddressIndex<'a> {
    fn new(elf: &Elf<'a>, only: Option<u32>) -> Result<Self> {
        let symbols = elf.fullest_symbols()?;
        let extents = extents(elf, symbols, only)?;
        // Of those that share a start, the outermost and best named come first.
        let ties = |extent: &Extent| (extent.is_open, Reverse(extent.end), extent.rank, extent.index);
        let sorted = Buckets::sort(&extents, |extent| extent.start, ties);
        let (starts, extents) = unnest(&sorted, extents);
        Ok(Self { symbols, buckets: Buckets::new(starts.iter().copied()), starts, extents })
    }

    /// The symbol that covers `address`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn find(&self, address: u64) -> Option<SymbolAt<'a>> {
        let range = self.buckets.range(address);
        let reached = match self.starts.get(range.start..).and_then(<[u64]>::first_chunk::<16>) {
            // A search of fixed length has no branch to mispredict, so lookups overlap.
            Some(window) if range.end - range.start < window.len() => {
                let halve = |reached: usize, step| {
                    select_unpredictable(window[reached + step - 1] <= address, reached + step, reached)
                };
                range.start + halve(halve(halve(halve(0, 8), 4), 2), 1)
            }
            _ => self.search(range, address),
        };
        let &Extent { start, end, index, .. } = self.extents.get(reached.checked_sub(1)?)?;
        (address < end).then_some(SymbolAt { start, size: end - start, index, symbols: self.symbols })
    }

    #[inline(never)]
    fn search(&self, range: Range<usize>, address: u64) -> usize {
        range.start + self.starts[range].partition_point(|&start| start <= address)
    }
}

/// The extent of each symbol that names something in memory.
fn extents(elf: &Elf, symbols: Symbols, only: Option<u32>) -> Result<Vec<Extent>> {
    let is_object = elf.kind() == ET_REL;
    let end_of = |section: Section| {
        let is_wanted = only.map_or(section.flags.contains(SHF_ALLOC), |only| only == section.index());
        is_wanted.then(|| section.size.saturating_add(if is_object { 0 } else { section.addr }))
    };
    let section_ends: Vec<_> = elf.sections()?.iter().map(end_of).collect();
    let loads = elf.segments()?.of_kind(PT_LOAD);
    let mut segment_ends: Vec<_> = loads.map(|load| load.vaddr.saturating_add(load.memsz)).collect();
    segment_ends.sort_unstable();
    // In the first PowerPC64 ABI a function's symbol is on a descriptor, which starts with the code's address.
    let descriptors = if elf.machine() == EM_PPC64 && !is_object { elf.section(".opd")? } else { None };
    let descriptors =
        descriptors.map(|section| section.cursor().map(|bytes| (section.addr, bytes))).transpose()?;
    let code_of = |address: u64| {
        let (first, bytes) = descriptors?;
        Addr::decode(bytes.after(address.checked_sub(first)?).ok()?.rest, elf.encoding()).ok()
    };

    let (names, mut extents) =
        (symbols.names().unwrap_or_default().bytes(), Vec::with_capacity(symbols.len()));
    for symbol in symbols {
        let is_typed = matches!(symbol.kind, STT_FUNC | STT_OBJECT | STT_GNU_IFUNC);
        if !is_typed
            && (symbol.kind != STT_NOTYPE || is_marker(names.get(symbol.name as usize..).unwrap_or_default()))
        {
            continue;
        }
        let Some(section) = symbol.section_index()? else { continue };
        let mut start = symbol.address();
        let limit = match section_ends.get(section as usize) {
            Some(&end) => end,
            None if !section_ends.is_empty() => None,
            None => segment_ends.get(segment_ends.partition_point(|&end| end <= start)).copied(),
        };
        let Some(mut limit) = limit else { continue };
        if let Some(code) = code_of(start).filter(|_| is_typed && symbol.kind != STT_OBJECT) {
            (start, limit) = (code.value, code.value);
        }
        let is_open = symbol.size == 0;
        let end = if is_open { limit } else { start.saturating_add(symbol.size) };
        let rank = u8::from(!is_typed) * 4
            + u8::from(symbol.binding == STB_LOCAL) * 2
            + u8::from(symbol.binding == STB_WEAK);
        if start < end {
            extents.push(Extent { start, end, index: symbol.index(), is_open, rank });
        }
    }
    Ok(extents)
}

/// Whether the label whose name starts these bytes is the assembler's own: a mapping symbol or a temporary.
fn is_marker(name: &[u8]) -> bool {
    matches!(name, [0, ..] | [b'$', b'a' | b'd' | b't', 0 | b'.', ..] | [b'$', b'x', ..] | [b'.', b'L', ..])
}

/// Turns extents in order of start, the outermost first, into a sequence in which one holds at a time.
/// Returns where each takes over, and the sequence, in the memory of `extents`.
fn unnest(sorted: &[Extent], mut extents: Vec<Extent>) -> (Vec<u64>, Vec<Extent>) {
    let (mut starts, mut rest) = (Vec::with_capacity(sorted.len()), sorted);
    let mut enclosing: Vec<Extent> = Vec::new();
    extents.clear();
    loop {
        // Most neither hold another nor lie within one.
        if enclosing.is_empty() {
            let apart = rest.windows(2).take_while(|pair| pair[0].end <= pair[1].start).count();
            let apart = rest.split_off(..apart).unwrap_or_default();
            starts.extend(apart.iter().map(|extent| extent.start));
            extents.extend_from_slice(apart);
        }
        if let Some(&(mut extent)) = rest.split_off_first()
            && !enclosing
                .last()
                .is_some_and(|outer| extent.is_open || (outer.start, outer.end) == (extent.start, extent.end))
        {
            if extent.is_open {
                let later = rest.iter().find(|later| later.start > extent.start);
                extent.end = later.map_or(extent.end, |later| later.start.min(extent.end));
            }
            starts.push(extent.start);
            extents.push(extent);
            enclosing.push(extent);
        }
        // The extents that end before the next one give way to those around them.
        let mut reached = 0;
        while let Some(ended) =
            enclosing.pop_if(|inner| rest.first().is_none_or(|next| inner.end <= next.start))
        {
            reached = ended.end.max(reached);
            if let Some(&outer) = enclosing.last().filter(|outer| outer.end > reached) {
                starts.push(reached);
                extents.push(outer);
            }
        }
        if rest.is_empty() {
            return (starts, extents);
        }
    }
}
