//! Small files that ask for much work: each ends in a result or a refusal, in 1 GiB and ten seconds.

use super::{Outcome, Shell};
use crate::read::hostile::{self, ARCHIVES, DATA, ELF_FILES};

/// Large enough for a file's square to pass what its size allows.
const SIZE: usize = 128 << 10;

/// Runs a command under the caps. Passing either ends it with a signal.
#[track_caller]
fn capped(shell: &Shell, command: &str) -> Outcome {
    shell.attempt(&format!("ulimit -v 1048576; ulimit -t 10; elfwright {command} > /dev/null"))
}

#[track_caller]
fn assert_refused(bytes: &[u8], commands: &[&str]) {
    let shell = Shell::new();
    shell.0.write("file", bytes);
    for command in commands {
        let outcome = capped(&shell, command);
        assert!(outcome.status == 1 && outcome.errors.contains("over the limit"), "{command}: {outcome:?}");
    }
}

/// The files are small, so that a debug build is quick. `ELFWRIGHT_HOSTILE_SIZE` gives their size in bytes.
#[test]
fn every_subcommand_ends_on_every_file() {
    let size = std::env::var("ELFWRIGHT_HOSTILE_SIZE").map_or(2 << 10, |size| size.parse().unwrap());
    let (shell, explain) = (Shell::new(), format!("explain file {}", DATA + size as u64 / 4));
    let commands = [
        "dump file",
        "dump --json -C file",
        "dump --archive -x .debug_info -p .debug_info file",
        "check --json file",
        &explain,
        "diff file file",
        "diff hello.o file",
        "map file --svg -",
        "link --shared file -o out",
        "edit file -o out --strip-all",
        "edit file -o out --decompress-debug-sections",
        "gc file",
    ];
    for (name, make) in ELF_FILES.iter().chain(ARCHIVES) {
        shell.0.write("file", make(size));
        for command in commands {
            let Outcome { status, errors, .. } = capped(&shell, command);
            assert!(
                status <= 1 && !errors.contains("out of memory"),
                "{command} of {name}: {status}, {errors}"
            );
        }
    }
}

#[test]
fn records_that_share_a_long_name() {
    let commands = ["dump -s file", "dump -s --json file", "diff -s file hello.o", "diff -s hello.o file"];
    assert_refused(&hostile::symbols_with_one_name(SIZE), &commands);
    assert_refused(&hostile::symbols_with_an_unended_name(SIZE), &commands[..1]);
    assert_refused(&hostile::symbols_in_one_section(SIZE), &commands[1..2]);
    assert_refused(&hostile::sections_with_one_name(SIZE), &["dump -S file"]);
    assert_refused(&hostile::relocation_tables_with_one_name(SIZE), &["dump -r file"]);
}

#[test]
fn lists_in_one_cell() {
    assert_refused(
        &hostile::libraries_with_one_name(SIZE),
        &["dump --summary file", "diff --summary hello file"],
    );
    assert_refused(&hostile::versions_with_one_name(SIZE), &["dump --versions file"]);
    assert_refused(&hostile::sections_in_every_segment(SIZE), &["dump -l file"]);
}

#[test]
fn sections_that_need_no_search_are_shown_whole() {
    let shell = Shell::new();
    shell.0.write("names", hostile::sections_with_an_unended_name(16 * SIZE));
    shell.0.write("locals", hostile::thread_locals_in_no_segment(16 * SIZE));
    for command in ["map names", "dump -l locals"] {
        assert_eq!(capped(&shell, command).status, 0, "{command}");
    }
}

#[test]
fn thousands_of_arrays_over_the_same_bytes() {
    assert_refused(&hostile::hash_tables_over_the_same_bytes(SIZE), &[&format!("explain file {}", SIZE / 2)]);
}

#[test]
fn sections_that_expand_enormously() {
    let commands = [
        "dump -x .debug_info file",
        "link --shared file -o out",
        "edit file -o out --decompress-debug-sections",
    ];
    assert_refused(&hostile::zstd_section(8 * SIZE), &commands);
    // The members share one limit.
    assert_refused(&hostile::members_that_expand(SIZE), &["dump -p .debug_info file"]);
}

#[test]
fn members_that_share_a_name_or_a_file() {
    assert_refused(&hostile::members_with_one_name(2 * SIZE), &["diff file file"]);
    let thin = format!("!<thin>\n{}", format!("{:48}{:<10}`\n", "hello.o/", 0).repeat(5));
    assert_refused(thin.as_bytes(), &["dump file", "check file", "diff file file"]);
}

#[test]
fn an_archive_member_with_an_endless_name() {
    let header = |name: &str, size: usize| format!("{name:48}{size:<10}`\n");
    let archive = format!("!<arch>\n{}{}/\n{}", header("//", 5002), "a".repeat(5000), header("/0", 0));
    assert_refused(&archive.into_bytes(), &["dump file", "check file"]);
}

#[test]
fn names_that_demangle_without_end_use_up_the_patience_for_long_ones() {
    // Each further argument is a template of two of the one before.
    let doubling = |steps| {
        let digits = ('0'..='9').chain('A'..='Z').take(steps);
        digits.fold("_Z1f1AIiiE".to_string(), |name, digit| format!("{name}S_IS{digit}_S{digit}_E"))
    };
    let (shell, long, endless) = (Shell::new(), doubling(8), doubling(20));
    let endless: String = (0..256).map(|index| format!("{endless}.{index}:\n")).collect();
    shell.0.write("names.s", format!("{long}:\n{endless}{long}.1:\n_Z1gv:\n"));
    let text = shell.run("cc -c names.s && elfwright dump -sC names.o");
    assert_eq!(text.matches(" f(A<int, int>").count(), 1);
    assert!(text.contains(&format!("{long}.1\n")) && text.contains(" g()\n"));
}
