//! Finding the packets in one source's stream, however it is cut into chunks.

use core::mem;

use super::frames::Offsets;
use super::parse::{LONGEST, Parser};
use super::{Config, Gap, Packet, PacketKind, Run};
use crate::spec::ptm::a_sync;

/// Turns one source's bytes into [`Packet`]s. It allocates nothing.
///
/// ```
/// use elfwright::ptm::{Config, PacketDecoder, PacketKind};
///
/// let mut decoder = PacketDecoder::new(Config::default());
/// let kinds: Vec<_> = decoder.feed(&[0, 0, 0, 0, 0, 0x80, 0x3c]).map(|packet| packet.kind).collect();
/// assert_eq!(kinds, [PacketKind::ASync]);
///
/// let packet = decoder.feed(&[7]).next().unwrap();
/// assert_eq!((packet.offset, packet.kind), (6, PacketKind::Vmid(7)));
/// assert_eq!(decoder.finish(), None);
/// ```
#[derive(Clone, Debug)]
pub struct PacketDecoder {
    parser: Parser,
    position: Position,
    /// Where the last chunk is in the input, and its size.
    offsets: Offsets,
    len: usize,
    /// How many zeros the chunks before the last one ended with.
    zeros_before_chunk: u8,
    /// How many zeros all chunks end with.
    zeros_at_end: u8,
}

/// Where the next byte falls.
#[derive(Clone, Debug)]
enum Position {
    AtHeader,
    InPacket { offset: u64, bytes: [u8; LONGEST], len: usize },
    Searching(Search),
}

/// A search for the end of an A-sync.
#[derive(Clone, Debug, Default)]
struct Search {
    /// The offset of the first byte that was looked at.
    start: u64,
    /// The bytes that are not part of an A-sync.
    skipped: u64,
    /// The zeros after those, and the offset of the first.
    zeros: u64,
    zeros_offset: u64,
    /// Set while the zeros are those of a packet's header: how many more the packets before it ended with.
    /// Damage can put a decoder out of step, so that a packet swallows the start of an A-sync.
    swallowed: Option<u8>,
}

impl PacketDecoder {
    /// A decoder that waits for an A-sync.
    pub fn new(config: Config) -> Self {
        let position = Position::Searching(Search::default());
        Self {
            parser: Parser::new(config),
            position,
            offsets: Offsets::default(),
            len: 0,
            zeros_before_chunk: 0,
            zeros_at_end: 0,
        }
    }

    /// Takes the next chunk, of any size. Run the iterator to its end before the next call.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Packets<'a> {
        self.feed_at(Offsets { first: self.offsets.at(self.len), in_frame: None }, chunk)
    }

    /// As [`feed`](Self::feed), for bytes from frames. Packets get their offsets among those.
    #[inline]
    pub fn feed_run<'a>(&'a mut self, run: &'a Run) -> Packets<'a> {
        self.feed_at(run.offsets, run.bytes())
    }

    #[inline]
    fn feed_at<'a>(&'a mut self, offsets: Offsets, chunk: &'a [u8]) -> Packets<'a> {
        (self.offsets, self.len) = (offsets, chunk.len());
        self.zeros_before_chunk = self.zeros_at_end;
        self.zeros_at_end = trailing_zeros(self.zeros_before_chunk, chunk);
        Packets { decoder: self, chunk, rest: chunk }
    }

    /// Ends the stream and accounts for the bytes left over. If more are fed, the decoder waits for an A-sync.
    pub fn finish(&mut self) -> Option<Packet> {
        match self.lose_step() {
            Position::AtHeader => None,
            Position::InPacket { offset, .. } => Some(plain(offset, PacketKind::Gap(Gap::TruncatedPacket))),
            Position::Searching(Search { start, skipped, zeros, .. }) => {
                (skipped + zeros > 0).then_some(plain(start, PacketKind::Skipped(skipped + zeros)))
            }
        }
    }

    /// Starts a search for an A-sync, and returns where the decoder was.
    #[cold]
    fn lose_step(&mut self) -> Position {
        self.parser.forget();
        mem::replace(&mut self.position, Position::Searching(Search::default()))
    }

    /// The offset of `rest`, which is the end of the last chunk.
    #[inline]
    fn offset_of(&self, rest: &[u8]) -> u64 {
        self.offsets.at(self.len - rest.len())
    }

    /// Reads the zero at `offset` as the start of an A-sync. `before` is the part of the chunk before it.
    #[cold]
    fn start_sync(&mut self, offset: u64, before: &[u8]) {
        let swallowed = Some(trailing_zeros(self.zeros_before_chunk, before));
        let search = Search { start: offset, skipped: 0, zeros: 1, zeros_offset: offset, swallowed };
        self.position = Position::Searching(search);
    }

    /// Keeps the start of a packet that the chunk does not finish.
    #[inline]
    fn hold(&mut self, start: &[u8]) {
        if !start.is_empty() {
            let mut bytes = [0; LONGEST];
            bytes[..start.len()].copy_from_slice(start);
            self.position = Position::InPacket { offset: self.offset_of(start), bytes, len: start.len() };
        }
    }

    /// Goes on with a packet or a search.
    #[inline]
    fn resume(&mut self, rest: &mut &[u8]) -> Option<Packet> {
        match &mut self.position {
            Position::AtHeader => None,
            Position::InPacket { offset, bytes, len } => {
                let (offset, added) = (*offset, rest.len().min(LONGEST - *len));
                bytes[*len..][..added].copy_from_slice(&rest[..added]);
                *len += added;
                let mut unread = &bytes[..*len];
                let Some((kind, cycles)) = self.parser.packet(&mut unread) else {
                    *rest = &[];
                    return None;
                };
                *rest = &rest[added - unread.len()..];
                self.position = Position::AtHeader;
                Some(Packet { offset, kind, cycles })
            }
            Position::Searching(search) => {
                let packet = search.scan(rest, |rest| self.offsets.at(self.len - rest.len()))?;
                match packet.kind {
                    PacketKind::ASync => self.position = Position::AtHeader,
                    _ => self.parser.forget(),
                }
                Some(packet)
            }
        }
    }
}

impl Search {
    /// Reads on to the next thing to report.
    fn scan(&mut self, rest: &mut &[u8], offset_of: impl Fn(&[u8]) -> u64) -> Option<Packet> {
        while let Some(&byte) = rest.first() {
            let offset = offset_of(rest);
            if self.skipped + self.zeros == 0 {
                self.start = offset;
            }
            if byte == a_sync::END && self.zeros + u64::from(self.swallowed.unwrap_or(0)) >= a_sync::ZEROS {
                return Some(self.conclude(rest));
            }
            if byte == 0 {
                if self.zeros == 0 {
                    self.zeros_offset = offset;
                }
                self.zeros += 1;
                *rest = &rest[1..];
            } else if self.swallowed.take().is_some() {
                self.skipped = mem::take(&mut self.zeros);
                return Some(plain(self.start, PacketKind::Gap(Gap::BrokenSync)));
            } else {
                let others = memchr::memchr(0, rest).unwrap_or(rest.len());
                self.skipped += mem::take(&mut self.zeros) + others as u64;
                *rest = &rest[others..];
            }
        }
        None
    }

    /// At the last byte of an A-sync: reports what came before it, or else takes the byte.
    fn conclude(&mut self, rest: &mut &[u8]) -> Packet {
        if self.zeros < a_sync::ZEROS {
            self.zeros = a_sync::ZEROS;
            plain(self.start, PacketKind::Gap(Gap::BrokenSync))
        } else if self.skipped > 0 {
            plain(self.start, PacketKind::Skipped(mem::take(&mut self.skipped)))
        } else {
            *rest = &rest[1..];
            plain(self.zeros_offset, PacketKind::ASync)
        }
    }
}

/// The iterator of [`PacketDecoder::feed`].
#[derive(Debug)]
#[must_use = "the chunk is read as the iterator runs"]
pub struct Packets<'a> {
    decoder: &'a mut PacketDecoder,
    chunk: &'a [u8],
    rest: &'a [u8],
}

impl Iterator for Packets<'_> {
    type Item = Packet;

    #[inline(always)]
    fn next(&mut self) -> Option<Packet> {
        match self.next_common() {
            Some(packet) => Some(packet),
            None if self.is_exhausted() => None,
            None => self.next_any(),
        }
    }
}

// The two are apart so that a common packet goes from its bytes to the caller's code in registers.
impl Packets<'_> {
    /// The next packet, if it is a branch or atoms and lies wholly in this chunk.
    #[inline(always)]
    pub(super) fn next_common(&mut self) -> Option<Packet> {
        let Position::AtHeader = self.decoder.position else { return None };
        let offset = self.decoder.offset_of(self.rest);
        let (kind, cycles) = self.decoder.parser.common_packet(&mut self.rest)?;
        Some(Packet { offset, kind, cycles })
    }

    #[inline(never)]
    pub(super) fn next_any(&mut self) -> Option<Packet> {
        let (decoder, start) = (&mut *self.decoder, self.rest);
        if let Position::AtHeader = decoder.position {
            let offset = decoder.offset_of(start);
            match decoder.parser.packet(&mut self.rest) {
                None => {
                    decoder.hold(start);
                    self.rest = &[];
                    return None;
                }
                Some((PacketKind::ASync, _)) => {
                    decoder.start_sync(offset, &self.chunk[..self.chunk.len() - start.len()])
                }
                Some((gap @ PacketKind::Gap(_), _)) => {
                    decoder.lose_step();
                    return Some(plain(offset, gap));
                }
                Some((kind, cycles)) => return Some(Packet { offset, kind, cycles }),
            }
        }
        decoder.resume(&mut self.rest)
    }

    #[inline(always)]
    pub(super) fn is_exhausted(&self) -> bool {
        self.rest.is_empty()
    }
}

#[inline]
fn plain(offset: u64, kind: PacketKind) -> Packet {
    Packet { offset, kind, cycles: None }
}

/// How many zeros a stream ends with, up to an A-sync's number, if it ended with `before` until `bytes` came.
#[inline]
fn trailing_zeros(before: u8, bytes: &[u8]) -> u8 {
    let zeros = bytes.iter().rev().take(a_sync::ZEROS as usize).take_while(|&&byte| byte == 0).count();
    if zeros == bytes.len() { (before + zeros as u8).min(a_sync::ZEROS as u8) } else { zeros as u8 }
}
