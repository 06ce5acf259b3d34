//! Hides what could be private in a crash message, which is the program's own text.

use std::net::{Ipv4Addr, Ipv6Addr};

const SECRET_WORDS: [&str; 9] = ["pass", "pwd", "secret", "token", "key", "credential", "auth", "bearer", "cookie"];
const HIDDEN: &str = "[hidden]";

pub fn mask(message: &str) -> String {
    let (shown, rest) = secret_start(message).map_or((message, ""), |start| (&message[..start], HIDDEN));
    shown.split(' ').map(|word| placeholder(word).unwrap_or(word)).collect::<Vec<_>>().join(" ") + rest
}

/// Where the value after a word such as `password` starts. A value can hold spaces, so nothing after
/// that is safe.
fn secret_start(message: &str) -> Option<usize> {
    let lower = message.to_ascii_lowercase();
    let value_after = |word_end: usize| {
        let after_name =
            lower[word_end..].trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-\"'".contains(c));
        let after_gap = after_name.trim_start();
        let value = match after_gap.strip_prefix(['=', ':']).or(after_gap.strip_prefix("is ")) {
            Some(value) => value.trim_start(),
            // With no sign between them, `token in expression` is prose and `token hunter2` is not.
            None => Some(after_gap).filter(|value| {
                value.len() < after_name.len() && !is_plain_word(&message[lower.len() - value.len()..])
            })?,
        };
        (!value.is_empty()).then_some(lower.len() - value.len())
    };
    let word_ends =
        SECRET_WORDS.iter().flat_map(|word| lower.match_indices(word).map(|(start, word)| start + word.len()));
    word_ends.filter_map(value_after).min()
}

fn is_plain_word(text: &str) -> bool {
    text.split(' ')
        .next()
        .unwrap_or_default()
        .trim_end_matches([':', ',', '.'])
        .bytes()
        .all(|byte| byte.is_ascii_lowercase())
}

fn placeholder(word: &str) -> Option<&'static str> {
    let has_host =
        word.split_once('@').is_some_and(|(user, host)| !user.is_empty() && (user.contains(':') || host.contains('.')));
    let has_ipv4 = word
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .any(|part| part.trim_matches('.').parse::<Ipv4Addr>().is_ok());
    let is_ipv6 = |part: &str| {
        [part, part.strip_suffix(':').unwrap_or(part)]
            .iter()
            .any(|part| part.len() > 2 && part.parse::<Ipv6Addr>().is_ok())
    };
    let has_ipv6 = word.split(|c: char| !c.is_ascii_hexdigit() && c != ':').any(is_ipv6);
    let is_code = |run: &str| {
        (run.starts_with("0x") && run.len() >= 8) || (run.len() >= 20 && run.contains(|c: char| c.is_ascii_digit()))
    };
    if word.contains("://") {
        Some("[url]")
    } else if has_host || has_ipv4 || has_ipv6 {
        Some("[address]")
    } else {
        word.split(|c: char| !c.is_ascii_alphanumeric()).any(is_code).then_some(HIDDEN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_with_all_that_follows_it() {
        for start in [
            "password = ",
            "password is ",
            "token  ",
            "\"password\": ",
            "--password ",
            "DB_PASS=",
            "API key ",
            "Authorization: ",
        ] {
            assert_eq!(mask(&format!("bad {start}hunter2 and more")), format!("bad {start}[hidden]"));
        }
    }

    #[test]
    fn addresses_go_word_by_word() {
        assert_eq!(mask("dial postgres://db/shop or ana:pw@tcp(db) failed"), "dial [url] or [address] failed");
        assert_eq!(mask("10.1.2.3:80 [fe80::1%eth0]:80 2001:db8::1: refused"), "[address] [address] [address] refused");
    }

    #[test]
    fn ordinary_messages_are_kept() {
        for message in
            ["panic: index out of range [5] with length 3", "invalid token in expression", "password check failed"]
        {
            assert_eq!(mask(message), message);
        }
    }
}
