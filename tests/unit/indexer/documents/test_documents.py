import contextlib
import io
import json
import sqlite3

import docx
import pypdf
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from dulwich import porcelain
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from moorline_indexer.documents import formats, markup, records
from moorline_indexer.documents.blocks import chunks_of
from moorline_indexer.workspace.reading import UnreadableError
from support.workspaces import sync, write

MARKDOWN = "# Café\n\nIntro.\n\n## Returns\n\n```\n# not a heading\n```\n\nWithin 45 days.\n"
TABLE = "name,note\nRené,first\nBo,second\n"


def outline(root, name, data, **options):
    (root / name).write_bytes(data)
    catalog = sync(root, **options)
    return catalog.problems() or [(it.symbol, it.start_line, it.text) for it in catalog.chunks_of(name)]


def pdf(text):
    figure, data = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(data, format="pdf")
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_markdown_is_split_at_headings(root, encoding, end):
    found = outline(root, "A.MD", MARKDOWN.replace("\n", end).encode(encoding))
    assert [(symbol, line) for symbol, line, _ in found] == [("Café", 1), ("Café > Returns", 5)]
    assert "".join(text for *_, text in found) == MARKDOWN


def test_restructured_text_keeps_its_heading_path(root):
    found = outline(root, "a.rst", b"=====\nGuide\n=====\n\nHi.\n\nUse\n---\n\nRun it.\n\nMore\n----\n\nDone.\n")
    assert [symbol for symbol, *_ in found] == ["Guide", "Guide > Use", "Guide > More"]


def test_a_long_section_overlaps_and_cites_true_lines():
    text = "# Long\n\n" + "".join(f"Paragraph {n} " + "word " * 30 + "\n\n" for n in range(30))
    chunks, lines = chunks_of(markup.markdown_blocks(text)), text.split("\n")
    assert chunks[1].start_line <= chunks[0].end_line
    assert all(it.text == "\n".join(lines[it.start_line - 1 : it.end_line]) + "\n" for it in chunks)


def test_a_saved_page_loses_its_scripts(root):
    page = b"<html><script>var x</script>\n<h1>Guide</h1>\n<nav>Menu</nav><p>Fish &amp; <b>chips</b></p>"
    assert outline(root, "a.html", page) == [("Guide", 2, "Guide\nFish & chips\n")]


def test_a_notebook_loses_its_outputs(root):
    cells = [
        {"cell_type": "markdown", "source": ["# Load"]},
        {"cell_type": "code", "source": "x = 1", "outputs": ["NOISE"]},
    ]
    assert outline(root, "a.ipynb", json.dumps({"cells": cells}, indent=1).encode()) == [
        ("Load", 4, "# Load\n```\nx = 1\n```\n")
    ]


def test_word_is_cited_by_section_and_pdf_by_page(root):
    document, writer = docx.Document(), pypdf.PdfWriter()
    document.add_heading("Leave", 1)
    document.add_paragraph("Thirty days a year.")
    document.save(root / "a.docx")
    for text in ("First page", "Second page"):
        writer.append(io.BytesIO(pdf(text)))
    writer.write(root / "a.pdf")
    catalog = sync(root)
    assert [(it.symbol, it.text) for it in catalog.chunks_of("a.docx")] == [("Leave", "Leave\nThirty days a year.\n")]
    assert [(it.page, it.text.strip()) for it in catalog.chunks_of("a.pdf")] == [(1, "First page"), (2, "Second page")]


def test_word_gives_what_its_reader_sees(root):
    document = docx.Document()
    paragraph = document.add_paragraph("Leave is ")._p
    for xml in (
        "<w:del %s><w:r><w:delText>twenty</w:delText></w:r></w:del>",
        "<w:moveFrom %s><w:r><w:t>moved away</w:t></w:r></w:moveFrom>",
        "<w:ins %s><w:r><w:t>thirty</w:t><w:tab/><w:t>days.</w:t></w:r></w:ins>",
        '<w:r %s><w:footnoteReference w:id="2"/></w:r>',
    ):
        paragraph.append(parse_xml(xml % nsdecls("w")))
    paragraph.addnext(
        parse_xml(
            f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>In a form</w:t></w:r></w:p></w:sdtContent></w:sdt>"
        )
    )
    left, right = document.add_table(1, 2).rows[0].cells
    left.text = "Outer"
    right.add_table(1, 1).cell(0, 0).text = "Inner"
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="2"><w:p><w:r><w:t>Or more.</w:t></w:r></w:p></w:footnote></w:footnotes>'
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.sections[0].footer.paragraphs[0].text = "Valid from May"
    document.save(root / "a.docx")
    (chunk,) = sync(root).chunks_of("a.docx")
    assert chunk.text == "Leave is thirty\tdays.\nOr more.\nIn a form\nOuter | Inner\nValid from May\n"


@pytest.mark.parametrize("encoding", ["shift_jis", "koi8-r", "utf-8"])
def test_a_page_is_read_in_the_encoding_that_it_names(root, encoding):
    page = f'<meta charset="{encoding}"><p>Привет</p>'
    assert outline(root, "a.html", page.encode(encoding)) == [("", 1, "Привет\n")]


def test_unreadable_documents_give_their_reasons(root):
    writer = pypdf.PdfWriter(io.BytesIO(pdf("Hidden")))
    writer.encrypt("password")
    writer.write(root / "a.pdf")
    for name, data in {"b.pdf": pdf(""), "c.pdf": pdf("x")[:300], "d.docx": b"PK", "e.ipynb": b"{"}.items():
        (root / name).write_bytes(data)
    reasons = ["encrypted", "scanned", "damaged PDF", "damaged Word", "not a valid notebook"]
    assert all(reason in problem for reason, problem in zip(reasons, sync(root).problems(), strict=True))


@pytest.mark.parametrize(
    "data",
    [
        *(TABLE.replace(",", separator).encode() for separator in (",", ";", "\t", "|", ", ")),
        *(TABLE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(TABLE.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", "\n,\n", ",\n")),
        *((title + TABLE).encode() for title in ("Our people\n\n", "Our people,\n", "sep=,\n")),
        TABLE.replace("name,note", " NAME ,Note").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(root, data):
    found = outline(root, "t.csv", data, sources=(str(root / "t.csv"),))
    assert [text for *_, text in found] == ["name: René\nnote: first\n", "name: Bo\nnote: second\n"]


def test_records_count_only_in_sources(root):
    write(
        root.parent, '#- wiki/a.md\nHello\n#- wiki/b.jsonl\n{"code": "f(1)"}\n\n{"x": 2}\n#- work/data.csv\na,b\n1,2\n'
    )
    with contextlib.closing(sqlite3.connect(root.parent / "c.db")) as database:
        database.executescript(
            "CREATE TABLE \"a'b\" (title); INSERT INTO \"a'b\" VALUES ('One'); CREATE VIEW v AS SELECT 1"
        )
    catalog = sync(root, sources=tuple(str(root.parent / name) for name in ("wiki", "c.db", "gone")))
    assert sorted(catalog.digests()) == ["../c.db", "../wiki/a.md", "../wiki/b.jsonl"]
    assert [(it.start_line, it.text) for it in catalog.chunks_of("../wiki/b.jsonl")] == [
        (1, "code:\n```\nf(1)\n```\n"),
        (3, "x: 2\n"),
    ]
    assert [it.symbol for it in catalog.chunks_of("../c.db")] == ["a'b > One"]
    assert catalog.problems() == ["../gone is in `sources` but does not exist"]


def test_commits_are_read_without_running_what_the_repository_names(root):
    write(root, "#- pay.py\nx = 1\n")
    with porcelain.init(root) as repository:
        porcelain.add(repository, [root / "pay.py"])
        porcelain.commit(
            repository, b"Cap refunds\n\nThe bank asked.", author=b"A <a@example.org>", committer=b"A <a@example.org>"
        )
    with (root / ".git/config").open("a") as config:
        config.write(f"[core]\n\tfsmonitor = touch {root}/ran\n\tpager = touch {root}/ran\n")
    catalog = sync(root)
    (commit,) = catalog.commits()
    assert "The bank asked." in commit.text
    assert "Files: pay.py" in commit.text
    assert (catalog.file_count(), (root / "ran").exists()) == (1, False)


@pytest.mark.parametrize(
    "read", [records.csv_blocks, records.json_lines_blocks, formats.notebook_blocks, formats.html_blocks]
)
@given(
    st.binary()
    | st.lists(st.sampled_from([*'{}[]",:;\n\r\t<>a1 ', '"cells"', "\\ud800", "<h1>", "<pre>", "<![", "\0"]))
    .map("".join)
    .map(str.encode)
)
def test_a_reader_gives_storable_chunks_or_a_reason(read, data):
    with contextlib.suppress(UnreadableError):
        assert all(it.text.encode() and 0 < it.start_line <= it.end_line for it in chunks_of(read(data)))
