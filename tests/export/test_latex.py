import re
import string
import subprocess
import unicodedata
from typing import NamedTuple

import pytest

from proxcore import Dendrogram, Ensemble, ProximityCurve
from proxcore.export import forest

ENGINES = ["pdflatex", "lualatex"]


class Result(NamedTuple):
    log: str
    text: str | None  # None if TeX stopped


@pytest.fixture
def typeset(program, tmp_path):
    def run(engine, source):
        (tmp_path / "main.tex").write_text(source, encoding="utf-8")
        command = [program(engine), "-interaction=batchmode", "-halt-on-error", "main.tex"]
        failed = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
        log = (tmp_path / "main.log").read_text(encoding="utf-8", errors="replace")
        if failed:
            return Result(log, None)
        command = [program("pdftotext"), "-enc", "UTF-8", "main.pdf", "-"]
        return Result(log, subprocess.check_output(command, cwd=tmp_path, encoding="utf-8"))

    return run


def article(figures, options=""):
    body = "".join(
        f"\\begin{{figure}}[p]\\centering\n{figure}\\caption{{Done.}}\\end{{figure}}\\clearpage\n"
        for figure in figures
    )
    return (
        f"\\documentclass[{options}]{{article}}\\usepackage{{forest,pgfplots}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )


def assert_clean(result):
    assert result.text is not None, result.log[-1500:]
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", result.log)


def named(names):
    return Dendrogram(range(len(names)), [1], [0], names)


@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
@pytest.mark.parametrize("engine", ENGINES)
def test_every_size_fits_the_page(typeset, random_curve, paper_curve, chain_curve, engine, columns):
    curves = [*map(random_curve, (1, 2, 150, 100_000)), paper_curve, chain_curve]
    figures = []
    for curve in curves:
        tree = curve.dendrogram()
        figures += [tree.to_forest(), tree.to_forest(grow="down", depth=3), curve.to_pgfplots()]
    result = typeset(engine, article(figures, columns))
    assert_clean(result)
    pages = result.text.split("\f")
    assert len(pages) == len(figures) + 1
    assert {str(name) for name in range(1, 20)} <= set(pages[12].split())
    assert "points" in pages[9]


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_options_and_wide_names_fit_a_column(typeset, random_curve, paper_curve, size):
    tree, large = paper_curve.dendrogram(), random_curve(3000).dendrogram()
    wide = random_curve(12, names=["W" * 60, "m" * 30, "-" * 99, "Ω" * 40] * 3).dendrogram()
    support = Ensemble([paper_curve, random_curve(19)], [0.75, 0.25])
    figures = [paper_curve.to_pgfplots(depth=3), random_curve(3000).to_pgfplots(depth=40)]
    figures.append(ProximityCurve(range(3), [-1000.5, -1000.7, -1000.6]).to_pgfplots())
    for grow in ("right", "down"):
        figures += [
            tree.to_forest(grow=grow, depth=[3, 2, 1, 9], support=support),
            tree.children[0].to_forest(grow=grow, n_clusters=4, by="rank"),
            large.to_forest(grow=grow, n_clusters=[500, 3]),
            large.to_forest(grow=grow, depth=4, by="level"),
            wide.to_forest(grow=grow, n_clusters=1),
        ]
    result = typeset("pdflatex", article(figures, f"twocolumn,{size}"))
    assert_clean(result)
    assert all(text in result.text for text in ("0.75", "depth 2", "k = 500", "Split level"))


def test_a_fragment_works_where_punctuation_is_active_and_leaves_no_trace(typeset, paper_curve):
    # As babel's French does.
    french = r"\catcode`\!=13 \def!{BANG}\catcode`\:=13 \def:{COLON}\catcode`\;=13 \def;{SEMI}"
    probe = r"\par\noindent[\fontname\font!]\par "
    fragments = named(["a!", "b;c:"]).to_forest(depth=2) + "\n" + paper_curve.to_pgfplots(depth=2)
    result = typeset("pdflatex", article([french + probe + fragments + probe]))
    assert_clean(result)
    assert {"a!", "b;c:"} <= set(result.text.split())
    assert result.text.count("[cmr10BANG]") == 2


def test_the_largest_allowed_export_compiles(typeset, chain_curve):
    tree = chain_curve.dendrogram()
    result = typeset("pdflatex", tree.to_forest(standalone=True, max_rows=forest.MAX_ROWS))
    assert_clean(result)
    assert "500, 501" in result.text
    with pytest.raises(ValueError, match="max_rows"):
        tree.to_forest(max_rows=forest.MAX_ROWS + 1)


def can_be_set(character):
    try:
        named([character, ""]).to_forest()
    except ValueError:
        return False
    return unicodedata.normalize("NFC", character) == character and not character.isspace()


@pytest.mark.parametrize("engine", ENGINES)
def test_names_come_back_as_typed(typeset, engine):
    names = [f"a{sign}b{sign}{sign}c" for sign in string.punctuation]
    names += ["[x]", "*x", "]", "a=b, c", r"\input{x}", "^^41", "a---b", "!`?`", "office", "=1+1"]
    names += ["Zoë Łukasz", "Ștefan Dvořák", "Nguyệt", "Αθήνα", "α-helix β2", "5 µm ± 2 °C"]
    result = typeset(engine, named(names).to_forest(standalone=True, max_rows=99))
    assert_clean(result)
    assert set(names) - set(result.text.splitlines()) == set()

    short = ["a,b", "{%}", "α&é"]
    curve = ProximityCurve(range(3), [1, 0, 1], short)
    result = typeset(engine, curve.to_pgfplots(standalone=True))
    assert_clean(result)
    assert set(short) <= set(result.text.split())


@pytest.mark.parametrize("engine", ENGINES)
def test_every_character_that_is_accepted_is_set(typeset, engine):
    accepted = "".join(filter(can_be_set, map(chr, range(0xA1, 0x2300))))
    assert set("ßøçğőαωάΩ€≤") <= set(accepted)
    names = [f"x{accepted[start : start + 8]}x" for start in range(0, len(accepted), 8)]
    result = typeset(engine, named(names).to_forest(standalone=True, max_rows=200))
    assert_clean(result)
    assert set(names) - set(result.text.splitlines()) == set()


@pytest.mark.parametrize("name", ["Москва", "東京", "🙂", "שלום", "a\x07b"])
def test_other_scripts_are_refused_by_name(name):
    with pytest.raises(ValueError, match=r"the name .* \(U\+[0-9A-F]{4,5}\), which"):
        named([name, "b"]).to_forest()


def test_a_system_font_sets_what_it_has_and_stops_at_what_it_lacks(typeset):
    names = ["Москва", "Αθήνα & é", "a--b"]
    source = named(names).to_forest(standalone=True, font="DejaVu Sans")
    result = typeset("lualatex", source)
    assert_clean(result)
    assert set(names) <= set(result.text.splitlines())

    result = typeset("pdflatex", article([named(names).to_forest(font="DejaVu Sans")]))
    assert result.text is None
    assert "need lualatex" in result.log
    result = typeset("lualatex", named(["東", "b"]).to_forest(standalone=True, font="DejaVu Sans"))
    assert result.text is None
    assert "lacks character 東" in result.log
    with pytest.raises(ValueError, match="font"):
        named(names).to_forest(font="x}\\input{y")


def test_the_brackets_are_the_tree(paper_curve):
    code = paper_curve.dendrogram().to_forest()
    lines = [line.strip() for line in code.splitlines() if line.lstrip().startswith(("[", "]"))]
    skeleton = re.sub(r",? at=[^\]\n]*|[{}\n]", "", "\n".join(lines)).replace("\\\\", "")
    assert skeleton == "[[[[2 1][[16 17 18][3 4 5]]][14 12 15 13]][[19 10 11 8][6 7 9]]]"
