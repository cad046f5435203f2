//! `elfwright edit`.

mod args;
mod contents;
mod patterns;
mod symbols;

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
pub use args::Args;
use args::Compression;
use elfwright::edit::{self, Editor, Strip};
use elfwright::field::Encoding;
use elfwright::read::{Note, Section};
use elfwright::spec::*;
use glob::Pattern;
use hashbrown::HashMap;
use patterns::Patterns;

use crate::input::{InFile, Input, is_stdin, label};
use crate::output::{Output, usage};

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let is_file = !is_stdin(&args.file) && args.file.metadata().in_file(&args.file)?.is_file();
    if !is_file && args.output.is_none() {
        return Err(usage(format_args!("{} cannot be edited in place; give --output", label(&args.file))));
    }
    let piped = (!is_file).then(|| Input::open_elf(&args.file)).transpose()?;
    let editor = piped.as_deref().map_or_else(|| Editor::open(&args.file), Editor::new);
    let editor = editor.in_file(&args.file)?.allow_dynamic_move(args.allow_dynamic_move);
    let elf = editor.elf().in_file(&args.file)?;
    let mut job = Job { encoding: elf.encoding(), machine: elf.machine(), editor, args: &args, out };

    job.dump_sections()?;
    job.edit().map_err(|error| match error.is::<edit::Error>() {
        true => error.context(label(&args.file).to_string()),
        false => error,
    })?;
    match args.output.as_ref().unwrap_or(&args.file) {
        path if is_stdin(path) => Ok(job.editor.write_to(job.out)?),
        path => job.editor.write_file(path).in_file(path),
    }
}

struct Job<'j, 'f> {
    editor: Editor<'f>,
    encoding: Encoding,
    machine: Machine,
    args: &'j Args,
    out: &'j mut Output,
}

fn bytes(text: &OsStr) -> &[u8] {
    text.as_encoded_bytes()
}

impl Job<'_, '_> {
    fn edit(&mut self) -> Result<()> {
        self.remove()?;
        self.change_symbols()?;
        self.change_sections()?;
        self.change_dynamic_entries()?;
        self.add_contents()?;
        self.add_symbols()?;
        self.compress()?;
        if self.args.only_keep_debug {
            self.editor.strip(Strip::AllButDebug)?;
        }
        if !self.args.set.is_empty() {
            self.editor.set(&self.args.set)?;
        }
        // So that a refusal of the last edits names the input, and not the output.
        Ok(self.editor.elf().map(drop)?)
    }

    /// What was to be removed and is not there is no fault, but may be a typo.
    fn warn_of_absent(&mut self, what: impl std::fmt::Display) {
        self.out.warn(format_args!("{}: there is no {what} to remove", label(&self.args.file)));
    }

    fn remove(&mut self) -> Result<()> {
        let args = self.args;
        self.remove_segments()?;
        self.strip_and_remove_sections()?;
        self.remove_notes()?;
        for library in &args.remove_needed {
            match self.editor.remove_needed(bytes(library)) {
                Err(edit::Error::NotFound(what)) if !self.editor.elf()?.dynamic()?.is_empty() => {
                    self.warn_of_absent(what)
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn strip_and_remove_sections(&mut self) -> Result<()> {
        let args = self.args;
        let (exceptions, wanted): (Vec<_>, Vec<_>) =
            args.remove_section.iter().partition(|pattern| pattern.as_str().starts_with('!'));
        let exceptions = exceptions.iter().map(|pattern| Pattern::new(&pattern.as_str()[1..]));
        let exceptions = exceptions.collect::<Result<Vec<_>, _>>()?;
        let (patterns, exceptions) = (Patterns::new(wanted.iter().copied()), Patterns::new(&exceptions));
        let mut is_found = vec![false; wanted.len()];
        let mut is_chosen = |section: &Section<'_>| {
            patterns.matching(section).map(|index| is_found[index] = true).count() != 0
                && exceptions.matching(section).next().is_none()
        };
        // Stripping comes first, since debug data refers to sections. What it takes out was still there.
        if args.strip_all || args.strip_debug {
            if !wanted.is_empty() {
                self.editor.remove_sections(|section| {
                    is_chosen(section);
                    false
                })?;
            }
            self.editor.strip(if args.strip_all { Strip::All } else { Strip::Debug })?;
        }
        if !wanted.is_empty() {
            self.editor.remove_sections(is_chosen)?;
        }
        for (pattern, _) in wanted.iter().zip(is_found).filter(|(_, is_found)| !is_found) {
            self.warn_of_absent(format_args!(
                "section `{}`",
                elfwright::Name::new(pattern.as_str().as_bytes())
            ));
        }
        Ok(())
    }

    fn remove_notes(&mut self) -> Result<()> {
        let wanted = &self.args.remove_note;
        let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
        wanted
            .iter()
            .enumerate()
            .for_each(|(index, (_, kind))| by_kind.entry(*kind).or_default().push(index));
        let mut is_found = vec![false; wanted.len()];
        if !wanted.is_empty() {
            self.editor.remove_notes(|note: &Note<'_>| {
                let candidates = by_kind.get(&note.kind.0).into_iter().flatten();
                let matches =
                    candidates.filter(|&&at| wanted[at].0.as_ref().is_none_or(|it| note.owner == it));
                matches.map(|&index| is_found[index] = true).count() != 0
            })?;
        }
        for ((_, kind), _) in wanted.iter().zip(is_found).filter(|(_, is_found)| !is_found) {
            self.warn_of_absent(format_args!("such note of type {kind}"));
        }
        Ok(())
    }

    fn change_dynamic_entries(&mut self) -> Result<()> {
        let (args, editor) = (self.args, &mut self.editor);
        args.set_interpreter.iter().try_for_each(|path| editor.set_interpreter(bytes(path)))?;
        args.set_soname.iter().try_for_each(|name| editor.set_soname(bytes(name)))?;
        args.replace_needed
            .chunks(2)
            .try_for_each(|pair| editor.replace_needed(bytes(&pair[0]), bytes(&pair[1])))?;
        if !args.add_needed.is_empty() {
            editor.add_needed(args.add_needed.iter().map(|name| bytes(name)))?;
        }
        if args.no_default_lib || !args.set_dynamic_flag.is_empty() || !args.clear_dynamic_flag.is_empty() {
            editor.change_dynamic_flags(|flags, flags_1| {
                args.clear_dynamic_flag
                    .iter()
                    .for_each(|&(old, old_1)| (*flags, *flags_1) = (*flags - old, *flags_1 - old_1));
                args.set_dynamic_flag
                    .iter()
                    .for_each(|&(new, new_1)| (*flags, *flags_1) = (*flags | new, *flags_1 | new_1));
                *flags_1 |= if args.no_default_lib { DF_1_NODEFLIB } else { DynamicFlags1::empty() };
            })?;
        }
        self.change_run_path()
    }

    fn change_run_path(&mut self) -> Result<()> {
        let (args, editor) = (self.args, &mut self.editor);
        if args.remove_rpath {
            editor.remove_run_path()?;
        }
        let forced = [(args.force_rpath, DT_RPATH), (args.force_runpath, DT_RUNPATH)]
            .into_iter()
            .find(|&(is_forced, _)| is_forced);
        if args.set_rpath.is_none() && args.add_rpath.is_empty() && forced.is_none() {
            return Ok(());
        }
        let start = match &args.set_rpath {
            Some(path) => bytes(path).to_vec(),
            None => {
                editor.elf()?.run_paths()?.map(|folder| folder.as_bytes()).collect::<Vec<_>>().join(&b':')
            }
        };
        // An empty folder among others would mean the current one.
        let parts = [&start[..]].into_iter().chain(args.add_rpath.iter().map(|path| bytes(path)));
        let path = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(&b':');
        if path.is_empty() && args.set_rpath.is_none() {
            return Ok(());
        }
        match forced {
            Some((_, tag)) => Ok(editor.set_run_path_as(tag, path)?),
            None => Ok(editor.set_run_path(path)?),
        }
    }

    fn compress(&mut self) -> Result<()> {
        let kind = |format| match format {
            Compression::None => None,
            Compression::Zlib => Some(ELFCOMPRESS_ZLIB),
            Compression::Zstd => Some(ELFCOMPRESS_ZSTD),
        };
        let (args, editor) = (self.args, &mut self.editor);
        match args
            .compress_debug_sections
            .or(args.decompress_debug_sections.then_some(Compression::None))
            .map(kind)
        {
            Some(Some(kind)) => editor.compress_debug_sections(kind)?,
            Some(None) => _ = editor.decompress_sections(|_| true)?,
            None => {}
        }
        if args.compress_sections.is_empty() {
            return Ok(());
        }
        let patterns = Patterns::new(args.compress_sections.iter().map(|(pattern, _)| pattern));
        let mut is_found = vec![false; args.compress_sections.len()];
        for format in [Compression::None, Compression::Zlib, Compression::Zstd] {
            // The last flag that matches a section decides.
            let choose = |section: &Section<'_>| {
                let last = patterns.matching(section).inspect(|&index| is_found[index] = true).max();
                last.is_some_and(|index| args.compress_sections[index].1 == format)
            };
            match kind(format) {
                Some(kind) => editor.compress_sections(kind, choose)?,
                None => editor.decompress_sections(choose)?,
            };
        }
        match is_found.iter().position(|is_found| !is_found) {
            Some(index) => Err(not_found("section", args.compress_sections[index].0.as_str().as_bytes())),
            None => Ok(()),
        }
    }

    fn link_debug_file(&mut self, path: &Path) -> Result<()> {
        let name = bytes(path.file_name().unwrap_or_default());
        self.editor.set_debug_link(name, File::open(path).in_file(path)?).in_file(path)
    }
}

fn not_found(what: &str, name: &[u8]) -> anyhow::Error {
    edit::Error::NotFound(format!("{what} `{}`", elfwright::Name::new(name))).into()
}

fn renamed_twice(what: &str, names: [&[u8]; 3]) -> anyhow::Error {
    let [old, first, second] = names.map(elfwright::Name::new);
    anyhow::anyhow!("{what} `{old}` is to become both `{first}` and `{second}`")
}

/// A usage error about one flag's value.
fn bad_value(flag: &str, value: &OsStr, why: impl std::fmt::Display) -> anyhow::Error {
    usage(format_args!("--{flag}: `{}`: {why}", elfwright::Name::new(bytes(value))))
}
