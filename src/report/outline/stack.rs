//! A stack or a frame as text.

use serde::Serialize;

use super::Row;
use crate::model::is_major_version;
use crate::report::view::{Bucket, Frame, Tier};
use crate::triage::Origin;
use crate::words::{self, counted};

/// A bar for each dump of the longest capture that gdiff takes unasked.
const TREND_WIDTH: usize = 15;
/// The bars of a trend span at least the peak divided by this, so that a small change does not look like a large one.
const TREND_SHARE: u64 = 4;
const LEAST_TREND_RANGE: u64 = 3;

/// Most suspicious first. JSON's `Tier` counts an undecided stack as parked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ShownTier {
    Finding,
    Undecided,
    Parked,
    Busy,
    Idle,
    Hidden,
}

impl Bucket {
    pub fn shown_tier(&self) -> ShownTier {
        match self.tier {
            Tier::Finding => ShownTier::Finding,
            Tier::Parked if self.undecided => ShownTier::Undecided,
            Tier::Parked => ShownTier::Parked,
            Tier::Busy => ShownTier::Busy,
            Tier::Idle => ShownTier::Idle,
            Tier::Hidden => ShownTier::Hidden,
        }
    }

    pub fn last_count(&self) -> u64 {
        self.counts.last()
    }

    pub fn series(&self) -> String {
        words::series(self.counts.iter())
    }

    /// A bar for each dump, or for the peak of each part of a long series. Empty where the count is flat.
    pub fn trend(&self) -> String {
        const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        let (dumps, width) = (self.counts.dumps(), self.counts.dumps().min(TREND_WIDTH));
        let (least, most) = (self.counts.least(), self.counts.peak());
        let range = most.saturating_sub(least).max(most / TREND_SHARE).max(LEAST_TREND_RANGE);
        let bar = |step: usize| {
            let part = step * dumps / width..(step + 1) * dumps / width;
            let peak = part.map(|dump| self.counts.at(dump)).max().unwrap_or(least);
            BARS[((peak - least) * 7 / range) as usize]
        };
        if least == most { String::new() } else { (0..width).map(bar).collect() }
    }

    /// `5 → 25 → 45 ▁▄█`
    pub fn course(&self) -> String {
        format!("{} {}", self.series(), self.trend()).trim_end().to_owned()
    }

    fn states(&self) -> String {
        if self.partly_running { format!("{} or running", self.state) } else { self.state.to_string() }
    }

    /// `chan receive, 4 min`
    pub fn state_and_age(&self) -> String {
        match self.minutes {
            0 => self.states(),
            minutes if self.counts.peak() == 1 => format!("{}, {} min", self.states(), words::number(minutes.into())),
            minutes => format!("{}, longest {} min", self.states(), words::number(minutes.into())),
        }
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
        let state = lock.map_or(self.states(), |lock| format!("{} on {lock}", self.state));
        let who = match (&*self.goroutines, self.turnover) {
            ([id], _) => Some(format!("goroutine {id}")),
            (_, Some(turnover)) if turnover.came + turnover.left > 0 => {
                let [stayed, came, left] = [turnover.stayed, turnover.came, turnover.left].map(words::number);
                Some(format!("{stayed} there throughout, {came} came, {left} left"))
            }
            _ => None,
        };
        let longest = if self.counts.peak() > 1 { "longest " } else { "" };
        let age = (self.minutes > 0).then(|| format!("{longest}{}", counted(self.minutes, "minute")));
        who.into_iter().chain([state]).chain(age).collect::<Vec<_>>().join(", ")
    }
}

impl Frame {
    /// Without the folders of its import path.
    pub fn short_function(&self) -> &str {
        &self.short_function
    }

    /// `audit/log/backend.go:87`, since a package's own name is often too common to place it.
    pub fn near_location(&self) -> String {
        let folders = if self.origin == Origin::Standard { 0 } else { 2 };
        let is_module_suffix = |element: &str| element.split_once('@').is_some_and(|(name, _)| is_major_version(name));
        let elements = self.file.rsplit('/').filter(|element| !is_module_suffix(element)).take(folders + 1);
        let mut names: Vec<&str> =
            elements.map(|element| element.split_once("@v").map_or(element, |(name, _)| name)).collect();
        names.reverse();
        self.at_line(&names.join("/"))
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

/// Two lines for each frame, with whole names and paths, much as Go prints a stack.
pub fn traceback(indent: &str, rows: &[Row], creator: Option<&Frame>) -> String {
    let frame_lines =
        |lead: &str, frame: &Frame| format!("{indent}{lead}{}\n{indent}    {}\n", frame.function, frame.location());
    let row_lines = |row: &Row| match row {
        Row::Frame { frame, .. } => frame_lines("", frame),
        Row::Gap(gap) => format!("{indent}{gap}\n"),
    };
    rows.iter().map(row_lines).chain(creator.map(|frame| frame_lines("started by ", frame))).collect()
}
