"""Train each system on simulated soil, export it, flash it through Mosquitto and scan with it.

Each graph gets a daemon of its own, and each TFLite file also runs in tflite-runtime 2.14, which
needs `python3.11`. What is finished stays in the folder and is not repeated. Linux only.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, get_args

import typer

from benchmarks.running import conclude, memory_mb, start_as_service
from soilbox.model.bundle import CARD, Bundle
from soilbox.model.keys import write_key_pair
from soilbox.soil.reading import Runtime
from soilbox.soil.texture import FRACTIONS
from soilbox_training.datasets.load import load_dataset
from soilbox_training.datasets.setup_file import SETUP_FILE
from soilbox_training.systems.registry import SYSTEMS
from tests.support.broker import HOST, Mosquitto
from tests.support.bundles import Signer, members_of
from tests.support.daemon import SCAN_COMMAND, write_config

ROOT = Path(__file__).parents[1]
OLD_PACKAGES = (
    "tflite-runtime==2.14.0",
    "numpy==1.24.2",
    "opencv-python-headless==4.11.*",
    *("numba", "pillow", "pillow-heif", "pydantic"),
)
SCANS = 6
MOST_MB = dict.fromkeys(SYSTEMS, 350) | {"dlac": 450, "atfem": 700}
"""The goal, but for what the manual states of Numba and of two copies of three backbones."""
COLUMNS = (
    "System",
    "Graph",
    "Encoder, kB",
    "ms a photo",
    "µs a pixel",
    "Peak MB",
    "Held out: float",
    "Held out: quantized",
    "tflite-runtime 2.14",
    "Export, s",
)


def soilbox(*arguments: object) -> float:
    """Returns the command's CPU seconds."""

    def spent_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s = spent_s()
    command = [sys.executable, "-m", "soilbox", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return spent_s() - before_s


def old_python(folder: Path) -> Path:
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        subprocess.run(["python3.11", "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *OLD_PACKAGES], check=True)
        ready.touch()
    return python


def as_classes(soils: Path, folder: Path) -> Path:
    """The same photos, each filed under its largest fraction."""
    for sample in load_dataset(soils).samples:
        _, largest = max(zip(sample.fractions, FRACTIONS, strict=True))
        (folder / largest).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.photos[0], folder / largest)
    shutil.copy(soils / SETUP_FILE, folder)
    return folder


def probe(python: Path | str, bundle: Path, runtime: Runtime, photo: Path) -> dict:
    command = [python, "-m", "benchmarks.bundle_probe", bundle, runtime, photo]
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'device'}"}
    with tempfile.TemporaryDirectory() as cache:  # two versions of Numba must not share one
        environment["NUMBA_CACHE_DIR"] = cache
        return json.loads(subprocess.check_output(command, env=environment))


def flash_and_scan(bundle: Path, public_key: Path, runtime: Runtime) -> dict:
    """Over the shipped model, and then over itself, when the daemon briefly holds two copies."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as parts:
        folder = Path(scratch)
        broker = Mosquitto(folder / "broker", extra="max_packet_size 256000")
        parts.enter_context(closing(broker)).start()
        signer, listener = Signer(folder), broker.subscriber("soilbox/shed/+")
        flashing = {"trusted_keys": [public_key, signer.public], "runtime": runtime}
        config = write_config(folder, broker, box={"initial_model": "simulator"}, flashing=flashing)
        box = start_as_service(config)
        parts.callback(box.kill)
        listener.wait_for("online")

        again = signer.bundle("again", members_of(bundle), exported=datetime.now(UTC).isoformat())
        statuses, peaks_mb = [], []
        for file in (bundle, again):
            soilbox("flash", file, "--box", "shed", "--broker", f"mqtt://{HOST}:{broker.port}")
            for number in range(SCANS // 2):
                request = {"sample": f"N{len(statuses)}", "site": f"new field {number}"}
                listener.publish(SCAN_COMMAND, json.dumps(request))
                result = listener.results(len(statuses) + 1)[-1]
                assert (result["model_sha256"], result["runtime"]) == (Bundle(file).sha256, runtime)
                statuses.append(result["status"])
            peaks_mb.append(memory_mb(box.process.pid, "VmHWM"))
        files_mb = memory_mb(box.process.pid, "RssFile")
    return {"statuses": statuses, "peaks_mb": peaks_mb, "files_mb": files_mb}


def card_rows(bundle: Path) -> dict[str, list[str]]:
    """The cells of the card's last table, by `float` or the runtime."""
    table = Bundle(bundle).read(CARD).decode().partition("## Graphs")[2]
    rows = [line.strip("|").split("|") for line in table.splitlines() if line.startswith("|")]
    return {row[0].split(",")[0].strip(): [cell.strip() for cell in row] for row in rows}


def names_a_path(bundle: Path, folder: Path) -> bool:
    places = (folder, ROOT, sys.prefix, sys.base_prefix + "/lib", "site-packages", "/tmp/")
    pattern = re.compile("|".join(re.escape(str(place)) for place in places).encode())
    return any(pattern.search(content) for content in members_of(bundle).values())


def measure(bundle: Path, folder: Path) -> dict:
    photo, card = min((folder / "soils" / "photos").iterdir()), card_rows(bundle)
    return {
        "card": card,
        "names_a_path": names_a_path(bundle, folder),
        "old": probe(old_python(folder / "tflite-runtime"), bundle, "tflite", photo),
        **{
            runtime: probe(sys.executable, bundle, runtime, photo)
            | flash_and_scan(bundle, folder / "key.pub", runtime)
            for runtime in get_args(Runtime)
        },
    }


def table_row(system: str, runtime: Runtime, found: dict, export_s: float) -> list[str]:
    (graph, size, _, quantized, _), own, old = found["card"][runtime], found[runtime], found["old"]
    is_first = runtime == "onnx"
    return [
        f"`{system}`" if is_first else "",
        graph,
        size,
        f"{own['photo_ms']:.0f}",
        f"{own['pixel_us']:.2f}",
        " / ".join(f"{peak:.0f}" for peak in own["peaks_mb"]) + f" ({own['files_mb']:.0f})",
        found["card"]["float"][3] if is_first and "float" in found["card"] else "",
        quantized,
        "" if is_first else f"{old['miss_points']:.2f} points, {old['photo_ms']:.0f} ms",
        f"{export_s:.0f}" if is_first else "",
    ]


def main(
    systems: Annotated[list[str] | None, typer.Argument(help="By default all five.")] = None,
    folder: Path = ROOT / "build" / "five-systems",
    smoke: Annotated[bool, typer.Option(help="The smoke preset, exported by force.")] = False,
    classes: Annotated[bool, typer.Option(help="Named classes in place of fractions.")] = False,
) -> None:
    folder = folder.resolve()
    dataset, key = folder / "soils", folder / "key"
    if not (dataset / "lab.csv").exists():
        shutil.rmtree(dataset, ignore_errors=True)
        soilbox("dataset", "simulate", dataset, "--sites", 20, "--samples", 3, "--seed", 2)
    if classes:
        dataset = as_classes(dataset, folder / "classes")
    if not key.exists():
        write_key_pair(key)

    rows, checks = [], {}
    for system in systems or SYSTEMS:
        run = folder / (system + "-smoke" * smoke + "-classes" * classes)
        bundle, timing, kept = (run.with_suffix(end) for end in (".soilmodel", ".s", ".json"))
        if not (run / "metrics.json").exists():
            preset = "smoke" if smoke else "cpu"
            soilbox(
                "train", dataset, "--out", run, "--system", system, "--preset", preset, "--jobs", 1
            )
        if not timing.exists():
            options = ["--key", key, "--jobs", 1, *["--force"] * smoke]
            timing.write_text(f"{soilbox('export', run, '--out', bundle, *options)}")
        if not kept.exists():
            kept.write_text(json.dumps(measure(bundle, folder), indent=1))
        found = json.loads(kept.read_text())
        checks[f"{system}: no path of this machine in the bundle"] = not found["names_a_path"]
        checks[f"{system}: expected outputs in tflite-runtime"] = found["old"]["old_runtime"]
        for runtime in get_args(Runtime):
            rows.append(table_row(system, runtime, found, float(timing.read_text())))
            statuses, peak_mb = found[runtime]["statuses"], max(found[runtime]["peaks_mb"])
            answered = f"{statuses.count('ok')} of {len(statuses)} scans gave figures"
            checks[f"{system}, {runtime}: {answered}"] = (
                "ok" in statuses and "error" not in statuses
            )
            checks[f"{system}, {runtime}: under {MOST_MB[system]} MB"] = peak_mb < MOST_MB[system]
    for row in (COLUMNS, ["---"] * len(COLUMNS), *rows):
        print(f"| {' | '.join(row)} |")
    conclude(checks)


if __name__ == "__main__":
    typer.run(main)
