//! Calls of native functions: inline if there is a rule for the native's id, and otherwise direct,
//! as its declared effects allow.

use minipy_vm::interp::plan;
use minipy_vm::prelude::*;
use minipy_vm::{NativeDef, NativeId};

use super::Recorder;
use super::attributes::Probe;
use super::helper::{exactly, helper};
use super::iteration::Next;
use super::values::{Traced, vals};
use crate::helpers::MAX_LEAF_ARGUMENTS;
use crate::ir::{Op, Val};

impl Recorder<'_> {
    /// A call, without keywords, of this very native or built-in class.
    pub(super) fn call_known(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        if self.is_general {
            return self.call_whatever_comes(callee, args);
        }
        if let Some(native) = callee.now.exact::<Native>() {
            return self.attempt(|this| {
                this.guard_identity(callee);
                this.call_native(callee, native.def, args)
            });
        }
        let class = callee
            .now
            .exact::<Class>()
            .filter(|class| class.is_built_in)?;
        self.attempt(|this| {
            this.guard_identity(callee);
            this.call_class(class, args)
        })
    }

    /// The callee is a constant, so it is the arguments that have varied.
    fn call_whatever_comes(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        let first = args.first().filter(|_| self.is_constant(callee))?;
        self.trust_shape(first);
        let def = callee.now.exact::<Native>()?.def;
        let op = self.call_for(def, args).filter(|&op| op == Op::CallQuery)?;
        let call = |this: &mut Self| {
            this.guard_identity(callee);
            this.call_directly(op, callee.val, args)
        };
        self.attempt(call)
    }

    fn call_native(&mut self, callee: &Traced, def: &NativeDef, args: &[Traced]) -> Option<Val> {
        if let Some(id) = def.id
            && let Some(result) = self.attempt(|this| this.inline_native(id, args))
        {
            return Some(result);
        }
        // A test such as `str.isdigit`, of one character.
        if let (Effects::Pure, [character]) = (def.effects, args) {
            let test = |thread: &mut Thread, it| protocol::call(thread, &callee.now, &[it]);
            if let Some(outcome) = self.attempt(|this| this.tabulated(character, test)) {
                return Some(self.box_bool(outcome));
            }
        }
        let op = self.call_for(def, args)?;
        self.call_directly(op, callee.val, args)
    }

    fn inline_native(&mut self, id: NativeId, args: &[Traced]) -> Option<Val> {
        match (id, args) {
            (NativeId::Chr, [point]) => self.chr(point),
            (NativeId::Ord, [text]) => {
                let code = self.code_of(text)?;
                Some(self.box_number(code))
            }
            (NativeId::Len, [container]) => {
                let length = self.length(container)?;
                Some(self.box_number(length))
            }
            (NativeId::Iter, [iterable]) => self.known_iterator(iterable),
            (NativeId::Next, [iterator] | [iterator, _]) => match self.step_known(iterator)? {
                Next::Item(item) => Some(item),
                Next::End => None,
            },

            (NativeId::HasAttr, [object, name]) => {
                let has = matches!(self.probe_attribute(object, name)?, Probe::Has(_));
                Some(self.trace.constant(&has.into()))
            }
            (NativeId::GetAttr, [object, name, default]) => {
                match self.probe_attribute(object, name)? {
                    Probe::Has(value) => Some(value),
                    Probe::Lacks => Some(default.val),
                }
            }
            (NativeId::IsInstance, [object, classes]) => self.isinstance(object, classes),
            (NativeId::IsSubclass, [class, base]) => self.issubclass(class, base),
            (NativeId::ObjectNew, [class]) => self.new_object(class),
            (NativeId::ExceptionInit, [this, args @ ..]) => self.initialize_exception(this, args),
            (NativeId::TupleNew, [class, items]) => self.new_tuple(class, items),

            (NativeId::ListAppend, [list, item]) => {
                self.append(list, item.val)?;
                Some(self.trace.constant(&Value::NONE))
            }
            (NativeId::ListPop, [list]) => self.pop(list),
            (NativeId::SetAdd, [set, item]) => {
                self.guard_exact::<Set>(set)?;
                if self
                    .attempt(|this| this.find_in_set(set, item)?.address())
                    .is_none()
                {
                    self.add_to_set(set.val, item.val);
                }
                Some(self.trace.constant(&Value::NONE))
            }
            (NativeId::DictGet, [dict, key]) => {
                let none = self.trace.constant(&Value::NONE);
                self.dict_get(dict, key, none)
            }
            (NativeId::DictGet, [dict, key, default]) => self.dict_get(dict, key, default.val),
            _ => self.function_of_numbers(id, args),
        }
    }

    /// Calls a special method of the first argument directly, if it is a leaf native.
    pub(super) fn call_native_special(&mut self, name: Name, args: &[Traced]) -> Option<Val> {
        let receiver = &args[0];
        let method = plan::constant(self.thread, receiver.now.class(), name)??;
        let def = method
            .exact::<Native>()
            .filter(|native| native.is_method())?
            .def;
        let mut op = self.call_for(def, args)?;
        // Whatever a native `__getitem__` declares, traces rely on its changing nothing that they read
        // but a table. That is not so of another native that a class has put in its place.
        if op == Op::CallLeaf && name.is(intern!("__getitem__")) && def.is_named(name) {
            op = Op::CallUpdate;
        }

        self.guard_shape(receiver)?;
        let method = self.trace.constant(&method);
        self.call_directly(op, method, args)
    }

    /// The kind of call that a native's effects need. `None` if it is no leaf.
    fn call_for(&self, def: &NativeDef, args: &[Traced]) -> Option<Op> {
        match def.effects {
            Effects::Pure | Effects::Reads => Some(Op::CallQuery),
            Effects::Io => Some(Op::CallUpdate),
            Effects::ChangesReceiver if !self.reads_inline(&args.first()?.now) => {
                Some(Op::CallUpdate)
            }
            Effects::ChangesReceiver | Effects::Leaf => Some(Op::CallLeaf),
            Effects::Anything => None,
        }
    }

    /// Whether traces load, and remember, parts of such a payload that can change.
    fn reads_inline(&self, object: &Value) -> bool {
        object.downcast::<List>().is_some()
            || object.downcast::<CellObject>().is_some()
            || object.downcast::<Exception>().is_some()
            || object.downcast::<Function>().is_some()
            || object.class().layout.next.is_some()
            || ItemsLayout::of(self.thread, object).is_some()
    }

    fn call_directly(&mut self, op: Op, native: Val, args: &[Traced]) -> Option<Val> {
        if args.len() >= MAX_LEAF_ARGUMENTS {
            return None;
        }
        let operands = [vec![native], vals(args)].concat();
        Some(self.call_helper(op, helper!(call_native), &operands))
    }
}

fn call_native(thread: &mut Thread, operands: &[Value]) -> PyResult {
    let native = exactly::<Native>(&operands[0]);
    (native.def.call)(thread, Args::new(&operands[1..]))
}
