import pytest

pytest_plugins = ["pytester"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--require-ppls", action="store_true", help="fail, not skip, a harness test whose PPL is missing"
    )
