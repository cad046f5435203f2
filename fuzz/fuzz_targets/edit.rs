//! Parse, edit, write, parse: no edit changes no byte, and neither does one that fails. Edits by name also
//! come in runs, which are laid out together.
#![no_main]

use arbitrary::{Arbitrary, Unstructured};
use elfwright::Name;
use elfwright::edit::{Change, Editor, NewSection, NewSegment, NewSymbol, Result, Strip, SymbolTable};
use elfwright::read::Elf;
use elfwright::spec::*;
use elfwright::write::Note;

/// The edits come from the end of the input, so that any ELF file is a seed.
const SCRIPT_SIZE: usize = 96;

/// A `u8` is a length, and a `u32` picks entries by the bits of their indices.
#[derive(Arbitrary, Debug)]
enum Edit {
    RunPath(u8),
    RemoveRunPath,
    Soname(u8),
    Interpreter(u8),
    AddNeeded(u8),
    RemoveNeeded,
    ReplaceNeeded(u8),
    Flags(u8),
    AddSection(u8, bool),
    RemoveSections(u32),
    RenameSection(u8, u8),
    ReplaceSection(u8, u8),
    Compress(u32, bool),
    Decompress,
    AddNote(u8),
    RemoveNotes(u32),
    BuildId(u8),
    DebugLink(u8),
    Stack(bool),
    AddSegment(u8, Option<u32>),
    RemoveSegment(u8),
    AddSymbol(bool, u8),
    RemoveSymbols(bool, u32),
    RenameSymbols(bool, u32, u8),
    BindSymbols(bool, u32, u8),
    Strip(u8),
}

/// A `u8` picks a name.
#[derive(Arbitrary, Debug)]
enum ByName {
    AddSection(u8),
    RemoveSection(u8),
    RenameSection(u8, u8),
    ReplaceSection(u8, u8),
    AlignSection(u8),
    AddNote(u8),
    AddSymbol(bool, u8, u8),
    RemoveSymbol(u8),
    RenameSymbol(bool, u8, u8),
    Localize(u8),
    Weaken(u8),
    ClearVersion(u8),
}

fn apply_by_name(editor: &mut Editor<'_>, elf: Elf<'_>, edit: &ByName) -> Result<()> {
    let section =
        |index: u8| elf.sections().and_then(|all| all.get(index.into())?.name()).unwrap_or(Name::new(b"new"));
    let symbol = |is_dynamic, index: u8| {
        let symbols = if is_dynamic { elf.dynamic_symbols() } else { elf.symbols() };
        symbols.and_then(|all| all.get(index.into())?.name()).unwrap_or(Name::new(b"new"))
    };
    match *edit {
        ByName::AddSection(name) => editor.add_section(NewSection::new(&section(name), b"abc")),
        ByName::RemoveSection(name) => editor.remove_section(section(name)),
        ByName::RenameSection(old, new) => editor.rename_section(section(old), section(new)),
        ByName::ReplaceSection(name, size) => editor.replace_section(section(name), &[1; 255][..size.into()]),
        ByName::AlignSection(name) => editor.set_section_alignment(section(name), 64),
        ByName::AddNote(name) => editor.add_note(section(name), Note::new("Fuzz", NoteKind(1), b"abc")),
        ByName::AddSymbol(is_dynamic, name, place) => editor.add_symbols(
            if is_dynamic { SymbolTable::Dynamic } else { SymbolTable::Full },
            [NewSymbol::new(&symbol(is_dynamic, name), 0).in_section(&section(place))],
        ),
        ByName::RemoveSymbol(name) => editor.remove_symbol(symbol(false, name)),
        ByName::RenameSymbol(false, old, new) => editor.rename_symbol(symbol(false, old), symbol(false, new)),
        ByName::RenameSymbol(true, old, new) => {
            editor.rename_dynamic_symbol(symbol(true, old), symbol(true, new))
        }
        ByName::Localize(name) => editor.localize_symbol(symbol(false, name)),
        ByName::Weaken(name) => editor.weaken_symbol(symbol(false, name)),
        ByName::ClearVersion(name) => editor.clear_symbol_version(symbol(true, name)),
    }
}

fn apply(editor: &mut Editor<'_>, edit: &Edit) -> Result<()> {
    let text = |length: u8| &[b'x'; 255][..length.into()];
    let picks = |mask: u32, index: u32| mask >> (index % 32) & 1 != 0;
    let table = |is_dynamic| if is_dynamic { SymbolTable::Dynamic } else { SymbolTable::Full };
    let section = |editor: &Editor<'_>, index: u8| -> Result<_> {
        Ok(editor.elf()?.sections()?.get(index.into())?.name()?.to_vec())
    };
    let library = |editor: &Editor<'_>| -> Result<_> {
        Ok(editor.elf()?.needed().next().transpose()?.unwrap_or_default().to_vec())
    };
    let mut symbols = |is_dynamic, mask, change| {
        editor
            .change_symbols(table(is_dynamic), |symbol| picks(mask, symbol.index()).then_some(change))
            .map(drop)
    };
    match *edit {
        Edit::RemoveSymbols(is_dynamic, mask) => symbols(is_dynamic, mask, Change::Remove),
        Edit::RenameSymbols(is_dynamic, mask, length) => {
            symbols(is_dynamic, mask, Change::Rename(text(length)))
        }
        Edit::BindSymbols(is_dynamic, mask, binding) => {
            symbols(is_dynamic, mask, Change::Bind(Binding(binding % 3)))
        }
        Edit::AddSymbol(is_dynamic, length) => {
            editor.add_symbols(table(is_dynamic), [NewSymbol::new(text(length), 0)])
        }
        Edit::RunPath(length) => editor.set_run_path(text(length)),
        Edit::RemoveRunPath => editor.remove_run_path(),
        Edit::Soname(length) => editor.set_soname(text(length)),
        Edit::Interpreter(length) => editor.set_interpreter(text(length)),
        Edit::AddNeeded(length) => editor.add_needed([text(length)]),
        Edit::RemoveNeeded => editor.remove_needed(library(editor)?),
        Edit::ReplaceNeeded(length) => editor.replace_needed(library(editor)?, text(length)),
        Edit::Flags(bits) => {
            editor.change_dynamic_flags(|flags, _| *flags = DynamicFlags::from_bits_retain(bits.into()))
        }
        Edit::AddSection(length, is_loaded) => {
            let flags = if is_loaded { SHF_ALLOC } else { SectionFlags::empty() };
            editor.add_section(NewSection::new(text(length), text(length)).flags(flags))
        }
        Edit::RemoveSections(mask) => {
            editor.remove_sections(|section| picks(mask, section.index())).map(drop)
        }
        Edit::RenameSection(index, length) => editor.rename_section(section(editor, index)?, text(length)),
        Edit::ReplaceSection(index, length) => editor.replace_section(section(editor, index)?, text(length)),
        Edit::Compress(mask, is_zstd) => {
            let kind = if is_zstd { ELFCOMPRESS_ZSTD } else { ELFCOMPRESS_ZLIB };
            editor.compress_sections(kind, |section| picks(mask, section.index())).map(drop)
        }
        Edit::Decompress => editor.decompress_sections(|_| true).map(drop),
        Edit::AddNote(length) => editor.add_note(".note", Note::new("Fuzz", NoteKind(1), text(length))),
        Edit::RemoveNotes(mask) => editor.remove_notes(|note| picks(mask, note.kind.0)).map(drop),
        Edit::BuildId(length) => editor.set_build_id(text(length)),
        Edit::DebugLink(length) => editor.set_debug_link(text(length), text(length)),
        Edit::Stack(is_executable) => editor.set_executable_stack(is_executable),
        Edit::AddSegment(length, address) => {
            let segment = NewSegment::new(PT_LOAD, PF_R).contents(text(length), text(length));
            editor.add_segment(address.map_or(segment, |address| segment.at(address.into()))).map(drop)
        }
        Edit::RemoveSegment(index) => editor.remove_segment(index.into()),
        Edit::Strip(what) => {
            editor.strip([Strip::Debug, Strip::All, Strip::AllButDebug][usize::from(what % 3)])
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if Elf::parse(input).is_err() {
        return;
    }
    let mut editor = Editor::new(input).expect("what can be read can be loaded");
    let mut bytes = editor.to_vec().unwrap();
    assert!(bytes == input, "the round trip changed the file");

    let mut script = Unstructured::new(&input[input.len().saturating_sub(SCRIPT_SIZE)..]);
    for edit in <[Edit; 4]>::arbitrary(&mut script).into_iter().flatten() {
        let outcome = apply(&mut editor, &edit);
        let before = std::mem::replace(&mut bytes, editor.to_vec().unwrap());
        assert!(outcome.is_ok() || bytes == before, "{edit:?} failed, and changed the file");

        let (old, new) = (Elf::parse(&before).unwrap(), Elf::parse(&bytes).expect("the output is ELF"));
        assert!(old.sections().is_err() || new.sections().is_ok(), "{edit:?} broke the section headers");
        assert!(old.segments().is_err() || new.segments().is_ok(), "{edit:?} broke the program headers");
    }
    assert!(Editor::new(&bytes).unwrap().to_vec().unwrap() == bytes, "the output does not round-trip");

    let (elf, run) = (Elf::parse(&bytes).unwrap(), <[ByName; 6]>::arbitrary(&mut script));
    let outcome = editor.transaction(|editor| {
        run.iter().flatten().for_each(|edit| drop(apply_by_name(editor, elf, edit)));
        Ok(())
    });
    let after = editor.to_vec().unwrap();
    assert!(outcome.is_ok() || after == bytes, "{run:?} failed, and changed the file");
    assert!(
        elf.sections().is_err() || Elf::parse(&after).unwrap().sections().is_ok(),
        "{run:?} broke the headers"
    );
});
