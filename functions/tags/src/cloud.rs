//! What each cloud allows in tags.

use crossfn::prelude::*;
use crossfn_kube::select::group_of;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub enum Cloud {
    #[serde(rename = "AWS")]
    Aws,
    Azure,
    #[serde(rename = "GCP")]
    Gcp,
    Other,
}

impl Cloud {
    pub fn of(resource: &Resource) -> Self {
        let mut parts = group_of(resource.api_version().unwrap_or_default()).split('.');
        let named = |part| match part {
            "aws" => Some(Self::Aws),
            "azure" => Some(Self::Azure),
            "gcp" | "gcp-beta" | "google" => Some(Self::Gcp),
            _ => None,
        };
        parts.find_map(named).unwrap_or(Self::Other)
    }

    /// The fields of `forProvider` that may hold cost tags, the likeliest first.
    ///
    /// On GCP `tags` are for firewalls and access control, and on AWS `labels` are for nodes.
    pub fn tag_fields(self) -> &'static [&'static str] {
        match self {
            Self::Gcp => &["resourceLabels", "userLabels", "labels"],
            _ => &["tags"],
        }
    }

    pub fn limits(self, resource: &Resource) -> Limits {
        let is_storage_account = resource.kind() == Some("Account")
            && resource.api_version().is_some_and(|it| it.starts_with("storage."));
        let (count, key_length, value_length) = match self {
            Self::Aws => (50, 128, 256),
            Self::Azure => (50, if is_storage_account { 128 } else { 512 }, 256),
            Self::Gcp => (64, 63, 63),
            Self::Other => (usize::MAX, usize::MAX, usize::MAX),
        };
        Limits { cloud: self, count, key_length, value_length }
    }
}

pub struct Limits {
    cloud: Cloud,
    pub count: usize,
    key_length: usize,
    value_length: usize,
}

impl Limits {
    /// The nearest key that the cloud takes. A key is valid if this leaves it as it is.
    pub fn key(&self, key: &str) -> String {
        let mut key = match self.cloud {
            Cloud::Azure => key.replace(|c: char| c.is_control() || "<>%&\\?/".contains(c), "_"),
            _ => self.characters(key),
        };
        match self.cloud {
            Cloud::Aws if key.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("aws:")) => {
                key.replace_range(3..4, "_");
            }
            Cloud::Gcp if !key.starts_with(char::is_alphabetic) => key.insert(0, 'x'),
            _ => {}
        }
        key.chars().take(self.key_length).collect()
    }

    /// The nearest value that the cloud takes.
    pub fn value(&self, value: &str) -> String {
        self.characters(value).chars().take(self.value_length).collect()
    }

    fn characters(&self, text: &str) -> String {
        let only = |text: &str, marks: &str| {
            text.replace(|c: char| !c.is_alphanumeric() && !marks.contains(c), "_")
        };
        match self.cloud {
            Cloud::Aws => only(text, " +-=._:/@"),
            Cloud::Gcp => only(&text.to_lowercase(), "-_"),
            Cloud::Azure | Cloud::Other => text.to_owned(),
        }
    }

    /// Whether the cloud takes two keys for the same tag.
    pub fn is_same_key(&self, a: &str, b: &str) -> bool {
        a == b || self.cloud == Cloud::Azure && a.to_lowercase() == b.to_lowercase()
    }

    /// The rule for keys and values, to follow "is not valid: ".
    pub fn rule(&self) -> String {
        let Self { key_length, value_length, .. } = self;
        let characters = match self.cloud {
            Cloud::Aws => {
                "AWS takes letters, digits, spaces and +-=._:/@, and no key starting aws:"
            }
            Cloud::Azure => "Azure takes no <>%&\\?/ in a key",
            Cloud::Gcp => {
                "GCP takes lower-case letters, digits, - and _, and a key starts with a letter"
            }
            Cloud::Other => "",
        };
        format!(
            "{characters}, with up to {key_length} characters in a key and {value_length} in a value"
        )
    }
}
