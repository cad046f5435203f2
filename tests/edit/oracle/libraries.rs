//! Shared libraries: their names, their symbols and their versions.

use super::*;

/// A folder with `libold.so`, which has many versioned functions, and a `user` of it.
fn with_library(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    let functions: String =
        (0..200).map(|n| format!("int f{n}(void) {{ return {n}; }} int (*p{n})(void) = f{n};\n")).collect();
    scratch.write(
        "library.c",
        functions + "int getpid(void); int sum(void) { return f40() + p2() + !getpid(); }",
    );
    scratch.write("user.c", "int printf(const char *, ...), sum(void), f7(void); int main(void) { printf(\"%d %d\\n\", sum(), f7()); }");
    scratch.write("versions", "V1 { global: f*; }; V2 { global: *; } V1;");
    scratch.run(&format!(
        "cc -shared -fPIC library.c -o libold.so -Wl,-soname,libold.so,--version-script,versions {flags}"
    ));
    scratch.run("cc user.c -o user ./libold.so -Wl,-rpath,'$ORIGIN'");
    scratch
}

#[test]
fn renamed_libraries_and_symbols_still_bind() {
    for (flags, prepare) in [
        ("-Wl,--hash-style=both", ":"),
        ("-Wl,--hash-style=sysv", ":"),
        ("-fuse-ld=mold", ":"),
        (LLD, ":"),
        (LLD, "llvm-objcopy-19 --strip-sections"),
        ("-Wl,--hash-style=both", "llvm-objcopy-19 --strip-sections"),
    ] {
        let scratch = with_library(flags);
        scratch.run(&format!("{prepare} libold.so && {prepare} user"));
        scratch.write(
            "names",
            "f7 seven # a comment\nf40 forty\nf2 f3\nf3 f2\nsum a_much_longer_name_for_sum\n",
        );
        scratch.edit("libold.so --output libnew.so --set-soname libnew.so --rename-dynamic-symbols names");
        scratch.edit("user --replace-needed libold.so libnew.so --rename-dynamic-symbols names");
        assert_eq!(
            scratch.run("rm libold.so && ./user && LD_BIND_NOW=1 ./user"),
            "42 7\n42 7\n",
            "{flags}, {prepare}"
        );
        assert_valid(&scratch.read("libnew.so"));
        if prepare == ":" {
            assert!(scratch.run("readelf --dyn-syms -W libnew.so").contains(" seven@@V1"));
            for strip in STRIPS {
                assert_eq!(
                    scratch.run(&format!("{strip} libnew.so && ./user")),
                    "42 7\n",
                    "{flags}, {strip}"
                );
            }
        }
    }
}

#[test]
fn android_relocations_follow_their_symbols() {
    let scratch = with_library("");
    scratch
        .run("cc -c -fPIC library.c && ld.lld-19 -shared --pack-dyn-relocs=android library.o -o packed.so");
    let listing = "llvm-readelf-19 -r packed.so | awk '/R_/ { print $1, $3, $4, $5, $7 }'";
    let before = scratch.run(listing);
    scratch.edit("packed.so --rename-dynamic-symbol f199=renamed --rename-dynamic-symbol f100=other");
    assert_eq!(scratch.run(listing), before.replace("f199", "renamed").replace("f100", "other"));
    assert_valid(&scratch.read("packed.so"));
}

#[test]
fn the_versions_of_a_removed_library_go_with_it() {
    let scratch = with_library("");
    scratch.run("cc -shared -fPIC library.c -o libplain.so");
    scratch.assert_refused("libold.so", "--rename-dynamic-symbol f1=f2", "`f2` would be defined twice");
    scratch.edit("user --remove-needed libold.so --add-needed libplain.so --clear-symbol-version printf");
    assert_eq!(
        scratch.run(
            "rm libold.so && ./user 2>&1 && ! grep libold user && ! readelf --dyn-syms user | grep printf@"
        ),
        "42 7\n"
    );
    scratch.assert_lint_clean("user");

    scratch.edit("libplain.so --remove-needed libc.so.6");
    assert_eq!(scratch.run("./user 2>&1"), "42 7\n");
    assert_valid(&scratch.read("libplain.so"));
}

#[test]
fn the_compiler_runs_on_its_edited_library() {
    let scratch = Scratch::new();
    let root = scratch.run("rustc --print sysroot");
    let root = root.trim();
    let name = scratch.run(&format!("cd {root}/lib && ls librustc_driver*"));
    scratch.edit(&format!(
        "{root}/lib/{0} --output {0} --add-rpath {root}/lib --add-needed libm.so.6 --add-needed libutil.so.1 --add-needed libanl.so.1 --strip-debug",
        name.trim()
    ));
    scratch.edit(&format!("{root}/bin/rustc --output rustc --set-rpath '$ORIGIN'"));
    assert_eq!(scratch.run("env -u LD_LIBRARY_PATH ./rustc --version"), scratch.run("rustc --version"));
}
