//! Every operation and subcommand on generated inputs of six shapes, beside the fastest peer that there is.
//!
//!     cargo bench --all-features --bench growth -- [SHAPE]... [PART OF A CASE'S NAME]...
//!
//! It prints a Markdown table. A cell is the least of some runs, and then the peer's time over ours. The inputs
//! stay in the folder that `ELFWRIGHT_BENCH_KEEP` names, if it is set.

mod commands;
mod input;
mod reading;
mod sheet;
#[path = "../support/mod.rs"]
mod support;
mod writing;

use std::path::PathBuf;

use input::{Input, SHAPES};
use sheet::Sheet;

fn main() {
    let words = std::env::args().skip(1).filter(|word| !word.starts_with("--"));
    let (shapes, cases): (Vec<_>, _) = words.partition(|word| SHAPES.iter().any(|shape| shape.name == word));
    let temporary = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("ELFWRIGHT_BENCH_KEEP").map_or(temporary.path().into(), PathBuf::from);

    let mut sheet = Sheet::new(cases);
    for shape in SHAPES.iter().filter(|shape| shapes.is_empty() || shapes.contains(&shape.name.into())) {
        let input = Input::new(shape, folder.join(shape.name));
        sheet.start_column(shape.name);
        writing::time(&mut sheet, &input);
        reading::time(&mut sheet, &input);
        commands::time(&mut sheet, &input);
    }
    print!("{sheet}");
}
