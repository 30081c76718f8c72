// For each host: the settings that point it at the model's stand-in, the tool call that writes a memory, and one turn.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { finished } from "../../support/agent.js";

async function once(home, words) {
  const host = home.host(words);
  host.stdin.end();
  const { code, stdout, stderr } = await finished(host);
  assert.equal(code, 0, stdout + stderr);
  return { stdout, stderr };
}

const claudeCode = {
  settings: () => ({ ".claude/settings.json": '{"permissions": {"allow": ["Write"]}}' }),
  variables: (base) => ({
    ANTHROPIC_BASE_URL: base,
    ANTHROPIC_API_KEY: "stand-in",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  remember: (home, content) => ({
    name: "Write",
    input: { file_path: home.path(`${home.projectMemory("project")}/MEMORY.md`), content },
  }),
  async turn(home) {
    const { session_id } = JSON.parse(
      (await once(home, ["claude", "--print", "hello", "--output-format", "json"])).stdout,
    );
    // With --print nothing is drawn, and the transcript has what the terminal would show.
    const transcript = home
      .read(`${home.projectMemory("project")}/../${session_id}.jsonl`)
      .trim()
      .split("\n");
    const attachments = transcript.map((line) => JSON.parse(line).attachment);
    return attachments.flatMap((one) => (one?.type === "hook_system_message" ? one.content : [])).join("\n");
  },
};

/** Through the protocol of Codex's own interfaces, where hooks can be trusted as a user does in /hooks. */
async function codexTurn(home) {
  const host = home.host(["codex", "app-server"]);
  host.stderr.resume();
  const lines = createInterface(host.stdout)[Symbol.asyncIterator]();
  const warnings = [];
  const until = async (isWanted) => {
    for (;;) {
      const line = (await lines.next()).value;
      const message = JSON.parse(line);
      if (message.method === "hook/completed")
        warnings.push(...message.params.run.entries.filter(({ kind }) => kind === "warning"));
      if (isWanted(message)) return message;
    }
  };
  const call = async (method, params) => {
    host.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    const { result, error } = await until(({ id }) => id === method);
    assert.ifError(error);
    return result;
  };
  await call("initialize", { clientInfo: { name: "test", version: "1" } });
  host.stdin.write('{"method":"initialized"}\n');
  const [{ hooks }] = (await call("hooks/list", { cwds: [home.path("project")] })).data;
  const value = Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  await call("config/batchWrite", { edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }] });
  const { thread } = await call("thread/start", { cwd: home.path("project") });
  await call("turn/start", { threadId: thread.id, input: [{ type: "text", text: "hello" }] });
  await until(({ method }) => method === "turn/completed");
  host.stdin.end();
  while (!(await lines.next()).done);
  return warnings.map(({ text }) => text).join("\n");
}

const codex = {
  settings: (base) => ({
    ".codex/config.toml": `model = "stand-in"
model_provider = "stand-in"
approval_policy = "never"
sandbox_mode = "danger-full-access"
features.memories = true

[model_providers.stand-in]
name = "stand-in"
base_url = "${base}/v1"
wire_api = "responses"
`,
  }),
  // Codex itself writes memory only from chats that have been idle for hours, so the turn writes the file.
  remember: (_, text) => ({
    name: "exec_command",
    input: {
      cmd: `mkdir -p ~/.codex/memories_v2 && printf 'v1\\n%s\\n' '${text}' > ~/.codex/memories_v2/memory_summary.md`,
    },
  }),
  turn: codexTurn,
};

const openclaw = {
  settings: (base) => ({
    ".openclaw/openclaw.json": `{
  // A stand-in
  models: { providers: { local: { baseUrl: "${base}/v1", apiKey: "none", api: "openai-completions", models: [{ id: "m", name: "m" }] } } },
  agents: { defaults: { model: { primary: "local/m" } } },
}
`,
  }),
  remember: (_, content) => ({ name: "write", input: { path: "MEMORY.md", content } }),
  async turn(home) {
    const words = ["openclaw", "agent", "--local", "--agent", "main", "--message", "hello"];
    const { stdout, stderr } = await once(home, words);
    return stdout + stderr;
  },
};

const hermes = {
  settings: (base) => ({
    ".hermes/config.yaml": `model:
  default: stand-in
  provider: custom
  base_url: ${base}/v1
  api_key: none
  context_length: 128000
`,
  }),
  remember: (_, content) => ({ name: "memory", input: { action: "add", target: "memory", content } }),
  turn: async (home) => (await once(home, ["hermes", "chat", "--quiet", "--query", "hello"])).stdout,
};

export const DRIVERS = { "claude-code": claudeCode, codex, openclaw, hermes };
