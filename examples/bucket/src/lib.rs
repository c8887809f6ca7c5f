//! S3 buckets from an XR's list.
