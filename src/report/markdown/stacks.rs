//! Tables of stacks, and whole stacks folded away.

use std::fmt::{self, Write};

use super::escape::{cell, code, fenced, prose};
use super::{Page, location};
use crate::report::outline::{Row, traceback};
use crate::report::view::Bucket;
use crate::words::counted;

impl Page<'_> {
    pub(super) fn whole_stacks(&mut self, title: &str, buckets: &[&Bucket]) -> fmt::Result {
        let depth = self.detail.frames;
        let mut text = String::new();
        for bucket in buckets {
            writeln!(text, "{} [{}]", bucket.series(), bucket.facts())?;
            bucket.labels.iter().try_for_each(|labels| writeln!(text, "labels {labels}"))?;
            let mut rows = bucket.whole_stack();
            if rows.len() > depth {
                let cut = format!("… {}", counted(rows.len() - depth, "more frame"));
                rows.splice(depth.., [Row::Gap(cut)]);
            }
            writeln!(text, "{}", traceback("  ", &rows, bucket.creator.as_deref()))?;
        }
        self.folded(title, depth > 0 && !buckets.is_empty(), |page| page.out.write_str(&fenced("text", &text)))
    }

    pub(super) fn folded_table(&mut self, title: &str, buckets: &[&Bucket], rows: usize) -> fmt::Result {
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
    pub(super) fn folded(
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

    pub(super) fn table(&mut self, buckets: &[&Bucket]) -> fmt::Result {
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
}
