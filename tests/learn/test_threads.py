from threadpoolctl import threadpool_info, threadpool_limits

from xlscore.learn.threads import one_blas_thread


def numpy_threads():
    return {library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]}


def test_the_limit_lasts_until_the_last_of_two_overlapping_users_leaves():
    with threadpool_limits(2):
        before, first, second = numpy_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert numpy_threads() == {1 for _ in before}
        second.__exit__(None, None, None)
        assert numpy_threads() == before
