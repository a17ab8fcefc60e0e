//! The report as one page, with no script and nothing to fetch. `html!` escapes all that is put into it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::report::{Block, File, Location, Report, Spot, TraceListings, percent, short};

pub fn page(report: &Report) -> Markup {
    let is_in_loop = |trace: &&TraceListings| {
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
    let title = report
        .functions
        .first()
        .map_or("minipy", |spot| short(&spot.at.file));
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
                }
                @for (number, file) in report.files.iter().enumerate() { (heat_map(report, number, file)) }
                @for spot in report.loops.iter().filter(|spot| !spot.traces.is_empty()) {
                    h2 { "The loop at " (link(report, &spot.at)) " " code { (spot.at.source) } }
                    @for (rank, trace) in report.traces.iter().filter(|trace| spot.traces.contains(&trace.id)).enumerate() {
                        (listings(trace, rank == 0))
                    }
                }
                @if !others.is_empty() { h2 { "Other hot traces" } }
                @for (rank, trace) in others.iter().enumerate() { (listings(trace, rank == 0)) }
            }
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

fn findings(report: &Report) -> Markup {
    html! {
        section {
            h2 { "Slow spots" }
            @if report.findings.is_empty() { p.note { "None stands out." } }
            table {
                @for finding in &report.findings {
                    tr { td.share { (percent(finding.share)) } td { (link(report, &finding.at)) } td { (sentence(&finding.sentence)) } }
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
                        tr { td.share { (percent(spot.share)) } td { (link(report, &spot.at)) } td { code { (describe(&spot.at)) } } }
                    }
                }
            }
        }
    }
}

fn heat_map(report: &Report, number: usize, file: &File) -> Markup {
    let hottest = report
        .files
        .iter()
        .flat_map(|file| file.shares.values())
        .copied()
        .fold(0.0, f64::max);
    html! {
        h2 title=(file.name) { (short(&file.name)) }
        div.source {
            table {
                @for (line, text) in (1..).zip(&file.lines) {
                    @let share = file.shares.get(&line);
                    tr id={ "file" (number) "-" (line) } style=[share.map(|share| format!("--heat: {:.2}", share / hottest))] {
                        td.share { @if let Some(share) = share { (format!("{:.1}%", 100.0 * share)) } }
                        td.line { (line) }
                        td.text {
                            (text)
                            @for finding in report.findings.iter().filter(|it| it.at.file == file.name && it.at.line == line) {
                                span.cause { (sentence(&finding.sentence)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn listings(trace: &TraceListings, is_open: bool) -> Markup {
    html! {
        details open[is_open] {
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

fn listing(title: &str, blocks: &[Block]) -> Markup {
    html! {
        section {
            h3 { (title) " " span.note { (blocks.iter().map(|block| block.instructions.len()).sum::<usize>()) " instructions" } }
            pre tabindex="0" {
                @for block in blocks {
                    @if let Some(at) = &block.at { b title=(at.label()) { (at.line) "  " (at.source) } }
                    (block.instructions.join("\n")) "\n"
                }
            }
        }
    }
}
