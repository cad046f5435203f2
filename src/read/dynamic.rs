//! The dynamic section, and the tables that its entries lead to.

use super::cursor::Cursor;
use super::elf::check_entry_size;
use super::view::views;
use super::{Elf, Strings};
use crate::error::{Error, ErrorKind, Result};
use crate::field::{Name, Record, Table};
use crate::spec::*;

/// The tags whose value is the address of a table or of code. Each bounds the table before it.
const ADDRESS_TAGS: [DynamicTag; 20] = [
    DT_HASH,
    DT_GNU_HASH,
    DT_STRTAB,
    DT_SYMTAB,
    DT_SYMTAB_SHNDX,
    DT_VERSYM,
    DT_VERDEF,
    DT_VERNEED,
    DT_REL,
    DT_RELA,
    DT_RELR,
    DT_CREL,
    DT_JMPREL,
    DT_ANDROID_REL,
    DT_ANDROID_RELA,
    DT_ANDROID_RELR,
    DT_INIT,
    DT_FINI,
    DT_PLTGOT,
    DT_INIT_ARRAY,
];

/// The dynamic entries, up to and including the first `DT_NULL`.
///
/// ```
/// # let bytes = std::fs::read(std::env::current_exe()?)?;
/// for entry in elfwright::Elf::parse(&bytes)?.dynamic()? {
///     match entry.is_string() {
///         true => println!("{} {}", entry.tag, entry.string()?),
///         false => println!("{} {:#x}", entry.tag, entry.value),
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Dynamic<'a> {
    pub(super) elf: Elf<'a>,
    table: Table<'a, Dyn>,
    strings: Result<Strings<'a>>,
}

views! {
    /// A dynamic entry. It dereferences to its record, [`Dyn`].
    DynamicEntry(Dyn) in Dynamic, by DynamicIter
}

impl<'a> Elf<'a> {
    /// The dynamic entries. An object, a static program and a separate debug file have none.
    pub fn dynamic(&self) -> Result<Dynamic<'a>> {
        let section = self.shortcut(SHT_DYNAMIC);
        let contents = match section {
            Some(section) => section.cursor()?,
            None => match self.segments()?.with_contents(PT_DYNAMIC) {
                Some(segment) => segment.cursor()?,
                None => self.cursor(&[], 0),
            },
        };
        let table = contents.table_until(Dyn::D_TAG, DT_NULL)?;
        let mut dynamic = Dynamic { elf: *self, table, strings: Ok(Strings::default()) };
        dynamic.strings = match section.map(|section| section.linked_strings()) {
            Some(Ok(strings)) => Ok(strings),
            _ => dynamic.loaded_strings(),
        };
        Ok(dynamic)
    }
}

impl<'a> Dynamic<'a> {
    /// The entry with this tag. Of several it is the last, which is the one that loaders use.
    pub fn find(&self, tag: DynamicTag) -> Option<DynamicEntry<'a>> {
        let (_, index) = self.table.iter().zip(0..).filter(|(entry, _)| entry.tag == tag).last()?;
        self.get(index).ok()
    }

    /// The value of the entry with this tag.
    pub fn value(&self, tag: DynamicTag) -> Option<u64> {
        self.find(tag).map(|entry| entry.value)
    }

    /// The string that the entry with this tag names.
    pub fn string(&self, tag: DynamicTag) -> Result<Option<Name<'a>>> {
        self.find(tag).map(|entry| entry.string()).transpose()
    }

    /// The table of dynamic strings, `.dynstr`.
    pub fn strings(&self) -> Result<Strings<'a>> {
        self.strings
    }

    fn loaded_strings(&self) -> Result<Strings<'a>> {
        match self.sized(DT_STRTAB, DT_STRSZ)? {
            Some(table) => Ok(Strings::new(table.rest)),
            None if self.is_empty() => Ok(Strings::default()),
            None => Err(ErrorKind::Missing("DT_STRTAB").into()),
        }
    }

    /// The table at the address in `tag`, whose size is in `size_tag`.
    pub(super) fn sized(&self, tag: DynamicTag, size_tag: DynamicTag) -> Result<Option<Cursor<'a>>> {
        let Some(entry) = self.find(tag) else { return Ok(None) };
        let missing = || entry.blame(Dyn::D_TAG, ErrorKind::Missing(size_tag.name().unwrap_or("its size")));
        entry.pointee(self.value(size_tag).ok_or_else(missing)?).map(Some)
    }

    /// A table whose size no entry gives: all from the address in `tag` to the next table or the segment's end.
    pub(super) fn open_ended(&self, tag: DynamicTag) -> Result<Option<Cursor<'a>>> {
        let Some(entry) = self.find(tag) else { return Ok(None) };
        let start = entry.address()?;
        let (_, mut size) = self.elf.locate(start).map_err(|cause| entry.blame_value(cause))?;
        // A sound file has each tag once, and a damaged one must not cost a search of the segments for each.
        for other in self.iter().filter(|other| ADDRESS_TAGS.contains(&other.tag)).take(ADDRESS_TAGS.len()) {
            let distance = other.address()?.checked_sub(start).filter(|&distance| distance != 0);
            size = size.min(distance.unwrap_or(size));
        }
        entry.pointee(size).map(Some)
    }

    /// The table at the address in `tag`, which has an entry for each of `count` symbols.
    pub(super) fn parallel_table<R: Record>(
        &self,
        tag: DynamicTag,
        count: usize,
    ) -> Result<Option<Table<'a, R>>> {
        let size = (count as u64).saturating_mul(R::size_in(self.elf.class()) as u64);
        self.find(tag).map(|entry| entry.pointee(size)?.table()).transpose()
    }

    /// Checks the entry size in `tag`, if there is one.
    pub(super) fn check_entry_size<R: Record>(&self, tag: DynamicTag) -> Result<()> {
        let Some(entry) = self.find(tag) else { return Ok(()) };
        check_entry_size::<R>(entry.value, self.elf.class()).map_err(|cause| entry.blame_value(cause))
    }

    pub(super) fn symbol_table(&self) -> Result<Option<Table<'a, Sym>>> {
        if self.find(DT_SYMTAB).is_none() {
            return Ok(None);
        }
        self.check_entry_size::<Sym>(DT_SYMENT)?;
        self.parallel_table(DT_SYMTAB, self.symbol_count()?)
    }

    /// No entry gives the number of symbols, except on MIPS, but a hash table implies it.
    fn symbol_count(&self) -> Result<usize> {
        let stated = self.value(DT_MIPS_SYMTABNO).filter(|_| self.elf.machine() == EM_MIPS);
        let count = match (stated, self.sysv_hash()) {
            (Some(count), _) => Some(count),
            (None, Ok(Some(hash))) => Some(hash.chains.len() as u64),
            (None, sysv) => match self.gnu_hash()? {
                Some(hash) => hash.symbol_count()?,
                None => sysv.map(|_| None)?,
            },
        };
        count
            .map_or_else(|| self.count_unhashed_symbols(), |count| Ok(count.try_into().unwrap_or(usize::MAX)))
    }

    /// Counts the entries before the next table, as far as they have names.
    fn count_unhashed_symbols(&self) -> Result<usize> {
        let (room, names) = (self.open_ended(DT_SYMTAB)?, self.strings()?.bytes().len() as u64);
        let entries = room.into_iter().flat_map(|room| room.items(Cursor::record::<Sym>)).flatten();
        let is_symbol = |(index, sym): &(usize, Sym)| {
            u64::from(sym.name) < names && (*index == 0 || *sym != Sym::default())
        };
        Ok(entries.enumerate().take_while(is_symbol).count())
    }
}

impl<'a> DynamicEntry<'a> {
    /// Whether its value is the offset of a [`string`](Self::string).
    pub fn is_string(&self) -> bool {
        matches!(
            self.tag,
            DT_NEEDED
                | DT_SONAME
                | DT_RPATH
                | DT_RUNPATH
                | DT_AUXILIARY
                | DT_FILTER
                | DT_CONFIG
                | DT_AUDIT
                | DT_DEPAUDIT
        )
    }

    /// The string that its value is the offset of.
    pub fn string(&self) -> Result<Name<'a>> {
        self.owner.strings?.get(self.value).map_err(|cause| self.blame_value(cause))
    }

    /// Its value as an address of the file. In a mapped image glibc has added the load bias to some entries,
    /// which this undoes.
    pub fn address(&self) -> Result<u64> {
        let elf = self.owner.elf;
        let unbiased = self.value.wrapping_sub(elf.load_bias()?);
        let is_biased = unbiased != self.value && elf.locate(unbiased).is_ok();
        Ok(if is_biased { unbiased } else { self.value })
    }

    /// The `size` bytes at its address.
    fn pointee(&self, size: u64) -> Result<Cursor<'a>> {
        let (elf, address) = (self.owner.elf, self.address()?);
        let bytes = elf.bytes_at(address, size).map_err(|cause| self.blame_value(cause))?;
        Ok(elf.cursor(bytes, elf.address_to_offset(address)?.unwrap_or(0)))
    }

    pub(super) fn blame_value(&self, cause: impl Into<Error>) -> Error {
        self.blame(Dyn::D_VAL, cause)
    }
}
