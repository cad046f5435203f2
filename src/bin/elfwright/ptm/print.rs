//! Packets, events and profiles, as text or JSON.

use std::borrow::Cow;
use std::path::Path;

use elfwright::Name;
use elfwright::ptm::{
    Event, EventKind, Exception, Gap, Location, Memory, Packet, PacketKind, Profile, Range, Security, Symbol,
    SyncReason, Timestamp, Waypoint,
};

use self::Field::{Flag, Hex, Number, Text};
use super::Args;
use crate::append::{self, Ink};
use crate::input::label;
use crate::json;
use crate::output::{BAD, CONSTANT, FAINT, HEADING, NAME, Output};

/// The most bytes of a symbol's name that are shown, since any number of lines can repeat it.
const LONGEST_NAME: usize = 4096;

pub struct Printer<'o, 'm> {
    pub out: &'o mut Output,
    pub tally: Tally,
    json: bool,
    instructions: bool,
    /// If there is one, events go into it and are not printed.
    profile: Option<Profile<'m>>,
    gaps: u64,
    faint: Ink,
    constant: Ink,
    name: Ink,
}

/// How a buffer's decoding went.
#[derive(Default)]
pub struct Tally {
    pub decoded: u64,
    pub damage: u64,
    pub first_damage: Option<(u64, Gap)>,
}

/// What every line starts and ends with.
#[derive(Clone, Copy)]
struct Origin {
    /// A gap in the frames belongs to no one source.
    id: Option<u8>,
    offset: u64,
    cycles: Option<u32>,
}

#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    /// A number that text shows in hexadecimal.
    Hex(u64),
    Text(&'a str),
    Flag(bool),
}

/// Keys and values. A value that is not known is null in JSON and left out of text.
type Fields<'a> = [(&'static str, Option<Field<'a>>)];

impl<'o, 'm> Printer<'o, 'm> {
    pub fn new(args: &Args, out: &'o mut Output) -> Self {
        let (json, instructions, profile) = (args.json, args.instructions, args.profile.then(Profile::new));
        let [faint, constant, name] = [FAINT, CONSTANT, NAME].map(|style| Ink::new(out.style(style)));
        Self { out, tally: Tally::default(), json, instructions, profile, gaps: 0, faint, constant, name }
    }

    /// Says which buffer the offsets that follow are in.
    pub fn buffer(&mut self, path: &Path) {
        match (&self.profile, self.json) {
            (Some(_), _) => {}
            (None, true) => {
                json::line(self.out, |line| _ = line.text("kind", "buffer").name("file", label(path)))
            }
            (None, false) => writeln!(self.out, "{}", self.out.paint(HEADING, label(path))),
        }
    }

    pub fn frame_gap(&mut self, offset: u64, gap: Gap) {
        self.gap(Origin { id: None, offset, cycles: None }, gap);
    }

    pub fn packet(&mut self, id: u8, &Packet { offset, kind, cycles }: &Packet) {
        let origin = Origin { id: Some(id), offset, cycles };
        self.tally.decoded += u64::from(!matches!(kind, PacketKind::Skipped(_) | PacketKind::Gap(_)));
        let mut line = |kind, parts: &[&Fields<'_>]| self.line(origin, kind, parts, None);
        match kind {
            PacketKind::ASync => line("a_sync", &[]),
            PacketKind::ISync { location, reason, security, context_id } => {
                let rest = [("reason", Some(Text(reason.name()))), ("context_id", hex(context_id))];
                line("i_sync", &[&place(Some(location)), &state(Some(security)), &rest]);
            }
            PacketKind::Atoms(atoms) => line("atom", &[&[("atoms", Some(Text(&atoms.to_string())))]]),
            PacketKind::Branch { target, exception, security } => {
                line("branch", &[&place(target), &state(security), &cause(exception)]);
            }
            PacketKind::WaypointUpdate(last) => line("waypoint_update", &[&place(last)]),
            PacketKind::ContextId(id) => line("context_id", &[&[("context_id", hex(Some(id)))]]),
            PacketKind::Vmid(id) => line("vmid", &[&[("vmid", hex(Some(id)))]]),
            PacketKind::Timestamp(timestamp) => line("timestamp", &[&time(timestamp)]),
            PacketKind::ExceptionReturn => line("exception_return", &[]),
            PacketKind::Trigger => line("trigger", &[]),
            PacketKind::Ignore => line("ignore", &[]),
            PacketKind::Skipped(bytes) => line("skipped", &[&[("bytes", Some(Number(bytes)))]]),
            PacketKind::Gap(gap) => self.gap(origin, gap),
        }
    }

    #[inline]
    pub fn event(&mut self, id: u8, event: &Event, memory: &'m Memory<'m>) {
        let origin = Origin { id: Some(id), offset: event.offset, cycles: event.cycles };
        self.tally.decoded += u64::from(!matches!(event.kind, EventKind::Skipped(_) | EventKind::Gap(_)));
        match (event.kind, &mut self.profile) {
            (EventKind::Range(_), Some(profile)) => profile.add(event, memory),
            (EventKind::Range(range), None) => self.range(origin, range, memory),
            (EventKind::TraceOn { reason: SyncReason::Overflow, .. }, Some(_)) => self.gaps += 1,
            (kind, _) => self.other_event(origin, kind, memory),
        }
    }

    fn other_event(&mut self, origin: Origin, kind: EventKind, memory: &Memory<'m>) {
        let mut line = |kind, parts: &[&Fields<'_>], at: Option<Location>| {
            self.line(origin, kind, parts, at.and_then(|at| Within::find(memory, at.address)));
        };
        match kind {
            EventKind::Range(range) => self.range(origin, range, memory),
            EventKind::TraceOn { location, reason } => {
                line(
                    "trace_on",
                    &[&[("reason", Some(Text(reason.name())))], &place(Some(location))],
                    Some(location),
                );
            }
            EventKind::Exception { exception, interrupted, handler } => {
                let from = [("interrupted", hex(interrupted))];
                line("exception", &[&cause(Some(exception)), &from, &place(Some(handler))], Some(handler));
            }
            EventKind::ExceptionReturn => line("exception_return", &[], None),
            EventKind::Context(context) => {
                let ids = [("context_id", hex(context.context_id)), ("vmid", hex(context.vmid))];
                line("context", &[&state(Some(context.security)), &ids], None);
            }
            EventKind::Timestamp(timestamp) => line("timestamp", &[&time(timestamp)], None),
            EventKind::Trigger => line("trigger", &[], None),
            EventKind::Skipped(bytes) => line("skipped", &[&[("bytes", Some(Number(bytes)))]], None),
            EventKind::Gap(gap) => self.gap(origin, gap),
        }
    }

    fn range(&mut self, origin: Origin, range: Range, memory: &Memory<'m>) {
        let Range { start, end, instructions, isa, security, waypoint, executed } = range;
        let within = Within::find(memory, start);
        if self.json {
            let fields = [
                ("start", hex(Some(start))),
                ("end", Some(Hex(end))),
                ("instructions", Some(Number(instructions.into()))),
                ("isa", Some(Text(isa.name()))),
                ("waypoint", waypoint.map(|waypoint| Text(waypoint.name()))),
                ("executed", Some(Flag(executed))),
            ];
            self.line(origin, "range", &[&fields, &state(Some(security))], within);
        } else {
            let (isa, ending) = (isa.name(), waypoint.map_or("no waypoint", Waypoint::name));
            let line = self.start_text(origin);
            append::bare_hex(line, start.into(), 8);
            line.push(b'-');
            append::bare_hex(line, end, 8);
            line.push(b' ');
            append::decimal(line, instructions.into(), 4);
            line.push(b' ');
            line.extend(isa.as_bytes());
            append::spaces(line, 5_usize.saturating_sub(isa.len()));
            line.extend(if executed { b" E " } else { b" N " });
            line.extend(ending.as_bytes());
            self.end_text(origin, within, 13 - ending.len());
        }
        for instruction in self.instructions.then(|| range.instructions_in(memory)).into_iter().flatten() {
            let (origin, address) = (Origin { cycles: None, ..origin }, instruction.location.address);
            let (encoding, digits) = (instruction.encoding, 2 * usize::from(instruction.size));
            let within = Within::find(memory, address);
            if self.json {
                let fields =
                    [("encoding", hex(Some(encoding))), ("size", Some(Number(instruction.size.into())))];
                self.line(origin, "instruction", &[&place(Some(instruction.location)), &fields], within);
            } else {
                let line = self.start_text(origin);
                for (number, digits) in [(address, 8), (encoding, digits)] {
                    line.extend(b"  ");
                    append::bare_hex(line, number.into(), digits);
                }
                self.end_text(origin, within, 32 - digits);
            }
        }
    }

    fn gap(&mut self, origin: Origin, gap: Gap) {
        self.gaps += 1;
        if gap.is_damage() {
            self.tally.damage += 1;
            self.tally.first_damage.get_or_insert((origin.offset, gap));
        }
        if self.profile.is_some() {
            return;
        }
        if self.json {
            let reason = gap.to_string();
            let fields = [("reason", Some(Text(&reason))), ("damage", Some(Flag(gap.is_damage())))];
            self.line(origin, "gap", &[&fields, &[("address", hex(gap.address()))]], None);
        } else {
            self.start_text(origin);
            write!(self.out, "{} {gap}", self.out.paint(BAD, "gap:"));
            self.end_text(origin, None, 0);
        }
    }

    fn line(&mut self, origin: Origin, kind: &str, parts: &[&Fields<'_>], within: Option<Within<'_>>) {
        let fields = parts.iter().copied().flatten();
        if self.profile.is_some() {
            return;
        }
        if self.json {
            return json::line(self.out, |line| {
                line.text("kind", kind).put("id", origin.id);
                for &(key, value) in fields {
                    match value {
                        Some(Number(number) | Hex(number)) => line.put(key, number),
                        Some(Text(text)) => line.text(key, text),
                        Some(Flag(flag)) => line.put(key, flag),
                        None => line.put(key, ()),
                    };
                }
                if let Some(Within { symbol, offset }) = within {
                    line.name("symbol", Name::new(&shown_name(symbol))).put("symbol_offset", offset);
                }
                line.put("offset", origin.offset).put("cycles", origin.cycles);
            });
        }
        self.start_text(origin);
        let line = self.out.buffer();
        self.constant.around(line, |line| line.extend(kind.as_bytes()));
        for (key, value) in fields.filter_map(|&(key, value)| Some((key, value?))) {
            line.push(b' ');
            line.extend(key.as_bytes());
            line.push(b'=');
            match value {
                Number(number) => append::decimal(line, number, 0),
                Hex(number) => append::hex(line, number, 1),
                Text(text) if text.contains(' ') => {
                    ["\"", text, "\""].iter().for_each(|part| line.extend(part.as_bytes()))
                }
                Text(text) => line.extend(text.as_bytes()),
                Flag(flag) => line.extend(if flag { &b"true"[..] } else { b"false" }),
            }
        }
        self.end_text(origin, within, 0);
    }

    /// Starts a line, and returns the buffer that it is in.
    fn start_text(&mut self, Origin { id, offset, .. }: Origin) -> &mut Vec<u8> {
        let line = self.out.buffer();
        self.faint.around(line, |line| {
            append::spaces(line, 8_usize.saturating_sub(append::hex_digits(offset)));
            append::bare_hex(line, offset, 1);
            line.push(b' ');
            match id {
                Some(id) => append::bare_hex(line, id.into(), 2),
                None => line.extend(b"--"),
            }
        });
        line.extend(b"  ");
        line
    }

    /// Adds the symbol and the cycles, if there are any, after `padding` spaces.
    fn end_text(&mut self, origin: Origin, within: Option<Within<'_>>, padding: usize) {
        let line = self.out.buffer();
        if within.is_some() || origin.cycles.is_some() {
            append::spaces(line, padding);
        }
        if let Some(Within { symbol, offset }) = within {
            line.extend(b"  ");
            self.name.around(line, |line| {
                append::name(line, Name::new(&shown_name(symbol)));
                line.push(b'+');
                append::hex(line, offset.into(), 1);
            });
        }
        if let Some(cycles) = origin.cycles {
            line.extend(b"  cycles=");
            append::decimal(line, cycles.into(), 0);
        }
        line.push(b'\n');
    }

    /// Prints the profile, if one was asked for.
    pub fn finish(self) {
        let (Some(profile), out) = (self.profile, self.out) else { return };
        let costs = profile.costs();
        let total: u64 = costs.iter().map(|cost| cost.instructions).sum();
        if !self.json {
            let titles = "  share   instructions         cycles     entries  address   function";
            writeln!(out, "{}", out.paint(FAINT, titles));
        }
        for cost in costs {
            let (name, address) = cost.symbol.map(|symbol| (shown_name(symbol), symbol.start)).unzip();
            let name = name.as_deref().map(Name::new);
            let (instructions, cycles, entries) = (cost.instructions, cost.cycles, cost.entries);
            if self.json {
                json::line(out, |line| {
                    line.text("kind", "function").name("name", name).put("address", address);
                    line.put("instructions", instructions).put("cycles", cycles).put("entries", entries);
                });
            } else {
                let share = 100.0 * instructions as f64 / total as f64;
                let address = address.map(|address| format!("{address:08x}")).unwrap_or_default();
                let name = out.paint(NAME, name.unwrap_or(Name::new(b"(no symbol)")));
                writeln!(out, "{share:6.2}% {instructions:14} {cycles:14} {entries:11}  {address:8}  {name}");
            }
        }
        if self.gaps > 0 {
            out.warn(format_args!(
                "the profile leaves out what ran in the trace's gaps and overflows, which number {}",
                self.gaps
            ));
        }
    }
}

#[inline]
fn shown_name(symbol: Symbol<'_>) -> Cow<'_, [u8]> {
    let name = symbol.name.as_bytes();
    if name.len() <= LONGEST_NAME {
        return name.into();
    }
    // A character that the cut would split is left out.
    let split = name[..=LONGEST_NAME].iter().rev().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
    [&name[..LONGEST_NAME - split], "…".as_bytes()].concat().into()
}

/// A place in a function.
#[derive(Clone, Copy)]
struct Within<'a> {
    symbol: Symbol<'a>,
    offset: u32,
}

impl<'a> Within<'a> {
    fn find(memory: &Memory<'a>, address: u32) -> Option<Self> {
        memory.symbol(address).map(|symbol| Self { symbol, offset: address.wrapping_sub(symbol.start) })
    }
}

type Pair = (&'static str, Option<Field<'static>>);

fn hex(number: Option<impl Into<u64>>) -> Option<Field<'static>> {
    number.map(|number| Hex(number.into()))
}

fn place(location: Option<Location>) -> [Pair; 2] {
    [("address", hex(location.map(|at| at.address))), ("isa", location.map(|at| Text(at.isa.name())))]
}

fn state(security: Option<Security>) -> [Pair; 1] {
    [("security", security.map(|security| Text(security.name())))]
}

fn cause(exception: Option<Exception>) -> [Pair; 2] {
    let (number, name) = (exception.map(|exception| exception.0.into()), exception.and_then(Exception::name));
    [("exception", number.map(Number)), ("exception_name", name.map(Text))]
}

fn time(timestamp: Timestamp) -> [Pair; 2] {
    [("value", Some(Number(timestamp.value))), ("complete", Some(Flag(timestamp.complete)))]
}
