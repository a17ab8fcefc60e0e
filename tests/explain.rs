//! `--explain`, and the map for `perf`.
//!
//! Each program in `slow` has one planted fault, on the line whose comment says how the report's
//! first finding must start.
//! It runs for a fixed amount of processor time, nearly all on that fault, so a busy machine changes nothing.

mod common;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use common::{minipy, scratch_file, text};
use serde_json::Value;

const STEADY: &str = "\
import time
def spin(n):
    total = 0
    for i in range(n):
        total = (total + i * i) % 1001  # </pre><script>alert(1)</script>
    return total
while time.process_time() < 0.3:
    spin(1_000_000)
print('done')
";

/// A folder with pip installed in it, which brings pygments, packaging and tomli.
fn real_packages() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("explained");
        let mut command = minipy();
        command.args(["-m", "venv", "--clear"]).arg(&prefix);
        assert!(command.status().unwrap().success());
        prefix.join("lib/python3.14/site-packages")
    });
    &FOLDER
}

/// Runs the script, and reads the report that it writes to a file of this name.
fn report(script: &Path, name: &str) -> String {
    let path = scratch_file(name, "");
    let flag = format!("--explain={}", path.display());
    let mut command = minipy();
    command.env("PYTHONPATH", real_packages());
    let output = command.arg(flag).arg(script).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    std::fs::read_to_string(path).unwrap()
}

fn json(script: &Path) -> Value {
    let name = script.with_extension("json");
    serde_json::from_str(&report(script, name.file_name().unwrap().to_str().unwrap())).unwrap()
}

/// The number of the first line that has a comment, and that comment.
fn first_comment(source: &str) -> (usize, &str) {
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((_, comment)) = line.split_once("  # ") {
            return (number, comment);
        }
    }
    panic!("no line says what is slow");
}

#[test]
fn each_planted_fault_is_named() {
    for entry in Path::new("tests/slow").read_dir().unwrap() {
        let script = entry.unwrap().path();
        let source = std::fs::read_to_string(&script).unwrap();
        let (line, comment) = first_comment(&source);
        let (cause, sentence) = comment.split_once(": ").unwrap();

        let findings = &json(&script)["findings"];
        assert_eq!(findings[0]["line"], line, "{findings:#}");
        assert_eq!(findings[0]["cause"], cause, "{findings:#}");
        let said = findings[0]["sentence"].as_str().unwrap();
        assert!(said.starts_with(sentence), "{findings:#}");
        assert_eq!(findings[0]["is_minipys_fault"], false, "{findings:#}");
    }
}

#[test]
fn time_is_summed_by_cause_package_and_import() {
    let program = "import pip._internal.commands.install";
    let report = json(&scratch_file("summed.py", program));
    let total = |table: &str| -> f64 {
        let rows = report[table].as_array().unwrap().iter();
        rows.map(|row| row["share"].as_f64().unwrap()).sum()
    };
    assert!((total("causes") - 1.0).abs() < 1e-9);
    assert!(total("modules") > 0.8 && total("imports") > 0.5);

    let mut packages = report["packages"].as_array().unwrap().iter();
    let pip = packages.find(|package| package["name"] == "pip").unwrap();
    assert_eq!(pip["owner"], "package");
}

#[test]
fn a_change_that_costs_compiled_code_is_named_with_its_line() {
    let program = "\
def scale(i): return i
def spin():
    for i in range(5000): scale(i)
spin()
scale = abs
spin()";
    let report = json(&scratch_file("changed.py", program));
    let change = &report["invalidations"][0];
    assert_eq!(change["change"], "`scale` is given another value");
    assert_eq!(change["at"]["line"], 5);
}

#[test]
fn a_method_that_two_classes_share_is_not_given_to_one() {
    let program = "\
import time
data = bytes(bytearray(b'ab').title()) * 100_000
while time.process_time() < 0.3:
    data.title()";
    let report = json(&scratch_file("shared_method.py", program));
    assert_eq!(report["causes"][0]["what"], "`title`");
}

#[test]
fn generated_code_is_quoted_by_the_whole_line_that_it_claims() {
    let program = "\
from time import process_time as now
code = compile('total = sorted(data)', __file__, 'exec')
data = list(range(100_000))
while now() < 0.3:
    exec(code)";
    let report = json(&scratch_file("generated.py", program));
    let sentence = report["findings"][0]["sentence"].as_str().unwrap();
    assert!(sentence.contains("`from time import"), "{sentence}");
}

#[test]
fn a_steady_loop_is_machine_code_and_has_no_fault() {
    let report = json(&scratch_file("steady.py", STEADY));
    assert_eq!(report["findings"], Value::Array(Vec::new()));
    assert_eq!(report["loops"][0]["line"], 4);
    assert_eq!(report["functions"][0]["function"], "spin");

    let shares = &report["shares"];
    assert!(shares["machine_code"].as_f64().unwrap() > 0.5, "{shares}");
}

#[test]
fn the_text_fits_a_screen_and_leaves_output_and_status_alone() {
    let program = format!("{STEADY}raise SystemExit(3)");
    let arguments = ["--explain", "--tier2=off", "-c", &program];
    let output = minipy().args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(text(&output.stdout), "done\n");

    let report = text(&output.stderr);
    assert!(report.lines().count() <= 24, "{report}");
    for wanted in ["machine code 0%", "<string>:4  for i in range(n):"] {
        assert!(report.contains(wanted), "{report}");
    }
}

#[test]
fn the_page_shows_source_as_text_however_it_was_saved() {
    let saved_on_windows = format!("\u{FEFF}{}", STEADY.replace('\n', "\r\n"));
    let script = scratch_file("<b>page.py", saved_on_windows);
    let page = report(&script, "page.html");

    assert!(page.contains("% 1001  # &lt;/pre&gt;&lt;script&gt;alert(1)&lt;/script&gt;</td>"));
    for unwanted in ["<script", "<b>page", "\r", "\u{FEFF}"] {
        assert!(!page.contains(unwanted), "{unwanted:?}");
    }
    for listed in ["LoadSlot", "Repeat", "imul"] {
        assert!(page.contains(listed), "{listed}");
    }
}

#[test]
fn other_threads_are_sampled_and_a_forked_child_does_not_report() {
    let program = "\
import os, threading, time
def spin(n):
    total = 0
    for i in range(n):
        total = (total + i * i) % 1001
def work():
    while time.process_time() < 0.3:
        spin(1_000_000)
thread = threading.Thread(target=work)
thread.start()
thread.join()
os.fork() and os.wait()
";
    let output = minipy()
        .args(["--explain", "-c", program])
        .output()
        .unwrap();
    let report = text(&output.stderr);
    assert_eq!(report.matches("minipy --explain").count(), 1, "{report}");
    assert!(report.contains("for i in range(n):"), "{report}");
}

#[test]
fn a_bad_destination_is_refused_before_the_program_runs() {
    for (flag, problem) in [
        ("--explain=out.txt", "must end in .html or .json"),
        ("--explain=/no/such/a.html", "can't write"),
    ] {
        let output = minipy().args([flag, "-c", "print(1)"]).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        assert!(text(&output.stderr).contains(problem));
    }
}

#[test]
fn the_perf_map_names_functions_and_lines() {
    let script = scratch_file("mapped.py", STEADY);
    let mut child = minipy()
        .arg("--tier2-perf-map")
        .arg(&script)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();

    let hot_line = format!(" py::spin:{}:5\n", script.display());
    assert!(map.contains(&hot_line), "{map}");
    let mut end = 0;
    for line in map.lines() {
        let mut numbers = line.split(' ').map(|hex| usize::from_str_radix(hex, 16));
        let start = numbers.next().unwrap().unwrap();
        let size = numbers.next().unwrap().unwrap();
        assert!(start >= end && size > 0, "{map}");
        end = start + size;
    }
}
