//! `_abc`. Classes are never freed, so the caches hold plain references.

use std::cell::Cell;

use hashbrown::HashMap;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{Global, Late};

pub fn module() -> Namespace {
    Namespace::new("_abc").functions(Functions::NATIVES)
}

/// Counts registrations, each of which may turn a no into a yes.
static TOKEN: Global<Cell<u64>> = Global::new(Cell::new(0));
static REGISTERED: Late<HashMap<u64, Vec<ClassRef>>> = Late::new();
/// For an abstract class and another: `None` for yes, or the token that a no holds for.
static ANSWERS: Late<HashMap<(u64, u64), Option<u64>>> = Late::new();

fn known(class: &Value, other: &Value) -> Option<bool> {
    ANSWERS
        .borrow()
        .get(&(class.bits(), other.bits()))?
        .map_or(Some(true), |token| (token == TOKEN.get()).then_some(false))
}

fn registered(class: &Value) -> Vec<Value> {
    REGISTERED
        .borrow()
        .get(&class.bits())
        .into_iter()
        .flatten()
        .map(|heir| heir.to_value())
        .collect()
}

fn decide(thread: &mut Thread, class: &Value, other: &Obj<Class>) -> PyResult<bool> {
    let verdict =
        protocol::call_method(thread, class, intern!("__subclasshook__"), &[other.into()])?;
    if !verdict.is(&Value::NOT_IMPLEMENTED) {
        return verdict.as_bool().ok_or_else(|| {
            Exc::AssertionError
                .error("__subclasshook__ must return either False, True, or NotImplemented")
        });
    } else if other.mro().iter().any(|base| class.is(&base.view())) {
        return Ok(true);
    }
    let subclasses = protocol::call_method(thread, class, intern!("__subclasses__"), &[])?;
    let Some(subclasses) = subclasses.downcast::<List>() else {
        raise!(TypeError, "__subclasses__() must return a list")
    };
    [&registered(class), subclasses.items(thread)]
        .concat()
        .iter()
        .try_fold(false, |found, heir| {
            Ok(found || protocol::is_subclass(thread, &other.view(), heir)?)
        })
}

struct Functions;

#[natives]
impl Functions {
    fn get_cache_token() -> u64 {
        TOKEN.get()
    }

    fn _abc_init(thread: &mut Thread, class: &Obj<Class>) -> PyResult<()> {
        let mut candidates = class.dict().snapshot(thread);
        for base in class.bases() {
            for name in protocol::find_attr(thread, &base.view(), intern!("__abstractmethods__"))?
                .map(|names| protocol::collect(thread, &names))
                .transpose()?
                .unwrap_or_default()
            {
                candidates.extend(
                    protocol::find_attr(thread, &class.view(), protocol::attribute_name(&name)?)?
                        .map(|method| (name, method)),
                );
            }
        }
        let names = Ref::new(FrozenSet(Set::empty()));
        for (name, method) in candidates {
            if protocol::find_attr(thread, &method, intern!("__isabstractmethod__"))?
                .map_or(Ok(false), |flag| protocol::truth(thread, &flag))?
            {
                names.0.insert(thread, &name)?;
            }
        }
        class.dict().remove_str(thread, intern!("__abc_tpflags__"));
        protocol::set_attr(
            thread,
            &class.view(),
            intern!("__abstractmethods__"),
            Some(names.into()),
        )
    }

    fn _abc_register(thread: &mut Thread, class: &Value, heir: &Value) -> PyResult {
        let Some(heir_class) = heir.downcast::<Class>() else {
            raise!(TypeError, "Can only register classes")
        };
        if !protocol::is_subclass(thread, heir, class)? {
            if protocol::is_subclass(thread, class, heir)? {
                raise!(RuntimeError, "Refusing to create an inheritance cycle");
            }
            REGISTERED
                .borrow_mut()
                .entry(class.bits())
                .or_default()
                .push(heir_class.forever());
            TOKEN.update(|token| token + 1);
        }
        Ok(heir.clone())
    }

    #[leaf]
    fn _abc_instancecheck(thread: &mut Thread, class: &Value, instance: &Value) -> PyResult<bool> {
        let actual = instance.class().to_value();
        let claimed = if protocol::is_honest(thread, instance) {
            actual.clone()
        } else {
            protocol::get_attr(thread, instance, intern!("__class__"))?
        };
        let mut check = |other: &Value| match known(class, other) {
            Some(answer) => Ok(answer),
            None => protocol::call_method(
                thread,
                class,
                intern!("__subclasscheck__"),
                std::slice::from_ref(other),
            )
            .and_then(|answer| protocol::truth(thread, &answer)),
        };
        Ok(check(&claimed)? || !claimed.is(&actual) && check(&actual)?)
    }

    #[leaf]
    fn _abc_subclasscheck(thread: &mut Thread, class: &Value, other: &Value) -> PyResult<bool> {
        let Some(candidate) = other.downcast::<Class>() else {
            raise!(TypeError, "issubclass() arg 1 must be a class")
        };
        let answer = known(class, other).map_or_else(|| decide(thread, class, candidate), Ok)?;
        ANSWERS
            .borrow_mut()
            .insert((class.bits(), other.bits()), (!answer).then(|| TOKEN.get()));
        Ok(answer)
    }

    fn _get_dump(thread: &mut Thread, class: &Value) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new([
            Set::of_items(thread, &registered(class))?,
            Ref::new(Set::empty()).into(),
            Ref::new(Set::empty()).into(),
            TOKEN.get().into(),
        ]))
    }

    fn _reset_registry(class: &Value) {
        REGISTERED.borrow_mut().remove(&class.bits());
    }
    fn _reset_caches(class: &Value) {
        ANSWERS
            .borrow_mut()
            .retain(|(owner, _), _| *owner != class.bits());
    }
}
