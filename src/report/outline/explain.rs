//! Lays out the answers to `--explain` as blocks, to which each form gives its own syntax.

use super::{Row, more, traceback};
use crate::report::view::{
    Bucket, ExplainedStack, Explanation, GoroutineTrail, Process, Report, SignalOutcome, Source, TrailStop,
};
use crate::words::{counted, list, number};

/// How many stacks each answer shows, unless `--all` is given.
pub const STACKS_SHOWN: usize = 5;
const TRAILS_SHOWN: usize = 8;
const IDS_SHOWN: usize = 30;
const STOPS_SHOWN: usize = 10;

pub enum Block<'a> {
    Title(String),
    Heading(String),
    Text(String),
    /// A caption and its items. The caption is never text from a dump, so it needs no escaping.
    List(&'static str, Vec<String>),
    /// Lines that must not be wrapped.
    Stack(String),
    Source(&'a Source, &'a Bucket),
}

pub fn blocks(report: &Report, most_stacks: usize) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    for Explanation { what, stacks, gone, unlisted } in &report.explanations {
        let total = stacks.len() + gone.len() + unlisted;
        blocks.push(Block::Title(format!("About {what}: {}", counted(total, "stack"))));
        blocks.extend(stacks.iter().take(most_stacks).flat_map(|stack| of_stack(report, stack)));
        for stack in gone.iter().take(most_stacks) {
            blocks.push(Block::Heading("Only in the baseline".to_owned()));
            blocks.push(Block::Text(format!("{}.", stack.summary)));
            let rows: Vec<_> = stack.frames.iter().map(|frame| Row::Frame { frame, is_focus: false }).collect();
            blocks.push(Block::Stack(traceback("", &rows, stack.creator.as_deref())));
        }
        if let Some(more) = more(total, stacks.len().min(most_stacks) + gone.len().min(most_stacks), "stack") {
            blocks.push(Block::Text(format!("{more}. Name a function further in, or a goroutine id.")));
        }
    }
    blocks.retain(|block| !matches!(block, Block::List(_, items) if items.is_empty()));
    blocks
}

fn of_stack<'a>(report: &'a Report, stack: &'a ExplainedStack) -> [Block<'a>; 9] {
    let process = &report.processes[stack.process];
    let bucket = &process[stack.bucket];
    let owner = if report.processes.len() > 1 { format!(" · {}", process.name) } else { String::new() };
    [
        Block::Heading(format!("{} · {} · {}{owner}", bucket.place(), bucket.series(), bucket.state)),
        Block::Text(format!("{}.", stack.standing)),
        Block::Stack(traceback("", &bucket.whole_stack(), bucket.creator.as_deref())),
        Block::Source(&stack.source, bucket),
        Block::List("Where they were", whereabouts(process, stack)),
        Block::List("Labels", bucket.labels()),
        Block::List("In the running process", stack.live.clone()),
        Block::List("Whether it hangs, spins or leaks", signals(stack)),
        Block::List("What is known", stack.facts.clone()),
    ]
}

fn whereabouts(process: &Process, stack: &ExplainedStack) -> Vec<String> {
    if stack.trails.is_empty() {
        return vec!["No dump gives their ids or ages, as debug=2 dumps do.".to_owned()];
    }
    let (shown, rest) = stack.trails.split_at(stack.trails.len().min(TRAILS_SHOWN));
    let line = |trail: &GoroutineTrail| {
        let earlier = trail.stops.len().saturating_sub(STOPS_SHOWN);
        let stops = trail.stops[earlier..].iter().map(|stop| place(process, stack, stop));
        let stops: Vec<_> = (earlier > 0).then(|| "…".to_owned()).into_iter().chain(stops).collect();
        format!("{}: {}.", who(&trail.goroutines), stops.join("; "))
    };
    let more = stack.unfollowed + rest.iter().map(|trail| trail.goroutines.len()).sum::<usize>();
    shown.iter().map(line).chain((more > 0).then(|| format!("… and {}.", counted(more, "more goroutine")))).collect()
}

fn who(ids: &[u64]) -> String {
    let mut names: Vec<String> = ids.iter().take(IDS_SHOWN).map(u64::to_string).collect();
    names.extend((ids.len() > IDS_SHOWN).then(|| format!("{} more", number((ids.len() - IDS_SHOWN) as u64))));
    format!("{} {}", if ids.len() == 1 { "Goroutine" } else { "Goroutines" }, list(&names))
}

/// `here in dumps 1 to 3, waiting for 4 minutes`
fn place(process: &Process, stack: &ExplainedStack, stop: &TrailStop) -> String {
    let place = match stop.bucket {
        None => "not seen".to_owned(),
        Some(id) if id == stack.bucket => "here".to_owned(),
        Some(id) => {
            let line = process[id].focus_frame().map_or(String::new(), |frame| format!("{}, ", frame.short_location()));
            format!("at {} ({line}{})", process[id].place(), process[id].state)
        }
    };
    let dumps = match (stop.first + 1, stop.last + 1) {
        (first, last) if first == last => format!("dump {first}"),
        (first, last) => format!("dumps {first} to {last}"),
    };
    let age =
        if stop.minutes > 0 { format!(", waiting for {}", counted(stop.minutes, "minute")) } else { String::new() };
    format!("{place} in {dumps}{age}")
}

fn signals(stack: &ExplainedStack) -> Vec<String> {
    let verbs = [
        (SignalOutcome::Fired, "Looks like"),
        (SignalOutcome::CannotTell, "May or may not be"),
        (SignalOutcome::DidNotFire, "Does not look like"),
    ];
    let lines = |(outcome, verb)| {
        let signals = stack.signals.iter().filter(move |signal| signal.outcome == outcome);
        signals.filter_map(move |signal| Some(format!("{verb} {}: {}.", signal.looks_for, signal.reason.as_ref()?)))
    };
    verbs.into_iter().flat_map(lines).collect()
}
