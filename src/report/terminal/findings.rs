//! Findings and undecided stacks.

use std::io;

use owo_colors::{OwoColorize, Style};

use super::text::cut_end;
use super::{INDENT, Terminal};
use crate::report::outline::{Exhibit, size};
use crate::report::view::{Bucket, Fault, Question, Report, Source};
use crate::triage::Confidence;

const DRAGGED_SHOWN: usize = 3;

impl Terminal<'_> {
    pub(super) fn fault(&mut self, report: &Report, number: usize, fault: &Fault) -> io::Result<()> {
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
        for evidence in fault.spread.as_deref().into_iter().chain(finding.remarks()) {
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
        let stacks = undecided.stacks(process);
        self.table(INDENT, &stacks[..stacks.len().min(self.most(DRAGGED_SHOWN))])?;
        // A whole stack ends with its labels.
        if !self.all {
            self.labels(INDENT, stacks[0])?;
        }
        self.source(&undecided.source, stacks[0])?;
        let advice =
            [format!("That is normal if {}.", undecided.normal_if), format!("To settle it, {}.", undecided.to_settle)];
        question.spread.iter().chain(&advice).try_for_each(|line| self.paragraph(INDENT, "", line, Style::new()))
    }

    fn exhibit(&mut self, exhibit: &Exhibit) -> io::Result<()> {
        let bucket = exhibit.bucket;
        let what = match exhibit.is_repeat {
            true => format!("{}, shown above", bucket.place()),
            false => exhibit.caption(),
        };
        writeln!(self.out)?;
        let reason = exhibit.reason.map_or(String::new(), |reason| format!("; {reason}"));
        self.labelled(INDENT, &format!("{}:", exhibit.role), &(what + &reason))?;
        if exhibit.is_repeat { Ok(()) } else { self.stack(INDENT, bucket, exhibit.excerpt()) }
    }

    pub(super) fn source(&mut self, source: &Source, bucket: &Bucket) -> io::Result<()> {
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
}
