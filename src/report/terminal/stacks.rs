//! Stacks in columns: one with a line for each frame, or several with a line each.

use std::io;

use owo_colors::{OwoColorize, Style};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::{Terminal, pad};
use crate::report::outline::Row;
use crate::report::view::{Bucket, Frame, Tier};
use crate::triage::Origin;

/// The space between two columns, and the width of the mark before a frame.
pub const GUTTER: usize = 2;

impl Terminal<'_> {
    /// With `--all`, the whole stack takes the place of the excerpt.
    pub(super) fn stack(&mut self, indent: &str, bucket: &Bucket, excerpt: Vec<Row>) -> io::Result<()> {
        let rows = if self.all { bucket.whole_stack() } else { excerpt };
        let column = self.function_column(rows.iter().filter_map(Row::frame), indent.len() + GUTTER);
        for row in rows {
            match row {
                Row::Gap(gap) => self.paragraph(indent, "  ", &gap, Style::new().dimmed())?,
                Row::Frame { frame, is_focus } => {
                    let style = match frame.origin {
                        _ if is_focus => Style::new().cyan().bold(),
                        Origin::Own => Style::new(),
                        Origin::Library | Origin::Standard => Style::new().dimmed(),
                    };
                    self.frame(indent, if is_focus { '>' } else { ' ' }, frame, column, style)?;
                }
            }
        }
        if let Some(creator) = bucket.creator.as_ref().filter(|_| self.all) {
            self.paragraph(indent, "  ", "started by:", Style::new().dimmed())?;
            self.frame(indent, ' ', creator, column, Style::new().dimmed())?;
        }
        self.labels(indent, bucket)
    }

    pub(super) fn labels(&mut self, indent: &str, bucket: &Bucket) -> io::Result<()> {
        bucket.labels().iter().try_for_each(|labels| self.paragraph(indent, "  labels ", labels, Style::new().dimmed()))
    }

    /// Takes two lines where one would cut a name.
    pub(super) fn frame(
        &mut self,
        indent: &str,
        mark: char,
        frame: &Frame,
        column: usize,
        style: Style,
    ) -> io::Result<()> {
        let room = self.width.saturating_sub(indent.len() + GUTTER);
        if let Some(line) = frame_line(frame, column, room) {
            return writeln!(self.out, "{indent}{}", format!("{mark} {line}").style(style));
        }
        writeln!(self.out, "{indent}{}", format!("{mark} {}", cut_start(frame.short_function(), room)).style(style))?;
        let location = location_within(frame, room.saturating_sub(GUTTER)).unwrap_or_else(|| frame.short_location());
        let margin = (indent.len() + 2 * GUTTER).min(self.width.saturating_sub(location.width()));
        writeln!(self.out, "{:margin$}{}", "", location.style(style))
    }

    /// A line for each stack: counts, trend, state, age, function and file. With `--all`, its frames follow.
    pub(super) fn table(&mut self, indent: &str, buckets: &[&Bucket]) -> io::Result<()> {
        let widest = |text: fn(&Bucket) -> String| buckets.iter().map(|bucket| text(bucket).width()).max().unwrap_or(0);
        let (counts_width, state_width) = (widest(Bucket::course), widest(Bucket::state_and_age));
        let taken = indent.len() + counts_width + state_width + 2 * GUTTER;
        let column = self.function_column(buckets.iter().filter_map(|bucket| bucket.focus_frame()), taken);
        for bucket in buckets {
            let (counts, state) = (bucket.course(), bucket.state_and_age());
            let line =
                bucket.focus_frame().and_then(|frame| frame_line(frame, column, self.width.saturating_sub(taken)));
            match line.filter(|_| !self.all) {
                Some(line) => writeln!(
                    self.out,
                    "{indent}{counts:>counts_width$}  {}  {line}",
                    pad(&state, state_width).dimmed()
                )?,
                None => self.tall_row(indent, bucket, &format!("{counts:>counts_width$}  {state}"))?,
            }
            if let Some(reason) = bucket.reason.as_ref().filter(|_| bucket.tier == Tier::Idle) {
                self.paragraph(indent, "  ", reason, Style::new().dimmed())?;
            }
        }
        Ok(())
    }

    fn tall_row(&mut self, indent: &str, bucket: &Bucket, heading: &str) -> io::Result<()> {
        self.paragraph(indent, "", heading, Style::new())?;
        match bucket.focus_frame() {
            Some(_) if self.all => self.stack(indent, bucket, Vec::new()),
            Some(frame) => self.frame(indent, ' ', frame, 0, Style::new()),
            None => self.paragraph(indent, "  ", bucket.place(), Style::new()),
        }
    }

    /// The widest function that leaves room for its file's name, in a line of which `taken` columns are used.
    pub(super) fn function_column<'f>(&self, frames: impl Iterator<Item = &'f Frame>, taken: usize) -> usize {
        let fitting = frames.filter(|frame| frame_line(frame, 0, self.width.saturating_sub(taken)).is_some());
        fitting.map(|frame| frame.short_function().width()).max().unwrap_or(0)
    }
}

/// `None` where the function and the file's name do not both fit.
fn frame_line(frame: &Frame, column: usize, room: usize) -> Option<String> {
    let spare = room.checked_sub(GUTTER + frame.short_location().width())?;
    let function = pad(frame.short_function(), column.min(spare));
    let location = location_within(frame, room.checked_sub(function.width() + GUTTER)?)?;
    Some(format!("{function}  {location}"))
}

/// With folders where they fit whole.
fn location_within(frame: &Frame, room: usize) -> Option<String> {
    [frame.near_location(), frame.short_location()].into_iter().find(|location| location.width() <= room)
}

/// For the name of a function, whose end matters more than its package.
fn cut_start(text: &str, width: usize) -> String {
    let (end, _) = text.unicode_truncate_start(width.saturating_sub(1));
    if text.width() <= width { text.to_owned() } else { format!("…{end}") }
}
