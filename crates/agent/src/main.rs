//! The agent by itself, which its tests run. The product runs it as `takeback agent`.

fn main() -> std::process::ExitCode {
    takeback_agent::main()
}
