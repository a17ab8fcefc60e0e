//! The built-in functions and classes that are recorded inline.

use minipy_vm::object::shapes;
use minipy_vm::prelude::*;

use super::numbers::Number;
use super::{Recorder, Traced};
use crate::ir::{Cond, Op, Val};

extern "C" fn sine(x: f64, _: f64) -> f64 {
    x.sin()
}

extern "C" fn cosine(x: f64, _: f64) -> f64 {
    x.cos()
}

extern "C" fn exponential(x: f64, _: f64) -> f64 {
    x.exp()
}

impl Recorder<'_> {
    pub(super) fn known_native(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        let (owner, name) = match (callee.now.exact::<Native>(), callee.now.exact::<Class>()) {
            _ if self.is_general => return None,
            (Some(native), _) => (native.def.owner, native.def.name),
            (_, Some(class)) if class.is(class.layout.class()) => ("class", class.layout.name),
            _ => return None,
        };
        let start = self.trace.code.len();
        self.guard_identity(callee);
        let result = self.native_rule(owner, name, args);
        if result.is_none() {
            self.trace.code.truncate(start);
        }
        result
    }

    fn native_rule(&mut self, owner: &str, name: &str, args: &[Traced]) -> Option<Val> {
        let (op, unboxed) = match (owner, name, args) {
            ("List", "append", [list, item]) => return self.append(list, item),
            ("Functions", "len", [sequence]) => (Op::BoxInt, self.sequence(sequence)?.length),
            ("Functions", "isinstance", [object, class]) => {
                let classes =
                    class.now.exact::<Tuple>().map_or(std::slice::from_ref(&class.now), |classes| classes.items());
                let is_of = |class: &Value| class.exact::<Class>().map(|class| object.now.is_instance(class));
                let answer = classes.iter().try_fold(false, |found, class| Some(is_of(class)? || found))?;
                let is_settled =
                    |name| minipy_vm::eval::plan::constant(self.thread, object.now.class(), name).is_some();
                (ops::is_honest(self.thread, &object.now) && is_settled(intern!("__class__"))).then_some(())?;
                self.guard_shape(object)?;
                match class.now.exact::<Tuple>() {
                    None => self.guard_identity(class),
                    Some(classes) => {
                        let length = self.sequence(class)?.length;
                        self.expect_int(length, classes.len() as i64);
                        for (offset, now) in (Tuple::ITEMS_OFFSET..).step_by(8).zip(classes.iter().cloned()) {
                            let val = self.trace.emit(Op::LoadFixed, &[class.val], offset);
                            self.guard_identity(&Traced { val, now });
                        }
                    }
                }
                return Some(self.trace.constant(&answer.into()));
            }
            ("Functions", "abs", [x]) if x.now.as_bool().is_none() => {
                let number = self.number(x)?;
                let (cond, val, zero, is_positive) = match number {
                    Number::Int(val, now) => (Cond::Le, val, self.trace.int(0), now >= 0),
                    Number::Float(val, now) if now > 0.0 => (Cond::FloatLt, val, self.float(0.0), true),
                    Number::Float(val, now) => {
                        return self.guard_between((val, now), f64::NEG_INFINITY, 0.0).map(|()| self.negate(number));
                    }
                };
                self.guard(cond, zero, val, is_positive);
                return Some(if is_positive { x.val } else { self.negate(number) });
            }
            ("Functions", "min" | "max", [first, second]) => {
                let op = if name == "min" { CompareOp::Lt } else { CompareOp::Gt };
                let (is_better, zero) = (self.plain_comparison(op, second, first)?, self.trace.int(0));
                let takes_second = ops::satisfies(op, ops::number::order(&second.now, &first.now)?);
                self.guard(Cond::Eq, is_better, zero, !takes_second);
                return Some(if takes_second { second.val } else { first.val });
            }
            ("Math", "sqrt" | "sin" | "cos" | "exp", [x]) => {
                let number = self.number(x)?;
                let (x, now) = self.as_float(number);
                if name != "sqrt" {
                    let function = if name == "sin" {
                        sine
                    } else if name == "cos" {
                        cosine
                    } else {
                        exponential
                    };
                    return self.finite_call(function, [x, x], function(now, now));
                }
                let zero = (now >= 0.0).then(|| self.float(0.0))?;
                self.guard(Cond::FloatLe, zero, x, true);
                (Op::BoxFloat, self.trace.emit(Op::Sqrt, &[x], 0))
            }
            ("class", "float", [x]) => self.number(x).map(|number| (Op::BoxFloat, self.as_float(number).0))?,
            ("class", "int", [x]) => match self.number(x)? {
                Number::Int(int, _) => (Op::BoxInt, int),
                Number::Float(float, now) => self
                    .guard_between((float, now), -4e18, 4e18)
                    .map(|()| (Op::BoxInt, self.trace.emit(Op::Truncate, &[float], 0)))?,
            },
            ("class", "type", [object]) => {
                return self.guard_shape(object).map(|()| self.trace.constant(&object.now.class().to_value()));
            }
            ("class", "range", [_] | [_, _] | [_, _, _]) => {
                let (zero, one) = (self.trace.int(0), self.trace.int(1));
                let given: Vec<_> = args.iter().map(|arg| Some(self.integer(arg)?.0)).collect::<Option<_>>()?;
                let fields = if let [stop] = given[..] {
                    [zero, stop, one]
                } else {
                    [given[0], given[1], given.get(2).copied().unwrap_or(one)]
                };
                self.guard(Cond::Eq, fields[2], zero, false);
                return Some(self.allocate(shapes::RANGE, &fields));
            }
            _ => return None,
        };
        Some(self.trace.emit(op, &[unboxed], 0))
    }
}
