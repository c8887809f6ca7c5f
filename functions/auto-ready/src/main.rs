//! The function as a server.

fn main() -> std::process::ExitCode {
    function_auto_ready::function().main()
}
