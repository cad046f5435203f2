//! The generated inputs.

use std::fs;
use std::path::PathBuf;

use elfwright::gc::{self, Safepoint, Safepoints};
use elfwright::link::SharedLibrary;
use elfwright::write::{Function, Reference, SymbolId};
use elfwright::{Object, Target};

use crate::support::Random;

pub struct Shape {
    pub name: &'static str,
    pub target: Target,
    functions: usize,
    /// How many bytes all names start with.
    prefix: usize,
}

pub const SHAPES: [Shape; 6] = [
    Shape { name: "small", target: Target::X86_64, functions: 1_000, prefix: 0 },
    Shape { name: "usual", target: Target::X86_64, functions: 100_000, prefix: 0 },
    Shape { name: "large", target: Target::X86_64, functions: 1_000_000, prefix: 0 },
    Shape { name: "prefixes", target: Target::X86_64, functions: 100_000, prefix: 400 },
    Shape { name: "big-endian", target: Target::S390X, functions: 100_000, prefix: 0 },
    Shape { name: "32-bit", target: Target::I386, functions: 100_000, prefix: 0 },
];

pub static CODE: [u8; 48] = [0x90; 48];
/// The offsets of each function's calls.
pub const CALLS: [u64; 2] = [4, 20];

/// One function in fifteen is COMDAT and so takes three sections, which makes a section for five symbols.
pub fn is_comdat(function: usize) -> bool {
    function % 15 == 14
}

pub struct Input {
    pub target: Target,
    pub names: Vec<String>,
    pub callees: Vec<[usize; 2]>,
    /// It holds the functions as `plain.o` and `plain.so`, and with safepoints as `gc.so`.
    pub folder: PathBuf,
}

impl Input {
    pub fn new(&Shape { target, functions, prefix, .. }: &Shape, folder: PathBuf) -> Self {
        let (mut random, prefix) = (Random::new(), "6nested".repeat(prefix.div_ceil(7)));
        let name = |index: usize| match index {
            0 => "_start".into(),
            _ => format!(
                "_ZN{prefix}6module4f{:03}17h{:08x}{index:08x}E",
                random.below(1000),
                random.below(1 << 30)
            ),
        };
        let names = (0..functions).map(name).collect();
        let callees = (0..functions).map(|_| CALLS.map(|_| random.below(functions))).collect();
        let input = Self { target, names, callees, folder };

        fs::create_dir_all(&input.folder).unwrap();
        let (mut object, functions) = input.object();
        object.write_file(input.folder.join("plain.o")).unwrap();
        SharedLibrary::new(&object).write_file(input.folder.join("plain.so")).unwrap();
        safepoints(&functions).attach(&mut object).unwrap();
        SharedLibrary::new(&object).write_file(input.folder.join("gc.so")).unwrap();
        input
    }

    pub fn object(&self) -> (Object<'static>, Vec<SymbolId>) {
        let mut object = Object::new(self.target);
        let define = |(index, name)| {
            let function = Function::new(name, &CODE).global();
            object.define(if is_comdat(index) { function.comdat() } else { function }).unwrap()
        };
        let functions: Vec<_> = self.names.iter().enumerate().map(define).collect();
        for (function, callees) in functions.iter().zip(&self.callees) {
            for (offset, &callee) in CALLS.into_iter().zip(callees) {
                object.relocate(function.at(offset), Reference::Call, functions[callee], 0).unwrap();
            }
        }
        (object, functions)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.join(name)).unwrap()
    }
}

pub fn safepoints(functions: &[SymbolId]) -> Safepoints {
    let mut safepoints = Safepoints::new();
    for &function in functions {
        let calls = CALLS.map(|offset| Safepoint::new(offset as u32 + 4).slots([0, 16]));
        safepoints.add(function, gc::Frame::new(32).safepoints(calls));
    }
    safepoints
}
