//! The Go version and main module that the linker records, as `debug/buildinfo` reads them.

use std::ops::Range;

use super::memory::{Memory, counted, printable};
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
        let version = counted(&mut strings)?;
        Some(BuildInfo::Supported(describe(&version, &counted(&mut strings).unwrap_or_default())))
    };
    data.iter().find_map(|segment| memory.scan(segment, at_header))
}

fn old_version(memory: &dyn Memory, address: u64) -> Option<String> {
    let [text, length] = memory.words(address)?;
    Some(printable(&memory.bytes(text, length.min(MAX_VERSION) as usize)?))
}

fn describe(version: &[u8], modules: &[u8]) -> Build {
    let modules = String::from_utf8_lossy(modules.get(MARKER_SIZE..).unwrap_or_default());
    let after = |prefix: &str| modules.lines().find_map(|line| line.strip_prefix(prefix)).unwrap_or("");
    let mut main = after("mod\t").split('\t');
    Build {
        // Experiments follow the version, and a development build starts with "devel".
        go: first_word(String::from_utf8_lossy(version).trim_start_matches("devel ")),
        module: first_word(main.next().unwrap_or("")),
        version: first_word(main.next().unwrap_or("")),
        revision: first_word(after("build\tvcs.revision=")),
        is_modified: after("build\tvcs.modified=") == "true",
    }
}

fn first_word(text: &str) -> String {
    printable(text.split_whitespace().next().unwrap_or("").as_bytes())
}
