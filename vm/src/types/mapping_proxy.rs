//! `mappingproxy`: a view of a mapping that cannot change it.

use crate::prelude::*;

pub struct MappingProxy(pub Value);

class!(MappingProxy, "mappingproxy", [0], natives: &[MappingProxy::NATIVES, Generic::NATIVES]);

fn unwrapped(value: &Value) -> &Value {
    value
        .downcast::<MappingProxy>()
        .map_or(value, |proxy| &proxy.0)
}

macro_rules! methods {
    ($($method:ident)*; $($comparison:ident $op:ident)*) => {
        #[natives]
        impl MappingProxy {
            $(fn $method(&self, thread: &mut Thread, args: &[Value]) -> PyResult {
                protocol::call_method(thread, &self.0, intern!(stringify!($method)), args)
            })*

            $(fn $comparison(&self, thread: &mut Thread, other: &Value) -> PyResult {
                protocol::compare(thread, CompareOp::$op, &self.0, other)
            })*

            fn __new__(thread: &Thread, class: Subclass<Self>, #[named] mapping: &Value) -> PyResult<Ref<Self>> {
                if mapping.class().lookup(thread, intern!("__getitem__")).is_none() || protocol::items(thread, mapping).is_some() {
                    raise!(TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.type_name());
                }
                Ok(class.make(Self(mapping.clone())))
            }

            #[leaf]
            fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
                protocol::get_item(thread, &self.0, key)
            }

            #[leaf]
            fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
                protocol::contains(thread, &self.0, key)
            }

            fn __iter__(&self, thread: &mut Thread) -> PyResult {
                protocol::iter(thread, &self.0)
            }

            fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
                Ok(protocol::hash(thread, &self.0)? as i64)
            }

            fn __or__(&self, thread: &mut Thread, other: &Value) -> PyResult {
                protocol::binary(thread, BinaryOp::Or, false, &self.0, unwrapped(other))
            }

            fn __ror__(&self, thread: &mut Thread, other: &Value) -> PyResult {
                protocol::binary(thread, BinaryOp::Or, false, unwrapped(other), &self.0)
            }

            fn __ior__(&self, _other: &Value) -> PyResult {
                raise!(TypeError, "'|=' is not supported by mappingproxy; use '|' instead")
            }

            fn __str__(&self, thread: &mut Thread) -> PyResult<Ref<Str>> {
                protocol::str(thread, &self.0)
            }

            fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
                Ok(text!("mappingproxy({})", protocol::repr(thread, &self.0)?))
            }
        }
    };
}

methods!(__reversed__ __len__ get keys values items copy; __eq__ Eq __ne__ Ne __lt__ Lt __le__ Le __gt__ Gt __ge__ Ge);
