//! Expanding compressed sections.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use std::io::{self, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::{Budget, Compressed, Section};
use crate::error::{ErrorKind, Result};
use crate::field::Record;
use crate::spec::*;

impl<'a> Section<'a> {
    /// Its contents, expanded if they are compressed.
    ///
    /// A section may expand to 256 MiB, or to 64 times the size of its file if that is more.
    /// [`uncompressed_within`](Self::uncompressed_within) takes another limit.
    pub fn uncompressed(&self) -> Result<Cow<'a, [u8]>> {
        self.uncompressed_from(&mut Budget::expansion(self.elf().size()))
    }

    /// Its contents, expanded to at most `limit` bytes if they are compressed.
    pub fn uncompressed_within(&self, limit: u64) -> Result<Cow<'a, [u8]>> {
        self.uncompressed_from(&mut Budget::new("the uncompressed size", limit))
    }

    /// Its contents, for a caller that expands many sections.
    pub(crate) fn uncompressed_from(&self, budget: &mut Budget) -> Result<Cow<'a, [u8]>> {
        let Some(compressed) = self.compressed()? else { return self.data().map(Cow::Borrowed) };
        let bytes = budget.spend(compressed.header.size).and_then(|()| Ok(compressed.expand()?));
        bytes
            .map(Cow::Owned)
            .map_err(|cause| cause.in_record(Shdr::NOUN).with_index(self.index().into()).at(self.offset))
    }
}

impl Compressed<'_> {
    fn expand(&self) -> Result<Vec<u8>, ErrorKind> {
        let Chdr { kind, size, .. } = self.header;
        let most = usize::try_from(size).unwrap_or(usize::MAX).saturating_add(1);
        let mut output = Output { bytes: Vec::new(), step: self.data.len().saturating_mul(8), most };
        let outcome = match kind {
            ELFCOMPRESS_ZLIB => output.fill(flate2::bufread::ZlibDecoder::new(self.data)),
            ELFCOMPRESS_ZSTD => output.fill_from_zstd(self.data),
            _ => return Err(ErrorKind::Unsupported { what: "compression type", value: kind.0.into() }),
        };
        match outcome {
            Ok(true) if output.bytes.len() as u64 == size => Ok(output.bytes),
            Ok(_) => Err(ErrorKind::Malformed("the data does not expand to its stated size")),
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(ErrorKind::Io(error.kind())),
            Err(_) => Err(ErrorKind::Malformed("the compressed data is corrupt")),
        }
    }
}

/// The stated size is not trusted with memory: the buffer grows with the data, up to one byte more.
struct Output {
    bytes: Vec<u8>,
    /// The least that it grows by, which is all that most sections need.
    step: usize,
    most: usize,
}

impl Output {
    /// Takes what `decoder` has, and gives whether that fitted.
    fn fill(&mut self, mut decoder: impl Read) -> io::Result<bool> {
        while self.bytes.len() < self.most {
            let length = self.bytes.len();
            if length == self.bytes.capacity() {
                self.bytes.try_reserve_exact(length.max(self.step).clamp(1, self.most - length))?;
            }
            let room = self.bytes.capacity() - length;
            if decoder.by_ref().take(room as u64).read_to_end(&mut self.bytes)? < room {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// lld compresses a large section as several frames.
    fn fill_from_zstd(&mut self, mut data: &[u8]) -> io::Result<bool> {
        const BATCH: usize = 128 << 10;
        let mut decoder = FrameDecoder::new();
        while !data.is_empty() {
            decoder.reset(&mut data).map_err(io::Error::other)?;
            // The decoder holds a window of up to 128 MiB back, so its output does not show how far it has come.
            let mut decoded = self.bytes.len();
            while !decoder.is_finished() {
                if decoded >= self.most {
                    return Ok(false);
                }
                decoder
                    .decode_blocks(&mut data, BlockDecodingStrategy::UptoBytes(BATCH))
                    .map_err(io::Error::other)?;
                decoded = decoded.saturating_add(BATCH);
                if !self.fill(&mut decoder)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
