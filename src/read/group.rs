//! Section groups.

use super::{Elf, Section, Symbol};
use crate::error::{ErrorKind, Result};
use crate::field::{Name, Record, Words};
use crate::spec::*;

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Group<'a> {
    /// The `SHT_GROUP` section.
    pub section: Section<'a>,
    /// Whether it is a COMDAT group.
    pub flags: GroupFlags,
    members: Words<'a>,
}

impl<'a> Elf<'a> {
    /// The section groups.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = Result<Group<'a>>> + use<'a> {
        Groups(self.walk_sections(|kind| kind == SHT_GROUP))
    }
}

/// Unlike a closure, its `next` can be inlined by force, and then only the fields that are used are made.
struct Groups<I>(I);

impl<'a, I: Iterator<Item = Result<Section<'a>>>> Iterator for Groups<I> {
    type Item = Result<Group<'a>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.0.next()? {
            Ok(section) => section.group(),
            Err(error) => Err(error),
        })
    }
}

impl<'a> Section<'a> {
    /// Its contents as a group.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn group(&self) -> Result<Group<'a>> {
        self.expect(self.kind == SHT_GROUP, "a group")?;
        let words = self.records::<Word>()?;
        let Some((_, members)) = words.bytes().split_at_checked(Word::size_in(self.elf().class())) else {
            return Err(self.blame(Shdr::SH_SIZE, ErrorKind::Missing("the word of flags")));
        };
        let (flags, members) = (words.get(0)?.value, Words::narrow(members, self.elf().endian()));
        Ok(Group { section: *self, flags: GroupFlags::from_bits_retain(flags), members })
    }
}

impl<'a> Group<'a> {
    /// Whether a linker keeps only one of the groups with its signature.
    pub fn is_comdat(&self) -> bool {
        self.flags.contains(GRP_COMDAT)
    }

    /// The symbol that names the group.
    pub fn symbol(&self) -> Result<Symbol<'a>> {
        let section = self.section;
        section.linked_symbols()?.get(section.info).map_err(|cause| section.blame(Shdr::SH_INFO, cause))
    }

    /// The name by which linkers know the group.
    pub fn signature(&self) -> Result<Name<'a>> {
        self.symbol()?.label()
    }

    /// The indices of its sections.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = u32> + Clone + use<'a> {
        self.members.iter().map(|index| index as u32)
    }
}
