//! The reports in every form, and how the command hands them over.

#[path = "../common/mod.rs"]
mod common;

mod clarity;
mod command;
mod explain;
mod fleets;
mod labels;
mod private_text;
mod safety;
mod snapshots;
mod source_links;
mod wait_graphs;

const FORMS: [&str; 4] = ["terminal", "markdown", "json", "html"];

/// Markdown as GitHub would render it, with raw HTML let through so that none can hide.
fn render(markdown: &str) -> String {
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink, options.extension.strikethrough) = (true, true, true);
    options.render.r#unsafe = true;
    comrak::markdown_to_html(markdown, &options)
}
