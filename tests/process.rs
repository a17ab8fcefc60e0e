//! What a user sees of the process. The messages and statuses are CPython 3.14's.

mod common;

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use common::{minipy, scratch_file, text};

/// The exit status, the output, and the errors with the script's path as `FILE`.
fn run(name: &str, source: impl AsRef<[u8]>) -> (Option<i32>, String, String) {
    let path = scratch_file(name, source);
    let output = minipy().arg(&path).output().unwrap();
    (
        output.status.code(),
        text(&output.stdout),
        text(&output.stderr).replace(path.to_str().unwrap(), "FILE"),
    )
}

#[test]
fn missing_script() {
    let output = minipy().arg("/no/such/script.py").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(
        text(&output.stderr),
        "minipy: can't open file '/no/such/script.py': [Errno 2] No such file or directory\n"
    );
}

#[test]
fn unknown_option() {
    let output = minipy().arg("--fast").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).starts_with("Unknown option: --fast\nusage:"));
}

#[test]
fn malformed_script() {
    let errors =
        "  File \"FILE\", line 2\n    x = (1,\n        ^\nSyntaxError: '(' was never closed\n";
    assert_eq!(
        run("unclosed.py", "print(1)\nx = (1,\n"),
        (Some(1), String::new(), errors.into())
    );
    for (source, last_line) in [
        ("if x\n  pass\n", "SyntaxError: expected ':'"),
        (
            "if 1:\n\tx = 1\n        x = 2\n",
            "TabError: inconsistent use of tabs and spaces in indentation",
        ),
        (
            "def f():\nreturn\n",
            "IndentationError: expected an indented block after function definition on line 1",
        ),
        ("x = 1\n  y = 2\n", "IndentationError: unexpected indent"),
        (
            "x = 'abc\n",
            "SyntaxError: unterminated string literal (detected at line 1)",
        ),
        ("return 1\n", "SyntaxError: 'return' outside function"),
        ("x = 1 +\n", "SyntaxError: invalid syntax"),
        (
            "x = 1\0\n",
            "SyntaxError: source code cannot contain null bytes",
        ),
    ] {
        let (status, _, errors) = run("malformed.py", source);
        assert_eq!((status, errors.lines().last()), (Some(1), Some(last_line)));
    }
}

#[test]
fn a_missing_native_module_is_named() {
    let (status, _, errors) = run("unbuilt.py", "import tkinter\n");
    assert_eq!(status, Some(1));
    assert!(
        errors.ends_with("minipy does not provide this part of the standard library\n"),
        "{errors}"
    );
}

#[test]
fn files_as_editors_save_them() {
    for source in [
        &b"\xEF\xBB\xBFprint('''\xC3\xA9\r\nb''')\r\n"[..],
        b"# coding: latin-1\nprint('\xE9\\nb')",
    ] {
        assert_eq!(
            run("saved.py", source),
            (Some(0), "é\nb\n".into(), String::new())
        );
    }
}

#[test]
fn infinite_recursion() {
    let (status, _, errors) = run("recursion.py", "def f():\n    f()\nf()\n");
    assert_eq!(status, Some(1));
    assert!(
        errors
            .ends_with("  [Previous line repeated 996 more times]\nRecursionError: maximum recursion depth exceeded\n"),
        "{errors}"
    );
}

#[test]
fn deep_nesting_is_refused() {
    let (status, _, errors) = run("nested.py", format!("x = {}1", "-".repeat(200_000)));
    assert_eq!(
        (status, errors.lines().last()),
        (
            Some(1),
            Some("RecursionError: maximum recursion depth exceeded during compilation")
        )
    );
}

#[test]
fn exit_statuses() {
    assert_eq!(
        run("status.py", "import sys\nprint('a')\nsys.exit(3)"),
        (Some(3), "a\n".into(), String::new())
    );
    assert_eq!(
        run("message.py", "raise SystemExit('no')"),
        (Some(1), String::new(), "no\n".into())
    );
}

#[test]
fn imports_from_the_scripts_folder_and_pythonpath() {
    scratch_file("app/package/__init__.py", "from .inner import value\n");
    scratch_file(
        "app/package/inner.py",
        "import far\nvalue = far.value + 1\n",
    );
    let library = scratch_file("library/far.py", "value = 41\n");
    let script = scratch_file(
        "app/main.py",
        "import package.inner as inner\nfrom package import *\nprint(value, inner.__name__)\n",
    );
    let output = minipy()
        .env("PYTHONPATH", library.parent().unwrap())
        .arg(script)
        .output()
        .unwrap();
    assert_eq!(text(&output.stdout), "42 package.inner\n");
}

#[test]
fn ctrl_c_stops_a_compiled_loop_whose_code_is_not_writable() {
    // A shell starts its background jobs with SIGINT ignored, and like CPython, minipy leaves it so.
    let mut command = Command::new("env");
    command.args([
        "--default-signal=INT",
        &common::binary(),
        "--tier2-dump=asm",
        "-c",
        "while True: pass",
    ]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut errors = BufReader::new(child.stderr.take().unwrap());
    let mut line = String::new();
    errors.read_line(&mut line).unwrap();
    assert!(line.starts_with("-- machine code"));
    let mappings = std::fs::read_to_string(format!("/proc/{}/maps", child.id())).unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    errors.read_to_string(&mut line).unwrap();
    assert!(line.ends_with("KeyboardInterrupt\n"));
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert!(!mappings.contains(" rwx"));
}

#[test]
fn disassembly() {
    let output = minipy()
        .args(["--dis", "-c", "def f(a):\n    return a + 1"])
        .output()
        .unwrap();
    assert!(text(&output.stdout).contains("Binary            $0 = a + 1"));
}

#[test]
fn a_bytecode_cache_is_used_only_while_it_is_whole_and_current() {
    let script = scratch_file("cached/main.py", "import helper\nprint(helper.answer())");
    let cache = script.with_file_name("__pycache__/helper.minipy-314.pyc");
    let answer = |source: &str| {
        scratch_file("cached/helper.py", source);
        let output = minipy()
            .env_remove("PYTHONDONTWRITEBYTECODE")
            .arg(&script)
            .output()
            .unwrap();
        (
            text(&output.stdout),
            text(&output.stderr).contains("SyntaxWarning"),
        )
    };
    // Only compiling gives the warning.
    let [first, second] = [1, 2]
        .map(|number| format!("def answer():\n    return {number} if answer is not 0 else 0"));
    std::fs::remove_file(&cache).ok();
    assert_eq!(answer(&first), ("1\n".into(), true));
    assert_eq!(answer(&first), ("1\n".into(), false));
    assert_eq!(answer(&second), ("2\n".into(), true));
    let whole = std::fs::read(&cache).unwrap();
    std::fs::write(&cache, &whole[..whole.len() - 3]).unwrap();
    assert_eq!(answer(&second), ("2\n".into(), true));
}

// In CPython, the child waits for that lock for ever.
#[test]
fn the_child_of_a_fork_can_use_a_file_that_another_thread_had_locked() {
    let source = "
import io, os, threading, warnings
warnings.simplefilter('ignore')
inside, may_leave, parent = threading.Event(), threading.Event(), os.getpid()
class Slow(io.RawIOBase):
    def writable(self): return True
    def write(self, data):
        if os.getpid() == parent:
            inside.set()
            may_leave.wait()
        return len(data)
file = io.BufferedWriter(Slow(), 4)
threading.Thread(target=file.write, args=(b'too long to hold',)).start()
inside.wait()
if (child := os.fork()) == 0:
    os._exit(file.write(b'child'))
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
may_leave.set()";
    assert_eq!(run("fork_beside_writer", source).1, "5\n");
}

#[test]
fn a_file_that_hides_a_standard_module_is_pointed_out() {
    scratch_file("hiding/fractions.py", "");
    for source in [
        "import fractions; fractions.Fraction",
        "from fractions import Fraction",
    ] {
        let (_, _, errors) = run("hiding/main.py", source);
        assert!(
            errors.contains(
                "fractions.py' since it has the same name as the standard library module"
            ),
            "{errors}"
        );
    }
}
