//! The function as a server.

fn main() -> std::process::ExitCode {
    function_environment_configs::function().main()
}
