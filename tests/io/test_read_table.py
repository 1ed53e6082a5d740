import zipfile

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.io import read_table
from foldwise.io.columns import checked

CLEAN = "id,sex,age,volume\ns1,F,25.5,1758.25\ns2,M,-3.25,2210\ns3,F,31,990.5\n"
EXPECTED = {
    "id": ["s1", "s2", "s3"],
    "sex": ["F", "M", "F"],
    "age": [25.5, -3.25, 31],
    "volume": [1758.25, 2210, 990.5],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return read_table(tmp_path / name)

    return read


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1758", "1.758").replace("2210", "2.210"),
    "thousands commas": CLEAN.replace("2210", '"2,210"'),
    "title": "Volumes, second export\n\n" + CLEAN,
    "padded title": "Volumes;;;\n;;;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\ns2", "\n\n,,,\ns2"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Macintosh": CLEAN.replace("\n", "\r"),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "comment as header": "# made today\n# " + CLEAN,
    "wide title": "Volumes,of,the,cortex\n" + CLEAN,
    "units": CLEAN.replace("\ns1", "\n,,years,mm3\ns1"),
    "stray separator": CLEAN.replace("2210", "2210,"),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert read(SAVED[form]).to_dict("list") == EXPECTED


def test_a_workbook_reads_like_its_text(tmp_path):
    def cell(text):
        number = text[-1].isdigit() and not text.startswith("s")
        return f"<c><v>{text}</v></c>" if number else f'<c t="inlineStr"><is><t>{text}</t></is></c>'

    lines = ["Volumes", *CLEAN.splitlines()]
    rows = "".join(f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in lines)
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'
    with zipfile.ZipFile(tmp_path / "table.xlsx", "w") as book:
        book.writestr("_rels/.rels", link.format(schema, "officeDocument", "xl/workbook.xml"))
        book.writestr(
            "xl/_rels/workbook.xml.rels", link.format(schema, "worksheet", "worksheets/a.xml")
        )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{schema}"><sheets><sheet name="a" r:id="r1"/></sheets></workbook>',
        )
        book.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
        )
    assert read_table(tmp_path / "table.xlsx").to_dict("list") == EXPECTED


def test_a_sheet_is_picked_by_name_among_several(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"a": [1, 2], "b": 3}).to_excel(book, sheet_name="Pilot", index=False)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="Main study", index=False, startrow=2)
    assert read_table(f"{tmp_path}/book.xlsx:main study").to_dict("list") == EXPECTED
    for path in ("book.xlsx", "book.xlsx:other"):
        with pytest.raises(InputError, match='"Pilot", "Main study"'):
            read_table(tmp_path / path)


def test_a_decimal_comma_anywhere_settles_the_points_of_all_rows(read):
    table = read("a;b\n" + "1.758;1\n" * 80 + "3.000;2,5\n" + "2.210;2\n" * 80)
    assert table.loc[79:81].to_numpy().tolist() == [[1758, 1], [3000, 2.5], [2210, 2]]


def test_a_title_above_one_column_is_skipped_and_its_gaps_are_kept(read):
    np.testing.assert_array_equal(
        read('Pilot study\n\nrt\n0.5\n""\n0.7\n')["rt"], [0.5, np.nan, 0.7]
    )


def test_commas_with_spaces_after_them_separate(read):
    assert read("5, 2, 3\n4, 9, 6\n", "a.txt").to_numpy().tolist() == [[5, 2, 3], [4, 9, 6]]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("face Face face FACE. house", "face face face face house"), ("F f F M m M", "F F F M M M")],
)
def test_labels_take_their_commonest_spelling(typed, meant):
    assert checked(pd.Series(typed.split())).tolist() == meant.split()


def test_a_single_column_is_not_split(read):
    assert read("rt\n0,5\n0,75\n").to_dict("list") == {"rt": [0.5, 0.75]}


def test_a_table_without_a_header_keeps_its_first_row(read):
    table = read("rest 0\nface 0\nrest 1\n", "labels.txt")
    assert table.to_dict("list") == {"column_1": ["rest", "face", "rest"], "column_2": [0, 0, 1]}


def test_evenly_spaced_numbers_are_a_header(read):
    assert list(read("0,1,2\n0.3,0.1,0.9\n0.2,0.7,0.4\n")) == ["0", "1", "2"]


def test_row_names_written_by_r_are_kept(read):
    table = read('"a" "b"\n"s1" 1.5 2\n"s2" 2.5 4\n', "r.txt")
    assert table.to_numpy().tolist() == [["s1", 1.5, 2], ["s2", 2.5, 4]]


def test_none_is_a_label_among_words_and_missing_among_numbers(read):
    table = read("drug,dose\nNone,None\naspirin,1.5\nn/a,2.5\n")
    assert table["drug"].fillna("missing").tolist() == ["None", "aspirin", "missing"]
    np.testing.assert_array_equal(table["dose"], [np.nan, 1.5, 2.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("id,age\n", "no rows"),
        (CLEAN + "s4,F\n", "Line 5"),
        (CLEAN.replace("2210", "2210,5"), "Line 3"),
        (CLEAN.replace(",1758.25", ""), "Line 2"),
        (CLEAN + "Total,,53.25,4958.75\n", "summary"),
        (CLEAN.replace("volume", "age"), 'two different columns named "age"'),
        (CLEAN.replace("age", ""), "does not name every column"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_text_is_read_as_excel_saves_it(tmp_path, encoding):
    (tmp_path / "t.txt").write_bytes("Größe (µV)\tword\r\n1,5\t“é”\r\n2,5\t€\r\n".encode(encoding))
    table = read_table(tmp_path / "t.txt")
    assert table.to_dict("list") == {"Größe (µV)": [1.5, 2.5], "word": ["“é”", "€"]}


def test_a_file_that_is_no_text_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "table.csv").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match="UTF-8"):
        read_table(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;x\na;1.5\nb;about 2\nc;3.5\n", 'sample 2 has "about 2"'),
        ("id;x\na;1.5\nb;#DIV/0!\nc;3.5\n", "#DIV/0!"),
        ("id;x\na;1,234\nb;2,500\nc;900\n", "decimals or thousands"),
        ("id;x\na;70 kg\nb;65 kg\nc;81 kg\n", "70 kg"),
        ("id;x\na;a\nb;A\nc;b\nd;B\n", "letter case"),
    ],
)
def test_an_ambiguous_column_is_refused_when_used(read, text, cause):
    table = read(text)
    with pytest.raises(InputError, match=cause):
        checked(table["x"])


@pytest.mark.parametrize("labels", [["1", "2", "rest"], ["0back", "2back"], ["0.5 Hz", "2.5 Hz"]])
def test_repeated_codes_with_digits_are_labels(labels):
    assert checked(pd.Series(labels * 5)).tolist() == labels * 5
