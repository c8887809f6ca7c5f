//! Timestamps and durations.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};
use jiff::tz::TimeZone;

use super::{Call, Library};
use crate::cel::{Result, Type, Value};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

pub(super) fn add_to(library: &mut Library) {
    let of_both = ["getHours", "getMinutes", "getSeconds", "getMilliseconds"];
    let of_dates =
        ["getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"];
    for name in of_both {
        library.method(name, &[Type::Duration], Type::Int, whole_units);
    }
    for name in of_both.into_iter().chain(of_dates) {
        library.method(name, &[Type::Timestamp], Type::Int, calendar_field);
        library.method(name, &[Type::Timestamp, Type::String], Type::Int, calendar_field);
    }
}

fn whole_units(call: &mut Call<'_>) -> Result<Value> {
    let Value::Duration(nanos) = call.args[0] else { return Err(call.no_overload()) };
    let milliseconds = match call.name {
        "getHours" => 3_600_000,
        "getMinutes" => 60_000,
        "getSeconds" => 1_000,
        _ => 1,
    };
    Ok(Value::Int(nanos / 1_000_000 / milliseconds))
}

fn calendar_field(call: &mut Call<'_>) -> Result<Value> {
    let Value::Timestamp(mut at) = call.args[0] else { return Err(call.no_overload()) };
    if call.args.len() == 2 {
        at = in_zone(at, call.text(1)?).ok_or_else(|| call.error("the time zone is unknown"))?;
    }
    Ok(Value::Int(match call.name {
        "getFullYear" => at.year().into(),
        "getMonth" => (at.month() - 1).into(),
        "getDate" => at.day().into(),
        "getDayOfMonth" => (at.day() - 1).into(),
        "getDayOfWeek" => at.weekday().to_sunday_zero_offset().into(),
        "getDayOfYear" => (at.day_of_year() - 1).into(),
        "getHours" => at.hour().into(),
        "getMinutes" => at.minute().into(),
        "getSeconds" => at.second().into(),
        _ => at.millisecond().into(),
    }))
}

fn in_zone(utc: DateTime, zone: &str) -> Option<DateTime> {
    if zone.contains(':') {
        return utc.checked_add(parse_offset(zone)?).ok();
    }
    let zone = if zone.is_empty() { TimeZone::UTC } else { TimeZone::get(zone).ok()? };
    Some(zone.to_datetime(TimeZone::UTC.to_timestamp(utc).ok()?))
}

fn parse_offset(text: &str) -> Option<SignedDuration> {
    let (hours, minutes) = text.strip_prefix(['+', '-']).unwrap_or(text).split_once(':')?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let offset = SignedDuration::from_mins(i64::from(hours) * 60 + i64::from(minutes));
    (hours < 24 && minutes < 60).then_some(if text.starts_with('-') { -offset } else { offset })
}

/// `None` outside the years 1 to 9999.
pub(super) fn shifted(at: DateTime, by: SignedDuration) -> Option<DateTime> {
    at.checked_add(by).ok().filter(|at| at.year() >= 1)
}

pub(super) fn from_unix_seconds(seconds: i64) -> Option<DateTime> {
    shifted(EPOCH, SignedDuration::from_secs(seconds))
}

pub(super) fn unix_seconds(at: DateTime) -> i64 {
    at.duration_since(EPOCH).as_nanos().div_euclid(1_000_000_000) as i64
}

/// Midnight of a date such as `2025-03-01`.
pub(in crate::cel) fn parse_date(text: &str) -> Option<DateTime> {
    let date: Date = has_shape(text, "0000-00-00").then(|| text.parse().ok())??;
    Some(date.into())
}

/// An RFC 3339 timestamp, in UTC.
pub(in crate::cel) fn parse_timestamp(text: &str) -> Option<DateTime> {
    let (date, rest) = text.split_once('T')?;
    let (time, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let (clock, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let offset = match zone {
        "Z" => SignedDuration::ZERO,
        _ => parse_offset(zone).filter(|_| has_shape(&zone[1..], "00:00"))?,
    };
    let is_digits = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
    if !has_shape(clock, "00:00:00") || clock.ends_with("60") || !is_digits {
        return None;
    }
    let time: Time = format!("{clock}.{fraction:.9}").parse().ok()?;
    shifted(parse_date(date)?.date().to_datetime(time), -offset)
}

/// Whether `text` is `shape` with any digit for each of its zeros.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}
