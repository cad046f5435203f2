//! Telling waypoints from other instructions, and finding where they lead.

use super::{Isa, Location};
use crate::spec::ptm::{A32, Displacement, Effect, T32, T32_WIDE};

/// An A32 or T32 instruction.
///
/// ```
/// use elfwright::ptm::{Instruction, Isa, Location, Waypoint};
///
/// let blx = Instruction::read(Location { address: 0x1000, isa: Isa::Arm }, &[0x02, 0, 0, 0xfa]).unwrap();
/// assert_eq!(blx.waypoint(), Some(Waypoint::Call));
/// assert_eq!(blx.target(), Some(Location { address: 0x1010, isa: Isa::Thumb }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Where it is.
    pub location: Location,
    /// Its bits as manuals write them: of two T32 halfwords, the first is the high one.
    pub encoding: u32,
    /// Its size in bytes: 2 or 4.
    pub size: u8,
}

/// A kind of instruction whose outcome a PTM reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Waypoint {
    /// A branch to an address that the instruction holds.
    Jump,
    /// The same, with a link.
    Call,
    /// A branch to an address from a register or from memory, such as a return.
    IndirectJump,
    /// The same, with a link.
    IndirectCall,
    /// `ISB`, `ENTERX` or `LEAVEX`.
    Barrier,
    /// `DMB` or `DSB`, which are waypoints only with [`Config::data_barriers`](super::Config::data_barriers).
    DataBarrier,
}

impl Waypoint {
    /// `"jump"`, `"call"`, `"indirect jump"`, `"indirect call"`, `"barrier"` or `"data barrier"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Jump => "jump",
            Self::Call => "call",
            Self::IndirectJump => "indirect jump",
            Self::IndirectCall => "indirect call",
            Self::Barrier => "barrier",
            Self::DataBarrier => "data barrier",
        }
    }
}

impl Instruction {
    /// Reads the instruction that `code` starts with, unless it is cut short or is neither A32 nor T32.
    #[inline]
    pub fn read(location: Location, code: &[u8]) -> Option<Self> {
        let (encoding, size) = match location.isa {
            Isa::Arm => (u32::from_le_bytes(*code.first_chunk()?), 4),
            Isa::Thumb => match u16::from_le_bytes(*code.first_chunk()?) {
                narrow @ ..T32_WIDE => (narrow.into(), 2),
                _ => (u32::from_le_bytes(*code.first_chunk()?).rotate_left(16), 4),
            },
            Isa::ThumbEe | Isa::Jazelle => return None,
        };
        Some(Self { location, encoding, size })
    }

    /// The location of the instruction after this one.
    #[inline]
    pub fn next(self) -> Location {
        Location { address: self.location.address.wrapping_add(self.size.into()), ..self.location }
    }

    /// What kind of waypoint it is, if any.
    #[inline]
    pub fn waypoint(self) -> Option<Waypoint> {
        self.outcome().0
    }

    /// Where the core goes if it executes the instruction, unless that is an indirect branch.
    pub fn target(self) -> Option<Location> {
        self.outcome().1
    }

    /// Its [`waypoint`](Self::waypoint) and its [`target`](Self::target).
    #[inline(always)]
    pub(super) fn outcome(self) -> (Option<Waypoint>, Option<Location>) {
        let next = self.next();
        let (waypoint, target) = match self.effect() {
            Effect::Plain => return (None, Some(next)),
            Effect::Jump(displacement) => (Waypoint::Jump, Some(self.displaced(displacement))),
            Effect::Call(displacement) => (Waypoint::Call, Some(self.displaced(displacement))),
            Effect::IndirectJump => (Waypoint::IndirectJump, None),
            Effect::IndirectCall => (Waypoint::IndirectCall, None),
            Effect::Barrier => (Waypoint::Barrier, Some(next)),
            Effect::EnterThumbEe => (Waypoint::Barrier, Some(Location { isa: Isa::ThumbEe, ..next })),
            Effect::DataBarrier => (Waypoint::DataBarrier, Some(next)),
        };
        (Some(waypoint), target)
    }

    #[inline(always)]
    fn effect(self) -> Effect {
        match (self.location.isa, self.size) {
            (Isa::Arm, _) => ARM.find(self.encoding),
            (_, 2) => THUMB.find(self.encoding << 16),
            _ => THUMB.find(self.encoding),
        }
    }

    fn displaced(self, displacement: Displacement) -> Location {
        let bits = |low: u32, count: u32| self.encoding >> low & !(u32::MAX << count);
        let signed = |value: u32, width: u32| ((value << (32 - width)).cast_signed() >> (32 - width)) as u32;
        let (sign, j1, j2) = (bits(26, 1), bits(13, 1), bits(11, 1));
        let long = || {
            let high = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
            signed(high << 22 | bits(16, 10) << 12 | bits(0, 11) << 1, 25)
        };
        // The program counter reads as two narrow instructions ahead.
        let (arm, thumb) = (self.location.address.wrapping_add(8), self.location.address.wrapping_add(4));
        let (base, offset, isa) = match displacement {
            Displacement::A32B => (arm, signed(bits(0, 24) << 2, 26), Isa::Arm),
            Displacement::A32Blx => (arm, signed(bits(0, 24) << 2 | bits(24, 1) << 1, 26), Isa::Thumb),
            Displacement::T32B1 => (thumb, signed(bits(0, 8) << 1, 9), Isa::Thumb),
            Displacement::T32B2 => (thumb, signed(bits(0, 11) << 1, 12), Isa::Thumb),
            Displacement::T32B3 => {
                let high = sign << 2 | j2 << 1 | j1;
                (thumb, signed(high << 18 | bits(16, 6) << 12 | bits(0, 11) << 1, 21), Isa::Thumb)
            }
            Displacement::T32B4 => (thumb, long(), Isa::Thumb),
            Displacement::T32Blx => (thumb & !3, long(), Isa::Arm),
            Displacement::T32Cbz => (thumb, bits(9, 1) << 6 | bits(3, 5) << 1, Isa::Thumb),
        };
        Location { address: base.wrapping_add(offset), isa }
    }
}

/// The number and the size of the instructions at the start of `code` that look like no waypoint.
#[inline]
pub(super) fn plain_prefix(isa: Isa, code: &[u8]) -> (u32, usize) {
    match isa {
        Isa::Arm => {
            let words = code.as_chunks().0.iter();
            let count = words.take_while(|&&word| ARM.is_plain(u32::from_le_bytes(word))).count();
            (count as u32, 4 * count)
        }
        Isa::Thumb => {
            let (mut count, mut size) = (0, 0);
            // No pattern of a narrow instruction looks at the halfword after it.
            while let Some(&word) = code.get(size..).and_then(<[u8]>::first_chunk)
                && THUMB.is_plain(u32::from_le_bytes(word).rotate_left(16))
            {
                count += 1;
                size += if (u32::from_le_bytes(word) as u16) < T32_WIDE { 2 } else { 4 };
            }
            (count, size)
        }
        Isa::ThumbEe | Isa::Jazelle => (0, 0),
    }
}

static ARM: Matcher = Matcher::new(A32);
static THUMB: Matcher = Matcher::new(T32);

/// A table of patterns, compiled so that all its rows are tried at once.
struct Matcher {
    /// For each value of each byte of an instruction, a bit for each row that allows it.
    allowed: [[u32; 256]; 4],
    /// Each row's effect. The last stands for no row.
    effects: [Effect; 33],
    /// A bit for each row that has one.
    waypoints: u32,
}

impl Matcher {
    const fn new(table: &[(&str, Effect)]) -> Self {
        let mut matcher = Self { allowed: [[0; 256]; 4], effects: [Effect::Plain; 33], waypoints: 0 };
        let mut row = 0;
        while row < table.len() {
            let (mask, value) = compile(table[row].0);
            matcher.effects[row] = table[row].1;
            matcher.waypoints |= (!matches!(table[row].1, Effect::Plain) as u32) << row;
            let mut cell = 0;
            while cell < 4 * 256 {
                let (place, byte) = (cell / 256, cell % 256);
                let allows = byte as u8 & mask.to_le_bytes()[place] == value.to_le_bytes()[place];
                matcher.allowed[place][byte] |= (allows as u32) << row;
                cell += 1;
            }
            row += 1;
        }
        matcher
    }

    #[inline(always)]
    fn find(&self, bits: u32) -> Effect {
        self.effects[self.rows(bits).trailing_zeros() as usize]
    }

    /// Whether no waypoint's row matches, not even one that an earlier row overrules.
    #[inline(always)]
    fn is_plain(&self, bits: u32) -> bool {
        self.rows(bits) & self.waypoints == 0
    }

    /// A bit for each row that matches.
    #[inline(always)]
    fn rows(&self, bits: u32) -> u32 {
        let allowed = |place: usize| self.allowed[place][(bits >> (8 * place)) as usize & 0xff];
        allowed(0) & allowed(1) & allowed(2) & allowed(3)
    }
}

/// The bits that a pattern fixes, and their values, from bit 31 down.
const fn compile(pattern: &str) -> (u32, u32) {
    let (mut mask, mut value, mut bit) = (0, 0, 32);
    let mut rest = pattern.as_bytes();
    while let [symbol, tail @ ..] = rest {
        if *symbol != b' ' {
            bit -= 1;
            mask |= ((*symbol != b'.') as u32) << bit;
            value |= ((*symbol == b'1') as u32) << bit;
        }
        rest = tail;
    }
    assert!(bit == 0 || bit == 16, "a pattern has 16 or 32 bits");
    (mask, value)
}
