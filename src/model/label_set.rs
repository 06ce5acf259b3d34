//! Takes apart a set of profiler labels: `{"route":"/get", "tenant":"acme"}` or `{tenant: acme}`.

use std::str::Chars;

/// The set's keys and values, without quotes and escapes.
pub fn pairs(set: &str) -> impl Iterator<Item = (String, String)> {
    let mut rest = set.trim_start_matches('{');
    std::iter::from_fn(move || {
        let (key, after) = text(rest, &[':']);
        let (value, after) = text(after.strip_prefix(':')?, &[',', '}']);
        rest = after.strip_prefix(',').unwrap_or_default();
        Some((key, value))
    })
}

/// A quoted text, or a bare one up to one of `ends`, and what follows it.
fn text<'a>(input: &'a str, ends: &[char]) -> (String, &'a str) {
    let input = input.trim_start();
    let Some(quoted) = input.strip_prefix('"') else {
        let (bare, rest) = input.split_at(input.find(ends).unwrap_or(input.len()));
        return (bare.to_owned(), rest);
    };
    let (mut text, mut chars) = (String::new(), quoted.chars());
    while let Some(next) = chars.next().filter(|&next| next != '"') {
        text.push(if next == '\\' { escaped(&mut chars).unwrap_or(char::REPLACEMENT_CHARACTER) } else { next });
    }
    (text, chars.as_str())
}

/// The character that Go's `strconv.Quote` writes in this way after a backslash.
fn escaped(chars: &mut Chars) -> Option<char> {
    let digits = match chars.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        letter => {
            let control = "abfnrtv".find(letter).and_then(|index| "\x07\x08\x0c\n\r\t\x0b".chars().nth(index));
            return control.or(Some(letter));
        }
    };
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_quoted_and_bare_labels() {
        for set in [r#"{"a":"x, \"y\": }\u00e9\n", "b":"2"}"#, r#"{a: "x, \"y\": }é\n", b: 2}"#] {
            let pairs: Vec<_> = super::pairs(set).collect();
            assert_eq!(pairs, [("a".into(), "x, \"y\": }é\n".into()), ("b".into(), "2".into())]);
        }
    }
}
