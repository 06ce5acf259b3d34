//! The lines that head a progress report of Ginkgo.

use std::time::Duration;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::value;
use nom::sequence::delimited;

use super::{Marker, Parsed, Piece};
use crate::parse::grammar;

pub const TIMEOUT: &str = "This is the Progress Report generated when the ";
pub const SPEC_RUNTIME: &str = "(Spec Runtime: ";
pub const NODE_RUNTIME: &str = "(Node Runtime: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GinkgoLine {
    Timeout(Deadline),
    SpecRuntime(Duration),
    NodeRuntime(Duration),
}

/// Whose time ran out. A node is one part of a spec, such as its `It` or a `BeforeEach`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deadline {
    Suite,
    Spec,
    Node,
}

/// `This is the Progress Report generated when the node timeout occurred:`, or `(Spec Runtime: 2m0.001s)`.
pub fn line(input: &[u8]) -> Parsed<'_> {
    let node = value(Deadline::Node, alt((tag("node"), tag("grace period"))));
    let deadline = alt((value(Deadline::Suite, tag("suite")), value(Deadline::Spec, tag("spec")), node));
    let runtime = |opening| delimited(tag(opening), grammar::duration, char(')'));
    alt((
        delimited(tag(TIMEOUT), deadline, tag(" timeout occurred")).map(GinkgoLine::Timeout),
        runtime(SPEC_RUNTIME).map(GinkgoLine::SpecRuntime),
        runtime(NODE_RUNTIME).map(GinkgoLine::NodeRuntime),
    ))
    .map(|line| Piece::Marker(Marker::Ginkgo(line)))
    .parse(input)
}
