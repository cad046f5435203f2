//! What holds for any sequence of edits.

use elfwright::edit::{self, Change, Editor, NewSection, NewSegment, NewSymbol, Strip, SymbolTable};
use elfwright::read::Elf;
use elfwright::spec::*;
use elfwright::write::Note;
use proptest::prelude::*;

use super::with_program;
use crate::support::{Scratch, assert_valid, seeded};

const EDITS: u8 = 22;

/// One edit, whose names and sizes come from `size`.
fn apply(editor: &mut Editor<'_>, (edit, size): (u8, usize)) -> edit::Result<()> {
    let (text, name) = ("x".repeat(size), format!(".added{}", size % 3));
    let is_some = |index: u32| (index as usize + size).is_multiple_of(3);
    match edit {
        0 => editor.set_run_path(format!("/{text}")),
        1 => editor.remove_run_path(),
        2 => editor.set_soname(format!("lib{text}.so")),
        3 => {
            editor.add_needed(["libm.so.6", "libdl.so.2", "librt.so.1", "libutil.so.1"].iter().take(size % 5))
        }
        4 => editor.remove_needed("libm.so.6"),
        5 => {
            let path = editor.elf()?.interpreter()?.map(|path| path.to_string()).unwrap_or_default();
            editor.set_interpreter("/".repeat(size % 4000 + 1) + path.trim_start_matches('/'))
        }
        6 => editor.change_dynamic_flags(|flags, flags_1| {
            (*flags, *flags_1) = (*flags | DF_BIND_NOW, *flags_1 | DF_1_NOW)
        }),
        7 => editor.add_section(NewSection::new(&name, text.as_bytes()).align(1 << (size % 7))),
        8 => editor.remove_section(name),
        9 => editor.replace_section(name, text.as_bytes()),
        10 => editor.rename_section(".comment", format!(".c{text}")),
        11 => editor.add_note(
            format!(".note{name}"),
            Note::new("FDO", NoteKind(0xcafe_1a7e), format!("{text}\0").as_bytes()),
        ),
        12 => {
            editor.remove_notes(|note| note.kind != NT_GNU_PROPERTY_TYPE_0 && is_some(note.kind.0)).map(drop)
        }
        13 => editor.set_build_id(&text.as_bytes()[..size % 70]),
        14 => editor.add_segment(NewSegment::new(PT_LOAD, PF_R).contents(&name, text.as_bytes())).map(drop),
        15 => editor.add_symbols(
            SymbolTable::Full,
            [NewSymbol::new(&format!("s{text}"), 1).binding(Binding(size as u8 % 3))],
        ),
        16 => editor
            .change_symbols(SymbolTable::Full, |symbol| {
                let is_local =
                    symbol.binding == STB_LOCAL && symbol.kind != STT_SECTION && !symbol.is_named("_DYNAMIC");
                (is_local && is_some(symbol.index())).then_some(Change::Rename(text.as_bytes()))
            })
            .map(drop),
        17 => editor.localize_symbol("ready"),
        18 => editor.rename_dynamic_symbol(["ready", "_end", "main"][size % 3], format!("d{text}")),
        19 => editor.compress_debug_sections(ELFCOMPRESS_ZLIB),
        20 => editor.decompress_sections(|section| is_some(section.index())).map(drop),
        _ => editor.strip([Strip::Debug, Strip::All][size % 2]),
    }
}

fn edits() -> impl Strategy<Value = Vec<(u8, usize)>> {
    prop::collection::vec((0..EDITS, prop_oneof![0..40usize, 0..6000usize]), 1..10)
}

/// The address and bytes of each section of code or data, less the word of the GOT that follows the dynamic section.
fn code_and_data(bytes: &[u8]) -> Vec<(u64, &[u8])> {
    let is_kept =
        |name: &[u8]| !name.starts_with(b".added") && name != b".interp" && name != b".relro_padding";
    let sections = Elf::parse(bytes).unwrap().sections().unwrap().iter();
    let dynamic = Elf::parse(bytes)
        .unwrap()
        .section(".dynamic")
        .unwrap()
        .map_or(0, |it| it.addr as usize)
        .to_ne_bytes();
    let loaded = sections.filter(|section| {
        section.flags.contains(SHF_ALLOC)
            && matches!(section.kind, SHT_PROGBITS | SHT_NOBITS | SHT_INIT_ARRAY)
    });
    loaded
        .filter(|section| is_kept(&section.name().unwrap()))
        .map(|section| {
            let data = section.data().unwrap();
            let rest = data.strip_prefix(&dynamic).filter(|_| section.name().unwrap().starts_with(b".got"));
            (section.addr, rest.unwrap_or(data))
        })
        .collect()
}

/// Makes edits to the file `original`, and has `verify` look at the file `edited`.
fn any_edits(scratch: &Scratch, original: &str, cases: u32, verify: impl Fn()) {
    let original = scratch.read(original);
    proptest!(seeded(cases), |(edits in edits())| {
        let mut editor = Editor::new(&original).unwrap();
        for edit in edits {
            let before = editor.to_vec().unwrap();
            match apply(&mut editor, edit) {
                Ok(()) => assert_valid(&editor.to_vec().unwrap()),
                Err(edit::Error::Refused(_) | edit::Error::NotFound(_)) => prop_assert!(editor.to_vec().unwrap() == before),
                Err(error) => panic!("{edit:?}: {error}"),
            }
        }
        let edited = editor.to_vec().unwrap();
        prop_assert!(code_and_data(&edited) == code_and_data(&original));
        prop_assert!(Editor::new(&edited).unwrap().to_vec().unwrap() == edited);
        scratch.write("edited", edited);
        verify();
    });
}

/// What eu-elflint says of a file, without the indices and names, which edits change.
#[cfg(feature = "oracle-tests")]
fn lint(scratch: &Scratch, file: &str) -> Vec<String> {
    let printed = scratch.attempt(&format!("eu-elflint --gnu-ld --quiet {file}")).stdout;
    let without_numbers = |line: &str| {
        let finding = line.rsplit_once(": ").map_or(line, |(_, finding)| finding);
        finding.replace(|character: char| character.is_ascii_digit() || character == ' ', "")
    };
    String::from_utf8_lossy(&printed).lines().map(without_numbers).collect()
}

/// `cat` makes the copy to run, which no thread of this process then has open.
const RUN: &str = "cat edited > runnable && chmod +x runnable && ./runnable";

#[test]
fn edited_programs_run() {
    let scratch = with_program("-g -rdynamic");
    any_edits(&scratch, "program", 60, || {
        assert_eq!(scratch.run(RUN), "42\n");
        #[cfg(feature = "oracle-tests")]
        scratch.assert_lint_clean("edited");
    });
}

#[test]
fn edited_objects_link() {
    let scratch = with_program("-g -c -ffunction-sections");
    any_edits(&scratch, "program", 30, || {
        assert_eq!(scratch.run("cc edited -o linked && ./linked"), "42\n");
        #[cfg(feature = "oracle-tests")]
        scratch.assert_lint_clean("edited");
    });
}

#[cfg(feature = "oracle-tests")]
#[test]
fn edited_programs_of_other_linkers_run_stripped() {
    for flags in
        ["-fuse-ld=mold", "-no-pie -fuse-ld=lld -B/usr/lib/llvm-19/bin", "-no-pie -Wl,-z,noseparate-code"]
    {
        let scratch = with_program(&format!("-g -rdynamic {flags}"));
        let known = lint(&scratch, "program");
        any_edits(&scratch, "program", 25, || {
            assert_eq!(scratch.run(&format!("{RUN} && strip runnable 2>&1 && ./runnable")), "42\n42\n");
            let findings = lint(&scratch, "edited");
            assert!(findings.iter().all(|finding| known.contains(finding)), "{findings:?}");
        });
    }
}

#[test]
fn edits_of_damaged_files_fail_cleanly() {
    let scratch = with_program("-g -rdynamic");
    scratch.run("cc -g -c program.c");
    for original in [scratch.read("program"), scratch.read("program.o")] {
        let sections = Elf::parse(&original).unwrap().header().shoff as usize;
        let place = prop_oneof![16..0x800usize, sections..original.len()];
        let byte = prop_oneof![any::<u8>(), 0..12u8, Just(0xff)];
        proptest!(seeded(300), |(changes in prop::collection::vec((place, byte), 1..6), edits in edits())| {
            let mut bytes = original.clone();
            changes.into_iter().for_each(|(place, byte)| bytes[place] = byte);
            let mut editor = Editor::new(&bytes).unwrap();
            for edit in edits {
                let before = editor.to_vec().unwrap();
                prop_assert!(apply(&mut editor, edit).is_ok() || editor.to_vec().unwrap() == before);
            }
        });
    }
}

#[test]
fn adding_and_removing_gives_the_file_back() {
    let original = [with_program("-g").read("program"), b"appended".to_vec()].concat();
    let mut editor = Editor::new(&original).unwrap();
    editor.add_section(NewSection::new(".extra", b"abc")).unwrap();
    editor.add_symbols(SymbolTable::Full, [NewSymbol::new("extra", 1).binding(STB_LOCAL)]).unwrap();
    editor.rename_symbol("main", "a_much_longer_name").unwrap();
    editor.compress_debug_sections(ELFCOMPRESS_ZSTD).unwrap();
    assert!(editor.to_vec().unwrap().ends_with(b"appended"));

    editor.decompress_sections(|_| true).unwrap();
    editor.rename_symbol("a_much_longer_name", "main").unwrap();
    editor.remove_symbol("extra").unwrap();
    editor.remove_section(".extra").unwrap();
    let (edited, elf) = (editor.to_vec().unwrap(), Elf::parse(&original).unwrap());
    for section in
        elf.sections().unwrap().iter().filter(|section| !matches!(section.kind, SHT_SYMTAB | SHT_STRTAB))
    {
        let same = Elf::parse(&edited).unwrap().sections().unwrap().get(section.index()).unwrap();
        assert!(same.data() == section.data() && same.name() == section.name());
    }
    assert!(edited.len().abs_diff(original.len()) < 64);
}

#[test]
fn a_failed_transaction_undoes_its_edits() {
    let original = with_program("").read("program");
    let mut editor = Editor::new(&original).unwrap();
    let outcome =
        editor.transaction(|editor| editor.set_soname("a").and_then(|()| editor.remove_section(".text")));
    assert!(matches!(outcome, Err(edit::Error::Refused(_))));
    assert!(editor.to_vec().unwrap() == original);
}
