//! Tests of `edit`.

#[cfg(feature = "cli")]
mod command;
#[cfg(all(feature = "edit", feature = "check"))]
mod laws;
#[cfg(feature = "cli")]
mod limits;
mod patch;
#[cfg(feature = "edit")]
mod round_trip;
#[cfg(all(feature = "edit", feature = "check"))]
mod runs;

#[cfg(all(feature = "cli", feature = "oracle-tests"))]
mod oracle;

use crate::support::Scratch;

/// A program with constructors, thread-local and zero-filled data, which checks the headers that it is told of.
const PROGRAM: &str = r#"
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
static char zeros[300000];
__thread int local = 40;
int ready;
__attribute__((constructor)) static void prepare(void) { ready = 1; }
static int holds_zeros(struct dl_phdr_info *module, size_t size, void *unused) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (size_t)zeros - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    return 0;
}
int main(void) {
    int sum = 0;
    for (unsigned i = 0; i < sizeof zeros; i++) sum += ((volatile char *)zeros)[i];
    printf("%d\n", sum + local + ready + dl_iterate_phdr(holds_zeros, 0));
}
"#;

/// A folder with `program.c`, and `program` built from it with these flags.
fn with_program(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("program.c", PROGRAM);
    scratch.run(&format!("cc program.c -o program {flags}"));
    scratch
}

/// Running `elfwright edit` in a folder.
#[cfg(feature = "cli")]
trait Edits {
    /// Edits with these arguments, and returns what was printed.
    fn edit(&self, arguments: &str) -> String;
    /// Asserts that an edit of `file` fails for this reason, and leaves the file as it was.
    fn assert_refused(&self, file: &str, flags: &str, reason: &str);
}

#[cfg(feature = "cli")]
impl Edits for Scratch {
    #[track_caller]
    fn edit(&self, arguments: &str) -> String {
        self.run(&format!("{} edit {arguments}", crate::support::ELFWRIGHT))
    }

    #[track_caller]
    fn assert_refused(&self, file: &str, flags: &str, reason: &str) {
        let before = self.read(file);
        let output = self.attempt(&format!("{} edit {file} {flags}", crate::support::ELFWRIGHT));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(reason),
            "{flags}: {}: {message}",
            output.status
        );
        assert!(self.read(file) == before, "{flags} changed the file");
    }
}
