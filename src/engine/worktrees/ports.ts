import { createServer } from 'node:net';
import { hashOf } from '../../workspace/userState';

const PORTS_EACH = 10;
// Below the ports that Linux hands out by itself.
const [FIRST, BLOCKS] = [20_000, 1200];

/** The first of ten free ports. The search starts at a place of the name's own, so that two projects rarely meet. */
export async function freePorts(name: string, taken: readonly number[] = []): Promise<number> {
  const start = Number.parseInt(hashOf(name).slice(0, 6), 16);
  const portOf = (step: number): number => FIRST + ((start + step) % BLOCKS) * PORTS_EACH;
  for (let step = 0; step < BLOCKS; step++) {
    const ports = Array.from({ length: PORTS_EACH }, (_, index) => portOf(step) + index);
    if (!taken.includes(portOf(step)) && (await Promise.all(ports.map(isPortFree))).every(Boolean))
      return portOf(step);
  }
  return portOf(0);
}

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((done) => {
    const server = createServer().once('error', () => done(false));
    server.listen(port, '127.0.0.1', () => server.close(() => done(true)));
  });
}
