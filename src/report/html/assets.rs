//! The page's style and script, and the policy that lets a browser use those two and nothing else.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::digest::{SHA256, digest};

const STYLE: &str = include_str!("style.css");

/// Each comes after those that it imports. They end up in one scope, so top-level names must differ.
/// An import must fit on one line, since imports are dropped line by line.
const MODULES: [&str; 15] = [
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/address.js"),
    include_str!("script/frames.js"),
    include_str!("script/folds.js"),
    include_str!("script/filters.js"),
    include_str!("script/stacks.js"),
    include_str!("script/changes.js"),
    include_str!("script/chart.js"),
    include_str!("script/controls.js"),
    include_str!("script/branches.js"),
    include_str!("script/flame.js"),
    include_str!("script/waits.js"),
    include_str!("script/explorer.js"),
    include_str!("script/main.js"),
];

pub struct Assets {
    pub style: String,
    pub script: String,
}

impl Assets {
    pub fn new() -> Assets {
        let code = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
        Assets { style: joined(STYLE.lines()), script: joined(code) }
    }

    /// The Content-Security-Policy. Trusted types make the browser refuse to turn any string into markup.
    pub fn policy(&self) -> String {
        let [style, script] =
            [&self.style, &self.script].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
        format!(
            "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
             base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        )
    }
}

/// A browser drops carriage returns before it hashes, so those of a Windows checkout must go too.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}
