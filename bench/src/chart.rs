//! A bar chart as SVG.

use crate::page::figure;

pub struct Group {
    pub title: &'static str,
    /// The first is ours.
    pub bars: Vec<(&'static str, f64)>,
}

const WIDTH: usize = 720;
const ROW: usize = 22;
const BARS_START: f64 = 220.0;
const LONGEST_BAR: f64 = 440.0;

pub fn draw(title: &str, groups: &[Group]) -> String {
    let values = groups.iter().flat_map(|group| &group.bars).map(|(_, value)| *value);
    let scale = LONGEST_BAR / values.fold(0.0, f64::max);
    let mut shapes =
        vec![format!(r#"<text x="16" y="26" font-size="15" font-weight="bold">{title}</text>"#)];
    let mut y = 40;
    for Group { title, bars } in groups {
        shapes.push(format!(r#"<text x="16" y="{}" font-weight="bold">{title}</text>"#, y + ROW));
        for (index, &(name, value)) in bars.iter().enumerate() {
            y += ROW;
            let (top, length) = (y - 13, value * scale);
            let (left, right) = (BARS_START - 8.0, BARS_START + length + 6.0);
            let colour = if index == 0 { "#d9480f" } else { "#868e96" };
            shapes.extend([
                format!(r#"<text x="{left}" y="{y}" text-anchor="end">{name}</text>"#),
                format!(r#"<rect x="{BARS_START}" y="{top}" width="{length:.1}" height="16" fill="{colour}"/>"#),
                format!(r#"<text x="{right:.1}" y="{y}">{}</text>"#, figure(value)),
            ]);
        }
        y += ROW / 2;
    }
    let (height, shapes) = (y + 8, shapes.join("\n"));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#212529">
<title>{title}</title>
<rect width="100%" height="100%" fill="#ffffff"/>
{shapes}
</svg>
"##
    )
}
