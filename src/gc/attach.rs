//! Adding safepoints to an object: what the three formats share.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::{Frame, Root, Safepoint};
use crate::spec::*;
use crate::unwind::exception_table::distance::{label, relaxing_pair};
use crate::write::{Error, ErrorKind, Object, Place, Reference, Result, Section, SectionId, SymbolId};

/// The safepoints of an object's functions.
///
/// ```
/// use elfwright::gc::{Frame, Safepoint, Safepoints};
/// use elfwright::write::Function;
/// use elfwright::{Object, Target};
///
/// // push %rdi; call *%rsi; pop %rax; ret
/// let mut object = Object::new(Target::X86_64);
/// let keep = object.define(Function::new("keep", &[0x57, 0xff, 0xd6, 0x58, 0xc3]).global())?;
///
/// let mut safepoints = Safepoints::new();
/// safepoints.add(keep, Frame::new(8).safepoint(Safepoint::new(3).slots([0])));
/// safepoints.attach(&mut object)?;
/// # Ok::<(), elfwright::write::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Safepoints {
    functions: Vec<(SymbolId, Frame)>,
}

impl Safepoints {
    /// No safepoints.
    pub const fn new() -> Self {
        Self { functions: Vec::new() }
    }

    /// Adds a function, which must be defined by the time that the safepoints are attached.
    pub fn add(&mut self, function: SymbolId, frame: Frame) {
        self.functions.push((function, frame));
    }

    /// The functions in the order they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (SymbolId, &Frame)> {
        self.functions.iter().map(|(function, frame)| (*function, frame))
    }

    /// The functions, to change their frames.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (SymbolId, &mut Frame)> {
        self.functions.iter_mut().map(|(function, frame)| (*function, frame))
    }

    /// Finds and checks each function. They come in order of section and offset.
    pub(super) fn place(&self, object: &Object<'_>) -> Result<Vec<Placed<'_>>> {
        let mut placed = Vec::with_capacity(self.functions.len());
        for (order, (id, frame)) in self.iter().enumerate() {
            placed.push(Placed::new(object, order, id, frame)?);
        }
        placed.sort_by_key(|function| (function.section, function.start));
        let overlaps = |pair: &&[Placed]| pair[0].section == pair[1].section && pair[0].end > pair[1].start;
        match placed.windows(2).find(overlaps) {
            Some(pair) => Err(pair[1].error(object, ErrorKind::Invalid("its code has two frames"))),
            None => Ok(placed),
        }
    }
}

impl Extend<(SymbolId, Frame)> for Safepoints {
    fn extend<I: IntoIterator<Item = (SymbolId, Frame)>>(&mut self, functions: I) {
        self.functions.extend(functions);
    }
}

impl FromIterator<(SymbolId, Frame)> for Safepoints {
    fn from_iter<I: IntoIterator<Item = (SymbolId, Frame)>>(functions: I) -> Self {
        Self { functions: functions.into_iter().collect() }
    }
}

/// A function whose safepoints all lie in its code.
pub(super) struct Placed<'s> {
    /// How many were added before it.
    pub order: usize,
    pub symbol: SymbolId,
    pub section: SectionId,
    pub start: u64,
    pub end: u64,
    pub frame: &'s Frame,
}

impl<'s> Placed<'s> {
    fn new(object: &Object<'_>, order: usize, symbol: SymbolId, frame: &'s Frame) -> Result<Self> {
        let (section, start) = object.locate(symbol.at(0))?;
        let calls = in_order(frame);
        let handlers = calls.iter().filter_map(|call| call.handler).map(|handler| u64::from(handler) + 1);
        let reach = handlers.fold(calls.last().map_or(0, |last| last.offset.into()), u64::max);
        object.locate(symbol.at(reach))?;
        let end =
            start.saturating_add(object.symbol(symbol).size().max(reach)).min(object.section(section).size());

        let placed = Self { order, symbol, section, start, end, frame };
        let broken_rule = if !object.section(section).flags().contains(SHF_ALLOC | SHF_EXECINSTR) {
            "only code has safepoints"
        } else if calls.first().is_some_and(|first| first.offset == 0) {
            "no call returns to offset 0: a safepoint's offset is that of the end of its call"
        } else if calls.windows(2).any(|pair| pair[0].offset == pair[1].offset) {
            "two safepoints have one offset"
        } else {
            return Ok(placed);
        };
        Err(placed.error(object, ErrorKind::Invalid(broken_rule)))
    }

    #[cold]
    pub fn error(&self, object: &Object<'_>, cause: impl Into<ErrorKind>) -> Error {
        Error::symbol(&object.symbol(self.symbol).name(), cause)
    }
}

/// A frame's safepoints by their offsets.
pub(super) fn in_order(frame: &Frame) -> Cow<'_, [Safepoint]> {
    let mut safepoints = Cow::from(&frame.safepoints);
    if !safepoints.is_sorted_by_key(|safepoint| safepoint.offset) {
        safepoints.to_mut().sort_by_key(|safepoint| safepoint.offset);
    }
    safepoints
}

/// The roots with each location once, and with every base: first the plain ones, then the derived, each sorted.
pub(super) fn canonical(roots: &[Root]) -> Result<Cow<'_, [Root]>, ErrorKind> {
    if roots.iter().all(|root| root.base.is_none()) && roots.is_sorted_by(|a, b| a.location < b.location) {
        return Ok(roots.into());
    }
    let with_base = |root: &Root| {
        let base = root.base.filter(|&base| base != root.location);
        base.map(Root::from).into_iter().chain([Root { base, ..*root }])
    };
    let mut roots: Vec<_> = roots.iter().flat_map(with_base).collect();
    roots.sort_unstable_by_key(|root| (root.location, root.base));
    roots.dedup();
    if roots.windows(2).any(|pair| pair[0].location == pair[1].location) {
        return Err(ErrorKind::Invalid("a derived root is also a plain root or a base, or has two bases"));
    }
    roots.sort_by_key(|root| root.base.is_some());
    Ok(roots.into())
}

/// Adds a section that describes `code`, and lives and dies with it.
pub(super) fn add_companion(
    object: &mut Object<'_>,
    section: Section<'_>,
    code: SectionId,
) -> Result<SectionId> {
    let companion = object.add_section(section.link_order(code))?;
    // Identical code folding ignores link-ordered sections, but it compares relocations. One that changes
    // nothing and names the companion keeps apart functions whose code is equal and whose roots are not.
    let (none, symbol) =
        (RelocationKind::new(object.target().machine.family(), 0), object.section_symbol(companion)?);
    object.relocate(code.at(0), none, symbol, 0)?;
    Ok(companion)
}

/// Makes `place` refer to `offset` in `code` through a local symbol, which no other definition can replace.
pub(super) fn refer_to_code(
    object: &mut Object<'_>,
    place: Place,
    reference: Reference,
    (code, offset): (SectionId, u64),
) -> Result<()> {
    let (symbol, addend) = match relaxing_pair(object.target()) {
        Some(_) => (label(object, code.at(offset))?, 0),
        None => (object.section_symbol(code)?, offset.cast_signed()),
    };
    object.relocate(place, reference, symbol, addend)
}
