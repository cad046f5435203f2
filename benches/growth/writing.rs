//! The operations that make or change files.
#![allow(unsafe_code)]

use elfwright::edit::{Change, Editor, NewSection, Strip, SymbolTable};
use elfwright::jit::{self, Code, Image};
use elfwright::lines::{self, Line};
use elfwright::link::{Executable, SharedLibrary};
use elfwright::spec::{EM_386, EM_S390};
use elfwright::unwind::exception_table::{self, Handlers};
use elfwright::unwind::{self, Frame};
use elfwright::write::Archive;
use elfwright::{Elf, Object, Target};

use crate::input::{CALLS, CODE, Input, is_comdat, safepoints};
use crate::sheet::Sheet;

pub fn time(sheet: &mut Sheet, input: &Input) {
    let symbols = |file: Vec<u8>| Elf::parse(&file).unwrap().symbols().unwrap().len();
    sheet.race(
        "build an `Object`, `into_vec`",
        || symbols(input.object().0.into_vec().unwrap()),
        || symbols(with_object(input).write().unwrap()),
    );
    let ((object, functions), output) = (input.object(), input.folder.join("output"));
    sheet.time("`write_file`", || object.write_file(&output).unwrap());
    sheet.time("`write::Archive`", || archive(input).to_vec().unwrap());
    let file = input.read("plain.o");
    sheet.time("`Object::from_elf`", || Object::from_elf(Elf::parse(&file).unwrap()).unwrap());
    sheet.time("`Executable`", || Executable::new(&object).to_vec().unwrap());
    sheet.time("`SharedLibrary`", || SharedLibrary::new(&object).to_vec().unwrap());

    let (frame, lines) =
        (Frame::new(&input.target, &[]).unwrap(), [0, 8, 24].map(|at| Line::new(at, "a.src", 1)));
    let (mut handlers, safepoints) = (Handlers::new(), safepoints(&functions));
    handlers.land(4..8, 32, []);
    let each = || functions.iter().copied();
    let mut attach = |case, attach: &dyn Fn(&mut Object<'_>) -> elfwright::write::Result<()>| {
        sheet.time_prepared(
            case,
            || object.clone(),
            |mut object| attach(&mut object).map(|()| object).unwrap(),
        );
    };
    attach("`unwind::attach`", &|object| unwind::attach(object, each().map(|function| (function, frame))));
    attach("`exception_table::attach`", &|object| {
        exception_table::attach(object, each().map(|function| (function, &handlers))).map(drop)
    });
    attach("`lines::attach`", &|object| lines::attach(object, each().map(|function| (function, &lines))));
    attach("`Safepoints::attach`", &|object| safepoints.attach(object));

    let code =
        |(index, name): (u64, _)| Code::new(name, 0x1000 + 48 * index, &CODE).frame(frame).lines(&lines);
    let code: Vec<_> = (0u64..).zip(&input.names).map(code).collect();
    sheet.time("`Image::for_debugger`", || Image::for_debugger(input.target, &code).to_vec().unwrap());
    if Some(input.target) == Target::host() {
        // SAFETY: The object has no initializers, and nothing calls its code.
        sheet.time("`jit::load`", || unsafe { jit::load(&object, |_| None) }.unwrap());
    }

    let mut edit = |case, edit: &dyn Fn(&mut Editor<'_>) -> elfwright::edit::Result<()>| {
        sheet.time(case, || {
            let mut editor = Editor::new(&file).unwrap();
            edit(&mut editor).and_then(|()| editor.write_to(std::io::sink())).unwrap();
        });
    };
    edit("`Editor::add_section`", &|editor| editor.add_section(NewSection::new(".version", b"1.2.3")));
    edit("`Editor::strip`", &|editor| editor.strip(Strip::All));
    edit("`Editor::change_symbols`", &|editor| {
        let weaken = Change::Bind(elfwright::spec::STB_WEAK);
        editor.change_symbols(SymbolTable::Full, |_| Some(weaken)).map(drop)
    });
}

/// A member for each ten functions.
pub fn archive(input: &Input) -> Archive<'static> {
    let mut archive = Archive::new();
    for (number, names) in input.names.chunks(10).enumerate() {
        archive.add_member(format!("a-long-name-of-member-{number}.o"), &CODE, names).unwrap();
    }
    archive
}

fn with_object(input: &Input) -> object::write::Object<'static> {
    use object::elf::{R_386_PLT32, R_390_PLT32DBL, R_X86_64_PLT32};
    use object::write::{Comdat, Relocation, StandardSection, Symbol, SymbolSection};
    use object::{Architecture, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope};

    let (architecture, endian, r_type, addend) = match input.target.machine {
        EM_386 => (Architecture::I386, Endianness::Little, R_386_PLT32, -4),
        EM_S390 => (Architecture::S390x, Endianness::Big, R_390_PLT32DBL, 2),
        _ => (Architecture::X86_64, Endianness::Little, R_X86_64_PLT32, -4),
    };
    let mut object = object::write::Object::new(object::BinaryFormat::Elf, architecture, endian);
    let text = object.section_id(StandardSection::Text);
    let define = |(index, name): (usize, &String)| {
        let weak = is_comdat(index);
        let section = if weak { object.add_subsection(StandardSection::Text, name.as_bytes()) } else { text };
        let value = object.append_section_data(section, &CODE, 16);
        let symbol = object.add_symbol(Symbol {
            name: name.clone().into(),
            value,
            size: CODE.len() as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
        if weak {
            object.add_comdat(Comdat { kind: object::ComdatKind::Any, symbol, sections: vec![section] });
        }
        (symbol, section, value)
    };
    let functions: Vec<_> = input.names.iter().enumerate().map(define).collect();
    for (&(_, section, start), callees) in functions.iter().zip(&input.callees) {
        for (offset, &callee) in CALLS.into_iter().zip(callees) {
            let (symbol, flags) = (functions[callee].0, RelocationFlags::Elf { r_type });
            object
                .add_relocation(section, Relocation { offset: start + offset, symbol, addend, flags })
                .unwrap();
        }
    }
    object
}
