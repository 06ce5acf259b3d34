//! The report for a terminal. It always writes colours; the stream drops them where they are unwanted.

mod explain;
mod findings;
mod lists;
mod stacks;
mod text;

use std::io::{self, Write};

use owo_colors::{OwoColorize, Style};

use super::view::{Comparison, Report, census};
use crate::triage::Verdict;

const FINDINGS_SHOWN: usize = 10;
const QUESTIONS_SHOWN: usize = 3;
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
        report.comparison.iter().try_for_each(|comparison| self.comparison(comparison))?;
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
        self.inputs(report)?;
        self.explanations(report)
    }

    fn comparison(&mut self, comparison: &Comparison) -> io::Result<()> {
        writeln!(self.out)?;
        self.paragraph("", "", &comparison.heading(), Style::new().bold())?;
        for difference in comparison.differences.iter().take(self.most(Comparison::SHOWN)) {
            self.labelled(INDENT, &format!("{}:", difference.place()), &difference.summary)?;
        }
        self.more(comparison.differences.len(), Comparison::SHOWN, "function")
    }

    fn inputs(&mut self, report: &Report) -> io::Result<()> {
        writeln!(self.out)?;
        for grouping in report.groupings().take(self.most(PROCESSES_SHOWN)) {
            self.paragraph("", "", &grouping, Style::new().dimmed())?;
        }
        self.more(report.processes.len(), PROCESSES_SHOWN, "process")?;
        report.notes.iter().try_for_each(|note| self.paragraph("", "Note: ", note, Style::new().yellow()))
    }
}
