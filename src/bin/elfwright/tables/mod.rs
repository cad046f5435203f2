//! A file as a list of tables, which `dump` prints, `diff` compares and `explain` searches.
//!
//! A table's columns come from its record's reflection. A topic only adds what a record does not hold by
//! itself, such as the name that an offset stands for.

mod archive;
mod contents;
mod core_file;
mod dynamic;
mod file;
mod headers;
mod notes;
mod symbols;
mod table;
mod value;

pub use self::archive::{index as archive_index, members as archive_members};
pub use self::contents::{hex_dump, plain_records, string_dump};
pub use self::file::File;
pub use self::table::{Column, Layout, Row, Table, Uses};
pub use self::value::{Demangled, Value};

/// Declares the topics, and a flag that chooses each.
macro_rules! topics {
    ($($(#[$meta:meta])* $flag:ident => $tables:path,)*) => {
        #[derive(clap::Args, Clone, Copy, Default)]
        #[command(next_help_heading = "Tables (all, if none is chosen)")]
        pub struct Topics {
            $($(#[$meta])* #[arg(long)] $flag: bool,)*
        }

        impl Topics {
            pub const ALL: Self = Self { $($flag: true),* };

            pub fn is_empty(&self) -> bool {
                !($(self.$flag)||*)
            }

            /// The tables of the chosen topics. One that cannot be found holds its error as its only row.
            ///
            /// An object can have a table for each function, so they are made as they are reached.
            pub fn tables<'a>(&self, file: &'a File<'a>) -> impl Iterator<Item = Table<'a>> + use<'a> {
                let mut topics: Vec<Box<dyn Iterator<Item = Table<'a>>>> = Vec::new();
                $(if self.$flag { topics.push(Box::new($tables(file).into_iter())) })*
                topics.into_iter().flatten()
            }
        }
    };
}

topics! {
    /// The file header
    header => headers::header,
    /// The loader, needed libraries, run paths, build id and debug links
    summary => headers::summary,
    /// The section headers, and those of compressed sections
    #[arg(short = 'S')]
    sections => headers::sections,
    /// The program headers
    #[arg(short = 'l')]
    segments => headers::segments,
    /// The section groups
    #[arg(short = 'g')]
    groups => headers::groups,
    /// The dynamic entries
    #[arg(short = 'd')]
    dynamic => dynamic::entries,
    /// Both symbol tables
    #[arg(short = 's')]
    symbols => symbols::symbols,
    /// The relocations, with packed ones expanded
    #[arg(short = 'r')]
    relocations => symbols::relocations,
    /// The versions that are defined and needed
    versions => dynamic::versions,
    /// The parameters of the hash tables
    hash => dynamic::hash_tables,
    /// The notes
    #[arg(short = 'n')]
    notes => notes::notes,
    /// The GNU properties
    properties => notes::properties,
    /// The build attributes
    #[arg(short = 'A')]
    attributes => notes::attributes,
    /// A core file's process, signal, threads, auxiliary vector and mapped files
    core => core_file::tables,
}
