//! From the arguments of a call to the parameters of a Python function.

use minipy_compiler::bytecode::CodeFlags;
use minipy_vm::prelude::*;

use super::Recorder;
use super::helper::{decline, exactly, helper};
use super::values::{MAX_ITEMS, Traced, vals};
use crate::ir::{Field, Op, Val};

pub(super) struct Arguments {
    pub values: Vec<Traced>,
    /// A constant tuple, which names the last of the values.
    pub names: Option<Value>,
}

impl Arguments {
    /// Lends them as they are this time.
    pub fn with_values<R>(&self, with: impl FnOnce(Args) -> R) -> R {
        let values: Vec<_> = self.values.iter().map(|arg| arg.now.clone()).collect();
        let names = self.names.as_ref().and_then(Value::exact);
        with(Args {
            values: &values,
            names,
        })
    }

    pub fn positional(&self) -> &[Traced] {
        &self.values[..self.values.len() - self.names().len()]
    }

    fn names(&self) -> &[Value] {
        match self.names.as_ref().and_then(Value::exact::<Tuple>) {
            Some(names) => names.items(),
            None => &[],
        }
    }
}

impl Recorder<'_> {
    /// The arguments that `*sequence` stands for.
    pub(super) fn spread_positional(&mut self, sequence: &Traced) -> Option<Arguments> {
        let values = self
            .tuple_items(sequence)
            .or_else(|| self.list_items(sequence))?;
        (values.len() < MAX_ITEMS).then_some(Arguments {
            values,
            names: None,
        })
    }

    /// Adds the arguments that `**dict` stands for.
    pub(super) fn spread_keywords(&mut self, dict: &Traced, args: &mut Arguments) -> Option<()> {
        let items = self.guard_exact::<Dict>(dict)?.snapshot(self.thread);
        if items.is_empty() {
            let length = self.length(dict)?;
            self.expect_int(length, 0);
            return Some(());
        }
        let (names, values): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        if names.len() >= MAX_ITEMS || names.iter().any(|name| name.exact::<Str>().is_none()) {
            return None;
        }

        let names = self.constant(Tuple::new(names).into());
        self.kept.push(names.now.clone());
        let values = Traced {
            val: self.query(helper!(values_named), &[dict.val, names.val]),
            now: Tuple::new(values).into(),
        };
        args.values.extend(self.tuple_items(&values)?);
        args.names = Some(names.now);
        Some(())
    }

    /// The parameters' values in order, from positional and keyword arguments and defaults. Any
    /// mismatch that this lets through makes tier 1 raise, and the instruction then becomes a step.
    pub(super) fn bind(
        &mut self,
        callee: Val,
        function: &Function,
        args: &Arguments,
    ) -> Option<Vec<Val>> {
        let code = &function.unit.code;
        let positional_count = usize::from(code.arg_count);
        let named_count = positional_count + usize::from(code.keyword_only_count);

        let mut bound = vals(&args.values);
        let by_keyword = bound.split_off(bound.len() - args.names().len());
        let mut keywords: Vec<_> = args.names().iter().zip(by_keyword).collect();
        let surplus = bound.split_off(positional_count.min(bound.len()));

        for index in bound.len()..named_count {
            let name = &*function.unit.parameter_names()[index];
            let takes_keyword = index >= code.positional_only_count.into();
            let given = keywords
                .iter()
                .position(|(given, _)| takes_keyword && is_named(given, name));
            bound.push(match given {
                Some(position) => keywords.remove(position).1,
                None if index < positional_count => {
                    self.positional_default(callee, function, positional_count - 1 - index)?
                }
                None => self.keyword_default(callee, name),
            });
        }

        if code.flags.contains(CodeFlags::VAR_ARGS) {
            if surplus.len() > MAX_ITEMS {
                return None;
            }
            bound.push(self.tuple(&surplus));
        }
        if code.flags.contains(CodeFlags::VAR_KEYWORDS) {
            let mut pairs = Vec::new();
            for (name, value) in keywords {
                pairs.extend([self.trace.constant(name), value]);
            }
            bound.push(self.dict(&pairs)?);
        }
        Some(bound)
    }

    /// Defaults line up with the last parameters, so they are counted from the end.
    fn positional_default(
        &mut self,
        callee: Val,
        function: &Function,
        from_end: usize,
    ) -> Option<Val> {
        let defaults = Traced {
            val: self
                .trace
                .load(Op::LoadObj, callee, Field::FUNCTION_DEFAULTS),
            now: function.defaults.get(),
        };
        let defaults = self.tuple_items(&defaults)?;
        Some(defaults.iter().nth_back(from_end)?.val)
    }

    fn keyword_default(&mut self, callee: Val, name: Name) -> Val {
        let defaults = self
            .trace
            .load(Op::LoadObj, callee, Field::FUNCTION_KEYWORD_DEFAULTS);
        let name = self.trace.constant(&name.view());
        self.query(helper!(keyword_default), &[defaults, name])
    }
}

fn is_named(keyword: &Value, name: Name) -> bool {
    keyword
        .downcast::<Str>()
        .is_some_and(|keyword| keyword.equals(name))
}

/// The values of a dict, if its keys are exactly these names in this order.
fn values_named(thread: &mut Thread, [dict, names]: &[Value; 2]) -> PyResult {
    match exactly::<Dict>(dict).values_named(thread, exactly::<Tuple>(names)) {
        Some(values) => Ok(values.into()),
        None => decline(thread),
    }
}

fn keyword_default(thread: &mut Thread, [defaults, name]: &[Value; 2]) -> PyResult {
    protocol::get_item(thread, defaults, name)
}
