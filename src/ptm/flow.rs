//! Following the program through its code, packet by packet.

use core::mem;

use super::blocks::{Block, Blocks};
use super::{
    Atoms, Config, Context, Event, EventKind, Exception, Gap, Isa, Location, Memory, Packet, PacketDecoder,
    PacketKind, Packets, Range, Run, Security, SyncReason, Waypoint,
};

/// The most instructions that are walked again to check a waypoint update, so that each takes bounded time.
const LONGEST_CHECKED: u32 = 4096;

/// Turns one source's bytes into [`Event`]s: the code that ran, and what interrupted it.
///
/// ```
/// use elfwright::ptm::{Config, EventKind, FlowDecoder, Memory};
///
/// let mut memory = Memory::new();
/// memory.add(0x8000, &[0x01, 0x38, 0xfd, 0xd1])?; // again: subs r0, #1; bne again
/// let trace = [0, 0, 0, 0, 0, 0x80, 0x08, 0x01, 0x80, 0, 0, 0x21, 0x92]; // A-sync, I-sync, atoms EEN
///
/// let mut decoder = FlowDecoder::new(Config::default(), &memory);
/// let mut instructions = 0;
/// for event in decoder.feed(&trace) {
///     if let EventKind::Range(range) = event.kind {
///         assert_eq!((range.start, range.end), (0x8000, 0x8004));
///         instructions += range.instructions;
///     }
/// }
/// assert_eq!((instructions, decoder.finish()), (6, None));
/// # Ok::<(), elfwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FlowDecoder<'m> {
    packets: PacketDecoder,
    follower: Follower<'m>,
}

impl<'m> FlowDecoder<'m> {
    /// A decoder that waits for an A-sync and then an I-sync.
    pub fn new(config: Config, memory: &'m Memory<'m>) -> Self {
        let follower = Follower {
            blocks: Blocks::new(memory, config.data_barriers),
            pops_returns: config.return_stack,
            returns: ReturnStack::EMPTY,
            synchronized: false,
            next: None,
            context: Context::default(),
            offset: 0,
            cycles: None,
            atoms: Atoms::default(),
            owed: Owed::NOTHING,
        };
        Self { packets: PacketDecoder::new(config), follower }
    }

    /// Takes the next chunk, of any size. Run the iterator to its end before the next call.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Events<'a, 'm> {
        Events { packets: self.packets.feed(chunk), follower: &mut self.follower }
    }

    /// As [`feed`](Self::feed), for bytes from frames. Events get their offsets among those.
    #[inline]
    pub fn feed_run<'a>(&'a mut self, run: &'a Run) -> Events<'a, 'm> {
        Events { packets: self.packets.feed_run(run), follower: &mut self.follower }
    }

    /// Ends the stream and accounts for the bytes left over. If more are fed, the decoder waits for an A-sync.
    pub fn finish(&mut self) -> Option<Event> {
        self.follower.lose_sync();
        self.follower.accept(&self.packets.finish()?);
        self.follower.owed.take().map(|kind| self.follower.event(kind))
    }
}

/// The iterator of [`FlowDecoder::feed`].
#[derive(Debug)]
#[must_use = "the chunk is read as the iterator runs"]
pub struct Events<'a, 'm> {
    packets: Packets<'a>,
    follower: &'a mut Follower<'m>,
}

impl Iterator for Events<'_, '_> {
    type Item = Event;

    // Ranges of common packets are made here, in registers. All other events go through `owed`.
    #[inline(always)]
    fn next(&mut self) -> Option<Event> {
        let follower = &mut *self.follower;
        loop {
            if let Some(kind) = follower.owed.take() {
                return Some(follower.event(kind));
            }
            if follower.atoms.len() == 0 {
                let Some(packet) = self.packets.next_common() else {
                    if self.packets.is_exhausted() {
                        return None;
                    }
                    follower.accept(self.packets.next_any().as_ref()?);
                    continue;
                };
                (follower.offset, follower.cycles) = (packet.offset, packet.cycles);
                match packet.kind {
                    PacketKind::Atoms(atoms) => follower.atoms = atoms,
                    PacketKind::Branch { target, security: None, .. } => {
                        let Some(range) = follower.branch(target) else { continue };
                        return Some(follower.event(EventKind::Range(range)));
                    }
                    PacketKind::Branch { target, exception, security } => {
                        follower.change_state(target, exception, security);
                        continue;
                    }
                    _ => continue,
                }
            }
            if let Some(executed) = follower.atoms.next()
                && let Some(range) = follower.pass_waypoint(executed, true)
            {
                return Some(follower.event(EventKind::Range(range)));
            }
        }
    }
}

/// What is known of the core, and what is still to be said of the current packet.
#[derive(Clone, Debug)]
struct Follower<'m> {
    blocks: Blocks<'m>,
    pops_returns: bool,
    returns: ReturnStack,
    /// Whether an I-sync has come since the start or since bytes were lost.
    synchronized: bool,
    /// The next instruction to run.
    next: Option<Location>,
    context: Context,

    offset: u64,
    cycles: Option<u32>,
    atoms: Atoms,
    owed: Owed,
}

/// The events of a packet that have yet to be handed out, in their order: its own, a gap, a new context.
#[derive(Clone, Debug)]
struct Owed {
    events: [EventKind; 3],
    /// A bit for each that is still owed.
    pending: u8,
}

impl Owed {
    const NOTHING: Self = Self { events: [EventKind::Trigger; 3], pending: 0 };

    #[inline(always)]
    fn add(&mut self, event: EventKind) {
        let place = match event {
            EventKind::Gap(_) => 1,
            EventKind::Context(_) => 2,
            _ => 0,
        };
        self.events[place] = event;
        self.pending |= 1 << place;
    }

    #[inline(always)]
    fn take(&mut self) -> Option<EventKind> {
        let (pending, less) = (self.pending, self.pending.checked_sub(1)?);
        self.pending &= less;
        self.events.get(pending.trailing_zeros() as usize).copied()
    }
}

impl Follower<'_> {
    /// Takes in any packet, and leaves its events owed.
    #[inline(never)]
    fn accept(&mut self, packet: &Packet) {
        (self.offset, self.cycles) = (packet.offset, packet.cycles);
        match packet.kind {
            PacketKind::ASync | PacketKind::Ignore => {}
            PacketKind::ISync { location, reason, security, context_id } => {
                let is_first = !mem::replace(&mut self.synchronized, true);
                if is_first || reason != SyncReason::Periodic {
                    self.owed.add(EventKind::TraceOn { location, reason });
                }
                self.enter(Context { security, context_id, ..self.context });
                if is_first {
                    self.owed.add(EventKind::Context(self.context));
                }
                self.returns.clear();
                self.next = Some(location);
            }
            PacketKind::Atoms(atoms) => self.atoms = atoms,
            PacketKind::Branch { target, exception, security } => {
                self.change_state(target, exception, security)
            }
            PacketKind::WaypointUpdate(last) => {
                if let Some(range) = last.and_then(|last| self.run_through(last)) {
                    self.owed.add(EventKind::Range(range));
                }
            }
            PacketKind::ContextId(id) => self.enter(Context { context_id: Some(id), ..self.context }),
            PacketKind::Vmid(id) => self.enter(Context { vmid: Some(id), ..self.context }),
            PacketKind::Timestamp(timestamp) => self.owed.add(EventKind::Timestamp(timestamp)),
            PacketKind::ExceptionReturn => self.owed.add(EventKind::ExceptionReturn),
            PacketKind::Trigger => self.owed.add(EventKind::Trigger),
            PacketKind::Skipped(bytes) => self.owed.add(EventKind::Skipped(bytes)),
            PacketKind::Gap(gap) => {
                self.lose_sync();
                self.owed.add(EventKind::Gap(gap));
            }
        }
    }

    #[inline(always)]
    fn event(&mut self, kind: EventKind) -> Event {
        Event { offset: self.offset, kind, cycles: self.cycles.take() }
    }

    #[inline(always)]
    fn branch(&mut self, target: Option<Location>) -> Option<Range> {
        let range = self.pass_waypoint(true, false);
        self.next = target.filter(|_| self.synchronized);
        range
    }

    /// Takes a branch that may come with an exception or a new security state.
    #[inline(never)]
    fn change_state(
        &mut self,
        target: Option<Location>,
        exception: Option<Exception>,
        security: Option<Security>,
    ) {
        let Some(handler) = target.filter(|_| self.synchronized) else { return };
        if let Some(exception) = exception {
            let interrupted = self.next.replace(handler).map(|next| next.address);
            self.owed.add(EventKind::Exception { exception, interrupted, handler });
        } else if let Some(range) = self.branch(target) {
            self.owed.add(EventKind::Range(range));
        }
        self.enter(Context { security: security.unwrap_or(self.context.security), ..self.context });
    }

    fn enter(&mut self, context: Context) {
        if mem::replace(&mut self.context, context) != context && self.synchronized {
            self.owed.add(EventKind::Context(context));
        }
    }

    /// Runs up to and including the next waypoint. If an atom tells of it, no address follows.
    #[inline(always)]
    fn pass_waypoint(&mut self, executed: bool, is_atom: bool) -> Option<Range> {
        let start = self.next?;
        let block = self.blocks.at(start, self.context.security);
        let Some(waypoint) = block.waypoint else { return self.leave_known_code(start, block) };
        let after = Location { address: block.end, isa: start.isa };
        self.next = if executed { block.target } else { Some(after) };
        if self.next.is_none() && is_atom {
            self.next = self.returns.pop();
            if self.next.is_none() {
                self.lose_track(Gap::UnknownTarget(block.end.wrapping_sub(block.last_size.into())));
            }
        }
        // After the pop: an indirect call can go to the latest return address.
        let links = executed && matches!(waypoint, Waypoint::Call | Waypoint::IndirectCall);
        if links && self.pops_returns && (self.next.is_some() || !is_atom) {
            self.returns.push(after);
        }
        Some(self.range(start, block, executed))
    }

    /// Runs up to and including the instruction at `last`.
    fn run_through(&mut self, last: Location) -> Option<Range> {
        let (start, security) = (self.next?, self.context.security);
        let block = self.blocks.at(start, security);
        let is_ahead = last.isa == start.isa && last.address >= start.address;
        let is_inside = is_ahead && last.address - start.address < block.end.wrapping_sub(start.address);
        if block.waypoint.is_none() && !is_inside && (is_ahead || block.instructions == 0) {
            return self.leave_known_code(start, block);
        }
        let rest = Some(self.blocks.at(last, security)).filter(|rest| is_inside && rest.end == block.end);
        let before = rest.and_then(|rest| block.instructions.checked_sub(rest.instructions));
        // The count is a difference of two cached ones. Only a walk shows that `last` is not inside an instruction.
        let memory = self.blocks.memory;
        let instruction = before.and_then(|before| match before {
            ..LONGEST_CHECKED => memory.instructions(start, security).nth(before as usize),
            _ => memory.instructions(last, security).next(),
        });
        let Some((before, instruction)) = before.zip(instruction.filter(|found| found.location == last))
        else {
            self.lose_track(Gap::Unreachable(last.address));
            return None;
        };
        let after = instruction.next();
        if after.address == block.end && block.waypoint.is_some() {
            return self.pass_waypoint(true, false);
        }
        self.next = Some(after);
        let block = Block { end: after.address, instructions: before + 1, ..Block::default() };
        Some(self.range(start, block, true))
    }

    /// Runs through a block that has no waypoint, and off its end.
    #[inline(always)]
    fn leave_known_code(&mut self, start: Location, block: Block) -> Option<Range> {
        self.lose_track(match start.isa {
            Isa::Arm | Isa::Thumb => Gap::MissingMemory(block.end),
            Isa::ThumbEe | Isa::Jazelle => Gap::UnsupportedIsa(start),
        });
        (block.instructions > 0).then(|| self.range(start, block, true))
    }

    #[inline(always)]
    fn range(&self, start: Location, block: Block, executed: bool) -> Range {
        Range {
            start: start.address,
            // A range is never empty, so an end of 0 is the top of memory.
            end: u64::from(block.end.wrapping_sub(1)) + 1,
            instructions: block.instructions,
            isa: start.isa,
            security: self.context.security,
            waypoint: block.waypoint,
            executed,
        }
    }

    /// Waits for an address. The calls and returns until then are not seen, so the return stack is of no use.
    #[cold]
    fn lose_track(&mut self, gap: Gap) {
        self.next = None;
        self.returns.clear();
        self.owed.add(EventKind::Gap(gap));
    }

    /// Waits for an I-sync.
    fn lose_sync(&mut self) {
        (self.synchronized, self.next, self.context) = (false, None, Context::default());
    }
}

/// The latest return addresses. A PTM keeps no more than this, and traces the address of any other return.
#[derive(Clone, Debug)]
struct ReturnStack {
    ring: [Location; Self::DEPTH],
    top: usize,
    len: usize,
}

impl ReturnStack {
    const DEPTH: usize = 16;
    const EMPTY: Self = Self { ring: [Location { address: 0, isa: Isa::Arm }; Self::DEPTH], top: 0, len: 0 };

    #[inline]
    fn push(&mut self, location: Location) {
        self.top = (self.top + 1) % Self::DEPTH;
        self.ring[self.top] = location;
        self.len = Self::DEPTH.min(self.len + 1);
    }

    #[inline]
    fn pop(&mut self) -> Option<Location> {
        self.len = self.len.checked_sub(1)?;
        let location = self.ring[self.top % Self::DEPTH];
        self.top = self.top.wrapping_sub(1) % Self::DEPTH;
        Some(location)
    }

    fn clear(&mut self) {
        self.len = 0;
    }
}
