//! `elfwright jit`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use elfwright::jit::{Dump, DumpRecord, Event, Image};

use crate::append::{self, Ink};
use crate::input::{InFile, Input, label};
use crate::json;
use crate::output::{CONSTANT, FAINT, HEADING, NAME, Output};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the records of a jitdump
    List {
        /// Print a line of JSON for each record
        #[arg(long)]
        json: bool,
        /// The dump, or - for standard input
        dump: PathBuf,
    },
    /// Write each function of a jitdump as an ELF file named jitted-<pid>-<code_index>.so
    Extract {
        /// The dump, or - for standard input
        dump: PathBuf,
        /// The directory to write to, which is made if need be
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    let (Command::List { dump: path, .. } | Command::Extract { dump: path, .. }) = &args.command;
    let input = Input::open(path)?;
    let dump = Dump::parse(&input).in_file(path)?;
    match &args.command {
        Command::List { json, .. } => list(&dump, *json, out).in_file(path),
        Command::Extract { output, .. } => extract(&dump, path, output, out),
    }
}

fn list(dump: &Dump<'_>, as_json: bool, out: &mut Output) -> elfwright::Result<()> {
    if !as_json {
        let title = format!("Process {}, {}", dump.header().pid, dump.target());
        let heading =
            format!("{:>10} {:>20} {:<9} {:>18} {:>7}", "Offset", "Time", "Kind", "Address", "Size");
        let [title, heading] = [title, heading].map(|text| out.paint(HEADING, text));
        writeln!(out, "{title}\n{heading}");
    }
    let inks = [FAINT, CONSTANT, NAME].map(|style| Ink::new(out.style(style)));
    for record in dump.records() {
        if as_json { print_json(&record?, out) } else { print_text(&record?, &inks, out) }
    }
    Ok(())
}

fn kind(event: &Event<'_>) -> &'static str {
    match event {
        Event::Load { .. } => "load",
        Event::Move(_) => "move",
        Event::Lines(_) => "lines",
        Event::Unwinding(..) => "unwinding",
        Event::Close => "close",
        _ => "unknown",
    }
}

fn print_text(record: &DumpRecord<'_>, [faint, constant, named]: &[Ink; 3], out: &mut Output) {
    let (line, kind) = (out.buffer(), kind(&record.event));
    faint.around(line, |line| {
        hex_column(line, Some(record.offset), 10);
        append::decimal(line, record.timestamp, 21);
    });
    line.push(b' ');
    constant.around(line, |line| line.extend(kind.as_bytes()));
    let mut columns = |address: Option<u64>, size: Option<u64>| {
        hex_column(line, address, 28 - kind.len());
        line.push(b' ');
        match size {
            Some(size) => append::decimal(line, size, 7),
            None => append::spaces(line, 7),
        }
    };
    match record.event {
        Event::Load { load, name, .. } => {
            columns(Some(load.address), Some(load.size));
            line.extend(b" #");
            append::decimal(line, load.index, 0);
            line.push(b' ');
            named.around(line, |line| append::name(line, name));
        }
        Event::Move(moved) => {
            columns(Some(moved.new_address), Some(moved.size));
            write!(out, " #{} from {:#x}", moved.index, moved.old_address);
        }
        Event::Lines(lines) => {
            columns(Some(lines.info.address), None);
            write!(out, " {} entries", lines.info.count);
            lines.iter().take(1).for_each(|(entry, file)| write!(out, " from {file}:{}", entry.line));
        }
        Event::Unwinding(info, _) => {
            columns(None, Some(info.size));
            write!(out, " index {}, mapped {}", info.index_size, info.mapped_size);
        }
        Event::Unknown(kind, bytes) => {
            columns(None, Some(bytes.len() as u64));
            write!(out, " id {}", kind.0);
        }
        _ => {}
    }
    out.buffer().push(b'\n');
}

/// Appends a number with its `0x`, or nothing, at the right of `width` columns.
fn hex_column(line: &mut Vec<u8>, number: Option<u64>, width: usize) {
    append::spaces(line, width.saturating_sub(number.map_or(0, |number| 2 + append::hex_digits(number))));
    number.into_iter().for_each(|number| append::hex(line, number, 1));
}

fn print_json(record: &DumpRecord<'_>, out: &mut Output) {
    json::line(out, |line| {
        line.text("kind", kind(&record.event));
        match record.event {
            Event::Load { load, name, .. } => {
                line.name("name", name).put("code_address", load.address).put("code_size", load.size);
                line.put("code_index", load.index).put("pid", load.pid).put("tid", load.tid);
            }
            Event::Move(moved) => {
                line.put("old_code_address", moved.old_address).put("code_address", moved.new_address);
                line.put("code_size", moved.size).put("code_index", moved.index);
                line.put("pid", moved.pid).put("tid", moved.tid);
            }
            Event::Lines(lines) => line.put("code_address", lines.info.address).list("entries", |list| {
                for (entry, file) in lines.iter() {
                    list.object(|item| {
                        item.put("address", entry.address).name("file", file);
                        item.put("line", entry.line).put("column", entry.column);
                    });
                }
            }),
            Event::Unwinding(info, _) => {
                line.put("unwind_data_size", info.size).put("eh_frame_hdr_size", info.index_size);
                line.put("mapped_size", info.mapped_size);
            }
            Event::Unknown(kind, bytes) => _ = line.put("id", kind.0).put("size", bytes.len()),
            _ => {}
        }
        line.put("offset", record.offset).put("timestamp", record.timestamp);
    });
}

fn extract(dump: &Dump<'_>, path: &Path, directory: &Path, out: &mut Output) -> Result<()> {
    fs::create_dir_all(directory).in_file(directory)?;
    let total = dump.records().flatten().filter(|record| matches!(record.event, Event::Load { .. })).count();
    let (target, progress) = (dump.target(), out.progress());
    let (mut seen, mut written) = (HashSet::new(), 0);
    for (done, function) in dump.functions().enumerate() {
        progress.set(done as u64, total as u64);
        let function = match function.in_file(path) {
            Ok(function) => function,
            Err(error) => {
                out.report(error);
                break;
            }
        };
        // An image for perf holds no address, so a damaged one costs nothing. Its low bit marks Thumb code.
        let mut code = function.code();
        code.address &= 1;
        let image = directory.join(function.file_name());
        if seen.insert((function.load.pid, function.load.index)) {
            Image::for_perf(target, &code).write_file(&image).in_file(&image)?;
            written += 1;
        } else {
            let (index, name) = (function.load.index, code.name);
            out.report(anyhow!("{}: `{name}` is left out, as code index {index} is taken", label(path)));
        }
    }
    writeln!(out, "{written} of {total} functions written to {}", label(directory));
    Ok(())
}
