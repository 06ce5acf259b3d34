//! Reads times as people and loggers write them. Only the gaps between dumps matter, so a time
//! without a zone is taken as UTC.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_while, take_while_m_n};
use nom::character::complete::{one_of, satisfy};
use nom::combinator::{all_consuming, map_opt, map_res, not, opt, value, verify};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// The first time in `text`.
pub fn find(text: &str) -> Option<Timestamp> {
    let is_word_start = |&(at, c): &(usize, char)| {
        c.is_ascii_alphanumeric() && !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    text.char_indices().filter(is_word_start).find_map(|(at, _)| at_start(&text[at..])).map(|(_, time)| time)
}

/// A time at the start of `text`, and what follows it.
pub fn at_start(text: &str) -> Option<(&str, Timestamp)> {
    alt((date_and_time, date_command, unix_time)).parse(text).ok()
}

/// The last time of day in `text`, in seconds, whatever date goes with it: `10:15:07`, or a Unix time.
#[inline]
pub fn last_time_of_day(text: &[u8]) -> Option<u32> {
    let seconds = |run: &str| {
        let run = run.trim_matches(':');
        let field = || preceded(tag(":"), number::<u32>(2, 2));
        match all_consuming((number::<u32>(1, 2), field(), field())).parse(run) {
            Ok((_, (hour, minute, second))) => Some(hour * 3600 + minute * 60 + second),
            Err(_) => unix_time(run).ok().map(|(_, time)| (time.as_second() % (24 * 3600)) as u32),
        }
    };
    let runs = text.rsplit(|&byte| !byte.is_ascii_digit() && byte != b':');
    runs.filter(|run| run.len() >= "0:00:00".len()).find_map(|run| seconds(str::from_utf8(run).ok()?))
}

/// Whether a word is a month's name, or the first three letters of one.
pub fn is_month(word: &str) -> bool {
    month_number(word).is_some()
}

/// `2026-11-03T10:15:07.104Z`, `20261103-101507`, `Nov 3, 2026 @ 10:15:07`, `03-Nov-2026_10.15`
fn date_and_time(text: &str) -> Parsed<'_, Timestamp> {
    let date = alt((
        (year(), after_gap(alt((number(2, 2), month()))), after_gap(number(2, 2))),
        (month(), after_gap(number(1, 2)), after_gap(year())).map(|(month, day, year)| (year, month, day)),
        (number(1, 2), after_gap(month()), after_gap(year())).map(|(day, month, year)| (year, month, day)),
    ));
    let field = || preceded(opt(one_of("-_.:")), number::<i8>(2, 2));
    let milliseconds =
        preceded(one_of(".,"), terminated(number::<i32>(3, 3), take_while(|c: char| c.is_ascii_digit())));
    let hour = preceded(opt(tag(" at")), after_gap(number::<i8>(1, 2)));
    let am_or_pm = alt((value(0, tag_no_case("am")), value(12, tag_no_case("pm"))));
    // A name may go on with a word such as `amd64`.
    let half = delimited(opt(one_of(" _-\u{202f}")), am_or_pm, not(satisfy(|c| c.is_ascii_alphabetic())));
    let time = (hour, field(), opt(field()), terminated(opt(milliseconds), opt(one_of("zZ"))), opt(half));
    map_opt((date, time), |((year, month, day), (hour, minute, second, milliseconds, half))| {
        let hour = half.map_or(hour, |half| hour % 12 + half);
        let time =
            DateTime::new(year, month, day, hour, minute, second.unwrap_or(0), milliseconds.unwrap_or(0) * 1_000_000);
        TimeZone::UTC.to_timestamp(time.ok()?).ok()
    })
    .parse(text)
}

/// `Tue Nov  3 10:15:07 UTC 2026`, as `date` prints it.
fn date_command(text: &str) -> Parsed<'_, Timestamp> {
    let letters = |least, most| take_while_m_n(least, most, |c: char| c.is_ascii_alphabetic());
    let gap = || take_while_m_n(1, 2, |c| " _-".contains(c));
    let field = || preceded(one_of("-_.:"), number::<i8>(2, 2));
    let day = (preceded((letters(3, 3), gap()), month()), preceded(gap(), number(1, 2)));
    let time = (preceded(gap(), number(2, 2)), field(), field());
    let year = preceded((gap(), opt((letters(3, 5), gap()))), year());
    map_opt((day, time, year), |((month, day), (hour, minute, second), year)| {
        TimeZone::UTC.to_timestamp(DateTime::new(year, month, day, hour, minute, second, 0).ok()?).ok()
    })
    .parse(text)
}

/// In seconds, milliseconds, microseconds or nanoseconds.
fn unix_time(text: &str) -> Parsed<'_, Timestamp> {
    let digits = terminated(take_while_m_n(10, 19, |c: char| c.is_ascii_digit()), not(satisfy(|c| c.is_ascii_digit())));
    map_opt(digits, |digits: &str| {
        let is_recent = digits.len() % 3 == 1 && matches!(digits.as_bytes(), [b'1', b'4'..=b'9', ..]);
        let number = digits.parse::<i128>().ok().filter(|_| is_recent)?;
        Timestamp::from_nanosecond(number * 10i128.pow(19 - digits.len() as u32)).ok()
    })
    .parse(text)
}

fn year<'a>() -> impl Parser<&'a str, Output = i16, Error = ()> {
    verify(number(4, 4), |year| (2009..2200).contains(year))
}

fn month<'a>() -> impl Parser<&'a str, Output = i8, Error = ()> {
    map_opt(take_while_m_n(3, 9, |c: char| c.is_ascii_alphabetic()), month_number)
}

fn number<'a, T: std::str::FromStr>(least: usize, most: usize) -> impl Parser<&'a str, Output = T, Error = ()> {
    map_res(take_while_m_n(least, most, |c: char| c.is_ascii_digit()), str::parse)
}

fn after_gap<'a, T>(
    parser: impl Parser<&'a str, Output = T, Error = ()>,
) -> impl Parser<&'a str, Output = T, Error = ()> {
    preceded(take_while_m_n(0, 3, |c| "-_./,:@ tT".contains(c)), parser)
}

fn month_number(word: &str) -> Option<i8> {
    let is_named = |month: &&str| word.eq_ignore_ascii_case(month) || word.eq_ignore_ascii_case(&month[..3]);
    MONTHS.iter().zip(1..).find(|(month, _)| is_named(month)).map(|(_, number)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_in_many_spellings() {
        for text in [
            "at 2026-11-03T10:15:07Z",
            "x_20261103-101507.txt",
            "\"Nov 3, 2026 @ 10:15:07\"",
            "03-Nov-2026_10.15.07",
            "dump-Tue Nov  3 10:15:07 UTC 2026.txt",
            "ts=1793700907000",
        ] {
            assert_eq!(find(text).map(|time| time.to_string()).as_deref(), Some("2026-11-03T10:15:07Z"), "{text}");
        }
    }

    #[test]
    fn a_word_after_the_time_is_not_am_or_pm() {
        let hour = |text| find(text).unwrap().strftime("%H").to_string();
        let names = ["20261103-120001-amd64.txt", "20261103-101507_pmm.txt", "2026-11-03 10.15.07 PM.txt"];
        assert_eq!(names.map(hour), ["12", "10", "22"]);
    }

    #[test]
    fn other_numbers_are_no_times() {
        assert_eq!(find("dump 2026-13-45 10:15, pid 123456789012"), None);
    }
}
