//! `_functools`. `partial` is the library's own, which tier 2 can see through.

use minipy_vm::interp::callback_loop;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_functools")
        .functions(Functions::NATIVES)
        .classes([super::lru_cache::Cached::class()])
}

/// A comparison function, and the object unless this is the key function itself.
struct Key(Value, Slot);

class!(Key, "functools.KeyWrapper", [0, 1], natives: &[Key::NATIVES], hashable: false);

macro_rules! comparisons {
    ($($name:ident $op:ident)*) => {
        #[natives]
        impl Key {
            $(fn $name(&self, thread: &mut Thread, other: &Self) -> PyResult {
                let order = protocol::call(thread, &self.0, &[self.obj()?, other.obj()?])?;
                protocol::compare(thread, CompareOp::$op, &order, &0.into())
            })*

            #[leaf] fn __call__(&self, #[named] obj: &Value) -> Ref<Self> { Ref::new(Self(self.0.clone(), Slot::new(obj.clone()))) }
            #[getter] fn obj(&self) -> PyResult { self.1.get().filled().ok_or_else(|| Exc::AttributeError.error("object")) }
        }
    };
}

comparisons!(__lt__ Lt __le__ Le __eq__ Eq __ne__ Ne __gt__ Gt __ge__ Ge);

struct Functions;

#[natives]
impl Functions {
    fn cmp_to_key(#[named] mycmp: &Value) -> Ref<Key> {
        Ref::new(Key(mycmp.clone(), Slot::default()))
    }

    fn reduce(
        thread: &mut Thread,
        function: &Value,
        iterable: &Value,
        #[named] initial: Option<&Value>,
    ) -> PyResult {
        let items = protocol::iter(thread, iterable)?;
        let Some(mut total) = initial.map_or_else(
            || protocol::next(thread, &items),
            |given| Ok(Some(given.clone())),
        )?
        else {
            raise!(
                TypeError,
                "reduce() of empty iterable with no initial value"
            )
        };
        if items.class().next.is_some()
            && let Some(reduced) = callback_loop(thread, intern!("reduced"), function, &items)?
        {
            return protocol::call(thread, &reduced, &[function.clone(), items, total]);
        }
        while let Some(item) = protocol::next(thread, &items)? {
            total = protocol::call(thread, function, &[total, item])?;
            minipy_vm::runtime::poll::is_pending()
                .then(|| minipy_vm::runtime::poll::service(thread))
                .transpose()?;
        }
        Ok(total)
    }
}
