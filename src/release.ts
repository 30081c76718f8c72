/** Smaller buffers are not worth it. A chunk of an age file is just larger. */
const FROM_BYTES = 60 * 1024;

let nowhere: InstanceType<typeof MessagePort> | undefined;

/**
 * Frees all the memory behind a large buffer that nobody will read again. V8 would wait until some 30 MB of them had piled
 * up. Node 20 has no `ArrayBuffer.transfer`, but what is sent through a closed port is dropped at once.
 */
export function release({ buffer }: ArrayBufferView): void {
  // Others may share a pool, whose size a host program can set.
  if (buffer.byteLength <= Math.max(FROM_BYTES, 2 * Buffer.poolSize)) return;
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}
