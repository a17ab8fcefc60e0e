//! What the verifier refuses. All that the other files of cases read and show, it accepts.

use minipy_tier2::Passes;
use minipy_tier2::ir::{Form, Trace, Val, verify};
use minipy_tier2::optimize::optimize;

use crate::parse;

#[track_caller]
fn assert_refused(trace: &Trace, form: Form, problem: &str) {
    let message = verify(trace, form).unwrap_err();
    assert_eq!(message.split(" (instruction").next(), Some(problem));
}

#[track_caller]
fn recorded(text: &str, problem: &str) {
    assert_refused(&parse(text), Form::Recorded, problem);
}

#[track_caller]
fn residual(text: &str, problem: &str) {
    assert_refused(&parse(text), Form::Residual, problem);
}

#[track_caller]
fn lowered(text: &str, problem: &str) {
    assert_refused(&parse(text), Form::Lowered, problem);
}

#[test]
fn a_use_before_the_definition() {
    let mut trace = parse("x = InputInt #0\ny = Add x x");
    trace.code[1].args[0] = Val(1);
    assert_eq!(
        verify(&trace, Form::Recorded),
        Err("Add uses a value before it is defined (instruction 1)".into())
    );
}

#[test]
fn an_exit_that_passes_the_wrong_type_or_too_little() {
    let recorded = parse("x = InputInt #0\nboxed = BoxInt x\nStoreTemp boxed #r0\nAt #1\nPoll");
    let takes_an_integer = optimize(&recorded, Passes::empty(), None).exits.remove(0);
    for residual in ["x = InputFloat #0\nPoll exit[x]", "Poll exit[]"] {
        let mut trace = parse(residual);
        trace.exits[0].snapshot = takes_an_integer.snapshot.clone();
        let problem = "Poll has an exit that does not pass what its code takes";
        assert_refused(&trace, Form::Residual, problem);
    }
}

#[test]
fn a_trace_that_does_not_end() {
    let trace = "x = InputInt #0".parse().unwrap();
    let problem = "InputInt is at the end, where a jump must be";
    assert_refused(&trace, Form::Recorded, problem);
}

#[test]
fn a_float_for_a_word() {
    recorded(
        "x = InputFloat #0
         sum = Add x 1",
        "Add has the wrong arguments",
    );
}

#[test]
fn too_few_arguments() {
    recorded(
        "x = InputInt #0
         sum = Add x",
        "Add has the wrong arguments",
    );
}

#[test]
fn words_compared_as_floats() {
    recorded(
        "x = InputInt #0
         Guard x 1 #FloatLt",
        "Guard has the wrong arguments",
    );
}

#[test]
fn a_raw_word_passed_to_a_leaf() {
    recorded(
        "x = InputInt #0
         result = CallLeaf x #call",
        "CallLeaf has the wrong arguments",
    );
}

#[test]
fn an_object_stored_without_a_count() {
    recorded(
        "x = Input #0
         Store x x #.x@8",
        "Store has the wrong arguments",
    );
}

#[test]
fn a_use_of_what_has_no_value() {
    recorded(
        "nothing = Poll
         Guard nothing 0 #Eq",
        "Guard uses an instruction that has no value",
    );
}

#[test]
fn a_value_that_lives_across_a_step() {
    recorded(
        "x = LoadSlot #r0
         next = Step
         StoreLocal x #r1",
        "StoreLocal uses a value from before a step",
    );
}

#[test]
fn code_after_the_jump() {
    recorded(
        "Jump 0
         Jump 0",
        "Jump is not at the end",
    );
}

#[test]
fn a_repeat_without_a_loop() {
    residual(
        "x = InputInt #0
         Repeat",
        "Repeat has no loop",
    );
}

#[test]
fn a_loop_without_a_repeat() {
    residual(
        "Loop
         Jump 0",
        "Jump ends a loop that never repeats",
    );
}

#[test]
fn a_variable_that_changes_its_type() {
    residual(
        "x = CarryInt 0
         Loop
         Repeat 1.5",
        "Repeat has the wrong arguments",
    );
}

#[test]
fn a_variable_declared_in_the_loop() {
    residual(
        "Loop
         x = CarryInt 0
         Repeat x",
        "CarryInt is inside the loop",
    );
}

#[test]
fn a_register_after_partial_evaluation() {
    residual("x = LoadSlot #r0", "LoadSlot has no place in this form");
}

#[test]
fn a_count_before_the_counts_pass() {
    residual(
        "x = Input #0
         Retain x",
        "Retain has no place in this form",
    );
}

#[test]
fn an_overwrite_after_the_counts_pass() {
    lowered(
        "x = Input #0
         StoreObj x None #.x@8",
        "StoreObj has no place in this form",
    );
}

#[test]
fn a_guard_without_an_exit() {
    residual(
        "x = Input #0
         int = UnboxInt x",
        "UnboxInt lacks an exit",
    );
}

#[test]
fn an_exit_from_what_cannot_fail() {
    residual(
        "x = InputInt #0
         sum = Add x 1 exit[]",
        "Add has a needless exit",
    );
}

#[test]
fn a_count_that_is_never_released() {
    lowered(
        "x = InputOwned #0
         Jump 0",
        "Jump leaks a count",
    );
}

#[test]
fn a_count_held_across_a_step() {
    lowered(
        "x = InputOwned #0
         next = Step",
        "Step leaks a count",
    );
}

#[test]
fn a_release_of_a_borrow() {
    lowered(
        "x = Input #0
         Release x",
        "Release gives up a count that it does not hold",
    );
}

#[test]
fn a_store_of_a_borrow() {
    lowered(
        "x = Input #0
         InitObj x x #.x@8",
        "InitObj gives up a count that it does not hold",
    );
}

#[test]
fn a_use_after_the_release() {
    lowered(
        "x = InputOwned #0
         Release x
         y = LoadObj x #.y@8",
        "LoadObj uses a value whose last count is gone",
    );
}

#[test]
fn an_exit_that_leaks() {
    lowered(
        "x = InputOwned #0
         Poll exit[x]
         Release x",
        "Poll has an exit that does not own what is held",
    );
}

#[test]
fn an_exit_that_claims_a_borrow() {
    lowered(
        "x = Input #0
         Poll exit[+x]",
        "Poll has an exit that does not own what is held",
    );
}

#[test]
fn a_turn_that_gains_a_count() {
    lowered(
        "x = Input #0
         Loop
         Retain x
         Repeat",
        "Repeat ends a turn with other counts than it began with",
    );
}

#[test]
fn a_turn_that_loses_a_count() {
    lowered(
        "x = InputOwned #0
         Loop
         Release x
         Repeat",
        "Repeat ends a turn with other counts than it began with",
    );
}
