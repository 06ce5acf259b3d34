//! Links from frames to their source. This file decides where the main module of each process is.

mod repository;
mod source_url;

pub use source_url::{SourceUrl, dependency_link};

use super::{Analysis, program};
use crate::triage::Origin;

/// Where the main module can be browsed, and the folder in which it was built.
pub type MainModule<'a> = (SourceUrl, &'a str);

pub enum Links<'a> {
    /// Each process links to the revision that its binary names, if it names one.
    ByBuild,
    Given(MainModule<'a>),
    /// `--source-url` fits no frame.
    Unmatched,
}

impl<'a> Links<'a> {
    pub fn new(analyses: &[Analysis<'a>], given: Option<&SourceUrl>) -> Links<'a> {
        let Some(url) = given else { return Links::ByBuild };
        module_root(analyses, url).map_or(Links::Unmatched, |root| Links::Given((url.clone(), root)))
    }

    pub fn main_module(&self, analysis: &Analysis<'a>) -> Option<MainModule<'a>> {
        match self {
            Links::ByBuild => {
                let url = SourceUrl::of_build(program::build_of(analysis.process)?)?;
                module_root(std::slice::from_ref(analysis), &url).map(|root| (url, root))
            }
            Links::Given(module) => Some(module.clone()),
            Links::Unmatched => None,
        }
    }

    pub fn note(&self) -> Option<String> {
        let note = "No frame is in a module named like the repository of --source-url. \
                    Give it as MODULE=URL or BUILD_FOLDER=URL.";
        matches!(self, Links::Unmatched).then(|| note.to_owned())
    }
}

fn module_root<'a>(analyses: &[Analysis<'a>], source: &SourceUrl) -> Option<&'a str> {
    let cohorts = analyses.iter().flat_map(|analysis| &analysis.triage.cohorts);
    let frames = cohorts.flat_map(|cohort| cohort.stack.frames.iter().zip(&cohort.role.origins));
    frames.filter(|(_, origin)| **origin == Origin::Own).find_map(|(frame, _)| source.root(frame))
}
