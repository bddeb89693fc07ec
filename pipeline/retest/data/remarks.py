"""What the user is told of how the files were read."""

from collections.abc import Sequence

import numpy as np

from retest.data.account import Account
from retest.data.cells import quoted
from retest.data.layout.columns import Tables
from retest.data.panel import Coded, Measure
from retest.data.spec import DataSpec, for_occasion
from retest.results.formatting import counted, listing


def tell_hidden_rows(tables: Tables, account: Account) -> None:
    for table in tables.values():
        if hidden := int(np.isin(table.rows, table.hidden).sum()):
            account.doubt(
                f"{table.file} has {counted(hidden, 'hidden row')}, which the results include. To leave rows "
                "out, delete them, or say which to keep with 'where' under 'data'.",
                "hidden_rows",
            )


def tell_encodings(data: DataSpec, tables: Tables, coded: Sequence[Coded], account: Account) -> None:
    """The words shown are those that a report may show anyway, so none is one person's own."""
    labels = [label for each in coded if isinstance(each, Measure) for label in each.item_labels.values()]
    words = [*(name for each in coded for name in each.categories), *labels]
    for occasion, table in tables.items():
        if (
            table.encoding
            and not table.encoding.startswith("utf")
            and not for_occasion(data.encoding, occasion)
        ):
            shown = [quoted(word) for word in dict.fromkeys([*words, *table.names]) if not word.isascii()][:3]
            gives = f", which gives {listing(shown)}" if shown else ""
            account.remarks.append(
                f"{table.file} was read in the encoding {table.encoding}{gives}. If letters look wrong, give "
                "'encoding' under 'data'."
            )
