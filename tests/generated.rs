//! A short run of `generated/compare.py`. It uses CPython too, if `python3.14` is installed.

mod common;

use common::{minipy, text};

#[test]
fn generated_programs_agree_in_every_tier() {
    const PROGRAMS: usize = 1000;
    let output = minipy()
        .args(["tests/generated/compare.py", &PROGRAMS.to_string()])
        .output()
        .unwrap();
    let report = text(&output.stdout);
    assert!(output.status.success(), "{report}{}", text(&output.stderr));
    let compiled = report
        .lines()
        .find_map(|line| line.strip_suffix(" reached the machine code"))
        .unwrap();
    assert!(
        compiled.parse::<usize>().unwrap() > PROGRAMS * 9 / 10,
        "{report}"
    );
}

#[test]
fn shrinking_keeps_only_what_a_failure_needs() {
    let script = r#"
from shrink import shrink
source = "a = 1\nfor i in range(9):\n    if a:\n        print([a + i // 0, 2])\n    a += 1\n"
print(shrink(source, lambda candidate: "// 0" in candidate), end="")
"#;
    let output = minipy()
        .current_dir("tests/generated")
        .args(["-c", script])
        .output()
        .unwrap();
    assert_eq!(text(&output.stdout), "i // 0\n", "{}", text(&output.stderr));
}
