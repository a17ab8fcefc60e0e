//! Options, variables and kinds of program. Where CPython 3.14 has the same, the output is its.

mod common;

use std::io::Write;
use std::process::{Command, Stdio};

use common::{minipy, scratch_file, text};

/// The exit status, the output and the errors.
fn feed(command: &mut Command, input: &str) -> (Option<i32>, String, String) {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code(),
        text(&output.stdout),
        text(&output.stderr),
    )
}

fn printed(command: &mut Command) -> String {
    let (status, output, errors) = feed(command, "");
    assert_eq!((status, &*errors), (Some(0), ""));
    output
}

#[test]
fn what_follows_the_program_belongs_to_it() {
    const SHOW: &str = "import sys; print(sys.argv[1:], __debug__)";
    let script = scratch_file("arguments/show.py", SHOW);
    for program in [
        &["show.py"][..],
        &["--", "show.py"],
        &["-c", SHOW],
        &["-m", "show"],
        &["-Bmshow"],
    ] {
        let output = printed(
            minipy()
                .current_dir(script.parent().unwrap())
                .args(program)
                .args(["-O", "--help"]),
        );
        assert_eq!(output, "['-O', '--help'] True\n");
    }
    assert_eq!(
        feed(minipy().args(["-O", "-", "-V"]), SHOW).1,
        "['-V'] False\n"
    );
}

#[test]
fn mistakes_get_a_short_usage_error() {
    for arguments in [
        &["-Z"][..],
        &["-c"],
        &["--tier2=fast"],
        &["--tier2-threshold=-1"],
        &["--explian"],
    ] {
        let (status, _, errors) = feed(minipy().args(arguments), "");
        assert_eq!((status, errors.lines().count()), (Some(2), 3), "{errors}");
    }
}

#[test]
fn variables_stand_for_options_unless_they_are_ignored() {
    const SHOW: &str = "import sys; print(sys.flags.optimize, sys.stdout.write_through, sys.path[:1] == [''], sys.warnoptions)";
    let variables = [
        ("PYTHONOPTIMIZE", "2"),
        ("PYTHONUNBUFFERED", "1"),
        ("PYTHONSAFEPATH", "1"),
        ("PYTHONWARNINGS", "error"),
    ];
    let run = |flags: &[&str]| printed(minipy().envs(variables).args(flags).args(["-c", SHOW]));
    assert_eq!(
        run(&["-Xdev", "-Wignore"]),
        "2 True False ['default', 'error', 'ignore']\n"
    );
    assert_eq!(run(&["-E"]), "0 False True []\n");
    assert_eq!(run(&["-IOu"]), "1 True False []\n");
    assert_eq!(
        printed(minipy().args([
            "-X",
            "int_max_str_digits=0",
            "-c",
            "print(len(str(10**5000)))"
        ])),
        "5001\n"
    );
}

#[test]
fn tier_2_options_have_variables() {
    let run = |variables: &[(&str, &str)], flags: &[&str]| {
        let mut command = minipy();
        command
            .env("MINIPY_TIER2_DUMP", "optimized")
            .envs(variables.iter().copied())
            .args(flags);
        feed(
            command.args(["-c", "def f():\n  for i in range(50): pass\nf()"]),
            "",
        )
        .2
    };
    let hot = ("MINIPY_TIER2_THRESHOLD", "5");
    assert!(run(&[hot], &[]).contains("Repeat"));
    assert!(run(&[hot, ("MINIPY_TIER2_SKIP", "peel")], &[]).contains("Jump"));
    assert_eq!(run(&[hot, ("MINIPY_TIER2", "off")], &[]), "");
    assert_eq!(run(&[hot], &["--tier2-threshold=100"]), "");
    assert_eq!(
        run(&[("MINIPY_TIER2", "fast")], &[]),
        "minipy: invalid value in MINIPY_TIER2=fast\n"
    );
}

#[test]
fn folders_archives_and_shebang_lines() {
    scratch_file("bundle/source/helper.py", "answer = 42");
    let main = scratch_file(
        "bundle/source/__main__.py",
        "import sys, helper; print(helper.answer, sys.argv[1:])",
    );
    let folder = main.parent().unwrap();
    let binary = common::binary();
    let archive = folder.with_file_name("tool");
    printed(
        minipy()
            .args(["-m", "zipapp", "-p", &binary, "-o"])
            .args([&archive, folder]),
    );
    assert_eq!(
        printed(minipy().arg("-I").arg(folder).arg("a")),
        "42 ['a']\n"
    );
    assert_eq!(printed(Command::new(&archive).arg("a")), "42 ['a']\n");
    let zipped = folder.with_file_name("library.zip");
    std::fs::copy(&archive, &zipped).unwrap();
    assert_eq!(
        printed(
            minipy()
                .env("PYTHONPATH", zipped)
                .args(["-c", "import helper; print(helper.answer)"])
        ),
        "42\n"
    );
}

#[test]
fn packages_of_the_active_virtual_environment() {
    let packages = |name: &str, source: &str| {
        scratch_file(&format!("venv/lib/python3.12/site-packages/{name}"), source)
    };
    packages(
        "dataclasses.py",
        "raise SystemExit('a backport shadows the library')",
    );
    packages(
        "editable.pth",
        "../../../project\nimport sys; sys.marked = True\n",
    );
    scratch_file("venv/project/developed.py", "value = 2");
    let installed = packages("installed/__init__.py", "value = 40");
    let source = "import sys, dataclasses, installed, developed; print(installed.value + developed.value, sys.marked)";
    let run = |flags: &[&str]| {
        feed(
            minipy()
                .env("VIRTUAL_ENV", installed.ancestors().nth(5).unwrap())
                .args(flags)
                .args(["-c", source]),
            "",
        )
    };
    assert_eq!(run(&[]), (Some(0), "42 True\n".into(), String::new()));
    assert!(run(&["-S"]).2.ends_with("No module named 'installed'\n"));
}

#[test]
fn a_command_is_shown_in_its_traceback() {
    let report = "Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\n    x = 1; prnt(x)\n           ^^^^\n";
    let last_line = "NameError: name 'prnt' is not defined. Did you mean: 'print'?\n";
    assert_eq!(
        feed(minipy().args(["-c", "x = 1; prnt(x)"]), "").2,
        format!("{report}{last_line}")
    );
}

#[test]
fn inspecting_after_a_failure() {
    let input = "x + 1\nfor i in 'ab':\n    print(i)\n\n[][0]\nraise SystemExit(5)\n";
    let (status, output, errors) = feed(minipy().args(["-i", "-c", "x = 41; 1 / 0"]), input);
    assert_eq!((status, &*output), (Some(5), "42\na\nb\n"));
    assert!(
        errors.contains("division by zero\n>>> >>> ... ... >>> Traceback"),
        "{errors}"
    );
    assert!(
        errors.ends_with("IndexError: list index out of range\n>>> "),
        "{errors}"
    );
}

#[test]
fn a_breakpoint_in_a_compiled_loop() {
    let source = "def f(n):\n    return n + 1\ntotal = 0\nfor i in range(2000):\n    if i == 1500:\n        breakpoint()\n    total = f(total)\nprint(total)\n";
    let script = scratch_file("debugged.py", source);
    let (status, output, errors) = feed(
        minipy().arg(&script),
        "p i\nnext\nstep\nnext\np n\nreturn\nnext\ntotal = 0\ncontinue\n",
    );
    assert_eq!((status, &*errors), (Some(0), ""));
    assert_eq!(
        output.replace(script.to_str().unwrap(), "FILE"),
        include_str!("debugged.out")
    );
}
