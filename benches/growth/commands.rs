//! The subcommands, each beside the tools that do its job.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use elfwright::Target;
use elfwright::field::Record;
use elfwright::jit::{Code, JitDump};
use elfwright::spec::jitdump::DumpHeader;

use crate::input::{CODE, Input};
use crate::sheet::{Sheet, least_time};

/// Some peers are quadratic. One that needs more seconds than these is stopped.
const PEER_LIMIT: u64 = 10;

const CASES: &[(&str, &[&str])] = &[
    ("dump --sections plain.o", &["eu-readelf -S plain.o", "llvm-readelf-19 -S plain.o"]),
    ("dump --symbols plain.o", &["eu-readelf -s plain.o"]),
    ("dump --relocations plain.o", &["eu-readelf -r plain.o", "llvm-readelf-19 -r plain.o"]),
    ("dump plain.so", &["eu-readelf -a plain.so"]),
    ("dump --json plain.o", &["llvm-readobj-19 --elf-output-style=JSON -hSgsr plain.o"]),
    ("check plain.o", &["eu-elflint --gnu-ld plain.o"]),
    ("explain plain.o 0x10000", &[]),
    ("diff plain.o copy.o", &[]),
    ("map plain.o", &[]),
    (
        "link --static plain.o -o output",
        &["ld.lld-19 --build-id=fast -static plain.o -o output", "mold --build-id -static plain.o -o output"],
    ),
    (
        "link --shared plain.o -o output",
        &["ld.lld-19 --build-id=fast -shared plain.o -o output", "mold --build-id -shared plain.o -o output"],
    ),
    (
        "edit plain.so --set-rpath /opt/lib --output output",
        &["patchelf --set-rpath /opt/lib plain.so --output output"],
    ),
    (
        "edit plain.so --strip-all --output output",
        &["eu-strip plain.so -o output", "llvm-strip-19 plain.so -o output"],
    ),
    (
        "edit plain.o --redefine-syms renames --output output",
        &["llvm-objcopy-19 --redefine-syms renames plain.o output"],
    ),
    ("gc gc.so", &[]),
    ("jit list jit.dump", &[]),
];

pub fn time(sheet: &mut Sheet, input: &Input) {
    let folder = &input.folder;
    let renames = input.names.iter().map(|name| format!("{name} {name}.new\n"));
    fs::write(folder.join("renames"), renames.collect::<String>()).unwrap();
    fs::copy(folder.join("plain.o"), folder.join("copy.o")).unwrap();
    let is_native = Some(input.target) == Target::host();
    if is_native {
        write_jitdump(input);
    }

    // `None` if the limit stopped it.
    let time = |program: &str, arguments: &str| {
        let run = |limit: &[&str]| {
            let mut words = limit.iter().copied().chain([program]).chain(arguments.split(' '));
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(folder).stdout(Stdio::null()).status().expect(program)
        };
        let (clear, start) = (|| _ = fs::remove_file(folder.join("output")), Instant::now());
        clear();
        match run(&["timeout", &PEER_LIMIT.to_string()]).code() {
            Some(124) => None,
            Some(0) if start.elapsed() > Duration::from_secs(2) => Some(start.elapsed()),
            Some(0) => Some(least_time(clear, |()| run(&[]))),
            status => panic!("`{program} {arguments}` ended with {status:?}"),
        }
    };
    for (arguments, peers) in CASES {
        let case =
            format!("`{}`", arguments.trim_end_matches(" -o output").trim_end_matches(" --output output"));
        if !sheet.wants(&case) || arguments.starts_with("jit") && !is_native {
            continue;
        }
        let ours = time(env!("CARGO_BIN_EXE_elfwright"), arguments).expect("it ends within the limit");
        let peers = peers.iter().map(|line| line.split_once(' ').unwrap());
        let ratio = match peers.clone().filter_map(|(program, arguments)| time(program, arguments)).min() {
            _ if peers.len() == 0 => String::new(),
            Some(theirs) => format!("{:.1}x", theirs.div_duration_f64(ours)),
            None => format!(">{:.0}x", Duration::from_secs(PEER_LIMIT).div_duration_f64(ours).floor()),
        };
        let names: Vec<_> = peers.map(|(program, _)| program.trim_end_matches("-19")).collect();
        sheet.record(&case, ours, &names.join(", "), &ratio);
    }
}

/// A process has one dump, which each input adds to. This copies the header and the last input's part.
fn write_jitdump(input: &Input) {
    static DUMP: OnceLock<JitDump> = OnceLock::new();
    let dump = DUMP.get_or_init(|| JitDump::open_in(input.folder.parent().unwrap()).unwrap());
    let path = dump.path().unwrap();
    let start = fs::metadata(&path).unwrap().len() as usize;
    for (index, name) in (0..).zip(&input.names) {
        dump.load(&Code::new(name, 0x1000 + 48 * index, &CODE)).unwrap();
    }
    let (bytes, header) = (fs::read(path).unwrap(), DumpHeader::SIZES[0]);
    fs::write(input.folder.join("jit.dump"), [&bytes[..header], &bytes[start..]].concat()).unwrap();
}
