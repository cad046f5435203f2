//! Finding the section and offset of a place.

use super::id::Base;
use super::symbol::Subject;
use super::{Error, ErrorKind, Location, Object, Place, Result, SectionId};
use crate::spec::*;

impl Object<'_> {
    /// The section that holds a place, and the place's offset there. A function's places are in its code, even
    /// where its symbol names a descriptor or has the Thumb bit set.
    pub fn locate(&self, place: Place) -> Result<(SectionId, u64)> {
        self.locate_span(place, 0).map_err(|kind| match place.base {
            Base::Symbol(symbol) => self.symbol_error(Subject::Declared(symbol), kind),
            Base::Section(_) => Error::section(self.base_name(place), kind),
        })
    }

    /// Locates `size` bytes, which must lie within their symbol if it has a size, and within their section.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn locate_span(&self, place: Place, size: u64) -> Result<(SectionId, u64), ErrorKind> {
        let (section, start, room) = match place.base {
            Base::Section(section) => (section, 0, self.section_entry(section)?.size),
            Base::Symbol(id) => {
                let symbol = self.symbols.get(id)?;
                let Location::Section(section) = symbol.location else {
                    return Err(ErrorKind::Invalid(
                        "a place must be in a symbol that is defined in a section",
                    ));
                };
                let (section, start) = match self.target.machine {
                    EM_ARM | EM_PPC64 => self.entry_point(id, section),
                    _ => (section, symbol.value),
                };
                let Some(rest) = self.sections[section.index()].size.checked_sub(start) else {
                    return Err(ErrorKind::Invalid("the symbol lies outside its section"));
                };
                (section, start, if symbol.size == 0 { rest } else { symbol.size.min(rest) })
            }
        };
        match place.offset.saturating_add(size) {
            end if end <= room => Ok((section, start + place.offset)),
            end => Err(ErrorKind::OutOfBounds { end, size: room }),
        }
    }

    /// A function's alias is called as the function is: through its descriptor, or as Thumb code.
    pub(super) fn value_at(&self, place: Place, kind: SymbolKind) -> Result<(Location, u64), ErrorKind> {
        let (section, offset) = self.locate_span(place, 0)?;
        let is_function = matches!(kind, STT_FUNC | STT_GNU_IFUNC);
        Ok(match place.base {
            Base::Symbol(id) if is_function && place.offset == 0 && self.entry_points.contains_key(&id) => {
                let aliased = self.symbols.get(id)?;
                (aliased.location, aliased.value)
            }
            _ if is_function && self.target.machine == EM_ARM && self.is_in_thumb(place) => {
                (Location::Section(section), offset | 1)
            }
            _ => (Location::Section(section), offset),
        })
    }

    /// The name of the symbol or section that a place is in.
    pub(super) fn base_name(&self, place: Place) -> &[u8] {
        let name = match place.base {
            Base::Symbol(id) => self.symbols.get(id).map(|symbol| symbol.name),
            Base::Section(id) => self.section_entry(id).map(|section| section.name),
        };
        self.strings.get(name.unwrap_or(0)).as_bytes()
    }
}
