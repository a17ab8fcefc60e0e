//! The order in which a class's bases are searched.

use super::Class;
use crate::heap::Ref;
use crate::runtime::PyResult;

impl Class {
    /// The C3 order of everything that these bases inherit from.
    pub(crate) fn linearize(bases: &[Ref<Self>]) -> PyResult<Vec<Ref<Self>>> {
        if let [only] = bases {
            return Ok(only.mro().into());
        }
        let mut lists: Vec<&[Ref<Self>]> = bases.iter().map(|base| base.mro()).collect();
        lists.push(bases);

        let mut order = Vec::new();
        loop {
            lists.retain(|list| !list.is_empty());
            if lists.is_empty() {
                return Ok(order);
            }
            let is_ready = |head: &&Ref<Self>| {
                let mut later = lists.iter().flat_map(|list| &list[1..]);
                !later.any(|class| class.is(head))
            };
            let Some(next) = lists.iter().map(|list| &list[0]).find(is_ready) else {
                let names = distinct_head_names(&lists).join(", ");
                crate::raise!(
                    TypeError,
                    "Cannot create a consistent method resolution order (MRO) for bases {names}"
                );
            };
            order.push(next.clone());
            for list in lists.iter_mut().filter(|list| list[0].is(next)) {
                *list = &list[1..];
            }
        }
    }
}

fn distinct_head_names(lists: &[&[Ref<Class>]]) -> Vec<String> {
    let mut heads: Vec<&Ref<Class>> = Vec::new();
    for list in lists {
        if !heads.iter().any(|head| head.is(&list[0])) {
            heads.push(&list[0]);
        }
    }
    heads.iter().map(|head| head.name()).collect()
}
