import io
import json
import pickle

import anytree
import numpy as np
import pytest
from anytree.exporter import DictExporter, DotExporter, JsonExporter, MermaidExporter
from anytree.importer import DictImporter
from Bio import Phylo

from proxcore import Dendrogram


def test_anytree_renders_the_papers_tree(paper_curve):
    assert anytree.RenderTree(paper_curve.dendrogram().children[1]).by_attr().splitlines() == [
        "split 3 (7 points)",
        "├── leaf 5: 19, 10, 11, 8",
        "└── leaf 6: 6, 7, 9",
    ]


def test_properties_agree_with_anytrees_own(random_curve):
    root = random_curve(200).dendrogram().root
    twin = DictImporter().import_(DictExporter().export(root))
    for ours, theirs in zip(anytree.PreOrderIter(root), anytree.PreOrderIter(twin), strict=True):
        for number in ("height", "depth", "size", "is_leaf", "is_root"):
            assert getattr(ours, number) == getattr(theirs, number)
        for group in ("descendants", "leaves", "siblings", "path"):
            assert [n.name for n in getattr(ours, group)] == [
                n.name for n in getattr(theirs, group)
            ]
        assert ours.members.tolist() == [row for leaf in theirs.leaves for row in leaf.rows]
        assert np.shares_memory(ours.members, root.order)


def test_exporters_work_on_a_pruned_chain(chain_curve):
    tree = chain_curve.dendrogram()
    assert (tree.height, tree.size) == (4999, 9999)
    top = tree.pruned()
    assert len(str(anytree.RenderTree(top)).splitlines()) == 59
    assert json.loads(JsonExporter().export(top))["children"][0]["rows"] == [0, 1]
    assert sum("->" in line for line in DotExporter(top)) == 58
    assert sum("-->" in line for line in MermaidExporter(top)) == 58


def test_nodes_pickle_and_cannot_be_moved(chain_curve):
    deepest = chain_curve.dendrogram().leaves[-1]
    twin = pickle.loads(pickle.dumps(deepest))
    assert (twin.name, twin.depth) == (deepest.name, 4999)
    with pytest.raises(AttributeError):
        deepest.parent = None


def read_newick(text):
    return Phylo.read(io.StringIO(text), "newick")


@pytest.mark.parametrize("n_points", [1, 2, 19, 150])
def test_biopython_reads_the_same_tree(random_curve, n_points):
    tree = random_curve(n_points).dendrogram()
    for top in (tree, *tree.children):
        read = read_newick(top.to_newick())
        clades = {tuple(int(t.name) for t in c.get_terminals()) for c in read.find_clades()}
        ours = {tuple(node.members) for node in anytree.PreOrderIter(top)}
        assert clades == ours | {(row,) for row in top.members}
    read = read_newick(tree.to_newick())
    assert {read.distance(tip) for tip in read.get_terminals()} == {tree.n_leaves - 1}


def test_newick_names_stay_text():
    names = ["a b", "a_b", "(x,y);", "it's", "[c]:1", "é α 中", "same", "same", "=1+1", '"q"']
    names += ["back\\slash", "two\nlines"]
    tree = Dendrogram(range(len(names)), [4, 5], [0, 1], names)
    read = [tip.name for tip in read_newick(tree.to_newick()).get_terminals()]
    assert read == [*names[:-1], "two lines"]


def test_newick_holds_a_deep_chain(chain_curve):
    clade, depth = read_newick(chain_curve.dendrogram().to_newick()).root, 1
    while clade.clades:
        clade, depth = clade.clades[-1], depth + 1
    assert (clade.name, depth) == ("9998", 5000)
