//! One PostgreSQL API on AWS or GCP. Whoever claims a database cannot make it public or unencrypted.

use crossfn::prelude::*;

const DATABASE: &str = "database";

/// What the platform team sets in the Composition.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// Where databases are made.
    cloud: Cloud,
    /// A region of that cloud.
    region: String,
    /// A DB subnet group on AWS; a VPC network's self link on GCP.
    network: String,
    /// Where the provider keeps passwords and connection details.
    secret_namespace: String,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Cloud {
    Aws,
    Gcp,
}

#[derive(Deserialize)]
struct Spec {
    #[serde(rename = "storageGB")]
    storage_gb: u32,
    version: String,
    tier: Tier,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Development,
    Production,
}

fn compose(req: &Request, rsp: &mut Response) -> Result {
    let input: Input = req.input()?;
    let xr: Composite<Spec> = req.composite()?;
    let secret = |suffix| {
        let name = crossfn::child_name(&[&xr.metadata.name, suffix]);
        json!({"name": name, "namespace": input.secret_namespace})
    };
    let mut password = secret("password");
    password["key"] = json!("password");

    let mut instance = match input.cloud {
        Cloud::Aws => rds(&input, &xr.spec, password),
        Cloud::Gcp => cloud_sql(&input, &xr.spec, password),
    };
    instance["spec"]["writeConnectionSecretToRef"] = secret("instance");
    // Crossplane would make an empty database in the other cloud, and forget this one.
    if req.observed(DATABASE).is_some_and(|existing| existing.kind() != instance["kind"].as_str()) {
        bail!("the database exists in another cloud, and cannot be moved by changing the input");
    }
    let database = rsp.compose(DATABASE, instance)?;
    if xr.spec.tier == Tier::Production {
        rsp.protect(&database, "a production database")?;
    }

    let (host, password) = match input.cloud {
        Cloud::Aws => ("host", "password"),
        Cloud::Gcp => ("privateIP", "attribute.root_password"),
    };
    rsp.set_connection_detail("port", "5432");
    rsp.set_connection_detail("username", "postgres");
    rsp.connection_detail_from("host", &database, host)?;
    rsp.connection_detail_from("password", &database, password)?;
    rsp.status_from("id", &database, "status.atProvider.id")
}

fn rds(input: &Input, spec: &Spec, password: Value) -> Value {
    let production = spec.tier == Tier::Production;
    json!({
        "apiVersion": "rds.aws.upbound.io/v1beta3",
        "kind": "Instance",
        "spec": {"forProvider": {
            "region": input.region,
            "engine": "postgres",
            "engineVersion": spec.version,
            "instanceClass": if production { "db.m7g.large" } else { "db.t4g.micro" },
            "multiAz": production,
            "allocatedStorage": spec.storage_gb,
            "storageEncrypted": true,
            "publiclyAccessible": false,
            "dbSubnetGroupName": input.network,
            "username": "postgres",
            "autoGeneratePassword": true,
            "passwordSecretRef": password,
        }},
    })
}

/// Cloud SQL always encrypts storage. It generates no password, so that Secret must exist.
fn cloud_sql(input: &Input, spec: &Spec, password: Value) -> Value {
    let production = spec.tier == Tier::Production;
    json!({
        "apiVersion": "sql.gcp.upbound.io/v1beta2",
        "kind": "DatabaseInstance",
        "spec": {"forProvider": {
            "region": input.region,
            "databaseVersion": format!("POSTGRES_{}", spec.version),
            "rootPasswordSecretRef": password,
            "settings": {
                "edition": "ENTERPRISE",
                "tier": if production { "db-custom-2-8192" } else { "db-f1-micro" },
                "availabilityType": if production { "REGIONAL" } else { "ZONAL" },
                "diskSize": spec.storage_gb,
                "ipConfiguration": {
                    "ipv4Enabled": false,
                    "privateNetwork": input.network,
                    "sslMode": "ENCRYPTED_ONLY",
                },
            },
        }},
    })
}

/// The function.
pub fn function() -> Function {
    Function::from_fn(compose)
        .define(Definition::input::<Input>("postgres.fn.example.org/v1", "Input"))
}
