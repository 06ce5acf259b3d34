//! Shortens a stack to the frames that matter.

use crate::model::Symbol;
use crate::report::view::{Bucket, Frame};
use crate::triage::Origin;
use crate::words::counted;

/// How many frames are shown from the one that a maintainer would open.
const CALLERS_SHOWN: usize = 3;

/// One line of a shortened stack.
pub enum Row<'a> {
    Frame {
        frame: &'a Frame,
        is_focus: bool,
    },
    /// Such as `… 6 frames of net/http`.
    Gap(String),
}

impl Bucket {
    /// The frames that matter: what it waits in, the code that called that, and the focus with its callers.
    pub fn excerpt(&self) -> Vec<Row<'_>> {
        let site =
            self.frames.iter().position(|frame| frame.origin != Origin::Standard).unwrap_or(self.focus).min(self.focus);
        let is_caller = |depth: usize| {
            (self.focus..self.focus + CALLERS_SHOWN).contains(&depth) && self.frames[depth].origin != Origin::Standard
        };
        let is_shown = |depth: &usize| [site.saturating_sub(1), site, self.focus].contains(depth) || is_caller(*depth);
        let depths: Vec<usize> = (0..self.frames.len()).collect();
        let mut rows = Vec::new();
        for run in depths.chunk_by(|a, b| is_shown(a) == is_shown(b)) {
            match run {
                // The frames above the wait's own name are the same for every wait of its kind.
                [0, ..] if !is_shown(&0) => {}
                [first, _, ..] if !is_shown(first) => {
                    let package = |&depth: &usize| Symbol::new(&self.frames[depth].function).package;
                    let of = if run.iter().all(|depth| package(depth) == package(first)) {
                        format!(" of {}", package(first))
                    } else {
                        String::new()
                    };
                    rows.push(Row::Gap(format!("… {}{of}", counted(run.len(), "frame"))));
                }
                _ => rows.extend(
                    run.iter().map(|&depth| Row::Frame { frame: &self.frames[depth], is_focus: depth == self.focus }),
                ),
            }
        }
        rows
    }
}
