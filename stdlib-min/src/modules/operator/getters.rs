//! `itemgetter`, `attrgetter` and `methodcaller`.

use minipy_vm::prelude::*;
use smallvec::SmallVec;

/// What `get` finds for the one key, or a tuple of what it finds for each.
#[inline]
fn one_or_all<T>(keys: &[T], mut get: impl FnMut(&T) -> PyResult) -> PyResult {
    if let [only] = keys {
        return get(only);
    }
    let mut found = SmallVec::<[Value; 4]>::new();
    for key in keys {
        found.push(get(key)?);
    }
    Ok(Tuple::new(found.iter_mut().map(std::mem::take)).into())
}

fn call_repr(thread: &mut Thread, getter: &Value, arguments: &[Value]) -> PyResult<TextBuf> {
    let arguments = protocol::container_repr(thread, getter, ["(", ")"], |thread| {
        protocol::join_reprs(thread, arguments)
    })?;
    Ok(text!("{}{arguments}", getter.type_name()))
}

pub struct ItemGetter {
    keys: Vec<Value>,
}

class!(ItemGetter, "operator.itemgetter", [keys], natives: &[ItemGetter::NATIVES]);

#[natives]
impl ItemGetter {
    /// Make a function that returns obj[item], or a tuple of several such.
    fn __new__(class: Subclass<Self>, item: &Value, items: &[Value]) -> Ref<Self> {
        let keys = [std::slice::from_ref(item), items].concat();
        class.make(Self { keys })
    }

    /// Return the object's item, or items.
    #[leaf]
    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        one_or_all(&self.keys, |key| protocol::get_item(thread, obj, key))
    }

    /// How it is called, for inspect.
    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        call_repr(thread, &this.view(), &this.keys)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self) -> Value {
        (Self::class(), Tuple::new(self.keys.clone())).into()
    }
}

pub struct AttributeGetter {
    /// As they were given, with their dots.
    names: Vec<Value>,
    /// The parts of each.
    paths: Vec<Vec<OwnedName>>,
}

class!(AttributeGetter, "operator.attrgetter", [names, paths], natives: &[AttributeGetter::NATIVES]);

fn follow(thread: &mut Thread, object: &Value, path: &[OwnedName]) -> PyResult {
    let mut found = object.clone();
    for name in path {
        found = protocol::get_attr(thread, &found, name)?;
    }
    Ok(found)
}

#[natives]
impl AttributeGetter {
    /// Make a function that returns obj.attr, or a tuple of several such. A name may have dots.
    fn __new__(class: Subclass<Self>, attr: &Value, attrs: &[Value]) -> PyResult<Ref<Self>> {
        let names = [std::slice::from_ref(attr), attrs].concat();
        let mut paths = Vec::with_capacity(names.len());
        for name in &names {
            let Some(name) = name.downcast::<Str>() else {
                raise!(TypeError, "attribute name must be a string")
            };
            paths.push(name.split('.').map(Str::interned).collect());
        }
        Ok(class.make(Self { names, paths }))
    }

    /// Return the object's attribute, or attributes.
    #[leaf]
    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        one_or_all(&self.paths, |path| follow(thread, obj, path))
    }

    /// How it is called, for inspect.
    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        call_repr(thread, &this.view(), &this.names)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self) -> Value {
        (Self::class(), Tuple::new(self.names.clone())).into()
    }
}

pub struct MethodCaller {
    name: OwnedName,
    /// The last of these are the keyword arguments that `keywords` names.
    arguments: Vec<Value>,
    keywords: Option<Ref<Tuple>>,
}

class!(MethodCaller, "operator.methodcaller", [name, arguments, keywords], natives: &[MethodCaller::NATIVES]);

impl MethodCaller {
    fn args(&self) -> Args<'_> {
        Args {
            values: &self.arguments,
            names: self.keywords.as_deref(),
        }
    }

    fn name_and_positional(&self) -> Vec<Value> {
        [&[self.name.to_value()], self.args().positional()].concat()
    }
}

#[natives]
impl MethodCaller {
    /// Make a function that returns obj.name(*args, **kwargs).
    fn __new__(
        class: Subclass<Self>,
        name: &Value,
        args: &[Value],
        kwargs: Keywords,
    ) -> PyResult<Ref<Self>> {
        if !name.is_a::<Str>() {
            raise!(TypeError, "method name must be a string");
        }
        let name = protocol::attribute_name(name)?;
        Ok(Args::rejoin(args, kwargs, |all| {
            class.make(Self {
                name,
                arguments: all.values.to_vec(),
                keywords: all.names.map(Obj::to_ref),
            })
        }))
    }

    /// Call the object's method.
    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        if self.keywords.is_none() {
            return protocol::call_method(thread, obj, &self.name, &self.arguments);
        }
        let method = protocol::get_attr(thread, obj, &self.name)?;
        protocol::call_with(thread, &method, self.args())
    }

    /// How it is called, for inspect.
    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let arguments = protocol::container_repr(thread, &this.view(), ["(", ")"], |thread| {
            let mut text = protocol::join_reprs(thread, &this.name_and_positional())?;
            for (name, value) in this.args().keywords().iter() {
                text.push_formatted(format_args!(", {name}="));
                protocol::push_repr(thread, &mut text, value)?;
            }
            Ok(text)
        })?;
        Ok(text!("{}{arguments}", this.view().type_name()))
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        if self.keywords.is_none() {
            return Ok((Self::class(), Tuple::new(self.name_and_positional())).into());
        }
        let functools = minipy_vm::import::import_module(thread, "functools")?;
        let partial = protocol::get_attr(thread, &functools, intern!("partial"))?;
        let first = [Self::class().to_value(), self.name.to_value()];
        let keywords = self.args().keywords();
        let maker = keywords.after(&first, |args| protocol::call_with(thread, &partial, args))?;
        Ok((maker, Tuple::new(self.args().positional().to_vec())).into())
    }
}
