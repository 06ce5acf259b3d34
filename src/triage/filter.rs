//! What the user asked not to be told about: `--focus`, `--ignore` and `--baseline`.

use foldhash::HashMap;
use regex::Regex;

use super::cohort::Cohort;
use crate::model::{Snapshot, Wait};

#[derive(Default)]
pub struct Filter {
    focus: Vec<Regex>,
    ignore: Vec<Regex>,
    /// The most goroutines that a healthy dump had in each chain of functions.
    baseline: Option<HashMap<u64, u64>>,
}

/// Which option hid a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hider {
    Focus,
    Ignore,
    Baseline,
}

impl Filter {
    pub fn new(focus: Vec<Regex>, ignore: Vec<Regex>) -> Filter {
        Filter { focus, ignore, baseline: None }
    }

    pub fn add_baseline(&mut self, healthy: &Snapshot) {
        // Being caught on a lock or in a write is chance, and must not excuse a hang there.
        let is_rest = |wait: Wait| !wait.is_lock() && !matches!(wait, Wait::Running | Wait::Write);
        let mut counts = HashMap::<u64, u64>::default();
        for group in healthy.groups.iter().filter(|group| is_rest(group.wait)) {
            *counts.entry(group.stack.inner_shape()).or_default() += group.count;
        }
        let baseline = self.baseline.get_or_insert_default();
        counts.into_iter().for_each(|(shape, count)| {
            _ = baseline.entry(shape).and_modify(|most| *most = count.max(*most)).or_insert(count)
        });
    }

    /// The options that are in force.
    pub fn hiders(&self) -> impl Iterator<Item = Hider> {
        let used = [
            (Hider::Focus, !self.focus.is_empty()),
            (Hider::Ignore, !self.ignore.is_empty()),
            (Hider::Baseline, self.baseline.is_some()),
        ];
        used.into_iter().filter(|(_, is_used)| *is_used).map(|(hider, _)| hider)
    }

    pub(super) fn hider(&self, cohort: &Cohort) -> Option<Hider> {
        let matches = |patterns: &[Regex]| {
            let frames = || cohort.stack.frames.iter().chain(&cohort.stack.creator);
            patterns.iter().any(|pattern| frames().any(|frame| pattern.is_match(&frame.function)))
        };
        if matches(&self.ignore) {
            return Some(Hider::Ignore);
        }
        if !self.focus.is_empty() && !matches(&self.focus) {
            return Some(Hider::Focus);
        }
        let healthy = *self.baseline.as_ref()?.get(&cohort.stack.inner_shape())?;
        // A healthy dump also catches work in passing, which excuses only about as much of the same.
        let is_in_passing = cohort.role.is_calling() || cohort.role.work.is_some() || cohort.wait.is_send();
        (cohort.role.rest.is_none() && !cohort.wait.is_lock() && (!is_in_passing || cohort.present() <= 2 * healthy))
            .then_some(Hider::Baseline)
    }
}
