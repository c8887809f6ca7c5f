//! Serves the function.

fn main() -> std::process::ExitCode {
    function_network::function().main()
}
