//! The report for a terminal. It fits in 24 lines.

use std::fmt::{self, Display, Formatter};

use crate::output::{percent, printable, short_name};
use crate::report::{Finding, Report, Spot};

const MAX_SPOTS: usize = 4;
const MAX_FINDINGS: usize = 5;
/// Characters of a loop's first line.
const MAX_SOURCE: usize = 44;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f)?;
        if self.samples == 0 {
            return writeln!(
                f,
                "minipy --explain: the program ended before the first sample"
            );
        }
        writeln!(f, "minipy --explain: {}", self.headline())?;
        let shares = self
            .shares
            .named()
            .map(|(name, share)| format!("{name} {}", percent(share)));
        writeln!(f, "{}", shares.join(", "))?;

        write_spots(f, "Hottest loops", &self.loops, |spot| {
            format!("{:.MAX_SOURCE$}", spot.at.source)
        })?;
        write_spots(f, "Hottest functions", &self.functions, |spot| {
            spot.at.function.clone()
        })?;
        write_findings(f, &self.findings)
    }
}

fn write_spots(
    f: &mut Formatter,
    title: &str,
    spots: &[Spot],
    describe: fn(&Spot) -> String,
) -> fmt::Result {
    let shown = &spots[..spots.len().min(MAX_SPOTS)];
    let label_widths = shown.iter().map(|spot| spot.at.label().chars().count());
    let Some(width) = label_widths.max() else {
        return Ok(());
    };
    writeln!(f, "\n{title}")?;
    for spot in shown {
        write_row(
            f,
            spot.share,
            &format!("{:width$}  {}", spot.at.label(), describe(spot)),
        )?;
    }
    Ok(())
}

fn write_findings(f: &mut Formatter, findings: &[Finding]) -> fmt::Result {
    if findings.is_empty() {
        return writeln!(f, "\nNo slow spot stands out.");
    }
    writeln!(f, "\nSlow spots")?;
    for Finding {
        at,
        share,
        sentence,
        ..
    } in findings.iter().take(MAX_FINDINGS)
    {
        let file = short_name(&at.file);
        write_row(f, *share, &format!("{file} line {}: {sentence}", at.line))?;
    }
    Ok(())
}

fn write_row(f: &mut Formatter, share: f64, text: &str) -> fmt::Result {
    writeln!(f, "{:>6}  {}", percent(share), printable(text))
}
