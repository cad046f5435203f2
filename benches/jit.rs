//! JIT images beside `object` and gimli, and the cost of a jitdump load and of loading objects.
#![allow(unsafe_code)]

#[path = "jit/peer.rs"]
mod peer;

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use elfwright::jit::{self, Code, Image, JitDump};
use elfwright::lines::Line;
use elfwright::unwind::{self, Frame};
use elfwright::write::Function;
use elfwright::{Object, Target};
use object::{Object as _, ObjectSection, ObjectSymbol};

const ADDRESS: u64 = 0x7f12_3456_7000;
const NAME: &str = "runtime::interpreter::compiled_loop_1234";
const FILE: &str = "/srv/application/handlers/request.src";
const CODE: [u8; 160] = [0x90; 160];
/// Those of a function that saves two registers.
const INSTRUCTIONS: &[u8] =
    b"\x41\x0e\x10\x86\x02\x41\x0e\x18\x83\x03\x44\x0e\x40\x02\x96\x0e\x18\x41\x0e\x10\x41\x0e\x08";

fn with_elfwright(buffer: &mut Vec<u8>, eh_frame: &[u8], lines: &[Line<'_>]) {
    let target = black_box(Target::X86_64);
    let frame = Frame::parse(&target, eh_frame).unwrap();
    let code = Code::new(black_box(NAME), ADDRESS, black_box(&CODE)).frame(frame).lines(lines);
    Image::for_debugger(target, &[code]).write_into(buffer).unwrap();
}

/// What a debugger learns from an image.
fn meaning(image: &[u8]) -> impl PartialEq + std::fmt::Debug + use<> {
    let file = object::File::parse(image).unwrap();
    let data = |name| file.section_by_name(name).map(|section| section.data().unwrap());
    let symbols =
        file.symbols().map(|symbol| (symbol.name().unwrap().to_owned(), symbol.address(), symbol.size()));
    let mut rows = Vec::new();
    if let Some(lines) = data(".debug_line") {
        let program = gimli::DebugLine::new(lines, gimli::LittleEndian).program(
            gimli::DebugLineOffset(0),
            8,
            None,
            None,
        );
        let mut program = program.unwrap().rows();
        while let Some((_, row)) = program.next_row().unwrap() {
            rows.push((row.address(), row.line()));
        }
    }
    let contents = [".text", ".eh_frame"].map(|name| data(name).unwrap().to_vec());
    (symbols.collect::<Vec<_>>(), contents, rows, file.build_id().unwrap().map(<[u8]>::len))
}

fn images(criterion: &mut Criterion) {
    // Ready unwind bytes that already hold the function's address, so that the peer need only copy them.
    let code = Code::new(NAME, ADDRESS, &CODE).frame(Frame::new(&Target::X86_64, INSTRUCTIONS).unwrap());
    let image = Image::for_debugger(Target::X86_64, &[code]).to_vec().unwrap();
    let eh_frame =
        elfwright::Elf::parse(&image).unwrap().section(".eh_frame").unwrap().unwrap().data().unwrap();
    let lines: Vec<_> =
        (0..20).map(|index| Line::new(8 * index, FILE, (100 + index * 7 % 23) as u32)).collect();

    for (case, lines) in [("jit-image", &[][..]), ("jit-image-lines", &lines)] {
        let (mut ours, mut theirs) = (Vec::with_capacity(4096), Vec::with_capacity(4096));
        with_elfwright(&mut ours, eh_frame, lines);
        peer::image(&mut theirs, eh_frame, lines);
        assert_eq!(meaning(&ours), meaning(&theirs));

        let mut group = criterion.benchmark_group(case);
        group.bench_function("elfwright", |bencher| {
            bencher.iter(|| with_elfwright(&mut ours, black_box(eh_frame), lines))
        });
        group.bench_function("object", |bencher| {
            bencher.iter(|| peer::image(&mut theirs, black_box(eh_frame), lines))
        });
    }
}

fn jitdump(criterion: &mut Criterion) {
    let directory = tempfile::tempdir().unwrap();
    let dump = JitDump::open_in(directory.path()).unwrap();
    let mut plain = tempfile::tempfile_in(&directory).unwrap();
    let code = Code::new(NAME, ADDRESS, &CODE[..64]);
    dump.load(&code).unwrap();
    let record = std::fs::read(dump.path().unwrap()).unwrap().split_off(dump_header_size());

    let mut group = criterion.benchmark_group("jitdump-load");
    // Both fill the disk as they go.
    group
        .warm_up_time(std::time::Duration::from_millis(100))
        .measurement_time(std::time::Duration::from_millis(400));
    group.bench_function("elfwright", |bencher| bencher.iter(|| dump.load(&code).unwrap()));
    group.bench_function("write", |bencher| {
        bencher.iter(|| std::io::Write::write_all(&mut plain, &record).unwrap())
    });
}

fn dump_header_size() -> usize {
    <elfwright::spec::jitdump::DumpHeader as elfwright::field::Record>::SIZES[0]
}

/// Loads an object, throws once so that the unwinder sorts its table, and drops it.
fn load(criterion: &mut Criterion) {
    let target = Target::host().unwrap();
    let mut group = criterion.benchmark_group("jit-load");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for count in [1, 400, 4_000, 40_000] {
        let mut object = Object::new(target);
        let define =
            |index| object.define(Function::new(&format!("{NAME}_{index}"), &CODE).global()).unwrap();
        let frame = Frame::new(&target, &[]).unwrap();
        let frames: Vec<_> = (0..count).map(define).map(|function| (function, frame)).collect();
        unwind::attach(&mut object, frames).unwrap();
        group.throughput(Throughput::Elements(count)).bench_function(count.to_string(), |bencher| {
            bencher.iter(|| {
                // SAFETY: None of its code runs.
                let _loaded = unsafe { jit::Loader::new().debugger(true).load(&object, |_| None) }.unwrap();
                std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err()
            });
        });
    }
}

/// Loads one function many times over, so that all are live at once, and drops them in a scattered order.
fn pieces(criterion: &mut Criterion) {
    let target = Target::host().unwrap();
    let mut object = Object::new(target);
    let function = object.define(Function::new(NAME, &CODE).global()).unwrap();
    unwind::attach(&mut object, [(function, Frame::new(&target, &[]).unwrap())]).unwrap();

    let mut group = criterion.benchmark_group("jit-pieces");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for count in [2_000, 20_000] {
        group.throughput(Throughput::Elements(count)).bench_function(count.to_string(), |bencher| {
            bencher.iter(|| {
                // SAFETY: None of its code runs.
                let load = |_| unsafe { jit::load(&object, |_| None) }.unwrap();
                let mut all = Vec::from_iter((0..count).map(load));
                all.sort_by_key(|loaded| loaded.range().start.reverse_bits());
            });
        });
    }
}

criterion_group!(benches, images, jitdump, load, pieces);
criterion_main!(benches);
