//! Saying where a function's exceptions land.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use crate::write::emit::{append_sleb, append_uleb};
use crate::write::{ErrorKind, Result, SymbolId};

/// A reason to enter a landing pad.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    /// To run destructors, for any exception.
    Cleanup,
    /// To catch the type whose `type_info` is this symbol.
    Catch(SymbolId),
    /// To catch any type.
    CatchAll,
    /// To refuse an exception of any other type than these.
    AllowOnly(Vec<SymbolId>),
}

/// Where exceptions land in one function. From the rest of its code they pass on to its caller.
///
/// ```
/// use elfwright::unwind::exception_table::{self, Clause, Handlers};
/// use elfwright::unwind::{self, Frame};
/// use elfwright::write::Function;
/// use elfwright::{Object, Target};
///
/// // push %rax; call *%rdi; pop %rcx; ret; and the landing pad: ud2
/// let mut object = Object::new(Target::X86_64);
/// let guard = object.define(Function::new("guard", &[0x50, 0xff, 0xd7, 0x59, 0xc3, 0x0f, 0x0b]))?;
/// let int = Clause::Catch(object.import("_ZTIi")?);
///
/// let mut handlers = Handlers::new();
/// handlers.land(1..3, 5, [int.clone(), Clause::CatchAll]);
/// assert_eq!(handlers.selector(&int), 1);
///
/// let tables = exception_table::attach(&mut object, [(guard, &handlers)])?;
/// let frame = Frame::new(object.target(), &[0x41, 0x0e, 16])?;
/// let frame = frame.personality(object.import("__gxx_personality_v0")?).exception_table(tables[0]);
/// unwind::attach(&mut object, [(guard, frame)])?;
/// # Ok::<(), elfwright::write::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Handlers {
    sites: Vec<Site>,
    /// The types in the order of their selectors. `None` is any type.
    pub(super) types: Vec<Option<SymbolId>>,
    selectors: BTreeMap<Clause, i64>,
    pub(super) specifications: Vec<u8>,
    pub(super) actions: Vec<u8>,
    /// The action with this selector and this next action, each as a call site names it.
    chains: BTreeMap<(i64, u64), u64>,
}

#[derive(Clone, Debug)]
struct Site {
    code: Range<u64>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    Pass,
    Land { pad: u64, action: u64 },
    Terminate,
}

impl Handlers {
    /// No handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends an exception from the calls in `code` to the offset `pad`, if one of the clauses applies.
    /// With no clauses, the pad cleans up.
    pub fn land(
        &mut self,
        code: Range<u32>,
        pad: u32,
        clauses: impl IntoIterator<Item = Clause>,
    ) -> &mut Self {
        let selectors: Vec<_> = clauses.into_iter().map(|clause| self.selector(&clause)).collect();
        let chain = if selectors == [0] { &[] } else { &selectors[..] };
        let action = chain.iter().rfold(0, |next, &selector| self.action(selector, next));
        self.site(code, Outcome::Land { pad: pad.into(), action })
    }

    /// Lets an exception from the calls in `code` end the program, as in a `noexcept` function.
    pub fn terminate(&mut self, code: Range<u32>) -> &mut Self {
        self.site(code, Outcome::Terminate)
    }

    /// The number that a landing pad is given when this clause applied. It can be asked for at any time.
    pub fn selector(&mut self, clause: &Clause) -> i64 {
        if let Some(&selector) = self.selectors.get(clause) {
            return selector;
        }
        let selector = match clause {
            Clause::Cleanup => 0,
            Clause::Catch(symbol) => self.add_type(Some(*symbol)),
            Clause::CatchAll => self.add_type(None),
            Clause::AllowOnly(types) => {
                let start = self.specifications.len();
                for &symbol in types {
                    let index = self.selector(&Clause::Catch(symbol));
                    append_uleb(&mut self.specifications, index.cast_unsigned());
                }
                self.specifications.push(0);
                !(start as i64)
            }
        };
        self.selectors.insert(clause.clone(), selector);
        selector
    }

    fn add_type(&mut self, symbol: Option<SymbolId>) -> i64 {
        self.types.push(symbol);
        self.types.len() as i64
    }

    fn site(&mut self, code: Range<u32>, outcome: Outcome) -> &mut Self {
        self.sites.push(Site { code: code.start.into()..code.end.into(), outcome });
        self
    }

    fn action(&mut self, selector: i64, next: u64) -> u64 {
        *self.chains.entry((selector, next)).or_insert_with(|| {
            let action = self.actions.len() as u64 + 1;
            append_sleb(&mut self.actions, selector);
            let link = self.actions.len() as i64 + 1;
            append_sleb(&mut self.actions, if next == 0 { 0 } else { next.cast_signed() - link });
            action
        })
    }

    /// Shows `visit` the sites in order, with one for each gap: the runtime takes a gap to mean
    /// [`Outcome::Terminate`].
    pub(super) fn cover(
        &self,
        size: u64,
        mut visit: impl FnMut(Range<u64>, Outcome) -> Result<(), ErrorKind>,
    ) -> Result<(), ErrorKind> {
        let (mut sites, mut reached) = (Cow::Borrowed(&self.sites[..]), 0);
        if !sites.is_sorted_by_key(|site| site.code.start) {
            sites.to_mut().sort_by_key(|site| site.code.start);
        }
        for Site { code, outcome } in &*sites {
            if code.is_empty() || code.start < reached {
                return Err(ErrorKind::Invalid("a call site is empty, or overlaps another"));
            } else if code.end > size {
                return Err(ErrorKind::OutOfBounds { end: code.end, size });
            } else if matches!(outcome, Outcome::Land { pad, .. } if !(1..size).contains(pad)) {
                return Err(ErrorKind::Invalid(
                    "a landing pad must be in its function, and not at its start",
                ));
            }
            visit(reached..code.start, Outcome::Pass)?;
            visit(code.clone(), *outcome)?;
            reached = code.end;
        }
        visit(reached..size, Outcome::Pass)
    }
}
