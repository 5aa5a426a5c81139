#!/usr/bin/env bash
# Runs the tasks on the Foundry Local runtime and Granite 4.0 350M, which it installs. Arguments go to the command.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -n "${REINS_ISOLATED:-}" ]; then
	# This form of the model has the markers without which the runtime refuses tools.
	exec go run ./tasks -foundry -url "$REINS_BASE_URL" -model "$REINS_MODEL-native:1" "$@"
fi
go mod download
go mod download -C clients/fantasy
exec python3 ../../examples/run.py --isolate --model ibm-granite/granite-4.0-350m --program tasks/foundry.sh toolcall "$@"
