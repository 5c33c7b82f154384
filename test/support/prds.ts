/** Small PRDs for tests. */

const idAt = (index: number, prefix = 'US') => `${prefix}-${String(index + 1).padStart(3, '0')}`;

/** A PRD with one story for each title. Text after a line break in a title goes under its heading. */
export function prd(...titles: string[]) {
  const stories = titles.map(
    (title, index) => `### [ ] ${idAt(index)}: ${title}\n\n- [ ] It writes its own file\n`,
  );
  return `# Shop\n\n${stories.join('\n')}`;
}

export function jsonPrd(
  stories: (string | object)[],
  { prefix, ...top }: { prefix?: string; [key: string]: unknown } = {},
) {
  const userStories = stories.map((story, index) => ({
    id: idAt(index, prefix),
    title: 'A story',
    acceptanceCriteria: ['It writes its own file'],
    passes: false,
    ...(typeof story === 'string' ? { title: story } : story),
  }));
  return `${JSON.stringify({ project: 'Shop', ...top, userStories }, null, 2)}\n`;
}
