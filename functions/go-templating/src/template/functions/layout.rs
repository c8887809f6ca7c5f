//! Go's time layouts, which show how the time `2006-01-02 15:04:05 -0700` would be written.

mod parse;

pub use self::parse::parse;
use super::time::Time;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// What stands for a part of the time, each before any that it starts with.
const FIELDS: [&str; 33] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "2006",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-07:00:00",
    "-070000",
    "-07:00",
    "-0700",
    "-07",
    "Z07:00:00",
    "Z070000",
    "Z07:00",
    "Z0700",
    "Z07",
];

#[derive(Clone, Copy)]
enum Piece<'a> {
    Literal(&'a str),
    /// One of [`FIELDS`].
    Field(&'a str),
    /// A point or comma, then zeros for a fixed number of decimals or nines for at most that many.
    Fraction(&'a str),
}

fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let (piece, length): (fn(_) -> _, _) = match (field(layout), fraction(layout)) {
            (Some(field), _) => (Piece::Field, field.len()),
            (_, Some(length)) => (Piece::Fraction, length),
            _ => (Piece::Literal, first.len_utf8()),
        };
        let text;
        (text, layout) = layout.split_at(length);
        Some(piece(text))
    })
}

fn field(layout: &str) -> Option<&'static str> {
    let field = FIELDS.into_iter().find(|field| layout.starts_with(field))?;
    let is_literal = match field {
        "Jan" | "Mon" => layout[3..].starts_with(|c: char| c.is_ascii_lowercase()),
        "_2" => layout.starts_with("_2006"),
        _ => false,
    };
    (!is_literal).then_some(field)
}

fn fraction(layout: &str) -> Option<usize> {
    let digits = layout.strip_prefix(['.', ','])?;
    let after = digits
        .trim_start_matches(digits.chars().next().filter(|digit| matches!(digit, '0' | '9'))?);
    (!after.starts_with(|c: char| c.is_ascii_digit())).then_some(layout.len() - after.len())
}

pub fn format(layout: &str, time: &Time) -> String {
    let mut out = String::new();
    for piece in pieces(layout) {
        match piece {
            Piece::Literal(text) => out.push_str(text),
            Piece::Field(field) => out.push_str(&format_field(field, time)),
            Piece::Fraction(shape) => {
                let all = format!("{}{:09}", &shape[..1], time.civil().subsec_nanosecond());
                let fixed = &all[..shape.len().min(all.len())];
                let trimmed = fixed.trim_end_matches('0').trim_end_matches(['.', ',']);
                out.push_str(if shape.ends_with('0') { fixed } else { trimmed });
            }
        }
    }
    out
}

fn format_field(field: &str, time: &Time) -> String {
    let civil = time.civil();
    let month = MONTHS[civil.month() as usize - 1];
    let weekday = WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize];
    let number = |number: i16| match field {
        "_2" | "__2" => format!("{number:width$}", width = field.len()),
        _ => format!("{number:0width$}", width = field.len() + usize::from(number < 0)),
    };
    match field {
        "January" => month.into(),
        "Jan" => month[..3].into(),
        "Monday" => weekday.into(),
        "Mon" => weekday[..3].into(),
        "2006" => number(civil.year()),
        "06" => number(civil.year().max(0) % 100),
        "1" | "01" => number(civil.month().into()),
        "2" | "02" | "_2" => number(civil.day().into()),
        "002" | "__2" => number(civil.day_of_year()),
        "15" => number(civil.hour().into()),
        "3" | "03" => number((i16::from(civil.hour()) + 11) % 12 + 1),
        "4" | "04" => number(civil.minute().into()),
        "5" | "05" => number(civil.second().into()),
        "PM" => if civil.hour() < 12 { "AM" } else { "PM" }.into(),
        "pm" => if civil.hour() < 12 { "am" } else { "pm" }.into(),
        "MST" if time.zone.is_empty() => format_offset("-0700", time.offset.seconds()),
        "MST" => time.zone.clone(),
        _ => format_offset(field, time.offset.seconds()),
    }
}

fn format_offset(shape: &str, offset: i32) -> String {
    if offset == 0 && shape.starts_with('Z') {
        return "Z".into();
    }
    let (sign, seconds) = (if offset < 0 { '-' } else { '+' }, offset.abs());
    let colon = if shape.contains(':') { ":" } else { "" };
    let mut text = format!(
        "{sign}{:02}{colon}{:02}{colon}{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    );
    text.truncate(shape.len());
    text
}
