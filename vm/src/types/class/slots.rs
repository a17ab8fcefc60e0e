//! What `__slots__` says of a class's instances.

#![forbid(unsafe_code)]

use crate::prelude::*;

/// What instances have that those of the bases do not.
pub(super) struct Additions {
    /// Sorted, so that classes with the same slots have the same layout.
    pub members: Vec<OwnedName>,
    pub dict: bool,
    pub weak_references: bool,
}

impl Additions {
    /// `base` is the one that gives the layout.
    pub fn of(
        thread: &mut Thread,
        class_name: &Text,
        base: &Obj<Class>,
        bases: &[Ref<Class>],
        namespace: &Dict,
    ) -> PyResult<Self> {
        // In CPython, these keep their items where slots would go.
        let is_sized_by_items = base.has_payload::<Int>()
            || base.has_payload::<Bytes>()
            || base.has_payload::<Tuple>()
            || base.has_payload::<Class>();
        let mut additions = Self {
            members: Vec::new(),
            dict: !bases.iter().any(|base| base.has_dict),
            weak_references: !is_sized_by_items
                && !bases.iter().any(|base| base.allows_weak_references),
        };
        let Some(declared) = namespace.get_str(thread, intern!("__slots__")) else {
            return Ok(additions);
        };
        let declared = if declared.is_a::<Str>() {
            vec![declared]
        } else {
            protocol::collect(thread, &declared)?
        };
        if is_sized_by_items && !declared.is_empty() {
            let base = base.name();
            raise!(
                TypeError,
                "nonempty __slots__ not supported for subtype of '{base}'"
            );
        }

        let mut has_dict = base.has_dict;
        let mut has_weak_references = base.allows_weak_references;
        for name in &declared {
            let name = &*checked_name(name)?;
            if name.is(intern!("__dict__")) {
                claim(&mut has_dict, name)?;
            } else if name.is(intern!("__weakref__")) {
                claim(&mut has_weak_references, name)?;
            } else {
                let name = mangled(class_name, name);
                check_unshadowed(thread, namespace, &name)?;
                additions.members.push(name);
            }
        }
        additions
            .members
            .sort_by(|a, b| a.as_bytes().cmp(b.as_bytes()));
        additions.dict &= has_dict;
        additions.weak_references &= has_weak_references;
        Ok(additions)
    }
}

fn checked_name(name: &Value) -> PyResult<OwnedName> {
    match name.downcast::<Str>() {
        Some(name) if name.isidentifier() => Ok(Str::intern_object(name)),
        Some(_) => raise!(TypeError, "__slots__ must be identifiers"),
        None => {
            let class = name.type_name();
            raise!(TypeError, "__slots__ items must be strings, not '{class}'")
        }
    }
}

fn claim(is_taken: &mut bool, name: Name) -> PyResult<()> {
    if std::mem::replace(is_taken, true) {
        raise!(TypeError, "{name} slot disallowed: we already got one");
    }
    Ok(())
}

/// A private name, as the compiler rewrites it inside the class.
fn mangled(class_name: &Text, name: Name) -> OwnedName {
    let stem = class_name.trim_start_matches(|character| character == '_');
    if stem.is_empty() || !name.starts_with("__") || name.ends_with("__") {
        return name.to_owned();
    }
    Str::interned(&text!("_{stem}{name}"))
}

fn check_unshadowed(thread: &Thread, namespace: &Dict, name: Name) -> PyResult<()> {
    // The compiler puts these in the namespace, and they are taken out again.
    let is_temporary = matches!(
        name.as_bytes(),
        b"__qualname__" | b"__classcell__" | b"__classdictcell__"
    );
    if !is_temporary && namespace.get_str(thread, name).is_some() {
        raise!(
            ValueError,
            "'{name}' in __slots__ conflicts with class variable"
        );
    }
    Ok(())
}
