/** Markdown that Ralph adds to a project must pass that project's format check, mostly Prettier or markdownlint. */

const BARE_ADDRESS = /(`+)[^]*?\1|(?<![(<"[=])\bhttps?:\/\/[^\s<>)]*[^\s<>).,;:!?]/g;

export async function formatMarkdown(text: string): Promise<string> {
  const [{ format }, markdown] = await Promise.all([
    import('prettier/standalone'),
    import('prettier/plugins/markdown'),
  ]);
  let fences = 0;
  const linted = text
    .replace(/^( *```)(.*)$/gm, (line, marks: string, language: string) =>
      fences++ % 2 === 0 && language.trim() === '' ? `${marks}text` : line,
    )
    .replace(BARE_ADDRESS, (match, ticks?: string) => (ticks ? match : `<${match}>`))
    .replace(/(```)[^]*?\1|^(#{1,6} .*?)[.:!]$/gm, (match, _, heading?: string) => heading ?? match);
  return format(linted, { parser: 'markdown', plugins: [markdown], proseWrap: 'always' });
}
