import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def _one_blas_thread():
    """The plain solvers' matrices are small, and threads only wait for each other."""
    with threadpool_limits(1, "blas"):
        yield
