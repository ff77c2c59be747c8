"""The commands and their flags. Each imports what it needs when it runs, so that none pays for another."""

import os
import sys
from typing import Any

import click

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.cli import terminal

_root = click.option(
    "--root", metavar="DIR", help="Work in this folder. The default is the enclosing repository, else the current one."
)
_model = click.option("--model", metavar="MODEL", help="Use this preset, GGUF file, hub name or folder.")
_json = click.option("--json", "as_json", is_flag=True, help="Write the result as JSON.")
_explain = click.option("--explain", is_flag=True, help="Show the sources, the exact prompt and the timings.")
_no_retrieval = click.option("--no-retrieval", is_flag=True, help="Leave the index out, for comparison.")


def main() -> None:
    # numpy's threads would spin beside llama.cpp's, and its matrices here are tiny.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An OpenMP thread spins while it waits for another. On a busy machine, a long spin keeps that one off a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "300")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for name, value in os.environ.items():  # GNOME spells a SOCKS proxy in a way that httpx refuses
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks", "socks5", 1)
    # On Windows a pipe or a file would get the old code page, which lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        commands()
    except MoorlineError as error:
        terminal.tell(str(error))
        sys.exit(1)
    except OSError as error:
        terminal.tell(f"{error.filename or 'A file'} cannot be used ({first_line(error)}). Check it and try again.")
        sys.exit(1)


def _examples(*arguments: str) -> str:
    """The end of a command's help. Click does not rewrap a paragraph that starts with a backspace."""
    return "\b\nFor example:\n" + "\n".join(f"  moorline {it}" for it in arguments)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples("doctor", "search how refunds are rounded", "complete --help"),
)
@click.version_option(package_name="moorline", prog_name="moorline")
def commands() -> None:
    """Complete, search and ask about your code with a small local model."""


@commands.command(epilog=_examples("serve"))
@click.option("--stdio", is_flag=True, expose_value=False, help="This changes nothing; some editors pass it.")
@click.option(
    "--plain", "is_plain", is_flag=True, help="For an editor that shows ghost text but has no Moorline plugin."
)
def serve(is_plain: bool) -> None:
    """Run the language server.

    An editor starts it, and speaks LSP to it over standard input and output.
    """
    # One stray line from a native library would end the connection, so only the protocol keeps descriptor 1.
    writer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    from moorline_server.lsp.server import serve

    serve(sys.stdin.buffer, writer, is_plain=is_plain)


@commands.command(epilog=_examples("index", "index ~/shop --rebuild"))
@click.argument("folder", metavar="[DIR]", required=False)
@_root
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
@_json
def index(folder: str | None, root: str | None, rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date, vectors included."""
    from moorline_server.cli.index import run

    run(folder or root, rebuild=rebuild, as_json=as_json)


@commands.command(epilog=_examples("complete shop/cart.py:42", "complete shop/cart.py:42:17 --explain"))
@click.argument("place", metavar="FILE:LINE[:COLUMN]")
@_root
@_model
@_explain
@_no_retrieval
@_json
def complete(**options: Any) -> None:
    """Suggest what comes next at a place in a file.

    Lines and columns count from 1. Without a column, the cursor is at the line's end.
    """
    from moorline_server.cli.complete import run

    run(**options)


@commands.command(epilog=_examples("search how refunds are rounded", "search retry --limit 3 --json"))
@click.argument("query", nargs=-1, required=True)
@_root
@click.option("--limit", type=click.IntRange(min=1), default=10, show_default=True, help="Show this many hits at most.")
@click.option("--rerank", is_flag=True, help="Order the best hits with a cross-encoder, which is slower.")
@_json
def search(query: tuple[str, ...], **options: Any) -> None:
    """Find code and prose by meaning and by words."""
    from moorline_server.cli.search import search

    search(" ".join(query), **options)


@commands.command(epilog=_examples("symbol Outbox", "symbol pay.refund --callers --depth 2"))
@click.argument("name")
@_root
@click.option("--callers", is_flag=True, help="Show what calls it.")
@click.option("--callees", is_flag=True, help="Show what it calls.")
@click.option("--importers", is_flag=True, help="Show the files that import it.")
@click.option("--references", is_flag=True, help="Show every use of it.")
@click.option("--subclasses", is_flag=True, help="Show the classes that derive from it.")
@click.option("--depth", type=click.IntRange(min=1), default=1, show_default=True, help="Follow this many links.")
@_json
def symbol(name: str, root: str | None, depth: int, as_json: bool, **flags: bool) -> None:
    """Find where a name is defined or used.

    The name may be qualified, as in pay.refund.
    """
    if len(chosen := [relation for relation, is_set in flags.items() if is_set]) > 1:
        raise click.UsageError(f"Give only one of --{' and --'.join(chosen)}.")
    from moorline_server.cli.search import symbol

    symbol(name, chosen[0] if chosen else "definitions", root, depth, as_json=as_json)


@commands.command(epilog=_examples('ask "Where are expired sessions removed?"'))
@click.argument("question", nargs=-1, required=True)
@_root
@_model
@_explain
@_no_retrieval
@_json
def ask(question: tuple[str, ...], **options: Any) -> None:
    """Answer a question about the workspace.

    The answer cites the lines that it rests on.
    """
    from moorline_server.cli.ask import run

    run(" ".join(question), **options)


@commands.command("eval", epilog=_examples("eval", "eval --model smollm2-135m --model qwen2.5-coder-0.5b"))
@click.argument("folder", metavar="[DIR]", required=False)
@_root
@click.option("--model", "models", multiple=True, help="Measure this model. Repeat it to compare several.")
@click.option("--count", type=click.IntRange(min=1), default=100, show_default=True, help="Hide this many lines.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another number hides other lines.")
@click.option("--output", metavar="FILE", help="Write the HTML page here, not in Moorline's cache folder.")
@_json
def evaluate(folder: str | None, root: str | None, **options: Any) -> None:
    """Measure completions on your own code.

    It hides lines, and asks for them again with and without retrieval.
    """
    from moorline_server.cli.evaluate import run

    run(folder or root, **options)


@commands.command(epilog=_examples("tune", "tune --model qwen2.5-coder-1.5b --minutes 15"))
@_root
@_model
@click.option(
    "--minutes",
    type=click.FloatRange(0, 1_440, min_open=True),
    default=5,
    show_default=True,
    help="Take at most this long.",
)
@_json
def tune(**options: Any) -> None:
    """Fit Moorline to a model, on your own code.

    It hides parts of functions, learns where the model needs correcting, and keeps that only if it helps on others.
    """
    from moorline_server.cli.tune import run

    run(**options)


@commands.command(epilog=_examples("models", "models fetch qwen2.5-coder-1.5b"))
@click.argument("action", type=click.Choice(["list", "fetch", "remove"]), default="list")
@click.argument("name", required=False)
@_root
@_json
def models(action: str, name: str | None, root: str | None, as_json: bool) -> None:
    """List, fetch or remove models."""
    if action != "list" and not name:
        raise click.UsageError(f"Name the model to {action}, as in `moorline models {action} smollm2-135m`.")
    from moorline_server.cli.models import run

    run(action, name or "", root, as_json=as_json)


@commands.command(epilog=_examples("doctor", "doctor --model smollm2-135m"))
@_root
@_model
@_json
def doctor(**options: Any) -> None:
    """Check the install, the model and the index."""
    from moorline_server.cli.doctor import run

    run(**options)


@commands.command(epilog=_examples("stats", "stats --reset"))
@click.option("--reset", is_flag=True, help="Set every count back to zero, and forget what was learned.")
@_json
def stats(reset: bool, as_json: bool) -> None:
    """Show what Moorline has saved you on this machine.

    It counts the keys saved, the suggestions and next edits taken, and the waits, and says what was learned.
    """
    from moorline_server.cli.stats import run

    run(reset=reset, as_json=as_json)


@commands.command(epilog=_examples("mcp --root ~/shop"))
@_root
def mcp(root: str | None) -> None:
    """Serve lookups to a coding agent.

    The agent starts it, and speaks MCP to it over standard input and output.
    """
    from moorline_server.cli.mcp_server import run

    run(root)
