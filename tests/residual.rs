//! What is left of a loop once it is optimized. A lost optimization fails here, with no stopwatch.

mod common;

use common::{minipy, text};
use minipy_tier2::ir::{Op, Trace};

/// The operations in the trace of `for i in range(1000): body`, in a function where `x` is a float.
fn residual(definitions: &str, body: &str) -> Vec<Op> {
    let program = format!("{definitions}\ndef hot(x):\n    for i in range(1000):\n        {body}\nhot(0.5)");
    let output = minipy().args(["--tier2-threshold=900", "--tier2-dump=optimized", "-c", &program]).output().unwrap();
    let dump = text(&output.stderr);
    assert!(output.status.success(), "{dump}");
    let listing =
        dump.split("-- optimized: ").find_map(|section| section.strip_prefix("hot line")?.split_once('\n')).unwrap().1;
    let trace: Trace = listing.parse().unwrap();
    minipy_tier2::ir::verify(&trace, true).unwrap();
    trace.code.iter().map(|ins| ins.op).collect()
}

fn count(ops: &[Op], wanted: &[Op]) -> usize {
    ops.iter().filter(|op| wanted.contains(op)).count()
}

/// A frame that is built, like an object, has its fields initialized, and its depth stored.
const ALLOCATIONS_AND_CALLS: &[Op] = &[Op::New, Op::InitObj, Op::Store32, Op::CallLeaf, Op::CallQuery, Op::Step];

#[test]
fn assigning_a_variable_to_itself_leaves_nothing() {
    assert_eq!(residual("", "x = x"), residual("", "pass"));
}

#[test]
fn calling_a_small_function_on_floats_allocates_nothing_and_builds_no_frame() {
    let ops = residual("def mix(a, b):\n    c = a * b\n    return c + 0.25", "x = mix(x, 0.5) - mix(0.1, x)");
    assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0);
    assert_eq!(count(&ops, &[Op::FloatMul]), 2);
    // Only the loop's own variable is tagged, to go back to its register.
    assert_eq!(count(&ops, &[Op::BoxFloat]), 1);
}

#[test]
fn temporary_objects_and_tuples_are_never_made() {
    let class = "class V:\n    def __init__(self, x):\n        self.x = x\n    def __add__(self, other):\n        return V(self.x + other.x)";
    assert_eq!(count(&residual(class, "x = (V(x) + V(1.0)).x"), ALLOCATIONS_AND_CALLS), 0);
    assert_eq!(count(&residual("def pair(a):\n    return a, a + 1", "x, y = pair(x)"), ALLOCATIONS_AND_CALLS), 0);
}

#[test]
fn a_store_that_is_overwritten_is_gone() {
    assert_eq!(residual("", "y = x; y = i"), residual("", "y = i"));
}
