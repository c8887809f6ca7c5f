//! Writes requests without the code under test.

use bytes::Bytes;
use fastrand::Rng;
use prost::encoding::encode_varint;
use serde_json::{Value, json};

use crate::frame;

/// A framed request that has only a tag and an input.
pub fn call(tag: &str, input: Value) -> Bytes {
    frame(&request(&json!({"meta": {"tag": tag}, "input": input})))
}

/// Encodes the tag, observed and desired resources, input and context of a request in protobuf JSON.
///
/// Map entries are shuffled, as Go sends them in no fixed order, but the same way on every run.
pub fn request(request: &Value) -> Vec<u8> {
    let mut encoder = Encoder(Rng::with_seed(0));
    let tag = field(1, request["meta"]["tag"].as_str().unwrap().as_bytes());
    let capabilities = field(2, &[1, 2, 3, 4, 5]);
    let mut encoded = field(1, &[tag, capabilities].concat());
    for (number, name) in [(2, "observed"), (3, "desired")] {
        encoded.extend(request.get(name).map_or(vec![], |s| field(number, &encoder.state(s))));
    }
    for (number, name) in [(4, "input"), (5, "context")] {
        encoded.extend(request.get(name).map_or(vec![], |o| field(number, &encoder.object(o))));
    }
    encoded
}

/// A length-delimited field.
pub fn field(number: u64, content: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::with_capacity(content.len() + 8);
    encode_varint(number << 3 | 2, &mut encoded);
    encode_varint(content.len() as u64, &mut encoded);
    encoded.extend_from_slice(content);
    encoded
}

/// A `Struct` that is `depth` objects deep.
pub fn nested_object(depth: usize) -> Vec<u8> {
    // Built backwards, since each header holds the length of all that follows it.
    let mut reversed = Vec::new();
    for _ in 1..depth {
        for (number, before) in [(5, &[][..]), (2, &field(1, b"a")), (1, &[])] {
            let mut header = before.to_vec();
            encode_varint(number << 3 | 2, &mut header);
            encode_varint(reversed.len() as u64, &mut header);
            reversed.extend(header.iter().rev());
        }
    }
    reversed.reverse();
    reversed
}

struct Encoder(Rng);

impl Encoder {
    fn state(&mut self, state: &Value) -> Vec<u8> {
        let composite = field(1, &self.resource(&state["composite"]));
        [composite, self.map(2, &state["resources"], Self::resource)].concat()
    }

    fn resource(&mut self, resource: &Value) -> Vec<u8> {
        field(1, &self.object(&resource["resource"]))
    }

    fn object(&mut self, object: &Value) -> Vec<u8> {
        self.map(1, object, Self::value)
    }

    fn map(
        &mut self,
        number: u64,
        map: &Value,
        encode: fn(&mut Self, &Value) -> Vec<u8>,
    ) -> Vec<u8> {
        let mut entries = Vec::new();
        for (key, value) in map.as_object().into_iter().flatten() {
            let entry = [field(1, key.as_bytes()), field(2, &encode(self, value))].concat();
            entries.push(field(number, &entry));
        }
        self.0.shuffle(&mut entries);
        entries.concat()
    }

    fn value(&mut self, value: &Value) -> Vec<u8> {
        match value {
            Value::Null => vec![0x08, 0],
            Value::Number(number) => {
                [&[0x11][..], &number.as_f64().unwrap().to_le_bytes()].concat()
            }
            Value::String(text) => field(3, text.as_bytes()),
            Value::Bool(value) => vec![0x20, u8::from(*value)],
            Value::Object(_) => field(5, &self.object(value)),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| field(1, &self.value(item))).collect();
                field(6, &items.concat())
            }
        }
    }
}
