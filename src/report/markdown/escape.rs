//! Keeps text from a dump from becoming a link, a mention or markup in GitHub's Markdown.
//!
//! A backslash does not stop GitHub from linking `@name` or `#1`, since it does that after parsing.
//! Only code is left alone, so whatever is not a plain word goes into a code span.

/// GitHub takes this many hexadecimal digits for a commit.
const SHORTEST_HASH: usize = 7;

/// Prose in which every word that could mean something to Markdown is code.
pub fn prose(text: &str) -> String {
    let word = |word: &str| {
        let start = word.len() - word.trim_start_matches('(').len();
        let mut core = word[start..].trim_end_matches(['.', ',', ';', ':', ')']);
        // A closing bracket stays in the word if the word opened it, as in `debug.Stack()`.
        let open = core.matches('(').count().saturating_sub(core.matches(')').count());
        if open > 0 && word[start + core.len()..].starts_with(')') {
            core = &word[start..=start + core.len()];
        }
        match is_plain(core) {
            true => word.to_owned(),
            false => format!("{}{}{}", &word[..start], code(core), &word[start + core.len()..]),
        }
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn is_plain(word: &str) -> bool {
    let is_number =
        word.starts_with(|c: char| c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_digit() || ".,".contains(c));
    // GitHub also links commit hashes and `GH-1`.
    let is_reference = (word.len() >= SHORTEST_HASH && word.chars().all(|c| c.is_ascii_hexdigit()))
        || word.to_ascii_uppercase().contains("GH-");
    let is_words = !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "'-→…·".contains(c));
    (is_number || is_words) && !is_reference
}

pub fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text) + 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A table splits at a bar even inside a code span, unless the bar is escaped. A backslash of the text's own
/// would undo that escape, so it is set apart from the bar.
pub fn cell(markdown: &str) -> String {
    markdown.replace("\\|", "\\ |").replace('|', "\\|")
}

pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_tick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

/// A quoted Mermaid label, with everything but letters and digits as entity codes.
pub fn mermaid_label(text: &str) -> String {
    let encoded = text.chars().map(|c| {
        if c.is_ascii_alphanumeric() || " .".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
    });
    format!("\"{}\"", encoded.collect::<String>())
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_could_come_alive_become_code() {
        assert_eq!(
            prose("50 requests (1,200 in all) wait in main.(*T).Get, see @ana #1."),
            "50 requests (1,200 in all) wait in `main.(*T).Get`, see `@ana` `#1`."
        );
        assert_eq!(prose("as debug.Stack() and a`b"), "as `debug.Stack()` and `` a`b ``");
    }
}
