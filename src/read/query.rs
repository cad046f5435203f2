//! Answers to the commonest questions about a file, in one call each.

use super::cursor::flatten;
use super::{Elf, NameBudget, Strings};
use crate::error::Result;
use crate::field::Name;
use crate::spec::*;

/// The name of a separate debug file, from `.gnu_debuglink`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugLink<'a> {
    /// The file's name, without a folder.
    pub file: Name<'a>,
    /// The CRC-32 of the file's bytes.
    pub crc: u32,
}

/// The file of debug data that several files share, from `.gnu_debugaltlink`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DebugAltLink<'a> {
    /// The file's path.
    pub file: Name<'a>,
    /// The file's build id.
    pub build_id: &'a [u8],
}

impl<'a> Elf<'a> {
    /// The name by which programs ask for this library.
    pub fn soname(&self) -> Result<Option<Name<'a>>> {
        self.dynamic()?.string(DT_SONAME)
    }

    /// The libraries that the file needs, in order.
    pub fn needed(&self) -> impl Iterator<Item = Result<Name<'a>>> + use<'a> {
        let entries = self.dynamic().map(|dynamic| dynamic.iter().filter(|entry| entry.tag == DT_NEEDED));
        let names = flatten(entries.map(|entries| entries.map(|entry| entry.string())));
        NameBudget::new(self.size()).limit(names, |name| name.len())
    }

    /// The folders in which the loader looks for libraries: those of `DT_RUNPATH`, or else of `DT_RPATH`.
    /// `$ORIGIN` is left as it stands.
    pub fn run_paths(&self) -> Result<impl Iterator<Item = Name<'a>> + Clone + use<'a>> {
        let dynamic = self.dynamic()?;
        let list =
            dynamic.find(DT_RUNPATH).or(dynamic.find(DT_RPATH)).map(|entry| entry.string()).transpose()?;
        let list = list.filter(|list| !list.is_empty());
        Ok(list.into_iter().flat_map(|list| list.as_bytes().split(|&byte| byte == b':')).map(Name::new))
    }

    /// The path of the program's loader.
    pub fn interpreter(&self) -> Result<Option<Name<'a>>> {
        let Some(segment) = self.segments()?.with_contents(PT_INTERP) else { return Ok(None) };
        Strings::new(segment.data()?).get(0).map(Some).map_err(|cause| segment.blame(Phdr::P_FILESZ, cause))
    }

    /// The bytes that tell this build from every other.
    pub fn build_id(&self) -> Result<Option<&'a [u8]>> {
        Ok(self.note("GNU", NT_GNU_BUILD_ID)?.map(|note| note.desc))
    }

    /// The separate file that holds the debug data.
    pub fn debug_link(&self) -> Result<Option<DebugLink<'a>>> {
        let Some(section) = self.section(DEBUG_LINK_SECTION)? else { return Ok(None) };
        let mut contents = section.cursor()?;
        let mut parse = || {
            let file = contents.name()?;
            contents.padding(file.len() as u64 + 1, DEBUG_LINK_ALIGN)?;
            Ok(Some(DebugLink { file, crc: contents.u32()? }))
        };
        parse().map_err(|cause: crate::Error| section.blame(Shdr::SH_SIZE, cause))
    }

    /// The file into which `dwz` moved the debug data that this one shares with others.
    pub fn debug_alt_link(&self) -> Result<Option<DebugAltLink<'a>>> {
        let Some(section) = self.section(DEBUG_ALT_LINK_SECTION)? else { return Ok(None) };
        let mut contents = section.cursor()?;
        let file = contents.name().map_err(|cause| section.blame(Shdr::SH_SIZE, cause))?;
        Ok(Some(DebugAltLink { file, build_id: contents.rest }))
    }
}
