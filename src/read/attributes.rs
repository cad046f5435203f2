//! Build attributes: what a file needs of its processor and ABI.

use core::fmt;

use super::cursor::{Cursor, flatten, until_error};
use super::{Elf, Section};
use crate::error::{ErrorKind, Result};
use crate::field::Name;
use crate::spec::attributes::*;
use crate::spec::*;

/// A build attribute of ARM, AArch64, RISC-V or GNU.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attribute<'a> {
    /// Who defines its tag, such as `aeabi`.
    pub vendor: Name<'a>,
    /// What it holds for.
    pub scope: Scope<'a>,
    /// What it says.
    pub tag: u64,
    /// The tag's name, such as `Tag_CPU_arch`.
    pub name: Option<&'static str>,
    /// Its value.
    pub value: AttributeValue<'a>,
    /// Its file offset.
    pub offset: u64,
}

/// The value of an [`Attribute`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeValue<'a> {
    /// A number.
    Number(u64),
    /// A string.
    Text(Name<'a>),
    /// The flag and vendor of `Tag_compatibility`.
    NumberAndText(u64, Name<'a>),
    /// All the data of a vendor whose rules are private. The tag is 0.
    Opaque(&'a [u8]),
}

impl fmt::Display for AttributeValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::NumberAndText(number, text) => write!(f, "{number}, {text}"),
            Self::Opaque(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
        }
    }
}

/// What an [`Attribute`] holds for.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// [`TAG_FILE`], [`TAG_SECTION`] or [`TAG_SYMBOL`].
    pub tag: u64,
    indices: Cursor<'a>,
}

impl<'a> Scope<'a> {
    /// The indices of the sections or symbols. The file's scope has none.
    pub fn indices(&self) -> impl Iterator<Item = u64> + use<'a> {
        self.indices.items(Cursor::uleb).flatten().take_while(|&index| index != 0)
    }
}

impl<'a> Elf<'a> {
    /// The build attributes. An error ends only the section that it is in.
    pub fn attributes(&self) -> impl Iterator<Item = Result<Attribute<'a>>> + use<'a> {
        let machine = self.machine();
        let lacks_sections = self.sections().is_ok_and(|sections| sections.is_empty());
        let segments = self.segments().into_iter().filter(move |_| lacks_sections && machine == EM_RISCV);
        let segment = segments.filter_map(|segments| segments.with_contents(PT_RISCV_ATTRIBUTES));
        let in_segment = segment.flat_map(move |segment| Walk::over(segment.cursor(), machine, false));
        let sections = self.walk_sections(move |kind| holds_attributes(kind, machine));
        sections.flat_map(|section| flatten(section.map(|section| section.attributes()))).chain(in_segment)
    }
}

impl<'a> Section<'a> {
    /// Its contents as build attributes.
    pub fn attributes(&self) -> impl Iterator<Item = Result<Attribute<'a>>> + use<'a> {
        let machine = self.elf().machine();
        let checked = self.expect(holds_attributes(self.kind, machine), "a section of attributes");
        let is_aarch64 = machine == EM_AARCH64 && self.kind == SHT_AARCH64_ATTRIBUTES;
        Walk::over(checked.and_then(|()| self.cursor()), machine, is_aarch64)
    }
}

/// What is left at each level of a section.
#[derive(Clone, Copy)]
struct Walk<'a> {
    subsections: Cursor<'a>,
    groups: Cursor<'a>,
    attributes: Cursor<'a>,
    vendor: Name<'a>,
    scope: Scope<'a>,
    /// The form of all values, which an AArch64 subsection states.
    form: Option<ValueForm>,
    machine: Machine,
    is_aarch64: bool,
}

impl<'a> Walk<'a> {
    fn over(
        contents: Result<Cursor<'a>>,
        machine: Machine,
        is_aarch64: bool,
    ) -> impl Iterator<Item = Result<Attribute<'a>>> {
        let walk = contents.and_then(|mut subsections| {
            let (start, none) = (subsections, subsections.take(0)?);
            let version = if start.is_empty() { FORMAT_VERSION } else { subsections.u8()? };
            if version != FORMAT_VERSION {
                return Err(
                    start.error(ErrorKind::Unsupported { what: "format version", value: version.into() })
                );
            }
            let (vendor, scope) = (Name::default(), Scope { tag: TAG_FILE, indices: none });
            Ok(Self {
                subsections,
                groups: none,
                attributes: none,
                vendor,
                scope,
                form: None,
                machine,
                is_aarch64,
            })
        });
        let attributes = flatten(walk.map(|mut walk| until_error(move || walk.next())));
        attributes.map(|attribute| attribute.map_err(|error| error.in_record("attribute")))
    }

    fn next(&mut self) -> Result<Option<Attribute<'a>>> {
        while self.attributes.is_empty() {
            if !self.groups.is_empty() {
                self.enter_group()?;
            } else if !self.subsections.is_empty() {
                self.enter_subsection()?;
            } else {
                return Ok(None);
            }
        }
        let (Self { vendor, scope, .. }, rest) = (*self, &mut self.attributes);
        let (offset, all) = (rest.offset, rest.rest);
        let is_public = self.form.or(value_form(&vendor, 0)).is_some();
        let tag = if is_public { rest.uleb()? } else { 0 };
        let value = match self.form.or(value_form(&vendor, tag)) {
            Some(ValueForm::Number) => AttributeValue::Number(rest.uleb()?),
            Some(ValueForm::Text) => AttributeValue::Text(rest.name()?),
            Some(ValueForm::NumberAndText) => AttributeValue::NumberAndText(rest.uleb()?, rest.name()?),
            None => rest.take(rest.len()).map(|_| AttributeValue::Opaque(all))?,
        };
        Ok(Some(Attribute { vendor, scope, tag, name: tag_name(&vendor, self.machine, tag), value, offset }))
    }

    fn enter_subsection(&mut self) -> Result<()> {
        let mut body = take_counted(self.subsections.offset, &mut self.subsections)?;
        self.vendor = body.name()?;
        self.scope = Scope { tag: TAG_FILE, indices: body.take(0)? };
        if self.is_aarch64 {
            self.form = Some(match (body, body.record::<SubsectionHeader>()?.parameter_type) {
                (_, 0) => ValueForm::Number,
                (_, 1) => ValueForm::Text,
                (place, value) => {
                    return Err(
                        place.error(ErrorKind::Unsupported { what: "parameter type", value: value.into() })
                    );
                }
            });
        }
        let has_groups = !self.is_aarch64 && value_form(&self.vendor, 0).is_some();
        *(if has_groups { &mut self.groups } else { &mut self.attributes }) = body;
        Ok(())
    }

    fn enter_group(&mut self) -> Result<()> {
        let (start, tag) = (self.groups, self.groups.uleb()?);
        let mut body = take_counted(start.offset, &mut self.groups)?;
        let mut indices = body;
        match tag {
            TAG_FILE => {}
            TAG_SECTION | TAG_SYMBOL => while body.uleb()? != 0 {},
            value => return Err(start.error(ErrorKind::BadValue { value, expected: "a scope" })),
        }
        self.scope = Scope { tag, indices: indices.take(indices.len() - body.len())? };
        self.attributes = body;
        Ok(())
    }
}

/// Reads a length that counts from the file offset `start`, and splits off the rest of what it covers.
fn take_counted<'a>(start: u64, rest: &mut Cursor<'a>) -> Result<Cursor<'a>> {
    let (place, value) = (*rest, u64::from(rest.u32()?));
    let size = value.checked_sub(rest.offset.wrapping_sub(start));
    rest.take(size.ok_or_else(|| {
        place.error(ErrorKind::BadValue { value, expected: "a length that covers its header" })
    })?)
}
