//! The lines of `go.uber.org/goleak`, which lists the goroutines that outlived a test.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::u64;
use nom::combinator::fail;
use nom::sequence::delimited;

use super::{Header, Parsed, Piece, label_set, take_near, take_through};
use crate::model::Tool;

pub const REPORT: &str = "found unexpected goroutines";

/// `Goroutine 71 in state select, 2 minutes, with main.janitor on top of the stack:`
///
/// It stands in place of the runtime's header. Older releases print that too, on the next line.
pub fn header(input: &[u8]) -> Parsed<'_> {
    let (input, id) = delimited(tag("Goroutine "), u64, tag(" in state ")).parse(input)?;
    let (input, (status, labels)) = labelled_status(input).or_else(|_| {
        let (input, status) = take_through(input, ", with ")?;
        Ok((input, (status, None)))
    })?;
    // Undoing a log's escapes can break the line inside a label.
    let (rest, _) =
        take_through(input, " on top of the stack:").or_else(|error| labels.and(Some((input, input))).ok_or(error))?;
    Ok((rest, Piece::Header(Header { tool: Some(Tool::Goleak), ..Header::new(id, status, labels) })))
}

/// goleak copies the rest of the runtime's header, which may end in `select labels:{…}` or `select] {…}`.
fn labelled_status(input: &[u8]) -> Parsed<'_, (&[u8], Option<&[u8]>)> {
    let (input, before) = take_near(input, b'{', b'{')?;
    let Some(status) = before.strip_suffix(b" labels:").or(before.strip_suffix(b"] ")) else {
        return fail().parse(input);
    };
    label_set.map(|labels| (status, Some(labels))).parse(input)
}
