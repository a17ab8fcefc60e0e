//! The wrapper that `functools.lru_cache` makes. Its dict is kept in order of last use.

use std::cell::Cell;

use minipy_vm::prelude::*;

pub struct Cached {
    function: Value,
    results: Ref<Dict>,
    limit: Option<usize>,
    is_typed: bool,
    info_class: Value,
    hits: Cell<usize>,
    misses: Cell<usize>,
}

class!(Cached, "functools._lru_cache_wrapper", [function, results, info_class], natives: &[Cached::NATIVES], has_dict: true);

impl Cached {
    #[inline]
    fn key(&self, args: &[Value], keywords: Keywords) -> Value {
        match args {
            [only]
                if keywords.is_empty()
                    && !self.is_typed
                    && (only.small_int().is_some() || only.exact::<Str>().is_some()) =>
            {
                only.clone()
            }
            _ if keywords.is_empty() && !self.is_typed => Tuple::new(args.iter().cloned()).into(),
            _ => {
                let named = keywords
                    .iter()
                    .flat_map(|(name, value)| [Self::class().into(), name.into(), value.clone()]);
                let classes = args
                    .iter()
                    .chain(keywords.iter().map(|(_, value)| value))
                    .filter(|_| self.is_typed)
                    .map(|value| value.class().into());
                Tuple::new(
                    args.iter()
                        .cloned()
                        .chain(named)
                        .chain(classes)
                        .collect::<Vec<_>>(),
                )
                .into()
            }
        }
    }
}

#[natives]
impl Cached {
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
        let limit = maxsize
            .given()
            .map(|size| protocol::index(thread, size))
            .transpose()?
            .map(|size| size.max(0) as usize);
        let (function, info_class, hits, misses) = (
            user_function.clone(),
            cache_info_type.clone(),
            Cell::new(0),
            Cell::new(0),
        );
        Ok(class.make(Self {
            function,
            results: Dict::new(),
            limit,
            is_typed: typed,
            info_class,
            hits,
            misses,
        }))
    }

    #[leaf]
    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        let key = (self.limit != Some(0)).then(|| self.key(args, keywords));
        let known = match (&key, self.limit) {
            (Some(key), None) => self.results.get(thread, key)?,
            (Some(key), _) => self.results.move_to_end(thread, key, true)?,
            (None, _) => None,
        };
        if let Some(result) = known {
            self.hits.update(|count| count + 1);
            return Ok(result);
        }
        thread.leave_leaf()?;
        self.misses.update(|count| count + 1);
        let result = keywords.call(thread, &self.function, args)?;
        key.map(|key| self.results.set(thread, &key, result.clone()))
            .transpose()?;
        if self
            .limit
            .is_some_and(|limit| self.results.length(thread) > limit)
        {
            self.results.remove_first(thread);
        }
        Ok(result)
    }

    fn __get__(this: &Value, object: &Value, _class: Option<&Value>) -> Value {
        if object.is_none() {
            this.clone()
        } else {
            Method::bind(this.clone(), object.clone())
        }
    }

    fn cache_info(&self, thread: &mut Thread) -> PyResult {
        protocol::call(
            thread,
            &self.info_class,
            &[
                self.hits.get().into(),
                self.misses.get().into(),
                self.limit.into(),
                self.results.length(thread).into(),
            ],
        )
    }

    fn cache_clear(&self, thread: &mut Thread) {
        *self.results.0.get_mut(thread) = DictTable::default();
        self.hits.set(0);
        self.misses.set(0);
    }

    fn __reduce__(thread: &mut Thread, this: &Value) -> PyResult {
        protocol::get_attr(thread, this, intern!("__qualname__"))
    }
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }
}
