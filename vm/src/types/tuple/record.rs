//! Records: tuples whose items have names, and which may have further attributes. [`Class::record`] makes
//! their classes. An item's name may be empty.

use crate::NativeDef;
use crate::prelude::*;
use crate::seams::library::embedded;

pub struct Record;

impl Record {
    pub(crate) const METHODS: &[&[NativeDef]] = &[Self::NATIVES, embedded::RECORD];

    /// `values` are for the items and then the other attributes.
    pub fn of(class: &Obj<Class>, values: impl IntoIterator<Item = Value>) -> Value {
        let mut values = values.into_iter();
        let items = values.by_ref().take(class.fields.len()).collect();
        let record = Tuple::of_class(class, items);
        for (slot, value) in record.attribute_slots().iter().zip(values) {
            slot.set(value);
        }
        record.into()
    }

    /// Adds the descriptors of the items, and the attributes that list them, to a record class's dict.
    pub(crate) fn describe(class: &Class, table: &mut DictTable) {
        let mut named = Vec::new();
        for (index, &name) in class.fields.iter().enumerate() {
            if !name.is_empty() {
                let doc = Slot::new(());
                let field = Ref::new(TupleField { index, doc });
                table.set_str(Str::intern(name), field.into());
                named.push(Value::from(name));
            }
        }

        let names = [class.fields, class.members].concat();
        let unnamed_count = class.fields.len() - named.len();
        table.set_str(intern!("n_fields"), names.len().into());
        table.set_str(intern!("n_sequence_fields"), class.fields.len().into());
        table.set_str(intern!("n_unnamed_fields"), unnamed_count.into());
        table.set_str(intern!("__match_args__"), Tuple::new(named).into());

        let names = Tuple::new(names.into_iter().map(Value::from));
        table.set_str(intern!("_field_names"), names.into());
    }
}

#[natives]
impl Record {
    /// Make a record from the values of all its fields.
    #[staticmethod]
    fn _of(class: Subclass<Tuple>, values: &[Value]) -> Value {
        Self::of(class.0, values.iter().cloned())
    }
}
