import pytest

from tests.project import ROOT


@pytest.fixture(scope="session")
def add_example():
    """Copies an example into a project, with some of its text replaced."""

    def add(project, name, old="", new=""):
        texts = {path.name: path.read_text() for path in (ROOT / "examples" / name).glob("*.*")}
        assert any(old in text for text in texts.values())
        for file, text in texts.items():
            project.write(file, text.replace(old, new) if old else text)
        return project

    return add
