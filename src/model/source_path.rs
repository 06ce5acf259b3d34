//! What a frame's source path says once the folders of the machine that built it are set aside.
//!
//! Those folders can have any name, `vendor`, `mod` and `src` among them. So a path is believed only
//! where it agrees with the function's package, or has a shape that only Go's own tools make.

use super::{Frame, Symbol};

/// An inlined closure is named for its caller's package, so only such a host vouches for its path.
const PUBLIC_HOSTS: [&str; 7] =
    ["github.com/", "golang.org/", "google.golang.org/", "gopkg.in/", "k8s.io/", "sigs.k8s.io/", "go.uber.org/"];

#[derive(Debug, PartialEq, Eq)]
pub enum SourcePath<'a> {
    /// The path below `GOROOT/src`.
    Standard(&'a str),
    Module(ModuleFile<'a>),
    /// The path below a vendor folder.
    Vendored(&'a str),
    /// An import path and a file's name, as `-trimpath` leaves them where there is no version.
    Trimmed(&'a str),
    /// Only the file's name is the same on every machine.
    Local(&'a str),
}

/// A file of a module whose version is known.
#[derive(Debug, PartialEq, Eq)]
pub struct ModuleFile<'a> {
    /// As `go.mod` spells it.
    pub module: String,
    pub version: &'a str,
    /// From the root of the module.
    pub path: &'a str,
}

impl<'a> SourcePath<'a> {
    pub fn of(frame: &'a Frame) -> SourcePath<'a> {
        let (file, package) = (&*frame.file, frame.symbol().package);
        let folder = import_path(package);
        let below_goroot = frame.is_standard.then(|| file.rsplit_once("/src/").map_or(file, |(_, path)| path));
        let is_vendored = |path: &&str| {
            folder_of(path) == folder
                || (frame.symbol().is_closure && PUBLIC_HOSTS.iter().any(|host| path.starts_with(host)))
        };
        if let Some(path) = below_goroot.filter(|path| is_standard_folder(folder_of(path), package)) {
            SourcePath::Standard(path)
        } else if let Some(file) = ModuleFile::new(file, package) {
            SourcePath::Module(file)
        } else if let Some(path) = below_vendor(file).filter(is_vendored) {
            SourcePath::Vendored(path)
        } else if folder_of(file) == folder || starts_with_host(file) {
            SourcePath::Trimmed(file)
        } else {
            SourcePath::Local(frame.file_name())
        }
    }
}

impl<'a> ModuleFile<'a> {
    /// Reads a path in the module cache, or what `-trimpath` leaves of one.
    pub fn new(file: &'a str, package: &str) -> Option<ModuleFile<'a>> {
        let root = module_folder(file)?;
        let (head, version) = root.rsplit_once('@')?;
        let (head, path) = (with_capitals(head), &file[root.len() + 1..]);
        // The cache can be anywhere, but a package's import path is its module's and then its folder.
        let package = import_path(package);
        let by_package = package.strip_suffix(folder_of(path)).map(|module| module.trim_end_matches('/'));
        let ends_head =
            |module: &&str| head.strip_suffix(module).is_some_and(|cache| cache.is_empty() || cache.ends_with('/'));
        // That fails for package main, and for a module that is replaced by a fork.
        let by_cache = head.rsplit_once("/pkg/mod/").map_or(&*head, |(_, module)| module);
        let by_package = by_package.filter(|module| !module.is_empty()).filter(ends_head);
        let module = if starts_with_host(by_cache) { by_cache } else { by_package? };
        Some(ModuleFile { module: module.to_owned(), version, path })
    }
}

/// The start of a path, up to the end of a folder such as `zap@v1.27.0`.
pub fn module_folder(file: &str) -> Option<&str> {
    let start = file.rmatch_indices('@').find(|&(at, _)| file[at..].starts_with("@v"))?.0 + "@v".len();
    let (version, _) = file[start..].split_once('/')?;
    let numbers = version.split(['-', '+']).next()?.split('.');
    let has_three_numbers = numbers.map(|number| number.parse::<u64>().is_ok()).eq([true; 3]);
    has_three_numbers.then(|| &file[..start + version.len()])
}

/// The path by which the package of a function's name is imported.
pub fn import_path(package: &str) -> String {
    let package = below_vendor(package).unwrap_or(package);
    // A package's external tests lie in its own folder.
    let package = package.strip_suffix("_test").unwrap_or(package);
    if package.contains('%') { package.replace("%2e", ".") } else { package.to_owned() }
}

/// Whether a path starts as the name of a module that can be fetched must.
pub fn starts_with_host(path: &str) -> bool {
    let host = path.split('/').next().unwrap_or_default();
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte);
    host.contains('.') && !host.starts_with('.') && host.bytes().all(is_allowed)
}

/// Empty for a bare name.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn below_vendor(path: &str) -> Option<&str> {
    // Searching forwards is much the quicker, and most paths end the search there.
    let path = Some(path).filter(|path| path.contains("vendor/"))?;
    path.rsplit_once("/vendor/").map(|(_, below)| below).or(path.strip_prefix("vendor/"))
}

/// The runtime holds functions of other packages, and a helper is named for the function it was inlined into.
fn is_standard_folder(folder: &str, package: &str) -> bool {
    let is_top_package = !folder.contains(['/', '.']) && Symbol::new(&format!("{folder}.f")).is_standard();
    is_top_package || folder.starts_with("internal/runtime/") || (folder == package && !package.contains('.'))
}

/// The module cache writes a capital letter as `!` and its lower case.
fn with_capitals(path: &str) -> String {
    let mut letters = path.chars();
    let next = || match letters.next()? {
        '!' => letters.next().map(|letter| letter.to_ascii_uppercase()),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
mod tests {
    use super::SourcePath::*;
    use super::*;

    #[test]
    fn a_path_is_believed_where_it_agrees_with_its_package() {
        let module = |module: &str, path| Module(ModuleFile { module: module.to_owned(), version: "v1.2.0", path });
        for (function, file, expected) in [
            ("sync.runtime_Semacquire", "/ana/src/go/src/runtime/sema.go", Standard("runtime/sema.go")),
            ("os.Open", "/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.26.3/src/os/file.go", Standard("os/file.go")),
            ("log/ship.Send", "/src/ana/log/ship/send.go", Local("send.go")),
            ("a.io/IBM/x.F", "/any/cache/a.io/!i!b!m@v1.2.0/x/f.go", module("a.io/IBM", "x/f.go")),
            ("a.io/lib.F", "/go/pkg/mod/b.io/fork@v1.2.0/f.go", module("b.io/fork", "f.go")),
            ("gopkg.in/x%2ev1.F", "/cache/gopkg.in/x.v1@v1.2.0/f.go", module("gopkg.in/x.v1", "f.go")),
            ("main.main", "/srv/mod/a.io/ana@v1.2.0/main.go", Local("main.go")),
            ("main.main", "/go/pkg/mod/a.io/ana@vpn/main.go", Local("main.go")),
            ("a.io/lib.F", "/app/vendor/a.io/lib/f.go", Vendored("a.io/lib/f.go")),
            ("a.io/app/vendor/a.io/lib.F", "/go/src/a.io/app/vendor/a.io/lib/f.go", Vendored("a.io/lib/f.go")),
            ("main.run.Until.func1", "/app/vendor/k8s.io/wait/f.go", Vendored("k8s.io/wait/f.go")),
            ("a.io/shop.Run.Until.func1", "a.io/lib/f.go", Trimmed("a.io/lib/f.go")),
            ("main.run.func1", "/opt/vendor/ana.example/f.go", Local("f.go")),
            ("a.io/shop.F", "/opt/vendor/ana/shop/f.go", Local("f.go")),
            ("a.io/multivendor/x.F", "a.io/multivendor/x/f.go", Trimmed("a.io/multivendor/x/f.go")),
            ("main.main", r"C:\Users\ana\main.go", Local("main.go")),
        ] {
            assert_eq!(SourcePath::of(&Frame::new(function.into(), file.into(), 1)), expected, "{file}");
        }
    }
}
