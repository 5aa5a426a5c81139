"""Downloads and converts the first of several models that can be had.

Usage: fetch.py MODELS_FOLDER NAME [NAME...]. Each model lands in its own folder,
whole or not at all.
"""

import json
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

import convert


def fetch(name, models):
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=models) as work:
        source, target = Path(work, "source"), Path(work, "target")
        convert.check(json.loads(Path(hf_hub_download(name, "config.json", local_dir=source)).read_bytes()))
        print(f"Downloading {name} from Hugging Face...", file=sys.stderr)
        snapshot_download(name, local_dir=source, allow_patterns=["*.json", "*.jinja", "model*.safetensors"],
                          ignore_patterns=["*/*"])
        print("Converting it to ONNX...", file=sys.stderr)
        target.mkdir()
        convert.convert(source, target)
        target.rename(models / name.replace("/", "--"))


def main(models, names):
    for name in names:
        try:
            return fetch(name, models)
        except (HfHubHTTPError, LocalEntryNotFoundError, ValueError) as problem:
            print(f"{name} is not available: {(problem.__cause__ or problem)}".strip().splitlines()[0], file=sys.stderr)
    return "No model could be downloaded. Check the network, or name another with --model."


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
