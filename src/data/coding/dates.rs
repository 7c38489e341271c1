//! Dates and times in their usual spellings, as numbers. jiff supplies the calendar and parses months and times.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::{self, BrokenDownTime};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: f64 = 86_400.0;
const LONGEST_DATE: usize = 64;
/// Of a month or a weekday. Parsing a shorter word would only waste time, as in a column of ids.
const SHORTEST_NAME: usize = 3;
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// The words in a date that say nothing, apart from the weekday.
const FILLERS: [&str; 13] = [
    "st", "nd", "rd", "th", "of", "at", "t", "年", "月", "日", "년", "월", "일",
];

/// The days since 1970 if `1/2/2021` has its day first, and if it has its month first. They are equal
/// for a spelling that has only one reading.
pub(crate) fn days(text: &str) -> [Option<f64>; 2] {
    let read = || {
        let parts = Parts::of(text)?;
        let seconds = parts.clock.map_or(Some(0.0), seconds)?;
        let days = |date: Date| {
            (DateTime::from(date).duration_since(EPOCH).as_secs_f64() + seconds) / SECONDS_PER_DAY
        };
        Some([true, false].map(|day_first| parts.date(day_first).map(days)))
    };
    read().unwrap_or_default()
}

/// The hours since midnight, of a time without a date.
pub(crate) fn hours(text: &str) -> Option<f64> {
    Some(seconds(text)? / 3600.0)
}

/// Whether the text seems to be a date, even if it is in another language or lacks its century.
pub(crate) fn resembles_date(text: &str) -> bool {
    Parts::of(text).is_some_and(|Parts { date, words, .. }| {
        let is_short = |word: &&&str| is_digits(word) && word.len() <= 2;
        let is_month = |word: &&str| !is_digits(word) && date_of("2000", word, "1").is_some();
        match (words.len(), words.iter().filter(is_short).count()) {
            (3, 3) => date.matches('/').count() == 2 || date.len() == 8,
            (3, 1 | 2) if words.iter().any(|it| is_recent_year(it)) => true,
            (2 | 3, 1 | 2) => words.iter().any(is_month),
            _ => false,
        }
    })
}

/// The first and the last number of a date like `21-03-15`, either of which may be the year.
pub(crate) fn possible_years(text: &str) -> Option<[u8; 2]> {
    match Parts::of(text)?.words[..] {
        [first, month, last]
            if first.len() == 2 && is_digits(month) && date_of("2000", month, last).is_some() =>
        {
            Some([first.parse().ok()?, last.parse().ok()?])
        }
        _ => None,
    }
}

/// As ISO 8601 has it, to the millisecond.
pub(crate) fn date_text(days: f64) -> Option<String> {
    let moment = after_epoch(days * SECONDS_PER_DAY)?;
    Some(match moment.time() == Time::midnight() {
        true => moment.date().to_string(),
        false => moment.to_string(),
    })
}

pub(crate) fn time_text(hours: f64) -> Option<String> {
    Some(after_epoch(hours * 3600.0)?.time().to_string())
}

fn after_epoch(seconds: f64) -> Option<DateTime> {
    EPOCH
        .checked_add(SignedDuration::from_millis((seconds * 1e3).round() as i64))
        .ok()
}

struct Parts<'a> {
    /// The text before the time of day.
    date: &'a str,
    /// Its runs of digits and of letters.
    words: Vec<&'a str>,
    clock: Option<&'a str>,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let is_digit = |it: char| it.is_ascii_digit();
        if text.len() > LONGEST_DATE || !text.contains(is_digit) {
            return None;
        }
        let hour = |colon: usize| text[..colon].trim_end_matches(is_digit).len();
        let (date, clock) = text.split_at(text.find(':').map_or(text.len(), hour));
        let mut clock = Some(clock).filter(|it| !it.is_empty());
        let mut words = Vec::new();
        let mut rest = date;
        while let Some(start) = rest.find(char::is_alphanumeric) {
            rest = &rest[start..];
            let is_number = rest.starts_with(is_digit);
            let end = rest.find(|it: char| !it.is_alphanumeric() || is_digit(it) != is_number);
            let word;
            (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
            words.extend((!FILLERS.iter().any(|it| it.eq_ignore_ascii_case(word))).then_some(word));
        }
        // C and Twitter put the year after the time.
        if let Some((time, year)) = clock.and_then(|it| it.rsplit_once(' '))
            && is_recent_year(year)
        {
            clock = Some(time);
            words.push(year);
        }
        let has_weekday = |format: &&str| strtime::parse(format, words[0]).is_ok();
        if words.len() == 4
            && words[0].len() >= SHORTEST_NAME
            && ["%A", "%a"].iter().any(has_weekday)
        {
            words.remove(0);
        }
        Some(Self { date, words, clock })
    }

    fn date(&self, day_first: bool) -> Option<Date> {
        let are_numbers = self.words.iter().all(|it| is_digits(it));
        let has = |marks: &[char]| self.date.contains(marks);
        let is_month =
            |it: &str| !are_numbers || has(&['年', '년']) || (it.len() == 2 && has(&['-', '/']));
        let is_dotted = has(&['.']) && !has(&['-', '/']);
        match self.words[..] {
            _ if are_numbers && !has(&['-', '/', '.', '年', '년']) => None,
            [year, month, day] if year.len() == 4 && is_digits(year) => date_of(year, month, day),
            [month, day, year] if !is_digits(month) => date_of(year, month, day),
            // `1.2.10` is a version.
            [day, month, year]
                if are_numbers && is_dotted && day.len() + month.len() + year.len() < 6 =>
            {
                None
            }
            [day, month, year] if day_first || is_dotted || !are_numbers => {
                date_of(year, month, day)
            }
            [month, day, year] => date_of(year, month, day),
            [year, month] | [month, year] if is_recent_year(year) && is_month(month) => {
                date_of(year, month, "1")
            }
            _ => None,
        }
    }
}

fn is_digits(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_recent_year(word: &str) -> bool {
    word.len() == 4 && matches!(word.parse(), Ok(1900..2100))
}

fn date_of(year: &str, month: &str, day: &str) -> Option<Date> {
    // The years from 30 to 49 could be births or deadlines.
    let year = match (year.len(), year.parse::<u16>().ok()?) {
        (2, year @ ..30) => 2000 + year,
        (2, year @ 50..) => 1900 + year,
        (4, year @ 1000..) => year,
        _ => return None,
    };
    let is_sept = month.eq_ignore_ascii_case("sept");
    let text = format!("{year}/{}/{day}", if is_sept { "sep" } else { month });
    let parse = |format: &str| Date::strptime(format, &text).ok();
    match is_digits(month) {
        true => parse("%Y/%m/%d"),
        false if month.len() < SHORTEST_NAME => None,
        false => parse("%Y/%B/%d").or_else(|| parse("%Y/%b/%d")),
    }
}

/// The seconds since midnight, in UTC if the clock has an offset.
fn seconds(clock: &str) -> Option<f64> {
    let minutes = clock.split_once(':')?.1.get(..2)?;
    if !is_digits(minutes) || clock.len() > LONGEST_DATE {
        return None;
    }
    let (time, length) = CLOCKS
        .iter()
        .find_map(|format| BrokenDownTime::parse_prefix(format, clock).ok())?;
    let zone = clock.get(length..)?.trim();
    let offset = zone.trim_start_matches(|it: char| it.is_ascii_uppercase());
    let parse = |format: &&str| strtime::parse(format, offset).ok()?.offset();
    let offset = match offset {
        "" if !["AM", "PM"].contains(&zone) => 0,
        _ => ["%:z", "%z", "%:::z"].iter().find_map(parse)?.seconds(),
    };
    let local = time.to_time().ok()?.duration_since(Time::midnight());
    Some(local.as_secs_f64() - f64::from(offset))
}
