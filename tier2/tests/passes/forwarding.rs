//! Loads and guards of shapes that read nothing new.

use expect_test::expect;

use crate::{specializes, stays};

#[test]
fn a_second_load_is_the_first() {
    specializes(
        "point = Input #0
         first = LoadObj point #.x@8
         second = LoadObj point #.x@8
         Poll exit[first second]",
        expect![[r#"
            v0 = Input #0
            v1 = LoadObj v0 #.x@8
            Poll exit[v1 v1]
        "#]],
    );
}

#[test]
fn a_load_is_what_was_stored() {
    specializes(
        "point = Input #0
         StoreObj point py:1 #.x@8
         x = LoadObj point #.x@8
         Poll exit[x]",
        expect![[r#"
            v0 = Input #0
            StoreObj v0 py:1 #.x@8
            Poll exit[py:1]
        "#]],
    );
}

#[test]
fn a_store_to_the_same_field_of_another_object_may_alias() {
    stays(
        "a = Input #0
         b = Input #1
         StoreObj a py:1 #.x@8
         StoreObj b py:2 #.x@8
         x = LoadObj a #.x@8
         Poll exit[x]",
    );
}

#[test]
fn a_store_to_another_field_at_the_same_offset_does_not_alias() {
    specializes(
        "a = Input #0
         b = Input #1
         StoreObj a py:1 #.x@8
         StoreObj b py:2 #.y@8
         x = LoadObj a #.x@8
         Poll exit[x]",
        expect![[r#"
            v0 = Input #0
            v1 = Input #1
            StoreObj v0 py:1 #.x@8
            StoreObj v1 py:2 #.y@8
            Poll exit[py:1]
        "#]],
    );
}

#[test]
fn filling_in_a_new_object_changes_no_other() {
    specializes(
        "list = Input #0
         before = LoadInt list #list.length
         other = New #list/32
         InitRaw other 0 #list.length
         after = LoadInt list #list.length
         Poll exit[before after]",
        expect![[r#"
            v0 = Input #0
            v1 = LoadInt v0 #list.length
            v2 = New #list/32
            InitRaw v2 0 #list.length
            Poll exit[v1 v1]
        "#]],
    );
}

#[test]
fn items_at_different_constant_indices_do_not_alias() {
    specializes(
        "list = Input #0
         items = LoadInt list #list.items
         StoreItem items 0 list py:1
         StoreItem items 1 list py:2
         first = LoadItem items 0 list
         Poll exit[first]",
        expect![[r#"
            v0 = Input #0
            v1 = LoadInt v0 #list.items
            StoreItem v1 0 v0 py:1
            StoreItem v1 1 v0 py:2
            Poll exit[py:1]
        "#]],
    );
}

#[test]
fn an_item_at_an_unknown_index_may_be_any() {
    stays(
        "list = Input #0
         index = InputInt #1
         items = LoadInt list #list.items
         StoreItem items 0 list py:1
         StoreItem items index list py:2
         first = LoadItem items 0 list
         Poll exit[first]",
    );
}

#[test]
fn a_query_and_an_update_leave_what_is_known() {
    specializes(
        "list = Input #0
         dict = Input #1
         before = LoadInt list #list.length
         found = CallQuery dict py:1 #get_item exit[]
         done = CallUpdate dict py:1 list #set_item exit[]
         after = LoadInt list #list.length
         Poll exit[before after]",
        expect![[r#"
            v0 = Input #0
            v1 = Input #1
            v2 = LoadInt v0 #list.length
            v3 = CallQuery v1 py:1 #get_item exit[]
            v4 = CallUpdate v1 py:1 v0 #set_item exit[]
            Poll exit[v2 v2]
        "#]],
    );
}

#[test]
fn the_length_of_a_dict_is_loaded_again_after_an_update() {
    stays(
        "dict = Input #0
         before = LoadVolatile dict #dict.length
         done = CallUpdate dict py:1 None #set_item exit[]
         after = LoadVolatile dict #dict.length
         Poll exit[before after]",
    );
}

#[test]
fn a_leaf_call_may_change_any_object() {
    stays(
        "list = Input #0
         before = LoadInt list #list.length
         done = CallLeaf list None #append exit[]
         after = LoadInt list #list.length
         Poll exit[before after]",
    );
}

#[test]
fn a_leaf_call_changes_no_frame() {
    specializes(
        "thread = Thread
         before = LoadFrame thread #thread.frame
         done = CallLeaf #call exit[]
         after = LoadFrame thread #thread.frame
         Poll exit[before after]",
        expect![[r#"
            v0 = Thread
            v1 = LoadFrame v0 #thread.frame
            v2 = CallLeaf #call exit[]
            Poll exit[v1 v1]
        "#]],
    );
}

#[test]
fn a_step_may_change_anything() {
    stays(
        "thread = Thread
         frame = LoadFrame thread #thread.frame
         Poll exit[frame]
         next = Step
         thread = Thread
         frame = LoadFrame thread #thread.frame
         Poll exit[frame]",
    );
}

#[test]
fn a_lasting_shape_is_guarded_once() {
    specializes(
        "list = Input #0
         GuardLastingShape list #list exit[]
         done = CallLeaf #call exit[]
         GuardLastingShape list #list exit[]",
        expect![[r#"
            v0 = Input #0
            GuardLastingShape v0 #list exit[]
            v1 = CallLeaf #call exit[]
        "#]],
    );
}

#[test]
fn a_leaf_call_may_change_the_shape_of_an_instance() {
    stays(
        "point = Input #0
         GuardShape point #Point@40 exit[]
         done = CallLeaf #call exit[]
         GuardShape point #Point@40 exit[]",
    );
}

#[test]
fn a_shape_that_was_just_stored_needs_no_guard() {
    specializes(
        "point = Input #0
         Store32 point 41 #shape
         GuardShape point #Point@41 exit[]",
        expect![[r#"
            v0 = Input #0
            Store32 v0 41 #shape
        "#]],
    );
}

#[test]
fn giving_one_object_an_attribute_may_change_the_shape_of_another() {
    stays(
        "a = Input #0
         b = Input #1
         GuardShape a #Point@40 exit[]
         Store32 b 41 #shape
         GuardShape a #Point@40 exit[]",
    );
}

#[test]
fn what_a_loop_does_not_write_is_loaded_before_it() {
    specializes(
        "point = Input #0
         x = LoadObj point #.x@8
         Loop
         again = LoadObj point #.x@8
         StoreObj point again #.y@16
         Repeat",
        expect![[r#"
            v0 = Input #0
            v1 = LoadObj v0 #.x@8
            Loop
            StoreObj v0 v1 #.y@16
            Repeat
        "#]],
    );
}

#[test]
fn what_a_loop_writes_later_is_loaded_in_every_turn() {
    stays(
        "point = Input #0
         x = LoadObj point #.x@8
         Poll exit[x]
         Loop
         again = LoadObj point #.x@8
         Poll exit[again]
         StoreObj point None #.x@8
         Repeat",
    );
}

#[test]
fn a_loop_with_a_leaf_call_loads_in_every_turn() {
    stays(
        "point = Input #0
         x = LoadObj point #.x@8
         Poll exit[x]
         Loop
         again = LoadObj point #.x@8
         done = CallLeaf again #call exit[]
         Repeat",
    );
}
