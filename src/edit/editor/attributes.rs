//! The flags and alignments of sections that are already there.

use super::Editor;
use super::error::{Result, refuse};
use super::model::Model;
use super::sections::{check_alignment, is_structural};
use crate::spec::*;

impl Editor<'_> {
    /// Gives the sections of this name these of `SHF_ALLOC`, `SHF_WRITE`, `SHF_EXECINSTR`, `SHF_EXCLUDE` and
    /// `SHF_GNU_RETAIN`. Their other flags describe their contents, and stay.
    pub fn set_section_flags(&mut self, name: impl AsRef<[u8]>, flags: SectionFlags) -> Result<()> {
        let settable = SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_EXCLUDE | SHF_GNU_RETAIN;
        if !settable.contains(flags) {
            refuse!("flags {} describe a section's contents, and cannot simply be set", flags - settable);
        }
        self.change_headers(name.as_ref(), |old| Shdr { flags: (old.flags - settable) | flags, ..old })
    }

    /// Sets the alignment of the sections of this name, a power of two up to 16 MiB.
    pub fn set_section_alignment(&mut self, name: impl AsRef<[u8]>, addralign: u64) -> Result<()> {
        check_alignment(addralign)?;
        self.change_headers(name.as_ref(), |old| Shdr { addralign, ..old })
    }

    fn change_headers(&mut self, name: &[u8], change: impl Fn(Shdr) -> Shdr) -> Result<()> {
        let at_once = |model: &mut Model<'_>| {
            let matches = model.sections_named(name)?;
            matches
                .into_iter()
                .try_for_each(|index| model.change_header(index, change(model.sections[index].header)))
        };
        self.apply_by_name(
            |draft, _| draft.sections.change_headers(name, &change),
            |editor| editor.apply(at_once),
        )
    }
}

/// What keeps a section, in a file of this kind, from taking another header.
pub(super) fn obstacle(file: FileKind, old: Shdr, new: Shdr) -> Option<&'static str> {
    let is_realigned_note = old.kind == SHT_NOTE && (new.addralign == 8) != (old.addralign == 8);
    if new == old {
        None
    } else if file != ET_REL && (old.flags | new.flags).contains(SHF_ALLOC) {
        Some("the file is linked, so its segments decide")
    } else if is_structural(old.kind) || old.flags.contains(SHF_COMPRESSED) || is_realigned_note {
        Some("the format of its contents decides")
    } else {
        None
    }
}

impl Model<'_> {
    pub(super) fn change_header(&mut self, index: usize, new: Shdr) -> Result<()> {
        let old = self.sections[index].header;
        if let Some(reason) = obstacle(self.header.kind, old, new) {
            refuse!("{} keeps its flags and alignment: {reason}", self.describe(index));
        } else if (new.flags - old.flags).contains(SHF_GNU_RETAIN) {
            self.use_gnu_abi()?;
        }
        self.sections[index].header = new;
        Ok(())
    }
}
