//! A change costs only what relied on it.

mod common;

use common::{minipy, text};

const PROGRAM: &str = "tests/programs/tier2/broken_assumptions.py";

/// How often the loop of this function was compiled. That is the first of its lines to be.
fn compilations(dump: &str, function: &str) -> usize {
    let start = format!("-- optimized: {function} line");
    let first = dump.lines().find(|title| title.starts_with(&start));
    dump.lines().filter(|&title| Some(title) == first).count()
}

#[test]
fn each_kind_of_change_revokes_its_own_trace_and_no_other() {
    let expected = std::fs::read_to_string(PROGRAM.replace(".py", ".out")).unwrap();
    for line in expected.lines() {
        let (case, _answers) = line.split_once(' ').unwrap();
        let flags = ["--tier2-dump=optimized", PROGRAM, case];
        let output = minipy().args(flags).output().unwrap();
        let dump = text(&output.stderr);

        assert_eq!(text(&output.stdout).trim_end(), line);
        assert_eq!(compilations(&dump, "hot"), 2, "{case}");
        assert_eq!(compilations(&dump, "bystander"), 1, "{case}");
    }
}

#[test]
fn code_that_is_run_in_many_namespaces_keeps_its_traces() {
    let program = "
code = compile('def hot():\\n    return [i * k for i in range(400)]\\nhot()', 'job', 'exec')
for k in range(100):
    exec(code, {'k': k})";
    let flags = ["--tier2-dump=optimized", "-c", program];
    let dump = text(&minipy().args(flags).output().unwrap().stderr);
    assert_eq!(
        compilations(&dump, "hot"),
        2,
        "once at home, and once roaming"
    );
}

#[test]
fn a_loop_whose_classes_keep_dying_stops_being_compiled() {
    let program = "
import gc
def hot(thing):
    for i in range(3000):
        thing.size
for k in range(100):
    hot(type('Thing', (), {'size': k})())
    gc.collect()";
    let flags = ["--tier2-dump=optimized", "-c", program];
    let dump = text(&minipy().args(flags).output().unwrap().stderr);
    assert!((2..=6).contains(&compilations(&dump, "hot")), "{dump}");
}
