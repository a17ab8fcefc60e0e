//! The wrapper that `functools.lru_cache` makes. Its dict is kept in order of last use.

use std::cell::Cell;

use minipy_vm::prelude::*;

pub struct Cached {
    function: Value,
    results: Ref<Dict>,
    limit: Option<usize>,
    /// Equal arguments of different classes are told apart.
    is_typed: bool,
    info_class: Value,
    hits: Cell<usize>,
    misses: Cell<usize>,
}

class!(Cached, "functools._lru_cache_wrapper", [function, results, info_class], natives: &[Cached::NATIVES], has_dict: true);

impl Cached {
    #[inline]
    fn key(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        let is_simple = keywords.is_empty() && !self.is_typed;
        if is_simple
            && let [only] = args
            && (only.small_int().is_some() || only.exact::<Str>().is_some())
        {
            return Ok(only.clone());
        }

        let key = if is_simple {
            Tuple::new(args.iter().cloned())
        } else {
            self.long_key(args, keywords)
        };
        // The tuple remembers its hash. Left to the dict, a failure would speak of dict keys.
        key.hash(thread)?;
        Ok(key.into())
    }

    fn long_key(&self, args: &[Value], keywords: Keywords) -> Ref<Tuple> {
        let mut parts = args.to_vec();
        if !keywords.is_empty() {
            // A value that no caller passes, to part the keywords from the rest.
            parts.push(Self::class().into());
        }
        for (name, value) in keywords.iter() {
            parts.extend([name.into(), value.clone()]);
        }

        if self.is_typed {
            let values = args.iter().chain(keywords.iter().map(|(_, value)| value));
            parts.extend(values.map(|value| Value::from(value.class())));
        }
        Tuple::new(parts)
    }

    fn miss(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        thread.leave_leaf()?;
        self.misses.update(|count| count + 1);
        keywords.call(thread, &self.function, args)
    }

    fn remember(&self, thread: &mut Thread, key: &Value, result: Value) -> PyResult<()> {
        let Some(limit) = self.limit else {
            return self.results.set(thread, key, result);
        };

        // If a call inside this one has stored a result, that stays.
        self.results.get_or_insert(thread, key, result)?;
        if self.results.length(thread) > limit {
            self.results.remove_first(thread);
        }
        Ok(())
    }
}

#[natives]
impl Cached {
    /// Wrap a function so that it remembers its latest results.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        user_function: &Value,
        maxsize: &Value,
        typed: bool,
        cache_info_type: &Value,
    ) -> PyResult<Ref<Self>> {
        if !protocol::is_callable(thread, user_function) {
            raise!(TypeError, "the first argument must be callable");
        }
        let limit = match maxsize.given() {
            Some(size) => Some(protocol::index(thread, size)?.max(0) as usize),
            None => None,
        };

        Ok(class.make(Self {
            function: user_function.clone(),
            results: Dict::new(),
            limit,
            is_typed: typed,
            info_class: cache_info_type.clone(),
            hits: Cell::new(0),
            misses: Cell::new(0),
        }))
    }

    /// Return the remembered result, or else call the function.
    #[leaf]
    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        if self.limit == Some(0) {
            return self.miss(thread, args, keywords);
        }

        let key = self.key(thread, args, keywords)?;
        let known = match self.limit {
            Some(_) => self.results.move_to_end(thread, &key, true)?,
            None => self.results.get(thread, &key)?,
        };
        if let Some(result) = known {
            self.hits.update(|count| count + 1);
            return Ok(result);
        }

        let result = self.miss(thread, args, keywords)?;
        self.remember(thread, &key, result.clone())?;
        Ok(result)
    }

    /// Bind it to an object, as a function would be.
    #[leaf]
    fn __get__(this: &Value, object: &Value, _class: Option<&Value>) -> Value {
        super::bound_unless_none(this, object)
    }

    /// Return the numbers of hits and misses, the limit, and the number of results kept.
    fn cache_info(&self, thread: &mut Thread) -> PyResult {
        let fields = [
            self.hits.get().into(),
            self.misses.get().into(),
            self.limit.into(),
            self.results.length(thread).into(),
        ];
        protocol::call(thread, &self.info_class, &fields)
    }

    /// Forget the results and the counts.
    fn cache_clear(&self, thread: &mut Thread) {
        self.results.clear(thread);
        self.hits.set(0);
        self.misses.set(0);
    }

    /// Return the name that pickle finds it by.
    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        protocol::get_attr(thread, this, intern!("__qualname__"))
    }

    /// Return itself, as a function would.
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }

    /// Return itself, as a function would.
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }
}
