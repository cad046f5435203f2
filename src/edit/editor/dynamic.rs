//! Edits of the dynamic entries.

use alloc::vec::Vec;

use super::Editor;
use super::error::{Error, Result, refuse};
use super::limits::check_names;
use super::model::{Model, encode};
use super::symbols::{Change, SymbolTable};
use crate::field::Name;
use crate::spec::*;
use crate::write::emit::{Version, version_needs};

/// The dynamic entries before the first `DT_NULL`.
struct Entries<'n> {
    section: usize,
    strings: usize,
    list: Vec<Entry<'n>>,
}

#[derive(Clone, Copy)]
struct Entry<'n> {
    record: Dyn,
    /// Its index before the edit, unless it is new.
    old_index: Option<u32>,
    /// The string that it names, and whether that is yet to be stored.
    string: Option<(&'n [u8], bool)>,
}

impl<'n> Entry<'n> {
    fn naming(tag: DynamicTag, string: &'n [u8]) -> Self {
        Self { record: Dyn { tag, value: 0 }, old_index: None, string: Some((string, true)) }
    }

    fn names(&self, tag: DynamicTag, string: &[u8]) -> bool {
        self.record.tag == tag && self.string.is_some_and(|(own, _)| own == string)
    }

    fn rename(&mut self, string: &'n [u8]) {
        if !self.names(self.record.tag, string) {
            self.string = Some((string, true));
        }
    }
}

impl<'n> Entries<'n> {
    fn load<'e: 'n>(model: &mut Model<'e>) -> Result<Self> {
        model.imply_tables()?;
        let missing =
            || Error::NotFound("dynamic section: the file is static, or is no program or library".into());
        let section = model.of_kind(SHT_DYNAMIC).next().filter(|_| model.is_image()).ok_or_else(missing)?;
        let (dynamic, mut list) = (model.elf.dynamic()?, Vec::new());
        let offsets = dynamic.iter().map(|entry| if entry.is_string() { entry.value } else { 0 });
        check_names(model.elf, dynamic.strings().unwrap_or_default(), offsets)?;
        for entry in dynamic.iter().take_while(|entry| entry.tag != DT_NULL) {
            let string = entry.is_string().then(|| entry.string()).transpose()?;
            list.push(Entry {
                record: *entry,
                old_index: Some(entry.index()),
                string: string.map(|name| (name.as_bytes(), false)),
            });
        }
        Ok(Self { section, strings: model.strings_of(section)?, list })
    }

    /// As `load`, for the entries that only a loader acts on.
    fn load_for_loader<'e: 'n>(model: &mut Model<'e>) -> Result<Self> {
        if model.relocates_itself() {
            refuse!("the file is a loader or a static PIE, which this entry would keep from starting");
        }
        Self::load(model)
    }

    fn has(&self, tag: DynamicTag) -> bool {
        self.list.iter().any(|entry| entry.record.tag == tag)
    }

    fn remove(&mut self, tag: DynamicTag) {
        self.list.retain(|entry| entry.record.tag != tag);
    }

    fn set_string(&mut self, tag: DynamicTag, string: &'n [u8]) {
        if !self.has(tag) {
            self.list.push(Entry::naming(tag, string));
        }
        self.list.iter_mut().filter(|entry| entry.record.tag == tag).for_each(|entry| entry.rename(string));
    }

    /// Sets an entry's value. An entry that would be 0 is not added.
    fn set_value(&mut self, tag: DynamicTag, value: u64) {
        if !self.has(tag) && value != 0 {
            self.list.push(Entry { record: Dyn { tag, value }, old_index: None, string: None });
        }
        self.list
            .iter_mut()
            .filter(|entry| entry.record.tag == tag)
            .for_each(|entry| entry.record.value = value);
    }

    /// Stores the entries, and returns them with their strings' offsets.
    fn store(mut self, model: &mut Model<'_>) -> Result<Vec<Entry<'n>>> {
        let old = model.elf.dynamic()?;
        let room = model.sections[self.section].old.size / model.size_of::<Dyn>();
        if model.drops_hints && self.list.len() as u64 >= room && !model.relocates_itself() {
            [DT_RELACOUNT, DT_RELCOUNT].into_iter().for_each(|tag| self.remove(tag));
        }
        let mut keeps_string = alloc::vec![false; old.len()];
        for entry in self.list.iter().filter(|entry| matches!(entry.string, Some((_, false)))) {
            entry.old_index.into_iter().for_each(|index| keeps_string[index as usize] = true);
        }
        for entry in old.iter().filter(|entry| entry.is_string() && !keeps_string[entry.index() as usize]) {
            model.release(self.strings, entry.value as u32);
        }
        let unstored =
            |entry: &Entry<'n>| entry.string.filter(|&(_, is_new)| is_new).map(|(string, _)| string);
        let names: Vec<_> = self.list.iter().filter_map(unstored).collect();
        if !names.is_empty() || !model.released.is_empty() {
            let offsets = model.intern(self.strings, &names)?;
            let renamed = self.list.iter_mut().filter(|entry| unstored(entry).is_some());
            renamed.zip(offsets).for_each(|(entry, offset)| entry.record.value = offset.into());
        }

        let (size, limit) = (model.size_of::<Dyn>(), model.encoding.class().max_address());
        let record = |(entry, index): (&Entry<'_>, u64)| match (entry.record, entry.old_index) {
            // This one is a distance from the entry itself.
            (Dyn { tag: tag @ DT_MIPS_RLD_MAP_REL, value }, Some(old)) if model.header.machine == EM_MIPS => {
                Dyn {
                    tag,
                    value: value.wrapping_add(u64::from(old) * size).wrapping_sub(index * size) & limit,
                }
            }
            (record, _) => record,
        };
        let nulls = core::iter::repeat_n(Dyn::default(), old.len().saturating_sub(self.list.len()).max(1));
        let mut bytes = encode(self.list.iter().zip(0..).map(record).chain(nulls), model.encoding)?;
        bytes.extend_from_slice(model.contents(self.section)?.get(bytes.len()..).unwrap_or_default());
        model.update(self.section, bytes).map(|()| self.list)
    }
}

fn library_name(name: &[u8]) -> Result<&[u8]> {
    if name.is_empty() { refuse!("a library's name cannot be empty") } else { Ok(name) }
}

/// Dynamic entries. They need no section headers, and their strings can have any length.
impl Editor<'_> {
    /// Makes an edit that may add entries. If the table can neither grow nor move, the count of relative
    /// relocations makes way: a loader that is not told finds them by their type.
    fn add_entries(&mut self, edit: impl Fn(&mut Model<'_>) -> Result<()>) -> Result<()> {
        let sparingly = |model: &mut Model<'_>| {
            model.drops_hints = true;
            edit(model)
        };
        match self.apply(&edit) {
            Err(refusal @ Error::Refused(_)) => self.apply(sparingly).or(Err(refusal)),
            outcome => outcome,
        }
    }

    /// Sets the name by which programs ask for this library.
    pub fn set_soname(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.add_entries(|model| {
            let mut entries = Entries::load(model)?;
            entries.set_string(DT_SONAME, library_name(name.as_ref())?);
            entries.store(model).map(drop)
        })
    }

    /// Sets the folders, separated by colons, in which the loader looks for libraries.
    ///
    /// They go in `DT_RUNPATH`, unless the file has only `DT_RPATH`: that also serves the libraries' own needs,
    /// which the file may rely on.
    pub fn set_run_path(&mut self, path: impl AsRef<[u8]>) -> Result<()> {
        let dynamic = self.elf()?.dynamic()?;
        let has_only_rpath = dynamic.find(DT_RPATH).is_some() && dynamic.find(DT_RUNPATH).is_none();
        self.set_run_path_as(if has_only_rpath { DT_RPATH } else { DT_RUNPATH }, path)
    }

    /// Sets the run path as `DT_RUNPATH` or as `DT_RPATH`, and removes the other.
    pub fn set_run_path_as(&mut self, tag: DynamicTag, path: impl AsRef<[u8]>) -> Result<()> {
        let other = match tag {
            DT_RUNPATH => DT_RPATH,
            DT_RPATH => DT_RUNPATH,
            _ => refuse!("a run path is DT_RUNPATH or DT_RPATH, not {tag}"),
        };
        self.add_entries(|model| {
            let mut entries = Entries::load_for_loader(model)?;
            if !entries.has(tag) {
                entries
                    .list
                    .iter_mut()
                    .filter(|entry| entry.record.tag == other)
                    .for_each(|entry| entry.record.tag = tag);
            }
            entries.remove(other);
            entries.set_string(tag, path.as_ref());
            entries.store(model).map(drop)
        })
    }

    /// Removes the run path, if there is one.
    pub fn remove_run_path(&mut self) -> Result<()> {
        self.apply(|model| {
            let mut entries = Entries::load(model)?;
            [DT_RUNPATH, DT_RPATH].into_iter().for_each(|tag| entries.remove(tag));
            entries.store(model).map(drop)
        })
    }

    /// Makes the file need libraries, in this order and before its own. One that it needs already stays in its place.
    pub fn add_needed<N: AsRef<[u8]>>(&mut self, libraries: impl IntoIterator<Item = N>) -> Result<()> {
        let libraries: Vec<_> = libraries.into_iter().collect();
        self.add_entries(|model| {
            let mut entries = Entries::load_for_loader(model)?;
            let needed = entries.list.iter().filter(|entry| entry.record.tag == DT_NEEDED);
            let mut known: hashbrown::HashSet<_> = needed.filter_map(|entry| Some(entry.string?.0)).collect();
            let names = libraries.iter().map(AsRef::as_ref).filter(|&name| known.insert(name));
            let new = names
                .map(|name| Ok(Entry::naming(DT_NEEDED, library_name(name)?)))
                .collect::<Result<Vec<_>>>()?;
            entries.list.splice(..0, new);
            entries.store(model).map(drop)
        })
    }

    /// Stops needing a library. The symbols that needed a version from it then need none.
    pub fn remove_needed(&mut self, library: impl AsRef<[u8]>) -> Result<()> {
        let library = library.as_ref();
        self.apply(|model| {
            let mut entries = Entries::load(model)?;
            let count = entries.list.len();
            entries.list.retain(|entry| !entry.names(DT_NEEDED, library));
            Error::unless_found(count - entries.list.len(), "needed library", library)?;
            model.drop_needed_versions(&mut entries, library)?;
            entries.store(model).map(drop)
        })
    }

    /// Needs another library in place of one, and the same versions from it.
    pub fn replace_needed(&mut self, library: impl AsRef<[u8]>, new_library: impl AsRef<[u8]>) -> Result<()> {
        let (library, new_library) = (library.as_ref(), library_name(new_library.as_ref())?);
        self.apply(|model| {
            let mut entries = Entries::load(model)?;
            let replaced = entries.list.iter_mut().filter(|entry| entry.names(DT_NEEDED, library));
            Error::unless_found(
                replaced.map(|entry| entry.rename(new_library)).count(),
                "needed library",
                library,
            )?;
            let mut places = Vec::new();
            for need in model.elf.version_needs() {
                if need?.file()? == library && library != new_library {
                    model.release(entries.strings, need?.file);
                    places.push(need?.record_offset());
                }
            }
            let entries = entries.store(model)?;
            let offset = entries
                .iter()
                .find(|entry| entry.names(DT_NEEDED, new_library))
                .map_or(0, |entry| entry.record.value);
            let Some(table) = model.of_kind(SHT_GNU_VERNEED).next() else { return Ok(()) };
            let (mut bytes, start) = (model.contents(table)?.to_vec(), model.sections[table].old.offset);
            for place in places {
                let record =
                    usize::try_from(place.wrapping_sub(start)).ok().and_then(|at| bytes.get_mut(at..));
                Verneed::VN_FILE.set(record.unwrap_or_default(), model.encoding, offset as u32)?;
            }
            model.update(table, bytes)
        })
    }

    /// Sets the values of `DT_FLAGS` and `DT_FLAGS_1` to what `change` makes of them.
    pub fn change_dynamic_flags(
        &mut self,
        change: impl FnOnce(&mut DynamicFlags, &mut DynamicFlags1),
    ) -> Result<()> {
        let dynamic = self.elf()?.dynamic()?;
        let old = DynamicFlags::from_bits_retain(dynamic.value(DT_FLAGS).unwrap_or(0));
        let old_1 = DynamicFlags1::from_bits_retain(dynamic.value(DT_FLAGS_1).unwrap_or(0));
        let (mut flags, mut flags_1) = (old, old_1);
        change(&mut flags, &mut flags_1);
        self.add_entries(|model| {
            let mut entries = Entries::load_for_loader(model)?;
            let is_lazy = |flags: DynamicFlags, flags_1: DynamicFlags1| {
                !flags.contains(DF_BIND_NOW) && !flags_1.contains(DF_1_NOW) && !entries.has(DT_BIND_NOW)
            };
            if is_lazy(flags, flags_1) && !is_lazy(old, old_1) && model.protects_its_plt() {
                refuse!("the program's GOT is read-only once it starts, so it cannot be bound lazily");
            } else if old.contains(DF_TEXTREL) && !flags.contains(DF_TEXTREL) && !entries.has(DT_TEXTREL) {
                refuse!("without DF_TEXTREL the loader could not relocate the code");
            }
            entries.set_value(DT_FLAGS, flags.bits());
            entries.set_value(DT_FLAGS_1, flags_1.bits());
            entries.store(model).map(drop)
        })
    }

    /// Lets the dynamic symbols of this name that the file needs have any version.
    pub fn clear_symbol_version(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.change_symbol(SymbolTable::Dynamic, name.as_ref(), Change::ClearVersion)
    }
}

impl Model<'_> {
    fn protects_its_plt(&self) -> bool {
        let table =
            self.elf.dynamic_relocation_tables().flatten().find(|table| table.tag() == Some(DT_JMPREL));
        let mut slots = table.into_iter().flatten().flatten();
        self.segment(PT_GNU_RELRO)
            .is_some_and(|relro| slots.any(|slot| relro.addresses().contains(&slot.offset)))
    }

    /// The loader stops at a version that is needed from a library that is not.
    fn drop_needed_versions(&mut self, entries: &mut Entries<'_>, library: &[u8]) -> Result<()> {
        let Some(table) = self.of_kind(SHT_GNU_VERNEED).next() else { return Ok(()) };
        let (mut kept, mut dropped) = (Vec::new(), hashbrown::HashSet::new());
        for need in self.elf.version_needs() {
            let (need, mut versions) = (need?, Vec::new());
            for version in need.versions() {
                let (Vernaux { name: name_offset, index, flags, .. }, name) = (*version?, version?.name()?);
                versions.push(Version { name: name.as_bytes(), name_offset, index, flags });
            }
            if need.file()? != Name::new(library) {
                kept.push((need.file, versions));
                continue;
            }
            let names = versions.iter().map(|version| version.name_offset).chain([need.file]);
            names.for_each(|offset| self.release(entries.strings, offset));
            dropped.extend(versions.iter().map(|version| version.index));
        }
        if dropped.is_empty() {
            return Ok(());
        }
        let versions = self.of_kind(SHT_GNU_VERSYM).next();
        if let Some(versions) = versions {
            let any = Versym { index: VER_NDX_GLOBAL, hidden: false };
            self.update_records(
                versions,
                |old: Versym| if dropped.contains(&old.index) { any } else { old },
            )?;
        }
        self.sections[table].header.info = kept.len() as u32;
        entries.set_value(DT_VERNEEDNUM, kept.len() as u64);
        if kept.is_empty() {
            [DT_VERNEED, DT_VERNEEDNUM].into_iter().for_each(|tag| entries.remove(tag));
            // glibc would look the symbols' versions up in a table that it never made.
            if !entries.has(DT_VERDEF) {
                entries.remove(DT_VERSYM);
            }
        }
        self.update(table, version_needs(&kept, self.encoding)?)
    }
}
