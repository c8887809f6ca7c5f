use std::collections::BTreeMap;
use std::fs;
use std::io::Read;

use crossfn_harness::internal::oci::{Layer, Package};
use crossfn_kube::yaml;
use crossfn_test_support::{checkout, shared};
use serde_json::Value;

use crate::packages::{AMD64, Home, METADATA, executable};

fn files(layer: &Layer) -> BTreeMap<String, (u32, Vec<u8>)> {
    let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(&layer.blob.bytes[..]));
    let entries = tar.entries().unwrap().map(Result::unwrap).map(|mut entry| {
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        let header = entry.header();
        assert_eq!((header.uid().unwrap(), header.mtime().unwrap()), (0, 0));
        (entry.path().unwrap().display().to_string(), (header.mode().unwrap(), content))
    });
    entries.collect()
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

#[test]
fn the_image_has_the_shape_of_upstreams() {
    let Some(recorded) = shared("recorded/package") else { return };
    let upstream = |name| fs::read(recorded.join(name)).unwrap();
    let home = Home::with_function();
    home.write("package/crossplane.yaml", upstream("package.yaml"));
    home.write("example/xr.yaml", "apiVersion: a.b/v1\nkind: X\n");
    home.crossfn("package --binary arm64 --binary amd64").ok();
    let package = Package::open(&home.path("function-demo.oci")).unwrap();

    let values = |documents: Vec<yaml::Document>| {
        documents.into_iter().map(|one| one.value).collect::<Value>()
    };
    assert_eq!(
        values(package.objects().unwrap()),
        values(yaml::read("", &upstream("package.yaml")).unwrap())
    );
    let column = |list: &Value, key| {
        list.as_array().unwrap().iter().map(|item| item[key].clone()).collect::<Value>()
    };
    let platforms = |index: &[u8]| column(&json(index)["manifests"], "platform");
    assert_eq!(platforms(&package.root().bytes), platforms(&upstream("index.json")));

    let image = &package.images()[0];
    let markers = |manifest: &[u8]| column(&json(manifest)["layers"], "annotations");
    assert_eq!(markers(&image.manifest.bytes), markers(&upstream("manifest.json")));
    let mut expected = json(&upstream("config.json"))["config"].take();
    let label = |layer: usize, marker| {
        (format!("io.crossplane.xpkg:{}", image.layers[layer].blob.digest), marker)
    };
    expected["Labels"] = Value::from_iter([label(1, "base"), label(2, "upbound")]);
    assert_eq!(json(&image.config.bytes)["config"], expected);
}

#[test]
fn layers_hold_the_program_the_roots_and_examples_but_no_secret() {
    let home = Home::with_function();
    let roots = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    home.write("roots.pem", roots);
    home.write(
        "example/a.yaml",
        "apiVersion: v1\nkind: Secret\ndata: {a: b}\n---\napiVersion: a.b/v1\nkind: X\n",
    );
    home.write("example/a.test.yaml", "version: 1\n");
    home.crossfn("package --binary amd64 --ca-roots=roots.pem -o a.xpkg").ok();
    let package = Package::open(&home.path("a.xpkg")).unwrap();
    let all: BTreeMap<_, _> = package.images()[0].layers.iter().flat_map(files).collect();
    assert_eq!(all["function"], (0o755, executable(AMD64)));
    assert_eq!(all["etc/ssl/certs/ca-certificates.crt"], (0o644, roots.into()));
    assert_eq!(all["etc/ssl/"].0, 0o755);
    assert_eq!(all["package.yaml"], (0o644, format!("---\n{METADATA}").into()));
    assert_eq!(all[".up/examples.yaml"].1, b"---\napiVersion: a.b/v1\nkind: X\n");

    home.write("roots.pem", format!("{roots}{}", roots.replace("CERTIFICATE", "EC PRIVATE KEY")));
    home.crossfn("package --binary amd64 --ca-roots=roots.pem").refused(1, "private key");
}

#[test]
fn the_digest_depends_only_on_the_content() {
    let (one, other) = (Home::with_function(), Home::with_function());
    other.write(
        "package/crossplane.yaml",
        format!("\u{feff}# saved on Windows\n{METADATA}").replace('\n', "\r\n"),
    );
    let both = one.crossfn("package --binary amd64 --binary arm64");
    assert_eq!(both.ok(), other.crossfn("package --binary arm64 --binary amd64").ok());

    let lone = one.crossfn("package --binary arm64");
    assert_ne!(lone.ok(), both.ok());
    assert_eq!(lone.ok(), other.crossfn("package --binary arm64 -o a.xpkg").ok());
    for path in [one.path("function-demo.oci"), other.path("a.xpkg")] {
        let package = Package::open(&path).unwrap();
        assert_eq!(package.root().digest, lone.ok());
        assert!(package.index().is_none(), "Crossplane refuses an index of arm64 alone");
    }
}

#[test]
fn refuses_a_binary_that_could_not_run() {
    let home = Home::with_function();
    let patched = |at: usize, byte| {
        let mut bytes = executable(AMD64);
        bytes[at] = byte;
        bytes
    };
    for (bytes, problem) in [
        (patched(64, 3), "dynamically linked"),
        (patched(24, 0), "a library"),
        (patched(7, 9), "not a binary for Linux"),
        (executable(243), "other than amd64 and arm64"),
        (executable(AMD64)[..5000].into(), "incomplete"),
        (b"\xcf\xfa\xed\xfe".into(), "macOS"),
        (b"#!/bin/sh".into(), "a script"),
        (vec![], "not a Linux executable"),
    ] {
        home.write("bad", bytes);
        home.crossfn("package --binary bad").refused(1, problem);
    }
    if cfg!(all(target_os = "linux", not(target_feature = "crt-static"))) {
        fs::copy(env!("CARGO_BIN_EXE_crossfn"), home.path("real")).unwrap();
        home.crossfn("package --binary real").refused(1, "dynamically linked");
    }
    home.crossfn("package --binary amd64 --binary amd64").refused(1, "both for amd64");
    home.crossfn("package --binary amd64 --binary arm64 -o a.xpkg").refused(1, "only one platform");
    assert!(!home.path("function-demo.oci").exists());
}

#[test]
fn says_what_a_build_lacks() {
    let home = Home::with_function();
    home.crossfn("package").refused(1, "no crate to build");
    home.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2024'\n[workspace]\n");
    home.write("src/lib.rs", "");
    home.crossfn("package").refused(1, "has no binary");
    home.write("src/main.rs", "fn main() {}");
    home.crossfn("package --target aarch64-unknown-linux-ohos")
        .refused(1, "rustup target add aarch64-unknown-linux-ohos");
    assert_eq!(home.crossfn("package --target x86_64-apple-darwin").code, Some(2));
}

#[test]
fn refuses_metadata_that_crossplane_would() {
    let home = Home::with_function();
    let plus = |text: &str| format!("{METADATA}{text}");
    let crd = |schema| {
        let head = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}";
        plus(&format!("{head}\nspec:\n  versions:\n  - schema:\n      openAPIV3Schema: {schema}"))
    };
    for (text, problem) in [
        (String::new(), "no package metadata"),
        (METADATA.replace("meta.pkg", "pkg"), "crossplane.yaml:1: apiVersion"),
        (METADATA.replace("/v1", "/v1alpha1"), "crossplane.yaml:1: apiVersion"),
        (METADATA.replace("Function", "Provider"), "crossplane.yaml:2: kind"),
        (METADATA.replace("function-demo", "../a"), "crossplane.yaml:4: metadata.name"),
        (plus(&format!("---\n{METADATA}")), "keep only one"),
        (plus("---\napiVersion: v1\nkind: ConfigMap"), "only a Function and CRDs"),
        (plus("  labels: {a: b c}"), "metadata.labels[a]"),
        (plus("  annotations: {a: 1}"), "quote the value"),
        (plus(&format!("  annotations: {{a: {}}}", "x".repeat(300_000))), "256 KiB"),
        (plus("spec: {capabilities: composition}"), "spec.capabilities"),
        (plus("spec: {crossplane: {}}"), "missing field `version`"),
        (plus("spec: {crossplane: {version: newest}}"), "not a range"),
        (plus("spec: {dependsOn: [provider: a]}"), "spec.dependsOn[0]"),
        (
            crd("{type: [string, 'null']}"),
            "crossplane.yaml:12: spec.versions[0].schema.openAPIV3Schema.type",
        ),
        (crd("{items: {exclusiveMinimum: 0}}"), "items.exclusiveMinimum"),
        (crd("{properties: {a: true}}"), "properties.a"),
    ] {
        home.write("package/crossplane.yaml", text);
        home.crossfn("package --binary amd64").refused(1, problem);
    }
    home.write("package/crossplane.yaml", plus("spec: {capabilites: [operation]}"));
    assert!(home.crossfn("package --binary amd64").stderr.contains("did you mean `capabilities`?"));
}

#[test]
fn replaces_only_a_package() {
    let home = Home::with_function();
    for taken in [".", "package", "amd64"] {
        home.crossfn(&format!("package --binary amd64 -o {taken}")).refused(1, "left alone");
    }
    home.crossfn("package --binary amd64 -o out/a").ok();
    home.crossfn("package --binary arm64 -o out/a/").ok();
    assert_eq!(
        home.path("out/a/blobs/sha256").read_dir().unwrap().count(),
        4,
        "old blobs are gone"
    );
    home.write("out/a/notes.txt", "mine");
    home.crossfn("package --binary amd64 -o out/a").refused(1, "left alone");
}

#[test]
fn a_damaged_package_is_refused() {
    let home = Home::with_function();
    let problem = |path| Package::open(&home.path(path)).err().unwrap().to_string();
    home.crossfn("package --binary amd64 -o a.xpkg").ok();
    let mut whole = fs::read(home.path("a.xpkg")).unwrap();
    home.write("a.xpkg", &whole[..50_000]);
    assert!(problem("a.xpkg").contains("not a complete"));
    whole[50_000] ^= 1;
    home.write("a.xpkg", whole);
    assert!(problem("a.xpkg").contains("does not match its digest"));

    let digest = home.crossfn("package --binary amd64 -o a").ok().to_owned();
    home.write(&format!("a/blobs/{}", digest.replace(':', "/")), "{}");
    assert!(problem("a").contains("does not match its digest"));
    home.write("a/index.json", home.read("a/index.json").replace(&digest, "sha256:../../../amd64"));
    assert!(problem("a").contains("not a SHA-256 digest"));
}

#[test]
fn every_function_here_has_what_a_package_needs() {
    let home = Home::with_function();
    for parent in ["functions", "examples"] {
        std::os::unix::fs::symlink(checkout().join(parent), home.path(parent)).unwrap();
        for folder in home.path(parent).read_dir().unwrap() {
            let name = folder.unwrap().file_name();
            // It is for local runs only.
            if name == "kcl" {
                continue;
            }
            let ran =
                home.crossfn(&format!("package {parent}/{} --binary amd64 -o a", name.display()));
            assert!(
                ran.ok().starts_with("sha256:") && !ran.stderr.contains("warning"),
                "{}",
                ran.stderr
            );
        }
    }
}

#[test]
fn a_secret_inside_an_example_loses_its_values() {
    let home = Home::with_function();
    let secret = r#"{"apiVersion": "v1", "kind": "Secret", "stringData": {"pin": "hunter2"}}"#;
    let object = "apiVersion: a.b/v1\nkind: Object\n";
    let template = r"kind: Secret\nname: {{ .name }}\nstringData:\n  pin: hunter2\n";
    let spec = format!("manifests: [{secret}], text: '{secret}', template: \"{template}\"");
    home.write("example/a.yaml", format!("{object}spec: {{{spec}}}"));
    home.crossfn("package --binary amd64 -o a.xpkg").expect(0, &["example/a.yaml are redacted"]);
    let package = Package::open(&home.path("a.xpkg")).unwrap();
    let all: BTreeMap<_, _> = package.images()[0].layers.iter().flat_map(files).collect();
    let examples = String::from_utf8_lossy(&all[".up/examples.yaml"].1);
    assert!(examples.contains("name: {{ .name }}") && !examples.contains("hunter2"), "{examples}");
}

#[test]
fn an_argument_that_is_no_folder_is_named() {
    let home = Home::with_function();
    home.write("roots.pem", "");
    home.crossfn("package --ca-roots roots.pem").refused(2, "write --ca-roots=roots.pem");
    home.crossfn("package nowhere").refused(2, "cannot open the folder nowhere");
    home.crossfn("package --binary amd64 -o -").expect(2, &["cannot write to stdout"]);
}
