//! Each pass, as IR text before and after. `UPDATE_EXPECT=1` fills in the results, for you to check.
//!
//! `src/ir/text` describes the text. A case need not end its trace: it is given a `Jump 0`, which is
//! not shown. What a pass leaves unused is removed before its result is shown.

mod counts;
mod forwarding;
mod partial_evaluation;
mod peeling;
mod ranges;
mod rules;
mod text;
mod verifier;

use expect_test::Expect;
use minipy_tier2::ir::{Form, Trace, verify};
use minipy_tier2::optimize::{remove_dead_code, specialize};

const ENDING: &str = "Jump 0\n";

fn parse(text: &str) -> Trace {
    let has_ending = text.contains("Jump") || text.contains("Repeat");
    let ending = if has_ending { "" } else { ENDING };
    format!("{text}\n{ending}").parse().unwrap()
}

/// Reads a trace that must be well formed.
fn read(text: &str, form: Form) -> Trace {
    let trace = parse(text);
    verify(&trace, form).unwrap();
    trace
}

/// Lists a trace that must be well formed, with the code of its exits if they have any.
fn show(trace: &Trace, form: Form) -> String {
    verify(trace, form).unwrap();
    let listing = format!("{trace:#}");
    listing.strip_suffix(ENDING).unwrap_or(&listing).into()
}

fn specialized(before: &str) -> String {
    let after = specialize(&read(before, Form::Residual));
    show(&remove_dead_code(&after), Form::Residual)
}

/// For the files of cases that test a part of the specializer.
#[track_caller]
fn specializes(before: &str, after: Expect) {
    let result = specialized(before);
    assert_ne!(result, show(&read(before, Form::Residual), Form::Residual));
    after.assert_eq(&result);
}

#[track_caller]
fn stays(before: &str) {
    let unchanged = show(&read(before, Form::Residual), Form::Residual);
    assert_eq!(specialized(before), unchanged);
}
