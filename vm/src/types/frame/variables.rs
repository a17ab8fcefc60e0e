//! A frame's variables by name.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    unit: &'a Unit,
    registers: &'a [Slot],
    free_cells: &'a [Value],
}

/// One variable, which is in a register or in a cell.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    place: Place<'a>,
    /// It is an inlined comprehension's, and so has a name only while it is bound.
    is_hidden: bool,
}

enum Place<'a> {
    Register(&'a Slot),
    Cell(Ref<CellObject>),
}

impl Variable<'_> {
    fn slot(&self) -> &Slot {
        match &self.place {
            Place::Register(slot) => slot,
            Place::Cell(cell) => &cell.0,
        }
    }

    pub fn get(&self) -> Option<Value> {
        self.slot().filled()
    }

    pub fn set(&self, value: Value) {
        self.slot().set(value);
    }
}

impl<'a> Variables<'a> {
    pub fn new(unit: &'a Unit, registers: &'a [Slot], free_cells: &'a [Value]) -> Self {
        Self {
            unit,
            registers,
            // The free variables of a class body are not among its names.
            free_cells: if unit.is_function() { free_cells } else { &[] },
        }
    }

    /// Those of comprehensions come last, since they shadow the others.
    fn iter(self) -> impl Iterator<Item = Variable<'a>> {
        let body = self.unit.code.body();
        let own = move |is_hidden: bool| {
            let all = body.locals.iter().zip(self.registers);
            let chosen = all.filter(move |(local, _)| local.is_hidden == is_hidden);
            chosen.map(move |(local, register)| Variable {
                name: &local.name,
                place: match register.to_ref() {
                    Some(cell) if local.is_cell => Place::Cell(cell),
                    _ => Place::Register(register),
                },
                is_hidden,
            })
        };
        let free = body
            .free_names
            .iter()
            .zip(self.free_cells)
            .filter_map(|(name, cell)| {
                Some(Variable {
                    name,
                    place: Place::Cell(cell.to_ref()?),
                    is_hidden: false,
                })
            });
        let named = own(false)
            .chain(free)
            .filter(move |_| self.unit.is_function());
        named.chain(own(true))
    }

    /// The variable that the name means at this point, whether or not it is bound.
    pub(super) fn find(self, name: &Text) -> Option<Variable<'a>> {
        let visible = self
            .iter()
            .filter(|variable| !variable.is_hidden || variable.get().is_some());
        visible.filter(|variable| name == variable.name).last()
    }

    pub(super) fn names(self) -> Vec<OwnedName> {
        self.iter()
            .map(|variable| Str::interned(variable.name))
            .collect()
    }

    pub fn is_in_comprehension(self) -> bool {
        self.iter()
            .any(|variable| variable.is_hidden && variable.get().is_some())
    }

    /// Adds those that are bound.
    pub fn add_to(self, thread: &mut Thread, dict: &Dict) {
        for variable in self.iter() {
            if let Some(value) = variable.get() {
                dict.set_str(thread, &Str::interned(variable.name), value);
            }
        }
    }
}
