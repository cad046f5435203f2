//! Streaming a buffer through the decoders of its sources.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use elfwright::ptm::{Deformatter, FlowDecoder, Memory, PacketDecoder, Piece, Run};

use super::print::Printer;
use super::{Buffer, Format, Source};
use crate::input::{InFile, is_stdin, label};

/// How much of the trace is in memory at a time.
const CHUNK: usize = 64 << 10;

enum Decoder<'m> {
    Packets(PacketDecoder),
    Flow(Box<FlowDecoder<'m>>, &'m Memory<'m>),
}

enum Bytes<'a> {
    Raw(&'a [u8]),
    Framed(&'a Run),
}

/// What to do with the bytes of one ID.
enum Route<'m> {
    Decode(Decoder<'m>),
    Ignore,
    /// Say that nothing is known of it, once.
    Mention,
}

/// Decodes a buffer, and returns its size.
pub fn buffer<'m>(
    buffer: &Buffer,
    memories: &'m [Memory<'m>],
    packets: bool,
    printer: &mut Printer<'_, 'm>,
) -> Result<u64> {
    let route = |id| match buffer.sources.iter().find(|source| source.id == id) {
        Some(Source { config, .. }) if packets => {
            Route::Decode(Decoder::Packets(PacketDecoder::new(*config)))
        }
        Some(&Source { config, core, .. }) => {
            Route::Decode(Decoder::Flow(Box::new(FlowDecoder::new(config, &memories[core])), &memories[core]))
        }
        None if buffer.ignored.contains(&id) => Route::Ignore,
        None => Route::Mention,
    };
    let mut router = Router { routes: (0..=u8::MAX).map(route).collect(), printer };
    let mut frames = match buffer.format {
        Format::Raw => None,
        Format::Etb => Some(Deformatter::for_buffer()),
        Format::Tpiu => Some(Deformatter::for_port()),
    };

    let total = buffer.files.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
    let (progress, mut offset) = (router.printer.out.progress(), 0);
    for path in &buffer.files {
        let mut reader = BufReader::with_capacity(CHUNK, open(path)?);
        while let chunk @ [_, ..] = reader.fill_buf().in_file(path)? {
            match &mut frames {
                Some(frames) => frames.feed(chunk).for_each(|piece| router.take(&piece)),
                None => router.feed(buffer.sources[0].id, Bytes::Raw(chunk)),
            }
            let len = chunk.len();
            reader.consume(len);
            offset += len as u64;
            progress.set(offset, total);
        }
    }
    if let Some(piece) = frames.and_then(Deformatter::finish) {
        router.take(&piece);
    }
    router.finish();

    let (name, tally) = (label(&buffer.files[0]), std::mem::take(&mut printer.tally));
    if let Some((first, gap)) = tally.first_damage {
        let others = match tally.damage {
            1 => String::new(),
            2 => ", and 1 more gap from damage or wrong settings".into(),
            count => format!(", and {} more gaps from damage or wrong settings", count - 1),
        };
        printer.out.report(anyhow!("{name}: {gap}, at file offset {first:#x}{others}"));
    } else if tally.decoded == 0 && offset > 0 {
        printer
            .out
            .report(anyhow!("{name}: no PTM trace was found in its {offset} bytes; check --format and --id"));
    }
    Ok(offset)
}

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path).in_file(path)?) })
}

struct Router<'p, 'o, 'm> {
    /// By ID.
    routes: Vec<Route<'m>>,
    printer: &'p mut Printer<'o, 'm>,
}

impl Router<'_, '_, '_> {
    fn take(&mut self, piece: &Piece) {
        match piece {
            Piece::Run(run) => self.feed(run.id, Bytes::Framed(run)),
            Piece::Gap { offset, gap } => {
                self.finish();
                self.printer.frame_gap(*offset, *gap);
            }
        }
    }

    fn feed(&mut self, id: u8, bytes: Bytes<'_>) {
        let (route, printer) = (&mut self.routes[usize::from(id)], &mut *self.printer);
        match route {
            Route::Decode(Decoder::Packets(decoder)) => {
                let packets = match bytes {
                    Bytes::Raw(chunk) => decoder.feed(chunk),
                    Bytes::Framed(run) => decoder.feed_run(run),
                };
                packets.for_each(|packet| printer.packet(id, &packet));
            }
            Route::Decode(Decoder::Flow(decoder, memory)) => {
                let events = match bytes {
                    Bytes::Raw(chunk) => decoder.feed(chunk),
                    Bytes::Framed(run) => decoder.feed_run(run),
                };
                events.for_each(|event| printer.event(id, &event, memory));
            }
            Route::Ignore => {}
            Route::Mention => {
                printer
                    .out
                    .warn(format_args!("passing over ID {id:#04x}, which the snapshot does not describe"));
                *route = Route::Ignore;
            }
        }
    }

    fn finish(&mut self) {
        for (id, route) in (0..=u8::MAX).zip(&mut self.routes) {
            match route {
                Route::Decode(Decoder::Packets(decoder)) => {
                    decoder.finish().inspect(|packet| self.printer.packet(id, packet));
                }
                Route::Decode(Decoder::Flow(decoder, memory)) => {
                    decoder.finish().inspect(|event| self.printer.event(id, event, memory));
                }
                Route::Ignore | Route::Mention => {}
            }
        }
    }
}
