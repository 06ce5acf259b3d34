//! What the user asked not to be told about: `--focus`, `--ignore` and `--baseline`.

use regex::Regex;

use super::baseline::Baseline;
use super::cohort::Cohort;
use crate::model::Snapshot;

#[derive(Default)]
pub struct Filter {
    focus: Vec<Regex>,
    ignore: Vec<Regex>,
    baseline: Option<Baseline>,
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
        self.baseline.get_or_insert_default().add(healthy);
    }

    pub(super) fn baseline(&self) -> Option<&Baseline> {
        self.baseline.as_ref()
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
        self.baseline()?.excuses(cohort).then_some(Hider::Baseline)
    }
}
