//! What healthy dumps show: where goroutines may rest, and which loops should be there.

use std::sync::Arc;

use foldhash::HashMap;

use super::cohort::Cohort;
use super::scene::Scene;
use crate::model::{Frame, Snapshot, Wait};

/// Healthy traffic may well have this many times as much in flight at one moment as at another.
const PASSING_SWING: u64 = 2;

#[derive(Default)]
pub struct Baseline {
    /// The most goroutines that a healthy dump had in each chain of functions.
    counts: HashMap<u64, u64>,
    /// Where background goroutines waited for work, by package and type.
    loops: HashMap<(String, String), Vec<Arc<Frame>>>,
}

impl Baseline {
    pub fn add(&mut self, healthy: &Snapshot) {
        // Being caught on a lock or in a write is chance, and must not excuse a hang there.
        let is_rest = |wait: Wait| !wait.is_lock() && !matches!(wait, Wait::Running | Wait::Write);
        let mut counts = HashMap::<u64, u64>::default();
        for group in healthy.groups.iter().filter(|group| is_rest(group.wait)) {
            *counts.entry(group.stack.inner_shape()).or_default() += group.count;
            let awaits_work = group.wait.is_receive() || matches!(group.wait, Wait::Select | Wait::Cond);
            // A request or a library's callback has standard code at the bottom of its stack.
            let is_background = group.stack.frames.last().is_some_and(|entry| !entry.is_standard);
            let site = group.stack.frames.iter().find(|frame| !frame.is_standard);
            site.filter(|_| awaits_work && is_background).into_iter().for_each(|site| self.add_loop(site));
        }
        for (shape, count) in counts {
            self.counts.entry(shape).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
    }

    fn add_loop(&mut self, site: &Arc<Frame>) {
        let loops = self.loops.entry(owner(site)).or_default();
        if loops.iter().all(|known| known.function_key != site.function_key) {
            loops.push(site.clone());
        }
    }

    /// Whether a cohort only rests as goroutines did in health.
    pub fn excuses(&self, cohort: &Cohort) -> bool {
        let Some(&healthy) = self.counts.get(&cohort.stack.inner_shape()) else { return false };
        // A healthy dump also catches work in passing, which excuses only about as much of the same.
        let is_in_passing = cohort.role.is_calling() || cohort.role.work.is_some() || cohort.wait.is_send();
        cohort.role.rest.is_none()
            && !cohort.wait.is_lock()
            && (!is_in_passing || cohort.present() <= PASSING_SWING * healthy)
    }

    /// A loop of the type in which a cohort waits, that was there in health and is in none of the recent dumps.
    pub fn lost_loop(&self, scene: &Scene, waiter: &Cohort) -> Option<Arc<Frame>> {
        let site =
            waiter.site().filter(|_| waiter.waits_for_others() && waiter.persists() && scene.process.is_whole())?;
        let is_lost = |frame: &&Arc<Frame>| scene.in_function(frame).next().is_none();
        self.loops.get(&owner(site))?.iter().find(is_lost).cloned()
    }
}

fn owner(frame: &Frame) -> (String, String) {
    let (package, name) = frame.symbol().owner();
    (package.to_owned(), name.to_owned())
}
