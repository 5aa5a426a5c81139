// Package reins is a library for agent harnesses: the program between a model
// and real machines that holds the conversation, owns the allowlist, runs the
// calls and decides what goes back.
//
// This package is only the map. Start at harness.
//
//   - [github.com/reins/reins/harness]: the loop, as Run, Stream and Ask.
//   - [github.com/reins/reins/tools]: the allowlist, and the gate that every call passes.
//   - [github.com/reins/reins/tools/shell]: a tool that runs rated commands.
//   - [github.com/reins/reins/harness/copilot]: plain language to a rated command.
//   - [github.com/reins/reins/tools/httptools]: tools served and used over HTTP.
//   - [github.com/reins/reins/tools/mcp]: tools served and used over MCP.
//   - [github.com/reins/reins/harness/otel]: OpenTelemetry spans and metrics.
//   - [github.com/reins/reins/risk]: levels, the policy that says what may run, and the classifier of shell commands.
//   - [github.com/reins/reins/memory]: the transcript, in memory or in a file.
//   - [github.com/reins/reins/memory/postgres]: transcripts that many replicas share.
//   - [github.com/reins/reins/provider]: messages, errors and the Provider interface.
//   - [github.com/reins/reins/foundrylocal]: models on this machine, through Foundry Local.
//   - [github.com/reins/reins/azure]: Azure OpenAI and Foundry.
//   - [github.com/reins/reins/provider/openai]: OpenAI, Ollama, llama.cpp and vLLM.
//   - [github.com/reins/reins/provider/providertest]: testing without a model.
package reins
