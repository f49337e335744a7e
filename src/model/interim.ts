import type { Socket } from "node:net";

const INTERIM = /^(?:HTTP\/1\.[01] 1(?!01)\d\d.*\r\n(?:.+\r\n)*\r\n)+/;

/** Drops the 1xx answers before each real one. A server may send 100 Continue unasked, on which undici hangs up. */
export function skipInterimAnswers(socket: Socket): void {
  const read = socket.read.bind(socket);
  // How much had been sent when the last answer began. Until more is, all that comes belongs to that answer.
  let answered = socket.bytesWritten;
  socket.read = (size) => {
    const chunk: Buffer | null = read(size);
    if (!chunk || socket.bytesWritten === answered) return chunk;
    const skipped = INTERIM.exec(chunk.toString("latin1", 0, 2048))?.[0].length ?? 0;
    if (skipped === chunk.length) return socket.read(size);
    answered = socket.bytesWritten;
    return chunk.subarray(skipped);
  };
}
