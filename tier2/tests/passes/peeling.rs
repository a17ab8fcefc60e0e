//! Loop peeling, with the passes that follow it, which do the hoisting. Only the loop is shown.

use expect_test::{Expect, expect};
use minipy_tier2::Passes;
use minipy_tier2::ir::Form;
use minipy_tier2::optimize::{optimize, peel};

use crate::read;

/// A turn starts at position 1, and the recording ends by going there.
fn recording(turn: &str) -> String {
    format!("At #1\n{turn}\nSync #1\nJump 1")
}

#[track_caller]
fn loop_is(turn: &str, after: Expect) {
    let residual = optimize(
        &read(&recording(turn), Form::Recorded),
        Passes::empty(),
        None,
    );
    let listing = residual.to_string();
    let from_variables = listing
        .lines()
        .skip_while(|line| !line.contains("Carry") && *line != "Loop");
    after.assert_eq(
        &from_variables
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
}

#[track_caller]
fn is_not_peeled(recorded: &str) {
    assert!(peel(&read(recorded, Form::Recorded)).is_none());
}

#[test]
fn the_turn_is_written_out_twice() {
    let turn = "x = LoadSlot #r0
                StoreLocal x #r1";
    let peeled = peel(&read(&recording(turn), Form::Recorded)).unwrap();
    expect![[r#"
        At #1
        v0 = LoadSlot #r0
        StoreLocal v0 #r1
        Loop
        At #1
        v1 = LoadSlot #r0
        StoreLocal v1 #r1
        At #1
        Repeat
    "#]]
    .assert_eq(&peeled.to_string());
}

#[test]
fn a_long_turn_is_not_peeled() {
    is_not_peeled(&recording(&"At #2\n".repeat(200)));
}

#[test]
fn a_turn_with_many_calls_is_not_peeled() {
    let calls = |count| recording(&"result = CallQuery #f\n".repeat(count));
    assert!(peel(&read(&calls(3), Form::Recorded)).is_some());
    is_not_peeled(&calls(4));
}

#[test]
fn a_counter_stays_unboxed_and_out_of_the_frame() {
    loop_is(
        "boxed = LoadSlot #r0
         i = UnboxInt boxed
         next = IntAdd i 1
         reboxed = BoxInt next
         StoreLocal reboxed #r0",
        expect![[r#"
            v5 = CarryInt v4
            Loop
            v6 = IntAdd v5 1 exit[v5]
            Repeat v6
        "#]],
    );
}

#[test]
fn what_does_not_change_is_checked_and_loaded_in_the_first_turn() {
    loop_is(
        "point = LoadSlot #r0
         GuardShape point #Point@40
         scale = LoadObj point #.scale@8
         factor = UnboxFloat scale
         boxed = LoadSlot #r1
         x = UnboxFloat boxed
         product = FloatMul x factor
         reboxed = BoxFloat product
         StoreLocal reboxed #r1",
        expect![[r#"
            v8 = CarryFloat v7
            Loop
            v9 = FloatMul v8 v4
            Repeat v9
        "#]],
    );
}

#[test]
fn what_changes_is_checked_in_every_turn() {
    loop_is(
        "node = LoadSlot #r0
         GuardShape node #Node@50
         next = LoadObj node #.next@8
         StoreLocal next #r0",
        expect![[r#"
            v4 = CarryObj v3
            Loop
            GuardShape v4 #Node@50 exit[v4]
            v5 = LoadObj v4 #.next@8
            Repeat v5
        "#]],
    );
}

#[test]
fn a_constant_or_a_copy_of_an_invariant_is_not_carried() {
    loop_is(
        "x = LoadSlot #r0
         StoreLocal x #r1
         StoreLocal None #r2
         Poll",
        expect![[r#"
            Loop
            Poll exit[v2]
            Repeat
        "#]],
    );
}

#[test]
fn variables_that_swap_are_carried_crosswise() {
    loop_is(
        "a = LoadSlot #r0
         b = LoadSlot #r1
         StoreLocal b #r0
         StoreLocal a #r1",
        expect![[r#"
            v4 = CarryObj v3
            v5 = CarryObj v2
            Loop
            Repeat v5 v4
        "#]],
    );
}

#[test]
fn an_object_is_made_at_the_back_edge() {
    loop_is(
        "rest = LoadSlot #r0
         cell = New #cell/16
         InitObj cell rest #cell.contents
         StoreLocal cell #r0",
        expect![[r#"
            v3 = CarryObj v2
            Loop
            v4 = New #cell/16
            InitObj v4 v3 #cell.contents
            Repeat v4
        "#]],
    );
}

/// An exit boxes it again, and a NaN would then be another object than the one that was loaded.
#[test]
fn a_float_that_has_an_object_is_carried_only_if_it_is_no_nan() {
    loop_is(
        "item = CallQuery #next
         x = UnboxFloat item
         StoreLocal item #r0",
        expect![[r#"
            v4 = CarryFloat v1
            Loop
            v5 = CallQuery #next exit[v4]
            v6 = UnboxFloat v5 #not_nan exit[v4]
            Repeat v6
        "#]],
    );
}

#[test]
fn a_float_that_two_variables_share_is_carried_only_if_it_is_no_nan() {
    loop_is(
        "boxed = LoadSlot #r0
         x = UnboxFloat boxed
         square = FloatMul x x
         shared = BoxFloat square
         StoreLocal shared #r0
         StoreLocal shared #r1",
        expect![[r#"
            v5 = CarryFloat v4
            v6 = CarryFloat v4
            Loop
            v7 = FloatMul v5 v5
            Guard v7 v7 #FloatEq exit[v7]
            Repeat v7 v7
        "#]],
    );
}

#[test]
fn a_trace_that_ends_elsewhere_is_no_loop() {
    is_not_peeled(
        "At #1
         Sync #2
         Jump 2",
    );
}

#[test]
fn recursion_is_no_loop() {
    is_not_peeled(
        "At #1
         function = LoadSlot #r0
         PushFrame function 1 0 #2
         Sync #1
         Jump 1",
    );
}

#[test]
fn the_same_instruction_under_another_call_is_no_loop() {
    is_not_peeled(
        "function = Input #0
         PushFrame function 1 0 #2
         At #1
         PopFrame
         PushFrame function 1 0 #3
         Sync #1
         Jump 1",
    );
}

#[test]
fn a_turn_with_a_step_is_not_peeled() {
    is_not_peeled(
        "At #1
         Sync #1
         next = Step
         Sync #1
         Jump 1",
    );
}

#[test]
fn a_lone_step_is_no_loop() {
    is_not_peeled(
        "At #1
         Sync #1
         next = Step
         Jump next",
    );
}
