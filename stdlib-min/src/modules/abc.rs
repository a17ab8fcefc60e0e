//! `_abc`. Its tables keep no class alive, and tell a dead one from another at the same address.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::heap::Link;
use minipy_vm::prelude::*;
use minipy_vm::{Global, Late};

pub fn module() -> Namespace {
    Namespace::new("_abc").functions(Abstract::NATIVES)
}

/// With these in `__abc_tpflags__`, a class says which patterns its instances match.
const SEQUENCE_FLAG: i64 = 1 << 5;
const MAPPING_FLAG: i64 = 1 << 6;

/// Counts registrations, each of which may turn a no into a yes.
static TOKEN: Global<Cell<u64>> = Global::new(Cell::new(0));
/// The classes registered with each abstract class.
static REGISTERED: Late<HashMap<Key, Vec<Key>>> = Late::new();
/// Whether a class is a subclass, by the abstract class and that one.
static ANSWERS: Late<HashMap<(Key, Key), Answer>> = Late::new();

/// Stands for a class. Its address is that of a link, which it keeps from being used again.
#[derive(Clone)]
struct Key(Rc<Link<Class>>);

impl Key {
    #[inline]
    fn of(class: &Value) -> Option<Self> {
        Some(Self(class.downcast::<Class>()?.link().clone()))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

/// Drops the entries of dead classes from a table that is about to grow.
fn prune<K: Eq + std::hash::Hash, V>(table: &mut HashMap<K, V>, is_dead: impl Fn(&K) -> bool) {
    if table.len() == table.capacity() {
        table.retain(|key, _| !is_dead(key));
        table.reserve(table.len());
    }
}

#[derive(Clone, Copy)]
enum Answer {
    Yes,
    No { token: u64 },
}

#[inline]
fn known_answer(class: &Value, candidate: &Value) -> Option<bool> {
    match *ANSWERS
        .borrow()
        .get(&(Key::of(class)?, Key::of(candidate)?))?
    {
        Answer::Yes => Some(true),
        Answer::No { token } if token == TOKEN.get() => Some(false),
        Answer::No { .. } => None,
    }
}

fn registered(class: &Value) -> Vec<Value> {
    let mut registered = REGISTERED.borrow_mut();
    let Some(heirs) = Key::of(class).and_then(|class| registered.get_mut(&class)) else {
        return Vec::new();
    };
    heirs.retain(|heir| !heir.0.is_cut());
    heirs
        .iter()
        .filter_map(|heir| heir.0.get())
        .map(Value::from)
        .collect()
}

fn derives_from_any(thread: &mut Thread, candidate: &Value, classes: &[Value]) -> PyResult<bool> {
    for class in classes {
        if protocol::is_subclass(thread, candidate, class)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn decide(thread: &mut Thread, class: &Value, candidate: &Obj<Class>) -> PyResult<bool> {
    let hook = intern!("__subclasshook__");
    let verdict = protocol::call_method(thread, class, hook, &[candidate.into()])?;
    if let Some(verdict) = verdict.as_bool() {
        return Ok(verdict);
    }
    if !verdict.is(&Value::NOT_IMPLEMENTED) {
        raise!(
            AssertionError,
            "__subclasshook__ must return either False, True, or NotImplemented"
        );
    }

    if candidate.mro().iter().any(|base| class.is(&base.view())) {
        return Ok(true);
    }
    let candidate = candidate.to_value();
    let registered = registered(class);
    if registered.iter().any(|heir| heir.is(&candidate))
        || derives_from_any(thread, &candidate, &registered)?
    {
        return Ok(true);
    }

    let subclasses = protocol::call_method(thread, class, intern!("__subclasses__"), &[])?;
    let Some(subclasses) = subclasses.downcast::<List>() else {
        raise!(TypeError, "__subclasses__() must return a list")
    };
    let subclasses = subclasses.items(thread).to_vec();
    derives_from_any(thread, &candidate, &subclasses)
}

/// Asks through the class's `__subclasscheck__`, which a metaclass may replace.
fn ask(thread: &mut Thread, class: &Value, candidate: &Value) -> PyResult<bool> {
    let arguments = std::slice::from_ref(candidate);
    let answer = protocol::call_method(thread, class, intern!("__subclasscheck__"), arguments)?;
    protocol::truth(thread, &answer)
}

fn is_abstract(thread: &mut Thread, method: &Value) -> PyResult<bool> {
    match protocol::find_attr(thread, method, intern!("__isabstractmethod__"))? {
        Some(flag) => protocol::truth(thread, &flag),
        None => Ok(false),
    }
}

derived_class!(checks, "_abc._Checks", Class::class(), Checks::NATIVES);

/// `ABCMeta` borrows this method, so that `isinstance` runs no Python code once it has an answer.
struct Checks;

#[natives]
impl Checks {
    /// Return isinstance(instance, cls).
    #[leaf]
    fn __instancecheck__(
        thread: &mut Thread,
        this: &Obj<Class>,
        instance: &Value,
    ) -> PyResult<bool> {
        if protocol::is_honest(thread, instance)
            && let Some(answer) = known_answer(&this.view(), &instance.class().view())
        {
            return Ok(answer);
        }
        // `typing` looks for a frame of `abc` among the callers of a subclass check.
        let in_full = protocol::get_attr(thread, &checks().view(), intern!("in_full"))?;
        let answer = protocol::call(thread, &in_full, &[this.into(), instance.clone()])?;
        protocol::truth(thread, &answer)
    }
}

struct Abstract;

#[natives]
impl Abstract {
    /// Return a number that changes whenever a class is registered with an abstract class.
    fn get_cache_token() -> u64 {
        TOKEN.get()
    }

    /// Return a method that gives known answers at once, and leaves the rest to this one.
    fn _with_shortcut(thread: &mut Thread, in_full: &Value) -> PyResult {
        checks()
            .dict()
            .set_str(thread, intern!("in_full"), in_full.clone());
        protocol::get_attr(thread, &checks().view(), intern!("__instancecheck__"))
    }

    /// Work out a new class's abstract methods.
    fn _abc_init(thread: &mut Thread, class: &Obj<Class>) -> PyResult<()> {
        let names = Ref::new(FrozenSet::new(Set::empty()));
        for (name, method) in class.dict().snapshot(thread) {
            if is_abstract(thread, &method)? {
                names.set.insert(thread, &name)?;
            }
        }

        let attribute = intern!("__abstractmethods__");
        for base in class.bases() {
            let Some(inherited) = protocol::find_attr(thread, &base.view(), attribute)? else {
                continue;
            };
            protocol::for_each(thread, &inherited, |thread, name| {
                let method = &*protocol::attribute_name(&name)?;
                if let Some(method) = protocol::find_attr(thread, &class.view(), method)?
                    && is_abstract(thread, &method)?
                {
                    names.set.insert(thread, &name)?;
                }
                Ok(())
            })?;
        }

        let flags = class.dict().remove_str(thread, intern!("__abc_tpflags__"));
        let flags = flags.and_then(|flags| flags.as_i64()).unwrap_or(0);
        if flags & SEQUENCE_FLAG != 0 && flags & MAPPING_FLAG != 0 {
            raise!(
                TypeError,
                "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING"
            );
        }
        if flags & SEQUENCE_FLAG != 0 {
            class.match_as(MatchesAs::Sequence);
        } else if flags & MAPPING_FLAG != 0 {
            class.match_as(MatchesAs::Mapping);
        }
        protocol::set_attr(thread, &class.view(), attribute, Some(names.into()))
    }

    /// Make a class a virtual subclass of an abstract one.
    fn _abc_register(thread: &mut Thread, class: &Value, subclass: &Value) -> PyResult {
        let Some((owner, heir)) = Key::of(class).zip(Key::of(subclass)) else {
            raise!(TypeError, "Can only register classes")
        };
        if protocol::is_subclass(thread, subclass, class)? {
            return Ok(subclass.clone());
        }
        if protocol::is_subclass(thread, class, subclass)? {
            raise!(RuntimeError, "Refusing to create an inheritance cycle");
        }

        if let (Some(class), Some(subclass)) =
            (class.downcast::<Class>(), subclass.downcast::<Class>())
        {
            subclass.match_as(class.matches_as());
        }

        let mut registered = REGISTERED.borrow_mut();
        prune(&mut registered, |class| class.0.is_cut());
        registered.entry(owner).or_default().push(heir);
        TOKEN.update(|token| token + 1);
        Ok(subclass.clone())
    }

    /// Return isinstance(instance, class), for an abstract class.
    #[leaf]
    fn _abc_instancecheck(thread: &mut Thread, class: &Value, instance: &Value) -> PyResult<bool> {
        let actual = instance.class().to_value();
        if !protocol::is_honest(thread, instance)
            && let Some(claimed) = protocol::find_attr(thread, instance, intern!("__class__"))?
            && !claimed.is(&actual)
        {
            return Ok(known_answer(class, &claimed) == Some(true)
                || ask(thread, class, &claimed)?
                || ask(thread, class, &actual)?);
        }

        match known_answer(class, &actual) {
            Some(answer) => Ok(answer),
            None => ask(thread, class, &actual),
        }
    }

    /// Return issubclass(subclass, class), for an abstract class.
    #[leaf]
    fn _abc_subclasscheck(thread: &mut Thread, class: &Value, subclass: &Value) -> PyResult<bool> {
        let Some(candidate) = subclass.downcast::<Class>() else {
            raise!(TypeError, "issubclass() arg 1 must be a class")
        };
        if let Some(answer) = known_answer(class, subclass) {
            return Ok(answer);
        }

        // A hook may register a class, and so outdate the answer before it is given.
        let token = TOKEN.get();
        let is_subclass = decide(thread, class, candidate)?;
        let answer = if is_subclass {
            Answer::Yes
        } else {
            Answer::No { token }
        };
        if let Some(pair) = Key::of(class).zip(Key::of(subclass)) {
            let mut answers = ANSWERS.borrow_mut();
            prune(&mut answers, |(class, subclass)| {
                class.0.is_cut() || subclass.0.is_cut()
            });
            answers.insert(pair, answer);
        }
        Ok(is_subclass)
    }

    /// Return the registered classes, two empty sets where CPython shows its caches, and the token.
    fn _get_dump(thread: &mut Thread, class: &Value) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new([
            Set::of_items(thread, &registered(class))?,
            Set::of_items(thread, &[])?,
            Set::of_items(thread, &[])?,
            TOKEN.get().into(),
        ]))
    }

    /// Forget the classes that are registered with an abstract class.
    fn _reset_registry(class: &Class) {
        REGISTERED.borrow_mut().remove(&Key(class.link().clone()));
    }

    /// Forget the answers that an abstract class has given.
    fn _reset_caches(class: &Class) {
        let mut answers = ANSWERS.borrow_mut();
        answers.retain(|(owner, _), _| !Rc::ptr_eq(&owner.0, class.link()));
    }
}
