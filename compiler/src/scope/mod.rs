//! Which variable each name means.
//!
//! A list, set or dict comprehension is a scope but not a function: its variables get registers of
//! their own in the frame of its *host*, the nearest scope that has a frame.

mod collect;
mod resolve;

use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashMap};
use ruff_python_ast::Mod;
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::source::Source;
use crate::{Options, SyntaxError};

type IndexMap<K, V> = indexmap::IndexMap<K, V, DefaultHashBuilder>;
pub(crate) type IndexSet<T> = indexmap::IndexSet<T, DefaultHashBuilder>;

/// The cell through which methods see their class.
pub(crate) const CLASS_CELL: &str = "__class__";
/// The cell through which annotations see their class's namespace.
pub(crate) const NAMESPACE_CELL: &str = "__classdict__";
/// The set of those annotations of a class or module that control has reached.
pub(crate) const REACHED_ANNOTATIONS: &str = "__conditional_annotations__";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ScopeKind {
    Module,
    Class,
    Function,
    Lambda,
    Generator,
    Comprehension,
    Annotations,
    TypeParams,
    /// A type alias's value, or a type parameter's bound or default.
    LazyValue,
}

impl ScopeKind {
    /// Whether variables live in registers rather than in a mapping.
    pub fn is_function(self) -> bool {
        !matches!(self, Self::Module | Self::Class)
    }

    fn is_annotation(self) -> bool {
        matches!(self, Self::Annotations | Self::TypeParams | Self::LazyValue)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Usage: u16 {
        const READ = 1;
        const BOUND = 2;
        const PARAMETER = 4;
        const GLOBAL = 8;
        const NONLOCAL = 0x10;
        const ANNOTATED = 0x20;
        const ITERATION = 0x40;
        /// Assigned by `:=`, so it may change in the middle of an expression.
        const WALRUS = 0x80;
        /// An inner function uses it.
        const CAPTURED = 0x100;
        const TYPE_PARAM = 0x200;
        /// Unlike an assignment, an import may come before a `global` statement.
        const IMPORTED = 0x400;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    /// A register, or a cell in one, that belongs to this scope of the same frame.
    Variable(ScopeId),
    Free,
    Global,
    /// The frame's namespace, then globals.
    #[default]
    Namespace,
    /// The enclosing class's namespace, then a free variable.
    ClassOrFree,
    /// The enclosing class's namespace, then globals.
    ClassOrGlobal,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Symbol {
    pub usage: Usage,
    pub binding: Binding,
    /// Its `global` or `nonlocal` statement.
    declaration: TextRange,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub host: ScopeId,
    /// Parameters come first, in register order.
    pub symbols: IndexMap<Rc<str>, Symbol>,
    /// The comprehensions that this scope hosts.
    pub guests: Vec<ScopeId>,
    pub free: IndexSet<Rc<str>>,
    /// Those of a class's implicit cells that an inner function uses.
    pub class_cells: IndexSet<Rc<str>>,
    /// The names that a class's methods store on `self`.
    pub self_attributes: IndexSet<Rc<str>>,
    /// The class name that mangles private names here.
    pub private: Option<Rc<str>>,
    pub yields: bool,
    pub is_async: bool,
}

pub(crate) struct Scopes {
    all: Vec<Scope>,
    by_node: HashMap<(TextRange, ScopeKind), ScopeId>,
}

impl Scopes {
    pub const MODULE: ScopeId = ScopeId(0);
    /// Stands for the module as a syntax node. Its own range may be that of its one class too.
    pub const MODULE_BODY: TextRange = TextRange::new(TextSize::new(0), TextSize::new(0));

    /// The scope of this kind that a syntax node opens.
    pub fn of(&self, node: impl Ranged, kind: ScopeKind) -> Option<ScopeId> {
        self.by_node.get(&(node.range(), kind)).copied()
    }
}

impl std::ops::Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.all[id.0]
    }
}

impl Scope {
    /// `__name` in class `C` means `_C__name`.
    pub fn mangle(&self, name: &str) -> Rc<str> {
        let class = self
            .private
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches('_');
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        if is_private && !class.is_empty() {
            format!("_{class}{name}").into()
        } else {
            name.into()
        }
    }
}

pub(crate) fn analyze(
    source: &Source,
    tree: &Mod,
    options: &Options,
) -> Result<Scopes, SyntaxError> {
    let mut scopes = collect::collect(source, tree, options)?;
    resolve::resolve(source, &mut scopes)?;
    Ok(scopes)
}
