//! The objects that a pickle has asked to have remembered, by number.

use std::collections::BTreeMap;

use minipy_vm::prelude::*;

#[derive(Clone, Default)]
pub struct Table {
    /// Those numbered from 0 without a gap, as any pickler numbers them.
    dense: Vec<Value>,
    /// For any other number, its place in `scattered`. So a huge number costs no more than a small one.
    places: BTreeMap<usize, usize>,
    scattered: Vec<Value>,
}

traverse!(Table, [dense, scattered]);

impl Table {
    #[inline]
    pub fn count(&self) -> usize {
        self.dense.len() + self.scattered.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&Value> {
        let scattered = || Some(&self.scattered[*self.places.get(&number)?]);
        self.dense.get(number).or_else(scattered)
    }

    #[inline]
    pub fn set(&mut self, number: usize, object: Value) -> PyResult<()> {
        if let Some(entry) = self.dense.get_mut(number) {
            *entry = object;
        } else if let Some(&place) = self.places.get(&number) {
            self.scattered[place] = object;
        } else if number == self.dense.len() {
            self.dense.try_reserve(1)?;
            self.dense.push(object);
        } else {
            self.scattered.try_reserve(1)?;
            self.places.insert(number, self.scattered.len());
            self.scattered.push(object);
        }
        Ok(())
    }
}

/// What `Unpickler.memo` gives.
#[derive(Default)]
pub struct Memo(pub Guarded<Table>);

class!(Memo, "_pickle.UnpicklerMemoProxy", [0], natives: &[Memo::NATIVES], hashable: false);

impl Memo {
    /// Takes the contents of another memo, or of a dict like those that `copy` makes.
    pub fn assign(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        let mut table = Table::default();
        if let Some(other) = source.downcast::<Self>() {
            table = other.0.get(thread).clone();
        } else if let Some(dict) = source.downcast::<Dict>() {
            for (number, object) in dict.snapshot(thread) {
                if number.as_int().is_none() {
                    raise!(TypeError, "memo key must be integers");
                }
                let Ok(number) = protocol::index(thread, &number)?.try_into() else {
                    raise!(ValueError, "memo key must be positive integers.")
                };
                table.set(number, object)?;
            }
        } else {
            raise!(
                TypeError,
                "'memo' attribute must be an UnpicklerMemoProxy object or dict, not {}",
                source.type_name()
            );
        }
        *self.0.get_mut(thread) = table;
        Ok(())
    }
}

#[natives]
impl Memo {
    /// Forget every object.
    pub fn clear(&self, thread: &mut Thread) {
        *self.0.get_mut(thread) = Table::default();
    }

    /// Return a dict from each number to its object.
    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Dict>> {
        let table = self.0.get(thread).clone();
        let dict = Dict::new();
        for number in (0..table.dense.len()).chain(table.places.keys().copied()) {
            dict.set(thread, &number.into(), table.get(number).cloned().into())?;
        }
        Ok(dict)
    }

    /// Return what pickle needs to rebuild it, as a dict.
    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        Ok((Dict::class(), (self.copy(thread)?,)).into())
    }
}
