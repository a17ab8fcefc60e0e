//! The end of a program: nothing that it wrote is lost, and what cannot be written is reported.

mod common;

use std::process::Output;

use common::{minipy, scratch_file, text};

fn run(source: &str) -> Output {
    minipy().args(["-c", source]).output().unwrap()
}

/// Runs `writer`, and then gives what `reader` evaluates to. Both know a file as `path`.
fn left_behind(name: &str, writer: &str, reader: &str) -> String {
    let path = scratch_file(&format!("ending/{name}"), "");
    let start = format!("import bz2, gzip, io, sys, zipfile\npath = {path:?}\n");

    let output = run(&format!("{start}{writer}"));
    assert_eq!(text(&output.stderr), "", "{writer}");
    text(&run(&format!("{start}print({reader})")).stdout)
}

// CPython 3.14.8 itself loses the first of these, as its `gzip` fails to import `warnings` so late.
#[test]
fn open_compressed_files_are_closed_whole() {
    for module in ["gzip", "bz2"] {
        for (mode, data) in [("wb", "b'hello'"), ("wt", "'hello'")] {
            let writer = format!("file = {module}.open(path, '{mode}'); file.write({data})");
            let reader = format!("{module}.open(path).read()");
            assert_eq!(left_behind("compressed", &writer, &reader), "b'hello'\n");
        }
    }
}

#[test]
fn wrappers_are_closed_from_the_outside_in() {
    let writer = "
a = open(path, 'wb')
b = bz2.open(a, 'wb')
c = zipfile.ZipFile(b, 'w')
d = c.open('member', 'w')
e = gzip.open(d, 'wt')
e.write('deep')";
    let reader =
        "gzip.decompress(zipfile.ZipFile(io.BytesIO(bz2.open(path).read())).read('member'))";
    assert_eq!(left_behind("nested", writer, reader), "b'deep'\n");
}

#[test]
fn a_file_in_a_dead_cycle_is_flushed_before_it_is_closed() {
    let writer = "
import gc, os
raw = io.FileIO(path, 'w')
raw.owner = io.TextIOWrapper(io.BufferedWriter(raw))
raw.owner.write('cycle')
del raw
gc.collect()
os._exit(0)";
    assert_eq!(left_behind("cycle", writer, "open(path).read()"), "cycle\n");
}

#[test]
fn finalizers_can_write_to_files() {
    let writer = "
log = open(path, 'w')
class Last:
    def __del__(self):
        global late
        log.write('last')
        log.flush()
        late = open(path, 'a')
        late.write(' and late')
last = Last()";
    assert_eq!(
        left_behind("late", writer, "open(path).read()"),
        "last and late\n"
    );
}

#[test]
fn a_second_wrapper_of_stdout_loses_nothing() {
    let output = run("
import io, sys
class Last:
    def __del__(self): print('last')
print('first', flush=True)
last = Last()
other = io.TextIOWrapper(sys.stdout.buffer)
other.write('other')");
    assert_eq!(text(&output.stdout), "first\nlast\nother");
}

#[test]
fn a_daemon_thread_that_is_reading_does_not_hold_up_the_end() {
    let output = run("
import os, threading, time
source = open(os.pipe()[0])
threading.Thread(target=source.read, daemon=True).start()
time.sleep(0.1)");
    assert_eq!(
        (output.status.code(), text(&output.stderr)),
        (Some(0), String::new())
    );
}

#[test]
fn output_that_cannot_be_written_is_reported() {
    for (target, status, complaint) in [
        ("file", 0, "Exception ignored while finalizing file"),
        (
            "sys.stdout",
            120,
            "Exception ignored while flushing sys.stdout",
        ),
    ] {
        let output = run(&format!(
            "import sys; {target} = open('/dev/full', 'w'); {target}.write('lost')"
        ));
        let errors = text(&output.stderr);
        assert_eq!(output.status.code(), Some(status));
        assert!(
            errors.starts_with(complaint) && errors.contains("[Errno 28]"),
            "{errors}"
        );
    }
}

#[test]
fn the_hook_for_exceptions_can_choose_the_status() {
    let output = run("import sys; sys.excepthook = lambda *_: sys.exit(7); 1 / 0");
    assert_eq!(output.status.code(), Some(7));
}
