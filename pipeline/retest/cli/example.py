"""`retest example`."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from retest.cli.console import refusing_plainly, say
from retest.errors import RefusalError
from retest.render.saving import written_whole
from retest.results.formatting import offer

# A bundled study runs in place from configs/; its copy finds the data beside it.
_DATA_FOLDER = "../data_examples/"


def example(
    name: Annotated[str | None, typer.Argument(help="The study to copy. Without it, list them.")] = None,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the copy.")] = Path(),
) -> None:
    """List the bundled studies, or copy one with its data."""
    import yaml

    studies = {
        file.name.removesuffix(".yaml"): file.read_text("utf-8")
        for file in sorted(files("retest.configs").iterdir(), key=lambda file: file.name)
        if file.name.endswith(".yaml")
    }
    if name is None:
        for each, text in studies.items():
            say(f"{each:<18}{yaml.safe_load(text)['title']}", stdout=True)
        return
    with refusing_plainly():
        if name not in studies:
            raise RefusalError(f"There is no example '{name}'.{offer(name, studies)}")
        data = yaml.safe_load(studies[name])["data"]["path"].removeprefix(_DATA_FOLDER)
        study = folder / f"{name}.yaml"
        _write_new(
            {
                study: studies[name].replace(_DATA_FOLDER, "").encode(),
                folder / data: files("retest.data_examples").joinpath(data).read_bytes(),
            }
        )
    say(f"Copied {study} and its data. Next: retest run {study}")


def _write_new(contents: dict[Path, bytes]) -> None:
    from retest.history.runs import content_of

    for path, content in contents.items():
        if os.path.lexists(path) and content_of(path) != content:
            raise RefusalError(f"{path} exists and differs from the example. Choose another folder.")
    for path, content in contents.items():
        with written_whole(path) as draft:
            draft.write_bytes(content)
