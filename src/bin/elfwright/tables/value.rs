//! What a cell of a table holds.

use std::fmt::{self, Display};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use elfwright::Name;
use elfwright::field::{Encoding, FieldInfo, Notation, Symbolic, Vocabulary};
use elfwright::read::Version;
use elfwright::spec::{Machine, RelocationKind, SectionIndex};

use crate::append;
use crate::json::Hex;

/// It prints in full, and so that two values are the same if they print the same.
#[derive(Clone)]
pub enum Value<'a> {
    Nothing,
    Decimal(u64),
    Signed(i64),
    Hex(u64),
    /// A signed number that reads best in hex.
    Addend(i64),
    /// A constant or a set of flags.
    Named(u64, &'static Vocabulary, Machine),
    /// A number whose name depends on more than the machine.
    Labelled(u64, Option<&'static str>),
    Relocation(RelocationKind),
    /// A section's index. It prints as the section's name, if it has one.
    Section(u32, Option<Name<'a>>),
    Name(Name<'a>),
    /// A name that may be mangled, with its version and whether that is the default one.
    Symbol(Name<'a>, Option<(Name<'a>, bool)>),
    /// Words of our own, in which any names are already escaped.
    Text(String),
    Bytes(&'a [u8]),
    List(Vec<Value<'a>>),
    Registers(Vec<(&'static str, u64)>),
}

impl<'a> Value<'a> {
    /// A field of the record in `bytes`, in its own notation.
    #[inline]
    pub fn of_field(
        field: &'static FieldInfo,
        bytes: &'a [u8],
        encoding: Encoding,
        machine: Machine,
    ) -> Self {
        let Ok(raw) = field.get(bytes, encoding) else {
            return field.bytes(bytes, encoding.class()).map_or(Self::Nothing, Self::Bytes);
        };
        match &field.notation {
            Notation::Hex => Self::Hex(raw),
            Notation::Signed => Self::Signed(raw.cast_signed()),
            Notation::Named(vocabulary) => Self::Named(raw, vocabulary, machine),
            _ => Self::Decimal(raw),
        }
    }

    pub fn symbol(name: Name<'a>, version: Option<Version<'a>>) -> Self {
        Self::Symbol(name, version.map(|version| (version.name, version.is_default())))
    }

    /// A section index that may be one of the reserved values.
    pub fn reserved_index(index: SectionIndex, machine: Machine) -> Self {
        Self::Named(index.0.into(), &SectionIndex::NAMES, machine)
    }

    pub fn count(count: usize) -> Self {
        Self::Decimal(count as u64)
    }

    pub fn text(text: impl Display) -> Self {
        Self::Text(text.to_string())
    }

    /// The number that the file stores, if the value is one.
    #[inline]
    pub fn raw(&self) -> Option<u64> {
        match *self {
            Self::Decimal(raw) | Self::Hex(raw) | Self::Named(raw, ..) | Self::Labelled(raw, _) => Some(raw),
            Self::Signed(number) | Self::Addend(number) => Some(number.cast_unsigned()),
            Self::Relocation(kind) => Some(kind.parts()[0].code().0.into()),
            Self::Section(index, _) => Some(index.into()),
            _ => None,
        }
    }

    pub fn symbolic(&self) -> Option<Symbolic> {
        let Self::Named(raw, vocabulary, machine) = *self else { return None };
        Some(vocabulary.symbolic(raw, machine.0))
    }

    /// The value as it prints, with symbols demangled if that is wanted.
    pub fn display(&self, demangle: bool) -> String {
        let mut text = Vec::new();
        self.append_to(&mut text, demangle);
        String::from_utf8(text).expect("names are escaped")
    }

    /// The same, for loops.
    pub fn append_to(&self, line: &mut Vec<u8>, demangle: bool) {
        let mut shown = |value: &dyn Display| write!(line, "{value}").expect("writing to memory");
        match *self {
            Self::Nothing => {}
            Self::Decimal(number) => append::decimal(line, number, 0),
            Self::Signed(number) => shown(&number),
            Self::Addend(number) => {
                line.extend((number < 0).then_some(b'-'));
                append::hex(line, number.unsigned_abs(), 1);
            }
            Self::Hex(number) | Self::Labelled(number, None) => append::hex(line, number, 1),
            Self::Named(raw, vocabulary, machine) => {
                let symbolic = vocabulary.symbolic(raw, machine.0);
                match symbolic.name().filter(|_| !symbolic.is_flags()) {
                    Some(name) => line.extend_from_slice(name.as_bytes()),
                    None => shown(&symbolic),
                }
            }
            Self::Labelled(_, Some(name)) => line.extend_from_slice(name.as_bytes()),
            Self::Relocation(kind) => shown(&kind),
            Self::Section(index, None) => append::decimal(line, index.into(), 0),
            Self::Name(name) | Self::Section(_, Some(name)) => append::name(line, name),
            Self::Symbol(name, version) => {
                let demangled = demangle.then(|| Demangled::of(name)).flatten();
                append::name(line, demangled.as_ref().map_or(name, Demangled::name));
                if let Some((version, is_default)) = version {
                    line.extend_from_slice(if is_default { b"@@" } else { b"@" });
                    append::name(line, version);
                }
            }
            Self::Text(ref text) => line.extend_from_slice(text.as_bytes()),
            Self::Bytes(bytes) => shown(&Hex(bytes)),
            Self::List(ref items) => spaced(line, items, |line, item| item.append_to(line, demangle)),
            Self::Registers(ref registers) => spaced(line, registers, |line, &(name, value)| {
                line.extend(name.bytes().chain([b'=']));
                append::hex(line, value, 1);
            }),
        }
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nothing, Into::into)
    }
}

impl<'a> From<Name<'a>> for Value<'a> {
    fn from(name: Name<'a>) -> Self {
        Self::Name(name)
    }
}

fn spaced<T>(line: &mut Vec<u8>, items: &[T], append: impl Fn(&mut Vec<u8>, &T)) {
    for (index, item) in items.iter().enumerate() {
        line.extend((index != 0).then_some(b' '));
        append(line, item);
    }
}

/// A Rust or C++ symbol as its source spells it.
pub struct Demangled {
    text: String,
    limit: usize,
}

/// How many names have proved too long to demangle. No budget sees that work, since its text is thrown away.
static OVERFLOWS: AtomicUsize = AtomicUsize::new(0);

impl Demangled {
    /// Back references let a short name stand for a text of any length. Past this it stays mangled.
    const LIMIT: usize = 64 << 10;
    /// After this many have passed the limit, a name may grow only by [`Self::WARY_GROWTH`].
    const PATIENCE: usize = 256;
    const WARY_GROWTH: usize = 16;

    pub fn of(name: Name<'_>) -> Option<Self> {
        // Other names can parse by accident: `i` is C++ for `int`.
        let mangled = name.to_str().filter(|name| name.starts_with("_Z") || name.starts_with("_R"))?;
        let (mangled, version) = mangled.split_at(mangled.find('@').unwrap_or(mangled.len()));
        let is_wary = OVERFLOWS.load(Ordering::Relaxed) >= Self::PATIENCE;
        let limit = if is_wary {
            mangled.len().saturating_mul(Self::WARY_GROWTH).min(Self::LIMIT)
        } else {
            Self::LIMIT
        };
        let mut text = Self { text: String::new(), limit };
        match rustc_demangle::try_demangle(mangled) {
            Ok(rust) => fmt::write(&mut text, format_args!("{rust:#}")),
            Err(_) => {
                cpp_demangle::Symbol::new(mangled).ok()?.structured_demangle(&mut text, &Default::default())
            }
        }
        .ok()?;
        text.text += version;
        Some(text)
    }

    pub fn name(&self) -> Name<'_> {
        Name::new(self.text.as_bytes())
    }
}

impl fmt::Write for Demangled {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() <= self.limit {
            return Ok(());
        }
        OVERFLOWS.fetch_add(1, Ordering::Relaxed);
        Err(fmt::Error)
    }
}
