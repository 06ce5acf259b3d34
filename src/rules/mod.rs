//! What is known about library functions, as TOML tables: the embedded ones and a project's own.

mod pattern;
#[cfg(test)]
mod table_tests;

use std::ops::Range;

use foldhash::HashMap;
use serde::Deserialize;
use toml::Spanned;

use pattern::{DumpFunction, RuleFunction};

const TABLES: [&str; 8] = [
    include_str!("tables/std.toml"),
    include_str!("tables/grpc.toml"),
    include_str!("tables/kubernetes.toml"),
    include_str!("tables/databases.toml"),
    include_str!("tables/messaging.toml"),
    include_str!("tables/services.toml"),
    include_str!("tables/network.toml"),
    include_str!("tables/cloud.toml"),
];

#[derive(Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// By a function's name without its package: the package of each pattern with that name, and its rule's index.
    patterns: HashMap<String, Vec<(String, usize)>>,
    libraries: Vec<String>,
    /// The library of each import path prefix.
    packages: HashMap<String, usize>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub kind: RuleKind,
    pub reason: String,
    pub check: Option<String>,
    /// The rule applies only when its function is the innermost frame.
    pub on_top: bool,
    /// In a healthy program this work or rest soon ends, as a unary call or an open transaction does.
    pub bounded: bool,
    /// The rule comes from the project's rules file, which outranks the embedded tables.
    pub is_project: bool,
}

/// The kinds that describe a wait are in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RuleKind {
    Trouble,
    Paced,
    Call,
    Transfer,
    Stream,
    Idle,
    Work,
}

/// What the tables say about one function.
#[derive(Clone, Debug, Default)]
pub struct Knowledge<'a> {
    pub library: Option<&'a str>,
    pub rules: Vec<&'a Rule>,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RulesError {
    pub line: usize,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    library: Vec<Library>,
    idle: Vec<TableEntry>,
    work: Vec<TableEntry>,
    stream: Vec<TableEntry>,
    call: Vec<TableEntry>,
    trouble: Vec<TableEntry>,
    paced: Vec<TableEntry>,
    transfer: Vec<TableEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Library {
    name: String,
    packages: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableEntry {
    functions: Spanned<Vec<Spanned<String>>>,
    reason: String,
    check: Option<String>,
    #[serde(default)]
    on_top: bool,
    #[serde(default)]
    bounded: bool,
}

impl Rules {
    pub fn embedded() -> Rules {
        let mut rules = Rules::default();
        for table in TABLES {
            rules.add(table, false).expect("every run of the tests loads the embedded tables");
        }
        rules
    }

    /// Adds a project's own rules file.
    pub fn add_project(&mut self, text: &str) -> Result<(), RulesError> {
        self.add(text, true)
    }

    pub fn about(&self, function: &str) -> Knowledge<'_> {
        let key = DumpFunction::new(function);
        let patterns = key.names().into_iter().filter_map(|name| self.patterns.get(&name)).flatten();
        let rules = patterns.filter(|(package, _)| key.is_in(package)).map(|&(_, rule)| &self.rules[rule]).collect();
        let library = key.package_prefixes().find_map(|prefix| self.packages.get(prefix));
        Knowledge { library: library.map(|&index| self.libraries[index].as_str()), rules }
    }

    fn add(&mut self, text: &str, is_project: bool) -> Result<(), RulesError> {
        let error = |span: Range<usize>, message: &str| RulesError {
            line: text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1,
            message: message.to_owned(),
        };
        let table: Table =
            toml::from_str(text).map_err(|cause| error(cause.span().unwrap_or_default(), cause.message()))?;
        for library in table.library {
            self.packages
                .extend(library.packages.iter().map(|path| (pattern::plain_package(path), self.libraries.len())));
            self.libraries.push(library.name);
        }
        let kinds = [
            (RuleKind::Idle, table.idle),
            (RuleKind::Work, table.work),
            (RuleKind::Stream, table.stream),
            (RuleKind::Call, table.call),
            (RuleKind::Trouble, table.trouble),
            (RuleKind::Paced, table.paced),
            (RuleKind::Transfer, table.transfer),
        ];
        for (kind, entry) in
            kinds.into_iter().flat_map(|(kind, entries)| entries.into_iter().map(move |entry| (kind, entry)))
        {
            if entry.functions.as_ref().is_empty() {
                return Err(error(entry.functions.span(), "`functions` is empty, so this rule could never apply"));
            }
            for function in entry.functions.as_ref() {
                for RuleFunction { package, name } in
                    RuleFunction::readings(function.as_ref()).map_err(|why| error(function.span(), &why))?
                {
                    self.patterns.entry(name).or_default().push((package, self.rules.len()));
                }
            }
            let TableEntry { reason, check, on_top, bounded, .. } = entry;
            self.rules.push(Rule { kind, reason, check, on_top, bounded, is_project });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, function: &str) -> bool {
        let mut rules = Rules::default();
        rules.add_project(&format!("[[idle]]\nfunctions = [{pattern:?}]\nreason = \"rests\"")).unwrap();
        !rules.about(function).rules.is_empty()
    }

    #[test]
    fn a_pattern_survives_vendoring_versions_generics_and_renumbering() {
        assert!(matches(
            "k8s.io/klog.(*flushDaemon).run.func",
            "a.io/app/vendor/k8s.io/klog/v2.(*flushDaemon).run.func3.1"
        ));
        assert!(matches("queue.(*Typed).Get", "a.io/queue.(*Typed[...]).Get"));
        assert!(matches("github.com/nats-io/nats.go.(*Conn).*", "github.com/nats-io/nats%2ego.(*Conn).flusher"));
        assert!(matches("gopkg.in/tomb.v2.Wait", "gopkg.in/tomb%2ev2.Wait"));
        assert!(matches("main.serve.func1", "main.serve.func2"));
    }

    #[test]
    fn a_pattern_matches_no_more_than_it_names() {
        assert!(!matches("queue.Get", "a.io/workqueue.Get"));
        assert!(!matches("main.serve", "main.serve.func1"));
        assert!(!matches("main.serve.func", "main.serve"));
    }

    #[test]
    fn a_library_owns_the_packages_below_it() {
        let rules = Rules::embedded();
        assert_eq!(rules.about("net/http/httputil.DumpRequest").library, Some("net/http"));
        assert_eq!(rules.about("a.io/net/http.Get").library, None);
    }
}
