//! Stripping, and its opposite: keeping only what a debugger needs.

use alloc::vec::Vec;

use super::error::{Result, refuse};
use super::limits::check_section_names;
use super::model::{Follows, Model, encloses};
use super::symbols::has_gcc_bytecode;
use super::{Change, Editor};
use crate::read::{Section, Symbol};
use crate::spec::*;

/// The debug data that GCC's bytecode refers to.
const LTO_DEBUG_PREFIX: &str = ".gnu.debuglto_";
/// How the names of debug sections begin.
const DEBUG_PREFIXES: [&str; 7] =
    [".debug", ZDEBUG_PREFIX, LTO_DEBUG_PREFIX, ".gnu.linkonce.wi.", ".gdb_index", ".stab", ".line"];
/// Linux puts this much of each program and library in a core dump.
const FIRST_PAGE: u64 = 4096;

/// What [`Editor::strip`] takes out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strip {
    /// The debug sections.
    Debug,
    /// The debug sections and the full symbol table. An object keeps the symbols that a linker needs.
    All,
    /// The contents of all that is loaded but the notes, which leaves a separate debug file.
    AllButDebug,
}

fn is_debug(section: &Section<'_>) -> bool {
    let has_prefix = |name: &[u8]| {
        // These two are whole words: `.stabstr` and `.stab.index` are debug data, and `.stability` is not.
        let is_lookalike = [&b".stab"[..], b".line"].iter().any(|word| {
            name.strip_prefix(*word)
                .is_some_and(|rest| !(rest.is_empty() || rest == b"str" || rest.starts_with(b".")))
        });
        !is_lookalike && DEBUG_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    };
    !section.flags.contains(SHF_ALLOC) && section.name().is_ok_and(|name| has_prefix(&name))
}

/// Whether a symbol tells code from data for the linker, as `$t` and `$d` do on ARM.
fn is_mapping_symbol(symbol: &Symbol<'_>, machine: Machine) -> bool {
    matches!(machine, EM_ARM | EM_AARCH64 | EM_RISCV | EM_CSKY)
        && symbol.name().is_ok_and(|name| name.starts_with(b"$"))
}

impl Editor<'_> {
    /// Takes debug data or symbols out, or all else.
    pub fn strip(&mut self, what: Strip) -> Result<()> {
        let elf = self.elf()?;
        check_section_names(elf)?;
        let (is_object, has_bytecode) = (elf.kind() == ET_REL, has_gcc_bytecode(elf));
        let is_static_table = |section: &Section<'_>| {
            !section.flags.contains(SHF_ALLOC) && (section.kind == SHT_SYMTAB || section.holds_relocations())
        };
        self.transaction(|editor| match what {
            Strip::AllButDebug => editor.keep_only_debug(),
            Strip::All if !is_object => {
                editor.remove_sections(|section| is_debug(section) || is_static_table(section)).map(drop)
            }
            Strip::Debug | Strip::All => {
                let is_needed = |section: &Section<'_>| {
                    has_bytecode
                        && section.name().is_ok_and(|name| name.starts_with(LTO_DEBUG_PREFIX.as_bytes()))
                };
                let mut removed =
                    editor.remove_sections(|section| is_debug(section) && !is_needed(section))?;
                if what == Strip::All {
                    removed += editor.apply(remove_unneeded_symbols)?;
                }
                if removed == 0 { Ok(()) } else { editor.apply(|model| model.compact_symbol_names()) }
            }
        })
    }

    fn keep_only_debug(&mut self) -> Result<()> {
        let is_emptied =
            |section: &Section<'_>| section.flags.contains(SHF_ALLOC) && section.kind != SHT_NOTE;
        self.remove_sections(|section| {
            let target = section.relocations().and_then(|table| table.target());
            !section.flags.contains(SHF_ALLOC) && matches!(target, Ok(Some(target)) if is_emptied(&target))
        })?;
        self.apply(|model| {
            if model.header.kind == ET_CORE {
                refuse!("a core file has no debug data");
            } else if !model.is_described && !model.segments.is_empty() {
                refuse!("the file has no section headers to tell debug data from the rest");
            }
            let emptied: Vec<_> = model
                .elf
                .sections()?
                .iter()
                .filter(is_emptied)
                .map(|section| section.index() as usize)
                .collect();
            emptied.iter().for_each(|&index| model.sections[index].header.kind = SHT_NOBITS);
            if model.is_image() {
                model.hollow_out();
            }
            Ok(())
        })
    }
}

fn remove_unneeded_symbols(model: &mut Model<'_>) -> Result<usize> {
    let Some(table) = model.of_kind(SHT_SYMTAB).next() else { return Ok(0) };
    let (is_needed, machine) =
        (model.needed_symbols(table, model.elf.symbols()?.len(), |_| true)?, model.header.machine);
    model.change_symbols(table, |symbol| {
        let is_needed = is_needed[symbol.index() as usize]
            || symbol.binding != STB_LOCAL
            || is_mapping_symbol(symbol, machine);
        (!is_needed).then_some(Change::Remove)
    })
}

impl Model<'_> {
    /// Cuts the file after its headers and first notes, and sends every section that keeps its bytes to the end.
    /// The segments keep their addresses, by which debuggers place the sections.
    fn hollow_out(&mut self) {
        let headers = self.elf.segments().map_or(0, |segments| segments.table().offset_of(segments.len()));
        let first_notes = self
            .segments
            .iter()
            .filter(|segment| segment.header.kind == PT_NOTE)
            .map(|note| note.file_range().end);
        let ends = first_notes.chain([headers]).filter(|&end| end <= FIRST_PAGE);
        let kept = 0..ends.fold(self.size_of::<Ehdr>(), u64::max);

        for section in &mut self.sections {
            if section.header.kind == SHT_NOBITS {
                self.vacated.extend(encloses(&kept, &section.home()).then(|| section.home()));
                section.old.kind = SHT_NOBITS;
                section.header.offset = section.header.offset.min(kept.end);
            } else if section.header.kind != SHT_NULL {
                section.is_homeless = !encloses(&kept, &section.home());
            }
        }
        for segment in
            self.segments.iter_mut().filter(|segment| !matches!(segment.header.kind, PT_NOTE | PT_PHDR))
        {
            let (is_follower, header) = (segment.followed().is_some(), &mut segment.header);
            // RISC-V's attributes have a segment, but are not loaded.
            if header.kind != PT_LOAD && header.vaddr == 0 && is_follower {
                continue;
            }
            let is_first = header.kind == PT_LOAD && header.offset == 0;
            header.filesz = if is_first { header.filesz.min(kept.end) } else { 0 };
            header.offset %= header.align.max(1);
            segment.follows = Follows::Nothing;
        }
        self.vacated.push(kept.end..self.elf.size());
        self.is_hollow = true;
    }
}
