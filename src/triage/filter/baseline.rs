//! What healthy dumps show: where goroutines may rest, and which loops should be there.
//!
//! A baseline settles doubts, and never takes a finding away: it may hold the fault itself.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::model::{Frame, SERIES, Snapshot, Wait};
use crate::series::Process;
use crate::triage::cohort::{Cohort, Growth};
use crate::triage::scene::Scene;

/// In healthy traffic, the work in flight can differ by this factor from one moment to another.
const PASSING_SWING: u64 = 2;

#[derive(Default)]
pub struct Baseline {
    /// The most goroutines that a healthy dump had in each chain of functions.
    counts: HashMap<u64, u64>,
    /// The chains of functions in which a healthy goroutine had waited for minutes.
    aged: HashSet<u64>,
    /// Each chain of functions, with the kinds of wait that healthy goroutines had there.
    waits: HashSet<(u64, Wait)>,
    /// In how many dumps running a healthy goroutine stayed in each chain of functions. Empty without ids.
    stays: HashMap<u64, u32>,
    /// The chain of functions of each goroutine in the latest dump, by id, and for how many dumps it has been there.
    latest: HashMap<u64, (u64, u32)>,
    longest_stay: u32,
    /// Where background goroutines waited for work, by package and type.
    loops: HashMap<(String, String), Vec<Arc<Frame>>>,
    /// A hash of each of the baseline's dumps.
    fingerprints: Vec<u64>,
}

impl Baseline {
    pub fn add(&mut self, healthy: &Snapshot) {
        let mut counts = HashMap::<u64, u64>::default();
        for group in healthy.groups.iter().filter(|group| group.wait != Wait::Running) {
            let shape = group.stack.inner_shape();
            *counts.entry(shape).or_default() += group.count;
            if group.goroutines.iter().any(|goroutine| goroutine.minutes > 0) {
                self.aged.insert(shape);
            }
            self.waits.insert((shape, in_any_form(group.wait)));
            let awaits_work = group.wait.is_receive() || matches!(group.wait, Wait::Select | Wait::Cond);
            // A request or a library's callback has standard code at the bottom of its stack.
            let is_background = group.stack.frames.last().is_some_and(|entry| !entry.is_standard);
            let site = group.stack.frames.iter().find(|frame| !frame.is_standard);
            site.filter(|_| awaits_work && is_background).into_iter().for_each(|site| self.add_loop(site));
        }
        for (shape, count) in counts {
            self.counts.entry(shape).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
        self.follow(healthy);
        self.fingerprints.push(fingerprint(healthy));
    }

    fn follow(&mut self, healthy: &Snapshot) {
        let earlier = std::mem::take(&mut self.latest);
        for group in &healthy.groups {
            let shape = group.stack.inner_shape();
            for goroutine in group.goroutines.iter() {
                let before = earlier.get(&goroutine.id).filter(|(its_shape, _)| *its_shape == shape);
                let length = before.map_or(1, |(_, length)| length + 1);
                self.latest.insert(goroutine.id, (shape, length));
                self.stays.entry(shape).and_modify(|most| *most = length.max(*most)).or_insert(length);
                self.longest_stay = self.longest_stay.max(length);
            }
        }
    }

    fn add_loop(&mut self, site: &Arc<Frame>) {
        let loops = self.loops.entry(owner(site)).or_default();
        if loops.iter().all(|known| known.function_key != site.function_key) {
            loops.push(site.clone());
        }
    }

    /// Whether one of the baseline's dumps is also being judged, and so says nothing of health. It reads every
    /// goroutine.
    pub fn is_part_of(&self, process: &Process) -> bool {
        process.run.snapshots.iter().any(|snapshot| self.fingerprints.contains(&fingerprint(snapshot)))
    }

    /// Whether the baseline has about as many goroutines at a cohort's stack as the first dump does.
    pub fn has(&self, cohort: &Cohort) -> bool {
        let before = self.counts.get(&cohort.stack.inner_shape());
        before.is_some_and(|&count| PASSING_SWING * count >= cohort.counts.first())
    }

    /// Whether a cohort only rests as goroutines did in health.
    pub fn excuses(&self, cohort: &Cohort) -> bool {
        let shape = cohort.stack.inner_shape();
        let Some(&healthy) = self.counts.get(&shape) else { return false };
        // A healthy dump catches a goroutine on a lock or in a write only by chance, which must not excuse a hang
        // there.
        let could_rest = !cohort.wait.is_lock() && cohort.wait != Wait::Write && cohort.course.growth == Growth::None;
        // Lines may have moved, so only the kind of wait tells a loop's select from a send or a receive in that loop.
        let is_same_wait = !(cohort.wait.is_send() || cohort.wait.is_receive())
            || [in_any_form(cohort.wait), Wait::Unknown].iter().any(|&wait| self.waits.contains(&(shape, wait)));
        // A healthy dump also catches work in flight, which excuses only about as many goroutines as it had.
        let is_in_passing = cohort.role.is_calling()
            || cohort.task.is_some()
            || cohort.wait.is_send()
            || cohort.wait == Wait::WaitGroup;
        let is_as_many = !is_in_passing || cohort.present() <= PASSING_SWING * healthy;
        // A wait that was short in health does not excuse one of minutes. A baseline without ages does not say how long
        // its waits were, so it excuses such a wait only in a loop.
        let may_be_long = self.aged.contains(&shape) || (self.aged.is_empty() && !is_in_passing);
        let is_as_long = !cohort.is_aged() || may_be_long;
        // Nor does work that passes, in health or beside the cohort, excuse goroutines that stay.
        let passes = match self.longest_stay.min(SERIES as u32) {
            ..=1 => cohort.course.is_overtaken,
            needed => self.stays.get(&shape).is_none_or(|&length| length < needed),
        };
        let has_stayed = !cohort.stays.is_empty() && cohort.history.window.is_some();
        cohort.role.rest.is_none()
            && could_rest
            && is_same_wait
            && is_as_many
            && is_as_long
            && !((is_in_passing || cohort.role.is_in_helper) && passes && has_stayed)
    }

    /// Whether a cohort is in a call from a known loop, at a stack that the baseline never shows.
    pub fn is_past_rest(&self, cohort: &Cohort) -> bool {
        let is_loop = |frame: &Frame| {
            self.loops
                .get(&owner(frame))
                .is_some_and(|loops| loops.iter().any(|it| it.function_key == frame.function_key))
        };
        !self.counts.contains_key(&cohort.stack.inner_shape())
            && cohort.stack.non_standard_frames().skip(1).any(is_loop)
    }

    /// A background loop of the waiter's type that the baseline has and the recent dumps lack.
    pub fn lost_loop(&self, scene: &Scene, waiter: &Cohort) -> Option<Arc<Frame>> {
        let site = waiter.site().filter(|_| scene.shows_everyone())?;
        let is_lost = |frame: &&Arc<Frame>| scene.in_function(frame).next().is_none();
        self.loops.get(&owner(site))?.iter().find(is_lost).cloned()
    }
}

/// Only some forms of dump tell a `range` or a nil channel from a plain receive or send.
fn in_any_form(wait: Wait) -> Wait {
    match wait {
        _ if wait.is_receive() => Wait::Receive,
        _ if wait.is_send() => Wait::Send,
        _ => wait,
    }
}

fn owner(frame: &Frame) -> (String, String) {
    let (package, name) = frame.symbol().owner();
    (package.to_owned(), name.to_owned())
}

/// Without ids, two dumps of an idle program may have the same hash by chance. Then the baseline only excuses less.
fn fingerprint(snapshot: &Snapshot) -> u64 {
    let groups = snapshot.groups.iter().map(|group| group.stack.signature.wrapping_mul(group.count));
    groups.chain(snapshot.by_id.iter().map(|goroutine| goroutine.id)).fold(0, u64::wrapping_add)
}
