//! Fits text to the terminal's width.

use std::io;

use owo_colors::{OwoColorize, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{INDENT, Terminal};
use crate::report::outline::more;

impl Terminal<'_> {
    pub(super) fn labelled(&mut self, indent: &str, label: &str, text: &str) -> io::Result<()> {
        let (text, hanging) = (format!("{label} {text}"), format!("{indent}  "));
        for line in textwrap::wrap(&text, wrapping(self.width).initial_indent(indent).subsequent_indent(&hanging)) {
            match line.strip_prefix(indent).and_then(|line| line.strip_prefix(label)) {
                Some(rest) => writeln!(self.out, "{indent}{}{rest}", label.bold())?,
                None => writeln!(self.out, "{line}")?,
            }
        }
        Ok(())
    }

    pub(super) fn paragraph(&mut self, indent: &str, bullet: &str, text: &str, style: Style) -> io::Result<()> {
        let (first, hanging) = (format!("{indent}{bullet}"), " ".repeat(indent.len() + bullet.width()));
        let lines = textwrap::wrap(text, wrapping(self.width).initial_indent(&first).subsequent_indent(&hanging));
        lines.iter().try_for_each(|line| writeln!(self.out, "{}", line.style(style)))
    }

    pub(super) fn most(&self, shown: usize) -> usize {
        if self.all { usize::MAX } else { shown }
    }

    pub(super) fn more(&mut self, total: usize, shown: usize, noun: &str) -> io::Result<()> {
        more(total, self.most(shown), noun)
            .map_or(Ok(()), |more| self.paragraph(INDENT, "", &more, Style::new().dimmed()))
    }
}

/// Names and options must not be broken at their hyphens.
pub(super) fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

pub(super) fn cut_end(text: &str, width: usize) -> String {
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    if text.width() <= width { text.to_owned() } else { text.chars().take_while(fits).chain(['…']).collect() }
}

pub(super) fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// For the name of a function, whose end matters more than its package.
pub(super) fn cut_start(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    let start = text.char_indices().rev().take_while(fits).last().map_or(text.len(), |(at, _)| at);
    format!("…{}", &text[start..])
}
