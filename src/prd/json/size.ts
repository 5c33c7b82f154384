import { LimitError, MAX_DEPTH, MAX_STORIES, TOO_DEEP, TOO_MANY } from '../limits';

/** One cheap pass, because the parser recurses and is slow on millions of nodes. */
export function refusePastLimits(text: string): void {
  const objectsAtDepth = [0];
  const marks = /["{}[\]]|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
  for (let mark = marks.exec(text)?.[0]; mark; mark = marks.exec(text)?.[0]) {
    if (mark === '"') {
      marks.lastIndex = endOfString(text, marks.lastIndex);
    } else if (mark === '{' || mark === '[') {
      const siblings = (objectsAtDepth.pop() ?? 0) + (mark === '{' ? 1 : 0);
      if (siblings > MAX_STORIES) throw new LimitError(TOO_MANY);
      if (objectsAtDepth.push(siblings, 0) > MAX_DEPTH + 1) throw new LimitError(TOO_DEEP);
    } else if ((mark === '}' || mark === ']') && objectsAtDepth.length > 1) {
      objectsAtDepth.pop();
    }
  }
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
