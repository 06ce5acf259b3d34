//! The parts of a Go function name.

use std::borrow::Cow;

use crate::words::Vocabulary;

/// The first path element of every standard package. A module path need not hold a dot, so the
/// absence of one does not mark the standard library.
static STANDARD_ROOTS: Vocabulary = Vocabulary::new(
    "archive bufio bytes cmp compress container context crypto database debug embed \
    encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path \
    plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing text time unicode \
    unique unsafe uuid vendor weak",
);

/// A function name such as `example.com/shop.(*Cart).Add.func1`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// `example.com/shop`
    pub package: &'a str,
    /// `Cart`, or empty for a plain function.
    pub receiver: &'a str,
    /// `Add`
    pub name: &'a str,
    pub is_closure: bool,
    /// `shop.(*Cart).Add.func1`
    pub short: &'a str,
}

impl<'a> Symbol<'a> {
    pub fn new(function: &'a str) -> Symbol<'a> {
        let last_element = function.rfind('/').map_or(0, |slash| slash + 1);
        let short = &function[last_element..];
        let (package, local) = match short.find('.') {
            Some(dot) => (&function[..last_element + dot], &short[dot + 1..]),
            None => ("", short),
        };
        // Splitting `(*Queue[...]).Pop` at dots leaves pieces of brackets, which trim to nothing.
        let mut parts =
            local.split('.').map(|part| part.trim_matches(['(', '*', ')', '[', ']'])).filter(|part| !part.is_empty());
        let first = parts.next().unwrap_or_default();
        let (receiver, name, is_closure) = match parts.next() {
            None => ("", first, false),
            Some(second) if is_generated(second) => ("", first, true),
            Some(second) => (first, second, parts.next().is_some()),
        };
        // `-range1` marks a loop body and `-fm` a method value.
        let name = name.split('-').next().unwrap_or(name);
        Symbol { package, receiver, name, is_closure, short }
    }

    /// Only such a method is given its object's address.
    pub fn has_pointer_receiver(&self) -> bool {
        self.short.contains(".(*")
    }

    /// The short name for a reader: `colly.New` for `colly/v2.New`, and `yaml.Marshal` for `yaml%2ev3.Marshal`.
    pub fn readable(&self) -> Cow<'a, str> {
        let mut elements = self.package.rsplit('/');
        let last = elements.next().unwrap_or_default();
        let name = match (last.rsplit_once("%2e"), elements.next()) {
            (Some((name, version)), _) if is_version(version) => name,
            (Some(_), _) => last,
            // A package outside GOPATH is named for its folders, which may be private.
            (None, Some(parent)) if is_major_version(last) && !self.package.starts_with("_/") => parent,
            (None, _) => return Cow::Borrowed(self.short),
        };
        Cow::Owned(name.replace("%2e", ".") + &self.short[last.len()..])
    }

    /// Whether the function is in the standard library, or in a thin package of `golang.org/x` that extends it.
    pub fn is_standard(&self) -> bool {
        let root = self.package.split('/').next().unwrap_or_default();
        match root.contains('.') {
            true => self.package.split_once("golang.org/x/").is_some_and(|(_, path)| {
                ["sync/", "sys/", "time/", "net/http2"].iter().any(|thin| path.starts_with(thin))
            }),
            false => STANDARD_ROOTS.contains(root),
        }
    }

    /// Whether this is one of the scheduler's frames, which some forms show and others hide.
    pub fn is_runtime(&self) -> bool {
        self.package == "runtime" || self.package.starts_with("internal/runtime/") || self.short == "panic"
    }

    /// Go's convention for a function that must be called with a lock held.
    pub fn needs_lock(&self) -> bool {
        self.name.ends_with("Locked") && !self.is_closure
    }

    /// Whether the two are one function, or closures of it.
    pub fn is_in_function_of(&self, other: &Symbol) -> bool {
        (self.owner(), self.name) == (other.owner(), other.name)
    }

    /// The type that a method belongs to, or else the function that a closure belongs to.
    pub fn owner(&self) -> (&'a str, &'a str) {
        (self.package, if self.receiver.is_empty() { self.name } else { self.receiver })
    }
}

/// Modules add `/v2` and up to their paths, so a `v1` is the name of a package.
pub fn is_major_version(element: &str) -> bool {
    is_version(element) && !matches!(element, "v0" | "v1")
}

pub fn is_version(text: &str) -> bool {
    text.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok())
}

/// Binaries and protobuf profiles spell out the type arguments that the text forms print as `[...]`.
pub fn without_type_arguments(name: &str) -> String {
    match (name.find('['), name.rfind(']')) {
        (Some(open), Some(close)) if open < close => format!("{}[...]{}", &name[..open], &name[close + 1..]),
        _ => name.to_owned(),
    }
}

fn is_generated(part: &str) -> bool {
    let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < part.len() && matches!(stem, "" | "func" | "gowrap" | "deferwrap")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_names_apart() {
        for (function, parts) in [
            ("main.main", ("main", "", "main", false)),
            ("a.io/b/c%2ev2.(*Decoder).Next", ("a.io/b/c%2ev2", "Decoder", "Next", false)),
            ("main.(*Queue[...]).Pop.func1.2", ("main", "Queue", "Pop", true)),
            ("iter.Pull[...].func1", ("iter", "", "Pull", true)),
            ("net/http.HandlerFunc.ServeHTTP", ("net/http", "HandlerFunc", "ServeHTTP", false)),
            ("main.walk-range1", ("main", "", "walk", false)),
        ] {
            let symbol = Symbol::new(function);
            assert_eq!((symbol.package, symbol.receiver, symbol.name, symbol.is_closure), parts);
        }
    }

    #[test]
    fn a_module_without_a_dot_is_not_standard() {
        assert!(Symbol::new("net/http.Get").is_standard());
        assert!(!Symbol::new("shop/rpc.Send").is_standard());
    }
}
