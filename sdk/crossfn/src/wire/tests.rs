//! The codec against prost-types and serde_json.
