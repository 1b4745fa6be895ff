"""What a user can do about a package that an interpreter lacks."""

import re
import shlex
from pathlib import Path

import uv

from pplbench.core.errors import CellError
from pplbench.environments.checkouts import PROJECT_FILES
from pplbench.environments.interpreters import Interpreter
from pplbench.ppls.spec import package_name

NOT_INSTALLED = re.compile(r"(?:No module named|No package metadata was found for) '?([\w.-]+)'?$")
# The distributions of common modules, where their names differ.
DISTRIBUTIONS = {"PIL": "pillow", "mpl_toolkits": "matplotlib", "sklearn": "scikit-learn", "yaml": "pyyaml"}


def for_missing_import(interpreter: Interpreter, error: str) -> str | None:
    """The advice, if a user's program imports a package that is not there."""
    missing = NOT_INSTALLED.search(error)
    if not missing or "." in missing[1] or interpreter.overlay.folder:
        return None
    wanted = DISTRIBUTIONS.get(missing[1], missing[1])
    command = [uv.find_uv_bin(), "pip", "install", "--python", str(interpreter.executable), wanted]
    return f"If that is a package, add it to {interpreter.ppl.name}'s environment: `{shlex.join(command)}`"


def for_missing_package(interpreter: Interpreter, last_words: str) -> str | None:
    """The advice, if a child in a user's environment died for lack of a package."""
    missing = NOT_INSTALLED.search(last_words)
    if not missing or interpreter.source == "managed" or interpreter.overlay.folder:
        return None
    ppl = interpreter.ppl
    wanted = list(ppl.recipe(upgrade=True, with_optional=False).libraries)
    cause = f"its Python lacks {missing[1]}"
    if project := _source_folder(interpreter):
        others = [each for each in wanted if package_name(each) != package_name(ppl.packages[0])]
        wanted = ["--editable", str(project), *others]
        cause = f"{ppl.name} is taken from the checkout {project}, and {cause}"
    return f"{cause}: run `{shlex.join([str(interpreter.executable), '-m', 'pip', 'install', *wanted])}`"


def _source_folder(interpreter: Interpreter) -> Path | None:
    """The folder that pip could install, if the PPL runs from its sources."""
    try:
        folder = interpreter.described.get(package_name(interpreter.ppl.packages[0]), {}).get("folder")
    except CellError:
        return None
    places = (Path(folder), *Path(folder).parents) if folder else ()
    return next((each for each in places if any((each / name).is_file() for name in PROJECT_FILES)), None)
