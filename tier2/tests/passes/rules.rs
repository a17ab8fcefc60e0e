//! Constant folding, the removal of repeats, and the rules of `specialize/rules.rs`.

use expect_test::expect;

use crate::{specializes, stays};

#[test]
fn arithmetic_on_constants_is_folded() {
    specializes(
        "sum = IntAdd 2 3 exit[]
         Guard sum 10 #Lt exit[]
         half = FloatDiv 1.0 2.0
         negated = FloatNeg half
         boxed = BoxFloat negated
         Poll exit[sum boxed]",
        expect![[r#"
            Poll exit[5 py:-0.5]
        "#]],
    );
}

#[test]
fn a_sum_of_constants_that_overflows_still_exits() {
    stays("sum = IntAdd 0x7fffffffffffffff 1 exit[]");
}

#[test]
fn a_constant_too_large_to_tag_is_boxed_when_the_trace_runs() {
    stays(
        "boxed = BoxInt 0x4000000000000000
         Poll exit[boxed]",
    );
}

/// The second turn of a peeled loop can look like this.
#[test]
fn nothing_is_read_from_a_constant_that_has_failed_its_guard() {
    stays(
        "GuardLastingShape None #tuple exit[]
         length = LoadFixedInt None #tuple.length
         Poll exit[length]",
    );
}

#[test]
fn a_repeated_computation_and_guard_are_done_once() {
    specializes(
        "x = InputInt #0
         a = IntMul x x exit[]
         Guard a 100 #Lt exit[]
         b = IntMul x x exit[]
         Guard b 100 #Lt exit[]
         Poll exit[a b]",
        expect![[r#"
            v0 = InputInt #0
            v1 = IntMul v0 v0 exit[]
            Guard v1 100 #Lt exit[]
            Poll exit[v1 v1]
        "#]],
    );
}

/// If it is a NaN, `(a,) == (b,)` must be false.
#[test]
fn one_float_boxed_twice_is_two_objects() {
    stays(
        "x = InputFloat #0
         a = BoxFloat x
         b = BoxFloat x
         Poll exit[a b]",
    );
}

#[test]
fn a_repeated_call_is_made_again() {
    stays(
        "dict = Input #0
         a = CallQuery dict py:1 #get_item exit[]
         b = CallQuery dict py:1 #get_item exit[]",
    );
}

#[test]
fn unboxing_a_box_gives_its_number() {
    specializes(
        "x = InputFloat #0
         boxed = BoxFloat x
         y = UnboxFloat boxed exit[]
         Poll exit[y]",
        expect![[r#"
            v0 = InputFloat #0
            Poll exit[v0]
        "#]],
    );
}

#[test]
fn a_bool_is_not_unboxed_as_an_int() {
    stays(
        "x = InputInt #0
         boxed = BoxBool x
         y = UnboxInt boxed exit[]",
    );
}

#[test]
fn boxing_an_unboxed_int_gives_the_original() {
    specializes(
        "object = Input #0
         x = UnboxInt object exit[]
         again = BoxInt x
         Poll exit[again]",
        expect![[r#"
            v0 = Input #0
            v1 = UnboxInt v0 exit[]
            Poll exit[v0]
        "#]],
    );
}

/// `True + 0` is `1`.
#[test]
fn an_unboxed_bool_boxed_as_an_int_is_not_the_original() {
    stays(
        "object = Input #0
         x = UnboxBool object exit[]
         int = BoxInt x
         Poll exit[int]",
    );
}

#[test]
fn zero_and_one_change_no_integer() {
    specializes(
        "x = InputInt #0
         a = IntAdd x 0 exit[]
         b = IntSub a 0 exit[]
         c = IntMul b 1 exit[]
         d = Xor c 0
         Poll exit[d]",
        expect![[r#"
            v0 = InputInt #0
            Poll exit[v0]
        "#]],
    );
}

#[test]
fn subtracting_from_zero_negates() {
    stays(
        "x = InputInt #0
         y = IntSub 0 x exit[]",
    );
}

/// `-0.0 + 0.0` is `0.0`.
#[test]
fn adding_zero_may_change_a_float() {
    stays(
        "x = InputFloat #0
         y = FloatAdd x 0.0
         Poll exit[y]",
    );
}

#[test]
fn dividing_by_a_power_of_two_shifts_and_masks() {
    specializes(
        "x = InputInt #0
         quotient = FloorDiv x 8
         remainder = FloorMod x 8
         Poll exit[quotient remainder]",
        expect![[r#"
            v0 = InputInt #0
            v1 = ShiftRight v0 3
            v2 = And v0 7
            Poll exit[v1 v2]
        "#]],
    );
}

#[test]
fn dividing_by_another_number_divides() {
    stays(
        "x = InputInt #0
         quotient = FloorDiv x 6
         remainder = FloorMod x 6
         Poll exit[quotient remainder]",
    );
}

#[test]
fn a_guard_on_a_comparison_makes_the_comparison() {
    specializes(
        "x = InputInt #0
         is_less = Compare x 10 #Lt
         GuardNot is_less 0 #Eq exit[x]",
        expect![[r#"
            v0 = InputInt #0
            Guard v0 10 #Lt exit[v0]
        "#]],
    );
}

/// With a NaN, `not x < y` is not `y <= x`.
#[test]
fn a_false_comparison_of_floats_keeps_its_relation() {
    specializes(
        "x = InputFloat #0
         y = InputFloat #1
         is_less = Compare x y #FloatLt
         Guard is_less 0 #Eq exit[]",
        expect![[r#"
            v0 = InputFloat #0
            v1 = InputFloat #1
            GuardNot v0 v1 #FloatLt exit[]
        "#]],
    );
}

#[test]
fn a_guard_against_nan_moves_into_the_unboxing() {
    specializes(
        "object = Input #0
         x = UnboxFloat object exit[]
         Guard x x #FloatEq exit[]",
        expect![[r#"
            v0 = Input #0
            v1 = UnboxFloat v0 #not_nan exit[]
        "#]],
    );
}

#[test]
fn a_computed_float_keeps_its_guard_against_nan() {
    stays(
        "x = InputFloat #0
         y = FloatSub x x
         Guard y y #FloatEq exit[]",
    );
}
