//! The function as a server.

fn main() -> std::process::ExitCode {
    function_go_templating::function().main()
}
