//! `_operator`. The library's own versions stand for the functions that are not here.

use minipy_vm::prelude::*;
use minipy_vm::protocol::UnaryOp;

pub fn module() -> Namespace {
    Namespace::new("_operator")
        .functions(Operators::NATIVES)
        .classes([ItemGetter::class(), AttributeGetter::class()])
        .functions(in_python!("objects", "Operators", Plain: length_hint))
}

struct Operators;

macro_rules! operators {
    ($($plain:ident $in_place:ident $op:ident)*; $($test:ident $comparison:ident)*; $($prefix:ident $unary:ident)*; $($rest:item)*) => {
        #[natives]
        impl Operators {
            $(#[leaf] fn $plain(thread: &mut Thread, a: &Value, b: &Value) -> PyResult { protocol::binary(thread, BinaryOp::$op, false, a, b) }
            fn $in_place(thread: &mut Thread, a: &Value, b: &Value) -> PyResult { protocol::binary(thread, BinaryOp::$op, true, a, b) })*
            $(#[leaf] fn $test(thread: &mut Thread, a: &Value, b: &Value) -> PyResult { protocol::compare(thread, CompareOp::$comparison, a, b) })*
            $(#[leaf] fn $prefix(thread: &mut Thread, a: &Value) -> PyResult { protocol::unary(thread, UnaryOp::$unary, a) })*
            $($rest)*
        }
    };
}

operators! {
    add iadd Add sub isub Sub mul imul Mul matmul imatmul MatMul truediv itruediv TrueDiv floordiv ifloordiv FloorDiv r#mod imod Mod
    pow ipow Pow lshift ilshift LShift rshift irshift RShift and_ iand And or_ ior Or xor ixor Xor;
    lt Lt le Le eq Eq ne Ne gt Gt ge Ge is_ Is is_not IsNot;
    neg Neg pos Pos invert Invert inv Invert not_ Not;
    #[leaf] fn truth(a: bool) -> bool { a }
    #[leaf] fn index(a: IBig) -> IBig { a }
    #[leaf] fn contains(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> { protocol::contains(thread, a, b) }
    #[leaf] fn getitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult { protocol::get_item(thread, a, b) }
    fn setitem(thread: &mut Thread, a: &Value, b: &Value, c: &Value) -> PyResult<()> { protocol::set_item(thread, a, b, Some(c.clone())) }
    fn delitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<()> { protocol::set_item(thread, a, b, None) }

    /// Takes as long whichever bytes differ.
    fn _compare_digest(thread: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
        let (a, b) = match (a.downcast::<Str>(), b.downcast::<Str>()) {
            (Some(a), Some(b)) if a.is_ascii() && b.is_ascii() => (a.as_bytes().into(), b.as_bytes().into()),
            (Some(_), Some(_)) => raise!(TypeError, "comparing strings with non-ASCII characters is not supported"),
            _ => (as_bytes(thread, a)?, as_bytes(thread, b)?),
        };
        Ok(a.iter().zip(b.iter()).fold(u8::from(a.len() != b.len()), |seen, (a, b)| std::hint::black_box(seen | a ^ b)) == 0)
    }
}

struct ItemGetter(Vec<Value>);
/// The dotted names, and their parts.
struct AttributeGetter(Vec<Value>, Vec<Vec<Name>>);

class!(ItemGetter, "operator.itemgetter", [0], natives: &[ItemGetter::NATIVES]);
class!(AttributeGetter, "operator.attrgetter", [], natives: &[AttributeGetter::NATIVES]);

#[inline]
fn one_or_all<T>(keys: &[T], mut get: impl FnMut(&T) -> PyResult) -> PyResult {
    if let [only] = keys {
        get(only)
    } else {
        Ok(Tuple::new(keys.iter().map(get).collect::<PyResult<Vec<_>>>()?).into())
    }
}

#[natives]
impl ItemGetter {
    fn __new__(class: Subclass<Self>, item: &Value, items: &[Value]) -> Ref<Self> {
        class.make(Self([std::slice::from_ref(item), items].concat()))
    }
    #[leaf]
    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        one_or_all(&self.0, |key| protocol::get_item(thread, obj, key))
    }
    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!(
            "operator.itemgetter({})",
            protocol::join_reprs(thread, &self.0)?
        ))
    }
    fn __reduce__(&self) -> Value {
        (Self::class(), Tuple::new(self.0.clone())).into()
    }
}

#[natives]
impl AttributeGetter {
    fn __new__(class: Subclass<Self>, attr: &Value, attrs: &[Value]) -> PyResult<Ref<Self>> {
        let names = [std::slice::from_ref(attr), attrs].concat();
        let paths = names
            .iter()
            .map(|name| {
                Ok(protocol::attribute_name(name)?
                    .split('.')
                    .map(Str::intern)
                    .collect())
            })
            .collect::<PyResult<_>>()?;
        Ok(class.make(Self(names, paths)))
    }

    #[leaf]
    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        one_or_all(&self.1, |path| {
            path.iter().try_fold(obj.clone(), |owner, name| {
                protocol::get_attr(thread, &owner, name)
            })
        })
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!(
            "operator.attrgetter({})",
            protocol::join_reprs(thread, &self.0)?
        ))
    }
    fn __reduce__(&self) -> Value {
        (Self::class(), Tuple::new(self.0.clone())).into()
    }
}
