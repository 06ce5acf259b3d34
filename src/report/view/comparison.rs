//! Compares a process with its baseline, or with another build. Lines move between builds, so functions are compared.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Analysis;
use super::privacy::Redactor;
use super::types::{Change, Comparison, Difference, Process, Report};
use crate::model::{Frame, Symbol};
use crate::series::{self, LabelError};
use crate::triage::{FaultKind, Filter, Hider, Origin, Rest, Tier};
use crate::words;

/// A count is reported as changed if it has at least doubled, with this many to spare for requests in flight.
const FEW: u64 = 4;
/// Two builds are of one program when at least one in this many of the smaller build's functions is in both.
const SHARED_ONE_IN: usize = 3;

/// The goroutines of one process that wait in one function.
#[derive(Clone, Copy)]
struct Presence<'a> {
    frame: &'a Frame,
    is_own: bool,
    least: u64,
    last: u64,
    peak: u64,
    fault: Option<FaultKind>,
    /// The kind of a finding that holds the function's goroutines, whether or not they lead it.
    part_of: Option<FaultKind>,
}

/// How many goroutines have each function on their stacks in the last dump, wherever they wait.
type Occupancy<'a> = HashMap<&'a str, u64>;

/// By the name of the function.
type Presences<'a> = BTreeMap<&'a str, Presence<'a>>;

impl Report {
    /// `analyses` are those that the report was made from, and `baseline` is empty if none was given.
    pub fn compare(&mut self, analyses: &[Analysis], baseline: &[Analysis], filter: &Filter) {
        if filter.label.is_some() && lacks_labels(baseline) {
            let note = "The baseline lacks the profiler labels that --label goes by, so it is not compared.";
            self.notes.push(note.to_owned());
            return;
        }
        self.comparison = comparison(analyses, baseline, &self.processes, Redactor { is_on: self.redacted });
    }
}

impl Comparison {
    /// How many differences are in view unless the reader asks for all.
    pub const SHOWN: usize = 8;

    pub fn heading(&self) -> String {
        let none = if self.differences.is_empty() { " no function came, went or changed by much." } else { "" };
        format!("{}:{none}", self.title)
    }
}

impl Difference {
    pub fn place(&self) -> String {
        Symbol::new(&self.function).readable().into_owned()
    }
}

/// Whether goroutines of the baseline could have a label that its dumps do not show.
fn lacks_labels(baseline: &[Analysis]) -> bool {
    let check = || series::check_label(baseline.iter().map(|healthy| healthy.process));
    !baseline.is_empty() && matches!(check(), Err(LabelError::NoLabels | LabelError::MixedForms))
}

/// A fleet is compared by its process with most findings.
fn comparison(
    analyses: &[Analysis],
    baseline: &[Analysis],
    processes: &[Process],
    redactor: Redactor,
) -> Option<Comparison> {
    let worst = |indexes: &mut dyn Iterator<Item = usize>| {
        indexes.min_by_key(|&index| Reverse((processes[index].findings.len(), processes[index].snapshots.len())))
    };
    let (before, after, title) = if baseline.is_empty() {
        let [before, after] = two_sides(analyses)?.map(|side| worst(&mut side.into_iter()));
        let (before, after) = (before?, after?);
        let title = format!("From {} to {}", processes[before].name, processes[after].name);
        (&analyses[before], after, title)
    } else {
        let after = worst(&mut (0..analyses.len()))?;
        let now = presences(&analyses[after]);
        let before = baseline.iter().max_by_key(|healthy| shared(&presences(healthy), &now))?;
        let of = if analyses.len() > 1 { format!(" to {}", processes[after].name) } else { String::new() };
        (before, after, format!("From the baseline{of}"))
    };
    let is_whole = [before, &analyses[after]].map(|side| side.process.is_whole());
    let (old, new) = (presences(before), presences(&analyses[after]));
    let own = |side: &Presences| side.values().filter(|presence| presence.is_own).count();
    if baseline.is_empty() && shared(&old, &new) * SHARED_ONE_IN < own(&old).min(own(&new)).max(1) {
        return None;
    }
    let functions = old.keys().chain(new.keys().filter(|function| !old.contains_key(*function)));
    let occupancies = [before, &analyses[after]].map(occupancy);
    let compare = |function: &&str| {
        let inside = occupancies.each_ref().map(|occupancy| occupancy.get(function).copied().unwrap_or(0));
        difference([old.get(function), new.get(function)], inside, is_whole, redactor)
    };
    let mut differences: Vec<_> = functions.filter_map(compare).collect();
    differences.sort_by_key(|(is_own, it)| (it.change, !is_own, Reverse(it.before.abs_diff(it.after))));
    let differences = differences.into_iter().map(|(_, difference)| difference).collect();
    Some(Comparison { title, process: after, differences })
}

/// The earlier processes and the later ones, by folders such as `before/` and `after/`, or else by build.
fn two_sides(analyses: &[Analysis]) -> Option<[Vec<usize>; 2]> {
    let split = |key: &dyn Fn(&Analysis) -> i128| {
        let mut sides = BTreeMap::<i128, Vec<usize>>::new();
        analyses.iter().enumerate().for_each(|(index, analysis)| sides.entry(key(analysis)).or_default().push(index));
        <[_; 2]>::try_from(sides.into_values().collect::<Vec<_>>()).ok()
    };
    split(&|analysis| analysis.process.run.stage).or_else(|| {
        let mut builds = split(&|analysis| analysis.process.run.build as i128)?;
        let time = |side: &Vec<usize>| analyses[side[0]].process.run.snapshots[0].time;
        if time(&builds[0]).zip(time(&builds[1])).is_some_and(|(first, second)| first > second) {
            builds.reverse();
        }
        Some(builds)
    })
}

fn presences<'a>(Analysis { process, triage, .. }: &Analysis<'a>) -> Presences<'a> {
    let mut counts = BTreeMap::<&str, (Presence, Vec<u64>)>::new();
    for cohort in &triage.cohorts {
        let is_news = match triage.placements[cohort.bucket].tier {
            Tier::Idle(Rest::TakingDump | Rest::Runtime) => false,
            Tier::Hidden(hider) => hider == Hider::Baseline,
            _ => true,
        };
        let Some(frame) = cohort.focus().filter(|_| is_news) else { continue };
        let is_own = cohort.role.origins[cohort.role.focus] == Origin::Own;
        let none = || {
            (
                Presence { frame, is_own, least: 0, last: 0, peak: 0, fault: None, part_of: None },
                vec![0; process.compared.len()],
            )
        };
        let (_, totals) = counts.entry(&frame.function).or_insert_with(none);
        for (dump, count) in cohort.counts.seen() {
            process.compared.binary_search(&dump).into_iter().for_each(|position| totals[position] += count);
        }
    }
    for finding in triage.findings.iter().rev() {
        let lead = &triage.cohorts[finding.lead];
        let presence = lead.focus().and_then(|frame| counts.get_mut(&*frame.function));
        presence.into_iter().for_each(|(presence, _)| presence.fault = Some(finding.kind));
        for frame in finding.members().filter_map(|member| triage.cohorts[member].focus()) {
            counts.entry(&frame.function).and_modify(|(presence, _)| presence.part_of = Some(finding.kind));
        }
    }
    let summed = |(function, (presence, totals)): (&'a str, (Presence<'a>, Vec<u64>))| {
        let [least, last, peak] =
            [totals.iter().min(), totals.last(), totals.iter().max()].map(|count| count.map_or(0, |&n| n));
        (function, Presence { least, last, peak, ..presence })
    };
    counts.into_iter().map(summed).collect()
}

fn occupancy<'a>(analysis: &Analysis<'a>) -> Occupancy<'a> {
    let mut occupancy = Occupancy::default();
    for cohort in &analysis.triage.cohorts {
        let functions: HashSet<&str> = cohort.stack.frames.iter().map(|frame| &*frame.function).collect();
        functions.into_iter().for_each(|function| *occupancy.entry(function).or_default() += cohort.present());
    }
    occupancy
}

/// How many of the program's own functions have waiting goroutines on both sides.
fn shared(one: &Presences, other: &Presences) -> usize {
    one.iter().filter(|(function, presence)| presence.is_own && other.contains_key(*function)).count()
}

/// Whether a function is the program's own, and how it differs. Each pair is the side before and the side after.
fn difference(
    [old, new]: [Option<&Presence>; 2],
    [was_inside, is_inside]: [u64; 2],
    [was_whole, is_whole]: [bool; 2],
    redactor: Redactor,
) -> Option<(bool, Difference)> {
    let known = *new.or(old)?;
    let absent = Presence { least: 0, last: 0, peak: 0, fault: None, part_of: None, ..known };
    let (old, new) = (old.unwrap_or(&absent), new.unwrap_or(&absent));
    // One goroutine in a standard function does not count, as it may only be serving the request for the dump.
    let is_settled = |it: &Presence| it.least > u64::from(it.frame.is_standard);
    // Another stack of the same fault may lead on the other side.
    let leads = old.fault.or(new.fault).is_some();
    let fault = |it: &Presence| it.fault.or(it.part_of).filter(|_| leads);
    let change = match (fault(old), fault(new)) {
        (None, Some(_)) => Change::Broken,
        (Some(_), Some(_)) => Change::Unmended,
        (Some(_), None) => Change::Mended,
        _ if is_settled(old) && new.peak + is_inside == 0 && is_whole => Change::Gone,
        _ if is_settled(new) && old.peak + was_inside == 0 && was_whole => Change::New,
        _ if is_far_above(new.last, old.peak) && was_whole => Change::More,
        _ if is_far_above(old.least, new.last) && is_whole => Change::Fewer,
        _ => return None,
    };
    let state = |it: &Presence, inside: u64, none: &str| match fault(it) {
        Some(fault) => afflicted(fault).to_owned(),
        None if it.last == 0 && inside > 0 => format!("{} in calls made from it", words::counted(inside, "goroutine")),
        None if it.last == 0 => none.to_owned(),
        None if let Some(kind) = it.part_of => {
            format!("{} (part of a {})", words::counted(it.last, "goroutine"), kind.name())
        }
        None if matches!(change, Change::Broken | Change::Mended) => {
            format!("{} and no finding", words::counted(it.last, "goroutine"))
        }
        None => words::counted(it.last, "goroutine"),
    };
    let function = redactor.symbol(&known.frame.function);
    let summary = format!("{} before, {} after", state(old, was_inside, "absent"), state(new, is_inside, "gone"));
    Some((known.is_own, Difference { function, change, before: old.last, after: new.last, summary }))
}

fn is_far_above(count: u64, other: u64) -> bool {
    count >= 2 * other + FEW
}

fn afflicted(fault: FaultKind) -> &'static str {
    match fault {
        FaultKind::Crash => "crashing",
        FaultKind::Deadlock => "deadlocked",
        FaultKind::Leak => "leaking",
        FaultKind::Spin => "spinning",
        FaultKind::Hang => "hanging",
    }
}
