//! `.ci/packaging` builds, tests and packages a new crate. These check what is written.

use crossfn_test_support::checkout;

use crate::packages::{AMD64, Home, executable};

#[test]
fn writes_a_crate_that_depends_on_this_checkout() {
    let home = Home::empty();
    home.crossfn("new function-my-app").ok();
    let metadata =
        "metadata --no-deps --format-version 1 --manifest-path function-my-app/Cargo.toml";
    let package = &home.run(env!("CARGO"), metadata).json()["packages"][0];
    assert_eq!(package["name"], "function-my-app");
    assert_eq!(
        package["dependencies"][0]["path"],
        checkout().join("sdk/crossfn").to_str().unwrap()
    );
    assert!(home.read("function-my-app/src/main.rs").contains("function_my_app::function()"));
    home.write("amd64", executable(AMD64));
    home.crossfn("package function-my-app --binary amd64").ok();
}

#[test]
fn takes_a_git_url_but_no_credentials() {
    let home = Home::empty();
    home.crossfn("new a --sdk git@git.example.org:team/crossfn#abc123").ok();
    let dependency =
        r#"crossfn = { git = "ssh://git@git.example.org/team/crossfn", rev = "abc123" }"#;
    assert!(home.read("function-a/Cargo.toml").contains(dependency));
    let workflow =
        crossfn_kube::yaml::read_file(&home.path("function-a/.github/workflows/ci.yaml")).unwrap();
    let install = &workflow[0].value["jobs"]["publish"]["steps"][1]["run"];
    assert!(install.as_str().unwrap().ends_with("--rev abc123 crossfn-cli"), "{install}");

    home.crossfn("new b --sdk https://me:token@git.example.org/crossfn")
        .refused(1, "holds credentials");
    home.crossfn("new b --sdk https://git.example.org/crossfn?private_token=abc")
        .refused(1, "has parameters");
    home.crossfn("new b --sdk nowhere").refused(1, "no checkout of crossfn at nowhere");
    assert!(!home.path("function-b").exists());
}

#[test]
fn never_overwrites() {
    let home = Home::empty();
    home.write("function-a/src/lib.rs", "mine");
    home.crossfn("new a").refused(1, "function-a/src/lib.rs");
    assert_eq!(home.read("function-a/src/lib.rs"), "mine");
    assert!(!home.path("function-a/Cargo.toml").exists());
}

#[test]
fn refuses_a_name_that_would_not_work() {
    for name in ["My_App", "../a", "a.b", "a-", "function-", &"a".repeat(55)] {
        Home::empty().crossfn(&format!("new {name}")).refused(2, "cannot be the name");
    }
    Home::empty().crossfn("new sequencer").refused(2, "ready-made");
}

#[test]
fn fits_into_a_workspace_whether_it_is_listed_or_not() {
    let home = Home::empty();
    home.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['function-in*']\n");
    for (name, is_root) in [("inside", false), ("outside", true)] {
        home.crossfn(&format!("new {name}")).ok();
        let manifest = format!("function-{name}/Cargo.toml");
        assert_eq!(home.read(&manifest).contains("[workspace]"), is_root);
        home.run(env!("CARGO"), &format!("metadata --no-deps --manifest-path {manifest}")).ok();
    }
}
