//! Reads a command's standard error, and makes it fit to show: short, inert, and without the command's own secrets.

use crate::words::printable;

const LINES: usize = 5;
const LINE_CHARS: usize = 300;
/// How kubectl, curl, wget, ssh, docker and sudo say that rights are lacking. A bare "unauthorized" or "forbidden" is
/// also in ssh banners.
const DENIALS: [&str; 11] = [
    "(unauthorized)",
    "(forbidden)",
    "must be logged in",
    "getting credentials",
    "error: 401",
    "error: 403",
    "401 unauthorized",
    "403 forbidden",
    "authentication failed",
    "permission denied",
    "password is required",
];
/// How the same tools say that nothing answered.
const SILENCES: [&str; 5] = ["connection refused", "failed to connect", "connection reset", "empty reply", "timed out"];
/// The fixed parts of the usual addresses. A word of theirs is still masked if the command has it anywhere else.
const PUBLIC: [&str; 7] =
    ["127.0.0.1", "/api/v1/", "/namespaces/", "/nodes/", "/pods/", "/proxy/", "/debug/pprof/goroutine"];

/// Whether the command failed for lack of rights. A denial that was only a warning, or after which the command went on
/// to find the program down, is not why it failed.
pub fn is_denial(said: &str) -> bool {
    let said = said.to_lowercase();
    let has_any = |line: &str, phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
    let errors = said.lines().rev().filter(|line| !line.contains("warning"));
    errors.take_while(|line| !has_any(line, &SILENCES)).any(|line| has_any(line, &DENIALS))
}

/// The last lines of `said`, indented. Tools repeat their arguments when they fail, so those are masked.
pub fn quote(said: &str, command: &str) -> String {
    let secrets = secrets(command);
    let mut lines: Vec<_> = said.lines().rev().filter(|line| !line.trim().is_empty()).take(LINES).collect();
    lines.reverse();
    let quote_line = |line: &str| {
        let masked = line.split_inclusive(is_separator).flat_map(|piece| {
            let token = piece.trim_end_matches(is_separator);
            [if secrets.iter().any(|secret| secret == token) { "***" } else { token }, &piece[token.len()..]]
        });
        format!("  {}", printable(&masked.flat_map(str::chars).take(LINE_CHARS).collect::<String>()))
    };
    lines.into_iter().map(quote_line).collect::<Vec<_>>().join("\n")
}

/// The letters and digits of every word that could be a credential. A plain lower-case word counts only after a
/// flag, a header's name or `Bearer`.
fn secrets(command: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    let mut is_value = false;
    for word in command.split_whitespace().map(|word| word.trim_matches(['\'', '"', ';'])) {
        let is_plain = word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        if is_value || !is_plain {
            let private = PUBLIC.iter().fold(word.to_owned(), |word, part| word.replace(part, "/"));
            // A lone character is no secret, and is likely to be a line number or an exit code.
            secrets.extend(private.split(is_separator).filter(|token| token.len() > 1).map(str::to_owned));
        }
        is_value = word.starts_with('-') || word.ends_with(':') || word.eq_ignore_ascii_case("bearer");
    }
    secrets
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_what_the_command_was_given() {
        let command = "fetch --password swordfish -H 'Authorization: Bearer abc' http://me:pw@box/?key=k3y";
        let said = "fetch: swordfish and abc were denied for http://me:pw@box/?key=k3y";
        assert_eq!(quote(said, command), "  fetch: *** and *** were denied for ***://***:***@***/?***=***");
    }

    #[test]
    fn shows_the_fixed_parts_of_an_address_unless_a_secret_has_them() {
        let command = "kubectl get --raw /api/v1/namespaces/shop/pods/web/proxy/debug/pprof/goroutine";
        let said = "cannot get pods/proxy in shop";
        assert_eq!(quote(said, command), "  cannot get pods/proxy in ***");
        assert_eq!(quote(said, &format!("{command} --token=my-proxy")), "  cannot get pods/*** in ***");
    }

    #[test]
    fn keeps_the_last_lines_as_inert_text() {
        assert_eq!(quote("1\n2\n3\n4\n\n5\n\x1b[2Jgone\u{9b}\n", ""), "  2\n  3\n  4\n  5\n  \\u{1b}[2Jgone\\u{9b}");
    }
}
