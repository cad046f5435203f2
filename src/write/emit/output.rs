//! A file being written from front to back, into memory or to a stream.

use alloc::vec::Vec;

use crate::field::{Encoding, Record, specialize};
use crate::write::ErrorKind;

/// How much is gathered for one write to a stream: enough to hide the call, little enough to stay in cache.
const BATCH: usize = 64 << 10;

#[cfg(feature = "std")]
type Stream<'w> = &'w mut dyn std::io::Write;
#[cfg(not(feature = "std"))]
type Stream<'w> = &'w mut core::convert::Infallible;

/// Where the bytes of a file go.
pub(crate) struct Output<'w> {
    buffer: &'w mut Vec<u8>,
    /// The file offset of the buffer's first byte. It wraps if the buffer holds bytes from before the file.
    buffer_offset: u64,
    /// The length past which the buffer goes to the stream.
    limit: usize,
    stream: Option<Stream<'w>>,
}

/// Makes room for `size` more bytes. A size that memory cannot hold is an error, and not an abort.
#[inline]
pub(crate) fn reserve(bytes: &mut Vec<u8>, size: u64) -> Result<(), ErrorKind> {
    let reserved = usize::try_from(size).ok().and_then(|size| bytes.try_reserve(size).ok());
    reserved.ok_or(ErrorKind::TooLarge("the output does not fit in memory"))
}

/// Writes records one after another over `bytes`, in a loop that is made for the encoding.
#[inline]
pub(crate) fn encode_all<R: Record>(
    bytes: &mut [u8],
    records: impl IntoIterator<Item = R>,
    encoding: Encoding,
) -> crate::Result<()> {
    specialize!(encoding => {
        let slots = bytes.chunks_exact_mut(R::size_in(encoding.class()));
        slots.zip(records).try_for_each(|(slot, record)| record.encode(slot, encoding))
    })
}

impl<'w> Output<'w> {
    /// Appends a file of about `size` bytes to `buffer`.
    #[inline]
    pub(crate) fn in_memory(buffer: &'w mut Vec<u8>, size: u64) -> Result<Self, ErrorKind> {
        reserve(buffer, size)?;
        Ok(Self { buffer_offset: (buffer.len() as u64).wrapping_neg(), ..Self::continuing(buffer) })
    }

    /// Goes on with the file that `buffer` starts.
    #[inline]
    pub(crate) fn continuing(buffer: &'w mut Vec<u8>) -> Self {
        Self { buffer, buffer_offset: 0, limit: usize::MAX, stream: None }
    }

    /// Sends a file of about `size` bytes to `stream`, by way of `buffer`.
    #[cfg(feature = "std")]
    pub(crate) fn streamed(buffer: &'w mut Vec<u8>, stream: Stream<'w>, size: u64) -> Self {
        buffer.clear();
        buffer.reserve(size.min(BATCH as u64) as usize);
        Self { buffer, buffer_offset: 0, limit: BATCH, stream: Some(stream) }
    }

    /// The file offset of the next byte.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.buffer_offset.wrapping_add(self.buffer.len() as u64)
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<(), ErrorKind> {
        if self.buffer.len() + bytes.len() > self.limit {
            if bytes.len() >= self.limit {
                return self.drain(bytes);
            }
            self.drain(&[])?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Writes `padding` up to a file offset, if that is still ahead.
    #[inline]
    pub(crate) fn pad_to(&mut self, offset: u64, padding: u8) -> Result<(), ErrorKind> {
        const SHORT: usize = 16;
        match offset.saturating_sub(self.position()) {
            0 => Ok(()),
            // One store of a fixed size beats a call to memset.
            gap if gap <= SHORT as u64 && self.buffer.capacity() - self.buffer.len() >= SHORT => {
                let end = self.buffer.len() + gap as usize;
                self.buffer.extend_from_slice(&[padding; SHORT]);
                self.buffer.truncate(end);
                Ok(())
            }
            gap => self.pad(gap, padding),
        }
    }

    fn pad(&mut self, mut count: u64, padding: u8) -> Result<(), ErrorKind> {
        while count > 0 {
            let part = count.min(BATCH as u64);
            self.make_room(part as usize)?;
            self.buffer.resize(self.buffer.len() + part as usize, padding);
            count -= part;
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn record<R: Record>(&mut self, record: &R, encoding: Encoding) -> Result<(), ErrorKind> {
        self.make_room(R::SIZES[1])?;
        Ok(record.append_to(self.buffer, encoding)?)
    }

    /// Writes a record for each item.
    #[inline]
    pub(crate) fn records<T, R: Record>(
        &mut self,
        items: &[T],
        encoding: Encoding,
        record: impl Fn(&T) -> R,
    ) -> Result<(), ErrorKind> {
        const ITEMS_IN_CACHE: usize = 256;
        let size = R::size_in(encoding.class());
        for items in items.chunks(ITEMS_IN_CACHE) {
            self.make_room(items.len() * size)?;
            let start = self.buffer.len();
            self.buffer.resize(start + items.len() * size, 0);
            encode_all(&mut self.buffer[start..], items.iter().map(&record), encoding)?;
        }
        Ok(())
    }

    /// Sends the stream what is left.
    #[inline]
    pub(crate) fn finish(&mut self) -> Result<(), ErrorKind> {
        self.drain(&[])?;
        #[cfg(feature = "std")]
        self.stream.as_mut().map_or(Ok(()), |stream| stream.flush())?;
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, size: usize) -> Result<(), ErrorKind> {
        if self.buffer.len() + size > self.limit { self.drain(&[]) } else { Ok(()) }
    }

    /// Sends the stream the buffer, and then `more`.
    #[cold]
    fn drain(&mut self, more: &[u8]) -> Result<(), ErrorKind> {
        let Some(_stream) = &mut self.stream else { return Ok(()) };
        #[cfg(feature = "std")]
        [&self.buffer[..], more].into_iter().try_for_each(|bytes| _stream.write_all(bytes))?;
        self.buffer_offset = self.position() + more.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}
