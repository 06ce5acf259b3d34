//! The report for a GitHub issue.

mod detail;
mod escape;

use std::fmt::{self, Write};

use super::outline::explain::{self, Block};
use super::outline::{Arrow, Exhibit, Row, more, size, traceback};
use super::view::{
    Bucket, Changes, Comparison, Fault, Finding, Frame, Process, Question, Report, Source, Step, Tier, census,
};
use crate::triage::Origin;
use crate::words::counted;
use detail::{BELOW_FULL, Detail, FULL, SHORTER, WITH_ALL};
use escape::{cell, code, fenced, mermaid_label, prose};

/// The most characters that GitHub takes in an issue or a comment.
const LIMIT: usize = 65_536;

const QUESTIONS_IN_VIEW: usize = 5;
/// A graph of this many arrows is at most one waiter behind one holder, which the table shows as well.
const SMALL_GRAPH: usize = 3;
const MODULES_SHOWN: usize = 20;

pub fn render(report: &Report, all: bool) -> String {
    let asked = if all { WITH_ALL } else { FULL };
    let shorter = SHORTER.into_iter().skip(if all { 0 } else { BELOW_FULL }).map(|detail| (detail, true));
    let mut page = String::new();
    for (detail, is_shortened) in std::iter::once((asked, false)).chain(shorter) {
        page.clear();
        // Writing fails only when the page passes the limit.
        if (Page { out: Limited { page: &mut page, length: 0 }, detail }).report(report, is_shortened).is_ok() {
            break;
        }
    }
    page
}

/// Refuses text past `LIMIT`. It counts UTF-16 units, as a browser does, which is never less than GitHub counts.
struct Limited<'a> {
    page: &'a mut String,
    length: usize,
}

impl Write for Limited<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A web form sends each line break as two characters.
        self.length += text.encode_utf16().count() + text.matches('\n').count();
        if self.length > LIMIT { Err(fmt::Error) } else { self.page.write_str(text) }
    }
}

struct Page<'a> {
    out: Limited<'a>,
    detail: Detail,
}

impl Page<'_> {
    fn report(&mut self, report: &Report, is_shortened: bool) -> fmt::Result {
        writeln!(self.out, "## {}\n", prose(&report.headline))?;
        if is_shortened {
            writeln!(
                self.out,
                "> Shortened to fit a GitHub issue: the longer lists and stacks are cut. `-o report.html` has everything.\n"
            )?;
        }
        for (number, fault) in report.faults.iter().take(self.detail.findings).enumerate() {
            self.fault(report, number + 1, fault)?;
        }
        self.more(report.faults.len(), self.detail.findings, "finding")?;
        let questions = self.detail.findings.min(if self.detail.is_all() { usize::MAX } else { QUESTIONS_IN_VIEW });
        report.questions.iter().take(questions).try_for_each(|question| self.question(report, question))?;
        self.more(report.questions.len(), questions, "undecided stack")?;
        report.comparison.iter().try_for_each(|comparison| self.comparison(comparison))?;
        if !report.next_steps.is_empty() {
            report
                .ruled_out
                .iter()
                .try_for_each(|faults| writeln!(self.out, "**Looked for, and not seen:** {}.\n", prose(faults)))?;
            writeln!(self.out, "**If the problem is real:**\n")?;
            // These are gdiff's own words, with their commands already marked as code.
            report.next_steps.iter().try_for_each(|step| writeln!(self.out, "- {step}"))?;
            writeln!(self.out)?;
        }
        self.explanations(report)?;
        for process in report.featured().into_iter().take(self.detail.processes) {
            match report.processes.len() {
                1 => writeln!(self.out, "### The other goroutines\n")?,
                _ => writeln!(self.out, "### {} · {}\n", code(&process.name), census(process))?,
            }
            self.lists(process)?;
        }
        writeln!(self.out, "### Input\n")?;
        let groupings = report.groupings().take(self.detail.processes);
        let notes = report.notes.iter().map(|note| format!("Note: {note}"));
        self.bullets(&groupings.chain(notes).collect::<Vec<_>>())?;
        self.more(report.processes.len(), self.detail.processes, "process")?;
        writeln!(self.out, "<sub>gdiff {}. {}</sub>", report.version, report.privacy())
    }

    fn fault(&mut self, report: &Report, number: usize, fault: &Fault) -> fmt::Result {
        let (process, finding) = report.finding(fault);
        let (title, confidence) = (finding.title.to_uppercase(), finding.confidence.name());
        writeln!(self.out, "### {number}. {title} ({confidence}): {}\n", prose(&finding.loss))?;
        fault.scope.iter().try_for_each(|scope| writeln!(self.out, "{}\n", prose(scope)))?;
        self.steps(process, &finding.steps)?;
        self.bullets(&finding.evidence)?;
        let exhibits = finding.exhibits(process);
        exhibits.iter().try_for_each(|exhibit| self.exhibit(exhibit))?;
        self.source(&finding.source)?;
        diagram(process, finding).iter().try_for_each(|graph| self.out.write_str(&fenced("mermaid", graph)))?;
        writeln!(self.out, "**Check** {}.\n", prose(&finding.check))?;
        let links: Vec<String> =
            finding.frames_shown(process).filter(|frame| frame.url.is_some()).map(location).collect();
        if !links.is_empty() {
            writeln!(self.out, "**Source:** {}\n", links.join(", "))?;
        }
        let modules = finding.modules_shown(process);
        if !modules.is_empty() {
            writeln!(
                self.out,
                "**Modules:** {}\n",
                modules.iter().take(MODULES_SHOWN).map(|module| code(module)).collect::<Vec<_>>().join(", ")
            )?;
        }
        let stacks: Vec<_> =
            exhibits.iter().filter(|exhibit| !exhibit.is_repeat).map(|exhibit| exhibit.bucket).collect();
        self.whole_stacks("Whole stacks", &stacks)?;
        let related = finding.other_stacks(process);
        self.folded_table(&format!("At related stacks: {}", size(&related)), &related, self.detail.rows)
    }

    fn steps(&mut self, process: &Process, steps: &[Step]) -> fmt::Result {
        writeln!(self.out, "| Who | What | Function | Where |\n|---|---|---|---|")?;
        for step in steps {
            let frame = step.bucket.and_then(|bucket| process[bucket].focus_frame());
            let [function, line] =
                frame.map_or(["·", "·"].map(str::to_owned), |it| [code(it.short_function()), location(it)]);
            writeln!(
                self.out,
                "| {} |",
                [prose(&step.who), prose(&step.what), function, line].map(|it| cell(&it)).join(" | ")
            )?;
        }
        writeln!(self.out)
    }

    fn comparison(&mut self, comparison: &Comparison) -> fmt::Result {
        writeln!(self.out, "**{}**\n", prose(&comparison.heading()))?;
        for difference in comparison.differences.iter().take(self.detail.rows) {
            writeln!(self.out, "- {}: {}", code(&difference.place()), difference.summary)?;
        }
        writeln!(self.out)?;
        self.more(comparison.differences.len(), self.detail.rows, "function")
    }

    fn question(&mut self, report: &Report, question: &Question) -> fmt::Result {
        let (process, undecided) = report.undecided(question);
        writeln!(self.out, "### Undecided\n\n{}.\n", prose(&undecided.summary))?;
        question.scope.iter().try_for_each(|scope| writeln!(self.out, "{}\n", prose(scope)))?;
        let stacks = undecided.stacks(process);
        let stacks = &stacks[..stacks.len().min(self.detail.rows)];
        self.table(stacks)?;
        self.labels(&process[undecided.bucket])?;
        self.source(&undecided.source)?;
        // The step is gdiff's own words, with its commands already marked as code.
        writeln!(
            self.out,
            "- That is normal if {}.\n- To narrow it down, {}.\n",
            prose(&undecided.normal_if),
            undecided.to_settle
        )?;
        let shown = if self.detail.every_stack { stacks.len() } else { stacks.len().min(1) };
        self.whole_stacks("Whole stack", &stacks[..shown])
    }

    fn source(&mut self, source: &Source) -> fmt::Result {
        for listing in source.to_post().iter().take(self.detail.rows) {
            write!(self.out, "{}:\n\n{}", prose(&listing.title), fenced("text", &listing.text()))?;
        }
        Ok(())
    }

    fn exhibit(&mut self, exhibit: &Exhibit) -> fmt::Result {
        let bucket = exhibit.bucket;
        let reason = exhibit.reason.map_or(String::new(), |reason| format!("; {}", prose(reason)));
        if exhibit.is_repeat {
            return writeln!(
                self.out,
                "**{}:** the stack of {}, shown above{reason}.\n",
                exhibit.role,
                code(bucket.place())
            );
        }
        let place = bucket.focus_frame().map_or(String::new(), |frame| format!(", at {}", location(frame)));
        writeln!(self.out, "**{}:** {}{place}{reason}.\n", exhibit.role, prose(&exhibit.caption()))?;
        self.labels(bucket)?;
        let line = |row: Row| match row {
            Row::Frame { frame, is_focus } => {
                format!("{} {}  {}\n", if is_focus { '>' } else { ' ' }, frame.short_function(), frame.near_location())
            }
            Row::Gap(gap) => format!("  {gap}\n"),
        };
        self.out.write_str(&fenced("text", &exhibit.excerpt().into_iter().map(line).collect::<String>()))
    }

    fn lists(&mut self, process: &Process) -> fmt::Result {
        writeln!(self.out, "**In the last dump,** {}.\n", process.account())?;
        for list in process.lists(self.detail.is_all()) {
            let (first, rest) = list.buckets.split_at(list.buckets.len().min(list.shown).min(self.detail.rows));
            writeln!(self.out, "**{}:** {}\n", list.title, size(&list.buckets))?;
            self.table(first)?;
            // A stack with one frame outside the standard library, such as a signal handler's, adds nothing to its row.
            let is_deep =
                |bucket: &&Bucket| bucket.frames.iter().filter(|frame| frame.origin != Origin::Standard).count() > 1;
            let deep: Vec<_> = first.iter().copied().filter(|bucket| self.detail.is_all() || is_deep(bucket)).collect();
            self.whole_stacks("Whole stacks", &deep)?;
            self.folded_table(&format!("The other {}", size(rest)), rest, self.detail.rows - first.len())?;
        }
        if let Some(changes) = process.news(self.detail.is_all()) {
            writeln!(self.out, "**Changed between dumps:** {}\n", changes.summary())?;
            self.changes(process, changes)?;
        }
        if let Some(summary) = process.idle_summary() {
            writeln!(self.out, "**Idle as expected:** {}\n", prose(&summary))?;
        }
        if self.detail.is_all() {
            let idle = process.in_tier(Tier::Idle);
            self.folded_table(&format!("Idle: {}", size(&idle)), &idle, self.detail.idle_rows)?;
        }
        Ok(())
    }

    fn changes(&mut self, process: &Process, changes: &Changes) -> fmt::Result {
        let shown = self.detail.moves;
        if shown == 0 {
            return Ok(());
        }
        self.folded_table("Stacks that came", &process.buckets_of(&changes.came), 2 * shown)?;
        self.folded_table("Stacks that went", &process.buckets_of(&changes.went), 2 * shown)?;
        let mut diffs = String::new();
        for moved in changes.moved.iter().take(shown) {
            writeln!(diffs, "@@ {} @@", counted(moved.goroutines, "move"))?;
            moved.diff.iter().try_for_each(|line| {
                writeln!(diffs, "{} {}  {}", line.sign, line.frame.short_function(), line.frame.short_location())
            })?;
        }
        self.folded("The commonest moves", !diffs.is_empty(), |page| page.out.write_str(&fenced("diff", &diffs)))
    }

    fn explanations(&mut self, report: &Report) -> fmt::Result {
        // The shortest page must fit whatever was asked.
        if self.detail.findings == 0 {
            return Ok(());
        }
        let asked = if self.detail.is_all() { usize::MAX } else { explain::STACKS_SHOWN };
        for block in explain::blocks(report, asked.min(self.detail.findings)) {
            match block {
                Block::Title(title) => writeln!(self.out, "### {}\n", prose(&title))?,
                Block::Heading(heading) => writeln!(self.out, "#### {}\n", prose(&heading))?,
                Block::Text(text) => writeln!(self.out, "{}\n", prose(&text))?,
                Block::List(caption, items) => {
                    writeln!(self.out, "**{caption}:**\n")?;
                    self.bullets(&items)?;
                }
                Block::Stack(lines) if self.detail.frames > 0 => self.out.write_str(&fenced("text", &lines))?,
                Block::Stack(_) => {}
                Block::Source(source, _) => self.source(source)?,
            }
        }
        Ok(())
    }

    fn whole_stacks(&mut self, title: &str, buckets: &[&Bucket]) -> fmt::Result {
        let depth = self.detail.frames;
        if depth == 0 {
            return Ok(());
        }
        let mut text = String::new();
        for bucket in buckets {
            writeln!(text, "{} [{}]", bucket.series(), bucket.facts())?;
            bucket.labels().iter().try_for_each(|labels| writeln!(text, "labels {labels}"))?;
            let mut rows = bucket.whole_stack();
            if rows.len() > depth {
                let cut = format!("… {}", counted(rows.len() - depth, "more frame"));
                rows.splice(depth.., [Row::Gap(cut)]);
            }
            writeln!(text, "{}", traceback("  ", &rows, bucket.creator.as_deref()))?;
        }
        self.folded(title, !buckets.is_empty(), |page| page.out.write_str(&fenced("text", &text)))
    }

    fn folded_table(&mut self, title: &str, buckets: &[&Bucket], rows: usize) -> fmt::Result {
        self.folded(title, !buckets.is_empty(), |page| {
            let shown = &buckets[..buckets.len().min(rows)];
            page.table(shown)?;
            if page.detail.every_stack {
                page.whole_stacks("Their whole stacks", shown)?;
            }
            page.more(buckets.len(), rows, "stack")
        })
    }

    /// `title` is HTML, so it must be gdiff's own words.
    fn folded(
        &mut self,
        title: &str,
        has_content: bool,
        content: impl FnOnce(&mut Self) -> fmt::Result,
    ) -> fmt::Result {
        if !has_content {
            return Ok(());
        }
        writeln!(self.out, "<details><summary>{title}</summary>\n")?;
        content(self)?;
        writeln!(self.out, "</details>\n")
    }

    fn table(&mut self, buckets: &[&Bucket]) -> fmt::Result {
        if buckets.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "| Goroutines | State | Function | Where |\n|--:|---|---|---|")?;
        for bucket in buckets {
            let reason = bucket.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
            let cells = [
                bucket.course(),
                prose(&(bucket.state_and_age() + &reason)),
                code(bucket.place()),
                bucket.focus_frame().map_or(String::new(), location),
            ];
            writeln!(self.out, "| {} |", cells.map(|text| cell(&text)).join(" | "))?;
        }
        writeln!(self.out)
    }

    fn labels(&mut self, bucket: &Bucket) -> fmt::Result {
        let lines = bucket.labels();
        lines.iter().take(self.detail.frames).try_for_each(|line| writeln!(self.out, "Labels {}\n", code(line)))
    }

    fn bullets(&mut self, items: &[String]) -> fmt::Result {
        items.iter().try_for_each(|item| writeln!(self.out, "- {}", prose(item)))?;
        writeln!(self.out)
    }

    fn more(&mut self, total: usize, shown: usize, noun: &str) -> fmt::Result {
        more(total, shown, noun).map_or(Ok(()), |more| writeln!(self.out, "{more}.\n"))
    }
}

fn location(frame: &Frame) -> String {
    let text = code(&frame.short_location());
    frame.url.as_ref().map_or(text.clone(), |url| format!("[{text}]({url})"))
}

fn diagram(process: &Process, finding: &Finding) -> Option<String> {
    let graph = finding.wait_graph().filter(|graph| graph.arrows.len() > SMALL_GRAPH)?;
    let frame = |step: &Step| process[step.bucket?].focus_frame();
    let parties = graph.parties.iter().map(|step| {
        // The place alone keeps a box small, unless another party is there too.
        let is_alone = frame(step).is_some() && graph.parties.iter().filter(|it| frame(it) == frame(step)).count() == 1;
        let what = if is_alone { String::new() } else { format!(" {}", step.what) };
        let place = frame(step).map(|it| format!(", in {}, {}", it.short_function(), it.short_location()));
        format!("[{}]", mermaid_label(&format!("{}{what}{}", step.who, place.unwrap_or_default())))
    });
    let resources = graph.resources.iter().map(|name| format!("([{}])", mermaid_label(name)));
    let nodes = parties.chain(resources).enumerate().map(|(node, shape)| format!("  n{node}{shape}\n"));
    let arrows = graph.arrows.iter().map(|(from, to, arrow)| {
        let line = match arrow {
            Arrow::Proved => "==>",
            Arrow::Wait | Arrow::Inferred => "-->",
            Arrow::Guessed => "-.->",
        };
        format!("  n{from} {line}|{}| n{to}\n", arrow.label())
    });
    Some(format!("flowchart TD\n{}", nodes.chain(arrows).collect::<String>()))
}
