//! What to say when `--explain` matches nothing.

use std::collections::BTreeSet;

use crate::model::Stack;
use crate::report::view::Analysis;
use crate::words::printable;

const NAMES_SUGGESTED: usize = 3;
/// The share of their characters that two names must have in common to be near.
const LIKENESS: f32 = 0.6;

#[derive(Debug, thiserror::Error)]
pub enum NoMatch {
    #[error("--explain {what} matches no function in these dumps. {advice}")]
    Function { what: String, advice: String },
    #[error("--explain {0}: these dumps have no goroutine with that id")]
    Goroutine(u64),
    #[error("--explain {0}: these dumps have no goroutine ids. Name a function, or take debug=2 dumps")]
    NoIds(u64),
}

impl NoMatch {
    pub(super) fn of_goroutine(id: u64, analyses: &[Analysis]) -> NoMatch {
        let has_ids = analyses.iter().any(|analysis| !analysis.process.stays.dumps.is_empty());
        if has_ids { NoMatch::Goroutine(id) } else { NoMatch::NoIds(id) }
    }

    pub(super) fn of_function<'a>(what: &str, stacks: impl Iterator<Item = &'a Stack>) -> NoMatch {
        let frames = stacks.flat_map(|stack| stack.frames.iter().chain(&stack.creator));
        let names: BTreeSet<String> = frames.map(|frame| printable(&frame.symbol().readable())).collect();
        let typed = what.rsplit('/').next().unwrap_or(what).to_lowercase();
        // The user may have left out the package and the type.
        let likeness = |name: &str| {
            let name = name.to_lowercase();
            let ratio = |text: &str| similar::TextDiff::from_chars(typed.as_str(), text).ratio();
            ratio(&name).max(ratio(name.rsplit('.').next().unwrap_or_default()))
        };
        let mut near: Vec<_> = names.iter().map(|name| (likeness(name), name.as_str())).collect();
        near.retain(|&(likeness, _)| likeness >= LIKENESS);
        near.sort_by(|one, other| other.0.total_cmp(&one.0));
        let near: Vec<_> = near.into_iter().take(NAMES_SUGGESTED).map(|(_, name)| name).collect();
        let advice = match near.is_empty() {
            true => "--all lists every stack".to_owned(),
            false => format!("The nearest names are:\n  {}", near.join("\n  ")),
        };
        NoMatch::Function { what: printable(what), advice }
    }
}
