//! Reading an object and a linked file alike.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::{OnceCell, RefCell};
use core::cmp::Reverse;

use crate::error::Result;
use crate::field::{Encoding, Name, Record};
use crate::gc::note::code_address_mask;
use crate::read::{Budget, Elf, NameBudget, Relocation, RelocationTable, Section, Sections, Symbol, Symbols};
use crate::reloc::{Operand, Role};
use crate::spec::*;

/// A file whose sections all have addresses: their own if it is linked, and made-up ones if it is an object.
pub(super) struct Image<'a> {
    pub elf: Elf<'a>,
    pub sections: Sections<'a>,
    pub is_object: bool,
    /// The address of each section.
    starts: Vec<u64>,
    /// The start, end and index of each section that is loaded from the file, in order of address.
    loaded: Vec<(u64, u64, u32)>,
    /// An object's tables of relocations, by the section that they apply to.
    relocations: BTreeMap<u32, Vec<Section<'a>>>,
    /// The words that a loader would fill in, as if it had loaded the file where it was linked.
    pointers: OnceCell<Result<BTreeMap<u64, u64>>>,
    budget: RefCell<Budget>,
    names: RefCell<NameBudget>,
}

impl<'a> Image<'a> {
    pub fn new(elf: &Elf<'a>) -> Result<Self> {
        /// Keeps sections off zero, where undefined symbols are, and apart, so that an end is not another's start.
        const GAP: u64 = 16;
        let (sections, is_object) = (elf.sections()?, elf.kind() == ET_REL);
        let (mut starts, mut loaded, mut relocations) =
            (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut next = GAP;
        for section in sections {
            let (start, size) =
                (if is_object { next } else { section.addr }, section.file_size().min(elf.size()));
            starts.push(start);
            if section.flags.contains(SHF_ALLOC) && size != 0 {
                loaded.push((start, start.saturating_add(size), section.index()));
                next = next.saturating_add(size.next_multiple_of(GAP) + GAP);
            } else if is_object && section.holds_relocations() {
                relocations.entry(section.info).or_default().push(section);
            }
        }
        loaded.sort_unstable();
        // A reader may pass over a section's bytes once to relocate them, and once to follow what is in them.
        let budget = RefCell::new(Budget::tables(elf.size().saturating_mul(2)));
        Ok(Self {
            elf: *elf,
            sections,
            is_object,
            starts,
            loaded,
            relocations,
            pointers: OnceCell::new(),
            budget,
            names: RefCell::new(NameBudget::new(elf.size())),
        })
    }

    /// Counts work against the file's size, so that many tables over the same bytes take no more than a few.
    pub fn spend(&self, size: u64) -> Result<()> {
        self.budget.borrow_mut().spend(size)
    }

    /// Counts a name that a function is given: any number of them can have one that is as long as the file.
    pub fn count(&self, name: Result<Name<'a>>) -> Result<Name<'a>> {
        self.names.borrow_mut().spend(name.as_ref().map(|name| name.len())).and(name)
    }

    /// The sections with this name, and those that add a dot and a function's to it.
    pub fn named(&self, name: &'static str) -> Result<impl Iterator<Item = Section<'a>> + use<'a>> {
        let names = self.sections.names()?.bytes();
        Ok(self.sections.iter().filter(move |section| {
            let rest = names.get(section.name as usize..).and_then(|own| own.strip_prefix(name.as_bytes()));
            matches!(rest, Some([0 | b'.', ..]))
        }))
    }

    pub fn start_of(&self, section: &Section<'_>) -> u64 {
        self.starts[section.index() as usize]
    }

    /// The section that holds the byte at `address`.
    pub fn section_at(&self, address: u64) -> Option<Section<'a>> {
        let &(_, end, index) =
            self.loaded[..self.loaded.partition_point(|&(start, ..)| start <= address)].last()?;
        self.sections.get(index).ok().filter(|_| address < end)
    }

    /// The section of code that holds the byte at `address`.
    pub fn code_at(&self, address: u64) -> Option<Section<'a>> {
        self.section_at(address).filter(|section| section.flags.contains(SHF_EXECINSTR))
    }

    /// An address as the file has it: in an object, a section and an offset there.
    pub fn place(&self, address: u64) -> (Option<u32>, u64) {
        match self.section_at(address) {
            Some(section) if self.is_object => (Some(section.index()), address - self.start_of(&section)),
            section => (section.map(|section| section.index()), address),
        }
    }

    pub fn address_of(&self, symbol: &Symbol<'_>) -> Result<Option<u64>> {
        let start = |section| if self.is_object { self.start_of(&section) } else { 0 };
        Ok(symbol.section()?.map(|section| symbol.address().wrapping_add(start(section))))
    }

    /// The relocations of a section of an object.
    fn relocations(&self, section: &Section<'_>) -> Result<Vec<RelocationTable<'a>>> {
        let tables = self.relocations.get(&section.index()).into_iter().flatten();
        tables.map(|table| self.spend(table.size).and_then(|()| table.relocations())).collect()
    }

    /// A section's bytes, with an object's relocations applied. Those that only a linker can work out, such as
    /// offsets in the GOT, are left out: no table gives an address in code by one.
    pub fn contents(&self, section: &Section<'a>) -> Result<Cow<'a, [u8]>> {
        let mut contents = Cow::Borrowed(section.data()?);
        self.spend(contents.len() as u64).map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
        for relocation in self.relocations(section)?.into_iter().flatten() {
            // A packed table has any number of relocations for each of its bytes.
            let relocation = self.spend(1).and(relocation)?;
            if relocation
                .kind
                .howto()
                .is_none_or(|howto| matches!(howto.operand, Operand::Symbol | Operand::Plt))
            {
                relocation.apply(contents.to_mut(), self.start_of(section), |home| self.start_of(home))?;
            }
        }
        Ok(contents)
    }

    /// As [`contents`](Self::contents), with the pointers that a linked file leaves to its loader too.
    pub fn loaded_contents(&self, section: &Section<'a>) -> Result<Cow<'a, [u8]>> {
        let mut contents = self.contents(section)?;
        let pointers = self.pointers.get_or_init(|| self.find_pointers()).as_ref().map_err(|error| *error)?;
        let end = section.addr.saturating_add(contents.len() as u64);
        for (address, &value) in pointers.range(section.addr..end) {
            Addr { value }
                .encode(&mut contents.to_mut()[(address - section.addr) as usize..], self.elf.encoding())?;
        }
        Ok(contents)
    }

    fn find_pointers(&self) -> Result<BTreeMap<u64, u64>> {
        let (machine, class) = (self.elf.machine().family(), self.elf.class());
        let kinds =
            [Role::Relative, Role::Absolute].map(|role| RelocationKind::for_role(role, machine, class));
        let value = |relocation: &Relocation| -> Result<u64> {
            let symbol = relocation.symbol()?.map_or(0, |symbol| symbol.value);
            Ok(symbol.wrapping_add_signed(relocation.read_addend()?) & class.max_address())
        };
        let mut pointers = BTreeMap::new();
        for relocation in self.elf.dynamic_relocations() {
            let relocation = relocation?;
            // With no symbol and no addend of its own, a relocation leaves what is in its place.
            if kinds.contains(&Some(relocation.kind)) && (relocation.sym != 0 || relocation.addend.is_some())
            {
                pointers.insert(relocation.offset, value(&relocation)?);
            }
        }
        Ok(pointers)
    }
}

/// The functions of an [`Image`], by the address of their code.
pub(super) struct Functions<'a> {
    mask: u64,
    /// The address and the contents of `.opd`, where the symbols of PowerPC64's first ABI are.
    descriptors: Option<(u64, Cow<'a, [u8]>)>,
    encoding: Encoding,
    symbols: Symbols<'a>,
    /// The address and the index of each. Of several at one address, the best name comes last.
    sorted: Vec<(u64, u32)>,
}

impl<'a> Functions<'a> {
    pub fn new(image: &Image<'a>) -> Result<Self> {
        let elf = image.elf;
        let descriptors = image.named(".opd")?.next().filter(|_| elf.machine() == EM_PPC64);
        let descriptors =
            descriptors.map(|opd| image.loaded_contents(&opd).map(|words| (image.start_of(&opd), words)));
        let descriptors = descriptors.transpose()?;
        let mask = code_address_mask(elf.machine());
        let symbols = Some(elf.symbols()?).filter(|symbols| !symbols.is_empty());
        let symbols = symbols.map_or_else(|| elf.dynamic_symbols(), Ok)?;
        let mut functions = Self { mask, descriptors, encoding: elf.encoding(), symbols, sorted: Vec::new() };

        let mut ranked = Vec::new();
        for symbol in symbols {
            if matches!(symbol.kind, STT_FUNC | STT_GNU_IFUNC)
                && let Some(address) = image.address_of(&symbol)?
            {
                let is_global = symbol.binding == STB_GLOBAL;
                ranked.push((
                    functions.entry_point(address),
                    symbol.size != 0,
                    is_global,
                    Reverse(symbol.index()),
                ));
            }
        }
        // Compilers emit the locals in order of address, and then the globals: a stable sort only merges those.
        ranked.sort();
        functions.sorted =
            ranked.into_iter().map(|(address, _, _, Reverse(index))| (address, index)).collect();
        Ok(functions)
    }

    /// Each one's start and symbol, with the best name for an address first.
    #[cfg(feature = "import")]
    pub fn descending(&self) -> impl Iterator<Item = (u64, Symbol<'a>)> {
        self.sorted.iter().rev().filter_map(|&(start, index)| Some((start, self.symbols.get(index).ok()?)))
    }

    /// Where the code is of a function whose symbol is at `address`.
    pub fn entry_point(&self, address: u64) -> u64 {
        let descriptor = self.descriptors.as_ref().and_then(|(start, bytes)| {
            Addr::decode(bytes.get(usize::try_from(address.checked_sub(*start)?).ok()?..)?, self.encoding)
                .ok()
        });
        descriptor.map_or(address & self.mask, |entry| entry.value)
    }

    /// The start and the symbol of the function that holds the byte at `address`.
    pub fn at(&self, address: u64) -> Option<(u64, Symbol<'a>)> {
        let &(start, index) =
            self.sorted[..self.sorted.partition_point(|&(start, _)| start <= address)].last()?;
        let symbol = self.symbols.get(index).ok()?;
        (address - start < symbol.size.max(1)).then_some((start, symbol))
    }

    pub fn starting_at(&self, address: u64) -> Option<Symbol<'a>> {
        self.at(address).filter(|&(start, _)| start == address).map(|(_, symbol)| symbol)
    }
}
