//! The build's check that no native object hides a field from the collector.

#[path = "../build/collector_fields.rs"]
mod collector_fields;

use collector_fields::Source;

#[test]
fn a_field_that_is_left_out_is_found() {
    let text = r#"
        struct Position { last: Option<Value> }
        struct Chain { first: Slot, count: usize, name: Ref<Str>, at: RefCell<Position> }
        iterator!(Chain, "chain", [first]);
    "#;
    let mut source = Source::default();
    source.read("tools/chain.rs".as_ref(), text);
    assert_eq!(source.forgotten(), ["tools/chain.rs: Chain.at"]);
}

#[test]
fn one_whose_type_is_in_another_file_is_found() {
    let text = r#"
        struct Batch { items: Items }
        class!(Batch, "batch", []);
    "#;
    let mut source = Source::default();
    source.read_all("vm/src/types/list".as_ref());
    source.read("vm/src/types/list/batch.rs".as_ref(), text);
    assert_eq!(
        source.forgotten(),
        ["vm/src/types/list/batch.rs: Batch.items"]
    );
}
