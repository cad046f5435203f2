//! What all the rules share: the file's outline, the findings so far, and the work that is left to spend.

use alloc::vec::Vec;
use alloc::{fmt, format};

use super::place::{At, Place};
use super::{Finding, MAX_FINDINGS_PER_RULE, Rule};
use crate::error::{Error, Result};
use crate::field::Name;
use crate::read::{Elf, NameBudget, Section, Sections, Segment};
use crate::spec::*;

/// Adds a finding unless the condition holds, and gives the condition.
macro_rules! require {
    ($checker:expr, $rule:ident, $holds:expr, $place:expr, $($message:tt)+) => {{
        let holds: bool = $holds;
        if !holds && $checker.count($crate::check::Rule::$rule) {
            $checker.list($crate::check::Rule::$rule, $place, format_args!($($message)+));
        }
        holds
    }};
}
pub(super) use require;

pub(super) struct Checker<'a> {
    pub elf: Elf<'a>,
    pub is_object: bool,
    /// Whether it is a program or a library.
    pub is_linked: bool,
    /// Whether it is a separate debug file, whose headers describe contents that are elsewhere.
    pub is_hollow: bool,
    pub has_code: bool,
    pub has_unused_hash: bool,
    sections: Option<Sections<'a>>,
    /// The `PT_LOAD` segments that take memory, by address.
    loads: Vec<Segment<'a>>,
    findings: Vec<Finding>,
    counts: [usize; Rule::ALL.len()],
    name_budget: Option<NameBudget>,
}

impl<'a> Checker<'a> {
    pub fn new(elf: Elf<'a>) -> Self {
        let sections = elf.sections().ok();
        let loaded = sections.into_iter().flatten().filter(|section| section.flags.contains(SHF_ALLOC));
        let is_code = |section: &Section| section.flags.contains(SHF_EXECINSTR);
        let is_hollow = loaded.clone().all(|section| matches!(section.kind, SHT_NOBITS | SHT_NOTE))
            && loaded.clone().any(|section| section.kind == SHT_NOBITS);
        let loads = elf.segments().into_iter().flat_map(|segments| segments.of_kind(PT_LOAD));
        let mut loads: Vec<_> = loads.filter(|load| load.memsz != 0).collect();
        loads.sort_by_key(|load| load.vaddr);
        Self {
            elf,
            is_object: elf.kind() == ET_REL,
            is_linked: matches!(elf.kind(), ET_EXEC | ET_DYN),
            is_hollow,
            has_code: loaded.filter(is_code).any(|section| section.file_size() != 0)
                || loads.iter().any(|load| load.flags.contains(PF_X)),
            has_unused_hash: super::hash::has_unused_hash(&elf),
            sections,
            loads,
            findings: Vec::new(),
            counts: [0; Rule::ALL.len()],
            name_budget: Some(NameBudget::new(elf.size())),
        }
    }

    /// The sections after the null one, less those that are switched off. None, if their table is broken.
    pub fn each_section(&self) -> impl Iterator<Item = Section<'a>> + Clone + use<'a> {
        self.sections.into_iter().flatten().skip(1).filter(|section| section.kind != SHT_NULL)
    }

    /// The section with this index, which is not 0.
    pub fn section(&self, index: u32) -> Option<Section<'a>> {
        self.sections?.get(index).ok().filter(|_| index != 0)
    }

    /// The same, for loops that need no more than a few of its fields.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn header_of(&self, index: u32) -> Option<Shdr> {
        self.sections.as_ref()?.table().get(index as usize).ok().filter(|_| index != 0)
    }

    #[inline]
    pub fn section_count(&self) -> usize {
        self.sections.as_ref().map_or(0, |sections| sections.len())
    }

    pub fn section_of_kind(&self, kind: SectionKind) -> Option<Section<'a>> {
        self.sections_of_kind(kind).next()
    }

    pub fn sections_of_kind(&self, kind: SectionKind) -> impl Iterator<Item = Section<'a>> + use<'a> {
        self.sections
            .into_iter()
            .flat_map(move |sections| sections.of_kind(kind))
            .filter(|section| section.index() != 0)
    }

    pub fn section_named(&self, name: &str) -> Option<Section<'a>> {
        self.sections?.find(name).ok()?
    }

    pub fn each_segment(&self) -> impl Iterator<Item = Segment<'a>> + Clone + use<'a> {
        self.elf.segments().into_iter().flatten()
    }

    pub fn segment_of_kind(&self, kind: SegmentKind) -> Option<Segment<'a>> {
        self.each_segment().find(|segment| segment.kind == kind)
    }

    /// The segment that loads the `size` bytes at `address`.
    #[inline]
    pub fn load_of(&self, address: u64, size: u64) -> Option<&Segment<'a>> {
        let load = self.loads[..self.loads.partition_point(|load| load.vaddr <= address)].last()?;
        fits(address - load.vaddr, size, load.memsz).then_some(load)
    }

    pub fn loads(&self) -> &[Segment<'a>] {
        &self.loads
    }

    /// Reads a name, unless it is broken or the budget for names is spent.
    #[inline]
    pub fn name(&mut self, read: impl FnOnce() -> Result<Name<'a>>) -> Option<Name<'a>> {
        let (budget, name) = (self.name_budget.as_mut()?, read());
        if let Err(error) = budget.spend(name.as_ref().map(|name| name.len())) {
            self.name_budget = None;
            self.give_up(&error);
        }
        name.ok()
    }

    /// Says that some of the file goes unchecked.
    pub fn give_up(&mut self, cause: &Error) {
        self.add(Rule::Limit, self.elf.at(Ehdr::E_IDENT), format_args!("{cause}, so not all were checked"));
    }

    pub fn has_name_budget(&self) -> bool {
        self.name_budget.is_some()
    }

    #[cold]
    pub fn add(&mut self, rule: Rule, place: Place<'a>, message: fmt::Arguments<'_>) {
        if self.count(rule) {
            self.list(rule, place, message);
        }
    }

    /// Counts a finding, and gives whether to list it. One that is only counted needs no place.
    #[cold]
    pub fn count(&mut self, rule: Rule) -> bool {
        let count = &mut self.counts[rule as usize];
        *count = count.saturating_add(1);
        *count <= MAX_FINDINGS_PER_RULE
    }

    #[cold]
    pub fn list(&mut self, rule: Rule, place: Place<'a>, message: fmt::Arguments<'_>) {
        self.findings.push(place.finding(self.elf.class(), rule, fmt::format(message)));
    }

    /// What was read, or else a finding: in the field that the error names, and failing that at `near`.
    pub fn read<T>(&mut self, rule: Rule, result: Result<T>, near: Place<'a>) -> Option<T> {
        result.map_err(|error| self.add_error(rule, &error, near)).ok()
    }

    pub fn add_error(&mut self, rule: Rule, error: &Error, near: Place<'a>) {
        match error.field.is_some() && error.record.is_some() && error.offset.is_some() {
            true => self.add(rule, near.or_that_of(error), format_args!("{}", error.kind)),
            false => self.add(rule, near, format_args!("{error}")),
        }
    }

    pub fn finish(mut self) -> Vec<Finding> {
        // Two rules that read one broken field say the same of it.
        self.findings.sort_by(|a, b| (a.offset, &a.message).cmp(&(b.offset, &b.message)));
        self.findings.dedup_by(|a, b| (a.offset, &a.message) == (b.offset, &b.message));
        for (&rule, count) in Rule::ALL.iter().zip(self.counts) {
            let last = self.findings.iter_mut().rfind(|finding| finding.rule == rule);
            if let (Some(last), more @ 1..) = (last, count.saturating_sub(MAX_FINDINGS_PER_RULE)) {
                last.message += &format!(" (and {more} more under this rule)");
            }
        }
        self.findings
    }
}

/// Whether the `size` bytes at `start` end by `limit`.
pub(super) fn fits(start: u64, size: u64, limit: u64) -> bool {
    start.checked_add(size).is_some_and(|end| end <= limit)
}

/// Whether a field holds an alignment: a power of two, or 0 for none.
pub(super) fn is_alignment(value: u64) -> bool {
    value == 0 || value.is_power_of_two()
}
