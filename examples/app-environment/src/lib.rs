//! An application's environment on AWS: a network, a database, a bucket and a role.

use std::collections::BTreeMap;

use crossfn::prelude::*;

const ID: &str = "status.atProvider.id";
const ARN: &str = "status.atProvider.arn";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Spec {
    /// The database's instance class, such as `db.t4g.micro`.
    instance_class: String,
    /// The AWS region.
    region: String,
    /// Such as `staging` or `production`.
    environment: String,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "it describes the XRD; `status_from` fills the fields")]
struct Status {
    vpc_id: Option<String>,
    database_arn: Option<String>,
    role_arn: Option<String>,
}

#[derive(Deserialize)]
struct ConfigMap {
    #[serde(default)]
    data: BTreeMap<String, String>,
}

fn compose(req: &Request, rsp: &mut Response) -> Result {
    let xr: Composite<Spec> = req.composite()?;
    let Spec { instance_class, region, environment } = xr.spec;
    let namespace = xr.metadata.namespace.context("the XR must be namespaced")?;

    let tags = Selector::new("v1", "ConfigMap").named("tags").namespace(namespace);
    let tags = rsp.require("tags", tags);

    // Each resource needs the tags, so each waits or is held while they are missing.
    let aws = |service: &str, kind: &str, mut fields: Value| -> Result<Value> {
        fields["tags"] = json!(tags.one::<ConfigMap>()?.data);
        fields["tags"]["environment"] = json!(environment);
        if service != "iam" {
            fields["region"] = json!(region);
        }
        let api_version = format!("{service}.aws.m.upbound.io/v1beta1");
        Ok(json!({"apiVersion": api_version, "kind": kind, "spec": {"forProvider": fields}}))
    };

    let vpc =
        rsp.compose_with("vpc", |_| aws("ec2", "VPC", json!({"cidrBlock": "10.0.0.0/16"})))?;
    let mut subnets = Vec::new();
    for (zone, cidr) in [("a", "10.0.0.0/24"), ("b", "10.0.1.0/24")] {
        subnets.push(rsp.compose_with(format!("subnet-{zone}"), |needs| {
            let fields = json!({
                "vpcId": needs.string(&vpc, ID)?,
                "availabilityZone": format!("{region}{zone}"),
                "cidrBlock": cidr,
            });
            aws("ec2", "Subnet", fields)
        })?);
    }
    let subnet_group = rsp.compose_with("subnet-group", |needs| {
        let ids = [needs.string(&subnets[0], ID)?, needs.string(&subnets[1], ID)?];
        aws("rds", "SubnetGroup", json!({"subnetIds": ids}))
    })?;
    let security_group = rsp.compose_with("security-group", |needs| {
        aws("ec2", "SecurityGroup", json!({"vpcId": needs.string(&vpc, ID)?}))
    })?;

    let name = crossfn::child_name(&[&xr.metadata.name, &environment, "db"]);
    let database = rsp.compose_with("database", |needs| {
        let fields = json!({
            "identifier": name,
            "engine": "postgres",
            "instanceClass": instance_class,
            "allocatedStorage": 20,
            "storageEncrypted": true,
            "publiclyAccessible": false,
            "username": "app",
            "autoGeneratePassword": true,
            "passwordSecretRef": {"name": format!("{name}-password"), "key": "password"},
            "dbSubnetGroupName": needs.external_name(&subnet_group)?,
            "vpcSecurityGroupIds": [needs.string(&security_group, ID)?],
        });
        let mut instance = aws("rds", "Instance", fields)?;
        instance["metadata"]["name"] = json!(name);
        instance["spec"]["writeConnectionSecretToRef"]["name"] = json!(name);
        Ok(instance)
    })?;
    rsp.usage(&database, &vpc)?;

    let bucket = rsp.compose_with("bucket", |_| aws("s3", "Bucket", json!({})))?;
    let role = rsp.compose_with("role", |needs| {
        let arn = needs.string(&bucket, ARN)?;
        let trust =
            json!({"Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"});
        let access =
            json!({"Resource": format!("{arn}/*"), "Action": ["s3:GetObject", "s3:PutObject"]});
        let inline = [json!({"name": "bucket", "policy": allow(access)})];
        aws("iam", "Role", json!({"assumeRolePolicy": allow(trust), "inlinePolicy": inline}))
    })?;

    for detail in ["endpoint", "port", "username", "password"] {
        rsp.connection_detail_from(detail, &database, detail)?;
    }
    rsp.status_from("vpcId", &vpc, ID)?;
    rsp.status_from("databaseArn", &database, ARN)?;
    rsp.status_from("roleArn", &role, ARN)
}

/// An IAM policy of one statement.
fn allow(mut statement: Value) -> String {
    statement["Effect"] = json!("Allow");
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

/// The function.
pub fn function() -> Function {
    Function::from_fn(compose)
        .define(Definition::composite::<Spec, Status>("example.org/v1", "AppEnvironment"))
}
