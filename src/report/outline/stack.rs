//! A stack or a frame in a few words.

use crate::model::Symbol;
use crate::report::view::{Bucket, Frame};
use crate::triage::Origin;
use crate::words::{self, counted};

const TREND_WIDTH: usize = 12;

impl Bucket {
    pub fn last_count(&self) -> u64 {
        self.counts.last()
    }

    pub fn series(&self) -> String {
        words::series(self.counts.iter())
    }

    /// A bar for each dump, or for evenly spaced dumps of a long series. Empty for one dump.
    pub fn trend(&self) -> String {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let (dumps, width) = (self.counts.dumps(), self.counts.dumps().min(TREND_WIDTH));
        let (least, most) = (self.counts.least(), self.counts.peak());
        // A change of a few per cent should not fill the whole height.
        let range = most.saturating_sub(least).max(most / 4).max(3);
        let bar = |step: usize| BARS[((self.counts.at(step * (dumps - 1) / (width - 1)) - least) * 7 / range) as usize];
        if width < 2 { String::new() } else { (0..width).map(bar).collect() }
    }

    pub fn focus_frame(&self) -> Option<&Frame> {
        self.frames.get(self.focus).map(|frame| &**frame)
    }

    /// The short name of the function that a maintainer would open.
    pub fn place(&self) -> &str {
        self.focus_frame().map_or("(no stack)", Frame::short_function)
    }

    /// `goroutine 69, IO wait, 4 minutes`
    pub fn facts(&self) -> String {
        self.facts_on(None)
    }

    pub(super) fn facts_on(&self, lock: Option<&str>) -> String {
        let state = lock.map_or(self.state.clone(), |lock| format!("{} on {lock}", self.state));
        let who = match (self.goroutines.as_slice(), self.turnover) {
            ([id], _) => Some(format!("goroutine {id}")),
            (_, Some(turnover)) if turnover.came + turnover.left > 0 => {
                Some(format!("{} stayed, {} came, {} left", turnover.stayed, turnover.came, turnover.left))
            }
            _ => None,
        };
        let age = (self.minutes > 0).then(|| counted(self.minutes, "minute"));
        who.into_iter().chain([state]).chain(age).collect::<Vec<_>>().join(", ")
    }
}

impl Frame {
    /// Without the folders of its import path.
    pub fn short_function(&self) -> &str {
        Symbol::new(&self.function).short
    }

    /// `audit/log/backend.go:87`, since a package's own name is often too common to place it.
    pub fn near_location(&self) -> String {
        let folders = if self.origin == Origin::Standard { 0 } else { 2 };
        let start = self.file.rmatch_indices('/').nth(folders).map_or(0, |(slash, _)| slash + 1);
        self.at_line(&self.file[start..])
    }

    /// `handlers.go:109`
    pub fn short_location(&self) -> String {
        self.at_line(self.file.rsplit('/').next().unwrap_or_default())
    }

    pub fn location(&self) -> String {
        self.at_line(&self.file)
    }

    /// A pasted stack may have lost its file lines.
    fn at_line(&self, file: &str) -> String {
        if file.is_empty() { "(no file)".to_owned() } else { format!("{file}:{}", self.line) }
    }
}
