//! Each pass, as IR text before and after.

use expect_test::{Expect, expect};
use minipy_tier2::ir::{Trace, verify};
use minipy_tier2::optimize::{insert_counts, partially_evaluate, remove_dead_code, specialize};

fn check(pass: impl Fn(&Trace) -> Trace, before: &str, after: Expect) {
    let trace = remove_dead_code(&pass(
        &format!("{before}\nend = Int\nJump end").parse().unwrap(),
    ));
    verify(&trace, true).unwrap();
    after.assert_eq(&trace.to_string());
}

#[test]
fn a_float_needed_only_by_an_exit_is_never_boxed() {
    let before = "f = InputFloat\nn = InputInt #1\nboxed = BoxFloat f\nStoreLocal boxed\nAt #8\nGuard n n #Lt";
    check(
        |trace| partially_evaluate(trace, true),
        before,
        expect![[r#"
        v0 = InputFloat
        v1 = InputInt #1
        Guard v1 v1 #Lt exit[v0]
        v3 = Int
        Jump v3
    "#]],
    );
}

#[test]
fn a_load_is_forwarded_from_a_store_unless_another_may_alias() {
    let before = "a = Input\nb = Input #1\nn = InputInt #2\nStore a n #8\nsame = LoadInt a #8\nStore b same #8\nagain = LoadInt a #8\nStore a again #16";
    check(
        specialize,
        before,
        expect![[r#"
        v0 = Input
        v1 = Input #1
        v2 = InputInt #2
        Store v0 v2 #8
        Store v1 v2 #8
        v5 = LoadInt v0 #8
        Store v0 v5 #16
        v7 = Int
        Jump v7
    "#]],
    );
}

#[test]
fn a_borrow_becomes_owned_before_its_field_may_be_overwritten() {
    let before = "a = Const #8\nb = Const #16\nnone = Const #12\nfield = LoadObj a #8\nStoreObj b none #8\nInitObj b field #16";
    check(
        insert_counts,
        before,
        expect![[r#"
        v0 = Const #8
        v1 = Const #16
        v2 = Const #12
        v3 = LoadObj v0 #8
        Retain v3
        v5 = LoadObj v1 #8
        Store v1 v2 #8
        Release v5
        Store v1 v3 #16
        v9 = Int
        Jump v9
    "#]],
    );
}

#[test]
fn the_verifier_refuses_a_wrong_type() {
    let trace: Trace = "f = InputFloat\nn = Add f f\nJump n".parse().unwrap();
    assert_eq!(
        verify(&trace, true),
        Err("instruction 1, Add, has the wrong arguments".into())
    );
}

#[test]
fn an_exit_after_an_object_is_made_uses_that_object() {
    let before = "a = Input\nn = InputInt #1\nmade = New #8\nStoreLocal made\nAt #8\nGuard n n #Lt\nStoreObj a made #8\nGuard n n #Le";
    check(
        |trace| partially_evaluate(trace, true),
        before,
        expect![[r#"
        v0 = Input
        v1 = InputInt #1
        Guard v1 v1 #Lt exit[]
        v3 = New #8
        StoreObj v0 v3 #8
        Guard v1 v1 #Le exit[v3]
        v6 = Int
        Jump v6
    "#]],
    );
}
