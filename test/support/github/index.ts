import { onTestFinished } from 'vitest';
import { connectGitHub, type Place } from './connect';

export { addressOf } from './connect';

/** Until the test ends. */
export async function useGitHub(place: Place) {
  const hub = await connectGitHub(place);
  onTestFinished(() => void hub.server.close());
  return hub;
}
