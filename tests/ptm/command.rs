//! The command on a trace file and an ELF file.

use elfwright::ptm::{Config, ContextIdSize};
use serde_json::Value;

use super::SYNC;
use super::folder::registers;
use super::images::{assembled, run_of};
use crate::support::{ELFWRIGHT, Scratch};

/// From `_start`: a branch not taken, and a call.
const TRACE: [u8; 7] = [0x08, 0, 0, 0x02, 0, 0x21, 0x8c];

fn json(scratch: &Scratch, arguments: &str) -> Vec<Value> {
    let printed = scratch.run(&format!("{ELFWRIGHT} ptm --json {arguments}"));
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn flags_and_registers_give_the_ranges_that_ran_at_a_load_address() {
    let scratch = assembled();
    let config = Config {
        cycle_accurate: true,
        context_id: ContextIdSize::Two,
        return_stack: true,
        data_barriers: true,
        wide_timestamps: true,
        binary_timestamps: true,
    };
    let run = run_of(&scratch, config, 0x7000_0000, 2000, 1);
    scratch.write("trace.bin", &run.trace);
    let flags = "--cycle-accurate --context-id-bytes 2 --return-stack --data-barriers --wide-timestamps --binary-timestamps";
    let first_segment = scratch.run("llvm-readelf-19 -l program | awk '$1 == \"LOAD\" { print $3; exit }'");
    let address = 0x7000_0000 + u32::from_str_radix(&first_segment.trim()[2..], 16).unwrap();
    let events = json(&scratch, &format!("trace.bin --elf program@{address:#x} {flags}"));
    let (control, extension) = registers(config);
    assert_eq!(
        events,
        json(&scratch, &format!("trace.bin --elf program@{address} --etmcr {control} --etmccer {extension}"))
    );

    let ranges = events.iter().filter(|event| event["kind"] == "range");
    let ranges = ranges.map(|range| ["start", "end", "instructions"].map(|key| range[key].as_u64().unwrap()));
    assert!(ranges.eq(run.ranges.iter().map(|range| [
        range.start.into(),
        range.end,
        range.instructions.into()
    ])));

    let profile = json(&scratch, &format!("trace.bin --elf program@{address} {flags} --profile"));
    let total: u64 = profile.iter().map(|function| function["instructions"].as_u64().unwrap()).sum();
    assert_eq!(
        (profile.len(), total),
        (6, run.ranges.iter().map(|range| u64::from(range.instructions)).sum())
    );
}

#[test]
fn text_shows_packets_flow_instructions_and_a_profile() {
    let scratch = assembled();
    scratch.write("trace.bin", [&SYNC[..], &TRACE].concat());
    let text = |flag: &str| scratch.run(&format!("{ELFWRIGHT} ptm trace.bin --elf program {flag}"));
    let assert_lines =
        |text: String, lines: &[&str]| assert_eq!(text.lines().map(str::trim).collect::<Vec<_>>(), lines);
    assert_lines(
        text("--packets"),
        &[
            "0 00  a_sync",
            "6 00  i_sync address=0x20000 isa=ARM security=secure reason=\"trace on\"",
            "c 00  atom atoms=NE",
        ],
    );
    assert_lines(
        text(""),
        &[
            "6 00  trace_on reason=\"trace on\" address=0x20000 isa=ARM  _start+0x0",
            "6 00  context security=secure",
            "c 00  00020000-00020010    4 ARM   N jump           _start+0x0",
            "c 00  00020010-00020014    1 ARM   E call           _start+0x10",
        ],
    );
    assert!(text("--instructions").contains("00020004  e2500001                          _start+0x4\n"));
    assert!(
        text("--profile").ends_with("100.00%              5              0           1  00020000  _start\n")
    );
}

#[test]
fn a_symbol_stays_text() {
    let scratch = assembled();
    scratch.write("trace.bin", [&SYNC[..], &TRACE].concat());
    scratch.run(r#"llvm-objcopy-19 --redefine-sym "_start=$(printf 'a"\033[2J')" program"#);
    for view in ["", "--profile"] {
        let text = scratch.run(&format!("{ELFWRIGHT} ptm trace.bin --elf program {view}"));
        assert!(text.contains(r#"a"\x1b[2J"#) && !text.contains('\x1b'), "{text}");
    }
    assert_eq!(json(&scratch, "trace.bin --elf program")[2]["symbol"], "a\"\x1b[2J");
}

#[test]
fn a_long_name_is_cut_between_characters() {
    let whole = "é".repeat(2048);
    for (name, shown) in [(whole.clone(), whole.clone()), (format!("a{whole}"), format!("a{}…", &whole[2..]))]
    {
        let scratch = assembled();
        scratch.write("trace.bin", [&SYNC[..], &TRACE].concat());
        scratch.run(&format!("llvm-objcopy-19 --redefine-sym _start={name} program"));
        for (view, end) in [("", "+0x10\n"), ("--profile", "\n")] {
            let text = scratch.run(&format!("{ELFWRIGHT} ptm trace.bin --elf program {view}"));
            assert!(text.ends_with(&format!(" {shown}{end}")), "{text}");
        }
        assert_eq!(json(&scratch, "trace.bin --elf program")[2]["symbol"], shown);
        assert_eq!(json(&scratch, "trace.bin --elf program --profile")[0]["name"], shown);
    }
}

#[test]
fn a_file_with_an_endless_name_is_refused() {
    let scratch = assembled();
    scratch.write("trace.bin", [&SYNC[..], &TRACE].concat());
    for (length, is_refused) in [(256 << 10, false), ((256 << 10) + 1, true)] {
        scratch.write("renames", format!("_start {}", "a".repeat(length)));
        scratch.run("llvm-objcopy-19 --redefine-syms renames program renamed");
        let output = scratch.attempt(&format!("{ELFWRIGHT} ptm trace.bin --elf renamed"));
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.success(), errors.contains("over the limit")), (!is_refused, is_refused));
    }
}

#[test]
fn memory_does_not_grow_with_the_trace() {
    let scratch = assembled();
    scratch.write("trace.bin", [&SYNC[..], &TRACE, &[0x04], &[0x55; 1 << 20]].concat());
    // 128 MiB of trace through a pipe, with 32 MiB of data allowed.
    let trace = "for round in $(seq 128); do cat trace.bin; done";
    let output = scratch
        .attempt(&format!("{trace} | (ulimit -d 32768; {ELFWRIGHT} ptm - --elf program --profile --json)"));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["instructions"], 5 * 128);
}
