// A mail server that takes any sender and password, and delivers nothing.
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { JsonObject } from "../../base/json.ts";
import { MOST_BYTES } from "./bodies.ts";

export interface MailSession {
  /** Gives false if the mail is to be answered as a failure. */
  deliver(mail: JsonObject): Promise<boolean>;
  /** Set while the connection is not encrypted. */
  startTls?(socket: Socket): Socket;
}

const addressIn = (line: string) => /<(.*?)>/.exec(line)?.[1] ?? line.slice(line.indexOf(":") + 1).trim();

export async function takeMail(socket: Socket, session: MailSession, greets = true): Promise<void> {
  const reply = (text: string) => void socket.write(`${text}\r\n`);
  // Latin-1 keeps each byte as it is. The message says what its own text is in.
  const reader = createInterface({ input: socket.setEncoding("latin1"), crlfDelay: Infinity });
  const lines = reader[Symbol.asyncIterator]();
  const next = async (): Promise<string | undefined> => (await lines.next()).value;
  socket.once("close", () => reader.close());
  let [from, to] = ["", [] as string[]];
  if (greets) reply("220 endstate ESMTP");

  for (let line = await next(); line !== undefined; line = await next()) {
    const [verb = "", mechanism = "", first] = line.toUpperCase().split(" ");
    if (verb === "EHLO")
      reply(
        `250-endstate\r\n${session.startTls ? "250-STARTTLS\r\n" : ""}250-8BITMIME\r\n250-SMTPUTF8\r\n250 AUTH PLAIN LOGIN`,
      );
    else if (verb === "STARTTLS" && session.startTls) {
      reader.close();
      reply("220 Ready");
      return takeMail(session.startTls(socket), { deliver: session.deliver }, false);
    } else if (verb === "AUTH") {
      const prompts = mechanism === "LOGIN" ? ["Username:", "Password:"] : [""];
      for (const prompt of prompts.slice(first ? 1 : 0)) {
        reply(`334 ${btoa(prompt)}`);
        await next();
      }
      reply("235 Accepted");
    } else if (verb === "DATA") {
      reply("354 Go on");
      const message = await readMessage(next);
      if (!message) return void socket.destroy();
      reply((await session.deliver({ from, to, ...(await contentOf(message)) })) ? "250 Sent" : "451 Try again later");
    } else if (verb === "QUIT") return void socket.end("221 Bye\r\n");
    else {
      const address = addressIn(Buffer.from(line, "latin1").toString());
      if (verb === "MAIL") [from, to] = [address, []];
      if (verb === "RCPT") to.push(address);
      reply(["MAIL", "RCPT", "HELO", "RSET", "NOOP"].includes(verb) ? "250 OK" : "502 Not implemented");
    }
  }
}

async function readMessage(next: () => Promise<string | undefined>): Promise<Buffer | undefined> {
  let text = "";
  for (let line = await next(); line !== "."; line = await next()) {
    if (line === undefined || text.length > MOST_BYTES) return undefined;
    text += `${line.replace(/^\./, "")}\r\n`;
  }
  return Buffer.from(text, "latin1");
}

async function contentOf(message: Buffer): Promise<JsonObject> {
  const { default: PostalMime } = await import("postal-mime");
  const { subject = "", text, html, attachments } = await PostalMime.parse(message);
  const files = attachments.map(({ filename }) => filename ?? "");
  return { subject, body: (text ?? html ?? "").trimEnd(), ...(files.length > 0 && { attachments: files }) };
}
