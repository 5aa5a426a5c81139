"""Serves a converted model with the Foundry Local runtime while one command runs.

Usage: serve.py MODEL_FOLDER COMMAND [ARG...]. The command finds the server in
REINS_BASE_URL and REINS_MODEL.
"""

import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path


def raise_loopback():
    """A new network namespace starts with its loopback interface down."""
    import fcntl

    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP
    with socket.socket() as s:
        fcntl.ioctl(s, set_flags, struct.pack("16sH22x", b"lo", up))


def link(folder, target, **model_settings):
    """Makes a model folder for the runtime to own, sharing the large files."""
    shutil.copytree(folder, target, copy_function=os.link, ignore=shutil.ignore_patterns("genai_config.json"))
    config = json.loads((folder / "genai_config.json").read_bytes())
    config["model"] |= model_settings
    (target / "genai_config.json").write_text(json.dumps(config))
    (target / "inference_model.json").write_text(json.dumps({"Name": target.name + ":1"}))
    return target


def call_markers(folder):
    ids = {token["content"]: token["id"] for token in json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]}
    return {key: ids[tag] for key, tag in (("bot_token_id", "<tool_call>"), ("eot_token_id", "</tool_call>")) if tag in ids}


def main(folder, command):
    if os.environ.get("REINS_ISOLATED"):
        raise_loopback()
    os.environ["ORT_TELEMETRY_DISABLED"] = "1"  # read when the library loads
    import foundry_local_sdk as foundry

    with tempfile.TemporaryDirectory(prefix=".serving-", dir=folder.parent, ignore_cleanup_errors=True) as state:
        name, cache, prefix = folder.name.split("--")[-1].lower(), Path(state, "models"), ""
        # Without markers the runtime refuses tools, so reins prompts for them in the form that
        # small models are trained on. They follow that better than the runtime's own form.
        plain = link(folder, cache / name)
        foundry.FoundryLocalManager.initialize(foundry.Configuration(
            app_name="reins", app_data_dir=state, model_cache_dir=str(cache), log_level=foundry.LogLevel.FATAL,
            disable_nonessential_telemetry=True))
        manager = foundry.FoundryLocalManager.instance
        if hasattr(foundry, "CatalogType"):  # version 2.0 finds the folder in its cache instead
            prefix = "/catalogs/local"
            # These have the markers. With the second, reins cannot tell which model it is.
            native = [link(folder, cache / f"{stem}-native", **call_markers(folder)) for stem in (name, "nameless")]
            for model in (plain, *native):
                with foundry.ModelInfoBuilder() as metadata:
                    metadata.set_string_property("task", "chat-completion")
                    manager.get_catalog(foundry.CatalogType.LOCAL).register_model(str(model), model.name + ":1", metadata)
        manager.start_web_service()
        signal.signal(signal.SIGINT, lambda *_: None)  # the command gets it too, and may well go on
        try:
            return subprocess.call(command, env=os.environ | {
                "REINS_PROVIDER": "foundry", "REINS_MODEL": name, "REINS_BASE_URL": manager.urls[0] + prefix + "/v1"})
        finally:
            manager.stop_web_service()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
