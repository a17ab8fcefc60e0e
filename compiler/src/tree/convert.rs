//! Converts trees to and from a program's objects, of which it knows only a [`Builder`] and a [`Reader`].

use std::rc::Rc;

use super::arena::Arena;
use crate::bytecode::Constant;
use crate::error::{CompileError, ErrorKind};
use crate::span::Span;
use crate::stack::StackBudget;

/// A class of Python's `ast`.
#[derive(Clone, Copy)]
pub struct NodeClass {
    pub name: &'static str,
    /// The abstract class that it belongs to, or else its own name.
    pub family: &'static str,
    pub fields: &'static [Field],
    pub has_span: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub type_name: &'static str,
    pub quantity: Quantity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    One,
    Optional,
    List,
    ListOfOptional,
}

/// Makes a program's objects.
pub trait Builder {
    type Object;
    type Error;

    fn error(error: Box<CompileError>) -> Self::Error;
    fn node(
        &mut self,
        class: &'static str,
        fields: &[(&'static str, Self::Object)],
        span: Option<Span>,
    ) -> Result<Self::Object, Self::Error>;
    /// The one shared instance of a class such as `Load`.
    fn singleton(&mut self, class: &'static str) -> Result<Self::Object, Self::Error>;
    fn list(&mut self, items: Vec<Self::Object>) -> Self::Object;
    fn text(&mut self, text: &str) -> Self::Object;
    fn integer(&mut self, value: i32) -> Self::Object;
    fn constant(&mut self, constant: &Constant) -> Self::Object;
}

/// Looks into a program's objects.
pub trait Reader {
    type Object;
    type Error;

    fn error(error: Box<CompileError>) -> Self::Error;
    fn is_none(&self, object: &Self::Object) -> bool;
    fn attribute(
        &mut self,
        node: &Self::Object,
        name: &'static str,
    ) -> Result<Option<Self::Object>, Self::Error>;
    /// Which of a family's classes the node is an instance of.
    fn classify(
        &mut self,
        node: &Self::Object,
        classes: &'static [NodeClass],
    ) -> Result<&'static str, Self::Error>;
    fn list(
        &mut self,
        list: &Self::Object,
        class: &str,
        field: &str,
    ) -> Result<Vec<Self::Object>, Self::Error>;
    fn text(&mut self, object: &Self::Object, type_name: &str) -> Result<Rc<str>, Self::Error>;
    fn integer(&mut self, object: &Self::Object) -> Result<i32, Self::Error>;
    fn constant(&mut self, object: &Self::Object) -> Result<Constant, Self::Error>;
}

pub(super) struct Export<'b, B> {
    pub builder: &'b mut B,
    stack: StackBudget,
}

impl<'b, B: Builder> Export<'b, B> {
    pub fn new(builder: &'b mut B) -> Self {
        Self {
            builder,
            stack: StackBudget::new(),
        }
    }
}

pub(super) struct Import<'a, 'r, R> {
    arena: &'a Arena,
    pub reader: &'r mut R,
    stack: StackBudget,
}

impl<'a, 'r, R: Reader> Import<'a, 'r, R> {
    pub fn new(arena: &'a Arena, reader: &'r mut R) -> Self {
        Self {
            arena,
            reader,
            stack: StackBudget::new(),
        }
    }

    fn refuse<T>(kind: ErrorKind, message: String) -> Result<T, R::Error> {
        Err(R::error(CompileError::unplaced(kind, message)))
    }

    pub fn record<T: Record<'a>>(
        &mut self,
        node: &R::Object,
        class: &str,
    ) -> Result<&'a T, R::Error> {
        let record = T::import_as(self, node, class)?;
        Ok(self.arena.node(record))
    }

    pub fn span(&mut self, node: &R::Object, family: &str) -> Result<Span, R::Error> {
        let line = i32::import_field(self, node, family, "lineno")?;
        let column = i32::import_field(self, node, family, "col_offset")?;
        let end_line = Option::import_field(self, node, family, "end_lineno")?;
        let end_column = Option::import_field(self, node, family, "end_col_offset")?;
        Ok(Span {
            line,
            column,
            end_line: end_line.unwrap_or(line),
            end_column: end_column.unwrap_or(column),
        })
    }
}

/// What a field can hold.
pub(super) trait Convert<'a>: Copy {
    const TYPE_NAME: &'static str;
    const QUANTITY: Quantity = Quantity::One;
    /// Whether `None` in its place counts as a value that was left out.
    const NONE_IS_ABSENT: bool = false;

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error>;
    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error>;

    fn import_field<R: Reader>(
        from: &mut Import<'a, '_, R>,
        node: &R::Object,
        class: &str,
        field: &'static str,
    ) -> Result<Self, R::Error> {
        match from.reader.attribute(node, field)? {
            None => Import::<R>::refuse(
                ErrorKind::Type,
                format!("required field \"{field}\" missing from {class}"),
            ),
            Some(value) if Self::NONE_IS_ABSENT && from.reader.is_none(&value) => {
                Import::<R>::refuse(
                    ErrorKind::Value,
                    format!("field '{field}' is required for {class}"),
                )
            }
            Some(value) => Self::import(from, &value),
        }
    }
}

impl<'a, T: Convert<'a>> Convert<'a> for &'a T {
    const TYPE_NAME: &'static str = T::TYPE_NAME;
    const NONE_IS_ABSENT: bool = T::NONE_IS_ABSENT;

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        T::export(self, to)
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        let node = T::import(from, object)?;
        Ok(from.arena.node(node))
    }
}

impl<'a, T: Convert<'a>> Convert<'a> for Option<T> {
    const TYPE_NAME: &'static str = T::TYPE_NAME;
    const QUANTITY: Quantity = Quantity::Optional;

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        match self {
            Some(value) => value.export(to),
            None => Ok(to.builder.constant(&Constant::None)),
        }
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        if from.reader.is_none(object) {
            return Ok(None);
        }
        T::import(from, object).map(Some)
    }

    fn import_field<R: Reader>(
        from: &mut Import<'a, '_, R>,
        node: &R::Object,
        _class: &str,
        field: &'static str,
    ) -> Result<Self, R::Error> {
        match from.reader.attribute(node, field)? {
            Some(value) => Self::import(from, &value),
            None => Ok(None),
        }
    }
}

impl<'a, T: Convert<'a>> Convert<'a> for &'a [T] {
    const TYPE_NAME: &'static str = T::TYPE_NAME;
    const QUANTITY: Quantity = match T::QUANTITY {
        Quantity::Optional => Quantity::ListOfOptional,
        _ => Quantity::List,
    };

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        let items = self
            .iter()
            .map(|item| item.export(to))
            .collect::<Result<_, _>>()?;
        Ok(to.builder.list(items))
    }

    fn import<R: Reader>(_: &mut Import<'a, '_, R>, _: &R::Object) -> Result<Self, R::Error> {
        unreachable!("a list is only ever a whole field")
    }

    fn import_field<R: Reader>(
        from: &mut Import<'a, '_, R>,
        node: &R::Object,
        class: &str,
        field: &'static str,
    ) -> Result<Self, R::Error> {
        let Some(list) = from.reader.attribute(node, field)? else {
            return Ok(&[]);
        };
        let mut items = Vec::new();
        for item in from.reader.list(&list, class, field)? {
            if T::NONE_IS_ABSENT && from.reader.is_none(&item) {
                let name = match T::TYPE_NAME {
                    "stmt" => "statement",
                    "expr" => "expression",
                    other => other,
                };
                return Import::<R>::refuse(
                    ErrorKind::Value,
                    format!("None disallowed in {name} list"),
                );
            }
            items.push(T::import(from, &item)?);
        }
        Ok(from.arena.list(&items))
    }
}

impl<'a> Convert<'a> for &'a str {
    const TYPE_NAME: &'static str = "identifier";
    const NONE_IS_ABSENT: bool = true;

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        Ok(to.builder.text(self))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        let text = from.reader.text(object, Self::TYPE_NAME)?;
        Ok(from.arena.text(&text))
    }
}

/// Text that is no name, and means nothing to the compiler.
#[derive(Clone, Copy, Debug)]
pub struct Remark<'a>(pub &'a str);

impl<'a> Convert<'a> for Remark<'a> {
    const TYPE_NAME: &'static str = "string";

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        Ok(to.builder.text(self.0))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        let text = from.reader.text(object, Self::TYPE_NAME)?;
        Ok(Self(from.arena.text(&text)))
    }
}

impl<'a> Convert<'a> for &'a Constant {
    const TYPE_NAME: &'static str = "constant";

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        Ok(to.builder.constant(self))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        Ok(from.arena.constant(from.reader.constant(object)?))
    }
}

impl<'a> Convert<'a> for i32 {
    const TYPE_NAME: &'static str = "int";

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        Ok(to.builder.integer(*self))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        from.reader.integer(object)
    }
}

impl<'a> Convert<'a> for bool {
    const TYPE_NAME: &'static str = "int";

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        Ok(to.builder.integer((*self).into()))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        Ok(from.reader.integer(object)? != 0)
    }
}

/// A set of fields, which one class has or several do.
pub(super) trait Record<'a>: Copy {
    const FIELDS: &'static [Field];

    fn export_as<B: Builder>(
        &self,
        to: &mut Export<B>,
        class: &'static str,
        span: Option<Span>,
    ) -> Result<B::Object, B::Error>;
    fn import_as<R: Reader>(
        from: &mut Import<'a, '_, R>,
        node: &R::Object,
        class: &str,
    ) -> Result<Self, R::Error>;
}

/// An enum with a variant for each class of a family.
pub(super) trait Family<'a>: Copy {
    const NAME: &'static str;
    const CLASSES: &'static [NodeClass];

    fn export_at<B: Builder>(
        &self,
        to: &mut Export<B>,
        span: Option<Span>,
    ) -> Result<B::Object, B::Error>;
    fn import_variant<R: Reader>(
        from: &mut Import<'a, '_, R>,
        node: &R::Object,
    ) -> Result<Self, R::Error>;
}

/// A statement, an expression, a pattern or a type parameter, and where it is.
#[derive(Clone, Copy, Debug)]
pub struct Node<Kind> {
    pub kind: Kind,
    pub span: Span,
}

// Every cycle among the types of node passes through here, so this is where the stack is checked.
impl<'a, Kind: Family<'a>> Convert<'a> for Node<Kind> {
    const TYPE_NAME: &'static str = Kind::NAME;
    const NONE_IS_ABSENT: bool = true;

    fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
        to.stack.check().map_err(B::error)?;
        self.kind.export_at(to, Some(self.span))
    }

    fn import<R: Reader>(
        from: &mut Import<'a, '_, R>,
        object: &R::Object,
    ) -> Result<Self, R::Error> {
        from.stack.check().map_err(R::error)?;
        let span = from.span(object, Kind::NAME)?;
        Ok(Self {
            kind: Kind::import_variant(from, object)?,
            span,
        })
    }
}
