//! Edits by name that follow one another, and are laid out together.

use std::fmt::Write;

use elfwright::edit::{self, Editor, NewSection, NewSymbol, SymbolTable};
use elfwright::read::{Elf, Symbols};
use elfwright::spec::*;
use elfwright::write::Note;
use proptest::prelude::*;

use crate::support::{Scratch, assert_valid, seeded};

/// An object with `count` variables, each in a group of its own with a relocation: every other points at the next.
fn grouped(count: usize) -> Scratch {
    let mut source =
        String::from(".section .note.GNU-stack,\"\",%progbits\n.section .s5\n.long 0\nlocal: .long 0\n");
    for n in 0..count {
        let target = (n | 1).min(count - 1);
        writeln!(
            source,
            ".section .s{n},\"awG\",%progbits,v{n},comdat\n.globl v{n}\nv{n}: .dc.a v{target}, {n}"
        )
        .unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("a.s", source);
    scratch.run("cc -c a.s");
    scratch
}

fn apply(editor: &mut Editor<'_>, (edit, first, second): (u8, usize, usize)) -> edit::Result<()> {
    let symbol = |n| if n == 7 { "local".into() } else { format!("v{n}") };
    let section = |n| {
        [".rela.s0", ".strtab", ".group"]
            .get(usize::wrapping_sub(n, 7))
            .map_or(format!(".s{n}"), |&it| it.into())
    };
    let (name, place) = (symbol(first), section(second));
    let new = NewSymbol::new(&name, 1).in_section(&place);
    match edit {
        0 => editor.add_section(NewSection::new(&section(first), b"abc")),
        1 | 2 => editor.remove_section(section(first)),
        3 => editor.rename_section(section(first), place),
        4 => editor.replace_section(section(first), &[1; 40][..second * 4]),
        5 => editor.set_section_alignment(section(first), 1 << second),
        6 => editor.set_section_flags(section(first), SHF_ALLOC | SHF_GNU_RETAIN),
        7 => editor.add_note(format!(".note{}", first % 2), Note::new("Own", NoteKind(1), b"abc")),
        8 => editor.add_symbols(SymbolTable::Full, [new.binding(Binding(second as u8 % 3))]),
        9 => editor.add_symbols(
            SymbolTable::Dynamic,
            [NewSymbol::new(&name, 1), NewSymbol::new(&symbol(second), 2)],
        ),
        10 => editor.remove_symbol(name),
        11 => editor.rename_symbol(name, symbol(second)),
        12 => editor.rename_dynamic_symbol(name, symbol(second)),
        13 => editor.localize_symbol(name),
        14 => editor.weaken_symbol(name),
        _ => editor.clear_symbol_version(name),
    }
}

/// What a file means, without the order of its symbols or the places of its sections.
fn meaning(bytes: &[u8]) -> Vec<String> {
    let elf = Elf::parse(bytes).unwrap();
    let describe = |symbol: elfwright::read::Symbol<'_>| {
        format!(
            "{:?}",
            (symbol.name().unwrap(), symbol.binding, symbol.value, symbol.section_index().unwrap())
        )
    };
    let mut lines = vec![format!("{:?}", elf.ident())];
    for section in elf.sections().unwrap() {
        let data =
            matches!(section.kind, SHT_PROGBITS | SHT_NOTE | SHT_GROUP).then(|| section.data().unwrap());
        lines.push(format!(
            "{:?}",
            (section.name().unwrap(), section.flags, section.addralign, section.link, data)
        ));
    }
    let sorted = |symbols: Symbols<'_>| {
        let mut lines: Vec<_> = symbols.iter().map(describe).collect();
        lines.sort();
        lines
    };
    lines.extend([elf.symbols(), elf.dynamic_symbols()].into_iter().flat_map(|table| sorted(table.unwrap())));
    lines
        .extend(elf.relocations().flat_map(|relocation| relocation.unwrap().symbol().unwrap().map(describe)));
    lines.extend(elf.groups().map(|group| describe(group.unwrap().symbol().unwrap())));
    lines
}

#[test]
fn a_run_does_what_its_edits_do_one_by_one() {
    let scratch = grouped(5);
    scratch.write("versions", "V1 { global: *; };");
    scratch.run("cc -shared -nostdlib a.o -o a.so -Wl,--version-script,versions");
    for original in [scratch.read("a.o"), scratch.read("a.so")] {
        proptest!(seeded(150), |(edits in prop::collection::vec((0..16u8, 0..10usize, 0..10usize), 1..16))| {
            let [mut together, mut apart] = [(); 2].map(|()| Editor::new(&original).unwrap());
            for edit in edits {
                let outcomes = [&mut together, &mut apart].map(|editor| apply(editor, edit));
                let [first, second] = outcomes.each_ref().map(|it| it.as_ref().map_err(std::mem::discriminant));
                prop_assert_eq!(first, second, "{:?}", outcomes);
                apart.elf().unwrap();
            }
            prop_assert_eq!(meaning(&together.to_vec().unwrap()), meaning(&apart.to_vec().unwrap()));
        });
    }
}

/// As in the libraries that rustc makes.
#[test]
fn a_section_that_holds_a_dynamic_symbol_is_refused_at_once() {
    let scratch = Scratch::new();
    scratch.write("a.s", ".section .note.GNU-stack\n.section .rustc\n.globl metadata\nmetadata: .long 1\n");
    scratch.run("cc -shared -nostdlib a.s -o a.so");
    let mut editor = Editor::open(scratch.path("a.so")).unwrap();
    editor.add_section(NewSection::new(".own", b"abc")).unwrap();
    assert!(matches!(editor.remove_section(".rustc"), Err(edit::Error::Refused(_))));
    editor.add_symbols(SymbolTable::Dynamic, [NewSymbol::new("own", 0).in_section(".own")]).unwrap();
    assert!(matches!(editor.remove_section(".own"), Err(edit::Error::Refused(_))));
    assert!(editor.elf().unwrap().dynamic_symbols().unwrap().find("own").unwrap().is_some());
}

#[test]
fn dynamic_names_with_no_room_are_refused_at_once() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int first(void) { return 1; }");
    scratch.write("script", "SECTIONS { . = SIZEOF_HEADERS; .text : { *(.text*) } }");
    scratch.run("cc -shared -nostdlib a.c -o a.so -Wl,-T,script,--build-id=none,-z,noseparate-code");
    let mut editor = Editor::open(scratch.path("a.so")).unwrap();
    editor.rename_dynamic_symbol("first", "other").unwrap();
    assert!(matches!(editor.rename_dynamic_symbol("other", "x".repeat(99)), Err(edit::Error::Refused(_))));
    assert!(editor.elf().unwrap().dynamic_symbols().unwrap().find("other").unwrap().is_some());
}

#[test]
fn the_loaders_relocations_keep_their_name_as_they_do_in_a_run() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void far(void); void near(void) { far(); }");
    scratch.run("cc -shared -fPIC a.c -o a.so");
    let mut editor = Editor::open(scratch.path("a.so")).unwrap();
    // gold ties the table to `.plt`, and GNU ld to the GOT.
    let plt = editor.elf().unwrap().section(".plt").unwrap().unwrap().index();
    editor.set(&[format!("section[.rela.plt].sh_info={plt}").parse().unwrap()]).unwrap();
    editor.rename_section(".plt", ".stubs").unwrap();
    assert!(editor.elf().unwrap().section(".rela.plt").unwrap().is_some());
}

/// Were each edit to go through the tables, this would take minutes.
#[test]
fn thousands_of_edits_link_and_run() {
    const COUNT: usize = 3000;
    let scratch = grouped(COUNT);
    let mut editor = Editor::open(scratch.path("a.o")).unwrap();
    for n in 0..COUNT {
        let (section, symbol, extra) = (format!(".s{n}"), format!("v{n}"), format!(".extra{n}"));
        if n % 4 == 0 {
            editor.remove_section(&section).unwrap();
            continue;
        }
        assert!(matches!(editor.remove_symbol(&symbol), Err(edit::Error::Refused(_))));
        if n % 4 == 3 {
            assert!(matches!(editor.remove_section(&section), Err(edit::Error::Refused(_))));
        }
        editor.rename_section(&section, format!(".data.{n}")).unwrap();
        editor.rename_symbol(&symbol, format!("renamed{n}")).unwrap();
        editor.add_section(NewSection::new(&extra, b"?").flags(SHF_ALLOC)).unwrap();
        editor.replace_section(&extra, format!("{n}\0").as_bytes()).unwrap();
        editor.add_symbols(SymbolTable::Full, [NewSymbol::new(&extra[1..], 0).in_section(&extra)]).unwrap();
    }
    editor.write_file(scratch.path("a.o")).unwrap();
    assert_valid(&scratch.read("a.o"));
    scratch.write(
        "main.c",
        r#"int printf(const char *, ...); extern long *renamed2998[]; extern char extra41[];
           int main(void) { printf("%ld %s\n", renamed2998[0][1], extra41); }"#,
    );
    assert_eq!(scratch.run("cc main.c a.o && ./a.out"), "2999 41\n");
}

#[test]
fn thousands_of_dynamic_symbols_are_renamed_and_found() {
    const COUNT: usize = 3000;
    let scratch = grouped(COUNT);
    scratch.run("cc -shared -nostdlib a.o -o a.so");
    let mut editor = Editor::open(scratch.path("a.so")).unwrap();
    (0..COUNT).for_each(|n| editor.rename_dynamic_symbol(format!("v{n}"), format!("renamed{n}")).unwrap());
    editor.write_file(scratch.path("a.so")).unwrap();
    scratch.write("main.c", "extern long *renamed40[]; int main(void) { return renamed40[0][1] != 41; }");
    scratch.run("cc -fPIC main.c ./a.so && ./a.out");
}
