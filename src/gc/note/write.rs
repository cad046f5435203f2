//! Writing the note.

use alloc::vec::Vec;

use crate::field::{Class, Record};
use crate::gc::attach::{Placed, add_companion, canonical, in_order, refer_to_code};
use crate::gc::{Base, FramePointer, Location, Root, Safepoint, Safepoints};
use crate::spec::gc::*;
use crate::target::Target;
use crate::unwind::exception_table::distance::relaxing_pair;
use crate::write::emit::{append_sleb, append_uleb};
use crate::write::{ErrorKind, Note, Object, Reference, Result, Section};

impl Safepoints {
    /// Writes the safepoints into `object` as notes: one for each section of code, and in its group.
    ///
    /// They are loaded with the program and need no dynamic relocations, and linkers keep them right.
    pub fn attach(&self, object: &mut Object<'_>) -> Result<()> {
        let (target, functions) = (*object.target(), self.place(object)?);
        let (form, reference) = form_for(&target)?;
        let encode = |functions: &[Placed]| {
            let mut descriptor = Descriptor::new(form, &target, functions[0].start);
            for function in functions {
                descriptor.function(function).map_err(|cause| function.error(object, cause))?;
            }
            Ok((functions[0].section, descriptor))
        };
        let notes: Vec<_> =
            functions.chunk_by(|a, b| a.section == b.section).map(encode).collect::<Result<_>>()?;

        let kind = NoteType { form: form.into(), version: NOTE_VERSION, magic: NOTE_MAGIC }.into();
        for (code, descriptor) in notes {
            let section = add_companion(object, Section::notes(NOTE_SECTION), code)?;
            let start = object.add_note(section, Note::new(NOTE_OWNER, kind, &descriptor.bytes))?;
            for (position, offset) in descriptor.addresses {
                refer_to_code(object, start.at(position as u64), reference, (code, offset))?;
            }
        }
        Ok(())
    }
}

fn form_for(target: &Target) -> Result<(NoteForm, Reference), ErrorKind> {
    let has = |reference| !target.steps(reference).is_empty();
    if relaxing_pair(target).is_some() {
        Ok((NoteForm::Relaxable, Reference::PcRelative32))
    } else if target.pointer_size() == 8 && has(Reference::PcRelative64) {
        // Linkers put notes at the start of the image, wherever its code is told to go.
        Ok((NoteForm::Far, Reference::PcRelative64))
    } else if has(Reference::PcRelative32) {
        Ok((NoteForm::Near, Reference::PcRelative32))
    } else {
        Err(ErrorKind::Invalid("safepoint notes need a PC-relative relocation, and the target has none"))
    }
}

/// The descriptor of one note.
struct Descriptor {
    bytes: Vec<u8>,
    /// The position of each field that the linker fills in, and the offset in the code that it stands for.
    addresses: Vec<(usize, u64)>,
    form: NoteForm,
    word: i64,
    /// Where the last function ended.
    reached: u64,
}

impl Descriptor {
    fn new(form: NoteForm, target: &Target, start: u64) -> Self {
        let word = target.pointer_size().cast_signed();
        let mut descriptor = Self { bytes: Vec::new(), addresses: Vec::new(), form, word, reached: start };
        match form {
            NoteForm::Near => descriptor.relocated::<NearAddress>(start),
            NoteForm::Far => descriptor.relocated::<FarAddress>(start),
            NoteForm::Relaxable => {}
        }
        descriptor
    }

    fn number(&mut self, number: impl Into<u64>) {
        append_uleb(&mut self.bytes, number.into());
    }

    fn offset(&mut self, offset: i32) {
        append_sleb(&mut self.bytes, offset.into());
    }

    fn relocated<R: Record>(&mut self, offset: u64) {
        self.addresses.push((self.bytes.len(), offset));
        self.bytes.resize(self.bytes.len() + R::SIZES[0], 0);
    }

    fn address(&mut self, offset: u64, earlier: u64) {
        match self.form {
            NoteForm::Relaxable => self.relocated::<NearAddress>(offset),
            _ => self.number(offset - earlier),
        }
    }

    fn function(&mut self, &Placed { start, end, frame, .. }: &Placed<'_>) -> Result<(), ErrorKind> {
        let layout = frame.layout;
        if layout.base == Base::Unknown {
            return Err(ErrorKind::Invalid("a safepoint note must say what the frame's slots count from"));
        }
        let safepoints = in_order(frame);
        let lowest = safepoints.iter().flat_map(|safepoint| &safepoint.roots).filter_map(plain_slot).min();
        let lowest = lowest.unwrap_or(0);

        self.address(start, self.reached);
        self.address(end, start);
        self.number(FrameFlags {
            counts_from_frame_pointer: layout.base == Base::FramePointer,
            has_record: layout.frame_pointer != FramePointer::Omitted,
            is_record_inside: matches!(layout.frame_pointer, FramePointer::Inside(_)),
            has_saves: frame.saves.is_some(),
            arity: layout.arity.into(),
        });
        if let FramePointer::Inside(distance) = layout.frame_pointer {
            self.number(distance);
        }
        self.number(layout.size.map_or(0, |size| u64::from(size) + 1));
        self.offset(lowest);
        if let Some(saves) = &frame.saves {
            self.counted(|this| {
                for save in saves {
                    this.number(save.register.0);
                    this.offset(save.offset);
                }
                Ok(())
            })?;
        }
        self.reached = end;
        self.counted(|this| {
            let mut earlier = start;
            safepoints.iter().try_for_each(|safepoint| {
                let address = start + u64::from(safepoint.offset);
                this.address(address, core::mem::replace(&mut earlier, address));
                this.safepoint(safepoint, start, lowest)
            })
        })
    }

    /// Writes what `write` does, behind its size in bytes.
    fn counted(&mut self, write: impl FnOnce(&mut Self) -> Result<(), ErrorKind>) -> Result<(), ErrorKind> {
        let (start, first_address) = (self.bytes.len(), self.addresses.len());
        write(self)?;
        let end = self.bytes.len();
        self.number((end - start) as u64);
        let width = self.bytes.len() - end;
        self.bytes[start..].rotate_right(width);
        self.addresses[first_address..].iter_mut().for_each(|(position, _)| *position += width);
        Ok(())
    }

    fn safepoint(&mut self, safepoint: &Safepoint, start: u64, lowest: i32) -> Result<(), ErrorKind> {
        let roots = canonical(&safepoint.roots)?;
        let bitmap = self.bitmap(&roots, lowest);
        self.number(SafepointShape {
            has_handler: safepoint.handler.is_some(),
            has_pushed: safepoint.pushed != 0,
            has_list: bitmap.is_none(),
            roots: bitmap.unwrap_or(roots.len() as u64),
        });
        if let Some(handler) = safepoint.handler {
            self.address(start + u64::from(handler), start);
        }
        if safepoint.pushed != 0 {
            self.number(safepoint.pushed);
        }
        for root in roots.iter().filter(|_| bitmap.is_none()) {
            self.location(root.location, root.base.is_some());
            root.base.into_iter().for_each(|base| self.location(base, false));
        }
        Ok(())
    }

    /// The roots as a bit for each word from `lowest`, if that can express them.
    fn bitmap(&self, roots: &[Root], lowest: i32) -> Option<u64> {
        let bits = SafepointShape::ROOTS.slot(Class::Elf64).width() as i64;
        roots.iter().try_fold(0, |bitmap, root| {
            let distance = i64::from(plain_slot(root)?) - i64::from(lowest);
            let bit = distance >> self.word.trailing_zeros();
            (bit * self.word == distance && (0..bits).contains(&bit)).then(|| bitmap | 1 << bit)
        })
    }

    fn location(&mut self, location: Location, is_derived: bool) {
        let (register, offset) = match location {
            Location::Slot(offset) => (None, Some(offset)),
            Location::Register(register) => (Some(register), None),
            Location::Memory(register, offset) => (Some(register), Some(offset)),
        };
        let register = register.map_or(0, |register| u64::from(register.0) + 1);
        self.number(RootTag { is_derived, is_in_memory: offset.is_some(), register });
        offset.into_iter().for_each(|offset| self.offset(offset));
    }
}

fn plain_slot(root: &Root) -> Option<i32> {
    match *root {
        Root { location: Location::Slot(offset), base: None } => Some(offset),
        _ => None,
    }
}
