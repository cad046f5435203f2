//! PTM packets and instruction flow, beside libopencsd, both into a sink that only counts.
//!
//! The traces are the recorded ones in `ELFWRIGHT_CAPTURES` (see docs/ptm.md), or else generated. Every round
//! starts with a new decoder that has seen no code. The peer runs in a small C program that times itself.

#[path = "../tests/ptm/model/mod.rs"]
mod model;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use elfwright::ptm::{Config, Deformatter, EventKind, FlowDecoder, Memory, PacketDecoder, PacketKind, Piece};
use model::{Dice, Run};

/// ETMCR, ETMCCER and ETMIDR of a Cortex-A15 with its return stack on.
const CORTEX_A15: [u32; 3] = [0x2000_0400, 0x34c0_1ac2, 0x411c_f312];
/// The same of a cycle-accurate Cortex-A9.
const CORTEX_A9: [u32; 3] = [0x1000_1000, 0x0000_08ea, 0x411c_f301];
const ID: u8 = 0x10;

#[derive(Clone)]
struct Case {
    name: &'static str,
    trace: Vec<u8>,
    framed: bool,
    registers: [u32; 3],
    code: Vec<u8>,
    address: u32,
}

/// A count of packets or instructions, and a sum of their addresses.
type Tally = (u64, u64);

impl Case {
    fn config(&self) -> Config {
        let [control, extension, identification] = self.registers;
        Config::from_registers(control, extension, Some(identification))
    }

    fn memory(&self) -> Memory<'_> {
        let mut memory = Memory::new();
        memory.add(self.address, &self.code).unwrap();
        memory
    }

    fn in_frames(&self) -> Self {
        let bytes: Vec<_> = self.trace.iter().map(|&byte| (ID, byte)).collect();
        Self { name: "-framed", trace: model::frames(&bytes), framed: true, ..self.clone() }
    }

    /// Gives each run of the source, or else the whole trace.
    fn each_chunk(&self, mut feed: impl FnMut(Option<&elfwright::ptm::Run>)) {
        if !self.framed {
            return feed(None);
        }
        for piece in Deformatter::for_buffer().feed(&self.trace) {
            if let Piece::Run(run @ elfwright::ptm::Run { id: ID, .. }) = &piece {
                feed(Some(run));
            }
        }
    }

    fn packets(&self, _: &Memory<'_>) -> Tally {
        let (mut decoder, mut count, mut sum) = (PacketDecoder::new(self.config()), 0, 0);
        self.each_chunk(|run| {
            let packets = if let Some(run) = run { decoder.feed_run(run) } else { decoder.feed(&self.trace) };
            for packet in packets {
                match packet.kind {
                    PacketKind::Skipped(_) | PacketKind::Gap(_) => continue,
                    PacketKind::Branch { target: Some(target), .. } => sum += u64::from(target.address),
                    _ => {}
                }
                count += 1;
                black_box(&packet);
            }
        });
        (count, sum)
    }

    fn flow(&self, memory: &Memory<'_>) -> Tally {
        let (mut decoder, mut count, mut sum) = (FlowDecoder::new(self.config(), memory), 0, 0);
        self.each_chunk(|run| {
            let events = if let Some(run) = run { decoder.feed_run(run) } else { decoder.feed(&self.trace) };
            for event in events {
                if let EventKind::Range(range) = event.kind {
                    count += u64::from(range.instructions);
                    sum += u64::from(range.start);
                }
                black_box(&event);
            }
        });
        (count, sum)
    }
}

fn recorded(folder: &Path) -> [Case; 3] {
    let read = |name: &str| fs::read(folder.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
    let dump = |name: &str| read(&format!("tc2-ptm-rstk-t32/mem_Cortex-A15_0_{name}.bin"));
    let large = Case {
        name: "",
        trace: read("tc2-ptm-rstk-t32/PTM_0_2.bin").repeat(10),
        framed: false,
        registers: CORTEX_A15,
        code: [dump("0_VECTORS"), dump("1_RO_CODE")].concat(),
        address: 0x8000_0000,
    };
    let small = Case {
        name: "-small",
        trace: read("Snowball/cstrace.bin"),
        framed: true,
        registers: CORTEX_A9,
        code: read("Snowball/kernel_dump.bin"),
        address: 0xc000_8000,
    };
    [large.in_frames(), large, small]
}

fn generated() -> [Case; 3] {
    let case = |name, registers, ranges| {
        let (dice, address) = (&mut Dice::new(1), 0x8000);
        let (code, entries) = model::random_program(address, 200, dice);
        let case = Case { name, trace: Vec::new(), framed: false, registers, code, address };
        let run = Run::new(case.config(), &case.memory(), &entries, ranges, false, dice);
        Case { trace: run.trace, ..case }
    };
    let large = case("", CORTEX_A15, 500_000);
    [large.in_frames(), large, case("-small", CORTEX_A9, 2_000)]
}

/// The program that runs libopencsd.
struct Peer(PathBuf);

impl Peer {
    fn build(folder: &Path) -> Option<Self> {
        let (source, program) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ptm/opencsd.c"), folder.join("peer"));
        let mut cc = Command::new("cc");
        cc.args(["-O2", source, "-lopencsd_c_api", "-lopencsd", "-o"]).arg(&program);
        cc.status().is_ok_and(|status| status.success()).then_some(Self(program))
    }

    fn run(&self, work: &str, case: &Case, rounds: u64) -> (Duration, Tally) {
        let (trace, code) = (self.0.with_file_name("trace"), self.0.with_file_name("code"));
        fs::write(&trace, &case.trace).unwrap();
        fs::write(&code, &case.code).unwrap();
        let settings = [case.framed.into(), ID.into()].into_iter().chain(case.registers);
        let mut command = Command::new(&self.0);
        command.arg(work).arg(trace).args(settings.map(|value| value.to_string())).arg(code);
        let output = command.args([case.address.to_string(), rounds.to_string()]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8(output.stdout).unwrap();
        let numbers: Vec<u64> = printed.split_whitespace().map(|number| number.parse().unwrap()).collect();
        (Duration::from_nanos(numbers[0]), (numbers[1], numbers[2]))
    }
}

fn decode(criterion: &mut Criterion) {
    let cases = env::var_os("ELFWRIGHT_CAPTURES").map_or_else(generated, |folder| recorded(folder.as_ref()));
    let folder = tempfile::tempdir().unwrap();
    let peer = Peer::build(folder.path());
    if peer.is_none() {
        eprintln!("timing elfwright alone: install libopencsd-dev to compare");
    }
    for (work, ours) in [("packets", Case::packets as fn(&Case, &Memory<'_>) -> Tally), ("flow", Case::flow)]
    {
        for case in &cases {
            let memory = case.memory();
            let mut group = criterion.benchmark_group(format!("ptm-{work}{}", case.name));
            group.sample_size(10).throughput(Throughput::Bytes(case.trace.len() as u64));
            if let Some(peer) = &peer {
                assert_eq!(ours(case, &memory), peer.run(work, case, 1).1, "the decoders disagree");
                group.bench_function("opencsd", |bencher| {
                    bencher.iter_custom(|rounds| peer.run(work, case, rounds).0)
                });
            }
            group.bench_function("elfwright", |bencher| bencher.iter(|| ours(black_box(case), &memory)));
            group.finish();
        }
    }
}

criterion_group!(benches, decode);
criterion_main!(benches);
