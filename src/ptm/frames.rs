//! Splitting a formatter's frames by source.

use core::ops::Range;
use core::{fmt, mem};

use super::Gap;
use crate::spec::ptm::frame::{SIZE, SOURCE_IDS, SYNC_END, SYNC_FILL};

/// The bytes of a frame before its flags.
const PAYLOAD: usize = SIZE - 1;
/// The ID of padding, which also stands for "not known".
const NO_SOURCE: u8 = 0;

/// Splits the frames of an ETB, ETR or TPIU into the streams of their sources. It allocates nothing.
///
/// ```
/// use elfwright::ptm::{Deformatter, Piece};
///
/// // Source 0x10 has the bytes 1, 3 and 5. Padding follows.
/// let frame = [0x21, 1, 2, 5, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0b10];
/// let mut deformatter = Deformatter::for_buffer();
/// let Some(Piece::Run(run)) = deformatter.feed(&frame).next() else { panic!() };
/// assert_eq!((run.id, run.offset_of(0), run.bytes()), (0x10, 1, &[1, 3, 5][..]));
/// ```
#[derive(Clone, Debug)]
pub struct Deformatter {
    /// The offset of the next chunk.
    offset: u64,
    /// The source that owns the next data byte.
    id: u8,
    gatherer: Gatherer,
    frame: Frame,
}

/// What a [`Deformatter`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Bytes of one source.
    Run(Run),
    /// A break in every source's stream: call `finish` on their decoders.
    Gap {
        /// The offset in the input.
        offset: u64,
        /// The cause.
        gap: Gap,
    },
}

/// Bytes of one source that lie side by side in the input, but for the flags that end each frame.
#[derive(Clone, Copy, Eq)]
pub struct Run {
    /// The source's trace ID.
    pub id: u8,
    pub(super) offsets: Offsets,
    data: [u8; Self::ROOM],
    len: u8,
}

impl Run {
    /// Formatters repeat a source's ID about this often. A packet that spans two runs is slow to read.
    const ROOM: usize = 8 * SIZE;

    /// The bytes, as the source sent them.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.data[..usize::from(self.len)]
    }

    /// The offset in the input of the byte at `index`.
    #[inline]
    pub fn offset_of(&self, index: usize) -> u64 {
        self.offsets.at(index)
    }

    /// Adds the first `len` bytes of `data`.
    #[inline(always)]
    fn push(&mut self, data: u128, len: usize) {
        self.data[self.len.into()..][..SIZE].copy_from_slice(&data.to_le_bytes());
        self.len += len as u8;
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.offsets, self.bytes()) == (other.id, other.offsets, other.bytes())
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Run");
        fields
            .field("id", &self.id)
            .field("offset", &self.offsets.first)
            .field("bytes", &self.bytes())
            .finish()
    }
}

/// Where the bytes of a chunk are in the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Offsets {
    pub first: u64,
    /// If they come from frames, the place of the first in its own.
    pub in_frame: Option<u8>,
}

impl Offsets {
    #[inline(always)]
    pub(super) fn at(self, index: usize) -> u64 {
        let flags = self.in_frame.map_or(0, |place| index.wrapping_add(place.into()) / PAYLOAD);
        self.first.wrapping_add(index.wrapping_add(flags) as u64)
    }
}

impl Deformatter {
    /// For the contents of a trace buffer, which start with a frame.
    ///
    /// Four full syncs in a row are a [`Gap::Discontinuity`], as Linux writes one, unless other syncs have
    /// shown that the frames came through a port.
    pub fn for_buffer() -> Self {
        Self::new(Gatherer { aligned: true, ..Gatherer::default() })
    }

    /// For a capture from a trace port, which can start anywhere. Frames start after the first full sync.
    pub fn for_port() -> Self {
        Self::new(Gatherer { from_port: true, ..Gatherer::default() })
    }

    fn new(gatherer: Gatherer) -> Self {
        Self { offset: 0, id: NO_SOURCE, gatherer, frame: Frame { cursor: PAYLOAD, ..Frame::default() } }
    }

    /// Takes the next chunk, of any size, whose end also ends a [`Run`]. Exhaust the iterator before the next call.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Pieces<'a> {
        self.offset += chunk.len() as u64;
        Pieces { deformatter: self, rest: chunk }
    }

    /// Ends the input. A frame that is cut short is a gap, because its last byte is needed to read the others.
    pub fn finish(self) -> Option<Piece> {
        let Gatherer { bytes, filled, offsets, .. } = self.gatherer;
        let in_sync = bytes[..filled].iter().all(|&byte| byte == SYNC_FILL);
        (!in_sync).then_some(Piece::Gap { offset: offsets[0], gap: Gap::TruncatedFrame })
    }
}

/// The iterator of [`Deformatter::feed`].
#[derive(Debug)]
#[must_use = "the chunk is read as the iterator runs"]
pub struct Pieces<'a> {
    deformatter: &'a mut Deformatter,
    rest: &'a [u8],
}

impl Iterator for Pieces<'_> {
    type Item = Piece;

    #[inline(always)]
    fn next(&mut self) -> Option<Piece> {
        let Deformatter { offset: end, id, gatherer, frame } = &mut *self.deformatter;
        loop {
            if let Some((owner, places)) = frame.next_run(id) {
                let mut run = Run {
                    id: owner,
                    offsets: frame.offsets_from(places.start),
                    data: [0; Run::ROOM],
                    len: 0,
                };
                run.push(frame.data >> (8 * places.start), places.len());
                if places.end == PAYLOAD && owner == *id && gatherer.is_between_frames() {
                    // Most frames hold no ID, and carry on the run that ends the one before.
                    while let Some((bytes, rest)) = self.rest.split_first_chunk()
                        && usize::from(run.len) + SIZE <= Run::ROOM
                        && u128::from_le_bytes(*bytes) & EACH_PAIR == 0
                    {
                        gatherer.skip(bytes);
                        run.push(with_flags(bytes), PAYLOAD);
                        self.rest = rest;
                    }
                }
                return Some(Piece::Run(run));
            }
            let offset = *end - self.rest.len() as u64;
            if let Some((bytes, rest)) = self.rest.split_first_chunk()
                && gatherer.is_between_frames()
                && is_valid(bytes)
            {
                gatherer.skip(bytes);
                *frame = Frame::new(bytes, core::array::from_fn(|pair| offset + 2 * pair as u64), 0);
                self.rest = rest;
            } else if let Some((offset, gap)) = gatherer.push(*self.rest.split_off_first()?, offset, frame) {
                *id = NO_SOURCE;
                return Some(Piece::Gap { offset, gap });
            }
        }
    }
}

/// Collects a frame byte by byte, from around syncs and across chunks.
#[derive(Clone, Debug, Default)]
struct Gatherer {
    bytes: [u8; SIZE],
    filled: usize,
    /// Where each pair of bytes was in the input.
    offsets: [u64; SIZE / 2],
    /// How many of the latest bytes could start a sync.
    fill_run: u8,
    /// The full syncs since the last frame.
    syncs: u64,
    aligned: bool,
    from_port: bool,
    /// Whether damage has been reported since the last good frame.
    broken: bool,
}

impl Gatherer {
    /// Whether a frame that comes next can be read in place, as nearly all are.
    #[inline]
    fn is_between_frames(&self) -> bool {
        self.aligned && self.filled == 0 && self.syncs == 0 && self.fill_run < 3
    }

    /// Takes note of a frame that was read in place.
    #[inline]
    fn skip(&mut self, bytes: &[u8; SIZE]) {
        self.fill_run = u8::from(bytes[PAYLOAD] == SYNC_FILL);
        self.broken = false;
    }

    /// Takes a byte, and replaces `frame` if that completes one. Returns a gap that comes before it.
    fn push(&mut self, byte: u8, offset: u64, frame: &mut Frame) -> Option<(u64, Gap)> {
        let fill_run = self.fill_run;
        self.fill_run = if byte == SYNC_FILL { fill_run.saturating_add(1) } else { 0 };
        if byte == SYNC_END && fill_run >= 3 {
            let in_step = mem::take(&mut self.filled) == 3;
            let was_aligned = mem::replace(&mut self.aligned, true);
            self.syncs += 1;
            return if was_aligned && !in_step { self.damage() } else { None };
        }
        if !self.aligned {
            return None;
        }
        if self.filled.is_multiple_of(2) {
            self.offsets[self.filled / 2] = offset;
        } else if byte == SYNC_END && fill_run >= 1 {
            self.filled -= 1;
            self.from_port = true;
            return None;
        }
        self.bytes[self.filled] = byte;
        self.filled = (self.filled + 1) % SIZE;
        if self.filled == 0 { self.complete(frame) } else { None }
    }

    fn complete(&mut self, frame: &mut Frame) -> Option<(u64, Gap)> {
        let syncs = mem::take(&mut self.syncs);
        if !is_valid(&self.bytes) {
            return self.damage();
        }
        let offsets = self.offsets;
        let apart = (1..offsets.len()).filter(|&pair| offsets[pair] != offsets[pair - 1] + 2);
        *frame = Frame::new(&self.bytes, offsets, apart.map(|pair| 1 << (2 * pair)).sum());
        self.broken = false;
        // An idle port sends any number of syncs, and they mean nothing.
        self.from_port |= !syncs.is_multiple_of(4);
        (syncs > 0 && !self.from_port).then_some((offsets[0], Gap::Discontinuity))
    }

    fn damage(&mut self) -> Option<(u64, Gap)> {
        (!mem::replace(&mut self.broken, true)).then_some((self.offsets[0], Gap::BrokenFrame))
    }
}

/// An even byte of all ones would be ID 0x7f, which is forbidden so that syncs can be told from frames.
#[inline]
fn is_valid(bytes: &[u8; SIZE]) -> bool {
    let low_bytes = u128::from_le_bytes(*bytes) & (0xff * EACH_PAIR);
    (low_bytes + EACH_PAIR) & (0x100 * EACH_PAIR) == 0
}

/// A frame's bytes, with each even byte's flag in its bit 0.
#[inline]
fn with_flags(bytes: &[u8; SIZE]) -> u128 {
    // One multiplication moves four bits to their places, which are sixteen apart.
    let spread = |flags: u8| u128::from(u64::from(flags) * 0x0000_2000_4000_8001) & EACH_PAIR;
    u128::from_le_bytes(*bytes) & !EACH_PAIR
        | spread(bytes[PAYLOAD] & 0xf)
        | spread(bytes[PAYLOAD] >> 4) << 64
}

/// Bit 0 of each even byte of a frame.
const EACH_PAIR: u128 = u128::MAX / 0xffff;

/// A frame that is being handed out run by run.
#[derive(Clone, Debug, Default)]
struct Frame {
    /// The bytes, with each even byte's flag in its bit 0.
    data: u128,
    offsets: [u64; SIZE / 2],
    /// A bit for each byte that is an ID.
    ids: u16,
    /// A bit for each byte before which a run must end.
    stops: u16,
    cursor: usize,
}

impl Frame {
    /// `after_syncs` has a bit for each byte that a half sync came before.
    #[inline]
    fn new(bytes: &[u8; SIZE], offsets: [u64; SIZE / 2], after_syncs: u16) -> Self {
        // One multiplication moves four bits from their places, which are sixteen apart.
        let gather =
            |half: u128| ((half as u64 & EACH_PAIR as u64).wrapping_mul(0x0001_0004_0010_0040) >> 48) as u16;
        let (all, data) = (u128::from_le_bytes(*bytes), with_flags(bytes));
        let ids = gather(all) | gather(all >> 64) << 8;
        Self { data, offsets, ids, stops: ids | after_syncs | 1 << PAYLOAD, cursor: 0 }
    }

    #[inline]
    fn offsets_from(&self, place: usize) -> Offsets {
        Offsets { first: self.offsets[place / 2] + place as u64 % 2, in_frame: Some(place as u8) }
    }

    /// The next source that has bytes here, and their places.
    #[inline(always)]
    fn next_run(&mut self, id: &mut u8) -> Option<(u8, Range<usize>)> {
        while self.cursor < PAYLOAD {
            let (owner, mut start) = (*id, self.cursor);
            let len = if self.ids >> start & 1 == 0 {
                1 + (self.stops >> (start + 1)).trailing_zeros() as usize
            } else {
                let byte = (self.data >> (8 * start)) as u8;
                *id = byte >> 1;
                start += 1;
                // The flag of an ID says that one more byte belongs to the source before it.
                usize::from(byte & 1 == 1 && start < PAYLOAD)
            };
            self.cursor = start + len;
            if len > 0 && SOURCE_IDS.contains(&owner) {
                return Some((owner, start..self.cursor));
            }
        }
        None
    }
}
