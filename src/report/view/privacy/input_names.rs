//! What the report calls the input files.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::Redactor;
use super::private_name::private_part;
use crate::load::Problem;
use crate::words::printable;

/// Drops the folders that all the inputs share, and numbers what could be private in the rest.
pub struct InputNames {
    redactor: Redactor,
    shared_folder: String,
    /// The private parts in the order of their first use. The first is shown as `[name1]`.
    private_parts: RefCell<IndexSet<String>>,
}

impl InputNames {
    pub fn new<'a>(redactor: Redactor, names: impl Iterator<Item = &'a str>) -> InputNames {
        let shared = names.reduce(|shared, name| &shared[..shared_folder(shared, name)]).unwrap_or_default();
        let shared_folder = shared[..shared_folder(shared, shared)].to_owned();
        InputNames { redactor, shared_folder, private_parts: RefCell::default() }
    }

    /// Files with different paths get different names.
    pub fn name(&self, source: &str) -> String {
        if !self.redactor.is_on {
            return printable(source);
        }
        let path = source.strip_prefix(&self.shared_folder).unwrap_or(source);
        path.split('/').map(|name| self.public_name(name)).collect::<Vec<_>>().join("/")
    }

    /// A sentence on what is wrong with a file.
    pub fn problem(&self, problem: &Problem) -> String {
        format!("{} {}.", self.name(&problem.source), self.redactor.problem(&problem.kind.to_string()))
    }

    /// How to learn which node is which, once a name has been replaced.
    pub fn note(&self) -> Option<String> {
        let note = "Names that could be private are shown as [name1] and so on. --unredacted shows them.";
        (!self.private_parts.borrow().is_empty()).then(|| note.to_owned())
    }

    fn public_name(&self, name: &str) -> String {
        let Some(private) = private_part(name) else { return name.to_owned() };
        let (index, _) = self.private_parts.borrow_mut().insert_full(name[private.clone()].to_owned());
        format!("{}[name{}]{}", &name[..private.start], index + 1, &name[private.end..])
    }
}

/// The length of the folders at the start of both paths, with the last slash.
fn shared_folder(one: &str, other: &str) -> usize {
    let same = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    one.as_bytes()[..same].iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)
}

/// A name for the process whose dumps have these names: what they have in common.
pub fn process_name(names: &[String]) -> String {
    let Some((first, others)) = names.split_first() else { return String::new() };
    let shared =
        |other: &String| first.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    match others.iter().map(shared).min().filter(|&length| length < first.len()) {
        None => first.clone(),
        Some(length) => match first[..length].rsplit_once('/') {
            Some((folder, _)) if folder.contains(char::is_alphabetic) => folder.to_owned(),
            // A bare number would not read as a name.
            Some((folder, _)) => format!("folder {folder}"),
            None => format!("{first} to {}", others.last().unwrap_or(first)),
        },
    }
}
