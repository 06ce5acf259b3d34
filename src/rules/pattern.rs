//! Matches function names despite what changes between builds: vendor folders, major versions, type
//! arguments and the numbers of closures.

use crate::model::{Symbol, source_path};

/// A function as a rule names it.
pub struct RuleFunction {
    /// The import path, or a tail of it.
    pub package: String,
    pub name: String,
}

impl RuleFunction {
    /// A person may write `nats.go` for `nats%2ego`, so the package can end at either of two dots.
    pub fn readings(text: &str) -> Result<Vec<RuleFunction>, String> {
        let symbol = Symbol::new(text);
        let body = text.strip_suffix(".*").unwrap_or(text).replace("(*", "");
        if symbol.package.is_empty() || symbol.name.is_empty() || body.contains(['*', ' ', '\\', '^', '$', '|']) {
            return Err(format!(
                "{text:?} is not a function name such as \"example.com/shop.(*Cart).Add\" or \"shop.(*Cart).*\""
            ));
        }
        let after_dot = &text[symbol.package.len() + 1..];
        let may_be_in_package = !after_dot.starts_with('(') && after_dot.contains('.');
        let escaped = may_be_in_package.then(|| format!("{}%2e{after_dot}", symbol.package));
        let readings = std::iter::once(text).chain(escaped.as_deref()).filter_map(|text| {
            let (text, is_wildcard) = text.strip_suffix(".*").map_or((text, false), |stem| (stem, true));
            let numbered = text.strip_suffix(".func").map(|stem| format!("{stem}.func1"));
            let symbol = Symbol::new(numbered.as_deref().unwrap_or(text));
            let name = if is_wildcard { format!("{}.*", symbol.name) } else { exact_name(&symbol) };
            (!symbol.package.is_empty()).then(|| RuleFunction { package: plain_package(symbol.package), name })
        });
        Ok(readings.collect())
    }
}

/// A function as a dump names it.
pub struct DumpFunction<'a> {
    symbol: Symbol<'a>,
    package: String,
}

impl DumpFunction<'_> {
    pub fn new(function: &str) -> DumpFunction<'_> {
        let symbol = Symbol::new(function);
        DumpFunction { symbol, package: plain_package(symbol.package) }
    }

    /// The names under which a pattern for this function would be filed.
    pub fn names(&self) -> [String; 2] {
        [exact_name(&self.symbol), [self.symbol.receiver, ".*"].concat()]
    }

    pub fn is_in(&self, package_tail: &str) -> bool {
        // A standard package must match whole, so that a rule for `net` does not match `example.com/net`.
        let is_standard = || Symbol::new(&[package_tail, ".f"].concat()).is_standard();
        match self.package.strip_suffix(package_tail) {
            Some("") => true,
            Some(head) => head.ends_with('/') && !is_standard(),
            None => false,
        }
    }

    /// The import path and each path above it, longest first.
    pub fn package_prefixes(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.package.as_str()), |path| Some(path.rsplit_once('/')?.0))
    }
}

fn exact_name(symbol: &Symbol) -> String {
    [symbol.receiver, ".", symbol.name, if symbol.is_closure { ".func" } else { "" }].concat()
}

pub fn plain_package(path: &str) -> String {
    let is_version = |element: &&str| element.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    let path = source_path::import_path(path);
    path.split('/').filter(|element| !is_version(element)).collect::<Vec<_>>().join("/")
}
