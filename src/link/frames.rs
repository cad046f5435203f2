//! The index of the unwind tables.

use super::image::Rest;
use super::linker::Linker;
use super::sections::{Contents, Table};
use super::{Error, Result};
use crate::spec::unwind::{EH_FRAME, EH_FRAME_HDR, EH_FRAME_TERMINATOR};
use crate::spec::*;
use crate::unwind::{self, EhFrame};

fn blame(cause: crate::Error) -> Error {
    crate::write::Error::section(EH_FRAME.as_bytes(), cause).into()
}

impl Linker<'_> {
    pub(super) fn add_frame_index(&mut self) -> Result<()> {
        let Some(frames) = self.sections.find_kept(EH_FRAME) else { return Ok(()) };
        let mut count = 0;
        for &input in &self.sections.outputs[frames].inputs {
            if let Contents::Section { view, .. } = self.sections.inputs[input].contents {
                if view.pieces().next().is_none() && view.size() > 0 {
                    return Err(Error::section(EH_FRAME.as_bytes(), "it has no contents"));
                }
                count +=
                    EhFrame::new(&view.contents()?, 0, self.target.encoding).fde_count().map_err(blame)?;
            }
        }
        self.sections.add_input(Some(frames), Contents::Bytes(EH_FRAME_TERMINATOR.into()), 4);
        let header = &mut self.sections.outputs[frames].header;
        header.addralign = header.addralign.max(self.target.pointer_size());

        let header = Shdr { kind: SHT_PROGBITS, flags: SHF_ALLOC, addralign: 4, ..Shdr::default() };
        let index = self.add_section(EH_FRAME_HDR, header, Contents::Zeros(unwind::index_size(count)));
        self.sections.tables.insert(Table::FrameIndex, index);
        Ok(())
    }

    /// Builds the index from the frame entries in the relocated `file`.
    pub(super) fn write_frame_index(&self, file: Rest<'_>, bytes: &mut [u8]) -> Result<()> {
        let tables = (self.sections.find(EH_FRAME), self.sections.table(Table::FrameIndex));
        let (Some(frames), Some(index)) = tables else { return Ok(()) };
        let Shdr { offset, size, addr, .. } = self.sections.outputs[frames].header;
        let frames = EhFrame::new(&file.at(offset)[..size as usize], addr, self.target.encoding);
        frames.write_index(index.address, bytes).map_err(blame)
    }
}
