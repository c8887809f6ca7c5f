//! A Podman service with its own storage, which serves the Docker API on a socket of its own.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// A running Podman service. Dropping it removes its containers and its images.
///
/// Start it inside [`in_own_network`](crate::in_own_network): a container gets a bridge and
/// firewall rules, which must not reach the host.
pub struct Podman {
    service: Child,
    folder: TempDir,
}

impl Podman {
    /// Starts the service, and waits until it answers.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().display();
        let storage = format!(
            "[storage]\ndriver='overlay'\ngraphroot='{root}/graph'\nrunroot='{root}/run'\n"
        );
        let containers = format!(
            "[containers]\nnetns='slirp4netns'\n\
             default_ulimits=['nofile=4096:4096','nproc=4096:4096']\n\
             [engine]\nruntime='runc'\ncgroup_manager='cgroupfs'\nevents_logger='file'\n\
             tmp_dir='{root}/libpod'\n[network]\nnetwork_config_dir='{root}/net'\n"
        );
        fs::write(folder.path().join("storage.conf"), storage).unwrap();
        fs::write(folder.path().join("containers.conf"), containers).unwrap();
        fs::write(folder.path().join("config.json"), "{}").unwrap();

        let service = command(folder.path())
            .args(["system", "service", "--time=0", &format!("unix://{root}/podman.sock")])
            .stdout(Stdio::null())
            .stderr(fs::File::create(folder.path().join("service.log")).unwrap())
            .spawn()
            .unwrap();
        let mut podman = Self { service, folder };
        let deadline = Instant::now() + Duration::from_secs(120);
        while UnixStream::connect(podman.socket()).is_err() {
            let is_starting =
                podman.service.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(
                is_starting,
                "{}",
                fs::read_to_string(podman.folder.path().join("service.log")).unwrap()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        podman
    }

    /// The value of `DOCKER_HOST` for a client of this service.
    pub fn docker_host(&self) -> String {
        format!("unix://{}", self.socket().display())
    }

    /// The `podman` command, on this service's storage.
    pub fn command(&self) -> Command {
        command(self.folder.path())
    }

    /// Runs `podman`, which must succeed, and returns its trimmed stdout.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().unwrap();
        assert!(
            output.status.success(),
            "podman {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Makes an image of a dynamically linked program and the libraries that it needs.
    pub fn import(&self, program: &Path, image: &str) {
        let linked =
            String::from_utf8(Command::new("ldd").arg(program).output().unwrap().stdout).unwrap();
        let libraries = linked.split_whitespace().filter(|word| word.starts_with('/'));
        let archive = self.folder.path().join("root.tar");
        let mut tar = Command::new("tar");
        tar.args(["--create", "--dereference", "--file"])
            .arg(&archive)
            .arg(program)
            .args(libraries);
        assert!(tar.output().unwrap().status.success());
        let entrypoint = format!("ENTRYPOINT {:?}", [program]);
        self.run(&["import", "--change", &entrypoint, archive.to_str().unwrap(), image]);
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("podman.sock")
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        self.command().args(["rm", "--all", "--force", "--time=0"]).output().ok();
        self.service.kill().ok();
        self.service.wait().ok();
        // The overlay driver leaves its folder mounted on itself.
        Command::new("umount").arg(self.folder.path().join("graph/overlay")).output().ok();
    }
}

fn command(folder: &Path) -> Command {
    let mut podman = Command::new("podman");
    podman
        .env("CONTAINERS_CONF", folder.join("containers.conf"))
        .env("CONTAINERS_STORAGE_CONF", folder.join("storage.conf"))
        .env("DOCKER_CONFIG", folder)
        .env_remove("CONTAINER_HOST");
    podman
}
