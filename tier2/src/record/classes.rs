//! Calling the built-in classes, making blank instances, and asking about classes.

use minipy_vm::interp::plan;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{Shape, shapes};

use super::Recorder;
use super::helper::helper;
use super::numbers::Number;
use super::values::{MAX_ITEMS, Traced, vals};
use crate::ir::{Field, Op, Val};

/// A float of less than this size truncates to an integer that can be tagged.
const MAX_TRUNCATED: f64 = 4e18;

impl Recorder<'_> {
    pub(super) fn call_class(&mut self, class: &Obj<Class>, args: &[Traced]) -> Option<Val> {
        match args {
            [] if class.is(List::class()) => Some(self.empty_list()),
            [] if class.is(Dict::class()) => self.dict(&[]),
            [value] if class.is(Int::class()) => self.int_of(value),
            [value] if class.is(Float::class()) => self.float_of(value),
            [value] if class.is(Bool::class()) => self.bool_of(value),
            [value] if class.is(Str::class()) => Some(self.str_of(value.val)),
            [value] if class.is(Class::class()) => {
                if self.trust_shape(value).is_none() {
                    return Some(self.query(helper!(class_of), &[value.val]));
                }
                self.guard_shape(value)?;
                Some(self.trace.constant(&value.now.class().view()))
            }
            [range] if class.is(Reversed::class()) => self.reversed_range(range),
            _ if class.is(Range::class()) => self.range_of(args),
            _ if class.is(Enumerate::class()) => self.enumerate(args),
            _ if class.is(Zip::class()) => self.zip(args),
            _ => None,
        }
    }

    fn int_of(&mut self, value: &Traced) -> Option<Val> {
        if self.guard_exact::<Str>(value).is_some() {
            return Some(self.query(helper!(parse_int), &[value.val]));
        }
        let word = match self.number(value)? {
            Number::Int(int) => int.val,
            Number::Float(float) => {
                self.guard_between(float, -MAX_TRUNCATED, MAX_TRUNCATED)?;
                self.trace.emit(Op::Truncate, &[float.val])
            }
        };
        Some(self.box_number(word))
    }

    fn float_of(&mut self, value: &Traced) -> Option<Val> {
        // As in `float("inf")`. Only a tagged float can be shared by all the calls.
        if value.now.is_exactly::<Str>() && self.is_constant(value) {
            let class = Float::class().view();
            let parsed =
                protocol::call(self.thread, &class, std::slice::from_ref(&value.now)).ok()?;
            self.guard_identity(value);
            return parsed
                .header()
                .is_none()
                .then(|| self.trace.constant(&parsed));
        }
        match self.number(value)? {
            // It is the same object, which shows if it is a NaN.
            Number::Float(_) => Some(value.val),
            int => {
                let float = self.convert_to_float(int);
                Some(self.box_number(float.val))
            }
        }
    }

    fn bool_of(&mut self, value: &Traced) -> Option<Val> {
        let truth = self.plain_truth(value)?;
        let is_false = self.is_zero(truth);
        let is_true = self.trace.emit_by(Op::Xor, is_false, 1);
        Some(self.box_bool(is_true))
    }

    fn range_of(&mut self, args: &[Traced]) -> Option<Val> {
        let mut given = Vec::new();
        for arg in args {
            given.push(self.integer(arg)?.val);
        }
        let zero = self.trace.int(0);
        let one = self.trace.int(1);
        let [start, stop, step] = match given[..] {
            [stop] => [zero, stop, one],
            [start, stop] => [start, stop, one],
            [start, stop, step] => [start, stop, step],
            _ => return None,
        };

        self.guard_truth(step, true);
        let fields = [
            (Field::RANGE_START, start),
            (Field::RANGE_STOP, stop),
            (Field::RANGE_STEP, step),
        ];
        Some(self.allocate(shapes::RANGE, &fields))
    }

    /// `object.__new__(class)`.
    pub(super) fn new_object(&mut self, class: &Traced) -> Option<Val> {
        let shape = self.guard_instantiable::<Object>(class)?;
        self.allocate_instance(shape)
    }

    /// `tuple.__new__(class, items)`, as a named tuple is made.
    pub(super) fn new_tuple(&mut self, class: &Traced, items: &Traced) -> Option<Val> {
        let shape = self.guard_instantiable::<Tuple>(class)?;
        let items = self.tuple_items(items)?;
        if shape.capacity != 0 || !(1..=MAX_ITEMS).contains(&items.len()) {
            return None;
        }
        Some(self.tuple_of_shape(shape.id, &vals(&items)))
    }

    /// Guards a class of the program's own whose payload is a `T`. Gives the shape of a new instance.
    fn guard_instantiable<'a, T: Payload>(&mut self, value: &'a Traced) -> Option<&'a Shape> {
        let class = value.now.downcast::<Class>()?;
        if !std::ptr::eq(class.layout, T::native()) || !plan::is_concrete(class) {
            return None;
        }
        let shape = self.unfinalized_shape(class)?;
        self.guard_identity(value);
        Some(shape)
    }

    /// The shape of a new instance. `None` if the class has a `__del__`, because an object that stays
    /// virtual would never be finalized.
    pub(super) fn unfinalized_shape<'a>(&self, class: &'a Class) -> Option<&'a Shape> {
        match plan::constant(self.thread, class, intern!("__del__"))? {
            Some(_) => None,
            None => Some(class.instance_shape()),
        }
    }

    /// With the object's shape and the classes guarded, the answer is a constant.
    pub(super) fn isinstance(&mut self, object: &Traced, classes: &Traced) -> Option<Val> {
        self.trust_shape(object)?;
        let candidates = match classes.now.exact::<Tuple>() {
            Some(tuple) => tuple.items(),
            None => std::slice::from_ref(&classes.now),
        };
        let mut answer = false;
        for candidate in candidates {
            let class = self.plain_class(candidate, intern!("__instancecheck__"))?;
            answer |= object.now.is_instance(class);
        }

        // Through either of these, an object could come to claim another class.
        for name in [intern!("__class__"), intern!("__getattribute__")] {
            plan::constant(self.thread, object.now.class(), name)?;
        }
        if !protocol::is_honest(self.thread, &object.now) {
            return None;
        }
        self.guard_shape(object)?;
        self.guard_classes(classes)?;
        Some(self.trace.constant(&answer.into()))
    }

    pub(super) fn issubclass(&mut self, class: &Traced, base: &Traced) -> Option<Val> {
        let base_now = self.plain_class(&base.now, intern!("__subclasscheck__"))?;
        let answer = class.now.downcast::<Class>()?.is_subclass(base_now);
        self.guard_identity(class);
        self.guard_identity(base);
        Some(self.trace.constant(&answer.into()))
    }

    /// A class whose metaclass leaves this check to `type`.
    fn plain_class<'a>(&self, value: &'a Value, check: Name) -> Option<&'a Obj<Class>> {
        let method = plan::constant(self.thread, value.class(), check)??;
        if !method.is_native_of(Class::class(), check) {
            return None;
        }
        value.downcast()
    }

    /// Guards a class, or each of a tuple of them. The tuple itself is often new each time.
    pub(super) fn guard_classes(&mut self, classes: &Traced) -> Option<()> {
        if classes.now.downcast::<Tuple>().is_none() {
            self.guard_identity(classes);
            return Some(());
        }
        for class in self.tuple_items(classes)? {
            self.guard_identity(&class);
        }
        Some(())
    }
}

fn class_of(_: &mut Thread, [object]: &[Value; 1]) -> Value {
    object.class().into()
}

fn parse_int(thread: &mut Thread, args: &[Value; 1]) -> PyResult {
    match Int::of_short_numeral(&args[0]) {
        Some(int) => Ok(int.into()),
        None => protocol::call(thread, &Int::class().view(), args),
    }
}
