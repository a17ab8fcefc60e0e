//! The scopes as the module `symtable` shows them, with CPython's numbers.

use indexmap::IndexMap;

use super::table::{Binding, Scope, ScopeKind, Symbol, Usage};
use crate::error::Result;
use crate::options::CompileFlags;
use crate::tree::{Arena, Root};

#[derive(Clone, Copy)]
pub enum TableKind {
    Function,
    Class,
    Module,
    Annotation,
    TypeAlias,
    TypeParameters,
    TypeVariable,
}

/// Where a name's variable is. It goes in a name's flags, above [`SCOPE_SHIFT`].
enum Home {
    Local = 1,
    DeclaredGlobal,
    ImpliedGlobal,
    Free,
    Cell,
}

const SCOPE_SHIFT: u32 = 12;
const GLOBAL: u32 = 0x1;
const PARAMETER: u32 = 0x4;
const READ: u32 = 0x10;
const FLAGS: [(Usage, u32); 9] = [
    (Usage::GLOBAL, GLOBAL),
    (Usage::BOUND, 0x2),
    (Usage::PARAMETER, PARAMETER),
    (Usage::NONLOCAL, 0x8),
    (Usage::READ, READ),
    (Usage::IMPORTED, 0x80),
    (Usage::ANNOTATED, 0x100),
    (Usage::ITERATION, 0x200),
    (Usage::TYPE_PARAM, 0x400),
];
/// A class has a name of its own, and passes a variable of that name on to its methods.
const FREE_IN_METHODS: u32 = 0x40;

pub struct Table<'a> {
    pub kind: TableKind,
    pub name: &'a str,
    pub line: i32,
    /// The index of the table that it is in, which comes earlier.
    pub parent: Option<usize>,
    /// Each name, with its flags.
    pub symbols: IndexMap<&'a str, u32>,
}

/// The module's table comes first.
pub fn symbol_tables<'a>(arena: &'a Arena, root: &Root<'a>) -> Result<Vec<Table<'a>>> {
    let scopes = super::analyze(arena, root, CompileFlags::empty(), &mut Vec::new())?;
    let mut tables: Vec<Table> = Vec::new();
    // For each scope, the table that has its names.
    let mut homes: Vec<usize> = Vec::new();
    for scope in &scopes.all {
        let parent = scope.parent.map(|parent| homes[parent.0]);
        if let Some(parent) = parent
            && (scope.kind == ScopeKind::Comprehension || scope.is_unevaluated)
        {
            if !scope.is_unevaluated {
                add_symbols(&mut tables[parent], scope);
            }
            homes.push(parent);
            continue;
        }

        // CPython has a table for the annotations of every function, even if there are none.
        if scope.kind == ScopeKind::Function
            && !scope.is_annotated
            && !scopes.annotations_are_text()
        {
            let symbols = IndexMap::from([(".format", PARAMETER | READ | flag_of(Home::Local))]);
            tables.push(Table {
                kind: TableKind::Annotation,
                name: "__annotate__",
                line: scope.title.line,
                parent,
                symbols,
            });
        }
        let mut table = Table {
            kind: table_kind(scope),
            name: scope.title.name,
            line: scope.title.line,
            parent,
            symbols: IndexMap::new(),
        };
        add_symbols(&mut table, scope);
        homes.push(tables.len());
        tables.push(table);
    }

    // A declaration anywhere makes a name the module's.
    for scope in &scopes.all {
        for (&name, symbol) in &scope.symbols {
            if symbol.usage.contains(Usage::GLOBAL) {
                let flags = tables[0].symbols.entry(name).or_default();
                *flags = *flags & ((1 << SCOPE_SHIFT) - 1) | GLOBAL | flag_of(Home::DeclaredGlobal);
            }
        }
    }
    Ok(tables)
}

fn flag_of(home: Home) -> u32 {
    (home as u32) << SCOPE_SHIFT
}

fn table_kind(scope: &Scope) -> TableKind {
    match scope.kind {
        ScopeKind::Module => TableKind::Module,
        ScopeKind::Class => TableKind::Class,
        ScopeKind::Annotations => TableKind::Annotation,
        ScopeKind::TypeParams => TableKind::TypeParameters,
        ScopeKind::LazyValue if scope.is_alias => TableKind::TypeAlias,
        ScopeKind::LazyValue => TableKind::TypeVariable,
        _ => TableKind::Function,
    }
}

fn add_symbols<'a>(table: &mut Table<'a>, scope: &Scope<'a>) {
    for (&name, symbol) in &scope.symbols {
        let mut flags = flag_of(home_of(symbol));
        for (usage, flag) in FLAGS {
            if symbol.usage.contains(usage) {
                flags |= flag;
            }
        }
        if symbol.binding == Binding::Namespace && scope.free.contains(name) {
            flags |= FREE_IN_METHODS;
        }
        table.symbols.entry(name).or_insert(flags);
    }
    for &name in &scope.free {
        table.symbols.entry(name).or_insert(flag_of(Home::Free));
    }
}

fn home_of(symbol: &Symbol) -> Home {
    let is_assigned = symbol.usage.intersects(Usage::BOUND | Usage::IMPORTED);
    match symbol.binding {
        _ if symbol.usage.contains(Usage::GLOBAL) => Home::DeclaredGlobal,
        Binding::Variable(_) if symbol.usage.contains(Usage::CAPTURED) => Home::Cell,
        Binding::Variable(_) => Home::Local,
        Binding::Namespace if is_assigned => Home::Local,
        Binding::Free | Binding::ClassOrFree => Home::Free,
        Binding::Global | Binding::Namespace | Binding::ClassOrGlobal => Home::ImpliedGlobal,
    }
}
