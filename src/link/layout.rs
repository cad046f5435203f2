//! Giving every section and symbol its address and file offset.

use alloc::format;
use alloc::vec::Vec;

use super::error::text;
use super::linker::Linker;
use super::loads::is_overlaid;
use super::sections::{Contents, Output, Sections};
use super::segment::Storage;
use super::symbols::Origin;
use super::{Error, Result};
use crate::spec::*;
use crate::write::Link;

/// How much of a file may be alignment and stored zeros, so that a small object cannot ask for a huge one.
const MAX_PADDING: u64 = 256 << 20;

/// The largest page that Linux uses on the dynamic targets. A larger boundary would only pad static files.
const MAX_RELRO_PAGE: u64 = 64 << 10;

fn too_large() -> Error {
    Error::too_large("the output does not fit the address space")
}

fn align_up(address: u64, align: u64) -> Result<u64> {
    address.checked_add(align - 1).map(|address| address & !(align - 1)).ok_or_else(too_large)
}

fn add(address: u64, size: u64) -> Result<u64> {
    address.checked_add(size).ok_or_else(too_large)
}

/// Gives outputs addresses from `lowest` on, so that the last ends on a multiple of `boundary`: only whole pages
/// can be made read-only. Returns where the first starts.
fn end_on_boundary(members: &[usize], outputs: &mut [Output<'_>], lowest: u64, boundary: u64) -> Result<u64> {
    let is_stored = |&&member: &&usize| outputs[member].is_kept && !is_overlaid(&outputs[member]);
    let stored: Vec<_> = members.iter().filter(is_stored).copied().collect();
    let mut size = 0;
    for &member in stored.iter().rev() {
        let header = &mut outputs[member].header;
        if size == 0 {
            header.size = align_up(header.size, header.addralign)?;
        }
        size = align_up(add(size, header.size)?, header.addralign)?;
        header.addr = size;
    }
    // Zeroed thread-local data at the front needs the start aligned too.
    let size = align_up(size, members.first().map_or(1, |&first| outputs[first].header.addralign))?;
    let end = align_up(add(lowest, size)?, boundary)?;
    stored.iter().for_each(|&member| outputs[member].header.addr = end - outputs[member].header.addr);
    Ok(end - size)
}

/// How far the layout has come.
#[derive(Clone, Copy)]
struct Cursor {
    address: u64,
    offset: u64,
    /// The end of the stored bytes in physical memory.
    stored: u64,
}

impl Linker<'_> {
    /// Lays the output out with its file header at `base`, unless the caller placed it.
    pub(super) fn lay_out(&mut self, base: u64) -> Result<()> {
        if !base.is_multiple_of(self.options.page_size) {
            return Err(Error::Invalid("the load address is not a multiple of the page size"));
        }
        self.assign_addresses(base)?;
        if self.order_linked_sections() {
            self.assign_addresses(base)?;
        }
        while self.add_veneers() {
            self.assign_addresses(base)?;
        }
        self.check_placement()?;
        self.check_padding()
    }

    fn assign_addresses(&mut self, base: u64) -> Result<()> {
        self.size_outputs()?;
        self.pack_relocations();
        let mut cursor = Cursor { address: base, offset: self.headers_size(), stored: base };
        for load in 0..self.loads.len() {
            self.place_load(load, &mut cursor)?;
        }
        let Sections { inputs, outputs, .. } = &mut self.sections;
        for input in inputs {
            input.address = input.output.map_or(0, |output| outputs[output].header.addr + input.offset);
        }
        self.tls = self.tls_segment()?;
        self.locate_got();
        self.locate_symbols();
        Ok(())
    }

    fn size_outputs(&mut self) -> Result<()> {
        let Sections { inputs, outputs, .. } = &mut self.sections;
        for output in &mut *outputs {
            output.header.size = output.inputs.iter().try_fold(0, |end, &input| {
                let input = &mut inputs[input];
                input.offset = align_up(end, input.align)?;
                add(input.offset, input.size)
            })?;
        }
        // Each thread's copy is aligned as the whole segment is.
        let thread_local = self.loads.iter().flat_map(|load| load.outputs.iter().copied());
        let thread_local: Vec<_> = thread_local
            .filter(|&output| outputs[output].is_kept && outputs[output].header.flags.contains(SHF_TLS))
            .collect();
        if let Some(align) = thread_local.iter().map(|&output| outputs[output].header.addralign).max() {
            outputs[thread_local[0]].header.addralign = align;
        }
        Ok(())
    }

    fn place_load(&mut self, index: usize, cursor: &mut Cursor) -> Result<()> {
        let page = self.options.page_size;
        let (load, outputs) = (&mut self.loads[index], &mut self.sections.outputs);
        let kept = load.outputs.iter().map(|&output| &outputs[output]).filter(|output| output.is_kept);
        let has_tls = kept.clone().any(|output| output.header.flags.contains(SHF_TLS));
        let mut alignments = kept.map(|output| output.header.addralign);
        let most = alignments.clone().max().unwrap_or(1);
        let first = alignments.next().unwrap_or(1);
        // The loader keeps a movable segment's address modulo this, and PT_TLS's offset must agree with its own.
        let align = if self.form.is_movable() || has_tls { most.max(page) } else { page };
        let congruent = |address: u64| add(cursor.offset, address.wrapping_sub(cursor.offset) % align);
        let (vaddr, offset) = match load.placement {
            Some(segment) => (segment.address, congruent(segment.address)?),
            None if index == 0 => (cursor.address, 0),
            None if load.is_relro => {
                let boundary = most.max(page.min(MAX_RELRO_PAGE));
                let start =
                    end_on_boundary(&load.outputs, outputs, align_up(cursor.address, page)?, boundary)?;
                (start, congruent(start)?)
            }
            None => {
                let offset = align_up(cursor.offset, first.min(page))?;
                (add(align_up(cursor.address, align)?, offset % align)?, offset)
            }
        };

        let mut end = if offset == 0 { add(vaddr, cursor.offset)? } else { vaddr };
        let (mut stored_end, mut thread_end) = (end, 0);
        for &output in &load.outputs {
            let output = &mut outputs[output];
            let (is_overlaid, header) = (is_overlaid(output), &mut output.header);
            header.addr = match (output.is_kept, is_overlaid) {
                (false, _) => end,
                (true, true) => align_up(end.max(thread_end), header.addralign)?,
                (true, false) if load.is_relro => header.addr,
                (true, false) => align_up(end, header.addralign)?,
            };
            header.offset = add(offset, header.addr - vaddr)?;
            *(if is_overlaid { &mut thread_end } else { &mut end }) = add(header.addr, header.size)?;
            if output.is_kept && header.kind != SHT_NOBITS {
                stored_end = end;
            }
        }
        let paddr = match load.placement.map(|segment| segment.storage) {
            Some(Storage::At(address)) => address,
            Some(Storage::AfterPrevious) => align_up(cursor.stored, most.max(self.target.pointer_size()))?,
            _ => vaddr,
        };
        let (filesz, memsz) = (stored_end - vaddr, end - vaddr);
        load.header = Phdr { offset, vaddr, paddr, filesz, memsz, align, ..load.header };
        let after = Cursor { address: end, offset: add(offset, filesz)?, stored: add(paddr, filesz)? };
        if end.max(thread_end).max(after.stored).saturating_sub(1) > self.target.class().max_address() {
            return Err(too_large());
        } else if load.is_kept {
            *cursor = after;
        } else if load.placement.is_some() {
            (cursor.address, cursor.stored) = (after.address, after.stored);
        }
        Ok(())
    }

    fn locate_symbols(&mut self) {
        for number in 0..self.marks.len() {
            let (index, mark) = self.marks[number];
            let (address, output) = self.locate_mark(mark);
            (self.symbols[index].origin, self.symbols[index].value) = (Origin::Mark(output), address);
        }
        for index in 0..self.symbols.len() {
            self.symbols[index].address = self.own_address(&self.symbols[index]);
        }
        for &index in &self.needs.canonical {
            self.symbols[index].address = self.stub_address(index).unwrap_or(0);
        }
    }

    /// Sorts the inputs that describe others by the addresses of those. Returns whether any moved.
    fn order_linked_sections(&mut self) -> bool {
        let Sections { inputs, outputs, .. } = &mut self.sections;
        let described = |&input: &usize| match inputs[input].contents {
            Contents::Section { unit, view } => match view.link() {
                Link::Section(section) => Some(&inputs[self.units[unit].input(section)]),
                _ => None,
            },
            _ => None,
        };
        let address = |input: &usize| described(input).map(|input| input.address);
        let mut has_moved = false;
        for output in outputs.iter_mut().filter(|output| output.header.flags.contains(SHF_LINK_ORDER)) {
            if !output.inputs.is_sorted_by_key(address) {
                output.inputs.sort_by_cached_key(address);
                has_moved = true;
            }
            output.link = output
                .inputs
                .iter()
                .filter_map(described)
                .filter(|input| input.size > 0)
                .find_map(|input| input.output);
        }
        has_moved
    }

    fn check_placement(&self) -> Result<()> {
        for (index, load) in self.loads.iter().enumerate() {
            let Some(segment) = load.placement else { continue };
            let followers = self.loads[index + 1..].iter();
            let followers = followers
                .take_while(|next| next.placement.is_some_and(|next| next.storage == Storage::AfterPrevious));
            let stored = followers.last().filter(|_| segment.storage == Storage::InPlace);
            let stored = stored.map_or(0, |last| last.header.paddr + last.header.filesz - load.header.paddr);
            let size = load.header.memsz.max(stored);
            if size > segment.limit {
                return Err(
                    segment.error(format!("it takes {size} bytes, over its limit of {}", segment.limit))
                );
            } else if index == 0 && segment.storage == Storage::AfterPrevious {
                return Err(segment.error("there is no segment before it"));
            }
            for other in &self.loads[index + 1..] {
                let (one, two) = (load.header, other.header);
                let overlap =
                    |a: u64, a_size: u64, b: u64, b_size: u64| a.max(b) < (a + a_size).min(b + b_size);
                if overlap(one.vaddr, one.memsz, two.vaddr, two.memsz)
                    || overlap(one.paddr, one.filesz, two.paddr, two.filesz)
                {
                    let name = other.placement.map(|other| format!("segment `{}`", text(&other.name)));
                    return Err(segment.error(format!(
                        "it overlaps {}",
                        name.as_deref().unwrap_or("the unlisted sections")
                    )));
                }
            }
        }
        Ok(())
    }

    fn check_padding(&self) -> Result<()> {
        let mut unloaded = self
            .sections
            .outputs
            .iter()
            .filter(|output| !output.is_loaded() && output.header.kind != SHT_NOBITS);
        let size = unloaded.try_fold(self.loaded_size(), |size, output| {
            add(add(size, output.header.addralign)?, output.header.size)
        })?;
        let given = self.sections.inputs.iter().map(|input| match input.contents {
            Contents::Section { view, .. } if view.kind() == SHT_NOBITS => 0,
            Contents::Zeros(_) => 0,
            _ => input.size,
        });
        let given = given.chain(self.sections.tables.values().map(|&table| self.sections.inputs[table].size));
        if size > MAX_PADDING && size - MAX_PADDING > given.fold(0, u64::saturating_add) {
            return Err(Error::too_large("alignment and zeros would take over 256 MiB of the file"));
        }
        Ok(())
    }

    /// Where the last loaded byte is in the file.
    pub(super) fn loaded_size(&self) -> u64 {
        let loads = self.loads.iter().filter(|load| load.is_kept);
        loads.fold(self.headers_size(), |end, load| end.max(load.header.offset + load.header.filesz))
    }

    #[cfg(feature = "jit")]
    pub(super) fn image_end(&self) -> u64 {
        self.loads
            .iter()
            .filter(|load| load.is_kept)
            .fold(0, |end, load| end.max(load.header.vaddr + load.header.memsz))
    }

    pub(super) fn file_offset(&self, input: usize) -> u64 {
        self.sections.output_of(input).map_or(0, |output| output.header.offset)
            + self.sections.inputs[input].offset
    }
}
