//! The `elfwright` command: a module per subcommand, on the library's public API only.

// What the subcommands share.
mod append;
mod budget;
mod files;
mod input;
mod json;
mod number;
mod output;
mod progress;
mod section_names;
mod tables;

mod check;
mod diff;
mod dump;
mod edit;
mod explain;
mod gc;
mod jit;
mod link;
mod map;
mod ptm;
mod regs;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::output::Output;

/// Inspect, check, link and edit ELF files.
#[derive(Parser)]
#[command(name = "elfwright", version, after_help = CONVENTIONS, defer = true)]
enum Command {
    /// Print a file's tables, as text or JSON
    Dump(dump::Args),
    /// Validate what linkers and loaders rely on
    Check(check::Args),
    /// Say which record and field a byte belongs to
    Explain(explain::Args),
    /// Compare two files field by field
    Diff(diff::Args),
    /// Draw sections and segments to scale
    Map(map::Args),
    /// Link one object into a program or a shared library
    Link(Box<link::Args>),
    /// Change a file's run path, libraries, sections or symbols
    Edit(Box<edit::Args>),
    /// Print the safepoints that a garbage collector would find
    Gc(gc::Args),
    /// List or extract the code in a jitdump file
    Jit(jit::Args),
    /// Print a target's registers and their numberings
    Regs(regs::Args),
    /// Decode a CoreSight PTM trace
    Ptm(ptm::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

const CONVENTIONS: &str = "\
A file named - is standard input. Numbers are decimal, or hex after 0x.
Exit status: 0 fine; 1 findings, differences or unreadable input; 2 wrong usage.";

impl Command {
    fn run(self, out: &mut Output) -> anyhow::Result<()> {
        match self {
            Self::Dump(args) => dump::run(args, out),
            Self::Check(args) => check::run(args, out),
            Self::Explain(args) => explain::run(args, out),
            Self::Diff(args) => diff::run(args, out),
            Self::Map(args) => map::run(args, out),
            Self::Link(args) => link::run(*args, out),
            Self::Edit(args) => edit::run(*args, out),
            Self::Gc(args) => gc::run(args, out),
            Self::Jit(args) => jit::run(args, out),
            Self::Regs(args) => regs::run(args, out),
            Self::Ptm(args) => ptm::run(args, out),
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Self::command(), "elfwright", out);
                Ok(())
            }
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let mut out = Output::new();
    if let Err(error) = command.run(&mut out) {
        out.report(error);
    }
    out.finish()
}
