//! Reading jitdumps that are put together here, field by field.

use elfwright::jit::{Dump, Event, Image};
use elfwright::{ErrorKind, Target};
use proptest::prelude::*;

use crate::support::seeded;

enum Field<'a> {
    Word(u32),
    Long(u64),
    Bytes(&'a [u8]),
}
use Field::{Bytes, Long, Word};

struct Builder {
    bytes: Vec<u8>,
    is_big: bool,
}

impl Builder {
    fn new(machine: u32, is_big: bool) -> Self {
        let mut builder = Self { bytes: Vec::new(), is_big };
        builder.bytes = builder.encode(&[
            Word(0x4a69_5444),
            Word(1),
            Word(40),
            Word(machine),
            Word(0),
            Word(77),
            Long(5),
            Long(0),
        ]);
        builder
    }

    fn encode(&self, fields: &[Field<'_>]) -> Vec<u8> {
        let encode = |field: &Field<'_>| match *field {
            Word(word) => if self.is_big { word.to_be_bytes() } else { word.to_le_bytes() }.to_vec(),
            Long(long) => if self.is_big { long.to_be_bytes() } else { long.to_le_bytes() }.to_vec(),
            Bytes(bytes) => bytes.to_vec(),
        };
        fields.iter().flat_map(encode).collect()
    }

    fn record(&mut self, id: u32, fields: &[Field<'_>]) -> &mut Self {
        let body = self.encode(fields);
        self.bytes.extend(self.encode(&[Word(id), Word(16 + body.len() as u32), Long(9), Bytes(&body)]));
        self
    }

    fn lines(&mut self, bias: u64) -> &mut Self {
        let first = [Long(0x1000), Long(2), Long(0x1000 + bias), Word(7), Word(3), Bytes(b"a.js\0")];
        let second = [Long(0x1002 + bias), Word(8), Word(0), Bytes(b"\xff\0pad")];
        self.record(2, &first.into_iter().chain(second).collect::<Vec<_>>())
    }

    fn load(&mut self, index: u64) -> &mut Self {
        self.record(
            0,
            &[Word(77), Word(78), Long(0x1000), Long(0x1000), Long(4), Long(index), Bytes(b"f\0code")],
        )
    }
}

pub fn sample(machine: u32, is_big: bool) -> Vec<u8> {
    let mut dump = Builder::new(machine, is_big);
    dump.lines(0).record(4, &[Long(20), Long(20), Long(0), Bytes(&[0; 24])]).load(5);
    dump.record(1, &[Word(77), Word(78), Long(0x2000), Long(0x1000), Long(0x2000), Long(4), Long(5)]);
    dump.record(99, &[Bytes(b"?")]).load(6).record(3, &[]);
    dump.bytes
}

#[test]
fn both_byte_orders_read() {
    for (machine, is_big, target) in
        [(62, false, Target::X86_64), (22, true, Target::S390X), (20, true, Target::PPC)]
    {
        let bytes = sample(machine, is_big);
        let dump = Dump::parse(&bytes).unwrap();
        assert_eq!((dump.target(), dump.header().pid), (target, 77));
        let events: Vec<_> = dump.records().map(|record| record.unwrap().event).collect();
        let [
            Event::Lines(_),
            Event::Unwinding(..),
            Event::Load { .. },
            Event::Move(moved),
            Event::Unknown(_, b"?"),
            _,
            Event::Close,
        ] = events[..]
        else {
            panic!("{events:?}")
        };
        assert_eq!((moved.old_address, moved.new_address, moved.index), (0x1000, 0x2000, 5));

        let functions: Vec<_> = dump.functions().map(Result::unwrap).collect();
        let code = functions[0].code();
        assert_eq!(
            (&*code.name, code.address, code.bytes, code.frame),
            (&b"f"[..], 0x1000, &b"code"[..], None)
        );
        let lines: Vec<_> =
            code.lines.iter().map(|line| (line.offset, &*line.file, line.line, line.column)).collect();
        assert_eq!(lines, [(0, &b"a.js"[..], 7, 3), (2, b"a.js", 8, 0)]);
        assert_eq!((functions[1].file_name().as_str(), functions[1].lines.len()), ("jitted-77-6.so", 0));
    }
}

#[test]
fn the_bias_of_llvms_lines_is_taken_off() {
    let mut dump = Builder::new(62, false);
    dump.lines(0x40).load(0);
    let function = Dump::parse(&dump.bytes).unwrap().functions().next().unwrap().unwrap();
    assert_eq!(function.lines.iter().map(|line| line.offset).collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn file_names_that_v8_has_garbled_are_restored() {
    let mut dump = Builder::new(62, false);
    dump.bytes[16..20].copy_from_slice(&0xdead_beef_u32.to_le_bytes());
    let entry =
        |offset: u64, line| [Long(0x1040 + offset), Word(line), Word(0), Bytes(b"\0U\x03\0\0\xed\x1a\0")];
    let entries = [Long(0x1000), Long(3)]
        .into_iter()
        .chain([entry(0, 1), entry(1, 3), entry(3, 4)].into_iter().flatten());
    dump.record(2, &entries.collect::<Vec<_>>());
    dump.record(
        0,
        &[Word(7), Word(7), Long(0x1000), Long(0x1000), Long(4), Long(0), Bytes(b"JS:*f /a b.js:1:13\0code")],
    );
    let function = Dump::parse(&dump.bytes).unwrap().functions().next().unwrap().unwrap();
    let lines = function.lines.iter().map(|line| format!("{} {}:{}", line.offset, line.file, line.line));
    assert_eq!(lines.collect::<Vec<_>>(), ["0 /a b.js:1", "1 /a b.js:3", "3 /a b.js:4"]);
}

#[test]
fn a_dump_cut_anywhere_gives_its_whole_records() {
    let bytes = sample(62, false);
    let starts: Vec<_> =
        Dump::parse(&bytes).unwrap().records().map(|record| record.unwrap().offset as usize).collect();
    assert!((0..40).all(|length| Dump::parse(&bytes[..length]).is_err()));
    for length in 40..bytes.len() {
        let mut records: Vec<_> = Dump::parse(&bytes[..length]).unwrap().records().collect();
        let whole = starts.iter().filter(|&&start| start <= length).count() - 1;
        if !starts.contains(&length) {
            let error = records.pop().unwrap().unwrap_err();
            assert!(matches!(error.kind, ErrorKind::Truncated { .. }), "{error}");
            assert_eq!((error.index, error.offset), (Some(whole as u64), Some(starts[whole] as u64)));
        }
        assert!(records.len() == whole && records.iter().all(Result::is_ok));
    }

    let zeros = [&bytes[..starts[3]], &[0; 64]].concat();
    let error = Dump::parse(&zeros).unwrap().records().last().unwrap().unwrap_err();
    assert!(
        error.to_string().starts_with("jitdump record 3: total_size 0 is not the size of a record"),
        "{error}"
    );
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn whatever_reads_from_a_damaged_dump_makes_an_image(changes in any::<[(prop::sample::Index, u8); 3]>(), is_big: bool) {
        let mut bytes = sample(22, is_big);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes[40..]) = byte;
        }
        let dump = Dump::parse(&bytes)?;
        for function in dump.functions().flatten() {
            let image = Image::for_perf(dump.target(), &function.code()).to_vec()?;
            prop_assert!(image[0x80..].starts_with(function.code().bytes));
        }
    }
}

#[test]
fn only_a_file_name_of_reasonable_length_can_be_repeated() {
    for (length, is_read) in [(1024, true), (1025, false)] {
        let (mut dump, name) = (Builder::new(62, false), vec![b'x'; length]);
        let entry = |file| [Long(0x1000), Word(7), Word(0), Bytes(file), Bytes(b"\0")];
        let fields = [Long(0x1000), Long(2)].into_iter().chain(entry(&name)).chain(entry(b"\xff"));
        dump.record(2, &Vec::from_iter(fields));
        let record = Dump::parse(&dump.bytes).unwrap().records().next().unwrap();
        assert_eq!(record.is_ok(), is_read);
        assert!(record.err().is_none_or(|error| matches!(error.kind, ErrorKind::OverLimit { .. })));
    }
}
