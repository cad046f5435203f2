//! Edits of segments.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::Editor;
use super::error::{Error, Result, refuse};
use super::model::{Follows, Model, Ranges, Segment, encloses, extent, overlap};
use crate::read;
use crate::spec::*;

const STACK_SECTION: &str = ".note.GNU-stack";
const STACK_ALIGN: u64 = 16;
const PATH_MAX: usize = 4096;
/// Linux runs no program whose headers take more.
const MAX_PROGRAM_HEADER_BYTES: u64 = 64 << 10;

/// A segment to add.
///
/// ```
/// use elfwright::edit::{Editor, NewSegment};
/// use elfwright::spec::{PF_R, PT_LOAD};
///
/// let mut editor = Editor::open(std::env::current_exe()?)?;
/// let address = editor.add_segment(NewSegment::new(PT_LOAD, PF_R).contents(".settings", b"fast"))?;
/// assert_eq!(editor.elf()?.bytes_at(address, 4)?, b"fast");
/// # Ok::<(), elfwright::edit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NewSegment<'n> {
    kind: SegmentKind,
    flags: SegmentFlags,
    section: &'n [u8],
    contents: &'n [u8],
    align: u64,
    address: Option<u64>,
}

impl<'n> NewSegment<'n> {
    /// A segment with no contents.
    pub fn new(kind: SegmentKind, flags: SegmentFlags) -> Self {
        Self { kind, flags, section: &[], contents: &[], align: 1, address: None }
    }

    /// Gives it contents, which a program loads. They are also a section, or `strip` would drop them.
    #[must_use]
    pub fn contents(self, section: &'n (impl AsRef<[u8]> + ?Sized), contents: &'n [u8]) -> Self {
        Self { section: section.as_ref(), contents, ..self }
    }

    /// Sets the alignment of its contents, a power of two up to 16 MiB.
    #[must_use]
    pub fn align(self, align: u64) -> Self {
        Self { align, ..self }
    }

    /// Loads its contents at this address, and not at the first free one.
    #[must_use]
    pub fn at(self, address: u64) -> Self {
        Self { address: Some(address), ..self }
    }
}

/// Segments.
impl Editor<'_> {
    /// Adds a segment, and returns the address of its contents.
    pub fn add_segment(&mut self, segment: NewSegment<'_>) -> Result<u64> {
        let loaded = |editor: &Self| -> Result<BTreeSet<_>> {
            Ok(editor
                .elf()?
                .segments()?
                .of_kind(segment.kind)
                .map(|segment| (segment.vaddr, segment.filesz))
                .collect())
        };
        let before = loaded(self)?;
        self.apply(|model| model.add_segment(segment))?;
        let is_new = |found: &(u64, u64)| found.1 == segment.contents.len() as u64 && !before.contains(found);
        Ok(loaded(self)?.into_iter().find(is_new).map_or(0, |(address, _)| address))
    }

    /// Removes the segment at `index`. See [`remove_segments`](Self::remove_segments).
    pub fn remove_segment(&mut self, index: u32) -> Result<()> {
        self.elf()?.segments()?.get(index)?;
        self.remove_segments(|segment| segment.index() == index).map(drop)
    }

    /// Removes the segments that `choose` picks, and returns their number.
    ///
    /// Of a program's `PT_LOAD` segments only one that was added can go, and its section goes with it. Any other
    /// kind loses only its header. Those that a program cannot run without stay.
    pub fn remove_segments(&mut self, mut choose: impl FnMut(&read::Segment<'_>) -> bool) -> Result<usize> {
        self.apply(|model| {
            let chosen: Vec<_> = model.elf.segments()?.iter().filter(|segment| choose(segment)).collect();
            model.remove_segments(&chosen).map(|()| chosen.len())
        })
    }

    /// Says whether the stack must be executable: in `PT_GNU_STACK`, or in an object's `.note.GNU-stack`.
    pub fn set_executable_stack(&mut self, is_executable: bool) -> Result<()> {
        self.apply(|model| {
            if model.header.kind == ET_REL {
                let index = match model.elf.section(STACK_SECTION)? {
                    Some(section) => section.index() as usize,
                    None => {
                        let header = Shdr { kind: SHT_PROGBITS, addralign: 1, ..Shdr::default() };
                        model.add_section(STACK_SECTION.as_bytes(), header, Vec::new())?
                    }
                };
                model.sections[index].header.flags.set(SHF_EXECINSTR, is_executable);
                return Ok(());
            }
            if model.segment(PT_GNU_STACK).is_none() {
                model.add_segment(NewSegment::new(PT_GNU_STACK, PF_R | PF_W).align(STACK_ALIGN))?;
            }
            let stacks = model.segments.iter_mut().filter(|segment| segment.header.kind == PT_GNU_STACK);
            stacks.for_each(|stack| stack.header.flags.set(PF_X, is_executable));
            Ok(())
        })
    }

    /// Sets the path of the program's loader.
    pub fn set_interpreter(&mut self, path: impl AsRef<[u8]>) -> Result<()> {
        let path = path.as_ref();
        crate::write::emit::check_name(path)?;
        if !(1..PATH_MAX).contains(&path.len()) {
            refuse!("a kernel takes an interpreter's path of 1 to {} bytes", PATH_MAX - 1);
        }
        self.apply(|model| {
            model
                .elf
                .interpreter()?
                .ok_or(Error::NotFound("interpreter: the file is static, or is no program".into()))?;
            model.imply_tables()?;
            let range = model.segment(PT_INTERP).map(Segment::file_range);
            match model.sections.iter().position(|section| Some(section.home()) == range) {
                Some(index) => model.update(index, [path, &[0]].concat()),
                None => refuse!("the interpreter's path is not a section of its own"),
            }
        })
    }
}

/// Whether no program that has such a segment runs without it.
fn is_essential(kind: SegmentKind) -> bool {
    matches!(kind, PT_PHDR | PT_INTERP | PT_DYNAMIC | PT_TLS | PT_GNU_EH_FRAME)
}

impl Model<'_> {
    /// Fails if an image with `added` more segments would have too many.
    pub(super) fn check_segment_count(&self, added: usize) -> Result<()> {
        let (count, most) = (self.segments.len() + added, MAX_PROGRAM_HEADER_BYTES / self.size_of::<Phdr>());
        if count as u64 > most {
            refuse!("a program can have {most} segments, and this one would have {count}");
        }
        Ok(())
    }

    /// Adds a segment that points at a new section.
    pub(super) fn point_at(&mut self, index: usize, kind: SegmentKind, flags: SegmentFlags) {
        let header = Phdr { kind, flags, align: self.sections[index].header.addralign, ..Phdr::default() };
        self.segments.push(Segment { header, follows: Follows::Section(index) });
    }

    /// Adds a `PT_LOAD` segment where the order of addresses puts it.
    pub(super) fn insert_load(&mut self, load: Segment) {
        let below = self
            .segments
            .iter()
            .rposition(|other| other.is_load() && other.header.vaddr <= load.header.vaddr);
        let first = self.segments.iter().position(Segment::is_load).unwrap_or(self.segments.len());
        self.segments.insert(below.map_or(first, |index| index + 1), load);
    }

    fn add_segment(&mut self, new: NewSegment<'_>) -> Result<()> {
        let NewSegment { kind, flags, section, contents, align, address } = new;
        if self.header.kind == ET_REL || self.is_hollow {
            refuse!("an object or a separate debug file loads no segments");
        } else if matches!(kind, PT_PHDR | PT_INTERP | PT_DYNAMIC | PT_TLS | PT_GNU_RELRO) {
            refuse!("a {kind} segment changes how the program is linked");
        } else if matches!(kind, PT_GNU_STACK | PT_GNU_EH_FRAME | PT_GNU_PROPERTY)
            && self.segment(kind).is_some()
        {
            refuse!("there is already a {kind} segment");
        } else if contents.is_empty() && kind != PT_LOAD {
            self.segments.push(Segment::new(Phdr { kind, flags, align, ..Phdr::default() }));
            return Ok(());
        } else if self.elf.section(section)?.is_some() {
            refuse!("there is already a section `{}`", crate::Name::new(section));
        }
        if let Some(address) = address {
            self.check_free(address, contents.len() as u64, align)?;
        } else if kind == PT_LOAD && !self.is_image() {
            refuse!("a segment of this file needs an address");
        }

        let section_kind = if kind == PT_NOTE { SHT_NOTE } else { SHT_PROGBITS };
        let mut header = Shdr {
            kind: section_kind,
            flags: SHF_ALLOC,
            addralign: align,
            addr: address.unwrap_or(0),
            ..Shdr::default()
        };
        header.flags.set(SHF_WRITE, flags.contains(PF_W));
        header.flags.set(SHF_EXECINSTR, flags.contains(PF_X));
        let index = self.add_section(section, header, contents.to_vec())?;
        if kind != PT_LOAD {
            self.point_at(index, kind, flags);
        } else if !self.is_image() {
            let header = Phdr { kind, flags, align: 1, ..Phdr::default() };
            self.insert_load(Segment {
                header: Phdr { vaddr: address.unwrap_or(0), ..header },
                follows: Follows::Section(index),
            });
            self.sections[index].old.addr = address.unwrap_or(0);
        }
        Ok(())
    }

    fn check_free(&self, address: u64, size: u64, align: u64) -> Result<()> {
        // A loader maps whole pages, and finds the program headers from the lowest segment.
        let page = if self.header_load().is_some() { self.target().page_size } else { 1 };
        let pages = address - address % page
            ..extent(address, size).end.checked_next_multiple_of(page).unwrap_or(u64::MAX);
        if address == 0 || address.checked_rem(align).is_some_and(|rest| rest != 0) {
            refuse!("address {address:#x} is zero, or is not aligned to {align}");
        } else if self.loads().any(|load| overlap(&pages, &load.addresses())) {
            refuse!("another segment is in the pages at {address:#x}");
        } else if self.header_load().is_some_and(|first| address < first.header.vaddr) {
            refuse!("address {address:#x} is below the segment that holds the program headers");
        }
        Ok(())
    }

    fn remove_segments(&mut self, chosen: &[read::Segment<'_>]) -> Result<()> {
        let (machine, is_image) = (self.header.machine, self.is_image());
        let is_needed = |kind| is_essential(kind) || kind == PT_ARM_EXIDX && machine == EM_ARM;
        if let Some(segment) = chosen.iter().find(|segment| is_needed(segment.kind)) {
            refuse!("the program needs its {} segment", segment.kind.on(machine));
        }
        let loads = chosen.iter().filter(|segment| segment.kind == PT_LOAD && !self.is_hollow);
        let loads: Vec<_> = loads.map(|load| Segment::new(**load)).collect();
        let mut indices = 0..;
        self.segments.retain(|segment| {
            let index = indices.next().unwrap_or(0);
            is_image && segment.is_load() || chosen.binary_search_by_key(&index, |it| it.index()).is_err()
        });
        if is_image {
            loads.iter().try_for_each(|load| self.unload(load.header))?;
        }
        let ranges = loads.iter().map(Segment::file_range);
        self.vacated.extend(ranges.clone().filter(|range| !range.is_empty() && range.end <= self.elf.size()));
        let ranges = Ranges::new(ranges);
        let is_inside = |&index: &usize| ranges.any_encloses(&self.sections[index].home());
        let sections: Vec<_> = (0..self.sections.len()).filter(is_inside).collect();
        sections.iter().for_each(|&index| self.sections[index].header.flags.remove(SHF_ALLOC));
        self.remove_sections(&sections)
    }

    /// Removes a `PT_LOAD` segment of an image, if nothing shows that the program uses it.
    pub(super) fn unload(&mut self, header: Phdr) -> Result<()> {
        self.check_segment_count(0)?;
        let (load, elf) = (Segment::new(header), self.elf);
        let (addresses, range) = (load.addresses(), load.file_range());
        // A linker puts zero-filled memory last, so what is above it was added.
        let is_linked = |other: &Segment| {
            other.header.memsz > other.header.filesz
                || other.header.offset == 0
                || other.addresses().contains(&self.header.entry)
        };
        let is_added = self.loads().all(|other| !is_linked(other) || other.header.vaddr < addresses.start);
        let sections = self.sections.iter().filter(|section| overlap(&section.home(), &range)).count();
        let points_here = |other: &Segment| {
            (is_essential(other.header.kind) || other.header.kind == PT_GNU_RELRO)
                && overlap(&other.addresses(), &addresses)
        };
        let is_used = self.segments.iter().any(points_here)
            || elf.dynamic()?.iter().any(|entry| {
                !entry.is_string() && entry.tag != DT_FLAGS_1 && addresses.contains(&entry.value)
            })
            || elf
                .dynamic_symbols()?
                .iter()
                .any(|symbol| symbol.kind != STT_TLS && addresses.contains(&symbol.value))
            || self.is_relocated(&addresses);
        if !is_added || sections > 1 || is_used {
            refuse!("the segment at {:#x} is loaded, and the program may need it", addresses.start);
        }
        let is_inside = |other: &Segment| other.header.filesz != 0 && encloses(&range, &other.file_range());
        self.segments
            .retain(|other| if other.is_load() { other.header != header } else { !is_inside(other) });
        Ok(())
    }
}
