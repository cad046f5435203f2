//! The flags of `elfwright edit`, spelled as patchelf and objcopy spell them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use elfwright::edit::Assignment;
use elfwright::spec::{DynamicFlags, DynamicFlags1};
use glob::Pattern;

use crate::number;

const DYNAMIC: &str = "Dynamic linking";
const SECTIONS: &str = "Sections";
const SYMBOLS: &str = "Symbols";
const NOTES: &str = "Notes and segments";
const STRIPPING: &str = "Stripping";

#[derive(clap::Args)]
#[command(after_help = "\
Whatever the order of the flags, sections are dumped first; then things are removed, changed and added; then the
file is compressed; --set comes last. If any edit fails, nothing is written.")]
pub struct Args {
    /// The file to edit
    pub file: PathBuf,
    /// Write here, and leave FILE as it is; - is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Set one field, as in 'symbol[main].st_bind=STB_WEAK'; nothing follows the change
    #[arg(long, value_name = "RECORD[KEY].FIELD=VALUE")]
    pub set: Vec<Assignment>,

    /// Set the path of the program's loader
    #[arg(long, value_name = "PATH", alias = "interpreter", help_heading = DYNAMIC)]
    pub set_interpreter: Option<OsString>,
    /// Set the name by which programs ask for this library
    #[arg(long, value_name = "NAME", help_heading = DYNAMIC)]
    pub set_soname: Option<OsString>,
    /// Set the run path, as DT_RUNPATH unless the file has only DT_RPATH
    #[arg(long, value_name = "PATHS", conflicts_with = "remove_rpath", help_heading = DYNAMIC)]
    pub set_rpath: Option<OsString>,
    /// Add folders to the end of the run path
    #[arg(long, value_name = "PATHS", help_heading = DYNAMIC)]
    pub add_rpath: Vec<OsString>,
    /// Remove the run path
    #[arg(long, help_heading = DYNAMIC)]
    pub remove_rpath: bool,
    /// Store the run path as DT_RPATH
    #[arg(long, conflicts_with = "force_runpath", help_heading = DYNAMIC)]
    pub force_rpath: bool,
    /// Store the run path as DT_RUNPATH
    #[arg(long, help_heading = DYNAMIC)]
    pub force_runpath: bool,
    /// Need a library, before the others
    #[arg(long, value_name = "LIB", help_heading = DYNAMIC)]
    pub add_needed: Vec<OsString>,
    /// Stop needing a library
    #[arg(long, value_name = "LIB", help_heading = DYNAMIC)]
    pub remove_needed: Vec<OsString>,
    /// Need another library in place of one
    #[arg(long, num_args = 2, value_names = ["LIB", "NEW"], help_heading = DYNAMIC)]
    pub replace_needed: Vec<OsString>,
    /// Set flags such as DF_BIND_NOW or DF_1_NODELETE
    #[arg(long, value_name = "FLAG,...", value_delimiter = ',', value_parser = dynamic_flag, help_heading = DYNAMIC)]
    pub set_dynamic_flag: Vec<(DynamicFlags, DynamicFlags1)>,
    /// Clear such flags
    #[arg(long, value_name = "FLAG,...", value_delimiter = ',', value_parser = dynamic_flag, help_heading = DYNAMIC)]
    pub clear_dynamic_flag: Vec<(DynamicFlags, DynamicFlags1)>,
    /// Keep the loader out of the default folders (DF_1_NODEFLIB)
    #[arg(long, help_heading = DYNAMIC)]
    pub no_default_lib: bool,
    /// Let a dynamic section that has no room leave RELRO, or the address by which the program names it
    #[arg(long, help_heading = DYNAMIC)]
    pub allow_dynamic_move: bool,

    /// Add a section; a name that starts with .note makes it a note section
    #[arg(long, value_name = "NAME=FILE", value_parser = pair(), help_heading = SECTIONS)]
    pub add_section: Vec<Pair>,
    /// Give a section the flags alloc, readonly, code, data, exclude or retain
    #[arg(long, value_name = "NAME=FLAG,...", value_parser = pair(), help_heading = SECTIONS)]
    pub set_section_flags: Vec<Pair>,
    /// Give a section an alignment
    #[arg(long, value_name = "NAME=ALIGN", value_parser = pair(), help_heading = SECTIONS)]
    pub set_section_alignment: Vec<Pair>,
    /// Remove the sections whose names match, but for those that match a !PATTERN
    #[arg(short = 'R', long, value_name = "PATTERN", help_heading = SECTIONS)]
    pub remove_section: Vec<Pattern>,
    /// Rename a section; flags may follow the new name, after commas
    #[arg(long, value_name = "OLD=NEW", value_parser = pair(), help_heading = SECTIONS)]
    pub rename_section: Vec<Pair>,
    /// Replace a section's contents
    #[arg(long, value_name = "NAME=FILE", value_parser = pair(), help_heading = SECTIONS)]
    pub update_section: Vec<Pair>,
    /// Write a section's contents, expanded, to a file
    #[arg(long, value_name = "NAME=FILE", value_parser = pair(), help_heading = SECTIONS)]
    pub dump_section: Vec<Pair>,
    /// Compress the DWARF sections
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "zlib", help_heading = SECTIONS)]
    pub compress_debug_sections: Option<Compression>,
    /// Expand the compressed sections
    #[arg(long, conflicts_with = "compress_debug_sections", help_heading = SECTIONS)]
    pub decompress_debug_sections: bool,
    /// Compress or expand the sections whose names match
    #[arg(long, value_name = "PATTERN=FORMAT", value_parser = compression, help_heading = SECTIONS)]
    pub compress_sections: Vec<(Pattern, Compression)>,

    /// Add a symbol; the flags are local, weak, function, object, indirect-function, hidden and protected
    #[arg(long, value_name = "NAME=[SECTION:]VALUE[,FLAG...]", value_parser = pair(), help_heading = SYMBOLS)]
    pub add_symbol: Vec<Pair>,
    /// Remove a symbol
    #[arg(short = 'N', long, value_name = "NAME", help_heading = SYMBOLS)]
    pub strip_symbol: Vec<OsString>,
    /// Rename a symbol
    #[arg(long, value_name = "OLD=NEW", value_parser = pair(), help_heading = SYMBOLS)]
    pub redefine_sym: Vec<Pair>,
    /// Rename the symbols in a file that has "OLD NEW" on each line
    #[arg(long, value_name = "FILE", help_heading = SYMBOLS)]
    pub redefine_syms: Vec<PathBuf>,
    /// Make a symbol local
    #[arg(short = 'L', long, value_name = "NAME", help_heading = SYMBOLS)]
    pub localize_symbol: Vec<OsString>,
    /// Make a symbol weak
    #[arg(short = 'W', long, value_name = "NAME", help_heading = SYMBOLS)]
    pub weaken_symbol: Vec<OsString>,
    /// Make a symbol global
    #[arg(long, value_name = "NAME", help_heading = SYMBOLS)]
    pub globalize_symbol: Vec<OsString>,
    /// Rename a dynamic symbol
    #[arg(long, value_name = "OLD=NEW", value_parser = pair(), help_heading = SYMBOLS)]
    pub rename_dynamic_symbol: Vec<Pair>,
    /// Rename the dynamic symbols in a file that has "OLD NEW" on each line
    #[arg(long, value_name = "FILE", help_heading = SYMBOLS)]
    pub rename_dynamic_symbols: Vec<PathBuf>,
    /// Let a dynamic symbol have any version
    #[arg(long, value_name = "NAME", help_heading = SYMBOLS)]
    pub clear_symbol_version: Vec<OsString>,

    /// Add a note to a section, which is made if need be
    #[arg(long, value_name = "SECTION:OWNER:TYPE=FILE", value_parser = pair(), help_heading = NOTES)]
    pub add_note: Vec<Pair>,
    /// Remove the notes of a type
    #[arg(long, value_name = "[OWNER/]TYPE", value_parser = note, help_heading = NOTES)]
    pub remove_note: Vec<(Option<String>, u32)>,
    /// Set the build id
    #[arg(long, value_name = "HEX", value_parser = hex, help_heading = NOTES)]
    pub set_build_id: Option<Box<[u8]>>,
    /// Add a segment, as in PT_LOAD:rx:.patch=code.bin
    #[arg(long, value_name = "TYPE:rwx:SECTION[@ADDRESS]=FILE", value_parser = pair(), help_heading = NOTES)]
    pub add_segment: Vec<Pair>,
    /// Remove the segment at an index, or those of a type
    #[arg(long, value_name = "INDEX|TYPE", help_heading = NOTES)]
    pub remove_segment: Vec<String>,
    /// Ask for an executable stack
    #[arg(long, conflicts_with = "clear_execstack", help_heading = NOTES)]
    pub set_execstack: bool,
    /// Ask for a stack that is not executable
    #[arg(long, help_heading = NOTES)]
    pub clear_execstack: bool,

    /// Remove the debug sections
    #[arg(short = 'g', long, help_heading = STRIPPING)]
    pub strip_debug: bool,
    /// Remove the debug sections, and the symbols that no linker or loader needs
    #[arg(short = 'S', short_alias = 's', long, visible_alias = "strip-unneeded", help_heading = STRIPPING)]
    pub strip_all: bool,
    /// Keep only what a separate debug file holds
    #[arg(long, conflicts_with_all = ["strip_debug", "strip_all"], help_heading = STRIPPING)]
    pub only_keep_debug: bool,
    /// Name the separate debug file
    #[arg(long, value_name = "FILE", help_heading = STRIPPING)]
    pub add_gnu_debuglink: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Compression {
    None,
    #[value(alias = "zlib-gabi")]
    Zlib,
    Zstd,
}

/// The two sides of `NAME=VALUE`.
pub type Pair = (OsString, OsString);

fn pair() -> impl TypedValueParser<Value = Pair> {
    OsStringValueParser::new().try_map(|text| {
        let (name, value) = clap_lex::OsStrExt::split_once(&*text, "=").ok_or("an = is missing")?;
        Ok::<_, &str>((name.into(), value.into()))
    })
}

fn dynamic_flag(name: &str) -> Result<(DynamicFlags, DynamicFlags1), &'static str> {
    match (DynamicFlags::from_name(name), DynamicFlags1::from_name(name)) {
        (None, None) => Err("give a flag such as DF_BIND_NOW or DF_1_NODELETE"),
        (flags, flags_1) => Ok((flags.unwrap_or_default(), flags_1.unwrap_or_default())),
    }
}

fn compression(text: &str) -> Result<(Pattern, Compression), String> {
    let (pattern, format) = text.rsplit_once('=').ok_or("an = is missing")?;
    let format =
        clap::ValueEnum::from_str(format, false).map_err(|_| "the formats are zlib, zstd and none")?;
    Ok((Pattern::new(pattern).map_err(|error| error.to_string())?, format))
}

fn note(text: &str) -> Result<(Option<String>, u32), String> {
    let (owner, kind) =
        text.rsplit_once('/').map_or((None, text), |(owner, kind)| (Some(owner.into()), kind));
    Ok((owner, number::parse(kind)?))
}

fn hex(text: &str) -> Result<Box<[u8]>, &'static str> {
    let byte = |pair: &[u8]| {
        let digit = |index: usize| char::from(*pair.get(index)?).to_digit(16);
        Some((digit(0)? << 4 | digit(1)?) as u8)
    };
    let digits = text.strip_prefix("0x").unwrap_or(text).as_bytes();
    digits.chunks(2).map(byte).collect::<Option<_>>().ok_or("give two hex digits for each byte")
}
