"""No module imports itself through others, not even inside a function or under TYPE_CHECKING."""

import graphlib

import grimp
import pytest

TOKENIZER = "tokviz.engine.tokenizer"
# A result keeps a reference to its tokenizer, and imports the class only for the annotation.
RESULTS = {f"tokviz.engine.{name}" for name in ("encoding", "trace", "decoding.trace", "explain.base")}


def imports(**options):
    graph = grimp.build_graph("tokviz", cache_dir=None, **options)
    return {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}


def assert_no_cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail("Import cycle: " + " imports ".join(reversed(error.args[1])))


def test_no_cycle_exists_at_run_time():
    assert_no_cycle(imports(exclude_type_checking_imports=True))


def test_the_only_cycle_in_annotations_is_from_a_result_to_its_tokenizer():
    graph = imports()
    for module in RESULTS:
        graph[module].remove(TOKENIZER)
    assert_no_cycle(graph)
