//! The report for a terminal. It fits in 24 lines.

use std::fmt::{self, Display, Formatter};

use crate::report::{Report, Spot, percent};

const MAX_ROWS: usize = 4;
const MAX_SOURCE: usize = 44;

/// The user's text must not steer the terminal, or start a line of its own.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn spots(
    f: &mut Formatter,
    title: &str,
    spots: &[Spot],
    describe: fn(&Spot) -> String,
) -> fmt::Result {
    let shown = &spots[..spots.len().min(MAX_ROWS)];
    let Some(width) = shown
        .iter()
        .map(|spot| spot.at.label().chars().count())
        .max()
    else {
        return Ok(());
    };
    writeln!(f, "\n{title}")?;
    shown.iter().try_for_each(|spot| {
        writeln!(
            f,
            "{:>6}  {:width$}  {}",
            percent(spot.share),
            printable(&spot.at.label()),
            printable(&describe(spot))
        )
    })
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.samples == 0 {
            return writeln!(
                f,
                "\nminipy --explain: the program ended before the first sample"
            );
        }
        writeln!(f, "\nminipy --explain: {}", self.headline())?;
        writeln!(
            f,
            "{}",
            self.shares
                .named()
                .map(|(name, share)| format!("{name} {}", percent(share)))
                .join(", ")
        )?;
        spots(f, "Hottest loops", &self.loops, |spot| {
            format!("{:.MAX_SOURCE$}", spot.at.source)
        })?;
        spots(f, "Hottest functions", &self.functions, |spot| {
            spot.at.function.clone()
        })?;
        writeln!(
            f,
            "\n{}",
            if self.findings.is_empty() {
                "No slow spot stands out."
            } else {
                "Slow spots"
            }
        )?;
        self.findings
            .iter()
            .take(MAX_ROWS + 1)
            .try_for_each(|finding| {
                let text = format!(
                    "{} line {}: {}",
                    crate::report::short(&finding.at.file),
                    finding.at.line,
                    finding.sentence
                );
                writeln!(f, "{:>6}  {}", percent(finding.share), printable(&text))
            })
    }
}
