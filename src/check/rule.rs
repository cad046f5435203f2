//! The rules, each with its name and what it demands.

use core::fmt;
use core::str::FromStr;

use crate::error::{Error, ErrorKind};

macro_rules! rules {
    ($(#[doc = $demand:literal] $rule:ident = $name:literal,)*) => {
        /// Something that linkers or loaders rely on. It prints as its name, and parses from it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $demand] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            /// Its name, such as `"symbol-order"`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }

            /// What it demands, in a sentence.
            pub const fn demand(self) -> &'static str {
                match self {
                    $(Self::$rule => $demand.trim_ascii(),)*
                }
            }
        }
    };
}

rules! {
    /// The file header has the format's version and sizes, and leads to the tables that its kind needs.
    Header = "header",
    /// Counts and indices from 65,280 on are stored in section 0 and in `SHT_SYMTAB_SHNDX`.
    ExtendedNumbering = "extended-numbering",
    /// `e_flags` names an ABI that the machine's toolchains link with.
    AbiFlags = "abi-flags",
    /// Code does not get an executable stack by default.
    ExecutableStack = "executable-stack",
    /// Every table lies within the file and the address space, and can be read.
    Bounds = "bounds",
    /// No two sections or header tables share a byte.
    Overlap = "overlap",
    /// Alignments are powers of two, and are kept.
    Alignment = "alignment",
    /// A table states its records' size, and holds a whole number of them.
    EntrySize = "entry-size",
    /// Names lie within string tables, which start and end with a NUL.
    Strings = "strings",
    /// `sh_link` and `sh_info` name sections of the right kind.
    SectionLink = "section-link",
    /// A section with `SHF_LINK_ORDER` names the section that it follows.
    LinkOrder = "link-order",
    /// A section's flags agree with each other and with its contents.
    SectionFlags = "section-flags",
    /// Groups hold exactly the sections with `SHF_GROUP`, and those sections' relocations.
    Group = "group",
    /// Notes are whole.
    Note = "note",
    /// The null symbol comes first, then the locals, and `sh_info` counts them.
    SymbolOrder = "symbol-order",
    /// A symbol's binding is a known one, and suits its type.
    SymbolBinding = "symbol-binding",
    /// A symbol's section exists and holds it.
    SymbolSection = "symbol-section",
    /// A local symbol is defined.
    UndefinedLocal = "undefined-local",
    /// An object defines a global symbol once.
    DuplicateSymbol = "duplicate-symbol",
    /// Thread-local symbols, sections, segments and relocations go together.
    ThreadLocal = "thread-local",
    /// A relocation's type is one of its machine's, and of its kind of file.
    RelocationType = "relocation-type",
    /// A relocation's place is within its section, or in loaded memory.
    RelocationPlace = "relocation-place",
    /// A relocation's symbol exists.
    RelocationSymbol = "relocation-symbol",
    /// A reference into a section that linkers merge stays within it.
    RelocationAddend = "relocation-addend",
    /// The loader is not asked to write to read-only memory without `DT_TEXTREL`.
    TextRelocation = "text-relocation",
    /// `.eh_frame` is whole and position-independent, and its index is sorted.
    Unwind = "unwind",
    /// Loadable segments ascend without overlap, and those that must be single or early are.
    SegmentOrder = "segment-order",
    /// What must be in memory is loaded, from the right bytes and with the right permissions.
    Mapping = "mapping",
    /// A program starts in executable memory, and names its loader with a string.
    Entry = "entry",
    /// Dynamic entries end in `DT_NULL`, come with their companions and agree with the sections.
    Dynamic = "dynamic",
    /// Hash tables have valid parameters, and find every exported symbol.
    HashTable = "hash-table",
    /// Symbol versions are defined or needed once, with the right hashes and counts.
    Version = "version",
    /// Names and tables do not share so many bytes that checking them would take time out of proportion to the file.
    Limit = "limit",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let rule = Self::ALL.iter().find(|rule| rule.name() == name);
        rule.copied().ok_or(ErrorKind::WrongFormat { expected: "the name of a rule" }.into())
    }
}
