//! Writing the file.

use alloc::vec::Vec;

use twox_hash::XxHash3_128;

use super::Result;
use super::linker::Linker;
use super::sections::{Contents, Table};
use super::shortcuts::Destinations;
use super::symbol_table::Census;
use crate::field::Record;
use crate::spec::*;
use crate::write::emit::{FileHeader, Strings, encode_all, needs_gnu_abi, table_header};

/// The section headers, with their names.
struct SectionTable {
    headers: Vec<Shdr>,
    names: Strings,
}

impl SectionTable {
    fn push(&mut self, name: &[u8], header: Shdr) -> Result<()> {
        self.headers.push(Shdr { name: self.names.add_joined([name])?, ..header });
        Ok(())
    }
}

/// Zeroed memory, of which the file takes the bytes up to `end`.
struct Image<'m> {
    bytes: &'m mut [u8],
    end: usize,
}

impl Image<'_> {
    /// Takes `size` more bytes, from a multiple of `align` on, and returns their offset and them.
    fn grow(&mut self, align: u64, size: u64) -> (u64, &mut [u8]) {
        let start = self.end.next_multiple_of(align as usize);
        self.end = start + size as usize;
        (start as u64, &mut self.bytes[start..self.end])
    }

    fn append(&mut self, align: u64, bytes: &[u8]) -> u64 {
        let (offset, place) = self.grow(align, bytes.len() as u64);
        place.copy_from_slice(bytes);
        offset
    }
}

/// All of the file but the table that is being filled in.
#[derive(Clone, Copy)]
pub(super) struct Rest<'m> {
    before: &'m [u8],
    after: &'m [u8],
    after_offset: usize,
}

impl<'m> Rest<'m> {
    /// The bytes from an offset up to the table, or to the end.
    #[inline]
    pub(super) fn at(self, offset: u64) -> &'m [u8] {
        match (offset as usize).checked_sub(self.after_offset) {
            Some(distance) => &self.after[distance..],
            None => self.before.get(offset as usize..).unwrap_or_default(),
        }
    }
}

impl Linker<'_> {
    /// A size that the file does not pass.
    pub(super) fn most_size(&self, census: Option<&Census>) -> u64 {
        /// For the null section and the three tables at the end: their headers, names and alignment.
        const SLACK: u64 = 512;
        let outputs = self.sections.outputs.iter().filter(|output| output.is_kept).map(|output| {
            let Shdr { kind, size, addralign, .. } = output.header;
            let stored = if output.is_loaded() || kind == SHT_NOBITS { 0 } else { size + addralign.max(8) };
            stored + (output.name.len() + 1 + Shdr::size_in(self.target.class())) as u64
        });
        let symbols = census.map_or(0, |census| census.table_size + census.names_size);
        self.loaded_size() + outputs.sum::<u64>() + symbols + SLACK
    }

    /// Writes the file over [enough](Self::most_size) zeros, and returns its size.
    pub(super) fn write(&self, census: Option<&Census>, bytes: &mut [u8]) -> Result<usize> {
        let mut image = Image { bytes, end: self.loaded_size() as usize };
        let mut table =
            SectionTable { headers: Vec::from([Shdr::default()]), names: Strings::with_capacity(512) };
        let destinations = self.units.each_ref().map(|unit| Destinations::new(self, unit));
        for output in self.file_order() {
            let header = self.write_output(output, &destinations, &mut image)?;
            table.push(self.sections.outputs[output].name, header)?;
        }
        drop(destinations);
        self.write_veneers(image.bytes)?;
        self.write_tables(image.bytes)?;
        if let Some(&Census { locals: info, table_size: size, names_size }) = census {
            let (offset, place) = image.grow(self.word_size(), size + names_size);
            self.write_symbols(place.split_at_mut(size as usize))?;
            let link = table.headers.len() as u32 + 1;
            table.push(
                b".symtab",
                Shdr { offset, size, link, info, ..table_header(SHT_SYMTAB, &self.target) },
            )?;
            let (offset, size) = (offset + size, names_size);
            table.push(b".strtab", Shdr { offset, size, ..table_header(SHT_STRTAB, &self.target) })?;
        }
        self.write_headers(table, &mut image)?;

        if let Some(&note) = self.sections.tables.get(&Table::BuildId) {
            let id = XxHash3_128::oneshot(&image.bytes[..image.end]).to_be_bytes();
            let end = (self.file_offset(note) + self.sections.inputs[note].size) as usize;
            image.bytes[end - id.len()..end].copy_from_slice(&id);
        }
        Ok(image.end)
    }

    /// Copies and relocates an output's inputs, and returns its header. One that is not loaded is appended.
    fn write_output(
        &self,
        index: usize,
        destinations: &[Destinations],
        image: &mut Image<'_>,
    ) -> Result<Shdr> {
        let output = &self.sections.outputs[index];
        let link = output.link.map_or(0, |link| self.sections.outputs[link].index);
        let mut header = Shdr { link, ..output.header };
        if link == 0 {
            header.flags -= SHF_LINK_ORDER;
        }
        if header.kind == SHT_NOBITS {
            return Ok(if output.is_loaded() { header } else { Shdr { offset: image.end as u64, ..header } });
        } else if !output.is_loaded() {
            header.offset = image.grow(header.addralign, header.size).0;
        }
        let bytes = &mut image.bytes[header.offset as usize..][..header.size as usize];
        let mut end = 0;
        for &index in &output.inputs {
            let input = &self.sections.inputs[index];
            let (gap, place) = bytes[end..].split_at_mut(input.offset as usize - end);
            let place = &mut place[..input.size as usize];
            end = (input.offset + input.size) as usize;
            match input.contents {
                Contents::Section { unit, view } => {
                    gap.fill(view.padding());
                    match input.cuts.is_empty() {
                        true => view.copy_to(place),
                        false => input.cuts.copy(&view.contents()?, place, self.target.machine),
                    }
                    self.relocate(index, unit, view, &destinations[unit], place)?;
                }
                Contents::Bytes(ref contents) => place.copy_from_slice(contents),
                Contents::Zeros(_) => {}
            }
        }
        #[cfg(feature = "compression")]
        if !output.is_loaded() && super::sections::is_debug(output.name) {
            return self.compress(header, image);
        }
        Ok(header)
    }

    /// Compresses the section at the end of the image, if that was asked for and makes it smaller.
    #[cfg(feature = "compression")]
    fn compress(&self, header: Shdr, image: &mut Image<'_>) -> Result<Shdr> {
        let Some(kind) = self.options.compression else { return Ok(header) };
        let plain = &mut image.bytes[header.offset as usize..image.end];
        let packed = crate::compress::section(plain, header.addralign, kind, self.target.encoding)?;
        let (size, addralign) = (packed.len() as u64, self.word_size());
        if size >= header.size {
            return Ok(header);
        }
        plain.fill(0);
        image.end = header.offset as usize;
        let offset = image.append(addralign, &packed);
        Ok(Shdr { offset, size, addralign, flags: header.flags | SHF_COMPRESSED, ..header })
    }

    /// Fills in what depends on addresses. The later tables are made from what is in the image by then.
    fn write_tables(&self, image: &mut [u8]) -> Result<()> {
        use Table::{
            Dynamic, DynamicStrings, DynamicSymbols, FrameIndex, Got, PackedRelocations, Relocations, Stubs,
        };
        for table in
            [Got, Stubs, Dynamic, DynamicSymbols, DynamicStrings, PackedRelocations, Relocations, FrameIndex]
        {
            let Some(&input) = self.sections.tables.get(&table) else { continue };
            let (before, rest) = image.split_at_mut(self.file_offset(input) as usize);
            let (place, after) = rest.split_at_mut(self.sections.inputs[input].size as usize);
            let rest = Rest { after_offset: before.len() + place.len(), before, after };
            match table {
                Got => self.write_got(place),
                Stubs => self.write_stubs(place),
                Dynamic => self.write_dynamic_section(place),
                DynamicSymbols => self.write_dynamic_symbols(place),
                DynamicStrings => self.write_dynamic_strings(place),
                PackedRelocations => self.write_packed_relocations(place),
                Relocations => self.write_relocations(rest, place),
                _ => self.write_frame_index(rest, place),
            }?;
        }
        Ok(())
    }

    /// Appends the section names and headers, and fills in the headers at the start of the file.
    fn write_headers(&self, mut table: SectionTable, image: &mut Image<'_>) -> Result<()> {
        let (encoding, class) = (self.target.encoding, self.target.class());
        table.push(b".shstrtab", table_header(SHT_STRTAB, &self.target))?;
        let (names, names_index) = (table.names.bytes(), table.headers.len() - 1);
        let header = &mut table.headers[names_index];
        (header.offset, header.size) = (image.append(1, names), names.len() as u64);

        let mut segments = self.program_headers();
        if let Some(segment) = segments.iter_mut().find(|segment| segment.kind == PT_RISCV_ATTRIBUTES)
            && let Some(section) = table.headers.iter().find(|section| section.kind == SHT_RISCV_ATTRIBUTES)
        {
            (segment.offset, segment.filesz) = (section.offset, section.size);
        }
        let mut header = FileHeader::new(&self.target, if self.form.is_movable() { ET_DYN } else { ET_EXEC });
        if self.symbols.iter().any(|symbol| needs_gnu_abi(symbol.kind, symbol.binding)) {
            header.use_gnu_extensions();
        }
        header.record.entry = self.entry.map_or(0, |entry| self.symbols[entry].address);
        (header.record.phoff, header.segment_count) = (Ehdr::size_in(class) as u64, segments.len() as u32);
        let (offset, place) =
            image.grow(self.word_size(), (table.headers.len() * Shdr::size_in(class)) as u64);
        header.set_sections(offset, table.headers.len() as u32, names_index as u32);
        let (file_header, null_section) = header.records()?;
        table.headers[0] = null_section;
        encode_all(place, table.headers, encoding)?;
        file_header.encode(image.bytes, encoding)?;
        Ok(encode_all(&mut image.bytes[Ehdr::size_in(class)..], segments, encoding)?)
    }
}
