//! The answers to `--explain`, for a terminal.

use std::io;

use owo_colors::Style;

use super::{INDENT, Terminal};
use crate::report::explain::{self, Block};
use crate::report::view::Report;

impl Terminal<'_> {
    pub(super) fn explanations(&mut self, report: &Report) -> io::Result<()> {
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
}
