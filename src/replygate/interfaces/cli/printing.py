"""Output for a person at a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from rich.text import Text

from replygate.interfaces.cli.session import output

OUTCOMES = {
    "send": ("SEND", "green"),
    "draft": ("DRAFT", "yellow"),
    "suggest_only": ("SUGGEST", "cyan"),
    "blocked": ("BLOCKED", "magenta"),
}
# Mail could otherwise steer the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


Part = tuple[str, str]  # a text and its style


def print_case(row: dict[str, Any]) -> None:
    _print(_case_parts(row))


def _case_parts(row: dict[str, Any]) -> Iterator[Part]:
    label, colour = OUTCOMES.get(row["outcome"], ("OFF" if row["mode"] else "NOT READ", "red"))
    title = f"  {row['subject'] or '(no subject)'}  "
    origin = " · ".join(filter(None, (row["from"], row["file"])))
    yield from ((label, f"bold {colour}"), (title, "bold"), (f"{origin}\n", "dim"))
    yield _line(_summary(row), "dim")
    yield _line(row["error"], "red")
    if row["reply"]:
        yield textwrap.indent(row["reply"], "  │ ", lambda _: True) + "\n", ""
        yield _line("Sources: " + "; ".join(each["title"] for each in row["sources"]) if row["sources"] else "", "dim")
    failed = [each for each in row["guardrails"] if each["passed"] is False]
    if row["mode"] in ("suggest_only", "auto_draft") and row["outcome"] != "blocked":
        also = " A send would also be held by:" if failed else ""
        yield _line(f"The mode is {row['mode']}, which never sends.{also}")
    elif failed:
        yield _line("Held back by:")
    for guardrail in failed:
        yield from ((f"  ✗ {guardrail['name']}: ", "red"), (f"{guardrail['reason']}\n", ""))


def print_event(row: dict[str, Any]) -> None:
    thread = f"thread {row['thread']}" if row["thread"] else ""
    details = " ".join(f"{key}={_flat(value)}" for key, value in row["metadata"].items() if value not in (None, ""))
    moment = row["at"][:19].replace("T", " ")
    _print([(f"{moment}  ", "dim"), (row["event"], "bold"), (f"  {thread} by {row['actor']}  {details}", "")])


def print_check(ok: bool, text: str) -> None:
    _print([("✓ ", "green") if ok else ("✗ ", "red"), (text, "")])


def _print(parts: Iterable[Part]) -> None:
    """Rich's layout is most of a long list's time, and a pipe has no use for it."""
    plain = [(CONTROL_CHARACTERS.sub("", text), style) for text, style in parts]
    if output.is_terminal:
        output.print(Text.assemble(*plain))
    else:
        print("".join(text for text, _ in plain), flush=True)


def _summary(row: dict[str, Any]) -> str:
    parts = (
        row["machine"] and f"machine mail: {row['machine']}",
        row["language"],
        row["category"],
        ", ".join(row["intents"]),
        row["risk"] and f"{row['risk']} risk",
        row["reply"] and f"confidence {row['confidence']:.2f}",
        row.get("delivery") and f"delivery: {row['delivery']}",
    )
    return " · ".join(filter(None, parts))


def _line(text: str | None, style: str = "") -> Part:
    return f"  {text}\n" if text else "", style


def _flat(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value
