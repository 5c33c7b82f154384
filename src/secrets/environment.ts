/** The values of variables that look secret: those of the environment, and those of the project's `.env` files. */

const SECRET_NAME =
  /SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEYS?|PAT|PASS|AUTH|DSN|COOKIE)(?:$|_)|_PWD$/i;
const PUBLIC_NAME =
  /PUBLIC|PUBLISHABLE|_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|NAME|ID|SHA|COMMIT|VERSION|ADDRESS)$/i;
const PASSWORD_IN_URL = /^\w[\w+.-]*:\/\/[^/@:\s]*:([^/@\s]+)@/;
const PATH_OR_ADDRESS = /^(?:[~.]{0,2}\/[\w.-]+\/|[a-z]:\\|\w+:\/\/[^@]*$)/i;
const WORD = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,4})$/;
const RANDOM = /^(?=.*\d)(?=.*[a-z])[\w+/=.~-]{20,}$/i;
const SHORTEST = 10;

function isPlain(value: string): boolean {
  const words = value.split(/[\s_.,:/-]+/).filter(Boolean);
  return value.length < SHORTEST || PATH_OR_ADDRESS.test(value) || words.every((word) => WORD.test(word));
}

/** Unlike a host or a model's name, it has a long part that is no word. */
function isRandom(value: string): boolean {
  return RANDOM.test(value) && /[a-z\d]{16}/i.test(value);
}

/** Each value with its variable's name. Of a value with several lines, each line counts. */
export function secretValuesIn(env: NodeJS.ProcessEnv, isFromFile = false): Map<string, string> {
  const values = Object.entries(env).flatMap(([name, value = '']) => {
    // In a `.env` file, a key often has only its service's name.
    const isSecret = (SECRET_NAME.test(name) || (isFromFile && isRandom(value))) && !PUBLIC_NAME.test(name);
    const parts = [...(isSecret ? value.split(/\r?\n/) : []), PASSWORD_IN_URL.exec(value)?.[1] ?? ''];
    return parts
      .map((part) => part.trim())
      .filter((part) => !isPlain(part))
      .map((part) => [part, name] as const);
  });
  return new Map(values);
}

const NAMED_VALUE = /(?=\b([a-z][\w-]*)["']?(?:\s*[=:]\s*| +)["']?([\w+/.~@:-]+=*))/gi;

/** What a person gives a name in a command or a sentence, as in `API_KEY=…`, `--token …` or `Bearer …`. */
export function secretValuesNamedIn(text: string): Map<string, string> {
  const variables = Array.from(text.matchAll(NAMED_VALUE), ([, name = '', value = '']) => ({
    [name.replaceAll('-', '_').replace(/^(?:bearer|basic)$/i, 'TOKEN')]: value.replace(/[.:]$/, ''),
  }));
  return new Map(
    variables
      .flatMap((each) => [...secretValuesIn(each)])
      .filter(([value]) => /^(?=.*\d)(?=.*[a-z])/i.test(value)),
  );
}
