#!/usr/bin/env python3
"""Runs an example against a real model on this machine, with no account or key.

The first run installs Microsoft's Foundry Local runtime and a small open model in
your cache folder. Each run serves the model on loopback and stops it afterwards.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
HELPERS = EXAMPLES / "internal" / "localmodel"
RUNTIMES = ["2.2.1", "2.0.1"]
CONVERTER = ["onnx==1.24.0", "safetensors==0.8.0", "huggingface_hub==2.9.0"]
# The first that is in the cache, or else the first that downloads.
MODELS = ["Qwen/Qwen3-0.6B", "Qwen/Qwen2.5-0.5B-Instruct", "ibm-granite/granite-4.0-350m",
          "HuggingFaceTB/SmolLM2-135M-Instruct"]


def say(text):
    print(text, file=sys.stderr, flush=True)


def step(command, failure, **options):
    """Runs a set-up command, keeping standard output for the example's answer."""
    if subprocess.call(command, stdout=sys.stderr, **options):
        sys.exit(failure)


def cache_folder():
    if sys.platform == "win32":
        usual = os.environ["LOCALAPPDATA"]
    else:
        usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).resolve() / "reins"


def install_runtime(version):
    venv, packages = cache_folder() / f"runtime-{version}", [f"foundry-local-sdk=={version}", *CONVERTER]
    python = venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = venv / "installed.txt"
    if not (python.exists() and stamp.exists() and stamp.read_text().split() == packages):
        say(f"Installing the Foundry Local runtime in {venv}...")
        step([sys.executable, "-m", "venv", "--clear", venv],
             "Python's venv module is missing. On Debian and Ubuntu, install python3-venv.")
        step([python, "-m", "pip", "install", "--only-binary=:all:", "--disable-pip-version-check", *packages],
             "The runtime did not install. It needs PyPI, and Linux, Windows x64 or an Apple silicon Mac.")
        stamp.write_text("\n".join(packages))
    return python


def install_model(python, models, names):
    folders = [models / name.replace("/", "--") for name in names]
    if not any(folder.is_dir() for folder in folders):
        models.mkdir(parents=True, exist_ok=True)
        step([python, HELPERS / "fetch.py", models, *names], 1)
    return next(folder for folder in folders if folder.is_dir())


def isolation(required):
    """Returns the command prefix that leaves the runtime only a loopback network."""
    prefix = ["unshare", "--map-root-user", "--net", "env", "REINS_ISOLATED=1"]
    if shutil.which("unshare") and subprocess.call([*prefix, "true"], stderr=subprocess.DEVNULL) == 0:
        return prefix
    if required:
        sys.exit("--isolate needs Linux's unshare and the right to make user namespaces.")
    say("No network namespace is available, so the runtime may contact Microsoft. Its telemetry is off.")
    return []


def main():
    examples = sorted(p.parent.relative_to(EXAMPLES).as_posix() for p in EXAMPLES.rglob("main.go"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=str.strip, help="a Hugging Face model, such as " + MODELS[0])
    parser.add_argument("--runtime", default=RUNTIMES[0], choices=RUNTIMES, help="the Foundry Local runtime's version")
    parser.add_argument("--isolate", action="store_true", help="fail unless the runtime can be kept off the network")
    parser.add_argument("--test", action="store_true", help="run the tests that need a real model, not an example")
    parser.add_argument("--program", type=Path, help="run your own program, which reads REINS_BASE_URL and REINS_MODEL")
    parser.add_argument("example", nargs="?", default="toolcall", choices=examples, help="default: toolcall",
                        type=lambda name: Path(name.strip().lower()).as_posix().removeprefix("examples/"))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the example")
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit("The Foundry Local runtime needs Python 3.11 to 3.14; this is " + sys.version.split()[0] + ".")
    args = parser.parse_args()
    if args.program and not args.program.is_file():
        parser.error(f"--program: {args.program} is not a file")
    if not shutil.which("go"):
        sys.exit("Go is missing. Install Go 1.26 or later from https://go.dev/dl/.")

    os.environ.update(PYTHONDONTWRITEBYTECODE="1", HF_HUB_DISABLE_TELEMETRY="1")
    prefix = isolation(args.isolate)
    python = install_runtime(args.runtime)
    model = install_model(python, cache_folder() / "models", [args.model] if args.model else MODELS)
    with tempfile.TemporaryDirectory(prefix="reins-") as build:
        program = (args.program or Path(build, "example.exe")).absolute()
        if not args.program:
            name = "internal/localmodel" if args.test else args.example
            say(f"Building examples/{name} (a few minutes the first time)...")
            step(["go", *(["test", "-c"] if args.test else ["build"]), "-o", program, "./" + name], "The build failed.", cwd=EXAMPLES)
        say("Starting Foundry Local...")
        arguments = ["-test.v", "-real"] if args.test else []
        with subprocess.Popen([*prefix, python, HELPERS / "serve.py", model, program, *arguments, *args.arguments]) as server:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for the example
            signal.signal(signal.SIGTERM, lambda *_: server.terminate())
            return server.wait()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
