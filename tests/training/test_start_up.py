"""PyTorch takes seconds to load, so help and mistakes in a command line must come without it."""

import os
import re

import pytest

from tests.support.datasets import make_dataset


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("train --help", 0, "finescale"),
        ("train fram --out run", 2, "'fram' does not exist"),
        ("train . --out run --system fine", 2, "finescale"),
        ("train photos --out run", 1, "not a dataset"),
        ("compare fram", 2, "'fram' does not exist"),
        ("ablate . --system finescale", 2, "atfem"),
        ("explain . A.jpg", 2, "'A.jpg' does not exist"),
        ("explain . photos/A.jpg --out why.png", 1, "must end in .html"),
        ("export nur --out a.soilmodel", 2, "'nur' does not exist"),
        ("export . --out a.zip", 1, ".soilmodel"),
        ("evaluate simulator fram", 1, "fram: not a folder"),
        ("evaluate simulator .", 1, "a model holds only for its own"),
        ("dataset check . --json", 0, "no lab sheet has a row"),
        ("dataset suggest .", 0, "to-lab.csv"),
        ("dataset pull shed:8080 --out farm", 1, "no such folder; give a box"),
    ],
)
def test_no_pytorch_is_loaded(soilbox, tmp_path, line, code, expected):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "COLUMNS": "200"}
    make_dataset(tmp_path, "sample,sand,silt,clay\nA,40,40,20")
    done = soilbox(*line.split(), code=code, cwd=tmp_path, env=environment)
    assert expected in done.stdout + done.stderr
    loaded = re.findall(r"^import time:.*\| +(\S+)$", done.stderr, re.MULTILINE)
    assert "typer" in loaded
    assert "torch" not in loaded
