"""`retest open`."""

from pathlib import Path
from typing import Annotated

import typer

from retest.cli.console import refusing_plainly, say


def open_page(
    file: Annotated[
        Path | None, typer.Argument(help="An export or a study in this folder, to start from.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="A free one, unless given.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Go from a file to a report in the browser. Reads and writes only in this folder."""
    import threading
    import webbrowser

    from retest.page.server import serve

    def announce(address: str) -> None:
        say(address, stdout=True)
        say(f"The page works in {Path.cwd()}. Ctrl-C stops it, and forgets whatever is not saved.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with refusing_plainly():
        serve(Path.cwd(), file, port, announce)
