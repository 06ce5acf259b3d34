//! The answers to `--explain`, for a GitHub issue.

use std::fmt::{self, Write};

use super::Page;
use super::escape::{fenced, prose};
use crate::report::explain::{self, Block};
use crate::report::view::Report;

impl Page<'_> {
    pub(super) fn explanations(&mut self, report: &Report) -> fmt::Result {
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
}
