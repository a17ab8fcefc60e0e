//! Reference counting. In these cases `root` is a constant object, which needs no counts itself.

use expect_test::{Expect, expect};
use minipy_tier2::ir::Form;
use minipy_tier2::optimize::insert_counts;

use crate::{read, show};

fn counted(before: &str) -> String {
    let residual = read(
        &format!("root = Const #py:0x1000\n{before}"),
        Form::Residual,
    );
    show(&insert_counts(&residual), Form::Lowered).replace("py:0x1000", "root")
}

#[track_caller]
fn becomes(before: &str, after: Expect) {
    after.assert_eq(&counted(before));
}

/// No value is retained.
#[track_caller]
fn is_only_borrowed(before: &str) {
    let lowered = counted(before);
    assert!(!lowered.contains("Retain"), "{lowered}");
}

#[test]
fn a_chain_of_loads_is_borrowed() {
    is_only_borrowed(
        "a = LoadObj root #.a@8
         b = LoadObj a #.b@8
         Poll exit[a b]",
    );
}

#[test]
fn a_borrow_survives_a_store_to_another_field() {
    is_only_borrowed(
        "x = LoadObj root #.x@8
         StoreObj root None #.y@16
         Poll exit[x]",
    );
}

#[test]
fn a_borrow_survives_a_query_and_an_update() {
    is_only_borrowed(
        "x = LoadObj root #.x@8
         found = CallQuery x #get_item exit[]
         done = CallUpdate x #set_item exit[]
         Poll exit[x]",
    );
}

#[test]
fn a_register_survives_a_leaf_call() {
    is_only_borrowed(
        "thread = Thread
         frame = LoadFrame thread #thread.frame
         x = LoadObj frame #r0
         done = CallLeaf x #call exit[]
         Poll exit[x]",
    );
}

#[test]
fn a_borrow_that_is_done_with_is_not_protected() {
    is_only_borrowed(
        "x = LoadObj root #.x@8
         Poll exit[x]
         StoreObj root None #.x@8",
    );
}

#[test]
fn a_borrow_becomes_owned_before_its_field_may_be_overwritten() {
    becomes(
        "x = LoadObj root #.x@8
         StoreObj root None #.x@8
         Poll exit[x]",
        expect![[r#"
            v0 = LoadObj root #.x@8
            Retain v0
            v1 = TakeObj root #.x@8
            InitObj root None #.x@8
            Release v1
            Poll exit[+v0]
            Release v0
        "#]],
    );
}

#[test]
fn a_borrow_becomes_owned_before_a_link_that_leads_to_it_is_overwritten() {
    becomes(
        "pair = LoadObj root #.pair@8
         first = LoadFixed pair #tuple.0
         StoreObj root None #.pair@8
         Poll exit[first]",
        expect![[r#"
            v0 = LoadObj root #.pair@8
            v1 = LoadFixed v0 #tuple.0
            Retain v1
            v2 = TakeObj root #.pair@8
            InitObj root None #.pair@8
            Release v2
            Poll exit[+v1]
            Release v1
        "#]],
    );
}

#[test]
fn a_borrow_from_the_heap_becomes_owned_before_a_leaf_call() {
    becomes(
        "x = LoadObj root #.x@8
         done = CallLeaf x #call exit[]",
        expect![[r#"
            v0 = LoadObj root #.x@8
            Retain v0
            v1 = CallLeaf v0 #call exit[+v0]
            Release v1
            Release v0
        "#]],
    );
}

#[test]
fn a_borrow_becomes_owned_before_its_lender_is_released() {
    becomes(
        "pair = CallQuery #next exit[]
         first = LoadFixed pair #tuple.0
         Poll exit[first]",
        expect![[r#"
            v0 = CallQuery #next exit[]
            v1 = LoadFixed v0 #tuple.0
            Retain v1
            Release v0
            Poll exit[+v1]
            Release v1
        "#]],
    );
}

#[test]
fn a_last_store_takes_over_the_count() {
    becomes(
        "x = CallQuery #next exit[]
         InitObj root x #.x@8
         InitObj root x #.y@16",
        expect![[r#"
            v0 = CallQuery #next exit[]
            Retain v0
            InitObj root v0 #.x@8
            InitObj root v0 #.y@16
        "#]],
    );
}

#[test]
fn an_overwritten_item_is_released_after_the_store() {
    becomes(
        "items = LoadInt root #list.items
         x = LoadItem items 0 root
         StoreItem items 1 root x",
        expect![[r#"
            v0 = LoadInt root #list.items
            v1 = LoadItem v0 0 root
            Retain v1
            v2 = TakeItem v0 1 root
            InitItem v0 1 root v1
            Release v2
        "#]],
    );
}

#[test]
fn an_object_stored_in_itself_keeps_its_count_until_after_the_store() {
    becomes(
        "cell = New #cell/16
         InitObj cell cell #cell.contents",
        expect![[r#"
            v0 = New #cell/16
            Retain v0 #pointer
            InitObj v0 v0 #cell.contents
            Release v0 #pointer
        "#]],
    );
}

#[test]
fn a_value_found_to_be_tagged_is_not_counted() {
    is_only_borrowed(
        "x = LoadObj root #.x@8
         int = UnboxInt x exit[]
         InitObj root x #.y@16",
    );
}

#[test]
fn a_value_found_to_be_an_object_is_counted_without_a_test() {
    becomes(
        "x = LoadObj root #.x@8
         GuardLastingShape x #list exit[]
         InitObj root x #.y@16",
        expect![[r#"
            v0 = LoadObj root #.x@8
            GuardLastingShape v0 #list exit[]
            Retain v0 #pointer
            InitObj root v0 #.y@16
        "#]],
    );
}

#[test]
fn an_exit_is_given_what_it_must_release() {
    becomes(
        "x = CallQuery #next exit[]
         Poll exit[]
         InitObj root x #.x@8",
        expect![[r#"
            v0 = CallQuery #next exit[]
            Poll exit[+v0]
            InitObj root v0 #.x@8
        "#]],
    );
}

#[test]
fn an_input_that_the_parent_borrowed_is_owned_before_any_store() {
    becomes(
        "x = Input #0
         StoreObj root None #.y@16
         Poll exit[x]",
        expect![[r#"
            v0 = Input #0
            Retain v0
            v1 = TakeObj root #.y@16
            InitObj root None #.y@16
            Release v1
            Poll exit[+v0]
            Release v0
        "#]],
    );
}

#[test]
fn a_loop_variable_is_released_in_each_turn() {
    becomes(
        "node = CarryObj root
         Loop
         next = LoadObj node #.next@8
         Repeat next",
        expect![[r#"
            Retain root #pointer
            v0 = CarryObj root
            Loop
            v1 = LoadObj v0 #.next@8
            Retain v1
            Release v0
            Repeat v1
        "#]],
    );
}

#[test]
fn what_every_turn_needs_and_may_lose_is_owned_before_the_loop() {
    becomes(
        "x = LoadObj root #.x@8
         Loop
         Poll exit[x]
         StoreObj root None #.x@8
         Repeat",
        expect![[r#"
            v0 = LoadObj root #.x@8
            Retain v0
            Loop
            Poll exit[+v0]
            v1 = TakeObj root #.x@8
            InitObj root None #.x@8
            Release v1
            Repeat
        "#]],
    );
}

#[test]
fn only_a_settle_after_a_release_polls() {
    becomes(
        "Settle exit[]
         x = LoadObj root #.x@8
         Settle exit[x]
         StoreObj root None #.y@16
         Settle exit[]
         Settle exit[]",
        expect![[r#"
            Poll exit[]
            v0 = LoadObj root #.x@8
            v1 = TakeObj root #.y@16
            InitObj root None #.y@16
            Release v1
            Poll exit[]
        "#]],
    );
}
