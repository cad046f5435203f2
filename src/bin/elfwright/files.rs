//! The ELF files behind a path: the file itself, or the members of an archive.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use elfwright::read::{Archive, Member};
use elfwright::{Elf, ErrorKind, Name};

use crate::budget::Budget;
use crate::input::{Input, label};
use crate::json;
use crate::output::Output;

/// A file, or a member of one. It prints as `libc.a(printf.o)`.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub path: &'a Path,
    pub member: Option<Name<'a>>,
}

impl<'a> Origin<'a> {
    pub fn file(path: &'a Path) -> Self {
        Self { path, member: None }
    }

    pub fn put_in(&self, object: &mut json::Object<'_>) {
        object.name("file", Name::new(self.path.as_os_str().as_encoded_bytes())).name("member", self.member);
    }

    pub fn report(&self, out: &mut Output, error: impl Into<anyhow::Error>) {
        out.report(error.into().context(self.to_string()));
    }
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", label(self.path))?;
        self.member.map_or(Ok(()), |member| write!(f, "({})", shortened(member)))
    }
}

/// As much of a member's name as is worth repeating on each line: its end.
pub fn shortened(name: Name<'_>) -> String {
    let cut = name.len().saturating_sub(255);
    format!("{}{}", if cut == 0 { "" } else { "…" }, Name::new(&name[cut..]))
}

/// What a path leads to.
pub enum Item<'a> {
    /// An archive, whose members come next.
    Archive(Archive<'a>),
    Elf(Elf<'a>),
    Unreadable(anyhow::Error),
}

/// Visits each file, and each member of those that are archives, with the budget that these share.
pub fn visit(
    paths: &[PathBuf],
    demangle: bool,
    out: &mut Output,
    mut visit: impl FnMut(&mut Output, Origin<'_>, Item<'_>, &Budget),
) {
    let progress = out.progress();
    for (done, path) in (0..).zip(paths) {
        if paths.len() > 1 {
            progress.set(done, paths.len() as u64);
        }
        let (origin, input) = (Origin::file(path), Input::open_elf(path));
        let budget = Budget::new(input.as_ref().map_or(0, |input| input.len()), demangle);
        let mut visit =
            |out: &mut Output, origin: Origin<'_>, item: Item<'_>| visit(out, origin, item, &budget);
        match input {
            Ok(input) if Archive::is_archive(&input) => match Archive::parse(&input) {
                Ok(archive) => visit_members(archive, Members::new(path, &budget), out, &mut visit),
                Err(error) => visit(out, origin, Item::Unreadable(error.into())),
            },
            Ok(input) => visit(out, origin, parse(&input).map_or_else(Item::Unreadable, Item::Elf)),
            Err(error) => visit(out, origin, Item::Unreadable(anyhow::anyhow!("{}", error.root_cause()))),
        }
    }
}

fn visit_members(
    archive: Archive<'_>,
    mut members: Members<'_>,
    out: &mut Output,
    visit: &mut impl FnMut(&mut Output, Origin<'_>, Item<'_>),
) {
    let whole = Origin::file(members.archive);
    visit(out, whole, Item::Archive(archive));
    let (mut foreign, mut all) = (0, 0);
    for member in members.list(archive) {
        let member = match member {
            Ok(member) => member,
            Err(error) => return visit(out, whole, Item::Unreadable(error.into())),
        };
        let origin = Origin { member: Some(member.name), ..whole };
        all += 1;
        match members.open(&member).as_ref().map(|contents| Elf::parse(contents.bytes())) {
            Ok(Ok(elf)) => visit(out, origin, Item::Elf(elf)),
            // Archives also hold bitcode and compilers' metadata.
            Ok(Err(error)) if matches!(error.kind, ErrorKind::WrongFormat { .. }) => foreign += 1,
            Ok(Err(error)) => visit(out, origin, Item::Unreadable(error.into())),
            Err(error) => visit(out, origin, Item::Unreadable(anyhow::anyhow!("{error:#}"))),
        }
    }
    match foreign {
        0 => {}
        _ if foreign == all => {
            visit(out, whole, Item::Unreadable(anyhow::anyhow!("its members are not ELF files")))
        }
        _ => {
            out.warn(format_args!("{whole}: passed over {foreign} of {all} members, which are not ELF files"))
        }
    }
}

/// Views the one ELF file that `bytes` should be.
pub fn parse(bytes: &[u8]) -> Result<Elf<'_>> {
    ensure!(!bytes.is_empty(), "not an ELF file: it is empty");
    ensure!(!Archive::is_archive(bytes), "not an ELF file but an archive; take a member out with `ar x`");
    Ok(Elf::parse(bytes)?)
}

/// The bytes of an archive's member, which a thin archive leaves in another file.
pub enum Contents<'a> {
    Inside(&'a [u8]),
    Outside(Input, std::ops::Range<usize>),
}

impl Contents<'_> {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Inside(bytes) => bytes,
            Self::Outside(input, range) => &input[range.clone()],
        }
    }
}

/// Reaches an archive's members, within its budget.
pub struct Members<'m> {
    archive: &'m Path,
    budget: &'m Budget,
    /// The bytes that were taken from each file that a thin archive names.
    taken: HashMap<FileId, usize>,
}

impl<'m> Members<'m> {
    /// How many times over a thin archive may name the same bytes.
    const REPEATS: usize = 4;

    pub fn new(archive: &'m Path, budget: &'m Budget) -> Self {
        Self { archive, budget, taken: HashMap::new() }
    }

    /// The members, which end in an error if the budget does. All could share one long name.
    pub fn list<'a>(
        &self,
        archive: Archive<'a>,
    ) -> impl Iterator<Item = elfwright::Result<Member<'a>>> + use<'a, 'm> {
        let budget = self.budget;
        // JSON can take eight bytes for one of a name.
        archive.members().map(move |member| {
            member.and_then(|member| budget.afford(8 * member.name.len()).map(|()| member))
        })
    }

    pub fn open<'a>(&mut self, member: &Member<'a>) -> Result<Contents<'a>> {
        if member.data_offset().is_some() {
            return Ok(Contents::Inside(member.data()?));
        }
        let folder =
            self.archive.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let path = folder.join(path_from(member.name)?);
        // The name comes from the archive, and a pipe or a terminal would never answer.
        ensure!(path.is_file(), "the thin archive names {}, which is not a file", label(&path));
        let input = Input::open_elf(&path)?;
        let range = match member.nested_offset() {
            Some(offset) => {
                let nested = Archive::parse(&input)?.member_at(offset)?;
                let start = nested.data_offset().context("a thin archive within a thin archive")? as usize;
                start..start + nested.data()?.len()
            }
            None => 0..input.len(),
        };
        let taken = self.taken.entry(file_id(&path)?).or_default();
        *taken = taken.saturating_add(range.len());
        let is_allowed = *taken <= input.len().saturating_mul(Self::REPEATS);
        ensure!(
            is_allowed,
            "over the limit: the thin archive names one file more than {} times",
            Self::REPEATS
        );
        self.budget.add_file(range.len());
        Ok(Contents::Outside(input, range))
    }
}

#[cfg(unix)]
type FileId = (u64, u64);
#[cfg(not(unix))]
type FileId = PathBuf;

/// What is the same for all the paths to a file.
fn file_id(path: &Path) -> std::io::Result<FileId> {
    #[cfg(unix)]
    return path.metadata().map(|file| {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino())
    });
    #[cfg(not(unix))]
    path.canonicalize()
}

fn path_from(name: Name<'_>) -> Result<&Path> {
    #[cfg(unix)]
    return Ok(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name.as_bytes())));
    #[cfg(not(unix))]
    name.to_str().map(Path::new).context("the name is not UTF-8")
}
