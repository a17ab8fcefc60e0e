//! Everything in Python that the vm calls by name exists.

mod common;

use common::{minipy, text};
use minipy_vm::import::embedded::Embedded;

#[test]
fn every_embedded_function_can_be_called() {
    let mut program = String::from("from importlib import import_module\n");
    for function in Embedded::ALL {
        let (module, path) = function.place();
        let path = path.join(".");
        program += &format!("assert callable(import_module('{module}').{path})\n");
    }
    let output = minipy().args(["-c", &program]).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
}
