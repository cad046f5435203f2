//! What the library does with files that ask for much work.

use elfwright::read::Archive;
use elfwright::{Elf, Error, ErrorKind, Result};

use super::hostile::*;

const SIZE: usize = 64 << 10;

/// Asserts that some items come, and then a refusal.
#[track_caller]
fn assert_cut_short<T>(items: impl Iterator<Item = Result<T>>, most: usize) {
    let items: Vec<_> = items.take(most + 1).map(Result::err).collect();
    assert!(items[0].is_none() && items.iter().flatten().any(is_refusal), "{:?}", items.last());
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::OverLimit { .. })
}

#[test]
fn iterators_stop_reading_one_long_name() {
    assert_cut_short(Elf::parse(&symbols_with_one_name(SIZE)).unwrap().exports(), 200);
    assert_cut_short(Elf::parse(&libraries_with_one_name(SIZE)).unwrap().needed(), 200);
    assert_cut_short(Archive::parse(&index_with_one_name(SIZE)).unwrap().symbols(), 200);
    let unended = symbols_with_an_unended_name(SIZE);
    let errors: Vec<_> = Elf::parse(&unended).unwrap().exports().map(Result::unwrap_err).collect();
    assert!(errors.len() < 300 && is_refusal(errors.last().unwrap()));
}

#[test]
fn packed_tables_add_up_to_no_more_relocations_than_the_file_has_bytes() {
    assert_cut_short(Elf::parse(&android_tables(SIZE)).unwrap().relocations(), 2 * SIZE);
}

#[test]
fn a_members_name_is_not_searched_past_the_limit() {
    let bytes = index_of_an_unended_name(SIZE);
    let error = Archive::parse(&bytes).unwrap().find_symbol("").unwrap_err();
    assert!(matches!(error.kind, ErrorKind::OverLimit { value: 4098, limit: 4096, .. }), "{error}");
}

#[test]
fn a_hash_chain_in_a_loop_is_an_error() {
    let bytes = hash_chain_in_a_loop(SIZE);
    let error = Elf::parse(&bytes).unwrap().lookup().unwrap().find("b").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Malformed("a chain is a loop"));
}

#[cfg(feature = "compression")]
#[test]
fn expansion_goes_no_further_than_the_limit_or_the_stated_size() {
    let expand =
        |bytes: Vec<u8>| Elf::parse(&bytes).unwrap().debug_section(".debug_info").map(|data| data.len());
    assert_eq!(expand(zlib_section(1300)), Ok(1 + 258 * 800));
    assert_eq!(expand(zstd_sections(SIZE)), Ok(256 << 10));
    assert!(is_refusal(&expand(zstd_section(1 << 20)).unwrap_err()));
    let error = expand(zstd_sections_that_understate(SIZE)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Malformed("the data does not expand to its stated size"));
}

#[cfg(feature = "import")]
#[test]
fn an_import_holds_no_more_relocations_than_the_file_has_bytes() {
    let bytes = relr_table(SIZE);
    let error = elfwright::Object::from_elf(Elf::parse(&bytes).unwrap()).unwrap_err();
    assert!(matches!(error, elfwright::import::Error::Read(error) if is_refusal(&error)), "{error}");
}

#[cfg(feature = "check")]
#[test]
fn the_validator_says_what_it_left_unchecked() {
    use elfwright::check::{Rule, check};
    let findings = check(&Elf::parse(&android_tables(SIZE)).unwrap());
    assert!(findings.iter().any(|finding| finding.rule == Rule::Limit), "{findings:?}");
}

#[cfg(feature = "check")]
#[test]
fn the_validator_fetches_no_contents_that_it_does_not_inspect() {
    let scratch = crate::support::Scratch::new();
    scratch.write("big.c", "const char big[1 << 20] = {1}; int main(void) { return big[0]; }");
    scratch.run("cc -c big.c && cc big.o -o big");
    for name in ["big.o", "big"] {
        let stream = elfwright::read::Stream::new(std::fs::File::open(scratch.path(name)).unwrap()).unwrap();
        assert_eq!(elfwright::check::check(&stream.elf().unwrap()), []);
        assert!(stream.bytes_read() < 100_000, "{} bytes of {name}", stream.bytes_read());
    }
}
