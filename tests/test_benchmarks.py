from benchmarks.whole_runs import peak_gigabytes


def test_the_peak_memory_of_a_run_does_not_include_that_of_the_benchmark():
    held = b"x" * 300_000_000
    assert 0.1 < peak_gigabytes("-c", "b'x' * 100_000_000") < 0.2 < len(held) / 1e9
