//! `mappingproxy`: a view of a mapping that cannot change it.

use crate::prelude::*;

pub struct MappingProxy(pub Value);

class!(MappingProxy, "mappingproxy", [0], natives: &[MappingProxy::NATIVES, Subscriptable::NATIVES],
    matches_as: MatchesAs::Mapping);

fn unwrapped(value: &Value) -> &Value {
    match value.downcast::<MappingProxy>() {
        Some(proxy) => &proxy.0,
        None => value,
    }
}

#[natives]
impl MappingProxy {
    /// A view of a mapping that cannot change it.
    fn __new__(
        thread: &Thread,
        class: Subclass<Self>,
        #[named] mapping: &Value,
    ) -> PyResult<Ref<Self>> {
        let is_sequence = protocol::items(thread, mapping).is_some();
        if is_sequence || !mapping.class().defines(thread, intern!("__getitem__")) {
            let class = mapping.type_name();
            raise!(
                TypeError,
                "mappingproxy() argument must be a mapping, not {class}"
            );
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

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        protocol::length(thread, &self.0)
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        protocol::iter(thread, &self.0)
    }

    fn __reversed__(&self, thread: &mut Thread) -> PyResult {
        protocol::call_method(thread, &self.0, intern!("__reversed__"), &[])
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
        raise!(
            TypeError,
            "'|=' is not supported by mappingproxy; use '|' instead"
        )
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Eq, &self.0, other)
    }

    fn __ne__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Ne, &self.0, other)
    }

    fn __lt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Lt, &self.0, other)
    }

    fn __le__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Le, &self.0, other)
    }

    fn __gt__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Gt, &self.0, other)
    }

    fn __ge__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        protocol::compare(thread, CompareOp::Ge, &self.0, other)
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<Ref<Str>> {
        protocol::str(thread, &self.0)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        Ok(text!("mappingproxy({})", protocol::repr(thread, &self.0)?))
    }

    /// Return the key's value, or the default if it has none.
    fn get(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        let args = [key.clone(), default.cloned().into()];
        protocol::call_method(thread, &self.0, intern!("get"), &args)
    }

    /// Return the mapping's view of its keys.
    fn keys(&self, thread: &mut Thread) -> PyResult {
        protocol::call_method(thread, &self.0, intern!("keys"), &[])
    }

    /// Return the mapping's view of its values.
    fn values(&self, thread: &mut Thread) -> PyResult {
        protocol::call_method(thread, &self.0, intern!("values"), &[])
    }

    /// Return the mapping's view of its items.
    fn items(&self, thread: &mut Thread) -> PyResult {
        protocol::call_method(thread, &self.0, intern!("items"), &[])
    }

    /// Return a copy of the mapping, which can be changed.
    fn copy(&self, thread: &mut Thread) -> PyResult {
        protocol::call_method(thread, &self.0, intern!("copy"), &[])
    }
}
