//! What the tests of `new`, `package` and `push` share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, composition};

pub const AMD64: u16 = 62;
pub const ARM64: u16 = 183;
pub const METADATA: &str =
    "apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata:\n  name: function-demo\n";

/// The headers of a static executable, followed by enough bytes to be uploaded in several pieces.
pub fn executable(machine: u16) -> Vec<u8> {
    let mut bytes = vec![0; 120];
    let mut put = |at: usize, value: &[u8]| bytes[at..at + value.len()].copy_from_slice(value);
    put(0, b"\x7fELF\x02\x01\x01");
    put(16, &[2, 0, machine as u8, 0, 1]); // an executable for this machine
    put(24, &[120]); // the entry point
    put(32, &[64]); // where the segment's header is
    put(52, &[64, 0, 56, 0, 1]); // the sizes of both headers, and one segment
    put(64, &[1]); // which is loaded
    put(96, &100_000u32.to_le_bytes()); // and has this size
    let noise =
        std::iter::successors(Some(1u32), |n| Some(n.wrapping_mul(1_664_525).wrapping_add(1)));
    bytes.extend(noise.map(|n| n.to_be_bytes()[0]).take(100_000));
    bytes
}

/// A folder that is also the home of what runs in it, so that no real credentials are found.
pub struct Home(Folder);

impl Home {
    pub fn empty() -> Self {
        Self(Folder::new())
    }

    /// With a function's metadata, and the binaries `amd64` and `arm64`.
    pub fn with_function() -> Self {
        let home = Self::empty();
        home.write("package/crossplane.yaml", METADATA);
        home.write("amd64", executable(AMD64));
        home.write("arm64", executable(ARM64));
        home
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Runs `program` with the words of `args`.
    pub fn run(&self, program: impl AsRef<Path>, args: &str) -> Ran {
        self.command(program, args).output().unwrap().into()
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        let toolchain = Path::new(env!("CARGO")).parent().unwrap();
        let path = [&self.path("bin"), toolchain, Path::new("/usr/bin"), Path::new("/bin")];
        command
            .env_clear()
            .env("HOME", self.path(""))
            .env("XDG_RUNTIME_DIR", self.path("run"))
            .env("PATH", std::env::join_paths(path).unwrap());
        if self.path("ca.crt").exists() {
            command.env("SSL_CERT_FILE", self.path("ca.crt"));
        }
        command.current_dir(self.path("")).args(args.split(' '));
        command
    }

    /// Writes `xr.yaml`, and a `composition.yaml` with this one step.
    pub fn write_pipeline(&self, step: Value) {
        let xr = json!({"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "a"}});
        let mut composition = composition("");
        composition["spec"]["pipeline"] = json!([step]);
        self.write("xr.yaml", xr.to_string());
        self.write("composition.yaml", composition.to_string());
    }

    /// A render whose one function can only come from `image`.
    pub fn render_with_image(&self, image: &str) -> Command {
        self.write_pipeline(json!({"step": "one", "functionRef": {"name": "function-demo"}}));
        let function = json!({
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Function",
            "metadata": {"name": "function-demo"},
            "spec": {"package": image},
        });
        self.write("function.yaml", function.to_string());
        self.command(env!("CARGO_BIN_EXE_crossfn"), "render xr.yaml composition.yaml function.yaml")
    }

    pub fn crossfn(&self, args: &str) -> Ran {
        self.run(env!("CARGO_BIN_EXE_crossfn"), args)
    }
}

impl Ran {
    /// Stdout, of a command that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        self.expect(0, &[]).stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    /// Asserts that the command failed with `code`, said `text` and gave a hint.
    #[track_caller]
    pub fn refused(&self, code: i32, text: &str) {
        assert_eq!(self.expect(code, &[text, "hint: "]).stdout, "");
    }
}
