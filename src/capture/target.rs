//! Decides whether the inputs are running programs to take dumps from, or files to read.

use std::path::{Path, PathBuf};

use url::Url;

use super::process::Subject;
use super::{Error, Options};

/// A program to take dumps from. Not `Debug`, since it may hold credentials.
pub enum Target {
    Url(Url),
    Command(String),
    Process(Subject),
}

impl Target {
    pub(super) fn subject(&self) -> Option<&Subject> {
        if let Target::Process(subject) = self { Some(subject) } else { None }
    }
}

/// The URLs among the inputs, then the commands and the processes, or nothing if the inputs are paths. A path
/// that exists is a path, even if it looks like `host:port`.
pub fn targets(inputs: &[PathBuf], options: &Options) -> Result<Vec<Target>, Error> {
    if options.run.is_some() && !inputs.is_empty() {
        return Err(Error::RunAlone);
    }
    if let Some(number) = inputs.iter().find_map(|input| bare_number(input)) {
        return Err(Error::BareNumber(number));
    }
    let mut targets = Vec::new();
    for (index, address) in inputs.iter().filter_map(|input| address(input)).enumerate() {
        targets.push(Target::Url(parse(&address).map_err(|cause| Error::Url(index + 1, cause))?));
    }
    let urls = targets.len();
    targets.extend(options.exec.iter().cloned().map(Target::Command));
    targets.extend(options.pid.iter().flat_map(|&pid| Subject::all_at(pid)).map(Target::Process));
    if !targets.is_empty() && urls < inputs.len() {
        return Err(Error::Mixed);
    }
    options.check_use(!targets.is_empty(), urls > 0)?;
    Ok(targets)
}

fn bare_number(input: &Path) -> Option<u32> {
    input.to_str()?.parse().ok().filter(|_| input.symlink_metadata().is_err())
}

pub(super) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The input as a URL, if it is meant as an address. A malformed address counts too: as a path, it would be
/// quoted in an error, password and all.
fn address(input: &Path) -> Option<String> {
    let text = input.to_str()?;
    let authority = text.split(['/', '?']).next()?;
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u32>().is_ok());
    let has_password = text.contains('@') && authority.contains(':') && !authority.contains('\\');
    let address = if text.contains("://") {
        text.to_owned()
    } else if has_port && text.starts_with(':') {
        format!("http://localhost{text}")
    } else if has_port || has_password && !input.is_absolute() {
        format!("http://{text}")
    } else if text.split_once('?').is_some_and(|(_, query)| query.contains('=')) {
        // With no scheme or port it is refused, and its query is not quoted.
        text.to_owned()
    } else {
        return None;
    };
    input.symlink_metadata().is_err().then_some(address)
}

pub fn is_address(input: &Path) -> bool {
    address(input).is_some()
}

fn parse(address: &str) -> Result<Url, String> {
    let url = Url::parse(address).map_err(|cause| match cause {
        url::ParseError::RelativeUrlWithoutBase => "it has no scheme or port, and no file has that name".to_owned(),
        _ => cause.to_string(),
    })?;
    if is_http(&url) { Ok(url) } else { Err("only http and https are fetched; use --exec for the rest".to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_addresses_from_paths() {
        for (input, expected) in [
            ("https://example.com", Some("https://example.com")),
            ("localhost:6060", Some("http://localhost:6060")),
            (":6060", Some("http://localhost:6060")),
            ("[::1]:6060/debug/pprof/", Some("http://[::1]:6060/debug/pprof/")),
            ("me:secret@example.com", Some("http://me:secret@example.com")),
            ("dump1.txt", None),
            ("dumps/node:1", None),
            (r"C:\dumps\me@home", None),
            ("-", None),
        ] {
            assert_eq!(address(Path::new(input)).as_deref(), expected, "{input}");
        }
    }
}
