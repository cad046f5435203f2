use elfwright::ptm::{Deformatter, Gap, Piece, Run};
use proptest::prelude::*;

use super::model::{Dice, frames};
use super::streams::{chunks, damage};
use crate::support::seeded;

const FULL_SYNC: [u8; 4] = [0xff, 0xff, 0xff, 0x7f];

fn pieces(mut deformatter: Deformatter, chunks: &[&[u8]]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    chunks.iter().for_each(|chunk| pieces.extend(deformatter.feed(chunk)));
    pieces.extend(deformatter.finish());
    pieces
}

/// Each byte of a run, after its offset.
fn placed(run: &Run) -> impl Iterator<Item = (u64, u8)> {
    run.bytes().iter().enumerate().map(|(index, &byte)| (run.offset_of(index), byte))
}

/// A byte after its source's ID, or a gap.
type Found = Result<(u8, u8), Gap>;

/// The pieces, apart from where one run ends and the next starts.
fn byte_by_byte(deformatter: Deformatter, chunks: &[&[u8]]) -> Vec<(u64, Found)> {
    let spread = |piece| match piece {
        Piece::Run(run) => placed(&run).map(|(offset, byte)| (offset, Ok((run.id, byte)))).collect(),
        Piece::Gap { offset, gap } => vec![(offset, Err(gap))],
    };
    pieces(deformatter, chunks).into_iter().flat_map(spread).collect()
}

/// Each byte with its source, and each gap with its offset. Checks that every byte is where its run says.
#[allow(clippy::type_complexity)]
fn split(deformatter: Deformatter, input: &[u8]) -> (Vec<(u8, u8)>, Vec<(u64, Gap)>) {
    let (mut bytes, mut gaps) = (Vec::new(), Vec::new());
    for piece in pieces(deformatter, &[input]) {
        match piece {
            Piece::Gap { offset, gap } => gaps.push((offset, gap)),
            Piece::Run(run) => {
                assert!(placed(&run).all(|(offset, byte)| input[offset as usize] | 1 == byte | 1));
                bytes.extend(run.bytes().iter().map(|&byte| (run.id, byte)));
            }
        }
    }
    (bytes, gaps)
}

/// Bursts from sources, from padding and from a reserved ID.
fn interleaved(dice: &mut Dice) -> Vec<(u8, u8)> {
    let mut bytes = Vec::new();
    for _ in 0..30 {
        let id = dice.pick(&[0, 0x01, 0x10, 0x11, 0x3f, 0x6f, 0x7d]);
        for _ in 0..=dice.bits(8) {
            let any = dice.below(256) as u8;
            bytes.push((id, dice.pick(&[any, any, 0xff, 0x7f])));
        }
    }
    bytes
}

fn through_port(frames: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut output = [&frames[3..3 + dice.below(12)], &FULL_SYNC].concat();
    for frame in frames.chunks(16) {
        for pair in frame.chunks(2) {
            output.extend([0xff, 0x7f].repeat(dice.pick(&[0, 0, 0, 0, 0, 0, 1, 2])));
            output.extend(pair);
        }
        output.extend(FULL_SYNC.repeat(dice.pick(&[0, 0, 1, 4])));
    }
    output
}

fn of_one_source(bytes: std::ops::Range<u8>) -> Vec<(u8, u8)> {
    bytes.map(|byte| (0x10, byte)).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_source_gets_its_bytes(seed: u64) {
        let dice = &mut Dice::new(seed);
        let mut bytes = interleaved(dice);
        let framed = frames(&bytes);
        bytes.retain(|(id, _)| (1..0x70).contains(id));
        let expected = (bytes, Vec::new());
        prop_assert_eq!(&split(Deformatter::for_buffer(), &framed), &expected);
        prop_assert_eq!(&split(Deformatter::for_port(), &through_port(&framed, dice)), &expected);
    }

    #[test]
    fn any_chunks_give_the_same_pieces(seed: u64, from_port: bool, damaged: bool) {
        let dice = &mut Dice::new(seed);
        let mut input = frames(&interleaved(dice));
        if from_port {
            input = through_port(&input, dice);
        }
        if damaged {
            damage(&mut input, dice);
        }
        for new in [Deformatter::for_buffer, Deformatter::for_port] {
            prop_assert_eq!(byte_by_byte(new(), &chunks(&input, dice)), byte_by_byte(new(), &[&input]));
        }
    }
}

#[test]
fn ids_are_exact_and_padding_ends_nothing() {
    let frame =
        [0x21, 0xa1, 0x01, 0xa2, 0x00, 0x00, 0x23, 0xb1, 0xb2, 0xb3, 0x21, 0xa3, 0xa4, 0xa5, 0x23, 0x42];
    let expected = [
        (0x10, 0xa1),
        (0x10, 0xa2),
        (0x11, 0xb1),
        (0x11, 0xb2),
        (0x11, 0xb3),
        (0x10, 0xa3),
        (0x10, 0xa5),
        (0x10, 0xa5),
    ];
    assert_eq!(split(Deformatter::for_buffer(), &frame), (expected.to_vec(), vec![]));
}

#[test]
fn data_before_the_first_id_is_dropped() {
    let input = frames(&of_one_source(0..60));
    assert_eq!(split(Deformatter::for_buffer(), &input[16..]), (vec![], vec![]));
}

#[test]
fn a_truncated_frame_is_a_gap() {
    let input = frames(&of_one_source(0..29));
    for cut in 17..32 {
        let expected = (of_one_source(0..14), vec![(16, Gap::TruncatedFrame)]);
        assert_eq!(split(Deformatter::for_buffer(), &input[..cut]), expected);
    }
}

#[test]
fn four_syncs_are_a_discontinuity_only_in_a_buffer() {
    let frame = frames(&of_one_source(0..14));
    let input = [&frame[..], &FULL_SYNC.repeat(4), &frame].concat();
    let both = of_one_source(0..14).repeat(2);
    assert_eq!(split(Deformatter::for_buffer(), &input), (both.clone(), vec![(32, Gap::Discontinuity)]));
    assert_eq!(split(Deformatter::for_buffer(), &[&FULL_SYNC, &input[..]].concat()), (both, vec![]));
}

#[test]
fn a_full_sync_puts_frames_back_in_step() {
    let frame = frames(&of_one_source(0..14));
    for kept in 1..15 {
        let input = [&FULL_SYNC, &frame[..kept], &FULL_SYNC, &frame].concat();
        assert_eq!(
            split(Deformatter::for_port(), &input),
            (of_one_source(0..14), vec![(4, Gap::BrokenFrame)])
        );
    }
}
