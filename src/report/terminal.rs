//! The report for a terminal. It always writes colours; the stream drops them where they are unwanted.

use std::io::{self, Write};

use owo_colors::{OwoColorize, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::outline::{Exhibit, Row, size};
use super::view::{Bucket, Changes, Fault, Frame, Process, Question, Report, Source, Tier, census};
use crate::triage::{Confidence, Origin, Verdict};
use crate::words::counted;

const FINDINGS_SHOWN: usize = 10;
const QUESTIONS_SHOWN: usize = 3;
const DRAGGED_SHOWN: usize = 3;
const PROCESSES_SHOWN: usize = 8;
const INDENT: &str = "   ";

pub struct Terminal<'a> {
    pub out: &'a mut dyn Write,
    pub width: usize,
    /// List every stack and every process.
    pub all: bool,
    pub is_screen: bool,
}

impl Terminal<'_> {
    pub fn report(&mut self, report: &Report) -> io::Result<()> {
        let style = match report.verdict {
            Verdict::Suspect => Style::new().red(),
            Verdict::Clear => Style::new().green(),
            Verdict::Inconclusive => Style::new().yellow(),
        };
        self.paragraph("", "", &report.headline, style.bold())?;
        for (number, fault) in report.faults.iter().take(self.most(FINDINGS_SHOWN)).enumerate() {
            self.fault(report, number + 1, fault)?;
        }
        self.more(report.faults.len(), FINDINGS_SHOWN, "finding")?;
        for question in report.questions.iter().take(self.most(QUESTIONS_SHOWN)) {
            self.question(report, question)?;
        }
        self.more(report.questions.len(), QUESTIONS_SHOWN, "undecided stack")?;
        if !report.next_steps.is_empty() {
            writeln!(self.out)?;
            report
                .ruled_out
                .iter()
                .try_for_each(|faults| self.labelled("", "Looked for, and not seen:", &format!("{faults}.")))?;
            writeln!(self.out, "{}", "If the problem is real:".bold())?;
            report.next_steps.iter().try_for_each(|step| self.paragraph(INDENT, "- ", step, Style::new()))?;
        }
        let featured = if self.all { report.processes.iter().collect() } else { report.featured() };
        for process in featured.into_iter().take(self.most(PROCESSES_SHOWN)) {
            writeln!(self.out)?;
            if report.processes.len() > 1 {
                self.paragraph(
                    "",
                    "",
                    &format!("{} · {}", process.name, census(process)),
                    Style::new().bold().underline(),
                )?;
            }
            self.lists(process)?;
        }
        self.inputs(report)
    }

    fn fault(&mut self, report: &Report, number: usize, fault: &Fault) -> io::Result<()> {
        let (process, finding) = report.finding(fault);
        let style = if finding.confidence == Confidence::Possible { Style::new().yellow() } else { Style::new().red() };
        let kind = finding.title.to_uppercase();
        writeln!(
            self.out,
            "\n{} {}",
            format!("{number:<2} {kind}").style(style.bold()),
            format!("({})", finding.confidence.name()).style(style)
        )?;
        self.paragraph(INDENT, "", &format!("{}.", finding.summary), Style::new().bold())?;
        for evidence in fault.spread.iter().chain(&finding.evidence) {
            self.paragraph(INDENT, "- ", evidence, Style::new())?;
        }
        for exhibit in finding.exhibits(process) {
            self.exhibit(&exhibit)?;
            if !exhibit.is_repeat {
                self.source(&finding.source, exhibit.bucket)?;
            }
        }
        writeln!(self.out)?;
        let dragged = finding.dragged(process);
        if !dragged.is_empty() {
            self.labelled(INDENT, "Dragged along:", &size(&dragged))?;
            self.table("     ", &dragged[..dragged.len().min(self.most(DRAGGED_SHOWN))])?;
        }
        if !finding.modules.is_empty() {
            self.labelled(INDENT, "Modules:", &finding.modules.join(", "))?;
        }
        self.labelled(INDENT, "Check", &format!("{}.", finding.check))
    }

    fn question(&mut self, report: &Report, question: &Question) -> io::Result<()> {
        let (process, undecided) = report.undecided(question);
        writeln!(self.out)?;
        self.paragraph("", "?  ", &format!("{}.", undecided.summary), Style::new().yellow().bold())?;
        let stacks = undecided.stacks(process);
        self.table(INDENT, &stacks[..stacks.len().min(self.most(DRAGGED_SHOWN))])?;
        self.source(&undecided.source, stacks[0])?;
        let advice =
            [format!("That is normal if {}.", undecided.normal_if), format!("To settle it, {}.", undecided.to_settle)];
        question.spread.iter().chain(&advice).try_for_each(|line| self.paragraph(INDENT, "", line, Style::new()))
    }

    fn exhibit(&mut self, exhibit: &Exhibit) -> io::Result<()> {
        let bucket = exhibit.bucket;
        let what = match exhibit.is_repeat {
            true => format!("{}, shown above", bucket.place()),
            false => [format!("{} {}", bucket.series(), bucket.trend()).trim(), &exhibit.facts()].join("  "),
        };
        writeln!(self.out)?;
        let reason = exhibit.reason.map_or(String::new(), |reason| format!("; {reason}"));
        self.labelled(INDENT, &format!("{}:", exhibit.role), &(what + &reason))?;
        if exhibit.is_repeat { Ok(()) } else { self.stack(bucket) }
    }

    fn source(&mut self, source: &Source, bucket: &Bucket) -> io::Result<()> {
        let listings = if self.is_screen { source.for_screen() } else { source.to_post() };
        for listing in listings.iter().filter(|listing| listing.bucket.index == bucket.id.index) {
            self.paragraph(INDENT, "  ", &format!("{}:", listing.title), Style::new())?;
            for (is_marked, line) in listing.numbered() {
                let style = if is_marked { Style::new().cyan() } else { Style::new().dimmed() };
                writeln!(self.out, "{INDENT}  {}", cut_end(&line, self.width - INDENT.len() - 2).style(style))?;
            }
        }
        Ok(())
    }

    fn stack(&mut self, bucket: &Bucket) -> io::Result<()> {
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
        bucket.labels.iter().try_for_each(|labels| self.paragraph(INDENT, "  labels ", labels, Style::new().dimmed()))
    }

    fn lists(&mut self, process: &Process) -> io::Result<()> {
        self.labelled("", "In the last dump,", &process.account())?;
        for list in process.lists(self.all) {
            self.labelled("", &format!("{}:", list.title), &size(&list.buckets))?;
            self.table(INDENT, &list.buckets[..list.buckets.len().min(self.most(list.shown))])?;
            self.more(list.buckets.len(), list.shown, "stack")?;
        }
        if let Some(changes) = &process.changes {
            self.labelled("", "Changed between dumps:", &changes.summary())?;
            if self.all {
                self.moves(process, changes)?;
            }
        }
        if process.has_idle() {
            let hint = if self.all { "" } else { ". --all lists them." };
            self.labelled("", "Idle as expected:", &(process.idle_summary() + hint))?;
        }
        for idle in process.idle.iter().take(self.most(0)) {
            self.paragraph(INDENT, "", &idle.library, Style::new().bold())?;
            self.table("     ", &process.all(&idle.buckets))?;
        }
        Ok(())
    }

    fn moves(&mut self, process: &Process, changes: &Changes) -> io::Result<()> {
        for moved in &changes.moved {
            let title = format!(
                "{} from {} to {}",
                counted(moved.goroutines, "move"),
                process[moved.from].place(),
                process[moved.to].place()
            );
            self.paragraph(INDENT, "", &title, Style::new())?;
            let columns = self.frame_columns(moved.diff.iter().map(|line| &*line.frame), INDENT.len() + 2);
            for line in &moved.diff {
                let style = match line.sign {
                    '-' => Style::new().red(),
                    '+' => Style::new().green(),
                    _ => Style::new().dimmed(),
                };
                writeln!(
                    self.out,
                    "{INDENT}{}",
                    format!("{} {}", line.sign, frame_line(&line.frame, columns)).style(style)
                )?;
            }
        }
        Ok(())
    }

    fn inputs(&mut self, report: &Report) -> io::Result<()> {
        writeln!(self.out)?;
        for grouping in report.groupings().take(self.most(PROCESSES_SHOWN)) {
            self.paragraph("", "", &grouping, Style::new().dimmed())?;
        }
        self.more(report.processes.len(), PROCESSES_SHOWN, "process")?;
        report.notes.iter().try_for_each(|note| self.paragraph("", "Note: ", note, Style::new().yellow()))
    }

    /// One line for each stack: counts, trend, state, function and file.
    fn table(&mut self, indent: &str, buckets: &[&Bucket]) -> io::Result<()> {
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
    fn frame_columns<'f>(&self, frames: impl Iterator<Item = &'f Frame>, taken: usize) -> (usize, usize) {
        let widest = |(function, location): (usize, usize), frame: &Frame| {
            (function.max(frame.short_function().width()), location.max(frame.near_location().width()))
        };
        let (function, location) = frames.fold((0, 0), widest);
        let room = self.width.saturating_sub(taken + 2);
        let location = location.min(room.saturating_sub(function).max(room / 3));
        (function.min(room - location), location)
    }

    fn labelled(&mut self, indent: &str, label: &str, text: &str) -> io::Result<()> {
        let (text, hanging) = (format!("{label} {text}"), format!("{indent}  "));
        for line in textwrap::wrap(&text, wrapping(self.width).initial_indent(indent).subsequent_indent(&hanging)) {
            match line.strip_prefix(indent).and_then(|line| line.strip_prefix(label)) {
                Some(rest) => writeln!(self.out, "{indent}{}{rest}", label.bold())?,
                None => writeln!(self.out, "{line}")?,
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, indent: &str, bullet: &str, text: &str, style: Style) -> io::Result<()> {
        let (first, hanging) = (format!("{indent}{bullet}"), " ".repeat(indent.len() + bullet.len()));
        let lines = textwrap::wrap(text, wrapping(self.width).initial_indent(&first).subsequent_indent(&hanging));
        lines.iter().try_for_each(|line| writeln!(self.out, "{}", line.style(style)))
    }

    fn most(&self, shown: usize) -> usize {
        if self.all { usize::MAX } else { shown }
    }

    fn more(&mut self, total: usize, shown: usize, noun: &str) -> io::Result<()> {
        match total.saturating_sub(self.most(shown)) {
            0 => Ok(()),
            more => self.paragraph(
                INDENT,
                "",
                &format!("… and {}", counted(more, &format!("more {noun}"))),
                Style::new().dimmed(),
            ),
        }
    }
}

/// Names and options must not be broken at their hyphens.
fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn frame_line(frame: &Frame, (function, location): (usize, usize)) -> String {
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

fn cut_end(text: &str, width: usize) -> String {
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    if text.width() <= width { text.to_owned() } else { text.chars().take_while(fits).chain(['…']).collect() }
}

/// Pads to `width`, or cuts from the left, since the end of a name or a path says the most.
fn fit(text: &str, width: usize) -> String {
    if let Some(padding) = width.checked_sub(text.width()) {
        return format!("{text}{}", " ".repeat(padding));
    }
    let mut used = 1;
    let fits = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    let start = text.char_indices().rev().take_while(fits).last().map_or(text.len(), |(at, _)| at);
    format!("…{}", &text[start..])
}
