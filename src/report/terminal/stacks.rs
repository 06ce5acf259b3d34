//! Stacks in columns: one with a line for each frame, or several with a line each.

use std::io;

use owo_colors::{OwoColorize, Style};
use unicode_width::UnicodeWidthStr;

use super::text::fit;
use super::{INDENT, Terminal};
use crate::report::outline::Row;
use crate::report::view::{Bucket, Frame, Tier};
use crate::triage::Origin;

impl Terminal<'_> {
    pub(super) fn stack(&mut self, bucket: &Bucket) -> io::Result<()> {
        let whole = || {
            bucket
                .frames
                .iter()
                .enumerate()
                .map(|(depth, frame)| Row::Frame { frame, is_focus: depth == bucket.focus })
                .collect()
        };
        let rows: Vec<Row> = if self.all { whole() } else { bucket.excerpt() };
        let frames = rows.iter().filter_map(|row| if let Row::Frame { frame, .. } = row { Some(*frame) } else { None });
        let columns = self.frame_columns(frames, INDENT.len() + 2);
        for row in rows {
            match row {
                Row::Gap(gap) => {
                    writeln!(self.out, "{INDENT}  {}", fit(&gap, self.width - INDENT.len() - 2).trim_end().dimmed())?
                }
                Row::Frame { frame, is_focus } => {
                    let style = match frame.origin {
                        _ if is_focus => Style::new().cyan().bold(),
                        Origin::Own => Style::new(),
                        Origin::Library | Origin::Standard => Style::new().dimmed(),
                    };
                    writeln!(
                        self.out,
                        "{INDENT}{}",
                        format!("{} {}", if is_focus { '>' } else { ' ' }, frame_line(frame, columns)).style(style)
                    )?;
                }
            }
        }
        self.labels(bucket)
    }

    pub(super) fn labels(&mut self, bucket: &Bucket) -> io::Result<()> {
        bucket.labels.iter().try_for_each(|labels| self.paragraph(INDENT, "  labels ", labels, Style::new().dimmed()))
    }

    /// One line for each stack: counts, trend, state, function and file.
    pub(super) fn table(&mut self, indent: &str, buckets: &[&Bucket]) -> io::Result<()> {
        let counts: Vec<String> =
            buckets.iter().map(|bucket| format!("{} {}", bucket.series(), bucket.trend()).trim().to_owned()).collect();
        let counts_width = counts.iter().map(|counts| counts.width()).max().unwrap_or(0).min(self.width / 3);
        let state_width = buckets.iter().map(|bucket| bucket.state.width()).max().unwrap_or(0).min(self.width / 5);
        let frames = buckets.iter().filter_map(|bucket| bucket.focus_frame());
        let columns = self.frame_columns(frames, indent.len() + counts_width + state_width + 4);
        for (bucket, counts) in buckets.iter().zip(counts) {
            let counts =
                fit(&format!("{}{counts}", " ".repeat(counts_width.saturating_sub(counts.width()))), counts_width);
            let place = bucket.focus_frame().map_or(bucket.place().to_owned(), |frame| frame_line(frame, columns));
            writeln!(self.out, "{indent}{counts}  {}  {place}", fit(&bucket.state, state_width).dimmed())?;
            if let Some(reason) = bucket.reason.as_ref().filter(|_| bucket.tier == Tier::Idle) {
                self.paragraph(indent, "  ", reason, Style::new().dimmed())?;
            }
        }
        Ok(())
    }

    /// The widths for functions and for locations, in a line of which `taken` columns are used.
    pub(super) fn frame_columns<'f>(&self, frames: impl Iterator<Item = &'f Frame>, taken: usize) -> (usize, usize) {
        let widest = |(function, location): (usize, usize), frame: &Frame| {
            (function.max(frame.short_function().width()), location.max(frame.near_location().width()))
        };
        let (function, location) = frames.fold((0, 0), widest);
        let room = self.width.saturating_sub(taken + 2);
        let location = location.min(room.saturating_sub(function).max(room / 3));
        (function.min(room - location), location)
    }
}

pub(super) fn frame_line(frame: &Frame, (function, location): (usize, usize)) -> String {
    format!(
        "{}  {}",
        fit(frame.short_function(), function),
        fit(&widest_location(frame, location), location).trim_end()
    )
}

/// With folders where they fit whole.
fn widest_location(frame: &Frame, width: usize) -> String {
    Some(frame.near_location()).filter(|near| near.width() <= width).unwrap_or_else(|| frame.short_location())
}
