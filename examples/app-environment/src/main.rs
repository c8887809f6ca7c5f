//! The function as a server.

fn main() -> std::process::ExitCode {
    function_app_environment::function().main()
}
