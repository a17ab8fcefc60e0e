//! Frame objects, and the mappings that look through to something else.

use crate::eval::Frame;
use crate::prelude::*;

/// Refers to a frame for as long as that is running, and remembers where it was.
pub struct FrameObject {
    unit: Ref<Unit>,
    index: usize,
    address: usize,
}

pub struct FrameLocals(Ref<FrameObject>);
pub struct MappingProxy(pub Value);

class!(FrameObject, "frame", [unit], natives: &[FrameObject::NATIVES]);
class!(FrameLocals, "FrameLocalsProxy", [0], natives: &[Proxy::NATIVES, FrameLocals::NATIVES]);
class!(MappingProxy, "mappingproxy", [0], natives: &[Proxy::NATIVES, MappingProxy::NATIVES]);

impl FrameObject {
    pub fn of(frame: Frame) -> Ref<Self> {
        Ref::new(Self { unit: frame.unit().to_ref(), index: frame.index(), address: frame.address() })
    }

    pub(crate) fn finished(unit: Ref<Unit>, index: usize) -> Ref<Self> {
        Ref::new(Self { unit, index, address: 0 })
    }

    fn running(&self, thread: &Thread) -> Option<Frame> {
        std::iter::successors(thread.frame(), |frame| frame.caller())
            .find(|frame| frame.address() == self.address && frame.unit().is(&self.unit))
    }

    fn require_running(&self, thread: &Thread) -> PyResult<Frame> {
        self.running(thread)
            .ok_or_else(|| Exc::NotImplementedError.error("the variables of a frame that has ended are not kept yet"))
    }
}

#[natives]
impl FrameObject {
    #[getter]
    fn f_code(&self) -> Ref<Unit> {
        self.unit.clone()
    }
    #[getter]
    fn f_globals(&self) -> Ref<Dict> {
        self.unit.globals.clone()
    }
    #[getter]
    fn f_back(&self, thread: &Thread) -> Option<Ref<Self>> {
        self.running(thread)?.caller().map(Self::of)
    }
    #[getter]
    fn f_locals(this: &Obj<Self>) -> Ref<FrameLocals> {
        Ref::new(FrameLocals(this.to_ref()))
    }
    #[getter]
    fn f_lineno(&self, thread: &Thread) -> usize {
        self.unit.code.body().position(self.running(thread).map_or(self.index, Frame::index)).line as usize
    }
}

#[natives]
impl FrameLocals {
    fn __setitem__(&self, thread: &mut Thread, name: &Obj<Str>, value: &Value) -> PyResult<()> {
        let frame = self.0.require_running(thread)?;
        let Some((reg, local)) = (0..)
            .zip(&frame.unit().code.body().locals)
            .find(|(_, local)| *local.name == *name.as_str() && !local.is_hidden)
        else {
            let namespace = frame.locals(thread);
            return ops::set_item(thread, &namespace, &name.into(), Some(value.clone()));
        };
        match frame.register(reg).get().exact::<CellObject>() {
            Some(cell) if local.is_cell => cell.0.set(value.clone()),
            _ => frame.register(reg).set(value.clone()),
        }
        Ok(())
    }
}

#[natives]
impl MappingProxy {
    fn __new__(class: Subclass<Self>, mapping: &Value) -> Ref<Self> {
        class.make(Self(mapping.clone()))
    }
}

struct Proxy;

fn target(thread: &mut Thread, proxy: &Value) -> PyResult {
    match (proxy.downcast::<MappingProxy>(), proxy.downcast::<FrameLocals>()) {
        (Some(proxy), _) => Ok(proxy.0.clone()),
        (_, Some(locals)) => Ok(locals.0.require_running(thread)?.locals(thread)),
        _ => raise!(TypeError, "expected a mapping proxy"),
    }
}

macro_rules! forward {
    ($($method:ident)*) => {
        #[natives]
        impl Proxy {
            $(fn $method(thread: &mut Thread, this: &Value, args: &[Value]) -> PyResult {
                target(thread, this).and_then(|mapping| ops::call_method(thread, &mapping, intern!(stringify!($method)), args))
            })*

            fn __repr__(thread: &mut Thread, this: &Value) -> PyResult<String> {
                let text = target(thread, this).and_then(|mapping| ops::repr(thread, &mapping))?;
                Ok(if this.downcast::<MappingProxy>().is_some() { format!("mappingproxy({text})") } else { text.to_string() })
            }
        }
    };
}

forward!(__getitem__ __contains__ __iter__ __reversed__ __len__ __eq__ __or__ get keys values items copy);
