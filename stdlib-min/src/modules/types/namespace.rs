//! `types.SimpleNamespace`.

use std::cell::OnceCell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{FromArg, Global};

pub fn class() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        let natives = &[SimpleNamespace::NATIVES];
        Class::extensible("types.SimpleNamespace", Object::class(), natives, &[])
    })
}

/// An object that is known to be a namespace.
#[derive(Clone, Copy)]
struct Attributes<'a>(&'a Value);

impl<'a> FromArg<'a> for Attributes<'a> {
    fn from_arg(_: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        if !value.is_instance(class()) {
            let found = value.type_name();
            raise!(
                TypeError,
                "descriptor '{function}' for 'types.SimpleNamespace' objects doesn't apply to a '{found}' object"
            );
        }
        Ok(Self(value))
    }
}

impl Attributes<'_> {
    fn dict(self, thread: &mut Thread) -> Value {
        self.0.attribute_dict(thread).into()
    }

    fn add_all(self, thread: &mut Thread, keywords: Keywords) -> PyResult<()> {
        for (name, value) in keywords.iter() {
            let name = name.view();
            let name = protocol::attribute_name(&name)?;
            self.0.set_own_attribute(thread, &name, value.clone());
        }
        Ok(())
    }
}

struct SimpleNamespace;

#[natives]
impl SimpleNamespace {
    /// Set an attribute for each item of a mapping or of an iterable of pairs, and for each keyword.
    #[defaults = "items=()"]
    fn __init__(
        thread: &mut Thread,
        this: Attributes,
        items: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        if let Some(items) = items {
            let given = Dict::new();
            given.merge(thread, items)?;
            if !given
                .snapshot(thread)
                .iter()
                .all(|(name, _)| name.is_a::<Str>())
            {
                raise!(TypeError, "keywords must be strings");
            }
            this.0
                .attribute_dict(thread)
                .merge(thread, given.as_value())?;
        }
        this.add_all(thread, keywords)
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: Attributes) -> PyResult<TextBuf> {
        let shown = protocol::container_repr(thread, this.0, ["(", ")"], |thread| {
            let mut text = TextBuf::new();
            for (name, value) in this.0.attribute_dict(thread).snapshot(thread) {
                let Some(name) = name.downcast::<Str>().filter(|name| !name.is_empty()) else {
                    continue;
                };
                let separator = if text.is_empty() { "" } else { ", " };
                text.push_formatted(format_args!("{separator}{name}="));
                protocol::push_repr(thread, &mut text, &value)?;
            }
            Ok(text)
        })?;
        if this.0.class().is(class()) {
            return Ok(text!("namespace{shown}"));
        }
        Ok(text!("{}{shown}", this.0.class().name()))
    }

    /// Return whether the other is a namespace with equal attributes.
    fn __eq__(thread: &mut Thread, this: Attributes, other: &Value) -> PyResult {
        if !other.is_instance(class()) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let own = this.dict(thread);
        let others = Attributes(other).dict(thread);
        protocol::compare(thread, CompareOp::Eq, &own, &others)
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: Attributes) -> Value {
        (this.0.class().to_value(), Tuple::empty(), this.dict(thread)).into()
    }

    /// Return a copy with new values for some attributes.
    fn __replace__(thread: &mut Thread, this: Attributes, changes: Keywords) -> PyResult {
        let copy = protocol::call(thread, &this.0.class().to_value(), &[])?;
        if !copy.is_instance(class()) {
            let maker = protocol::qualified_type_name(thread, this.0);
            let found = protocol::qualified_type_name(thread, &copy);
            raise!(
                TypeError,
                "expect types.SimpleNamespace type, but {maker}() returned '{found}' object"
            );
        }
        let own = this.dict(thread);
        copy.attribute_dict(thread).merge(thread, &own)?;
        Attributes(&copy).add_all(thread, changes)?;
        Ok(copy)
    }
}
