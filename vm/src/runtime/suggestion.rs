//! "Did you mean": which of some names is the closest to a wrong one.

/// The costs of CPython's edit distance.
const EDIT: usize = 2;
const CASE: usize = 1;
const MAX_LENGTH: usize = 40;

/// The name that is closest to `wrong`, if at most a third of the two differs.
pub fn closest<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.filter_map(|name| {
        let (from, to) = differing_parts(wrong.as_bytes(), name.as_bytes());
        let is_comparable =
            from.len().max(to.len()) <= MAX_LENGTH || from.is_empty() || to.is_empty();
        is_comparable.then(|| (distance(from, to), name))
    });
    let close = scored.filter(|(cost, name)| *cost <= (name.len() + wrong.len() + 3) * EDIT / 6);
    close.min_by_key(|(cost, _)| *cost).map(|(_, name)| name)
}

/// The end of a message about `wrong`.
#[cold]
pub(crate) fn did_you_mean<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    match closest(wrong, names) {
        Some(name) => format!(". Did you mean '{name}'?"),
        None => String::new(),
    }
}

/// What is left of two names without the start and the end that they share.
fn differing_parts<'a>(mut one: &'a [u8], mut other: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    while !one.is_empty() && one.first() == other.first() {
        one = &one[1..];
        other = &other[1..];
    }
    while !one.is_empty() && one.last() == other.last() {
        one = &one[..one.len() - 1];
        other = &other[..other.len() - 1];
    }
    (one, other)
}

fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<_> = (0..=to.len()).map(|length| length * EDIT).collect();
    for &old in from {
        let mut diagonal = row[0];
        row[0] += EDIT;
        for (index, &new) in to.iter().enumerate() {
            let change = if old.eq_ignore_ascii_case(&new) {
                usize::from(old != new) * CASE
            } else {
                EDIT
            };
            let best = (diagonal + change).min(row[index].min(row[index + 1]) + EDIT);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row[to.len()]
}
