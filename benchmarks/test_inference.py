import pytest

from fixtures.instances import CASES


@pytest.mark.ppl_matrix(CASES)
def test_inference(ppl_benchmark, split, ppl, algorithm):
    """One cell. pplbench fails it if the posterior is not good enough for the timing to count."""
    ppl_benchmark(split, ppl=ppl, algorithm=algorithm)
