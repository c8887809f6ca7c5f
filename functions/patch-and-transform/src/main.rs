//! The function as a server.

fn main() -> std::process::ExitCode {
    function_patch_and_transform::function().main()
}
