//! Bounds on the work that a small file can ask for. No real file comes near them.

use super::error::{Result, refuse};
use super::model::Model;
use crate::read::{Elf, NameBudget, Strings};
use crate::spec::*;

/// Refuses a table in which many entries share the bytes of a long name, since each would be read in full.
pub(super) fn check_names(
    elf: Elf<'_>,
    strings: Strings<'_>,
    offsets: impl ExactSizeIterator<Item = u64>,
) -> Result<()> {
    // Names no longer than this come to a few times the file's size at most, and need not be added up.
    let short = usize::try_from(elf.size() / offsets.len().max(1) as u64)
        .map_or(usize::MAX, |size| size.saturating_mul(16));
    if strings.bytes().chunks_exact(short.max(1)).all(|chunk| chunk.contains(&0)) {
        return Ok(());
    }
    let mut budget = NameBudget::new(elf.size());
    for offset in offsets {
        budget.spend(strings.get(offset).as_ref().map(|name| name.len()))?;
    }
    Ok(())
}

/// [`check_names`] for the sections.
pub(super) fn check_section_names(elf: Elf<'_>) -> Result<()> {
    let Ok((sections, Ok(names))) = elf.sections().map(|all| (all, all.names())) else { return Ok(()) };
    check_names(elf, names, sections.table().iter().map(|header| header.name.into()))
}

impl Model<'_> {
    /// Refuses a file whose sections would take long to go through.
    pub(super) fn check_proportions(&self) -> Result<()> {
        check_section_names(self.elf)?;
        // A few bytes of Android's format can stand for as many relocations as the file has bytes.
        let packed = self.of_kind(SHT_ANDROID_REL).chain(self.of_kind(SHT_ANDROID_RELA));
        let others = packed.skip(1).flat_map(|index| self.relocations(index)).flatten();
        if (0..=self.elf.size()).zip(others).count() as u64 > self.elf.size() {
            refuse!("the file has more packed relocations than bytes");
        }
        Ok(())
    }
}
