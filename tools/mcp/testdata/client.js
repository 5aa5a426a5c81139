// Drives a server with the official client, and prints what it sees. The argument is a URL or a program.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const target = process.argv[2];
const client = new Client({ name: "test", version: "1" });
await client.connect(
  target.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: "Bearer s3cret" } } })
    : new StdioClientTransport({ command: target, env: process.env }),
);
for (const { name, annotations } of (await client.listTools()).tools) {
  console.log(`${name} readOnly=${annotations.readOnlyHint} destructive=${annotations.destructiveHint}`);
}

async function call(name, args, options) {
  try {
    const result = await client.callTool({ name, arguments: args }, undefined, options);
    console.log(`${name} ${result.isError ? "failed" : "ok"}: ${result.content[0].text}`);
  } catch (error) {
    console.log(`${name} threw: ${error.message}`);
  }
}
await call("echo", { n: 1 });
await call("echo", { n: "x" });
await call("create");
await call("delete", {});
await call("rated", { level: "low" });
await call("rated", { level: "medium" });
await call("absent", {});
await call("wait", {}, { timeout: 500 });
await call("interrupted", {});
await client.close();
