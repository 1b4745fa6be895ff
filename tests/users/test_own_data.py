import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pplbench
from pplbench.core.errors import InputError
from pplbench.problems import own_data
from pplbench.problems.own_data import Request
from pplbench.registration import CATALOGUE
from pplbench.tables import base, decimals
from pplbench.tables.base import Layout

CLEAN = "dose,weight,y\n0.5,1200.25,1\n-1.75,980.5,0\n2.25,1010,1\n0.125,1500.75,0\n"
X = [[0.5, 1200.25], [-1.75, 980.5], [2.25, 1010], [0.125, 1500.75]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200").replace("1500", "1\u00a0500"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "capitals and spaces": CLEAN.upper().replace(",", " , "),
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",,\n,,,,\n\n"),
    "an empty first column": "," + CLEAN.replace("\n", "\n,"),
    "a title": "sep=;\nTrial 7, spring\nresponse;y\n\n" + GERMAN,
    "truth values": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",no\n"),
    "minus sign and exponent": CLEAN.replace("-1.75", "\u22121.75E+00"),
}
REGRESSIONS = ("gp_regression", "logistic_regression", "robust_regression")


@pytest.fixture
def load(tmp_path):
    def read(content, model="logistic_regression", name="data.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return own_data.load(pplbench.get_model(model), Request(tmp_path / name, **options))

    return read


@pytest.mark.parametrize("model", REGRESSIONS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(load, model, variant):
    whole = load(VARIANTS[variant], model, train_fraction=1).split()
    predictors, response = whole.train.values()
    assert (predictors.tolist(), response.tolist(), whole.test) == (X, [1, 0, 1, 0], None)
    assert load(VARIANTS[variant], model).split().data_hash == load(CLEAN, model).split().data_hash


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("980.5,0", "980.5,2"),
            "line 3, column 'y' is 2, and must be a whole number from 0 to 1",
        ),
        ("A title\n\n" + CLEAN.replace("980.5", "NA"), "line 5, column 'weight': the value is missing"),
        (CLEAN.replace("980.5", "12 kg"), "line 3, column 'weight': '12 kg' is not a number"),
        (CLEAN.replace("980.5", "1e999"), "line 3, column 'weight' is inf, and must be finite"),
        (CLEAN.replace("980.5", "980,5"), "line 3 has 4 cells, but the header on line 1 has 3"),
        (CLEAN.replace(",980.5", ""), "line 3 has 2 cells"),
        (
            CLEAN.replace("980.5", '"980.5'),
            "line 3: unexpected end of data; is a quotation mark out of place",
        ),
        (GERMAN.replace("980,5", "980.5"), "'980.5' has another decimal mark than the rest"),
        ("x;y\n1.234;1\n5.678;0\n", "'1.234' could be 1.234 or 1234; say which with --ppl-decimal"),
        ('x,y\n"1,234",1\n12,0\n', "'1,234' could be 1234 or 1.234"),
        (
            CLEAN.replace(",y", ",cured"),
            "only 'dose', 'weight', 'cured'; name the response with --ppl-response",
        ),
        (CLEAN.replace("weight", "dose"), "has 2 columns called 'dose'"),
        (",x,y\n1,0.5,1\n2,0.7,0\n", "column 1 of .* has values but no name; name the predictors"),
        ("id,x,y\n1,0.5,1\n2,0.7,0\n", "column 'id' of .* only numbers the rows"),
        ("who,x,y\nA,0.5,1\nB,0.7,0\n", "column 'who' of .* holds text, such as 'A'"),
        ("Patient ID,y\n1007,1\n1003,0\n", "column 'Patient ID' of .* only numbers the rows"),
        (CLEAN.replace("980.5", "no"), "line 3, column 'weight': 'no' is not a number"),
        ("x,y\n" + "2,1\n3,0\n" * 6 + "30,6\n", "line 14 is a summary"),
        ("x,y\n", "has no rows below its header"),
        ("x y\n1 0\n", "see --ppl-separator"),
        ("x,y\n1,0\n", "leaves one side empty"),
        ("\n", "is empty"),
        (CLEAN.replace("dose", "Größe").encode("cp1252"), "is not UTF-8 text.*--ppl-encoding=cp1252"),
        (pickle.dumps({"y": [1]}), "is not UTF-8 text"),
    ],
)
def test_a_fault_is_named_with_its_place(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_the_options_mend_what_their_messages_name(load):
    text = "Größe Ort Geheilt\n1.234 A 1\n5.678 B 0\n".encode("cp1252")
    request = {"response": "geheilt", "predictors": ("größe",), "train_fraction": 1}
    layout = Layout("cp1252", " ", ",")
    given = load(text, layout=layout, **request)
    assert given.split().train["X"].tolist() == [[1234], [5678]]
    assert [line.strip() for line in given.summary] == [
        "data.csv: 2 rows to train, no test set, so no PLL",
        "X[0] is 'Größe', from 1234 to 5678",
        "y is 'Geheilt', from 0 to 1",
        "not used: 'Ort'",
        "warning: 'Größe' is far from unit size, so samplers may be slow or fail; see --ppl-standardize",
    ]
    assert load(text, layout=replace(layout, decimal="."), **request).split().train["X"][0] == 1.234
    with pytest.raises(InputError, match="'Geheilt' would be used twice"):
        load(text, layout=layout, response="geheilt", predictors=("Geheilt",))


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:,.2f}", "{:.17E}"]))
def test_a_number_is_read_back_with_either_mark(number, form):
    text = form.format(number)
    wanted = float(text.replace(",", ""))
    assert decimals.read(text, ".") == decimals.read(text.translate(str.maketrans(".,", ",.")), ",") == wanted


def test_a_sorted_file_is_split_at_random_and_loses_no_row(load):
    split = load("x,y\n" + "".join(f"{i},{int(i >= 50)}\n" for i in range(100)), train_fraction=0.8).split()
    assert sorted([*split.train["X"].ravel(), *split.test["X"].ravel()]) == list(range(100))
    assert (len(split.test["y"]), set(split.test["y"])) == (20, {0, 1})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,1,2", "b,2,5", "c,4,1", "", "Mean,2.3,2.7", "SD,1.5,2.1"], "line 6 is a summary"),
        (["a,1,2", "b,2,5", "Total,3,7", *["c,4,1"] * 6, "Total,24,6"], "line 4 is a summary"),
        (["a,1,2", '",2,5', "b,4,1", '",3,3'], "line 3: a quotation mark swallows the next lines"),
    ],
)
def test_what_an_unused_column_shows_is_not_missed(load, rows, message):
    with pytest.raises(InputError, match=message):
        load("\n".join(["note,x,y", *rows]), "robust_regression", predictors=("x",))


def test_a_category_or_a_note_is_no_summary(load):
    text = 'note,x,y\naverage,1,0\n"two\nlines",0,1\nTotal knee,0,0\naverage,2,1\n'
    assert len(load(text, predictors=("x",), train_fraction=1).split().train["y"]) == 4


def test_predictors_are_standardized_by_the_training_rows(load):
    raw, scaled = (load(CLEAN, standardise=each).split() for each in (False, True))
    mean, sd = raw.train["X"].mean(axis=0), raw.train["X"].std(axis=0)
    np.testing.assert_allclose(abs(scaled.train["X"]), 1)
    np.testing.assert_allclose(scaled.test["X"] * sd + mean, raw.test["X"])
    with pytest.raises(InputError, match="'x' is the same in every training row"):
        load("x,y\n5,0\n5,1\n", standardise=True)


def test_a_test_file_is_matched_by_name(load, tmp_path):
    (tmp_path / "test.csv").write_text("Y;Weight;note;Dose\n1;7,5;new;0,25\n")
    split = load(CLEAN, test=tmp_path / "test.csv").split()
    assert (split.train["X"].tolist(), split.test["X"].tolist()) == (X, [[0.25, 7.5]])
    with pytest.raises(InputError, match="either --ppl-test-data or --ppl-train-fraction"):
        load(CLEAN, test=tmp_path / "test.csv", train_fraction=0.5)


@pytest.mark.parametrize("name", CATALOGUE.model_names)
def test_stans_json_gives_any_model_its_data(load, tmp_path, name):
    model = pplbench.get_model(name)
    split = model.instantiate(seed=1).split()
    sizes = {key.upper(): size for key, size in model.derived(split).items() if isinstance(size, int)}
    (tmp_path / "test.json").write_text(json.dumps(dict(split.test), default=np.ndarray.tolist))
    text = json.dumps({**sizes, **split.priors, **split.train}, default=np.ndarray.tolist)
    assert load(text, name, "data.json", test=tmp_path / "test.json").split().data_hash == split.data_hash


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"N": 2}, "says that N is 2, but its arrays make it 4"),
        ({"y": [1, 0, 1]}, "differ in rows: 'y' has 3, 'X' has 4"),
        ({"X": [*X[:3], [1]]}, "'X', row 4 differs in length from row 1"),
        ({"X": [*X[:3], [1, "NaN"]]}, "'X', row 4: \"NaN\" is not a number"),
        ({"X": [*X[:3], [1, float("inf")]]}, "'X', row 4, column 2 is inf"),
        ({"alpha_scale": -1}, "alpha_scale must be positive"),
    ],
)
def test_a_fault_in_json_is_named(load, changes, message):
    with pytest.raises(InputError, match=message):
        load(json.dumps({"X": X, "y": [1, 0, 1, 0], **changes}), name="data.json")


def test_other_models_take_their_columns_by_name(load):
    text = "y,sigma,state,district,type\n1.5,1,8,0,0\n0.5,1,1,0,0\n"
    with pytest.raises(InputError, match=r"line 2, column 'state' is 8, .* 0 to 7 .*see --ppl-prior"):
        load(text, "n_schools")
    assert load(text, "n_schools", priors={"num_states": 9}).split().priors["num_states"] == 9
    assert load(text, "eight_schools").split().test is None
    with pytest.raises(InputError, match=r"needs a \.json file"):
        load(text, "noisy_or_topic")


def test_data_past_a_limit_is_refused(load, gp, monkeypatch):
    with pytest.raises(InputError, match=f"over {gp.most_rows:,} rows, which is the limit of gp_regression"):
        load("x,y\n" + "a,b\n" * (gp.most_rows + 1), "gp_regression")
    with pytest.raises(InputError, match="the limit of gp_regression"):
        gp.instantiate(seed=1, n=10**6)
    with pytest.raises(InputError, match="1,001 predictors"):
        load(json.dumps({"X": [[0] * 1001] * 2, "y": [0, 1]}), name="wide.json")
    monkeypatch.setattr(base, "LARGEST_FILE_MB", 1)
    with pytest.raises(InputError, match="has 2 MB, and the limit is 1"):
        load(bytes(2**21))


@pytest.mark.slow
def test_a_real_ppl_fits_a_spreadsheets_file_as_it_does_the_same_arrays(project, real, published):
    real("numpyro")
    for name, part in (("my data.csv", published.train), ("test.csv", published.test)):
        rows = "".join(f"{y};{x}\r\n" for [x], y in zip(part["x"].tolist(), part["y"].tolist(), strict=True))
        project.write(name, "\ufeffSpring survey\r\n\r\nHeight;Time\r\n" + rows.replace(".", ","))
    data = ["--ppl-data=my data.csv", "--ppl-test-data=test.csv", "--ppl-response=height"]
    choice = ["--ppl-model=gp_regression", "--ppl=numpyro", "--ppl-algorithm=nuts"]
    run = project.run("benchmarks", *data, *choice, "--ppl-report=report", "-n1", faults="")
    [(name, cell)] = run.cells.items()
    assert (run.code, name) == (0, "gp_regression.my_data/numpyro/nuts")
    assert cell["instance"]["data_hash"] == published.data_hash
    assert cell["accuracy_sds"] < 0.2
    assert "my data.csv: 30 rows to train, 30 to test" in run.output
    assert "<dd>Height</dd>" in (project.folder / "report/index.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ppl-data=bad.csv", "--ppl-model=gp_regression"], "line 3, column 'y': the value is missing"),
        (["--ppl-data=bad.csv"], "--ppl-data needs one --ppl-model"),
        (["--ppl-response=y"], "--ppl-response needs --ppl-data"),
        (["--ppl-setting=advi.warmup=5"], "unknown setting 'warmup'"),
    ],
)
def test_bad_data_is_refused_before_any_ppl_starts(project, options, message):
    project.write("bad.csv", "x,y\n1,2\n3,\n")
    run = project.run("benchmarks", *options)
    assert (run.code, project.notes("launches")) == (pytest.ExitCode.USAGE_ERROR, [])
    assert message in run.output
