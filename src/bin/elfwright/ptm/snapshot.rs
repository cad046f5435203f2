//! Snapshot folders, as DS-5, Arm Development Studio and the CoreSight Access Library write them.
//!
//! `snapshot.ini` lists a file for each device, and one that ties cores to trace sources and sources to buffers.
//! Many are written on Windows, so letter case counts nowhere, not even in the names of files.

use std::cell::Cell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use elfwright::ptm::{Config, Security};
use elfwright::spec::ptm::{TRACE_ID_REGISTERS, etmtraceidr, frame};
use ini::{Ini, Properties};

use super::{Args, Buffer, Dump, Format, Recording, Source};
use crate::input::{InFile, label};
use crate::number;
use crate::output::Output;

const INDEX: &str = "snapshot.ini";
/// The most that a snapshot may list of each kind of thing, counting each every time that it is named.
const MOST_LISTED: usize = 1024;
/// The same of memory dumps, which a core has again for each buffer that it is traced to.
const MOST_DUMPS: usize = 16 * MOST_LISTED;
/// The most bytes in all its INI files.
const MOST_TEXT: u64 = 4 << 20;

/// The snapshot's folder, if `path` is one or its index.
pub fn find(path: &Path) -> Option<&Path> {
    let is_index = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INDEX));
    if is_index { path.parent() } else { path.is_dir().then_some(path) }
}

pub fn read(folder: &Path, args: &Args, out: &mut Output) -> Result<Recording> {
    let text_left = &Cell::new(MOST_TEXT);
    let index = Sheet::open(folder, INDEX, text_left)?;
    let listed = index.section("device_list")?;
    listed.limit(listed.properties.len(), MOST_LISTED, "devices")?;
    let open_device = |(key, _)| -> Result<_> {
        let device = Sheet::open(folder, listed.required(key)?, text_left)?;
        device.about("name")?;
        Ok(device)
    };
    // The trace of the other devices still decodes.
    let devices = listed.properties.iter().map(open_device);
    let devices = devices.filter_map(|device| device.map_err(|error| out.report(error)).ok()).collect();
    let links = Sheet::open(folder, index.section("trace")?.required("metadata")?, text_left)?;
    let snapshot = Snapshot { devices, links };

    let all = snapshot.links.section("trace_buffers")?;
    let buffers: Vec<_> = list(all.required("buffers")?).collect();
    all.limit(buffers.len(), MOST_LISTED, "buffers")?;
    let mut recording = Recording { buffers: Vec::new(), cores: Vec::new() };
    let (mut present, mut dump_count, mut file_count) = (Vec::new(), 0, 0);
    let buffers = buffers.iter().map(|name| snapshot.links.section(name)).collect::<Result<Vec<_>>>()?;
    let (feeds, cores) = (snapshot.pairs("source_buffers")?, snapshot.pairs("core_trace_sources")?);
    snapshot.check_links(&buffers, out)?;
    for section in &buffers {
        let (mut sources, mut ignored) = (Vec::<Source>::new(), Vec::new());
        for device in snapshot.sources_of(section.required("name")?, &feeds, buffers.len() == 1)? {
            all.limit(present.len() + 1, MOST_LISTED, "sources")?;
            let (name, protocol) = (device.about("name")?, device.about("type")?);
            let (id, is_ptm) =
                (device.trace_id()?, ["PTM", "PFT"].iter().any(|start| starts_with(protocol, start)));
            let described =
                format!("{name} ({protocol}{})", id.map(|id| format!(", ID {id:#04x}")).unwrap_or_default());
            if args.id.is_some() && args.id != id {
                ignored.extend(frame::SOURCE_IDS);
            } else if is_ptm {
                let id = id.ok_or_else(|| device.lacks("ETMTRACEIDR"))?;
                ensure!(
                    sources.iter().all(|other| other.id != id),
                    "{described} shares its ID with another source"
                );
                sources.push(Source { id, config: device.config()?, core: recording.cores.len() });
                let dumps = if args.packets { Vec::new() } else { snapshot.dumps_for(name, &cores, out) };
                dump_count += dumps.len();
                listed.limit(dump_count, MOST_DUMPS, "memory dumps")?;
                recording.cores.push(locate_dumps(folder, &dumps, out));
            } else {
                out.warn(format_args!("passing over {described}, which is not a PTM"));
                ignored.extend(id);
            }
            present.push(described);
        }
        if !sources.is_empty() {
            let format = args.format.map_or_else(|| section.format(), Ok)?;
            let is_shared = format == Format::Raw && sources.len() > 1;
            ensure!(
                !is_shared,
                "{}: several sources share a buffer that has no frames; choose one with --id",
                section.place()
            );
            file_count += list(section.required("file")?).count();
            section.limit(file_count, MOST_LISTED, "trace files")?;
            let files = list(section.required("file")?)
                .map(|name| locate(folder, name))
                .collect::<Result<Vec<_>>>()?;
            ensure!(!files.is_empty(), "{}: file is empty", section.place());
            recording.buffers.push(Buffer { files, format, sources, ignored });
        }
    }
    if recording.buffers.is_empty() {
        let wanted = args.id.map(|id| format!(" with ID {id:#04x}")).unwrap_or_default();
        let present = if present.is_empty() { "nothing".into() } else { present.join(", ") };
        bail!("{}: no PTM{wanted} was recorded; its buffers hold {present}", label(&index.path));
    }
    Ok(recording)
}

type Pair<'a> = (&'a str, &'a str);

struct Snapshot {
    devices: Vec<Sheet>,
    links: Sheet,
}

impl Snapshot {
    /// Each key of a section of the links, with each item of its list.
    fn pairs(&self, name: &'static str) -> Result<Vec<Pair<'_>>> {
        let Ok(section) = self.links.section(name) else { return Ok(Vec::new()) };
        let pairs =
            section.properties.iter().flat_map(|(key, items)| list(items).map(move |item| (key, item)));
        let pairs: Vec<_> = pairs.collect();
        section.limit(pairs.len().max(section.properties.len()), MOST_LISTED, "sources").map(|()| pairs)
    }

    /// Reports each source whose trace would be lost without a word, because a name leads nowhere.
    fn check_links(&self, buffers: &[Section<'_>], out: &mut Output) -> Result<()> {
        let Ok(links) = self.links.section("source_buffers") else { return Ok(()) };
        let names = buffers.iter().map(|buffer| buffer.required("name")).collect::<Result<Vec<_>>>()?;
        for (source, wanted) in links.properties.iter() {
            if let Err(error) = self.device(source) {
                out.report(error);
            } else if !list(wanted).any(|wanted| names.iter().any(|name| name.eq_ignore_ascii_case(wanted))) {
                out.report(anyhow!("{}: {source}={wanted}: no buffer has that name", links.place()));
            }
        }
        Ok(())
    }

    fn device(&self, name: &str) -> Result<&Sheet> {
        let is_named = |device: &&Sheet| device.about("name").is_ok_and(|own| own.eq_ignore_ascii_case(name));
        self.devices
            .iter()
            .find(is_named)
            .ok_or_else(|| anyhow!("no device is named {name}"))
            .in_file(&self.links.path)
    }

    fn of_class(&self, class: &str) -> impl Iterator<Item = &Sheet> {
        self.devices
            .iter()
            .filter(move |device| device.about("class").is_ok_and(|own| own.eq_ignore_ascii_case(class)))
    }

    /// The sources that wrote to a buffer. If it is the only one, the snapshot need not say.
    fn sources_of(&self, buffer: &str, feeds: &[Pair<'_>], is_only: bool) -> Result<Vec<&Sheet>> {
        match self.links.section("source_buffers") {
            Err(_) if is_only => Ok(self.of_class("trace_source").collect()),
            Err(error) => Err(error),
            Ok(_) => Ok(keys_of(feeds, buffer).filter_map(|source| self.device(source).ok()).collect()),
        }
    }

    /// The dumps of a source's core and of shared memory.
    fn dumps_for(&self, source: &str, cores: &[Pair<'_>], out: &mut Output) -> Vec<Section<'_>> {
        let core = keys_of(cores, source).next().map(|core| self.device(core));
        if core.is_none() {
            out.warn(format_args!(
                "{}: [core_trace_sources] gives {source} no core",
                label(&self.links.path)
            ));
        }
        let core = core.and_then(|core| core.map_err(|error| out.report(error)).ok());
        self.of_class("memory_space").chain(core).flat_map(Sheet::dumps).collect()
    }
}

fn keys_of<'a>(pairs: &[Pair<'a>], item: &str) -> impl Iterator<Item = &'a str> {
    pairs.iter().filter(move |(_, own)| own.eq_ignore_ascii_case(item)).map(|&(key, _)| key)
}

/// Those for fewer security states come later, to win. Without one there are gaps, but the rest still decodes.
fn locate_dumps(folder: &Path, sections: &[Section<'_>], out: &mut Output) -> Vec<Dump> {
    let dumps =
        sections.iter().filter_map(|section| section.dump(folder).map_err(|error| out.report(error)).ok());
    let mut dumps: Vec<_> = dumps.collect();
    dumps.sort_by_key(|dump| std::cmp::Reverse(dump.states.len()));
    dumps
}

/// One INI file.
struct Sheet {
    path: PathBuf,
    ini: Ini,
}

#[derive(Clone, Copy)]
struct Section<'a> {
    path: &'a Path,
    name: &'a str,
    properties: &'a Properties,
}

impl Sheet {
    fn open(folder: &Path, name: &str, text_left: &Cell<u64>) -> Result<Self> {
        let path = locate(folder, name)?;
        let size = path.metadata().in_file(&path)?.len();
        let limit = MOST_TEXT >> 20;
        ensure!(size <= text_left.get(), "{}: over the limit of {limit} MiB for all INI files", label(&path));
        text_left.update(|left| left - size);
        let bytes = fs::read(&path).in_file(&path)?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
        let text = lines.map(without_comment).collect::<Vec<_>>().join("\n");
        // A backslash belongs to a Windows path, and escapes nothing.
        let ini = Ini::load_from_str_noescape(&text).in_file(&path)?;
        Ok(Self { path, ini })
    }

    fn section<'a>(&'a self, name: &'a str) -> Result<Section<'a>> {
        let properties = self.ini.section(Some(name)).ok_or_else(|| self.lacks(&format!("[{name}]")))?;
        Ok(Section { path: &self.path, name, properties })
    }

    fn lacks(&self, what: &str) -> anyhow::Error {
        anyhow!("{}: {what} is missing", label(&self.path))
    }

    fn about(&self, key: &str) -> Result<&str> {
        self.section("device")?.required(key)
    }

    fn dumps(&self) -> impl Iterator<Item = Section<'_>> {
        self.ini.iter().filter_map(|(name, properties)| {
            Some(Section {
                path: &self.path,
                name: name.filter(|name| starts_with(name, "dump"))?,
                properties,
            })
        })
    }

    /// A register, whose key is `NAME`, `NAME(0x0)` or `NAME(id:0x0)`.
    fn register(&self, name: &str) -> Result<Option<u32>> {
        let Ok(section) = self.section("regs") else { return Ok(None) };
        let is_named =
            |key: &str| key.split('(').next().is_some_and(|own| own.trim().eq_ignore_ascii_case(name));
        // A colon ends a key as `=` does, which leaves the rest of the third form in the value.
        let value = section
            .properties
            .iter()
            .find(|(key, _)| is_named(key))
            .and_then(|(_, rest)| rest.rsplit('=').next());
        value.map(|value| section.parse(name, value.trim())).transpose()
    }

    fn trace_id(&self) -> Result<Option<u8>> {
        for (name, shift) in TRACE_ID_REGISTERS {
            if let Some(register) = self.register(name)? {
                return Ok(Some((register >> shift & etmtraceidr::ID) as u8));
            }
        }
        Ok(None)
    }

    fn config(&self) -> Result<Config> {
        let required = |name| self.register(name)?.ok_or_else(|| self.lacks(name));
        Ok(Config::from_registers(required("ETMCR")?, required("ETMCCER")?, self.register("ETMIDR")?))
    }
}

impl<'a> Section<'a> {
    fn place(self) -> String {
        format!("{}: [{}]", label(self.path), self.name)
    }

    fn limit(self, count: usize, limit: usize, things: &str) -> Result<()> {
        ensure!(count <= limit, "{}: over the limit of {limit} {things}", self.place());
        Ok(())
    }

    fn required(self, key: &str) -> Result<&'a str> {
        self.properties
            .get(key)
            .filter(|value| !value.is_empty())
            .ok_or_else(|| anyhow!("{}: {key} is missing", self.place()))
    }

    fn parse<T: TryFrom<u64>>(self, key: &str, value: &str) -> Result<T> {
        number::parse(value).map_err(|error| anyhow!("{}: {key}={value}: {error}", self.place()))
    }

    fn format(self) -> Result<Format> {
        match self.properties.get("format").unwrap_or("coresight").to_ascii_lowercase().as_str() {
            "coresight" => Ok(Format::Etb),
            "source_data" => Ok(Format::Raw),
            other => bail!("{}: format {other} is neither coresight nor source_data", self.place()),
        }
    }

    fn dump(self, folder: &Path) -> Result<Dump> {
        let optional = |key| self.properties.get(key).map(|value| self.parse(key, value)).transpose();
        let states: &[_] =
            match self.properties.get("space").unwrap_or_default().to_ascii_uppercase().as_str() {
                "S" | "SP" | "EL1S" | "EL3" => &[Security::Secure],
                "N" | "NS" | "NP" | "EL1N" => &[Security::NonSecure, Security::Hyp],
                "H" | "EL2" => &[Security::Hyp],
                _ => &Security::ALL,
            };
        Ok(Dump {
            path: locate(folder, self.required("file")?).with_context(|| self.place())?,
            address: self.parse("address", self.required("address")?)?,
            offset: optional("offset")?.unwrap_or(0),
            length: optional("length")?,
            states,
        })
    }
}

/// The regular file in the snapshot that `name` stands for. A snapshot cannot name files outside its folder.
fn locate(folder: &Path, name: &str) -> Result<PathBuf> {
    let mut path = Path::new(if folder.as_os_str().is_empty() { ".".as_ref() } else { folder }).to_owned();
    for component in
        Path::new(&name.replace('\\', "/")).components().filter(|part| *part != Component::CurDir)
    {
        let Component::Normal(part) = component else {
            bail!("{name} is outside the snapshot's folder; put the file or a link to it inside");
        };
        let in_any_case = || {
            let mut entries = path.read_dir().ok()?.flatten().map(|entry| entry.file_name());
            entries.find(|entry| entry.eq_ignore_ascii_case(part)).map(|entry| path.join(entry))
        };
        path = Some(path.join(part))
            .filter(|exact| exact.exists())
            .or_else(in_any_case)
            .unwrap_or(path.join(part));
    }
    ensure!(path.metadata().in_file(&path)?.is_file(), "{}: not a regular file", label(&path));
    Ok(path)
}

/// A comment can start anywhere. The library would take an indented one for the start of the next key.
fn without_comment(line: &str) -> &str {
    [";", " #", "\t#"]
        .iter()
        .fold(line, |line, mark| line.split_once(mark).map_or(line, |(kept, _)| kept))
        .trim()
}

fn list(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
}
