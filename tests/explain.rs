//! `--explain`, and the map for `perf`.
//!
//! Each program in `slow` has one planted fault, on the line whose comment says what the report must.
//! It runs for a fixed amount of processor time, nearly all on that fault, so a busy machine changes nothing.

mod common;

use std::path::Path;
use std::process::Stdio;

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

fn report(script: &Path, name: &str) -> String {
    let path = scratch_file(name, "");
    let output = minipy()
        .arg(format!("--explain={}", path.display()))
        .arg(script)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    std::fs::read_to_string(path).unwrap()
}

fn json(script: &Path) -> Value {
    let name = script.with_extension("json");
    serde_json::from_str(&report(script, name.file_name().unwrap().to_str().unwrap())).unwrap()
}

#[test]
fn each_planted_fault_is_named() {
    for script in Path::new("tests/slow")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let source = std::fs::read_to_string(&script).unwrap();
        let mut comments = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, line.split_once("  # ")?.1)));
        let (line, comment) = comments.next().unwrap();
        let (cause, sentence) = comment.split_once(": ").unwrap();
        let findings = &json(&script)["findings"];
        let found = (
            findings[0]["line"].as_u64(),
            findings[0]["cause"].as_str(),
            findings[0]["sentence"].as_str(),
        );
        assert_eq!(
            found,
            (Some(line), Some(cause), Some(sentence)),
            "{findings:#}"
        );
    }
}

#[test]
fn a_steady_loop_is_machine_code_and_has_no_fault() {
    let report = json(&scratch_file("steady.py", STEADY));
    assert_eq!(report["findings"], Value::Array(Vec::new()));
    assert_eq!(
        (
            &report["loops"][0]["line"],
            &report["functions"][0]["function"]
        ),
        (&4.into(), &"spin".into())
    );
    assert!(
        report["shares"]["machine_code"].as_f64().unwrap() > 0.5,
        "{}",
        report["shares"]
    );
}

#[test]
fn the_text_fits_a_screen_and_leaves_output_and_status_alone() {
    let output = minipy()
        .args([
            "--explain",
            "--tier2=off",
            "-c",
            &format!("{STEADY}raise SystemExit(3)"),
        ])
        .output()
        .unwrap();
    let report = text(&output.stderr);
    assert_eq!(
        (output.status.code(), text(&output.stdout)),
        (Some(3), "done\n".into())
    );
    assert!(
        report.lines().count() <= 24 && report.contains("machine code 0%"),
        "{report}"
    );
    assert!(
        report.contains("<string>:4  for i in range(n):"),
        "{report}"
    );
}

#[test]
fn the_page_shows_source_as_text_however_it_was_saved() {
    let script = scratch_file(
        "<b>page.py",
        format!("\u{FEFF}{}", STEADY.replace('\n', "\r\n")),
    );
    let page = report(&script, "page.html");
    assert!(page.contains("% 1001  # &lt;/pre&gt;&lt;script&gt;alert(1)&lt;/script&gt;</td>"));
    assert!(
        !page.contains("<script")
            && !page.contains("<b>page")
            && !page.contains(['\r', '\u{FEFF}'])
    );
    assert!(
        ["LoadSlot", "Repeat", "imul"]
            .iter()
            .all(|listed| page.contains(listed))
    );
}

#[test]
fn other_threads_are_sampled_and_a_forked_child_does_not_report() {
    let source = STEADY
        .replace("while time", "def work():\n  while time")
        .replace("print('done')\n", "")
        + "import os, threading\nthread = threading.Thread(target=work)\nthread.start()\nthread.join()\nos.fork() and os.wait()";
    let report = text(
        &minipy()
            .args(["--explain", "-c", &source])
            .output()
            .unwrap()
            .stderr,
    );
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
    assert!(
        map.contains(&format!(" py::spin:{}:5\n", script.display())),
        "{map}"
    );
    let mut end = 0;
    for line in map.lines() {
        let numbers: Vec<_> = line
            .split(' ')
            .take(2)
            .map(|hex| usize::from_str_radix(hex, 16).unwrap())
            .collect();
        assert!(numbers[0] >= end && numbers[1] > 0, "{map}");
        end = numbers[0] + numbers[1];
    }
}
