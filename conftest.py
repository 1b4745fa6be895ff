import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="harness tests: fail if a PPL is missing, and run the tests that download packages",
    )
