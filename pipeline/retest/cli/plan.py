"""`retest plan`."""

import json
from typing import Annotated, Literal

import typer

from retest.cli.console import refusing_plainly, say
from retest.errors import RefusalError
from retest.results.formatting import counted


def plan(
    coefficient: Annotated[
        Literal["icc", "kappa"],
        typer.Argument(metavar="icc|kappa", help="icc for scores, kappa for categories."),
    ],
    expected: Annotated[float, typer.Option(metavar="X", help="The value that you take to be true.")],
    criterion: Annotated[
        float | None, typer.Option(metavar="C", help="The whole interval is to lie at or above this.")
    ] = None,
    width: Annotated[
        float | None,
        typer.Option(metavar="W", help="Or it is to be no wider than this, from limit to limit."),
    ] = None,
    assurance: Annotated[float, typer.Option(metavar="P", help="The chance of reaching that aim.")] = 0.8,
    occasions: Annotated[int, typer.Option(metavar="K", help="The number of occasions or raters.")] = 2,
    shares: Annotated[
        str, typer.Option(metavar="A,B", help="For kappa, each category's share. 0.5,0.5 unless given.")
    ] = "",
    level: Annotated[
        Literal["binary", "nominal", "ordinal"],
        typer.Option(help="For kappa. Ordinal answers get linear weights, as in the report."),
    ] = "nominal",
    dropout: Annotated[float, typer.Option(metavar="P", help="The share who will not complete.")] = 0,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print n, recruit and the sentence as JSON.")
    ] = False,
) -> None:
    """Work out how many people a study needs."""
    from retest.analyses.planning import Assumptions, plan_study

    with refusing_plainly():
        categories = _shares(shares), level == "ordinal"
        size = plan_study(
            Assumptions(coefficient, expected, criterion, width, assurance, occasions, *categories, dropout)
        )
    if as_json:
        say(json.dumps({"n": size.n, "recruit": size.recruit, "sentence": size.sentence}), stdout=True)
        return
    recruit = f", so recruit {counted(size.recruit)}" if dropout else ""
    say(f"Analyse {counted(size.n)}{recruit}.\n\nFor the protocol:\n{size.sentence}\n", stdout=True)
    say("The number to analyse under nearby assumptions:", stdout=True)
    for first, *cells in size.table():
        say(f"{first:<8}", *(f"{cell:>17}" for cell in cells), stdout=True)


def _shares(text: str) -> list[float]:
    try:
        return [float(each) for each in text.replace(",", " ").split()]
    except ValueError:
        raise RefusalError(f"The shares are '{text}', and must be numbers such as 0.3,0.7.") from None
