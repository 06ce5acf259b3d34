//! Findings and undecided stacks.

use std::io;

use owo_colors::{OwoColorize, Style};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::stacks::GUTTER;
use super::{INDENT, Terminal, pad, wrapping};
use crate::report::outline::{Exhibit, size};
use crate::report::view::{Bucket, Fault, Process, Question, Report, Source, Step};
use crate::triage::Confidence;

/// A narrower column breaks a step into lines of a word or two.
const NARROWEST_STEP: usize = 28;
const RELATED_SHOWN: usize = 3;

impl Terminal<'_> {
    pub(super) fn fault(&mut self, report: &Report, number: usize, fault: &Fault) -> io::Result<()> {
        let (process, finding) = report.finding(fault);
        let style = if finding.confidence == Confidence::Possible { Style::new().yellow() } else { Style::new().red() };
        let title = format!("{number:<2} {} ({})", finding.title.to_uppercase(), finding.confidence.name());
        writeln!(self.out)?;
        self.heading(&title, style.bold(), &finding.loss)?;
        fault.scope.iter().try_for_each(|scope| self.paragraph(INDENT, "", scope, Style::new()))?;
        writeln!(self.out)?;
        self.steps(process, &finding.steps)?;
        if !finding.evidence.is_empty() {
            writeln!(self.out)?;
        }
        for evidence in &finding.evidence {
            self.paragraph(INDENT, "- ", evidence, Style::new())?;
        }
        for exhibit in finding.exhibits(process) {
            self.exhibit(&exhibit)?;
            if !exhibit.is_repeat {
                self.source(&finding.source, exhibit.bucket)?;
            }
        }
        writeln!(self.out)?;
        let related = finding.other_stacks(process);
        if !related.is_empty() {
            self.labelled(INDENT, "At related stacks:", &size(&related))?;
            self.table("     ", &related[..related.len().min(self.most(RELATED_SHOWN))])?;
            self.more(related.len(), RELATED_SHOWN, "stack")?;
        }
        let modules = finding.modules_shown(process);
        if !modules.is_empty() {
            self.labelled(INDENT, "Modules:", &modules.join(", "))?;
        }
        self.labelled(INDENT, "Check", &format!("{}.", finding.check))
    }

    pub(super) fn question(&mut self, report: &Report, question: &Question) -> io::Result<()> {
        let (process, undecided) = report.undecided(question);
        writeln!(self.out)?;
        self.paragraph("", "?  ", &format!("{}.", undecided.summary), Style::new().yellow().bold())?;
        question.scope.iter().try_for_each(|scope| self.paragraph(INDENT, "", scope, Style::new()))?;
        let stacks = undecided.stacks(process);
        self.table(INDENT, &stacks[..stacks.len().min(self.most(RELATED_SHOWN))])?;
        self.more(stacks.len(), RELATED_SHOWN, "stack")?;
        // The table has already shown the whole stack under `--all`, and otherwise one frame of it.
        match stacks[0].excerpt() {
            _ if self.all => {}
            excerpt if excerpt.len() > 1 => self.stack(INDENT, stacks[0], excerpt)?,
            _ => self.labels(INDENT, stacks[0])?,
        }
        self.source(&undecided.source, stacks[0])?;
        let advice = [
            format!("That is normal if {}.", undecided.normal_if),
            format!("To narrow it down, {}.", undecided.to_settle),
        ];
        advice.iter().try_for_each(|line| self.paragraph(INDENT, "", line, Style::new()))
    }

    /// The text follows the title on its line where both fit.
    fn heading(&mut self, title: &str, style: Style, text: &str) -> io::Result<()> {
        if title.width() + 2 + text.width() <= self.width {
            return writeln!(self.out, "{}  {}", title.style(style), text.bold());
        }
        writeln!(self.out, "{}", title.style(style))?;
        self.paragraph(INDENT, "", text, Style::new().bold())
    }

    /// Who, what and where, in columns. Where that leaves too little room, each place goes on a line of its own.
    fn steps(&mut self, process: &Process, steps: &[Step]) -> io::Result<()> {
        let frame = |step: &Step| process[step.bucket?].focus_frame();
        let widest = |width: &dyn Fn(&Step) -> Option<usize>| steps.iter().filter_map(width).max().unwrap_or(0);
        let who = widest(&|step| Some(step.who.width())).min(self.width / 3);
        let function = widest(&|step| Some(frame(step)?.short_function().width()));
        let location = widest(&|step| Some(frame(step)?.short_location().width()));
        let margin = " ".repeat(INDENT.len() + who + GUTTER);
        let room = self.width.saturating_sub(margin.len() + function + location + 2 * GUTTER);
        let what = widest(&|step| frame(step).map(|_| step.what.width())).min(room);
        let longest_word = widest(&|step| step.what.split(' ').map(str::width).max());
        for step in steps {
            let lead = pad(&step.who, who) + "  ";
            match frame(step) {
                Some(frame) if room >= NARROWEST_STEP.max(longest_word) && step.who.width() <= who => {
                    let lines = textwrap::wrap(&step.what, wrapping(what));
                    let (first, name) = (pad(&lines[0], what), pad(frame.short_function(), function));
                    writeln!(self.out, "{INDENT}{lead}{first}  {}  {}", name.cyan(), frame.short_location())?;
                    lines[1..].iter().try_for_each(|line| writeln!(self.out, "{margin}{line}"))?;
                }
                frame => {
                    match step.who.width() <= who {
                        true => self.paragraph(INDENT, &lead, &step.what, Style::new())?,
                        false => self.paragraph(INDENT, "", &format!("{} {}", step.who, step.what), Style::new())?,
                    }
                    frame
                        .iter()
                        .try_for_each(|frame| self.frame(&margin[GUTTER..], ' ', frame, 0, Style::new().cyan()))?;
                }
            }
        }
        Ok(())
    }

    fn exhibit(&mut self, exhibit: &Exhibit) -> io::Result<()> {
        let bucket = exhibit.bucket;
        let what = match exhibit.is_repeat {
            true => format!("the stack of {}, shown above", bucket.place()),
            false => exhibit.caption(),
        };
        writeln!(self.out)?;
        let reason = exhibit.reason.map_or(String::new(), |reason| format!("; {reason}"));
        self.labelled(INDENT, &format!("{}:", exhibit.role), &(what + &reason))?;
        if exhibit.is_repeat { Ok(()) } else { self.stack(INDENT, bucket, exhibit.excerpt()) }
    }

    pub(super) fn source(&mut self, source: &Source, bucket: &Bucket) -> io::Result<()> {
        let listings = if self.is_screen { source.for_screen() } else { source.to_post() };
        for listing in listings.iter().filter(|listing| listing.bucket == bucket.id) {
            self.paragraph(INDENT, "  ", &format!("{}:", listing.title), Style::new())?;
            for (is_marked, line) in listing.numbered() {
                let style = if is_marked { Style::new().cyan() } else { Style::new().dimmed() };
                writeln!(self.out, "{INDENT}  {}", cut_end(&line, self.width - INDENT.len() - 2).style(style))?;
            }
        }
        Ok(())
    }
}

fn cut_end(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
    }
}
