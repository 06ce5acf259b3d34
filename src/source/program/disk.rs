//! The only code that opens source. It opens nothing outside the folders given and the module cache.

use std::path::{Path, PathBuf};

/// Go files that people write are far smaller.
const FILE_BYTES: u64 = 4 << 20;

pub struct Disk {
    /// Canonical, as is the cache.
    pub roots: Vec<PathBuf>,
    pub module_cache: Option<PathBuf>,
}

impl Disk {
    pub fn new(roots: Vec<PathBuf>) -> Disk {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let gopath = variable("GOPATH").and_then(|list| std::env::split_paths(&list).next());
        let gopath = gopath.or_else(|| Some(std::env::home_dir()?.join("go")));
        let cache = variable("GOMODCACHE").map(PathBuf::from).or_else(|| Some(gopath?.join("pkg/mod")));
        Disk { roots, module_cache: cache.and_then(|cache| cache.canonicalize().ok()) }
    }

    pub fn allows(&self, canonical: &Path) -> bool {
        self.roots.iter().chain(&self.module_cache).any(|root| canonical.starts_with(root))
    }

    /// The canonical form of a path, if it exists and may be read.
    pub fn admit(&self, path: &Path) -> Option<PathBuf> {
        // One call settles the many paths that do not exist.
        path.exists().then(|| path.canonicalize().ok())?.filter(|path| self.allows(path))
    }

    pub fn read(&self, path: &Path) -> Option<String> {
        let path = self.admit(path)?;
        let name = path.file_name()?.to_str()?;
        let is_source = name.ends_with(".go") || matches!(name, "go.mod" | "go.work");
        path.metadata().ok().filter(|about| is_source && about.is_file() && about.len() <= FILE_BYTES)?;
        Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
    }
}

/// The names of the files in an admitted folder that the Go tool could build, in order.
pub fn go_files(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".go") && !name.starts_with(['.', '_'])).collect();
    names.sort();
    names
}
