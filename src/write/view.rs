//! Looking at what an object holds.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::emit::reserve;
use super::object::Group;
use super::section::SectionEntry;
use super::symbols::SymbolEntry;
use super::{Error, GroupId, Link, Location, Object, Relocation, Result, SectionId, SymbolId};
use crate::field::Name;
use crate::spec::*;

impl<'a> Object<'a> {
    /// The sections in the order they were added. The first is always `.note.GNU-stack`.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = SectionView<'_>> + DoubleEndedIterator + Clone {
        (0..self.sections.len()).map(|index| self.section(SectionId::known(index)))
    }

    /// The symbols in the order they were added.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = SymbolView<'_>> + DoubleEndedIterator + Clone {
        (0..self.symbols.entries.len()).map(|index| self.symbol(SymbolId::known(index)))
    }

    /// The groups in the order they were added.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = GroupView<'_>> + Clone {
        (0..self.groups.len()).map(|index| self.group(GroupId::known(index)))
    }

    /// Whether the name of any symbol or section holds this byte.
    #[cfg(feature = "link")]
    pub(crate) fn has_in_names(&self, byte: u8) -> bool {
        memchr::memchr(byte, self.strings.bytes()).is_some()
    }

    /// One section.
    ///
    /// # Panics
    /// May panic if the id was made by another object.
    #[inline]
    pub fn section(&self, id: SectionId) -> SectionView<'_> {
        SectionView { object: self, id, entry: &self.sections[id.index()] }
    }

    /// One symbol.
    ///
    /// # Panics
    /// May panic if the id was made by another object.
    #[inline]
    pub fn symbol(&self, id: SymbolId) -> SymbolView<'_> {
        SymbolView { object: self, id, entry: &self.symbols.entries[id.index()] }
    }

    /// One group.
    ///
    /// # Panics
    /// May panic if the id was made by another object.
    #[inline]
    pub fn group(&self, id: GroupId) -> GroupView<'_> {
        GroupView { object: self, id, entry: &self.groups[id.index()] }
    }
}

macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $view:ident($id:ident, $entry:ident) { $($(#[$getter_doc:meta])* $getter:ident: $type:ty = $($path:ident).+;)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $view<'o> {
            object: &'o Object<'o>,
            id: $id,
            pub(super) entry: &'o $entry,
        }

        impl $view<'_> {
            /// Its id.
            #[inline]
            pub fn id(&self) -> $id {
                self.id
            }

            $(
                $(#[$getter_doc])*
                #[inline]
                pub fn $getter(&self) -> $type {
                    self.entry.$($path).+
                }
            )*
        }

        impl core::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let mut fields = f.debug_struct(stringify!($view));
                fields.field("name", &self.name()) $(.field(stringify!($getter), &self.$getter()))* .finish()
            }
        }
    )*};
}

views! {
    /// A section of an [`Object`].
    SectionView(SectionId, SectionEntry) {
        /// Its type.
        kind: SectionKind = header.kind;
        /// Its flags, without `SHF_GROUP`.
        flags: SectionFlags = header.flags;
        /// Its size in bytes.
        size: u64 = size;
        /// Its alignment, which is at least 1.
        align: u64 = header.align;
        /// The size of an entry, or 0.
        entry_size: u64 = header.entry_size;
        /// What its `sh_link` holds.
        link: Link = header.link;
        /// What its `sh_info` holds.
        info: Link = header.info;
        /// The group that it is in.
        group: Option<GroupId> = group;
    }

    /// A symbol of an [`Object`].
    SymbolView(SymbolId, SymbolEntry) {
        /// Where it is defined.
        location: Location = location;
        /// Its value as the file will hold it. [`Object::locate`] finds its bytes.
        value: u64 = value;
        /// Its size in bytes, or 0.
        size: u64 = size;
        /// Its type.
        kind: SymbolKind = kind;
        /// Its binding.
        binding: Binding = binding;
        /// Its visibility.
        visibility: Visibility = visibility;
        /// The machine's own bits of `st_other`.
        other: SymbolFlags = other;
    }

    /// A section group of an [`Object`].
    GroupView(GroupId, Group) {
        /// The symbol that gives it its name.
        signature: SymbolId = signature;
        /// Its flags.
        flags: GroupFlags = flags;
    }
}

impl<'o> SectionView<'o> {
    /// Its name.
    #[inline]
    pub fn name(&self) -> Name<'o> {
        self.object.strings.get(self.entry.name)
    }

    /// Its contents, as bytes at ascending offsets. What lies between and after them is
    /// [`padding`](Self::padding). REL addends are not yet stored in them.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = (u64, &'o [u8])> + Clone + use<'o> {
        self.object.pieces.iter(self.entry.pieces).map(|piece| (piece.offset, &*piece.bytes))
    }

    /// The byte between pieces: a trap between x86 functions, and otherwise zero, which traps on most machines.
    #[inline]
    pub fn padding(&self) -> u8 {
        const INT3: u8 = 0xcc;
        let is_x86 = matches!(self.object.target.machine.family(), EM_X86_64 | EM_386);
        if is_x86 && self.flags().contains(SHF_EXECINSTR) && !self.entry.has_implicit_zeros {
            INT3
        } else {
            0
        }
    }

    /// Its contents with their padding, which are borrowed if they are one piece. It is an error if memory cannot
    /// hold them.
    pub fn contents(&self) -> Result<Cow<'o, [u8]>> {
        if let Some((0, whole)) = self.pieces().next()
            && whole.len() as u64 == self.size()
        {
            return Ok(whole.into());
        }
        let mut bytes = Vec::new();
        self.copy_into(&mut bytes)?;
        Ok(bytes.into())
    }

    /// Makes `bytes` its contents.
    pub(super) fn copy_into(&self, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.clear();
        reserve(bytes, self.size()).map_err(|kind| Error::section(&self.name(), kind))?;
        bytes.resize(self.size() as usize, 0);
        self.copy_to(bytes);
        Ok(())
    }

    /// Copies its contents, with their padding.
    ///
    /// # Panics
    /// If `bytes` is not of the section's size.
    pub fn copy_to(&self, bytes: &mut [u8]) {
        assert_eq!(bytes.len() as u64, self.size(), "the buffer must be of the section's size");
        let (padding, mut end) = (self.padding(), 0);
        self.pieces().for_each(|(offset, piece)| {
            let start = offset as usize;
            bytes[end..start].fill(padding);
            end = start + piece.len();
            bytes[start..end].copy_from_slice(piece);
        });
        bytes[end..].fill(padding);
    }

    /// Its relocations, in the order they were added.
    #[inline]
    pub fn relocations(&self) -> impl Iterator<Item = Relocation> + Clone + use<'o> {
        self.relocation_runs().flatten()
    }

    /// Its relocations as they lie in memory. A loop over each run is much tighter than one over all.
    #[inline]
    pub(crate) fn relocation_runs(
        &self,
    ) -> impl Iterator<Item = impl Iterator<Item = Relocation> + Clone + use<'o>> + Clone + use<'o> {
        let (machine, runs) =
            (self.object.target.machine, self.object.relocations.slices(self.entry.relocations));
        runs.map(move |run| run.iter().map(move |entry| entry.on(machine)))
    }

    /// The number of its relocations.
    #[inline]
    pub fn relocation_count(&self) -> usize {
        self.object.relocations.len(self.entry.relocations)
    }

    /// Whether it is debug data that a writer may compress.
    pub fn is_compressible(&self) -> bool {
        let is_plain = self.kind() != SHT_NOBITS && !self.flags().intersects(SHF_ALLOC | SHF_COMPRESSED);
        is_plain && self.name().starts_with(b".debug_")
    }

    /// Whether it has any relocation.
    #[inline]
    pub fn has_relocations(&self) -> bool {
        !self.entry.relocations.is_empty()
    }
}

impl<'o> SymbolView<'o> {
    /// Its name, which is empty for a section symbol.
    #[inline]
    pub fn name(&self) -> Name<'o> {
        self.object.strings.get(self.entry.name)
    }
}

impl<'o> GroupView<'o> {
    /// The name of its signature. Linkers take a section symbol by its section's name.
    pub fn name(&self) -> Name<'o> {
        let signature = self.object.symbol(self.signature());
        match (signature.kind(), signature.location()) {
            (STT_SECTION, Location::Section(section)) => self.object.section(section).name(),
            _ => signature.name(),
        }
    }

    /// Its sections.
    pub fn members(&self) -> impl Iterator<Item = SectionId> + Clone + use<'o> {
        self.object.members.iter(self.entry.members).copied()
    }
}
