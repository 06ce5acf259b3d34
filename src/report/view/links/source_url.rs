//! Makes the URL of a frame's line. Where the URL is in doubt there is none, since a wrong link would mislead.

use std::str::FromStr;

use super::repository::{RepoPath, below};
use crate::model::live::Build;
use crate::model::source_path::{ModuleFile, SourcePath, folder_of, import_path, starts_with_host};
use crate::model::{Frame, is_major_version};

/// How much of a commit's hash Go puts at the end of a pseudo-version.
const PSEUDO_VERSION_DIGITS: usize = 12;

/// The value of `--source-url`: where the root of the main module can be browsed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceUrl {
    /// The module's path, or the folder in which it was built.
    module: Option<String>,
    url: String,
}

impl FromStr for SourceUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<SourceUrl, &'static str> {
        let (module, url) = text.split_once("=http").map_or((None, text), |(module, _)| {
            (Some(module.trim_end_matches('/').to_owned()), &text[module.len() + 1..])
        });
        let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
        match rest.filter(|rest| rest.chars().all(|c| is_url_safe(c) || ":%".contains(c))) {
            Some(_) => Ok(SourceUrl { module, url: url.trim_end_matches('/').to_owned() }),
            None => Err("expected a plain URL such as https://github.com/org/repo/blob/v1.2.3"),
        }
    }
}

impl SourceUrl {
    /// Where the code of a build is, if it was committed and its repository is known.
    pub fn of_build(build: &Build) -> Option<SourceUrl> {
        let location = RepoPath::of(&build.module).filter(|_| !build.is_modified)?;
        let revision = match &*build.revision {
            "" => revision_of(&location, &build.version)?,
            commit => is_commit(commit).then(|| commit.to_owned())?,
        };
        Some(SourceUrl { module: Some(build.module.clone()), url: module_url(&location, &revision)? })
    }

    /// The folder in which the main module was built, if this frame shows it.
    pub fn root<'a>(&self, frame: &'a Frame) -> Option<&'a str> {
        let folder = folder_of(&frame.file);
        Some(folder.strip_suffix(&self.folder_below_url(frame)?).unwrap_or(folder))
    }

    /// `root` is the build folder. It is needed where the package's name does not give the file's folder, as in `main`.
    pub fn link(&self, root: &str, frame: &Frame) -> Option<String> {
        let (folder, name) = frame.file.rsplit_once('/')?;
        let folder = self.folder_below_url(frame).or_else(|| below(folder, root).map(str::to_owned))?;
        let path = format!("{folder}/{name}");
        is_plain_path(&path).then(|| format!("{}{path}#L{}", self.url, frame.line))
    }

    /// The folder of a frame's file, from the URL on: empty, or starting with a slash.
    fn folder_below_url(&self, frame: &Frame) -> Option<String> {
        let folder = folder_of(&frame.file);
        let package = match frame.symbol().package {
            // The folder of package main is its import path under -trimpath and in a GOPATH, and otherwise says
            // nothing.
            "main" => {
                let in_gopath = folder.split_once("/src/").map(|(_, path)| path);
                [Some(folder), in_gopath].into_iter().flatten().find(|path| starts_with_host(path)).map(str::to_owned)
            }
            package => Some(import_path(package)),
        };
        if let Some(module) = &self.module {
            let by_package = package.as_ref().and_then(|package| below(package, module));
            return by_package.filter(|path| folder.ends_with(path)).or(below(folder, module)).map(str::to_owned);
        }
        let package = package?;
        let path = self.without_url_folder(self.below_repository(&package)?);
        if folder == package {
            return Some(trimmed_folder(&package, path));
        }
        // The path on disk shows whether the `v2` of an import path is a real folder.
        [path.to_owned(), without_major(path)].into_iter().find(|path| folder.ends_with(path))
    }

    /// What an import path has after the name of the URL's repository.
    fn below_repository<'a>(&self, package: &'a str) -> Option<&'a str> {
        let mut names = self.split_url().0.rsplit('/');
        let (repository, owner) = (names.next()?, names.next()?);
        let elements: Vec<&str> = package.split('/').collect();
        let after_owner = elements.windows(2).position(|pair| pair == [owner, repository]).map(|index| index + 1);
        // Without its owner, the repository's name counts only at the place that it usually has in an import path.
        let usual_places = if elements[0] == "github.com" { 2..3 } else { 0..2 };
        let index = after_owner.or(usual_places.into_iter().find(|&index| elements.get(index) == Some(&repository)))?;
        package.get(elements[..=index].join("/").len()..)
    }

    /// The URL may lead to a folder of the repository.
    fn without_url_folder<'a>(&self, path: &'a str) -> &'a str {
        let revision_and_folder = self.split_url().1;
        let mut folders = revision_and_folder.match_indices('/').map(|(slash, _)| &revision_and_folder[slash..]);
        folders.find_map(|folder| below(path, folder)).unwrap_or(path)
    }

    /// The repository's URL, and the revision and folder within it.
    fn split_url(&self) -> (&str, &str) {
        let marks = ["/-/blob/", "/-/tree/", "/blob/", "/tree/"];
        marks.iter().find_map(|mark| self.url.split_once(mark)).unwrap_or((&self.url, ""))
    }
}

/// Under -trimpath nothing shows whether `v2` is a real folder. The module's own `v2` is dropped, since the URL leads
/// to the module's root. A `v2` further down is a package's name, and is kept.
fn trimmed_folder(package: &str, path: &str) -> String {
    let location = RepoPath::of(package);
    let has_major = path.split('/').nth(1).is_some_and(is_major_version)
        || location.as_ref().is_some_and(RepoPath::has_nested_majors);
    match has_major && !location.is_some_and(|location| location.is_in_major_folder()) {
        true => without_major(path),
        false => path.to_owned(),
    }
}

pub fn dependency_link(frame: &Frame) -> Option<String> {
    let SourcePath::Module(ModuleFile { module, version, path }) = SourcePath::of(frame) else { return None };
    let location = RepoPath::of(&module)?;
    let url = module_url(&location, &revision_of(&location, version)?)?;
    is_plain_path(path).then(|| format!("{url}/{path}#L{}", frame.line))
}

/// The tag or commit that a module's version names.
fn revision_of(location: &RepoPath, version: &str) -> Option<String> {
    let version = version.trim_end_matches("+incompatible");
    match version.rsplit_once('-') {
        // A module that is replaced by a local folder has a version that names nothing.
        _ if !version.starts_with('v') || version == "v0.0.0" || version.ends_with("-000000000000") => None,
        Some((_, commit)) if commit.len() == PSEUDO_VERSION_DIGITS && is_commit(commit) => Some(commit.to_owned()),
        _ => Some(location.tag(version)),
    }
}

fn is_commit(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn module_url(location: &RepoPath, revision: &str) -> Option<String> {
    let path = format!("{}/blob/{revision}{}", location.repository, location.module_folder()?);
    is_plain_path(&path).then(|| format!("https://github.com/{path}"))
}

/// Without the first element that could be a major version.
fn without_major(path: &str) -> String {
    let mut elements: Vec<&str> = path.split('/').collect();
    if let Some(major) = elements.iter().position(|element| is_major_version(element)) {
        elements.remove(major);
    }
    elements.join("/")
}

fn is_plain_path(path: &str) -> bool {
    path.chars().all(is_url_safe) && !path.contains("..")
}

fn is_url_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-~".contains(c)
}
