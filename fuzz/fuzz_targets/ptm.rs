//! Any trace over any code decodes without a panic, the same in any chunks, to ranges that are in memory.
#![no_main]

use arbitrary::Arbitrary;
use elfwright::ptm::{Config, Deformatter, Event, EventKind, FlowDecoder, Memory, Piece, Profile};
use elfwright::read::Elf;

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    registers: (u32, u32),
    /// Whether the trace is in frames, and if so whether they came through a port.
    port: Option<bool>,
    chunk_size: u8,
    address: u32,
    code: &'a [u8],
    trace: &'a [u8],
}

fn decode(input: &Input<'_>, memory: &Memory<'_>, chunk_size: usize) -> Vec<Event> {
    let config = Config::from_registers(input.registers.0, input.registers.1, None);
    let (mut decoder, mut events) = (FlowDecoder::new(config, memory), Vec::new());
    // Starting in step and inside the code saves the fuzzer from having to find both.
    let start = [&[0, 0, 0, 0, 0, 0x80, 0x08][..], &input.address.to_le_bytes(), &[0x01]].concat();
    events.extend(decoder.feed(&start));
    let mut frames =
        input.port.map(|port| if port { Deformatter::for_port() } else { Deformatter::for_buffer() });
    for chunk in input.trace.chunks(chunk_size) {
        let Some(frames) = &mut frames else {
            events.extend(decoder.feed(chunk));
            continue;
        };
        for piece in frames.feed(chunk) {
            match piece {
                Piece::Run(run) => events.extend(decoder.feed_run(&run)),
                Piece::Gap { .. } => events.extend(decoder.finish()),
            }
        }
    }
    events.extend(decoder.finish());
    events
}

libfuzzer_sys::fuzz_target!(|input: Input<'_>| {
    let mut memory = Memory::new();
    // What does not fit is left out, which is a case too.
    let _ = match Elf::parse(input.code) {
        Ok(elf) => memory.add_elf(&elf, Some(input.address & !1)),
        Err(_) => memory.add(input.address & !1, input.code),
    };
    let events = decode(&input, &memory, usize::MAX);
    assert_eq!(events, decode(&input, &memory, usize::from(input.chunk_size) + 1));

    let (mut profile, mut instructions) = (Profile::new(), 0);
    for event in &events {
        profile.add(event, &memory);
        if let EventKind::Range(range) = event.kind {
            let size: u64 =
                range.instructions_in(&memory).map(|instruction| u64::from(instruction.size)).sum();
            assert_eq!(u64::from(range.start) + size, range.end);
            instructions += u64::from(range.instructions);
        }
    }
    assert_eq!(profile.costs().iter().map(|cost| cost.instructions).sum::<u64>(), instructions);
});
