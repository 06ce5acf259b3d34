//! Makes text from a dump safe to post: nothing private, and nothing that a terminal would obey.

mod input_names;
pub mod last_words;
mod private_name;

pub use input_names::{InputNames, process_name};

use crate::model::Frame;
use crate::model::source_path::{ModuleFile, SourcePath, import_path};
use crate::words::printable;

#[derive(Clone, Copy)]
pub struct Redactor {
    pub is_on: bool,
}

impl Redactor {
    /// For any text that may quote a dump.
    pub fn text(self, text: &str) -> String {
        let text = printable(text);
        if self.is_on { without_home(text) } else { text }
    }

    /// A function's name or a package's. Before modules, a package outside GOPATH was named for its folder.
    pub fn symbol(self, name: &str) -> String {
        match name.strip_prefix("_/").filter(|_| self.is_on) {
            Some(path) => printable(&format!("_/…/{}", path.rsplit('/').next().unwrap_or(path))),
            None => printable(name),
        }
    }

    /// A subtest is often named for its input, which may be a URL, a host or a key. The name is cut at the first level
    /// that is more than words and small numbers.
    pub fn subtest(self, name: &str) -> String {
        let is_plain = |level: &&str| !self.is_on || private_name::is_plain_phrase(level);
        let plain = name.split('/').skip(1).take_while(is_plain).count();
        name.match_indices('/').nth(plain).map_or(name.to_owned(), |(at, _)| format!("{}/…", &name[..at]))
    }

    /// A source path without the folders of the machine that built the program.
    pub fn file(self, frame: &Frame) -> String {
        if !self.is_on || frame.file.is_empty() {
            return printable(&frame.file);
        }
        match (SourcePath::of(frame), frame.symbol().package) {
            (SourcePath::Module(ModuleFile { module, version, path }), _) => {
                printable(&format!("{module}@{version}/{path}"))
            }
            (SourcePath::Standard(path) | SourcePath::Vendored(path) | SourcePath::Trimmed(path), _)
            | (SourcePath::Local(path), "main" | "") => printable(path),
            // An inlined closure is named for its caller's package, and its file may be in another.
            (SourcePath::Local(name), package) if frame.symbol().is_closure && !is_in_folder_of(frame, package) => {
                printable(name)
            }
            (SourcePath::Local(name), package) => format!("{}/{}", self.symbol(&import_path(package)), printable(name)),
        }
    }

    /// What is wrong with a file. The cause in brackets is a library's, and may quote a name or a path.
    pub fn problem(self, text: &str) -> String {
        let parts = text.split_once(" (").and_then(|(start, rest)| Some((start, rest.rsplit_once(')')?)));
        match parts.filter(|(_, (cause, _))| self.is_on && cause.contains([':', '/', '\\', '`', '"', '.'])) {
            Some((start, (_, end))) => printable(&format!("{start} (--unredacted shows why){end}")),
            None => printable(text),
        }
    }
}

fn without_home(mut text: String) -> String {
    /// A user's name can have this many spaces. With more, the next slash belongs to another path.
    const NAME_SPACES: usize = 2;
    for folder in ["/home/", "/Users/", "\\Users\\", "\\users\\", ":/users/"] {
        let mut from = 0;
        while let Some(start) = text[from..].find(folder).map(|at| from + at) {
            from = start + folder.len();
            let word = text[..start].rsplit([' ', '"', '\'', '=', ':', '(']).next().unwrap_or_default();
            // In an import path such as `example.com/home/api`, `home` is a package and holds no user's name.
            if word.split('/').next().is_some_and(|host| host.contains('.') && !host.starts_with('.')) {
                continue;
            }
            let rest = &text[from..];
            let end = rest
                .find(['/', '\\'])
                .filter(|&end| rest[..end].matches(' ').count() <= NAME_SPACES)
                .or(rest.find(' '))
                .unwrap_or(rest.len());
            text.replace_range(start..from + end, "/~");
            from = start + "/~".len();
        }
    }
    text
}

fn is_in_folder_of(frame: &Frame, package: &str) -> bool {
    frame.file.rsplit('/').nth(1) == import_path(package).rsplit('/').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ON: Redactor = Redactor { is_on: true };

    #[test]
    fn a_path_keeps_only_what_is_the_same_on_every_machine() {
        for (function, file, shown) in [
            ("main.run", "/home/ana/app/main.go", "main.go"),
            ("a.io/shop/cart.Add", "C:/Users/Ana Ruiz/shop/cart/add.go", "a.io/shop/cart/add.go"),
            ("a.io/lib.Do", "/root/go/pkg/mod/a.io/lib@v1.2.0/do.go", "a.io/lib@v1.2.0/do.go"),
            ("sync.runtime_Semacquire", "/var/lib/ana/go/src/runtime/sema.go", "runtime/sema.go"),
            ("golang.org/x/net.F", "/ana/src/app/vendor/golang.org/x/net/f.go", "golang.org/x/net/f.go"),
            ("main.run", "a.io/shop/cmd/main.go", "a.io/shop/cmd/main.go"),
            ("_/home/ana/app/cart.Add", "/home/ana/app/cart/add.go", "_/…/cart/add.go"),
        ] {
            assert_eq!(ON.file(&Frame::new(function.into(), file.into(), 1)), shown);
        }
    }

    #[test]
    fn a_home_folder_goes_however_it_is_written() {
        for (text, shown) in [
            ("open /Users/Ana Ruiz/x.db: denied", "open /~/x.db: denied"),
            ("config.go:/home/ana/x", "config.go:/~/x"),
            (r"c:\users\ana\x", r"c:/~\x"),
            ("example.com/home/api.Get", "example.com/home/api.Get"),
        ] {
            assert_eq!(ON.text(text), shown);
        }
    }
}
