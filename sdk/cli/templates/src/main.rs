fn main() -> std::process::ExitCode {
    @CRATE@::function().main()
}
