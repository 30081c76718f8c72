// OpenClaw's hooks are code in its gateway. These start `colony-memory hook`, which does the work.
import { execFile } from "node:child_process";

const PATIENCE_MS = 12_000;
const SESSIONS_KEPT = 1000;

export default {
  id: "colony-memory",
  name: "colony-memory",
  register(api) {
    const [program, ...words] = api.pluginConfig?.command ?? [];
    if (!program) return;
    /** The context that each session was given. OpenClaw builds the prompt anew for every turn. */
    const contexts = new Map();
    let untold;

    async function hook(event, { sessionId, workspaceDir }) {
      const input = { session_id: sessionId, cwd: workspaceDir };
      const answer = await start(program, [...words, "hook", event, "openclaw"], input);
      if (answer.systemMessage) {
        untold = answer.systemMessage;
        api.logger.warn(untold);
      }
      return answer.hookSpecificOutput?.additionalContext;
    }

    api.on("before_prompt_build", async (_, session) => {
      if (!contexts.has(session.sessionId)) {
        if (contexts.size >= SESSIONS_KEPT) contexts.delete(contexts.keys().next().value);
        contexts.set(session.sessionId, hook("session-start", session));
      }
      const prependContext = await contexts.get(session.sessionId);
      return prependContext ? { prependContext } : undefined;
    });
    api.on("agent_end", async (_, session) => void (await hook("turn-end", session)));
    api.on("reply_payload_sending", ({ payload }) => {
      if (!untold || !payload?.text) return undefined;
      const text = `${payload.text}\n\n${untold}`;
      untold = undefined;
      return { payload: { ...payload, text } };
    });
  },
};

/** Never rejects: a hook must not fail a turn. */
function start(program, words, input) {
  return new Promise((resolve) => {
    const child = execFile(program, words, { timeout: PATIENCE_MS, windowsHide: true }, (error, stdout) => {
      const broken = { systemMessage: "colony-memory: its hook failed. Run `colony-memory doctor`." };
      try {
        resolve(error ? broken : JSON.parse(stdout || "{}"));
      } catch {
        resolve(broken);
      }
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  });
}
