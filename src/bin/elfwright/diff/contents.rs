//! Comparing the bytes that no table stands for.

use std::borrow::Cow;

use elfwright::Name;
use elfwright::field::Record;
use elfwright::read::Section;
use elfwright::spec::*;

use super::Side;
use super::pool::Pool;
use super::report::Report;
use crate::tables::File;

type Label<'a> = Cow<'a, [u8]>;

pub fn compare(report: &mut Report<'_>, sides: &mut [Side<'_>; 2]) {
    let by_sections =
        sides.iter().all(|side| side.file.sections().is_ok_and(|sections| !sections.is_empty()));
    let [old, new] = sides.each_mut().map(|side| affordable_parts(side, by_sections));
    let mut pool = Pool::new(new.iter().map(|(label, _)| &label[..]));
    report.begin("Contents");
    for (label, bytes) in &old {
        if let Some(index) = pool.take(label) {
            report.bytes(Name::new(label), [bytes, new[index].1]);
        }
    }
}

fn affordable_parts<'a>(
    Side { file, faults }: &mut Side<'a>,
    by_sections: bool,
) -> Vec<(Label<'a>, &'a [u8])> {
    let (mut parts, mut room) = (Vec::new(), file.size().saturating_mul(2));
    for (label, bytes) in parts_of(file, by_sections) {
        // A byte of the label may print as four.
        if let Err(error) = file.budget.afford(label.len().saturating_mul(4)) {
            faults.add_message(format!("contents: {error}"));
            break;
        }
        match bytes {
            Ok(bytes) if bytes.len() as u64 > room => {
                faults.add_message(format!("contents: {} overlaps too much to compare", Name::new(&label)));
                break;
            }
            Ok(bytes) => {
                room -= bytes.len() as u64;
                parts.push((label, bytes));
            }
            Err(error) => faults.add_under("contents", error),
        }
    }
    parts
}

/// The runs of bytes to compare: sections or else segments, and whatever follows them all.
fn parts_of<'a>(
    elf: &'a File<'a>,
    by_sections: bool,
) -> impl Iterator<Item = (Label<'a>, elfwright::Result<&'a [u8]>)> {
    let (sections, segments) = (elf.sections().into_iter().flatten(), elf.segments().into_iter().flatten());
    let names = elf.sections().map_or(0, |sections| sections.names_index());
    let symbols = sections.clone().filter(|section| matches!(section.kind, SHT_SYMTAB | SHT_DYNSYM));
    let strings: Vec<_> = symbols.take(2).map(|section| section.link).chain([names]).collect();
    let is_tabled = move |section: &Section| {
        matches!(
            section.kind,
            SHT_SYMTAB
                | SHT_DYNSYM
                | SHT_SYMTAB_SHNDX
                | SHT_DYNAMIC
                | SHT_GROUP
                | SHT_NOTE
                | SHT_GNU_VERSYM
                | SHT_GNU_VERDEF
                | SHT_GNU_VERNEED
        ) || section.holds_relocations()
            || strings.contains(&section.index())
    };
    let label =
        |section: &Section| elf.section_names.get(section.index()).map_or(&b"?"[..], Name::as_bytes).into();
    let untabled = sections.clone().filter(move |section| by_sections && !is_tabled(section));
    let untabled = untabled.map(move |section| (label(&section), section.data()));
    let loads = segments.clone().filter(move |segment| !by_sections && segment.kind == PT_LOAD);
    let loads =
        loads.enumerate().map(|(nth, load)| (format!("PT_LOAD {nth}").into_bytes().into(), load.data()));
    let ends = sections.clone().flat_map(|section| {
        [
            section.offset.saturating_add(section.file_size()),
            section.record_offset() + Shdr::size_in(elf.class()) as u64,
        ]
    });
    let end = ends
        .chain(segments.map(|segment| segment.offset.saturating_add(segment.filesz)))
        .max()
        .unwrap_or(0)
        .min(elf.size());
    untabled.chain(loads).chain([(b"appended data".into(), elf.bytes(end, elf.size() - end))])
}
