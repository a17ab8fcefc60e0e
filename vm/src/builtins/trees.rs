//! The objects of Python's `ast`, as the compiler makes and reads them.

use std::rc::Rc;

use hashbrown::HashMap;
use minipy_compiler::bytecode::Constant;
use minipy_compiler::tree::{Builder, NodeClass, Reader};
use minipy_compiler::{CompileError, Mode, Span};

use crate::import::{self, embedded::Embedded};
use crate::prelude::*;
use crate::runtime::Mould;

/// Later passes recurse over a constant without checking the stack.
const MAX_CONSTANT_DEPTH: usize = 200;

const POSITION: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];
/// Tools like to give each node a parent and a depth.
const SPARE_ATTRIBUTES: usize = 2;

/// Stands for a string of the compiler's tables, and is hashed without reading it.
#[derive(PartialEq, Eq, Hash)]
struct Literal(*const u8, usize);

impl Literal {
    fn of(text: &'static str) -> Self {
        Self(text.as_ptr(), text.len())
    }
}

pub(super) struct Nodes<'t> {
    thread: &'t mut Thread,
    /// These two are keyed by the names of the classes.
    classes: Ref<Dict>,
    singletons: Ref<Dict>,
    names: HashMap<Literal, Name<'static>>,
    /// For each class of which a node has been made.
    moulds: HashMap<Literal, Mould>,
    /// For the address of a class that has been read: it, and what it turned out to be.
    kinds: HashMap<usize, (Ref<Class>, &'static NodeClass)>,
}

pub(super) fn is_node(value: &Value) -> bool {
    value
        .class()
        .mro()
        .iter()
        .any(|class| class.name() == "AST")
}

impl<'t> Nodes<'t> {
    pub fn new(thread: &'t mut Thread) -> PyResult<Self> {
        let classes = Embedded::NodeClasses.call(thread, &[])?.to_ref();
        let singletons = Embedded::NodeSingletons.call(thread, &[])?.to_ref();
        let (Some(classes), Some(singletons)) = (classes, singletons) else {
            raise!(ImportError, "_ast is not the built-in module")
        };
        Ok(Self {
            thread,
            classes,
            singletons,
            names: HashMap::new(),
            moulds: HashMap::new(),
            kinds: HashMap::new(),
        })
    }

    fn name(&mut self, text: &'static str) -> Name<'static> {
        let known = self.names.entry(Literal::of(text));
        known.or_insert_with(|| Str::intern(text))
    }

    fn class(&self, name: &str) -> PyResult<Ref<Class>> {
        let class = self
            .classes
            .get_str(self.thread, Str::intern(name))
            .and_then(|class| class.to_ref::<Class>());
        match class {
            Some(class) if std::ptr::eq(class.layout, Object::native()) => Ok(class),
            _ => raise!(ImportError, "_ast has no class {name}"),
        }
    }

    pub fn check_root(&self, root: &Value, mode: Mode) -> PyResult<()> {
        let wanted = match mode {
            Mode::Exec => "Module",
            Mode::Eval => "Expression",
            Mode::Single => "Interactive",
            Mode::FunctionType => "FunctionType",
        };
        let class = self.class(wanted)?;
        if !root.class().is_subclass(&class) {
            raise!(
                TypeError,
                "expected {wanted} node, got {}",
                root.type_name()
            );
        }
        Ok(())
    }
}

fn to_error(error: Box<CompileError>) -> PyErr {
    import::syntax_error(&error, Text::new("<ast>"))
}

impl Builder for Nodes<'_> {
    type Object = Value;
    type Error = PyErr;

    fn error(error: Box<CompileError>) -> PyErr {
        to_error(error)
    }

    fn node(
        &mut self,
        class: &'static str,
        fields: &[(&'static str, Value)],
        span: Option<Span>,
    ) -> PyResult {
        let position = span.map(|span| [span.line, span.column, span.end_line, span.end_column]);
        let values = fields.iter().map(|(_, value)| value.clone());
        let values = values.chain(position.into_iter().flatten().map(Value::from));
        if let Some(mould) = self.moulds.get(&Literal::of(class)) {
            return Ok(mould.cast(values));
        }

        let names = fields.iter().map(|&(name, _)| name);
        let names = names.chain(span.into_iter().flat_map(|_| POSITION));
        let names: Vec<Name> = names.map(Str::intern).collect();
        let node_class = self.class(class)?;
        let Some(mould) = Mould::new(node_class.clone(), &names, SPARE_ATTRIBUTES) else {
            let node = Value::from(Ref::of_class(&node_class, Object));
            for (name, value) in names.into_iter().zip(values) {
                node.set_own_attribute(self.thread, name, value);
            }
            return Ok(node);
        };
        let node = mould.cast(values);
        self.moulds.insert(Literal::of(class), mould);
        Ok(node)
    }

    fn singleton(&mut self, class: &'static str) -> PyResult {
        let name = self.name(class);
        match self.singletons.get_str(self.thread, name) {
            Some(singleton) => Ok(singleton),
            None => self.node(class, &[], None),
        }
    }

    fn list(&mut self, items: Vec<Value>) -> Value {
        items.into()
    }

    fn text(&mut self, text: &str) -> Value {
        Str::interned(text).into()
    }

    fn integer(&mut self, value: i32) -> Value {
        value.into()
    }

    fn constant(&mut self, constant: &Constant) -> Value {
        match constant {
            Constant::Str(text) => (**text).into(),
            other => Unit::realize_data(other),
        }
    }
}

impl Reader for Nodes<'_> {
    type Object = Value;
    type Error = PyErr;

    fn error(error: Box<CompileError>) -> PyErr {
        to_error(error)
    }

    fn is_none(&self, object: &Value) -> bool {
        object.is(&Value::NONE)
    }

    fn attribute(&mut self, node: &Value, name: &'static str) -> PyResult<Option<Value>> {
        let name = self.name(name);
        protocol::find_attr(self.thread, node, name)
    }

    fn classify(&mut self, node: &Value, classes: &'static [NodeClass]) -> PyResult<&'static str> {
        let class = node.class();
        if let Some((_, known)) = self.kinds.get(&class.address())
            && known.family == classes[0].family
        {
            return Ok(known.name);
        }
        for ancestor in class.mro().iter() {
            let name = ancestor.name();
            if let Some(known) = classes.iter().find(|class| class.name == name)
                && self.class(known.name)?.is(ancestor)
            {
                self.kinds.insert(class.address(), (class.to_ref(), known));
                return Ok(known.name);
            }
        }
        let shown = protocol::repr(self.thread, node)?;
        raise!(
            TypeError,
            "expected some sort of {}, but got {shown}",
            classes[0].family
        )
    }

    fn list(&mut self, list: &Value, class: &str, field: &str) -> PyResult<Vec<Value>> {
        let Some(items) = list.downcast::<List>() else {
            raise!(
                TypeError,
                "{class} field \"{field}\" must be a list, not a {}",
                list.type_name()
            )
        };
        Ok(items.items(self.thread).to_vec())
    }

    fn text(&mut self, object: &Value, type_name: &str) -> PyResult<Rc<str>> {
        let Some(text) = object.exact::<Str>() else {
            raise!(TypeError, "AST {type_name} must be of type str")
        };
        Ok(text.utf8()?.into())
    }

    fn integer(&mut self, object: &Value) -> PyResult<i32> {
        let Some(int) = object.as_int() else {
            raise!(
                ValueError,
                "invalid integer value: {}",
                protocol::repr(self.thread, object)?
            )
        };
        i32::try_from(&*int)
            .map_err(|_| Exc::OverflowError.error("Python int too large to convert to C int"))
    }

    fn constant(&mut self, object: &Value) -> PyResult<Constant> {
        to_constant(self.thread, object, 0)
    }
}

/// `depth` is how many constants this one is inside.
pub(super) fn to_constant(thread: &mut Thread, value: &Value, depth: usize) -> PyResult<Constant> {
    thread.check_stack()?;
    if depth > MAX_CONSTANT_DEPTH {
        raise!(
            RecursionError,
            "maximum recursion depth exceeded during compilation"
        );
    }
    let mut items = || -> PyResult<Rc<[Constant]>> {
        let items = protocol::collect(thread, value)?;
        items
            .iter()
            .map(|item| to_constant(thread, item, depth + 1))
            .collect()
    };
    Ok(match value {
        _ if !value.class().is_built_in => return Err(invalid_constant(value)),
        _ if value.is(&Value::NONE) => Constant::None,
        _ if value.is(&Value::ELLIPSIS) => Constant::Ellipsis,
        _ if let Some(truth) = value.as_bool() => Constant::Bool(truth),
        _ if value.exact::<Tuple>().is_some() => Constant::Tuple(items()?),
        _ if value.is_a::<FrozenSet>() => Constant::FrozenSet(items()?),
        _ if let Some(bytes) = value.downcast::<Bytes>() => Constant::Bytes(bytes.0[..].into()),
        _ if let Some(complex) = value.downcast::<Complex>() => {
            Constant::Complex(complex.0, complex.1)
        }
        _ if let Some(text) = value.exact::<Str>() => match text.to_str() {
            Some(text) => Constant::Str(text.into()),
            None => Constant::CodePoints(text.code_points().map(u32::from).collect()),
        },
        _ if let Some(int) = value.as_int() => Constant::Int(int.into_owned()),
        _ if let Some(float) = value.as_float() => Constant::Float(float),
        _ => return Err(invalid_constant(value)),
    })
}

fn invalid_constant(value: &Value) -> PyErr {
    Exc::TypeError.error(format!(
        "got an invalid type in Constant: {}",
        value.class().name()
    ))
}
