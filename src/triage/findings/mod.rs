//! Joins the cohorts that one fault stops into one finding, and ranks the findings.

mod crash;
mod fold;
mod types;

pub use fold::Suspects;
pub use types::*;
