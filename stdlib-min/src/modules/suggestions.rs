//! `_suggestions`, with which `traceback` guesses what a misspelled name or keyword should be.

use minipy_vm::prelude::*;
use minipy_vm::runtime::suggestion::closest;

/// Among more names than this, a near miss means little.
const MOST_CANDIDATES: usize = 750;

pub fn module() -> Namespace {
    Namespace::new("_suggestions").functions(Suggestions::NATIVES)
}

struct Suggestions;

#[natives]
impl Suggestions {
    /// Return the string in a list that is closest to `item` but not the same, or None.
    #[name = "_generate_suggestions"]
    fn suggest(thread: &Thread, candidates: &Value, item: &str) -> PyResult {
        let Some(candidates) = candidates.exact::<List>() else {
            raise!(TypeError, "candidates must be a list");
        };
        let candidates = candidates.to_tuple(thread);
        let mut names = Vec::new();
        for candidate in candidates.items() {
            let Some(name) = candidate.downcast::<Str>() else {
                raise!(TypeError, "all elements in 'candidates' must be strings");
            };
            names.extend(name.to_str());
        }
        if names.len() >= MOST_CANDIDATES {
            return Ok(Value::NONE);
        }
        Ok(closest(item, names.into_iter().filter(|&name| name != item)).into())
    }
}
