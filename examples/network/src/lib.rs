//! A VPC and its subnets, written with models so that a misspelt field does not compile.
//!
//! After a change to the XRD or the CRDs, write the models again from this crate's folder:
//!
//! ```sh
//! crossfn models example/xrd.yaml schemas --out src/models
//! ```

mod models;

use crossfn::prelude::*;

use models::network::{Access, Network};
use models::subnet::{Subnet, SubnetParameters};
use models::vpc::{Tenancy, Vpc, VpcParameters};

/// The function.
pub fn function() -> Function {
    Function::from_fn(compose)
}

fn compose(req: &Request, rsp: &mut Response) -> Result {
    let Network { spec, .. } = req.composite()?;

    let vpc = Vpc::new(VpcParameters {
        region: spec.region.clone(),
        cidr_block: spec.cidr_block,
        tenancy: (spec.dedicated == Some(true)).then_some(Tenancy::Dedicated),
        ..Default::default()
    });
    let vpc = rsp.compose("vpc", vpc)?;

    for (name, subnet) in spec.subnets.unwrap_or_default() {
        rsp.compose_with(format!("subnet-{name}"), |needs| {
            Ok(Subnet::new(SubnetParameters {
                region: spec.region.clone(),
                vpc_id: Some(needs.field(&vpc, "status.atProvider.id")?),
                cidr_block: subnet.cidr_block,
                public: Some(subnet.access == Some(Access::Public)),
            }))
        })?;
    }
    rsp.status_from("vpcId", &vpc, "status.atProvider.id")
}
