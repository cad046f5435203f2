//! `elfwright link`: one object to a program or library.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use elfwright::Object;
use elfwright::link::{BuildId, Error, Executable, Segment, SharedLibrary, Strip};
use elfwright::read::Elf;
use elfwright::spec::{ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD};

use crate::input::{InFile, Input};
use crate::number;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The relocatable object
    object: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Make a shared library
    #[arg(long, conflicts_with_all = ["is_static", "entry", "pie", "base", "segment", "interpreter", "export_all"])]
    shared: bool,
    /// Make a program that needs no loader and no library
    #[arg(long = "static", conflicts_with_all = ["needed", "pie", "interpreter"])]
    is_static: bool,
    /// Import from this library: a soname such as libc.so.6, or a path
    #[arg(long, value_name = "LIB")]
    needed: Vec<PathBuf>,
    /// Start at this symbol, with no start-up code
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<OsString>,
    /// The name by which programs will ask for the library
    #[arg(long, value_name = "NAME", requires = "shared")]
    soname: Option<OsString>,

    /// Look for libraries in this folder first
    #[arg(short = 'L', long, value_name = "DIR", help_heading = "Libraries")]
    library_path: Vec<PathBuf>,
    /// Look for the system's library folders under this one
    #[arg(long, value_name = "DIR", help_heading = "Libraries")]
    sysroot: Option<PathBuf>,
    /// Have the loader look for libraries in this folder
    #[arg(long, value_name = "DIR", help_heading = "Libraries")]
    rpath: Vec<OsString>,
    /// Import only from the libraries that --needed names
    #[arg(long, help_heading = "Libraries")]
    no_default_libraries: bool,
    /// The loader, in place of glibc's
    #[arg(long, value_name = "PATH", help_heading = "Libraries")]
    interpreter: Option<OsString>,

    /// Leave names that no library defines for the loader to find
    #[arg(long, help_heading = "Symbols")]
    allow_undefined: bool,
    /// Export this symbol; a library then exports only these, and those with a version
    #[arg(long, value_name = "SYMBOL", help_heading = "Symbols")]
    export: Vec<OsString>,
    /// Export every global symbol of a program
    #[arg(long, help_heading = "Symbols")]
    export_all: bool,
    /// Define a version of a library, with its symbols
    #[arg(long, value_name = "VERSION=SYMBOL,...", value_parser = parse_version, requires = "shared", help_heading = "Symbols")]
    symbol_version: Vec<(String, Vec<String>)>,
    /// Make a library always use its own definitions
    #[arg(long, requires = "shared", help_heading = "Symbols")]
    symbolic: bool,
    /// Give an undefined symbol a number as its value
    #[arg(long, value_name = "SYMBOL=NUMBER", value_parser = parse_constant, help_heading = "Symbols")]
    define: Vec<(String, u64)>,

    /// Refuse code that is not position-independent
    #[arg(long, conflicts_with_all = ["base", "segment"], help_heading = "Layout")]
    pie: bool,
    /// Load the program at this address
    #[arg(long, value_name = "ADDRESS", value_parser = number::parse::<u64>, help_heading = "Layout")]
    base: Option<u64>,
    /// Place sections of a static program: NAME=ADDRESS[@STORED][+LIMIT]:SECTION,... STORED is an address, or
    /// `next` for after the segment before
    #[arg(long, value_parser = parse_segment, conflicts_with_all = ["base", "needed", "interpreter"], help_heading = "Layout")]
    segment: Vec<Segment>,
    /// Make the stack executable
    #[arg(long, help_heading = "Layout")]
    executable_stack: bool,

    /// Pack relative relocations (RELR), which needs glibc 2.36
    #[arg(long, help_heading = "Contents")]
    pack_relocations: bool,
    /// `hash`, `none`, or the id in hexadecimal
    #[arg(long, value_name = "ID", value_parser = parse_build_id, default_value = "hash", help_heading = "Contents")]
    build_id: BuildId,
    /// Leave out debug sections
    #[arg(long, help_heading = "Contents")]
    strip_debug: bool,
    /// Leave out debug sections and the symbol table
    #[arg(long, help_heading = "Contents")]
    strip_all: bool,
    /// Compress debug sections
    #[arg(long, value_name = "FORMAT", help_heading = "Contents")]
    compress_debug_sections: Option<Compression>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compression {
    Zlib,
    Zstd,
}

/// Applies the options that programs and libraries share, and writes the output.
macro_rules! finish {
    ($builder:expr, $args:ident, $out:ident) => {{
        let mut builder = $builder
            .default_libraries(!$args.no_default_libraries)
            .allow_undefined($args.allow_undefined)
            .executable_stack($args.executable_stack)
            .pack_relocations($args.pack_relocations)
            .build_id($args.build_id.clone())
            .strip($args.strip())
            .compress_debug_sections($args.compress_debug_sections.map(|format| match format {
                Compression::Zlib => ELFCOMPRESS_ZLIB,
                Compression::Zstd => ELFCOMPRESS_ZSTD,
            }));
        builder = $args.needed.iter().fold(builder, |builder, library| builder.needs(library));
        builder = $args.search_paths().fold(builder, |builder, folder| builder.search_path(folder));
        builder = $args.sysroot.iter().fold(builder, |builder, root| builder.sysroot(root));
        builder = $args.rpath.iter().fold(builder, |builder, folder| builder.run_path(bytes(folder)));
        builder = $args.define.iter().fold(builder, |builder, (name, value)| builder.define(name, *value));
        if $args.output == Path::new("-") {
            builder.write_to($out)
        } else {
            builder.write_file(&$args.output)
        }
    }};
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let input = Input::open_elf(&args.object)?;
    args.check_output().in_file(&args.output)?;
    let object = Object::from_elf(Elf::parse(&input).in_file(&args.object)?).in_file(&args.object)?;
    let linked = match args.shared {
        true => finish!(args.library(&object), args, out),
        false => finish!(args.program(&object), args, out),
    };
    match linked {
        Err(Error::Io(error)) => Err(error).in_file(&args.output),
        Err(error @ Error::Undefined(_)) if args.shared => {
            Err(anyhow!("{error} (name a library with --needed, or use --allow-undefined)"))
                .in_file(&args.object)
        }
        linked => linked.in_file(&args.object),
    }
}

fn bytes(text: &OsString) -> &[u8] {
    text.as_encoded_bytes()
}

impl Args {
    fn program<'o>(&self, object: &'o Object<'o>) -> Executable<'o> {
        let mut program =
            Executable::new(object).export(self.export.iter().map(bytes)).export_all(self.export_all);
        program = if self.is_static { program.statically() } else { program };
        program = if self.pie { program.position_independent() } else { program };
        program = self.entry.iter().map(bytes).fold(program, Executable::entry);
        program = self.interpreter.iter().map(bytes).fold(program, Executable::interpreter);
        program = self.base.into_iter().fold(program, Executable::at);
        self.segment.iter().cloned().fold(program, Executable::segment)
    }

    fn library<'o>(&self, object: &'o Object<'o>) -> SharedLibrary<'o> {
        let mut library = SharedLibrary::new(object).symbolic(self.symbolic);
        library =
            if self.export.is_empty() { library } else { library.export_only(self.export.iter().map(bytes)) };
        library = self.soname.iter().map(bytes).fold(library, SharedLibrary::soname);
        self.symbol_version.iter().fold(library, |library, (name, symbols)| library.version(name, symbols))
    }

    /// A slip of the hand must not replace the object.
    fn check_output(&self) -> Result<()> {
        let Ok(output) = self.output.canonicalize() else { return Ok(()) };
        ensure!(self.object.canonicalize().ok() != Some(output), "it is both the object and the output");
        Ok(())
    }

    fn strip(&self) -> Strip {
        match (self.strip_all, self.strip_debug) {
            (true, _) => Strip::All,
            (_, true) => Strip::Debug,
            _ => Strip::Nothing,
        }
    }

    /// The folders given with `-L`, those of `LIBRARY_PATH`, and the run paths that start from the output's.
    fn search_paths(&self) -> impl Iterator<Item = PathBuf> {
        let listed = env::var_os("LIBRARY_PATH").map(|list| env::split_paths(&list).collect::<Vec<_>>());
        let listed = listed.into_iter().flatten().filter(|folder| !folder.as_os_str().is_empty());
        let beside_output = self.rpath.iter().flat_map(env::split_paths).filter_map(|folder| {
            let rest = folder.strip_prefix("$ORIGIN").or_else(|_| folder.strip_prefix("${ORIGIN}")).ok()?;
            Some(self.output.parent()?.join(rest))
        });
        self.library_path.iter().cloned().chain(listed).chain(beside_output)
    }
}

fn split(text: &str, separator: char) -> Result<(&str, &str), String> {
    text.split_once(separator).ok_or_else(|| format!("`{separator}` is missing"))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(|item| !item.is_empty())
}

fn parse_version(text: &str) -> Result<(String, Vec<String>), String> {
    let (version, symbols) = split(text, '=')?;
    Ok((version.into(), list(symbols).map(String::from).collect()))
}

fn parse_constant(text: &str) -> Result<(String, u64), String> {
    let (name, value) = split(text, '=')?;
    Ok((name.into(), number::parse(value)?))
}

fn parse_segment(text: &str) -> Result<Segment, String> {
    let (name, rest) = split(text, '=')?;
    let (place, sections) = split(rest, ':')?;
    let (place, limit) = split(place, '+').map_or((place, None), |(place, limit)| (place, Some(limit)));
    let (address, stored) =
        split(place, '@').map_or((place, None), |(address, stored)| (address, Some(stored)));
    let segment = Segment::new(name, number::parse(address)?).sections(list(sections));
    let segment = segment.limit(limit.map_or(Ok(u64::MAX), number::parse)?);
    Ok(match stored {
        None => segment,
        Some("next") => segment.stored_after_previous(),
        Some(address) => segment.stored_at(number::parse(address)?),
    })
}

fn parse_build_id(text: &str) -> Result<BuildId, String> {
    let digits = text.strip_prefix("0x").unwrap_or(text);
    let byte = |pair: &[u8]| {
        Some((char::from(pair[0]).to_digit(16)? << 4 | char::from(*pair.get(1)?).to_digit(16)?) as u8)
    };
    match (text, digits.as_bytes().chunks(2).map(byte).collect::<Option<Vec<_>>>()) {
        ("hash", _) => Ok(BuildId::Hash),
        ("none", _) => Ok(BuildId::None),
        (_, Some(id)) if !id.is_empty() => Ok(BuildId::Bytes(id)),
        _ => Err("it is not `hash`, `none` or pairs of hexadecimal digits".into()),
    }
}
