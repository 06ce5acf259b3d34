//! A function as the user names it: pasted from a report or a dump, or as a regex.

use regex::Regex;

use crate::model::{Frame, Stack};

#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// A name such as `events.(*Bus).consume` is no valid regex.
    regex: Option<Regex>,
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Pattern {
        // A narrow terminal cuts the start off a long name.
        Pattern { text: text.trim_start_matches('…').to_owned(), regex: Regex::new(text).ok() }
    }
}

impl Pattern {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the pattern matches a part of one of the stack's functions, or of its creator.
    pub fn matches(&self, stack: &Stack) -> bool {
        stack.frames.iter().chain(&stack.creator).any(|frame| self.matches_frame(frame))
    }

    /// Whether the pattern is the whole name, long or short, of one of the stack's functions.
    pub fn names(&self, stack: &Stack) -> bool {
        stack.frames.iter().any(|frame| *frame.function == self.text || frame.symbol().readable() == self.text)
    }

    fn matches_frame(&self, frame: &Frame) -> bool {
        frame.function.contains(&self.text)
            || frame.symbol().readable().contains(&self.text)
            || self.regex.as_ref().is_some_and(|regex| regex.is_match(&frame.function))
    }
}
