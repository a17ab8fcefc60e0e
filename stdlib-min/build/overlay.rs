//! Applies the files of `overlay/` to the modules of the library. `overlay/README.md` has their format.

/// One line of a hunk.
#[derive(Clone, Copy)]
enum Step<'a> {
    Keep(&'a str),
    Remove(&'a str),
    /// Removes every line before the next one that the hunk quotes.
    RemoveSome,
    Add(&'a str),
}

struct Hunk<'a> {
    reason: &'a str,
    steps: Vec<Step<'a>>,
}

/// The source with each of the overlay's hunks applied in turn. Each must fit in exactly one place.
pub fn apply(overlay: &str, source: &str) -> Result<String, String> {
    let mut lines: Vec<&str> = source.lines().collect();
    for hunk in parse(overlay)? {
        let mut fits: Vec<_> = (0..lines.len())
            .filter_map(|start| Some((start, hunk.fit(&lines[start..])?)))
            .collect();
        if fits.len() != 1 {
            return Err(format!("\"{}\" fits in {} places", hunk.reason, fits.len()));
        }

        let (start, fit) = fits.remove(0);
        lines.splice(start..start + fit.old_length, fit.new_lines);
    }
    Ok(lines.join("\n") + "\n")
}

fn parse(overlay: &str) -> Result<Vec<Hunk<'_>>, String> {
    let mut hunks = Vec::new();
    for paragraph in overlay.split("\n\n@@") {
        let mut lines = paragraph.lines();
        let reason = lines.next().unwrap_or_default();
        let steps = lines.filter(|line| !line.starts_with("@@")).map(parse_step);
        hunks.push(Hunk {
            reason: reason.trim_start_matches('@').trim(),
            steps: steps.collect::<Result<_, _>>()?,
        });
    }
    Ok(hunks)
}

fn parse_step(line: &str) -> Result<Step<'_>, String> {
    match line.split_at_checked(1) {
        None => Ok(Step::Keep("")),
        Some((" ", text)) => Ok(Step::Keep(text)),
        Some(("-", "…")) => Ok(Step::RemoveSome),
        Some(("-", text)) => Ok(Step::Remove(text)),
        Some(("+", text)) => Ok(Step::Add(text)),
        Some(_) => Err(format!("`{line}` begins with none of ` `, `-`, `+`, `@@`")),
    }
}

/// What a hunk makes of the lines that it covers.
struct Fit<'a> {
    old_length: usize,
    new_lines: Vec<&'a str>,
}

impl<'a> Hunk<'a> {
    /// Tries the hunk at the first of these lines.
    fn fit(&self, lines: &[&str]) -> Option<Fit<'a>> {
        let mut new_lines = Vec::new();
        let mut position = 0;
        let mut may_skip = false;
        for &step in &self.steps {
            if let Step::Keep(text) | Step::Remove(text) = step {
                if may_skip {
                    position += lines[position..].iter().position(|&line| line == text)?;
                } else if lines.get(position) != Some(&text) {
                    return None;
                }
                position += 1;
                may_skip = false;
            }

            match step {
                Step::Keep(text) | Step::Add(text) => new_lines.push(text),
                Step::RemoveSome => may_skip = true,
                Step::Remove(_) => {}
            }
        }
        Some(Fit {
            old_length: position,
            new_lines,
        })
    }
}
