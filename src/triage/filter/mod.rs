//! What the user asked not to be told about: `--focus`, `--ignore`, `--label` and `--baseline`.

mod baseline;
mod pattern;

pub use baseline::Baseline;
pub use pattern::Pattern;

use super::cohort::Cohort;
use crate::model::{Label, Snapshot};

#[derive(Default)]
pub struct Filter {
    focus: Vec<Pattern>,
    ignore: Vec<Pattern>,
    pub label: Option<Label>,
    pub(super) baseline: Option<Baseline>,
}

/// Which option hid a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hider {
    Focus,
    Ignore,
    Label,
    Baseline,
}

impl Filter {
    pub fn new(focus: Vec<Pattern>, ignore: Vec<Pattern>, label: Option<Label>) -> Filter {
        Filter { focus, ignore, label, baseline: None }
    }

    pub fn add_baseline(&mut self, healthy: &Snapshot) {
        self.baseline.get_or_insert_default().add(healthy);
    }

    /// The filter for the baseline's own dumps. A stack that is hidden on one side alone would seem to have come or
    /// gone.
    pub fn without_baseline(&self) -> Filter {
        Filter::new(self.focus.clone(), self.ignore.clone(), self.label.clone())
    }

    /// The options that are in force.
    pub fn hiders(&self) -> impl Iterator<Item = Hider> {
        let used = [
            (Hider::Focus, !self.focus.is_empty()),
            (Hider::Ignore, !self.ignore.is_empty()),
            (Hider::Label, self.label.is_some()),
            (Hider::Baseline, self.baseline.is_some()),
        ];
        used.into_iter().filter(|(_, is_used)| *is_used).map(|(hider, _)| hider)
    }

    pub(super) fn hider(&self, cohort: &Cohort) -> Option<Hider> {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(cohort.stack));
        if matches(&self.ignore) {
            return Some(Hider::Ignore);
        }
        if !self.focus.is_empty() && !matches(&self.focus) {
            return Some(Hider::Focus);
        }
        (self.label.is_some() && !cohort.is_picked).then_some(Hider::Label)
    }
}
