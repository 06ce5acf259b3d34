//! Makes text from a dump safe to post: nothing private, and nothing that a terminal would obey.

use super::mask;
use crate::model::Frame;

const MESSAGE_CHARS: usize = 300;
#[derive(Clone, Copy)]
pub struct Redactor {
    pub is_on: bool,
}

impl Redactor {
    /// For any text that may quote a dump or a file's name.
    pub fn text(self, text: &str) -> String {
        let text = printable(text);
        if self.is_on { without_home(text) } else { text }
    }

    /// A source path without the folders of the machine that built the program.
    pub fn file(self, frame: &Frame) -> String {
        let file = &*frame.file;
        let after = |marker: &str| file.rsplit_once(marker).map(|(_, rest)| rest);
        let package = frame.symbol().package;
        let root = file.split('/').next().unwrap_or_default();
        // Under -trimpath a path starts with its module, as the function's name does.
        let is_trimmed = !root.is_empty()
            && !root.starts_with('.')
            && !root.contains([':', ' '])
            && (root.contains('.') || package.starts_with(root) || frame.is_standard);
        let public = match () {
            () if !self.is_on => Some(file),
            () if frame.is_standard && !package.contains('.') => after("/src/"),
            () => after("/mod/").filter(|rest| rest.contains('@')).or(after("/vendor/")),
        };
        let name = after("/").unwrap_or(file);
        match public.or(is_trimmed.then_some(file)) {
            Some(path) => self.text(path),
            None if package == "main" || package.is_empty() => self.text(name),
            None => self.text(&format!("{}/{name}", package.replace("%2e", "."))),
        }
    }

    /// A crash message is the program's own text, and may quote anything.
    pub fn message(self, message: &str) -> String {
        let mut message = printable(message);
        if self.is_on {
            message = without_home(mask::mask(&message));
        }
        match message.char_indices().nth(MESSAGE_CHARS) {
            Some((end, _)) => format!("{}…", &message[..end]),
            None => message,
        }
    }
}

/// Shows control characters, and those that reorder text, as escapes.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.to_owned();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

fn without_home(mut text: String) -> String {
    for folder in ["/home/", "/Users/", "\\Users\\", "\\users\\", ":/users/"] {
        let mut from = 0;
        while let Some(start) = text[from..].find(folder).map(|at| from + at) {
            from = start + folder.len();
            let word = text[..start].rsplit([' ', '"', '\'', '=', ':', '(']).next().unwrap_or_default();
            // In an import path such as `example.com/home/api` it is no one's home.
            if word.split('/').next().is_some_and(|host| host.contains('.') && !host.starts_with('.')) {
                continue;
            }
            let rest = &text[from..];
            let end = rest
                .find(['/', '\\'])
                .filter(|&end| rest[..end].matches(' ').count() <= 2)
                .or(rest.find(' '))
                .unwrap_or(rest.len());
            text.replace_range(start..from + end, "/~");
            from = start + "/~".len();
        }
    }
    text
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
            ("_/home/ana/app/cart.Add", "/home/ana/app/cart/add.go", "_/~/app/cart/add.go"),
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
