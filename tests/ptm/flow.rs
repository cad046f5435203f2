use elfwright::ptm::{
    Config, Context, Event, EventKind, Exception, FlowDecoder, Gap, Isa, Location, Memory, PacketKind,
    Security, SyncReason, Waypoint,
};
use proptest::prelude::*;

use super::model::{Dice, Encoder, Run, random_program};
use super::streams::{any_config, chunks, damage, random_packets};
use crate::support::seeded;

const NOP: u32 = 0xe320_f000;
const BX_LR: u32 = 0xe12f_ff1e;
const BLX_R3: u32 = 0xe12f_ff33;
/// A call to the instruction after the next.
const BL_OVER_ONE: u32 = 0xeb00_0000;

pub fn decode(config: Config, memory: &Memory<'_>, chunks: &[&[u8]]) -> Vec<Event> {
    let (mut decoder, mut events) = (FlowDecoder::new(config, memory), Vec::new());
    chunks.iter().for_each(|chunk| events.extend(decoder.feed(chunk)));
    events.extend(decoder.finish());
    events
}

fn a32(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn arm(address: u32) -> Location {
    Location { address, isa: Isa::Arm }
}

/// A trace with the return stack on, written step by step.
struct Script(Encoder);

/// A range's start, end and instructions, or any other event.
#[derive(Debug, PartialEq)]
enum Seen {
    Ran(u32, u64, u32),
    Lost(Gap),
    Other(EventKind),
}
use Seen::{Lost, Other, Ran};

impl Script {
    fn config() -> Config {
        Config { return_stack: true, ..Config::default() }
    }

    fn starting_at(location: Location) -> Self {
        Self(Encoder::new(Self::config())).send(PacketKind::ASync).sync(location)
    }

    fn send(mut self, kind: PacketKind) -> Self {
        self.0.send(kind, 0);
        self
    }

    fn sync(self, location: Location) -> Self {
        self.send(PacketKind::ISync {
            location,
            reason: SyncReason::Periodic,
            security: Security::Secure,
            context_id: None,
        })
    }

    fn atoms(mut self, atoms: &str) -> Self {
        self.0.atoms(&atoms.bytes().map(|atom| atom == b'E').collect::<Vec<_>>(), 0);
        self
    }

    fn branch(self, target: Location) -> Self {
        self.send(PacketKind::Branch { target: Some(target), exception: None, security: None })
    }

    fn update(self, last: u32) -> Self {
        self.send(PacketKind::WaypointUpdate(Some(arm(last))))
    }

    /// What follows the start of the trace and its first context.
    fn over(self, memory: &Memory<'_>) -> Vec<Seen> {
        let seen =
            decode(Self::config(), memory, &[&self.0.bytes]).into_iter().map(|event| match event.kind {
                EventKind::Range(range) => Ran(range.start, range.end, range.instructions),
                EventKind::Gap(gap) => Lost(gap),
                other => Other(other),
            });
        seen.skip(2).collect()
    }

    fn over_code(self, address: u32, code: &[u8]) -> Vec<Seen> {
        let mut memory = Memory::new();
        memory.add(address, code).unwrap();
        self.over(&memory)
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_ranges_are_those_that_ran(config in any_config(), broadcast: bool, seed: u64) {
        let dice = &mut Dice::new(seed);
        let (code, entries) = random_program(0x8000, 20, dice);
        let mut memory = Memory::new();
        memory.add(0x8000, &code).unwrap();
        let run = Run::new(config, &memory, &entries, 1000, broadcast, dice);
        let events = decode(config, &memory, &chunks(&run.trace, dice));
        prop_assert_eq!(&events, &decode(config, &memory, &[&run.trace]));
        let ranges = events.iter().filter_map(|event| match event.kind {
            EventKind::Range(range) => Some(range),
            EventKind::Gap(gap) => panic!("{gap}"),
            _ => None,
        });
        prop_assert_eq!(ranges.collect::<Vec<_>>(), run.ranges);
    }

    #[test]
    fn nonsense_gives_ranges_that_are_in_memory_in_any_chunks(config in any_config(), seed: u64) {
        let dice = &mut Dice::new(seed);
        let code: Vec<_> = (0..4096).map(|_| dice.below(256) as u8).collect();
        let mut memory = Memory::new();
        memory.add(0, &code).unwrap();
        let mut trace: Vec<_> = (0..40).flat_map(|_| random_packets(config, &[Isa::Thumb, Isa::Arm], 8, dice).bytes).collect();
        damage(&mut trace, dice);
        let events = decode(config, &memory, &[&trace]);
        prop_assert_eq!(&events, &decode(config, &memory, &chunks(&trace, dice)));
        for event in events {
            if let EventKind::Range(range) = event.kind {
                let size: u64 = range.instructions_in(&memory).map(|instruction| u64::from(instruction.size)).sum();
                prop_assert_eq!(u64::from(range.start) + size, range.end);
            }
        }
    }
}

#[test]
fn a32_eret_is_a_waypoint() {
    let seen =
        Script::starting_at(arm(0)).branch(arm(8)).atoms("N").over_code(0, &a32(&[NOP, 0xe160_006e, BX_LR]));
    assert_eq!(seen, [Ran(0, 8, 2), Ran(8, 12, 1)]);
}

#[test]
fn a_narrow_instruction_may_end_an_image() {
    let script = Script::starting_at(Location { address: 0x100, isa: Isa::Thumb });
    assert_eq!(script.branch(arm(0)).over_code(0x100, &[0x00, 0xbf, 0x70, 0x47]), [Ran(0x100, 0x104, 2)]);
}

#[test]
fn a_blx_that_is_not_executed_keeps_the_instruction_set() {
    let code = [0x08, 0xbf, 0x00, 0xf0, 0x00, 0xe8, 0x70, 0x47]; // it eq; blxeq .+2; bx lr
    let script = Script::starting_at(Location { address: 0, isa: Isa::Thumb });
    assert_eq!(script.atoms("NN").over_code(0, &code), [Ran(0, 6, 2), Ran(6, 8, 1)]);
}

#[test]
fn an_empty_return_stack_is_a_gap_until_the_next_address() {
    let seen =
        Script::starting_at(arm(0)).atoms("EEE").branch(arm(4)).atoms("N").over_code(0, &a32(&[NOP, BX_LR]));
    assert_eq!(seen, [Ran(0, 8, 2), Lost(Gap::UnknownTarget(4)), Ran(4, 8, 1)]);
}

#[test]
fn an_indirect_call_pops_before_it_pushes() {
    let seen =
        Script::starting_at(arm(0)).atoms("EEEN").over_code(0, &a32(&[BL_OVER_ONE, BX_LR, BLX_R3, BX_LR]));
    assert_eq!(seen, [Ran(0, 4, 1), Ran(8, 12, 1), Ran(4, 8, 1), Ran(12, 16, 1)]);
}

#[test]
fn an_i_sync_empties_the_return_stack() {
    let script = Script::starting_at(arm(0)).atoms("E").sync(arm(8)).atoms("E");
    let seen = script.over_code(0, &a32(&[BL_OVER_ONE, BX_LR, BX_LR]));
    assert_eq!(seen, [Ran(0, 4, 1), Ran(8, 12, 1), Lost(Gap::UnknownTarget(8))]);
}

#[test]
fn returns_are_not_guessed_across_missing_memory() {
    // The unseen code returns to 4, which uses up the entry. A decoder that kept it would go to 4 again.
    let script = Script::starting_at(arm(0)).branch(arm(0x1000)).atoms("EN").branch(arm(8)).atoms("EE");
    let (missing, unknown) = (Lost(Gap::MissingMemory(0x1000)), Lost(Gap::UnknownTarget(8)));
    assert_eq!(
        script.over_code(0, &a32(&[BLX_R3, BX_LR, BX_LR])),
        [Ran(0, 4, 1), missing, Ran(8, 12, 1), unknown]
    );
}

#[test]
fn code_that_runs_off_its_image_is_a_range_and_a_gap_with_the_offset() {
    let (code, mut memory) = (a32(&[NOP, NOP]), Memory::new());
    memory.add(0, &code).unwrap();
    let events = decode(Config::default(), &memory, &[&Script::starting_at(arm(0)).atoms("EE").0.bytes]);
    let [_, _, Event { kind: EventKind::Range(range), .. }, gap] = events[..] else { panic!("{events:?}") };
    assert_eq!((range.end, range.waypoint), (8, None));
    assert_eq!((gap.offset, gap.kind), (12, EventKind::Gap(Gap::MissingMemory(8))));
}

#[test]
fn after_damage_nothing_runs_until_an_i_sync() {
    let mut script = Script::starting_at(arm(0));
    script.0.bytes.push(0x04);
    let script = script.send(PacketKind::ASync).branch(Location { address: 0, isa: Isa::Thumb }).atoms("N");
    let seen = script.sync(arm(4)).atoms("N").over_code(0, &a32(&[NOP, BX_LR]));
    let on = EventKind::TraceOn { location: arm(4), reason: SyncReason::Periodic };
    assert_eq!(
        seen,
        [
            Lost(Gap::ReservedHeader(4)),
            Other(on),
            Other(EventKind::Context(Context::default())),
            Ran(4, 8, 1)
        ]
    );
}

#[test]
fn a_waypoint_update_runs_through_its_instruction_and_no_waypoint() {
    let code = a32(&[NOP, NOP, NOP, BX_LR, NOP]);
    let start = || Script::starting_at(arm(4));
    assert_eq!(start().update(4).atoms("N").over_code(0, &code), [Ran(4, 8, 1), Ran(8, 16, 2)]);
    assert_eq!(start().update(16).over_code(0, &code), [Lost(Gap::Unreachable(16))]);
    assert_eq!(start().update(0).over_code(0, &code), [Lost(Gap::Unreachable(0))]);
    assert_eq!(start().update(16).over_code(0, &code[..12]), [Ran(4, 12, 2), Lost(Gap::MissingMemory(12))]);
}

#[test]
fn a_waypoint_update_inside_an_instruction_is_a_gap() {
    let code = [0xd0, 0xf8, 0xd0, 0xe8, 0x00, 0xbf, 0x00, 0xbf, 0x70, 0x47]; // ldr.w lr, [r0, #2256]; nop; nop; bx lr
    let thumb = |address| Location { address, isa: Isa::Thumb };
    let script = Script::starting_at(thumb(0)).send(PacketKind::WaypointUpdate(Some(thumb(2))));
    assert_eq!(script.over_code(0, &code), [Lost(Gap::Unreachable(2))]);
}

#[test]
fn each_security_state_has_its_own_code() {
    let (secure, other, mut memory) = (a32(&[BX_LR]), a32(&[NOP, BX_LR]), Memory::new());
    memory.add(0, &other).unwrap();
    memory.add_in(Security::Secure, 0, &secure).unwrap();
    let into = |security, exception| PacketKind::Branch {
        target: Some(arm(0)),
        exception,
        security: Some(security),
    };
    let context = |security| Other(EventKind::Context(Context { security, ..Context::default() }));
    let script = Script::starting_at(arm(0)).send(into(Security::NonSecure, None)).atoms("N");
    let seen = script.send(into(Security::Secure, Some(Exception(2)))).atoms("N").over(&memory);
    let smc = Other(EventKind::Exception { exception: Exception(2), interrupted: Some(8), handler: arm(0) });
    assert_eq!(
        seen,
        [
            Ran(0, 4, 1),
            context(Security::NonSecure),
            Ran(0, 8, 2),
            smc,
            context(Security::Secure),
            Ran(0, 4, 1)
        ]
    );
}

#[test]
fn thumb_ee_and_jazelle_are_gaps() {
    let (thumb_ee, jazelle) =
        (Location { address: 4, isa: Isa::ThumbEe }, Location { address: 1, isa: Isa::Jazelle });
    let script =
        Script::starting_at(Location { address: 0, isa: Isa::Thumb }).atoms("EE").branch(jazelle).atoms("E");
    let seen = script.over_code(0, &[0xbf, 0xf3, 0x1f, 0x8f, 0x70, 0x47]); // enterx; bx lr
    assert_eq!(seen, [Ran(0, 4, 1), Lost(Gap::UnsupportedIsa(thumb_ee)), Lost(Gap::UnsupportedIsa(jazelle))]);
}

#[test]
fn later_memory_hides_earlier_and_instructions_span_pieces() {
    let (nops, bx, mut memory) = (a32(&[NOP; 4]), a32(&[BX_LR]), Memory::new());
    memory.add(0, &nops).unwrap();
    memory.add(4, &bx[..1]).unwrap();
    memory.add(5, &bx[1..]).unwrap();
    assert_eq!(
        Script::starting_at(arm(0)).atoms("NN").over(&memory),
        [Ran(0, 8, 2), Ran(8, 16, 2), Lost(Gap::MissingMemory(16))]
    );
    assert_eq!(
        memory.instructions(arm(4), Security::Hyp).next().unwrap().waypoint(),
        Some(Waypoint::IndirectJump)
    );
}

#[test]
fn code_may_end_at_the_top_of_memory_and_no_higher() {
    let code = a32(&[NOP, BX_LR]);
    let seen = Script::starting_at(arm(0xffff_fff8)).atoms("N").over_code(0xffff_fff8, &code);
    assert_eq!(seen, [Ran(0xffff_fff8, 1 << 32, 2)]);
    let error = Memory::new().add(0xffff_fffc, &code).unwrap_err();
    assert_eq!(
        error.to_string(),
        "8 bytes at 0xfffffffc reach past the end of the address space (0x100000000)"
    );
}

#[test]
fn a_long_block_is_counted_right_from_every_entry() {
    let size = 1 << 20;
    let entries = (0..size).step_by(4 * 251).rev().chain((4..size).step_by(4 * 263));
    let script =
        entries.clone().fold(Script::starting_at(arm(size)), |script, entry| script.branch(arm(entry)));
    let seen = script.atoms("N").over_code(0, &[vec![0; size as usize], a32(&[BX_LR])].concat());
    let expected = entries.map(|entry| Ran(entry, u64::from(size) + 4, (size - entry) / 4 + 1));
    assert_eq!(seen[1..], expected.collect::<Vec<_>>());
}

#[test]
fn a_profile_of_long_ranges_that_start_anywhere_counts_each_instruction() {
    // Wide instructions whose second halves start others, so that there are two ways through, and then `bx lr`.
    let code = [[0x4f, 0xea].repeat(200_000), vec![0x00, 0xbf, 0x70, 0x47]].concat();
    let mut memory = Memory::new();
    memory.add(0, &code).unwrap();
    let enter = |address: u32| [&[0x08][..], &(address | 1).to_le_bytes(), &[0x21, 0x86]].concat();
    let trace: Vec<_> =
        super::SYNC.into_iter().chain((0..20_000).flat_map(|index| enter(index * 14))).collect();

    let (mut profile, mut instructions) = (elfwright::ptm::Profile::new(), 0);
    for event in decode(Config::default(), &memory, &[&trace]) {
        profile.add(&event, &memory);
        if let EventKind::Range(range) = event.kind {
            instructions += u64::from(range.instructions);
        }
    }
    assert!(instructions > 1 << 30);
    assert_eq!(Vec::from_iter(profile.costs().iter().map(|cost| cost.instructions)), [instructions]);
}
