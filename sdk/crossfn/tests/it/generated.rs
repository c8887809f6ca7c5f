//! The committed code and descriptors are what `proto/` generates.

use crossfn_test_support::checkout;
use prost::Message;
use prost_types::field_descriptor_proto::Type;
use prost_types::{FileDescriptorSet, OneofDescriptorProto};

const V1: &str = "apiextensions/fn/proto/v1/run_function.proto";
const V1BETA1: &str = "apiextensions/fn/proto/v1beta1/run_function.proto";
const SECRET_MESSAGES: [&str; 3] = ["CredentialData", "RunFunctionRequest", "RunFunctionResponse"];

#[test]
fn generated_files_are_fresh() {
    let root = checkout().join("proto");
    let v1 = std::fs::read_to_string(root.join(V1)).unwrap();
    let v1beta1 = v1.replace("fn.proto.v1;", "fn.proto.v1beta1;");
    expect_file(&format!("proto/{V1BETA1}"), v1beta1.as_bytes());

    let mut descriptors = protox::compile([V1, V1BETA1], [&root]).unwrap();
    descriptors.file.iter_mut().for_each(|file| file.source_code_info = None);
    expect_file("sdk/crossfn/src/wire/descriptors.bin", &descriptors.encode_to_vec());

    descriptors.file.retain(|file| file.name() != V1BETA1);
    keep_structs_as_bytes(&mut descriptors);
    let out = tempfile::tempdir().unwrap();
    prost_build::Config::new()
        .out_dir(out.path())
        .bytes(["."])
        .btree_map(["."])
        .skip_debug(SECRET_MESSAGES.map(|name| format!(".apiextensions.fn.proto.v1.{name}")))
        .extern_path(".apiextensions.fn.proto.v1.State", "State")
        .extern_path(".apiextensions.fn.proto.v1.Resource", "Resource")
        .extern_path(".google.protobuf.Duration", "Duration")
        .compile_fds(descriptors)
        .unwrap();
    let code = std::fs::read_dir(out.path()).unwrap().next().unwrap().unwrap().path();
    expect_file("sdk/crossfn/src/wire/generated.rs", &std::fs::read(code).unwrap());
}

/// A message and a byte string look the same on the wire. They must be `optional`, or an empty
/// Struct would read as an absent one.
fn keep_structs_as_bytes(descriptors: &mut FileDescriptorSet) {
    let ours = descriptors.file.iter_mut().filter(|file| file.name() == V1);
    for message in ours.flat_map(|file| &mut file.message_type) {
        for field in &mut message.field {
            // Both generations of a field are written and read.
            field.options = None;
            if field.type_name() != ".google.protobuf.Struct" {
                continue;
            }
            field.type_name = None;
            field.set_type(Type::Bytes);
            if field.proto3_optional.replace(true).is_none() {
                field.oneof_index = Some(message.oneof_decl.len() as i32);
                let name = Some(format!("_{}", field.name()));
                message.oneof_decl.push(OneofDescriptorProto { name, options: None });
            }
        }
    }
}

fn expect_file(path: &str, expected: &[u8]) {
    let file = checkout().join(path);
    if std::env::var_os("CROSSFN_UPDATE").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    let fresh = std::fs::read(file).unwrap() == expected;
    assert!(fresh, "{path} is stale: run `CROSSFN_UPDATE=1 cargo test -p crossfn generated`");
}
