"""Tables of questions and answers, in CSV or a spreadsheet. Each row becomes an article."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from replygate.adapters.documents.office import open_archive
from replygate.adapters.documents.text import is_internal, read_text, without_markup
from replygate.adapters.documents.types import FILE_BYTES, Document, DocumentError
from replygate.core.mail.characters import one_line, storable

Row = list[str]

# Each column's names, the more telling first: "Question" beats "Title" where a table has both.
_QUESTION = (
    "questions?|fragen?|preguntas?|perguntas?|domand[ae]|vra(?:ag|gen)|pytanie|fråga|вопрос",
    "q|faq|title|titel|titre|t[ií]tulo",
)
_ANSWER = (
    "answers?|antwort(?:en)?|r[ée]ponses?|respuestas?|respostas?|rispost[ae]|antwoord(?:en)?|odpowiedź|svar|ответ",
    "a|reply|response|solution|body|content|text",
)
_ROWS_ABOVE_HEADER = 30
_MOST_CELLS = 10_000_000
_CELL_REFERENCE = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})["']""")
_NO_COLUMNS = 'has no columns of questions and answers. Head them "Question" and "Answer"'

csv.field_size_limit(FILE_BYTES)


@dataclass(frozen=True)
class _Layout:
    header: Row  # in lower case; empty if the table has none
    first_row: int
    question: int
    answer: int


def read_csv(document_id: str, content: bytes) -> Iterator[Document]:
    text = read_text(content)
    for delimiter in ",;\t|":
        if layout := _find_layout(list(islice(_csv_rows(text, delimiter, strict=False), _ROWS_ABOVE_HEADER))):
            yield from _articles(document_id, _csv_rows(text, delimiter, strict=True), layout)
            return
    raise DocumentError(_NO_COLUMNS)


def _csv_rows(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from ([cell.strip() for cell in row] for row in reader)
    except csv.Error as error:
        raise DocumentError(f"has a quotation mark out of place, at or before line {reader.line_num}") from error


def read_spreadsheet(document_id: str, content: bytes) -> Iterator[Document]:
    if content.startswith(b"PK"):
        _refuse_vast_sheets(content)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = (
        [
            list(map(_cell_text, row))
            for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
        ]
        for name in names
    )
    tables = [(rows, layout) for rows in sheets if (layout := _find_layout(rows[:_ROWS_ABOVE_HEADER]))]
    if not tables:
        raise DocumentError(_NO_COLUMNS)
    seen: Counter[str] = Counter()
    for rows, layout in tables:
        yield from _articles(document_id, rows, layout, seen)


def _refuse_vast_sheets(content: bytes) -> None:
    """The library fills in every cell up to the furthest one, so one stray cell can ask for all the memory."""
    archive = open_archive(content)
    for name in archive.namelist():
        rows = columns = 0
        for found in _CELL_REFERENCE.finditer(archive.read(name)):
            column = sum(((letter & 31) * 26**place) for place, letter in enumerate(reversed(found[1])))
            if column:
                rows, columns = max(rows, int(found[2])), max(columns, column)
        if rows * columns > _MOST_CELLS:
            raise DocumentError("has a sheet of more than 10 million cells. Copy the table to a new workbook")


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else storable(str(cell))).strip()


def _find_layout(rows: list[Row]) -> _Layout | None:
    for number, row in enumerate(rows):
        header = [one_line(cell).lower().strip(":*# ") for cell in row]
        question, answer = _find_column(header, _QUESTION), _find_column(header, _ANSWER)
        if question is not None and answer is not None and question != answer:
            return _Layout(header, number + 1, question, answer)
    return _layout_without_header(rows)


def _find_column(header: Row, names: tuple[str, str]) -> int | None:
    telling, general = names
    for pattern in (telling, rf"(?:\w+[ _-]){{0,2}}(?:{telling})(?:[ _-](?:text|\(.*\)|\w\w))?", general):
        for index, cell in enumerate(header):
            if re.fullmatch(pattern, cell[:60]) and not cell.endswith(("id", "no", "nr")):
                return index
    return None


def _layout_without_header(rows: list[Row]) -> _Layout | None:
    """Two columns, of which the first plainly holds questions."""
    filled = [[index for index, cell in enumerate(row) if cell] for row in rows]
    columns = sorted({index for indexes in filled for index in indexes})
    asking = [
        len(indexes) == 2 and row[indexes[0]].endswith(("?", "？")) for row, indexes in zip(rows, filled, strict=True)
    ]
    if len(columns) != 2 or sum(asking) * 2 <= sum(map(bool, filled)):
        return None
    first_pair = next(number for number, indexes in enumerate(filled) if len(indexes) == 2)
    is_header = not asking[first_pair] and len(" ".join(rows[first_pair]).split()) <= 4
    return _Layout([], first_pair + is_header, *columns)


def _articles(
    table_id: str, rows: Iterable[Row], layout: _Layout, seen: Counter[str] | None = None
) -> Iterator[Document]:
    seen = Counter() if seen is None else seen
    for fields, question, answer in _entries(rows, layout):
        document = Document(_row_id(table_id, fields, question), question, answer, internal=is_internal(fields))
        seen[document.id] += 1
        yield document if seen[document.id] == 1 else replace(document, id=f"{document.id}-{seen[document.id]}")


def _entries(rows: Iterable[Row], layout: _Layout) -> Iterator[tuple[dict[str, str], str, str]]:
    """A question without an answer is passed over. An answer without a question goes on from the row above."""
    fields: dict[str, str] = {}
    question, paragraphs = "", list[str]()
    for number, row in enumerate(islice(rows, layout.first_row, None), layout.first_row + 1):
        if layout.header and any(row[len(layout.header) :]):
            raise DocumentError(f"has more cells in row {number} than in its header. Put that row's text in quotes")
        cells = row + [""] * (max(layout.question, layout.answer) + 1 - len(row))
        named = dict(zip(layout.header, cells, strict=False))
        if cells[layout.question]:
            if question and paragraphs:
                yield fields, question, "\n\n".join(paragraphs)
            repeats_header = [cell.lower() for cell in row] == layout.header
            fields, question, paragraphs = named, "" if repeats_header else one_line(cells[layout.question]), []
        if cells[layout.answer] and (cells[layout.question] or not is_internal(named)):
            paragraphs.append(without_markup(cells[layout.answer]))
    if question and paragraphs:
        yield fields, question, "\n\n".join(paragraphs)


def _row_id(table_id: str, fields: dict[str, str], question: str) -> str:
    """Made of the question and not the row's number, so that it survives sorting. Plain numbers recur among tables."""
    given = one_line(fields.get("id", ""))
    if given and not given.isdigit():
        return given
    slug = "-".join(re.findall(r"[^\W_]+", question.lower()))[:100]
    return f"{table_id}/{given or slug}"
