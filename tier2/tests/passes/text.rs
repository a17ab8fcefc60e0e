//! Listings, and reading them back.

use minipy_tier2::ir::{Field, Trace};
use minipy_vm::types::List;

#[test]
fn every_kind_of_immediate_reads_back() {
    let listing = "\
v0 = Input #0
v1 = LoadSlot #r3
At #0x7f0012345678
GuardLastingShape v0 #list exit[]
GuardShape v1 #Node@97 exit[+v0 v1 None 7]
v2 = New #tuple/40
InitObj v2 py:-5 #tuple.1
InitRaw v2 -1 #tuple.length
v3 = LoadObj v1 #.left@16
StoreObj 0x7f0000000010 py:2.5 #global.total
InitObj v1 py:0x7f0000000020 #word@8
v4 = LoadObj v0 #r12
v5 = LoadInt v0 #buffer@24
v6 = LoadPacked v5 3 v0 #i16
v7 = LoadItem v2 v6 v2 #24
v8 = UnboxFloat v7 #not_nan
Guard v8 -inf #FloatLt
v9 = CallQuery v3 Empty True #binary:Add
Release v9 #pointer
";
    assert_eq!(listing.parse::<Trace>().unwrap().to_string(), listing);
}

#[test]
fn a_name_stands_for_the_real_field() {
    let trace: Trace = "list = Input #0\nLoadInt list #list.length"
        .parse()
        .unwrap();
    let field = trace.code[1].field();
    assert_eq!(field, Field::LIST_LENGTH);
    assert_eq!(field.offset() as usize, List::LENGTH_OFFSET);
}

#[test]
fn a_line_that_cannot_be_read_is_named() {
    for line in [
        "Frobnicate",
        "Add x 1",
        "LoadInt 0 #list.size",
        "Poll #1",
        "Poll exit[1",
    ] {
        let error = line.parse::<Trace>().unwrap_err();
        assert_eq!(error, format!("cannot read `{line}`"));
    }
}
