import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

ROOT = Path(__file__).parents[2]
SHIPPED = (ROOT / "configs" / "study.schema.json").read_text()
STUDIES = sorted([*ROOT.glob("tests/cases/*/study.yaml"), *ROOT.glob("configs/*.yaml")])


def faults(text):
    """As an editor finds them: numbers and booleans are typed, and keys are text."""
    study = json.loads(json.dumps(yaml.safe_load(text)))
    return [error.message for error in Draft7Validator(json.loads(SHIPPED)).iter_errors(study)]


def test_the_shipped_schema_is_current(retest):
    Draft7Validator.check_schema(json.loads(SHIPPED))
    assert retest("schema").stdout == SHIPPED, "Run: retest schema > configs/study.schema.json"


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_study_is_valid_but_the_misspelt_one(path):
    assert bool(faults(path.read_text("utf-8"))) == (path.parent.name == "refuse_misspelt_key")


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("type: kapa", "'kapa' is not one of"),
        ("type: icc, measures: [m], mcnemar: exact", "'mcnemar' was unexpected"),
        ("type: kappa, measures: m, interval: exact", "'exact' is not one of"),
        ("type: gee", "'measure' is a required property"),
    ],
)
def test_each_analysis_is_checked_by_its_type(options, fault):
    (found,) = faults(f"{{data: {{path: a.csv, missing: -99}}, analyses: {{a: {{{options}}}}}}}")
    assert fault in found
