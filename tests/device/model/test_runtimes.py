import threading

from soilbox.base.threads import in_threads
from soilbox.model.runtimes import SharedGraph


def test_a_shared_graph_has_a_copy_for_each_caller_at_once_and_no_more():
    copies, all_inside = [], threading.Barrier(3, timeout=30)

    def load():
        copies.append(copy := object())
        return lambda wait: (wait(), copy)[1]

    graph = SharedGraph(load)
    assert {graph(lambda: None) for _ in range(5)} == set(copies) and len(copies) == 1
    used = list(in_threads(graph, [all_inside.wait] * 6, threads=3))
    assert set(used[:3]) == set(used[3:]) == set(copies) and len(copies) == 3
