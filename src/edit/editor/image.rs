//! The bytes of an edited file, as pieces of the original and pieces that are new.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::Result;
use crate::read::{Elf, Source, Stream};
use crate::write::emit::reserve;

/// A range of a file that is shorter than this is not worth a copy by the system.
const BATCH: usize = 64 << 10;

enum Original<'a> {
    Bytes(Cow<'a, [u8]>),
    File(Mutex<File>),
}

/// Where the bytes of a piece start.
#[derive(Clone)]
enum Fill {
    Original(u64),
    New(Arc<Vec<u8>>, usize),
    Zeros,
}

impl Fill {
    fn after(&self, skipped: u64) -> Self {
        match self {
            Self::Original(offset) => Self::Original(offset + skipped),
            Self::New(bytes, offset) => Self::New(bytes.clone(), offset + skipped as usize),
            Self::Zeros => Self::Zeros,
        }
    }
}

/// A file's bytes. What no piece covers is zero.
#[derive(Clone)]
pub(super) struct Pieces<'a> {
    original: Arc<Original<'a>>,
    /// The end and the bytes of each piece, by its start.
    pieces: BTreeMap<u64, (u64, Fill)>,
    size: u64,
}

impl<'a> Pieces<'a> {
    pub fn of_bytes(bytes: Cow<'a, [u8]>) -> Self {
        let size = bytes.len() as u64;
        Self::whole(Original::Bytes(bytes), size)
    }

    pub fn of_file(file: File, size: u64) -> Self {
        let holes = holes(&file, size);
        let mut pieces = Self::whole(Original::File(Mutex::new(file)), size);
        holes.into_iter().for_each(|hole| pieces.clear(hole));
        pieces
    }

    fn whole(original: Original<'a>, size: u64) -> Self {
        Self { original: Arc::new(original), pieces: [(0, (size, Fill::Original(0)))].into(), size }
    }

    /// A file of `size` zeros, into which pieces of this one can be copied.
    pub fn blank(&self, size: u64) -> Self {
        Self { original: self.original.clone(), pieces: BTreeMap::new(), size }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn clear(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        for cut in [range.start, range.end] {
            if let Some((&start, (end, fill))) = self.pieces.range_mut(..cut).next_back()
                && *end > cut
            {
                let rest = (core::mem::replace(end, cut), fill.after(cut - start));
                self.pieces.insert(cut, rest);
            }
        }
        while let Some((&start, _)) = self.pieces.range(range.clone()).next() {
            self.pieces.remove(&start);
        }
    }

    pub fn write(&mut self, offset: u64, bytes: Vec<u8>) {
        self.put(offset..offset + bytes.len() as u64, Fill::New(Arc::new(bytes), 0));
    }

    pub fn copy(&mut self, from: &Self, range: Range<u64>, mut offset: u64) {
        for (size, fill) in from.spans(range) {
            self.put(offset..offset + size, fill);
            offset += size;
        }
    }

    fn put(&mut self, range: Range<u64>, fill: Fill) {
        self.clear(range.clone());
        match (self.pieces.range_mut(..range.start).next_back(), fill) {
            (_, Fill::Zeros) => {}
            _ if range.is_empty() => {}
            // Neighbours in the original stay one piece, so that they are copied in one go.
            (Some((start, (end, Fill::Original(first)))), Fill::Original(next))
                if *end == range.start && *first + (*end - start) == next =>
            {
                *end = range.end;
            }
            (_, fill) => drop(self.pieces.insert(range.start, (range.end, fill))),
        }
    }

    /// The size and the bytes of each part of a range.
    fn spans(&self, mut range: Range<u64>) -> impl Iterator<Item = (u64, Fill)> {
        core::iter::from_fn(move || {
            let at = (!range.is_empty()).then_some(range.start)?;
            let (end, fill) = match self.pieces.range(..=at).next_back() {
                Some((start, (end, fill))) if *end > at => (*end, fill.after(at - start)),
                _ => (self.pieces.range(at..).next().map_or(range.end, |(&start, _)| start), Fill::Zeros),
            };
            range.start = end.min(range.end);
            Some((range.start - at, fill))
        })
    }

    /// The bytes of a span, if they are in memory.
    fn at_hand<'s>(&'s self, fill: &'s Fill, size: u64) -> Option<&'s [u8]> {
        match (fill, &*self.original) {
            (Fill::New(bytes, offset), _) => Some(&bytes[*offset..][..size as usize]),
            (Fill::Original(offset), Original::Bytes(bytes)) => {
                Some(&bytes[*offset as usize..][..size as usize])
            }
            _ => None,
        }
    }

    fn read(&self, fill: &Fill, buffer: &mut [u8]) -> io::Result<()> {
        match (self.at_hand(fill, buffer.len() as u64), fill, &*self.original) {
            (Some(bytes), ..) => buffer.copy_from_slice(bytes),
            (_, &Fill::Original(offset), Original::File(file)) => seek(file, offset)?.read_exact(buffer)?,
            _ => buffer.fill(0),
        }
        Ok(())
    }

    /// Fills a buffer with the bytes from `offset` on. Unlike those that an [`Image`] lends, they are not kept.
    pub fn read_at(&self, offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        self.spans(offset..offset + buffer.len() as u64).try_for_each(|(size, fill)| {
            self.read(&fill, buffer.split_off_mut(..size as usize).unwrap_or_default())
        })
    }

    /// Whether a range holds only zeros and these `fillers`.
    pub fn holds_only(&self, range: Range<u64>, fillers: &[u8]) -> io::Result<bool> {
        let (mut buffer, is_filler) = (Vec::new(), |byte: &u8| *byte == 0 || fillers.contains(byte));
        for (size, fill) in self.spans(range).filter(|(_, fill)| !matches!(fill, Fill::Zeros)) {
            for skipped in (0..size).step_by(BATCH) {
                buffer.resize((size - skipped).min(BATCH as u64) as usize, 0);
                self.read(&fill.after(skipped), &mut buffer)?;
                if !buffer.iter().all(is_filler) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reserve(&mut bytes, self.size)?;
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    pub fn write_to(&self, stream: impl Write) -> io::Result<()> {
        self.send(stream, |stream, size| io::copy(&mut io::repeat(0).take(size), stream).map(drop))
    }

    /// Fills an empty file, with holes for long runs of zeros, or sends the bytes to a device or a pipe.
    pub fn write_file(&self, file: &mut File) -> io::Result<()> {
        if !file.metadata()?.is_file() {
            return self.write_to(file);
        }
        self.send(&mut *file, |stream, size| stream.seek_relative(size.cast_signed()))?;
        file.set_len(self.size)
    }

    fn send<W: Write>(
        &self,
        stream: W,
        skip: impl Fn(&mut BufWriter<W>, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut stream, mut buffer) = (BufWriter::with_capacity(BATCH, stream), Vec::new());
        for (size, fill) in self.spans(0..self.size) {
            match (self.at_hand(&fill, size), &fill, &*self.original) {
                (Some(bytes), ..) => stream.write_all(bytes)?,
                _ if size < BATCH as u64 => {
                    buffer.resize(size as usize, 0);
                    self.read(&fill, &mut buffer)?;
                    stream.write_all(&buffer)?;
                }
                (_, &Fill::Original(offset), Original::File(file)) => {
                    if io::copy(&mut (&*seek(file, offset)?).take(size), &mut stream)? != size {
                        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the original has shrunk"));
                    }
                }
                _ => skip(&mut stream, size)?,
            }
        }
        stream.flush()
    }
}

fn seek(file: &Mutex<File>, offset: u64) -> io::Result<MutexGuard<'_, File>> {
    let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(offset)).map(|_| file)
}

/// The ranges of a sparse file that take no room on the disk.
#[cfg(target_os = "linux")]
fn holes(file: &File, size: u64) -> Vec<Range<u64>> {
    use rustix::fs::{SeekFrom, seek};
    let next = |from| {
        let start = seek(file, SeekFrom::Hole(from)).ok().filter(|&start| start < size)?;
        match seek(file, SeekFrom::Data(start)) {
            Err(rustix::io::Errno::NXIO) => Some(start..size),
            end => Some(start..end.ok().filter(|&end| end > start)?),
        }
    };
    core::iter::successors(next(0), |hole| next(hole.end)).collect()
}

#[cfg(not(target_os = "linux"))]
fn holes(_: &File, _: u64) -> Vec<Range<u64>> {
    Vec::new()
}

/// [`Pieces`] that the reader can view.
pub(super) struct Image<'a> {
    pieces: Arc<Pieces<'a>>,
    /// Gathers what is in a file, or in several pieces.
    stream: Stream<Reader<'a>>,
}

impl<'a> Image<'a> {
    /// Fails unless the pieces start with a file header.
    pub fn new(pieces: Pieces<'a>) -> crate::Result<Self> {
        let pieces = Arc::new(pieces);
        let image = Self { stream: Stream::new(Reader { pieces: pieces.clone(), position: 0 })?, pieces };
        Elf::from_source(&image)?;
        Ok(image)
    }

    pub fn section_count(&self) -> u64 {
        Elf::from_source(self).and_then(|elf| elf.sections()).map_or(0, |sections| sections.len() as u64)
    }

    pub fn pieces(&self) -> &Pieces<'a> {
        &self.pieces
    }
}

impl Source for Image<'_> {
    fn size(&self) -> u64 {
        self.pieces.size
    }

    fn lend(&self, offset: u64, size: u64) -> crate::Result<&[u8]> {
        let piece = self.pieces.pieces.range(..=offset).next_back();
        let piece = piece.filter(|(_, (end, _))| offset + size <= *end);
        let bytes = piece.and_then(|(start, (_, fill))| self.pieces.at_hand(fill, offset + size - start));
        bytes
            .map_or_else(|| self.stream.lend(offset, size), |bytes| Ok(&bytes[bytes.len() - size as usize..]))
    }
}

struct Reader<'a> {
    pieces: Arc<Pieces<'a>>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let end = self.position.saturating_add(buffer.len() as u64).min(self.pieces.size);
        let Some((size, fill)) = self.pieces.spans(self.position..end).next() else { return Ok(0) };
        self.pieces.read(&fill, &mut buffer[..size as usize])?;
        self.position += size;
        Ok(size as usize)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(distance) => self.pieces.size.saturating_add_signed(distance),
            SeekFrom::Current(distance) => self.position.saturating_add_signed(distance),
        };
        Ok(self.position)
    }
}
