//! The parts of `docs/performance.md` that come from measurements.

use std::fmt::{self, Display};

use crossfn::{ErrorContext, Result};
use crossfn_test_support::checkout;

/// What goes between `<!-- NAME -->` and `<!-- /NAME -->`.
pub struct Section {
    name: &'static str,
    pub markdown: String,
    chart: Option<String>,
}

impl Section {
    pub fn new(name: &'static str, markdown: impl Display) -> Self {
        Self { name, markdown: markdown.to_string(), chart: None }
    }

    pub fn with_chart(self, svg: String) -> Self {
        Self { chart: Some(svg), ..self }
    }

    pub fn machine() -> Result<Self> {
        let cpus = std::fs::read_to_string("/proc/cpuinfo")?;
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
        let cores = std::thread::available_parallelism()?;
        let rustc = std::process::Command::new("rustc").arg("--version").output()?.stdout;
        let rustc = String::from_utf8(rustc)?;
        let rust = rustc.split(' ').nth(1).unwrap_or_default();
        Ok(Self::new(
            "machine",
            format!("Measured on Linux with {cores} cores ({model}) and Rust {rust}.\n"),
        ))
    }

    pub fn publish(&self) -> Result {
        let (docs, name) = (checkout().join("docs"), self.name);
        let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
        let page = std::fs::read_to_string(docs.join("performance.md"))?;
        let parts = page.split_once(&open).zip(page.split_once(&close));
        let ((before, _), (_, after)) =
            parts.with_context(|| format!("docs/performance.md has no markers for {name}"))?;
        let page = [before, &open, &self.markdown, &close, after].concat();
        std::fs::write(docs.join("performance.md"), page)?;
        if let Some(svg) = &self.chart {
            std::fs::write(docs.join("performance.svg"), svg)?;
        }
        Ok(())
    }
}

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: Vec<&str>) -> Self {
        let rule = vec!["---".to_owned(); headings.len()];
        Self(vec![headings.into_iter().map(str::to_owned).collect(), rule])
    }

    pub fn push(&mut self, row: Vec<String>) {
        self.0.push(row);
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

/// At least two digits, with commas between thousands.
pub fn figure(value: f64) -> String {
    match value {
        ..1.0 => format!("{value:.2}"),
        ..10.0 => format!("{value:.1}"),
        _ => with_commas(value.round() as u64),
    }
}

fn with_commas(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", with_commas(value / 1000), value % 1000),
    }
}
