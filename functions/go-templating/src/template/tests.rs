//! What Go cannot answer for: limits, errors, seeds, and that nothing panics.

use std::rc::Rc;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

pub static LIBRARY: LazyLock<Library> = LazyLock::new(Library::standard);

fn render_with(text: &str, options: Options) -> Result<String> {
    let output =
        Template::parse(text, Delimiters::default(), &LIBRARY)?.execute(options, oracle::data)?;
    Ok(String::from_utf8_lossy(output.text()).into_owned())
}

fn render(text: &str) -> Result<String> {
    render_with(text, Options::default())
}

/// Limits that a test reaches quickly.
fn tight() -> Options {
    let limits = Limits { size: 1 << 20, allocation: 4 << 20, ..Limits::default() };
    Options { limits, ..Options::default() }
}

#[track_caller]
fn assert_fails(outcome: Result<String>, expected: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(expected), "{error:?}");
}

#[test]
fn endless_recursion_stops_at_the_limit_by_every_route() {
    for body in [
        r#"{{ template "a" }}"#,
        r#"{{ range 1 }}{{ with 1 }}{{ template "a" }}{{ end }}{{ end }}"#,
        &format!(
            r#"{{{{ {}include "a" 1{} }}}}"#,
            "print (or 0 ((now.Format (".repeat(20),
            "))))".repeat(20)
        ),
    ] {
        let text = format!(r#"{{{{ define "a" }}}}{body}{{{{ end }}}}{{{{ template "a" }}}}"#);
        assert_fails(render(&text), "deeper than the limit of 10000");
    }
}

#[test]
fn include_nests_1001_times_and_no_more() {
    let define = r#"{{ define "a" }}{{ if gt . 1 }}{{ include "a" (sub . 1) }}{{ else }}end{{ end }}{{ end }}"#;
    assert_eq!(render(&format!(r#"{define}{{{{ include "a" 1001 }}}}"#)).unwrap(), "end");
    assert_fails(render(&format!(r#"{define}{{{{ include "a" 1002 }}}}"#)), "limit of 1001");
}

#[test]
fn text_nests_only_so_deep_but_else_chains_are_free() {
    assert_fails(render(&format!("{{{{ {} }}}}", "(".repeat(100_000))), "limit of 100");
    assert_fails(render(&"{{ if 1 }}".repeat(10_000)), "limit of 100");
    assert_eq!(
        render(&format!("{}a{}", "{{ if 1 }}".repeat(100), "{{ end }}".repeat(100))).unwrap(),
        "a"
    );
    let chain =
        format!("{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}", "{{ else if 0 }}".repeat(1000));
    assert_eq!(render(&chain).unwrap(), "a");
}

#[test]
fn no_result_outgrows_the_size_limit() {
    for text in [
        "{{ range 2000 }}{{ repeat 1000 `a` }}{{ end }}",
        "{{ repeat 9223372036854775807 `ab` }}",
        "{{ until 9223372036854775807 }}",
        "{{ seq -9223372036854775808 9223372036854775807 }}",
        "{{ indent 100000 (repeat 10000 \"\\n\") }}",
        "{{ $s := repeat 20000 `a` }}{{ replace `a` $s $s }}",
        "{{ $s := repeat 20000 `a` }}{{ regexReplaceAll `a+` $s (repeat 20000 `$0`) }}",
        "{{ $s := repeat 20000 `a` }}{{ wrapWith 1 $s $s }}",
        "{{ join (repeat 100000 `a`) (until 10000) }}",
        "{{ printf `%1000000d` (until 10000) }}",
        "{{ randAlpha 9999999999 }}",
        "{{ $s := `a` }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}",
        "{{ $l := 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ toJson $l }}",
        "{{ $l := 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ deepEqual $l $l }}",
    ] {
        assert_fails(render_with(text, tight()), "larger than the limit of 1 MiB");
    }
}

#[test]
fn many_small_results_stop_at_the_allocation_limit() {
    let text =
        "{{ $m := dict }}{{ range 9999 }}{{ $_ := set $m (print .) (repeat 1000 `a`) }}{{ end }}";
    assert_fails(render_with(text, tight()), "more data than the limit of 4 MiB");
}

#[test]
fn an_endless_loop_stops_at_the_time_limit() {
    let limits = Limits { time: Duration::from_millis(20), ..Limits::default() };
    let outcome =
        render_with("{{ range 9223372036854775807 }}{{ end }}", Options { limits, ..tight() });
    assert_fails(outcome, "longer than the limit of 20ms");
}

#[test]
fn a_map_that_contains_itself_is_an_error_to_walk() {
    for walk in ["$m", "toJson $m", "toYaml $m", "deepCopy $m", "merge $m $m", "quote $m"] {
        let text = format!("{{{{ $m := dict }}}}{{{{ $_ := set $m `m` $m }}}}{{{{ {walk} }}}}");
        assert_fails(render(&text), "contains itself");
    }
}

#[test]
fn a_map_that_contains_itself_is_freed() {
    static FREED: AtomicBool = AtomicBool::new(false);
    struct Witness;
    impl Object for Witness {
        fn type_name(&self) -> &'static str {
            "witness"
        }
        fn data(&self, _: Format) -> crossfn_kube::go::Data<'static> {
            crossfn_kube::go::Data::Nil
        }
    }
    impl Drop for Witness {
        fn drop(&mut self) {
            FREED.store(true, Ordering::Relaxed);
        }
    }
    let text = "{{ $m := dict `witness` . }}{{ $_ := set $m `m` (list $m) }}";
    let template = Template::parse(text, Delimiters::default(), &LIBRARY).unwrap();
    template.execute(Options::default(), || Value::Object(Rc::new(Witness))).unwrap();
    assert!(FREED.load(Ordering::Relaxed));
}

#[test]
fn a_very_deep_value_is_dropped_without_recursion() {
    let text = "{{ $v := 1 }}{{ range 30000 }}{{ $v = list (dict `a` $v) }}{{ end }}done";
    assert_eq!(render(text).unwrap(), "done");
}

#[test]
fn a_seed_makes_random_functions_repeatable() {
    let text =
        "{{ randAlphaNum 24 }} {{ uuidv4 }} {{ randInt 0 1000000 }} {{ shuffle `abcdefgh` }}";
    let seeded = |seed| render_with(text, Options { seed, ..Options::default() }).unwrap();
    assert_eq!(seeded(Some(1)), seeded(Some(1)));
    assert_ne!(seeded(Some(1)), seeded(Some(2)));
    assert_ne!(seeded(None), seeded(None));
}

#[test]
fn a_function_that_is_left_out_fails_only_when_called() {
    for name in functions::UNSUPPORTED.split(' ') {
        let error = render(&format!("{{{{ {name} `a` }}}}")).unwrap_err();
        assert!(error.message().contains(name), "{error:?}");
        assert!(error.hint().unwrap().contains("render.crossplane.io/runtime: Docker"));
    }
    assert_eq!(render("{{ if false }}{{ genCA `a` 1 }}{{ end }}ok").unwrap(), "ok");
}

#[test]
fn an_error_points_at_its_cause() {
    for (text, rest) in [
        ("a {{ .map.c.e.f }}", ".f }}"),
        ("{{ .s | upper | until }}", "until }}"),
        ("{{ print (lower .n) }}", "lower .n) }}"),
        ("{{ define `a` }}{{ div 1 0 }}{{ end }}{{ include `a` 1 }}", "div 1 0 }}"),
        ("{{ if 1 }}{{ range .list }}{{ end }}", "if 1 }}"),
        ("{{ 1 }}{{ end }}", "end }}"),
        ("{{ 1 }}{{ 2", "{{ 2"),
    ] {
        let offset = render(text).unwrap_err().offset().unwrap();
        assert!(text[offset..].starts_with(rest), "{text}: {}", &text[offset..]);
    }
}

const FRAGMENTS: &[&str] = &[
    "{{", "{{", "}}", "}}", "- ", " -", "/*", "*/", "if ", "else", "end", "range ", "define ",
    "$a", ":=", " ", "(", ")", ".", "|", ",", "\"", "`", "'", "\\", "0x", "1", "e", "+", "i", "\n",
    "é", "",
];

/// Arguments of every type, with the awkward values of each.
const OPERANDS: &[&str] = &[
    "0",
    "-1",
    "3",
    "9223372036854775807",
    "-9223372036854775808",
    "1.5",
    "1e308",
    "(float64 `NaN`)",
    "nil",
    "true",
    "``",
    "`é`",
    r#""a\xff b""#,
    "`%[2]*.3d`",
    "`1.2.x-0`",
    "`_2 Jan .000 -07`",
    "`a://[b%2`",
    ".null",
    ".list",
    ".none",
    ".map",
    "(split `` `ab`)",
    "now",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_text_panics_the_parser(
        pieces in vec(prop_oneof![
            9 => select(FRAGMENTS).prop_map(String::from),
            1 => any::<char>().prop_map(String::from),
        ], 0..24),
        left in select(FRAGMENTS),
        right in select(FRAGMENTS),
    ) {
        let text = pieces.concat();
        for delimiters in [Delimiters::default(), Delimiters::new(left, right)] {
            if let Err(error) = Template::parse(&text, delimiters, &LIBRARY) {
                prop_assert!(text.is_char_boundary(error.offset().unwrap()));
            }
        }
    }

    #[test]
    fn no_splice_of_two_templates_panics(cases: [Index; 2], cuts: [Index; 2]) {
        static CASES: LazyLock<Vec<(String, String)>> = LazyLock::new(oracle::cases);
        let [first, second] = cases.map(|index| index.get(&CASES).0.chars().collect::<Vec<_>>());
        let (head, tail) = (&first[..cuts[0].index(first.len())], &second[cuts[1].index(second.len())..]);
        let text: String = head.iter().chain(tail).collect();
        if let Err(error) = render_with(&text, tight()) {
            prop_assert!(text.is_char_boundary(error.offset().unwrap_or(0)));
        }
    }

    #[test]
    fn no_arguments_panic_a_function(
        name in select(LIBRARY.names()),
        operands in vec(select(OPERANDS), 3),
    ) {
        for count in 1..=operands.len() {
            let text = format!("{{{{ {name} {} }}}}", operands[..count].join(" "));
            if let Err(error) = render_with(&text, tight()) {
                prop_assert_eq!(error.offset(), Some(3));
            }
        }
    }
}
