//! Whether a count keeps rising.
//!
//! Chance, warm-up that levels off, a burst, and connections that come and go all make counts rise.
//! So growth must be steady, and must outrun the noise that the stack's own turnover explains. Where it does not, ids
//! may still show that goroutines gather.

use foldhash::{HashMap, HashSet};

use super::trend;
use crate::model::Wait;
use crate::series::{Departure, TimeAtStack};
use crate::triage::cohort::{Basis, Cohort, Course, Growth};
use crate::triage::scene::Scene;
use crate::triage::sizes::{CROWD, SERIES, SEVERAL, is_half_of, is_most_of};

/// From this many dumps on, a fitted line can see a slow rise through the noise.
const LONG_SERIES: usize = 8;
/// From this many dumps on, such a line is good enough for a doubt.
const MEDIUM_SERIES: usize = 5;
/// In standard errors. Far above the usual two, since a program has hundreds of stacks to be lucky.
const STRONG_TREND: f64 = 6.0;
/// Enough for a doubt, and for a finding where ids bear it out.
const WEAK_TREND: f64 = 3.5;
/// A pool that is only topped up gains at most one goroutine in an interval, and so two in three dumps.
const LEAST_GAIN: u64 = 3;
/// A rise has stopped once this many more goroutines should have come, at its rate so far. Chance gives that less than
/// one time in a hundred.
const MOST_OVERDUE: f64 = 5.0;
/// A crowd turns over if more than one in this many of its first goroutines end during a long series.
const TURNOVER_SHARE: u64 = 4;
/// Steps that differ by this factor are a burst, or a warm-up that is levelling off, and no steady leak.
const UNEVEN: u64 = 4;
/// A steady rise that falls short of a finding by no more than one part in this many is still worth a doubt.
const SHORTFALL_SHARE: u64 = 3;
/// A rise that is not steady may be a burst, so it is a doubt only at this many times the gain that a finding needs.
const UNSTEADY_MARGIN: u64 = 2;
/// The standard deviations by which a count must rise. The more briefly goroutines wait, the more the count jumps.
const DEVIATIONS_RUNNING: f64 = 3.0;
const DEVIATIONS_TRAFFIC: f64 = 2.0;
const DEVIATIONS_CONNECTIONS: f64 = 1.5;
const DEVIATIONS_PARKED: f64 = 0.5;

/// The cohorts whose counts are up, each with its growth.
pub fn rising(scene: &Scene) -> Vec<(usize, Course)> {
    let process = scene.process;
    let ([first, .., last], true) = (process.compared.as_slice(), process.is_whole()) else { return Vec::new() };
    let gain = |cohort: &Cohort| cohort.counts.at(*last) as i64 - cohort.counts.at(*first) as i64;
    let is_up = |cohort: &Cohort| gain(cohort) > 0 || cohort.present() > cohort.recent[0];
    let entry = |cohort: &Cohort| {
        // `WaitGroup.Go` and errgroup launch unrelated goroutines from one closure.
        let is_launcher = cohort.entry().is_some_and(|entry| entry.is_standard && entry.symbol().is_closure);
        cohort.own_entry().filter(|_| is_launcher).or(cohort.entry()).map_or(0, |entry| entry.function_key)
    };
    let mut entry_gains = HashMap::<u64, i64>::default();
    // One leak can be split over several lines of a function.
    let mut families = HashMap::<u64, Vec<&Cohort>>::default();
    families.extend(scene.cohorts.iter().filter(|cohort| is_up(cohort)).map(|cohort| (cohort.stack.shape, Vec::new())));
    for cohort in &scene.cohorts {
        *entry_gains.entry(entry(cohort)).or_default() += gain(cohort);
        families.entry(cohort.stack.shape).and_modify(|family| family.push(cohort));
    }
    let mut rising = Vec::new();
    for family in families.values() {
        let lead = family.iter().max_by_key(|cohort| gain(cohort)).filter(|_| family.len() > 1);
        let together = lead.map(|lead| Rise::of(scene, lead, family));
        for cohort in family.iter().filter(|cohort| is_up(cohort)) {
            let alone = Rise::of(scene, cohort, &[cohort]);
            let Rise { growth, exits } =
                together.filter(|together| cohort.persists() && together.growth > alone.growth).unwrap_or(alone);
            // Most of the gain is matched by a loss at other stacks of the same entry function.
            let is_recycled = cohort.role.work.is_none() && 2 * entry_gains[&entry(cohort)] < gain(cohort);
            rising.push((cohort.index, Course { growth, exits, is_recycled, ..Course::default() }));
        }
    }
    confirm_by_background(scene, &mut rising);
    rising
}

/// A library starts background goroutines for each call or connection. Their growth confirms a weak rise in its
/// callers.
fn confirm_by_background(scene: &Scene, rising: &mut [(usize, Course)]) {
    let growing = rising.iter().filter(|(_, course)| course.growth == Growth::Grows);
    let libraries: HashSet<&str> =
        growing.filter_map(|&(index, _)| scene.cohorts[index].role.rest?.library()).collect();
    for (user, course) in rising.iter_mut().filter(|(_, course)| course.growth == Growth::Rises) {
        if scene.cohorts[*user].role.libraries.iter().any(|library| libraries.contains(library)) {
            course.growth = Growth::Grows;
        }
    }
}

#[derive(Clone, Copy)]
struct Rise {
    growth: Growth,
    exits: bool,
}

impl Rise {
    fn of(scene: &Scene, lead: &Cohort, family: &[&Cohort]) -> Rise {
        let dumps = &scene.process.compared;
        let mut counts = vec![0; dumps.len()];
        for (dump, count) in family.iter().flat_map(|cohort| cohort.counts.seen()) {
            dumps.binary_search(&dump).into_iter().for_each(|position| counts[position] += count);
        }
        let stays = || family.iter().flat_map(|cohort| cohort.stays.iter().copied());
        let has_ids = scene.basis == Basis::Ids;
        let has_gained = counts[counts.len() - 1] >= counts[0] + LEAST_GAIN;
        let trend = if has_gained && counts.len() >= MEDIUM_SERIES { trend::rise_strength(&counts) } else { 0.0 };
        let gathers = has_ids && keeps_gathering(stays(), dumps);
        let has_survivors = has_ids && each_quarter_left_some(stays(), scene.process.run.snapshots.len());
        if counts.len() >= LONG_SERIES {
            // Traffic that swells also makes a trend, but then the early newcomers are long gone.
            if trend >= STRONG_TREND && !has_survivors {
                return Rise {
                    growth: Growth::Grows,
                    exits: has_ids && stays().any(|stay| stay.end == Departure::Exited),
                };
            }
            // So does a crowd of sessions that drifts upwards by chance, but then many of the first have ended.
            let early = stays().filter(|stay| stay.born as usize <= dumps[0] && stay.end == Departure::Exited);
            let turns_over = early.count() as u64 * TURNOVER_SHARE > counts[0];
            if has_survivors && ((gathers && trend >= WEAK_TREND) || (!turns_over && trend >= STRONG_TREND)) {
                return Rise { growth: Growth::Grows, exits: false };
            }
        }
        let recent = Rise::at_end(scene, lead, &counts, stays);
        let is_doubtful = gathers || (trend >= WEAK_TREND && (has_survivors || !has_ids));
        if recent.growth < Growth::Grows && is_doubtful { Rise { growth: Growth::Rises, exits: false } } else { recent }
    }

    /// Goes by the last stretch in which the counts rise, which in a short series is all that there is.
    fn at_end<'a, Stays>(scene: &Scene, lead: &Cohort, counts: &[u64], stays: impl Fn() -> Stays) -> Rise
    where
        Stays: Iterator<Item = &'a TimeAtStack>,
    {
        let (dumps, has_ids) = (&scene.process.compared, scene.basis == Basis::Ids);
        let (start, rise) = final_rise(counts);
        let before = counts[..=start].iter().copied().max().unwrap_or(0);
        let gain = counts[counts.len() - 1].saturating_sub(before);
        let exited = || stays().filter(|stay| stay.end == Departure::Exited && stay.last as usize >= dumps[start]);
        // Goroutines that pass within one interval are only traffic beside the leak, unless no goroutine lasts longer.
        let survivors = || stays().filter(|stay| stay.end == Departure::NotYet && stay.born < stay.last);
        let kept = survivors().filter(|stay| stay.born > dumps[start] as u32).count() as u64;
        let lasted = exited().filter(|stay| stay.born < stay.last).count() as u64;
        // In a leak, the goroutines that made the count rise earlier are still there in the last dump.
        let earlier_gain = counts[counts.len() - 2].saturating_sub(before).max(1);
        let exits = is_most_of(lasted, gain.min(kept))
            || (exited().next().is_some() && !is_half_of(survivors().count() as u64, earlier_gain));
        // Only goroutines that come and go make noise. Ids show how many did, and otherwise all may have.
        let all = before + counts[counts.len() - 1];
        let turnover = match exited().count() as u64 {
            _ if !has_ids => all,
            0 => 0,
            // Each goroutine that exited also arrived.
            exited => all.min(gain + 2 * exited),
        };
        let needed = needed_gain(lead, turnover);
        let is_steady = rise.len() >= SERIES && is_even(rise);
        // Goroutines outside requests seldom come and go, so any steady rise of those is worth a doubt.
        let is_background = lead.role.work.is_none() && lead.role.depth() > 0;
        let is_nearly_enough = is_background
            || (gain >= LEAST_GAIN && (lead.role.has_telling_rest() || gain + needed / SHORTFALL_SHARE >= needed));
        let growth = match () {
            () if is_steady && gain >= needed => Growth::Grows,
            () if counts.len() < SERIES && gain >= CROWD.max(before) => Growth::Grows,
            () if is_steady && (lead.is_sending || is_nearly_enough) && gain > 0 => Growth::Rises,
            () if rise.len() > 1 && gain >= (UNSTEADY_MARGIN * needed).max(before) => Growth::Rises,
            () => Growth::None,
        };
        Rise { growth, exits: has_ids && exits }
    }
}

/// Whether goroutines keep coming and staying, while few of the first leave. In health as many leave as come. Counts
/// alone miss this where goroutines leak at random times, or beside others that only pass.
fn keeps_gathering<'a>(stays: impl Iterator<Item = &'a TimeAtStack> + Clone, dumps: &[usize]) -> bool {
    let (first, last) = (dumps[0] as u32, dumps[dumps.len() - 1] as u32);
    let gone = stays.clone().filter(|stay| matches!(stay.end, Departure::Exited | Departure::Moved));
    let left = gone.clone().filter(|stay| stay.came <= first && stay.last > first).count() as f64;
    let births = stays.filter(|stay| stay.end == Departure::NotYet && stay.born > first).map(|stay| stay.born);
    // Where some goroutines only pass, so may those that the last dump is the first to show.
    let end = if gone.count() > 0 { last - 1 } else { last };
    let settled = births.clone().filter(|&born| born <= end);
    let came = settled.clone().count() as f64;
    let is_one_burst = births.clone().min() == births.clone().max();
    // Under a rising load, only the latest newcomers are still there.
    let is_recent = births.min().is_none_or(|earliest| earliest > (first + last).div_ceil(2));
    let overdue = |latest: u32| came / f64::from(latest - first) * f64::from(end - latest);
    let has_stopped = settled.max().is_none_or(|latest| overdue(latest) > MOST_OVERDUE);
    !is_one_burst && !is_recent && !has_stopped && came - left >= DEVIATIONS_TRAFFIC * (came + left).sqrt()
}

/// How much a count must gain to stand out. A count of goroutines that come and go varies by about its square root.
fn needed_gain(cohort: &Cohort, turnover: u64) -> u64 {
    let role = &cohort.role;
    let is_queue = cohort.wait.is_lock() || cohort.is_sending || matches!(cohort.wait, Wait::WaitGroup | Wait::Cond);
    let is_traffic = role.is_calling() || cohort.wait == Wait::Read || (role.work.is_some() && !is_queue);
    let deviations = match () {
        () if role.rest.is_some() || (role.work.is_some() && role.may_last) => DEVIATIONS_CONNECTIONS,
        () if cohort.wait.ends_by_itself() => DEVIATIONS_RUNNING,
        () if is_traffic => DEVIATIONS_TRAFFIC,
        () if turnover == 0 => return LEAST_GAIN,
        () => DEVIATIONS_PARKED,
    };
    SEVERAL.max((deviations * (turnover as f64).sqrt()).ceil() as u64)
}

/// The counts from where they last began to rise to the end, with the position of the first. A slow
/// leak can miss an interval now and then, but a rise that is level at the end has stopped.
fn final_rise(counts: &[u64]) -> (usize, &[u64]) {
    let mut start = counts.len() - 1;
    while start > 0 {
        let is_rise = |at: usize| at > 0 && counts[at - 1] < counts[at];
        let is_one_pause = counts[start - 1] == counts[start] && is_rise(start - 1) && start + 1 < counts.len();
        if !is_rise(start) && !is_one_pause {
            break;
        }
        start -= 1;
    }
    (start, &counts[start..])
}

/// Whether every step is near the largest in size, or is large for the count so far, as when a leak speeds up.
fn is_even(counts: &[u64]) -> bool {
    let steps = || counts.windows(2).map(|pair| (pair[0], pair[1] - pair[0])).filter(|&(_, step)| step > 0);
    let largest = steps().map(|(_, step)| step).max().unwrap_or(0);
    steps().all(|(count, step)| UNEVEN * step + 1 >= largest || (is_half_of(step, count) && step >= SEVERAL))
}

/// Whether each quarter of a long series has left goroutines behind that are still there at its end.
fn each_quarter_left_some<'a>(stays: impl Iterator<Item = &'a TimeAtStack>, dumps: usize) -> bool {
    let mut quarters = [false; 4];
    let survivors = stays.filter(|stay| stay.end == Departure::NotYet && stay.born > 0);
    survivors.for_each(|stay| quarters[stay.born as usize * quarters.len() / dumps] = true);
    quarters == [true; 4]
}
