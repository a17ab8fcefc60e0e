//! "Did you mean", for the messages that have it from the start. `traceback` adds it to the others.

/// The costs of CPython's edit distance.
const EDIT: usize = 2;
const CASE: usize = 1;
const MAX_LENGTH: usize = 40;

/// The end of a message about `wrong`: the closest name, if at most a third of the two differs.
#[cold]
pub(crate) fn did_you_mean<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    let comparable = names.filter(|name| name.len().max(wrong.len()) <= MAX_LENGTH);
    let scored = comparable.map(|name| (distance(wrong, name), name));
    let close = scored.filter(|(cost, name)| *cost <= (name.len() + wrong.len() + 3) * EDIT / 6);
    match close.min_by_key(|(cost, _)| *cost) {
        Some((_, name)) => format!(". Did you mean '{name}'?"),
        None => String::new(),
    }
}

fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<_> = (0..=to.len()).map(|length| length * EDIT).collect();
    for old in from.bytes() {
        let mut diagonal = row[0];
        row[0] += EDIT;
        for (index, new) in to.bytes().enumerate() {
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
