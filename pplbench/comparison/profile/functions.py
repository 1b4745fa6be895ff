"""Naming a frame so that both sides agree on it, and telling whether its code changed."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pplbench.core.where import Frame


class Function(NamedTuple):
    file: str  # from the top of its package, so that it is the same in each copy
    name: str  # with its class, and the functions around it

    def __str__(self) -> str:
        return f"{self.name} ({self.file})" if self.file else self.name


class Sources:
    """One side's files."""

    def __init__(self) -> None:
        self._roots: dict[str, Path] = {}  # the folder that holds each top package
        self._functions: dict[Frame, Function] = {}
        self._definitions: dict[Path, list[tuple[str, ast.stmt]]] = {}

    def add(self, files: Iterable[str]) -> None:
        """Those of its top modules, any of which may have taken too little time to be sampled."""
        for file in files:
            self._shortened(Path(file))

    def _shortened(self, file: Path) -> str:
        root = next((each for each in file.parents if not (each / "__init__.py").exists()), file.parent)
        self._roots.setdefault(file.relative_to(root).parts[0], root)
        return file.relative_to(root).as_posix()

    def function(self, frame: Frame) -> Function:
        """A lambda or a comprehension counts as the function that it is written in."""
        if frame not in self._functions:
            self._functions[frame] = self._named(frame)
        return self._functions[frame]

    def differs(self, function: Function, other: "Sources") -> bool:
        """Comments and layout do not count. Nor does a package that only one side has imported."""
        top = function.file.partition("/")[0]
        if top not in self._roots or top not in other._roots:
            return False
        files = self._roots[top] / function.file, other._roots[top] / function.file
        return files[0] != files[1] and self._code(files[0], function) != self._code(files[1], function)

    def _named(self, frame: Frame) -> Function:
        if not (file := Path(frame.file)).is_absolute():
            return Function(frame.file, frame.name)
        around = (
            name for name, node in self._in(file) if node.lineno <= frame.line <= (node.end_lineno or 0)
        )
        return Function(self._shortened(file), [frame.name or "<module>", *around][-1])

    def _code(self, file: Path, function: Function) -> list[str]:
        return [ast.dump(node) for name, node in self._in(file) if name == function.name]

    def _in(self, file: Path) -> list[tuple[str, ast.stmt]]:
        """Outer ones come first. A file that this Python cannot parse has none."""
        if file not in self._definitions:
            self._definitions[file] = []
            with suppress(OSError, SyntaxError, ValueError):
                module = ast.parse(file.read_bytes())
                loose = [each for each in module.body if not isinstance(each, ast.FunctionDef | ast.ClassDef)]
                self._definitions[file] = [*(("<module>", each) for each in loose), *_definitions(module, "")]
        return self._definitions[file]


def _definitions(node: ast.AST, prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + child.name, child
            yield from _definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, prefix)
