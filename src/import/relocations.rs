//! Importing relocations, with each addend made explicit.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Allowance, Imported, Result};
use crate::error::ErrorKind;
use crate::read::{Elf, Relocation, RelocationTable};
use crate::reloc;
use crate::spec::{EM_MIPS, R_MICROMIPS_GOT16, R_MIPS_GOT16, Rel, STB_LOCAL, Shdr};
use crate::write::SectionId;

impl<'a> Imported<'a> {
    #[allow(clippy::explicit_counter_loop)]
    pub(super) fn add_relocations(&mut self, elf: Elf<'a>, allowance: &mut Allowance) -> Result<()> {
        for section in elf.sections()?.iter().filter(|section| section.holds_relocations()) {
            let table = section.relocations()?;
            let Some(target) = table.target()?.and_then(|target| self.section(target.index())) else {
                continue;
            };
            // A packed table is counted only as far as it takes to show that it has too many.
            let count = table.iter().size_hint().1.unwrap_or_else(|| {
                table.iter().take(usize::try_from(elf.size()).unwrap_or(usize::MAX).saturating_add(1)).count()
            });
            allowance.relocations.spend(count as u64).map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
            let implicit = self.implicit_addends(table, target)?;
            // With `enumerate`, the reader's `next` is not inlined, and takes three times as long.
            let mut index = 0;
            for relocation in table {
                let Relocation { offset, kind, sym, addend, .. } = relocation?;
                let symbol = self.symbol(sym);
                if symbol.is_none() && sym != 0 {
                    return Err(blame_symbol(table, index).into());
                }
                let addend = addend.or_else(|| implicit.get(index).copied()).unwrap_or(0);
                self.object.add_relocation(target.at(offset), kind, symbol, addend)?;
                index += 1;
            }
        }
        Ok(())
    }

    /// The addend in each relocation's place, or nothing if the table holds its own.
    fn implicit_addends(&self, table: RelocationTable<'a>, target: SectionId) -> Result<Vec<i64>> {
        let contents = self.object.section(target).pieces().next().map_or(&[][..], |(_, bytes)| bytes);
        let mut addends = Vec::new();
        for relocation in table {
            let relocation = relocation?;
            if relocation.addend.is_some() {
                return Ok(Vec::new());
            }
            let place = usize::try_from(relocation.offset).ok().and_then(|offset| contents.get(offset..));
            // A type that the tables lack keeps its addend in its place, and a bad place is refused later.
            let addend =
                reloc::read_addend(relocation.kind, place.unwrap_or_default(), self.object.target().encoding);
            addends.push(addend.unwrap_or(0));
        }
        if self.object.target().machine.family() == EM_MIPS {
            add_low_halves(table, &mut addends)?;
        }
        Ok(addends)
    }
}

/// Why a relocation's symbol has no id. It is decoded again here, so that the loop can keep it in registers.
#[cold]
fn blame_symbol(table: RelocationTable<'_>, index: usize) -> crate::Error {
    let relocation = table.iter().nth(index).expect("the table was read this far");
    let blamed = relocation.and_then(|relocation| {
        relocation.symbol()?;
        let expected = "a symbol that is defined or can be imported";
        Ok(relocation.blame(Rel::R_SYM.error(ErrorKind::BadValue { value: relocation.sym.into(), expected })))
    });
    blamed.unwrap_or_else(|error| error)
}

/// A MIPS relocation of a high half shares its addend with the next one of a low half of the same symbol.
fn add_low_halves(table: RelocationTable<'_>, addends: &mut [i64]) -> Result<()> {
    // The high halves that wait, by their low half's type and their symbol.
    let mut waiting: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, relocation) in table.iter().enumerate() {
        let relocation @ Relocation { kind, sym, .. } = relocation?;
        let is_global = relocation.symbol()?.is_some_and(|symbol| symbol.binding != STB_LOCAL);
        match reloc::low_half(kind) {
            Some(_) if is_global && matches!(kind, R_MIPS_GOT16 | R_MICROMIPS_GOT16) => {}
            Some(low) => waiting.entry((low.code(), sym)).or_default().push(index),
            None => {
                for high in waiting.remove(&(kind.code(), sym)).into_iter().flatten() {
                    addends[high] = i64::from(addends[high].wrapping_add(addends[index]) as i32);
                }
            }
        }
    }
    Ok(())
}
