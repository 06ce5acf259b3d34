//! The stacks outside the findings.

use std::io;

use owo_colors::Style;

use super::{INDENT, Terminal};
use crate::report::outline::size;
use crate::report::view::{Changes, Process};
use crate::words::counted;

impl Terminal<'_> {
    pub(super) fn lists(&mut self, process: &Process) -> io::Result<()> {
        self.labelled("", "In the last dump,", &process.account())?;
        for list in process.lists(self.all) {
            self.labelled("", &format!("{}:", list.title), &size(&list.buckets))?;
            self.table(INDENT, &list.buckets[..list.buckets.len().min(self.most(list.shown))])?;
            self.more(list.buckets.len(), list.shown, "stack")?;
        }
        if let Some(changes) = if self.all { process.changes.as_ref() } else { process.news() } {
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
}
