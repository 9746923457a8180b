"""XLSX, XLS and ODS: a grid for each sheet, with the values that a spreadsheet would show."""

import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import python_calamine as calamine
from lxml import etree

from knowledge.datasets.intake.columns import kind_of
from knowledge.datasets.intake.grids import Grid, Numbered, Row, Value, filled, tidy
from knowledge.datasets.manifests import Step
from knowledge.formats import Unreadable

Merged = list[tuple[tuple[int, int], tuple[int, int]]]

_SAFE_XML: dict[str, Any] = {"resolve_entities": False, "no_network": True}
_UNCALCULATED = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")


def sheets(path: Path) -> Iterator[Grid]:
    try:
        with path.open("rb") as file:  # By content: many an `.xls` is something else.
            book = calamine.CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.typ == calamine.SheetTypeEnum.WorkSheet:
                yield _grid(path, *_sheet(book, about.name), about)
    except calamine.PasswordError:
        raise Unreadable("PASSWORD_PROTECTED") from None
    except calamine.CalamineError:
        raise Unreadable("BROKEN_FILE") from None


def _sheet(book: calamine.CalamineWorkbook, name: str) -> tuple[calamine.CalamineSheet, Merged]:
    try:
        return (
            sheet := book.get_sheet_by_name(name, load_merged_cells=True)
        ), sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # ODS
        return book.get_sheet_by_name(name, load_merged_cells=False), []


def _grid(
    path: Path, sheet: calamine.CalamineSheet, merged: Merged, about: calamine.SheetMetadata
) -> Grid:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows: list[Row] = [list(map(_value, cells.pop())) for _ in range(len(cells))][::-1]
    steps = [] if about.visible == calamine.SheetVisibleEnum.Visible else [Step(code="HIDDEN")]
    steps += _fill_merged(merged, rows)
    steps += _apply_formats(path, about.name, rows)
    # From its first used column, as if the table began in A.
    left = sheet.start[1] if sheet.start else 0
    return Grid(partial(_numbered, rows, left), sheet=about.name, steps=steps)


def _numbered(rows: list[Row], left: int) -> Iterator[Numbered]:
    return ((number, row[left:]) for number, row in enumerate(rows, 1))


def _value(cell: Any) -> Value:
    match cell:
        case str():
            return tidy(cell)
        case bool():
            return str(cell).lower()
        case float() if cell != cell:
            return "NaN"
        case float() if not (cell.is_integer() and abs(cell) <= 2**53):
            return Decimal(f"{cell:.15g}")  # A spreadsheet shows 0.1 + 0.2 as 0.3.
        case int() | float():
            return Decimal(int(cell))
        case calamine.CellError():
            return cell.value
        case timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)


def _fill_merged(ranges: Merged, rows: list[Row]) -> list[Step]:
    """A label that spans rows belongs to each. A number does not, or it would count twice."""
    count = 0
    for (top, left), (bottom, right) in ranges:
        inside = left == right and top < len(rows) and left < len(rows[top])
        if inside and kind_of(label := rows[top][left]) in ("text", "date"):
            count += 1
            for row in rows[top + 1 : bottom + 1]:
                row[left] = label if filled(row) else ""
    return [Step(code="MERGED", values={"count": count})] if count else []


def _apply_formats(path: Path, sheet: str, rows: list[Row]) -> list[Step]:
    """What only an XLSX file's own XML tells: zeros that a format adds, and unworked formulas."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as package:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(package.namelist()):
            return []

        def find(part: str, pattern: str) -> list[Any]:
            if part not in package.namelist():
                return []
            return etree.fromstring(package.read(part), etree.XMLParser(**_SAFE_XML)).findall(
                pattern
            )

        named = (
            each for each in find("xl/workbook.xml", ".//{*}sheet") if each.get("name") == sheet
        )
        ids = {value for each in named for key, value in each.items() if key.endswith("}id")}
        links = find("xl/_rels/workbook.xml.rels", "{*}Relationship")
        targets = [link.get("Target") for link in links if link.get("Id") in ids]
        parts = [t[1:] if t.startswith("/") else f"xl/{t}" for t in targets]
        if not parts or parts[0] not in package.namelist():
            return []
        formats = find("xl/styles.xml", "{*}numFmts/{*}numFmt")
        zeros = {each.get("numFmtId"): each.get("formatCode") for each in formats}
        widths = {
            str(place): len(code)
            for place, style in enumerate(find("xl/styles.xml", "{*}cellXfs/{*}xf"))
            if re.fullmatch("00+", code := zeros.get(style.get("numFmtId"), ""))
        }
        xml = package.read(parts[0])
    for start in re.findall(rb"<c [^>]*>", xml) if widths else ():
        cell = dict(re.findall(r'(\w+)="([^"]*)"', start.decode()))
        if (width := widths.get(cell.get("s", ""))) and (
            at := re.match(r"(\D+)(\d+)", cell.get("r", ""))
        ):
            row = int(at[2]) - 1
            place = sum((ord(c) - 64) * 26**n for n, c in enumerate(reversed(at[1]))) - 1
            if row < len(rows) and place < len(rows[row]) and str(rows[row][place]).isdigit():
                rows[row][place] = str(rows[row][place]).zfill(width)
    count = sum(
        b't="str"' not in xml[xml.rfind(b"<c ", 0, found.start()) : found.start()]
        for found in _UNCALCULATED.finditer(xml)
    )
    return [Step(code="UNCALCULATED", values={"count": count})] if count else []
