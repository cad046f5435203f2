//! The flags for symbols.

use std::ffi::OsStr;
use std::iter::repeat;
use std::path::PathBuf;

use anyhow::{Result, bail};
use elfwright::Name;
use elfwright::edit::{Change, NewSymbol, SymbolTable};
use elfwright::spec::*;
use hashbrown::HashMap;

use super::args::Pair;
use super::{Job, bad_value, bytes, not_found, renamed_twice};
use crate::input::{InFile, Input};
use crate::number;

/// The pairs of names in a file, which has one on each line, and comments after `#`.
fn name_pairs(text: &[u8]) -> Result<Vec<(&[u8], &[u8])>> {
    let mut pairs = Vec::new();
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines = text.split(|&byte| byte == b'\n').zip(1..);
    for (line, number) in
        lines.flat_map(|(line, number)| line.split(|&byte| byte == b'\r').zip(repeat(number)))
    {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let mut words = words.take_while(|word| !word.starts_with(b"#"));
        match [words.next(), words.next(), words.next()] {
            _ if line.contains(&0) => bail!("line {number} has a NUL: save the file as UTF-8"),
            [None, ..] => {}
            [Some(old), Some(new), None] => pairs.push((old, new)),
            _ => bail!("line {number}: give the old name and the new"),
        }
    }
    Ok(pairs)
}

fn new_symbol<'n>(name: &'n OsStr, definition: &'n OsStr) -> Option<NewSymbol<'n>> {
    let mut words = definition.to_str()?.split(',');
    let place = words.next()?;
    let symbol = match place.rsplit_once(':') {
        Some((section, value)) => NewSymbol::new(bytes(name), number::parse(value).ok()?).in_section(section),
        None => NewSymbol::new(bytes(name), number::parse(place).ok()?),
    };
    words.try_fold(symbol, |symbol, word| {
        Some(match word {
            "global" => symbol.binding(STB_GLOBAL),
            "local" => symbol.binding(STB_LOCAL),
            "weak" => symbol.binding(STB_WEAK),
            "function" => symbol.kind(STT_FUNC),
            "object" => symbol.kind(STT_OBJECT),
            "indirect-function" => symbol.kind(STT_GNU_IFUNC),
            "hidden" => symbol.visibility(STV_HIDDEN),
            "protected" => symbol.visibility(STV_PROTECTED),
            _ => return None,
        })
    })
}

impl Job<'_, '_> {
    pub(super) fn change_symbols(&mut self) -> Result<()> {
        let args = self.args;
        let removals = args.strip_symbol.iter().map(|name| (bytes(name), Change::Remove));
        for name in self.change_named(SymbolTable::Full, removals)? {
            self.warn_of_absent(format_args!("symbol `{}`", Name::new(name)));
        }
        // As in objcopy, the other flags know a renamed symbol by its new name.
        self.rename(SymbolTable::Full, &args.redefine_sym, &args.redefine_syms)?;
        let lists = [
            (&args.globalize_symbol, STB_GLOBAL),
            (&args.weaken_symbol, STB_WEAK),
            (&args.localize_symbol, STB_LOCAL),
        ];
        let bindings = lists
            .into_iter()
            .flat_map(|(names, binding)| names.iter().map(move |name| (bytes(name), Change::Bind(binding))));
        if let Some(name) = self.change_named(SymbolTable::Full, bindings)?.first() {
            return Err(not_found("symbol", name));
        }
        self.rename(SymbolTable::Dynamic, &args.rename_dynamic_symbol, &args.rename_dynamic_symbols)?;
        let cleared = args.clear_symbol_version.iter().map(|name| (bytes(name), Change::ClearVersion));
        let absent = self.change_named(SymbolTable::Dynamic, cleared)?;
        absent.first().map_or(Ok(()), |name| Err(not_found("dynamic symbol", name)))
    }

    /// Renames all at once, so that two symbols can swap names. One file of names serves many ELF files, so its
    /// names need not be there.
    fn rename(&mut self, table: SymbolTable, pairs: &[Pair], paths: &[PathBuf]) -> Result<()> {
        let files = paths.iter().map(|path| Input::open(path)).collect::<Result<Vec<_>>>()?;
        let mut renames = Vec::new();
        for (file, path) in files.iter().zip(paths) {
            renames.extend(name_pairs(file).in_file(path)?);
        }
        renames.extend(pairs.iter().map(|(old, new)| (bytes(old), bytes(new))));
        let absent =
            self.change_named(table, renames.into_iter().map(|(old, new)| (old, Change::Rename(new))))?;
        match pairs.iter().find(|(old, _)| absent.binary_search(&bytes(old)).is_ok()) {
            Some((old, _)) => Err(not_found(
                if table == SymbolTable::Full { "symbol" } else { "dynamic symbol" },
                bytes(old),
            )),
            None => Ok(()),
        }
    }

    /// Changes symbols by name, and returns the names that none has, in order.
    fn change_named<'n>(
        &mut self,
        table: SymbolTable,
        changes: impl Iterator<Item = (&'n [u8], Change<'n>)>,
    ) -> Result<Vec<&'n [u8]>> {
        let mut by_name = HashMap::with_capacity(changes.size_hint().0);
        for (name, change) in changes {
            if let (Some((Change::Rename(other), _)), Change::Rename(new)) =
                (by_name.insert(name, (change, false)), change)
                && other != new
            {
                return Err(renamed_twice("symbol", [name, other, new]));
            }
        }
        if !by_name.is_empty() {
            self.editor.change_symbols(table, |symbol| {
                let (change, is_found) = by_name.get_mut(symbol.name().ok()?.as_bytes())?;
                *is_found = true;
                Some(*change)
            })?;
        }
        let absent = by_name.into_iter().filter(|(_, (_, is_found))| !is_found);
        let mut absent: Vec<_> = absent.map(|(name, _)| name).collect();
        absent.sort_unstable();
        Ok(absent)
    }

    pub(super) fn add_symbols(&mut self) -> Result<()> {
        let mut symbols = Vec::new();
        for (name, definition) in &self.args.add_symbol {
            let symbol = new_symbol(name, definition);
            symbols.push(
                symbol
                    .ok_or_else(|| bad_value("add-symbol", definition, "give [SECTION:]VALUE[,FLAG...]"))?,
            );
        }
        if symbols.is_empty() { Ok(()) } else { Ok(self.editor.add_symbols(SymbolTable::Full, symbols)?) }
    }
}
