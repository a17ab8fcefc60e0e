//! A bound, a default or an alias's value, which the syntax leaves unevaluated until it is asked for.

use minipy_vm::import;
use minipy_vm::prelude::*;

/// Two of `annotationlib.Format`.
const VALUE_FORMAT: i32 = 1;
const STRING_FORMAT: i32 = 4;

/// With neither a value nor an expression, there is nothing.
#[derive(Default)]
pub struct Lazy {
    value: Slot,
    /// The function that evaluates it.
    expression: Slot,
}

traverse!(Lazy, [value, expression]);

impl Lazy {
    pub fn of(value: Option<Value>) -> Self {
        Self {
            value: Slot::holding(value),
            expression: Slot::default(),
        }
    }

    pub fn defer(&self, expression: &Value) {
        self.value.clear();
        self.expression.set(expression.clone());
    }

    pub fn expression(&self) -> Option<Value> {
        self.expression.filled()
    }

    pub fn get(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if self.value.is_empty()
            && let Some(expression) = self.expression()
        {
            self.value
                .set(protocol::call(thread, &expression, &[VALUE_FORMAT.into()])?);
        }
        Ok(self.value.filled())
    }

    /// A function that gives it in any format.
    pub fn evaluator(&self) -> Option<Value> {
        let constant = || Some(Ref::new(Constant(self.value.filled()?)).into());
        self.expression().or_else(constant)
    }
}

/// Stands for the function that would evaluate a value, where that was given outright.
struct Constant(Value);

class!(Constant, "_typing._ConstEvaluator", [0], natives: &[Constant::NATIVES]);

fn spelled(thread: &mut Thread, value: &Value) -> PyResult<TextBuf> {
    let text = import::call_in(
        thread,
        "annotationlib",
        "type_repr",
        std::slice::from_ref(value),
    )?;
    Ok(protocol::plain_str(&text))
}

#[natives]
impl Constant {
    /// Return the value, or in the format STRING its text.
    fn __call__(&self, thread: &mut Thread, format: i32) -> PyResult {
        if format != STRING_FORMAT {
            return Ok(self.0.clone());
        }
        let Some(items) = self.0.downcast::<Tuple>() else {
            return Ok(spelled(thread, &self.0)?.into());
        };
        let mut text = TextBuf::new();
        for (index, item) in items.iter().enumerate() {
            text.push_text(if index > 0 { ", " } else { "" });
            text.push_text(spelled(thread, item)?);
        }
        Ok(text!("({text})").into())
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(text!(
            "<constevaluator {}>",
            protocol::repr(thread, &self.0)?
        ))
    }
}
