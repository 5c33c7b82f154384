import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { secretValuesIn } from '../../src/secrets/environment';
import { MaskedStream, maskSecrets } from '../../src/secrets/secrets';

// Put together here, so that no scanner takes this file for a leak.
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');

test.each([
  ['STRIPE_SECRET', 'Zq81xw7Lk20pV', ['Zq81xw7Lk20pV']],
  ['DATABASE_URL', 'postgres://shop:Zq81xw7Lk20pV@db/shop', ['Zq81xw7Lk20pV']],
  ['API_KEY', 'Zq81x', []],
  ['DB_PASSWORD', 'development', []],
  ['API_KEY', 'dummy-key-for-tests', []],
  ['TOKEN_FILE', 'Zq81xw7Lk20pV', []],
  ['SSH_KEY', '/home/me/.ssh/id_ed25519', []],
  ['KEYBOARD', 'Zq81xw7Lk20pV', []],
])('%s=%s holds the secrets %j', (name, value, secrets) => {
  expect([...secretValuesIn({ [name]: value }).keys()]).toEqual(secrets);
});

test('a token in a well-known format is masked', () => {
  expect(maskSecrets(`Use ${TOKEN} to sign in.`)).toBe('Use [secret] to sign in.');
});

test.each([1, 7, 100_000])('a stream is masked when it comes in pieces of %i', (size) => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const text = `${pem}Then ${TOKEN}`;
  let masked = '';
  const stream = new MaskedStream((piece) => (masked += piece));
  for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
  stream.flush();
  expect(masked).toBe(`${pem.replace(/^[^-].*/m, '[secret]')}Then [secret]`);
});
