//! Notes, GNU properties and build attributes.

use elfwright::field::Words;
use elfwright::read::{Attribute, AttributeValue, Note, Property};
use elfwright::spec::attributes::{TAG_FILE, TAG_SECTION};
use elfwright::spec::*;
use elfwright::{Elf, Name};

use super::{File, Table, Uses, Value};
use crate::json::Hex;

/// The most bytes of a note's contents that text shows.
const PREVIEW: usize = 32;

pub fn notes<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let named = Uses::TEXT | Uses::JSON | Uses::IDENTITY;
    let table = Table::of_records::<Nhdr, _, _>(elf, "notes", || elf.notes(), Note::record_offset)
        .set(&["n_namesz"], Uses::JSON)
        .column("owner", named, |note| Ok(Value::Name(note.owner)))
        .first()
        .column("n_type", named, |note| {
            Ok(Value::Labelled(note.kind.0.into(), note.kind.name_for(&note.owner)))
        })
        .column("desc", Uses::JSON | Uses::DIFF, |note| Ok(Value::Bytes(note.desc)))
        .column("desc", Uses::TEXT, |note| Ok(preview(note, elf)));
    [table.build()]
}

fn preview<'a>(note: &Note<'a>, elf: &Elf<'_>) -> Value<'a> {
    let words: Vec<_> = Words::narrow(note.desc, elf.endian()).iter().take(4).collect();
    let text = Name::until_nul(note.desc);
    let is_text = text.len() >= 4
        && text.iter().all(|byte| matches!(byte, b' '..=b'~'))
        && note.desc[text.len()..].iter().all(|&byte| byte == 0);
    match words[..] {
        [0, major, minor, patch] if note.is("GNU", NT_GNU_ABI_TAG) => {
            Value::text(format_args!("Linux {major}.{minor}.{patch}"))
        }
        _ if is_text && !note.is("GNU", NT_GNU_BUILD_ID) => Value::Name(text),
        _ if note.desc.len() > PREVIEW => Value::text(format_args!("{}…", Hex(&note.desc[..PREVIEW]))),
        _ => Value::Bytes(note.desc),
    }
}

pub fn properties<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let table = Table::of_records::<PropertyHeader, _, _>(
        elf,
        "properties",
        || elf.properties(),
        Property::record_offset,
    )
    .set(&["pr_type"], Uses::EVERYWHERE | Uses::IDENTITY)
    .column("value", Uses::TEXT | Uses::JSON, |property| Ok(property.value.map(Value::Hex).into()))
    .plain("pr_data", |property| Value::Bytes(property.data));
    [table.build()]
}

pub fn attributes<'a>(elf: &'a File<'a>) -> [Table<'a>; 1] {
    let named = Uses::TEXT | Uses::JSON | Uses::IDENTITY;
    let scope = |attribute: &Attribute<'a>| {
        let of = if attribute.scope.tag == TAG_SECTION { "sections" } else { "symbols" };
        let indices = Value::List(attribute.scope.indices().take(PREVIEW).map(Value::Decimal).collect());
        Ok((attribute.scope.tag != TAG_FILE)
            .then(|| Value::text(format_args!("{of} {}", indices.display(false))))
            .into())
    };
    let table = Table::of("attributes", "attribute", || elf.attributes())
        .located(elf, None, |attribute| attribute.offset)
        .column("vendor", named, |attribute| Ok(Value::Name(attribute.vendor)))
        .column("scope", named, scope)
        .column("tag", named, |attribute| Ok(Value::Labelled(attribute.tag, attribute.name)))
        .column("value", Uses::JSON, |attribute| match attribute.value {
            AttributeValue::Number(number) => Ok(Value::Decimal(number)),
            AttributeValue::Text(text) => Ok(Value::Name(text)),
            other => Ok(Value::text(other)),
        })
        .column("value", Uses::READABLE, |attribute| Ok(Value::text(attribute.value)));
    [table.build()]
}
