//! What a core file says of its process.

use elfwright::Name;
use elfwright::field::Record;
use elfwright::read::{MappedFile, Process, Signal, Thread};
use elfwright::spec::ET_CORE;
use elfwright::spec::core_file::{Auxv, Prpsinfo, Prstatus};

use super::table::entries;
use super::{File, Layout, Table, Uses, Value};

pub fn tables<'a>(elf: &'a File<'a>) -> Vec<Table<'a>> {
    // The core files of other systems still have their notes and segments.
    let Some(core) = elf.core().ok().filter(|_| elf.kind() == ET_CORE) else {
        return vec![Table::of::<(), _>("process", Prpsinfo::NOUN, || []).layout(Layout::Single).build()];
    };
    // JSON does its own escaping.
    let unescaped = |name: Name<'_>| Ok(Value::text(String::from_utf8_lossy(&name)));
    let signed = |number: i32| Value::Signed(number.into());

    let process = Table::of("process", Prpsinfo::NOUN, move || core.process().transpose())
        .layout(Layout::Single)
        .flatten(elf, |process: &Process| **process)
        .set(&["pr_pad"], Uses::empty())
        .set(&["pr_fname", "pr_psargs"], Uses::READABLE)
        .column("pr_fname", Uses::READABLE, |process| Ok(Value::text(process.name())))
        .column("pr_psargs", Uses::READABLE, |process| Ok(Value::text(process.command_line())))
        .column("pr_fname", Uses::JSON, move |process| unescaped(process.name()))
        .column("pr_psargs", Uses::JSON, move |process| unescaped(process.command_line()));

    let signal = Table::of("signal", "signal", move || core.signal().transpose())
        .layout(Layout::Single)
        .plain("si_signo", move |signal: &Signal| signed(signal.number))
        .plain("si_code", move |signal| signed(signal.code))
        .plain("si_errno", move |signal| signed(signal.errno))
        .plain("si_addr", |signal| signal.address.map(Value::Hex).into())
        .plain("si_pid", move |signal| signal.sender.map(|sender| signed(sender.pid)).into())
        .plain("si_uid", |signal| signal.sender.map(|sender| Value::Decimal(sender.uid.into())).into());

    let threads = Table::of("threads", "thread", move || core.threads())
        .title("Thread".into())
        .layout(Layout::Cards)
        .flatten::<Prstatus>(elf, |thread: &Thread| **thread)
        .set(&["pr_pad"], Uses::empty())
        .column("registers", Uses::EVERYWHERE, |thread| Ok(Value::Registers(thread.registers()?.collect())));

    let auxv =
        move || entries(core.auxv().map(|table| (0..table.len()).map(move |index| table.offset_of(index))));
    let auxv = Table::of_records::<Auxv, _, _>(elf, "auxv", auxv, |&offset| offset)
        .title("Auxiliary vector".into())
        .set(&["a_type"], Uses::EVERYWHERE | Uses::IDENTITY);

    let files = Table::of("mapped_files", "mapped file", move || core.mapped_files())
        .plain("start", |file: &MappedFile| Value::Hex(file.start))
        .plain("end", |file| Value::Hex(file.end))
        .plain("offset", |file| Value::Hex(file.offset))
        .column("path", Uses::TEXT | Uses::JSON | Uses::IDENTITY, |file| Ok(Value::Name(file.path)));

    vec![process.build(), signal.build(), threads.build(), auxv.build(), files.build()]
}
