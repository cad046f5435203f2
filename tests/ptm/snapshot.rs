//! The command on snapshot folders, as tools and people write them.

use elfwright::ptm::Config;
use serde_json::Value;

use super::SYNC;
use super::folder::describe;
use super::model::frames;
use crate::support::{ELFWRIGHT, Scratch};

/// A loop of two Thumb instructions at 0x8000 that runs three times, in the secure state.
const TRACE: [u8; 7] = [0x08, 0x01, 0x80, 0, 0, 0x21, 0x92];
const CODE: [u8; 4] = [0x01, 0x38, 0xfd, 0xd1];

/// What the command did: its status, the ID of each range, and its messages.
#[derive(Debug, PartialEq)]
struct Outcome(i32, Vec<u64>, String);

fn fine(ids: &[u64]) -> Outcome {
    Outcome(0, ids.iter().flat_map(|&id| [id; 3]).collect(), String::new())
}

/// Two PTMs, and bytes of `others`.
fn snapshot(others: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    describe(&scratch, "coresight", &[Config::default(); 2], 0x8000);
    let of = |id: u8| SYNC.into_iter().chain(TRACE).map(move |byte| (id, byte));
    scratch.write(
        "trace.bin",
        frames(&[0x10, 0x11].iter().chain(others).flat_map(|&id| of(id)).collect::<Vec<_>>()),
    );
    scratch.write("code.bin", CODE);
    scratch
}

fn edit(scratch: &Scratch, name: &str, old: &str, new: &str) {
    let text = String::from_utf8(scratch.read(name)).unwrap();
    assert!(text.contains(old));
    scratch.write(name, text.replace(old, new));
}

fn decode(scratch: &Scratch, arguments: &str) -> Outcome {
    let output = scratch.attempt(&format!("{ELFWRIGHT} ptm --json {arguments}"));
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let ranges = lines.filter(|line| line["kind"] == "range").map(|range| {
        assert_eq!([&range["start"], &range["end"], &range["instructions"]], [0x8000, 0x8004, 2]);
        range["id"].as_u64().unwrap()
    });
    Outcome(output.status.code().unwrap(), ranges.collect(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_says(outcome: Outcome, status: i32, ids: &[u64], message: &str) {
    assert!(outcome.2.contains(message), "{outcome:?}");
    assert_eq!((outcome.0, outcome.1), (status, fine(ids).1));
}

#[test]
fn every_source_is_decoded_or_the_chosen_one() {
    let scratch = snapshot(&[]);
    assert_eq!(decode(&scratch, "."), fine(&[0x10, 0x11]));
    assert_eq!(decode(&scratch, "--id 0x11 snapshot.ini"), fine(&[0x11]));
    assert_says(
        decode(&scratch, "--id 7 ."),
        1,
        &[],
        "no PTM with ID 0x07 was recorded; its buffers hold PTM_0 (PFT1.1, ID 0x10), ",
    );
    assert_says(decode(&scratch, "--return-stack ."), 2, &[], "a snapshot has its own settings");
}

#[test]
fn the_spelling_of_the_files_makes_no_difference() {
    let changes: [fn(&str) -> String; 9] = [
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', " # a remark\n  # another\n"),
        |text| text.replace('\n', "\r\n"),
        str::to_uppercase,
        str::to_lowercase,
        |text| format!("\u{feff}{}", text.trim_end()),
        |text| text.replace('=', " = ").replace('\n', " \n"),
        |text| text.replace("file=", "file=.\\"),
        |text| text.replace('\n', " ; a remark\n\t; and = another\n"),
    ];
    for (index, change) in changes.iter().enumerate() {
        let scratch = snapshot(&[]);
        for name in ["snapshot.ini", "trace.ini", "cpu0.ini", "ptm0.ini"] {
            scratch.write(name, change(str::from_utf8(&scratch.read(name)).unwrap()));
        }
        scratch.run("mv snapshot.ini Snapshot.INI");
        assert_eq!(decode(&scratch, "."), fine(&[0x10, 0x11]), "change {index}");
    }
}

#[test]
fn other_protocols_and_unknown_ids_are_named_and_passed_over() {
    let scratch = snapshot(&[0x20, 0x20]);
    edit(&scratch, "ptm0.ini", "PFT1.1", "ETM3.5");
    let messages = "warning: passing over PTM_0 (ETM3.5, ID 0x10), which is not a PTM\n\
                    warning: passing over ID 0x20, which the snapshot does not describe\n";
    assert_eq!(decode(&scratch, "."), Outcome(0, vec![0x11; 3], messages.into()));
    assert_says(decode(&scratch, "--id 0x10 ."), 1, &[], "ETM3.5");
}

#[test]
fn a_dump_has_an_offset_a_length_and_a_security_state() {
    let scratch = snapshot(&[]);
    scratch.write("more.bin", [&[0xff; 3][..], &CODE, &[0xff; 4]].concat());
    let secure = "file=more.bin\noffset=3\nlength=4\nspace=S\naddress=0x8000\n[dump2]\nfile=more.bin";
    edit(&scratch, "cpu0.ini", "file=code.bin", secure);
    edit(&scratch, "cpu1.ini", "file=code.bin", "file=code.bin\nspace=N");
    assert_eq!(decode(&scratch, "."), fine(&[0x10]));
}

#[test]
fn a_buffer_may_be_several_files_and_there_may_be_several_buffers() {
    let scratch = snapshot(&[]);
    scratch.run("head -c 7 trace.bin > head.bin && tail -c +8 trace.bin > tail.bin");
    scratch.write("raw.bin", [&SYNC[..], &TRACE].concat());
    edit(&scratch, "trace.ini", "file=trace.bin", "file=head.bin, tail.bin");
    assert_eq!(decode(&scratch, "."), fine(&[0x10, 0x11]));
    edit(
        &scratch,
        "trace.ini",
        "buffers=buffer0",
        "buffers=b1,buffer0\n[b1]\nname=own\nfile=raw.bin\nformat=source_data",
    );
    edit(&scratch, "trace.ini", "PTM_1=ETB", "PTM_1=own");
    assert_says(decode(&scratch, "."), 0, &[0x11, 0x10], "passing over ID 0x11");
}

#[test]
fn faults_are_named_with_their_file() {
    for (name, old, new, ids, message) in [
        ("ptm0.ini", "ETMCR(", "ETMXX(", &[][..], "ptm0.ini: ETMCR is missing"),
        ("ptm0.ini", "=0x411CF312", "=many", &[], "ptm0.ini: [regs]: ETMIDR=many: invalid digit"),
        ("ptm1.ini", "=0x11", "=0x10", &[], "PTM_1 (PFT1.1, ID 0x10) shares its ID"),
        ("trace.ini", "coresight", "zip", &[], "trace.ini: [buffer0]: format zip is neither"),
        ("trace.ini", "trace.bin", "../trace.bin", &[], "../trace.bin is outside the snapshot's folder"),
        ("trace.ini", "trace.bin", ".", &[], "not a regular file"),
        ("trace.ini", "PTM_0=ETB", "PTM_0=ETF", &[0x11], "PTM_0=ETF: no buffer has that name"),
        ("trace.ini", "PTM_0=ETB", "PTM_9=ETB", &[0x11], "trace.ini: no device is named PTM_9"),
        ("cpu1.ini", "name=cpu_1", "name=", &[0x10], "cpu1.ini: [device]: name is missing"),
        ("snapshot.ini", "cpu1.ini", "gone.ini", &[0x10], "gone.ini: No such file"),
        ("snapshot.ini", "ptm0.ini", "gone.ini", &[0x11], "gone.ini: No such file"),
        ("cpu0.ini", "code.bin", "gone.bin", &[0x11], "cpu0.ini: [dump1]: ./gone.bin: No such file"),
        ("cpu0.ini", "code.bin", "code.bin\nlength=8", &[0x10, 0x11], "wants 8 bytes of it, and it has 4"),
    ] {
        let scratch = snapshot(&[]);
        edit(&scratch, name, old, new);
        assert_says(decode(&scratch, "."), 1, ids, message);
    }
}

#[test]
fn a_bare_file_takes_its_format_and_code_from_flags() {
    let scratch = snapshot(&[]);
    scratch.write("raw.bin", [&SYNC[..], &TRACE].concat());
    let with_code = |arguments: &str| decode(&scratch, &format!("--memory code.bin@0x8000 {arguments}"));
    assert_eq!(with_code("raw.bin"), fine(&[0]));
    assert_eq!(with_code("--format etb - < trace.bin"), fine(&[0x10, 0x11]));
    assert_eq!(with_code("--format etb --etmtraceidr 0x11 trace.bin"), fine(&[0x11]));
    assert_says(with_code("--id 0x11 trace.bin"), 2, &[], "say whether the file is in frames");
    assert_says(with_code("--format etb --id 9 trace.bin"), 1, &[], "no PTM trace was found");
    assert_says(with_code("--format etb --id 0x90 trace.bin"), 2, &[], "give 0x01 to 0x6f");
    assert_says(with_code("- < /dev/null"), 1, &[], "the trace is empty");
    assert_says(decode(&scratch, "raw.bin"), 2, &[], "give the traced code");
    assert_says(decode(&scratch, "--memory code.bin raw.bin"), 2, &[], "code.bin@ADDRESS");
}

#[test]
fn damage_is_an_error_after_all_that_can_be_decoded() {
    let scratch = snapshot(&[]);
    scratch.write("raw.bin", [&SYNC[..], &[0x04], &SYNC, &TRACE].concat());
    let outcome = decode(&scratch, "--memory code.bin@0x8000 raw.bin");
    assert_says(outcome, 1, &[0], "raw.bin: no packet starts with 0x04, at file offset 0x6");
    scratch.run("printf abc >> trace.bin");
    assert_says(
        decode(&scratch, "."),
        1,
        &[0x10, 0x11],
        "the trace ends inside a frame, at file offset 0x20",
    );
}

#[test]
fn a_profile_says_that_an_overflow_lost_trace() {
    let scratch = snapshot(&[]);
    let after_overflow = [0x08, 0x01, 0x80, 0, 0, 0x41, 0x92];
    scratch.write("raw.bin", [&SYNC[..], &TRACE, &after_overflow].concat());
    let outcome = decode(&scratch, "--profile --memory code.bin@0x8000 raw.bin");
    assert_says(outcome, 0, &[], "gaps and overflows, which number 1");
}

#[test]
fn what_a_small_snapshot_names_many_times_is_counted_each_time() {
    let many = |count, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    for (name, old, new, message) in [
        ("trace.ini", "PTM_0=ETB", many(2000, |_| "ETB,".into()), "[source_buffers]: over the limit of 1024"),
        ("trace.ini", "file=trace.bin", many(2000, |_| "trace.bin,".into()), "limit of 1024 trace files"),
        (
            "cpu0.ini",
            "[dump1]",
            many(20_000, |index| format!("[dump{index}x]\n")),
            "limit of 16384 memory dumps",
        ),
        (
            "snapshot.ini",
            "[device_list]",
            many(9, |index| format!("large{index}=large.ini\n")),
            "limit of 4 MiB",
        ),
    ] {
        let scratch = snapshot(&[]);
        scratch.write("large.ini", format!("[device]\nname=large\n;{}", "x".repeat(500_000)));
        let separator = if old.starts_with('[') { '\n' } else { ',' };
        edit(&scratch, name, old, &format!("{old}{separator}{new}"));
        let Outcome(status, _, errors) = decode(&scratch, ".");
        assert!(status == 1 && errors.contains(message), "{errors}");
    }
}
