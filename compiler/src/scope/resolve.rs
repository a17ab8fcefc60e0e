//! Binds each name to the scope that owns it, and threads captured variables through closures.

use std::rc::Rc;

use super::{
    Binding, CLASS_CELL, NAMESPACE_CELL, REACHED_ANNOTATIONS, ScopeId, ScopeKind, Scopes, Usage,
};
use crate::SyntaxError;
use crate::source::Source;

pub(super) fn resolve(source: &Source, scopes: &mut Scopes) -> Result<(), SyntaxError> {
    for id in (0..scopes.all.len()).map(ScopeId) {
        for index in 0..scopes[id].symbols.len() {
            let (name, symbol) = scopes[id]
                .symbols
                .get_index(index)
                .expect("the index is in range");
            let (name, symbol) = (name.clone(), *symbol);
            if symbol.usage.contains(Usage::NONLOCAL) {
                let owner = enclosing_owner(scopes, id, &name);
                let usage = owner
                    .and_then(|owner| scopes[owner].symbols.get(&name))
                    .map(|symbol| symbol.usage);
                if owner.is_none() {
                    return Err(source.error(
                        symbol.declaration,
                        format!("no binding for nonlocal '{name}' found"),
                    ));
                } else if usage.is_some_and(|usage| usage.contains(Usage::TYPE_PARAM)) {
                    let message =
                        format!("nonlocal binding not allowed for type parameter '{name}'");
                    return Err(source.error(symbol.declaration, message));
                }
            }
            scopes[id].symbols[index].binding = bind(scopes, id, &name, symbol.usage);
        }
    }
    // CPython orders free variables by name, and closures built by hand rely on it.
    scopes.all.iter_mut().for_each(|scope| scope.free.sort());
    Ok(())
}

fn bind(scopes: &mut Scopes, id: ScopeId, name: &Rc<str>, usage: Usage) -> Binding {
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
        capture(scopes, id, class, &NAMESPACE_CELL.into());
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
fn capture(scopes: &mut Scopes, user: ScopeId, owner: ScopeId, name: &Rc<str>) {
    if scopes[owner].kind == ScopeKind::Class {
        scopes[owner].class_cells.insert(name.clone());
    } else {
        scopes[owner].symbols[name].usage |= Usage::CAPTURED;
    }
    let mut function = scopes[user].host;
    while function != scopes[owner].host {
        scopes[function].free.insert(name.clone());
        function = scopes[scopes[function]
            .parent
            .expect("the owner encloses the user")]
        .host;
    }
}
