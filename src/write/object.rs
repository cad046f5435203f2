//! The state of an object under construction.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::emit::Strings;
use super::home::Home;
use super::lists::{List, Lists};
use super::relocate::{RecentKind, RecentKinds, RelocationEntry};
use super::section::{Piece, SectionEntry};
use super::symbols::Symbols;
use super::{Error, ErrorKind, GroupId, Result, SectionId, SymbolId};
use crate::spec::{CompressionKind, GRP_COMDAT, GroupFlags, PropertyKind};
use crate::target::Target;

/// Code, data, symbols and relocations for one target: what a compiler makes of one translation unit.
///
/// It copies names and borrows contents, or owns them if given a `Vec`.
///
/// ```
/// use elfwright::write::{Data, Function, Reference};
/// use elfwright::{Object, Target};
///
/// // lea 0(%rip), %rdi; jmp 0
/// let code = [0x48, 0x8d, 0x3d, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0];
///
/// let mut object = Object::new(Target::X86_64);
/// let greet = object.define(Function::new("greet", &code).global())?;
/// let message = object.define(Data::string("message", b"Hello"))?;
/// let puts = object.import("puts")?;
/// object.relocate(greet.at(3), Reference::PcRelative32, message, -4)?;
/// object.relocate(greet.at(8), Reference::Call, puts, 0)?;
///
/// assert!(object.to_vec()?.starts_with(b"\x7fELF"));
/// # Ok::<(), elfwright::write::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Object<'a> {
    pub(super) target: Target,
    /// The names of sections and symbols, as the file will hold them.
    pub(super) strings: Strings,
    pub(super) sections: Vec<SectionEntry>,
    pub(super) pieces: Lists<Piece<'a>>,
    pub(super) relocations: Lists<RelocationEntry>,
    pub(super) recent_kinds: RecentKinds,
    pub(super) symbols: Symbols,
    pub(super) groups: Vec<Group>,
    pub(super) members: Lists<SectionId>,
    /// The sections that definitions of one kind share.
    pub(super) homes: BTreeMap<Home, SectionId>,
    /// Where the code is of each function whose symbol names a descriptor.
    pub(super) entry_points: BTreeMap<SymbolId, (SectionId, u64)>,
    /// Where each Thumb function ends, by where it starts.
    pub(super) thumb_code: BTreeMap<(SectionId, u64), u64>,
    /// Whether a portable call has become a `jal` in an ELF32 file for MIPS.
    pub(super) has_mips_jumps: bool,
    pub(super) properties: BTreeMap<PropertyKind, Vec<u8>>,
    pub(super) section_per_definition: bool,
    pub(super) debug_compression: Option<CompressionKind>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub signature: SymbolId,
    pub flags: GroupFlags,
    pub members: List,
}

impl Object<'_> {
    /// An empty object.
    pub fn new(target: Target) -> Self {
        // Room for a small translation unit, which would otherwise spend much of its time growing.
        const DEFINITIONS: usize = 32;
        let mut object = Self {
            target,
            strings: Strings::with_capacity(DEFINITIONS * 128),
            sections: Vec::with_capacity(8),
            pieces: Lists::with_capacity(DEFINITIONS),
            relocations: Lists::with_capacity(DEFINITIONS * 4),
            recent_kinds: [RecentKind::NONE; RecentKind::SLOTS],
            symbols: Symbols::with_capacity(DEFINITIONS),
            groups: Vec::new(),
            members: Lists::with_capacity(0),
            homes: BTreeMap::new(),
            entry_points: BTreeMap::new(),
            thumb_code: BTreeMap::new(),
            has_mips_jumps: false,
            properties: BTreeMap::new(),
            section_per_definition: false,
            debug_compression: None,
        };
        object.add_stack_note();
        object
    }

    /// Makes room for what a file holds, which spares the pages that growing by copies would touch.
    #[cfg(feature = "import")]
    pub(crate) fn reserve(&mut self, (symbols, globals): (usize, usize), relocations: usize, names: usize) {
        self.symbols.reserve(symbols, globals);
        self.relocations.reserve(relocations);
        self.strings.reserve(names);
    }

    /// Gives each function and datum defined from now on a section of its own, which `--gc-sections` can
    /// remove, as `-ffunction-sections -fdata-sections` do.
    #[must_use]
    pub fn section_per_definition(mut self, enabled: bool) -> Self {
        self.section_per_definition = enabled;
        self
    }

    /// Compresses the `.debug_*` sections on output, with `ELFCOMPRESS_ZLIB` or `ELFCOMPRESS_ZSTD`.
    #[cfg(feature = "compression")]
    pub fn compress_debug_sections(&mut self, kind: CompressionKind) {
        self.debug_compression = Some(kind);
    }

    /// How debug sections are to be compressed, if they are.
    pub fn debug_compression(&self) -> Option<CompressionKind> {
        self.debug_compression
    }

    /// The target.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Adds a COMDAT group. Of all groups whose signatures have one name, the linker keeps the first.
    ///
    /// For a name that is no function's or datum's, declare `Symbol::new(name).absolute(0)`.
    pub fn add_comdat(&mut self, signature: SymbolId) -> Result<GroupId> {
        self.add_group(signature, GRP_COMDAT)
    }

    /// Adds a group of sections, which the linker keeps or drops together.
    pub fn add_group(&mut self, signature: SymbolId, flags: GroupFlags) -> Result<GroupId> {
        self.symbols.get(signature)?;
        let id = GroupId::new(self.groups.len())?;
        self.groups.push(Group { signature, flags, members: List::EMPTY });
        Ok(id)
    }

    /// Puts a section that is in no group yet in one. Later definitions go there only if they ask to.
    pub fn add_to_group(&mut self, group: GroupId, section: SectionId) -> Result<()> {
        let joined = match self.section_entry(section)?.group {
            Some(_) => Err(ErrorKind::Invalid("a section can be in only one group")),
            None => self.join_group(section, group),
        };
        joined.map_err(|kind| Error::section(self.base_name(section.at(0)), kind))?;
        self.homes.retain(|&home, &mut shared| shared != section || home == Home::Properties);
        Ok(())
    }

    #[inline]
    pub(super) fn check_group(&self, group: GroupId) -> Result<GroupId, ErrorKind> {
        if group.index() < self.groups.len() { Ok(group) } else { Err(ErrorKind::ForeignId) }
    }

    pub(super) fn join_group(&mut self, section: SectionId, group: GroupId) -> Result<(), ErrorKind> {
        let entry = self.groups.get_mut(group.index()).ok_or(ErrorKind::ForeignId)?;
        self.members.push(&mut entry.members, section)?;
        self.sections[section.index()].group = Some(group);
        Ok(())
    }
}
