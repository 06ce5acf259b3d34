//! The wait graph of a finding: the parties of its steps, what they wait for, and who should release that.

use indexmap::IndexSet;
use serde::Serialize;

use crate::report::view::{Finding, Step};

/// Arrows name nodes by index, counting the parties first and then the resources.
pub struct WaitGraph<'a> {
    pub parties: Vec<&'a Step>,
    pub resources: Vec<&'a str>,
    pub arrows: Vec<(usize, usize, Arrow)>,
}

/// A wait leads from a party to a resource. The others lead on to a party, and say how good the evidence is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Arrow {
    Wait,
    Proved,
    Inferred,
    Guessed,
}

impl Arrow {
    pub fn label(self) -> &'static str {
        match self {
            Arrow::Wait => "waits for",
            Arrow::Proved => "depends on",
            Arrow::Inferred => "probably depends on",
            Arrow::Guessed => "at a guess, depends on",
        }
    }
}

impl Finding {
    /// `None` unless some party waits behind a party, or for the same thing as another.
    pub fn wait_graph(&self) -> Option<WaitGraph<'_>> {
        let is_party = |step: &&Step| step.goroutines > 0;
        let parties: Vec<_> = self.steps.iter().filter(is_party).collect();
        let (mut resources, mut arrows, mut is_tied) = (IndexSet::new(), IndexSet::new(), false);
        for (party, step) in parties.iter().enumerate() {
            for name in &step.awaited {
                let (index, is_new) = resources.insert_full((step.shared_resource.ok_or(party), name.as_str()));
                let resource = parties.len() + index;
                arrows.insert((party, resource, Arrow::Wait));
                if let Some(behind) = step.behind {
                    let arrow = match (step.is_proved, step.is_guess) {
                        (true, _) => Arrow::Proved,
                        (_, false) => Arrow::Inferred,
                        (_, true) => Arrow::Guessed,
                    };
                    arrows.insert((resource, self.steps[..behind].iter().filter(is_party).count(), arrow));
                }
                is_tied |= !is_new || step.behind.is_some();
            }
        }
        let resources = resources.into_iter().map(|(_, name)| name).collect();
        is_tied.then(|| WaitGraph { parties, resources, arrows: arrows.into_iter().collect() })
    }
}
