//! The Go version and main module that the linker records, as `debug/buildinfo` reads them.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::memory::{Memory, length_prefixed, without_controls};
use crate::model::live::Build;

const MAGIC: &[u8] = b"\xff Go buildinf:";
const HEADER_SIZE: u64 = 32;
/// Set from Go 1.18 on: the strings follow the header, which before then pointed to them.
const INLINE_FLAG: u8 = 2;
/// Room for ten thousand dependencies.
const MAX_SIZE: usize = 2 << 20;
const MAX_VERSION: u64 = 128;
/// The module text lies between two markers of this size.
const MARKER_SIZE: usize = 16;

pub enum BuildInfo {
    Supported(Build),
    TooOld { version: Option<String> },
}

pub fn find(memory: &dyn Memory, data: &[Range<u64>]) -> Option<BuildInfo> {
    let at_header = |address: u64, &[first, second, version]: &[u64; 3]| {
        let second = second.to_le_bytes();
        if first.to_le_bytes() != MAGIC[..8] || !second.starts_with(&MAGIC[8..]) {
            return None;
        }
        if second[7] & INLINE_FLAG == 0 {
            return Some(BuildInfo::TooOld { version: old_version(memory, version) });
        }
        let mut strings = memory.stream(address.wrapping_add(HEADER_SIZE), MAX_SIZE);
        let version = length_prefixed(&mut strings)?;
        Some(BuildInfo::Supported(describe(&version, &length_prefixed(&mut strings).unwrap_or_default())))
    };
    data.iter().find_map(|segment| memory.scan(segment, at_header))
}

fn old_version(memory: &dyn Memory, address: u64) -> Option<String> {
    let [text, length] = memory.words(address)?;
    Some(without_controls(&memory.bytes(text, length.min(MAX_VERSION) as usize)?))
}

fn describe(version: &[u8], modules: &[u8]) -> Build {
    let modules = String::from_utf8_lossy(modules.get(MARKER_SIZE..).unwrap_or_default());
    let after = |prefix: &str| modules.lines().find_map(|line| line.strip_prefix(prefix)).unwrap_or("");
    let mut main = after("mod\t").split('\t');
    let module = first_word(main.next().unwrap_or(""));
    Build {
        // Experiments follow the version, and a development build starts with "devel".
        go: first_word(String::from_utf8_lossy(version).trim_start_matches("devel ")),
        release: release(after("build\t-ldflags="), &module).unwrap_or("").to_owned(),
        module,
        version: first_word(main.next().unwrap_or("")),
        revision: first_word(after("build\tvcs.revision=")),
        is_modified: after("build\tvcs.modified=") == "true",
    }
}

/// Link flags also carry keys, hosts and the names of people. So this takes only a value that looks like a version,
/// from a variable with a usual name for one.
fn release<'a>(flags: &'a str, module: &str) -> Option<&'a str> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let (variable, version) = ("(?i:(?:app|build|git|release)?version)", r"v?[0-9]+\.[0-9][0-9A-Za-z.+~_-]{0,40}");
        Regex::new(&format!(r#"-X[ =]+[\\'"]*([^ =]+)\.{variable}=({version})(?:[\\'" ]|$)"#)).unwrap()
    });
    let settings: Vec<[&str; 2]> = SETTING.captures_iter(flags).map(|found| found.extract().1).collect();
    let is_own = |package: &str| package == "main" || Path::new(package).starts_with(module) && !module.is_empty();
    let has_own = settings.iter().any(|[package, _]| is_own(package));
    // Many programs keep their version in a library's variable, but two that differ cannot both be the program's.
    let mut versions = settings.iter().filter(|[package, _]| is_own(package) == has_own).map(|&[_, version]| version);
    versions.next().filter(|&first| versions.all(|other| other == first))
}

fn first_word(text: &str) -> String {
    without_controls(text.split_whitespace().next().unwrap_or("").as_bytes())
}

#[test]
fn link_flags_give_the_programs_own_version_and_nothing_else() {
    for (flags, expected) in [
        (r#""-s -w -X main.version=1.2.3 -X main.key=9.9""#, Some("1.2.3")),
        (r#""-X 'shop.example/app/meta.Version=v2.0.0-rc.1'""#, Some("v2.0.0-rc.1")),
        (r#""-X \"lib.example/version.gitVersion=v1.30\" -X=main.AppVersion=3.1""#, Some("3.1")),
        ("-X=lib.example/version.Version=2.53.0", Some("2.53.0")),
        (r#""-X lib.example/a.Version=1.0 -X lib.example/b.Version=2.0""#, None),
        (r#""-X main.goVersion=1.26 -X main.version=hunter2 -X main.version=1.2@alice""#, None),
    ] {
        assert_eq!(release(flags, "shop.example/app"), expected, "{flags}");
    }
}
