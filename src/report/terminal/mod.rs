//! The report for a terminal. It always writes colours; the stream drops them where they are unwanted.

mod findings;
mod stacks;

use std::io::{self, Write};

use owo_colors::{OwoColorize, Style};
use unicode_truncate::{Alignment, UnicodeTruncateStr};
use unicode_width::UnicodeWidthStr;

use super::outline::explain::{self, Block};
use super::outline::{more, size};
use super::view::{Changes, Comparison, Process, Report, census};
use crate::triage::Verdict;
use crate::words::counted;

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
        let shown = featured.len().min(self.most(PROCESSES_SHOWN));
        for process in featured.into_iter().take(shown) {
            writeln!(self.out)?;
            if report.processes.len() > 1 {
                let title = format!("{} · {}", process.name, census(process));
                self.paragraph("", "", &title, Style::new().bold().underline())?;
            }
            self.lists(process)?;
        }
        if shown < report.processes.len() {
            let others = counted(report.processes.len() - shown, "more process");
            writeln!(self.out)?;
            self.labelled("", "Not listed:", &format!("the stacks of {others}. --all lists them."))?;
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

    fn lists(&mut self, process: &Process) -> io::Result<()> {
        self.labelled("", "In the last dump,", &process.account())?;
        for list in process.lists(self.all) {
            self.labelled("", &format!("{}:", list.title), &size(&list.buckets))?;
            self.table(INDENT, &list.buckets[..list.buckets.len().min(self.most(list.shown))])?;
            self.more(list.buckets.len(), list.shown, "stack")?;
        }
        if let Some(changes) = process.news(self.all) {
            self.labelled("", "Changed between dumps:", &changes.summary())?;
            if self.all {
                self.moves(process, changes)?;
            }
        }
        if let Some(summary) = process.idle_summary() {
            let hint = if self.all { "" } else { ". --all lists them." };
            self.labelled("", "Idle as expected:", &(summary + hint))?;
        }
        if self.all {
            for idle in &process.idle {
                self.paragraph(INDENT, "", &idle.library, Style::new().bold())?;
                self.table("     ", &process.buckets_of(&idle.buckets))?;
            }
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
            let column = self.function_column(moved.diff.iter().map(|line| &*line.frame), INDENT.len() + 2);
            for line in &moved.diff {
                let style = match line.sign {
                    '-' => Style::new().red(),
                    '+' => Style::new().green(),
                    _ => Style::new().dimmed(),
                };
                self.frame(INDENT, line.sign, &line.frame, column, style)?;
            }
        }
        Ok(())
    }

    fn explanations(&mut self, report: &Report) -> io::Result<()> {
        let (plain, bold) = (Style::new(), Style::new().bold());
        for block in explain::blocks(report, self.most(explain::STACKS_SHOWN)) {
            match block {
                Block::Title(title) => {
                    writeln!(self.out)?;
                    self.paragraph("", "", &title, bold.underline())?;
                }
                Block::Heading(heading) => {
                    writeln!(self.out)?;
                    self.paragraph("", "", &heading, bold.cyan())?;
                }
                Block::Text(text) => self.paragraph(INDENT, "", &text, plain)?,
                Block::List(caption, items) => {
                    self.paragraph(INDENT, "", &format!("{caption}:"), bold)?;
                    items.iter().try_for_each(|item| self.paragraph(INDENT, "- ", item, plain))?;
                }
                Block::Stack(lines) => lines.lines().try_for_each(|line| writeln!(self.out, "{INDENT}  {line}"))?,
                Block::Source(source, bucket) => self.source(source, bucket)?,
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
        let (first, hanging) = (format!("{indent}{bullet}"), " ".repeat(indent.len() + bullet.width()));
        let lines = textwrap::wrap(text, wrapping(self.width).initial_indent(&first).subsequent_indent(&hanging));
        lines.iter().try_for_each(|line| writeln!(self.out, "{}", line.style(style)))
    }

    fn most(&self, shown: usize) -> usize {
        if self.all { usize::MAX } else { shown }
    }

    fn more(&mut self, total: usize, shown: usize, noun: &str) -> io::Result<()> {
        more(total, self.most(shown), noun)
            .map_or(Ok(()), |more| self.paragraph(INDENT, "", &more, Style::new().dimmed()))
    }
}

/// Names and options must not be broken at their hyphens.
fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn pad(text: &str, width: usize) -> String {
    text.unicode_pad(width, Alignment::Left, false).into_owned()
}
