import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { colonyAgent, ROOT } from "./agent.js";

/** An agent that reaches a Colony over TLS, through a proxy. `tunnels` gets the headers of each CONNECT. */
export async function proxiedAgent(t) {
  const certificate = join(ROOT, "fixtures/loopback-tls.pem");
  const tls = { key: readFileSync(certificate), cert: readFileSync(certificate) };
  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.headers);
    const onward = connect(Number(request.url.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket.on("error", () => onward.destroy()).pipe(onward);
    onward.on("error", () => socket.destroy()).pipe(socket);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  t.after(() => proxy.close());
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NODE_EXTRA_CA_CERTS: certificate };
  return { ...(await colonyAgent(t, env, { tls })), env, tunnels };
}
