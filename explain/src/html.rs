//! The report as one page, with no script and nothing to fetch. `html!` escapes all that is put into it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::output::{percent, short_name};
use crate::report::{Block, File, Location, Part, Report, Spot, TraceListings};

pub fn page(report: &Report) -> Markup {
    let title = report
        .functions
        .first()
        .map_or("minipy", |spot| short_name(&spot.at.file));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) ": where the time went" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Where the time went" }
                p.note { (report.headline()) }
                (shares(report))
                div.summary {
                    (findings(report))
                    (spots(report, "Hottest loops", &report.loops, |at| &at.source))
                    (spots(report, "Hottest functions", &report.functions, |at| &at.function))
                    (sums(report))
                }
                @for (number, file) in report.files.iter().enumerate() {
                    (heat_map(report, number, file))
                }
                @for spot in &report.loops {
                    (loop_traces(report, spot))
                }
                (other_traces(report))
            }
        }
    }
}

fn loop_traces(report: &Report, spot: &Spot) -> Markup {
    let traces = report
        .traces
        .iter()
        .filter(|trace| spot.traces.contains(&trace.id));
    html! {
        @if !spot.traces.is_empty() {
            h2 { "The loop at " (link(report, &spot.at)) " " code { (spot.at.source) } }
            (trace_list(traces))
        }
    }
}

fn other_traces(report: &Report) -> Markup {
    let is_in_loop = |trace: &TraceListings| {
        report
            .loops
            .iter()
            .any(|spot| spot.traces.contains(&trace.id))
    };
    let others: Vec<_> = report
        .traces
        .iter()
        .filter(|trace| !is_in_loop(trace))
        .collect();
    html! {
        @if !others.is_empty() {
            h2 { "Other hot traces" }
            (trace_list(others.into_iter()))
        }
    }
}

fn shares(report: &Report) -> Markup {
    let shares = report.shares.named();
    html! {
        div.bar aria-hidden="true" {
            @for (number, (_, share)) in shares.iter().enumerate() {
                span class={ "activity" (number) } style={ "flex-grow: " (share) } {}
            }
        }
        ul.legend {
            @for (number, (name, share)) in shares.iter().enumerate() {
                li { span class={ "activity" (number) } {} (name) " " b { (percent(*share)) } }
            }
        }
    }
}

fn link(report: &Report, at: &Location) -> Markup {
    match report.files.iter().position(|file| file.name == at.file) {
        Some(number) => html! { a href={ "#file" (number) "-" (at.line) } { (at.label()) } },
        None => html! { (at.label()) },
    }
}

/// What is in backticks is code.
fn sentence(text: &str) -> Markup {
    html! {
        @for (number, part) in text.split('`').enumerate() {
            @if number % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn row(report: &Report, share: f64, at: &Location, description: Markup) -> Markup {
    html! {
        tr {
            td.share { (percent(share)) }
            td { (link(report, at)) }
            td { (description) }
        }
    }
}

fn findings(report: &Report) -> Markup {
    html! {
        section {
            h2 { "Slow spots" }
            @if report.findings.is_empty() { p.note { "None stands out." } }
            table {
                @for finding in &report.findings {
                    (row(report, finding.share, &finding.at, html! {
                        (sentence(&finding.sentence))
                        div.note { (sentence(finding.advice)) }
                    }))
                }
            }
        }
    }
}

/// A smaller share would be shown as 0%.
const MIN_SHARE: f64 = 0.005;

fn rows_of(parts: &[Part]) -> impl Iterator<Item = (String, String)> {
    let shown = parts.iter().filter(|part| part.share >= MIN_SHARE);
    shown.map(|part| (percent(part.share), part.label()))
}

fn sums(report: &Report) -> Markup {
    let causes = report.causes.iter().filter(|cost| cost.share >= MIN_SHARE);
    let changes = report.invalidations.iter();
    html! {
        (table("By cause", causes.map(|cost| (percent(cost.share), cost.what.clone()))))
        (table("By package", rows_of(&report.packages)))
        (table("By module", rows_of(&report.modules)))
        (table("Importing", rows_of(&report.imports)))
        (table("Compiled code thrown away", changes.map(|change| (format!("{}×", change.traces), change.sentence()))))
    }
}

/// Each row is an amount and a sentence.
fn table(title: &str, rows: impl Iterator<Item = (String, String)>) -> Markup {
    const MAX_ROWS: usize = 10;
    let rows: Vec<_> = rows.take(MAX_ROWS).collect();
    html! {
        @if !rows.is_empty() {
            section {
                h2 { (title) }
                table {
                    @for (amount, text) in &rows {
                        tr { td.share { (amount) } td { (sentence(text)) } }
                    }
                }
            }
        }
    }
}

fn spots(report: &Report, title: &str, spots: &[Spot], describe: fn(&Location) -> &str) -> Markup {
    html! {
        @if !spots.is_empty() {
            section {
                h2 { (title) }
                table {
                    @for spot in spots {
                        (row(report, spot.share, &spot.at, html! { code { (describe(&spot.at)) } }))
                    }
                }
            }
        }
    }
}

/// `number` is that of the file in the report.
fn heat_map(report: &Report, number: usize, file: &File) -> Markup {
    let all_shares = report.files.iter().flat_map(|file| file.shares.values());
    let hottest = all_shares.copied().fold(0.0, f64::max);
    let heat = |share: &f64| format!("--heat: {:.2}", share / hottest);
    let findings_at = |line| {
        let findings = report.findings.iter();
        findings.filter(move |finding| finding.at.file == file.name && finding.at.line == line)
    };
    html! {
        h2 title=(file.name) { (short_name(&file.name)) }
        div.source {
            table {
                @for (line, text) in (1..).zip(&file.lines) {
                    @let share = file.shares.get(&line);
                    tr id={ "file" (number) "-" (line) } style=[share.map(heat)] {
                        td.share {
                            @if let Some(share) = share { (format!("{:.1}%", 100.0 * share)) }
                        }
                        td.line { (line) }
                        td.text {
                            (text)
                            @for finding in findings_at(line) {
                                span.cause { (sentence(&finding.sentence)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Only the first is unfolded.
fn trace_list<'a>(traces: impl Iterator<Item = &'a TraceListings>) -> Markup {
    html! {
        @for (rank, trace) in traces.enumerate() {
            details open[rank == 0] {
                summary {
                    b { (percent(trace.share)) } " in trace " (trace.id)
                    @if let Some(start) = &trace.start { ", from " (start.label()) }
                    @if let Some(parent) = trace.parent { ", where it leaves trace " (parent) }
                }
                div.listings {
                    (listing("Recorded", &trace.recorded))
                    (listing("Residual", &trace.residual))
                    (listing("Machine code", &trace.machine_code))
                }
            }
        }
    }
}

fn listing(title: &str, blocks: &[Block]) -> Markup {
    let count: usize = blocks.iter().map(|block| block.instructions.len()).sum();
    html! {
        section {
            h3 { (title) " " span.note { (count) " instructions" } }
            pre tabindex="0" {
                @for block in blocks {
                    @if let Some(at) = &block.at {
                        b title=(at.label()) { (at.line) "  " (at.source) }
                    }
                    (block.instructions.join("\n")) "\n"
                }
            }
        }
    }
}
