//! A map from variables to values, whose copies share whatever neither has changed.
//!
//! It is a trie on the variables' numbers, a few bits to a level. A change copies the nodes on its way down,
//! but for those that no other map has. Nodes are objects, so that the collector sees what they share.

use minipy_vm::prelude::*;

use super::Variable;

const LEVEL_BITS: u32 = 5;

#[derive(Clone, Default)]
struct Map {
    /// A bit for each of the branches that has an entry.
    present: u32,
    /// In the order of their bits.
    entries: Vec<Entry>,
}

traverse!(Map, [entries]);

/// A variable and its value, or no variable and the [`Node`] that tells several apart.
#[derive(Clone)]
struct Entry {
    variable: Option<Ref<Variable>>,
    value: Value,
}

traverse!(Entry, [variable, value]);

#[derive(Default)]
pub struct Node(Guarded<Map>);

class!(Node, "hamt_bitmap_node", [0]);

/// The bit for a variable's branch at this depth.
#[inline]
fn branch(variable: &Variable, depth: u32) -> u32 {
    1 << ((variable.number >> (depth * LEVEL_BITS)) % u64::from(u32::BITS))
}

impl Map {
    /// Where the branch's entry is, or else where it would go.
    #[inline]
    fn position(&self, branch: u32) -> Result<usize, usize> {
        let position = (self.present & (branch - 1)).count_ones() as usize;
        if self.present & branch != 0 {
            Ok(position)
        } else {
            Err(position)
        }
    }
}

impl Node {
    #[inline]
    pub fn get<'a>(&'a self, thread: &'a Thread, variable: &Obj<Variable>) -> Option<&'a Value> {
        let mut map = self.0.get(thread);
        let mut depth = 0;
        loop {
            let entry = &map.entries[map.position(branch(variable, depth)).ok()?];
            match &entry.variable {
                Some(found) => return found.is(variable).then_some(&entry.value),
                None => map = entry.value.downcast::<Self>()?.0.get(thread),
            }
            depth += 1;
        }
    }

    /// Another map with the same contents.
    pub fn copy(&self, thread: &Thread) -> Self {
        Self(Guarded::new(self.0.get(thread).clone()))
    }

    /// Sets the variable, or removes it if there is no value, and gives the value that it had.
    pub fn update(
        &self,
        thread: &mut Thread,
        variable: &Obj<Variable>,
        value: Option<Value>,
    ) -> Option<Value> {
        self.update_at(thread, variable, value, 0)
    }

    fn update_at(
        &self,
        thread: &mut Thread,
        variable: &Obj<Variable>,
        value: Option<Value>,
        depth: u32,
    ) -> Option<Value> {
        let branch = branch(variable, depth);
        let map = self.0.get_mut(thread);
        let position = match map.position(branch) {
            Ok(position) => position,
            Err(position) => {
                map.entries.insert(
                    position,
                    Entry {
                        variable: Some(variable.to_ref()),
                        value: value?,
                    },
                );
                map.present |= branch;
                return None;
            }
        };

        let entry = &mut map.entries[position];
        let old = match (
            entry.variable.as_ref().map(|found| found.is(variable)),
            value,
        ) {
            (Some(true), Some(value)) => return Some(std::mem::replace(&mut entry.value, value)),
            (Some(true), None) => Some(entry.value.clone()),
            (Some(false), None) => return None,
            (_, value) => {
                let child = self.own_child(thread, position, depth);
                let old = child.update_at(thread, variable, value, depth + 1);
                if child.0.get(thread).present != 0 {
                    return old;
                }
                old
            }
        };

        let map = self.0.get_mut(thread);
        map.entries.remove(position);
        map.present &= !branch;
        old
    }

    /// Makes the entry a node that no other map has.
    fn own_child(&self, thread: &mut Thread, position: usize, depth: u32) -> Ref<Self> {
        let entry = &self.0.get(thread).entries[position];
        let map = match (&entry.variable, entry.value.downcast::<Self>()) {
            (Some(variable), _) => Map {
                present: branch(variable, depth + 1),
                entries: vec![entry.clone()],
            },
            (None, Some(child)) if entry.value.reference_count() == Some(1) => {
                return child.to_ref();
            }
            (None, Some(child)) => child.0.get(thread).clone(),
            (None, None) => unreachable!("an entry has a variable or a node"),
        };
        let child = Ref::new(Self(Guarded::new(map)));
        self.0.get_mut(thread).entries[position] = Entry {
            variable: None,
            value: child.to_value(),
        };
        child
    }

    pub fn collect_items(&self, thread: &Thread, items: &mut Vec<(Ref<Variable>, Value)>) {
        for entry in &self.0.get(thread).entries {
            if let Some(variable) = &entry.variable {
                items.push((variable.clone(), entry.value.clone()));
            } else if let Some(child) = entry.value.downcast::<Self>() {
                child.collect_items(thread, items);
            }
        }
    }
}
