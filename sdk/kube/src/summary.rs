//! One message for many problems.

const MAX_PROBLEMS: usize = 50;
const MAX_PROBLEM_BYTES: usize = 600;

/// Joins problems into one line that fits a condition's message, which holds 32 KiB.
pub fn summarize(problems: &[String]) -> String {
    let one_line = |problem: &String| {
        let shown = &problem[..problem.floor_char_boundary(MAX_PROBLEM_BYTES)];
        let rest = if shown.len() < problem.len() { "..." } else { "" };
        shown.split_whitespace().collect::<Vec<_>>().join(" ") + rest
    };
    let mut parts: Vec<_> = problems.iter().take(MAX_PROBLEMS).map(one_line).collect();
    if problems.len() > MAX_PROBLEMS {
        parts.push(format!("and {} more", problems.len() - MAX_PROBLEMS));
    }
    parts.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_one_line_of_bounded_length() {
        assert_eq!(summarize(&["a\n  b".into(), "c".into()]), "a b; c");
        let summary = summarize(&vec!["é".repeat(1000); 70]);
        assert!(summary.len() < 32 << 10 && summary.ends_with("é...; and 20 more"));
    }
}
