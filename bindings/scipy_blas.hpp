#pragma once

namespace foldwise::python {

/// Fills the core's table with SciPy's routines. Raises ImportError if their integers are too wide.
void use_scipy_blas();

}  // namespace foldwise::python
