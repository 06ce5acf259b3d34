//! The one grammar of the lines that Go prints in a dump.
//!
//! Each parser starts where its piece starts and leaves what follows, so the same ones serve clean
//! lines and pieces found in the middle of a log record.

pub mod delve;
pub mod edited;
pub mod ginkgo;
pub mod go_deadlock;
pub mod goleak;
mod piece;

use std::time::Duration;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::{char, digit1, hex_digit1, space0, space1, u32, u64};
use nom::combinator::{cond, eof, fail, not, opt, recognize, value, verify};
use nom::multi::many1_count;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::model::Tool;
pub use piece::{Certainty, Header, Listed, Location, Marker, Piece, TrailerLine};

pub type Parsed<'a, T = Piece<'a>> = IResult<&'a [u8], T, ()>;

pub const HEADER: &str = "goroutine ";
pub const CREATED_BY: &str = "created by ";
pub const ELIDED: &str = " frames elided...";

/// No name, path or argument list is longer. It keeps the search of a huge line linear.
pub const LONGEST_PART: usize = 1024;
/// Far more than a program has use for. It keeps the search for a closing brace linear.
const LONGEST_LABEL_SET: usize = 64 << 10;

/// The profiles whose debug=1 records look like those of goroutines.
pub const OTHER_PROFILES: [(&str, &str); 4] = [
    ("heap profile: ", "heap"),
    ("threadcreate profile: ", "threadcreate"),
    ("--- mutex:", "mutex"),
    ("--- contention:", "block"),
];

/// ```text
/// goroutine 7 gp=0xc000007a40 m=nil [chan receive (nil chan), 12 minutes, locked to thread]:
/// goroutine 67 [select labels:{"tenant": "odd]: \"x\", 5 minutes"}]:
/// goroutine 60 [select] {route: "GET /items/{id}"}:
/// ```
/// Ginkgo leaves out the colon.
pub fn header(input: &[u8]) -> Parsed<'_> {
    let (input, id) =
        terminated(u64, space1).parse(input.strip_prefix(HEADER.as_bytes()).ok_or(nom::Err::Error(()))?)?;
    let (input, _) = if input.starts_with(b"gp=") { take_near(input, b'[', b'[')? } else { (input, input) };
    let (after, inside) = preceded(char('['), |input| take_near(input, b']', b'{')).parse(input)?;
    let (rest, header) = match (after, inside.strip_suffix(b" labels:")) {
        ([b']', b':', rest @ ..], None) => (rest, Header::new(id, inside, None)),
        ([b']', rest @ ..], _) if matches!(space0(rest)?, ([] | [b'"', ..], _)) => {
            (rest, Header { tool: Some(Tool::Ginkgo), ..Header::new(id, inside, None) })
        }
        (_, status) => {
            let (rest, labels) = preceded(cond(status.is_none(), (char(']'), space1)), label_set).parse(after)?;
            let (rest, (bracket, colon)) = (opt(char(']')), opt(char(':'))).parse(rest)?;
            let tool = bracket.filter(|_| colon.is_none()).map(|_| Tool::Ginkgo);
            (rest, Header { tool, ..Header::new(id, status.unwrap_or(inside), Some(labels)) })
        }
    };
    Ok((rest, Piece::Header(header)))
}

/// Takes up to the first of two bytes, which must come soon.
fn take_near(input: &[u8], one: u8, other: u8) -> Parsed<'_, &[u8]> {
    match memchr::memchr2(one, other, &input[..input.len().min(200)]) {
        Some(end @ 1..) => Ok((&input[end..], &input[..end])),
        _ => fail().parse(input),
    }
}

/// Takes up to `end`, which must come soon, and drops that.
pub fn take_through<'a>(input: &'a [u8], end: &str) -> Parsed<'a, &'a [u8]> {
    match memchr::memmem::find(&input[..input.len().min(LONGEST_PART)], end.as_bytes()) {
        Some(at) => Ok((&input[at + end.len()..], &input[..at])),
        None => fail().parse(input),
    }
}

/// Braces around quoted values. Without a closing brace it runs to the end, because undoing a log's
/// escapes can break a label value across lines.
fn label_set(input: &[u8]) -> Parsed<'_, &[u8]> {
    char('{').parse(input)?;
    let (mut quoted, mut escaped) = (false, false);
    let end = input.iter().take(LONGEST_LABEL_SET).position(|&byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        byte == b'}' && !quoted
    });
    let (labels, rest) = input.split_at(end.map_or(input.len().min(LONGEST_PART), |end| end + 1));
    Ok((rest, labels))
}

/// `(0x28f064cbc2c0?, {0x786f29, 0x4}, _, ...)`
pub fn arguments(input: &[u8]) -> Parsed<'_, &[u8]> {
    delimited(char('('), verify(take_while(is_argument_byte), starts_like_arguments), char(')')).parse(input)
}

/// Whether [`arguments`] would take this between its brackets.
pub fn are_arguments(list: &[u8]) -> bool {
    // With no early exit, the compiler checks many bytes at a time.
    starts_like_arguments(list) && list.iter().fold(true, |all, &byte| all & is_argument_byte(byte))
}

fn is_argument_byte(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'x' | b',' | b' ' | b'{' | b'}' | b'?' | b'.' | b'_')
}

pub fn starts_like_arguments(list: &[u8]) -> bool {
    matches!(list, [] | [b'0', b'x', ..] | [b'{' | b'.' | b'_', ..])
}

/// The function and the arguments of a line that is shaped like a call. Neither is checked.
#[inline]
pub fn split_call(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let call = line.strip_suffix(b")")?;
    let open = memchr::memrchr(b'(', call)?;
    Some((&call[..open], &call[open + 1..]))
}

/// The name in a line that is shaped like a creator's, and what follows the name. Neither is checked.
#[inline]
pub fn split_creator(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let creator = line.strip_prefix(CREATED_BY.as_bytes())?;
    Some(creator.split_at(memchr::memchr(b' ', creator).unwrap_or(creator.len())))
}

/// `10m0s`, `2.297s` or `300ms`
pub fn duration(input: &[u8]) -> Parsed<'_, Duration> {
    let parse = |text| str::from_utf8(text).ok()?.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    take_while1(|byte: u8| byte.is_ascii_digit() || b".hms".contains(&byte)).map_opt(parse).parse(input)
}

/// The first argument, unless it is marked `?` as a stale value.
#[inline]
pub fn first_argument(arguments: &[u8]) -> Option<u64> {
    address(arguments).ok().filter(|(rest, _)| !rest.starts_with(b"?")).map(|(_, value)| value)
}

/// `created by main.acceptLoop in goroutine 31`
pub fn creator(input: &[u8]) -> Parsed<'_> {
    (preceded(tag(CREATED_BY), function_name), parent)
        .map(|(function, parent)| Piece::Creator { function, parent, is_bare: false })
        .parse(input)
}

/// What follows a creator's name since Go 1.21. Zero when it is not there.
pub fn parent(input: &[u8]) -> Parsed<'_, u64> {
    Ok(match input.strip_prefix(b" in goroutine ").and_then(|digits| u64::<_, ()>(digits).ok()) {
        // A log line has landed after the id, and its date has run into it.
        Some((rest @ [b'/' | b'-' | b':', b'0'..=b'9', ..], _)) => (rest, 0),
        found => found.unwrap_or((input, 0)),
    })
}

/// The end of a creator's line, where that was wrapped on to a row of its own.
pub fn wrapped_parent(input: &[u8]) -> Parsed<'_> {
    preceded(tag("in goroutine "), u64).map(|parent| Piece::Marker(Marker::Parent(parent))).parse(input)
}

pub fn function_name(input: &[u8]) -> Parsed<'_, &[u8]> {
    verify(take_while1(is_name_byte), is_function_name).parse(input)
}

pub fn is_name_byte(byte: u8) -> bool {
    is_symbol_byte(byte) || matches!(byte, b'(' | b')' | b'[' | b']')
}

pub fn is_function_name(name: &[u8]) -> bool {
    name == b"panic" || (name.len() <= LONGEST_PART && name.contains(&b'.') && !name.ends_with(b"."))
}

/// Whether a byte can be in a function's name, apart from the brackets of `(*T)` and `[...]`.
pub fn is_symbol_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut index) = ([true; 256], 0u8);
        while index.is_ascii() {
            table[index as usize] =
                index.is_ascii_alphanumeric() || matches!(index, b'_' | b'.' | b'/' | b'-' | b'~' | b'%' | b'*');
            index += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// `C:/my app (old)/main.go:79 +0x59 fp=0xc0017e4d00 sp=0xc0017e4cd0 pc=0x102e132`
pub fn location(input: &[u8]) -> Parsed<'_, Location<'_>> {
    let within = &input[..input.len().min(LONGEST_PART)];
    let is_line_next = |&colon: &usize| input.get(colon + 1).is_some_and(u8::is_ascii_digit);
    let Some(colon) = memchr::memchr_iter(b':', within).find(is_line_next) else { return fail().parse(input) };
    let offset = opt((space1, tag("+0x"), hex_digit1));
    let (rest, (line, offset)) = (u32, offset).parse(&input[colon + 1..])?;
    let text = &input[..input.len() - rest.len()];
    let (rest, registers) = opt(many1_count((alt((tag(" fp="), tag(" sp="), tag(" pc="))), address))).parse(rest)?;
    Ok((rest, Location { text, file: &input[..colon], line, has_offset: offset.is_some() || registers.is_some() }))
}

/// `...72 frames elided...`, or `...additional frames elided...`
pub fn elision(input: &[u8]) -> Parsed<'_> {
    delimited(tag("..."), alt((u32.map(Some), value(None, tag("additional")))), tag(ELIDED))
        .map(|count| Piece::Marker(Marker::Elided(count)))
        .parse(input)
}

/// `goroutine profile: total 64`
pub fn profile_header(input: &[u8]) -> Parsed<'_> {
    (preceded(tag("goroutine"), opt(tag("leak"))), preceded(tag(" profile: total "), u64))
        .map(|(leak, total)| Piece::Marker(Marker::Profile { total, only_leaked: leak.is_some() }))
        .parse(input)
}

/// `2 @ 0x488bae 0x41896e 0x4907a1`
pub fn record(input: &[u8]) -> Parsed<'_> {
    // With the line breaks and `#` gone, the address of the first frame follows like one more PC.
    let pc = (char(' '), not(record_frame), address);
    (terminated(u32, tag(" @")), recognize(many1_count(pc)))
        .map(|(count, pcs)| Piece::Record { count: count.into(), pcs })
        .parse(input)
}

pub fn pcs(text: &[u8]) -> impl Iterator<Item = u64> {
    text.split(|&byte| byte == b' ').filter_map(|pc| address(pc).ok()).map(|(_, pc)| pc)
}

/// `labels: {"route":"GET /items/{id}", "tenant":"acme"}`
pub fn labels(input: &[u8]) -> Parsed<'_> {
    preceded(tag("labels: "), label_set).map(Piece::Labels).parse(input)
}

/// `0x68a218 main.tenantJob.func1+0x18 /home/dev/app/labels.go:13`
pub fn record_frame(input: &[u8]) -> Parsed<'_> {
    (terminated(address, space1), terminated(function_name, (tag("+0x"), hex_digit1, space1)), location)
        .map(|(address, function, location)| Piece::RecordFrame { address, function, location })
        .parse(input)
}

/// `SIGQUIT: quit`, or `SIGSEGV: segmentation violation` for a fault outside Go code.
pub fn signal(input: &[u8]) -> Parsed<'_> {
    let request = value(Piece::Marker(Marker::Signal), alt((tag("SIGQUIT: quit"), tag("SIGABRT: abort"))));
    let faults = alt((tag("SEGV"), tag("BUS"), tag("ILL"), tag("FPE"), tag("TRAP"), tag("SYS")));
    let description = take_while1(|byte: u8| byte.is_ascii_lowercase() || b" -".contains(&byte));
    alt((request, recognize((tag("SIG"), faults, tag(": "), description)).map(Piece::Crash))).parse(input)
}

/// `F0218 14:52:57.366704 1 election.go:209] `, after which glog and klog print a fatal message.
pub fn fatal_log_prefix(input: &[u8]) -> Parsed<'_, ()> {
    let word = || (take_till(|byte| byte == b' '), space0);
    value((), (char('F'), digit1, space1, word(), digit1, space1, eof)).parse(input)
}

#[inline]
pub fn address(input: &[u8]) -> Parsed<'_, u64> {
    // One pass by table: this runs for most goroutines, and random digits defeat branch prediction.
    const NOT_HEX: u8 = 16;
    const NIBBLES: [u8; 256] = {
        let (mut table, mut nibble) = ([NOT_HEX; 256], 0);
        while nibble < NOT_HEX {
            table[b"0123456789abcdef"[nibble as usize] as usize] = nibble;
            nibble += 1;
        }
        table
    };
    let [b'0', b'x', digits @ ..] = input else { return fail().parse(input) };
    let nibbles = digits.iter().map(|&digit| NIBBLES[usize::from(digit)]).take_while(|&nibble| nibble != NOT_HEX);
    match nibbles.fold((0, 0), |(length, sum), nibble| (length + 1, sum << 4 | u64::from(nibble))) {
        (0, _) => fail().parse(input),
        (length, value) => Ok((&digits[length..], value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header_of(line: &str) -> Header<'_> {
        match header(line.as_bytes()) {
            Ok(([], Piece::Header(header))) => header,
            other => panic!("{line}: {other:?}"),
        }
    }

    #[test]
    fn reads_every_part_of_a_header() {
        let header = header_of("goroutine 7 gp=0xc0 m=nil [chan receive (nil chan), 12 minutes, locked to thread]:");
        assert_eq!((header.id, header.minutes, header.locked_to_thread), (7, 12, true));
        assert_eq!(header.state, b"chan receive (nil chan)");
    }

    #[test]
    fn label_values_are_not_header_fields() {
        for line in [
            r#"goroutine 67 [select labels:{"tenant": "odd]: \"x\", 5 minutes\n}"}]:"#,
            r#"goroutine 67 [select] {route: "GET /items/{id}, 5 minutes", tenant: acme}:"#,
        ] {
            let header = header_of(line);
            assert_eq!((header.state, header.minutes), (&b"select"[..], 0));
            assert!(header.labels.is_some());
        }
    }

    #[test]
    fn only_ginkgo_ends_a_labelled_header_in_a_bracket() {
        for (ending, tool) in
            [(r#" labels:{"a": "b"}]"#, Some(Tool::Ginkgo)), ("] {a: b}]", Some(Tool::Ginkgo)), ("] {a: b}:", None)]
        {
            assert_eq!(header_of(&format!("goroutine 7 [select{ending}")).tool, tool);
        }
    }

    #[test]
    fn a_path_may_hold_a_drive_and_spaces() {
        let (rest, found) = location(b"C:/my app (old)/main.go:79 +0x59 fp=0xc0 sp=0xb0 pc=0x10").unwrap();
        assert_eq!((rest, found.file, found.line), (&b""[..], &b"C:/my app (old)/main.go"[..], 79));
    }

    #[test]
    fn a_stale_argument_is_not_trusted() {
        assert_eq!(first_argument(b"0xc000a8, 0x1?"), Some(0xc000a8));
        assert_eq!(first_argument(b"0xc000a8?"), None);
        assert_eq!(first_argument(b"{0xc000a8, 0x4}"), None);
    }
}
