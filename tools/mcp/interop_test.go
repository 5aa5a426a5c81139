package mcp_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/mcp"
)

// installed returns the entry point of one of the packages in testdata/package.json.
func installed(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join("testdata", "node_modules", "@modelcontextprotocol", name, "dist")
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat(dir); err != nil || noNode != nil {
		testkit.Missing(t, "install Node 20, and run npm install --ignore-scripts in tools/mcp/testdata, to run this test")
	}
	return filepath.Join(dir, "index.js")
}

func TestFilesystemServer(t *testing.T) {
	dir, ctx := testkit.Must(filepath.EvalSymlinks(t.TempDir())), t.Context()
	reg := everyTool(t, start(t, mcp.Command{Path: "node", Args: []string{installed(t, "server-filesystem"), dir}}), risk.Low)
	expectLevels(t, reg, map[string]risk.Level{"read_text_file": risk.Low, "create_directory": risk.Medium, "write_file": risk.High})

	path := func(name string) string {
		return `"path":` + string(testkit.Must(json.Marshal(filepath.Join(dir, name))))
	}
	expect(t, dispatch(ctx, reg, "write_file", `{`+path("a.png")+`,"content":"one\n\"two\""}`), tools.Succeeded)
	for tool, want := range map[string]string{"read_text_file": "one\n\"two\"", "read_media_file": "[image (image/png, 9 bytes) not shown]"} {
		if got := dispatch(ctx, reg, tool, `{`+path("a.png")+`}`).Text; got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
	expect(t, dispatch(ctx, reg, "read_text_file", `{`+path("absent")+`}`), tools.Failed, "ENOENT")
	expect(t, dispatch(ctx, reg, "read_text_file", `{}`), tools.Invalid, "path")
}

func TestEverythingServer(t *testing.T) {
	script := installed(t, "server-everything")
	check := func(t *testing.T, reg *tools.Registry) {
		ctx := t.Context()
		expect(t, dispatch(ctx, reg, "get-sum", `{"a":2,"b":"3"}`), tools.Succeeded, "is 5")
		expect(t, dispatch(ctx, reg, "get-tiny-image", `{}`), tools.Succeeded, "[image (image/png, ")
		expect(t, dispatch(ctx, reg, "get-structured-content", `{"location":"Chicago"}`), tools.Succeeded, `"temperature"`)
		expect(t, dispatch(ctx, reg, "get-resource-links", `{"count":1}`), tools.Succeeded, "[link ")
		expect(t, dispatch(ctx, reg, "get-resource-reference", `{"resourceType":"Blob","resourceId":1}`), tools.Succeeded, "[resource ")
		expect(t, dispatch(briefly(t), reg, "trigger-long-running-operation", `{"duration":5,"steps":1}`), tools.Unknown)
		expect(t, dispatch(ctx, reg, "echo", `{"message":"still here"}`), tools.Succeeded, "still here")
	}
	t.Run("stdio", func(t *testing.T) {
		t.Setenv("OPENAI_API_KEY", "model-key")
		t.Setenv("AZURE_CLIENT_SECRET", "model-key")
		reg := everyTool(t, start(t, mcp.Command{Path: "node", Args: []string{script, "stdio"}, Env: []string{"GIVEN=own-value"}}), risk.Medium)
		check(t, reg)
		// The environment is not printed on failure, since it is the developer's.
		if env := dispatch(t.Context(), reg, "get-env", `{}`).Text; strings.Contains(env, "model-key") || !strings.Contains(env, "own-value") {
			t.Error("the server has the model's key, or lacks its own variable")
		}
	})
	t.Run("http", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), "node", "--import", "./testdata/loopback.js", script, "streamableHttp")
		lines := bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		for !strings.HasPrefix(lines.Text(), "http://") {
			if !lines.Scan() {
				t.Fatal("the server ended before it listened")
			}
		}
		c := connect(t, lines.Text())
		check(t, everyTool(t, c, risk.Medium))
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestTypeScriptClient(t *testing.T) {
	installed(t, "sdk")
	url, _ := serve(t, newServer())
	child := self("serve")
	for name, target := range map[string]string{"stdio": child.Path, "http": url} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "node", "testdata/client.js", target)
			cmd.Env = append(os.Environ(), child.Env...)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			testkit.Contains(t, string(out),
				"echo readOnly=true destructive=false", "create readOnly=false destructive=false", "delete readOnly=false destructive=true",
				`echo ok: {"n":1}`, "echo failed: Error:", "create ok: done", "delete failed: Refused",
				"rated ok: done", "rated failed: Refused", "absent threw", "wait threw", "interrupted ok: yes")
		})
	}
}
