//! What a file imports and exports, and finding an export by name.

use core::fmt;
use core::ops::Deref;

use super::cursor::flatten;
use super::{Elf, GnuHash, NameBudget, Symbol, SysvHash, Version, Versions};
use crate::error::Result;
use crate::field::Name;
use crate::spec::*;

/// An import or an export. It dereferences to its [`Symbol`], and prints as `name@version`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VersionedSymbol<'a> {
    /// The symbol.
    pub symbol: Symbol<'a>,
    /// Its name.
    pub name: Name<'a>,
    /// Its version, if it has one.
    pub version: Option<Version<'a>>,
}

impl<'a> Deref for VersionedSymbol<'a> {
    type Target = Symbol<'a>;

    fn deref(&self) -> &Symbol<'a> {
        &self.symbol
    }
}

impl fmt::Display for VersionedSymbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.version.map_or(Ok(()), |version| version.fmt(f))
    }
}

/// Finds exports by name as a loader does: through `.gnu.hash`, or else `.hash`, or else by a search.
///
/// ```no_run
/// # let bytes = std::fs::read("/lib/x86_64-linux-gnu/libc.so.6")?;
/// let libc = elfwright::read::Elf::parse(&bytes)?.lookup()?;
/// let current = libc.find("memcpy")?;
/// let oldest = libc.find_version("memcpy", "GLIBC_2.2.5")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lookup<'a> {
    versions: Versions<'a>,
    method: Method<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Method<'a> {
    Gnu(GnuHash<'a>),
    Sysv(SysvHash<'a>),
    Search,
}

impl<'a> Elf<'a> {
    /// The symbols that other files must define: dynamic ones, or in an object those of `.symtab`.
    pub fn imports(&self) -> impl Iterator<Item = Result<VersionedSymbol<'a>>> + use<'a> {
        self.interface(|symbol| !symbol.is_defined() && symbol.binding != STB_LOCAL && symbol.name != 0)
    }

    /// The symbols that other modules can use: dynamic ones, or in an object those of `.symtab`.
    pub fn exports(&self) -> impl Iterator<Item = Result<VersionedSymbol<'a>>> + use<'a> {
        self.interface(|symbol| symbol.is_export())
    }

    fn interface<F: Fn(&Symbol) -> bool>(
        &self,
        keep: F,
    ) -> impl Iterator<Item = Result<VersionedSymbol<'a>>> + use<'a, F> {
        let symbols = flatten(self.versions().and_then(|versions| {
            let symbols = if self.kind() == ET_REL { self.symbols()? } else { versions.symbols() };
            Ok(symbols.iter().filter(keep).map(move |symbol| {
                Ok(VersionedSymbol { symbol, name: symbol.name()?, version: versions.of(&symbol)? })
            }))
        }));
        NameBudget::new(self.size()).limit(symbols, |symbol| symbol.name.len())
    }

    /// Prepares to find exports by name. It needs no section headers.
    pub fn lookup(&self) -> Result<Lookup<'a>> {
        let method = match self.gnu_hash() {
            Ok(Some(table)) => Method::Gnu(table),
            gnu => match self.sysv_hash()? {
                Some(table) => Method::Sysv(table),
                None => gnu.map(|_| Method::Search)?,
            },
        };
        Ok(Lookup { versions: self.versions()?, method })
    }

    /// The definition of a name: the default version of an export, or else a symbol of `.symtab`, where a
    /// global one comes before a local one.
    pub fn find_symbol(&self, name: impl AsRef<[u8]>) -> Result<Option<Symbol<'a>>> {
        let export = self.lookup().and_then(|lookup| lookup.find(&name));
        if let Ok(Some(_)) = export {
            return export;
        }
        let definitions = self.symbols()?.named(name.as_ref())?.filter(Symbol::is_defined);
        definitions.min_by_key(|symbol| symbol.binding == STB_LOCAL).map_or(export, |symbol| Ok(Some(symbol)))
    }
}

impl<'a> Lookup<'a> {
    /// The export with this name and its default version, or with none, as `dlsym` finds it.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Symbol<'a>>> {
        self.search(name.as_ref(), |version| version.is_none_or(|version| !version.hidden))
    }

    /// The export with this name and version, as `dlvsym` finds it: in a file with no versions at all, the
    /// name alone decides.
    pub fn find_version(
        &self,
        name: impl AsRef<[u8]>,
        version: impl AsRef<[u8]>,
    ) -> Result<Option<Symbol<'a>>> {
        let is_unversioned = self.versions.table().is_empty();
        self.search(name.as_ref(), |found| found.map_or(is_unversioned, |found| found.name == version))
    }

    fn search(&self, name: &[u8], accept: impl Fn(Option<Version>) -> bool) -> Result<Option<Symbol<'a>>> {
        match &self.method {
            Method::Gnu(table) => self.first_of(table.candidates(name), name, accept),
            Method::Sysv(table) => self.first_of(table.candidates(name), name, accept),
            Method::Search => {
                self.first_of(self.versions.symbols().iter().map(|symbol| Ok(symbol.index())), name, accept)
            }
        }
    }

    fn first_of(
        &self,
        candidates: impl Iterator<Item = Result<u32>>,
        name: &[u8],
        accept: impl Fn(Option<Version>) -> bool,
    ) -> Result<Option<Symbol<'a>>> {
        let symbols = self.versions.symbols();
        symbols.names()?;
        for index in candidates {
            let symbol = symbols.get(index?)?;
            if symbol.is_named(name) && symbol.is_export() && accept(self.versions.of(&symbol)?) {
                return Ok(Some(symbol));
            }
        }
        Ok(None)
    }
}
