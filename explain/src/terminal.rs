//! The report for a terminal. It has the first few rows of each table.

use std::fmt::{self, Display, Formatter};

use crate::output::{percent, printable, short_name};
use crate::report::{Finding, Part, Report, Spot};

const MAX_SPOTS: usize = 4;
const MAX_FINDINGS: usize = 4;
/// A sum with less of the time is not worth a line.
const MIN_SHARE: f64 = 0.02;
/// Nor is a change that has cost fewer traces.
const MIN_TRACES_LOST: u32 = 4;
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
        write_sums(f, self)?;
        write_findings(f, &self.findings)
    }
}

fn write_sums(f: &mut Formatter, report: &Report) -> fmt::Result {
    let part = |part: &Part| (part.share, part.label());
    let causes = report.causes.iter();
    write_table(
        f,
        "By cause",
        causes.map(|cost| (cost.share, cost.what.clone())),
    )?;
    if report
        .modules
        .iter()
        .filter(|module| module.share >= MIN_SHARE)
        .count()
        > 1
    {
        write_table(f, "By package", report.packages.iter().map(part))?;
        write_table(f, "By module", report.modules.iter().map(part))?;
    }
    write_table(f, "Importing", report.imports.iter().map(part))?;

    let changes = report.invalidations.iter().take(MAX_SPOTS);
    for (number, change) in changes
        .filter(|change| change.traces >= MIN_TRACES_LOST)
        .enumerate()
    {
        if number == 0 {
            writeln!(f, "\nCompiled code thrown away")?;
        }
        writeln!(
            f,
            "{:>5}×  {}",
            change.traces,
            printable(&change.sentence())
        )?;
    }
    Ok(())
}

fn write_table(
    f: &mut Formatter,
    title: &str,
    rows: impl Iterator<Item = (f64, String)>,
) -> fmt::Result {
    let shown = rows
        .take(MAX_SPOTS)
        .filter(|&(share, _)| share >= MIN_SHARE);
    for (number, (share, text)) in shown.enumerate() {
        if number == 0 {
            writeln!(f, "\n{title}")?;
        }
        write_row(f, share, &text)?;
    }
    Ok(())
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
        advice,
        ..
    } in findings.iter().take(MAX_FINDINGS)
    {
        let file = short_name(&at.file);
        write_row(f, *share, &format!("{file} line {}: {sentence}", at.line))?;
        writeln!(f, "{:8}{advice}", "")?;
    }
    Ok(())
}

fn write_row(f: &mut Formatter, share: f64, text: &str) -> fmt::Result {
    writeln!(f, "{:>6}  {}", percent(share), printable(text))
}
