"""From sampled stacks to phases, functions and flames."""

import pytest

from pplbench.comparison.profile import phases
from pplbench.comparison.profile.functions import Sources
from pplbench.comparison.profile.gains import Difference
from pplbench.core.where import Frame, Gain, Where
from pplbench.report import where_text
from pplbench.runner.child_profilers import _own_seconds
from pplbench.runner.profilers import native_name

LIBRARY = """\
def main():
    pass
class Normal:
    def log_prob(self):
        first()
        return {}
class Cauchy:
    def log_prob(self):
        pass  # {}
"""
LINES = {"main": 2, "first": 5, "Normal": 6, "Cauchy": 9}


@pytest.fixture
def difference(tmp_path):
    """Takes each side's seconds by stack, such as "main Normal svd"."""

    def make(*sides, grain=0):
        sampled = []
        for number, side in enumerate(sides):
            (file := tmp_path / f"copy{number}/lib/__init__.py").parent.mkdir(parents=True)
            file.write_text(LIBRARY.format(number, number))

            def frame(name, file=file):
                return Frame("?", str(file), LINES[name]) if name in LINES else Frame(name, "linalg.py", 1)

            sampled.append([(tuple(map(frame, stack.split())), seconds) for stack, seconds in side.items()])
        return Difference(sampled, [Sources() for _ in sides], grain)

    return make


def test_the_deepest_function_that_explains_a_gain_is_named_and_a_comment_is_no_change(difference):
    gains = difference({"main": 5, "main Cauchy": 1}, {"main": 5, "main Cauchy": 3}).gains()
    assert gains == (Gain("Cauchy.log_prob", 1, 3, "lib/__init__.py", 9),)


def test_a_changed_caller_is_blamed_at_the_line_that_gained(difference):
    before = {"main Cauchy svd": 1, "main first": 4}
    [gain] = difference(before, before | {"main Normal svd": 2}).gains()
    assert gain == Gain("Normal.log_prob", 4, 6, "lib/__init__.py", 6, changed=True, inside="svd (linalg.py)")


def test_two_causes_are_both_named_and_noise_is_not(difference):
    before = {"main": 9, "main qr": 0.1, "main svd": 0.1, "main eig": 4}
    after = {"main": 8.5, "main qr": 1.1, "main svd": 2.1, "main eig": 4.5}
    assert [each.name for each in difference(before, after, grain=0.01).gains()] == ["svd", "qr"]


def test_flames_leave_out_what_only_passes_time_on(difference):
    flames = difference({"main a b c": 1, "main d": 1}, {"main a b c": 3, "main d": 1}).flames(
        lambda _: False
    )
    boxes = [(each.name.split()[0], each.depth, each.start, each.before, each.after) for each in flames]
    assert boxes == [("main", 0, 0, 2, 4), ("c", 1, 0, 1, 3), ("d", 1, 3, 1, 1)]


def test_a_stack_gets_its_phase_from_a_mark_or_from_its_time():
    loop, wait = (
        Frame("fori_collect", "/x/numpyro/util.py"),
        Frame("ArrayImpl._value", "/x/jax/_src/array.py"),
    )
    inner = [
        ([Frame("design")], "building the model"),
        ([Frame("_find_and_load", "<frozen importlib._bootstrap>")], "import"),
        ([loop, Frame("trace_to_jaxpr", "/x/jax/_src/interpreters/partial_eval.py")], "tracing"),
        ([loop, Frame("backend_compile", "/x/jax/_src/compiler.py")], "compiling"),
        ([Frame("between chains")], "sampling"),
        ([loop], "sampling"),
        ([Frame("summarise")], "after sampling"),
        ([Frame("summarise"), wait], "sampling"),
    ]
    a_round = [*(((Frame("clocked"), *frames), 1) for frames, _ in inner), ((Frame("diagnostics"),), 1)]
    found = list(phases.in_phases(2 * a_round, phases.SAMPLING))
    assert ([phase for phase, _ in found], found[-1][1]) == (2 * [phase for _, phase in inner], ())


def test_a_loop_of_xla_leaves_out_its_body():
    spans = [("while.3", 0, 10), ("dot.1", 1, 2), ("dot.7", 3, 4), ("sort", 10, 1)]
    found = _own_seconds([{"name": name, "ts": ts, "dur": 1.0 * dur, "tid": 1} for name, ts, dur in spans])
    assert {stack[0].name: round(1e6 * time) for stack, time in found} == {"while": 4, "dot": 6, "sort": 1}


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("stan::math::normal_lpdf<false, Eigen::Matrix<double, -1, 1>, (void*)0>", "stan::math::normal_lpdf"),
        (
            "stan::math::internal::callback_vari<double, stan::math::exp(stan::math::var const&)"
            "::{lambda(auto:1&)#1}>::chain",
            "stan::math::exp",
        ),
        ("0x00007f01", "code without a name in libm.so.6"),
    ],
)
def test_a_compiled_function_has_a_short_name(symbol, name):
    assert native_name(symbol, "libm.so.6") == name


@pytest.mark.parametrize(
    ("gradients", "words"), [(200, "more gradients: 2.00×"), (100, "dearer gradients: 1.00×")]
)
def test_a_slower_sampler_has_more_gradients_or_dearer_ones(gradients, words):
    where = Where("a chain", (Gain("sampling", 1, 2),), Gain("gradients", 100, gradients))
    assert any(line.strip().startswith(words) for line in where_text.lines(where))
