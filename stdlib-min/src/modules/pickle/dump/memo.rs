//! The objects that a pickler has written, each with the number that refers to it again.

use hashbrown::HashMap;
use minipy_vm::prelude::*;

#[derive(Clone, Default)]
pub struct Table {
    /// By the objects' bits.
    numbers: HashMap<u64, usize>,
    /// They are kept alive so that no other object gets their bits.
    objects: Vec<Value>,
}

traverse!(Table, [objects]);

impl Table {
    #[inline]
    pub fn number_of(&self, object: &Value) -> Option<usize> {
        self.numbers.get(&object.bits()).copied()
    }

    /// Gives the object the next number.
    #[inline]
    pub fn add(&mut self, object: &Value) -> PyResult<usize> {
        let number = self.objects.len();
        self.objects.try_reserve(1)?;
        if self.numbers.try_reserve(1).is_err() {
            return Err(Exc::MemoryError.with_args([]));
        }
        self.insert(object, number);
        Ok(number)
    }

    #[inline]
    fn insert(&mut self, object: &Value, number: usize) {
        self.numbers.insert(object.bits(), number);
        self.objects.push(object.clone());
    }
}

/// What `Pickler.memo` gives.
#[derive(Default)]
pub struct Memo(pub Guarded<Table>);

class!(Memo, "_pickle.PicklerMemoProxy", [0], natives: &[Memo::NATIVES], hashable: false);

impl Memo {
    /// Takes the contents of another memo, or of a dict like those that `copy` makes.
    pub fn assign(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        let mut table = Table::default();
        if let Some(other) = source.downcast::<Self>() {
            table = other.0.get(thread).clone();
        } else if let Some(dict) = source.downcast::<Dict>() {
            for (_, entry) in dict.snapshot(thread) {
                let Some([number, object]) = entry.downcast::<Tuple>().map(|pair| pair.items())
                else {
                    raise!(TypeError, "'memo' values must be 2-item tuples")
                };
                table.insert(object, protocol::index(thread, number)? as usize);
            }
        } else {
            raise!(
                TypeError,
                "'memo' attribute must be a PicklerMemoProxy object or dict, not {}",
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

    /// Return a dict from each object's id to its number and itself.
    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Dict>> {
        let table = self.0.get(thread).clone();
        let dict = Dict::new();
        for object in &table.objects {
            let entry = (table.number_of(object), object.clone());
            dict.set(thread, &object.bits().into(), entry.into())?;
        }
        Ok(dict)
    }

    /// Return what pickle needs to rebuild it, as a dict.
    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        Ok((Dict::class(), (self.copy(thread)?,)).into())
    }
}
