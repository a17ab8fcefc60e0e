//! The scopes of a tree, and the names in each.

use hashbrown::{DefaultHashBuilder, HashMap};

use crate::options::CompileFlags;
use crate::span::Span;
use crate::tree::{Arena, Expr, TypeParam};

type IndexMap<K, V> = indexmap::IndexMap<K, V, DefaultHashBuilder>;
pub(crate) type IndexSet<T> = indexmap::IndexSet<T, DefaultHashBuilder>;

/// The cell through which methods see their class.
pub(crate) const CLASS_CELL: &str = "__class__";
/// The cell through which annotations see their class's namespace.
pub(crate) const NAMESPACE_CELL: &str = "__classdict__";
/// The tuple of a generic definition's type parameters. No name in source starts with a period.
pub(crate) const TYPE_PARAMS: &str = ".type_params";
/// The parameter of a function that evaluates annotations. Python code sees it without the period.
pub(crate) const FORMAT_PARAMETER: &str = ".format";
/// The set of those annotations of a class or module that control has reached.
pub(crate) const REACHED_ANNOTATIONS: &str = "__conditional_annotations__";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(pub(super) usize);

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
    pub fn is_comprehension(self) -> bool {
        matches!(self, Self::Comprehension | Self::Generator)
    }

    /// Whether variables live in registers rather than in a mapping.
    pub fn is_function(self) -> bool {
        !matches!(self, Self::Module | Self::Class)
    }

    pub fn is_annotation(self) -> bool {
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
    pub(super) declaration: Span,
}

/// A node is known by its address in the arena.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

impl NodeId {
    pub fn of<T>(node: &T) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

/// An annotated variable of a class or a module.
#[derive(Clone, Copy)]
pub(crate) struct Annotated<'a> {
    pub name: &'a str,
    pub annotation: Expr<'a>,
    /// Whether control may not reach it, so that [`REACHED_ANNOTATIONS`] must say.
    pub is_conditional: bool,
}

/// The class whose name mangles private names.
#[derive(Clone, Copy)]
pub(super) struct Private<'a> {
    pub class: &'a str,
    /// In the header of a generic class, only its type parameters are mangled.
    pub only: Option<&'a [TypeParam<'a>]>,
}

/// How `symtable` presents a scope.
#[derive(Clone, Copy)]
pub(crate) struct Title<'a> {
    pub name: &'a str,
    pub line: i32,
}

impl<'a> Title<'a> {
    pub fn new(name: &'a str, span: Span) -> Self {
        let line = span.line;
        Self { name, line }
    }
}

pub(crate) struct Scope<'a> {
    pub kind: ScopeKind,
    pub title: Title<'a>,
    pub parent: Option<ScopeId>,
    pub host: ScopeId,
    /// Parameters come first, in register order.
    pub symbols: IndexMap<&'a str, Symbol>,
    /// The comprehensions that this scope hosts.
    pub guests: Vec<ScopeId>,
    pub free: IndexSet<&'a str>,
    /// Those of a class's implicit cells that an inner function uses.
    pub class_cells: IndexSet<&'a str>,
    /// The names that a class's methods store on `self`, as written.
    pub self_attributes: IndexSet<&'a str>,
    /// By their assignments.
    pub annotated: IndexMap<NodeId, Annotated<'a>>,
    /// The scope in which those are evaluated.
    pub annotations: Option<ScopeId>,
    pub(super) private: Option<Private<'a>>,
    /// It is the value of a type alias.
    pub(super) is_alias: bool,
    /// It is a function that has a scope for its annotations.
    pub(super) is_annotated: bool,
    pub yields: bool,
    pub is_async: bool,
    /// It is in an annotation that is checked but never compiled.
    pub(super) is_unevaluated: bool,
}

pub(crate) struct Scopes<'a> {
    arena: &'a Arena,
    /// With those that `from __future__` imports turn on.
    pub flags: CompileFlags,
    pub(super) all: Vec<Scope<'a>>,
    pub(super) by_node: HashMap<(NodeId, ScopeKind), ScopeId>,
}

impl<'a> Scopes<'a> {
    pub const MODULE: ScopeId = ScopeId(0);

    pub(super) fn new(arena: &'a Arena, flags: CompileFlags) -> Self {
        let mut scopes = Self {
            arena,
            flags,
            all: Vec::new(),
            by_node: HashMap::new(),
        };
        let title = Title {
            name: "top",
            line: 0,
        };
        scopes.add(ScopeKind::Module, title, None);
        scopes
    }

    pub(super) fn add(
        &mut self,
        kind: ScopeKind,
        title: Title<'a>,
        parent: Option<ScopeId>,
    ) -> ScopeId {
        let id = ScopeId(self.all.len());
        let host = match parent {
            Some(parent) if kind == ScopeKind::Comprehension => self[parent].host,
            _ => id,
        };
        if host != id {
            self[host].guests.push(id);
        }
        self.all.push(Scope {
            kind,
            title,
            parent,
            host,
            symbols: Default::default(),
            guests: Vec::new(),
            free: Default::default(),
            class_cells: Default::default(),
            self_attributes: Default::default(),
            annotated: Default::default(),
            annotations: None,
            private: parent.and_then(|parent| self[parent].private),
            is_alias: false,
            is_annotated: false,
            yields: false,
            is_async: false,
            is_unevaluated: parent.is_some_and(|parent| self[parent].is_unevaluated),
        });
        id
    }

    /// The scope of this kind that a node opens.
    pub fn of<T>(&self, node: &T, kind: ScopeKind) -> ScopeId {
        self.by_node[&(NodeId::of(node), kind)]
    }

    /// From the innermost to the module.
    pub fn enclosing(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(self[id].parent, |&id| self[id].parent)
    }

    pub fn annotations_are_text(&self) -> bool {
        self.flags.contains(CompileFlags::FUTURE_ANNOTATIONS)
    }

    /// `__name` in class `C` means `_C__name`.
    pub fn mangle(&self, id: ScopeId, name: &'a str) -> &'a str {
        let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        let Some(private) = self[id].private.filter(|_| is_private) else {
            return name;
        };
        let class = private.class.trim_start_matches('_');
        let is_exempt = private
            .only
            .is_some_and(|params| params.iter().all(|param| param.name() != name));
        if class.is_empty() || is_exempt {
            name
        } else {
            self.arena.text(&format!("_{class}{name}"))
        }
    }
}

impl<'a> std::ops::Index<ScopeId> for Scopes<'a> {
    type Output = Scope<'a>;

    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes<'_> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Self::Output {
        &mut self.all[id.0]
    }
}
