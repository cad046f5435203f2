//! Which sections have no use without others, and so go when those are removed.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::error::Result;
use super::model::Model;
use crate::read::RelocationFormat;
use crate::spec::*;

pub(super) struct Ties {
    /// Each section with one that depends on it, in order.
    edges: Vec<(u32, u32)>,
    /// How many more of the sections that each depends on must go before it does.
    supports: Vec<isize>,
    pub is_removed: Vec<bool>,
}

impl Ties {
    pub fn of(model: &Model<'_>) -> Result<Self> {
        let count = model.sections.len();
        let (mut edges, mut supports, mut users) = (Vec::new(), vec![1; count], vec![0; count]);
        let is_image = model.is_image();
        for (section, index) in model.sections.iter().zip(0..).skip(1).filter(|(it, _)| !it.is_implied) {
            let Shdr { kind, flags, link, info, .. } = section.header;
            if link != 0 && model.sections.get(link as usize).is_some_and(|it| it.header.kind == SHT_STRTAB) {
                users[link as usize] += 1;
                edges.push((index, link));
            }
            if is_image && section.is_allocated() {
                continue;
            } else if RelocationFormat::of(kind).is_some() {
                edges.push((info, index));
            } else if flags.contains(SHF_LINK_ORDER)
                || matches!(kind, SHT_SYMTAB_SHNDX | SHT_LLVM_ADDRSIG | SHT_LLVM_CALL_GRAPH_PROFILE)
            {
                edges.push((link, index));
            }
        }
        for group in model.elf.groups() {
            let (group, before) = (group?, edges.len());
            edges.extend(group.members().map(|member| (member, group.section.index())));
            supports[group.section.index() as usize] = (edges.len() - before).cast_signed();
        }
        for (index, users) in users.into_iter().enumerate().filter(|&(_, users)| users != 0) {
            supports[index] = if index == model.names_index { isize::MAX } else { users };
        }
        edges.retain(|&(section, _)| (section as usize) < count);
        edges.sort_unstable();
        Ok(Self { edges, supports, is_removed: vec![false; count] })
    }

    /// Adds a section that has no ties.
    pub fn push(&mut self) {
        self.supports.push(1);
        self.is_removed.push(false);
    }

    fn edges_from(&self, index: usize) -> Range<usize> {
        let before = |index| self.edges.partition_point(|&(section, _)| (section as usize) < index);
        before(index)..before(index + 1)
    }

    /// The sections that depend on one, and are still there.
    pub fn dependents(&self, index: usize) -> impl Iterator<Item = usize> {
        let dependents = self.edges[self.edges_from(index)].iter().map(|&(_, other)| other as usize);
        dependents.filter(|&other| !self.is_removed[other])
    }

    /// Removes the `pending` sections and those that have no use without them, and returns them all.
    pub fn remove(&mut self, mut pending: Vec<usize>) -> Vec<usize> {
        let mut removed = Vec::new();
        while let Some(index) = pending.pop() {
            if !core::mem::replace(&mut self.is_removed[index], true) {
                removed.push(index);
                for edge in self.edges_from(index) {
                    let dependent = self.edges[edge].1 as usize;
                    self.supports[dependent] -= 1;
                    pending.extend((self.supports[dependent] == 0).then_some(dependent));
                }
            }
        }
        removed
    }

    /// Undoes the removal that returned these sections.
    pub fn restore(&mut self, removed: &[usize]) {
        for &index in removed {
            self.is_removed[index] = false;
            self.edges_from(index).for_each(|edge| self.supports[self.edges[edge].1 as usize] += 1);
        }
    }
}
