//! Functions written in Python or in Rust, bound methods, and the cells of closures.

mod attributes;
mod cell;
mod method;
mod native;

pub use cell::CellObject;
pub use method::Method;
pub(super) use method::make_bound_native_classes;
pub(super) use native::make_method_descriptor_classes;
pub use native::{Native, Unbinding};

use crate::prelude::*;
use crate::seams::library::builtins;

#[repr(C)]
pub struct Function {
    pub unit: Ref<Unit>,
    /// A tuple of cells, or `None`.
    pub closure: Value,
    pub defaults: Slot,
    pub keyword_defaults: Slot,
    pub annotate: Slot,
    pub globals: Ref<Dict>,
    /// Any mapping.
    pub builtins: Value,
    // The rest are empty until they are set or asked for.
    name: Slot,
    qualname: Slot,
    doc: Slot,
    module: Slot,
    annotations: Slot,
    type_params: Slot,
}

class!(Function = FUNCTION, "function",
    [unit, closure, defaults, keyword_defaults, annotate, globals, builtins, name, qualname, doc, module, annotations, type_params],
    natives: &[Function::NATIVES], has_dict: true, weakly_referable: true);

/// What a `def` evaluates, besides the code. Each is `None` unless the function has it.
#[derive(Default)]
pub struct Captures {
    pub defaults: Value,
    pub keyword_defaults: Value,
    pub annotate: Value,
    pub closure: Value,
}

impl Function {
    /// Its builtins are those that the globals name, or else the caller's.
    pub fn new(
        thread: &Thread,
        unit: Ref<Unit>,
        globals: Ref<Dict>,
        captures: Captures,
    ) -> Ref<Self> {
        let given = globals.get_str(thread, intern!("__builtins__"));
        let callers = || Some(thread.frame?.function.builtins.clone());
        let mut builtins = given.or_else(callers).unwrap_or_else(|| builtins().into());
        if let Some(module) = builtins.to_ref::<Module>() {
            builtins = module.0.to_value();
        }
        Self::with_builtins(unit, globals, builtins, captures)
    }

    /// A function with the same globals and builtins.
    #[inline]
    pub(crate) fn neighbour(&self, unit: Ref<Unit>, captures: Captures) -> Ref<Self> {
        Self::with_builtins(unit, self.globals.clone(), self.builtins.clone(), captures)
    }

    #[inline]
    fn with_builtins(
        unit: Ref<Unit>,
        globals: Ref<Dict>,
        builtins: Value,
        captures: Captures,
    ) -> Ref<Self> {
        /// The one word holds the only attribute, or leads to them all.
        const ATTRIBUTE_WORDS: usize = 1;
        unit.settle(&globals, &builtins);
        let function = Self {
            unit,
            globals,
            builtins,
            closure: captures.closure,
            defaults: Slot::new(captures.defaults),
            keyword_defaults: Slot::new(captures.keyword_defaults),
            annotate: Slot::new(captures.annotate),
            name: Slot::default(),
            qualname: Slot::default(),
            doc: Slot::default(),
            module: Slot::default(),
            annotations: Slot::default(),
            type_params: Slot::default(),
        };
        Ref::allocate(Self::SHAPE, ATTRIBUTE_WORDS, function)
    }

    /// As much of a copy as a frame needs.
    pub(crate) fn duplicate(&self) -> Ref<Self> {
        let captures = Captures {
            closure: self.closure.clone(),
            ..Captures::default()
        };
        let copy = self.neighbour(self.unit.clone(), captures);
        copy.name.set(self.name.get());
        copy.qualname.set(self.qualname.get());
        copy
    }

    /// The cells of its free variables.
    #[inline(always)]
    pub fn cells(&self) -> &[Value] {
        self.closure
            .exact::<Tuple>()
            .map_or(&[], |cells| cells.items())
    }
}

pub(super) fn check_annotate(thread: &Thread, annotate: &Value) -> PyResult<()> {
    if !protocol::is_callable(thread, annotate) {
        raise!(TypeError, "__annotate__ must be callable or None");
    }
    Ok(())
}

/// What an `__annotate__` gives, or an empty dict if that is nothing to call.
pub(super) fn evaluate_annotations(thread: &mut Thread, annotate: &Value) -> PyResult {
    /// `annotationlib.Format.VALUE`.
    const AS_VALUES: i64 = 1;
    if !protocol::is_callable(thread, annotate) {
        return Ok(Dict::new().into());
    }
    let annotations = protocol::call(thread, annotate, &[AS_VALUES.into()])?;
    if !annotations.is_a::<Dict>() {
        let class = annotations.type_name();
        raise!(
            TypeError,
            "__annotate__ returned non-dict of type '{class}'"
        );
    }
    Ok(annotations)
}
