//! `elfwright diff`: two files, field by field.

mod contents;
mod pool;
mod report;
mod rows;

use std::path::PathBuf;

use anyhow::Result;
use elfwright::Elf;
use elfwright::read::Archive;

use self::pool::Pool;
use self::report::Report;
use crate::budget::Budget;
use crate::dump::Faults;
use crate::files::{self, Contents, Members, Origin};
use crate::input::{InFile, Input, is_stdin};
use crate::output::{self, Output};
use crate::tables::{File, Topics};

#[derive(clap::Args)]
pub struct Args {
    /// The old ELF file or archive
    a: PathBuf,
    /// The new one
    b: PathBuf,
    /// Do not compare this field, such as sh_offset, or "contents"
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Show Rust and C++ symbols as their source spells them
    #[arg(long, short = 'C')]
    demangle: bool,
    #[command(flatten)]
    topics: Topics,
}

impl Args {
    fn ignores(&self, field: &str) -> bool {
        self.ignore.iter().any(|ignored| ignored == field)
    }
}

/// One of the two files, and what could not be read of it.
struct Side<'a> {
    file: &'a File<'a>,
    faults: Faults,
}

pub fn run(args: Args, out: &mut Output) -> Result<()> {
    if is_stdin(&args.a) && is_stdin(&args.b) {
        return Err(output::usage("only one of the files can be standard input"));
    }
    let (a, b) = (Input::open_elf(&args.a)?, Input::open_elf(&args.b)?);
    let (report, budgets) =
        (&mut Report::new(out), [&a, &b].map(|input| Budget::new(input.len(), args.demangle)));
    if Archive::is_archive(&a) && Archive::is_archive(&b) {
        let archives = [Archive::parse(&a).in_file(&args.a)?, Archive::parse(&b).in_file(&args.b)?];
        return compare_archives(report, &args, archives, &budgets);
    }
    let elves = [files::parse(&a).in_file(&args.a)?, files::parse(&b).in_file(&args.b)?];
    compare_files(report, &args, elves, [Origin::file(&args.a), Origin::file(&args.b)], &budgets);
    Ok(())
}

fn compare_archives(
    report: &mut Report<'_>,
    args: &Args,
    archives: [Archive<'_>; 2],
    budgets: &[Budget; 2],
) -> Result<()> {
    let paths = [&args.a, &args.b];
    let mut members = [0, 1].map(|side| Members::new(paths[side], &budgets[side]));
    let [old, new] = [0, 1]
        .map(|side| members[side].list(archives[side]).collect::<Result<Vec<_>, _>>().in_file(paths[side]));
    let (old, new) = (old?, new?);
    let mut pool = Pool::new(new.iter().map(|member| member.name.as_bytes()));
    for old in &old {
        report.begin("Members");
        let Some(index) = pool.take(&old.name) else {
            report.removed(old.name, "");
            continue;
        };
        let contents =
            [members[0].open(old).in_file(paths[0])?, members[1].open(&new[index]).in_file(paths[1])?];
        let bytes = contents.each_ref().map(Contents::bytes);
        match bytes.map(Elf::parse) {
            [Ok(a), Ok(b)] => {
                report.prefix = format!("{}: ", files::shortened(old.name));
                compare_files(
                    report,
                    args,
                    [a, b],
                    paths.map(|path| Origin { path, member: Some(old.name) }),
                    budgets,
                );
                report.prefix.clear();
            }
            _ => report.bytes(old.name, bytes),
        }
    }
    for index in pool.rest() {
        report.begin("Members");
        report.added(new[index].name, "");
    }
    Ok(())
}

fn compare_files(
    report: &mut Report<'_>,
    args: &Args,
    elves: [Elf<'_>; 2],
    origins: [Origin<'_>; 2],
    budgets: &[Budget; 2],
) {
    let wants_all = args.topics.is_empty();
    let topics = if wants_all { Topics::ALL } else { args.topics };
    let files = [0, 1].map(|side| File::new(elves[side], &budgets[side]));
    let mut sides = files.each_ref().map(|file| Side { file, faults: Faults::default() });
    let [mut old, mut new] = files.each_ref().map(|file| topics.tables(file).peekable());
    // An object can have a table for each function, so they are held only from the first that does not match.
    while let Some(first) = old.next_if(|old| new.peek().is_some_and(|new| new.title == old.title)) {
        rows::compare(report, args, [Some(&first), new.next().as_ref()], &mut sides);
    }
    let new: Vec<_> = new.collect();
    let mut pool = Pool::new(new.iter().map(|table| table.title.as_bytes()));
    for old in old {
        rows::compare(
            report,
            args,
            [Some(&old), pool.take(old.title.as_bytes()).map(|index| &new[index])],
            &mut sides,
        );
    }
    for index in pool.rest() {
        rows::compare(report, args, [None, Some(&new[index])], &mut sides);
    }
    if wants_all && !args.ignores("contents") {
        contents::compare(report, &mut sides);
    }
    sides.into_iter().zip(origins).for_each(|(side, origin)| side.faults.report(report.out, origin));
}
