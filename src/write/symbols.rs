//! An object's symbols: finding one by name, and merging what several calls say of it.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::emit::check_name;
use super::section::check_alignment;
use super::symbol::{Identity, Subject, Value};
use super::{Error, ErrorKind, Location, Object, Result, SectionId, Symbol, SymbolId};
use crate::spec::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct SymbolEntry {
    pub name: u32,
    pub location: Location,
    pub value: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub other: SymbolFlags,
}

impl SymbolEntry {
    const UNDEFINED: Self = Self {
        name: 0,
        location: Location::Undefined,
        value: 0,
        size: 0,
        kind: STT_NOTYPE,
        binding: STB_LOCAL,
        visibility: STV_DEFAULT,
        other: SymbolFlags::empty(),
    };

    /// On ARM, the low bit of a function's value says that it is Thumb code.
    #[inline]
    pub(super) fn is_thumb(&self, machine: Machine) -> bool {
        machine == EM_ARM && self.value & 1 == 1 && matches!(self.kind, STT_FUNC | STT_GNU_IFUNC)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Symbols {
    pub entries: Vec<SymbolEntry>,
    /// The symbols that are not local, each with the hash of its name, so that growing reads no names.
    by_name: HashTable<(NameHash, SymbolId)>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct NameHash(u32);

impl NameHash {
    /// The table takes its bucket from the low bits and its tag from the high ones.
    #[inline]
    fn spread(self) -> u64 {
        u64::from(self.0) * 0x1_0000_0001
    }
}

#[inline]
fn rehash((hash, _): &(NameHash, SymbolId)) -> u64 {
    hash.spread()
}

impl Symbols {
    pub(super) fn with_capacity(capacity: usize) -> Self {
        let (entries, by_name) = (Vec::with_capacity(capacity), HashTable::with_capacity(capacity));
        Self { entries, by_name, hasher: DefaultHashBuilder::default() }
    }

    #[cfg(feature = "import")]
    pub(super) fn reserve(&mut self, symbols: usize, globals: usize) {
        self.entries.reserve_exact(symbols);
        self.by_name.reserve(globals, rehash);
    }

    #[inline]
    pub(super) fn get(&self, id: SymbolId) -> Result<&SymbolEntry, ErrorKind> {
        match self.entries.get(id.index()) {
            Some(entry) => Ok(entry),
            None => Err(ErrorKind::ForeignId),
        }
    }

    #[inline]
    fn hash(&self, name: &[u8]) -> NameHash {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(name);
        NameHash(hasher.finish() as u32)
    }
}

/// What a call is about to do to the symbol table. Making one changes nothing, so a call that fails after it
/// leaves the table as it was.
pub(super) struct Claim {
    /// The symbol that the call speaks of, if it exists.
    existing: Option<SymbolId>,
    /// The name's hash, if the symbol must enter or leave the table of names.
    hash: Option<NameHash>,
    pub entry: SymbolEntry,
}

impl Object<'_> {
    /// The global symbol of this name, which is added as undefined if the object has none. A later definition
    /// with this name that is not local defines it.
    pub fn import(&mut self, name: impl AsRef<[u8]>) -> Result<SymbolId> {
        self.declare(Symbol::new(name.as_ref()).global())
    }

    /// Adds a symbol that brings no bytes, or adds to what is known of one.
    ///
    /// Symbols that are not local are one symbol if their names are equal. Local symbols may share a name, and
    /// are told apart by their ids.
    pub fn declare(&mut self, symbol: Symbol<'_>) -> Result<SymbolId> {
        let mut declared = self.try_declare(&symbol);
        if self.target.machine == EM_AARCH64 {
            declared = declared.and_then(|id| self.limit_data_mark(&symbol).map(|()| id));
        }
        declared.map_err(|kind| self.symbol_error(symbol.identity.subject, kind))
    }

    /// The symbol that stands for the start of a section.
    pub fn section_symbol(&mut self, section: SectionId) -> Result<SymbolId> {
        Ok(self.try_section_symbol(section)?)
    }

    pub(super) fn try_section_symbol(&mut self, section: SectionId) -> Result<SymbolId, ErrorKind> {
        if let Some(symbol) = self.section_entry(section)?.symbol {
            return Ok(symbol);
        }
        let entry =
            SymbolEntry { kind: STT_SECTION, location: Location::Section(section), ..SymbolEntry::UNDEFINED };
        let symbol = self.commit(Claim { existing: None, hash: None, entry })?;
        self.sections[section.index()].symbol = Some(symbol);
        Ok(symbol)
    }

    /// The symbol of this name, unless it is local.
    #[inline]
    pub fn find_symbol(&self, name: impl AsRef<[u8]>) -> Option<SymbolId> {
        self.find_hashed(name.as_ref(), self.symbols.hash(name.as_ref()))
    }

    pub(super) fn try_declare(&mut self, symbol: &Symbol<'_>) -> Result<SymbolId, ErrorKind> {
        let (location, value) = match symbol.value {
            Value::Exactly(location, value) => (location, value),
            Value::At(place) => self.value_at(place, symbol.kind)?,
        };
        let kind = match (location, symbol.value) {
            // Assemblers leave mapping symbols untyped, even among thread-local data.
            (Location::Section(section), Value::Exactly(..)) if symbol.kind == STT_NOTYPE => {
                self.section_entry(section).map(|_| STT_NOTYPE)?
            }
            (Location::Section(section), _) => {
                kind_in(symbol.kind, self.section_entry(section)?.header.flags)?
            }
            _ => symbol.kind,
        };
        let mut claim = self.claim(&symbol.identity, kind, location != Location::Undefined)?;
        match (location, claim.entry.binding) {
            _ if kind == STT_SECTION => {
                return Err(ErrorKind::Invalid("section symbols come from `section_symbol`"));
            }
            (_, binding) if kind == STT_FILE && binding != STB_LOCAL => {
                return Err(ErrorKind::Invalid("a file symbol must be local"));
            }
            (Location::Common, STB_LOCAL) => {
                return Err(ErrorKind::Invalid("a common symbol cannot be local"));
            }
            (Location::Common, _) => check_alignment(value)?,
            (Location::Reserved(index), _) if index < SHN_LORESERVE || index == SHN_XINDEX => {
                return Err(ErrorKind::Invalid("the section index is not a reserved one"));
            }
            _ => {}
        }
        Sym::ST_VALUE.check(value, self.target.class())?;
        Sym::ST_SIZE.check(symbol.size, self.target.class())?;
        let is_new = claim.entry.location == Location::Undefined;
        if is_new {
            claim.entry = SymbolEntry { location, value, ..claim.entry };
        }
        if symbol.size != 0 && (is_new || symbol.identity.subject.is_by_id()) {
            claim.entry.size = symbol.size;
        }
        self.name_claim(&mut claim, symbol.identity.subject)?;
        self.commit(claim)
    }

    /// Finds the symbol that a call speaks of, and merges in what the call says of its linkage and type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn claim(
        &self,
        identity: &Identity<'_>,
        kind: SymbolKind,
        defines: bool,
    ) -> Result<Claim, ErrorKind> {
        let class = self.target.class();
        let binding = identity.binding.unwrap_or(STB_LOCAL);
        Sym::ST_BIND.check(binding, class)?;
        Sym::ST_TYPE.check(kind, class)?;
        Sym::ST_OTHER.check(identity.other, class)?;
        let (visibility, other) = (identity.visibility, identity.other);
        let entry = SymbolEntry { kind, binding, visibility, other, ..SymbolEntry::UNDEFINED };
        let existing = match identity.subject {
            Subject::Declared(id) => id,
            Subject::Named(name) => {
                check_name(name)?;
                if binding == STB_LOCAL {
                    return Ok(Claim { existing: None, hash: None, entry });
                } else if name.is_empty() {
                    return Err(ErrorKind::BadName);
                }
                let hash = self.symbols.hash(name);
                match self.find_hashed(name, hash) {
                    Some(id) => id,
                    None => return Ok(Claim { existing: None, hash: Some(hash), entry }),
                }
            }
        };
        // Taken apart, so that the usual case above never passes through memory.
        let Claim { hash, entry, .. } = self.merge(existing, identity, kind, defines)?;
        Ok(Claim { existing: Some(existing), hash, entry })
    }

    fn merge(
        &self,
        id: SymbolId,
        identity: &Identity<'_>,
        kind: SymbolKind,
        defines: bool,
    ) -> Result<Claim, ErrorKind> {
        let old = *self.symbols.get(id)?;
        let was_defined = old.location != Location::Undefined;
        let is_settled = |kind, is_defined| is_defined || kind != STT_NOTYPE;
        if was_defined && defines {
            return Err(ErrorKind::DefinedTwice);
        } else if old.kind == STT_SECTION {
            return Err(ErrorKind::Invalid("a section symbol cannot be changed"));
        } else if is_settled(old.kind, was_defined)
            && is_settled(kind, defines)
            && (old.kind == STT_TLS) != (kind == STT_TLS)
        {
            return Err(ErrorKind::ThreadLocalMismatch);
        }
        let binding = match (identity.binding, identity.subject) {
            (Some(binding), Subject::Declared(_)) => binding,
            // One strong reference makes the symbol needed, and no reference changes a definition.
            (Some(binding), _) if defines || !was_defined && binding == STB_GLOBAL => binding,
            _ => old.binding,
        };
        let mut hash = None;
        if (binding == STB_LOCAL) != (old.binding == STB_LOCAL) {
            let name = self.strings.get(old.name);
            if name.is_empty() {
                return Err(ErrorKind::BadName);
            } else if binding != STB_LOCAL && self.find_symbol(name).is_some() {
                return Err(ErrorKind::Invalid("another symbol that is not local has this name"));
            }
            hash = Some(self.symbols.hash(&name));
        }
        let keeps_kind = kind == STT_NOTYPE || was_defined && !identity.subject.is_by_id();
        let entry = SymbolEntry {
            binding,
            kind: if keeps_kind { old.kind } else { kind },
            visibility: narrower(old.visibility, identity.visibility),
            other: old.other | identity.other,
            ..old
        };
        Ok(Claim { existing: Some(id), hash, entry })
    }

    /// Stores the name of a new symbol, unless its section's name already ends in it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn name_claim(&mut self, claim: &mut Claim, subject: Subject<'_>) -> Result<(), ErrorKind> {
        if let (Subject::Named(name), 0) = (subject, claim.entry.name) {
            claim.entry.name = self.strings.add_joined([name])?;
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn commit(&mut self, Claim { existing, hash, entry }: Claim) -> Result<SymbolId, ErrorKind> {
        let Symbols { entries, by_name, .. } = &mut self.symbols;
        let id = match existing {
            Some(id) => {
                entries[id.index()] = entry;
                id
            }
            None => {
                let id = SymbolId::new(entries.len())?;
                super::growth::push(entries, entry);
                id
            }
        };
        match hash {
            Some(hash) if entry.binding != STB_LOCAL => {
                if by_name.len() == by_name.capacity() {
                    // Doubling would move each entry three times as often.
                    by_name.reserve(3 * by_name.len(), rehash);
                }
                by_name.insert_unique(hash.spread(), (hash, id), rehash);
            }
            Some(hash) => {
                drop(by_name.find_entry(hash.spread(), |known| known.1 == id).map(|found| found.remove()))
            }
            None => {}
        }
        Ok(id)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find_hashed(&self, name: &[u8], hash: NameHash) -> Option<SymbolId> {
        let is_match = |&(known, id): &(NameHash, SymbolId)| {
            known == hash && self.strings.equals(self.symbols.entries[id.index()].name, name)
        };
        self.symbols.by_name.find(hash.spread(), is_match).map(|&(_, id)| id)
    }

    #[cold]
    pub(super) fn symbol_error(&self, subject: Subject<'_>, kind: ErrorKind) -> Error {
        match subject {
            Subject::Named(name) => Error::symbol(name, kind),
            Subject::Declared(id) => Error::symbol(self.base_name(id.at(0)), kind),
        }
    }
}

/// The type of a symbol in a section with these flags.
#[inline]
pub(super) fn kind_in(kind: SymbolKind, flags: SectionFlags) -> Result<SymbolKind, ErrorKind> {
    match (kind, flags.contains(SHF_TLS)) {
        (STT_NOTYPE | STT_OBJECT | STT_TLS, true) => Ok(STT_TLS),
        (STT_TLS, false) | (_, true) => Err(ErrorKind::ThreadLocalMismatch),
        (_, false) => Ok(kind),
    }
}

fn narrower(one: Visibility, other: Visibility) -> Visibility {
    let width = |visibility: &Visibility| match visibility {
        Visibility::Internal => 0,
        Visibility::Hidden => 1,
        Visibility::Protected => 2,
        Visibility::Default => 3,
    };
    core::cmp::min_by_key(one, other, width)
}
