//! Writing `.note.gc`.

use alloc::vec::Vec;

use crate::field::{Encoding, Record};
use crate::gc::attach::{add_companion, canonical, refer_to_code};
use crate::gc::{Frame, Location, Root, Safepoints};
use crate::spec::gc::*;
use crate::write::{ErrorKind, Object, Reference, Result, Section};

impl Safepoints {
    /// Writes the safepoints into `object` as `.note.gc`, byte for byte as LLVM would, but with a section for each
    /// section of code so that linkers keep the right records.
    ///
    /// The format holds one set of stack slots for each function. Roots that differ between safepoints,
    /// registers, derived pointers, handlers and pushed bytes are errors. It does not record what the slots count
    /// from, or how the frame saves registers.
    pub fn attach_note_gc(&self, object: &mut Object<'_>) -> Result<()> {
        let (encoding, word) = (object.target().encoding, object.target().pointer_size());
        let mut functions = self.place(object)?;
        functions.sort_by_key(|function| (function.section, function.order));
        let mut records = Vec::with_capacity(functions.len());
        for function in &functions {
            records.push(encode(function.frame, encoding).map_err(|cause| function.error(object, cause))?);
        }

        let mut records = records.into_iter();
        for functions in functions.chunk_by(|a, b| a.section == b.section) {
            let section =
                add_companion(object, Section::new(ERLANG_SECTION).align(word), functions[0].section)?;
            for (function, record) in functions.iter().zip(&mut records) {
                let mut field = object.append(section, record, word)?.at(ErlangCount::SIZES[0] as u64);
                for safepoint in &function.frame.safepoints {
                    let address = (function.section, function.start + u64::from(safepoint.offset));
                    refer_to_code(object, field, Reference::Absolute32, address)?;
                    field = field.at(ErlangAddress::SIZES[0] as u64);
                }
            }
        }
        Ok(())
    }
}

fn encode(frame: &Frame, encoding: Encoding) -> Result<Vec<u8>, ErrorKind> {
    let word = encoding.class().word_size() as u32;
    let size = match frame.layout.size {
        None => ERLANG_DYNAMIC_FRAME,
        Some(size) if size % word != 0 => {
            return Err(ErrorKind::Invalid(".note.gc counts a frame in whole words"));
        }
        Some(size) if u64::from(size / word) < ERLANG_DYNAMIC_FRAME => (size / word).into(),
        Some(_) => return Err(ErrorKind::TooLarge(".note.gc holds a frame of up to 65,534 words")),
    };
    let roots = shared_roots(frame)?;

    let mut bytes = Vec::new();
    ErlangCount { count: frame.safepoints.len() as u64 }.append_to(&mut bytes, encoding)?;
    bytes.resize(bytes.len() + frame.safepoints.len() * ErlangAddress::SIZES[0], 0);
    ErlangFrame { size, arity: frame.layout.arity, roots: roots.len() as u64 }
        .append_to(&mut bytes, encoding)?;
    for root in roots {
        ErlangRoot { slot: slot(root, word.cast_signed())? }.append_to(&mut bytes, encoding)?;
    }
    Ok(bytes)
}

/// The roots of the first safepoint in their own order, if every safepoint has the same.
fn shared_roots(frame: &Frame) -> Result<Vec<Root>, ErrorKind> {
    let Some(first) = frame.safepoints.first() else { return Ok(Vec::new()) };
    let set = canonical(&first.roots)?;
    for safepoint in &frame.safepoints {
        if safepoint.handler.is_some() {
            return Err(ErrorKind::Invalid(".note.gc cannot hold a handler: put it in an exception table"));
        } else if safepoint.pushed != 0 {
            return Err(ErrorKind::Invalid(".note.gc cannot hold the bytes pushed for one call"));
        } else if canonical(&safepoint.roots)? != set {
            return Err(ErrorKind::Invalid(".note.gc cannot hold roots that differ between safepoints"));
        }
    }
    // A collector that met a slot twice would move its object twice.
    let mut seen = alloc::collections::BTreeSet::new();
    Ok(first.roots.iter().copied().filter(|root| seen.insert(root.location)).collect())
}

fn slot(root: Root, word: i32) -> Result<i32, ErrorKind> {
    Err(ErrorKind::Invalid(match root.location {
        location if root.base.is_some_and(|base| base != location) => {
            ".note.gc cannot hold a derived pointer"
        }
        Location::Slot(offset) if offset % word == 0 => return Ok(offset / word),
        Location::Slot(_) => ".note.gc cannot hold a slot that is not at a whole word",
        Location::Register(_) => ".note.gc cannot hold a root in a register",
        Location::Memory(..) => ".note.gc cannot hold a root that does not count from the frame's base",
    }))
}
