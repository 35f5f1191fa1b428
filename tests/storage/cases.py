"""Files as people really save them, each with the records or the error that it must give."""

import bz2
import gzip
import lzma
from typing import NamedTuple

from mrsim import read_csv, read_jsonl, read_lines, read_text
from tests.storage.reading import write


class Case(NamedTuple):
    reader: object
    files: dict
    expected: object  # the values of the records, or a pattern for the InputError
    options: dict = {}  # noqa: RUF012

    def data(self, folder, **more):
        return self.reader(write(folder, self.files), **self.options, **more)


def table(content, expected=None, **options):
    clean = [{"item": "tea", "price": "3"}, {"item": "café", "price": ""}]
    return Case(read_csv, {"t.csv": content}, clean if expected is None else expected, options)


def lines(content, expected, **options):
    return Case(read_lines, {"a.txt": content}, expected, options)


CSV = "item,price\ntea,3\ncafé,\n"
LATIN, WIDE = "naïve\r\n€5", "naïve\r\n\u0a0a\u0d0a"  # in UTF-16, the last two hold bytes 10 and 13

READABLE = {
    "mark": lines("\ufeffa a", ["a a"]),
    "mark, as text": Case(read_text, {"a.txt": "\ufeffa a"}, ["a a"]),
    "mark alone": lines("\ufeff", []),
    "windows line ends": lines("a\r\nb\r\nc", ["a", "b", "c"]),
    "old mac line ends": lines("a\rb\r\rc\r", ["a", "b", "", "c"]),
    "long line": lines("ééééééééé\nb\n", ["ééééééééé", "b"]),
    "form feed": lines("a\fb\u2028c\x85d\x1ce\n", ["a\fb\u2028c\x85d\x1ce"]),
    "cp1252": lines(LATIN.encode("cp1252"), ["naïve", "€5"], encoding="cp1252"),
    "utf-16": lines(WIDE.encode("utf-16"), WIDE.split("\r\n"), encoding="UTF-16"),
    "utf-16-be": lines(WIDE.encode("utf-16-be"), WIDE.split("\r\n"), encoding="utf-16-be"),
    "compressed": Case(
        read_lines,
        {
            "a.txt.gz": gzip.compress(b"a\nb\n") + gzip.compress(b"c\n"),
            "b.txt": "d",
            "c.BZ2": bz2.compress(b"e\n"),
            "d.xz": lzma.compress(b"f\r\n"),
        },
        list("abcdef"),
    ),
    "empty file": Case(read_text, {"a.txt": "", "b.gz": gzip.compress(b"")}, []),
    "hidden names": Case(
        read_text,
        {".ipynb_checkpoints/a-checkpoint.txt": "x", ".DS_Store": "x", "_SUCCESS": "x", "a": "a"},
        ["a"],
    ),
    "csv": table(CSV),
    "csv, semicolons": table(CSV.replace(",", ";")),
    "csv, tabs": table(CSV.replace(",", "\t")),
    "csv, bars": table(CSV.replace(",", "|")),
    "csv, mark and quotes": table('\ufeff"item","price"\r\n"tea","3"\r\n"café",""'),
    "csv, blank rows": table("\n,\nitem,price\n\ntea,3\n , \ncafé,\n\n\n"),
    "csv, spaces in header": table(" item ,price \ntea,3\ncafé,\n"),
    "csv, typed with spaces": table('item, price\ntea, "3"\ncafé, \n'),
    "csv, empty columns": table("item,price,,\ntea,3,,\ncafé,,,\n"),
    "csv, excel hint": table("sep=:\n" + CSV.replace(",", ":")),
    "csv, title skipped": table('Sales, "by item\n\n' + CSV, skip=2),
    "csv, no header": table("tea;3\ncafé;\n", columns=["item", "price"]),
    "csv, utf-16": table(CSV.replace(",", "\t").encode("utf-16"), encoding="utf-16"),
    "csv, header only": table("item,price\n", []),
    "csv, line end in a cell": table('n,text\n1,"x\ny"\n', [{"n": "1", "text": "x\ny"}]),
    "csv, decimal commas": table("a;b, kg\n1;2,5\n", [{"a": "1", "b, kg": "2,5"}]),
    "csv, one column": table("name\nAda\nx;y\nBo\n", [{"name": n} for n in ("Ada", "x;y", "Bo")]),
    "csv, index column": table(",a\n0,x\n", [{"": "0", "a": "x"}]),
    "csv, two files": Case(
        read_csv,
        {"a.csv": "x,y\n1,2\n3,4\n", "b.csv": "y;x\n6;5\n"},
        [{"x": "1", "y": "2"}, {"x": "3", "y": "4"}, {"x": "5", "y": "6"}],
    ),
    "jsonl, blank lines": Case(
        read_jsonl, {"a.jsonl": '\ufeff{"a": "\u2028"}\r\n\r\n  \n[2]'}, [{"a": "\u2028"}, [2]]
    ),
}

UNREADABLE = {
    "cp1252": lines(b"a\nb\n" + LATIN.encode("cp1252"), "a.txt, line 3 is not utf-8.*encoding="),
    "utf-16": lines(WIDE.encode("utf-16"), "a.txt.*encoding="),
    "utf-16, no mark": lines("a\nb".encode("utf-16-le"), "a.txt has NUL.*encoding="),
    "not utf-16": lines("abc", "a.txt is not utf-16", encoding="utf-16"),
    "cut-off archive": Case(read_lines, {"a.gz": gzip.compress(b"a")[:-5]}, "a.gz.*damaged"),
    "spreadsheet": Case(read_csv, {"a.xlsx": b"PK\3\4\0\0\xff"}, "a.xlsx is not a text file"),
    "csv, title": table("Sales\n" + CSV, "row 1 has 2 cells(.|\n)*skip="),
    "csv, padded title": table("Sales,\n" + CSV, "row 1 has 2 cells(.|\n)*skip="),
    "csv, title and semicolons": table("Sales\n" + CSV.replace(",", ";"), "row 1.*skip="),
    "csv, too many cells": table(CSV + "a,b,c\n", "t.csv, row 3 has 3 cells"),
    "csv, too few cells": table(CSV + "a\n", "t.csv, row 3 has 1 cell,"),
    "csv, open quote": table(CSV + '"a,b\nc,d\n', "t.csv, line 4 has a quote"),
    "csv, open quote in header": table('a,"b\n1,2\n', "t.csv, line 1 has a quote"),
    "csv, repeated name": table("a,a\n1,2\n", "two columns called 'a'.*columns="),
    "jsonl, broken line": Case(
        read_jsonl, {"a.jsonl": '1\n\n{"a": }\n'}, r"a.jsonl, line 3 is not JSON \(.*column 7"
    ),
}
