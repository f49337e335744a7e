// Forked with a host and a port: passes connections on to them with 1 ms of latency, and sends its own port.
import { connect, createServer } from "node:net";

const [host, port] = process.argv.slice(2);
const server = createServer({ noDelay: true }, (near) => {
  const far = connect({ host, port: Number(port), noDelay: true });
  near.on("data", (data) => setTimeout(() => far.write(data), 1));
  far.pipe(near);
  near.on("error", () => {}).on("close", () => far.destroy());
  far.on("error", () => {}).on("close", () => near.destroy());
}).listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
