//! The lines of `go.uber.org/goleak`, which lists the goroutines that outlived a test.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::u64;
use nom::sequence::delimited;

use super::{Header, Parsed, Piece, take_through};
use crate::model::Tool;

pub const REPORT: &str = "found unexpected goroutines";

/// `Goroutine 71 in state select, 2 minutes, with main.janitor on top of the stack:`
///
/// It stands in place of the runtime's header. Older releases print that too, on the next line.
pub fn header(input: &[u8]) -> Parsed<'_> {
    let (input, id) = delimited(tag("Goroutine "), u64, tag(" in state ")).parse(input)?;
    let (input, status) = take_through(input, ", with ")?;
    let (rest, _) = take_through(input, " on top of the stack:")?;
    Ok((rest, Piece::Header(Header { tool: Some(Tool::Goleak), ..Header::new(id, status, None) })))
}
