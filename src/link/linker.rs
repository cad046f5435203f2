//! The state of a link, and the order of its steps.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::dynamic::Dynamic;
use super::got::Got;
use super::imports::Import;
use super::libraries::{self, Library};
use super::loads::Load;
use super::marks::Mark;
use super::needs::Needs;
use super::options::Options;
use super::sections::{Contents, Sections, Table};
use super::symbols::Symbol;
use super::veneers::Veneers;
use super::{BuildId, Error, Result, runtime, stubs};
use crate::spec::*;
use crate::write::emit::append_note;
use crate::write::{Note, SectionId, SymbolId};
use crate::{Object, Target};

/// Where an executable with a fixed address is loaded, unless the caller says.
const DEFAULT_BASE: u64 = 0x40_0000;
/// gcc's mark on an object that holds only its intermediate code.
const LTO_ONLY: &str = "__gnu_lto_slim";

/// The kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// An executable that has no loader.
    Static,
    /// A dynamic executable at a fixed address.
    Fixed,
    /// A dynamic executable at any address.
    PositionIndependent,
    Shared,
    /// A shared library that is never loaded.
    Stub,
    /// Code for one address in the running process.
    #[cfg_attr(not(feature = "jit"), allow(dead_code))]
    Placed,
}

impl Form {
    pub(super) fn is_dynamic(self) -> bool {
        !matches!(self, Self::Static | Self::Placed)
    }

    pub(super) fn is_executable(self) -> bool {
        matches!(self, Self::Static | Self::Fixed | Self::PositionIndependent)
    }

    pub(super) fn is_library(self) -> bool {
        matches!(self, Self::Shared | Self::Stub)
    }

    /// Whether the loader chooses the address.
    pub(super) fn is_movable(self) -> bool {
        self.is_library() || self == Self::PositionIndependent
    }
}

/// The caller's object, or the one that holds the start-up code.
pub(super) struct Unit<'a> {
    pub object: &'a Object<'a>,
    pub first_input: usize,
    /// The link's index of each of its symbols.
    pub symbols: Vec<u32>,
}

pub(super) const RUNTIME: usize = 0;
pub(super) const CALLER: usize = 1;

impl Unit<'_> {
    #[inline]
    pub(super) fn input(&self, section: SectionId) -> usize {
        self.first_input + section.index()
    }

    /// Symbol 0 stands for none.
    #[inline]
    pub(super) fn symbol(&self, symbol: Option<SymbolId>) -> usize {
        symbol.map_or(0, |symbol| self.symbols[symbol.index()] as usize)
    }
}

/// Inputs, outputs and symbols are named by their indices.
pub(super) struct Linker<'a> {
    pub options: &'a Options<'a>,
    pub target: Target,
    pub form: Form,
    pub units: [Unit<'a>; 2],
    pub libraries: &'a [Library<'a>],

    pub sections: Sections<'a>,
    pub symbols: Vec<Symbol<'a>>,
    pub marks: Vec<(usize, Mark<'a>)>,
    pub imports: HashMap<usize, Import<'a>>,
    /// The version that the caller gave to each symbol.
    pub versions: HashMap<usize, &'a [u8]>,
    pub entry: Option<usize>,
    /// What each ELFv1 descriptor, by input and offset, has as its code: a symbol and an addend.
    pub descriptors: HashMap<(usize, u64), (usize, i64)>,

    pub needs: Needs,
    pub got: Got,
    pub dynamic: Dynamic,
    pub veneers: Veneers,

    pub loads: Vec<Load<'a>>,
    /// The thread-local segment, which may be empty.
    pub tls: Phdr,
}

/// Lays out a file of this form, for `finish` to write.
pub(super) fn link<T>(
    options: &Options<'_>,
    form: Form,
    finish: impl FnOnce(&Linker<'_>) -> Result<T>,
) -> Result<T> {
    let target = options.object.target();
    let files = match form {
        Form::Static | Form::Stub => Vec::new(),
        _ if stubs::is_dynamic(target) => libraries::open(options)?,
        _ => return Err(Error::StaticOnly(*target)),
    };
    let libraries = files.iter().map(Library::new).collect::<Result<Vec<_>>>()?;
    let runtime =
        runtime::build(options, form, |name| libraries.iter().any(|library| library.defines(name)))?;

    let mut linker = Linker::new(options, form, &runtime, &libraries)?;
    linker.bind_imports()?;
    linker.choose_exports()?;
    linker.plan()?;
    let fixed = options.base.unwrap_or(DEFAULT_BASE.next_multiple_of(options.page_size));
    linker.lay_out(if linker.form.is_movable() { 0 } else { fixed })?;
    finish(&linker)
}

impl<'a> Linker<'a> {
    /// Gathers the sections and symbols.
    pub(super) fn new(
        options: &'a Options<'a>,
        form: Form,
        runtime: &'a Object<'a>,
        libraries: &'a [Library<'a>],
    ) -> Result<Self> {
        let object = options.object;
        if !options.page_size.is_power_of_two() || options.page_size > 1 << 30 {
            return Err(Error::Invalid("the page size is not a power of two up to 1 GiB"));
        } else if object.requires_executable_stack() && !options.has_executable_stack {
            return Err(Error::Invalid("the object requires an executable stack, which was not allowed"));
        } else if object.find_symbol(LTO_ONLY).is_some() {
            return Err(Error::Invalid(
                "the object has no machine code: drop -flto, or add -ffat-lto-objects",
            ));
        }
        let unit = |object, first_input| Unit { object, first_input, symbols: Vec::new() };
        let mut linker = Self {
            options,
            target: *runtime.target(),
            form,
            units: [unit(runtime, 0), unit(object, runtime.sections().len())],
            libraries,
            sections: Sections::default(),
            symbols: Vec::new(),
            marks: Vec::new(),
            imports: HashMap::new(),
            versions: HashMap::new(),
            entry: None,
            descriptors: HashMap::new(),
            needs: Needs::default(),
            got: Got::default(),
            dynamic: Dynamic::default(),
            veneers: Veneers::default(),
            loads: Vec::new(),
            tls: Phdr::default(),
        };
        linker.gather_sections()?;
        linker.cut_padding()?;
        linker.gather_symbols()?;
        linker.define_marks();
        linker.find_descriptors();
        Ok(linker)
    }

    /// Adds all that the relocations and the loader need, and groups the sections into segments.
    pub(super) fn plan(&mut self) -> Result<()> {
        self.scan()?;
        self.copy_variables()?;
        self.add_got()?;
        self.add_dynamic_tables()?;
        self.add_frame_index()?;
        self.add_build_id()?;
        self.group_into_loads()
    }

    fn add_build_id(&mut self) -> Result<()> {
        let (id, is_hash) = match &self.options.build_id {
            BuildId::Hash => (&[0; size_of::<u128>()][..], true),
            BuildId::Bytes(id) => (&id[..], false),
            BuildId::None => return Ok(()),
        };
        let mut note = Vec::new();
        append_note(&mut note, Note::new("GNU", NT_GNU_BUILD_ID, id), 4, self.target.encoding)?;
        let input = self.add_table(super::sections::BUILD_ID, SHT_NOTE, SHF_ALLOC, Contents::Bytes(note));
        if is_hash {
            self.sections.tables.insert(Table::BuildId, input);
        }
        Ok(())
    }

    pub(super) fn word_size(&self) -> u64 {
        self.target.pointer_size()
    }
}
