//! Archives: GNU, BSD and thin.

use core::fmt;

use super::cursor::{Cursor, find, flatten, until_error};
use super::source::{Input, Source};
use super::{Elf, NameBudget, Strings};
use crate::error::{Error, ErrorKind, Result};
use crate::field::{Class, Encoding, Endian, Field, Name, Record, Value};
use crate::spec::archive::*;

/// Headers are text, so any encoding reads them.
const TEXT: Encoding = Encoding::Le32;
const HEADER_SIZE: u64 = ArHdr::SIZES[0] as u64;

/// The longest name of a member, which is the longest path of Linux. All the members could share one name.
const MAX_NAME: usize = 4096;

/// The most tables that come before the members: three indexes and the names, in an archive for Windows.
const MAX_TABLES: usize = 4;

/// A static library.
///
/// ```no_run
/// let bytes = std::fs::read("libc.a")?;
/// let archive = elfwright::read::Archive::parse(&bytes)?;
/// if let Some(member) = archive.find_symbol("printf")? {
///     println!("{} has {} symbols", member.name, member.elf()?.symbols()?.len());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Archive<'a> {
    input: Input<'a>,
    is_thin: bool,
    long_names: &'a [u8],
    index: Option<Member<'a>>,
}

/// A file in an archive.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its name. In a thin archive it is a path, relative to the archive's folder. Nothing keeps it from
    /// being absolute or from holding `..`.
    pub name: Name<'a>,
    /// The size of its contents.
    pub size: u64,
    header: ArHdr,
    offset: u64,
    /// The file offset of the contents, unless they are in another file.
    start: Option<u64>,
    nested: Option<u64>,
    input: Input<'a>,
}

/// An entry of an archive's symbol index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArchiveSymbol<'a> {
    /// The symbol's name.
    pub name: Name<'a>,
    /// Where the member that defines it is, for [`Archive::member_at`].
    pub member: u64,
}

impl<'a> Archive<'a> {
    /// Whether `bytes` start as an archive does.
    pub fn is_archive(bytes: &[u8]) -> bool {
        bytes.starts_with(&ARMAG) || bytes.starts_with(&THIN_ARMAG)
    }

    /// Views the bytes of an archive.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::new(Input::slice(bytes))
    }

    /// Views an archive whose members are fetched as they are needed.
    pub fn from_source(source: &'a dyn Source) -> Result<Self> {
        Self::new(Input::source(source, ARMAG.len())?)
    }

    fn new(input: Input<'a>) -> Result<Self> {
        if !Self::is_archive(input.at_hand) {
            return Err(ErrorKind::WrongFormat { expected: "an archive" }.into());
        }
        let is_thin = input.at_hand.starts_with(&THIN_ARMAG);
        let mut archive = Self { input, is_thin, long_names: &[], index: None };
        for table in archive.entries().take(MAX_TABLES).map_while(|entry| entry.ok().filter(Member::is_table))
        {
            if table.name == GNU_NAMES {
                archive.long_names = table.data()?;
            } else {
                archive.index.get_or_insert(table);
            }
        }
        Ok(archive)
    }

    /// Its size in bytes, without the files that a thin archive names.
    pub fn size(&self) -> u64 {
        self.input.size()
    }

    /// Whether the members are in files of their own.
    pub fn is_thin(&self) -> bool {
        self.is_thin
    }

    /// The members in order, without the archive's own tables.
    pub fn members(&self) -> impl Iterator<Item = Result<Member<'a>>> + use<'a> {
        self.entries().filter(|entry| !entry.as_ref().is_ok_and(Member::is_table))
    }

    fn entries(&self) -> impl Iterator<Item = Result<Member<'a>>> + use<'a> {
        let (archive, mut offset) = (*self, ARMAG.len() as u64);
        until_error(move || {
            if offset >= archive.input.size() {
                return Ok(None);
            }
            let member = archive.member_at(offset)?;
            let end = member.start.map_or(offset + HEADER_SIZE, |start| start + member.size);
            offset = end.next_multiple_of(MEMBER_ALIGN);
            Ok(Some(member))
        })
    }

    /// The member whose header is at a file offset.
    pub fn member_at(&self, offset: u64) -> Result<Member<'a>> {
        let input = self.input;
        let bytes =
            input.get(offset, HEADER_SIZE).map_err(|cause| cause.in_record(ArHdr::NOUN).at(offset))?;
        let (header, start) = (ArHdr::decode(bytes, TEXT)?, offset + HEADER_SIZE);
        let name = Name::new(bytes[ArHdr::AR_NAME.slot(TEXT.class()).range()].trim_ascii_end());
        let mut member = Member { name, size: 0, header, offset, start: Some(start), nested: None, input };
        if header.fmag != ARFMAG {
            return Err(
                member.blame(ArHdr::AR_FMAG, ErrorKind::WrongFormat { expected: "the end of a header" })
            );
        }
        member.size = member.number(ArHdr::AR_SIZE, &header.size, 10)?;
        if self.is_thin && !member.is_table() {
            member.start = None;
        } else if member.size > input.size() - start {
            let cause = ErrorKind::BadRange { start, size: member.size, limit: input.size(), of: "the file" };
            return Err(member.blame(ArHdr::AR_SIZE, cause));
        }
        if !member.is_table() {
            member.resolve_name(self.long_names)?;
            if member.name.len() > MAX_NAME {
                let (value, limit) = (member.name.len() as u64, MAX_NAME as u64);
                let cause = ErrorKind::OverLimit { what: "the length of the name so far", value, limit };
                return Err(member.blame(ArHdr::AR_NAME, cause));
            }
        }
        Ok(member)
    }

    /// The symbol index in its own order. It is empty if the archive has none.
    pub fn symbols(&self) -> impl Iterator<Item = Result<ArchiveSymbol<'a>>> + use<'a> {
        // A first header that is broken may have been the index's.
        let first = self.entries().next().transpose();
        let index = first.and_then(|_| self.index.map(Index::parse).transpose());
        let symbols =
            index.map(|mut index| until_error(move || index.as_mut().map_or(Ok(None), Index::next)));
        let symbols = NameBudget::new(self.size()).limit(flatten(symbols), |symbol| symbol.name.len());
        symbols.map(|symbol| symbol.map_err(|error| error.in_record(Ranlib::NOUN)))
    }

    /// The first member that the symbol index says defines `name`. An archive with no index is an error.
    pub fn find_symbol(&self, name: impl AsRef<[u8]>) -> Result<Option<Member<'a>>> {
        if self.index.is_none() && self.members().next().transpose()?.is_some() {
            return Err(ErrorKind::Missing("the archive's symbol index").into());
        }
        find(self.symbols(), |symbol| symbol.name == name)?
            .map(|symbol| self.member_at(symbol.member))
            .transpose()
    }
}

/// What is left of a symbol index.
#[derive(Clone, Copy)]
struct Index<'a> {
    entries: Cursor<'a>,
    names: Cursor<'a>,
    is_bsd: bool,
}

impl<'a> Index<'a> {
    fn parse(table: Member<'a>) -> Result<Self> {
        let name = table.name.as_bytes();
        let class =
            if name == GNU_INDEX_64 || BSD_INDEX_64.contains(&name) { Class::Elf64 } else { Class::Elf32 };
        let is_bsd = name != GNU_INDEX && name != GNU_INDEX_64;
        let parse = |endian| {
            let mut names =
                Cursor::new(table.data()?, table.start.unwrap_or(0), Encoding::new(class, endian));
            let unit = if is_bsd { 1 } else { class.word_size() as u64 };
            let size = names.word(class)?.saturating_mul(unit);
            let entries = names.take(size)?;
            if is_bsd {
                let size = names.word(class)?;
                names = names.take(size)?;
            }
            Ok(Self { entries, names, is_bsd })
        };
        // BSD's index is in the byte order of the machine that wrote it, and does not say which that was.
        if is_bsd {
            parse(Endian::Little).or_else(|error| parse(Endian::Big).or(Err(error)))
        } else {
            parse(Endian::Big)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Result<Option<ArchiveSymbol<'a>>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        Ok(Some(if self.is_bsd {
            let (place, Ranlib { name, member }) = (self.entries, self.entries.record()?);
            ArchiveSymbol {
                name: Strings::new(self.names.rest).get(name).map_err(|e| place.error(e))?,
                member,
            }
        } else {
            ArchiveSymbol {
                member: self.entries.word(self.entries.encoding.class())?,
                name: self.names.name()?,
            }
        }))
    }
}

impl<'a> Member<'a> {
    /// Its contents. A thin archive does not hold them: read the file that [`name`](Self::name) names.
    pub fn data(&self) -> Result<&'a [u8]> {
        let elsewhere = ErrorKind::Malformed("a thin archive's member is in a file of its own");
        self.input.get(self.start.ok_or_else(|| self.blame(ArHdr::AR_NAME, elsewhere))?, self.size)
    }

    /// Views its contents as ELF. File offsets in the view count from the start of the member.
    pub fn elf(&self) -> Result<Elf<'a>> {
        Elf::parse(self.data()?)
    }

    /// Its header.
    pub fn header(&self) -> ArHdr {
        self.header
    }

    /// The file offset of its header.
    pub fn record_offset(&self) -> u64 {
        self.offset
    }

    /// The file offset of its contents, unless the archive is thin.
    pub fn data_offset(&self) -> Option<u64> {
        self.start
    }

    /// Where it is in the file that [`name`](Self::name) names, if that is an archive which a thin one refers to.
    pub fn nested_offset(&self) -> Option<u64> {
        self.nested
    }

    /// When it was last changed, in seconds since 1970.
    pub fn date(&self) -> Result<u64> {
        self.number(ArHdr::AR_DATE, &self.header.date, 10)
    }

    /// The id of its owner.
    pub fn uid(&self) -> Result<u64> {
        self.number(ArHdr::AR_UID, &self.header.uid, 10)
    }

    /// The id of its group.
    pub fn gid(&self) -> Result<u64> {
        self.number(ArHdr::AR_GID, &self.header.gid, 10)
    }

    /// Its permissions.
    pub fn mode(&self) -> Result<u64> {
        self.number(ArHdr::AR_MODE, &self.header.mode, 8)
    }

    #[inline]
    fn is_table(&self) -> bool {
        let name = self.name.as_bytes();
        matches!(name, GNU_INDEX | GNU_INDEX_64 | GNU_NAMES)
            || BSD_INDEX.contains(&name)
            || BSD_INDEX_64.contains(&name)
    }

    fn resolve_name(&mut self, long_names: &'a [u8]) -> Result<()> {
        /// Enough to show that a name is too long, even without its closing slash.
        const SEARCHED: usize = MAX_NAME + 2;
        let mut name = self.name.as_bytes();
        let bad = |value, expected| ErrorKind::BadValue { value, expected };
        if let (Some(digits @ [_, ..]), Some(start)) = (name.strip_prefix(BSD_LONG_NAME), self.start) {
            let length = self.number(ArHdr::AR_NAME, digits, 10)?;
            let size = self.size.checked_sub(length);
            self.size =
                size.ok_or_else(|| self.blame(ArHdr::AR_NAME, bad(length, "a length within the member")))?;
            let name = Name::until_nul(self.input.get(start, length.min(SEARCHED as u64))?);
            (self.name, self.start) = (name, Some(start + length));
            return Ok(());
        }
        if let [b'/', numbers @ ..] = name {
            // GNU ar leaves the end of a short name behind the offset of a thin archive's path.
            let numbers = numbers.split(|&byte| byte == b' ').next().unwrap_or_default();
            let mut numbers = numbers.split(|&byte| byte == b':').map(|n| self.number(ArHdr::AR_NAME, n, 10));
            let (offset, nested) = (numbers.next().unwrap_or(Ok(0))?, numbers.next().transpose()?);
            let rest = usize::try_from(offset).ok().and_then(|offset| long_names.get(offset..));
            let line = rest.and_then(|rest| {
                let end = memchr::memchr2(b'\n', 0, &rest[..rest.len().min(SEARCHED)]);
                rest.get(..end.unwrap_or(SEARCHED))
            });
            name =
                line.ok_or_else(|| self.blame(ArHdr::AR_NAME, bad(offset, "the offset of a long name")))?;
            self.nested = nested;
        }
        self.name = Name::new(name.strip_suffix(b"/").unwrap_or(name));
        Ok(())
    }

    /// The number in `text`, which is all or part of `field`. Spaces alone are 0.
    fn number<T: Value>(&self, field: Field<ArHdr, T>, text: &[u8], radix: u32) -> Result<u64> {
        let push = |number: u64, &digit: &u8| {
            Some(number * u64::from(radix) + u64::from(char::from(digit).to_digit(radix)?))
        };
        let number = text.trim_ascii().iter().try_fold(0, push);
        number.ok_or_else(|| self.blame(field, ErrorKind::WrongFormat { expected: "a number" }))
    }

    fn blame<T: Value>(&self, field: Field<ArHdr, T>, cause: ErrorKind) -> Error {
        field.error(cause).at(self.offset + field.offset(TEXT.class()) as u64)
    }
}

impl fmt::Debug for Archive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members()).finish()
    }
}

impl fmt::Debug for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").field("name", &self.name).field("size", &self.size).finish_non_exhaustive()
    }
}
