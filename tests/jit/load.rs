//! Loading objects into this process.
#![allow(unsafe_code)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use elfwright::jit::{self, Error, Loaded, Loader};
use elfwright::write::{Function, SymbolId};
use elfwright::{Elf, Name, Object, Target, gc, link, unwind};

use super::register::registered;
use super::{CALL, alone, assert_panic_crosses, call_frame, host};
use crate::support::Scratch;

fn compile(command: &str, source: &str) -> Object<'static> {
    let scratch = Scratch::new();
    scratch.write("source", source);
    scratch.run(&format!("{command} source -o out.o"));
    Object::from_elf(Elf::parse(scratch.read("out.o").leak()).unwrap()).unwrap()
}

fn load(
    loader: &Loader,
    object: &Object<'_>,
    resolve: impl FnMut(Name<'_>) -> Option<*const ()>,
) -> jit::Result<Loaded> {
    // SAFETY: Every object here does only what its test says.
    unsafe { loader.load(object, resolve) }
}

fn function<F: Copy>(loaded: &Loaded, name: &str) -> F {
    // SAFETY: Each test names the function's type, and calls it while it is loaded.
    unsafe { loaded.function(name) }.unwrap()
}

/// The permissions of the page at an address, if it is mapped.
fn permissions(address: *const ()) -> Option<String> {
    fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let (range, rest) = line.split_once(' ').unwrap();
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
        (start..end).contains(&address.addr()).then(|| rest[..3].into())
    })
}

const PROGRAM: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    extern void note(int);
    extern int optional(void) __attribute__((weak));
    int counter = 40;
    char zeros[100000];
    const char text[] = "%d-%s";
    void (*const pointer)(int) = note;
    static void leaving(void) { note(3); }
    __attribute__((constructor(200))) static void second(void) { note(2); atexit(leaving); }
    __attribute__((constructor(101))) static void first(void) { note(1); }
    __attribute__((destructor(101))) static void last(void) { note(4); }
    static int two(void) { return 2; }
    static void *choose(void) { return two; }
    int chosen(void) __attribute__((ifunc("choose")));
    int run(char *out) {
        for (unsigned i = 0; i < sizeof zeros; i++) counter += zeros[i]++;
        return snprintf(out, 16, text, counter + chosen(), optional ? "found" : "absent");
    }"#;

fn run_program(object: &Object<'_>, loader: &Loader) {
    static NOTES: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    extern "C" fn note(number: i32) {
        NOTES.lock().unwrap().push(number);
    }
    let resolve =
        |name: Name<'_>| if name == "note" { Some(note as *const ()) } else { jit::process_symbol(name) };
    let loaded = load(loader, object, resolve).unwrap();
    assert_eq!(*NOTES.lock().unwrap(), [1, 2]);
    let mut out = [0; 16];
    let length = function::<extern "C" fn(*mut u8) -> i32>(&loaded, "run")(out.as_mut_ptr());
    assert_eq!(&out[..length as usize], b"42-absent");
    assert_eq!(function::<extern "C" fn() -> i32>(&loaded, "chosen")(), 2);
    assert!(loaded.symbol("note").is_none() && loaded.symbol("two").is_none());

    let addresses = ["run", "text", "pointer", "counter", "zeros"].map(|name| loaded.symbol(name).unwrap());
    assert_eq!(addresses.map(|address| permissions(address).unwrap()), ["r-x", "r--", "r--", "rw-", "rw-"]);
    drop(loaded);
    assert_eq!(std::mem::take(&mut *NOTES.lock().unwrap()), [1, 2, 3, 4]);
    assert!(addresses.iter().all(|&address| permissions(address).is_none()));
}

#[test]
fn a_c_program_runs_from_memory_or_a_file_and_leaves_nothing_mapped() {
    alone(|| {
        let scratch = Scratch::new();
        let compilers = ["cc -fPIC -O0 -g", "cc -fPIE -O2", "clang-19 -fPIC -O2 -g -ffunction-sections"];
        for compiler in &compilers[..if cfg!(feature = "oracle-tests") { 3 } else { 2 }] {
            let object = compile(&format!("{compiler} -c -x c"), PROGRAM);
            run_program(&object, &Loader::new());
            run_program(&object, &Loader::new().debugger(true).profiler_in(scratch.dir()));
        }
        for file in fs::read_dir(scratch.dir()).unwrap() {
            assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    });
}

/// An object with [`CALL`], its frame and a safepoint at offset 4.
fn described_call() -> (Object<'static>, SymbolId) {
    let mut object = Object::new(host());
    let call = object.define(Function::new("call", CALL.0).global()).unwrap();
    unwind::attach(&mut object, [(call, call_frame())]).unwrap();
    let mut safepoints = gc::Safepoints::new();
    safepoints.add(call, gc::Frame::new(8).safepoint(gc::Safepoint::new(4).slots([0])));
    safepoints.attach(&mut object).unwrap();
    (object, call)
}

#[test]
fn the_programs_own_fork_handlers_can_load_code() {
    extern "C" fn handler() {
        // SAFETY: It only sets a timer, which a child does not inherit.
        unsafe { libc::alarm(60) };
        let (object, call) = described_call();
        let loaded = load(&Loader::new(), &object, |_| None).unwrap();
        assert!(gc::Registry::current().unwrap().find(loaded.address(call).unwrap() as u64 + 4).is_some());
    }
    // SAFETY: The child only runs the handler, and exits.
    alone(|| unsafe {
        // Installed before the library's handlers, these run between them.
        assert_eq!(libc::pthread_atfork(Some(handler), Some(handler), Some(handler)), 0);
        handler();
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::_exit(0);
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    });
}

#[test]
fn a_writable_note_is_data() {
    let source =
        ".section .note.count, \"aw\", %note\n.balign 4\n.long 0, 4, 1\n.globl count\ncount: .long 0\n";
    let loaded =
        load(&Loader::new(), &compile("cc -c -x assembler -Wa,--noexecstack", source), |_| None).unwrap();
    let count = loaded.symbol("count").unwrap().cast::<u32>().cast_mut();
    // SAFETY: It is an aligned word of a writable section.
    unsafe {
        count.write_volatile(7);
        assert_eq!(count.read_volatile(), 7);
    }
}

#[test]
fn a_child_loads_and_drops_even_if_the_fork_catches_other_threads_doing_so() {
    alone(|| {
        let ((object, call), loader) = (described_call(), Loader::new().debugger(true));
        let is_known = |loaded: &Loaded| {
            gc::Registry::current().unwrap().find(loaded.address(call).unwrap() as u64 + 4).is_some()
        };
        let (inherited, is_done) = (load(&loader, &object, |_| None).unwrap(), AtomicBool::new(false));
        let functions = super::register::functions(1);
        // SAFETY: The frame is true.
        let register_frames = || drop(unsafe { jit::register_frames(&functions) }.unwrap());
        let register_image = || drop(jit::DebuggerRegistration::new(Vec::new()));
        let chores: [&(dyn Fn() + Sync); 3] =
            [&register_frames, &register_image, &|| assert!(is_known(&inherited))];
        let fork = |_| {
            // SAFETY: The child needs nothing but the allocator and the locks under test, and then exits.
            unsafe {
                let (child, mut status) = (libc::fork(), -1);
                if child == 0 {
                    libc::alarm(60);
                    let is_right = load(&loader, &object, |_| None).is_ok_and(|own| is_known(&own));
                    libc::_exit((!is_right || !is_known(&inherited)).into());
                }
                libc::waitpid(child, &mut status, 0);
                status
            }
        };
        let failure = std::thread::scope(|scope| {
            for chore in &chores {
                scope.spawn(|| {
                    while !is_done.load(Ordering::Relaxed) {
                        chore();
                    }
                });
            }
            let failure = (0..20).map(fork).find(|&status| status != 0);
            is_done.store(true, Ordering::Relaxed);
            failure
        });
        assert_eq!(failure, None);
    });
}

#[test]
fn panics_cross_thousands_of_objects_while_others_come_and_go() {
    alone(|| {
        let (object, _) = described_call();
        let another = || Arc::new(load(&Loader::new(), &object, |_| None).unwrap());
        let cross = |loaded: &Loaded| assert_panic_crosses(function(loaded, "call"));
        let (all, is_done) = (Mutex::new(vec![another()]), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for back in (0..200).cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    let recent = all.lock().unwrap().iter().nth_back(back).cloned();
                    recent.inspect(|loaded| cross(loaded));
                }
            });
            for index in 1..1500 {
                let new = another();
                let mut all = all.lock().unwrap();
                all.push(new);
                if index % 100 == 0 && index > 700 {
                    all.remove(index * 7 % 600);
                }
            }
            is_done.store(true, Ordering::Relaxed);
        });
        let all = all.into_inner().unwrap();
        all.iter().for_each(|loaded| cross(loaded));
        let addresses = Vec::from_iter(all.iter().step_by(50).map(|loaded| loaded.symbol("call").unwrap()));
        drop(all);
        assert!(addresses.iter().all(|&address| permissions(address).is_none_or(|mode| mode != "r-x")));
    });
}

#[test]
fn objects_that_have_no_data_share_mappings() {
    alone(|| {
        let object =
            compile("cc -fPIC -O1 -fno-builtin -c -x c", "int abs(int); int f(int n) { return abs(n) + 1; }");
        let mappings = || fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        let before = mappings();
        let all =
            Vec::from_iter((0..300).map(|_| load(&Loader::new(), &object, jit::process_symbol).unwrap()));
        assert!(mappings() < before + 30, "{before} became {}", mappings());
        for loaded in all {
            assert_eq!(function::<extern "C" fn(i32) -> i32>(&loaded, "f")(-41), 42);
        }
    });
}

#[test]
fn dropping_withdraws_the_object_from_the_debugger_and_the_collector() {
    alone(|| {
        let (object, call) = described_call();
        let quiet = load(&Loader::new(), &object, |_| None).unwrap();
        assert!(registered().is_empty() && quiet.profile_path().is_none());
        let loaded = load(&Loader::new().debugger(true), &object, |_| None).unwrap();
        let return_address = loaded.address(call).unwrap() as u64 + 4;
        let is_known = || gc::Registry::current().unwrap().find(return_address).is_some();
        assert!(registered() == ["call"] && is_known());
        assert_panic_crosses(function(&loaded, "call"));
        drop(loaded);
        assert!(registered().is_empty() && !is_known());
        assert_panic_crosses(function(&quiet, "call"));
    });
}

#[test]
fn forty_thousand_functions_load_as_one() {
    let mut object = Object::new(host());
    let define = |index| object.define(Function::new(&format!("f{index}"), CALL.0).global()).unwrap();
    let frames: Vec<_> = (0..40_000).map(define).map(|function| (function, call_frame())).collect();
    unwind::attach(&mut object, frames).unwrap();
    let loaded = load(&Loader::new(), &object, |_| None).unwrap();
    ["f0", "f39999"].into_iter().for_each(|name| assert_panic_crosses(function(&loaded, name)));
}

#[test]
fn one_object_imports_from_another_and_alignment_is_kept() {
    let library =
        compile("cc -fPIC -c -x c", "_Alignas(1 << 20) int value = 21; int twice(int n) { return 2 * n; }");
    let library = load(&Loader::new(), &library, |_| None).unwrap();
    assert_eq!(library.symbol("value").unwrap().addr() % (1 << 20), 0);
    let user = compile(
        "cc -fPIC -c -x c",
        "extern int value; int twice(int); int answer(void) { return twice(value); }",
    );
    let user = load(&Loader::new(), &user, |name| library.symbol(name)).unwrap();
    assert_eq!(function::<extern "C" fn() -> i32>(&user, "answer")(), 42);
}

#[test]
fn code_that_is_not_position_independent_runs() {
    let source = "int puts(const char *); int table[] = { 1, 42 }; int at(int i) { return i < 0 ? puts(\"\") : table[i]; }";
    let loaded =
        load(&Loader::new(), &compile("cc -O1 -fno-pic -c -x c", source), jit::process_symbol).unwrap();
    assert_eq!(function::<extern "C" fn(i32) -> i32>(&loaded, "at")(1), 42);
}

#[test]
fn what_cannot_run_is_refused() {
    let refusal = |object: &Object<'_>| load(&Loader::new(), object, |_| None).unwrap_err();
    let error = refusal(&compile("cc -c -x c", "void a(void), b(void); void f(void) { a(); b(); }"));
    assert!(matches!(&error, Error::Link(link::Error::Undefined(names)) if names == &["a", "b"]), "{error}");
    let error = refusal(&compile("cc -c -x c", "_Thread_local int n; int f(void) { return n; }"));
    assert!(error.to_string().contains("thread-local"), "{error}");
    assert!(refusal(&Object::new(Target::S390X)).to_string().contains("another target"));
    let error = refusal(&compile("cc -c -x assembler", ".section .both, \"awx\"\n.byte 0\n"));
    assert!(error.to_string().contains(".both"), "{error}");

    let mut empty = Object::new(host());
    let error = load(&Loader::new().profiler_in("/nonexistent"), &empty, |_| None).unwrap_err();
    assert!(error.to_string().starts_with("/nonexistent: "), "{error}");
    assert!(load(&Loader::new().debugger(true), &empty, |_| None).is_ok());
    empty.require_executable_stack();
    assert!(refusal(&empty).to_string().contains("executable stack"));
}

#[cfg(feature = "oracle-tests")]
#[test]
fn loaded_cpp_throws_catches_and_cleans_up() {
    let source = r#"
        #include <stdexcept>
        #include <string>
        static std::string said = "a static with a destructor: ";
        struct Guard { ~Guard() { said += "cleaned "; } };
        [[gnu::noinline]] static void fail() { Guard guard; throw std::runtime_error("caught"); }
        extern "C" const char *run() { try { fail(); } catch (std::exception &error) { said += error.what(); } return said.c_str(); }"#;
    // SAFETY: The C++ library is safe to load.
    let library = unsafe { libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    assert!(!library.is_null());
    for compiler in ["g++ -O0", "clang++-19 -O2"] {
        let object = compile(&format!("{compiler} -fPIC -c -x c++"), source);
        let loaded = load(&Loader::new(), &object, jit::process_symbol).unwrap();
        // SAFETY: It returns a C string.
        let said = unsafe { std::ffi::CStr::from_ptr(function::<extern "C" fn() -> _>(&loaded, "run")()) };
        assert_eq!(said, c"a static with a destructor: cleaned caught");
    }
}

#[cfg(feature = "oracle-tests")]
#[test]
fn an_object_from_llc_runs() {
    let source = "declare i32 @abs(i32)\ndefine i32 @f(i32 %n) {\n%a = call i32 @abs(i32 %n) nobuiltin\n%b = add i32 %a, 1\nret i32 %b\n}";
    let loaded = load(&Loader::new(), &compile("llc-19 -filetype=obj", source), jit::process_symbol).unwrap();
    assert_eq!(function::<extern "C" fn(i32) -> i32>(&loaded, "f")(-41), 42);
}
