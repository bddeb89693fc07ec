import pytest

from data.exports import answers, left_out, pair_study, panel_of, refusal_of, text_file
from retest.data.file import DataFile
from retest.data.readers import read_table

NUMBERS = pair_study("continuous", data="id: id")
WORDS = pair_study("nominal")
BODY = "1,1.5,2\n2,3,\n3,4,5\n"
CLEAN = [[1.5, 2], [3, None], [4, 5]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffid,a,b\r\n" + BODY.replace("\n", "\r\n"),
        "id,a,b\r" + BODY.replace("\n", "\r"),
        "Pilot study, spring\n\nid,a,b\n" + BODY,
        "Exported,by,hand\nid,a,b\n" + BODY,
        "id,a,b\n\n1,1.5,2\n , ,\n2,3,  \n3,4,5\n,,\n",
        ",id,,a,b,\n,1,,1.5,2,\n,2,,3,,\n,3,,4,5,\n",
        "id,a,b\n1,1.5,2,\n2,3,,\n3,4,5,\n",
        "id,a,b,\n" + BODY,
        "id;a;b\n1;1,5;2\n2;3;\n3;4;5,0\n",
        'id,a,b\n1,"1,5",2\n2,3,#NULL!\n3,4,5\n',
        "sep=|\nid|a|b\n" + BODY.replace(",", "|"),
        ' ID , "A", b\n1, "1.5", 2\n2, 3, .\n3, 4, 5',
        "id\ta\tb\tnote\n1\t1.5\t2\ta, b; c\n2\t3\t\td, e\n3\t4\t5\t\n",
        'id,a,b,note\n1,1.5,2,"two\nlines, ""quoted"""\n2,3,,5\' 4"\n3,4,5,\n',
        "id,a,b\nWho,First,Second\n{'ImportId': 'x'},{'ImportId': 'y'},{'ImportId': 'z'}\n" + BODY,
        "id,a,b\nYour number,Hours then,Hours now\n" + BODY,
    ],
)
def test_as_saved_gives_the_clean_result(text):
    assert answers(panel_of(text, NUMBERS).measures["m"]) == CLEAN


@pytest.mark.parametrize(
    ("footer", "reason", "rows"),
    [
        ("Total,8.5,7\n", "totals or other statistics", 1),
        ("Mean,2.8,3.5\nSD,1.3,2.1\n", "totals or other statistics", 2),
        ("\nCollected by the clinic\n", "a note or a heading", 1),
        ("* one person moved, and was not asked again\n", "a note or a heading", 1),
        ("ID,a,b\n", "repeats the header", 1),
    ],
)
def test_rows_that_are_no_people_are_counted(footer, reason, rows):
    panel = panel_of("id,a,b\n" + BODY + footer, NUMBERS)
    assert answers(panel.measures["m"]) == CLEAN
    assert left_out(panel) == {(reason, "rows"): rows}


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nGood,Good\nGood,Poor\nPoor,Poor\nAverage,Good\n",
        "a,b\nGood,Good\nGood,Poor\nNot at all,\n",
        "age,a,b\n30,Y,Y\n40,Y,Y\n,N,Y\n",
        "name,a,b\nAl,y,x\nBo,x,y\nCy,x,y\nDi,x,y\nEd,x,y\nMax,x,y\n",
    ],
)
def test_a_last_person_is_not_taken_for_a_footer(text):
    assert panel_of(text, WORDS).sample.people() == text.count("\n") - 1


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "Café"),
        ("cp1252", "don’t know"),
        ("cp1250", "mężczyzna"),
        ("cp1251", "женский"),
        ("cp949", "여자,남자"),
        ("utf-8", "Café"),
        ("utf-16", "Café"),
        ("cp932", "女性です"),
        ("cp874", "ผู้หญิง"),
    ],
)
def test_one_word_among_many_digits_tells_the_encoding(encoding, word):
    file = text_file([["a", "b"], *[[1, 2]] * 3000, [word, 1], [1, word]], encoding=encoding)
    assert panel_of(file, WORDS).measures["m"].categories == ("1", "2", word)


def test_encoding_and_delimiter_can_be_given():
    file = text_file([["a", "b"], ["é,1", "é,2"]], delimiter="~", encoding="mac_roman")
    panel = panel_of(file, pair_study("nominal", data="encoding: mac_roman, delimiter: '~'"))
    assert answers(panel.measures["m"]) == [["é,1", "é,2"]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,a,b\n1,2,3\n2,4", ["row 3", "2 cells", "cut short"]),
        ("id,a,b\n1,2,5,3\n2,4,4\n", ["row 2", "4 cells"]),
        ('id,a,b\n1,2,3\n2,4,"5\n3,4,5\n', ["line 3", "quotation mark"]),
        ("id,a,b\n", ["no rows"]),
        ("\n \n", ["empty"]),
        ("id,a,b,A\n1,2,3,4\n", ["2 columns named 'a'"]),
        ("PK\x03\x04", [".xlsx"]),
        ("Title\n\nid,a,b\n1,2,3\n\n2,x,3\n", ["column 'a', row 6", "'x'"]),
        ("," * 100_000 + "a", ["limit of 100,000"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_refusals_name_the_file_and_the_place(text, words):
    message = refusal_of(text, NUMBERS)
    assert [word for word in ["data.csv", *words] if word not in message] == []


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("encoding: utf-8", "not text in"),
        ("encoding: klingon", "not a known"),
        ("delimiter: ab", "one character"),
    ],
)
def test_wrong_options_are_refused(option, words):
    file = text_file([["a", "b"], ["é", "e"]], encoding="cp1252")
    assert words in refusal_of(file, pair_study("nominal", data=option))


def test_unknown_format_is_refused():
    assert ".sav" in refusal_of(DataFile("data.pdf", b"%PDF"), WORDS)


def test_repeated_header_that_the_study_does_not_use_is_harmless():
    assert panel_of("x,a,b,x\n1,2,3,4\n", WORDS).sample.people() == 1


def test_raw_table_needs_no_study():
    text = "Title\nStartDate,Q1\nStart Date,Do you cook?\n2020-01-01,1\n2020-01-02,\n"
    table = read_table(DataFile("data.csv", text.encode()))
    question = table.columns[1]
    assert (question.name, question.label, question.cells) == ("Q1", "Do you cook?", ["1", ""])
    assert table.rows.tolist() == [4, 5]


def test_rows_keep_their_numbers_across_blocks():
    rows = "".join(f"{person},1,2\n" + "\n" * (person == 300) for person in range(1000))
    assert "row 1003" in refusal_of(f"id,a,b\n{rows}x,y,1\n", NUMBERS)


@pytest.mark.parametrize(
    "text",
    [
        '"id"\t"a"\t"b"\n"1"\t1\t1.5\t2\n"2"\t2\t3\tNA\n"3"\t3\t4\t5\n',
        "id,a,b\n,kg,kg\n" + BODY,
        "id,a,b\n,Response,Open-Ended Response\n" + BODY,
        "id,Hours,\n,a,b\n" + BODY,
    ],
    ids=["write.table", "units", "SurveyMonkey", "merged id"],
)
def test_unusual_headers_give_the_clean_result(text):
    assert answers(panel_of(text, NUMBERS).measures["m"]) == CLEAN


def test_the_second_header_row_of_surveymonkey_is_no_person():
    text = "Respondent ID,Collector ID,Town,How often?,\n,,Response,Cook,Walk\n11,4,Bath,Never,Often\n"
    table = read_table(DataFile("data.csv", text.encode()))
    assert table.names[2:] == ["Town", "How often? Cook", "How often? Walk"]
    assert table.rows.tolist() == [3]


@pytest.mark.parametrize("top", [",T1,,T2,\nid", "id,T1,,T2,\n", "id,T1,T1,T2,T2\nid"])
def test_repeated_names_take_the_heading_above_them(top):
    text = f"{top},q1,q2,q1,q2\n7,1,2,3,4\n"
    study = "data: {id: id}\nmeasures: {m: {level: continuous, columns: {A: 'T1 q{item}', B: 'T2 q{item}'}}}"
    assert answers(panel_of(text, study).measures["m"]) == [[1, 3, 2, 4]]


@pytest.mark.parametrize("groups", [b"Before,Before,After,After", b"Who,,When,What"])
def test_a_row_that_names_groups_of_columns_is_not_the_header(groups):
    file = DataFile("data.csv", groups + b"\na,b,c,d\n1,2,3,4\n")
    assert read_table(file).names == ["a", "b", "c", "d"]


def test_short_rows_are_read_where_no_answer_can_have_moved():
    text = "id,a,b,comment\n1,1,2\n2,3,4,fine\n3,5,6\n4,7,8,late\n"
    panel = panel_of(text, NUMBERS)
    assert answers(panel.measures["m"]) == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert "2 short rows" in panel.remarks[0]
    assert "row 6" in refusal_of(text + "5,9,tired\n6,1,1,\n", NUMBERS)


def test_short_rows_that_could_lack_any_cell_need_the_users_word():
    text = "id,a,b\n1,1\n2,3,4\n3\n4,5,6\n"
    assert "row 2: it has 2 cells" in refusal_of(text, NUMBERS)
    padded = pair_study("continuous", data="id: id, short_rows: pad")
    assert answers(panel_of(text, padded).measures["m"]) == [[1, None], [3, 4], [None, None], [5, 6]]
    assert "4 cells" in refusal_of(text + "5,1,2,3\n", padded)


def test_a_stated_header_is_taken():
    text = "id,a,b\nold,draft,names\nid,b,a\n1,2,3\n"
    assert answers(panel_of(text, pair_study("continuous", data="header: 3")).measures["m"]) == [[3, 2]]
    two_rows = pair_study("continuous", data="header: [1, 2]")
    assert answers(panel_of("a,b\nthen,now\n1,2\n", two_rows).measures["m"]) == [[1, 2]]
    assert "no column names in row 9" in refusal_of(text, pair_study("continuous", data="header: 9"))


@pytest.mark.parametrize("first", ["P1,ill,Away,Late", "Ann,Refused,DK,Skipped", "Ann,Ill,Away,Late"])
def test_a_first_person_without_numbers_is_no_header(first):
    study = "data: {id: id, missing: [refused, dk, skipped, ill, away, late]}\n"
    study += "measures: {m: {level: continuous, columns: 'q{item}'}}"
    assert panel_of(f"id,q1,q2,q3\n{first}\nP2,1,2,3\nP3,2,3,4\n", study).sample.people() == 3


FILES = "data: {id: id%s}\nmeasures: {m: {level: nominal, columns: x}}"
FRENCH = [["id", "x"], [1, "Très bien"], [2, "Très bien"], [3, "Mal"], [4, "Mal"]]


def test_files_are_decoded_alike_and_the_remark_shows_only_shared_words():
    second = [[*row, "Müde, aber schön" * (row[0] == 3)] for row in FRENCH]
    files = {
        t: text_file(rows, f"{t}.csv", encoding="cp1252")
        for t, rows in {"A": FRENCH, "B": [[*FRENCH[0], "note"], *second[1:]]}.items()
    }
    panel = panel_of(files, FILES % "")
    assert panel.measures["m"].categories == ("Mal", "Très bien")
    assert "windows-1252, which gives 'Très bien'." in panel.remarks[0]


def test_files_in_two_encodings_are_read_if_they_or_the_study_say_so():
    def files(encoding):
        return {"A": text_file(FRENCH, "a.csv", encoding=encoding), "B": text_file(FRENCH, encoding="cp1252")}

    assert "give each its own 'encoding'" in refusal_of(files("utf-8"), FILES % "")
    for encoding, stated in [("utf-8-sig", ""), ("utf-16", ""), ("utf-8", ", encoding: {A: utf-8}")]:
        assert panel_of(files(encoding), FILES % stated).measures["m"].categories == ("Mal", "Très bien")


def test_a_column_of_very_many_values_keeps_each_cell_once_and_in_its_row():
    cells = [str(row % 30_011) for row in range(70_000)]
    content = "a,b\n" + "".join(f"{cell},1\n" for cell in cells)
    column = read_table(DataFile("data.csv", content.encode())).columns[0]
    assert len(column.cells) == 30_011
    assert [column.cells[at] for at in column.index] == cells
