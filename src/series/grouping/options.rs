//! What the user can say to overrule a guess about grouping or order.

use std::str::FromStr;

use regex::Regex;

use crate::model::folder_and_file;

#[derive(Clone, Default, clap::Args)]
#[group(id = "series")]
#[command(about = None, long_about = None)]
pub struct Options {
    /// What makes a process: one (all dumps), file, folder, name=REGEX
    #[arg(long, value_name = "BY")]
    pub group: Option<GroupBy>,

    /// The dumps' order in time: given, reversed or name
    #[arg(long, value_name = "HOW", hide_possible_values = true)]
    pub order: Option<OrderBy>,
}

#[derive(Clone)]
pub enum GroupBy {
    One,
    File,
    Folder,
    /// What the pattern matches in a dump's path names its process.
    Name(Regex),
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OrderBy {
    Given,
    Reversed,
    Name,
}

impl GroupBy {
    /// The part of a path that the dumps of one process have in common.
    pub(super) fn process_of<'a>(&self, path: &'a str) -> &'a str {
        match self {
            GroupBy::One => "",
            GroupBy::File => path,
            GroupBy::Folder => folder_and_file(path).0,
            // A file that the pattern misses is not known to belong with any other.
            GroupBy::Name(pattern) => pattern.find(path).map_or(path, |found| found.as_str()),
        }
    }
}

impl FromStr for GroupBy {
    type Err = String;

    fn from_str(text: &str) -> Result<GroupBy, String> {
        match (text, text.strip_prefix("name=")) {
            ("one", _) => Ok(GroupBy::One),
            ("file", _) => Ok(GroupBy::File),
            ("folder", _) => Ok(GroupBy::Folder),
            (_, Some(pattern)) => Regex::new(pattern).map(GroupBy::Name).map_err(|cause| cause.to_string()),
            _ => Err("use one (all dumps are of one process), file or folder (each is a process), \
                      or name=REGEX (what it matches in a path names the process)"
                .to_owned()),
        }
    }
}
