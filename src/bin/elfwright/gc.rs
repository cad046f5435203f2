//! `elfwright gc`: a file's safepoints, in every format.

use std::path::PathBuf;

use anyhow::anyhow;
use elfwright::gc::{self, Base, Format, FramePointer, Function, Location, Root, Safepoint};
use elfwright::regs::{Dwarf, RegisterMap};
use elfwright::spec::ET_REL;
use elfwright::{Elf, Name};
use serde_json::{Value, json};

use crate::append::{self, Ink};
use crate::input::{InFile, Input, label};
use crate::json;
use crate::output::{CONSTANT, FAINT, HEADING, NAME, Output};

#[derive(clap::Args)]
pub struct Args {
    /// An object, a program or a library
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write a copy of the object that has a safepoint note in place of .llvm_stackmaps
    #[arg(long, value_name = "OUT", conflicts_with = "json")]
    convert: Option<PathBuf>,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<()> {
    let input = Input::open_elf(&args.file)?;
    let elf = Elf::parse(&input).in_file(&args.file)?;
    if let Some(path) = &args.convert {
        return gc::convert_stack_maps(elf).in_file(&args.file)?.write_file(path).in_file(path);
    }
    let (mut functions, mut errors) = (Vec::new(), Vec::new());
    for format in Format::ALL {
        match format.functions(&elf) {
            Ok(found) if functions.is_empty() => functions = found,
            Ok(found) => functions.extend(found),
            Err(error) if errors.contains(&error) => {}
            Err(error) => errors.push(error),
        }
    }
    let file = File::new(elf, out);
    if args.json {
        json::line(out, |top| {
            top.list("functions", |list| {
                functions.iter().for_each(|f| list.object(|entry| file.put_function(entry, f)))
            });
            top.put("errors", Vec::from_iter(errors.iter().map(ToString::to_string)));
        });
    } else if functions.is_empty() && errors.is_empty() {
        writeln!(out, "no safepoints");
    } else {
        file.print(out, &functions);
    }
    errors.into_iter().for_each(|error| out.report(anyhow!("{}: {error}", label(&args.file))));
    Ok(())
}

/// What it takes to put a file's safepoints into words.
struct File<'a> {
    elf: Elf<'a>,
    word: u32,
    registers: Option<RegisterMap>,
    name: Ink,
    constant: Ink,
    faint: Ink,
}

impl<'a> File<'a> {
    fn new(elf: Elf<'a>, out: &Output) -> Self {
        Self {
            elf,
            word: elf.class().word_size() as u32,
            registers: RegisterMap::of(elf.machine(), elf.class()).ok(),
            name: Ink::new(out.style(NAME)),
            constant: Ink::new(out.style(CONSTANT)),
            faint: Ink::new(out.style(FAINT)),
        }
    }

    fn section_name(&self, function: &Function) -> Option<Name<'a>> {
        self.elf.sections().ok()?.get(function.section?).ok()?.name().ok()
    }

    fn print(&self, out: &mut Output, functions: &[Function]) {
        for (index, group) in functions.chunk_by(|a, b| a.format == b.format).enumerate() {
            let heading = out.paint(HEADING, group[0].format.section_name());
            writeln!(out, "{}{heading}", if index == 0 { "" } else { "\n" });
            for function in group {
                self.function_line(out.buffer(), function);
                for safepoint in &function.frame.safepoints {
                    self.safepoint_line(out.buffer(), function, safepoint);
                }
            }
        }
    }

    fn function_line(&self, line: &mut Vec<u8>, function: &Function) {
        let layout = function.frame.layout;
        line.extend(b"  ");
        self.name.around(line, |line| append::name(line, function.name.unwrap_or(Name::new(b"(no name)"))));
        if self.elf.kind() == ET_REL
            && let Some(section) = self.section_name(function)
        {
            line.extend(b" in ");
            append::name(line, section);
        }
        line.extend(b": frame of ");
        if let Some(size) = layout.size {
            append::decimal(line, size.into(), 0);
        }
        line.extend(if layout.size.is_some() { &b" bytes, arity "[..] } else { b"varying size, arity " });
        append::decimal(line, layout.arity.into(), 0);
        if layout.frame_pointer != FramePointer::Omitted {
            line.extend(b", frame pointer");
        }
        for save in function.frame.saves.iter().flatten() {
            line.extend(b", ");
            self.register(line, save.register);
            line.extend(b" at ");
            memory(line, |line| line.extend(b"cfa"), save.offset);
        }
        if function.has_plain_stack_maps {
            line.extend(b"; has plain stack maps, whose values may not be pointers");
        }
        line.push(b'\n');
    }

    fn safepoint_line(&self, line: &mut Vec<u8>, function: &Function, safepoint: &Safepoint) {
        let base = function.frame.layout.base;
        line.extend(b"    ");
        self.constant.around(line, |line| append::hex(line, address(function, safepoint.offset), 1));
        line.push(b' ');
        for root in &safepoint.roots {
            line.push(b' ');
            self.location(line, root.location, base);
            if let Some(object) = root.base {
                line.extend(b"(from ");
                self.location(line, object, base);
                line.push(b')');
            }
        }
        if safepoint.roots.is_empty() {
            line.push(b' ');
            self.faint.around(line, |line| line.extend(b"no roots"));
        }
        if safepoint.pushed != 0 {
            line.extend(b"  ");
            append::decimal(line, safepoint.pushed.into(), 0);
            line.extend(b" bytes pushed");
        }
        if let Some(pad) = safepoint.handler {
            line.extend(b"  handler ");
            append::hex(line, address(function, pad), 1);
        }
        line.push(b'\n');
    }

    fn location(&self, line: &mut Vec<u8>, location: Location, base: Base) {
        let base = base_name(base).unwrap_or("frame").as_bytes();
        match location {
            Location::Slot(offset) => memory(line, |line| line.extend(base), offset),
            Location::Register(register) => self.register(line, register),
            Location::Memory(register, offset) => memory(line, |line| self.register(line, register), offset),
        }
    }

    fn register(&self, line: &mut Vec<u8>, register: Dwarf) {
        match self.registers.as_ref().and_then(|map| map.get(register).ok()) {
            Some(known) => line.extend(known.name().as_bytes()),
            None => line.extend(format!("register {}", register.0).as_bytes()),
        }
    }

    fn put_function(&self, entry: &mut json::Object, function: &Function) {
        let layout = function.frame.layout;
        let saves = function.frame.saves.as_ref().map(|saves| {
            Vec::from_iter(
                saves.iter().map(|save| json!({ "register": save.register.0, "offset": save.offset })),
            )
        });
        entry
            .name("name", function.name)
            .put("frame_words", layout.size.map(|size| size.div_ceil(self.word)));
        entry.put("arity", layout.arity).text("format", function.format.section_name());
        entry.name("section", self.section_name(function)).put("address", function.address);
        entry.put("frame_bytes", layout.size).put("base", base_name(layout.base));
        entry.put("frame_pointer", layout.frame_pointer != FramePointer::Omitted).put("saves", saves);
        entry.put("plain_stack_maps", function.has_plain_stack_maps);
        entry.list("safepoints", |list| {
            for safepoint in &function.frame.safepoints {
                list.object(|entry| {
                    entry.put("address", address(function, safepoint.offset));
                    entry.list("roots", |list| {
                        safepoint.roots.iter().for_each(|root| list.put(self.root(root)))
                    });
                    entry.put("handler", safepoint.handler.map(|pad| address(function, pad)));
                    entry.put("pushed", safepoint.pushed);
                });
            }
        });
    }

    /// A plain root at a whole word of the frame is that word's number, and any other is an object.
    fn root(&self, root: &Root) -> Value {
        let describe = |location| match location {
            Location::Slot(offset) => json!({ "offset": offset }),
            Location::Register(Dwarf(register)) => json!({ "register": register }),
            Location::Memory(Dwarf(register), offset) => json!({ "register": register, "offset": offset }),
        };
        let word = self.word.cast_signed();
        match (root.location, root.base) {
            (Location::Slot(offset), None) if offset % word == 0 => (offset / word).into(),
            (location, None) => describe(location),
            (location, Some(base)) => {
                let mut value = describe(location);
                value["base"] = describe(base);
                value
            }
        }
    }
}

/// Appends `[base+offset]`.
fn memory(line: &mut Vec<u8>, base: impl FnOnce(&mut Vec<u8>), offset: i32) {
    line.push(b'[');
    base(line);
    line.push(if offset < 0 { b'-' } else { b'+' });
    append::decimal(line, offset.unsigned_abs().into(), 0);
    line.push(b']');
}

fn address(function: &Function, offset: u32) -> u64 {
    function.address.wrapping_add(offset.into())
}

fn base_name(base: Base) -> Option<&'static str> {
    match base {
        Base::StackPointer => Some("sp"),
        Base::FramePointer => Some("fp"),
        Base::Unknown => None,
    }
}
