//! A leak: a count that goes up in every interval, of goroutines that never end.
//!
//! Chance, warm-up that levels off, a burst, and connections that come and go all make counts rise.
//! So growth must be steady and must outrun the noise that the stack's own turnover explains.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::model::Wait;
use crate::triage::finding::{Kind, Signal, Suspect, activity, likely_if};
use crate::triage::scene::{RELATIVES, Scene, Spot};
use crate::triage::stay::Basis;
use crate::triage::trend;
use crate::words;

/// From this many dumps on, a series is judged by its trend and not interval by interval.
const LONG_SERIES: usize = 8;
/// In standard errors. Far above the usual two, since a program has hundreds of stacks to be lucky.
const TREND_WITHOUT_IDS: f64 = 6.0;
const TREND_WITH_IDS: f64 = 3.5;

pub fn judge(scene: &Scene) -> Vec<Suspect> {
    if scene.process.compared.len() < 2 || !scene.process.is_whole() {
        return Vec::new();
    }
    // Workers that finish their jobs gather at their queue, but there are no more of them than before.
    let mut entry_gains = HashMap::<u64, i64>::default();
    let entry = |spot: &Spot| spot.entry().map_or(0, |entry| entry.function_key);
    scene.spots.iter().for_each(|spot| *entry_gains.entry(entry(spot)).or_default() += scene.process.gain(spot.index));
    let is_new =
        |spot: &&Spot| spot.role.work.is_some() || 2 * entry_gains[&entry(spot)] >= scene.process.gain(spot.index);
    // One leak can be split over several lines of a function.
    let mut families = BTreeMap::<u64, Vec<&Spot>>::new();
    scene.spots.iter().filter(is_new).for_each(|spot| families.entry(spot.stack.shape).or_default().push(spot));
    let judge_family = |family: &[&Spot], helpers: &[i64]| {
        let singly = || {
            family
                .iter()
                .filter(|_| family.len() > 1)
                .flat_map(|&spot| judge_together(scene, &[spot], helpers))
                .collect()
        };
        Some(judge_together(scene, family, helpers)).filter(|suspects| !suspects.is_empty()).unwrap_or_else(singly)
    };
    let judge_all =
        |helpers: &[i64]| families.values().flat_map(|family| judge_family(family, helpers)).collect::<Vec<_>>();
    let suspects = judge_all(&[]);
    // When a library's helpers leak, whatever grows in step with them is what they are helping.
    let helpers = suspects.iter().filter(|suspect| scene.spots[suspect.bucket].role.rest.is_some());
    let helpers: Vec<i64> = helpers.take(RELATIVES).map(|helper| scene.process.gain(helper.bucket)).collect();
    if helpers.is_empty() { suspects } else { judge_all(&helpers) }
}

fn judge_together(scene: &Scene, family: &[&Spot], helper_gains: &[i64]) -> Vec<Suspect> {
    let process = scene.process;
    let Some(lead) = family
        .iter()
        .max_by_key(|spot| scene.process.gain(spot.index))
        .filter(|lead| scene.process.gain(lead.index) > 0)
    else {
        return Vec::new();
    };
    let counts: Vec<u64> = process
        .compared
        .iter()
        .map(|&dump| family.iter().map(|spot| process.buckets[spot.index].counts.at(dump)).sum())
        .collect();
    let turnover = || family.iter().map(|spot| &process.tracks.turnover[spot.index]);
    let (started, ended) =
        turnover().fold((0, 0), |(started, ended), each| (started + each.started, ended + each.ended));
    let growth = Growth { counts: &counts, lead, ids: (scene.basis == Basis::Ids).then_some(Ids { started, ended }) };
    let is_leak = if counts.len() >= LONG_SERIES {
        growth.has_trend(has_survivors(scene, family))
    } else {
        growth.is_steady(helper_gains)
    };
    if !is_leak {
        return Vec::new();
    }
    let mut evidence = vec![growth.rate(process.seconds())];
    match growth.ids {
        Some(Ids { ended: 0, .. }) => evidence.push("None of them has ended.".to_owned()),
        Some(Ids { started, ended }) => evidence.push(format!("{started} were started and only {ended} ended.")),
        None => {}
    }
    let check = lead.role.rule.and_then(|rule| rule.check.as_deref()).unwrap_or(match lead.wait {
        Wait::Send => "whether the receiver can give up first; a buffer or a select on cancellation frees the sender",
        Wait::Range => "whether the channel is closed on every path",
        _ => "what should make each of them return: a cancel, a close or a deadline",
    });
    let is_clear = growth.ids.is_some_and(|ids| ids.ended == 0) || counts.len() >= LONG_SERIES || lead.wait.is_send();
    let suspect = |spot: &&Spot| Suspect {
        bucket: spot.index,
        signal: Signal::Leak,
        kind: Kind::Leak,
        confidence: likely_if(is_clear && growth.total() >= 5 && counts.len() > 2),
        claim: activity(spot),
        evidence: evidence.clone(),
        check: check.to_owned(),
    };
    family.iter().filter(|spot| scene.process.gain(spot.index) > 0).map(suspect).collect()
}

/// Whether each quarter of a long series has left goroutines behind that are still there at its end.
fn has_survivors(scene: &Scene, family: &[&Spot]) -> bool {
    let dumps = scene.process.tracks.snapshots.len();
    let mut quarters = [false; 4];
    let present = family.iter().flat_map(|spot| &scene.process.tracks.turnover[spot.index].present);
    present.filter(|track| track.born > 0).for_each(|track| quarters[track.born as usize * 4 / dumps] = true);
    quarters == [true; 4]
}

#[derive(Clone, Copy)]
struct Ids {
    started: u64,
    ended: u64,
}

struct Growth<'s> {
    counts: &'s [u64],
    lead: &'s Spot<'s>,
    ids: Option<Ids>,
}

impl Growth<'_> {
    fn total(&self) -> u64 {
        self.counts[self.counts.len() - 1].saturating_sub(self.counts[0])
    }

    fn is_steady(&self, helper_gains: &[i64]) -> bool {
        let steps = steps(self.counts);
        let (total, start) = (self.total(), self.counts[0] as f64);
        // A slow leak can miss an interval of a longer series, but not the last two.
        let missed = steps.iter().filter(|&&step| step == 0).count();
        let rises: Vec<i64> = steps.iter().copied().filter(|&step| step != 0).collect();
        let may_miss = steps.len() >= 4 && missed * 4 <= steps.len() && steps.last() != Some(&0);
        if rises.iter().any(|&step| step < 0) || (missed > 0 && !may_miss) || !is_even(&rises) {
            return false;
        }
        let (wait, role) = (self.lead.wait, &self.lead.role);
        let is_odd = wait.is_send() || wait.is_lock();
        // These come and go with the traffic, and such a count varies by about its square root.
        let is_passing = wait.ends_by_itself()
            || wait == Wait::Read
            || role.is_calling()
            || (role.work.is_some() && !is_odd && !role.may_last);
        let is_expected = role.rest.is_some() || (role.may_last && role.work.is_some());
        let least = match self.ids {
            _ if steps.len() == 1 && is_odd => 20.0,
            _ if steps.len() == 1 => 50.0 + start,
            Some(Ids { started, ended }) if ended * 3 > started || started * 2 < total => return false,
            _ if helper_gains.iter().any(|gain| gain.abs_diff(total as i64) * 8 <= total) => 0.0,
            Some(Ids { ended: 0, .. }) if is_passing || is_expected => 6.0,
            Some(Ids { ended: 0, .. }) => 3.0,
            _ if is_passing => 8.0 + 2.0 * start.sqrt(),
            _ if is_expected => (2.0 * start.sqrt()).max(6.0),
            _ if is_odd => 5.0,
            _ => (0.6 * start.sqrt()).clamp(5.0, 15.0),
        };
        total as f64 >= least
    }

    fn has_trend(&self, has_survivors: bool) -> bool {
        // Traffic that swells also makes a trend, but then the early goroutines are long gone.
        let least = match self.ids {
            Some(_) if has_survivors => TREND_WITH_IDS,
            Some(Ids { ended: 1.., .. }) => return false,
            _ => TREND_WITHOUT_IDS,
        };
        self.total() >= 3 && trend::rise_strength(self.counts) >= least
    }

    fn rate(&self, seconds: Option<f64>) -> String {
        let rounded = |rate: f64| if rate < 10.0 { format!("{rate:.1}") } else { words::number(rate.round() as u64) };
        let per_interval = rounded(self.total() as f64 / (self.counts.len() - 1) as f64);
        let per_minute = seconds.map_or(String::new(), |seconds| {
            format!(", or {} a minute", rounded(self.total() as f64 * 60.0 / seconds))
        });
        format!(
            "The count goes {}: up {per_interval} an interval{per_minute}.",
            words::series(self.counts.iter().copied())
        )
    }
}

fn steps(counts: &[u64]) -> Vec<i64> {
    counts.windows(2).map(|pair| pair[1] as i64 - pair[0] as i64).collect()
}

/// A burst has one step far above the others, and warm-up has a last one far below.
fn is_even(steps: &[i64]) -> bool {
    steps.iter().min().zip(steps.iter().max()).is_some_and(|(least, most)| most - 1 <= 4 * least)
}
