//! Bounds on integers, which remove checks of overflow and of range.

use expect_test::expect;

use crate::{specializes, stays};

#[test]
fn the_sum_of_two_tagged_integers_fits_a_word() {
    specializes(
        "a = Input #0
         b = Input #1
         x = UnboxInt a exit[]
         y = UnboxInt b exit[]
         sum = IntAdd x y exit[]
         Poll exit[sum]",
        expect![[r#"
            v0 = Input #0
            v1 = Input #1
            v2 = UnboxInt v0 exit[]
            v3 = UnboxInt v1 exit[]
            v4 = Add v2 v3
            Poll exit[v4]
        "#]],
    );
}

#[test]
fn the_product_of_two_tagged_integers_may_overflow() {
    stays(
        "a = Input #0
         x = UnboxInt a exit[]
         square = IntMul x x exit[]",
    );
}

#[test]
fn the_sum_of_three_tagged_integers_may_overflow() {
    specializes(
        "a = Input #0
         x = UnboxInt a exit[]
         twice = IntAdd x x exit[]
         thrice = IntAdd twice x exit[]",
        expect![[r#"
            v0 = Input #0
            v1 = UnboxInt v0 exit[]
            v2 = Add v1 v1
            v3 = IntAdd v2 v1 exit[]
        "#]],
    );
}

#[test]
fn nothing_is_known_of_a_raw_word() {
    stays(
        "x = InputInt #0
         next = IntAdd x 1 exit[]",
    );
}

#[test]
fn a_masked_word_can_be_multiplied() {
    specializes(
        "x = InputInt #0
         low = And x 65535
         product = IntMul low 31 exit[]
         Poll exit[product]",
        expect![[r#"
            v0 = InputInt #0
            v1 = And v0 65535
            v2 = Mul v1 31
            Poll exit[v2]
        "#]],
    );
}

#[test]
fn a_negative_mask_bounds_nothing() {
    stays(
        "x = InputInt #0
         aligned = And x -8
         next = IntAdd aligned 8 exit[]",
    );
}

#[test]
fn a_remainder_is_below_its_divisor() {
    specializes(
        "x = InputInt #0
         digit = FloorMod x 10
         Guard digit 10 #Below exit[]
         Poll exit[digit]",
        expect![[r#"
            v0 = InputInt #0
            v1 = FloorMod v0 10
            Poll exit[v1]
        "#]],
    );
}

#[test]
fn a_remainder_may_be_one_less_than_its_divisor() {
    stays(
        "x = InputInt #0
         digit = FloorMod x 10
         Guard digit 9 #Lt exit[]",
    );
}

#[test]
fn a_byte_is_an_index_into_256_items() {
    specializes(
        "owner = Input #0
         bytes = InputInt #1
         byte = LoadPacked bytes 0 owner #u8
         Guard byte 256 #Below exit[]
         Poll exit[byte]",
        expect![[r#"
            v0 = Input #0
            v1 = InputInt #1
            v2 = LoadPacked v1 0 v0 #u8
            Poll exit[v2]
        "#]],
    );
}

#[test]
fn a_signed_byte_may_be_negative() {
    stays(
        "owner = Input #0
         bytes = InputInt #1
         byte = LoadPacked bytes 0 owner #i8
         Guard byte 256 #Below exit[]",
    );
}

#[test]
fn xor_sets_no_bit_above_those_of_its_operands() {
    specializes(
        "x = InputInt #0
         low = And x 9
         mixed = Xor low 6
         Guard mixed 15 #Le exit[]
         Guard mixed 14 #Le exit[]",
        expect![[r#"
            v0 = InputInt #0
            v1 = And v0 9
            v2 = Xor v1 6
            Guard v2 14 #Le exit[]
        "#]],
    );
}

#[test]
fn a_shift_by_a_constant_narrows() {
    specializes(
        "x = InputInt #0
         high = ShiftRight x 40
         square = IntMul high high exit[]
         Poll exit[square]",
        expect![[r#"
            v0 = InputInt #0
            v1 = ShiftRight v0 40
            v2 = Mul v1 v1
            Poll exit[v2]
        "#]],
    );
}

#[test]
fn a_shift_by_an_unknown_count_may_be_by_zero() {
    stays(
        "x = InputInt #0
         count = InputInt #1
         shifted = ShiftRight x count
         next = IntAdd shifted 1 exit[]",
    );
}

#[test]
fn a_sum_that_may_wrap_has_no_bounds() {
    stays(
        "x = InputInt #0
         natural = And x 0x7fffffffffffffff
         wrapped = Add natural 1
         Guard 0 wrapped #Le exit[]",
    );
}

#[test]
fn a_guard_that_surely_fails_is_kept() {
    stays(
        "x = InputInt #0
         low = And x 7
         GuardNot low 8 #Lt exit[]",
    );
}
