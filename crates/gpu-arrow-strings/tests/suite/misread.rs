//! Patterns and templates that other dialects read otherwise are refused, with advice that works.

use arrow::array::StringArray;
use gpu_arrow_strings::{Regex, regexp_replace};

use crate::harness::{Tester, assert_refused};

on_both_back_ends!(a_template_names_only_groups_that_exist);

fn a_template_names_only_groups_that_exist(t: &Tester) {
    let (rows, regex) = (StringArray::from(vec!["id 12"]), Regex::new(r"(?<n>\d+)").unwrap());
    let replace = |template| regexp_replace(&t.engine.bind(&rows), &regex, template);
    for (template, advice) in [
        ("$1_old", [("${1}_old", "id 12_old"), ("$$1_old", "id $1_old")]),
        ("$name", [("${n}ame", "id 12ame"), ("$$name", "id $name")]),
        ("costs $5", [("${1}", "id 12"), ("$$5", "id $5")]),
        (r"<\1>", [("${1}", "id 12"), (r"\${}1", r"id \1")]),
        (r"\g<n>", [("${n}", "id 12"), (r"\${}g<n>", r"id \g<n>")]),
    ] {
        for (advised, result) in advice {
            assert_refused(replace(template), advised);
            assert_eq!(replace(advised).unwrap().value(0), result);
        }
    }
    assert_refused(replace("${no such}"), "no such");
    for plain in [r"C:\temp\g", "5$", "$ 5", "${1", "$é"] {
        assert_eq!(replace(plain).unwrap().value(0), format!("id {plain}"));
    }
}

#[test]
fn syntax_with_another_meaning_elsewhere_is_refused() {
    for pattern in ["a++?", "a*?+", "a+++", r"\d{2}+{3}"] {
        assert_refused(Regex::new(pattern), "possessive");
    }
    for (pattern, advice) in [
        (r"\h+", "[0-9A-Fa-f]"),
        (r"[\H]", "[0-9A-Fa-f]"),
        ("a{,3}", "{0,n}"),
        (r"a\Kb", "look-behind"),
    ] {
        assert_refused(Regex::new(pattern), advice);
    }
    assert_refused(Regex::new(r"\<b"), r"\b{start}");
    assert_refused(Regex::new(r"(?-u:b\>)"), r"\b{end}");
    for pattern in ["[+--]", "[a-z&&]", r"[\w~~]"] {
        assert_refused(Regex::new(pattern), "combine two sets");
    }
    for pattern in [r"(?:\d{2})+", r"a\++", r"\\<b", r"\b{start}b", "[a-z--b]", "[--a]", "a+?"] {
        Regex::new(pattern).unwrap();
    }
}
