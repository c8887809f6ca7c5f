//! Functions in containers, through a Podman service that the test starts.

use std::process::Command;

use crossfn_test_support::{Podman, binary, in_own_network, tools};
use rustix::process::{Pid, Signal, kill_process};

use super::sources::{Background, assert_ready, awaiting_auto_ready};
use super::{RENDER, function, wait_until};
use crate::support::Ran;

const IMAGE: &str = "localhost/readiness:v1";

#[test]
fn an_image_runs_as_its_annotations_say() {
    let Some(_) = tools() else { return };
    in_own_network(|| {
        let podman = Podman::start();
        podman.import(&binary("function-auto-ready"), IMAGE);
        let (folder, server) = awaiting_auto_ready();
        let command = |package: &str, settings: &[(&str, &str)]| -> Command {
            folder.write("functions.yaml", function("function-auto-ready", package, settings));
            let mut command = folder.command();
            command.args(RENDER).args(["functions.yaml", "-o", "observed.yaml", "--timeout=5m"]);
            command.arg(format!("--function=fn={}", server.address));
            command.env("DOCKER_HOST", podman.docker_host());
            command
        };
        let run = |command: &mut Command| Ran::from(command.output().unwrap());
        let containers =
            || podman.run(&["ps", "--all", "--format={{.Names}} {{.State}}"]).to_lowercase();

        assert_ready(&run(&mut command(IMAGE, &[])));
        assert_eq!(containers(), "");

        let bad_flag = "--function-args=function-auto-ready=--no-such-flag";
        run(command(IMAGE, &[]).arg(bad_flag)).expect(1, &["exit status: 2", "--no-such-flag"]);
        let never = [("runtime-docker-pull-policy", "Never")];
        run(&mut command("localhost/absent:v1", &never)).expect(1, &["is not on this machine"]);
        // Nothing listens there, as the network is this test's own.
        run(&mut command("127.0.0.1:1/absent:v1", &[]))
            .expect(1, &["cannot pull 127.0.0.1:1/absent:v1"]);
        assert_eq!(containers(), "");

        let kept = |cleanup| {
            let name = ("runtime-docker-name", "kept");
            let (image, env) = (("runtime-docker-image", IMAGE), ("runtime-docker-env", "A=1,B=2"));
            command("localhost/absent:v1", &[name, image, env, ("runtime-docker-cleanup", cleanup)])
        };
        assert_ready(&run(&mut kept("Orphan")));
        assert!(containers().starts_with("kept up") || containers() == "kept running");
        let inspect = || podman.run(&["inspect", "--format={{.Id}} {{.Config.Env}}", "kept"]);
        let first = inspect();
        assert!(first.contains("A=1") && first.contains("B=2"), "{first}");
        assert_ready(&run(&mut kept("Stop")));
        assert!(containers().starts_with("kept exited"), "{}", containers());
        assert_eq!(inspect()[..64], first[..64]);
        assert_ready(&run(&mut kept("Remove")));
        assert_eq!(containers(), "");

        // It listens on another port, so the render is still waiting when it is interrupted.
        let elsewhere = "--function-args=function-auto-ready=--address=127.0.0.1:1234";
        let mut waiting = Background(command(IMAGE, &[]).arg(elsewhere).spawn().unwrap());
        wait_until("the container exists", || !containers().is_empty());
        kill_process(Pid::from_child(&waiting.0), Signal::INT).unwrap();
        assert_eq!(waiting.0.wait().unwrap().code(), Some(130));
        assert_eq!(containers(), "");
    });
}
