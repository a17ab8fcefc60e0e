//! The built-in functions and classes that are recorded inline.

use minipy_vm::NativeId;
use minipy_vm::builtins::{Enumerate, Reversed, Zip};
use minipy_vm::interp::plan;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{ClassRef, Shape, shapes};

use super::numbers::Number;
use super::{MAX_FIELDS, MAX_ITEMS, Recorder, Traced};
use crate::helpers::{MAX_LEAF_ARGUMENTS, leaf};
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
        if self.is_general {
            return None;
        }
        self.attempt(|this| {
            this.guard_identity(callee);
            this.native_rule(callee, args)
        })
    }

    /// Calls a leaf native directly, if that is this special method of the first argument's class.
    /// A plain dict is left to the `general` helper, which tries dicts before any method.
    pub(super) fn call_special(
        &mut self,
        op: Op,
        name: Name,
        general: usize,
        args: &[&Traced],
    ) -> Option<Val> {
        if args[0].now.exact::<Dict>().is_some() {
            return self
                .guard_shape(args[0])
                .map(|()| self.call_helper(op, general, args));
        }
        let method = plan::constant(self.thread, args[0].now.class(), name)??;
        method
            .exact::<Native>()
            .filter(|native| native.def.effects.is_leaf() && native.is_method())
            .and(self.guard_shape(args[0]))?;
        let method = self.constant(method);
        Some(self.call_native(op, &method, args))
    }

    /// A class whose metaclass leaves this check to `type`.
    fn plain_class(&self, value: &Value, check: Name) -> Option<ClassRef> {
        plan::constant(self.thread, value.class(), check)?
            .filter(|method| protocol::is_native_of(method, Class::class()))?;
        Some(value.downcast::<Class>()?.forever())
    }

    /// The shape of a new instance of the class, which is guarded, if that can be left unmade.
    fn blank_shape<T: Payload>(&mut self, value: &Traced) -> Option<&'static Shape> {
        let class = value
            .now
            .downcast::<Class>()
            .filter(|class| std::ptr::eq(class.layout, T::native()))?;
        let shape = plan::is_concrete(class).then(|| self.unmade_shape(class))??;
        self.guard_identity(value);
        Some(shape)
    }

    /// `None` if the class has a `__del__`: an object that is never made would never be finalized.
    pub(super) fn unmade_shape(&self, class: &Class) -> Option<&'static Shape> {
        plan::constant(self.thread, class, intern!("__del__"))?
            .is_none()
            .then(|| class.instance_shape())
    }

    fn call_native(&mut self, op: Op, native: &Traced, args: &[&Traced]) -> Val {
        let helper = leaf!(
            |thread, [native, args @ ..]| match native.exact::<Native>() {
                Some(native) => (native.def.call)(thread, Args::new(args)),
                None => unreachable!("it is a constant"),
            }
        );
        self.call_helper(op, helper, &[&[native], args].concat())
    }

    /// `min` or `max` of a few numbers. Among integers the choice takes no branch, since it is often unpredictable.
    fn extreme(&mut self, id: Option<NativeId>, first: &Traced, rest: &[Traced]) -> Option<Val> {
        let op = if id == Some(NativeId::Min) {
            CompareOp::Lt
        } else {
            CompareOp::Gt
        };
        let best = rest.iter().try_fold(first.clone(), |best, other| {
            let is_taken = protocol::satisfies(op, protocol::number::order(&other.now, &best.now)?);
            let (is_better, zero) = (self.plain_comparison(op, other, &best)?, self.trace.int(0));
            let winner = if is_taken { other } else { &best };
            let Some(((old, _), (new, _))) = self.integer(&best).zip(self.integer(other)) else {
                self.guard(Cond::Eq, is_better, zero, !is_taken);
                return Some(winner.clone());
            };
            let (mask, difference) = (
                self.trace.emit(Op::Sub, &[zero, is_better], 0),
                self.trace.emit(Op::Xor, &[old, new], 0),
            );
            let change = self.trace.emit(Op::And, &[mask, difference], 0);
            let chosen = self.trace.emit(Op::Xor, &[old, change], 0);
            Some(Traced {
                val: self.trace.emit(Op::BoxInt, &[chosen], 0),
                now: winner.now.clone(),
            })
        });
        Some(best?.val)
    }

    fn native_rule(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        let def = callee.now.exact::<Native>().map(|native| native.def);
        let id = def.and_then(|def| def.id);
        let effects = def.map_or(Effects::Anything, |def| def.effects);
        let is = |class: ClassRef| callee.now.is(&class.view());
        let (op, unboxed) = match (id, args) {
            (Some(NativeId::ListAppend), [list, item]) => return self.append(list, item),
            (Some(NativeId::ListPop), [list]) if let Some(item) = self.pop(list) => {
                return Some(item);
            }
            (Some(NativeId::SetAdd), [set, item]) if self.guard_exact::<Set>(set).is_some() => {
                return Some(self.add_to_set(set, item));
            }
            (Some(NativeId::DictGet), [dict, key, default @ ..])
                if default.len() <= 1 && self.guard_exact::<Dict>(dict).is_some() =>
            {
                let helper = leaf!(|thread, [dict, key, default]| {
                    Ok(dict
                        .exact::<Dict>()
                        .map_or(Ok(None), |dict| dict.get(thread, key))?
                        .unwrap_or_else(|| default.clone()))
                });
                let default = default
                    .first()
                    .cloned()
                    .unwrap_or_else(|| self.constant(Value::NONE));
                return Some(self.call_helper(Op::CallQuery, helper, &[dict, key, &default]));
            }
            (Some(NativeId::Len), [container]) if let Some(length) = self.length(container) => {
                (Op::BoxInt, length)
            }
            (Some(NativeId::Ord), [text]) if let Some(code) = self.code(text) => (Op::BoxInt, code),
            (Some(NativeId::Chr), [point]) if let Some(character) = self.chr(point) => {
                return Some(character);
            }
            (_, [text])
                if effects == Effects::Pure
                    && let Some(outcome) = self.attempt(|this| {
                        this.tabulated(text, |thread, it| {
                            protocol::call(thread, &callee.now, &[it])
                        })
                    }) =>
            {
                (Op::BoxBool, outcome)
            }
            _ if is(Enumerate::class()) || is(Zip::class()) || is(Reversed::class()) => {
                return self.construct_iterator(callee.now.exact()?, args);
            }
            (Some(NativeId::Next), [iterator, ..])
                if args.len() <= 2
                    && let Some(item) = self.attempt(|this| this.step_known(iterator)?) =>
            {
                return Some(item);
            }
            (Some(NativeId::Iter), [iterable])
                if let Some(iterator) = self.attempt(|this| this.iterator(iterable)) =>
            {
                return Some(iterator);
            }
            (Some(NativeId::Min | NativeId::Max), [first, rest @ ..])
                if (1..=3).contains(&rest.len())
                    && let Some(best) = self.attempt(|this| this.extreme(id, first, rest)) =>
            {
                return Some(best);
            }
            (Some(NativeId::HasAttr), [object, name])
                if let Some(found) = self.probe_attribute(object, name) =>
            {
                return Some(self.trace.constant(&found.is_some().into()));
            }
            (Some(NativeId::GetAttr), [object, name, default])
                if let Some(found) = self.probe_attribute(object, name) =>
            {
                return Some(found.unwrap_or(default.val));
            }
            (_, []) if is(List::class()) => return Some(self.empty_list()),
            (_, []) if is(Dict::class()) => return self.dict(&[]),
            (_, [value]) if is(Bool::class()) => {
                let (truth, zero) = (self.plain_truth(value)?, self.trace.int(0));
                let is_false = self
                    .trace
                    .emit(Op::Compare, &[truth, zero], Cond::Eq as usize);
                (Op::BoxBool, self.with_constant(Op::Xor, is_false, 1))
            }
            (Some(NativeId::DivMod), [a, b])
                if self.integer(a).is_some() && self.integer(b).is_some_and(|it| it.1 > 0) =>
            {
                let parts = [BinaryOp::FloorDiv, BinaryOp::Mod].map(|op| self.arithmetic(op, a, b));
                return Some(self.tuple(&[parts[0]?, parts[1]?]));
            }
            (Some(NativeId::IsInstance), [object, class]) => {
                let classes = class
                    .now
                    .exact::<Tuple>()
                    .map_or(std::slice::from_ref(&class.now), |classes| classes.items());
                let is_of = |class: &Value| {
                    self.plain_class(class, intern!("__instancecheck__"))
                        .map(|class| object.now.is_instance(class))
                };
                let answer = classes
                    .iter()
                    .try_fold(false, |found, class| Some(is_of(class)? || found))?;
                let is_settled =
                    |name| plan::constant(self.thread, object.now.class(), name).is_some();
                (protocol::is_honest(self.thread, &object.now) && is_settled(intern!("__class__")))
                    .then_some(())?;
                self.guard_shape(object)?;
                match class.now.exact::<Tuple>() {
                    None => self.guard_identity(class),
                    Some(_) => self
                        .tuple_items(class)?
                        .iter()
                        .for_each(|class| self.guard_identity(class)),
                }
                return Some(self.trace.constant(&answer.into()));
            }
            (Some(NativeId::IsSubclass), [class, base])
                if let Some(base_now) =
                    self.plain_class(&base.now, intern!("__subclasscheck__"))
                    && let Some(class_now) = class.now.downcast::<Class>() =>
            {
                [class, base]
                    .into_iter()
                    .for_each(|it| self.guard_identity(it));
                return Some(self.trace.constant(&class_now.is_subclass(base_now).into()));
            }
            (Some(NativeId::TupleNew), [class, items])
                if let Some(shape) = self.blank_shape::<Tuple>(class) =>
            {
                let items: Vec<_> = self
                    .tuple_items(items)?
                    .iter()
                    .map(|item| item.val)
                    .collect();
                return (shape.capacity == 0 && (1..=MAX_ITEMS).contains(&items.len()))
                    .then(|| self.tuple_of_shape(shape.id, &items));
            }
            (Some(NativeId::ObjectNew), [class])
                if let Some(shape) = self.blank_shape::<Object>(class) =>
            {
                let fields = vec![self.trace.constant(&Value::EMPTY); shape.capacity];
                return (fields.len() <= MAX_FIELDS).then(|| self.allocate(shape.id, &fields));
            }
            (Some(NativeId::Abs), [x]) if x.now.as_bool().is_none() => {
                let number = self.number(x)?;
                let (cond, val, zero, is_positive) = match number {
                    Number::Int(val, now) => (Cond::Le, val, self.trace.int(0), now >= 0),
                    Number::Float(val, now) if now > 0.0 => {
                        (Cond::FloatLt, val, self.float(0.0), true)
                    }
                    Number::Float(val, now) => {
                        return self
                            .guard_between((val, now), f64::NEG_INFINITY, 0.0)
                            .map(|()| self.negate(number));
                    }
                };
                self.guard(cond, zero, val, is_positive);
                return Some(if is_positive {
                    x.val
                } else {
                    self.negate(number)
                });
            }
            (Some(NativeId::Sqrt | NativeId::Sin | NativeId::Cos | NativeId::Exp), [x]) => {
                let number = self.number(x)?;
                let (x, now) = self.as_float(number);
                if id != Some(NativeId::Sqrt) {
                    let function = if id == Some(NativeId::Sin) {
                        sine
                    } else if id == Some(NativeId::Cos) {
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
            (_, [text]) if is(Int::class()) && self.guard_exact::<Str>(text).is_some() => {
                let helper = leaf!(
                    |thread, [text]| match minipy_vm::builtins::short_numeral(text) {
                        Some(int) => Ok(int.into()),
                        None =>
                            protocol::call(thread, &Int::class().view(), std::slice::from_ref(text)),
                    }
                );
                return Some(self.call_helper(Op::CallQuery, helper, &[text]));
            }
            (_, [value]) if is(Str::class()) => {
                let helper = leaf!(|thread, [value]| protocol::str(thread, value).map(Value::from));
                return Some(self.call_helper(Op::CallQuery, helper, &[value]));
            }
            (_, [x]) if is(Float::class()) => self
                .number(x)
                .map(|number| (Op::BoxFloat, self.as_float(number).0))?,
            (_, [x]) if is(Int::class()) => match self.number(x)? {
                Number::Int(int, _) => (Op::BoxInt, int),
                Number::Float(float, now) => self
                    .guard_between((float, now), -4e18, 4e18)
                    .map(|()| (Op::BoxInt, self.trace.emit(Op::Truncate, &[float], 0)))?,
            },
            (_, [object]) if is(Class::class()) => {
                return self
                    .guard_shape(object)
                    .map(|()| self.trace.constant(&object.now.class().to_value()));
            }
            (_, [_] | [_, _] | [_, _, _]) if is(Range::class()) => {
                let (zero, one) = (self.trace.int(0), self.trace.int(1));
                let given: Vec<_> = args
                    .iter()
                    .map(|arg| Some(self.integer(arg)?.0))
                    .collect::<Option<_>>()?;
                let fields = if let [stop] = given[..] {
                    [zero, stop, one]
                } else {
                    [given[0], given[1], given.get(2).copied().unwrap_or(one)]
                };
                self.guard(Cond::Eq, fields[2], zero, false);
                return Some(self.allocate(shapes::RANGE, &fields));
            }
            _ if args.len() < MAX_LEAF_ARGUMENTS && effects.is_leaf() => {
                // These change nothing that a trace reads itself.
                let is_opaque = effects != Effects::Leaf;
                let op = if is_opaque {
                    Op::CallQuery
                } else {
                    Op::CallLeaf
                };
                return Some(self.call_native(op, callee, &args.iter().collect::<Vec<_>>()));
            }
            _ => return None,
        };
        Some(self.trace.emit(op, &[unboxed], 0))
    }
}
