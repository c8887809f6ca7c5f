//! The environment's whole life, simulated.

mod mishaps;

use crossfn_harness::{Result, Scenario};
use function_app_environment::function;

fn scenario() -> Scenario {
    Scenario::from_folder("example").function("function-app-environment", function())
}

#[test]
fn is_created_survives_faults_and_is_torn_down_in_order() -> Result {
    let mut sim = scenario().simulate()?;
    sim.check()?;
    assert!(sim.is_ready());
    assert!(sim.created().before("vpc", "database"));
    assert_eq!(sim.resource("database")?["metadata"]["name"], "shop-staging-db");

    let faults = sim.faults()?;
    faults.check()?;
    assert!(faults.changed_specs().is_empty());

    let teardown = sim.teardown()?;
    assert!(teardown.deleted().before("database", "vpc"));
    teardown.check()
}

#[test]
fn the_committed_xrd_is_fresh() {
    crossfn::schema::assert_fresh(function().xrd(), "example/xrd.yaml");
}
