//! The partial evaluator. Under each guard, the lines that start with `|` are what its exit does.

use expect_test::{Expect, expect};
use minipy_tier2::Passes;
use minipy_tier2::ir::Form;
use minipy_tier2::optimize::{partially_evaluate, remove_dead_code};

use crate::{read, show};

fn evaluated(before: &str, skip: Passes) -> String {
    let recorded = read(before, Form::Recorded);
    let after = partially_evaluate(&recorded, skip | Passes::SPECIALIZE, None).unwrap();
    show(&remove_dead_code(&after), Form::Residual)
}

#[track_caller]
fn becomes(before: &str, after: Expect) {
    after.assert_eq(&evaluated(before, Passes::empty()));
}

/// Every box and object must be made, as if none could be virtual.
#[track_caller]
fn is_made(before: &str) {
    assert_eq!(
        evaluated(before, Passes::empty()),
        evaluated(before, Passes::VIRTUALIZE)
    );
}

#[test]
fn a_register_is_loaded_once_and_written_once() {
    becomes(
        "x = LoadSlot #r0
         StoreLocal x #r1
         again = LoadSlot #r0
         StoreLocal again #r1
         Sync #8",
        expect![[r#"
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            v2 = LoadObj v1 #r0
            v3 = Thread
            v4 = LoadFrame v3 #thread.frame
            StoreObj v4 v2 #r1
            Store v4 8 #frame.ip
        "#]],
    );
}

#[test]
fn a_register_that_ends_as_it_began_is_not_written() {
    becomes(
        "x = LoadSlot #r0
         StoreLocal None #r0
         StoreLocal x #r0
         Sync #8",
        expect![[r#"
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            Store v1 8 #frame.ip
        "#]],
    );
}

#[test]
fn a_register_that_held_a_tagged_integer_needs_no_release() {
    becomes(
        "At #1
         x = LoadSlot #r0
         int = UnboxInt x
         StoreLocal None #r0
         StoreLocal None #r1
         Sync #8",
        expect![[r#"
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            v2 = LoadObj v1 #r0
            v3 = UnboxInt v2 exit[]
              | At #1
            v4 = Thread
            v5 = LoadFrame v4 #thread.frame
            InitObj v5 None #r0
            StoreObj v5 None #r1
            Store v5 8 #frame.ip
        "#]],
    );
}

#[test]
fn a_temporary_that_lives_and_dies_in_the_trace_is_never_written() {
    becomes(
        "x = LoadSlot #r0
         StoreTemp x #r5
         y = LoadSlot #r5
         KillTemp #r5
         StoreLocal y #r1
         Sync #8",
        expect![[r#"
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            v2 = LoadObj v1 #r0
            v3 = Thread
            v4 = LoadFrame v3 #thread.frame
            StoreObj v4 v2 #r1
            Store v4 8 #frame.ip
        "#]],
    );
}

#[test]
fn a_float_needed_only_by_an_exit_is_never_boxed() {
    becomes(
        "x = InputFloat #0
         boxed = BoxFloat x
         StoreLocal boxed #r0
         At #8
         Poll",
        expect![[r#"
            v0 = InputFloat #0
            Poll exit[v0]
              | v0 = InputFloat #0
              | v1 = BoxFloat v0
              | StoreLocal v1 #r0
              | At #8
        "#]],
    );
}

#[test]
fn a_signed_word_is_taken_as_unsigned_if_it_is_not_negative() {
    becomes(
        "x = InputInt #0
         At #8
         boxed = BoxInt x
         word = UnboxUnsigned boxed
         Guard word 100 #Below",
        expect![[r#"
            v0 = InputInt #0
            Guard 0 v0 #Le exit[]
              | At #8
            Guard v0 100 #Below exit[]
              | At #8
        "#]],
    );
}

#[test]
fn a_box_of_the_wrong_type_meets_its_guard() {
    is_made(
        "x = InputFloat #0
         At #8
         boxed = BoxFloat x
         int = UnboxInt boxed",
    );
}

#[test]
fn an_object_that_does_not_escape_is_never_made() {
    becomes(
        "x = Input #0
         At #8
         pair = New #tuple/32
         InitRaw pair 1 #tuple.length
         InitObj pair x #tuple.0
         GuardNot pair None #Eq
         GuardLastingShape pair #tuple
         item = LoadFixed pair #tuple.0
         StoreObj x item #.last@8",
        expect![[r#"
            v0 = Input #0
            StoreObj v0 v0 #.last@8
        "#]],
    );
}

#[test]
fn an_object_that_is_stored_escapes() {
    is_made(
        "holder = Input #0
         cell = New #cell/16
         InitObj cell None #cell.contents
         StoreObj holder cell #.cell@8",
    );
}

#[test]
fn an_object_that_is_passed_to_a_call_escapes() {
    is_made(
        "At #8
         cell = New #cell/16
         InitObj cell None #cell.contents
         text = CallQuery cell #repr_of",
    );
}

#[test]
fn an_object_of_another_shape_meets_its_guard() {
    is_made(
        "At #8
         cell = New #cell/16
         InitObj cell None #cell.contents
         GuardLastingShape cell #list",
    );
}

#[test]
fn a_virtual_object_is_made_with_its_last_shape_and_fields() {
    becomes(
        "holder = Input #0
         point = New #Point@40/16
         InitObj point Empty #word@8
         InitObj point py:1 #.x@8
         Store32 point 41 #shape
         StoreObj point py:2 #.x@8
         StoreObj holder point #.point@8",
        expect![[r#"
            v0 = Input #0
            v1 = New #Point@41/16
            InitObj v1 py:2 #.x@8
            StoreObj v0 v1 #.point@8
        "#]],
    );
}

#[test]
fn an_exit_makes_an_object_once_however_it_is_reached() {
    becomes(
        "cell = New #cell/16
         InitObj cell cell #cell.contents
         StoreLocal cell #r0
         StoreLocal cell #r1
         At #8
         Poll",
        expect![[r#"
            Poll exit[]
              | v0 = New #cell/16
              | InitObj v0 v0 #cell.contents
              | StoreLocal v0 #r0
              | StoreLocal v0 #r1
              | At #8
        "#]],
    );
}

#[test]
fn an_exit_after_an_object_is_made_uses_that_object() {
    becomes(
        "holder = Input #0
         cell = New #cell/16
         InitObj cell None #cell.contents
         StoreLocal cell #r0
         At #8
         Poll
         StoreObj holder cell #.cell@8
         Poll",
        expect![[r#"
            v0 = Input #0
            Poll exit[]
              | v0 = New #cell/16
              | InitObj v0 None #cell.contents
              | StoreLocal v0 #r0
              | At #8
            v1 = New #cell/16
            InitObj v1 None #cell.contents
            StoreObj v0 v1 #.cell@8
            Poll exit[v1]
              | v0 = Input #0
              | StoreLocal v0 #r0
              | At #8
        "#]],
    );
}

#[test]
fn an_inlined_frame_exists_only_in_exits() {
    becomes(
        "function = Input #0
         argument = Input #1
         PushFrame function 2 0 #8
         StoreLocal argument #r0
         At #100
         x = LoadSlot #r0
         int = UnboxInt x
         PopFrame
         At #16
         Guard int 0 #Lt",
        expect![[r#"
            v0 = Input #0
            v1 = Input #1
            v2 = UnboxInt v1 exit[v0 v1]
              | v0 = Input #0
              | PushFrame v0 2 0 #8
              | v1 = Input #1
              | StoreTemp v1 #r0
              | At #100
            Guard v2 0 #Lt exit[]
              | At #16
        "#]],
    );
}

#[test]
fn an_inlined_frame_is_built_for_a_step() {
    becomes(
        "function = Input #0
         PushFrame function 2 0 #8
         StoreLocal py:1 #r0
         Sync #100
         next = Step
         Jump next",
        expect![[r#"
            v0 = Input #0
            v1 = Thread
            v2 = LoadFrame v1 #thread.frame
            v3 = Thread
            v4 = LoadFrame v3 #thread.top
            v5 = Offset v4 72
            Store v3 v5 #thread.top
            InitObj v4 py:1 #r0
            InitObj v4 v0 #frame.function
            InitEmpty v4 32 #23
            Store v2 8 #frame.ip
            v6 = Load32 v2 #frame.depth
            v7 = Add v6 1
            Store v4 v2 #frame.previous
            Store32 v4 v7 #frame.depth
            Store8 v4 0 #frame.returns
            Store8 v4 0 #frame.state
            v8 = Thread
            Store v8 v4 #thread.frame
            Store v4 100 #frame.ip
            v9 = Step
            Jump v9
        "#]],
    );
}

#[test]
fn a_settle_releases_what_a_register_held_unless_that_has_only_moved() {
    becomes(
        "At #8
         Settle
         moved = LoadSlot #r0
         StoreTemp moved #r5
         StoreLocal None #r0
         At #16
         Settle
         KillTemp #r5
         At #24
         Settle
         StoreTemp py:1 #r5
         At #32
         Settle",
        expect![[r#"
            Settle exit[]
              | At #8
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            v2 = LoadObj v1 #r0
            Settle exit[v2]
              | StoreLocal None #r0
              | v0 = Input #0
              | StoreTemp v0 #r5
              | At #16
            v3 = Thread
            v4 = LoadFrame v3 #thread.frame
            StoreObj v4 Empty #r0
            Settle exit[]
              | StoreTemp None #r0
              | At #24
        "#]],
    );
}
