//! The reader: against laws, the running process, and outside tools.

mod address_index;
mod damage;
mod dynamic_tags;
mod formats;
mod host;
pub mod hostile;
mod limits;
mod survey;

#[cfg(feature = "oracle-tests")]
mod oracle {
    mod archives;
    mod attributes;
    mod cores;
    #[cfg(feature = "compression")]
    mod dwarf;
    mod pitfalls;
    mod queries;
    mod readobj;
    mod real_files;
}

use crate::support::Scratch;

/// Has data relocations of both kinds, an import and some exports.
const R_C: &str = "int a, b, *p[] = {&a, &b, &a, &b}; static int s; int *q[] = {&s, &s, &s, &s, &s, &s};
    extern int g(int); int h(int x) { return g(x) + a; }";

/// Defines `f` at two versions, and `plain` at one.
const VERSIONED_C: &str = r#"
    int puts(const char *);
    int f_old(void) { return 1; }
    int f_new(void) { return puts("new"); }
    int plain = 3, *pointer = &plain;
    __asm__(".symver f_old, f@V1; .symver f_new, f@@V2");"#;

/// A folder with `r.c`, an empty program `n.c`, and `v.c` with its version script `v.map`.
fn sources() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("r.c", R_C);
    scratch.write("n.c", "int main(void) { return 0; }");
    scratch.write("v.c", VERSIONED_C);
    scratch.write("v.map", "V1 { global: f; plain; pointer; local: *; }; V2 { global: f; } V1;");
    scratch
}

/// All the items, none of which may be an error.
#[track_caller]
fn all<T>(items: impl IntoIterator<Item = elfwright::Result<T>>) -> Vec<T> {
    items.into_iter().collect::<Result<_, _>>().unwrap()
}
