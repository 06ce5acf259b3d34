//! A function's name, which all the frames in that function share.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::Symbol;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionName(Arc<Parts>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Parts {
    text: Box<str>,
    /// Where package, receiver, name and short name lie in `text`, since triage asks again and again.
    spans: [Range<u32>; 4],
    is_closure: bool,
}

impl FunctionName {
    /// Inlined and free of panics, so that the compiler drops the parts that a caller does not use.
    #[inline(always)]
    pub fn symbol(&self) -> Symbol<'_> {
        let Parts { text, spans: [package, receiver, name, short], is_closure } = &*self.0;
        let part = |span: &Range<u32>| text.get(span.start as usize..span.end as usize).unwrap_or_default();
        Symbol {
            package: part(package),
            receiver: part(receiver),
            name: part(name),
            is_closure: *is_closure,
            short: part(short),
        }
    }
}

impl<T: Into<Box<str>>> From<T> for FunctionName {
    fn from(text: T) -> FunctionName {
        let text = text.into();
        let span = |part: &str| {
            let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - text.as_ptr().addr() };
            start as u32..(start + part.len()) as u32
        };
        let Symbol { package, receiver, name, is_closure, short } = Symbol::new(&text);
        let spans = [package, receiver, name, short].map(span);
        FunctionName(Arc::new(Parts { text, spans, is_closure }))
    }
}

impl Deref for FunctionName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl fmt::Display for FunctionName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self)
    }
}
