/** Smaller buffers are not worth it. A chunk of an age file is just larger. */
const FROM_BYTES = 60 * 1024;
const POOL_BYTES = 512;
/** A pool of this size stays in use after the size is changed. */
const FIRST_POOL_BYTES = Buffer.poolSize;

/** A small buffer keeps its whole pool alive. With Node's 8 KB or more, 20,000 small texts take twice their size. */
export function shrinkBufferPool(): void {
  Buffer.poolSize = POOL_BYTES;
}

let nowhere: InstanceType<typeof MessagePort> | undefined;

/**
 * Frees all the memory behind a large buffer that nobody will read again. V8 would wait until some 30 MB of them had piled
 * up. Node 20 has no `ArrayBuffer.transfer`, but what is sent through a closed port is dropped at once.
 */
export function release({ buffer }: ArrayBufferView): void {
  // Others may share a pool, whose size a host program can set.
  if (buffer.byteLength <= Math.max(FROM_BYTES, 2 * FIRST_POOL_BYTES, 2 * Buffer.poolSize)) return;
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}
