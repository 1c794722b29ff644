import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchseek import PatchseekError
from patchseek.tables import read_table, write_table


def read(text):
    data = text if isinstance(text, bytes) else text.encode()
    return read_table(data, ("file", "label"), "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        'file,label\na.jpg,café\nb.jpg,"x, y"',
        '\ufefffile,label\r\na.jpg,café\r\nb.jpg,"x, y"\r\n,\r\n',
        "sep=;\nFile;Label;;\na.jpg;café;;\nb.jpg;x, y;;\n",
        "My labels\t\n\nlabel\tfile\ncafé\ta.jpg\n\nlabel\tfile\nx, y\tb.jpg\n",
        ' file , "label" \r a.jpg , café\xa0\rb.jpg, "x, y"\r',
    ],
)
def test_spreadsheet_habits_change_nothing(text):
    cells = [(row["file"], row["label"]) for row in read(text)]
    assert cells == [("a.jpg", "café"), ("b.jpg", "x, y")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na.jpg,café".encode("cp1252"), "CSV UTF-8"),
        ("", "needs a header"),
        ("name,class\na.jpg,x", "columns file, label"),
        ("file,label,Label\na,b,c", "two columns"),
        ("file,label\n\na.jpg,x, y", "line 3: more cells"),
        ("file,label,,\na.jpg,x, y,", "line 2: more cells"),
        ('file,label\na.jpg,"x\nb.jpg,y\n', "line 2: check the quotes"),
    ],
)
def test_a_doubtful_file_names_its_fault(text, message):
    with pytest.raises(PatchseekError, match=message):
        read(text)


def test_numbers_take_either_decimal_mark_unless_it_could_group_thousands():
    rows = read("file;label\n12,5;1.25e2\n1,234;nan")
    assert (rows[0].number("file"), rows[0].number("label")) == (12.5, 125)
    for column in ("file", "label"):
        with pytest.raises(PatchseekError, match="line 3"):
            rows[1].number(column)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.text("=+-@'\",;\t\n a", max_size=5))
def test_written_text_is_no_formula_and_reads_back(text):
    data = write_table(["file", "label", "score"], [["a", text, -1.5]])
    _, label, score = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))[1]
    assert not label.lstrip().startswith(("=", "+", "-", "@"))
    assert score == "-1.5"
    assert read(data)[0]["label"].strip() == text.strip()
