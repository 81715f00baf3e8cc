//! The benchmark `workflows`.

use tidescale_runner::RunError;

pub fn run() -> Result<(), RunError> {
    Err(RunError::failed("this benchmark is not built yet"))
}
