//! What minipy does when the system refuses it something, or when its own state is damaged.

mod common;

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::{Output, Stdio};

use common::{minipy, scratch_file, text};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, TargetArch,
};

/// It has a side exit that gets hot, so that code is patched as well as added.
const HOT_LOOP: &str = "
import _runtime
total = 0
for i in range(5000):
    total += i if i % 3 else -1
print(total, 'compiled' if _runtime.compiled_runs() else 'interpreted')
";

/// Runs the hot loop, with the kernel taking `action` on any of these calls that asks for all of `access`.
fn run_filtered(calls: &[i64], access: i32, action: SeccompAction) -> Output {
    let asks = SeccompCondition::new(
        2,
        SeccompCmpArgLen::Dword,
        SeccompCmpOp::MaskedEq(access as u64),
        access as u64,
    );
    let rule = SeccompRule::new(vec![asks.unwrap()]).unwrap();
    let rules = calls
        .iter()
        .map(|&call| (call, vec![rule.clone()]))
        .collect();
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, action, TargetArch::x86_64).unwrap();
    // A filter binds the thread that applies it, and that thread's children.
    let run = || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
        minipy().args(["-c", HOT_LOOP]).output().unwrap()
    };
    std::thread::spawn(run).join().unwrap()
}

#[test]
fn tier_1_runs_where_executable_memory_is_refused() {
    let output = run_filtered(
        &[libc::SYS_mprotect],
        libc::PROT_EXEC,
        SeccompAction::Errno(libc::EACCES as u32),
    );
    assert_eq!(
        (text(&output.stdout), text(&output.stderr)),
        ("8330000 interpreted\n".into(), String::new())
    );
}

#[test]
fn no_mapping_is_ever_writable_and_executable() {
    let calls = [libc::SYS_mmap, libc::SYS_mprotect, libc::SYS_pkey_mprotect];
    let output = run_filtered(
        &calls,
        libc::PROT_WRITE | libc::PROT_EXEC,
        SeccompAction::KillProcess,
    );
    assert_eq!(
        text(&output.stdout),
        "8330000 compiled\n",
        "{}",
        output.status
    );
}

#[test]
fn a_closed_pipe_is_an_exception() {
    let piped = || Stdio::piped();
    let mut child = minipy()
        .args(["-c", "while True: print('y')"])
        .stdout(piped())
        .stderr(piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(
        text(&output.stderr).contains("BrokenPipeError: [Errno 32]")
            && output.status.signal().is_none()
    );
}

#[test]
fn a_full_disk_is_reported() {
    let output = minipy()
        .args(["-c", "print('lost')"])
        .stdout(File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert!(text(&output.stderr).contains("OSError: [Errno 28]"));
    assert_eq!(output.status.code(), Some(120));
}

#[test]
fn an_unclosed_file_is_saved_even_after_an_exception() {
    let path = scratch_file("unclosed.txt", "");
    let script = "import sys; file = open(sys.argv[1], 'w'); file.write('data'); 1 / 0";
    assert_eq!(
        minipy()
            .args(["-c", script])
            .arg(&path)
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
    assert_eq!(std::fs::read_to_string(path).unwrap(), "data");
}

/// Stands in for a bug of minipy's, by overwriting 32 bits of a list before `rest` runs.
fn run_damaged(offset: usize, bits: u32, rest: &str, stress: &str) -> Output {
    let script = format!(
        "victim = [1.5]
holders = [victim] * 5
with open('/proc/self/mem', 'r+b', 0) as memory:
    memory.seek(id(victim) + {offset})
    memory.write({bits:#x}.to_bytes(4, 'little'))
{rest}"
    );
    minipy()
        .env("MINIPY_STRESS", stress)
        .args(["-c", &script])
        .output()
        .unwrap()
}

#[test]
fn an_internal_error_flushes_output_and_shows_the_python_stack() {
    const TOP_OF_ITEMS_POINTER: usize = 12;
    let rest = "def inner():\n    print('so far')\n    return victim[0]\ninner()";
    let output = run_damaged(TOP_OF_ITEMS_POINTER, 0x8000_0000, rest, "");
    let report = text(&output.stderr);
    assert_eq!(text(&output.stdout), "so far\n");
    assert!(
        report.contains(
            ", in inner\n  File \"<string>\", line 9, in <module>\nminipy: internal error: "
        ),
        "{report}"
    );
    assert!(
        report.contains("run again with `minipy --tier2=off"),
        "{report}"
    );
    assert!(output.status.signal().is_some());
}

#[test]
fn a_failed_allocation_that_cannot_be_caught_ends_like_an_uncaught_exception() {
    let script =
        "print('so far')\ntext, copies = 'x' * 2**25, []\nwhile True: copies.append(text.upper())";
    let output = common::minipy_with_little_memory()
        .args(["-c", script])
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), text(&output.stdout)),
        (Some(1), "so far\n".into())
    );
    assert!(
        text(&output.stderr).ends_with("MemoryError\n"),
        "{}",
        text(&output.stderr)
    );
}

#[test]
fn the_check_of_counts_sees_one_too_many_or_too_few() {
    for (count, errors) in [(6, ""), (7, "too high: 1 list"), (5, "too low: 1 list")] {
        let output = run_damaged(0, count, "", "counts");
        assert_eq!(
            text(&output.stderr)
                .trim()
                .trim_start_matches("minipy: internal error: counts are "),
            errors
        );
        assert_eq!(output.status.success(), errors.is_empty());
    }
}

#[test]
fn under_a_low_limit_it_starts_or_says_why_not() {
    for kibibytes in (60_000..=300_000).step_by(10_000) {
        let script = format!(r#"ulimit -v {kibibytes} && exec "$0" -c 'import json; print(1)'"#);
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script]).arg(minipy().get_program());
        let output = command.output().unwrap();
        let has_started = text(&output.stdout) == "1\n";
        let has_said_why = text(&output.stderr).contains("too little address space");
        assert!(
            has_started || (kibibytes < 200_000 && has_said_why),
            "{kibibytes}: {output:?}"
        );
    }
}
