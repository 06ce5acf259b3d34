//! What the report calls the input files.

use super::redact::Redactor;

/// Drops the folders that all the inputs share, which are the user's own business.
pub struct Sources {
    redactor: Redactor,
    shared_length: usize,
}

impl Sources {
    pub fn new<'a>(redactor: Redactor, names: impl Iterator<Item = &'a str>) -> Sources {
        let shared = names.reduce(|shared, name| &shared[..shared_folder(shared, name)]).filter(|_| redactor.is_on);
        // Dropping just `/home/` would leave the user's name with nothing to mark it as one.
        let shared = shared.map(|shared| &shared[..shared_folder(shared, shared)]);
        let is_above_homes =
            |shared: &&str| *shared == "/" || [":/", "/home/", "/Users/"].iter().any(|top| shared.ends_with(top));
        let shared_length = shared.filter(|shared| !is_above_homes(shared)).map_or(0, str::len);
        Sources { redactor, shared_length }
    }

    pub fn name(&self, source: &str) -> String {
        let name = self.redactor.text(source.get(self.shared_length..).unwrap_or(source));
        let is_far = name.starts_with('/') || name.get(1..3) == Some(":/") || name.starts_with("../");
        // Of a path from elsewhere on the machine only the last folder stays, as it often names a node.
        match name.rmatch_indices('/').nth(1).filter(|_| is_far && self.redactor.is_on) {
            Some((slash, _)) => format!("…{}", &name[slash..]),
            None => name,
        }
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
