"""The libraries that execute a graph, each imported only when a bundle needs it."""

import importlib
import os
from collections.abc import Callable
from importlib.util import find_spec

from soilbox.base.errors import ModelError
from soilbox.base.memory import large_task
from soilbox.model.preparation import Floats, Graph
from soilbox.soil.reading import Runtime

TFLITE_PACKAGES = ("ai_edge_litert", "tflite_runtime")

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports its use to Microsoft


def load_graph(runtime: Runtime, content: bytes, optimised: bool = True) -> Graph:
    """A graph on one thread, so that its answers repeat exactly. Not for two callers at once.

    Unless `optimised`, it runs on the runtime's plain kernels, which round int8 differently.
    """
    try:
        with large_task():
            return (_onnx if runtime == "onnx" else _tflite)(content, optimised)
    except ModelError:
        raise
    except Exception as error:  # onnxruntime's errors have no narrower common base
        raise ModelError(f"the {runtime} graph does not load: {error}") from error


class SharedGraph:
    """A graph for any number of threads. A caller that finds every copy busy loads another."""

    def __init__(self, load: Callable[[], Graph]) -> None:
        self._load = load
        self._idle = [load()]

    def __call__(self, values: Floats) -> Floats:
        try:
            graph = self._idle.pop()
        except IndexError:
            graph = self._load()
        try:
            return graph(values)
        finally:
            self._idle.append(graph)


def _onnx(content: bytes, optimised: bool) -> Graph:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # its block would come on top of what the first run keeps
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    session.disable_fallback()
    name = session.get_inputs()[0].name
    return lambda values: session.run(None, {name: values})[0]


def _tflite(content: bytes, optimised: bool) -> Graph:
    package = next(filter(find_spec, TFLITE_PACKAGES), None)
    if package is None:
        raise ModelError("the tflite runtime is not installed: pip install ai-edge-litert")
    module = importlib.import_module(f"{package}.interpreter")
    kernels = module.OpResolverType["AUTO" if optimised else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"]
    interpreter = module.Interpreter(
        model_content=content, num_threads=1, experimental_op_resolver_type=kernels
    )
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]

    def run(values: Floats) -> Floats:
        interpreter.set_tensor(source, values)
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return run
