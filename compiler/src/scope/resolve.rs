//! Binds each name to the scope that owns it, and threads captured variables through closures.

use super::table::{
    Binding, CLASS_CELL, NAMESPACE_CELL, REACHED_ANNOTATIONS, ScopeId, ScopeKind, Scopes, Symbol,
    Usage,
};
use crate::error::{CompileError, Result, Stage};

pub(super) fn resolve(scopes: &mut Scopes) -> Result {
    for id in (0..scopes.all.len()).map(ScopeId) {
        if scopes[id].is_unevaluated {
            continue;
        }
        for index in 0..scopes[id].symbols.len() {
            let (&name, &symbol) = scopes[id]
                .symbols
                .get_index(index)
                .expect("the index is in range");
            if symbol.usage.contains(Usage::NONLOCAL) {
                check_nonlocal(scopes, id, name, symbol)?;
            }
            scopes[id].symbols[index].binding = bind(scopes, id, name, symbol.usage);
        }
    }
    // CPython orders free variables by name, and closures built by hand rely on it.
    for scope in &mut scopes.all {
        scope.free.sort();
    }
    Ok(())
}

fn check_nonlocal(scopes: &Scopes, id: ScopeId, name: &str, symbol: Symbol) -> Result {
    let is_type_param = |owner: ScopeId| {
        scopes[owner]
            .symbols
            .get(name)
            .is_some_and(|symbol| symbol.usage.contains(Usage::TYPE_PARAM))
    };
    let message = match enclosing_owner(scopes, id, name) {
        _ if symbol.usage.contains(Usage::GLOBAL) => {
            format!("name '{name}' is nonlocal and global")
        }
        _ if id == Scopes::MODULE => "nonlocal declaration not allowed at module level".into(),
        None => format!("no binding for nonlocal '{name}' found"),
        Some(owner) if is_type_param(owner) => {
            format!("nonlocal binding not allowed for type parameter '{name}'")
        }
        Some(_) => return Ok(()),
    };
    Err(CompileError::syntax(
        Stage::Analysis,
        symbol.declaration,
        message,
    ))
}

fn bind<'a>(scopes: &mut Scopes<'a>, id: ScopeId, name: &'a str, usage: Usage) -> Binding {
    let kind = scopes[id].kind;
    if usage.contains(Usage::GLOBAL) {
        return Binding::Global;
    } else if owns(usage) {
        return if kind.is_function() {
            Binding::Variable(id)
        } else {
            Binding::Namespace
        };
    }
    let class =
        visible_class(scopes, id).filter(|_| !is_class_cell(name) && !name.starts_with('.'));
    if let Some(class) = class {
        capture(scopes, id, class, NAMESPACE_CELL);
        match scopes[class].symbols.get(name).map(|symbol| symbol.usage) {
            Some(usage) if usage.contains(Usage::GLOBAL) => return Binding::Global,
            Some(usage) if owns(usage) => return Binding::ClassOrGlobal,
            _ => {}
        }
    }
    let host = scopes[id].host;
    match enclosing_owner(scopes, id, name) {
        Some(owner) if scopes[owner].host == host && scopes[owner].kind.is_function() => {
            Binding::Variable(owner)
        }
        Some(owner) if owner != host => {
            capture(scopes, id, owner, name);
            if class.is_some() || kind == ScopeKind::Class {
                Binding::ClassOrFree
            } else {
                Binding::Free
            }
        }
        _ if class.is_some() => Binding::ClassOrGlobal,
        _ if !kind.is_function() || scopes[host].kind == ScopeKind::Module => Binding::Namespace,
        _ => Binding::Global,
    }
}

fn owns(usage: Usage) -> bool {
    usage.intersects(Usage::BOUND | Usage::IMPORTED | Usage::PARAMETER)
        && !usage.intersects(Usage::GLOBAL | Usage::NONLOCAL)
}

fn is_class_cell(name: &str) -> bool {
    [CLASS_CELL, NAMESPACE_CELL, REACHED_ANNOTATIONS].contains(&name)
}

/// Unlike a method, an annotation sees the names of the class directly around it.
fn visible_class(scopes: &Scopes, mut id: ScopeId) -> Option<ScopeId> {
    while scopes[id].kind.is_annotation() {
        id = scopes[id].parent?;
        if scopes[id].kind == ScopeKind::Class {
            return Some(id);
        }
    }
    None
}

fn enclosing_owner(scopes: &Scopes, mut id: ScopeId, name: &str) -> Option<ScopeId> {
    loop {
        id = scopes[id].parent?;
        let usage = scopes[id]
            .symbols
            .get(name)
            .map(|symbol| symbol.usage)
            .unwrap_or_default();
        match scopes[id].kind {
            ScopeKind::Class if is_class_cell(name) => return Some(id),
            ScopeKind::Class | ScopeKind::Module => {}
            _ if usage.contains(Usage::GLOBAL) => return None,
            _ if owns(usage) => return Some(id),
            _ => {}
        }
    }
}

/// Puts `owner`'s variable in a cell, and in the closure of every function from there to `user`.
fn capture<'a>(scopes: &mut Scopes<'a>, user: ScopeId, owner: ScopeId, name: &'a str) {
    if scopes[owner].kind == ScopeKind::Class {
        scopes[owner].class_cells.insert(name);
    } else {
        scopes[owner].symbols[name].usage |= Usage::CAPTURED;
    }
    let mut function = scopes[user].host;
    while function != scopes[owner].host {
        scopes[function].free.insert(name);
        let parent = scopes[function]
            .parent
            .expect("the owner encloses the user");
        function = scopes[parent].host;
    }
}
