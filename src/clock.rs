//! Reads times as people and loggers write them. Only the gaps between dumps matter, so a time
//! without a zone is taken as UTC.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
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

pub const DAY_SECONDS: u32 = 24 * 3600;
/// The day of the month stands at most this far before the time, as in `Nov 13, 2026 @ 10:15:07`.
const DATE_BYTES: usize = "13, 2026 @ ".len();
/// Time zones differ by whole quarters of an hour.
const ZONE_STEP_SECONDS: i64 = 15 * 60;
/// syslog stamps a line this soon after the program's own logger did.
const RELAY_SECONDS: i64 = 2;

type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// The time of a log record: the first full time in it, unless the record opens with another time that has no year.
pub fn of_record(text: &str) -> Option<Timestamp> {
    let is_word_start = |&(at, c): &(usize, char)| {
        c.is_ascii_alphanumeric() && !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    let (at, (_, time)) =
        text.char_indices().filter(is_word_start).find_map(|(at, _)| Some((at, at_start(&text[at..])?)))?;
    let is_same_moment = |(_, header): (usize, TimeOfDay)| {
        (i64::from(header.seconds) - time.as_second()).rem_euclid(ZONE_STEP_SECONDS) <= RELAY_SECONDS
    };
    time_of_day(&text.as_bytes()[..at]).is_none_or(is_same_moment).then_some(time)
}

/// A time at the start of `text`, and what follows it.
pub fn at_start(text: &str) -> Option<(&str, Timestamp)> {
    alt((date_and_time, date_command, unix_time)).parse(text).ok()
}

/// The time in a log record's header, in whatever way the date is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeOfDay {
    /// Since midnight. AM and PM are not read.
    pub seconds: u32,
    /// The digits of the date, which tell only whether two times are of one day.
    pub day: u32,
}

/// The first time of day in a line, `10:15:07` or a Unix time, and where it starts.
pub fn time_of_day(line: &[u8]) -> Option<(usize, TimeOfDay)> {
    let read = |at: usize, run: &[u8]| {
        let run = str::from_utf8(run).ok()?.trim_matches(':');
        let field = || preceded(tag(":"), number::<u32>(2, 2));
        if let Ok((_, (hour, minute, second))) = all_consuming((number::<u32>(1, 2), field(), field())).parse(run) {
            let date = line[..at].iter().rev().take(DATE_BYTES).take_while(|&&byte| byte != b'"');
            let digits = date.filter_map(|&byte| char::from(byte).to_digit(10));
            let day = digits.fold(0u32, |day, digit| day.wrapping_mul(11).wrapping_add(digit + 1));
            return Some(TimeOfDay { seconds: hour * 3600 + minute * 60 + second, day });
        }
        let seconds = unix_time(run).ok()?.1.as_second() as u32;
        Some(TimeOfDay { seconds: seconds % DAY_SECONDS, day: seconds / DAY_SECONDS })
    };
    let mut end = 0;
    line.split(|&byte| !byte.is_ascii_digit() && byte != b':').find_map(|run| {
        let at = end;
        end += run.len() + 1;
        (run.len() >= "0:00:00".len()).then(|| Some((at, read(at, run)?))).flatten()
    })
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
    let time = (hour, field(), opt(field()), terminated(opt(milliseconds), opt(one_of("zZ"))), opt(half_of_day));
    map_opt((date, time, opt(offset)), |((year, month, day), (hour, minute, second, milliseconds, half), offset)| {
        let hour = half.map_or(hour, |half| hour % 12 + half);
        let time =
            DateTime::new(year, month, day, hour, minute, second.unwrap_or(0), milliseconds.unwrap_or(0) * 1_000_000);
        offset.unwrap_or(Offset::UTC).to_timestamp(time.ok()?).ok()
    })
    .parse(text)
}

/// The seconds since midnight in `11am` or `1.02.05 PM` at the start of `text`, and what follows that.
pub fn twelve_hour_time(text: &str) -> Option<(&str, u32)> {
    let field = || opt(preceded(one_of("-_.:"), number::<u32>(2, 2))).map(Option::unwrap_or_default);
    let hour = verify(number::<u32>(1, 2), |&hour| hour <= 12);
    let (rest, (hour, minute, second, half)) = (hour, field(), field(), half_of_day).parse(text).ok()?;
    Some((rest, (hour % 12 + half as u32) * 3600 + minute * 60 + second))
}

/// The hour at which AM or PM begins. A name may go on with a word such as `amd64`.
fn half_of_day(text: &str) -> Parsed<'_, i8> {
    let am_or_pm = alt((value(0, tag_no_case("am")), value(12, tag_no_case("pm"))));
    delimited(opt(one_of(" _-\u{202f}")), am_or_pm, not(satisfy(|c| c.is_ascii_alphabetic()))).parse(text)
}

/// `+0100`, `-07:00`. In a name, `-1000` is more likely a count.
fn offset(text: &str) -> Parsed<'_, Offset> {
    let fields = (preceded(opt(tag(" ")), one_of("+-")), number::<i32>(2, 2), opt(tag(":")), number::<i32>(2, 2));
    map_opt(terminated(fields, not(satisfy(|c| c.is_ascii_digit()))), |(sign, hours, colon, minutes)| {
        let is_zone = hours <= 14 && matches!(minutes, 0 | 30 | 45) && (sign == '+' || colon.is_some() || hours < 10);
        let seconds = (hours * 3600 + minutes * 60) * if sign == '+' { 1 } else { -1 };
        Offset::from_seconds(seconds).ok().filter(|_| is_zone)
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
        Offset::UTC.to_timestamp(DateTime::new(year, month, day, hour, minute, second, 0).ok()?).ok()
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
            "2026-11-03T11:15:07+01:00",
            "2026-11-03 03:15:07.000 -0700 MST",
            "dump-20261103T154507+0530.txt",
            "dump-20261103-101507-1000.txt",
            "Nov  3 11:15:08 host app[8]: 2026/11/03 10:15:07",
        ] {
            assert_eq!(of_record(text).map(|time| time.to_string()).as_deref(), Some("2026-11-03T10:15:07Z"), "{text}");
        }
    }

    #[test]
    fn a_word_after_the_time_is_not_am_or_pm() {
        let hour = |text| of_record(text).unwrap().strftime("%H").to_string();
        let names = ["20261103-120001-amd64.txt", "20261103-101507_pmm.txt", "2026-11-03 10.15.07 PM.txt"];
        assert_eq!(names.map(hour), ["12", "10", "22"]);
    }

    #[test]
    fn a_time_that_a_message_quotes_is_not_the_records() {
        assert_eq!(of_record("Nov  3 10:15:07 host app[8]: last sync 2026-11-01T08:00:00Z"), None);
    }

    #[test]
    fn other_numbers_are_no_times() {
        assert_eq!(of_record("dump 2026-13-45 10:15, pid 123456789012"), None);
    }
}
