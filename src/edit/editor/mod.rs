//! The editor. Each edit takes the file apart into a [`Model`], changes that, and lays it out as a new
//! [`Image`], whose unchanged ranges are only references to the original. Edits by name that come in a run
//! first gather in a [`Draft`].

mod assignment;
mod attributes;
mod compression;
mod draft;
mod dynamic;
mod error;
mod image;
mod implied;
mod layout;
mod limits;
mod model;
mod names;
mod new_symbol;
mod notes;
mod outline;
mod pack;
mod references;
mod removal;
mod sections;
mod segments;
mod strings;
mod strip;
mod symbol_list;
mod symbols;
mod ties;

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::{AtomicBool, Ordering};
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

pub use assignment::Assignment;
use draft::{Draft, Outcome};
use error::refuse;
pub use error::{Error, Result};
use image::{Image, Pieces};
use model::Model;
pub use new_symbol::NewSymbol;
pub use sections::NewSection;
pub use segments::NewSegment;
pub use strip::Strip;
pub use symbols::{Change, SymbolTable};

use crate::read::Elf;
use crate::spec::{ET_DYN, ET_EXEC, PN_XNUM};
use crate::write::file::{self, Mode};

/// A file whose sections are on average no larger than this is read whole, and not a table at a time.
const SMALL_SECTION: u64 = 2048;

/// A file being edited.
///
/// What an edit does not concern stays as it was, and code and data never change address. An edit that fails
/// changes nothing.
///
/// Edits of symbols and sections by name can be made by the million: those that follow one another are checked at
/// once, and laid out together when the file is next needed. If there turns out to be no room for them, that call
/// fails, as do all later ones. A [`transaction`](Self::transaction) undoes them instead.
///
/// ```
/// use elfwright::edit::{Editor, NewSection};
///
/// let original = std::fs::read(std::env::current_exe()?)?;
/// let mut editor = Editor::new(&original)?;
///
/// editor.add_section(NewSection::new(".licence", b"MIT"))?;
/// assert_eq!(editor.elf()?.section(".licence")?.expect("it was added").data()?, b"MIT");
///
/// editor.remove_section(".licence")?;
/// assert!(editor.to_vec()? == original);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Editor<'a> {
    image: Image<'a>,
    /// That of the file that was opened.
    metadata: Option<Metadata>,
    is_edited: bool,
    may_move_dynamic: bool,
    /// Whether the last call was an edit by name.
    is_in_run: AtomicBool,
    draft: Option<Draft>,
    /// The image with the draft carried out, once that has been needed.
    drafted: OnceLock<Image<'a>>,
}

impl<'a> Editor<'a> {
    /// Edits a file, of which only the tables that the edits need are read into memory, unless they are most of it.
    /// Nothing else may write to it until the editor is dropped.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file").into());
        }
        let mut pieces = Pieces::of_file(file, metadata.len());
        if pieces.size() / SMALL_SECTION <= Image::new(pieces.clone())?.section_count() {
            pieces = Pieces::of_bytes(pieces.to_vec()?.into());
        }
        Self::load(pieces, Some(metadata))
    }

    /// Edits a file that is in memory.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::load(Pieces::of_bytes(bytes.into()), None)
    }

    fn load(pieces: Pieces<'a>, metadata: Option<Metadata>) -> Result<Self> {
        Ok(Self {
            image: Image::new(pieces)?,
            metadata,
            is_edited: false,
            may_move_dynamic: false,
            is_in_run: AtomicBool::new(false),
            draft: None,
            drafted: OnceLock::new(),
        })
    }

    /// Lets a dynamic section that has no room to grow leave RELRO, or the address by which the program names it.
    /// Such edits are otherwise refused, since they weaken or break the program.
    #[must_use]
    pub fn allow_dynamic_move(self, may_move_dynamic: bool) -> Self {
        Self { may_move_dynamic, ..self }
    }

    /// The file as it now is. After an edit this takes time for each of its sections, or symbols if they changed.
    pub fn elf(&self) -> Result<Elf<'_>> {
        Ok(Elf::from_source(self.image()?)?)
    }

    /// The bytes of the edited file.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.output()?.to_vec()
    }

    /// Sends the edited file to a stream. From one file to another, the system copies the unchanged ranges.
    pub fn write_to(&self, stream: impl Write) -> Result<()> {
        Ok(self.output()?.write_to(stream)?)
    }

    /// Replaces the file that `path` leads to, atomically. A sparse file keeps its holes.
    ///
    /// The file that was edited keeps its mode, and as far as allowed its owner and extended attributes. So does
    /// any file that an editor of bytes replaces. A copy of an opened file gets that file's permissions.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, pieces) = (path.as_ref(), self.output()?);
        let mode = match &self.metadata {
            Some(original) => Mode::for_copy(original, path),
            None if path.exists() => Mode::Kept,
            None if matches!(self.elf()?.kind(), ET_EXEC | ET_DYN) => Mode::Executable,
            None => Mode::Data,
        };
        Ok(file::replace(path, mode, |file| pieces.write_file(file))?)
    }

    /// Makes several edits, or none if one of them fails.
    pub fn transaction<T>(&mut self, edits: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.image()?.pieces().clone();
        let outcome = edits(self).and_then(|outcome| self.settle().map(|()| outcome));
        outcome.or_else(|error| {
            self.replace_image(Image::new(before)?);
            Err(error)
        })
    }

    /// What there is to write. Even a file with no edit is taken apart and put together.
    fn output(&self) -> Result<Cow<'_, Pieces<'a>>> {
        let image = self.image()?;
        match self.is_edited {
            true => Ok(Cow::Borrowed(image.pieces())),
            false => layout::lay_out(Model::load(image)?, image.pieces()).map(Cow::Owned),
        }
    }

    /// The file with every edit made. Asking for it ends a run.
    fn image(&self) -> Result<&Image<'a>> {
        self.is_in_run.store(false, Ordering::Relaxed);
        match (&self.draft, self.drafted.get()) {
            (None, _) => Ok(&self.image),
            (_, Some(image)) => Ok(image),
            (Some(draft), None) => draft.carry_out(&self.image).map(|new| self.drafted.get_or_init(|| new)),
        }
    }

    /// Carries out the draft for good.
    fn settle(&mut self) -> Result<()> {
        self.image()?;
        self.drafted.take().into_iter().for_each(|image| self.replace_image(image));
        Ok(())
    }

    fn replace_image(&mut self, image: Image<'a>) {
        (self.image, self.is_edited, self.draft, self.drafted) = (image, true, None, OnceLock::new());
    }

    /// Makes one edit, or none if it fails.
    fn apply<T>(&mut self, edit: impl FnOnce(&mut Model<'_>) -> Result<T>) -> Result<T> {
        self.settle()?;
        let (image, outcome) = edited(&self.image, |model| {
            model.may_move_dynamic = self.may_move_dynamic;
            edit(model)
        })?;
        self.replace_image(image);
        Ok(outcome)
    }

    /// Makes an edit by name: in the draft if it goes on a run and the draft takes it, and otherwise `at_once`.
    fn apply_by_name(
        &mut self,
        in_draft: impl FnOnce(&mut Draft, &Image<'a>) -> Result<Outcome>,
        at_once: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if *self.is_in_run.get_mut() {
            if self.draft.is_none() {
                self.draft = Draft::new(&self.image);
            }
            if let Some(draft) = &mut self.draft
                && in_draft(draft, &self.image)? == Outcome::Taken
            {
                return Ok(());
            }
        }
        self.settle()?;
        let outcome = at_once(self);
        *self.is_in_run.get_mut() = true;
        outcome
    }
}

/// Takes a file apart, lets `edit` change it, and puts it together.
fn edited<'a, T>(
    image: &Image<'a>,
    edit: impl FnOnce(&mut Model<'_>) -> Result<T>,
) -> Result<(Image<'a>, T)> {
    let mut model = Model::load(image)?;
    model.check_proportions()?;
    let outcome = edit(&mut model)?;
    let was_whole = model.damage.is_none();
    // With no sections the offset of their headers says nothing, until other bytes come to lie there.
    if was_whole && model.elf.sections()?.is_empty() && model.header.phnum != PN_XNUM {
        model.header.shoff = 0;
    }
    let edited = Image::new(layout::lay_out(model, image.pieces())?)?;
    let elf = Elf::from_source(&edited)?;
    if let Some(fault) = elf.sections().err().or(elf.segments().err()).filter(|_| was_whole) {
        refuse!("the file's headers overlap what would change ({fault})");
    }
    Ok((edited, outcome))
}

impl fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Editor").finish_non_exhaustive()
    }
}
