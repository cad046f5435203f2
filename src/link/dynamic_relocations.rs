//! The relocations that are left for the loader, plain and packed.

use alloc::vec::Vec;

use super::Result;
use super::dynamic::Value;
use super::image::Rest;
use super::linker::Linker;
use super::needs::LoaderRelocation;
use super::sections::{Contents, Table};
use crate::field::Record;
use crate::reloc::Role;
use crate::spec::*;
use crate::write::emit::{self, Output, RelocationFormat, table_header};

impl Linker<'_> {
    pub(super) fn choose_packed(&mut self) {
        let (word, inputs) = (self.word_size(), &self.sections.inputs);
        let packs = |job: &mut LoaderRelocation| {
            job.role == Role::Relative && (job.offset | inputs[job.input].align).is_multiple_of(word)
        };
        if self.options.packs_relocations {
            self.dynamic.packed =
                self.needs.loader.extract_if(.., packs).map(|job| (job.input, job.offset)).collect();
        }
    }

    pub(super) fn add_relocations(&mut self, symbols: Option<usize>) {
        // Relative ones need no lookup, and resolvers may use what all the others fill in.
        self.needs.loader.sort_by_key(|job| (job.role != Role::Relative, job.role == Role::Irelative));
        let kind = RelocationFormat::of(&self.target).section_kind();
        let (name, [address, size, entry, relative_count]) = match kind {
            SHT_REL => (".rel.dyn", [DT_REL, DT_RELSZ, DT_RELENT, DT_RELCOUNT]),
            _ => (".rela.dyn", [DT_RELA, DT_RELASZ, DT_RELAENT, DT_RELACOUNT]),
        };
        if !self.needs.loader.is_empty() {
            let entry_size = table_header(kind, &self.target).entsize;
            let contents = Contents::Zeros(self.needs.loader.len() as u64 * entry_size);
            let output = self.add_loader_table(name, kind, address, contents, symbols);
            self.register(Table::Relocations, output);
            self.dynamic.entries.extend([(size, Value::Size(output)), (entry, Value::Number(entry_size))]);
            let relative = self.needs.loader.partition_point(|job| job.role == Role::Relative) as u64;
            self.dynamic.entries.extend((relative > 0).then_some((relative_count, Value::Number(relative))));
        }
        if !self.dynamic.packed.is_empty() {
            let output = self.add_loader_table(".relr.dyn", SHT_RELR, DT_RELR, Contents::Zeros(0), None);
            self.register(Table::PackedRelocations, output);
            self.dynamic
                .entries
                .extend([(DT_RELRSZ, Value::Size(output)), (DT_RELRENT, Value::Number(self.word_size()))]);
        }
    }

    /// Packs each output's relocations by themselves, so that the table's size does not depend on addresses.
    pub(super) fn pack_relocations(&mut self) {
        let Some(&table) = self.sections.tables.get(&Table::PackedRelocations) else { return };
        let inputs = &self.sections.inputs;
        let place =
            |&(input, offset): &(usize, u64)| Some((inputs[input].output?, inputs[input].offset + offset));
        let mut places: Vec<_> = self.dynamic.packed.iter().filter_map(place).collect();
        places.sort_unstable();
        places.dedup();
        let runs = places.chunk_by(|one, other| one.0 == other.0).flat_map(|run| {
            let words = emit::pack_relative(run.iter().map(|place| place.1), self.target.class());
            words.into_iter().map(|word| (run[0].0, word))
        });
        self.dynamic.packed_words = runs.collect();
        let size = self.dynamic.packed_words.len() as u64 * self.word_size();
        let input = &mut self.sections.inputs[table];
        input.size = size;
        input.output.iter().for_each(|&output| self.sections.outputs[output].header.size = size);
    }

    pub(super) fn write_packed_relocations(&self, bytes: &mut [u8]) -> Result<()> {
        let words = self.dynamic.packed_words.iter().map(|&(output, word)| {
            let is_bitmap = word & 1 == 1;
            Addr { value: if is_bitmap { word } else { self.sections.outputs[output].header.addr + word } }
        });
        Ok(emit::encode_all(bytes, words, self.target.encoding)?)
    }

    /// Takes each addend from its place in the relocated `file`.
    pub(super) fn write_relocations(&self, file: Rest<'_>, bytes: &mut [u8]) -> Result<()> {
        let (encoding, word) = (self.target.encoding, self.word_size());
        let rela = |&LoaderRelocation { input, offset, role, symbol }: &LoaderRelocation| {
            let kind = RelocationKind::for_role(role, self.target.machine, encoding.class());
            let stored = match role {
                Role::Copy => 0,
                _ => {
                    let second = if role == Role::TlsDesc { word } else { 0 };
                    let place = self.file_offset(input) + offset + second;
                    Addr::decode(file.at(place), encoding).map_or(0, |word| word.value)
                }
            };
            Rela {
                offset: self.sections.inputs[input].address + offset,
                code: kind.map_or(RelocationCode(0), RelocationKind::code),
                sym: self.dynamic.indices.get(symbol).copied().unwrap_or(0),
                addend: encoding.class().pick([i64::from(stored as i32), stored.cast_signed()]),
            }
        };
        let (mut stream, mut batch, size) = (bytes, Vec::new(), self.needs.loader.len() as u64);
        let mut out = Output::streamed(&mut batch, &mut stream, size);
        RelocationFormat::of(&self.target).write(&mut out, &self.needs.loader, rela)?;
        Ok(out.finish()?)
    }
}
